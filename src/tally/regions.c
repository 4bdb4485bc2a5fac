#include "tally/regions.h"

#include <string.h>

#include "base/intern.h"

/* A path in the tree of all paths. Nodes are indexed like selection.regions, so the root is 0,
 * which also serves for "no node". */
struct node {
    struct region_row row;
    int32_t parent, first_child, next_sibling;
    int32_t name;
    bool is_shown;
};

static int add_entries(const struct tally *tally, struct node *nodes, struct error *error)
{
    const struct profile *profile = tally->profile;
    uint64_t all = 0;
    bool overflows = false;
    ARRAY_EACH (entry, &profile->region_entries) {
        if (!tally->selection.processes[entry->process])
            continue;
        overflows |= __builtin_add_overflow(all, entry->count, &all);
        nodes[entry->region + 1].row.entries += entry->count;
    }
    return overflows ? tally_overflow(tally, "region entries", error) : 0;
}

static bool is_zero(const struct counters *counters)
{
    return memcmp(counters, &(struct counters){0}, sizeof *counters) == 0;
}

/* A child comes after its parent, so going backwards finishes each node before its parent. */
static void build_tree(const struct tally *tally, struct node *nodes)
{
    for (int32_t i = tally->profile->regions.count; i > 0; i--) {
        const struct profile_region *region = &tally->profile->regions.items[i - 1];
        struct node *node = &nodes[i], *parent = &nodes[region->parent + 1];
        node->row.name = region->name;
        node->row.path = i - 1;
        node->row.exclusive = tally->regions[i];
        counters_add(&node->row.inclusive, &node->row.exclusive);
        counters_add(&parent->row.inclusive, &node->row.inclusive);
        node->is_shown |=
            !is_zero(&node->row.inclusive) || (node->row.entries && tally->selection.regions[i]);
        parent->is_shown |= node->is_shown;
        node->parent = region->parent + 1;
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

static int32_t next_in_preorder(const struct node *nodes, int32_t at)
{
    if (nodes[at].first_child)
        return nodes[at].first_child;
    while (at && !nodes[at].next_sibling)
        at = nodes[at].parent;
    return nodes[at].next_sibling;
}

static bool is_nested_in_own_name(const struct node *nodes, const struct node *node)
{
    for (int32_t above = node->parent; above; above = nodes[above].parent)
        if (nodes[above].name == node->name)
            return true;
    return false;
}

static bool add_to_name(region_rows *names, struct intern *numbers, struct node *nodes, int32_t at)
{
    struct node *node = &nodes[at];
    node->name = intern_add(numbers, node->row.name, strlen(node->row.name));
    struct region_row added = {.name = node->row.name, .path = node->row.path};
    if (node->name < 0 || ((size_t)node->name == names->count && !array_push(names, added)))
        return false;
    struct region_row *row = &names->items[node->name];
    row->entries += node->row.entries;
    counters_add(&row->exclusive, &node->row.exclusive);
    if (!is_nested_in_own_name(nodes, node))
        counters_add(&row->inclusive, &node->row.inclusive);
    return true;
}

static bool list_rows(const struct tally *tally, struct node *nodes, struct regions *regions)
{
    struct intern numbers = {0};
    bool listed = true;
    for (int32_t at = nodes[0].first_child; at && listed; at = next_in_preorder(nodes, at))
        if (nodes[at].is_shown)
            listed = array_push(&regions->paths, nodes[at].row) &&
                     add_to_name(&regions->names, &numbers, nodes, at);
    intern_free(&numbers);
    struct region_row outside = {NULL, PROFILE_NONE, 0, tally->regions[0], tally->regions[0]};
    if (listed && !is_zero(&outside.exclusive))
        listed = array_push(&regions->paths, outside) && array_push(&regions->names, outside);
    return listed;
}

int regions_make(const struct tally *tally, struct regions *regions, struct error *error)
{
    if (!tally->profile->regions.count)
        return 0;
    struct node *nodes = calloc(tally->profile->regions.count + 1, sizeof *nodes);
    if (!nodes)
        return error_no_memory(error);
    int result = add_entries(tally, nodes, error);
    if (result == 0) {
        build_tree(tally, nodes);
        result = list_rows(tally, nodes, regions) ? 0 : error_no_memory(error);
    }
    free(nodes);
    return result;
}

void regions_free(struct regions *regions)
{
    array_free(&regions->paths);
    array_free(&regions->names);
}

bool regions_are_nested(const struct profile *profile)
{
    ARRAY_EACH (region, &profile->regions)
        if (region->parent != PROFILE_NONE)
            return true;
    return false;
}
