/* Supervises a program that `sonde cc` has built, and that has started this process
 * (stream/ir_link.h). Like supervise(), it takes over the process, whose signals must be blocked.
 */
#pragma once

#include "stream/ir_link.h"
#include "supervise/root.h"
#include "supervise/session.h"
#include "symbols/unit.h"

/* All zeros, but for `session.options`, `session.result` and `first`, is one that is not open. */
struct instrumented {
    struct session session;
    const struct unit *first; /* the others must have been built like it */
    struct root root;
    struct ir_welcome welcome; /* for the first process */
    char terms[PATH_MAX];      /* as in REQUEST_JOIN */
    int waiting_fd;            /* the connection on which that waits at its exit, or -1 */
    int exit_status;
    bool knows_status; /* the result has it */
    bool is_refused;   /* it has a unit that cannot be counted, and has been told so */
};

/* `result->profile_path` must be set. */
int instrumented_open(struct instrumented *run, int32_t pid, struct error *error);
/* Serves until the first process has ended, or waits at its exit. */
int instrumented_serve(struct instrumented *run, struct error *error);
int instrumented_store(struct instrumented *run, struct error *error);
/* Lets a waiting process go on, or makes it fail with the message. False if none waits. */
bool instrumented_release(struct instrumented *run, const struct error *failure_or_null);
void instrumented_close(struct instrumented *run);

/* Answers REQUEST_UNIT. (unit_request.c) */
int instrumented_take_unit(struct instrumented *run, const char *path, int fd,
                           struct ir_answer *answer, struct error *error);
