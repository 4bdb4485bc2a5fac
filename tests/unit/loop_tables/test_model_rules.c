#include "models.h"

#include "throughput/model/embedded.h"
#include "throughput/model/rules.h"
#include "throughput/model/tables.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

static int apply(struct uarch *uarch, const char *text, struct error *error)
{
    return uarch_apply_rules(uarch, &(struct rule_file){"rules", text}, 1, error);
}

static void changes_costs(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[HSW]\nimul r64,(r|m)64 : latency=2.5 # why\n", "2.5+5 1: 1 2|3"},
        {"[SNB-BDW]\nset two = 0|6\nimul * : uses=2*two+3*DV", "3+5 2: 2*0|6 3*DV 2|3"},
        {"[HSW]\nimul * : move=1>5 scale=4 add=0 slots=7", "3+5 7: 4*5 0 2|3"},
        {"[HSW]\nimul * : least=2", "3+5 1: 2*1 2|3"},
        {"[HSW]\nload integer : latency=9 uses=load:3", "3+9 1: 1 3"},
        {"[HSW]\nimul * : absent", "absent"},
        {"[SNB-IVB BDW]\nimul * : absent", "3+5 1: 1 2|3"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct uarch *uarch = open_model("HSW");
        struct error error;
        assert_int_equal(apply(uarch, cases[i][0], &error), 0);
        assert_string_equal(describe_key(uarch, "imul r64,m64"), cases[i][1]);
        assert_string_equal(describe_key(uarch, "popcnt r64,r64"),
                            "3+0 1: 1"); /* of the same cost */
        uarch_free(uarch);
    }
}

static void refuses_mistakes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[HSX]", "rules:1: the section names an unknown model"},
        {"[HSW]\n\nimull * : latency=1", "rules:3: nothing matches \"imull *\""},
        {"[HSW]\nimul * : uses=8", "rules:2: HSW has no port or set \"8\""},
        {"[HSW]\nimul * : latency=-1", "rules:2: \"-1\" is not a number"},
        {"[HSW]\nimul * : fast", "rules:2: unknown setting \"fast\""},
        {"[HSW]\nwidth = 4", "rules:2: unknown parameter \"width\""},
        {"[HSW]\nhas = AVX3", "rules:2: no instruction set matches \"AVX3\""},
        {"[HSW]\nimul", "rules:2: the line has neither ':' nor '='"},
    };
    struct uarch *uarch = open_model("HSW");
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct error error;
        assert_int_equal(apply(uarch, cases[i][0], &error), -1);
        assert_string_equal(error.message, cases[i][1]);
    }
    uarch_free(uarch);
}

static bool changes_a_cost(const char *paragraph)
{
    const char *change = strstr(paragraph, " : "), *end = strstr(paragraph, "\n\n");
    return change && (!end || change < end);
}

static void every_paragraph_of_corrections_opens_with_its_reason(void **state)
{
    (void)state;
    for (enum uarch_isa isa = UARCH_X86; isa <= UARCH_A64; isa++)
        for (const char *at = model_data_of(isa)->corrections; (at = strstr(at, "\n\n")); at++)
            if (at[2] != '#' && changes_a_cost(at + 2))
                fail_msg("no reason is given for %.60s", at + 2);
}

static void finds_every_form_by_its_key(void **state)
{
    (void)state;
    for (enum uarch_isa isa = UARCH_X86; isa <= UARCH_A64; isa++) {
        struct packed_tables tables = packed_tables_of(isa);
        for (unsigned form = 0; form < tables.form_count; form++) {
            char key[UARCH_KEY_SIZE + 1];
            packed_form_key(&tables, form, key);
            assert_int_equal(packed_form_named(&tables, key), form);
            memcpy(key + strlen(key), "!", 2);
            assert_int_equal(packed_form_named(&tables, key), -1);
        }
    }
}

/* Blurs a real key here and there, and writes the same as a regular expression. */
static void make_pattern(const char *key, unsigned *seed, char *pattern, char *expression)
{
    *expression++ = '^';
    for (; *key; key++) {
        int choice = rand_r(seed) % 16;
        if (choice == 0 || *key == '{' || *key == '}') {
            pattern = stpcpy(pattern, "?"), expression = stpcpy(expression, ".");
        } else if (choice == 1) {
            pattern = stpcpy(pattern, "*"), expression = stpcpy(expression, ".*");
            key += strnlen(key + 1, rand_r(seed) % 6);
        } else {
            char piece[16] = {*key};
            if (choice < 5)
                sprintf(piece, choice == 2 ? "(%c|)" : choice == 3 ? "(p|%c|s)" : "(|%c|pd)", *key);
            pattern = stpcpy(pattern, piece), expression = stpcpy(expression, piece);
        }
    }
    stpcpy(expression, "$");
}

static int expect_match(const char *key, void *expression)
{
    assert_int_equal(regexec(expression, key, 0, NULL, 0), 0);
    return 0;
}

static void patterns_agree_with_regular_expressions(void **state)
{
    (void)state;
    struct packed_tables tables = packed_tables_of(UARCH_X86);
    for (unsigned round = 0, seed = 1; round < 40; round++) {
        char key[UARCH_KEY_SIZE], pattern[1024], text[1024];
        packed_form_key(&tables, rand_r(&seed) % tables.form_count, key);
        make_pattern(key, &seed, pattern, text);
        regex_t expression;
        assert_int_equal(regcomp(&expression, text, REG_EXTENDED | REG_NOSUB), 0);
        int expected = 0;
        for (unsigned form = 0; form < tables.form_count; form++) {
            packed_form_key(&tables, form, key);
            expected += regexec(&expression, key, 0, NULL, 0) == 0;
        }
        assert_true(expected > 0);
        assert_int_equal(uarch_each_form(UARCH_X86, pattern, expect_match, &expression), expected);
        regfree(&expression);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_costs),
        cmocka_unit_test(refuses_mistakes),
        cmocka_unit_test(every_paragraph_of_corrections_opens_with_its_reason),
        cmocka_unit_test(finds_every_form_by_its_key),
        cmocka_unit_test(patterns_agree_with_regular_expressions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
