/* Works out the accesses of one part of a record, whatever its form, and adds them to the draft. */
#pragma once

#include "supervise/drain/forms.h"

struct record_view {
    const struct forms *forms;
    const uint64_t *words;
    const uint32_t *state_bytes;   /* as in struct rings_header */
    const struct message_cut *cut; /* set if the instruction at hand was interrupted */
};

/* `time` is the instruction's in the draft. Not for PART_REPEATED. */
void part_expand(const struct record_view *record, const struct form_part *part,
                 struct draft *draft, uint32_t time);

/* Gives the pipeline the elements of a rep, which are all the block's parts. */
void parts_repeat(const struct record_view *record, const struct form_part *parts, size_t count);

static inline void draft_add_access(struct draft *draft, uint64_t address, uint32_t shape,
                                    uint32_t site, uint32_t time)
{
    uint32_t at = draft->access_count++;
    draft->addresses[at] = address;
    draft->shapes[at] = shape;
    draft->sites[at] = site;
    draft->times[at] = time;
}
