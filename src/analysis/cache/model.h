/* The state of --cache, which its files share.
 *
 * A piece becomes touches of lines (stretches.c, loops.c). The sieve drops those that cannot change
 * anything. The rest go in batches through one level after another (hierarchy.c), each of which
 * hands on what it could not settle.
 *
 * A write-back is counted when a line becomes dirty, not when it leaves. There is one for the
 * other, and this way the store is at hand to be charged, and nobody need look at what is evicted.
 */
#pragma once

#include "analysis/address_map.h"
#include "analysis/cache/level.h"
#include "analysis/cache/misses.h"
#include "analysis/cache/sieve.h"
#include "analysis/cache/sweep.h"

struct cache_traffic {
    uint64_t misses, write_backs;
};

/* Why a level handed a touch on. Adding up its origin's flags and TOUCH_WRITES gives this. */
enum cache_outcome { LOAD_MISSED, STORE_MISSED, MADE_DIRTY, BYPASSED, CACHE_OUTCOMES };

struct cache_site_outcomes {
    uint64_t levels[CACHE_MOST_LEVELS][CACHE_OUTCOMES];
};

static inline struct cache_traffic cache_traffic_of(const uint64_t outcomes[CACHE_OUTCOMES])
{
    return (struct cache_traffic){outcomes[LOAD_MISSED] + outcomes[STORE_MISSED],
                                  outcomes[STORE_MISSED] + outcomes[MADE_DIRTY]};
}

/* What few accesses add to. */
struct cache_site_oddities {
    uint64_t further_lines; /* past each access's first; less one for a non-temporal store */
    uint64_t misaligned, non_temporal, non_temporal_bytes;
    uint64_t remote[CACHE_MOST_LEVELS + 1]; /* remote touches that reached each level, or memory */
};

struct cache_totals {
    uint64_t accesses;
    struct cache_traffic levels[CACHE_MOST_LEVELS];
};

struct cache_thread {
    struct cache_level levels[CACHE_MOST_LEVELS]; /* its private ones, made when first needed */
};

/* The piece that the batch is from. It has either addresses or lanes. */
struct cache_piece {
    const uint32_t *sites; /* by slot */
    const uint64_t *addresses;
    const struct trace_lane *lanes;
    uint32_t lane_count;
};

struct cache_model {
    const struct analysis_context *context;
    const struct cache_settings *settings;
    struct budget *budget;
    unsigned line_bits;

    struct cache_level shared[CACHE_MOST_LEVELS];
    TABLE(struct cache_thread) threads;
    uint32_t thread;
    struct cache_level *levels[CACHE_MOST_LEVELS]; /* the thread's; all NULL until it needs them */
    struct short_names *names;                     /* NULL if tags are full ones */
    /* The thread that touched each line last. It is kept only once there are several. */
    struct address_map owners;
    bool has_threads;

    uint32_t site_count;
    TABLE(uint64_t) operations;
    TABLE(struct cache_site_outcomes) outcomes;
    TABLE(struct cache_site_oddities) oddities;
    struct cache_totals totals, before_interval;
    TABLE(struct cache_totals) phases; /* by label plus one */

    bool keeps_misses;
    TABLE(struct cache_miss) misses;
    size_t miss_count;

    struct cache_sweep *sweep; /* or NULL */

    struct cache_piece piece;
    uint32_t lane_sites[LOOP_MAX_LANES];
    struct cache_probes probes;
    uint64_t probed_lines[CACHE_MOST_GROUPS]; /* the last in each of the sieve's groups */

    const struct cache_sieve_code *sieve_code;
    struct cache_sieve sieve;
    struct cache_touches touches;
};

static inline uint64_t cache_lane_address(const struct trace_lane *lane, uint64_t iteration)
{
    return lane->address + iteration * (uint64_t)lane->stride;
}

static inline bool cache_bypasses(uint32_t shape)
{
    return (shape & SHAPE_NON_TEMPORAL) && (shape & SHAPE_STORE);
}

static inline uint64_t cache_key_flags(uint32_t shape)
{
    return (shape & SHAPE_STORE ? TOUCH_WRITES : 0) | (cache_bypasses(shape) ? KEY_BYPASSES : 0);
}

static inline uint32_t cache_origin_flags(uint32_t shape)
{
    return cache_bypasses(shape) ? TOUCH_BYPASSES : 0;
}

/* These return false if memory ran out. */

/* stretches.c */
bool cache_take_accesses(struct cache_model *model, const struct trace_stretch *stretch);
/* Takes any access of the piece. `active` is 0 unless it has holes. */
bool cache_add_access(struct cache_model *model, uint64_t address, uint32_t shape, uint64_t active,
                      uint32_t origin);
/* Counts what is odd about `times` accesses of so many lines and bytes each. Cannot fail. */
void cache_count_lines(struct cache_model *model, uint32_t site, uint32_t shape, uint64_t lines,
                       uint64_t bytes, uint64_t times);

/* loops.c */
bool cache_take_lanes(struct cache_model *model, const struct trace_loop *loop);

/* hierarchy.c */
bool cache_switch_thread(struct cache_model *model, uint32_t thread);
void cache_end_thread(struct cache_model *model);
/* Simulates the batch, and empties it. */
bool cache_run_batch(struct cache_model *model);
void cache_free_hierarchy(struct cache_model *model);

/* collect.c */
int cache_collect(void *state, uint64_t time, struct findings *findings, struct error *error);
