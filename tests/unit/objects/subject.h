/* The objects analysis under test, with the cache that it follows. */
#pragma once

#include "kit/kit.h"
#include "profile/tables_objects.h"

struct subject {
    struct kit_run *cache, *run;
    const struct object_row *objects;
    const struct object_traffic_row *traffic;
    size_t object_count, traffic_count;
};

/* Fills in the setup's leader. */
struct subject subject_start(struct kit_setup setup);
void subject_collect(struct subject *subject);
void subject_stop(struct subject *subject);
