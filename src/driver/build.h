/* One call of a wrapper, as the files of this folder share it. */
#pragma once

#include "driver/jobs.h"
#include "driver/parts.h"
#include "driver/workshop.h"

struct cc_build {
    const struct cc_request *request;
    struct cc_parts parts;
    struct workshop workshop;
    struct jobs jobs;
    FILE *messages; /* for what the compiler itself would have said */
};

/* Each of these gives the exit status of the step that failed, or 0. It is -1, with an error, if a
 * step could not run or was killed. */

/* From what the workshop has said of a command, which it frees. */
int cc_outcome(struct words *command, int result, int status, struct error *error);
/* Runs the command, and frees it. */
int cc_step(struct cc_build *build, struct words *command, struct error *error);
/* `input` and `output` are words of a command. */
int cc_instrument(struct cc_build *build, const char *input, const char *output, bool strips_debug,
                  struct error *error);
int cc_generate(struct cc_build *build, const struct job *job, struct error *error);
int cc_link(struct cc_build *build, const struct job *job, struct error *error);

int cc_check_agreement(const char *linked_path, struct error *error);
