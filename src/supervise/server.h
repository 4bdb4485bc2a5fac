/* Answers the engines' requests (stream/channel.h), and keeps their segments read. */
#pragma once

#include <poll.h>

#include "supervise/analyses.h"
#include "supervise/hook_lists.h"

struct connection {
    int fd;
    int32_t image; /* handed out here, and perhaps not mapped yet; or NO_IMAGE */
};

struct server {
    struct channel_key key;
    int listener;
    struct harvest harvest;
    struct scope *scope;
    struct modules *modules;
    struct analyses analyses;
    ARRAY(hook_list) hooks; /* by module */
    ARRAY(struct image *) images;
    int32_t image_count; /* ever made */
    size_t images_after_sweep;
    ARRAY(struct connection) connections;
    ARRAY(struct pollfd) watched;
    struct reply *reply; /* too large for the stack under a small `ulimit -s` */

    /* For the requests of stream/ir_link.h. Returns 1 if it has taken over the connection. */
    int (*answer_instrumented)(void *context, int connection, const struct request *request, int fd,
                               struct error *error);
    void *answer_context;
};

/* The socket gets `name` if that is not 0 and is free, or else a random one. */
int server_open(struct server *server, struct scope *scope, bool follows_children, uint64_t name,
                struct error *error);
/* Takes no more requests: processes that are left run on unobserved. */
void server_hang_up(struct server *server);
void server_close(struct server *server);

/* Serves what comes within the time. Returns 1 if `wake_fd` is readable, else 0, or -1. */
int server_serve(struct server *server, int wake_fd, int milliseconds, struct error *error);
/* Reads every log, and collects and drops the segments that no process has any more. */
int server_sweep(struct server *server, struct error *error);
/* NULL once it has been dropped. */
struct image *server_find_image(const struct server *server, int32_t number);
/* Whether a process has left its old segment, or soon will, and has no new one yet. */
bool server_expects_request(const struct server *server);
