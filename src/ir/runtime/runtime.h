/* The run time that `sonde cc` links into programs. It plays the engine's part: it keeps counters
 * and rings in memory that it shares with a supervisor, and analyses nothing.
 *
 * It lives inside a program that may define its own malloc, `connect` or `strlen`, and it may be
 * entered from a signal handler. So it takes memory from mmap, makes most system calls by number,
 * and does all its work during a visit: see process.c. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ir/abi.h"
#include "stream/ir_link.h"
#include "stream/marker.h"
#include "stream/trace.h"

/* all.c makes these static, so that the program may use the same names. */
#ifndef INTERNAL
#define INTERNAL extern
#endif

enum {
    GRAIN = 64 << 10, /* a multiple of any page size */
    MAX_NAME_BYTES = RINGS_MAX_NAME_BYTES,
    MAX_CATEGORY_BYTES = 1023,
    SCRATCH_RECORDS = 7,
};

/* memory.c */

/* Private memory that grows by doubling, and may move. All zeros is empty. */
struct list {
    char *items;
    size_t used, room; /* in bytes */
};

#define LIST_ITEMS(list, type) ((type *)(void *)(list).items)
#define LIST_COUNT(list, type) ((list).used / sizeof(type))
#define LIST_PUSH(list, type) ((type *)list_extend(&(list), sizeof(type)))

/* Numbers for pairs of keys. All zeros is empty. */
struct map {
    struct map_entry *entries;
    size_t count, room;
};

/* Hands out the pieces of a shared file without its descriptor. */
struct window {
    char *spare; /* a mapping of the first grain that has not been handed out */
    uint64_t offset, file_bytes;
};

/* These map private memory if `fd` is -1, and anywhere if `address` is NULL. */
INTERNAL void *memory_map(void *address, size_t bytes, int fd, uint64_t offset);
INTERNAL void *memory_grow(void *address, size_t bytes, size_t new_bytes);
INTERNAL void memory_unmap(void *address_or_null, size_t bytes);
INTERNAL void *list_extend(struct list *list, size_t bytes);
/* The pair's number, which is 0 if it is new. */
INTERNAL uint32_t *map_slot(struct map *map, uint64_t first, uint32_t second);
INTERNAL void map_free(struct map *map);
INTERNAL void window_open(struct window *window, int fd, uint64_t offset, uint64_t file_bytes);
INTERNAL void *window_take(struct window *window, void *address, size_t bytes, uint64_t *offset);

/* The state. */

struct thread {
    struct thread *next;
    uint32_t number; /* in the segment */
    int32_t tid;
    uint64_t *counters;

    /* Once the region state has changed. */
    uint64_t *seen; /* the counters at the last change */
    struct share *shares;
    struct map share_numbers;

    /* If there is an event stream. */
    struct ring_head *head;
    uint64_t ring_bytes, lap_start, published;
    void *stack;
    size_t stack_bytes;
    uint32_t signal_depth;
    bool has_category;
    char category[MAX_CATEGORY_BYTES + 1];

    struct sonde_ir_ring *ring; /* in the head, or else the next field */
    struct sonde_ir_ring scratch_ring;
    /* For records that nobody reads, or else for those that signals have interrupted. */
    char scratch[SCRATCH_RECORDS][SONDE_IR_MAX_RECORD_BYTES];
};

struct unit {
    struct place description;
    struct message_notice module; /* where that was last loaded */
    uint32_t first_counter, first_block;
};

struct runtime {
    struct ir_welcome welcome;
    int32_t pid, image; /* NO_IMAGE if nothing is counted */
    bool has_started;
    uint32_t state;                       /* of regions */
    uint32_t counter_limit, thread_limit; /* the next numbers */
    size_t piece_bytes;                   /* for each thread's counters, and for its shares */
    struct thread *threads;
    struct list units;
    struct rings_orders orders;
};

struct own {
    struct thread *thread; /* or NULL */
    bool is_visiting, is_polling, expects_child;
};

INTERNAL struct runtime runtime;
INTERNAL __thread struct own own;

/* process.c */

struct visit {
    uint64_t signal_mask;
    int saved_errno, cancel_state;
    struct sonde_ir_thread view;
};

/* False, and no visit, if the thread is on one already. */
INTERNAL bool visit_begin(struct visit *visit);
INTERNAL void visit_end(const struct visit *visit);
/* Between these two, other threads may visit. */
INTERNAL void visit_pause(void);
INTERNAL void visit_go_on(void);
INTERNAL void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
INTERNAL _Noreturn void give_up(const char *message);
INTERNAL void process_start(const struct sonde_ir_unit *first);
INTERNAL void process_stop_after_slice(void);
/* These make visits of their own. */
INTERNAL void process_exits(int status);
INTERNAL void process_execs(bool has_failed);

/* forks.c */

INTERNAL void forks_watch(void);
/* Whether this is a child that still has its parent's counters. */
INTERNAL bool forks_is_new_child(void);
INTERNAL void forks_adopt_late(void);
/* As sonde_ir_fork_begins and sonde_ir_fork_ends. */
INTERNAL bool forks_begin(long number, uint64_t argument);
INTERNAL void forks_end(bool has_begun);

/* handlers.c: see struct services. These make visits of their own. */

INTERNAL sonde_ir_handler *handlers_shield(int number, sonde_ir_handler *handler,
                                           sonde_ir_handler **former);
INTERNAL void handlers_shielded(int number, siginfo_t *information, void *context);
#define SHIELDED ((sonde_ir_handler *)(void (*)(void))handlers_shielded)
INTERNAL bool handlers_divert(const void *return_address, sonde_ir_handler *traced, int number,
                              void *information, void *context);
INTERNAL void handlers_note_spoilt_record(void);

/* supervisor.c */

/* A blank request, too large for a signal's stack. There is only one. */
INTERNAL struct request *supervisor_request(enum request_type type);
INTERNAL void supervisor_start(const struct sonde_ir_unit *first);
/* Sends `fd` along unless it is -1. With `received`, a reply and a descriptor must come back. */
INTERNAL bool supervisor_ask(struct request *request, int fd, void *answer, size_t size,
                             void (*received)(const struct reply *reply, int fd));
INTERNAL _Noreturn void exit_quietly(int status);
INTERNAL bool write_all(int fd, const void *bytes, size_t size);

/* segment.c */

INTERNAL size_t piece_bytes_within(uint64_t file_bytes);
/* Without a request, or an answer, the process goes on uncounted. */
INTERNAL void segment_open(struct request *request_or_null);
INTERNAL void segment_append(enum record_type type, const void *body, size_t size,
                             const char *text);
INTERNAL void segment_event(enum record_type type, const struct thread *thread_or_null, int value,
                            const char *text);
INTERNAL void segment_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
INTERNAL bool segment_has_room_for_last_words(void);
INTERNAL void segment_set_state(uint32_t state);
/* Returns the first of so many new counters. The caller logs what they mean. */
INTERNAL uint32_t segment_take_counters(uint32_t count);
INTERNAL void *segment_take_piece(enum record_type type, const struct thread *thread,
                                  void *address);

/* threads.c and units.c */

/* The calling thread's, made if need be. */
INTERNAL struct thread *thread_present(void);
INTERNAL void thread_fill_view(const struct thread *thread, struct sonde_ir_thread *view);
/* After a fork: only the caller is left, and it needs memory of its own. */
INTERNAL void threads_start_afresh(void);
/* After the segment has been left: they go on in private memory. */
INTERNAL void threads_leave_segment(void);

enum { UNIT_IS_REGISTERED, UNIT_NUMBER }; /* in a unit's `spare` */

struct unit_origin {
    uint64_t bias;
    const char *path; /* of the library; empty for the executable */
};

INTERNAL struct unit_origin module_holding(const void *address);
INTERNAL void unit_register(struct sonde_ir_unit *unit, struct unit_origin origin,
                            bool has_categorizer);

/* regions.c and shares.c */

INTERNAL void regions_take_marker(enum marker marker, const char *name);
INTERNAL uint32_t regions_count(void);
INTERNAL void regions_tell_present(void);
/* Credits what every thread has counted since the last time to the present state. */
INTERNAL void shares_settle(void);
INTERNAL void shares_forget(struct thread *thread);

/* stream.c and ring.c */

INTERNAL void stream_open(void);
INTERNAL bool stream_is_read(void);
INTERNAL bool stream_is_done(void);
INTERNAL void stream_wait(struct gate *gate, uint64_t position);
INTERNAL void stream_wake_reader(void);
INTERNAL void stream_send(enum message_type type, const struct thread *thread_or_null,
                          const void *body, size_t size, const char *text);
/* The same, but after all the records that any thread has written. */
INTERNAL void stream_tell(enum message_type type, struct thread *thread, const void *body,
                          size_t size, const char *text);
INTERNAL void stream_tell_notice(struct message_notice notice, const char *text);
INTERNAL void *stream_take_piece(void *address, size_t bytes, uint64_t *offset);

struct interruption {
    struct sonde_ir_ring ring;
    uint32_t depth;
};

INTERNAL void ring_open(struct thread *thread, bool is_large);
INTERNAL void ring_give_turns(struct thread *last);
INTERNAL void ring_make_room(struct thread *thread);
INTERNAL void ring_interrupt(struct thread *thread, struct interruption *interruption);
INTERNAL void ring_resume(struct thread *thread, const struct interruption *interruption);

/* services.c */

enum { SERVICES_VERSION = IR_LINK_VERSION << 16 | IR_UNIT_VERSION };

typedef const char *categorizer(void);
__attribute__((weak, visibility("default"))) categorizer bf_categorize_counters;

/* What the leading copy does for all copies (copies.c). A view is a copy's sonde_ir_thread. */
struct services {
    uint32_t version; /* first in every version */
    void (*enter)(struct sonde_ir_thread *view, struct sonde_ir_unit *unit, bool has_categorizer);
    void (*make_room)(struct sonde_ir_thread *view);
    void (*notice)(const struct message_ir_object *object);
    void (*poll)(categorizer *categorize);
    /* False if the process is not counted here. */
    bool (*marker)(unsigned long marker, const char *name, size_t length, const uint64_t *range);
    void (*exits)(int status);
    void (*execs)(bool has_failed);
    /* Returns what to install for a handler: itself or `shielded`, which stood for `*former`. */
    sonde_ir_handler *(*shield)(int number, sonde_ir_handler *handler, sonde_ir_handler **former);
    sonde_ir_handler *shielded;
    bool (*divert)(const void *return_address, sonde_ir_handler *traced, int number,
                   void *information, void *context);
    void (*spoilt)(void);
    bool (*fork_begins)(long number, uint64_t argument);
    void (*fork_ends)(bool has_begun);
};

INTERNAL const struct services *services_of_this_copy(void);
/* What a visit lent to instrumented code that it called. */
INTERNAL void services_take_back_loans(void);
