/* How often pieces of code ran, for owners such as call paths or tags. A piece is a block of the
 * stream, or the units of one instruction. Every counter is linear in those, so a report can work
 * out any of them for each owner. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/analysis.h"

struct code_piece {
    uint32_t instruction;
    uint32_t length; /* 0 for units */
};

struct piece_amount {
    uint64_t amount; /* executions or units */
    uint64_t taken;
};

struct code_pieces {
    const struct analysis_context *context;
    uint32_t count;
    TABLE(struct code_piece) list;
    TABLE(uint32_t) of_blocks, of_instructions; /* a piece's number plus one */
    struct address_map amounts;                 /* by owner and piece */
};

/* `pieces` must be all zeros. */
void code_pieces_init(struct code_pieces *pieces, const struct analysis_context *context);
void code_pieces_free(struct code_pieces *pieces);
/* False if memory ran out. */
bool code_pieces_grow(struct code_pieces *pieces, const struct trace_sizes *sizes);

/* These number a piece when it is first asked for. They need no memory. */
uint32_t code_pieces_of_block(struct code_pieces *pieces, uint32_t block);
/* For an extra at `time`, in the step's run or in the first instruction of the step to come. */
uint32_t code_pieces_of_units(struct code_pieces *pieces, struct trace_step step, uint32_t time);

/* It never moves. NULL if memory ran out. */
static inline struct piece_amount *code_pieces_amount(struct code_pieces *pieces, uint32_t owner,
                                                      uint32_t piece)
{
    return address_map_get(&pieces->amounts, (uint64_t)owner << 32 | piece);
}

/* Adds rows of struct code_piece_row. `owner_rows` renumbers the owners, or is NULL. */
int code_pieces_store(const struct code_pieces *pieces, const int32_t *owner_rows,
                      const struct table *table, struct findings *findings, struct error *error);

static inline const struct trace_instruction *trace_last_instruction(const struct trace_code *code,
                                                                     uint32_t block)
{
    const struct trace_block *of = &code->blocks[block];
    return &code->instructions[code->members[of->first_member + of->instruction_count - 1]];
}

/* Whether the conditional branch that ends `block` was taken, if `next` ran after it. */
static inline bool trace_is_taken(const struct trace_code *code, uint32_t block, uint32_t next)
{
    uint64_t target = trace_last_instruction(code, block)->taken_address;
    uint64_t address = code->blocks[next].address;
    return target ? address == target
                  : address != code->blocks[block].address + code->blocks[block].bytes;
}
