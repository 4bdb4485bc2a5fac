/* Symbols can cut one routine into several functions: each label of a program in assembly starts
 * one, and so does a cold part in a stripped file. Jumps between such parts are no calls. Two
 * functions are taken for parts of one routine if control passes between them in a way that no
 * compiler uses for a call: by falling through, by a conditional branch, or into the middle. */
#include "verdict/loops/private.h"

bool flow_parts_begin(struct flow_parts *parts, const struct flow_graph *graph)
{
    const struct profile *profile = graph->tally->profile;
    if (!(parts->leaders = calloc(profile->functions.count + 1, sizeof *parts->leaders)))
        return false;
    for (int32_t function = 0; (size_t)function < profile->functions.count; function++) {
        const struct profile_function *row = &profile->functions.items[function];
        int32_t node = flow_graph_find(graph, function, row->address);
        uint64_t key[] = {row->module, row->address};
        parts->leaders[function] = function;
        if (node == PROFILE_NONE || profile_is_ir(profile))
            continue;
        int32_t number = intern_add(&parts->entry_places, key, sizeof key);
        if (number < 0 ||
            ((size_t)number == parts->entries.count && !array_push(&parts->entries, node)))
            return false;
    }
    return true;
}

void flow_parts_free(struct flow_parts *parts)
{
    free(parts->leaders);
    intern_free(&parts->entry_places);
    array_free(&parts->entries);
}

int32_t flow_parts_entry_at(const struct flow_parts *parts, int32_t module, uint64_t address)
{
    uint64_t key[] = {module, address};
    int32_t number = intern_find(&parts->entry_places, key, sizeof key);
    return number < 0 ? PROFILE_NONE : parts->entries.items[number];
}

int32_t flow_parts_routine(struct flow_parts *parts, int32_t function)
{
    for (; parts->leaders[function] != function; function = parts->leaders[function])
        parts->leaders[function] = parts->leaders[parts->leaders[function]];
    return function;
}

void flow_parts_join(struct flow_parts *parts, int32_t function, int32_t other)
{
    int32_t leader = flow_parts_routine(parts, other);
    parts->leaders[flow_parts_routine(parts, function)] = leader;
}
