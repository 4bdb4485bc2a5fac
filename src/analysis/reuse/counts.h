/* What is counted of a process's reuses: every distance exactly, and buckets for every site. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/reuse/stack.h"
#include "profile/tables_reuse.h"

enum { REUSE_SAMPLE_BITS = 5, REUSE_SAMPLE_RATE = 1 << REUSE_SAMPLE_BITS };

/* Counters of 32 bits, of which there are many. What they cannot hold is kept apart. */
struct counter_array {
    uint32_t *lows;
    size_t count;
    struct address_map carries;
};

struct reuse_counts {
    uint64_t near[REUSE_NEAR]; /* by distance; these are in neither `distances` nor `totals` */
    struct reuse_totals totals;
    struct counter_array sites; /* REUSE_BUCKETS for each */
    /* A sampled distance stands for REUSE_SAMPLE_RATE times as much. */
    struct counter_array distances, sampled_distances;
    uint32_t headroom; /* what any counter can still take */
    struct budget *budget;
    bool is_tuned;
};

/* `counts` must start as zeros. */
void reuse_counts_init(struct reuse_counts *counts, struct budget *budget, bool is_tuned);
void reuse_counts_free(struct reuse_counts *counts);

/* These return false if memory ran out, and then count nothing. They leave `totals.touches` to the
 * caller. */
bool reuse_counts_grow(struct reuse_counts *counts, uint32_t sites);
/* The distances are of a stack that has this many lines. Each touch counts `weight` times. */
bool reuse_counts_add_all(struct reuse_counts *counts, const struct reuses *reuses, size_t lines,
                          uint32_t weight);
/* `times` is below 2^31. */
bool reuse_counts_add(struct reuse_counts *counts, uint32_t site, uint32_t distance,
                      uint32_t times);
/* A touch of a sampled line, at a distance in sampled lines. */
bool reuse_counts_add_sampled(struct reuse_counts *counts, uint32_t site, uint32_t distance);

/* Reads `count` counters, from the `first` on. Those past the end are 0. */
void reuse_counters_read(const struct counter_array *counters, size_t first, size_t count,
                         uint64_t *values);
void reuse_counts_totals(const struct reuse_counts *counts, struct reuse_totals *totals);
