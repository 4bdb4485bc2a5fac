/* Spells a stream's pieces out as a plain list. */
#include "kit/stream.h"

static struct kit_item *add_item(struct kit_stream *stream, enum kit_item_kind kind, uint64_t time,
                                 uint32_t instruction)
{
    struct kit_item *item = array_extend(&stream->items, 1);
    assert_non_null(item);
    item->kind = kind;
    item->piece = stream->listed_pieces;
    item->thread = stream->pieces.items[item->piece].thread;
    item->time = time;
    item->instruction = instruction;
    return item;
}

static void add_instruction(struct kit_stream *stream, uint64_t time, uint32_t block,
                            uint32_t place)
{
    struct kit_item *item =
        add_item(stream, ITEM_INSTRUCTION, time, kit_instruction(stream, block, place));
    item->block = block;
    item->place = place;
}

static struct kit_item *add_access(struct kit_stream *stream, uint64_t time, uint64_t address,
                                   uint32_t shape, uint32_t site, uint32_t index)
{
    struct kit_item *item =
        add_item(stream, ITEM_ACCESS, time, stream->sites.items[site].instruction);
    item->address = address;
    item->shape = shape;
    item->site = site;
    item->index = index;
    return item;
}

/* How much of each of a stretch's lists is spelled out. */
struct cursor {
    const struct trace_stretch *stretch;
    uint32_t access, hole, extra, notice, transfer;
};

static void list_before_instruction(struct kit_stream *stream, struct cursor *at, uint32_t offset)
{
    const struct trace_stretch *stretch = at->stretch;
    uint64_t time = stretch->origin + offset;
    while (at->access < stretch->access_count && stretch->times[at->access] == offset) {
        uint32_t i = at->access++;
        struct kit_item *item = add_access(stream, time, stretch->addresses[i], stretch->shapes[i],
                                           stretch->sites[i], i);
        if (item->shape & SHAPE_HOLES)
            item->active = stretch->holes[at->hole++].active;
    }
    while (at->extra < stretch->extra_count && stretch->extras[at->extra].time == offset)
        add_item(stream, ITEM_EXTRA, time, TRACE_NONE)->extra = stretch->extras[at->extra++].work;
}

static void list_after_instruction(struct kit_stream *stream, struct cursor *at, uint32_t offset)
{
    const struct trace_stretch *stretch = at->stretch;
    uint64_t time = stretch->origin + offset;
    while (at->notice < stretch->notice_count && stretch->notices[at->notice].time == offset)
        add_item(stream, ITEM_NOTICE, time, TRACE_NONE)->notice = stretch->notices[at->notice++];
    while (at->transfer < stretch->transfer_count &&
           stretch->transfers[at->transfer].time == offset) {
        const struct trace_transfer *transfer = &stretch->transfers[at->transfer++];
        add_item(stream, ITEM_TRANSFER, time, transfer->instruction)->transfer = *transfer;
    }
}

static void list_stretch(struct kit_stream *stream, const struct trace_stretch *stretch)
{
    struct cursor at = {.stretch = stretch};
    uint32_t offset = stretch->start;
    list_after_instruction(stream, &at, offset);
    for (uint32_t s = 0; s < stretch->step_count; s++) {
        for (uint32_t place = 1; offset < stretch->steps[s].time; place++) {
            list_before_instruction(stream, &at, ++offset);
            add_instruction(stream, stretch->origin + offset, stretch->steps[s].block, place);
            list_after_instruction(stream, &at, offset);
        }
    }
    list_before_instruction(stream, &at, offset + 1);
    /* Anything left over was added out of order. */
    assert_int_equal(at.access, stretch->access_count);
    assert_int_equal(at.extra, stretch->extra_count);
}

static void list_iteration(struct kit_stream *stream, const struct trace_loop *loop, uint32_t i)
{
    uint64_t start = loop->start + (uint64_t)i * loop->period;
    uint32_t l = 0;
    for (uint32_t place = 1; place == 1 || place <= loop->period; place++) {
        for (; l < loop->lane_count && loop->lanes[l].time == place; l++) {
            const struct trace_lane *lane = &loop->lanes[l];
            add_access(stream, start + place, lane->address + i * (uint64_t)lane->stride,
                       lane->shape, lane->site, i * loop->lane_count + l);
        }
        if (loop->period)
            add_instruction(stream, start + place, loop->block, place);
        else
            add_item(stream, ITEM_EXTRA, start + place, TRACE_NONE)->extra = loop->work;
    }
    assert_int_equal(l, loop->lane_count);
}

const kit_item_list *kit_items(struct kit_stream *stream)
{
    for (size_t count = kit_piece_count(stream); stream->listed_pieces < count;
         stream->listed_pieces++) {
        const struct kit_piece *piece = &stream->pieces.items[stream->listed_pieces];
        if (piece->kind == PIECE_STRETCH)
            list_stretch(stream, &piece->stretch);
        else if (piece->kind == PIECE_EVENT)
            add_item(stream, ITEM_EVENT, piece->event.time, TRACE_NONE)->event = piece->event;
        else
            for (uint32_t i = 0; i < piece->loop.iterations; i++)
                list_iteration(stream, &piece->loop, i);
    }
    return &stream->items;
}
