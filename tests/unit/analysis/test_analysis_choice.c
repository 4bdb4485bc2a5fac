#include "../base/support.h"
#include "analysis/choice.h"
#include "analysis/patterns/patterns.h"

static struct error error;

#define REFUSED UINT64_C(0xbad)

static uint64_t count_of(const char *text)
{
    uint64_t value;
    return option_count(text, 0, UINT64_MAX, &value, &error) ? REFUSED : value;
}

static uint64_t size_of(const char *text)
{
    uint64_t value;
    return option_size(text, 0, UINT64_MAX, &value, &error) ? REFUSED : value;
}

TEST(counts)
{
    const char *same[] = {"100000", "100,000", "100_000", "1e5",    "1E+5",
                          "100k",   "100 K",   "0.1M",    "0100000"};
    const char *wrong[] = {"",
                           "-1",
                           "+1",
                           "1.5",
                           "1,5",
                           "0,500",
                           "1000,000",
                           "1__0",
                           "1_",
                           "1e",
                           "1e-1",
                           "k",
                           "1kk",
                           "1KB",
                           "0x10",
                           " 1",
                           "1 ",
                           "1.",
                           "18446744073709551616",
                           "1e20",
                           "1e999",
                           "340282366920938463463374607431768211457"};
    for (size_t at = 0; at < LENGTH_OF(same); at++)
        assert_int_equal(count_of(same[at]), 100000);
    for (size_t at = 0; at < LENGTH_OF(wrong); at++)
        assert_int_equal(count_of(wrong[at]), REFUSED);
    assert_int_equal(count_of("18446744073709551615"), UINT64_MAX);
    assert_int_equal(count_of("2.5T"), 2500000000000);
    assert_int_equal(count_of("0"), 0);
}

TEST(sizes)
{
    const char *same[] = {"32768",  "32768B", "32K",  "32k",     "32KB",
                          "32 KiB", "32kib",  "32Ki", "0.03125M"};
    const char *wrong[] = {"32X", "32iB", "0.3K", "32 KBs", "16777216T"};
    for (size_t at = 0; at < LENGTH_OF(same); at++)
        assert_int_equal(size_of(same[at]), 32768);
    for (size_t at = 0; at < LENGTH_OF(wrong); at++)
        assert_int_equal(size_of(wrong[at]), REFUSED);
    assert_int_equal(size_of("1.5G"), 3 << 29);
}

TEST(messages_say_what_is_allowed)
{
    uint64_t value;
    double real;
    int index;
    const char *const words[] = {"loads", "stores", "both", NULL};
    assert_int_equal(option_power_of_two("48", 1, 1 << 20, &value, &error), -1);
    assert_string_equal(error.message, "must be a power of two, not '48'");
    assert_int_equal(option_power_of_two("2M", 1, 1 << 20, &value, &error), -1);
    assert_string_equal(error.message, "must be at most 1M, not '2M'");
    assert_int_equal(option_count("0", 1, 9, &value, &error), -1);
    assert_string_equal(error.message, "must be at least 1, not '0'");
    assert_int_equal(option_real("nan", 0, 1, &real, &error), -1);
    assert_string_equal(error.message, "takes a number from 0 to 1, not 'nan'");
    assert_int_equal(option_real("0,5", 0, 1, &real, &error), -1);
    assert_int_equal(option_real(".25", 0, 1, &real, &error), 0);
    assert_true(real == 0.25);
    assert_int_equal(option_word("load", words, &index, &error), -1);
    assert_string_equal(error.message, "takes loads, stores or both, not 'load'");
    assert_int_equal(option_word("Both", words, &index, &error), 0);
    assert_int_equal(index, 2);
}

/* Takes "name" and "name=value", parted by blanks, and settles. Returns the message, or "". */
static const char *choose(struct choice *choice, const char *options)
{
    char *copy = strdup(options), *rest = copy;
    int result = 0;
    for (char *value; !result && (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        result = choice_take_named(choice, name, value, &error);
    }
    free(copy);
    return result || choice_settle(choice, &error) ? error.message : "";
}

static void assert_refused(const char *options, const char *words)
{
    struct choice choice = {0};
    const char *message = choose(&choice, options);
    if (!strstr(message, words))
        fail_msg("%s: '%s'", options, message);
    choice_free(&choice);
}

TEST(what_makes_no_sense_is_refused)
{
    assert_refused("sample", "--sample needs an analysis");
    assert_refused("skip=5", "a slice needs an analysis");
    assert_refused("slice-region=solve", "a slice needs an analysis");
    assert_refused("patterns length=5 slice-region=solve", "not by both");
    assert_refused("patterns slice-entry=2", "--slice-entry needs --slice-region");
    assert_refused("patterns skip=5 stop-after-slice", "--stop-after-slice needs");
    assert_refused("patterns length=0", "--length: must be at least 1");
    assert_refused("patterns slice-region=", "--slice-region: takes a region's name");
    assert_refused("patterns memory-limit=0", "--memory-limit: must be at least");
    assert_refused("patterns=yes", "option '--patterns' takes no value");
    assert_refused("skip", "option '--skip' needs a value");
    assert_refused("pattern", "unknown option '--pattern'");
}

TEST(a_setting_chooses_its_analysis_alone)
{
    struct choice choice = {0};
    assert_true(choice_is_empty(&choice));
    assert_string_equal(choose(&choice, "pattern-sites=3 patterns slice-region=solve"), "");
    for (int at = 0; all_analyses[at]; at++) {
        const struct patterns_settings *settings = choice.settings[at];
        assert_int_equal(settings != NULL, all_analyses[at] == &patterns_analysis);
        assert_true(!settings || (settings->site_limit == 3 && settings->index_limit == 1 << 20));
    }
    assert_int_equal(choice_needs(&choice), NEEDS_ACCESSES);
    assert_int_equal(choice.slice.entry, 1);
    assert_true(choice.memory_limit > 0);
    choice_free(&choice);
}

TEST(a_follower_brings_its_leader_and_all_brings_all)
{
    struct choice choice = {0};
    assert_int_equal(choice_take_named(&choice, "objects", NULL, &error), 0);
    assert_true(choice_needs_host(&choice));
    for (int at = 0; all_analyses[at]; at++)
        assert_int_equal(choice.settings[at] != NULL,
                         strcmp(all_analyses[at]->name, "objects") == 0 ||
                             strcmp(all_analyses[at]->name, "cache") == 0);
    assert_int_equal(choice_take_named(&choice, "all", NULL, &error), 0);
    for (int at = 0; all_analyses[at]; at++)
        assert_int_equal(choice.settings[at] != NULL,
                         strcmp(all_analyses[at]->name, "block-rows") != 0);
    choice_free(&choice);
}

TEST(another_consumer_may_have_a_slice)
{
    struct choice choice = {.has_extra = true};
    assert_string_equal(choose(&choice, "skip=1k length=2k"), "");
    assert_true(choice.slice.skip == 1000 && choice.slice.length == 2000);
    choice_free(&choice);
}

TEST(no_two_options_have_one_name)
{
    struct choice_option option, earlier;
    for (size_t number = 0; choice_option(number, &option); number++)
        for (size_t other = 0; other < number && choice_option(other, &earlier); other++)
            assert_string_not_equal(option.name, earlier.name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts),
        cmocka_unit_test(sizes),
        cmocka_unit_test(messages_say_what_is_allowed),
        cmocka_unit_test(what_makes_no_sense_is_refused),
        cmocka_unit_test(a_setting_chooses_its_analysis_alone),
        cmocka_unit_test(a_follower_brings_its_leader_and_all_brings_all),
        cmocka_unit_test(another_consumer_may_have_a_slice),
        cmocka_unit_test(no_two_options_have_one_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
