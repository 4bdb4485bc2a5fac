/* A sparse, nameless file to share with an engine, which only its owner can open. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* It is as large as `ulimit -f` allows. `*fd` must be closed, if set, even after a failure. */
int shared_file_create(uint64_t least_bytes, int *fd, uint64_t *bytes, struct error *error);

#define shared_file_is_damaged(error)                                                              \
    error_set(error, "the program has overwritten Sonde's shared memory")
