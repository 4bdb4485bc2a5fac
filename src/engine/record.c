#include "engine/record.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/slices.h"
#include "engine/supervisor.h"
#include "engine/window.h"

enum { LOG_STEP = 128 * KIB, LAST_WORDS_ROOM = PAGE, FIRST_COUNTER_BYTES = 64 * KIB };

static struct {
    int32_t image;
    uint64_t bytes;
    struct segment_header *header;
    uint8_t *log; /* mapped from `log_start` to `log_end` */
    uint64_t log_start, log_end, log_used;
    struct spare_window spare;
    uint32_t thread_count;
} segment;

static uint8_t *window_lanes[3];
static uint32_t counter_limit = 1;
static size_t counter_bytes = FIRST_COUNTER_BYTES;

static void attach(const struct reply *reply, int fd)
{
    segment.header = NULL;
    zone_unmap(window_lanes[1], ZONE_LANE_BYTES);
    segment.image = reply->number;
    segment.bytes = reply->segment_bytes;
    segment.log_start = segment.log_used = segment.thread_count = 0;
    segment.log_end = PAGE + LAST_WORDS_ROOM;
    segment.log = window_map(window_lanes[1], fd, SEGMENT_LOG_OFFSET, segment.log_end);
    uint64_t log_limit = round_up(segment.bytes / SEGMENT_LOG_SHARE, PAGE);
    segment.spare = (struct spare_window){window_map(window_lanes[2], fd, log_limit, PAGE),
                                          log_limit, segment.bytes};
    segment.header = window_map(window_lanes[0], fd, 0, PAGE);
}

static void obtain_segment(struct request *request, bool may_ask)
{
    static const struct reply unobserved = {.number = NO_IMAGE, .segment_bytes = INT64_MAX};
    request->pid = sys(SYS_getpid);
    memcpy(request->program, engine.program_path, sizeof request->program);
    if (may_ask && supervisor_ask(request, -1, attach))
        return;
    if (may_ask && segment.header)
        segment.header->lost_children++;
    attach(&unobserved, -1);
}

void record_open(void)
{
    for (size_t i = 0; i < sizeof window_lanes / sizeof *window_lanes; i++)
        window_lanes[i] = zone_take_lane();
    obtain_segment(&(struct request){.type = REQUEST_SEGMENT_AFTER_EXEC,
                                     .parent_image = engine.launch.parent_image,
                                     .parent_pid = sys(SYS_getpid)},
                   true);
}

void record_reopen(int parent_pid, uint32_t region_count)
{
    uint32_t state = segment.header->state;
    obtain_segment(&(struct request){.type = REQUEST_SEGMENT_AFTER_FORK,
                                     .parent_image = segment.image,
                                     .parent_pid = parent_pid,
                                     .inherited_counters = counter_limit,
                                     .inherited_regions = region_count},
                   segment.image != NO_IMAGE && engine.launch.follows_children);
    segment.header->state = state;
}

int32_t record_image(void)
{
    return segment.image;
}

struct segment_header *record_header(void)
{
    return segment.header;
}

/* Slides the log's window on until it reaches `needed`. */
static void extend_log(uint64_t needed)
{
    uint64_t room = round_down(segment.bytes / SEGMENT_LOG_SHARE, PAGE) - SEGMENT_LOG_OFFSET;
    uint64_t start = round_down(segment.log_used, PAGE), end = round_up(needed, LOG_STEP);
    if (needed > room)
        window_stop_for_lack_of_room();
    if (end > ZONE_LANE_BYTES)
        engine_stop("the program has run more code than the engine's log holds");
    if (end > room)
        end = room;
    window_grow(segment.log + segment.log_start, segment.log_end - segment.log_start,
                end - segment.log_start);
    zone_unmap(segment.log + segment.log_start, start - segment.log_start);
    segment.log_start = start;
    segment.log_end = end;
}

static void write_record(struct record_header header, const void *body, const void *tail)
{
    uint8_t *at = mempcpy(segment.log + segment.log_used, &header, sizeof header);
    at = mempcpy(at, body, header.body_bytes);
    if (header.tail_bytes)
        memcpy(at, tail, header.tail_bytes);
    segment.log_used += record_bytes(header);
    atomic_store_explicit(&segment.header->log_bytes, segment.log_used, memory_order_release);
}

void record_append(enum record_type type, const void *body, size_t body_bytes, const void *tail,
                   size_t tail_bytes)
{
    struct record_header header = {type, body_bytes, tail_bytes};
    uint64_t needed = segment.log_used + record_bytes(header) + LAST_WORDS_ROOM;
    if (needed > segment.log_end)
        extend_log(needed);
    write_record(header, body, tail);
}

void record_event(enum record_type type, const struct thread *thread, int value, const char *text)
{
    struct record_event event = {thread->number, thread->pid, value, segment.header->state};
    record_append(type, &event, sizeof event, text, text ? strlen(text) : 0);
}

void record_note(const char *format, ...)
{
    char note[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    record_event(RECORD_NOTE, thread_current(), 0, note);
}

bool record_last_words(const char *message)
{
    struct record_event event = {.pid = sys(SYS_getpid)};
    struct record_header header = {RECORD_STOPPED, sizeof event, strlen(message)};
    if (!segment.header || segment.image == NO_IMAGE ||
        segment.log_used + record_bytes(header) > segment.log_end)
        return false;
    write_record(header, &event, message);
    return true;
}

void record_map_piece(enum record_type type, const struct thread *thread, void *address,
                      size_t bytes)
{
    struct record_piece piece = {window_hand_out(&segment.spare, address, bytes), bytes,
                                 thread->number, 0};
    record_append(type, &piece, sizeof piece, NULL, 0);
}

static void complete_counters(struct thread *thread)
{
    record_map_piece(RECORD_COUNTER_PIECE, thread,
                     thread_part(thread, SLOT_COUNTERS + thread->counter_bytes),
                     counter_bytes - thread->counter_bytes);
    thread->counter_bytes = counter_bytes;
}

void record_add_thread(struct thread *thread)
{
    thread->number = segment.thread_count++;
    complete_counters(thread);
}

uint32_t record_counter(enum record_type type, const void *body, size_t body_bytes,
                        const void *tail, size_t tail_bytes)
{
    /* Any thread may come to use the new counter, so all get room for it now. */
    if (counter_limit * sizeof(uint64_t) == counter_bytes) {
        if (counter_bytes == SLOT_MAX_COUNTER_BYTES)
            engine_stop("the program has run more than the limit of %u blocks", counter_limit);
        counter_bytes *= 2;
        for (struct thread *thread = thread_next(NULL); thread; thread = thread_next(thread))
            complete_counters(thread);
    }
    record_append(type, body, body_bytes, tail, tail_bytes);
    slices_note_counter(type, body, tail, tail_bytes);
    return counter_limit++;
}

uint32_t record_counter_limit(void)
{
    return counter_limit;
}
