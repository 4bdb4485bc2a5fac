/* Cuts a stretch in two, in place, also inside a block. */
#pragma once

#include "analysis/pipeline/code_book.h"

/* What is left of the draft. Its steps and holes are changed as it is cut. */
struct remainder {
    struct trace_stretch stretch;
    struct trace_step *steps;
    struct trace_holes *holes;
};

struct cut {
    struct trace_stretch head;
    bool is_inside_step;
    struct trace_step second_part; /* of that step; the head's last step is the first part */
};

/* The first of the stretch's accesses that is later than the offset. */
uint32_t cut_accesses_until(const struct trace_stretch *stretch, uint32_t offset);

/* The head gets all up to the offset, and the first `accesses`. False if memory ran out. */
bool cut_begin(struct cut *cut, struct remainder *rest, struct code_book *book, uint32_t offset,
               uint32_t accesses);
/* Once the head has been used: takes it off the remainder. */
void cut_end(const struct cut *cut, struct remainder *rest);
