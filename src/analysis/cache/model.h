/* The state of --cache, which its files share.
 *
 * A piece becomes touches of lines (touches.c). A touch is dropped at once if its line was also the
 * last one touched in its set, for then it changes nothing. The rest go in batches through one
 * level after another (hierarchy.c), each of which hands on what it could not settle.
 *
 * A write-back is counted when a line becomes dirty, not when it leaves. There is one for the
 * other, and this way the store is at hand to be charged, and nobody need look at what is evicted.
 */
#pragma once

#include "analysis/address_map.h"
#include "analysis/cache/level.h"
#include "analysis/cache/misses.h"
#include "analysis/cache/sweep.h"

enum { CACHE_BATCH = 1024, CACHE_BATCH_ROOM = 2 * CACHE_BATCH, CACHE_MOST_LATEST = 256 };

struct cache_traffic {
    uint64_t misses, write_backs;
};

struct cache_site_traffic {
    struct cache_traffic levels[CACHE_MOST_LEVELS];
};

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
    TABLE(struct cache_site_traffic) traffic;
    TABLE(struct cache_site_oddities) oddities;
    struct cache_totals totals, before_interval;
    TABLE(struct cache_totals) phases; /* by label plus one */

    bool keeps_misses;
    TABLE(struct cache_miss) misses;
    size_t miss_count;

    struct cache_sweep *sweep; /* or NULL */

    /* For groups of the first level's sets: the key of the line touched last, as a store's if that
     * line is known to be dirty. */
    uint64_t latest[CACHE_MOST_LATEST];
    uint32_t latest_mask;

    struct cache_piece piece;
    uint32_t lane_sites[LOOP_MAX_LANES];
    size_t touch_count;
    struct cache_touch touches[CACHE_BATCH_ROOM + CACHE_LOOKAHEAD];
};

/* No key is this, as lines have at least four bytes. */
enum { CACHE_NO_KEY = 2 };

static inline uint32_t cache_weight(const struct cache_model *model)
{
    return model->settings->samples ? CACHE_SAMPLE_WEIGHT : 1;
}

/* These return false if memory ran out. */

/* touches.c */
bool cache_take_accesses(struct cache_model *model, const struct trace_stretch *stretch);
bool cache_take_lanes(struct cache_model *model, const struct trace_loop *loop);

/* hierarchy.c */
bool cache_switch_thread(struct cache_model *model, uint32_t thread);
void cache_end_thread(struct cache_model *model);
/* Simulates the batch, and empties it. */
bool cache_run_batch(struct cache_model *model);
void cache_free_hierarchy(struct cache_model *model);

/* collect.c */
int cache_collect(void *state, uint64_t time, struct findings *findings, struct error *error);
