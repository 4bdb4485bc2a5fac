/* A random program allocates, maps, tags and accesses memory in one window. The twin keeps, for
 * every byte of it, its mapping, its block or stack, and its tag. */
#include <string.h>

#include "analysis/cache/misses.h"
#include "subject.h"

/* The window straddles the shadow's areas. Its last part is for mappings and stacks. */
enum { HEAP_BYTES = 160 << 10, WINDOW_BYTES = HEAP_BYTES + (64 << 10), PAGE = 4096 };
#define WINDOW UINT64_C(0x7f00001e8000)

enum { NONE, STACK, FIRST_HEAP, FIRST_MAPPING = 6, FIRST_TAG = 8, OBJECTS = 11 };
enum { SITES = 8, THREADS = 3, STACK_BYTES = 5000 };
enum layer { MAPPINGS, BLOCKS, TAGS, LAYERS };

struct block {
    uint32_t start, bytes;
    uint8_t object;
    bool has_whole_tag;
};

struct twin {
    struct kit_stream *stream;
    uint64_t random;
    uint32_t code;
    uint8_t layers[LAYERS][WINDOW_BYTES];
    ARRAY(struct block) blocks;
    uint32_t thread_count;
    ARRAY(uint8_t) owners; /* of each access, in the stream's order */
    struct object_row objects[OBJECTS];
    struct object_traffic_row traffic[OBJECTS][2 * SITES];
};

static const char *const tag_names[] = {"x", "y", "z"};

static uint64_t below(struct twin *twin, uint64_t limit)
{
    return kit_below(&twin->random, limit);
}

static void notify(struct twin *twin, enum notice_kind kind, uint32_t start, uint32_t bytes,
                   uint64_t other, uint8_t object)
{
    bool has_site = object >= FIRST_HEAP && object < FIRST_TAG;
    kit_notice(twin->stream,
               (struct trace_notice){
                   WINDOW + start, bytes, other, .kind = kind,
                   .instruction = has_site ? (uint32_t)object - FIRST_HEAP : TRACE_NONE,
                   .text = object >= FIRST_TAG ? tag_names[object - FIRST_TAG] : "allocator"});
}

static void gain(struct object_row *row, uint64_t bytes)
{
    row->bytes_allocated += bytes;
    row->live_bytes += bytes;
    if (row->live_bytes > row->peak_live_bytes)
        row->peak_live_bytes = row->live_bytes;
}

static void clear(struct twin *twin, enum layer layer, uint32_t start, uint32_t bytes)
{
    for (uint8_t *owner = &twin->layers[layer][start]; bytes--; *owner++ = NONE) {
        if (*owner != NONE) {
            twin->objects[*owner].live_bytes--;
            twin->objects[*owner].last_release = (int64_t)kit_time(twin->stream);
        }
    }
}

static void give(struct twin *twin, enum layer layer, uint32_t start, uint32_t bytes,
                 uint8_t object)
{
    clear(twin, layer, start, bytes);
    memset(&twin->layers[layer][start], object, bytes);
    if (twin->objects[object].allocations++ == 0)
        twin->objects[object].first_allocation = (int64_t)kit_time(twin->stream);
    gain(&twin->objects[object], bytes);
}

static void move(struct twin *twin, enum layer layer, struct block from, struct block to)
{
    uint8_t object = twin->layers[layer][from.start];
    memset(&twin->layers[layer][from.start], NONE, from.bytes);
    memset(&twin->layers[layer][to.start], object, to.bytes);
    twin->objects[object].resizes++;
    if (to.bytes > from.bytes)
        gain(&twin->objects[object], to.bytes - from.bytes);
    else
        twin->objects[object].live_bytes -= from.bytes - to.bytes;
}

/* False unless it is clear of all blocks but `ignored`. */
static bool find_room(struct twin *twin, struct block *block, const struct block *ignored)
{
    static const uint32_t limits[] = {16, 100, 100, 9000, 40000};
    block->bytes = 1 + below(twin, limits[below(twin, LENGTH_OF(limits))]);
    block->start = below(twin, HEAP_BYTES - block->bytes) & (below(twin, 2) ? ~0u : ~15u);
    if (twin->blocks.count && below(twin, 2)) {
        const struct block *neighbour = &twin->blocks.items[below(twin, twin->blocks.count)];
        block->start = neighbour->start + (neighbour == ignored ? 0 : neighbour->bytes);
    }
    ARRAY_EACH (other, &twin->blocks)
        if (other != ignored && other->start < block->start + block->bytes &&
            block->start < other->start + other->bytes)
            return false;
    return block->start + block->bytes <= HEAP_BYTES;
}

static void allocate(struct twin *twin)
{
    struct block block = {.object = FIRST_HEAP + below(twin, FIRST_MAPPING - FIRST_HEAP)};
    if (!find_room(twin, &block, NULL))
        return;
    /* Resizing a block that was never seen allocates. */
    bool is_resize = below(twin, 10) == 0;
    notify(twin, is_resize ? NOTICE_RESIZE : NOTICE_ALLOCATE, block.start, block.bytes, is_resize,
           block.object);
    give(twin, BLOCKS, block.start, block.bytes, block.object);
    assert_true(array_push(&twin->blocks, block));
}

static void release(struct twin *twin, struct block *block)
{
    notify(twin, NOTICE_RELEASE, block->start, 0, 0, NONE);
    notify(twin, NOTICE_RELEASE, block->start, 0, 0, NONE);
    clear(twin, BLOCKS, block->start, block->bytes);
    clear(twin, TAGS, block->start, block->bytes);
    *block = twin->blocks.items[--twin->blocks.count];
}

static void resize(struct twin *twin, struct block *block)
{
    struct block moved = {.object = block->object};
    if (!find_room(twin, &moved, block))
        return;
    notify(twin, NOTICE_RESIZE, moved.start, moved.bytes, WINDOW + block->start, FIRST_HEAP);
    move(twin, BLOCKS, *block, moved);
    if (block->has_whole_tag)
        move(twin, TAGS, *block, moved);
    else
        clear(twin, TAGS, block->start, block->bytes);
    moved.has_whole_tag = block->has_whole_tag;
    *block = moved;
}

static void tag(struct twin *twin, struct block *block)
{
    uint32_t offset = below(twin, block->bytes), left = block->bytes - offset;
    uint32_t bytes = block->has_whole_tag || below(twin, 2) ? 0 : 1 + below(twin, 2 * left);
    uint8_t object = FIRST_TAG + below(twin, LENGTH_OF(tag_names));
    notify(twin, NOTICE_TAG, block->start + offset, bytes, 0, object);
    block->has_whole_tag = bytes == 0;
    if (bytes == 0)
        give(twin, TAGS, block->start, block->bytes, object);
    else
        give(twin, TAGS, block->start + offset, bytes < left ? bytes : left, object);
}

static void map_or_unmap(struct twin *twin)
{
    uint32_t start = HEAP_BYTES + PAGE * below(twin, (WINDOW_BYTES - HEAP_BYTES) / PAGE);
    uint32_t bytes = PAGE * (1 + below(twin, (WINDOW_BYTES - start) / PAGE));
    uint8_t object = below(twin, 2) ? NONE : FIRST_MAPPING + below(twin, 2);
    notify(twin, object ? NOTICE_MAP : NOTICE_UNMAP, start, bytes, 0, object);
    if (object) {
        give(twin, MAPPINGS, start, bytes, object);
    } else {
        clear(twin, MAPPINGS, start, bytes);
        clear(twin, BLOCKS, start, bytes);
    }
}

/* Threads take turns at a few places for their stacks. */
static void replace_thread(struct twin *twin)
{
    uint32_t old = HEAP_BYTES + 100 + twin->thread_count % THREADS * 4 * PAGE;
    uint32_t start = HEAP_BYTES + 100 + ++twin->thread_count % THREADS * 4 * PAGE;
    kit_end_thread(twin->stream);
    clear(twin, BLOCKS, old, STACK_BYTES);
    kit_thread(twin->stream, twin->thread_count);
    notify(twin, NOTICE_STACK, start, STACK_BYTES, 0, STACK);
    give(twin, BLOCKS, start, STACK_BYTES, STACK);
}

static void note_owner(struct twin *twin, uint64_t address)
{
    uint8_t owner = NONE;
    for (int layer = 0; layer < LAYERS && address - WINDOW < WINDOW_BYTES; layer++)
        owner = twin->layers[layer][address - WINDOW] ?: owner;
    assert_true(array_push(&twin->owners, owner));
}

static uint64_t pick_address(struct twin *twin)
{
    if (!twin->blocks.count || below(twin, 3) == 0)
        return WINDOW + below(twin, WINDOW_BYTES);
    const struct block *block = &twin->blocks.items[below(twin, twin->blocks.count)];
    return WINDOW + block->start + (below(twin, 2) ? 0 : block->bytes) + below(twin, 8) - 4;
}

static uint32_t pick_shape(struct twin *twin)
{
    return (1 + below(twin, 64)) | (below(twin, 2) ? SHAPE_STORE : 0);
}

static void run_block(struct twin *twin)
{
    for (uint32_t place = 1; place <= SITES; place++) {
        uint64_t address = pick_address(twin);
        if (below(twin, 8) == 0)
            kit_masked_access(twin->stream, twin->code, place, address, kit_next(&twin->random) | 1,
                              0);
        else
            kit_access(twin->stream, twin->code, place, address, pick_shape(twin));
        note_owner(twin, address);
    }
    kit_step(twin->stream, twin->code);
}

static void run_loop(struct twin *twin)
{
    static const int64_t strides[] = {0, 1, -1, 8, -8, 24, 64, -100, 4096, 20000, INT64_MIN};
    struct trace_lane lanes[SITES];
    uint32_t lane_count = 1 + below(twin, 5),
             iterations = 1 + below(twin, below(twin, 4) ? 30 : 900);
    for (uint32_t i = 0; i < lane_count; i++) {
        uint32_t shape = pick_shape(twin);
        lanes[i] = (struct trace_lane){
            pick_address(twin), strides[below(twin, LENGTH_OF(strides))], shape,
            kit_site(twin->stream, twin->code, i + 1, shape & SHAPE_STORE), i + 1};
    }
    kit_loop(twin->stream, twin->code, iterations, lanes, lane_count);
    for (uint64_t i = 0; i < iterations * lane_count; i++)
        note_owner(twin, lanes[i % lane_count].address +
                             (uint64_t)lanes[i % lane_count].stride * (i / lane_count));
}

static void act(struct twin *twin)
{
    struct block *block =
        twin->blocks.count ? &twin->blocks.items[below(twin, twin->blocks.count)] : NULL;
    uint64_t choice = below(twin, 100);
    if (choice < 30 || !block)
        allocate(twin);
    else if (choice < 42)
        release(twin, block);
    else if (choice < 50)
        resize(twin, block);
    else if (choice < 55)
        tag(twin, block);
    else if (choice < 58)
        map_or_unmap(twin);
    else if (choice < 59)
        replace_thread(twin);
    else if (choice < 69)
        run_loop(twin);
    else
        run_block(twin);
}

static struct twin *make_twin(uint64_t seed)
{
    struct twin *twin = calloc(1, sizeof *twin);
    assert_non_null(twin);
    twin->stream = kit_create();
    twin->random = seed;
    twin->code = kit_block(twin->stream, 0x1000, SITES, 4, 0, FLOW_BRANCH);
    if (seed % 2)
        kit_slice(twin->stream, UINT64_C(5) << 32);
    for (struct object_row *row = twin->objects; row < twin->objects + OBJECTS; row++)
        row->first_allocation = row->first_access = row->last_access = row->last_release =
            OBJECT_NEVER;
    for (int i = 0; i < 2500; i++)
        act(twin);
    return twin;
}

static void free_twin(struct twin *twin)
{
    kit_destroy(twin->stream);
    array_free(&twin->blocks);
    array_free(&twin->owners);
    free(twin);
}

static struct object_traffic_row *count_access(struct twin *twin, const struct kit_item *access,
                                               uint8_t owner)
{
    struct object_row *object = &twin->objects[owner];
    if (object->first_access == OBJECT_NEVER)
        object->first_access = (int64_t)access->time;
    object->last_access = (int64_t)access->time;
    struct object_traffic_row *row =
        &twin->traffic[owner][2 * access->instruction + !!(access->shape & SHAPE_STORE)];
    row->accesses++;
    for (uint32_t i = 0; i < shape_size(access->shape); i++)
        row->bytes += kit_byte_is_active(access, i);
    return row;
}

/* Piece by piece, since the cache tells only of its last. */
static void feed_and_count(struct twin *twin, struct subject *subject)
{
    const uint8_t *owner = twin->owners.items;
    struct cache_misses misses = {0};
    uint32_t piece = 0;
    ARRAY_EACH (item, kit_items(twin->stream)) {
        if (item->kind != ITEM_ACCESS)
            continue;
        if (item->piece != piece) {
            assert_int_equal(misses.count, 0);
            piece = item->piece;
            assert_true(kit_feed_until(subject->run, twin->stream, piece + 1));
            misses = cache_last_misses(kit_state(subject->cache));
        }
        struct object_traffic_row *row = count_access(twin, item, *owner++);
        for (; misses.count && misses.items->access == item->index;
             misses.count--, misses.items++) {
            row->l1_misses++;
            row->l2_misses += misses.items->levels >= 2;
            row->l3_misses += misses.items->levels >= 3;
            row->l4_misses += misses.items->levels >= 4;
        }
    }
    assert_true(kit_feed(subject->run, twin->stream));
}

static int twins_object(const struct object_row *row)
{
    if (row->kind == OBJECT_TAG)
        return FIRST_TAG + row->name[0] - 'x';
    return row->kind == OBJECT_NONE    ? NONE
           : row->kind == OBJECT_STACK ? STACK
                                       : FIRST_HEAP + row->instruction;
}

#define assert_equal_from(field, a, b)                                                             \
    assert_memory_equal(&(a)->field, &(b)->field, sizeof *(a)-offsetof(__typeof__(*(a)), field))

static void compare(struct twin *twin, const struct subject *subject)
{
    assert_int_equal(subject->object_count, OBJECTS);
    for (const struct object_row *row = subject->objects; row < subject->objects + OBJECTS; row++)
        assert_equal_from(allocations, row, &twin->objects[twins_object(row)]);
    uint64_t accesses = 0;
    for (size_t i = 0; i < subject->traffic_count; i++) {
        const struct object_traffic_row *row = &subject->traffic[i];
        int object = twins_object(&subject->objects[row->object]);
        assert_equal_from(accesses, row,
                          &twin->traffic[object][2 * row->instruction + row->is_store]);
        accesses += row->accesses;
    }
    assert_int_equal(accesses, twin->owners.count);
}

static void equals_a_twin_that_knows_every_byte(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 16; seed++) {
        struct twin *twin = make_twin(seed);
        struct subject subject = subject_start((struct kit_setup){0});
        feed_and_count(twin, &subject);
        subject_collect(&subject);
        compare(twin, &subject);
        subject_stop(&subject);
        free_twin(twin);
    }
}

static void stays_sound_when_memory_runs_out(void **state)
{
    (void)state;
    struct twin *twin = make_twin(1);
    int cut_count = 0;
    for (size_t limit = 80000; limit < 600000; limit += limit / 12) {
        struct subject subject = subject_start((struct kit_setup){.memory_limit = limit});
        cut_count += !kit_feed(subject.run, twin->stream);
        subject_collect(&subject);
        for (size_t i = 0; i < subject.traffic_count; i++)
            assert_true(subject.traffic[i].object < subject.object_count);
        subject_stop(&subject);
    }
    assert_true(cut_count > 5);
    free_twin(twin);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_a_twin_that_knows_every_byte),
        cmocka_unit_test(stays_sound_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
