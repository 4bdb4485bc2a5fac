/* Runs a program under the engine and writes its profile.
 *
 * This takes over the calling process, which must have one thread: it blocks and relays its
 * signals, and once the program has started closes every descriptor but standard error. */
#pragma once

#include <limits.h>

#include "analysis/choice.h"
#include "analysis/scope.h"

struct supervise_options {
    char **command;
    const char *program_path; /* what command[0] was found to be */
    char **recorded_options;  /* for the profile */
    size_t recorded_option_count;
    char *title, *title_end; /* the memory that `ps` shows for this process */

    /* Fills in the profile's path, which may hold the program's process id. */
    void (*name_output)(const void *context, int pid, char path[PATH_MAX]);
    const void *name_context;

    /* Called often while analyses run, with their instructions and memory so far. May be NULL. */
    void (*show_progress)(void *context, uint64_t instructions, size_t bytes);
    void *progress_context;

    struct scope scope;
    struct choice choice;        /* settled */
    const char *save_trace_path; /* or NULL */
    int32_t rank;                /* or PROFILE_NONE */
    double snapshot_seconds;
    bool follows_children, has_fixed_addresses, starts_with_counting_off;
    bool avoids_fsgsbase, avoids_tuning;
};

struct supervise_result {
    int wait_status; /* the program's */
    int exec_errno;  /* if it could not be started, why */
    char profile_path[PATH_MAX];
};

/* Fails also if the engine had to stop a process; there may be a profile even so. */
int supervise(struct supervise_options *options, struct supervise_result *result,
              struct error *error);
