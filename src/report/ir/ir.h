/* What reports say only of an IR-level profile. Its opcode mix, dependencies and blocks are in the
 * usual views. */
#pragma once

#include "report/view.h"
#include "tally/ir_counts.h"

/* Calls and invokes together. */
struct ir_shown_callee {
    const char *symbol;
    char *name;
    bool is_unknown;
    uint64_t count;
};

typedef ARRAY(struct ir_shown_callee) ir_shown_callees;

struct ir_content {
    struct ir_counts counts;
    ir_shown_callees uninstrumented, intrinsics;
};

/* For NEEDS_IR. Leaves content->ir NULL for a profile of machine code. */
int ir_content_make(struct content *content, struct error *error);
/* Accepts NULL. */
void ir_content_free(struct ir_content *ir);

/* Tells of instructions that ran and that have no rule, of padding that is counted, and of a
 * sanitizer. False if memory ran out. */
bool ir_note_unknowns(struct content *content);
/* A few words on the level, without a line end; none for a profile of machine code. */
void ir_write_level(const struct content *content, FILE *out);

extern const struct view view_types, view_vectors, view_terminators, view_uninstrumented;
extern const struct view view_intrinsics, view_units;
