/* The state of --phases in terms of instructions and basic blocks, while findings are made. */
#pragma once

#include "analysis/phases/basic_blocks.h"
#include "analysis/phases/state.h"

struct phases_digest {
    const struct phases *phases;
    const struct trace_code *code;
    struct budget budget; /* its own, since the run's may be spent */

    struct address_leaf *history; /* sorted */
    struct basic_blocks blocks;
    ARRAY(uint32_t) phase_code;     /* the instructions that ran in any phase, by address */
    TABLE(uint32_t) code_index;     /* their places in it */
    struct sparse runs;             /* of the stream's blocks */
    struct sparse sums, other_sums; /* by instruction or by basic block */
};

/* Must be freed even if this fails for want of memory. */
bool phases_digest_init(struct phases_digest *digest, const struct phases *phases);
void phases_digest_free(struct phases_digest *digest);

/* Sets `runs` to those in the intervals with this label. */
void phases_digest_load(struct phases_digest *digest, int32_t phase);
/* Sets `sums` to the instructions that `runs` stands for in each basic block, and clears `runs`. */
void phases_digest_sum_blocks(struct phases_digest *digest, struct sparse *sums);
