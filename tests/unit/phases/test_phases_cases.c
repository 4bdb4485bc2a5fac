#include <string.h>

#include "analysis/phases/labels.h"
#include "trial.h"

enum { INTERVAL = 200, KERNEL = 100 };

/* Each letter is an interval of a kernel of its own. */
static addresses run_of(const char *letters)
{
    addresses run = {0};
    for (; *letters; letters++)
        add_kernel(&run, (uint64_t)(*letters - 'A') * 4096, KERNEL, INTERVAL);
    return run;
}

static struct trial short_intervals(void)
{
    struct trial trial = trial_with_defaults();
    trial.settings.interval.length = INTERVAL;
    trial.division = 1;
    return trial;
}

/* '.' stands for no phase. Frees its arguments. */
static void expect_labels(struct trial *trial, addresses *run, const char *expected)
{
    char found[100] = {0};
    trial_run(trial, run);
    for (size_t i = 0; i < trial->heard.count; i++)
        found[i] = trial->heard.items[i] < 0 ? '.' : '0' + trial->heard.items[i];
    assert_string_equal(found, expected);
    if (trial->foresees) {
        assert_int_equal(trial->foreseen.count, trial->heard.count);
        assert_memory_equal(trial->foreseen.items, trial->heard.items,
                            trial->heard.count * sizeof(int32_t));
    }
    trial_free(trial);
    array_free(run);
}

static void test_new_code_waits_and_known_code_does_not(void **state)
{
    (void)state;
    struct trial trial = short_intervals();
    addresses run = run_of("AAAAAAAABBBBBBBAAA");
    expect_labels(&trial, &run, "....0000....111000");
}

static void test_the_last_instruction_is_foreseen(void **state)
{
    (void)state;
    struct trial trial = {.settings = {{2, false}, 1, 0.4, 16, 0, 0}, .foresees = true};
    const uint64_t program[] = {0, 4, 0, 4, 0, 0, 0, 4, 0, 8192, 0, 8192};
    addresses run = {0};
    for (size_t i = 0; i < LENGTH_OF(program); i++)
        add_kernel(&run, program[i], 1, 1);
    expect_labels(&trial, &run, ".0.0.1");
}

/* Two windows of 100 that are s apart are at 2s / (100 + s): similar up to s = 33. */
static void expect_labels_of_windows(const unsigned *starts, size_t count, const char *expected)
{
    struct trial trial = short_intervals();
    addresses run = {0};
    trial.settings.stable_min = 2;
    trial.settings.signature_bits = 20;
    trial.settings.drop_bits = 0;
    for (size_t i = 0; i < count; i++)
        add_kernel(&run, starts[i] * INSTRUCTION_BYTES, KERNEL, INTERVAL);
    expect_labels(&trial, &run, expected);
}

static void test_drift_ends_a_phase(void **state)
{
    (void)state;
    const unsigned starts[] = {0, 0, 0, 15, 30, 45, 60, 75, 90};
    expect_labels_of_windows(starts, LENGTH_OF(starts), "..000..11");
}

static void test_one_behaviour_has_one_label(void **state)
{
    (void)state;
    const unsigned starts[] = {0, 0, 0, 500, 45, 20, 0, 0};
    expect_labels_of_windows(starts, LENGTH_OF(starts), "..0..000");
}

static void test_a_run_shorter_than_an_interval(void **state)
{
    (void)state;
    for (uint64_t length = 0; length <= INTERVAL; length += INTERVAL / 2) {
        struct trial trial = short_intervals();
        addresses run = run_of("A");
        run.count = length;
        trial_run(&trial, &run);
        assert_int_equal(trial.series.intervals, length == INTERVAL);
        assert_int_equal(trial.series.left_over, length % INTERVAL);
        assert_int_equal(trial.phases.count, 1);
        trial_free(&trial);
        array_free(&run);
    }
}

static void test_saturation(void **state)
{
    (void)state;
    addresses run = run_of("AAB");
    /* A kernel has 50 granules, which fill 16 bits nearly whole, but at most half of 128. */
    for (unsigned bits = 4; bits <= 7; bits += 3) {
        struct trial trial = short_intervals();
        trial.settings.signature_bits = bits;
        trial_run(&trial, &run);
        assert_int_equal(trial.series.saturated_intervals, bits == 4 ? 3 : 0);
        trial_free(&trial);
    }
    array_free(&run);
}

static void test_the_limit_of_phases(void **state)
{
    (void)state;
    struct trial trial = {.settings = {{4, false}, 1, 0.1, 12, 0, 0}, .division = 1};
    addresses run = {0};
    for (uint64_t i = 0; i < PHASES_MOST + 3; i++)
        add_kernel(&run, i * BLOCK_BYTES, 4, 8);
    add_kernel(&run, 5 * BLOCK_BYTES, 4, 4);
    trial_run(&trial, &run);
    assert_int_equal(trial.phases.count, PHASES_MOST + 1);
    assert_int_equal(trial.series.refused_intervals, 3);
    assert_int_equal(trial.heard.items[trial.heard.count - 1], 5);
    trial_free(&trial);
    array_free(&run);
}

static void test_labels_are_thinned(void **state)
{
    (void)state;
    struct budget budget = {.limit = SIZE_MAX};
    struct labels labels = {.most_runs = 50};
    int32_t all[3000];
    uint64_t random = 1;
    for (size_t i = 0; i < LENGTH_OF(all); i++) {
        all[i] = i && kit_below(&random, 9) ? all[i - 1] : (int32_t)kit_below(&random, 4) - 1;
        assert_true(labels_reserve(&labels, &budget));
        labels_add(&labels, all[i]);
    }
    assert_in_range(labels.run_count, 12, 50);
    size_t at = 0, step = 1 << labels.thinnings;
    for (size_t i = 0; i < labels.run_count; i++)
        for (uint64_t left = labels.runs.items[i].length; left; left--, at += step)
            assert_int_equal(labels.runs.items[i].phase, all[at]);
    assert_in_range(at, LENGTH_OF(all), LENGTH_OF(all) + step - 1);
    table_free(&budget, &labels.runs);
}

/* Whenever memory runs out, what was recorded is whole intervals. */
static void test_running_out_of_memory(void **state)
{
    (void)state;
    addresses run = run_of("AAAAAABBBBBBACCCCCCB");
    size_t partial = 0;
    for (size_t limit = 1, intervals = 0; intervals < run.count / INTERVAL;
         limit += 300 + limit / 16) {
        struct trial trial = short_intervals();
        trial.memory_limit = limit;
        trial_run(&trial, &run);
        intervals = trial.series.intervals;
        assert_int_equal(trial.heard.count, intervals);
        assert_int_equal(trial.vectors.count, intervals);
        ARRAY_EACH (phase, &trial.phases)
            assert_int_equal(phase->instructions, phase->intervals * INTERVAL);
        partial += intervals > 0;
        trial_free(&trial);
    }
    assert_true(partial > 3);
    array_free(&run);
}

static int take(const char *name, const char *text, struct phases_settings *settings)
{
    struct error error;
    const struct analysis_option *option = phases_analysis.options;
    while (strcmp(option->name, name) != 0)
        option++;
    return option->take(settings, text, &error);
}

static void test_options(void **state)
{
    (void)state;
    const char *const refused[][2] = {
        {"interval", "0"},       {"interval-unit", "cycles"}, {"stable-min", "0"},
        {"threshold", "0"},      {"threshold", "1.5"},        {"threshold", "nan"},
        {"signature-bits", "0"}, {"signature-bits", "21"},    {"signature-bits", "1000"},
        {"drop-bits", "64"},     {"max-vectors", "1"},
    };
    struct phases_settings settings;
    for (size_t i = 0; i < LENGTH_OF(refused); i++)
        assert_int_equal(take(refused[i][0], refused[i][1], &settings), -1);
    assert_int_equal(take("signature-bits", "16", &settings), 0);
    assert_int_equal(settings.signature_bits, 16);
    assert_int_equal(take("signature-bits", "4096", &settings), 0);
    assert_int_equal(settings.signature_bits, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_new_code_waits_and_known_code_does_not),
        cmocka_unit_test(test_the_last_instruction_is_foreseen),
        cmocka_unit_test(test_drift_ends_a_phase),
        cmocka_unit_test(test_one_behaviour_has_one_label),
        cmocka_unit_test(test_a_run_shorter_than_an_interval),
        cmocka_unit_test(test_saturation),
        cmocka_unit_test(test_the_limit_of_phases),
        cmocka_unit_test(test_labels_are_thinned),
        cmocka_unit_test(test_running_out_of_memory),
        cmocka_unit_test(test_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
