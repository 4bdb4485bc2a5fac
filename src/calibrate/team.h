/* Threads, each bound to a CPU and with a buffer of its own, that run a kernel at the same time. */
#pragma once

#include "base/error.h"
#include "calibrate/kernels.h"

enum calibrate_job { JOB_CLOCK, JOB_COMPUTE, JOB_READ, JOB_UPDATE, JOB_CHASE, JOB_SCATTER };

struct calibrate_task {
    enum calibrate_job job;
    const struct calibrate_kernels *kernels;
    size_t bytes;      /* of each buffer; a power of two for a chase or a scatter */
    double warm_work;  /* that each thread does before the samples */
    double least_work; /* of each thread in a sample */
    unsigned samples;
};

struct calibrate_team;

/* `cpus` are the numbers of `count` CPUs. Stop the team whatever the result. */
int calibrate_team_start(const int *cpus, size_t count, size_t buffer_bytes,
                         struct calibrate_team **team, struct error *error);
/* Accepts NULL. */
void calibrate_team_stop(struct calibrate_team *team);

/* The work a second of all threads together in their best sample: cycles, flops, bytes of the
 * buffer, or loads. */
double calibrate_team_run(struct calibrate_team *team, const struct calibrate_task *task);
