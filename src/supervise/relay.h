/* Makes `sonde` stand in for the program towards its shell or scheduler: signals sent to it reach
 * the program once, and it stops when the program stops. A thread does this, so that neither waits
 * for a snapshot. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "supervise/witness.h"

/* A signal that waits to see whether the witness got it too. */
struct held_signal {
    struct signalfd_siginfo info;
    double time;
    bool is_broadcast;
};

/* A sighting that waits for `sonde` to get the signal too. */
struct held_sighting {
    uint32_t sender;
    double time;
    bool is_held;
};

struct relay {
    pid_t program, witness;
    int witness_socket, signal_fd;
    int ended_fd; /* readable once the program has ended */
    int wait_status;
    double end_time;

    pthread_t thread;
    bool has_thread, has_ended, witness_is_gone;
    ARRAY(struct held_signal) held;
    struct held_sighting sightings[NSIG]; /* the last of each signal */
};

/* The process must still have one thread, with all signals blocked. */
int relay_start(struct relay *relay, pid_t program, const struct supervise_options *options,
                struct error *error);
/* Waits for the program to end. Also cleans up after a failed start, by killing the program. */
void relay_finish(struct relay *relay);
