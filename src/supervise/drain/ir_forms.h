/* What the records of each block of instrumented code mean (ir/abi.h), in the pipeline's numbers.
 */
#pragma once

#include "analysis/pipeline.h"
#include "symbols/unit.h"

/* One for each of a block's sites. */
struct ir_part {
    int64_t displacement;
    uint32_t shape;     /* with its size only if the block is usual */
    uint32_t site;      /* TRACE_NONE if it is no access */
    uint32_t time;      /* its instruction's place in the block, from 1 */
    uint32_t offset;    /* of its word in the record */
    uint32_t unit_work; /* for IR_SITE_UNITS */
};

enum ir_frame_role {
    FRAME_ENTERS = 1,
    FRAME_RESUMES = 2, /* after a call */
    FRAME_CALLS = 4,
    FRAME_LEAVES = 8,
};

/* Its lists are stretches of those in `struct ir_forms`. */
struct ir_form {
    uint32_t block, instruction_count, first_part, part_count;
    uint32_t record_bytes; /* 0 until the block has been met */
    uint32_t frame_offset; /* in the record */
    uint8_t frame_roles;   /* none if nobody needs transfers */
    bool is_usual;         /* it has only plain accesses, and not too many */
    bool is_in_scope;
    uint32_t first_member, last_instruction;
    uint32_t unit;
    uint32_t object; /* the allocator's call that ends it, or IR_UNIT_NONE */
};

struct ir_stream_unit {
    const struct unit *unit;
    uint64_t module, code_address;
    uint32_t first_block;
};

/* All zeros, but for the first three, is empty. */
struct ir_forms {
    struct pipeline *pipeline;
    struct resolver *resolver;
    unsigned needs;
    ARRAY(struct ir_stream_unit) units;
    ARRAY(struct ir_form) all; /* by block number */
    ARRAY(struct ir_part) parts;
    ARRAY(uint32_t) members;
    ARRAY(struct trace_work) unit_works; /* of one unit of an instruction (isa/ir_plan.h) */
    ARRAY(struct trace_remarks *) remarks;
    uint64_t code_bytes;
};

/* Word 1 follows a record's header. */
static inline uint32_t ir_word_offset(uint32_t word)
{
    return sizeof(uint32_t) + (word - 1) * sizeof(uint64_t);
}

int ir_forms_add_unit(struct ir_forms *forms, struct place description, struct error *error);
/* Makes the form ready, if it is not. NULL, with the error set, if there is no such block. */
const struct ir_form *ir_forms_get(struct ir_forms *forms, uint32_t block, struct error *error);
const struct ir_unit_site *ir_forms_sites(const struct ir_forms *forms, const struct ir_form *form);
void ir_forms_free(struct ir_forms *forms);
