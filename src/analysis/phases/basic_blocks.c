/* A block goes on while instructions are neighbours, transfer no control, and ran equally often. */
#include "analysis/phases/basic_blocks.h"

#include "base/array.h"

void basic_blocks_spread(const struct trace_code *code, const struct sparse *runs,
                         const uint32_t *index, struct sparse *executions)
{
    struct sparse sums = *executions;
    for (size_t i = 0; i < runs->used_count; i++) {
        const struct trace_block *block = &code->blocks[runs->used.items[i]];
        const uint32_t *member = code->members + block->first_member;
        uint64_t count = runs->counts.items[runs->used.items[i]];
        for (const uint32_t *end = member + block->instruction_count; member < end; member++)
            sparse_add(&sums, index ? index[*member] : *member, count);
    }
    executions->used_count = sums.used_count;
}

static int compare_addresses(const void *left, const void *right, void *context)
{
    const struct trace_instruction *instructions = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(instructions[a].address, instructions[b].address);
    return order ? order : COMPARE(a, b);
}

static bool falls_into(const struct trace_instruction *first, const struct trace_instruction *next)
{
    uint64_t gap = next->address - first->address;
    bool is_neighbour = first->length ? gap == first->length : gap <= TRACE_MAX_INSTRUCTION_BYTES;
    return is_neighbour && first->flow == FLOW_NEXT;
}

bool basic_blocks_find(struct basic_blocks *blocks, const struct trace_code *code,
                       struct sparse *executions, struct budget *budget)
{
    uint32_t *order = executions->used.items;
    const uint64_t *counts = executions->counts.items;
    if (!table_reserve(budget, &blocks->of_instructions, executions->counts.capacity))
        return false;
    qsort_r(order, executions->used_count, sizeof *order, compare_addresses,
            (void *)code->instructions);
    for (size_t i = 0; i < executions->used_count; i++) {
        blocks->count +=
            i == 0 || counts[order[i - 1]] != counts[order[i]] ||
            !falls_into(&code->instructions[order[i - 1]], &code->instructions[order[i]]);
        blocks->of_instructions.items[order[i]] = blocks->count - 1;
    }
    return true;
}
