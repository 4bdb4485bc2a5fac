/* How an engine asks its supervisor for a segment or shows it a module. It connects to an abstract
 * Unix socket, sends one request, reads the reply and hangs up, so the guest never sees a
 * descriptor of Sonde's. If the supervisor is gone the connection fails at once. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

struct channel_key {
    uint64_t name;     /* of the socket; anyone on the machine can list it */
    uint64_t token[2]; /* known only to the run */
    uint64_t owner;    /* the supervisor's user id */
};

enum request_type {
    REQUEST_SEGMENT_AFTER_EXEC, /* these two are answered with the segment's descriptor */
    REQUEST_SEGMENT_AFTER_FORK,
    REQUEST_MODULE, /* comes with the file's descriptor */
    REQUEST_VDSO,
    REQUEST_RINGS, /* for `parent_image`, the asker's own; answered with their descriptor */
    /* These are for instrumented programs, and are described in stream/ir_link.h. */
    REQUEST_UNIT,
    REQUEST_JOIN,
    REQUEST_FINISH,
};

enum { NO_IMAGE = -1 };

struct request {
    uint64_t token[2];
    uint32_t type;
    int32_t pid;
    int32_t parent_image, parent_pid;
    uint32_t inherited_counters, inherited_regions; /* after fork; they keep their meanings */
    int32_t value, unused;
    char program[PATH_MAX];
};

enum hook_action { HOOK_MEMSET, HOOK_MEMCPY, HOOK_REGION, HOOK_ALLOCATOR };

/* A function whose entries the engine is to watch. */
struct hook {
    uint64_t offset; /* in the module's file */
    uint32_t size;
    uint16_t pattern;    /* for HOOK_REGION; or the allocator */
    uint8_t action;      /* enum hook_action */
    uint8_t is_resolver; /* watch the address that this code returns instead */
};

enum { REPLY_MAX_HOOKS = 4096, MAX_FUNCTION_PATTERNS = 64 };

struct reply {
    int32_t number; /* of the image or module */
    uint32_t hook_count;
    uint64_t segment_bytes;
    char held_path[48]; /* of a module: the supervisor's descriptor for it, in /proc */
    struct hook hooks[REPLY_MAX_HOOKS]; /* only `hook_count` are sent */
};

socklen_t channel_address(const struct channel_key *key, struct sockaddr_un *address);

/* One message, with a descriptor unless `fd` is -1. False, with errno set, on failure. */
bool channel_send(int socket, const void *message, size_t size, int fd);
/* The message's size, 0 at a hang-up or -1. `*fd` is its descriptor, or -1. */
ssize_t channel_receive(int socket, void *message, size_t capacity, int *fd);
