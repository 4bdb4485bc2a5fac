/* What an MPI launcher or a scheduler says about this process, and the profile's name. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct job {
    int32_t rank; /* or -1 */
    char id[64];  /* safe in a file name */
};

/* `parent` is the process that has started the program. */
struct job job_from_environment(int parent);

/* For a list such as "0,4-7". False if it is malformed. */
bool job_rank_is_listed(const char *list, int32_t rank, bool *is_listed);

struct output_name {
    const char *pattern; /* or NULL for the default */
    const char *program;
    struct job job;
};

/* False if the pattern has an unknown % sequence or gives too long a path. */
bool output_name_expand(const struct output_name *name, int pid, char path[PATH_MAX]);
