/* Sentences, and each rule of advice and each caveat with a case for it and one against. */
#include <string.h>

#include "trial.h"

#define assert_reason(text) (trial_judge(), assert_string_equal(trial.words.reason, text))
#define assert_advice(keys) assert_string_equal(trial_advice(), keys)
#define assert_caveats(keys) assert_string_equal(trial_caveats(), keys)

TEST(the_core_is_explained)
{
    static const char *const cases[][2] = {
        {HORNER,
         "each iteration waits 8 cycles for the one before, in a dependency chain (mulsd, addsd)"},
        {SUM, "each iteration waits 4 cycles for the one before, in a reduction (addsd)"},
        {CHASE, "each iteration waits 4 cycles for the one before, in a pointer chase (mov)"},
        {DIVISION_CHAIN, "each iteration waits 14 cycles for the one before, in a dependency chain "
                         "(divsd) that passes through the divider"},
        {DIVISIONS, "the divider is busy with vdivsd for 4 cycles per iteration"},
        {MULTIPLIES, "port 1 is busy for 3 cycles per iteration, above all with imul"},
        {PRODUCTS, "ports 0, 1 are busy for 2 cycles per iteration, above all with vmulsd"},
        {SUMS_OF_LOADS, "ports 2, 3 are busy for 2 cycles per iteration, above all with loads"},
        {NOPS, "12 micro-ops take 3 cycles per iteration, limited by the issue width"},
    };
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        trial_start(cases[at][0]);
        assert_reason(cases[at][1]);
    }
}

TEST(misses_are_explained)
{
    trial_start(CHASE);
    trial_site(JUDGE_IRREGULAR, 0.3, 0, 0);
    assert_reason("each iteration waits 4 cycles for the one before, in a pointer chase (mov); "
                  "cache misses make that 7");
    trial_start(GATHER);
    trial_site(JUDGE_CONTIGUOUS, 0.0625, 0.0625, 0);
    struct judge_site *site = trial_site(JUDGE_IRREGULAR, 0.98, 0, 0);
    trial_object(site, 1600000);
    trial_judge();
    assert_string_equal(trial.words.sentence, "a.c:7: 61% of predicted time; an irregular gather "
                                              "from a 1.6 MB array misses L1 on 98% of accesses");
    site->is_store = true;
    site->object_bytes = 8000000;
    site->misses[1] = TRIPS / 2;
    assert_reason(
        "an irregular scatter to an 8 MB array misses L1 on 98% of accesses and L2 on 50%");
    trial_start(CHASE);
    trial_site(JUDGE_IRREGULAR, 1, 0.9, 0.25);
    assert_reason("a pointer chase misses L1 on 100% of accesses, L2 on 90% and L3 on 25%; each "
                  "load waits for the one before");
    trial_start(LOAD);
    trial_object(trial_site(JUDGE_CONTIGUOUS, 1, 1, 1), 48000000);
    assert_reason("it streams 64 B per iteration from memory, at 4 GB/s; its 48 MB of data do not "
                  "fit the 34 MB of L3");
    trial.sites[0].object_bytes = 8000000;
    assert_reason("it streams 64 B per iteration from memory, at 4 GB/s");
    trial_site(JUDGE_IRREGULAR, 3, 3, 0)->accesses = 3 * TRIPS;
    trial_site(JUDGE_IRREGULAR, 0.5, 0.5, 0.5);
    assert_reason("an irregular gather misses L1 on 100% of accesses and L2 on 100%; with its "
                  "other data, it moves 96 B per iteration to or from memory");
    assert_non_null(strstr(trial.words.advice[0].text, "fits L2"));
}

TEST(only_a_reduction_can_be_split)
{
    static const char *const cases[][2] = {{SUM, "reduction"},
                                           {DOT_PRODUCT, "reduction"},
                                           {SUM_IN_MEMORY, "store_chain"},
                                           {PREFIX_SUM, ""},
                                           {HORNER, ""},
                                           {FUSED_HORNER, ""},
                                           {DIVISION_CHAIN, ""},
                                           {CHASE, ""}};
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        trial_start(cases[at][0]);
        assert_advice(cases[at][1]);
    }
    trial_start(SUM);
    trial_judge();
    assert_non_null(strstr(trial.words.advice[0].text, "up to 4 times"));
    trial_site(JUDGE_CONTIGUOUS, 0.24, 0.24, 0.24); /* memory would be next, at 3.84 cycles */
    assert_advice("");
}

TEST(the_divider)
{
    trial_start(DIVISIONS);
    assert_advice("divider");
    trial_site(JUDGE_CONTIGUOUS, 0.24, 0.24, 0.24);
    assert_advice("");
    trial_start(MULTIPLIES);
    assert_advice("");
    trial_start(INTEGER_DIVISIONS);
    assert_advice("divider");
    assert_null(strstr(trial.words.advice[0].text, "reciprocal"));
}

TEST(alignment)
{
    trial_start(GATHER);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 0, 0, 0);
    site->misaligned = TRIPS / 8;
    assert_advice("");
    site->misaligned = TRIPS / 2;
    assert_advice("align");
    assert_reason("50% of its loads cross a cache line and are made twice, which keeps their ports "
                  "busy for 1.5 cycles per iteration");
}

static void start_scalar(void)
{
    trial_start(PRODUCTS);
    trial.evidence.flops = 4 * TRIPS;
}

TEST(vectorising)
{
    start_scalar();
    assert_advice("vectorise");
    assert_null(strstr(trial.words.advice[0].text, "waits for memory"));
    trial.evidence.cache_count = 0;
    assert_advice("vectorise");
    assert_non_null(strstr(trial.words.advice[0].text, "helps little if it waits for memory."));
    trial.evidence.vector_flops = trial.evidence.flops;
    assert_advice("");
    start_scalar();
    trial.evidence.entries = TRIPS / 3;
    assert_advice("");
    start_scalar();
    trial.evidence.calls = TRIPS;
    assert_advice("");
    start_scalar();
    trial_site(JUDGE_IRREGULAR, 0, 0, 0);
    assert_advice("");
    start_scalar();
    trial_site(JUDGE_CONTIGUOUS, 1, 1, 1);
    assert_advice("traffic");
}

TEST(strides)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_STRIDED, 1, 0, 0);
    site->stride_bytes = 4096;
    assert_advice("stride");
    assert_reason("a load with a stride of 4096 bytes misses L1 on 100% of accesses");
    trial_reuse(site, 64 * KIB, 0);
    assert_advice("stride");
    trial_reuse(site, 16 * KIB, 0);
    assert_advice("stride padding");
    site->element_bytes = 64;
    assert_advice("");
    site->element_bytes = 8;
    site->misses[0] = TRIPS / 100;
    assert_advice("");
}

TEST(gathers_and_chases)
{
    trial_start(GATHER);
    trial_site(JUDGE_IRREGULAR, 1, 1, 0);
    assert_advice("gather");
    trial_object(&trial.sites[0], 100 * KIB);
    assert_advice("gather");
    assert_non_null(strstr(trial.words.advice[0].text, "fits L1"));
    trial_object(&trial.sites[0], 40);
    assert_advice("");
    trial_start(CHASE);
    struct judge_site *site = trial_site(JUDGE_IRREGULAR, 1, 1, 0);
    assert_advice("chase");
    site->misses[0] = site->misses[1] = TRIPS / 100;
    assert_advice("");
    trial_start(HORNER);
    trial_site(JUDGE_IRREGULAR, 1, 0, 0);
    assert_advice("");
}

TEST(blocking_needs_a_nest_that_rereads)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 1, 1, 0);
    trial_object(site, 6400000);
    trial.evidence.entries = 10000;
    assert_advice("blocking");
    assert_non_null(strstr(trial.words.advice[0].text, "6.4 MB about 10 times"));
    trial.evidence.entries = 10;
    assert_advice("traffic");
    trial.evidence.entries = 10000;
    site->object_bytes = 64000000;
    assert_advice("traffic");
    site->misses[1] = 0;
    assert_advice("");
}

TEST(blocks_from_one_place_only_bound_the_data)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 1, 1, 0);
    trial_object(site, 6400000);
    trial.evidence.entries = 10000;
    trial.machine.levels[MACHINE_L3].bytes = 6000000;
    assert_caveats("");
    site->object_blocks = 5;
    assert_caveats("footprint");
    assert_non_null(strstr(trial.words.reason, "its data, at most 6.4 MB, do not fit"));
    assert_non_null(strstr(trial.words.advice[0].text, "6.4 MB or less at least 10 times"));
    trial_reuse(site, 8 * MIB, 0);
    assert_caveats("");
}

TEST(a_slice_cannot_tell_first_writes)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 1, 1, 1);
    site->is_store = true;
    trial_reuse(site, 64 * MIB, TRIPS);
    assert_caveats("page_faults");
    trial.evidence.is_scaled = true;
    assert_caveats("");
}

TEST(non_temporal_stores)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 4, 4, 4);
    trial_object(site, 64 * MIB);
    assert_advice("traffic");
    site->is_store = true;
    assert_advice("traffic non_temporal");
    site->misses[2] = 0;
    assert_advice("traffic");
}

TEST(saturation)
{
    trial_start(LOAD);
    trial_site(JUDGE_CONTIGUOUS, 1, 1, 1);
    trial.evidence.threads = 2;
    assert_advice("traffic");
    trial.evidence.threads = 8;
    assert_advice("traffic saturated");
}

TEST(caveats_on_the_code)
{
    trial_start(SUM);
    trial.evidence.minority_branches = TRIPS / 100;
    assert_caveats("");
    trial.evidence.minority_branches = TRIPS / 2;
    assert_caveats("branches");
    assert_non_null(strstr(trial.words.caveats[0].text, "2.9 times")); /* (4 + 7.5) / 4 */
    trial_start(SUM);
    trial.evidence.core.unknown_instructions = TRIPS;
    assert_caveats("unknown");
}

TEST(caveats_on_the_data)
{
    trial_start(GATHER);
    struct judge_site *site = trial_site(JUDGE_IRREGULAR, 1, 1, 0);
    trial_object(site, 4 * MIB);
    assert_caveats("");
    trial_object(site, 24 * MIB);
    assert_caveats("tlb");
    site->misses[1] = 0;
    assert_caveats("");
    site->misses[1] = TRIPS;
    site->pattern = JUDGE_CONTIGUOUS;
    assert_caveats("");
    trial.machine.levels[MACHINE_L2].bytes = 2 * MIB;
    assert_caveats("caches");
    site->is_store = true;
    trial_reuse(site, 32 * MIB, TRIPS / 100);
    assert_caveats("");
    trial_reuse(site, 32 * MIB, TRIPS);
    assert_caveats("page_faults");
}

TEST(a_long_place_leaves_room_for_the_reason)
{
    char place[1000] = "";
    trial_start(NOPS);
    trial.evidence.place = memset(place, 'x', sizeof place - 1);
    trial_judge();
    assert_non_null(strstr(trial.words.sentence, "limited by the issue width"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_core_is_explained),
        cmocka_unit_test(misses_are_explained),
        cmocka_unit_test(only_a_reduction_can_be_split),
        cmocka_unit_test(the_divider),
        cmocka_unit_test(alignment),
        cmocka_unit_test(vectorising),
        cmocka_unit_test(strides),
        cmocka_unit_test(gathers_and_chases),
        cmocka_unit_test(blocking_needs_a_nest_that_rereads),
        cmocka_unit_test(blocks_from_one_place_only_bound_the_data),
        cmocka_unit_test(a_slice_cannot_tell_first_writes),
        cmocka_unit_test(non_temporal_stores),
        cmocka_unit_test(saturation),
        cmocka_unit_test(caveats_on_the_code),
        cmocka_unit_test(caveats_on_the_data),
        cmocka_unit_test(a_long_place_leaves_room_for_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
