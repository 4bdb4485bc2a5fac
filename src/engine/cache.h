/* The memory that holds translated code. It is one stretch of at most 1 GiB, so that any part
 * reaches any other with a 32-bit displacement, and it is mapped just before the program, so that
 * it usually reaches the guest's data too. Nothing in it is ever freed or moved. */
#pragma once

#include "engine/sys.h"

struct area {
    uint8_t *at; /* the next free byte */
    uint8_t *start, *usable_end, *end;
};

struct cache {
    struct area hot;  /* fragments and landing pads */
    struct area cold; /* exit stubs */
    struct area data; /* return addresses and jump tables */
};

extern struct cache cache;

void cache_init(void);
/* Ensures enough room in the code areas for one fragment or pad. */
void cache_make_room(void);
/* `bytes` is a power of two, and also the alignment. */
void *cache_allocate_data(size_t bytes);
/* Gives back reserved addresses after the guest has lowered its own `ulimit -v`. */
void cache_fit_address_limit(void);

/* Gives back some of the addresses that are reserved but unused. False if no more than `kept_bytes`
 * are left. */
bool cache_give_back(size_t kept_bytes);
/* Whether `ulimit -v` applies. Needs no lock. */
bool cache_is_limited(void);

bool cache_holds_code(const uint8_t *address);
bool cache_overlaps(uint64_t start, uint64_t end);

static inline uint32_t cache_offset(const uint8_t *address)
{
    return address - cache.hot.start;
}

static inline uint8_t *cache_address(uint32_t offset)
{
    return cache.hot.start + offset;
}
