#include "analysis/code_pieces.h"

#include "profile/tables_details.h"

enum { LEAF_BITS = 2 }; /* an owner has few pieces, though most are neighbours */

void code_pieces_init(struct code_pieces *pieces, const struct analysis_context *context)
{
    pieces->context = context;
    address_map_init(&pieces->amounts, context->budget, sizeof(struct piece_amount), LEAF_BITS);
}

void code_pieces_free(struct code_pieces *pieces)
{
    struct budget *budget = pieces->context->budget;
    table_free(budget, &pieces->list);
    table_free(budget, &pieces->of_blocks);
    table_free(budget, &pieces->of_instructions);
    address_map_free(&pieces->amounts);
}

bool code_pieces_grow(struct code_pieces *pieces, const struct trace_sizes *sizes)
{
    struct budget *budget = pieces->context->budget;
    return table_reserve(budget, &pieces->list, (size_t)sizes->blocks + sizes->instructions) &&
           table_reserve(budget, &pieces->of_blocks, sizes->blocks) &&
           table_reserve(budget, &pieces->of_instructions, sizes->instructions);
}

static uint32_t add_piece(struct code_pieces *pieces, struct code_piece piece)
{
    pieces->list.items[pieces->count] = piece;
    return ++pieces->count;
}

uint32_t code_pieces_of_block(struct code_pieces *pieces, uint32_t block)
{
    const struct trace_code *code = pieces->context->code;
    uint32_t *number = &pieces->of_blocks.items[block];
    if (!*number)
        *number =
            add_piece(pieces, (struct code_piece){code->members[code->blocks[block].first_member],
                                                  code->blocks[block].instruction_count});
    return *number - 1;
}

uint32_t code_pieces_of_units(struct code_pieces *pieces, struct trace_step step, uint32_t time)
{
    const struct trace_code *code = pieces->context->code;
    const struct trace_block *block = &code->blocks[step.block];
    uint32_t back = step.time - time, last = block->instruction_count - 1;
    uint32_t instruction = code->members[block->first_member + (back < last ? last - back : 0)];
    uint32_t *number = &pieces->of_instructions.items[instruction];
    if (!*number)
        *number = add_piece(pieces, (struct code_piece){instruction, 0});
    return *number - 1;
}

int code_pieces_store(const struct code_pieces *pieces, const int32_t *owner_rows,
                      const struct table *table, struct findings *findings, struct error *error)
{
    for (size_t i = 0; i < pieces->amounts.leaf_count << LEAF_BITS; i++) {
        const struct address_leaf *leaf = &pieces->amounts.leaves.items[i >> LEAF_BITS];
        size_t place = i % (1 << LEAF_BITS);
        struct piece_amount amount = ((const struct piece_amount *)leaf->items)[place];
        if (!amount.amount)
            continue;
        uint32_t owner = leaf->first_key >> 32;
        struct code_piece piece = pieces->list.items[(uint32_t)leaf->first_key + place];
        struct code_piece_row row = {0,
                                     owner_rows ? (uint32_t)owner_rows[owner] : owner,
                                     (int32_t)piece.instruction,
                                     piece.length,
                                     amount.amount,
                                     amount.taken};
        if (findings_add(findings, table, &row, error))
            return -1;
    }
    return 0;
}
