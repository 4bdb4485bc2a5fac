/* What the supervision of any program comes to: serving its processes, and storing the profile. */
#pragma once

#include <pthread.h>

#include "supervise/server.h"
#include "supervise/supervise.h"

/* All zeros, but for the first two, is a session that has not been opened. */
struct session {
    struct supervise_options *options;
    struct supervise_result *result;
    struct server server;
    struct profile description; /* holds just the run */
    double start_time, end_time, next_sweep, next_snapshot;
    pthread_t host_thread;
    bool has_host_thread, knows_host;
};

/* Also sees that the profile can be written. `name` is as for server_open(). */
int session_open(struct session *session, uint64_t name, struct error *error);
void session_close(struct session *session);

/* Once the program has inherited all that it should, the process is the supervisor's own. */
void session_settle_in(void);
/* Whether an output goes to a descriptor that was inherited, which must then stay open. */
bool session_may_name_descriptor(const char *path_or_null);
/* On a large machine this takes a tenth of a second, which the program need not wait for. */
void session_begin_describing_host(struct session *session);

/* Serves for a short while. Returns 1 if `wake_fd` is readable, else 0, or -1. */
int session_serve(struct session *session, int wake_fd, struct error *error);
/* Once the program has ended, waits a little for children in the middle of a fork or exec. */
int session_serve_stragglers(struct session *session, struct error *error);

/* A snapshot that fails is no reason to give up: the disk may have room again by the end. */
void session_take_snapshot(struct session *session);
int session_store(struct session *session, struct error *error);
