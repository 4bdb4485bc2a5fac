/* A small process beside the program that only reports the signals it gets.
 *
 * A signal sent to `sonde` alone must be passed on; one sent to its whole process group or job must
 * not, or the program would get it twice. The two look the same on arrival, but only the second
 * also reaches the witness. It also wakes a stopped `sonde` when just the program was continued,
 * and kills the program when `sonde` is killed. */
#pragma once

#include <sys/types.h>

#include "supervise/supervise.h"

/* From the witness. */
struct sighting {
    uint32_t signal, sender;
};

/* To the witness. It answers WITNESS_CATCH_UP with all that it has, and then with signal 0. */
enum witness_request { WITNESS_WATCH_PROGRAM, WITNESS_REST, WITNESS_CATCH_UP };

/* Returns its pid, or -1. All signals must be blocked. If `*socket` is closed while the witness
 * lives, it kills the program and ends. */
pid_t witness_start(pid_t program, const struct supervise_options *options, int *socket,
                    struct error *error);
