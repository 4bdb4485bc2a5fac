/* How far each access, or instruction, is from the one before it in the same thread. */
#pragma once

#include "profile/tables_working_set.h"
#include "stream/trace.h"

struct locality {
    uint64_t references;
    unsigned __int128 distance_sum;
    uint64_t histogram[DISTANCE_BUCKETS]; /* by the number of bits in the distance */
};

struct last_address {
    uint64_t address;
    bool is_known;
};

static inline uint64_t distance_between(uint64_t a, uint64_t b)
{
    uint64_t borrow = -(uint64_t)(a < b); /* a branch here could not be predicted */
    return ((a - b) ^ borrow) - borrow;
}

static inline unsigned distance_bucket(uint64_t distance)
{
    return 64 - __builtin_clzll(distance | 1) - (distance == 0);
}

static inline void locality_add(struct locality *locality, uint64_t distance, uint64_t times)
{
    locality->distance_sum += (unsigned __int128)distance * times;
    locality->histogram[distance_bucket(distance)] += times;
}

/* The distance to `address` from the last one, if there was one. */
static inline void locality_add_from(struct locality *locality, const struct last_address *last,
                                     uint64_t address)
{
    if (last->is_known)
        locality_add(locality, distance_between(last->address, address), 1);
}

/* The distances between two lists of at most STRETCH_MAX addresses, pair by pair. */
void locality_add_pairs(struct locality *locality, const uint64_t *from, const uint64_t *to,
                        size_t count, bool is_tuned);
/* Returns how many of the first pairs it has taken. */
size_t locality_add_pairs_avx2(struct locality *locality, const uint64_t *from, const uint64_t *to,
                               size_t count);
/* All the accesses of a loop that has lanes, none of which wraps. */
void locality_add_lanes(struct locality *locality, struct last_address *last,
                        const struct trace_loop *loop);
/* The instructions of `runs` runs of a block, and the distances inside them. */
void locality_add_block(struct locality *locality, const struct trace_code *code, uint32_t block,
                        uint64_t runs);
