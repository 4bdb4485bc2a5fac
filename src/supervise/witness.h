/* A small process beside the program that only reports the signals it gets.
 *
 * A signal sent to `sonde` alone must be passed on; one sent to its whole process group or job must
 * not, or the program would get it twice. The two look the same on arrival, but only the second
 * also reaches the witness. It also wakes a stopped `sonde` when just the program was continued. */
#pragma once

#include <sys/types.h>

#include "supervise/supervise.h"

/* From the witness. */
struct sighting {
    uint32_t signal, sender;
    double time;
};

/* To the witness. */
enum witness_request { WITNESS_WATCH_PROGRAM, WITNESS_REST };

/* Returns its pid, or -1. It ends when `*socket` is closed. All signals must be blocked. */
pid_t witness_start(pid_t program, const struct supervise_options *options, int *socket,
                    struct error *error);

/* The clock of sightings. */
double seconds_now(void);
