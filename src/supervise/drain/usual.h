/* Most records are of usual blocks: no loops, in scope, and with only plain accesses. This turns
 * them into the draft's arrays with no branch on the kind of block. */
#pragma once

#include "supervise/drain/forms.h"

/* Returns where it stopped: at the end, at a block that is not usual, or with the draft full. */
typedef const uint64_t *usual_reader(const struct forms *forms, const uint64_t *at,
                                     const uint64_t *end, struct draft *draft);

usual_reader *usual_reader_for(unsigned needs, bool avoids_tuning);

static inline struct trace_transfer transfer_in(const struct form_transfer *transfer,
                                                const uint64_t *words, uint32_t time)
{
    return (struct trace_transfer){words[transfer->word] + transfer->displacement, time,
                                   transfer->instruction, transfer->kind};
}
