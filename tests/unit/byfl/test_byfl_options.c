#include <stdlib.h>
#include <string.h>

#include "analysis/choice.h"
#include "byfl/options.h"
#include "start.h"

/* The texts that the options point into are gone afterwards. */
static int parse_words(const char *text, struct byfl_options *options, struct error *error)
{
    *options = BYFL_DEFAULT_OPTIONS;
    char *copy = strdup(text);
    int result = 0;
    for (char *rest = copy, *word; result == 0 && (word = strsep(&rest, " "));)
        result = *word ? byfl_options_take(options, word, error) : 0;
    result = result ? result : byfl_options_check(options, error);
    options->include = options->exclude = options->libdir = options->plugin = NULL;
    free(copy);
    return result;
}

static struct byfl_options parsed(const char *text)
{
    struct byfl_options options;
    struct error error;
    if (parse_words(text, &options, &error))
        fail_msg("%s", error.message);
    return options;
}

static void equal_options_have_one_text(void **state)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"-bf-thread-safe -bf-verbose -bf-include=f -bf-disable=none", ""},
        {"-bf-merge-bb=4 -bf-line-size=32 -bf-max-rdist=9", ""},
        {"--bf-types -bf-by-func -bf-types", "-bf-by-func -bf-types"},
        {"-bf-unique-bytes -bf-mem-footprint", "-bf-mem-footprint"},
        {"-bf-reuse-dist=stores -bf-reuse-dist=loads", "-bf-reuse-dist"},
        {"-bf-max-rdist=9 -bf-reuse-dist=loads", "-bf-reuse-dist=loads -bf-max-rdist=9"},
        {"-bf-reuse-dist -bf-max-rdist=18446744073709551614", "-bf-reuse-dist"},
        {"-bf-every-bb -bf-merge-bb=18446744073709551615",
         "-bf-every-bb -bf-merge-bb=9223372036854775807"},
        {"-bf-every-bb -bf-merge-bb=7 -bf-merge-bb=1", "-bf-every-bb"},
        {"-bf-line-size=128 -bf-cache-model", "-bf-cache-model -bf-line-size=128"},
    };
    (void)state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct byfl_options options = parsed(cases[i][0]);
        assert_string_equal(byfl_options_canonical(&options).text, cases[i][1]);
    }
}

static void faults_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"-bf-typo", "unknown option '-bf-typo'"},
        {"-bf-", "unknown option '-bf-'"},
        {"-bf-types=1", "-bf-types takes no value"},
        {"-bf-merge-bb", "a whole number from 1"},
        {"-bf-merge-bb=0", "a whole number from 1"},
        {"-bf-merge-bb=-1", "a whole number from 1"},
        {"-bf-max-rdist=18446744073709551616", "a whole number from 1"},
        {"-bf-line-size=48", "a power of two"},
        {"-bf-max-set-bits=21", "from 1 to 20"},
        {"-bf-reuse-dist=all", "'loads', 'stores'"},
        {"-bf-disable=cc", "'none' or 'byfl'"},
        {"-bf-include=", "and a value"},
        {"-bf-call-stack", "-bf-call-stack needs -bf-by-func"},
        {"-bf-include=f -bf-exclude=g", "cannot be used together"},
    };
    (void)state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct byfl_options options;
        struct error error;
        assert_int_equal(parse_words(cases[i][0], &options, &error), -1);
        if (!strstr(error.message, cases[i][1]))
            fail_msg("%s", error.message);
    }
}

static void the_analyses_take_the_extremes(void **state)
{
    static const char *const texts[] = {
        "-bf-cache-model -bf-line-size=4 -bf-max-set-bits=1 -bf-unique-bytes -bf-reuse-dist=stores",
        "-bf-by-func -bf-call-stack -bf-every-bb -bf-merge-bb=9223372036854775807 -bf-strides "
        "-bf-mem-footprint -bf-reuse-dist -bf-max-rdist=9223372036854775807 -bf-data-structs "
        "-bf-cache-model -bf-line-size=65536 -bf-max-set-bits=20"};
    (void)state;
    for (size_t i = 0; i < LENGTH_OF(texts); i++) {
        struct byfl_options options = parsed(texts[i]);
        struct byfl_text words = byfl_options_analyses(&options);
        struct choice choice = {0};
        struct error error;
        for (char *rest = words.text, *value; (value = strsep(&rest, " "));) {
            const char *name = strsep(&value, "=") + strlen("--");
            if (choice_take_named(&choice, name, value, &error))
                fail_msg("%s", error.message);
        }
        assert_int_equal(choice_settle(&choice, &error), 0);
        choice_free(&choice);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(equal_options_have_one_text),
                                       cmocka_unit_test(faults_are_named),
                                       cmocka_unit_test(the_analyses_take_the_extremes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
