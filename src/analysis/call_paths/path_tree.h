/* The tree of one process's call paths. A path is named by the number of its last node. */
#pragma once

#include "analysis/budget.h"
#include "analysis/call_paths/path_details.h"
#include "profile/findings.h"
#include "stream/trace.h"

/* Instructions, then the fields of struct trace_work, in pairs that add in one step. */
typedef uint64_t count_pair __attribute__((vector_size(16)));
struct path_work {
    count_pair pairs[3];
};

static inline struct path_work path_work_of(uint64_t instructions, const struct trace_work *work)
{
    return (struct path_work){{{instructions, work->flops},
                               {work->loads, work->stores},
                               {work->bytes_loaded, work->bytes_stored}}};
}

static inline void path_work_add(struct path_work *sum, const struct path_work *work)
{
    sum->pairs[0] += work->pairs[0];
    sum->pairs[1] += work->pairs[1];
    sum->pairs[2] += work->pairs[2];
}

/* The first nodes have no function. */
enum { PATH_ROOT, PATH_UNKNOWN_CALLERS, PATH_OVER_LIMIT, FIRST_PATH };
enum { PATH_MAX_DEPTH = 1000, PATH_MOST_NODES = 1 << 27 };

struct path_node {
    struct path_work work;
    uint64_t calls;
    uint32_t function; /* or TRACE_NONE */
    uint32_t parent : 31;
    uint32_t is_reentry : 1;
};

enum path_move {
    PATH_ENTER, /* the function is called */
    PATH_LAND,  /* control is found in its middle: back in a caller if there is one of that name */
    PATH_CHILD, /* the tree's own */
};

/* Set the first two fields; the rest starts as zeros. */
struct path_tree {
    struct budget *budget;
    uint32_t max_paths;
    uint32_t count;
    TABLE(struct path_node) nodes;
    struct path_edge *edges; /* a hash table of the moves that were made before */
    size_t edge_count, edge_capacity;
};

/* Makes the first nodes. False if memory ran out. */
bool path_tree_start(struct path_tree *tree);
void path_tree_free(struct path_tree *tree);

/* The path that a move from `from` leads to, or TRACE_NONE if memory ran out. Nodes may move. */
uint32_t path_tree_move(struct path_tree *tree, uint32_t from, enum path_move move,
                        uint32_t function);

/* Stores the paths that have any counts, or lead to some. `details` may be NULL. */
int path_tree_store(const struct path_tree *tree, const struct trace_code *code,
                    const struct path_details *details, struct findings *findings,
                    struct error *error);
