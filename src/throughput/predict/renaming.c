/* What is left of each instruction after fusion, move elimination and the stack engine. */
#include "throughput/predict/predictor.h"

static unsigned marks_of(const struct kernel_instruction *instruction,
                         const struct uarch_parameters *core)
{
    unsigned traits = instruction->traits, flags = instruction->cost.flags;
    if (traits & TRAIT_UNKNOWN)
        return ROW_UNKNOWN | (flags & COST_ABSENT ? ROW_ABSENT : 0);
    bool is_eliminated = (traits & TRAIT_MOVE && core->eliminates_moves) ||
                         (traits & TRAIT_VECTOR_MOVE && core->eliminates_vector_moves);
    return (flags & COST_ABSENT ? ROW_ABSENT : 0) | (flags & COST_COMPOSED ? ROW_COMPOSED : 0) |
           (flags & COST_ROUGH ? ROW_ROUGH : 0) | (flags & COST_INDEPENDENT ? ROW_IDIOM : 0) |
           (traits & TRAIT_FUSES ? ROW_FUSED : 0) | (is_eliminated ? ROW_ELIMINATED : 0) |
           (traits & TRAIT_UNLAMINATED ? ROW_UNLAMINATED : 0);
}

static bool is_taken(const struct predictor *predictor, size_t index)
{
    const struct kernel_instruction *instruction = &predictor->instructions[index];
    if (instruction->flow != FLOW_BRANCH)
        return instruction->flow != FLOW_NEXT && instruction->flow != FLOW_SYSTEM;
    if (index + 1 == predictor->count)
        return !predictor->options.unrolled;
    return instruction[1].address != instruction->address + instruction->length;
}

static unsigned slots_of(const struct predictor *predictor, size_t index)
{
    const struct placement *placement = &predictor->placements.items[index];
    unsigned slots = predictor->instructions[index].cost.slots;
    if (placement->marks & (ROW_UNKNOWN | ROW_ELIMINATED))
        slots = 1;
    if (index && placement[-1].marks & ROW_FUSED && slots)
        slots--;
    return slots + !!(placement->marks & ROW_UNLAMINATED) + !!(placement->marks & ROW_STACK_SYNC);
}

/*
 * The stack engine keeps the steps of push and pop as an offset. Any other use of the stack pointer
 * must first have that added, by a micro-op. The first round finds the offset that the loop leaves.
 */
static void mark_stack_syncs(struct predictor *predictor)
{
    bool has_offset = false;
    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < predictor->count; i++) {
            unsigned traits = predictor->instructions[i].traits;
            if (traits & (TRAIT_STACK_READ | TRAIT_STACK_WRITE)) {
                if (has_offset && round)
                    predictor->placements.items[i].marks |= ROW_STACK_SYNC;
                has_offset = false;
            }
            has_offset |= !!(traits & TRAIT_STACK_STEP);
        }
}

bool predictor_rename(struct predictor *predictor)
{
    struct prediction *result = &predictor->result;
    struct placement *placements = scratch_reset(&predictor->placements, predictor->count);
    if (!placements)
        return false;
    mark_stack_syncs(predictor);
    for (size_t i = 0; i < predictor->count; i++) {
        placements[i].marks |= marks_of(&predictor->instructions[i], predictor->core);
        placements[i].taken = is_taken(predictor, i);
        placements[i].slots = slots_of(predictor, i);
        result->slots += placements[i].slots;
        result->unknown_count += !!(placements[i].marks & ROW_UNKNOWN);
        result->absent_count += !!(placements[i].marks & ROW_ABSENT);
        result->rough_count += !!(placements[i].marks & ROW_ROUGH);
        predictor->byte_count += predictor->instructions[i].length;
    }
    result->instruction_count = predictor->count;
    result->unknown_ratio = (double)result->unknown_count / predictor->count;
    return true;
}

unsigned predictor_uses(const struct predictor *predictor, size_t index,
                        struct port_use uses[UARCH_MAX_USES + 1])
{
    const struct form_cost *cost = &predictor->instructions[index].cost;
    unsigned marks = predictor->placements.items[index].marks, count = 0;
    if (!(marks & (ROW_UNKNOWN | ROW_ELIMINATED)))
        for (unsigned i = 0; i < cost->use_count; i++)
            if (!(marks & ROW_FUSED && cost->uses[i].role == ROLE_COMPUTE))
                uses[count++] = cost->uses[i];
    for (unsigned i = 0; i < count && marks & ROW_SPLIT; i++)
        if (uses[i].role != ROLE_COMPUTE && uses[i].role != ROLE_PIPE)
            uses[i].cycles *= 1 + predictor->placements.items[index].splits;
    struct form_cost addition;
    if (marks & ROW_STACK_SYNC && uarch_find(predictor->uarch, "add r64,imm", &addition) &&
        addition.use_count)
        uses[count++] = addition.uses[0];
    return count;
}
