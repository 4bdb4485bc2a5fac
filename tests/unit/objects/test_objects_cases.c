#include <string.h>

#include "subject.h"

#define GIB (UINT64_C(1) << 30)

/* The allocator's name, or the tag, tells the tests' objects apart. */
static void notify(struct kit_stream *stream, enum notice_kind kind, uint64_t address,
                   uint64_t bytes, uint64_t other, const char *text)
{
    kit_notice(stream, (struct trace_notice){address, bytes, other, .kind = kind,
                                             .instruction = TRACE_NONE, .text = text});
}

static struct subject analyse(struct kit_stream *stream, size_t memory_limit)
{
    struct subject subject = subject_start((struct kit_setup){.memory_limit = memory_limit});
    assert_true(kit_feed(subject.run, stream));
    subject_collect(&subject);
    kit_destroy(stream);
    return subject;
}

/* "" stands for no name. */
static const struct object_row *object(const struct subject *subject, const char *name)
{
    size_t i = 0;
    while (i < subject->object_count && strcmp(subject->objects[i].name ?: "", name) != 0)
        i++;
    assert_true(i < subject->object_count);
    return &subject->objects[i];
}

static uint64_t accesses(const struct subject *subject, const char *name)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < subject->traffic_count; i++)
        if (&subject->objects[subject->traffic[i].object] == object(subject, name))
            sum += subject->traffic[i].accesses;
    return sum;
}

static void huge_blocks_cost_only_what_is_touched(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    for (int i = 0; i < 100; i++) {
        notify(stream, NOTICE_MAP, GIB, 65536 * GIB, 0, "mmap");
        notify(stream, NOTICE_ALLOCATE, 2 * GIB + 16, 40 * GIB, 0, "malloc");
        kit_touch(stream, 2 * GIB + 15, 8);
        kit_touch(stream, 2 * GIB + 16, 8);
        kit_touch(stream, 42 * GIB + 15, 1);
        notify(stream, NOTICE_RELEASE, 2 * GIB + 16, 0, 0, NULL);
        kit_touch(stream, 42 * GIB + 15, 1);
        notify(stream, NOTICE_UNMAP, 0, UINT64_MAX, 0, NULL);
        kit_touch(stream, 42 * GIB + 15, 1);
    }
    struct subject subject = analyse(stream, 1 << 20);
    assert_int_equal(accesses(&subject, "mmap"), 200);
    assert_int_equal(accesses(&subject, "malloc"), 200);
    assert_int_equal(accesses(&subject, ""), 100);
    assert_int_equal(object(&subject, "malloc")->bytes_allocated, 4000 * GIB);
    assert_int_equal(object(&subject, "malloc")->peak_live_bytes, 40 * GIB);
    subject_stop(&subject);
}

static void many_blocks_may_be_live(void **state)
{
    (void)state;
    enum { BLOCKS = 200000 };
    struct kit_stream *stream = kit_create();
    for (uint64_t i = 0; i < 2 * BLOCKS; i++) {
        uint64_t address = GIB + 32 * (i < BLOCKS ? i : i * 7 % BLOCKS);
        notify(stream, i < BLOCKS ? NOTICE_ALLOCATE : NOTICE_RELEASE, address, i < BLOCKS ? 24 : 0,
               0, "malloc");
        kit_touch(stream, address + 23, 1);
    }
    struct subject subject = analyse(stream, 100 * BLOCKS);
    assert_int_equal(accesses(&subject, "malloc"), BLOCKS);
    assert_int_equal(object(&subject, "malloc")->peak_live_bytes, 24 * BLOCKS);
    assert_int_equal(object(&subject, "malloc")->live_bytes, 0);
    subject_stop(&subject);
}

static void a_pool_gets_its_memory_back(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    notify(stream, NOTICE_ALLOCATE, GIB, GIB, 0, "pool");
    for (uint64_t bytes = 10; bytes <= 100000; bytes *= 100) {
        notify(stream, NOTICE_ALLOCATE, GIB, bytes, 0, "part");
        kit_touch(stream, GIB + bytes - 1, 1);
        kit_touch(stream, GIB + bytes, 1);
        notify(stream, NOTICE_RELEASE, GIB, 0, 0, NULL);
        kit_touch(stream, GIB, 1);
    }
    struct subject subject = analyse(stream, 0);
    assert_int_equal(accesses(&subject, "part"), 3);
    assert_int_equal(accesses(&subject, "pool"), 6);
    subject_stop(&subject);
}

static void touch_often(struct kit_stream *stream, uint64_t address)
{
    for (int i = 0; i < 1000; i++)
        kit_touch(stream, address, 8);
}

static void a_busy_site_sees_every_change(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    notify(stream, NOTICE_STACK, GIB, GIB, 0, NULL);
    touch_often(stream, GIB);
    notify(stream, NOTICE_TAG, GIB, 8, 0, "tag");
    touch_often(stream, GIB);
    notify(stream, NOTICE_MAP, 4 * GIB, GIB, 0, "mmap");
    touch_often(stream, 4 * GIB);
    notify(stream, NOTICE_ALLOCATE, 4 * GIB, 8, 0, "small");
    touch_often(stream, 4 * GIB);
    touch_often(stream, 4 * GIB + 8);
    touch_often(stream, 4 * GIB);
    struct subject subject = analyse(stream, 0);
    assert_int_equal(accesses(&subject, "tag"), 1000);
    assert_int_equal(accesses(&subject, "mmap"), 2000);
    assert_int_equal(accesses(&subject, "small"), 2000);
    subject_stop(&subject);
}

static void a_remapping_keeps_its_site_and_tag(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    notify(stream, NOTICE_MAP, GIB, 8192, 0, "mmap");
    kit_touch(stream, GIB, 8);
    notify(stream, NOTICE_TAG, GIB + 5000, 0, 0, "table");
    notify(stream, NOTICE_RESIZE, 2 * GIB, 16384, GIB, "mremap");
    kit_touch(stream, GIB, 8);
    kit_touch(stream, 2 * GIB + 16000, 8);
    notify(stream, NOTICE_TAG, 2 * GIB, 4096, 0, "");
    kit_touch(stream, 2 * GIB, 8);
    struct subject subject = analyse(stream, 0);
    assert_int_equal(accesses(&subject, "mmap"), 2);
    assert_int_equal(accesses(&subject, "table"), 1);
    assert_int_equal(object(&subject, "mmap")->bytes_allocated, 16384);
    assert_int_equal(object(&subject, "table")->live_bytes, 12288);
    subject_stop(&subject);
}

static void realloc_may_unmap_before_it_tells(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    notify(stream, NOTICE_ALLOCATE, GIB + 16, 100000, 0, "malloc");
    notify(stream, NOTICE_UNMAP, GIB + 4096, 200000, 0, NULL);
    notify(stream, NOTICE_RESIZE, 2 * GIB, 150000, GIB + 16, "realloc");
    struct subject subject = analyse(stream, 0);
    assert_int_equal(object(&subject, "malloc")->bytes_allocated, 150000);
    assert_int_equal(object(&subject, "malloc")->last_release, OBJECT_NEVER);
    subject_stop(&subject);
}

static void a_tag_on_unknown_memory_needs_a_size(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    notify(stream, NOTICE_TAG, GIB, 0, 0, "lost");
    notify(stream, NOTICE_TAG, UINT64_MAX - 3, 100, 0, "end");
    kit_touch(stream, GIB, 1);
    kit_touch(stream, UINT64_MAX, 1);
    struct subject subject = analyse(stream, 0);
    assert_int_equal(accesses(&subject, ""), 1);
    assert_int_equal(accesses(&subject, "end"), 1);
    assert_true(kit_has_note(subject.run, "1 of the data tags had no effect"));
    subject_stop(&subject);
}

/* These streams have reps, holes, huge strides and the ends of the address space. */
static void no_access_is_lost(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed});
        uint64_t count = 0, bytes = 0, last_time = 0;
        ARRAY_EACH (item, kit_items(stream)) {
            for (uint32_t i = 0; item->kind == ITEM_ACCESS && i < shape_size(item->shape); i++)
                bytes += kit_byte_is_active(item, i);
            count += item->kind == ITEM_ACCESS;
            last_time = item->kind == ITEM_ACCESS ? item->time : last_time;
        }
        struct subject subject = analyse(stream, 0);
        for (size_t i = 0; i < subject.traffic_count; i++)
            bytes -= subject.traffic[i].bytes;
        assert_int_equal(bytes, 0);
        assert_int_equal(accesses(&subject, ""), count);
        assert_int_equal(object(&subject, "")->last_access, last_time);
        subject_stop(&subject);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huge_blocks_cost_only_what_is_touched),
        cmocka_unit_test(many_blocks_may_be_live),
        cmocka_unit_test(a_pool_gets_its_memory_back),
        cmocka_unit_test(a_busy_site_sees_every_change),
        cmocka_unit_test(a_remapping_keeps_its_site_and_tag),
        cmocka_unit_test(realloc_may_unmap_before_it_tells),
        cmocka_unit_test(a_tag_on_unknown_memory_needs_a_size),
        cmocka_unit_test(no_access_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
