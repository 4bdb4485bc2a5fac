/* Takes the flow through each body apart into paths.
 *
 * Within a body, each inner loop is one vertex without instructions. Back edges and exits are left
 * out, so a path ends there, and a loop's last round is the same path as the others. A path grows
 * both ways from the vertex with the most instructions left, along the edges with the most runs
 * left, and takes as many runs as all of them have. The profile has no counts of whole paths, so
 * this assumes that the common sides of branches go together; each node still gets its true count.
 */
#include "verdict/loops/paths.h"

#include "verdict/loops/private.h"

/* A body may have a path for every so many of its instructions, within limits. */
enum { INSTRUCTIONS_FOR_A_PATH = 50000, LEAST_PATH_LIMIT = 4, MOST_PATHS = 64 };
enum { NEGLIGIBLE_PART = 200 }; /* one in so many of a body's instructions need no path */

enum way { FORWARD, BACKWARD, WAYS };
enum { NO_LINK = -1 };

struct link {
    int32_t to[WAYS], next[WAYS]; /* the vertex that it leads to; that one's sibling link */
    uint64_t left;
};

/* The nodes, and then the loops. */
struct vertex {
    uint64_t left;
    uint64_t ends[WAYS]; /* how many of the runs left stop here, and start here */
    int32_t links[WAYS];
    bool is_on_path;
};

struct finder {
    const struct loop_forest *forest;
    struct loop_paths *result;
    struct vertex *vertices;
    int32_t body;
    ARRAY(struct link) links;
    ARRAY(int32_t) walked[WAYS]; /* vertices, from the seed on */
    ARRAY(uint64_t *) used;      /* all that the path takes its runs from */
};

/* What stands for `node` in the innermost body that also holds `other`. */
static int32_t vertex_of(const struct loop_forest *forest, int32_t node, int32_t other)
{
    int32_t body = forest->body_of_node[node];
    int32_t loop =
        (size_t)body < forest->loop_count ? loop_outermost_without(forest, body, other) : NO_LOOP;
    return loop == NO_LOOP ? node : (int32_t)forest->graph.nodes.count + loop;
}

static bool ends_iteration(const struct loop_forest *forest, const struct flow_edge *edge)
{
    int32_t around = loop_around_edge(forest, edge);
    if (around == NO_LOOP)
        return false;
    const struct loop_body *loop = &forest->bodies.items[around];
    if (loop->is_dispatch)
        return forest->graph.nodes.items[edge->source].flow == FLOW_INDIRECT_JUMP;
    return edge->target == loop->header;
}

static bool add_link(struct finder *finder, const struct flow_edge *edge)
{
    struct link link = {.to = {vertex_of(finder->forest, edge->target, edge->source),
                               vertex_of(finder->forest, edge->source, edge->target)},
                        .left = edge->count};
    for (enum way way = 0; way < WAYS; way++) {
        struct vertex *from = &finder->vertices[link.to[!way]];
        link.next[way] = from->links[way];
        from->links[way] = (int32_t)finder->links.count;
        from->ends[way] = less_or_zero(from->ends[way], edge->count);
    }
    return array_push(&finder->links, link);
}

static bool link_vertices(struct finder *finder)
{
    const struct loop_forest *forest = finder->forest;
    size_t nodes = forest->graph.nodes.count;
    for (size_t i = 0; i < nodes + forest->loop_count; i++) {
        uint64_t runs = i < nodes ? forest->graph.nodes.items[i].executions
                                  : forest->bodies.items[i - nodes].entries;
        finder->vertices[i] = (struct vertex){runs, {runs, runs}, {NO_LINK, NO_LINK}, false};
    }
    ARRAY_EACH (edge, &forest->graph.edges)
        if (!ends_iteration(forest, edge) && !add_link(finder, edge))
            return false;
    return true;
}

/* NULL if the path had better end here. */
static struct link *choose_link(const struct finder *finder, const struct vertex *from,
                                enum way way)
{
    struct link *best = NULL;
    uint64_t most = from->ends[way];
    for (int32_t at = from->links[way]; at != NO_LINK; at = finder->links.items[at].next[way]) {
        struct link *link = &finder->links.items[at];
        const struct vertex *to = &finder->vertices[link->to[way]];
        bool is_foreign = (size_t)link->to[way] < finder->forest->graph.nodes.count &&
                          finder->forest->body_of_node[link->to[way]] != finder->body;
        if (link->left > most && to->left && !to->is_on_path && !is_foreign) {
            best = link;
            most = link->left;
        }
    }
    return best;
}

static bool visit(struct finder *finder, int32_t vertex, enum way way)
{
    finder->vertices[vertex].is_on_path = true;
    return array_push(&finder->walked[way], vertex) &&
           array_push(&finder->used, &finder->vertices[vertex].left);
}

static bool walk(struct finder *finder, int32_t seed, enum way way)
{
    struct vertex *at = &finder->vertices[seed];
    for (struct link *link; (link = choose_link(finder, at, way));) {
        if (!array_push(&finder->used, &link->left) || !visit(finder, link->to[way], way))
            return false;
        at = &finder->vertices[link->to[way]];
    }
    return !at->ends[way] || array_push(&finder->used, &at->ends[way]);
}

static bool add_step(struct finder *finder, struct loop_path *path, int32_t vertex)
{
    const struct flow_graph *graph = &finder->forest->graph;
    finder->vertices[vertex].is_on_path = false;
    if ((size_t)vertex >= graph->nodes.count)
        return true;
    path->step_count++;
    path->instructions += flow_piece_of(graph, vertex)->count;
    return array_push(&finder->result->steps, vertex);
}

static bool add_path(struct finder *finder, int32_t seed)
{
    finder->used.count = finder->walked[FORWARD].count = finder->walked[BACKWARD].count = 0;
    if (!visit(finder, seed, FORWARD) || !walk(finder, seed, FORWARD) ||
        !walk(finder, seed, BACKWARD))
        return false;
    struct loop_path path = {UINT64_MAX, .body = finder->body,
                             .first_step = finder->result->steps.count};
    ARRAY_EACH (left, &finder->used)
        path.runs = smaller_of(path.runs, **left);
    ARRAY_EACH (left, &finder->used)
        **left -= path.runs;
    for (size_t i = finder->walked[BACKWARD].count; i--;)
        if (!add_step(finder, &path, finder->walked[BACKWARD].items[i]))
            return false;
    ARRAY_EACH (vertex, &finder->walked[FORWARD])
        if (!add_step(finder, &path, *vertex))
            return false;
    return array_push(&finder->result->paths, path);
}

/* PROFILE_NONE if too little is left. */
static int32_t choose_seed(const struct finder *finder, const struct loop_body *body)
{
    const struct loop_forest *forest = finder->forest;
    int32_t seed = PROFILE_NONE;
    uint64_t most = 0, all = 0;
    for (size_t i = 0; i < body->node_count; i++) {
        int32_t node = forest->nodes[body->first_node + i];
        uint64_t left = finder->vertices[node].left * flow_piece_of(&forest->graph, node)->count;
        seed = left > most ? node : seed;
        most = left > most ? left : most;
        all += left;
    }
    return all > body->instructions / NEGLIGIBLE_PART ? seed : PROFILE_NONE;
}

static int compare_paths(const void *left, const void *right)
{
    const struct loop_path *a = left, *b = right;
    return COMPARE(a->body, b->body)
               ?: COMPARE(b->runs * b->instructions, a->runs * a->instructions)
                  ?: COMPARE(a->first_step, b->first_step);
}

static bool add_paths(struct finder *finder, int32_t index)
{
    const struct loop_body *body = &finder->forest->bodies.items[index];
    finder->body = index;
    uint64_t most =
        smaller_of(LEAST_PATH_LIMIT + body->instructions / INSTRUCTIONS_FOR_A_PATH, MOST_PATHS);
    for (int32_t seed; most-- && (seed = choose_seed(finder, body)) != PROFILE_NONE;)
        if (!add_path(finder, seed))
            return false;
    finder->result->starts[index + 1] = finder->result->paths.count;
    return true;
}

bool loop_paths_find(struct loop_paths *paths, const struct loop_forest *forest)
{
    size_t count = forest->graph.nodes.count + forest->loop_count;
    struct finder finder = {forest, paths, .vertices = calloc(count + 1, sizeof(struct vertex))};
    paths->starts = calloc(forest->bodies.count + 1, sizeof *paths->starts);
    bool found = finder.vertices && paths->starts && link_vertices(&finder);
    for (int32_t body = 0; found && (size_t)body < forest->bodies.count; body++)
        found = add_paths(&finder, body);
    array_sort(&paths->paths, compare_paths);
    free(finder.vertices);
    array_free(&finder.links);
    array_free(&finder.walked[FORWARD]);
    array_free(&finder.walked[BACKWARD]);
    array_free(&finder.used);
    return found;
}

void loop_paths_free(struct loop_paths *paths)
{
    array_free(&paths->paths);
    array_free(&paths->steps);
    free(paths->starts);
}
