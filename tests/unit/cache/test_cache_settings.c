/* From options and hosts to sets and ways. */
#include <stdio.h>
#include <string.h>

#include "trial.h"

/* "LINE SETSxWAYS...", with an s after a shared level; or the error. */
static const char *outcome(const char *options, struct analysis_common common)
{
    static struct error text;
    struct cache_settings settings;
    if (trial_settle(options, &common, &settings, &text))
        return text.message;
    int length = sprintf(text.message, "%u", settings.line_bytes);
    for (const struct cache_geometry *level = settings.levels; settings.level_count--; level++)
        length += sprintf(text.message + length, " %ux%u%s", level->sets, level->ways,
                          level->is_shared ? "s" : "");
    return text.message;
}

#define NO_HOST ((struct analysis_common){0})
#define HOST(...)                                                                                  \
    ((struct analysis_common){.caches = (struct profile_cache[]){__VA_ARGS__},                     \
                              .cache_count = LENGTH_OF(((struct profile_cache[]){__VA_ARGS__}))})

static void hierarchies_may_be_written_in_many_ways(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"cache-levels=32K:8,1M:16,32M:16:shared", "64 64x8 1024x16 32768x16s"},
        {"cache-levels=32k,1m,32m", "64 64x8 2048x8 65536x8s"},
        {"cache-levels= L1d = 48 KiB : 12-way ; l2:1.25MB/20 ways/PRIVATE, ", "64 64x12 1024x20"},
        {"cache-levels=32768:8w", "64 64x8"},
        {"cache-levels=4K:full,1M:Shared:4,2M", "64 1x64 4096x4s 4096x8s"},
        {"cache-levels=32K,30M:20|share=7", "64 64x8 3510x20s"},
        {"cache-line-bytes=128|cache-levels=32K", "128 32x8"},
        {"cache-levels=1K|cache-levels=host", "64 64x8 1024x16 32768x16s"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_string_equal(outcome(cases[i][0], NO_HOST), cases[i][1]);
}

static void impossible_caches_are_refused(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"cache-levels=", "level 1: size"},
        {"cache-levels=0", "level 1: size"},
        {"cache-levels=32K,,1M", "level 2: size"},
        {"cache-levels=L2=32K", "level 1: size"},
        {"cache-levels=32K:0", "level 1: ways"},
        {"cache-levels=32K:7", "not a multiple of 7 ways"},
        {"cache-levels=256:8", "impossible"},
        {"cache-levels=32:full", "impossible"},
        {"cache-levels=32K:8:64", "stray '64'"},
        {"cache-levels=32K:sharde", "stray 'sharde'"},
        {"cache-levels=32768,8,64", "smaller than level 1"},
        {"cache-levels=1M:full", "--reuse"},
        {"cache-levels=1T", "the limit is"},
        {"cache-levels=1K,2K,4K,8K,16K", "at most 4"},
        {"cache-levels=1K:shared,2K:private", "after a shared"},
        {"cache-levels=32K|share=2", "needs a shared"},
        {"cache-levels=1K,2K|share=5", "more than the 4 sets"},
        {"share=0", "at least 1"},
        {"cache-line-bytes=48", "power of two"},
        {"sweep-set-bits=20|sweep-ways=1024", "too large"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        if (!strstr(outcome(cases[i][0], NO_HOST), cases[i][1]))
            fail_msg("%s: %s", cases[i][0], outcome(cases[i][0], NO_HOST));
}

static void the_host_is_copied(void **unused)
{
    (void)unused;
    assert_string_equal(
        outcome("",
                HOST({1, "instruction", 32 << 10, 64, 8, 2}, {1, "data", 48 << 10, 64, 12, 2},
                     {2, "unified", 2 << 20, 64, 16, 2}, {3, "unified", 105 << 20, 64, 15, 112})),
        "64 64x12 2048x16 114688x15s");
    assert_string_equal(
        outcome("", HOST({1, "data", 64 << 10, 128, 0, 1}, {2, "unified", 4 << 20, 128, 0, 4},
                         {3, "unified", 8 << 20, 0, 16, 1})),
        "128 64x8 2048x16s 4096x16s");
    assert_string_equal(outcome("", HOST({1, "data", 0, 64, 4, 1})), "64 64x8 1024x16 32768x16s");
}

static void assert_noted(const char *options, struct analysis_common common, const char *words)
{
    struct kit_run *run = trial_start(options, (struct kit_setup){.common = common});
    kit_collect(run);
    assert_true(kit_has_note(run, words));
    assert_false(kit_is_estimate(run));
    kit_stop(run);
}

static void guesses_are_noted(void **unused)
{
    (void)unused;
    assert_noted("", NO_HOST, "did not describe");
    assert_noted("", HOST({1, "data", 64 << 10, 64, 0, 1}), "did not tell the ways");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hierarchies_may_be_written_in_many_ways),
        cmocka_unit_test(impossible_caches_are_refused),
        cmocka_unit_test(the_host_is_copied),
        cmocka_unit_test(guesses_are_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
