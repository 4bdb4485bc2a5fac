/* Checks the cases of test_isa_blocks.s, and opcode names. */
#include <stdio.h>

#include "base/intern.h"
#include "case.h"
#include "isa/facts.h"
#include "testing.h"

extern const uint8_t feed_cases[], text_cases[];

static void producers_match(void **state)
{
    (void)state;
    struct code_case test;
    for (const uint8_t *cursor = feed_cases; next_case(&cursor, &test);) {
        struct feeds feeds[8];
        size_t count = facts_feeds(test.code, test.size, feeds, LENGTH_OF(feeds));
        assert_true(count > 0);
        const struct feeds *last = &feeds[count - 1];
        char text[256];
        int used = snprintf(text, sizeof text, "%s:", facts_opcode_name(last->opcode));
        for (int i = 0; i < last->producer_count; i++)
            used += snprintf(text + used, sizeof text - used, " %s",
                             facts_opcode_name(last->producers[i]));
        if (strcmp(text, test.expected) != 0)
            fail_msg("%s gave %s", test.source, text);
    }
}

static void feeds_stop_at_capacity_and_at_bad_bytes(void **state)
{
    (void)state;
    const uint8_t three_nops_and_invalid[] = {0x90, 0x90, 0x90, 0x06, 0x90};
    struct feeds two[2], five[5];
    assert_int_equal(facts_feeds(three_nops_and_invalid, 5, two, LENGTH_OF(two)), 2);
    assert_int_equal(facts_feeds(three_nops_and_invalid, 5, five, LENGTH_OF(five)), 3);
    assert_int_equal(facts_feeds(NULL, 0, five, LENGTH_OF(five)), 0);
}

static void text_matches(void **state)
{
    (void)state;
    char text[FACTS_TEXT_SIZE];
    struct code_case test;
    for (const uint8_t *cursor = text_cases; next_case(&cursor, &test);) {
        assert_int_equal(facts_disassemble(test.code, test.size, 0x1000, text), test.size);
        assert_string_equal(text, test.expected);
        assert_int_equal(facts_disassemble(test.code, test.size - 1, 0x1000, text), 0);
        assert_string_equal(text, "(bad)");
    }
}

static void opcode_names_are_distinct(void **state)
{
    (void)state;
    struct intern names = {0};
    for (size_t opcode = 0; opcode < facts_opcode_count(); opcode++) {
        const char *name = facts_opcode_name(opcode);
        assert_int_equal(intern_add(&names, name, strlen(name)), opcode);
    }
    intern_free(&names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(producers_match),
        cmocka_unit_test(feeds_stop_at_capacity_and_at_bad_bytes),
        cmocka_unit_test(text_matches),
        cmocka_unit_test(opcode_names_are_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
