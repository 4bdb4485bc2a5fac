/* Writes the process's segment (stream/segment.h). */
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>

#include "ir/runtime/runtime.h"

enum {
    MOST_PIECE_BYTES = 256 << 20,
    PIECES_UNDER_A_LIMIT = 512, /* of address space or file size */
    LAST_WORDS_BYTES = 2048,
};

static struct {
    struct segment_header *header; /* the log follows */
    uint64_t mapped_bytes, log_limit;
    struct window window;
} segment;

size_t piece_bytes_within(uint64_t file_bytes)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    uint64_t room = space.rlim_cur < file_bytes ? space.rlim_cur : file_bytes;
    uint64_t bytes = room / PIECES_UNDER_A_LIMIT / GRAIN * GRAIN;
    return bytes < GRAIN ? GRAIN : bytes < MOST_PIECE_BYTES ? bytes : MOST_PIECE_BYTES;
}

static void attach_segment(const struct reply *reply, int fd)
{
    uint64_t file_bytes = reply->segment_bytes;
    memory_unmap(segment.header, segment.mapped_bytes);
    segment.header = NULL;
    runtime.image = reply->number;
    runtime.thread_limit = 0;
    if (!runtime.piece_bytes)
        runtime.piece_bytes = piece_bytes_within(file_bytes);
    segment.log_limit = file_bytes / SEGMENT_LOG_SHARE / GRAIN * GRAIN;
    window_open(&segment.window, fd, segment.log_limit, file_bytes);
    segment.header = memory_map(NULL, segment.mapped_bytes = GRAIN, fd, 0);
    segment.header->state = runtime.state;
}

void segment_open(struct request *request_or_null)
{
    static struct reply reply;
    if (request_or_null) {
        syscall(SYS_readlinkat, (long)AT_FDCWD, "/proc/self/exe", request_or_null->program,
                sizeof request_or_null->program - 1);
        if (supervisor_ask(request_or_null, -1, &reply, offsetof(struct reply, hooks),
                           attach_segment))
            return;
        if (segment.header)
            segment.header->lost_children++;
    }
    reply.number = NO_IMAGE;
    reply.segment_bytes = INT64_MAX;
    attach_segment(&reply, -1);
}

bool segment_has_room_for_last_words(void)
{
    return segment.header && runtime.image != NO_IMAGE &&
           SEGMENT_LOG_OFFSET + segment.header->log_bytes + LAST_WORDS_BYTES <=
               segment.mapped_bytes;
}

static void extend_log(uint64_t needed)
{
    uint64_t bytes = (needed + GRAIN - 1) / GRAIN * GRAIN;
    if (bytes > segment.log_limit)
        give_up("the file size limit (ulimit -f) leaves too little shared memory");
    segment.header = memory_grow(segment.header, segment.mapped_bytes, bytes);
    segment.mapped_bytes = bytes;
}

void segment_append(enum record_type type, const void *body, size_t size, const char *text)
{
    if (runtime.image == NO_IMAGE)
        return;
    struct record_header header = {type, size, strlen(text)};
    uint64_t start = segment.header->log_bytes, end = start + record_bytes(header);
    uint64_t needed = SEGMENT_LOG_OFFSET + end + (type == RECORD_STOPPED ? 0 : LAST_WORDS_BYTES);
    if (needed > segment.mapped_bytes)
        extend_log(needed);
    char *at = (char *)segment.header + SEGMENT_LOG_OFFSET + start;
    memcpy(at, &header, sizeof header);
    memcpy(at + sizeof header, body, size);
    memcpy(at + sizeof header + size, text, header.tail_bytes);
    atomic_store_explicit(&segment.header->log_bytes, end, memory_order_release);
}

void segment_event(enum record_type type, const struct thread *thread_or_null, int value,
                   const char *text)
{
    struct record_event event = {thread_or_null ? thread_or_null->number : 0, runtime.pid, value,
                                 runtime.state};
    segment_append(type, &event, sizeof event, text);
}

void segment_note(const char *format, ...)
{
    static char note[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    segment_event(RECORD_NOTE, NULL, 0, note);
}

void segment_set_state(uint32_t state)
{
    segment.header->state = runtime.state = state;
}

uint32_t segment_take_counters(uint32_t count)
{
    if ((uint64_t)runtime.counter_limit + count > runtime.piece_bytes / sizeof(uint64_t))
        give_up(runtime.piece_bytes < MOST_PIECE_BYTES
                    ? "ulimit -v or -f leaves too little room for the counters"
                    : "the program needs more than the limit of 33 million counters");
    runtime.counter_limit += count;
    return runtime.counter_limit - count;
}

void *segment_take_piece(enum record_type type, const struct thread *thread, void *address)
{
    struct record_piece piece = {.bytes = runtime.piece_bytes, .thread = thread->number};
    address = window_take(&segment.window, address, piece.bytes, &piece.offset);
    segment_append(type, &piece, sizeof piece, "");
    return address;
}
