/* Decides how each edge is counted.
 *
 * Every block has a counter. Fewer would do if what enters a block always left it, but a thread may
 * be killed, or a region may change, anywhere. So nothing is derived from further off than the two
 * ends of an edge: the only edge into a block has that block's counter; one edge out of a block is
 * what is left over; and the few others get counters of their own. What is left over should be the
 * hottest, so that a loop of one block costs one addition. An invoke may go neither way, and so
 * has nothing left over. */
#include "ir/pass/survey.h"
#include "ir/pass/unit.h"

void survey_entrances(struct survey *survey)
{
    EACH_BASIC_BLOCK (basic_block, survey->function)
        map_set(&survey->entrance_numbers, basic_block,
                APPEND(&survey->entrances, (struct entrance){.spare_counter = IR_UNIT_NONE}));
    EACH_BASIC_BLOCK (source, survey->function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(source);
        unsigned count = LLVMGetNumSuccessors(terminator);
        for (unsigned i = 0; i < count; i++) {
            struct entrance *entrance = entrance_of(survey, LLVMGetSuccessor(terminator, i));
            entrance->edges++;
            entrance->sources += entrance->last_source != source;
            entrance->jumps += count == 1 && LLVMIsABranchInst(terminator);
            entrance->follows_invoke |= LLVMIsAInvokeInst(terminator) != NULL;
            entrance->last_source = source;
        }
    }
}

/* A poll may change the state between the ends of an edge. */
static bool can_share_counter(const struct survey *survey, const struct entrance *entrance)
{
    return entrance->sources == 1 && !survey->pass->polls;
}

/* A guess from the layout: the nearest way back is a loop's, and the nearest way on is its body. */
static uint64_t coldness(const struct survey *survey, const struct piece *piece,
                         const struct entrance *entrance)
{
    uint64_t from = block_number(survey, piece);
    if (can_share_counter(survey, entrance))
        return UINT64_MAX;
    return entrance->block <= from ? from - entrance->block : entrance->block;
}

/* Returns a successor's number, or UINT32_MAX. */
static unsigned choose_left_over(const struct survey *survey, const struct piece *piece)
{
    unsigned best = UINT32_MAX;
    uint64_t least = UINT64_MAX;
    if (block_of(survey, piece)->end == IR_END_INVOKE)
        return best;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(piece->last); i++) {
        uint64_t cost =
            coldness(survey, piece, entrance_of(survey, LLVMGetSuccessor(piece->last, i)));
        if (cost < least) {
            least = cost;
            best = i;
        }
    }
    return best;
}

static uint32_t add_probe(struct survey *survey, const struct piece *piece, unsigned successor,
                          enum probe_kind kind)
{
    struct probe probe = {kind, piece->basic_block, LLVMGetSuccessor(piece->last, successor),
                          successor, unit_new_counter(survey->pass)};
    struct entrance *entrance = entrance_of(survey, probe.target);
    if (kind == PROBE_AT_TARGET && entrance->spare_counter == IR_UNIT_NONE)
        entrance->spare_counter = unit_new_counter(survey->pass);
    APPEND(&survey->probes, probe);
    return probe.counter;
}

static uint32_t counter_of_edge(struct survey *survey, const struct piece *piece,
                                unsigned successor)
{
    const struct entrance *entrance = entrance_of(survey, LLVMGetSuccessor(piece->last, successor));
    enum ir_block_end end = block_of(survey, piece)->end;
    if (can_share_counter(survey, entrance))
        return survey->pass->tables.blocks.items[entrance->block].counter;
    bool can_split = end == IR_END_BRANCH || (end == IR_END_INVOKE && successor == 0);
    return add_probe(survey, piece, successor, can_split ? PROBE_ON_EDGE : PROBE_AT_TARGET);
}

static void add_edge(struct survey *survey, uint32_t target, uint32_t counter)
{
    APPEND(&survey->pass->tables.edges, (struct ir_unit_edge){target, counter});
}

static void add_terminator_edges(struct survey *survey, const struct piece *piece)
{
    if (block_of(survey, piece)->end == IR_END_BRANCH &&
        LLVMGetSuccessor(piece->last, 0) == LLVMGetSuccessor(piece->last, 1)) {
        uint32_t target = entrance_of(survey, LLVMGetSuccessor(piece->last, 0))->block;
        add_edge(survey, target, add_probe(survey, piece, 0, PROBE_AT_SOURCE));
        add_edge(survey, target, IR_UNIT_NONE);
        return;
    }
    unsigned left_over = choose_left_over(survey, piece);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(piece->last); i++) {
        struct entrance *entrance = entrance_of(survey, LLVMGetSuccessor(piece->last, i));
        if (entrance->last_listed_by == piece->basic_block)
            continue;
        entrance->last_listed_by = piece->basic_block;
        add_edge(survey, entrance->block,
                 i == left_over ? IR_UNIT_NONE : counter_of_edge(survey, piece, i));
    }
}

void survey_edges(struct survey *survey)
{
    ARRAY_EACH (piece, &survey->pieces) {
        struct ir_unit_block *block = block_of(survey, piece);
        block->first_edge = survey->pass->tables.edges.count;
        if (block->end == IR_END_CALL || block->end == IR_END_CUT)
            add_edge(survey, block_number(survey, piece) + 1, block[1].counter);
        else if (block->end != IR_END_TAIL_CALL)
            add_terminator_edges(survey, piece);
        block->edge_count = survey->pass->tables.edges.count - block->first_edge;
    }
}
