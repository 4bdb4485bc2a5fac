/* What is counted of a process's reuses: every distance exactly, and buckets for every site. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/reuse/stack.h"
#include "profile/tables_reuse.h"

enum { REUSE_SAMPLE_BITS = 5, REUSE_SAMPLE_RATE = 1 << REUSE_SAMPLE_BITS };
enum { REUSE_PAGE_BITS = 12, REUSE_PAGE = 1 << REUSE_PAGE_BITS };

/* The counters that there are many of have 32 bits. What they carry is kept apart, by these. */
enum reuse_counter { COUNTER_OF_SITE, COUNTER_OF_DISTANCE, COUNTER_OF_SAMPLED_DISTANCE };

struct reuse_counts {
    uint64_t near[REUSE_NEAR]; /* by distance; these are in neither `distances` nor `totals` */
    struct reuse_totals totals;
    TABLE(uint32_t) sites; /* REUSE_BUCKETS for each */
    /* In leaves of REUSE_PAGE. A sampled distance stands for REUSE_SAMPLE_RATE times as much. */
    struct address_map distances, sampled_distances;
    struct address_map carries;
    struct budget *budget;
    bool is_tuned;
};

/* `counts` must be all zeros. */
void reuse_counts_init(struct reuse_counts *counts, struct budget *budget, bool is_tuned);
void reuse_counts_free(struct reuse_counts *counts);

/* These return false if memory ran out. A touch is then in all the counts or in none. They leave
 * `totals.touches` to the caller. */
bool reuse_counts_add_all(struct reuse_counts *counts, const struct reuses *reuses,
                          const uint32_t *sites);
bool reuse_counts_add(struct reuse_counts *counts, uint32_t site, uint32_t distance,
                      uint32_t times);
/* A touch of a sampled line, at a distance in sampled lines. */
bool reuse_counts_add_sampled(struct reuse_counts *counts, uint32_t site, uint32_t distance);

/* The whole value of a counter, of which `low` is the stored part. */
uint64_t reuse_counts_value(const struct reuse_counts *counts, enum reuse_counter kind,
                            uint64_t index, uint32_t low);
void reuse_counts_totals(const struct reuse_counts *counts, struct reuse_totals *totals);
