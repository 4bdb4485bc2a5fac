/* Builds a stream: its code tables and its pieces. */
#include "kit/stream.h"

/* Leaves room in a stretch for one more step's accesses. */
enum { FULL_STRETCH = STRETCH_MAX - 256 };

struct kit_stream *kit_create(void)
{
    struct kit_stream *stream = calloc(1, sizeof *stream);
    assert_non_null(stream);
    stream->touch_block = TRACE_NONE;
    kit_thread(stream, 0);
    return stream;
}

static void free_lists(struct kit_lists *lists)
{
    void *arrays[] = {lists->addresses.items, lists->shapes.items, lists->sites.items,
                      lists->times.items,     lists->holes.items,  lists->steps.items,
                      lists->transfers.items, lists->extras.items, lists->notices.items,
                      lists->lanes.items};
    for (size_t i = 0; i < LENGTH_OF(arrays); i++)
        free(arrays[i]);
}

void kit_destroy(struct kit_stream *stream)
{
    ARRAY_EACH (piece, &stream->pieces)
        free_lists(&piece->lists);
    free_lists(&stream->open);
    array_free(&stream->instructions);
    array_free(&stream->sites);
    array_free(&stream->blocks);
    array_free(&stream->block_work);
    array_free(&stream->members);
    array_free(&stream->function_instructions);
    array_free(&stream->site_numbers);
    array_free(&stream->pieces);
    array_free(&stream->items);
    free(stream);
}

const struct trace_code *kit_code(const struct kit_stream *stream)
{
    return &stream->code;
}

struct trace_sizes kit_sizes(const struct kit_stream *stream)
{
    return (struct trace_sizes){stream->instructions.count, stream->sites.count,
                                stream->blocks.count, stream->function_instructions.count};
}

uint64_t kit_time(const struct kit_stream *stream)
{
    return stream->time;
}

size_t kit_piece_count(struct kit_stream *stream)
{
    kit_cut(stream);
    return stream->pieces.count;
}

static void publish_code(struct kit_stream *stream)
{
    stream->code = (struct trace_code){
        stream->instructions.items, stream->sites.items,      stream->blocks.items,
        stream->members.items,      stream->block_work.items, stream->function_instructions.items};
}

/* Made up, and so unrelated to the accesses of the block's runs. */
static struct trace_work work_of_block(uint64_t address, uint32_t count)
{
    uint64_t loads = (address + count) % 4, stores = address / 4 % 3;
    return (struct trace_work){address % 5 * count, loads, stores, loads * 8, stores * 4};
}

static uint32_t add_block(struct kit_stream *stream, uint32_t first, uint32_t count)
{
    const struct trace_instruction *head = &stream->instructions.items[first];
    const struct trace_instruction *last = head + count - 1;
    KIT_PUSH(&stream->blocks,
             (struct trace_block){
                 .address = head->address,
                 .bytes = last->address - head->address + (last->length ? last->length : 1),
                 .instruction_count = count,
                 .first_member = stream->members.count,
                 .function = head->function,
                 .flow = last->flow,
                 .is_entry = head->is_entry,
             });
    KIT_PUSH(&stream->block_work, work_of_block(head->address, count));
    for (uint32_t i = 0; i < count; i++)
        KIT_PUSH(&stream->members, first + i);
    publish_code(stream);
    return stream->blocks.count - 1;
}

uint32_t kit_block(struct kit_stream *stream, uint64_t address, uint32_t count, uint8_t length,
                   uint32_t function, enum isa_flow flow)
{
    uint32_t first = stream->instructions.count;
    bool is_new_function = function == stream->function_instructions.count;
    assert_true(count > 0 && function <= stream->function_instructions.count);
    if (is_new_function)
        KIT_PUSH(&stream->function_instructions, first);
    for (uint32_t i = 0; i < count; i++, address += length ? length : 1) {
        KIT_PUSH(&stream->instructions, (struct trace_instruction){
                                            .address = address,
                                            .place = {ANONYMOUS_MODULE, address},
                                            .length = length,
                                            .flow = i == count - 1 ? flow : FLOW_NEXT,
                                            .is_entry = is_new_function && i == 0,
                                            .function = function,
                                        });
        KIT_PUSH(&stream->site_numbers, TRACE_NONE);
        KIT_PUSH(&stream->site_numbers, TRACE_NONE);
    }
    return add_block(stream, first, count);
}

uint32_t kit_instruction(const struct kit_stream *stream, uint32_t block, uint32_t place)
{
    assert_in_range(place, 1, stream->blocks.items[block].instruction_count);
    return stream->members.items[stream->blocks.items[block].first_member + place - 1];
}

uint32_t kit_part_of_block(struct kit_stream *stream, uint32_t block, uint32_t first,
                           uint32_t count)
{
    assert_in_range(first + count, 1, stream->blocks.items[block].instruction_count);
    return add_block(stream, kit_instruction(stream, block, first + 1), count);
}

uint32_t kit_site(struct kit_stream *stream, uint32_t block, uint32_t place, bool is_store)
{
    uint32_t instruction = kit_instruction(stream, block, place);
    uint32_t *site = &stream->site_numbers.items[2 * instruction + is_store];
    if (*site == TRACE_NONE) {
        *site = stream->sites.count;
        KIT_PUSH(&stream->sites, (struct trace_site){instruction, is_store});
        publish_code(stream);
    }
    return *site;
}

static uint32_t offset_now(const struct kit_stream *stream)
{
    return stream->time - stream->origin;
}

static void add_piece(struct kit_stream *stream, struct kit_piece piece)
{
    piece.thread = stream->thread;
    piece.end_time = stream->time;
    piece.sizes = kit_sizes(stream);
    piece.member_count = stream->members.count;
    KIT_PUSH(&stream->pieces, piece);
    /* Not every stretch starts at offset 0. */
    uint64_t start = stream->pieces.count % 3 * 37;
    stream->start_time = stream->time;
    stream->origin = stream->time - (start <= stream->time ? start : 0);
}

/* What lies past the ends of the lists may be read, but must not be believed. */
static void add_rubbish(struct kit_lists *lists)
{
    for (uint64_t i = 0, state = lists->addresses.count; i < TRACE_OVERREAD; i++) {
        KIT_PUSH(&lists->addresses, kit_next(&state));
        KIT_PUSH(&lists->shapes, kit_next(&state));
        KIT_PUSH(&lists->sites, kit_next(&state));
        KIT_PUSH(&lists->times, kit_next(&state));
        KIT_PUSH(&lists->steps, (struct trace_step){kit_next(&state), i});
    }
}

void kit_cut(struct kit_stream *stream)
{
    struct kit_lists *lists = &stream->open;
    struct trace_stretch stretch = {
        .origin = stream->origin,
        .start = stream->start_time - stream->origin,
        .end = offset_now(stream),
        .access_count = lists->addresses.count,
        .hole_count = lists->holes.count,
        .step_count = lists->steps.count,
        .transfer_count = lists->transfers.count,
        .extra_count = lists->extras.count,
        .notice_count = lists->notices.count,
    };
    if (!stretch.access_count && !stretch.step_count && !stretch.transfer_count &&
        !stretch.extra_count && !stretch.notice_count)
        return;
    assert_true(stretch.access_count <= STRETCH_MAX);
    add_rubbish(lists);
    stretch.addresses = lists->addresses.items;
    stretch.shapes = lists->shapes.items;
    stretch.sites = lists->sites.items;
    stretch.times = lists->times.items;
    stretch.holes = lists->holes.items;
    stretch.steps = lists->steps.items;
    stretch.transfers = lists->transfers.items;
    stretch.extras = lists->extras.items;
    stretch.notices = lists->notices.items;
    add_piece(stream,
              (struct kit_piece){.kind = PIECE_STRETCH, .stretch = stretch, .lists = *lists});
    *lists = (struct kit_lists){0};
}

void kit_access(struct kit_stream *stream, uint32_t block, uint32_t place, uint64_t address,
                uint32_t shape)
{
    assert_true(shape_size(shape) > 0 && address + (shape_size(shape) - 1) >= address);
    uint32_t site = kit_site(stream, block, place, shape & SHAPE_STORE);
    KIT_PUSH(&stream->open.addresses, address);
    KIT_PUSH(&stream->open.shapes, shape);
    KIT_PUSH(&stream->open.sites, site);
    KIT_PUSH(&stream->open.times, offset_now(stream) + place);
}

void kit_masked_access(struct kit_stream *stream, uint32_t block, uint32_t place, uint64_t address,
                       uint64_t active, uint32_t flags)
{
    assert_true(active != 0);
    address += __builtin_ctzll(active);
    active >>= __builtin_ctzll(active);
    if (active & (active + 1)) {
        flags |= SHAPE_HOLES;
        KIT_PUSH(&stream->open.holes, (struct trace_holes){active, stream->open.addresses.count});
    }
    kit_access(stream, block, place, address,
               (64 - __builtin_clzll(active)) | SHAPE_MASKED | flags);
}

void kit_extra(struct kit_stream *stream, uint32_t place, struct trace_work work)
{
    KIT_PUSH(&stream->open.extras, (struct trace_extra){work, .time = offset_now(stream) + place});
}

void kit_step(struct kit_stream *stream, uint32_t block)
{
    stream->time += stream->blocks.items[block].instruction_count;
    KIT_PUSH(&stream->open.steps, (struct trace_step){block, offset_now(stream)});
    if (stream->open.addresses.count >= FULL_STRETCH || stream->open.steps.count >= FULL_STRETCH)
        kit_cut(stream);
}

void kit_touch(struct kit_stream *stream, uint64_t address, uint32_t shape)
{
    if (stream->touch_block == TRACE_NONE)
        stream->touch_block = kit_block(stream, 0x1000, 1, 4, 0, FLOW_NEXT);
    kit_access(stream, stream->touch_block, 1, address, shape);
    kit_step(stream, stream->touch_block);
}

void kit_transfer(struct kit_stream *stream, enum transfer_kind kind, uint32_t instruction,
                  uint64_t sp)
{
    KIT_PUSH(&stream->open.transfers,
             (struct trace_transfer){sp, offset_now(stream), instruction, kind});
}

void kit_notice(struct kit_stream *stream, struct trace_notice notice)
{
    notice.time = offset_now(stream);
    KIT_PUSH(&stream->open.notices, notice);
}

static struct trace_work work_of_lanes(const struct trace_lane *lanes, uint32_t lane_count)
{
    struct trace_work work = {0};
    for (uint32_t l = 0; l < lane_count; l++) {
        bool is_store = lanes[l].shape & SHAPE_STORE;
        *(is_store ? &work.stores : &work.loads) += 1;
        *(is_store ? &work.bytes_stored : &work.bytes_loaded) += shape_size(lanes[l].shape);
    }
    return work;
}

void kit_loop(struct kit_stream *stream, uint32_t block, uint32_t iterations,
              const struct trace_lane *lanes, uint32_t lane_count)
{
    assert_in_range(iterations, 1, LOOP_MAX_ITERATIONS);
    assert_true(lane_count <= LOOP_MAX_LANES && iterations * lane_count <= LOOP_MAX_ACCESSES);
    kit_cut(stream);
    struct kit_piece piece = {.kind = PIECE_LOOP};
    for (uint32_t l = 0; l < lane_count; l++)
        KIT_PUSH(&piece.lists.lanes, lanes[l]);
    bool is_rep = block == TRACE_NONE;
    piece.loop = (struct trace_loop){
        .start = stream->time,
        .block = block,
        .period = is_rep ? 0 : stream->blocks.items[block].instruction_count,
        .iterations = iterations,
        .lane_count = lane_count,
        .lanes = piece.lists.lanes.items,
        .work = is_rep ? work_of_lanes(lanes, lane_count) : stream->block_work.items[block],
    };
    stream->time += (uint64_t)iterations * piece.loop.period;
    add_piece(stream, piece);
}

static void add_event(struct kit_stream *stream, enum event_kind kind, int32_t phase)
{
    kit_cut(stream);
    add_piece(stream, (struct kit_piece){.kind = PIECE_EVENT,
                                         .event = {kind, stream->time, stream->thread, phase}});
}

void kit_thread(struct kit_stream *stream, uint32_t thread)
{
    kit_cut(stream);
    stream->thread = thread;
    add_event(stream, EVENT_THREAD, 0);
}

void kit_end_thread(struct kit_stream *stream)
{
    add_event(stream, EVENT_THREAD_END, 0);
}

void kit_slice(struct kit_stream *stream, uint64_t time)
{
    kit_cut(stream);
    stream->time = time;
    add_event(stream, EVENT_SLICE, 0);
}

void kit_interval(struct kit_stream *stream, int32_t phase)
{
    add_event(stream, EVENT_INTERVAL, phase);
}
