/* What the records of each block mean (stream/rings.h), in the pipeline's numbers. */
#pragma once

#include <string.h>

#include "analysis/pipeline.h"
#include "isa/facts.h"
#include "stream/rings.h"
#include "supervise/shared_file.h"

enum { GROUP_ACCESSES = 4, FORM_MAX_INSTRUCTIONS = 256 };
#define NOT_USUAL UINT32_MAX

/* Up to four plain accesses whose words lie within four, so that one shuffle finds them all. Four
 * are decoded, however many there are. */
struct access_group {
    uint64_t displacements[GROUP_ACCESSES];
    uint32_t shapes[GROUP_ACCESSES], sites[GROUP_ACCESSES], times[GROUP_ACCESSES];
    uint8_t halves[2 * GROUP_ACCESSES]; /* of each access's word, counted from the first word */
    uint8_t first_word, count;
};

static inline void group_put_all_but_addresses(const struct access_group *group,
                                               const struct draft *draft, size_t at, uint32_t time)
{
    uint32_t times __attribute__((vector_size(sizeof group->times)));
    memcpy(&times, group->times, sizeof times);
    times += time;
    memcpy(draft->times + at, &times, sizeof times);
    memcpy(draft->shapes + at, group->shapes, sizeof group->shapes);
    memcpy(draft->sites + at, group->sites, sizeof group->sites);
}

static inline struct draft *draft_with_room(struct pipeline *pipeline)
{
    struct draft *draft = pipeline_draft(pipeline);
    if (draft_is_full(draft))
        pipeline_flush(pipeline);
    return draft;
}

struct form_transfer {
    uint32_t instruction;
    int32_t displacement;
    uint8_t word; /* 0 if there is no transfer, or nobody needs it */
    uint8_t kind;
};

/* All that the usual block needs, in two cache lines. */
struct quick_form {
    _Alignas(64) uint32_t header; /* NOT_USUAL for some; a loop still has the rest */
    uint32_t block;
    uint16_t instruction_count, other_group_count;
    uint32_t other_groups;
    struct access_group first;
    struct form_transfer transfer;
};

struct form_part {
    struct part part;
    uint32_t site; /* TRACE_NONE for PART_LANES */
    uint32_t unit_work;
};

/* Its lists are stretches of those in `struct forms`. */
struct form {
    uint32_t header;
    uint32_t block; /* TRACE_NONE if it runs on into another function */
    uint32_t first_instruction, first_part, first_term;
    uint16_t instruction_count, part_count, term_count;
    uint8_t listed_words;
    bool is_loop, is_in_scope; /* the latter if any of its instructions is */
    struct form_transfer transfer;
};

/* All zeros, but for the first two, is empty. */
struct forms {
    struct pipeline *pipeline;
    unsigned needs;
    ARRAY(struct form) all;
    struct quick_form *quick; /* as many */
    size_t quick_capacity;
    ARRAY(struct access_group) groups;
    ARRAY(uint32_t) instructions;
    ARRAY(struct form_part) parts;
    ARRAY(struct term) terms;
    ARRAY(struct trace_work) unit_works; /* of one unit of an instruction (isa/x86_shape.h) */
};

struct trace_work forms_work_of(const struct facts *facts, uint64_t executions, uint64_t units);

/* Takes the body of a MESSAGE_BLOCK. */
int forms_define(struct forms *forms, const void *body, size_t size, struct error *error);
void forms_free(struct forms *forms);
