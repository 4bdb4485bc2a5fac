/* Recursion is folded without losing who is on the stack. A path lists the functions on the stack
 * in the order of their first entries, each below its true caller. Entering one of them again adds
 * a re-entry node, and a further re-entry replaces that node:
 *
 *     a b a      ->  a b (a)             a b a b    ->  a b
 *     a b a c    ->  a b (a) c           a a a      ->  a
 *
 * So a path names just the functions that are on the stack, and inclusive counts are exact. */
#include "analysis/call_paths/path_tree.h"

#include "profile/tables_call_paths.h"

enum { FIRST_EDGES = 256 };

struct path_edge {
    uint64_t key;
    uint32_t to; /* 0 in a free slot, since no move leads to the root */
};

static uint64_t edge_key(uint32_t from, enum path_move move, uint32_t function)
{
    return (uint64_t)function << 32 | from << 2 | move;
}

static struct path_edge *edge_slot(const struct path_tree *tree, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    size_t mask = tree->edge_capacity - 1, slot = (mixed >> 32) & mask;
    while (tree->edges[slot].key != key && tree->edges[slot].to)
        slot = (slot + 1) & mask;
    return &tree->edges[slot];
}

static bool grow_edges(struct path_tree *tree)
{
    struct path_edge *old = tree->edges;
    size_t old_capacity = tree->edge_capacity, capacity = old ? 2 * old_capacity : FIRST_EDGES;
    struct path_edge *edges = budget_take(tree->budget, capacity * sizeof *edges);
    if (!edges)
        return false;
    tree->edges = edges;
    tree->edge_capacity = capacity;
    for (size_t i = 0; old && i < old_capacity; i++)
        if (old[i].to)
            *edge_slot(tree, old[i].key) = old[i];
    budget_give_back(tree->budget, old, old_capacity * sizeof *old);
    return true;
}

static uint32_t add_edge(struct path_tree *tree, uint64_t key, uint32_t to)
{
    if (to == TRACE_NONE || (2 * tree->edge_count >= tree->edge_capacity && !grow_edges(tree)))
        return TRACE_NONE;
    *edge_slot(tree, key) = (struct path_edge){key, to};
    tree->edge_count++;
    return to;
}

bool path_tree_start(struct path_tree *tree)
{
    if (!table_reserve(tree->budget, &tree->nodes, FIRST_PATH) || !grow_edges(tree))
        return false;
    for (; tree->count < FIRST_PATH; tree->count++)
        tree->nodes.items[tree->count].function = TRACE_NONE;
    return true;
}

void path_tree_free(struct path_tree *tree)
{
    table_free(tree->budget, &tree->nodes);
    budget_give_back(tree->budget, tree->edges, tree->edge_capacity * sizeof *tree->edges);
}

static uint32_t find_child(const struct path_tree *tree, uint32_t parent, uint32_t function)
{
    return edge_slot(tree, edge_key(parent, PATH_CHILD, function))->to;
}

static uint32_t add_child(struct path_tree *tree, uint32_t parent, uint32_t function,
                          bool is_reentry)
{
    if (!table_reserve(tree->budget, &tree->nodes, (size_t)tree->count + 1) ||
        add_edge(tree, edge_key(parent, PATH_CHILD, function), tree->count) == TRACE_NONE)
        return TRACE_NONE;
    tree->nodes.items[tree->count] =
        (struct path_node){.function = function, .parent = parent, .is_reentry = is_reentry};
    return tree->count++;
}

static uint32_t depth_of(const struct path_tree *tree, uint32_t path)
{
    uint32_t depth = 0;
    for (; path >= FIRST_PATH; path = tree->nodes.items[path].parent)
        depth++;
    return depth;
}

static uint32_t path_over_limit(struct path_tree *tree, uint32_t function)
{
    uint32_t child = find_child(tree, PATH_OVER_LIMIT, function);
    return child ? child : add_child(tree, PATH_OVER_LIMIT, function, false);
}

static uint32_t child_of(struct path_tree *tree, uint32_t parent, uint32_t function,
                         bool is_reentry)
{
    uint32_t child = find_child(tree, parent, function);
    if (child)
        return child;
    if (tree->count - FIRST_PATH >= tree->max_paths || depth_of(tree, parent) >= PATH_MAX_DEPTH)
        return path_over_limit(tree, function);
    return add_child(tree, parent, function, is_reentry);
}

/* The innermost node of the function on the path, or PATH_ROOT. */
static uint32_t find_on_path(const struct path_tree *tree, uint32_t path, uint32_t function)
{
    while (path != PATH_ROOT && tree->nodes.items[path].function != function)
        path = tree->nodes.items[path].parent;
    return path;
}

static uint32_t work_out_move(struct path_tree *tree, uint32_t from, enum path_move move,
                              uint32_t function)
{
    const struct path_node *node = &tree->nodes.items[from];
    if (node->parent == PATH_OVER_LIMIT)
        return path_over_limit(tree, function);
    uint32_t earlier = find_on_path(tree, from, function);
    if (earlier == PATH_ROOT)
        return child_of(tree, from, function, false);
    uint32_t base = node->is_reentry ? node->parent : from;
    if (move == PATH_LAND || earlier == from || earlier == base)
        return earlier;
    return child_of(tree, base, function, true);
}

uint32_t path_tree_move(struct path_tree *tree, uint32_t from, enum path_move move,
                        uint32_t function)
{
    uint64_t key = edge_key(from, move, function);
    uint32_t to = edge_slot(tree, key)->to;
    return to ? to : add_edge(tree, key, work_out_move(tree, from, move, function));
}

static bool has_counts(const struct path_node *node)
{
    count_pair any = node->work.pairs[0] | node->work.pairs[1];
    return node->calls || any[0] || any[1];
}

static struct call_path_row row_of(const struct path_tree *tree, const struct trace_code *code,
                                   uint32_t path, int32_t parent_row)
{
    const struct path_node *node = &tree->nodes.items[path];
    const count_pair *pairs = node->work.pairs;
    return (struct call_path_row){
        .parent = parent_row,
        .instruction =
            path < FIRST_PATH ? PROFILE_NONE : (int32_t)code->function_instructions[node->function],
        .kind = path == PATH_UNKNOWN_CALLERS ? CALL_PATH_UNKNOWN_CALLERS
                : path == PATH_OVER_LIMIT    ? CALL_PATH_OVER_LIMIT
                : node->is_reentry           ? CALL_PATH_REENTRY
                                             : CALL_PATH_FUNCTION,
        .calls = node->calls,
        .instructions = pairs[0][0],
        .flops = pairs[0][1],
        .loads = pairs[1][0],
        .stores = pairs[1][1],
        .bytes_loaded = pairs[2][0],
        .bytes_stored = pairs[2][1]};
}

int path_tree_store(const struct path_tree *tree, const struct trace_code *code,
                    const struct path_details *details, struct findings *findings,
                    struct error *error)
{
    /* First whether each node is kept, and then its row. */
    int32_t *rows = calloc((size_t)tree->count + 1, sizeof *rows), row_count = 0;
    if (!rows)
        return error_no_memory(error);
    for (uint32_t path = tree->count; path-- > 1;)
        if (rows[path] || has_counts(&tree->nodes.items[path]))
            rows[path] = rows[tree->nodes.items[path].parent] = true;
    rows[PATH_ROOT] = PROFILE_NONE;
    int result = 0;
    for (uint32_t path = 1; result == 0 && path < tree->count; path++) {
        if (!rows[path]) {
            rows[path] = PROFILE_NONE;
            continue;
        }
        struct call_path_row row = row_of(tree, code, path, rows[tree->nodes.items[path].parent]);
        rows[path] = row_count++;
        result = findings_add(findings, &call_paths_table, &row, error);
    }
    if (result == 0 && details)
        result = path_details_store(details, rows, findings, error);
    free(rows);
    return result;
}
