/* What only an IR-level profile can tell: Byfl's counters, accesses by data type, vector shapes,
 * the opcode mix, dependencies and callees. docs/ir-counting.md defines them.
 *
 * Everything is for what a tally selects, or for a part of that. For a region, a thread or a
 * process, compute a tally with that filter. */
#pragma once

#include "isa/ir_classic.h"
#include "tally/tally.h"

struct ir_vector_row {
    int32_t function; /* PROFILE_NONE, except in `function_vectors` */
    struct ir_vector_shape shape;
    uint64_t count;
};

struct ir_mix_row {
    enum ir_opcode opcode;
    uint64_t count;
};

struct ir_dependency_row {
    struct ir_dependency dependency;
    uint64_t count;
};

struct ir_callee_row {
    char *symbol;     /* "" for all indirect calls, "asm" for inline assembly */
    int32_t function; /* the profile's function of that symbol, or PROFILE_NONE */
    bool is_instrumented, is_intrinsic, is_invoke, is_asm, is_unknown;
    uint64_t count;
};

/* Rows that would be zero are left out. Lists go by falling count, and then by their keys. */
struct ir_counts {
    struct ir_classic total;
    uint64_t by_type[IR_TYPE_CLASSES]; /* accesses */
    ARRAY(struct ir_mix_row) mix;
    ARRAY(struct ir_dependency_row) dependencies;
    ARRAY(struct ir_vector_row) vectors, function_vectors;
    ARRAY(struct ir_callee_row) callees;
    struct ir_classic *functions; /* one for each of the profile's */

    /* These two follow Sonde's own rules, and so add up to its counters. They are not sorted. */
    ARRAY(struct ir_traffic) accesses;
    ARRAY(struct ir_vector_work) operations;
};

/* `counts` starts as all zeros, and must be freed even after a failure. */
int ir_counts_compute(struct ir_counts *counts, const struct tally *tally, struct error *error);
void ir_counts_free(struct ir_counts *counts);

/* A basic block of LLVM's is a block for which this holds, and those at the following addresses for
 * which it does not. */
bool ir_counts_starts_basic_block(const struct profile_block *block);

/* Goes through a block's instructions. Set the first two members, and the rest to zero. */
struct ir_walk {
    const struct tally *tally;
    int32_t block;
    struct ir_instruction instruction;
    const struct facts *facts;
    struct ir_runs runs; /* all that the tally selects */
    size_t next_index, next_offset;
};

bool ir_walk_next(struct ir_walk *walk);
