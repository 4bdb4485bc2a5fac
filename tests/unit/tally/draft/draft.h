/* Builds small profiles for tests. Whatever goes wrong fails the test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "profile/tables_observed.h"

enum { NONE = PROFILE_NONE };

/* All zeros is empty. */
struct draft {
    struct profile profile;
    ARRAY(struct profile_execution) executions;
    ARRAY(struct profile_edge) edges;
    ARRAY(struct profile_sum) sums;
    ARRAY(struct source_row) sources;
    ARRAY(struct observed_row) observed;
    char folder[32], path[64];
};

#define ADD(array, ...) assert_true(array_push(array, (__typeof__(*(array)->items)){__VA_ARGS__}))

/* Each of these returns the index of what it adds. A process exits with 0. */
int32_t draft_run(struct draft *draft, int32_t rank);
int32_t draft_process(struct draft *draft, int32_t run);
int32_t draft_thread(struct draft *draft, int32_t process);
int32_t draft_region(struct draft *draft, int32_t parent, const char *name);
int32_t draft_module(struct draft *draft, const char *path);
int32_t draft_file(struct draft *draft, const char *path);
int32_t draft_function(struct draft *draft, int32_t module, const char *name);
/* `hex` has a word for each instruction, and `locations` an index. */
int32_t draft_block(struct draft *draft, int32_t function, const char *hex,
                    const int32_t *locations);

void draft_rename(char **text, const char *new_text);

/* Writes the profile to `path`, in a new folder. May be repeated. */
void draft_write(struct draft *draft);
/* Puts a file in that folder, and returns its path for free(). */
char *draft_put_file(struct draft *draft, const char *name, const char *content);
/* Removes the folder too. */
void draft_free(struct draft *draft);

/* The profile that example.c lays out and adds up. */
void draft_example(struct draft *draft);
enum { MAIN, KERNEL, MEMSET, SPIN };                                   /* its functions */
enum { MAIN_BLOCK, LOOP_BLOCK, RETURN_BLOCK, FILL_BLOCK, SPIN_BLOCK }; /* its blocks */
