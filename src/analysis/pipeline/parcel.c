/* A record is a header, one of the stream's structs, and the lists to which that points. */
#include "analysis/pipeline/parcel.h"

#include <string.h>

#include "analysis/pipeline.h"

enum record_kind { HOLDS_STRETCH, HOLDS_LOOP, HOLDS_EVENT, HOLDS_GROWTH };

struct header {
    uint32_t kind, bytes;
};

_Static_assert(sizeof(struct header) + sizeof(struct trace_stretch) +
                       (STRETCH_MAX + TRACE_OVERREAD) *
                           (sizeof(uint64_t) + 3 * sizeof(uint32_t) + sizeof(struct trace_step) +
                            sizeof(struct trace_transfer)) +
                       2 * DRAFT_RARE_FULL *
                           (sizeof(struct trace_holes) + sizeof(struct trace_extra) +
                            sizeof(struct trace_notice)) <=
                   PARCEL_SPARE_BYTES,
               "a parcel that is not full has room for any stretch");

enum { SHORT_COPY = 32 };

static inline void *put(char **end, const void *items, size_t bytes)
{
    void *copy = *end;
    if (bytes)
        memcpy(copy, items, bytes);
    *end += (bytes + 7) & ~(size_t)7;
    return copy;
}

/* For lists that can be read past their end. Between two loops they are only a few items long. */
static inline void *put_padded(char **end, const void *items, size_t bytes)
{
    if (bytes > SHORT_COPY)
        return put(end, items, bytes);
    void *copy = memcpy(*end, items, SHORT_COPY);
    *end += (bytes + 7) & ~(size_t)7;
    return copy;
}

static char *open_record(struct parcel *parcel)
{
    return parcel->data + parcel->bytes + sizeof(struct header);
}

static void close_record(struct parcel *parcel, enum record_kind kind, const char *end)
{
    char *start = parcel->data + parcel->bytes;
    *(struct header *)start = (struct header){kind, end - start};
    parcel->bytes = end - parcel->data;
}

void parcel_add_stretch(struct parcel *parcel, const struct trace_stretch *stretch)
{
    char *end = open_record(parcel);
    struct trace_stretch *copy = put(&end, stretch, sizeof *stretch);
    size_t accesses = stretch->access_count;
    copy->addresses = put_padded(&end, stretch->addresses, accesses * sizeof *copy->addresses);
    copy->shapes = put_padded(&end, stretch->shapes, accesses * sizeof *copy->shapes);
    copy->sites = put_padded(&end, stretch->sites, accesses * sizeof *copy->sites);
    copy->times = put_padded(&end, stretch->times, accesses * sizeof *copy->times);
    copy->steps = put_padded(&end, stretch->steps, stretch->step_count * sizeof *copy->steps);
    copy->holes = put(&end, stretch->holes, stretch->hole_count * sizeof *copy->holes);
    copy->transfers =
        put(&end, stretch->transfers, stretch->transfer_count * sizeof *copy->transfers);
    copy->extras = put(&end, stretch->extras, stretch->extra_count * sizeof *copy->extras);
    copy->notices = put(&end, stretch->notices, stretch->notice_count * sizeof *copy->notices);
    close_record(parcel, HOLDS_STRETCH, end);
}

void parcel_add_loop(struct parcel *parcel, const struct trace_loop *loop)
{
    char *end = open_record(parcel);
    struct trace_loop *copy = put(&end, loop, sizeof *loop);
    copy->lanes = put(&end, loop->lanes, loop->lane_count * sizeof *loop->lanes);
    close_record(parcel, HOLDS_LOOP, end);
    parcel->loop_accesses += loop->iterations * loop->lane_count;
}

void parcel_add_event(struct parcel *parcel, const struct trace_event *event)
{
    char *end = open_record(parcel);
    put(&end, event, sizeof *event);
    close_record(parcel, HOLDS_EVENT, end);
}

void parcel_add_growth(struct parcel *parcel, const struct growth *growth)
{
    char *end = open_record(parcel);
    put(&end, growth, sizeof *growth);
    close_record(parcel, HOLDS_GROWTH, end);
}

void parcel_deliver(const struct parcel *parcel, struct team *team)
{
    const char *at = parcel->data, *end = at + parcel->bytes;
    while (at < end) {
        const struct header *header = (const struct header *)at;
        const void *body = header + 1;
        at += header->bytes;
        if (header->kind == HOLDS_STRETCH)
            team_take_stretch(team, body);
        else if (header->kind == HOLDS_LOOP)
            team_take_loop(team, body);
        else if (header->kind == HOLDS_EVENT)
            team_take_event(team, body);
        else
            team_grow(team, body);
    }
}
