#include "supervise/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "supervise/drain/drain.h"
#include "supervise/shared_file.h"

enum { SMALLEST_SEGMENT_BYTES = 256 << 10, LOG_CHUNK_BYTES = 256 << 10 };
enum { MOST_UNIT_COUNTERS = 1 << 25 };

/* A record, with its parts copied out of the log. */
struct record {
    struct record_header header;
    union {
        struct record_block block;
        struct record_edge edge;
        struct record_units units;
        struct record_routine routine;
        struct record_call call;
        struct record_region region;
        struct record_ir_unit unit;
        struct record_piece piece;
        struct record_event event;
    };
    char tail[2 * PATH_MAX];
};

static bool inherit(struct image *image, const struct request *request, const struct image *parent)
{
    size_t counters = request->inherited_counters, regions = request->inherited_regions + 1;
    if (!parent || counters > parent->meanings.count || regions > parent->regions.count ||
        !array_extend(&image->meanings, counters) || !array_extend(&image->regions, regions))
        return false;
    memcpy(image->meanings.items, parent->meanings.items, counters * sizeof(int32_t));
    memcpy(image->regions.items, parent->regions.items, regions * sizeof(int32_t));
    ARRAY_EACH (unit, &parent->units)
        if (unit->first_counter < counters && !array_push(&image->units, *unit))
            return false;
    return true;
}

/* A new program starts in the region where its exec was. An instrumented one may also come from a
 * process that was never counted, and then starts where its nearest counted ancestor is. */
static bool start_afresh(struct image *image, struct history *history, int32_t origin,
                         const struct request *request, const struct image *parent)
{
    int32_t region = PROFILE_NONE;
    if (origin != PROFILE_NONE)
        region = history->states.items[origin].exec_region;
    if (origin != PROFILE_NONE && request->parent_pid == request->pid) {
        history->states.items[origin].exec = EXEC_ARRIVED;
        history_process_gone(history, origin);
    } else if (parent && STATE_REGION(parent->header.state) < parent->regions.count) {
        region = parent->regions.items[STATE_REGION(parent->header.state)];
    }
    return array_push(&image->meanings, NO_MEANING) && array_push(&image->regions, region);
}

int image_create(struct harvest *harvest, int32_t number, const struct request *request,
                 const struct image *parent, struct image **created, struct error *error)
{
    struct image *image = *created = malloc(sizeof *image);
    if (!image)
        return error_no_memory(error);
    *image = (struct image){.number = number, .fd = -1};
    if (shared_file_create(SMALLEST_SEGMENT_BYTES, &image->fd, &image->bytes, error))
        return -1;
    struct history *history = &harvest->history;
    int32_t origin = history_find_process(history, request->parent_image, request->parent_pid);
    if (!(request->type == REQUEST_SEGMENT_AFTER_FORK
              ? inherit(image, request, parent)
              : start_afresh(image, history, origin, request, parent)))
        return error_no_memory(error);
    image->process = history_add_process(history, number, request->pid, origin, request->program);
    return image->process == PROFILE_NONE ? error_no_memory(error) : 0;
}

static void forget_pieces(struct image_thread *thread)
{
    array_free(&thread->counter_pieces);
    array_free(&thread->share_pieces);
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    drain_destroy(image->drain);
    if (image->fd >= 0)
        close(image->fd);
    ARRAY_EACH (thread, &image->threads)
        forget_pieces(thread);
    array_free(&image->threads);
    array_free(&image->meanings);
    array_free(&image->units);
    array_free(&image->regions);
    free(image);
}

bool image_is_abandoned(const struct image *image)
{
    return fcntl(image->fd, F_ADD_SEALS, F_SEAL_WRITE) == 0;
}

static void release(const struct image *image, uint64_t offset, uint64_t bytes)
{
    fallocate(image->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}

/* False if the counter is not a block's. */
static bool find_block(const struct harvest *harvest, const struct image *image, uint32_t counter,
                       int32_t *meaning)
{
    if (counter == NO_COUNTER || counter >= image->meanings.count)
        return false;
    *meaning = image->meanings.items[counter];
    return *meaning != NO_MEANING &&
           counts_meaning(&harvest->counts, *meaning)->type == RECORD_BLOCK;
}

static bool meaning_of(const struct harvest *harvest, const struct image *image,
                       const struct record *record, struct meaning *meaning)
{
    *meaning = (struct meaning){.type = record->header.type, .block = NO_MEANING};
    switch (record->header.type) {
    case RECORD_BLOCK:
        meaning->place = record->block.start;
        meaning->target = record->block.target;
        meaning->size = record->header.tail_bytes;
        return record->block.after_branch == NO_COUNTER ||
               find_block(harvest, image, record->block.after_branch, &meaning->block);
    case RECORD_EDGE:
        meaning->target = record->edge.target;
        return find_block(harvest, image, record->edge.block, &meaning->block);
    case RECORD_UNITS:
        meaning->detail = (int32_t)record->units.offset;
        return find_block(harvest, image, record->units.block, &meaning->block);
    case RECORD_ROUTINE_CALLS:
    case RECORD_ROUTINE_BYTES:
        meaning->place = record->routine.entry;
        meaning->target = record->routine.returns_to;
        meaning->detail = (int32_t)record->routine.routine;
        return true;
    case RECORD_REGION_ENTRIES:
        if (record->region.region >= image->regions.count)
            return false;
        meaning->detail = image->regions.items[record->region.region];
        return meaning->detail != PROFILE_NONE;
    default:
        meaning->place = record->call.entry;
        return true;
    }
}

static int define_counter(struct harvest *harvest, struct image *image, const struct record *record,
                          struct error *error)
{
    struct meaning meaning;
    if (!meaning_of(harvest, image, record, &meaning))
        return shared_file_is_damaged(error);
    int32_t number = counts_define(&harvest->counts, meaning, record->tail);
    return number >= 0 && array_push(&image->meanings, number) ? 0 : error_no_memory(error);
}

static int define_unit(const struct harvest *harvest, struct image *image,
                       const struct record_ir_unit *record, struct error *error)
{
    struct image_unit unit = {
        image->meanings.count,
        intern_find(&harvest->unit_places, &record->description, sizeof record->description)};
    if (record->counter_count > MOST_UNIT_COUNTERS ||
        (unit.number < 0 ? record->description.module != ANONYMOUS_MODULE
                         : record->counter_count !=
                               harvest->units.items[unit.number].unit->description->counter_count))
        return shared_file_is_damaged(error);
    for (uint32_t i = 0; i < record->counter_count; i++)
        if (!array_push(&image->meanings, NO_MEANING))
            return error_no_memory(error);
    return unit.number < 0 || array_push(&image->units, unit) ? 0 : error_no_memory(error);
}

static int define_region(struct harvest *harvest, struct image *image, const struct record *record,
                         struct error *error)
{
    const pattern_list *patterns = &harvest->scope->function_regions;
    int32_t pattern = record->region.pattern;
    if (record->region.region >= image->regions.count || pattern >= (int32_t)patterns->count)
        return shared_file_is_damaged(error);
    int32_t region = history_region(&harvest->history, image->regions.items[record->region.region],
                                    pattern < 0 ? record->tail : patterns->items[pattern].text);
    return region != PROFILE_NONE && array_push(&image->regions, region) ? 0
                                                                         : error_no_memory(error);
}

/* A thread's first record is its first piece. */
static int add_piece(struct image *image, const struct record *record, struct error *error)
{
    struct image_thread fresh = {
        .row = PROFILE_NONE, .lasting_row = PROFILE_NONE, .process = PROFILE_NONE};
    if (record->piece.thread == image->threads.count && !array_push(&image->threads, fresh))
        return error_no_memory(error);
    if (record->piece.thread >= image->threads.count)
        return shared_file_is_damaged(error);
    struct image_thread *thread = &image->threads.items[record->piece.thread];
    bool is_added = record->header.type == RECORD_COUNTER_PIECE
                        ? array_push(&thread->counter_pieces, record->piece)
                        : array_push(&thread->share_pieces, record->piece);
    return is_added ? 0 : error_no_memory(error);
}

static void start_thread(struct harvest *harvest, const struct image *image,
                         struct image_thread *thread, const struct record_event *event)
{
    struct history *history = &harvest->history;
    int32_t process = history_find_process(history, image->number, event->pid);
    if (process != image->process && !harvest->follows_children)
        return;
    if (process != image->process &&
        (process == PROFILE_NONE || !history->states.items[process].live_threads))
        process = history_add_process(history, image->number, event->pid, image->process,
                                      history->profile.processes.items[image->process].program);
    if (process != PROFILE_NONE) {
        thread->process = process;
        thread->row = thread->lasting_row = history_add_thread(history, process, event->value);
    }
}

static int end_thread(struct harvest *harvest, const struct image *image,
                      struct image_thread *thread, const struct record_event *event,
                      struct error *error)
{
    struct history *history = &harvest->history;
    if (image_collect_thread(harvest, image, thread, event->state, error))
        return -1;
    ARRAY_EACH (piece, &thread->counter_pieces)
        release(image, piece->offset, piece->bytes);
    ARRAY_EACH (piece, &thread->share_pieces)
        release(image, piece->offset, piece->bytes);
    forget_pieces(thread);
    if (thread->row == PROFILE_NONE)
        return 0;
    history_event(history, thread->process, RECORD_THREAD_END, event->value, PROFILE_NONE, "");
    if (!history->states.items[thread->process].live_threads)
        history_process_gone(history, thread->process);
    thread->row = PROFILE_NONE;
    return 0;
}

static int take_event(struct harvest *harvest, struct image *image, const struct record *record,
                      struct error *error)
{
    const struct record_event *event = &record->event;
    enum record_type type = record->header.type;
    bool is_about_thread = type == RECORD_THREAD_START || type == RECORD_THREAD_END;
    if ((is_about_thread && event->thread >= image->threads.count) ||
        STATE_REGION(event->state) >= image->regions.count)
        return shared_file_is_damaged(error);
    int32_t process = history_find_process(&harvest->history, image->number, event->pid);
    if (type == RECORD_THREAD_END)
        return end_thread(harvest, image, &image->threads.items[event->thread], event, error);
    if (type == RECORD_EXEC_UNFOLLOWED && process != PROFILE_NONE)
        harvest->history.states.items[process].exec_is_off = STATE_IS_OFF(event->state);
    if (type == RECORD_THREAD_START)
        start_thread(harvest, image, &image->threads.items[event->thread], event);
    else if (type == RECORD_NOTE)
        history_note(&harvest->history, record->tail);
    else if (process != PROFILE_NONE || type == RECORD_STOPPED)
        history_event(&harvest->history, process == PROFILE_NONE ? image->process : process, type,
                      event->value, image->regions.items[STATE_REGION(event->state)], record->tail);
    return 0;
}

static int take_record(struct harvest *harvest, struct image *image, const uint8_t *bytes,
                       struct error *error)
{
    struct record record;
    const size_t body_room = offsetof(struct record, tail) - offsetof(struct record, block);
    memcpy(&record.header, bytes, sizeof record.header);
    struct record_header header = record.header;
    if (header.type > RECORD_IR_UNIT || header.body_bytes > body_room ||
        header.tail_bytes >= sizeof record.tail)
        return shared_file_is_damaged(error);
    memset(&record.block, 0, body_room);
    memcpy(&record.block, bytes + sizeof header, header.body_bytes);
    *(char *)mempcpy(record.tail, bytes + sizeof header + header.body_bytes, header.tail_bytes) =
        '\0';

    if (header.type <= RECORD_CALL_ARRIVES)
        return define_counter(harvest, image, &record, error);
    if (header.type == RECORD_IR_UNIT)
        return define_unit(harvest, image, &record.unit, error);
    if (header.type == RECORD_REGION)
        return define_region(harvest, image, &record, error);
    if (header.type == RECORD_COUNTER_PIECE || header.type == RECORD_SHARE_PIECE)
        return add_piece(image, &record, error);
    return take_event(harvest, image, &record, error);
}

/* Takes the whole records in the next chunk of the log. */
static int read_chunk(struct harvest *harvest, struct image *image, uint8_t *chunk,
                      struct error *error)
{
    uint64_t left = image->header.log_bytes - image->log_read;
    ssize_t size = pread(image->fd, chunk, left < LOG_CHUNK_BYTES ? left : LOG_CHUNK_BYTES,
                         SEGMENT_LOG_OFFSET + image->log_read);
    ssize_t at = 0;
    for (struct record_header header; size - at >= (ssize_t)sizeof header;
         at += record_bytes(header)) {
        memcpy(&header, chunk + at, sizeof header);
        if (record_bytes(header) > (uint64_t)(size - at))
            break;
        if (take_record(harvest, image, chunk + at, error))
            return -1;
    }
    image->log_read += at;
    return at ? 0 : shared_file_is_damaged(error);
}

/* The kernel may copy byte by byte, so a length that is changing is read until it holds still. */
static int read_header(struct history *history, struct image *image)
{
    struct segment_header first, header;
    do {
        if (pread(image->fd, &first, sizeof first, 0) != sizeof first ||
            pread(image->fd, &header, sizeof header, 0) != sizeof header)
            return -1;
    } while (first.log_bytes != header.log_bytes);
    history->lost_children += header.lost_children - image->header.lost_children;
    history->lost_modules += header.lost_modules - image->header.lost_modules;
    image->header = header;
    return 0;
}

int image_read_log(struct harvest *harvest, struct image *image, struct error *error)
{
    if (read_header(&harvest->history, image))
        return error_system(error, errno, "cannot read the program's counters");
    uint64_t released = image->log_read / SEGMENT_PAGE * SEGMENT_PAGE;
    uint8_t *chunk = NULL;
    int result = 0;
    while (result == 0 && image->log_read < image->header.log_bytes)
        result = chunk || (chunk = malloc(LOG_CHUNK_BYTES))
                     ? read_chunk(harvest, image, chunk, error)
                     : error_no_memory(error);
    free(chunk);
    release(image, SEGMENT_LOG_OFFSET + released,
            image->log_read / SEGMENT_PAGE * SEGMENT_PAGE - released);
    return result == 0 && harvest->history.is_out_of_memory ? error_no_memory(error) : result;
}

void image_end_processes(struct harvest *harvest, const struct image *image)
{
    history_process_gone(&harvest->history, image->process);
    ARRAY_EACH (thread, &image->threads)
        if (thread->process != PROFILE_NONE)
            history_process_gone(&harvest->history, thread->process);
}
