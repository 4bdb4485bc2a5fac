/* For each number of sets, every set keeps its most recent lines, up to the most ways of interest.
 *
 * Doubling the sets splits each in two, so a line can only come nearer to the front. If it is first
 * with some number of sets, it is first with all greater ones, and those are not looked at. The
 * rest are visited from many sets to few: each search starts at the depth where the last one ended,
 * and after one has failed there are no more.
 *
 * With --sweep-ways all, deep_sets.c takes the place of those lists. It is given a batch of touches
 * for one number of sets after another, so that it can fetch memory ahead. */
#include "analysis/cache/sweep.h"

#include <string.h>

#include "analysis/address_map.h"
#include "analysis/cache/deep_sets.h"
#include "analysis/cache/lines.h"
#include "profile/tables_details.h"

enum { LEAF_BITS = 8, DEEP_BATCH = 1024, HITS_AHEAD = 24 };

/* Everything that one thread, or all together, have touched. */
struct history {
    uint64_t *sets;           /* those of 2^n sets start at the 2^nth; a line is kept plus one */
    struct address_map users; /* by line: the last thread to touch it, plus one */

    /* With all ways, in place of `sets`. */
    struct deep_sets deep;
    struct address_map numbers; /* by line */
};

struct deep_batch {
    size_t count;
    struct deep_touch touches[DEEP_BATCH];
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
    bool has_all_ways, is_tuned, has_failed;
    struct deep_batch batches[2]; /* the thread's, and the shared one */
    /* By set bits, then depth. */
    TABLE(struct depth_hits) hits[CACHE_MOST_SET_BITS];
    /* Hits at the front with this and every greater number of set bits. */
    struct depth_hits first_from[CACHE_MOST_SET_BITS + 1];
};

static size_t history_bytes(const struct cache_sweep *sweep)
{
    return (sweep->ways * sizeof(uint64_t)) << sweep->set_bits;
}

static bool is_open(const struct history *history)
{
    return history->sets || history->deep.budget;
}

static bool open_history(const struct cache_sweep *sweep, struct history *history)
{
    if (is_open(history))
        return true;
    address_map_init(&history->users, sweep->budget, sizeof(uint32_t), LEAF_BITS);
    address_map_init(&history->numbers, sweep->budget, sizeof(uint32_t), LEAF_BITS);
    if (sweep->has_all_ways)
        history->deep =
            (struct deep_sets){sweep->budget, sweep->set_bits, .is_tuned = sweep->is_tuned};
    else
        history->sets = budget_take(sweep->budget, history_bytes(sweep));
    return is_open(history);
}

static void free_history(const struct cache_sweep *sweep, struct history *history)
{
    budget_give_back(sweep->budget, history->sets, history_bytes(sweep));
    if (history->deep.budget)
        deep_sets_free(&history->deep);
    address_map_free(&history->users);
    address_map_free(&history->numbers);
    *history = (struct history){0};
}

struct cache_sweep *cache_sweep_create(const struct cache_settings *settings, struct budget *budget,
                                       bool is_tuned)
{
    struct cache_sweep *sweep = budget_take(budget, sizeof *sweep);
    if (!sweep)
        return NULL;
    sweep->budget = budget;
    sweep->is_tuned = is_tuned;
    sweep->set_bits = settings->sweep_set_bits;
    sweep->ways = settings->sweep_ways;
    sweep->line_bits = __builtin_ctz(settings->line_bytes);
    sweep->has_all_ways = settings->sweeps_all_ways;
    bool has_memory = true;
    for (unsigned bits = 0; has_memory && bits < sweep->set_bits; bits++)
        has_memory = table_reserve(budget, &sweep->hits[bits], sweep->ways);
    if (has_memory)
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
    for (unsigned bits = 0; bits < sweep->set_bits; bits++)
        table_free(sweep->budget, &sweep->hits[bits]);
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
            add_hits(&sweep->hits[bits].items[depth], hit);
        memmove(set + 1, set, (depth < ways ? depth : ways - 1) * sizeof *set);
        set[0] = line + 1;
    }
}

static struct depth_hits hit_in(const struct cache_sweep *sweep, const struct history *history,
                                bool is_remote)
{
    return history == &sweep->shared ? (struct depth_hits){!sweep->has_threads, 1, is_remote}
                                     : (struct depth_hits){.private_hits = 1};
}

static struct deep_batch *batch_of(struct cache_sweep *sweep, const struct history *history)
{
    return &sweep->batches[history == &sweep->shared];
}

/* Counts the batch's depths among 2^bits sets. */
static bool count_depths(struct cache_sweep *sweep, const struct history *history, unsigned bits)
{
    const struct deep_batch *batch = batch_of(sweep, history);
    const struct depth_hits hits[2] = {hit_in(sweep, history, false), hit_in(sweep, history, true)};
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct deep_touch *touch = &batch->touches[i];
        if (i + HITS_AHEAD < count && touch[HITS_AHEAD].depth < sweep->hits[bits].capacity)
            __builtin_prefetch(&sweep->hits[bits].items[touch[HITS_AHEAD].depth]);
        if (touch->depth == DEEP_COLD)
            continue;
        if (!table_reserve(sweep->budget, &sweep->hits[bits], (size_t)touch->depth + 1))
            return false;
        add_hits(touch->depth ? &sweep->hits[bits].items[touch->depth] : &sweep->first_from[bits],
                 hits[touch->is_remote]);
    }
    return true;
}

static void drop_fronts(struct deep_batch *batch)
{
    size_t kept = 0;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct deep_touch touch = batch->touches[i];
        batch->touches[kept] = touch;
        kept += touch.depth != 0;
    }
    batch->count = kept;
}

static bool run_batch(struct cache_sweep *sweep, struct history *history)
{
    struct deep_batch *batch = batch_of(sweep, history);
    for (unsigned bits = 0; !sweep->has_failed && batch->count && bits < sweep->set_bits; bits++) {
        sweep->has_failed = !deep_sets_touch(&history->deep, bits, batch->touches, batch->count) ||
                            !count_depths(sweep, history, bits);
        drop_fronts(batch);
    }
    batch->count = 0;
    return !sweep->has_failed;
}

static bool run_batches(struct cache_sweep *sweep)
{
    return run_batch(sweep, &sweep->shared) &&
           (!sweep->has_threads || run_batch(sweep, &sweep->threads.items[sweep->thread]));
}

static bool move(struct cache_sweep *sweep, struct history *history, uint64_t line, bool is_cold,
                 bool is_remote)
{
    if (!sweep->has_all_ways) {
        move_to_fronts(sweep, history, line, is_cold, hit_in(sweep, history, is_remote));
        return true;
    }
    uint32_t *number = address_map_get(&history->numbers, line);
    if (!number)
        return false;
    if (is_cold)
        *number = history->deep.line_count++;
    struct deep_batch *batch = batch_of(sweep, history);
    batch->touches[batch->count++] =
        (struct deep_touch){(uint32_t)line, *number, is_cold ? DEEP_COLD : 0, is_remote};
    return batch->count < DEEP_BATCH || run_batch(sweep, history);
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
    if (!move(sweep, &sweep->shared, line, !*user, *user != sweep->thread + 1) ||
        (own && !move(sweep, own, line, !*own_user, false)))
        return false;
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
    return !sweep->has_failed;
}

static bool copy_map(struct address_map *to, const struct address_map *from)
{
    for (size_t i = 0; i < from->leaf_count; i++) {
        const struct address_leaf *leaf = &from->leaves.items[i];
        void *items = address_map_leaf(to, leaf->first_key);
        if (!items)
            return false;
        memcpy(items, leaf->items, sizeof(uint32_t) << LEAF_BITS);
    }
    return true;
}

static bool copy_history(const struct cache_sweep *sweep, struct history *to,
                         const struct history *from)
{
    if (!is_open(from))
        return true;
    if (!open_history(sweep, to))
        return false;
    if (to->sets && from->sets)
        memcpy(to->sets, from->sets, history_bytes(sweep));
    return copy_map(&to->users, &from->users) && copy_map(&to->numbers, &from->numbers) &&
           deep_sets_copy(&to->deep, &from->deep);
}

bool cache_sweep_take_event(struct cache_sweep *sweep, const struct trace_event *event)
{
    if ((event->kind == EVENT_THREAD || event->kind == EVENT_THREAD_END) && !run_batches(sweep))
        return false;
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

int cache_sweep_collect(struct cache_sweep *sweep, struct findings *findings, struct error *error)
{
    if (!sweep->has_failed && !run_batches(sweep) &&
        findings_note(findings, error,
                      "Memory ran out: the sweep takes its last touches for misses."))
        return -1;
    struct depth_hits first = {0};
    for (unsigned bits = 0; bits < sweep->set_bits; bits++) {
        add_hits(&first, sweep->first_from[bits]);
        for (unsigned depth = 0; depth < sweep->hits[bits].capacity; depth++) {
            struct depth_hits hits = depth ? sweep->hits[bits].items[depth] : first;
            struct cache_depth_row row = {
                0, bits, depth + 1, hits.private_hits, hits.shared_hits, hits.remote_hits};
            if ((hits.private_hits || hits.shared_hits) &&
                findings_add(findings,
                             depth < CACHE_MOST_WAYS ? &cache_depths_table : &cache_deep_hits_table,
                             &row, error))
                return -1;
        }
    }
    struct cache_sweep_row row = {
        0, sweep->set_bits, sweep->ways, sweep->accesses, sweep->private_cold, sweep->shared_cold};
    if (sweep->has_all_ways && findings_add(findings, &cache_deep_sweeps_table, &row, error))
        return -1;
    return findings_add(findings, &cache_sweeps_table, &row, error);
}
