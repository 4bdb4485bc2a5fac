/* Makes up a program of a few functions, and a run of it. Addresses keep returning to a few areas
 * and to recent addresses, so that reuse, conflicts and overlaps are common. */
#include "kit/stream.h"

enum { MOST_THREADS = 6, MOST_FUNCTIONS = 12, FUNCTION_BLOCKS = 8, MOST_DEPTH = 24, RECENT = 16 };
enum { FRAME_BYTES = 48 };

struct position {
    uint32_t function, block; /* the block counts within the function */
};

struct thread {
    struct position at, returns[MOST_DEPTH];
    uint32_t depth;
    bool has_ended;
};

struct maker {
    struct kit_stream *stream;
    uint64_t state;
    unsigned features;
    uint64_t data_bytes, recent[RECENT];
    uint32_t loop_percent, odd_percent, cut_every, thread_limit;
    uint64_t made; /* instructions and accesses */

    uint32_t first_blocks[MOST_FUNCTIONS], function_count;
    struct thread threads[MOST_THREADS];
    uint32_t thread_count;
};

/* SplitMix64 */
uint64_t kit_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t kit_below(uint64_t *state, uint64_t limit)
{
    return limit ? kit_next(state) % limit : 0;
}

static uint64_t below(struct maker *maker, uint64_t limit)
{
    return kit_below(&maker->state, limit);
}

static bool chance(struct maker *maker, unsigned percent)
{
    return below(maker, 100) < percent;
}

static bool wants(struct maker *maker, enum kit_feature feature, unsigned percent)
{
    return (maker->features & feature) && chance(maker, percent);
}

#define ONE_OF(maker, ...)                                                                         \
    ((const int64_t[]){__VA_ARGS__}[below(maker, LENGTH_OF(((const int64_t[]){__VA_ARGS__})))])

/* A function starts shortly before the end of a page, and its last block returns. */
static uint32_t add_function(struct maker *maker)
{
    uint32_t function = maker->function_count++;
    uint64_t base = function % 3 ? 0x400000 : 0x7f0000000000;
    uint64_t address = base + (function + 1) * 0x3000 - below(maker, 200);
    maker->first_blocks[function] = maker->stream->blocks.count;
    for (uint32_t b = 0; b < FUNCTION_BLOCKS; b++) {
        enum isa_flow flow = ONE_OF(maker, FLOW_NEXT, FLOW_BRANCH, FLOW_BRANCH, FLOW_JUMP);
        if (wants(maker, KIT_CALLS, 25))
            flow = ONE_OF(maker, FLOW_CALL, FLOW_INDIRECT_CALL);
        if (b == FUNCTION_BLOCKS - 1)
            flow = maker->features & KIT_CALLS ? FLOW_RETURN : FLOW_JUMP;
        uint32_t count = 1 + below(maker, chance(maker, 10) ? 40 : 8);
        uint32_t block = kit_block(maker->stream, address, count, below(maker, 16), function, flow);
        address += maker->stream->blocks.items[block].bytes;
    }
    return function;
}

static struct position any_entry(struct maker *maker)
{
    bool is_new = maker->function_count < MOST_FUNCTIONS && chance(maker, 10);
    return (struct position){is_new ? add_function(maker) : below(maker, maker->function_count), 0};
}

static uint32_t any_size(struct maker *maker)
{
    if (!chance(maker, maker->odd_percent))
        return ONE_OF(maker, 1, 2, 4, 4, 8, 8, 8, 8, 16, 32, 64);
    if (wants(maker, KIT_LARGE_ACCESSES, 3))
        return chance(maker, 2) ? SHAPE_SIZE - below(maker, 2) * below(maker, 60000)
                                : 65 + below(maker, 600);
    return 1 + below(maker, 64);
}

static uint64_t any_address(struct maker *maker, uint32_t size)
{
    uint64_t offset = below(maker, maker->data_bytes), address;
    if (chance(maker, 50))
        address = maker->recent[below(maker, RECENT)] + ONE_OF(maker, 0, 0, 8, -8, 64, 4096);
    else if (wants(maker, KIT_EDGE_ADDRESSES, 15))
        address = (chance(maker, 20) ? offset % 70 : offset) ^ ONE_OF(maker, 0, -1);
    else
        address = ONE_OF(maker, 0x10000000, 0x10000000, 0xffffff00, 0x7ffe00000000) + offset;
    if (!chance(maker, maker->odd_percent))
        address &= -(uint64_t)(size & -size);
    if (address + (size - 1) < address)
        address = -(uint64_t)size;
    return maker->recent[below(maker, RECENT)] = address;
}

static uint32_t store_flags(struct maker *maker)
{
    return SHAPE_STORE | (wants(maker, KIT_NON_TEMPORAL, 8) ? SHAPE_NON_TEMPORAL : 0);
}

static void add_access(struct maker *maker, uint32_t block, uint32_t place, uint32_t flags)
{
    if (wants(maker, KIT_MASKS, 4)) {
        uint64_t active = chance(maker, 30)   ? UINT64_MAX >> below(maker, 64)
                          : chance(maker, 50) ? kit_next(&maker->state) | 1
                                              : 1 | 1ULL << below(maker, 64);
        kit_masked_access(maker->stream, block, place, any_address(maker, 64), active, flags);
    } else {
        uint32_t size = any_size(maker);
        kit_access(maker->stream, block, place, any_address(maker, size), size | flags);
    }
    maker->made++;
}

static void add_gather(struct maker *maker, uint32_t block, uint32_t place)
{
    uint32_t size = ONE_OF(maker, 4, 8), lanes = 1 + below(maker, 8);
    uint32_t shape = size | SHAPE_LANE | ONE_OF(maker, 0, SHAPE_STORE);
    for (uint32_t l = 0; l < lanes; l++)
        kit_access(maker->stream, block, place, any_address(maker, size), shape);
    kit_extra(maker->stream, place,
              shape & SHAPE_STORE
                  ? (struct trace_work){.stores = lanes, .bytes_stored = lanes * size}
                  : (struct trace_work){.loads = lanes, .bytes_loaded = lanes * size});
    maker->made += lanes;
}

/* Of the places from `first` to `last`. */
static void add_accesses(struct maker *maker, uint32_t block, uint32_t first, uint32_t last)
{
    for (uint32_t place = first; place <= last; place++) {
        if (chance(maker, 1)) {
            add_gather(maker, block, place);
            continue;
        }
        if (chance(maker, 40))
            add_access(maker, block, place, 0);
        if (chance(maker, 20))
            add_access(maker, block, place, store_flags(maker));
    }
}

static bool lane_wraps(const struct trace_lane *lane, uint32_t iterations)
{
    __int128 last = lane->address + (__int128)lane->stride * (iterations - 1);
    __int128 highest = last > lane->address ? last : lane->address;
    return last < 0 || highest + shape_size(lane->shape) - 1 > UINT64_MAX;
}

static int64_t any_stride(struct maker *maker, int64_t size)
{
    if (wants(maker, KIT_EDGE_ADDRESSES, 2))
        return ((1LL << (30 + below(maker, 33))) + ONE_OF(maker, 0, 8)) * ONE_OF(maker, 1, -1);
    if (chance(maker, maker->odd_percent))
        return (int64_t)below(maker, 301) - 150;
    return ONE_OF(maker, 0, 1, size, size, size, size, -size, -size, 2 * size, 64, -64, 4096);
}

/* `other` is an earlier lane, which this one may shadow, cross or catch up with. */
static struct trace_lane any_lane(struct maker *maker, const struct trace_lane *other,
                                  uint32_t iterations, uint32_t flags)
{
    uint32_t size = any_size(maker);
    size = size > 700 ? 700 : size;
    struct trace_lane lane = {.address = any_address(maker, size), .shape = size | flags};
    lane.stride = any_stride(maker, size);
    if (other && chance(maker, 50)) {
        lane.stride = chance(maker, 70) ? other->stride : lane.stride;
        uint64_t meeting = below(maker, iterations);
        lane.address = other->address + meeting * ((uint64_t)other->stride - lane.stride) +
                       ONE_OF(maker, 0, 0, 8, -8, 64, -128, 4096, 32768);
    }
    if (lane_wraps(&lane, iterations))
        lane.stride = -lane.stride;
    if (lane_wraps(&lane, iterations))
        lane = (struct trace_lane){.address = any_address(maker, size), .shape = lane.shape};
    return lane;
}

static void add_loop(struct maker *maker, uint32_t block)
{
    struct trace_lane lanes[LOOP_MAX_LANES];
    uint32_t count = 0, period = maker->stream->blocks.items[block].instruction_count;
    uint32_t iterations = 1 + below(maker, ONE_OF(maker, 4, 40, 40, 200, 3000 / period));
    unsigned percent = ONE_OF(maker, 10, 30, 30, 90);
    for (uint32_t slot = 0; slot < 2 * period && count < LOOP_MAX_LANES; slot++) {
        bool is_store = slot % 2;
        if (!chance(maker, is_store ? percent / 2 : percent))
            continue;
        const struct trace_lane *other = count ? &lanes[below(maker, count)] : NULL;
        lanes[count] = any_lane(maker, other, iterations, is_store ? store_flags(maker) : 0);
        lanes[count].time = slot / 2 + 1;
        lanes[count++].site = kit_site(maker->stream, block, slot / 2 + 1, is_store);
    }
    kit_loop(maker->stream, block, iterations, lanes, count);
    maker->made += iterations * (period + count);
}

/* Makes the block's first instruction a `rep movs`, `rep stos` or `rep scas`. */
static void add_rep(struct maker *maker, uint32_t block)
{
    struct trace_lane lanes[2];
    uint32_t count = 0, size = ONE_OF(maker, 1, 1, 2, 4, 8), kinds = 1 + below(maker, 3);
    uint32_t iterations = 1 + below(maker, ONE_OF(maker, 10, 100, 1000));
    int64_t stride = ONE_OF(maker, 1, 1, 1, -1) * size;
    for (uint32_t is_store = 0; is_store < 2; is_store++) {
        struct trace_lane lane = {any_address(maker, size), stride, size | is_store * SHAPE_STORE,
                                  kit_site(maker->stream, block, 1, is_store), 1};
        if ((kinds >> is_store & 1) && !lane_wraps(&lane, iterations))
            lanes[count++] = lane;
    }
    if (count)
        kit_loop(maker->stream, TRACE_NONE, iterations, lanes, count);
    maker->made += iterations * count;
}

static uint64_t stack_pointer(const struct maker *maker, uint32_t depth)
{
    return 0x7ffffff00000 - maker->stream->thread * 0x800000ULL - depth * FRAME_BYTES;
}

static void run_call(struct maker *maker, struct thread *thread, uint32_t block, uint32_t last)
{
    thread->returns[thread->depth] = (struct position){thread->at.function, thread->at.block + 1};
    uint64_t sp = stack_pointer(maker, thread->depth++) - 8;
    kit_access(maker->stream, block, last, sp, 8 | SHAPE_STORE | SHAPE_STACK);
    kit_step(maker->stream, block);
    kit_transfer(maker->stream, TRANSFER_CALL, kit_instruction(maker->stream, block, last), sp);
    thread->at = any_entry(maker);
}

static void run_return(struct maker *maker, struct thread *thread, uint32_t block, uint32_t last)
{
    uint64_t sp = stack_pointer(maker, --thread->depth);
    kit_access(maker->stream, block, last, sp - 8, 8 | SHAPE_STACK);
    kit_step(maker->stream, block);
    kit_transfer(maker->stream, TRANSFER_RETURN, kit_instruction(maker->stream, block, last), sp);
    thread->at = thread->returns[thread->depth];
}

/* Runs a block that neither calls nor returns, now and then as two that overlap it. */
static void run_plain(struct maker *maker, uint32_t block, uint32_t count, uint32_t first_place)
{
    if (count > 1 && chance(maker, 2)) {
        uint32_t head = 1 + below(maker, count - 1);
        run_plain(maker, kit_part_of_block(maker->stream, block, 0, head), head, first_place);
        run_plain(maker, kit_part_of_block(maker->stream, block, head, count - head), count - head,
                  1);
        return;
    }
    add_accesses(maker, block, first_place, count);
    kit_step(maker->stream, block);
}

static void run_block(struct maker *maker, struct thread *thread)
{
    uint32_t block = maker->first_blocks[thread->at.function] + thread->at.block;
    uint32_t count = maker->stream->blocks.items[block].instruction_count;
    enum isa_flow flow = maker->stream->blocks.items[block].flow;
    bool calls = flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL, returns = flow == FLOW_RETURN;
    if ((calls && thread->depth == MOST_DEPTH) || (returns && thread->depth == 0)) {
        thread->at.block = below(maker, FUNCTION_BLOCKS);
        return;
    }
    maker->made += count;
    if (calls || returns) {
        add_accesses(maker, block, 1, count - 1);
        (calls ? run_call : run_return)(maker, thread, block, count);
        return;
    }
    if (flow == FLOW_BRANCH && wants(maker, KIT_LOOPS, maker->loop_percent))
        add_loop(maker, block);
    bool has_rep = flow == FLOW_NEXT && wants(maker, KIT_REPS, maker->loop_percent / 3);
    if (has_rep)
        add_rep(maker, block);
    run_plain(maker, block, count, has_rep ? 2 : 1);
    if (flow == FLOW_JUMP && chance(maker, maker->features & KIT_CALLS ? 10 : 30))
        thread->at = any_entry(maker);
    else
        thread->at.block = flow == FLOW_NEXT ? thread->at.block + 1 : below(maker, FUNCTION_BLOCKS);
}

/* Thread 0 never ends. */
static void switch_thread(struct maker *maker)
{
    uint32_t from = maker->stream->thread, to = below(maker, maker->thread_count + 1);
    if (to == from || to == maker->thread_limit || maker->threads[to].has_ended)
        return;
    if (from && chance(maker, 5)) {
        maker->threads[from].has_ended = true;
        kit_end_thread(maker->stream);
    }
    if (to == maker->thread_count)
        maker->threads[maker->thread_count++].at = any_entry(maker);
    kit_thread(maker->stream, to);
}

static void choose_character(struct maker *maker, const struct kit_recipe *recipe)
{
    maker->data_bytes = recipe->data_bytes ? recipe->data_bytes : 256ULL << below(maker, 13);
    maker->loop_percent = ONE_OF(maker, 0, 3, 10, 30, 90);
    maker->odd_percent = ONE_OF(maker, 0, 5, 20, 60);
    maker->cut_every = ONE_OF(maker, 3, 30, 300, 100000);
    maker->thread_limit = wants(maker, KIT_THREADS, 50) ? 2 + below(maker, MOST_THREADS - 1) : 1;
    for (int i = 0; i < RECENT; i++)
        maker->recent[i] = 0x10000000 + below(maker, maker->data_bytes);
}

struct kit_stream *kit_random(const struct kit_recipe *recipe)
{
    struct kit_stream *stream = kit_create();
    struct maker maker = {
        .stream = stream, .state = recipe->seed, .features = ~recipe->without, .thread_count = 1};
    uint32_t length = recipe->length ? recipe->length : 20000;
    choose_character(&maker, recipe);
    add_function(&maker);
    if (wants(&maker, KIT_LATE_START, 30))
        kit_slice(stream, ONE_OF(&maker, 1LL << 32, 1LL << 40) - below(&maker, length / 2));
    for (uint64_t interval_start = stream->time; maker.made < length;) {
        run_block(&maker, &maker.threads[stream->thread]);
        if (below(&maker, maker.cut_every) == 0)
            kit_cut(stream);
        if (recipe->interval && stream->time - interval_start >= recipe->interval) {
            kit_interval(stream, (int32_t)below(&maker, 5) - 1);
            interval_start = stream->time;
        }
        if (maker.thread_limit > 1 && chance(&maker, 4))
            switch_thread(&maker);
    }
    kit_cut(stream);
    return stream;
}
