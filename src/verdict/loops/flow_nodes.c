/* The nodes of the flow graph. One run's blocks do not overlap, but each run of a merged profile
 * has split the code by the jumps that it took. So every block is cut wherever another starts or
 * ends, and the pieces at one address are one node. */
#include "verdict/loops/private.h"

struct spot {
    int32_t function, piece;
    uint64_t address;
};

typedef ARRAY(struct spot) spots;

static int compare_spots(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;
    return COMPARE(a->function, b->function)
               ?: COMPARE(a->address, b->address) ?: COMPARE(a->piece, b->piece);
}

static bool list_cuts(const struct tally *tally, spots *cuts)
{
    ARRAY_EACH (block, &tally->profile->blocks) {
        if (!tally->blocks[block - tally->profile->blocks.items].executions)
            continue;
        struct spot *ends = array_extend(cuts, 2);
        if (!ends)
            return false;
        ends[0] = (struct spot){block->function, 0, block->address};
        ends[1] = (struct spot){block->function, 0, block->address + block->size};
    }
    array_sort(cuts, compare_spots);
    return true;
}

static bool is_at(const struct spot *spot, int32_t function, uint64_t address)
{
    return spot->function == function && spot->address == address;
}

/* The first at or after the place, from `first` on. */
static size_t find_cut(const spots *cuts, size_t first, struct spot place)
{
    if (first < cuts->count && compare_spots(&cuts->items[first], &place) >= 0)
        return first;
    for (size_t end = cuts->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_spots(&cuts->items[middle], &place) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static bool cut_block(struct flow_graph *graph, int32_t index, const spots *cuts, spots *starts)
{
    const struct code *code = &graph->tally->code;
    const struct profile_block *block = &graph->tally->profile->blocks.items[index];
    uint32_t offset = 0;
    size_t cut = 0;
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        struct spot here = {block->function, 0, block->address + offset};
        if (i > 0)
            cut = find_cut(cuts, cut, here);
        if (i == 0 ||
            (cut < cuts->count && is_at(&cuts->items[cut], here.function, here.address))) {
            here.piece = (int32_t)graph->pieces.count;
            if (!array_push(&graph->pieces, (struct flow_piece){0, index, i, 0, offset, 0}) ||
                !array_push(starts, here))
                return false;
        }
        uint32_t length = code_facts(code, code->block_starts[index] + i)->length;
        graph->pieces.items[graph->pieces.count - 1].count++;
        graph->pieces.items[graph->pieces.count - 1].size += length;
        offset += length;
    }
    return true;
}

static bool cut_blocks(struct flow_graph *graph, const spots *cuts, spots *starts)
{
    size_t count = graph->tally->profile->blocks.count;
    if (!(graph->piece_starts = calloc(count + 1, sizeof *graph->piece_starts)))
        return false;
    for (int32_t block = 0; (size_t)block < count; block++) {
        if (graph->tally->blocks[block].executions && !cut_block(graph, block, cuts, starts))
            return false;
        graph->piece_starts[block + 1] = graph->pieces.count;
    }
    return true;
}

static void add_to_node(struct flow_graph *graph, int32_t index)
{
    const struct tally *tally = graph->tally;
    struct flow_node *node = &graph->nodes.items[graph->nodes.count - 1];
    struct flow_piece *piece = &graph->pieces.items[index];
    const struct tally_block *counts = &tally->blocks[piece->block];
    piece->node = (int32_t)graph->nodes.count - 1;
    if (!node->executions ||
        counts->executions > tally->blocks[graph->pieces.items[node->piece].block].executions) {
        node->piece = index;
        node->flow =
            code_facts(&tally->code, flow_first_instruction(graph, piece) + piece->count - 1)->flow;
    }
    node->executions += counts->executions;
    node->calls += piece->first == 0 ? counts->calls : 0;
}

static bool join_pieces(struct flow_graph *graph, spots *starts)
{
    array_sort(starts, compare_spots);
    ARRAY_EACH (start, starts) {
        bool is_new = start == starts->items || !is_at(start - 1, start->function, start->address);
        if (is_new && !array_push(&graph->nodes, (struct flow_node){.function = start->function,
                                                                    .address = start->address,
                                                                    .callee = PROFILE_NONE}))
            return false;
        add_to_node(graph, start->piece);
    }
    return true;
}

bool flow_nodes_make(struct flow_graph *graph)
{
    spots cuts = {0}, starts = {0};
    bool made = list_cuts(graph->tally, &cuts) && cut_blocks(graph, &cuts, &starts) &&
                join_pieces(graph, &starts);
    array_free(&cuts);
    array_free(&starts);
    return made;
}

int32_t flow_graph_find(const struct flow_graph *graph, int32_t function, uint64_t address)
{
    size_t after = 0;
    for (size_t end = graph->nodes.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        const struct flow_node *node = &graph->nodes.items[middle];
        if ((COMPARE(node->function, function) ?: COMPARE(node->address, address)) <= 0)
            after = middle + 1;
        else
            end = middle;
    }
    int32_t found = (int32_t)after - 1;
    if (!after || graph->nodes.items[found].function != function)
        return PROFILE_NONE;
    uint64_t offset = address - graph->nodes.items[found].address;
    return offset < flow_piece_of(graph, found)->size ? found : PROFILE_NONE;
}
