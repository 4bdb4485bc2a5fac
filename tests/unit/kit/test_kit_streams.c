/* The random streams keep the promises of stream/trace.h, and hold the hard cases. */
#include "kit/kit.h"

enum { SEEDS = 40 };

static void times_are_consecutive_and_accesses_do_not_wrap(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed});
        uint64_t time = 0;
        ARRAY_EACH (item, kit_items(stream)) {
            if (item->kind == ITEM_EVENT && item->event.kind == EVENT_SLICE)
                time = item->time;
            time += item->kind == ITEM_INSTRUCTION;
            assert_int_equal(item->time, time + (item->kind < ITEM_INSTRUCTION));
            if (item->kind != ITEM_ACCESS)
                continue;
            assert_true(item->address + (shape_size(item->shape) - 1) >= item->address);
            assert_int_equal(kit_code(stream)->sites[item->site].is_store,
                             !!(item->shape & SHAPE_STORE));
        }
        assert_int_equal(time, kit_time(stream));
        kit_destroy(stream);
    }
}

static void hard_cases_occur(void **unused)
{
    (void)unused;
    uint32_t shapes = 0;
    bool has_first_byte = false, has_last_byte = false, is_late = false, has_ended = false;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed});
        ARRAY_EACH (item, kit_items(stream)) {
            is_late |= item->time > UINT32_MAX;
            has_ended |= item->kind == ITEM_EVENT && item->event.kind == EVENT_THREAD_END;
            if (item->kind != ITEM_ACCESS)
                continue;
            shapes |= item->shape;
            has_first_byte |= item->address == 0;
            has_last_byte |= item->address + shape_size(item->shape) == 0;
        }
        kit_destroy(stream);
    }
    assert_int_equal(shapes, 2 * SHAPE_HOLES - 1);
    assert_true(has_first_byte && has_last_byte && is_late && has_ended);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_consecutive_and_accesses_do_not_wrap),
        cmocka_unit_test(hard_cases_occur),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
