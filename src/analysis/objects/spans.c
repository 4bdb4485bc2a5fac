/* An interval tree: a treap in the order of first byte and age, whose nodes know the highest byte
 * below them. Node 0 stands for none. */
#include "analysis/objects/spans.h"

struct span_node {
    struct span span;
    uint64_t highest;
    uint32_t children[2], priority;
};

static bool comes_after(const struct span *a, const struct span *b)
{
    return a->first != b->first ? a->first > b->first : a->age > b->age;
}

static uint32_t refresh(struct span_node *nodes, uint32_t at)
{
    struct span_node *node = &nodes[at];
    node->highest = node->span.last;
    for (int side = 0; side < 2; side++)
        if (nodes[node->children[side]].highest > node->highest)
            node->highest = nodes[node->children[side]].highest;
    return at;
}

/* These three return the new root of the subtree. */

static uint32_t insert(struct span_node *nodes, uint32_t at, uint32_t added)
{
    if (!at)
        return added;
    int side = comes_after(&nodes[added].span, &nodes[at].span);
    uint32_t child = nodes[at].children[side] = insert(nodes, nodes[at].children[side], added);
    if (nodes[child].priority <= nodes[at].priority)
        return refresh(nodes, at);
    nodes[at].children[side] = nodes[child].children[!side];
    nodes[child].children[!side] = refresh(nodes, at);
    return refresh(nodes, child);
}

static uint32_t join(struct span_node *nodes, uint32_t low, uint32_t high)
{
    if (!low || !high)
        return low | high;
    if (nodes[low].priority > nodes[high].priority) {
        nodes[low].children[1] = join(nodes, nodes[low].children[1], high);
        return refresh(nodes, low);
    }
    nodes[high].children[0] = join(nodes, low, nodes[high].children[0]);
    return refresh(nodes, high);
}

static uint32_t erase(struct spans *spans, uint32_t at, const struct span *span)
{
    struct span_node *nodes = spans->nodes.items, *node = &nodes[at];
    if (node->span.first == span->first && node->span.age == span->age) {
        uint32_t rest = join(nodes, node->children[0], node->children[1]);
        node->children[0] = spans->free_node;
        spans->free_node = at;
        return rest;
    }
    int side = comes_after(span, &node->span);
    node->children[side] = erase(spans, node->children[side], span);
    return refresh(nodes, at);
}

bool spans_add(struct spans *spans, const struct span *span)
{
    uint32_t at = spans->free_node;
    if (at)
        spans->free_node = spans->nodes.items[at].children[0];
    else if (spans->node_count < UINT32_MAX &&
             table_reserve(spans->budget, &spans->nodes, (size_t)spans->node_count + 2))
        at = ++spans->node_count;
    else
        return false;
    spans->random = spans->random * 6364136223846793005 + 1442695040888963407;
    spans->nodes.items[at] =
        (struct span_node){*span, .highest = span->last, .priority = spans->random >> 32};
    spans->root = insert(spans->nodes.items, spans->root, at);
    return true;
}

void spans_remove(struct spans *spans, const struct span *span)
{
    spans->root = erase(spans, spans->root, span);
}

void spans_free(struct spans *spans)
{
    table_free(spans->budget, &spans->nodes);
}

static const struct span *find(const struct span_node *nodes, uint32_t at,
                               const struct span_query *query)
{
    for (; at && nodes[at].highest >= query->first; at = nodes[at].children[1]) {
        const struct span *span = &nodes[at].span;
        if (span->first < query->least_start)
            continue;
        const struct span *earlier = find(nodes, nodes[at].children[0], query);
        if (earlier || span->first > query->last)
            return earlier;
        if (span->last >= query->first && (query->kinds & KIND_BIT(span->kind)) &&
            (query->has_one_age ? span->age == query->least_age : span->age >= query->least_age))
            return span;
    }
    return NULL;
}

bool spans_find(const struct spans *spans, const struct span_query *query, struct span *found)
{
    const struct span *span = find(spans->nodes.items, spans->root, query);
    if (span)
        *found = *span;
    return span;
}

static bool beats(const struct span *a, const struct span *b)
{
    bool a_is_mapping = a->kind == OBJECT_MAPPING, b_is_mapping = b->kind == OBJECT_MAPPING;
    return b->kind == OBJECT_NONE ||
           (a_is_mapping != b_is_mapping ? b_is_mapping : a->age > b->age);
}

static void narrow(struct span_answer *answer, uint64_t first, uint64_t last)
{
    answer->first = first > answer->first ? first : answer->first;
    answer->last = last < answer->last ? last : answer->last;
}

static void search(const struct span_node *nodes, uint32_t at, uint64_t address, unsigned kinds,
                   struct span_answer *answer)
{
    while (at && nodes[at].highest >= address) {
        const struct span *span = &nodes[at].span;
        if (span->first > address) {
            narrow(answer, 0, span->first - 1);
            at = nodes[at].children[0];
            continue;
        }
        search(nodes, nodes[at].children[0], address, kinds, answer);
        if (span->last < address) {
            narrow(answer, span->last + 1, UINT64_MAX);
        } else if (kinds & KIND_BIT(span->kind)) {
            narrow(answer, span->first, span->last);
            if (beats(span, &answer->span))
                answer->span = *span;
        }
        at = nodes[at].children[1];
    }
    if (at)
        narrow(answer, nodes[at].highest + 1, UINT64_MAX);
}

void spans_at(const struct spans *spans, uint64_t address, unsigned kinds,
              struct span_answer *answer)
{
    *answer = (struct span_answer){.last = UINT64_MAX, .span.object = UNOWNED_OBJECT};
    search(spans->nodes.items, spans->root, address, kinds, answer);
}
