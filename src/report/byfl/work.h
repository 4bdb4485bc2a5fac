/* Byfl's counters for some part of a run, from IR or from machine code. */
#pragma once

#include "base/intern.h"
#include "report/content.h"
#include "tally/ir_counts.h"

struct byfl_vector {
    struct ir_vector_shape shape;
    uint64_t count;
};

/* What is told only of the program and of its tags. */
struct byfl_kinds {
    uint64_t by_type[IR_TYPE_CLASSES];

    /* Only of IR. */
    uint64_t mix[IR_OPCODE_COUNT];
    struct intern dependency_keys; /* of struct ir_dependency */
    ARRAY(uint64_t) dependencies;
    struct intern callee_keys; /* the symbol, after a byte that is 1 for an invoke */
    ARRAY(uint64_t) callees;
};

/* All zeros is no work. */
struct byfl_work {
    struct ir_classic counts;
    ARRAY(struct byfl_vector) vectors;
    struct byfl_kinds *kinds; /* from malloc; or NULL, if those are not wanted */
};

void byfl_work_free(struct byfl_work *work);

/* These return false if memory ran out. A part of a tally cannot overflow. */

bool byfl_work_add_vector(struct byfl_work *work, struct byfl_vector vector);
bool byfl_work_add_ir(struct byfl_work *work, const struct ir_instruction *instruction,
                      struct ir_runs runs);
/* For types, the counters must be those of one instruction. */
bool byfl_work_add_machine(struct byfl_work *work, const struct counters *counters);

/* Sets those that a trace could not tell. */
void byfl_find_unknown(const struct tally *tally, bool is_unknown[CLASSIC_COUNT]);
