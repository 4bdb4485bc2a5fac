/* Times and bounds, against values derived by hand from docs/verdicts.md. */
#include "trial.h"

#define assert_bound(name) assert_string_equal(judge_bound_names[trial.verdict.bound], name)

TEST(without_misses_the_core_decides)
{
    static const struct {
        const char *code, *bound;
        double cycles;
    } cases[] = {{HORNER, "latency", 8},
                 {MULTIPLIES, "ports", 3},
                 {DIVISIONS, "ports", 4},
                 {NOPS, "front-end", 3}};
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        trial_start(cases[at].code);
        trial.machine.clock = 2e9;
        assert_near(trial_judge(), cases[at].cycles / 2);
        assert_near(trial.verdict.cycles_per_iteration, cases[at].cycles);
        assert_bound(cases[at].bound);
    }
}

TEST(the_chains_of_short_entries_overlap)
{
    trial_start(SUM); /* the scheduler holds 97 / 3 iterations, and the load adds 6 cycles */
    trial.evidence.entries = TRIPS / 100;
    assert_near(trial_judge(), (4 * 100 + 6) / (100 + 97 / 3.0));
    assert_bound("latency");
    trial_site(JUDGE_IRREGULAR, 0.5, 0, 0); /* and L2 another 10 */
    assert_near(trial_judge(), together((4 * 100 + 6 + 10) / (100 + 97 / 3.0), 0.5 * 3));
    trial.evidence.site_count = 0;
    trial.evidence.entries = TRIPS / 4;
    assert_near(trial_judge(), 1);
    assert_bound("front-end");
    trial_start(CHASE);
    trial.evidence.entries = TRIPS / 4;
    assert_near(trial_judge(), 4);
}

TEST(a_line_costs_what_its_level_does)
{
    static const struct {
        double l2, l3, data;
        const char *bound;
    } cases[] = {
        {0, 0, 2, "L2"}, {1, 0, 4, "L3"}, {1, 1, 16, "memory"}, {0.5, 0.05, 1 + 1.8 + 0.8, "L3"}};
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        trial_start(LOAD);
        trial_site(JUDGE_CONTIGUOUS, 1, cases[at].l2, cases[at].l3);
        assert_near(trial_judge(), together(1, cases[at].data));
        assert_bound(cases[at].bound);
    }
}

TEST(a_slow_core_hides_the_traffic)
{
    trial_start(HORNER);
    trial_site(JUDGE_CONTIGUOUS, 0.125, 0.125, 0.125);
    assert_near(trial_judge(), together(8, 2));
    assert_near(trial.verdict.level_seconds[MACHINE_MEMORY], 2e-9 * TRIPS);
    assert_bound("latency");
}

TEST(but_not_that_of_a_stencil_with_memory)
{
    trial_start(MULTIPLIES);
    trial_site(JUDGE_CONTIGUOUS, 0.125, 0.125, 0.125);
    trial.evidence.entries = TRIPS / 1000;
    trial.evidence.bytes_loaded = 16 * TRIPS;
    assert_near(trial_judge(), together(3, 2));
    trial.evidence.bytes_loaded = 24 * TRIPS;
    assert_near(trial_judge(), 3 + 2);
    trial.evidence.entries = TRIPS / 100; /* rows of 800 bytes */
    assert_near(trial_judge(), together(3, 2));
}

TEST(writes_cost_too)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 1, 1, 1);
    site->is_store = true;
    site->write_backs[0] = site->write_backs[1] = site->write_backs[2] = TRIPS;
    assert_near(trial_judge(), together(1, 16 + 8));
    assert_near(trial.verdict.bytes[MACHINE_MEMORY], 128.0 * TRIPS);
    *site = (struct judge_site){.is_store = true, .non_temporal_bytes = 64 * TRIPS};
    assert_near(trial_judge(), together(1, 16));
    assert_bound("memory");
}

TEST(scattered_misses_overlap_as_far_as_the_window_reaches)
{
    trial_start(GATHER);
    trial_site(JUDGE_IRREGULAR, 1, 1, 1);
    assert_near(trial_judge(), together(1, 20));
    trial_start(GATHER); /* 224 slots hold 56 iterations, so 5.6 misses */
    trial_site(JUDGE_IRREGULAR, 0.1, 0.1, 0.1);
    assert_near(trial_judge(), together(1, 0.1 * 204 / 5.6));
    trial_start(GATHER);
    trial_site(JUDGE_IRREGULAR, 0.01, 0.01, 0.01);
    assert_near(trial_judge(), together(1, 0.01 * 204));
    trial.sites[0].misses[0] = TRIPS; /* but each line misses L2 only once, so early on */
    trial_object(&trial.sites[0], 64 * TRIPS / 100);
    assert_near(trial_judge(), together(1, 0.99 * 3 + 0.01 * 20));
}

TEST(an_access_across_lines_is_made_twice)
{
    trial_start(GATHER); /* two loads on two ports */
    trial_site(JUDGE_CONTIGUOUS, 0, 0, 0)->misaligned = TRIPS / 2;
    trial_site(JUDGE_CONTIGUOUS, 0, 0, 0);
    assert_near(trial_judge(), 1.25);
    assert_bound("ports");
}

TEST(prefetched_lines_crowd_l1)
{
    trial_start(LOAD);
    trial_reuse(trial_site(JUDGE_CONTIGUOUS, 0, 0, 0), 32 * KIB, 0);
    assert_near(trial_judge(), 1);
    trial_site(JUDGE_CONTIGUOUS, 1, 1, 0); /* 28 KiB hold three quarters of 16 to 32 */
    assert_near(trial_judge(), together(1, 4 + 0.25 * 2));
    assert_near(trial.verdict.bytes[MACHINE_L2], 64.0 * TRIPS);
}

TEST(prefetchers_follow_only_short_strides)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_STRIDED, 1, 1, 0);
    site->stride_bytes = -256;
    assert_near(trial_judge(), together(1, 4));
    site->stride_bytes = 512;
    assert_near(trial_judge(), together(1, 6));
}

TEST(a_set_of_l1_is_filled_every_ten_cycles)
{
    static const int64_t cases[][2] = {{4096, 10}, {-12288, 10}, {6144, 5}, {4160, 3}};
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        trial_start(LOAD);
        trial_site(JUDGE_STRIDED, 1, 0, 0)->stride_bytes = cases[at][0];
        assert_near(trial_judge(), together(1, cases[at][1]));
    }
}

TEST(a_chase_pays_every_latency)
{
    trial_start(CHASE);
    struct judge_site *site = trial_site(JUDGE_IRREGULAR, 1, 1, 0.5);
    assert_near(trial_judge(), (44 + 204) / 2.0);
    assert_bound("memory");
    site->pattern = JUDGE_CONTIGUOUS; /* nodes in their order */
    assert_near(trial_judge(), together(4, (4 + 16) / 2.0));
    trial_start(TWO_CHASES);
    trial_site(JUDGE_IRREGULAR, 1, 1, 0);
    trial_site(JUDGE_IRREGULAR, 1, 1, 0)->address = 3;
    assert_near(trial_judge(), 44);
}

TEST(without_patterns_the_code_tells)
{
    trial_start(GATHER);
    struct judge_site *site = trial_site(JUDGE_UNCLASSIFIED, 1, 1, 0);
    assert_near(trial_judge(), together(1, 4));
    site->address = 2;
    assert_near(trial_judge(), together(1, 6));
    trial_start(CHASE);
    trial_site(JUDGE_UNCLASSIFIED, 1, 1, 0);
    assert_near(trial_judge(), 44);
}

TEST(threads_share_bandwidth_but_not_cores)
{
    trial_start(HORNER);
    trial.evidence.threads = 4;
    assert_near(trial_judge(), 2);
    trial.evidence.threads = 100;
    assert_near(trial_judge(), 1);
    trial_start(LOAD);
    trial_site(JUDGE_CONTIGUOUS, 1, 1, 1);
    trial.evidence.threads = 2;
    assert_near(trial_judge(), together(0.5, 8));
    trial.evidence.threads = 8;
    assert_near(trial_judge(), together(0.125, 8));
    assert_near(trial.verdict.thread_seconds, 8 * trial.verdict.seconds);
}

static double memory_share(void)
{
    trial_judge();
    return trial.verdict.bytes[MACHINE_MEMORY] / 64 / TRIPS;
}

TEST(a_sweep_finds_its_share_of_the_usable_l3)
{
    trial_start(LOAD);
    struct judge_site *site = trial_site(JUDGE_CONTIGUOUS, 1, 1, 0);
    trial_object(site, 16 * MIB);
    assert_near(memory_share(), 0);
    trial.machine.levels[MACHINE_L3].bytes = 4 * MIB;
    assert_near(memory_share(), 0.75);
    trial_reuse(site, 16 * MIB, TRIPS / 5);
    assert_near(memory_share(), 0.2 + 0.8 * 0.75);
    site->object = NULL; /* then the distance is the middle of 8 and 16 MiB */
    assert_near(memory_share(), 0.2 + 0.8 * (1 - 4 / sqrt(8 * 16)));
    trial.evidence.threads = 2;
    assert_near(memory_share(), 0.2 + 0.8 * (1 - 2 / sqrt(8 * 16)));
    trial.machine.levels[MACHINE_L3].shared_by = 1;
    assert_near(memory_share(), 0.2 + 0.8 * (1 - 4 / sqrt(8 * 16)));
}

TEST(data_larger_than_the_modelled_l3)
{
    trial_start(LOAD);
    trial.machine.levels[MACHINE_L3].bytes = 10e6;
    trial_object(trial_site(JUDGE_CONTIGUOUS, 1, 1, 1), 40e6);
    assert_near(memory_share(), 1 - 0.25 * 24 / 64); /* of the 64 MB read, 24 are read again */
    trial_start(GATHER);
    trial.machine.levels[MACHINE_L3].bytes = 12 * MIB;
    trial_object(trial_site(JUDGE_IRREGULAR, 1, 1, 1 - 32 / 48.0), 48 * MIB);
    assert_near(memory_share(), 0.75);
}

TEST(one_object_counts_once)
{
    trial_start(LOAD);
    trial.machine.levels[MACHINE_L3].bytes = 4 * MIB;
    trial_object(trial_site(JUDGE_CONTIGUOUS, 0.5, 0.5, 0), 8 * MIB);
    trial_object(trial_site(JUDGE_CONTIGUOUS, 0.5, 0.5, 0), 8 * MIB);
    assert_near(memory_share(), 0.75);
    trial.sites[1].object_id = 0;
    assert_near(memory_share(), 0.5);
}

TEST(reuse_distances_serve_for_other_caches)
{
    trial_start(LOAD);
    trial_reuse(trial_site(JUDGE_CONTIGUOUS, 1, 1, 0), 2 * MIB, 0);
    assert_near(trial_judge(), together(1, 4));
    trial.machine.levels[MACHINE_L2].bytes = 2 * MIB;
    assert_near(trial_judge(), together(1, 2));
    trial.machine.levels[MACHINE_L2].bytes = 1.25 * MIB;
    assert_near(trial_judge(), together(1, 0.25 * 2 + 0.75 * 4));
    trial.machine.levels[MACHINE_L2].bytes = trial.evidence.cache_count = 0;
    assert_near(trial_judge(), together(1, 4));
    assert_true(trial.verdict.knows_traffic);
    trial.evidence.reuse_line_bytes = 4096;
    assert_near(trial_judge(), 1);
    assert_false(trial.verdict.knows_traffic);
}

TEST(the_last_modelled_level_borders_on_memory)
{
    for (unsigned count = 1; count <= JUDGE_MAX_CACHES; count++) {
        trial_start(LOAD);
        trial.evidence.cache_count = count;
        trial_site(JUDGE_CONTIGUOUS, 1, 1, 1)->misses[count - 1] = TRIPS / 2;
        assert_near(memory_share(), 0.5);
    }
}

TEST(the_roof_is_the_lowest)
{
    trial_start(PRODUCTS);
    trial.evidence.flops = 4 * TRIPS;
    trial.evidence.bytes_loaded = 8 * TRIPS;
    trial_judge();
    assert_near(trial.verdict.flop_rate, 2e9);
    assert_near(trial.verdict.intensity[MACHINE_L1], 0.5);
    assert_near(trial.verdict.roof, 16e9);
    assert_int_equal(trial.verdict.roof_level, -1);
    trial.evidence.single_flops = 4 * TRIPS;
    trial_judge();
    assert_near(trial.verdict.roof, 32e9);
    trial_site(JUDGE_CONTIGUOUS, 0.125, 0.125, 0.125);
    trial_judge();
    assert_near(trial.verdict.roof, 0.5 * 128 / 24e-9);
    assert_int_equal(trial.verdict.roof_level, MACHINE_MEMORY);
}

TEST(no_evidence_gives_no_time)
{
    trial_start(LOAD);
    trial.evidence = (struct judge_evidence){.place = ""};
    assert_near(trial_judge(), 0);
    assert_near(trial.verdict.cycles_per_iteration + trial.verdict.flop_rate + trial.verdict.roof,
                0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_misses_the_core_decides),
        cmocka_unit_test(the_chains_of_short_entries_overlap),
        cmocka_unit_test(a_line_costs_what_its_level_does),
        cmocka_unit_test(a_slow_core_hides_the_traffic),
        cmocka_unit_test(but_not_that_of_a_stencil_with_memory),
        cmocka_unit_test(writes_cost_too),
        cmocka_unit_test(scattered_misses_overlap_as_far_as_the_window_reaches),
        cmocka_unit_test(an_access_across_lines_is_made_twice),
        cmocka_unit_test(prefetched_lines_crowd_l1),
        cmocka_unit_test(prefetchers_follow_only_short_strides),
        cmocka_unit_test(a_set_of_l1_is_filled_every_ten_cycles),
        cmocka_unit_test(a_chase_pays_every_latency),
        cmocka_unit_test(without_patterns_the_code_tells),
        cmocka_unit_test(threads_share_bandwidth_but_not_cores),
        cmocka_unit_test(a_sweep_finds_its_share_of_the_usable_l3),
        cmocka_unit_test(data_larger_than_the_modelled_l3),
        cmocka_unit_test(one_object_counts_once),
        cmocka_unit_test(reuse_distances_serve_for_other_caches),
        cmocka_unit_test(the_last_modelled_level_borders_on_memory),
        cmocka_unit_test(the_roof_is_the_lowest),
        cmocka_unit_test(no_evidence_gives_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
