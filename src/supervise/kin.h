/* How the supervisors of instrumented programs know of processes that are not their children, and
 * of each other. A program leaves no variable or descriptor for those that it starts, so a run's
 * socket is named after its first process, and a new supervisor tries those of its ancestors. */
#pragma once

#include "stream/ir_link.h"

struct kin_process {
    int32_t parent;
    uint64_t start;  /* in clock ticks since the boot */
    bool is_ending;  /* its first thread is, or has */
    bool has_ended;  /* in all its threads, though it has not been waited for */
    int wait_status; /* then; 0 also if it is kept secret */
};

/* False if there is no such process. */
bool kin_describe(int32_t pid, struct kin_process *process);
/* The name for a run that starts with this process, or 0. */
uint64_t kin_run_name(int32_t pid);

/* `terms` is as `program` in REQUEST_JOIN. */
void kin_read_terms(char terms[PATH_MAX]);
/* Whether a program that is started on such terms is content with the run's. */
bool kin_terms_agree(const char offered[PATH_MAX], const char own[PATH_MAX]);
/* False unless the process or an ancestor has a run that welcomes it. */
bool kin_join(int32_t pid, int32_t rank, struct ir_welcome *welcome);

/* Tells other supervisors that `path` is taken, until the returned descriptor is closed; that is -1
 * if there is nothing to close. If it is taken already, or is the profile of a run that the process
 * has outlived, `path` gets ".PID" added. */
int kin_claim(char path[PATH_MAX], int32_t pid, bool *was_taken);
