/* The whole run as vectors of `span` intervals each. A vector's tag is the label of its last
 * interval, plus 1. */
#pragma once

#include "analysis/phases/phases.h"
#include "analysis/phases/vector_list.h"

struct vector_series {
    const struct analysis_context *context;
    struct vector_list list;
    uint64_t span;
    struct sparse open, scratch; /* the caller adds each interval's runs to `open` */
    uint64_t open_intervals;

    uint64_t weight; /* the distinct instructions of each vector, added up as far as it matters */
    TABLE(uint64_t) stamps;
    uint64_t stamp;
};

/* These return false if memory ran out. */
bool vector_series_grow(struct vector_series *series, const struct trace_sizes *sizes);
/* Makes room for ending an interval that adds so many blocks. */
bool vector_series_reserve(struct vector_series *series, size_t blocks);

void vector_series_end_interval(struct vector_series *series, int32_t phase);
void vector_series_free(struct vector_series *series);
