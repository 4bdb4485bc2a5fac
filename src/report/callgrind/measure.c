/* Inclusive costs from --call-paths, which knows them for each caller and callee. A function that
 * is on a path twice is counted at its outermost place only, so its callers add up to its cost. */
#include <string.h>
#include <sys/param.h>

#include "report/call_paths/call_paths.h"
#include "report/call_paths/merged_paths.h"
#include "report/callgrind/graph.h"

struct pair {
    int32_t caller, callee;
};

struct pair_sums {
    struct callgrind_pool pool;
    uint64_t calls_on_paths; /* with the callee's direct recursion */
};

struct pairs {
    struct intern keys;
    ARRAY(struct pair_sums) sums;
};

static const struct merged_paths *paths_of(const struct content *content)
{
    return section_state(content, &call_paths_section);
}

bool callgrind_has_paths(const struct content *content)
{
    const struct coverage *coverage = section_coverage(content, &call_paths_section);
    if (!coverage || coverage->is_estimate)
        return false;
    ARRAY_EACH (path, &paths_of(content)->paths)
        if (path->kind == CALL_PATH_OVER_LIMIT)
            return false;
    for (int counter = 0; counter < MAIN_COUNTERS; counter++)
        if (!content->tally.lacks[counter] &&
            paths_of(content)->total[counter] != content->tally.total.values[counter])
            return false;
    return true;
}

static struct pair_sums *sums_of(struct pairs *pairs, struct pair pair)
{
    int32_t index = intern_add(&pairs->keys, &pair, sizeof pair);
    if (index < 0 || ((size_t)index == pairs->sums.count && !array_extend(&pairs->sums, 1)))
        return NULL;
    return &pairs->sums.items[index];
}

static bool add_path(struct pairs *pairs, const struct merged_path *paths, size_t index)
{
    const struct merged_path *path = &paths[index];
    if (path->parent == PROFILE_NONE || paths[path->parent].function == PROFILE_NONE)
        return true;
    struct pair_sums *sums =
        sums_of(pairs, (struct pair){paths[path->parent].function, path->function});
    if (!sums)
        return false;
    for (int counter = 0; counter < MAIN_COUNTERS; counter++)
        sums->pool.cost.of[counter] += path->counts.inclusive[counter];
    sums->calls_on_paths += path->counts.own[PATH_CALLS];
    return true;
}

/* Paths come in the tree's order, so those that are open at one are the last one's and above. */
static bool add_costs(struct pairs *pairs, const struct callgrind_graph *graph)
{
    const struct merged_paths *merged = paths_of(graph->content);
    const struct merged_path *paths = merged->paths.items;
    uint32_t *open = calloc(graph->node_count + 1, sizeof *open); /* by function plus one */
    bool added = open;
    for (int32_t i = 0; added && (size_t)i < merged->paths.count; i++) {
        for (int32_t left = i - 1; left != paths[i].parent; left = paths[left].parent)
            open[paths[left].function + 1]--;
        if (open[paths[i].function + 1]++ == 0 && paths[i].function != PROFILE_NONE)
            added = add_path(pairs, paths, i);
    }
    free(open);
    return added;
}

static bool gather(struct pairs *pairs, const struct callgrind_graph *graph)
{
    ARRAY_EACH (entry, &graph->entries) {
        if (!entry->calls)
            continue;
        struct pair_sums *sums = sums_of(pairs, (struct pair){entry->key.node, entry->key.callee});
        if (!sums)
            return false;
        sums->pool.calls += entry->calls;
    }
    return add_costs(pairs, graph);
}

static void free_pairs(struct pairs *pairs)
{
    intern_free(&pairs->keys);
    array_free(&pairs->sums);
}

/* The format has no cost without a call, so an entry that is no call counts as one. */
static bool add_pair(struct callgrind_graph *graph, const struct pair *pair, uint64_t calls)
{
    return callgrind_add_call(graph, callgrind_start_of(graph, pair->caller), pair->callee,
                              MIN(calls, graph->unclaimed[pair->callee]) ?: 1);
}

bool callgrind_add_path_calls(struct callgrind_graph *graph)
{
    struct pairs pairs = {0};
    bool added = gather(&pairs, graph);
    for (int32_t i = 0; added && (size_t)i < pairs.sums.count; i++)
        if (!pairs.sums.items[i].pool.calls)
            added = add_pair(graph, intern_key(&pairs.keys, i, NULL),
                             pairs.sums.items[i].calls_on_paths);
    free_pairs(&pairs);
    return added;
}

bool callgrind_measure(struct callgrind_graph *graph, struct callgrind_cost *inclusive)
{
    struct pairs pairs = {0};
    bool is_gathered = gather(&pairs, graph);
    ARRAY_EACH (entry, &graph->entries) {
        struct pair pair = {entry->key.node, entry->key.callee};
        if (is_gathered && entry->calls)
            callgrind_share(&sums_of(&pairs, pair)->pool, entry, MAIN_COUNTERS);
    }
    free_pairs(&pairs);
    for (size_t node = 0; node < graph->node_count; node++)
        memset(inclusive[node].of, 0, sizeof(uint64_t[MAIN_COUNTERS]));
    ARRAY_EACH (function, &paths_of(graph->content)->functions)
        memcpy(inclusive[function->function].of, function->counts.inclusive,
               sizeof(uint64_t[MAIN_COUNTERS]));
    return is_gathered;
}
