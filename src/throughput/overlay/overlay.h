/* Measured latencies and throughputs that amend a model, kept in the user's data directory. */
#pragma once

#include "throughput/overlay/shape.h"

#include <limits.h>

enum { OVERLAY_MAX_FORMS = 20000 };

enum overlay_field { OVERLAY_LATENCY, OVERLAY_THROUGHPUT, OVERLAY_FIELDS };

/* "latency" and "throughput". */
extern const char *const overlay_field_names[OVERLAY_FIELDS];

/* In cycles; negative if it is not known. */
struct overlay_values {
    double of[OVERLAY_FIELDS];
};

/* All zeros but the ISA is an empty one. */
struct overlay {
    enum uarch_isa isa;
    char path[PATH_MAX]; /* empty if the user has no data directory */
    struct shape_index index;
    ARRAY(struct overlay_values) values; /* by the index's numbers */
};

/* Sets the path from the environment. A user's model has an overlay of its own. */
void overlay_locate(struct overlay *overlay, const char *model_name, bool is_users_model);
/* Replaces the values by the file's. A file that does not exist is empty. */
int overlay_read(struct overlay *overlay, struct error *error);
/* Makes the folder, and waits for other writers. Returns a descriptor to close afterwards, or -1.
 */
int overlay_lock(const struct overlay *overlay, struct error *error);
int overlay_write(const struct overlay *overlay, struct error *error);
/* The values of exactly this pattern, which is added if it is new; NULL after an error. */
struct overlay_values *overlay_entry(struct overlay *overlay, const struct shape *pattern,
                                     struct error *error);
void overlay_clear(struct overlay *overlay);
