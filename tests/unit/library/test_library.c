/* libsonde through its header and shared library alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sonde/sonde.h"

#define OK(call) assert_int_equal(call, SONDE_OK)
#define FAILS(call, analyzer, words)                                                               \
    do {                                                                                           \
        assert_int_equal(call, SONDE_FAILED);                                                      \
        assert_non_null(strstr(sonde_analyzer_error(analyzer), words));                            \
    } while (0)

/* Kernel A runs for 8 intervals, B for 7 and A for 3. Every other instruction loads. */
enum {
    INTERVAL = 100,
    INTERVALS = 18,
    INSTRUCTIONS = INTERVAL * INTERVALS,
    RECORDS = INSTRUCTIONS / 2 * 3
};
static const int32_t labels[INTERVALS] = {-1, -1, -1, -1, 0, 0, 0, 0, -1,
                                          -1, -1, -1, 1,  1, 1, 0, 0, 0};

static void make_records(struct sonde_record records[RECORDS])
{
    for (uint64_t i = 0; i < INSTRUCTIONS; i++) {
        uint64_t kernel = i >= 8 * INTERVAL && i < 15 * INTERVAL ? 0x9000 : 0x1000;
        *records++ = (struct sonde_record){kernel + i % 50 * 8, 8, SONDE_INSTRUCTION, 0};
        if (i % 2)
            *records++ = (struct sonde_record){0x100000 + i * 4, 4, SONDE_LOAD, 0};
    }
}

struct hearing {
    struct sonde_analyzer *analyzer;
    size_t count, fed;
    int32_t labels[2 * INTERVALS];
};

static void hear(void *context, int32_t phase)
{
    struct hearing *hearing = context;
    hearing->labels[hearing->count++] = phase;
}

static struct sonde_analyzer *new_detector(void)
{
    struct sonde_analyzer *analyzer = sonde_analyzer_new();
    OK(sonde_set_option(analyzer, "--interval", "100"));
    return analyzer;
}

static void feed_all(struct sonde_analyzer *analyzer)
{
    struct sonde_record records[RECORDS];
    make_records(records);
    OK(sonde_feed(analyzer, records, RECORDS));
}

static int64_t integer_at(struct sonde_profile *profile, const char *path)
{
    int64_t value;
    if (sonde_profile_integer(profile, path, &value) != SONDE_OK)
        fail_msg("%s", sonde_profile_error(profile));
    return value;
}

static int64_t result_at(struct sonde_analyzer *analyzer, const char *path)
{
    struct sonde_profile *profile;
    OK(sonde_finish(analyzer, &profile));
    int64_t value = integer_at(profile, path);
    sonde_profile_close(profile);
    return value;
}

static void test_listeners_are_called_inside_the_last_instructions_call(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = new_detector();
    struct hearing hearing = {0};
    struct sonde_record records[RECORDS];
    make_records(records);
    OK(sonde_add_listener(analyzer, hear, &hearing));
    for (const struct sonde_record *record = records; record < records + RECORDS; record++) {
        hearing.fed += record->kind == SONDE_INSTRUCTION;
        OK((record->kind == SONDE_LOAD ? sonde_feed_load : sonde_feed_instruction)(
            analyzer, record->address, record->size));
        assert_int_equal(hearing.count, hearing.fed / INTERVAL);
    }
    assert_memory_equal(hearing.labels, labels, sizeof labels);
    assert_int_equal(result_at(analyzer, "totals.bytes_loaded"), INSTRUCTIONS / 2 * 4);
    assert_int_equal(hearing.count, INTERVALS);
    sonde_analyzer_free(analyzer);
}

static void test_finish_can_be_repeated_and_followed_by_more(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = new_detector();
    struct hearing hearing = {0};
    struct sonde_record records[RECORDS];
    make_records(records);
    OK(sonde_add_listener(analyzer, hear, &hearing));
    assert_int_equal(result_at(analyzer, "totals.instructions"), 0);
    for (size_t done = 0; done < RECORDS; done += RECORDS / 4) {
        OK(sonde_feed(analyzer, records + done, RECORDS / 4));
        assert_int_equal(result_at(analyzer, "totals.instructions"),
                         done / 3 * 2 + INSTRUCTIONS / 4);
    }
    assert_int_equal(hearing.count, INTERVALS);
    assert_memory_equal(hearing.labels, labels, sizeof labels);
    struct sonde_profile *profile;
    OK(sonde_finish(analyzer, &profile));
    sonde_analyzer_free(analyzer);
    size_t length;
    OK(sonde_profile_length(profile, "phases.trace", &length));
    assert_int_equal(length, INTERVALS);
    assert_int_equal(integer_at(profile, "phases.trace[8]"), -1);
    assert_int_equal(integer_at(profile, "phases.intervals[0]"), 7);
    assert_int_equal(integer_at(profile, "phases.entered[0]"), 2);
    sonde_profile_close(profile);
}

static void test_reset_keeps_options_and_listeners(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = new_detector();
    struct hearing hearing = {0};
    OK(sonde_add_listener(analyzer, hear, &hearing));
    feed_all(analyzer);
    OK(sonde_feed_instruction(analyzer, 0x5000, 1));
    OK(sonde_reset(analyzer));
    feed_all(analyzer);
    assert_memory_equal(hearing.labels + INTERVALS, labels, sizeof labels);
    assert_int_equal(result_at(analyzer, "totals.instructions"), INSTRUCTIONS);
    sonde_analyzer_free(analyzer);
}

/* Hands over to hear() at the first interval, and tries what a listener may not do. */
static void hand_over(void *context, int32_t phase)
{
    (void)phase;
    struct hearing *hearing = context;
    struct sonde_analyzer *analyzer = hearing->analyzer;
    struct sonde_profile *profile;
    OK(sonde_remove_listener(analyzer, hand_over, hearing));
    OK(sonde_remove_listener(analyzer, hear, hearing + 1));
    OK(sonde_add_listener(analyzer, hear, hearing));
    FAILS(sonde_feed_instruction(analyzer, 0, 0), analyzer, "a listener can only");
    FAILS(sonde_reset(analyzer), analyzer, "a listener can only");
    FAILS(sonde_finish(analyzer, &profile), analyzer, "a listener can only");
}

static void test_listeners_change_from_inside(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = new_detector();
    struct hearing hearings[3] = {{.analyzer = analyzer}};
    OK(sonde_add_listener(analyzer, hand_over, &hearings[0]));
    OK(sonde_add_listener(analyzer, hear, &hearings[1]));
    OK(sonde_add_listener(analyzer, hear, &hearings[2]));
    feed_all(analyzer);
    FAILS(sonde_remove_listener(analyzer, hear, &hearings[1]), analyzer, "no such listener");
    sonde_remove_all_listeners(analyzer);
    feed_all(analyzer);
    assert_int_equal(hearings[0].count, INTERVALS - 1);
    assert_int_equal(hearings[1].count, 0);
    assert_int_equal(hearings[2].count, INTERVALS);
    sonde_analyzer_free(analyzer);
}

static void *detect_on_thread(void *context)
{
    struct hearing *hearing = context;
    struct sonde_record records[RECORDS];
    struct sonde_profile *profile = NULL;
    int64_t instructions = 0;
    make_records(records);
    bool failed = sonde_add_listener(hearing->analyzer, hear, hearing) ||
                  sonde_feed(hearing->analyzer, records, RECORDS) ||
                  sonde_finish(hearing->analyzer, &profile) ||
                  sonde_profile_integer(profile, "totals.instructions", &instructions);
    sonde_profile_close(profile);
    return failed || instructions != INSTRUCTIONS ? NULL : hearing;
}

static void test_analyzers_are_independent(void **state)
{
    (void)state;
    enum { THREADS = 4 };
    struct hearing hearings[THREADS] = {0};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        hearings[i].analyzer = new_detector();
        assert_int_equal(pthread_create(&threads[i], NULL, detect_on_thread, &hearings[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
        assert_memory_equal(hearings[i].labels, labels, sizeof labels);
        sonde_analyzer_free(hearings[i].analyzer);
    }
}

static void test_encodings_flows_and_threads(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = sonde_analyzer_new();
    OK(sonde_set_encoding(analyzer, 0x1000, "\xc4\xe2\xed\xb8\xc1", 5)); /* vfmadd231pd on ymm */
    const struct sonde_record records[] = {{0x1000, 5, SONDE_INSTRUCTION, SONDE_FLOW_NEXT},
                                           {0x1005, 2, SONDE_INSTRUCTION, SONDE_FLOW_BRANCH_TAKEN},
                                           {0x1000, 5, SONDE_INSTRUCTION, SONDE_FLOW_NEXT},
                                           {0x1005, 2, SONDE_INSTRUCTION, SONDE_FLOW_BRANCH},
                                           {0x1007, 2, SONDE_INSTRUCTION, SONDE_FLOW_SYSTEM_CALL}};
    OK(sonde_feed(analyzer, records, 5));
    OK(sonde_switch_thread(analyzer, 0, 42));
    OK(sonde_feed(analyzer, records, 1));
    OK(sonde_feed_store(analyzer, 0x8000, 16));
    assert_int_equal(result_at(analyzer, "totals.flops"), 24);
    assert_int_equal(result_at(analyzer, "totals.branches_taken"), 1);
    assert_int_equal(result_at(analyzer, "totals.branches_not_taken"), 1);
    assert_int_equal(result_at(analyzer, "totals.system_calls"), 1);
    assert_int_equal(result_at(analyzer, "threads[1].tid"), 42);
    assert_int_equal(result_at(analyzer, "threads[1].bytes_stored"), 16);
    sonde_analyzer_free(analyzer);
}

static void test_bad_input(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = sonde_analyzer_new();
    FAILS(sonde_set_option(analyzer, "no-such", NULL), analyzer, "no-such");
    FAILS(sonde_set_option(analyzer, "interval", NULL), analyzer, "interval");
    FAILS(sonde_set_option(analyzer, "interval", "0"), analyzer, "interval");
    FAILS(sonde_set_gaps(analyzer, 3), analyzer, "gaps");
    const struct sonde_record records[] = {
        {0x1000, 1, SONDE_INSTRUCTION, 0}, {0x1001, 1, 3, 0}, {0x10, 1, SONDE_LOAD, 1}};
    FAILS(sonde_feed(analyzer, records, 2), analyzer, "record 1");
    FAILS(sonde_feed(analyzer, records + 2, 1), analyzer, "record 0");
    assert_int_equal(sonde_feed_load(analyzer, 0, 1 << 16), SONDE_FAILED);
    FAILS(sonde_set_option(analyzer, "phases", NULL), analyzer, "after the start");
    FAILS(sonde_set_encoding(analyzer, 0, "", 0), analyzer, "from 1 to 15");
    FAILS(sonde_add_binary(analyzer, "/no/such/file", SONDE_AS_LINKED), analyzer, "/no/such/file");
    FAILS(sonde_write_profile(analyzer, "/no/such/file"), analyzer, "/no/such/file");
    assert_int_equal(result_at(analyzer, "totals.instructions"), 1);
    sonde_analyzer_free(analyzer);

    analyzer = sonde_analyzer_new();
    OK(sonde_set_option(analyzer, "skip", "5"));
    FAILS(sonde_start(analyzer), analyzer, "slice");
    FAILS(sonde_feed_instruction(analyzer, 0, 0), analyzer, "slice");
    sonde_analyzer_free(analyzer);
}

static struct sonde_profile *write_and_open(struct sonde_analyzer *analyzer)
{
    char path[] = "/tmp/sonde-test-XXXXXX";
    close(mkstemp(path));
    struct sonde_profile *profile;
    assert_int_equal(sonde_profile_open(path, &profile), SONDE_FAILED);
    assert_non_null(strstr(sonde_profile_error(profile), path));
    assert_int_equal(sonde_profile_report(profile, NULL, NULL, stdout), SONDE_FAILED);
    sonde_profile_close(profile);
    OK(sonde_write_profile(analyzer, path));
    OK(sonde_profile_open(path, &profile));
    unlink(path);
    sonde_analyzer_free(analyzer);
    return profile;
}

static void test_looking_values_up(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = new_detector();
    OK(sonde_set_gaps(analyzer, SONDE_NO_ACCESSES));
    feed_all(analyzer);
    struct sonde_profile *profile = write_and_open(analyzer);
    static const char *const absent[] = {"totals.loads", "totals.flops",
                                         "reuse.cold",   "patterns[0]",
                                         "no.such",      "mix",
                                         "source",       "phases.trace[18]",
                                         "runs[0].rank", "phases.trace[99999999999999999999]"};
    static const char *const bad[] = {"",         ".totals",  "totals.",
                                      "runs[",    "runs[-1]", "runs[0]id",
                                      "runs.[0]", "totals",   "runs[0].started"};
    int64_t value = 5;
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        assert_int_equal(sonde_profile_integer(profile, absent[i], &value), SONDE_ABSENT);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(sonde_profile_integer(profile, bad[i], &value), SONDE_FAILED);
    assert_int_equal(value, 5);
    const char *text;
    double real;
    OK(sonde_profile_text(profile, "runs[0].options[0]", &text));
    OK(sonde_profile_real(profile, "functions[0].instructions", &real));
    assert_true(real == INSTRUCTIONS);
    assert_int_equal(integer_at(profile, "phases.estimate"), 0);
    assert_string_equal(text, "--interval=100");
    sonde_profile_close(profile);
}

static void test_reports(void **state)
{
    (void)state;
    struct sonde_analyzer *analyzer = new_detector();
    feed_all(analyzer);
    struct sonde_profile *profile = write_and_open(analyzer);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    OK(sonde_profile_report(profile, "csv", "totals", out));
    assert_non_null(strstr(text, "\r\n1800,,900,0,3600,0,"));
    OK(sonde_profile_report(profile, NULL, "totals,functions", out));
    assert_non_null(strstr(text, "\nFunctions\n"));
    assert_int_equal(sonde_profile_report(profile, "xml", NULL, out), SONDE_FAILED);
    assert_int_equal(sonde_profile_report(profile, "json", "no-such", out), SONDE_FAILED);
    fclose(out);
    free(text);
    sonde_profile_close(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_listeners_are_called_inside_the_last_instructions_call),
        cmocka_unit_test(test_finish_can_be_repeated_and_followed_by_more),
        cmocka_unit_test(test_reset_keeps_options_and_listeners),
        cmocka_unit_test(test_listeners_change_from_inside),
        cmocka_unit_test(test_analyzers_are_independent),
        cmocka_unit_test(test_encodings_flows_and_threads),
        cmocka_unit_test(test_bad_input),
        cmocka_unit_test(test_looking_values_up),
        cmocka_unit_test(test_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
