/* The figures of a machine file, described once for its reader and its writer. */
#pragma once

#include "verdict/machine/machine.h"

struct machine_unit {
    const char *name;
    double value;
};

struct machine_quantity {
    const char *example;
    double least, most;
    struct machine_unit units[13]; /* the first is written; they end with a NULL name */
};

struct machine_field {
    const char *key;
    const struct machine_quantity *quantity;
    size_t offset; /* of a double, or with `is_pair` of a struct machine_rate */
    bool is_pair;
    const char *meaning;
};

/* Of struct machine and of struct machine_store. Each list ends with a NULL key. */
extern const struct machine_field machine_fields[], machine_level_fields[];
