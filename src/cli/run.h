/* The options of `sonde run`, most of which instrumented programs take too. */
#pragma once

#include "cli/run_job.h"
#include "supervise/supervise.h"

enum { RUN_GOES_ON = -1, RUN_FAILED = 125 };

struct run {
    struct supervise_options options;
    struct output_name output;
    bool is_quiet, runs_natively, is_only_rank;
    bool is_instrumented; /* the options that need the engine are refused */
    char program_path[PATH_MAX], trace_path[PATH_MAX];
};

void run_begin(struct run *run);
/* Stops at the first word that is no option. Returns RUN_GOES_ON, or an exit status after a
 * message. (run_options.c) */
int run_take_options(struct run *run, int argc, char **argv);
void run_warn_of_shared_output(const struct run *run);
/* On standard error, if the profile is a regular file. */
void run_print_summary(const char *path);
void run_free(struct run *run);
