/* What instrumented code can ask of the leading copy of the run time. */
#include "ir/runtime/runtime.h"

enum { MOST_LENT_UNITS = 32 };

/* To instrumented code that a visit has called: see process.c. */
static struct {
    struct sonde_ir_unit *units[MOST_LENT_UNITS];
    struct sonde_ir_thread *view, old_view; /* another copy's */
    size_t unit_count;
    void *counters;
    struct sonde_ir_ring ring;
} loans;

static void rewind_scratch(struct sonde_ir_ring *ring, char *scratch)
{
    ring->cursor = scratch;
    ring->limit = scratch + 2 * SONDE_IR_MAX_RECORD_BYTES;
}

static void lend(struct sonde_ir_thread *view, struct sonde_ir_unit *unit)
{
    if (!loans.counters)
        loans.counters = memory_map(NULL, piece_bytes_within(INT64_MAX), -1, 0);
    if (!unit->counters && loans.unit_count < MOST_LENT_UNITS) {
        loans.units[loans.unit_count++] = unit;
        unit->counters = SONDE_IR_READY;
    }
    if (view != &sonde_ir_thread && !loans.view) {
        loans.view = view;
        loans.old_view = *view;
    }
    *view = (struct sonde_ir_thread){(uintptr_t)loans.counters + SONDE_IR_READY, 0, &loans.ring};
}

void services_take_back_loans(void)
{
    for (; loans.unit_count; loans.unit_count--)
        if (!loans.units[loans.unit_count - 1]->spare[UNIT_IS_REGISTERED])
            loans.units[loans.unit_count - 1]->counters = 0;
    if (loans.view)
        *loans.view = loans.old_view;
    loans.view = NULL;
}

/* A visit has this copy's view in its keeping. */
static void refresh_view(struct visit *visit, struct sonde_ir_thread *view)
{
    thread_fill_view(thread_present(), view == &sonde_ir_thread ? &visit->view
                                       : view == loans.view     ? &loans.old_view
                                                                : view);
}

/* The loader's lock is taken first, as by a constructor that comes here. */
static void serve_enter(struct sonde_ir_thread *view, struct sonde_ir_unit *unit,
                        bool has_categorizer)
{
    struct visit visit;
    if (own.is_visiting) {
        lend(view, unit);
        return;
    }
    bool is_new = !__atomic_load_n(&unit->spare[UNIT_IS_REGISTERED], __ATOMIC_ACQUIRE);
    struct unit_origin origin = is_new ? module_holding(unit) : (struct unit_origin){0};
    visit_begin(&visit);
    if (!runtime.has_started)
        process_start(unit);
    thread_present();
    if (is_new && !unit->spare[UNIT_IS_REGISTERED])
        unit_register(unit, origin, has_categorizer);
    refresh_view(&visit, view);
    visit_end(&visit);
}

/* When nobody reads any more, functions that are entered from now on only count. */
static void serve_make_room(struct sonde_ir_thread *view)
{
    struct visit visit;
    if (view->ring == &loans.ring) {
        rewind_scratch(&loans.ring, loans.counters);
    } else if (!own.thread->head) {
        rewind_scratch(own.thread->ring, own.thread->scratch[0]);
    } else if (visit_begin(&visit)) {
        ring_make_room(own.thread);
        if (stream_is_done() && runtime.orders.stops_program)
            process_stop_after_slice();
        refresh_view(&visit, view);
        visit_end(&visit);
    } else {
        ring_make_room(own.thread);
    }
}

static void serve_notice(const struct message_ir_object *object)
{
    struct visit visit;
    if (!runtime.orders.wants_notices || !stream_is_read() || !visit_begin(&visit))
        return;
    stream_tell(MESSAGE_IR_OBJECT, thread_present(), object, sizeof *object, "");
    visit_end(&visit);
}

static void change_category(struct thread *thread, const char *tag)
{
    struct visit visit;
    if (!visit_begin(&visit))
        return;
    size_t length = tag ? strnlen(tag, MAX_CATEGORY_BYTES) : 0;
    memcpy(thread->category, tag ? tag : "", length);
    thread->category[length] = '\0';
    thread->has_category = tag;
    stream_tell_notice((struct message_notice){.kind = NOTICE_CATEGORY, .bytes = tag != NULL},
                       thread->category);
    visit_end(&visit);
}

static void serve_poll(categorizer *categorize)
{
    struct thread *thread = own.thread;
    categorize = categorize ? categorize : bf_categorize_counters;
    if (!categorize || own.is_polling || own.is_visiting || !thread)
        return;
    int saved_errno = errno;
    own.is_polling = true;
    const char *tag = categorize();
    if (tag ? !thread->has_category || strncmp(tag, thread->category, MAX_CATEGORY_BYTES) != 0
            : thread->has_category)
        change_category(thread, tag);
    own.is_polling = false;
    errno = saved_errno;
}

static void take_marker(enum marker marker, const char *name, size_t length, const uint64_t *range)
{
    static char text[MAX_NAME_BYTES + 1];
    length = name ? strnlen(name, length < MAX_NAME_BYTES ? length : MAX_NAME_BYTES) : 0;
    memcpy(text, name ? name : "", length);
    text[length] = '\0';
    thread_present();
    if (marker == MARKER_TAG)
        stream_tell_notice(
            (struct message_notice){.kind = NOTICE_TAG, .address = range[0], .bytes = range[1]},
            text);
    else
        regions_take_marker(marker, text);
}

static bool serve_marker(unsigned long marker, const char *name, size_t length,
                         const uint64_t *range)
{
    struct visit visit;
    if (!runtime.has_started || runtime.image == NO_IMAGE || marker > MARKER_TAG)
        return false;
    bool lacks_name = !name && (marker == MARKER_BEGIN || marker == MARKER_END);
    if (marker != MARKER_PROBE && !lacks_name && visit_begin(&visit)) {
        take_marker(marker, name, length, range);
        visit_end(&visit);
    }
    return true;
}

const struct services *services_of_this_copy(void)
{
    static const struct services services = {
        .version = SERVICES_VERSION,
        .enter = serve_enter,
        .make_room = serve_make_room,
        .notice = serve_notice,
        .poll = serve_poll,
        .marker = serve_marker,
        .exits = process_exits,
        .execs = process_execs,
        .shield = handlers_shield,
        .shielded = SHIELDED,
        .divert = handlers_divert,
        .spoilt = handlers_note_spoilt_record,
        .fork_begins = forks_begin,
        .fork_ends = forks_end,
    };
    return &services;
}
