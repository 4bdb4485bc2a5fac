/* Rows of blocks, the pieces of call paths, and the records of objects. */
#include <stdio.h>
#include <string.h>

#include "analysis/block_rows/block_rows.h"
#include "analysis/cache/cache.h"
#include "analysis/call_paths/call_paths.h"
#include "analysis/objects/objects.h"
#include "profile/packed.h"
#include "profile/tables_call_paths.h"
#include "profile/tables_details.h"
#include "start.h"

/* As "TAG:FIRSTxAMOUNT/TAKEN,... ", where FIRST is a piece's first instruction. */
static void assert_rows(struct kit_run *run, const char *expected)
{
    const struct block_series_row *series = kit_only_row(run, &block_series_table);
    size_t count;
    const struct block_piece_row *pieces = kit_rows(run, &block_pieces_table, &count);
    packed_values values = {0};
    struct error error;
    char text[512] = "", *end = text;
    assert_int_equal(packed_unpack(series->series, 200, &values, &error), 0);
    for (const uint64_t *value = values.items; value < values.items + values.count;) {
        end += sprintf(end, "%d:", (int)*value++);
        for (uint64_t left = *value++; left--; value += 3)
            end += sprintf(end, "%dx%d/%d%s", pieces[value[0]].instruction, (int)value[1],
                           (int)value[2], left ? "," : " ");
    }
    assert_string_equal(text, expected);
    array_free(&values);
}

static uint32_t calling_block(struct kit_stream *stream, uint64_t address, uint32_t function)
{
    uint32_t block = kit_block(stream, address, 1, 4, function, FLOW_CALL);
    ((struct trace_instruction *)kit_code(stream)->instructions)[kit_instruction(stream, block, 1)]
        .is_inner_call = true;
    return block;
}

/* Instructions 0 and 1 are one basic block, with a call between them; 2 is a loop; 3 returns; 4
 * makes a call that never returns. */
static struct kit_stream *nested_stream(void)
{
    struct kit_stream *stream = kit_create();
    uint32_t head = calling_block(stream, 0x100, 0);
    uint32_t tail = kit_block(stream, 0x104, 1, 4, 0, FLOW_RETURN);
    uint32_t loop = kit_block(stream, 0x200, 1, 4, 1, FLOW_BRANCH);
    uint32_t last = kit_block(stream, 0x204, 1, 4, 1, FLOW_RETURN);
    uint32_t lost = calling_block(stream, 0x300, 2);
    kit_step(stream, head);
    kit_step(stream, loop);
    kit_notice(stream, (struct trace_notice){.kind = NOTICE_CATEGORY, .text = "t"});
    kit_step(stream, loop);
    kit_cut(stream);
    kit_step(stream, last);
    kit_step(stream, lost);
    kit_step(stream, tail);
    kit_notice(stream, (struct trace_notice){.kind = NOTICE_CATEGORY});
    kit_step(stream, head);
    return stream;
}

static void blocks_are_counted_at_their_terminators(void **state)
{
    static const char *const cases[][3] = {
        {"1", "9", "0:2x1/1 1:2x1/0 1:3x1/0 1:4x1/0 1:0x1/0,1x1/0 0:0x1/0 "},
        {"4", "9", "0:2x2/1,3x1/0,4x1/0 0:0x2/0,1x1/0 "},
        {"2", "1", "0:2x2/1 "},
    };
    (void)state;
    struct kit_stream *stream = nested_stream();
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct kit_run *run =
            START(&block_rows_analysis, "merge-blocks", cases[i][0], "max-block-rows", cases[i][1]);
        feed_and_collect(run, stream);
        assert_rows(run, cases[i][2]);
        assert_int_equal(kit_has_note(run, "end after 2 of 6 blocks"), i == 2);
        uint64_t tagged = 0;
        EACH_ROW (struct code_piece_row, row, run, &tag_pieces_table)
            tagged += row->amount;
        assert_int_equal(tagged, 5);
        kit_stop(run);
    }
    kit_destroy(stream);
}

static void the_pieces_of_a_path_add_up_to_it(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed, .length = 3000});
        struct kit_run *run = START(&call_paths_analysis, "path-footprint", NULL);
        feed_and_collect(run, stream);
        size_t count;
        const struct call_path_row *paths = kit_rows(run, &call_paths_table, &count);
        uint64_t *instructions = calloc(count, sizeof *instructions);
        assert_true(count > 0 && instructions);
        EACH_ROW (struct code_piece_row, row, run, &path_pieces_table)
            instructions[row->owner] += row->amount * row->length;
        for (size_t i = 0; i < count; i++)
            assert_int_equal(instructions[i], paths[i].instructions);
        free(instructions);
        kit_stop(run);
        kit_destroy(stream);
    }
}

static void tell(struct kit_stream *stream, enum notice_kind kind, uint64_t address, uint64_t bytes,
                 uint32_t instruction, const char *text)
{
    kit_notice(stream, (struct trace_notice){address, bytes, .kind = kind,
                                             .instruction = instruction, .text = text});
}

static struct kit_stream *objects_stream(void)
{
    struct kit_stream *stream = kit_create();
    kit_block(stream, 0x2000, 3, 4, 0, FLOW_NEXT);
    tell(stream, NOTICE_STACK, 0x9000, 0x1000, TRACE_NONE, NULL);
    tell(stream, NOTICE_ALLOCATE, 0x5000, 32, 0, "malloc"); /* time 1 */
    tell(stream, NOTICE_ALLOCATE, 0x6000, 16, 0, "malloc");
    kit_touch(stream, 0x6000, 8 | SHAPE_STORE);                  /* 2 */
    tell(stream, NOTICE_TAG, 0x6004, 0, TRACE_NONE, "t");        /* 3 */
    kit_touch(stream, 0x6000, 4);                                /* 4 */
    kit_touch(stream, 0x6004, 12 | SHAPE_CONTINUED);             /* still 4 */
    tell(stream, NOTICE_RELEASE, 0x6000, 0, TRACE_NONE, "free"); /* 5 */
    tell(stream, NOTICE_LOCAL, 0x9100, 8, 1, NULL);              /* 6 */
    tell(stream, NOTICE_LOCAL, 0x9100, 8, 1, NULL);              /* 7, as it displaces itself */
    kit_touch(stream, 0x9100, 8);                                /* 8 */
    tell(stream, NOTICE_LOCAL, 0x9104, 8, 2, NULL);              /* 9 and 10 */
    kit_touch(stream, 0x9100, 4);                                /* 11 for its record, and 12 */
    return stream;
}

static void records_have_the_times_of_events(void **state)
{
    (void)state;
    struct kit_stream *stream = objects_stream();
    struct kit_run *cache = START(&cache_analysis, "cache-levels", "4K");
    struct kit_run *run =
        start_with(&objects_analysis, cache, (const char *const[]){"object-records", NULL, NULL});
    feed_and_collect(run, stream);
    char text[512] = "", *end = text;
    EACH_ROW (struct object_record_row, row, run, &object_records_table)
        end +=
            sprintf(end, "%s/%s %d of %d B, times %d %d %d %d, %d+%d B in %d+%d; ",
                    row->origin ?: "", row->tag ?: "", (int)row->allocations,
                    (int)row->bytes_allocated, (int)row->first_allocation, (int)row->first_access,
                    (int)row->last_access, (int)row->last_release, (int)row->bytes_loaded,
                    (int)row->bytes_stored, (int)row->loads, (int)row->stores);
    assert_string_equal(text, "malloc/ 1 of 32 B, times 1 2 2 13, 0+8 B in 0+1; "
                              "malloc/t 1 of 16 B, times 3 4 4 5, 16+0 B in 1+0; "
                              "stack/ 2 of 16 B, times 6 8 8 9, 8+0 B in 1+0; "
                              "/ 0 of 0 B, times 11 12 12 13, 4+0 B in 1+0; ");
    kit_stop(run);
    kit_stop(cache);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_are_counted_at_their_terminators),
                                       cmocka_unit_test(the_pieces_of_a_path_add_up_to_it),
                                       cmocka_unit_test(records_have_the_times_of_events)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
