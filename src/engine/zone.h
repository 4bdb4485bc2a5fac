/* The engine's memory, apart from the code cache.
 *
 * It sits in a stretch of addresses that the kernel hands out last, so everything can grow in
 * place without having been reserved. Reserving would count against `ulimit -v`, and moving would
 * break translated code and the signal handler, which read these structures without the lock. */
#pragma once

#include "engine/cache.h"

/* Just below where Linux loads a PIE, since sanitizers leave that range to the program. Lanes lie
 * above ZONE_MIDDLE and the threads' slots below it. */
#define ZONE_END UINT64_C(0x555000000000)
#define ZONE_MIDDLE UINT64_C(0x551000000000)
#define ZONE_SLOT_BYTES (256 * MIB)
#define ZONE_MAX_SLOTS 32768
#define ZONE_START (ZONE_MIDDLE - ZONE_MAX_SLOTS * ZONE_SLOT_BYTES)
#define ZONE_LANE_BYTES (2 * GIB)

/* As sys(), for a call that maps memory. Under `ulimit -v` the guest may have taken all addresses
 * (glibc's arenas do, and cope), and then the engine lives off what the code cache has reserved. */
#define ZONE_SYS(...)                                                                              \
    ({                                                                                             \
        long result_;                                                                              \
        do                                                                                         \
            result_ = sys(__VA_ARGS__);                                                            \
        while (result_ == -ENOMEM && cache_give_back(0));                                          \
        result_;                                                                                   \
    })

/* Maps zeroed private memory. zone_map() stops the process if there is none. */
bool zone_try_map(void *address, size_t bytes);
void zone_map(void *address, size_t bytes);
void zone_unmap(void *address, size_t bytes);

/* ZONE_LANE_BYTES of addresses, with nothing mapped yet. */
void *zone_take_lane(void);

/* An array that never moves. All zeros is an empty one. */
struct lane {
    uint8_t *base;
    size_t used, mapped;
};

/* Adds `bytes` at the end. */
void *lane_extend(struct lane *lane, size_t bytes);

#define LANE_ITEMS(lane, type) ((type *)(lane).base)
#define LANE_COUNT(lane, type) ((lane).used / sizeof(type))
#define LANE_PUSH(lane, type) ((type *)lane_extend(&(lane), sizeof(type)))

/* A map from two words to a pointer-sized value. All zeros is an empty one. */
struct table {
    struct lane entries, buckets;
};

/* The value, or 0 if the key is new. */
uint64_t table_get(const struct table *table, uint64_t key, uint64_t subkey);
/* Where the value is kept for good; it starts as 0. */
uint64_t *table_slot(struct table *table, uint64_t key, uint64_t subkey);
