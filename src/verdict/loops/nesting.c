/* Havlak's loop forest, in almost linear time as Ramalingam showed.
 *
 * A depth-first search orders the nodes. An edge to a node that is still open is a back edge, and
 * makes that node a header. Headers are taken in reverse order, so inner loops come first. A loop
 * is what reaches its back edges without leaving the header's subtree; once found, it is collapsed
 * into its header. So that no edge is looked at twice, each stays hidden until the turn of the
 * lowest common ancestor of its ends. From then on, it lies in every subtree that holds its target.
 */
#include "verdict/loops/nesting.h"

enum { NONE = -1 };
enum visit { UNSEEN, OPEN, FINISHED };

/* `back`, `hidden` and `incoming` start lists of edges, which are chained by `next`. */
struct vertex {
    enum visit visit;
    int32_t tree, parent; /* its root and parent in the search */
    int32_t link;         /* towards the representative of its set, or itself */
    size_t cursor;        /* the next edge to search */
    int32_t back, hidden, incoming;
};

struct arc {
    int32_t source, next;
};

struct search {
    const struct digraph *graph;
    struct vertex *vertices;
    struct arc *arcs;
    int32_t *order, *pending;
    size_t seen;
};

static int32_t representative(struct vertex *vertices, int32_t node)
{
    while (vertices[node].link != node) {
        vertices[node].link = vertices[vertices[node].link].link;
        node = vertices[node].link;
    }
    return node;
}

static void chain(struct search *search, int32_t *list, int32_t edge)
{
    search->arcs[edge].next = *list;
    *list = edge;
}

static void open_node(struct search *search, int32_t node, int32_t tree, int32_t parent)
{
    search->vertices[node] =
        (struct vertex){OPEN, tree, parent, node, search->graph->starts[node], NONE, NONE, NONE};
    search->order[search->seen++] = node;
}

/* A finished node is linked to its parent, so its representative is its lowest open ancestor.
 * Returns the node at which the search goes on. */
static int32_t follow(struct search *search, int32_t node, int32_t edge)
{
    struct vertex *vertices = search->vertices;
    int32_t target = search->graph->targets[edge];
    search->arcs[edge].source = node;
    if (vertices[target].visit == UNSEEN) {
        chain(search, &vertices[node].hidden, edge);
        open_node(search, target, vertices[node].tree, node);
        return target;
    }
    if (vertices[target].visit == OPEN)
        chain(search, &vertices[target].back, edge);
    else if (vertices[target].tree == vertices[node].tree)
        chain(search, &vertices[representative(vertices, target)].hidden, edge);
    return node;
}

static void search_from(struct search *search, int32_t root)
{
    open_node(search, root, root, NONE);
    for (int32_t node = root; node != NONE;) {
        struct vertex *vertex = &search->vertices[node];
        if (vertex->cursor < search->graph->starts[node + 1]) {
            node = follow(search, node, (int32_t)vertex->cursor++);
        } else {
            vertex->visit = FINISHED;
            vertex->link = node == root ? root : vertex->parent;
            node = vertex->parent;
        }
    }
}

static void reveal_edges(struct search *search, int32_t node)
{
    for (int32_t edge = search->vertices[node].hidden, next; edge != NONE; edge = next) {
        next = search->arcs[edge].next;
        int32_t target = representative(search->vertices, search->graph->targets[edge]);
        chain(search, &search->vertices[target].incoming, edge);
    }
}

static void collapse(struct search *search, int32_t header, int32_t *innermost, int32_t *outer)
{
    struct vertex *vertices = search->vertices;
    size_t pending = 0;
    innermost[header] = header;
    for (int32_t edge = vertices[header].back;;
         edge = vertices[search->pending[--pending]].incoming) {
        for (; edge != NONE; edge = search->arcs[edge].next) {
            int32_t member = representative(vertices, search->arcs[edge].source);
            if (member == header)
                continue;
            vertices[member].link = header;
            (innermost[member] == member ? outer : innermost)[member] = header;
            search->pending[pending++] = member;
        }
        if (!pending)
            return;
    }
}

static void find_loops(struct search *search, int32_t *innermost, int32_t *outer)
{
    size_t count = search->graph->node_count;
    for (const int32_t *root = search->graph->roots; search->seen < count; root++)
        if (search->vertices[*root].visit == UNSEEN)
            search_from(search, *root);
    for (int32_t node = 0; (size_t)node < count; node++) {
        search->vertices[node].link = node;
        innermost[node] = outer[node] = NO_LOOP;
    }
    while (count--) {
        int32_t node = search->order[count];
        reveal_edges(search, node);
        if (search->vertices[node].back != NONE)
            collapse(search, node, innermost, outer);
    }
}

bool nesting_find(const struct digraph *graph, int32_t *innermost, int32_t *outer)
{
    size_t count = graph->node_count;
    struct search search = {graph,
                            calloc(count + 1, sizeof *search.vertices),
                            calloc(graph->starts[count] + 1, sizeof *search.arcs),
                            calloc(count + 1, sizeof(int32_t)),
                            calloc(count + 1, sizeof(int32_t)),
                            0};
    bool has_room = search.vertices && search.arcs && search.order && search.pending;
    if (has_room)
        find_loops(&search, innermost, outer);
    free(search.vertices);
    free(search.arcs);
    free(search.order);
    free(search.pending);
    return has_room;
}
