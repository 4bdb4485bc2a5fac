#include "../base/support.h"
#include "analysis/working_set/working_set.h"
#include "profile/packed.h"
#include "twin.h"

static const struct peak_settings usual = {30, 5, 0.25};

/* reference_peaks.txt is what valgrind-ws 0.4 finds in reference_sizes.txt. */
TEST(the_detector_finds_the_peaks_that_valgrind_ws_does)
{
    size_t size, length = 0;
    char *sizes = read_file(HERE "/reference_sizes.txt", &size), found[200] = "";
    struct peak_detector detector = {0};
    for (char *rest = sizes, *line; (line = strsep(&rest, "\n")) && *line;)
        if (peak_detector_take(&detector, &usual, strtod(line, NULL)) && length < 100)
            length +=
                sprintf(found + length, "%d %d\n", (int)detector.sample_count - 1, detector.sign);
    assert_file_holds(HERE "/reference_peaks.txt", found);
    free(sizes);
}

TEST(the_detector_still_fires_after_a_wild_series)
{
    struct peak_detector detector = {0};
    for (int i = 0; i < 200; i++)
        assert_false(peak_detector_take(&detector, &usual, i % 2 ? 4010 : 10));
    assert_true(peak_detector_take(&detector, &usual, 1e9));
    assert_int_equal(detector.sign, 1);
}

/* Of every length in bits, and then all as long as the tuned code takes, and one longer. */
TEST(tuned_distances_equal_the_plain_ones)
{
    static uint64_t from[STRETCH_MAX], to[STRETCH_MAX];
    bool is_tuned = can_use_avx2_and_bmi(&(struct analysis_common){0});
    for (uint64_t round = 0, random = 1; round < 40; round++) {
        size_t count = round < 2 ? STRETCH_MAX : kit_below(&random, STRETCH_MAX);
        for (size_t i = 0; i < count; i++) {
            from[i] = round < 2 ? 0 : kit_next(&random) >> 12;
            to[i] = round < 2 ? (UINT64_C(1) << 52) - 1 + round
                              : from[i] ^ kit_next(&random) >> 12 >> kit_below(&random, 56);
        }
        struct locality plain = {0}, tuned = {0};
        locality_add_pairs(&plain, from, to, count, false);
        locality_add_pairs(&tuned, from, to, count, is_tuned);
        assert_true(tuned.distance_sum == plain.distance_sum);
        assert_memory_equal(tuned.histogram, plain.histogram, sizeof plain.histogram);
    }
}

static struct kit_run *run_on(struct kit_stream *stream, uint64_t every, uint64_t tau,
                              size_t memory_limit)
{
    struct working_set_settings settings = {every, tau, 4096, usual, .most_samples = 1000};
    struct kit_run *run =
        kit_start(&working_set_analysis,
                  &(struct kit_setup){.settings = &settings, .memory_limit = memory_limit});
    assert_true(kit_feed(run, stream));
    kit_collect(run);
    kit_destroy(stream);
    return run;
}

static const struct working_set_series *data_series(struct kit_run *run)
{
    size_t count;
    const struct working_set_series *rows = kit_rows(run, &working_set_series_table, &count);
    return &rows[DATA_PAGES];
}

static void assert_samples(struct kit_run *run, const char *expected)
{
    packed_values steps = {0};
    struct error error;
    char found[100] = "";
    assert_int_equal(packed_unpack(data_series(run)->samples, 20, &steps, &error), 0);
    int pages = 0, length = 0;
    ARRAY_EACH (step, &steps)
        length += sprintf(found + length, "%d ", pages += packed_to_signed(*step));
    assert_string_equal(found, expected);
    array_free(&steps);
}

/* Each digit is an instruction that loads from that page; 'u' unmaps page 1. */
static struct kit_stream *stream_of(const char *script)
{
    struct kit_stream *stream = kit_create();
    for (; *script; script++) {
        if (*script == 'u')
            kit_notice(stream, (struct trace_notice){0x101000, 4096, .kind = NOTICE_UNMAP});
        else if (*script != ' ')
            kit_touch(stream, 0x100000 + (*script - '0') * 4096, 8);
    }
    return stream;
}

TEST(samples_by_hand)
{
    static const struct {
        const char *script;
        uint64_t tau;
        const char *samples;
    } cases[] = {
        {"1234 1111 1256 77", 4, "4 1 4 3 "},
        {"1234 1111 1256 77", 2, "2 1 2 1 "},
        {"1234 1111 1256 77", 6, "4 3 4 5 "},
        {"1234 1111 1256 77", 99, "4 4 6 7 "},
        {"1234 1111", 4, "4 1 "},
        {"11u11 1111 1u1", 4, "2 1 2 "},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct kit_run *run = run_on(stream_of(cases[i].script), 4, cases[i].tau, 0);
        assert_samples(run, cases[i].samples);
        kit_stop(run);
    }
}

TEST(only_the_peak_takes_in_the_closing_sample)
{
    struct kit_run *run = run_on(stream_of("1111 1112 1234 56"), 4, 6, 0);
    assert_samples(run, "1 2 4 6 ");
    const struct working_set_series *series = data_series(run);
    assert_float_equal(series->mean, 7.0 / 3, 1e-6);
    assert_float_equal(series->variance, 7.0 / 3, 1e-6);
    assert_int_equal(series->peak, 6);
    assert_int_equal(series->peak_time, 14);
    kit_stop(run);
}

/* Loops over a block of 1,024 instructions, with one lane that goes on through all of them. */
static struct kit_stream *long_stream(int loops, uint32_t iterations, int64_t stride)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 1024, 2, 0, FLOW_BRANCH);
    struct trace_lane lane = {1 << 20, stride, 8, kit_site(stream, block, 1, false), 1};
    for (int i = 0; i < loops; i++, lane.address += iterations * stride)
        kit_loop(stream, block, iterations, &lane, 1);
    return stream;
}

TEST(a_long_run_passes_2_to_the_32_in_little_memory)
{
    struct kit_run *run =
        run_on(long_stream(80, 1 << 16, 0), 1 << 14, UINT64_C(1) << 40, 400 << 10);
    const struct working_set_series *series = data_series(run);
    assert_int_equal(series->sample_count, 80 << 12);
    assert_int_equal(series->step, 512 << 14); /* 640 samples are kept */
    assert_int_equal(series->peak, 1);
    size_t count;
    const struct working_set_pages *pages = kit_rows(run, &working_set_pages_table, &count);
    assert_int_equal(pages[CODE_PAGES].accesses, UINT64_C(80) << 26);
    kit_stop(run);
}

TEST(a_long_page_list_keeps_the_busiest)
{
    enum { PAGES = 17 << 16 };
    struct kit_stream *stream = long_stream(17, 1 << 16, 4096);
    kit_touch(stream, (1 << 20) + (PAGES - UINT64_C(1)) * 4096, 8);
    struct kit_run *run = run_on(stream, 1 << 20, 1 << 20, 0);
    size_t count;
    const struct working_set_pages *pages = kit_rows(run, &working_set_pages_table, &count);
    packed_values values = {0};
    struct error error;
    assert_int_equal(packed_unpack(pages[DATA_PAGES].list, UINT32_MAX, &values, &error), 0);
    assert_int_equal(pages[DATA_PAGES].address_count, PAGES);
    assert_int_equal(values.count, WORKING_SET_MOST_LISTED * PAGE_FIELDS);
    assert_int_equal(values.items[values.count - PAGE_FIELDS + PAGE_ACCESSES], 2);
    array_free(&values);
    kit_stop(run);
}

/* With a window of one sample and no damping, a sample of 1 after a 0 is a peak, and so on. */
TEST(peaks_past_the_limit_are_counted)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 2, 2, 0, FLOW_BRANCH);
    struct trace_lane lane = {1 << 20, 0, 8, kit_site(stream, block, 1, false), 1};
    kit_loop(stream, block, 60000, &lane, 1);
    struct working_set_settings settings = {1, 1, 4096, {1, 5, 1}, .most_samples = 10};
    struct kit_run *run =
        kit_start(&working_set_analysis, &(struct kit_setup){.settings = &settings});
    assert_true(kit_feed(run, stream));
    kit_collect(run);
    size_t count;
    kit_rows(run, &working_set_peaks_table, &count);
    const struct working_set_setup *setup = kit_only_row(run, &working_set_setups_table);
    assert_int_equal(count, WORKING_SET_MOST_PEAKS);
    assert_int_equal(setup->peaks_left_out, 119999 - WORKING_SET_MOST_PEAKS);
    kit_stop(run);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_detector_finds_the_peaks_that_valgrind_ws_does),
        cmocka_unit_test(the_detector_still_fires_after_a_wild_series),
        cmocka_unit_test(tuned_distances_equal_the_plain_ones),
        cmocka_unit_test(samples_by_hand),
        cmocka_unit_test(only_the_peak_takes_in_the_closing_sample),
        cmocka_unit_test(a_long_run_passes_2_to_the_32_in_little_memory),
        cmocka_unit_test(a_long_page_list_keeps_the_busiest),
        cmocka_unit_test(peaks_past_the_limit_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
