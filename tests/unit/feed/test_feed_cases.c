#include "profile/tables_observed.h"
#include "rig.h"

static struct feed_record instruction(uint64_t address, uint32_t length, enum feed_flow flow)
{
    return (struct feed_record){address, length, FEED_INSTRUCTION, {flow}};
}

static struct feed_record access_of(enum feed_kind kind, uint64_t address, uint32_t size)
{
    return (struct feed_record){address, size, kind, {0}};
}

static struct observed_row observed_sum(struct rig *rig)
{
    const struct observed_row *rows;
    struct observed_row sum = {0};
    size_t count;
    rig_finish(rig);
    assert_int_equal(profile_reader_finding_rows(rig->reader, &observed_table, (const void **)&rows,
                                                 &count, &rig->error),
                     0);
    for (size_t i = 0; i < count; i++) {
        sum.executions += rows[i].executions;
        sum.taken += rows[i].taken;
        sum.loads += rows[i].loads;
        sum.bytes_loaded += rows[i].bytes_loaded;
    }
    return sum;
}

/* Kernels A, B and A, in loops of seven instructions. */
static struct feed_record kernel_instruction(uint64_t time)
{
    return instruction(0x1000 * (1 + (time - 1) / 1000 % 2) + 8 * (time % 7), 8, FEED_FLOW_UNKNOWN);
}

static void assert_told_the_labels(struct rig *rig, size_t count)
{
    rig_finish(rig);
    assert_int_equal(rig->told.count, count);
    assert_int_equal(rig->labels.count, count);
    assert_memory_equal(rig->told.items, rig->labels.items, count * sizeof(int32_t));
}

TEST(a_listener_is_called_with_the_last_instruction_of_each_interval)
{
    struct rig rig;
    rig_start(&rig, NEEDS_ACCESSES, (const char *[]){"interval", "100", NULL});
    for (uint64_t time = 1; time <= 3000; time++) {
        rig_feed(&rig, kernel_instruction(time));
        assert_int_equal(rig.told.count, time / 100);
        assert_int_equal(rig.told_time, time / 100 * 100);
        rig_feed(&rig, access_of(FEED_LOAD, time, 1));
    }
    assert_told_the_labels(&rig, 30);
    for (size_t i = 0; i < 30; i++)
        assert_int_equal(rig.told.items[i], i >= 20 ? 0 : i % 10 < 4 ? -1 : (int)i / 10);
    assert_int_equal(rig.seen.accesses.count, 3000);
    ARRAY_EACH (access, &rig.seen.accesses)
        assert_int_equal(access->time, access->address);
    rig_stop(&rig);
}

TEST(a_listener_is_called_with_the_last_access_of_each_interval)
{
    struct rig rig;
    rig_start(&rig, 0, (const char *[]){"interval", "100", "interval-unit", "accesses", NULL});
    for (uint64_t time = 1, accesses = 0; time <= 3000; time++) {
        rig_feed(&rig, kernel_instruction(time));
        for (int i = 0; i < 3; i++) {
            rig_feed(&rig, access_of(FEED_STORE, time, 1));
            assert_int_equal(rig.told.count, ++accesses / 100);
        }
    }
    assert_told_the_labels(&rig, 90);
    rig_stop(&rig);
}

TEST(a_listener_hears_only_of_whole_intervals_in_the_slice_even_in_one_batch)
{
    static struct feed_record records[3000];
    struct rig rig;
    rig_start(&rig, 0, (const char *[]){"interval", "100", "skip", "250", "length", "899", NULL});
    for (size_t i = 0; i < LENGTH_OF(records); i++)
        records[i] = kernel_instruction(i + 1);
    assert_int_equal(feed_records(rig.feed, records, LENGTH_OF(records), &rig.error), 0);
    assert_int_equal(rig.told_time, 1050);
    assert_told_the_labels(&rig, 8);
    rig_stop(&rig);
}

TEST(finishing_can_be_repeated_and_a_reset_keeps_only_the_encodings)
{
    struct rig rig;
    rig_start(&rig, 0, NULL);
    assert_int_equal(rig_finish(&rig)->processes.count, 1);
    assert_int_equal(feed_set_encoding(rig.feed, 0x20, (const uint8_t *)"\x90", 1, &rig.error), 0);
    assert_int_equal(feed_note(rig.feed, &rig.error, "Once"), 0);
    rig_feed(&rig, instruction(0x10, 1, FEED_FLOW_NEXT));
    assert_int_equal(observed_sum(&rig).executions, 1);
    assert_int_equal(observed_sum(&rig).executions, 1);
    rig_feed(&rig, instruction(0x10, 1, FEED_FLOW_NEXT));
    assert_int_equal(observed_sum(&rig).executions, 2);
    assert_true(rig_has_note(&rig, "Once"));

    feed_reset(rig.feed);
    rig.time = 0;
    rig_feed(&rig, instruction(0x20, 0, FEED_FLOW_UNKNOWN));
    assert_int_equal(feed_time(rig.feed), 1);
    assert_int_equal(observed_sum(&rig).executions, 0);
    assert_int_equal(profile_reader_profile(rig.reader)->blocks.count, 1);
    assert_false(rig_has_note(&rig, "Once"));
    rig_stop(&rig);
}

TEST(a_branch_before_a_signal_is_settled_by_where_the_thread_goes_on)
{
    struct rig rig;
    rig_start(&rig, NEEDS_TRANSFERS, NULL);
    const uint64_t resumed[] = {0x12, 0x50, 0x12, 0x50, 0x50};
    for (size_t i = 0; i < LENGTH_OF(resumed); i++) {
        rig_feed(&rig, instruction(0x10, 2, FEED_FLOW_BRANCH));
        assert_int_equal(feed_enter_signal(rig.feed, i < 2 ? resumed[i] : 0, &rig.error), 0);
        rig_feed(&rig, instruction(0x900, 1, FEED_FLOW_NEXT));
        assert_int_equal(feed_leave_signal(rig.feed, &rig.error), 0);
        rig_feed(&rig, instruction(resumed[i], 1, FEED_FLOW_NEXT));
    }
    assert_int_equal(observed_sum(&rig).taken, 3);
    const struct sight first[] = {{1, 0, 0, TRANSFER_SIGNAL}, {2, 0, 0, TRANSFER_SIGNAL_RETURN}};
    assert_int_equal(rig.seen.transfers.count, 10);
    assert_memory_equal(rig.seen.transfers.items, first, sizeof first);
    rig_stop(&rig);
}

TEST(accesses_without_a_run_and_at_the_end_of_memory_are_counted)
{
    struct rig rig;
    rig_start(&rig, NEEDS_ACCESSES | NEEDS_WORK, NULL);
    for (int i = 0; i < 5000; i++)
        rig_feed(&rig, access_of(FEED_LOAD, 0x100, 1));
    rig_feed(&rig, access_of(FEED_OWNER, 0x40, 0));
    rig_feed(&rig, access_of(FEED_LOAD, UINT64_MAX - 2, 8));
    struct observed_row sum = observed_sum(&rig);
    assert_int_equal(sum.executions, 0);
    assert_int_equal(sum.bytes_loaded, 5008);
    assert_int_equal(rig.seen.work.loads, 5001);
    const struct sight last[] = {{1, 0, 0x100, 1}, {1, 0x40, UINT64_MAX - 2, 3}};
    assert_memory_equal(rig.seen.accesses.items + 4999, last, sizeof last);
    rig_stop(&rig);
}

static void run_encoded(struct rig *rig, const char *bytes, int count, enum feed_kind kind,
                        uint32_t size)
{
    size_t length = strlen(bytes);
    assert_int_equal(feed_set_encoding(rig->feed, 0x10, (uint8_t *)bytes, length, &rig->error), 0);
    rig_feed(rig, instruction(0x10, length, FEED_FLOW_UNKNOWN));
    while (count--)
        rig_feed(rig, access_of(kind, 0x800, size));
}

TEST(encodings_give_shapes_flops_and_stack_pointers)
{
    struct rig rig;
    rig_start(&rig, NEEDS_ACCESSES | NEEDS_WORK | NEEDS_TRANSFERS, NULL);
    run_encoded(&rig, "\x50", 1, FEED_STORE, 8);                     /* push %rax */
    run_encoded(&rig, "\x48\x0f\xc3\x07", 1, FEED_STORE, 8);         /* movnti %rax,(%rdi) */
    run_encoded(&rig, "\xc4\xe2\xe5\x92\x24\xd6", 1, FEED_LOAD, 8);  /* vgatherdpd */
    run_encoded(&rig, "\x62\xf1\xfd\x49\x58\x07", 1, FEED_LOAD, 24); /* vaddpd (%rdi),..{%k1} */
    run_encoded(&rig, "\x62\xf1\xfd\x49\x58\xc1", 0, FEED_LOAD, 0);  /* vaddpd %zmm1,..{%k1} */
    run_encoded(&rig, "\xc2\x10\x01", 1, FEED_LOAD, 8);              /* ret $0x110 */
    rig_finish(&rig);
    const uint32_t shapes[] = {8 | SHAPE_STORE | SHAPE_STACK, 8 | SHAPE_STORE | SHAPE_NON_TEMPORAL,
                               8 | SHAPE_LANE, 24 | SHAPE_MASKED, 8 | SHAPE_STACK};
    assert_int_equal(rig.seen.accesses.count, LENGTH_OF(shapes));
    for (size_t i = 0; i < LENGTH_OF(shapes); i++)
        assert_int_equal(rig.seen.accesses.items[i].detail, shapes[i]);
    assert_memory_equal(&rig.seen.work, (&(struct trace_work){3 + 8, 3, 2, 40, 16}),
                        sizeof rig.seen.work);
    assert_int_equal(rig.seen.transfers.items[0].address, 0x800 + 8 + 0x110);
    assert_true(rig_has_note(&rig, "masked instructions that ran (2)"));
    assert_false(rig_has_note(&rig, "other accesses"));

    run_encoded(&rig, "\x50", 2, FEED_LOAD, 4);
    assert_int_equal(observed_sum(&rig).loads, 5);
    assert_true(rig_has_note(&rig, "other accesses"));
    rig_stop(&rig);
}

TEST(a_return_to_behind_a_call_shows_the_stack_where_nothing_else_does)
{
    const struct feed_record records[] = {
        instruction(0x10, 5, 0), access_of(FEED_STORE, 0x7f8, 8), /* a call */
        instruction(0x40, 4, 0), access_of(FEED_STORE, 0x900, 8), /* a gap follows */
        instruction(0x50, 1, 0), access_of(FEED_LOAD, 0x7f8, 8),  /* its return */
        instruction(0x15, 2, 0)};
    struct rig rig;
    rig_start(&rig, NEEDS_ACCESSES, NULL);
    for (int i = 0; i < 2; i++)
        assert_int_equal(feed_records(rig.feed, records, LENGTH_OF(records), &rig.error), 0);
    rig_finish(&rig);
    assert_int_equal(rig.seen.accesses.items[3].detail, 8 | SHAPE_STORE | SHAPE_STACK);
    assert_int_equal(rig.seen.accesses.items[4].detail, 8 | SHAPE_STORE);
    assert_int_equal(rig.seen.accesses.items[5].detail, 8 | SHAPE_STACK);
    rig_stop(&rig);
}

TEST(a_bad_record_is_refused_and_the_feed_goes_on)
{
    const struct feed_record bad[] = {access_of(FEED_OWNER + 1, 0x10, 1),
                                      access_of(FEED_LOAD, 0x10, FEED_MAX_SIZE + 1),
                                      instruction(0x10, FEED_MAX_LENGTH + 1, FEED_FLOW_NEXT),
                                      instruction(0x10, 1, FEED_FLOW_COUNT)};
    struct rig rig;
    rig_start(&rig, 0, NULL);
    for (size_t i = 0; i < LENGTH_OF(bad); i++) {
        const struct feed_record records[] = {instruction(0x10, 1, FEED_FLOW_NEXT),
                                              access_of(FEED_LOAD, 0, FEED_MAX_SIZE), bad[i]};
        assert_int_equal(feed_records(rig.feed, records, 3, &rig.error), -1);
    }
    struct observed_row sum = observed_sum(&rig);
    assert_int_equal(sum.executions, 4);
    assert_int_equal(sum.bytes_loaded, 4 * FEED_MAX_SIZE);
    rig_stop(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_listener_is_called_with_the_last_instruction_of_each_interval),
        IN_SCRATCH(a_listener_is_called_with_the_last_access_of_each_interval),
        IN_SCRATCH(a_listener_hears_only_of_whole_intervals_in_the_slice_even_in_one_batch),
        IN_SCRATCH(finishing_can_be_repeated_and_a_reset_keeps_only_the_encodings),
        IN_SCRATCH(a_branch_before_a_signal_is_settled_by_where_the_thread_goes_on),
        IN_SCRATCH(accesses_without_a_run_and_at_the_end_of_memory_are_counted),
        IN_SCRATCH(encodings_give_shapes_flops_and_stack_pointers),
        IN_SCRATCH(a_return_to_behind_a_call_shows_the_stack_where_nothing_else_does),
        IN_SCRATCH(a_bad_record_is_refused_and_the_feed_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
