/* For each number of sets, every set keeps its most recent lines, up to the most ways of interest.
 *
 * Doubling the sets splits each in two, so a line can only come nearer to the front. If it is first
 * with some number of sets, it is first with all greater ones, and those are not looked at. The
 * rest are visited from many sets to few: each search starts at the depth where the last one ended,
 * and after one has failed there are no more. */
#include "analysis/cache/sweep.h"

#include <string.h>

#include "analysis/address_map.h"
#include "analysis/cache/lines.h"

enum { LEAF_BITS = 8 };

/* Everything that one thread, or all together, have touched. */
struct history {
    uint64_t *sets;           /* those of 2^n sets start at the 2^nth; a line is kept plus one */
    struct address_map users; /* by line: the last thread to touch it, plus one */
};

struct depth_hits {
    uint64_t private_hits, shared_hits, remote_hits;
};

struct cache_sweep {
    struct budget *budget;
    unsigned set_bits, ways, line_bits;
    uint32_t thread;

    struct history shared;
    /* While there is one thread, its history and its hits are the shared ones. */
    bool has_threads;
    TABLE(struct history) threads;

    uint64_t accesses, private_cold, shared_cold;
    /* By set bits, then depth. */
    struct depth_hits *hits;
    /* Hits at the front with this and every greater number of set bits. */
    struct depth_hits first_from[CACHE_MOST_SET_BITS + 1];
};

static size_t history_bytes(const struct cache_sweep *sweep)
{
    return (sweep->ways * sizeof(uint64_t)) << sweep->set_bits;
}

static size_t hits_bytes(const struct cache_sweep *sweep)
{
    return sizeof(struct depth_hits) * sweep->set_bits * sweep->ways;
}

static bool open_history(const struct cache_sweep *sweep, struct history *history)
{
    if (!history->sets) {
        address_map_init(&history->users, sweep->budget, sizeof(uint32_t), LEAF_BITS);
        history->sets = budget_take(sweep->budget, history_bytes(sweep));
    }
    return history->sets;
}

static void free_history(const struct cache_sweep *sweep, struct history *history)
{
    budget_give_back(sweep->budget, history->sets, history_bytes(sweep));
    address_map_free(&history->users);
    history->sets = NULL;
}

struct cache_sweep *cache_sweep_create(const struct cache_settings *settings, struct budget *budget)
{
    struct cache_sweep *sweep = budget_take(budget, sizeof *sweep);
    if (!sweep)
        return NULL;
    sweep->budget = budget;
    sweep->set_bits = settings->sweep_set_bits;
    sweep->ways = settings->sweep_ways;
    sweep->line_bits = __builtin_ctz(settings->line_bytes);
    sweep->hits = budget_take(budget, hits_bytes(sweep));
    if (sweep->hits)
        return sweep;
    cache_sweep_destroy(sweep);
    return NULL;
}

void cache_sweep_destroy(struct cache_sweep *sweep)
{
    if (!sweep)
        return;
    for (size_t i = 0; i < sweep->threads.capacity; i++)
        free_history(sweep, &sweep->threads.items[i]);
    free_history(sweep, &sweep->shared);
    table_free(sweep->budget, &sweep->threads);
    budget_give_back(sweep->budget, sweep->hits, hits_bytes(sweep));
    budget_give_back(sweep->budget, sweep, sizeof *sweep);
}

static uint64_t *set_of(const struct cache_sweep *sweep, const struct history *history,
                        unsigned bits, uint64_t line)
{
    uint64_t sets = UINT64_C(1) << bits;
    return history->sets + (sets + (line & (sets - 1))) * sweep->ways;
}

static void add_hits(struct depth_hits *sum, struct depth_hits hits)
{
    sum->private_hits += hits.private_hits;
    sum->shared_hits += hits.shared_hits;
    sum->remote_hits += hits.remote_hits;
}

/* Adds `hit` wherever the line is found. */
static void move_to_fronts(struct cache_sweep *sweep, const struct history *history, uint64_t line,
                           bool is_cold, struct depth_hits hit)
{
    unsigned bits = is_cold ? sweep->set_bits : 0, ways = sweep->ways;
    while (bits < sweep->set_bits && *set_of(sweep, history, bits, line) != line + 1)
        bits++;
    add_hits(&sweep->first_from[bits], hit);
    for (unsigned depth = is_cold ? ways : 1; bits-- > 0;) {
        uint64_t *set = set_of(sweep, history, bits, line);
        while (depth < ways && set[depth] != line + 1)
            depth++;
        if (depth < ways)
            add_hits(&sweep->hits[bits * ways + depth], hit);
        memmove(set + 1, set, (depth < ways ? depth : ways - 1) * sizeof *set);
        set[0] = line + 1;
    }
}

static bool touch(struct cache_sweep *sweep, struct history *own, uint64_t line)
{
    uint32_t *user = address_map_get(&sweep->shared.users, line);
    uint32_t *own_user = own ? address_map_get(&own->users, line) : user;
    if (!user || !own_user)
        return false;
    sweep->accesses++;
    sweep->shared_cold += !*user;
    sweep->private_cold += !*own_user;
    move_to_fronts(sweep, &sweep->shared, line, !*user,
                   (struct depth_hits){!own, 1, *user != sweep->thread + 1});
    if (own)
        move_to_fronts(sweep, own, line, !*own_user, (struct depth_hits){.private_hits = 1});
    *user = *own_user = sweep->thread + 1;
    return true;
}

bool cache_sweep_take_stretch(void *context, const struct trace_stretch *stretch)
{
    struct cache_sweep *sweep = context;
    struct history *own = sweep->has_threads ? &sweep->threads.items[sweep->thread] : NULL;
    if (!open_history(sweep, &sweep->shared) || (own && !open_history(sweep, own)))
        return false;
    const struct trace_holes *holes = stretch->holes;
    for (uint32_t i = 0; i < stretch->access_count; i++) {
        uint32_t shape = stretch->shapes[i];
        struct cache_lines walk =
            cache_lines_of(stretch->addresses[i], shape, shape & SHAPE_HOLES ? holes++->active : 0,
                           sweep->line_bits);
        for (uint64_t line; cache_lines_next(&walk, &line);)
            if (!touch(sweep, own, line))
                return false;
    }
    return true;
}

static bool copy_history(const struct cache_sweep *sweep, struct history *to,
                         const struct history *from)
{
    if (!from->sets)
        return true;
    if (!open_history(sweep, to))
        return false;
    memcpy(to->sets, from->sets, history_bytes(sweep));
    for (size_t i = 0; i < from->users.leaf_count; i++) {
        const struct address_leaf *leaf = &from->users.leaves.items[i];
        void *items = address_map_leaf(&to->users, leaf->first_key);
        if (!items)
            return false;
        memcpy(items, leaf->items, sizeof(uint32_t) << LEAF_BITS);
    }
    return true;
}

bool cache_sweep_take_event(struct cache_sweep *sweep, const struct trace_event *event)
{
    if (event->kind == EVENT_THREAD_END && sweep->has_threads)
        free_history(sweep, &sweep->threads.items[sweep->thread]);
    if (event->kind != EVENT_THREAD || event->thread == sweep->thread)
        return true;
    if (!table_reserve(sweep->budget, &sweep->threads, (size_t)event->thread + 1) ||
        (!sweep->has_threads && !copy_history(sweep, &sweep->threads.items[0], &sweep->shared)))
        return false;
    sweep->has_threads = true;
    sweep->thread = event->thread;
    return true;
}

int cache_sweep_collect(const struct cache_sweep *sweep, struct findings *findings,
                        struct error *error)
{
    struct depth_hits first = {0};
    for (unsigned bits = 0; bits < sweep->set_bits; bits++) {
        add_hits(&first, sweep->first_from[bits]);
        for (unsigned depth = 0; depth < sweep->ways; depth++) {
            struct depth_hits hits = depth ? sweep->hits[bits * sweep->ways + depth] : first;
            struct cache_depth_row row = {
                0, bits, depth + 1, hits.private_hits, hits.shared_hits, hits.remote_hits};
            if ((hits.private_hits || hits.shared_hits) &&
                findings_add(findings, &cache_depths_table, &row, error))
                return -1;
        }
    }
    struct cache_sweep_row row = {
        0, sweep->set_bits, sweep->ways, sweep->accesses, sweep->private_cold, sweep->shared_cold};
    return findings_add(findings, &cache_sweeps_table, &row, error);
}
