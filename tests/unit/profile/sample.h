/* A small profile that uses every table and column, for tests to alter, write and compare. */
#pragma once

#include "profile/profile.h"

/* Its strings are literals. It points into itself, so it must not move. */
struct sample {
    struct profile profile;
    struct profile_run runs[1];
    char *command[3], *options[1], *notes[1];
    struct profile_cache caches[2];
    struct profile_process processes[2];
    struct profile_thread threads[3];
    struct profile_region regions[2];
    struct profile_region_entry region_entries[2];
    struct profile_module modules[2];
    struct profile_file files[2];
    struct profile_function functions[2];
    struct profile_location locations[2];
    struct profile_block blocks[3];
    int32_t block_locations[3][3];
    struct profile_execution executions[4];
    struct profile_edge edges[2];
    struct profile_sum sums[2];
};

void sample_fill(struct sample *sample, int32_t rank);
void sample_write(const struct sample *sample, const char *path);
void write_plain_sample(const char *path, int32_t rank);

/* Every field as text, for free(). */
char *describe_sample(const struct sample *sample);
/* NULL if the file is refused. */
char *describe_file(const char *path, struct error *error);

/* Runs SQL on a file as any other program would. */
void run_sql(const char *path, const char *sql);
/* Rows end with a newline, and '|' parts their columns. */
void assert_query(const char *path, const char *sql, const char *expected);
