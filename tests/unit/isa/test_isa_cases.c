/* Checks the cases of test_isa_cases.s. */
#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "case.h"
#include "isa/facts.h"
#include "isa/x86_shape.h"
#include "testing.h"

extern const uint8_t counter_cases[], small_program[];

struct expectation {
    uint64_t units, taken, mask_lanes;
    bool has_units;
    struct counters counters;
    bool is_listed[COUNTER_COUNT];
};

static struct expectation parse(const char *text)
{
    struct expectation expected = {0};
    for (const char *equals; (equals = strchr(text, '='));) {
        char key[64], *end;
        text += strspn(text, " ");
        snprintf(key, sizeof key, "%.*s", (int)(equals - text), text);
        uint64_t value = strtoull(equals + 1, &end, 10);
        text = end;
        int counter = counter_find(key);
        if (counter >= 0) {
            expected.counters.values[counter] = value;
            expected.is_listed[counter] = true;
        } else if (strcmp(key, "units") == 0) {
            expected.units = value;
            expected.has_units = true;
        } else if (strcmp(key, "taken") == 0) {
            expected.taken = value;
        } else {
            assert_string_equal(key, "mask");
            expected.mask_lanes = value;
        }
    }
    return expected;
}

static bool must_be_listed(enum counter counter)
{
    enum counter_group group = counter_group(counter);
    return (group == GROUP_TOTALS && counter != COUNTER_INSTRUCTIONS) || group == GROUP_CONTROL ||
           counter == COUNTER_FP_OTHER || counter == COUNTER_INTEGER_OPS ||
           counter == COUNTER_VECTOR_OPS;
}

static int count_wrong_counters(const struct code_case *test)
{
    struct expectation expected = parse(test->expected);
    struct facts facts;
    struct counters once = {0};
    assert_true(facts_decode(test->code, test->size, &facts));
    assert_int_equal(facts.length, test->size);
    facts_add(&facts, 1, expected.units, expected.taken, &once);
    int wrong = 0;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        uint64_t value = once.values[counter];
        assert_int_equal(facts_count(&facts, 1, expected.units, expected.taken, counter), value);
        if ((expected.is_listed[counter] || must_be_listed(counter)) &&
            value != expected.counters.values[counter]) {
            print_error("%s: %s is %" PRIu64 "\n", test->source, counter_key(counter), value);
            wrong++;
        }
    }
    return wrong;
}

static void counters_match(void **state)
{
    (void)state;
    int wrong = 0;
    struct code_case test;
    for (const uint8_t *cursor = counter_cases; next_case(&cursor, &test);)
        wrong += count_wrong_counters(&test);
    assert_int_equal(wrong, 0);
}

static void engine_is_told_what_to_measure(void **state)
{
    (void)state;
    struct code_case test;
    for (const uint8_t *cursor = counter_cases; next_case(&cursor, &test);) {
        struct expectation expected = parse(test.expected);
        struct x86_instruction instruction;
        assert_true(ZYAN_SUCCESS(x86_decode(test.code, test.size, &instruction)));
        struct x86_activity activity = x86_activity(&instruction);
        /* Every masked case keeps its mask in register 1. */
        bool has_wrong_mask = expected.mask_lanes && ZydisRegisterGetId(activity.mask) != 1;
        bool clears_mask = expected.mask_lanes &&
                           (strstr(test.source, "gather") || strstr(test.source, "scatter"));
        if ((activity.kind != X86_FIXED) != expected.has_units || has_wrong_mask ||
            activity.lanes != expected.mask_lanes || activity.clears_mask != clears_mask)
            fail_msg("%s: kind %d with %d lanes", test.source, activity.kind, activity.lanes);
    }
}

static void every_counter_has_a_case(void **state)
{
    (void)state;
    struct counters sum = {0};
    struct code_case test;
    for (const uint8_t *cursor = counter_cases; next_case(&cursor, &test);) {
        struct expectation expected = parse(test.expected);
        counters_add(&sum, &expected.counters);
    }
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        assert_int_equal(counter_find(counter_key(counter)), counter);
        if (!sum.values[counter] && counter_group(counter) != GROUP_ROUTINES &&
            !counter_is_ir_only(counter))
            fail_msg("no case has %s", counter_key(counter));
    }
}

static void small_program_adds_up(void **state)
{
    (void)state;
    struct counters sum = {0};
    struct code_case test;
    for (const uint8_t *cursor = small_program; next_case(&cursor, &test);) {
        char *rest;
        uint64_t executions = strtoull(test.expected, &rest, 10);
        struct expectation measured = parse(rest);
        struct facts facts;
        assert_true(facts_decode(test.code, test.size, &facts));
        facts_add(&facts, executions, measured.units, measured.taken, &sum);
    }
    assert_int_equal(sum.values[COUNTER_INSTRUCTIONS], 1552);
    assert_int_equal(sum.values[COUNTER_LOADS], 524);
    assert_int_equal(sum.values[COUNTER_STORES], 262);
    assert_int_equal(sum.values[COUNTER_FLOPS], 2048);
    assert_int_equal(sum.values[COUNTER_BYTES_LOADED], 16477);
    assert_int_equal(sum.values[COUNTER_BYTES_STORED], 8205);
    assert_int_equal(sum.values[COUNTER_BRANCHES_TAKEN], 255);
    assert_int_equal(sum.values[COUNTER_BRANCHES_NOT_TAKEN], 1);
}

static void counts_need_all_64_bits(void **state)
{
    (void)state;
    const uint8_t rep_stosq[] = {0xf3, 0x48, 0xab};
    struct facts facts;
    struct counters sum = {0};
    assert_true(facts_decode(rep_stosq, sizeof rep_stosq, &facts));
    facts_add(&facts, 1ULL << 40, 1ULL << 60, 0, &sum);
    assert_int_equal(sum.values[COUNTER_INSTRUCTIONS], 1ULL << 40);
    assert_int_equal(sum.values[COUNTER_BYTES_STORED], 1ULL << 63);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_match),
        cmocka_unit_test(engine_is_told_what_to_measure),
        cmocka_unit_test(every_counter_has_a_case),
        cmocka_unit_test(small_program_adds_up),
        cmocka_unit_test(counts_need_all_64_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
