/* What the views of --reuse show, summed over the processes and threads that the filters choose. */
#pragma once

#include "report/places.h"
#include "report/reuse/histogram.h"
#include "report/reuse/reuse.h"

/* Some touches' part in the miss curve, as numbers in a row: the touches, the cold misses, and the
 * misses at each of the curve's sizes. */
enum { PART_TOUCHES, PART_COLD, PART_CURVE, PART_MOST_VALUES = PART_CURVE + REUSE_BUCKETS };

/* A thread's or a phase's. */
struct reuse_part {
    int32_t process, id;
    struct reuse_totals totals;
};

typedef ARRAY(struct reuse_part) reuse_parts;

struct reuse_results {
    bool is_empty; /* not even the setting is known; the one here only serves the arithmetic */
    struct reuse_setting setting;
    bool *processes;       /* those that are covered and have that setting */
    bool has_some_threads; /* only; the exact histogram and the sites are of all */

    struct reuse_totals totals;
    unsigned sizes;       /* the curve has caches of 2^0 to 2^(sizes - 1) lines */
    uint64_t cache_bytes; /* for which misses are attributed */
    unsigned cache_size;  /* the point of the curve that holds for it */
    uint64_t code_misses; /* there, of all functions and threads */

    bool has_median; /* if not, it is infinite */
    uint64_t median, deviation;
    histogram_entries distances; /* only if they are asked for */

    reuse_parts threads, phases;
    struct place_sums functions, lines, loads, stores;
};

int reuse_results_load(const struct content *content, void *state, struct error *error);
void reuse_results_release(void *state);
/* Whether --by names the view of every distance, which can have millions of rows. */
bool reuse_wants_distances(const struct content *content);
void reuse_part_values(const struct reuse_results *results, const struct reuse_totals *totals,
                       uint64_t values[PART_MOST_VALUES]);

static inline const struct reuse_results *reuse_results_of(const struct content *content)
{
    return section_state(content, &reuse_section);
}

/* An estimate of the misses may be more than the touches, which are exact. */
static inline void row_miss_ratio(struct row *row, uint64_t misses, uint64_t touches)
{
    row_share(row, misses < touches ? misses : touches, touches);
}

extern const struct view view_reuse_functions, view_reuse_lines, view_reuse_sites;
extern const struct view view_reuse_threads, view_reuse_phases;
