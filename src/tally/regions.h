/* Counts by region: for each path of open regions, and for each name over all its paths. */
#pragma once

#include "tally/tally.h"

struct region_row {
    const char *name; /* NULL in the row for what ran outside all regions */
    int32_t path;     /* in the profile, or PROFILE_NONE; for a name, its first path */
    uint64_t entries;
    struct counters inclusive, exclusive;
};

typedef ARRAY(struct region_row) region_rows;

/* The exclusive counts of either list add up to the total. A name that is open several times at
 * once counts an instruction once. Both lists are empty if the profile has no regions. */
struct regions {
    region_rows paths; /* each is followed by those nested in it */
    region_rows names;
};

/* Needs TALLY_REGIONS. `regions` starts as all zeros. */
int regions_make(const struct tally *tally, struct regions *regions, struct error *error);
void regions_free(struct regions *regions);

bool regions_are_nested(const struct profile *profile);
