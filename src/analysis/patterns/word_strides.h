/* --word-strides: each site's strides in the bins of Byfl's tables, which go by the size of its
 * accesses. The usual histogram cannot give these: it has ranges, and leaves out the stack. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/analysis.h"
#include "profile/tables_details.h"

/* Set `budget`; the rest starts as zeros. */
struct word_strides {
    struct budget *budget;
    uint32_t thread;
    TABLE(struct word_stride_row) sites;
    TABLE(struct address_map) threads; /* by site: where the thread was there last */
};

void word_strides_free(struct word_strides *strides);

/* These return false if memory ran out. */
bool word_strides_grow(struct word_strides *strides, uint32_t site_count);
bool word_strides_take_stretch(struct word_strides *strides, const struct trace_stretch *stretch);
bool word_strides_take_loop(struct word_strides *strides, const struct trace_loop *loop);
void word_strides_take_event(struct word_strides *strides, const struct trace_event *event);

int word_strides_store(const struct word_strides *strides, const struct trace_code *code,
                       struct findings *findings, struct error *error);
