/* Reads the logs that native runs write through sonde/region.h: SECONDS, ENTRIES and NAME. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

/* A name has a line for each process. They ran side by side, so the longest time counts. */
struct region_time {
    double seconds;   /* the maximum */
    uint64_t entries; /* the sum */
};

/* All zeros is empty. */
struct region_times {
    struct intern names;
    ARRAY(struct region_time) times;
};

/* Adds one file. */
int region_times_read(struct region_times *times, const char *path, struct error *error);
/* NULL if no line has the name. Blanks around a name are ignored. */
const struct region_time *region_times_find(const struct region_times *times, const char *name);
void region_times_free(struct region_times *times);
