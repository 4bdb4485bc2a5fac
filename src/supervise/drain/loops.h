/* Reads the record of a loop. */
#pragma once

#include "supervise/drain/forms.h"

struct loop_view {
    const struct forms *forms;
    const struct form *form;
    const uint64_t *words;
    uint64_t iterations;
    /* By part: the first addresses, then the strides. Both are 0 for a part that is listed. */
    _Alignas(16) uint64_t sums[2][LOOP_MAX_LANES];
};

/* 0 for a block that is no loop. */
static inline uint64_t loop_iterations(const struct form *form, const uint64_t *words)
{
    uint64_t count = form->is_loop ? words[LOOP_LAST_COUNT] - words[LOOP_FIRST_COUNT] : 0;
    return form->listed_words > 1 ? count / form->listed_words : count;
}

void loop_view_init(struct loop_view *loop, const struct forms *forms, const struct form *form,
                    const uint64_t *words);
uint64_t loop_address(const struct loop_view *loop, size_t part, uint64_t iteration);
/* Gives the pipeline all whole iterations. The block must lie in one function. */
void loop_add(struct loop_view *loop);
