/* --object-records: the objects as Byfl's table has them. Time is a count of events, each local
 * variable and each tagged site is an object, and accesses to no object go by their instruction. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/objects/layout.h"

/* Set `layout`; the rest starts as zeros. */
struct records {
    struct layout *layout;
    TABLE(struct record_traffic) of_objects, of_sites;
    uint32_t last_object;            /* of the last access */
    uint32_t next_access, next_hole; /* in the stretch */
};

void records_free(struct records *records);

/* Goes on up to the offset `time`, or with UINT32_MAX to the end. False if memory ran out. */
bool records_take_stretch(struct records *records, const struct trace_stretch *stretch,
                          uint32_t time);
/* For loop_expand(). */
bool records_take_whole(void *records, const struct trace_stretch *stretch);

int records_store(const struct records *records, const struct analysis_context *context,
                  struct findings *findings, struct error *error);
