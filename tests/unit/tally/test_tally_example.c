/* The expected values are worked out from the tables in draft/example.c. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "subject.h"
#include "tally/balance.h"
#include "tally/feeds.h"
#include "tally/ratios.h"
#include "tally/regions.h"

static int set_up(void **state)
{
    struct subject *subject = *state = calloc(1, sizeof *subject);
    draft_example(&subject->draft);
    return subject_tally(subject);
}

static int tear_down(void **state)
{
    subject_free(*state);
    free(*state);
    return 0;
}

/* Each row is written "subject/detail=value ". */
static void assert_breakdown(struct subject *subject, enum breakdown_kind kind,
                             enum counter counter, const char *expected)
{
    struct breakdown breakdown;
    assert_int_equal(breakdown_make(&subject->tally, kind, &breakdown, &subject->error), 0);
    char text[256] = "", *end = text;
    for (size_t i = 0; i < breakdown.rows.count; i++) {
        struct counters counters;
        breakdown_counters(&breakdown, i, &counters);
        end += sprintf(end, "%d/%d=%d ", breakdown.rows.items[i].subject,
                       breakdown.rows.items[i].detail, (int)counters.values[counter]);
    }
    assert_string_equal(text, expected);
    breakdown_free(&breakdown);
}

static void test_totals(void **state)
{
    const struct tally *tally = &((struct subject *)*state)->tally;
    const uint64_t *total = tally->total.values;
    assert_memory_equal(total, ((uint64_t[]){3759, 1200, 155, 202, 4840, 4866}),
                        MAIN_COUNTERS * sizeof *total);
    assert_int_equal(total[COUNTER_BRANCHES_TAKEN], 146);
    assert_int_equal(total[COUNTER_BRANCHES_NOT_TAKEN], 4);
    assert_int_equal(total[COUNTER_MEMSET_CALLS], 1);
    assert_int_equal(total[COUNTER_MEMSET_BYTES], 40);
    assert_int_equal(total[COUNTER_MEMCPY_BYTES], 0);
    assert_int_equal(tally->by_work[WORK_OWN].values[COUNTER_INSTRUCTIONS], 759);
    assert_int_equal(tally->by_work[WORK_OPENMP].values[COUNTER_INSTRUCTIONS], 3000);
}

static void test_breakdowns(void **state)
{
    assert_breakdown(*state, BY_MODULE, COUNTER_INSTRUCTIONS, "0/0=755 1/0=4 2/0=3000 ");
    assert_breakdown(*state, BY_FUNCTION, COUNTER_BYTES_STORED, "0/0=16 1/0=4800 2/0=50 3/0=0 ");
    assert_breakdown(*state, BY_BLOCK, COUNTER_LOADS, "0/0=0 1/0=150 2/0=3 3/0=2 4/0=0 ");
    assert_breakdown(*state, BY_LOCATION, COUNTER_INSTRUCTIONS,
                     "0/0=2 1/-1=3 1/1=300 1/2=300 1/3=150 2/-1=4 3/-1=3000 ");
    assert_breakdown(*state, BY_SOURCE_LINE, COUNTER_FLOPS, "-1/0=0 0/2=0 0/9=0 0/10=0 1/7=1200 ");
    assert_breakdown(*state, BY_THREAD, COUNTER_STORES, "0/0=152 1/0=20 2/0=30 ");
    assert_breakdown(*state, BY_PROCESS, COUNTER_INSTRUCTIONS, "0/0=1609 1/0=2150 ");
    assert_breakdown(*state, BY_RANK, COUNTER_FLOPS, "0/0=960 1/0=240 ");
}

static void test_calls_and_successors(void **state)
{
    struct subject *subject = *state;
    struct breakdown functions;
    assert_int_equal(breakdown_make(&subject->tally, BY_FUNCTION, &functions, &subject->error), 0);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(breakdown_calls(&functions, i), ((int[]){1, 4, 2, 0})[i]);
    breakdown_free(&functions);

    size_t count;
    const struct tally_edge *edges = tally_successors(&subject->tally, LOOP_BLOCK, &count);
    assert_int_equal(count, 1);
    assert_int_equal(edges->target, LOOP_BLOCK);
    assert_int_equal(edges->count, 146);
    assert_null(tally_successors(&subject->tally, RETURN_BLOCK, &count));
}

/* Each row is written "name entries inclusive exclusive; ". */
static void assert_regions(const region_rows *rows, const char *expected)
{
    char text[256] = "", *end = text;
    ARRAY_EACH (row, rows)
        end += sprintf(end, "%s %d %d %d; ", row->name ?: "-", (int)row->entries,
                       (int)row->inclusive.values[COUNTER_INSTRUCTIONS],
                       (int)row->exclusive.values[COUNTER_INSTRUCTIONS]);
    assert_string_equal(text, expected);
}

static void test_regions(void **state)
{
    struct subject *subject = *state;
    struct regions regions = {0};
    assert_int_equal(regions_make(&subject->tally, &regions, &subject->error), 0);
    assert_regions(&regions.paths, "solve 2 1753 501; halo 5 1252 1102; solve 3 150 150; "
                                   "halo 7 2000 2000; - 0 6 6; ");
    assert_regions(&regions.names, "solve 5 1753 651; halo 12 3252 3102; - 0 6 6; ");
    regions_free(&regions);

    ADD(&subject->filter.ranks, 0, 0);
    assert_int_equal(subject_tally(subject), 0);
    assert_int_equal(regions_make(&subject->tally, &regions, &subject->error), 0);
    assert_regions(&regions.names, "solve 1 1603 501; halo 4 1102 1102; - 0 6 6; ");
    regions_free(&regions);
}

static void test_feeds(void **state)
{
    struct subject *subject = *state;
    feed_rows rows = {0};
    assert_int_equal(feeds_make(&subject->tally, &rows, &subject->error), 0);
    char text[256] = "", *end = text;
    uint64_t all = 0;
    ARRAY_EACH (row, &rows) {
        all += row->count;
        if (row->feeds.producer_count && row->count > 2)
            end += sprintf(end, "%s>%s=%d ", facts_opcode_name(row->feeds.producers[0]),
                           facts_opcode_name(row->feeds.opcode), (int)row->count);
    }
    assert_string_equal(text, "vmovupd>vfmadd231pd=150 vfmadd231pd>vmovupd=150 dec>jnz=150 ");
    assert_int_equal(all, 3759);
    array_free(&rows);
}

static void test_ratios(void **state)
{
    /* Operations: 1200 flops, 150 decs, 357 accesses, 150 + 1500 + 1 + 5 changes of flow. */
    const double ops = 3363, bytes = 9706, flop_bits = 1200 * 192, op_bits = flop_bits + 150 * 128;
    const struct ratio expected[] = {
        {"flops_per_byte", "", 1200 / bytes},
        {"bytes_per_flop", "", bytes / 1200},
        {"bytes_per_op", "", bytes / ops},
        {"bits_per_flop_bit", "", 8 * bytes / flop_bits},
        {"bits_per_op_bit", "", 8 * bytes / op_bits},
        {"bytes_loaded_per_byte_stored", "", 4840.0 / 4866},
        {"bits_per_access", "", 8 * bytes / 357},
        {"ops_per_load", "", ops / 155},
        {"ops_per_instruction", "", ops / 3759},
        {"ops_per_branch", "", ops / 150},
        {"flops_per_branch", "", 8},
        {"vector_ops_per_branch", "", 1},
        {"vector_ops_per_flop", "", 0.125},
        {"vector_ops_per_op", "", 150 / ops},
        {"lanes_per_vector_op", "", 4},
        {"bits_per_lane", "", 64},
    };
    const struct tally *tally = &((struct subject *)*state)->tally;
    struct ratio ratios[MAX_RATIOS];
    assert_int_equal(ratios_compute(&tally->total, tally->lacks, ratios), LENGTH_OF(expected));
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        assert_string_equal(ratios[i].key, expected[i].key);
        assert_true(fabs(ratios[i].value - expected[i].value) < 1e-12);
    }
    /* The spin loop has only instructions and operations to divide by. */
    assert_int_equal(ratios_compute(&tally->by_work[WORK_OPENMP], tally->lacks, ratios), 3);
    assert_int_equal(ratios_compute(&tally->by_work[WORK_MPI], tally->lacks, ratios), 0);
}

static void assert_spread(const struct spread *spread, struct spread expected)
{
    assert_memory_equal(spread, &expected, sizeof expected);
}

static void test_balance(void **state)
{
    struct subject *subject = *state;
    struct breakdown ranks;
    struct balance balance;
    assert_int_equal(breakdown_make(&subject->tally, BY_RANK, &ranks, &subject->error), 0);
    balance_make(&ranks, &balance);
    assert_int_equal(balance_add_functions(&ranks, &balance, &subject->error), 0);
    assert_spread(&balance.all.of[COUNTER_INSTRUCTIONS], (struct spread){1609, 2150, 3759, 0, 1});
    assert_spread(&balance.own.of[COUNTER_INSTRUCTIONS], (struct spread){150, 609, 759, 1, 0});
    assert_spread(&balance.functions[MEMSET].of[COUNTER_STORES], (struct spread){0, 50, 50, 1, 0});
    assert_true(spread_imbalance(&balance.all.of[COUNTER_FLOPS], balance.rank_count) == 1.6);
    balance_free(&balance);
    breakdown_free(&ranks);
}

static void assert_instructions(struct subject *subject, uint64_t expected)
{
    assert_int_equal(subject_tally(subject), 0);
    assert_int_equal(subject->tally.total.values[COUNTER_INSTRUCTIONS], expected);
    filter_free(&subject->filter);
}

static void assert_refused(struct subject *subject, const char *message)
{
    assert_int_equal(subject_tally(subject), -1);
    assert_non_null(strstr(subject->error.message, message));
    filter_free(&subject->filter);
}

static void test_filters(void **state)
{
    struct subject *subject = *state;
    struct filter *filter = &subject->filter;
    ADD(&filter->regions, "halo");
    assert_instructions(subject, 3252);
    ADD(&filter->functions, "m*");
    assert_instructions(subject, 6);
    ADD(&filter->modules, "libc.so.6");
    ADD(&filter->modules, "/bin/*");
    assert_instructions(subject, 759);
    ADD(&filter->threads, 1, 9);
    assert_instructions(subject, 3252);
    ADD(&filter->processes, 0, 0);
    ADD(&filter->regions, "solve");
    ADD(&filter->functions, "kernel");
    assert_instructions(subject, 603);
}

static void test_filters_that_match_nothing(void **state)
{
    struct subject *subject = *state;
    struct filter *filter = &subject->filter;
    ADD(&filter->functions, "kernel");
    ADD(&filter->functions, "kernal");
    assert_refused(subject, "no function in the profile matches 'kernal'");
    ADD(&filter->regions, "io");
    assert_refused(subject, "no region");
    ADD(&filter->ranks, 2, 5);
    assert_refused(subject, "no rank from 2 to 5");
    ADD(&filter->ranks, 1, 1);
    ADD(&filter->functions, "main");
    assert_refused(subject, "matches all the filters");
}

static void test_damaged_blocks(void **state)
{
    static const char *const cases[][2] = {{"06", "not an instruction"},
                                           {"48ff", "not an instruction"},
                                           {"9090", "as many instructions"},
                                           {"48 ffc9", "as many instructions"},
                                           {"7500 90", "after a branch"}};
    struct subject *subject = *state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        draft_free(&subject->draft);
        draft_example(&subject->draft);
        draft_block(&subject->draft, MAIN, cases[i][0], NULL);
        assert_refused(subject, cases[i][1]);
        assert_non_null(strstr(subject->error.message, "damaged profile"));
    }
}

static void test_damaged_counts(void **state)
{
    struct subject *subject = *state;
    struct profile_execution *loop = &subject->draft.executions.items[2];
    loop->taken = loop->count + 1;
    assert_refused(subject, "branched more often than it ran");
    /* The loop's 1664 operation bits an iteration are the first to overflow. */
    loop->count = UINT64_MAX / 1664 - 50;
    assert_int_equal(subject_tally(subject), 0);
    loop->count++;
    assert_refused(subject, "op_bits overflows");
    loop->count = 100, loop->taken = 0;
    subject->draft.sums.items[2].amount = UINT64_MAX - 100;
    assert_refused(subject, "overflows");
}

static void assert_work(const char *module, const char *function, const char *other_module,
                        enum work expected)
{
    struct draft draft = {0};
    draft_function(&draft, draft_module(&draft, module), function);
    draft_module(&draft, other_module);
    enum work *works = work_classify(&draft.profile);
    assert_int_equal(works[0], expected);
    free(works);
    draft_free(&draft);
}

static void test_kinds_of_work(void **state)
{
    (void)state;
    assert_work("/lib/libmpich.so.12", "f", "x", WORK_MPI);
    assert_work("/lib/openmpi/mca_btl_vader.so", "f", "x", WORK_MPI);
    assert_work("/lib/libucs.so.0", "f", "x", WORK_MPI);
    assert_work("/lib/libomp.so.5", "f", "x", WORK_OPENMP);
    assert_work("/numpy.libs/libgomp-a34b3233.so.1", "f", "x", WORK_OPENMP);
    assert_work("/lib/libmpir.so.23", "f", "x", WORK_OWN);
    assert_work("/libmpi/app", "f", "x", WORK_OWN);
    assert_work("/bin/app", "MPIDI_progress", "x", WORK_MPI);
    assert_work("/bin/app", "gomp_barrier_wait", "libmpi.so", WORK_OPENMP);
    assert_work("/bin/app", "MPI_my_helper", "libmpi.so", WORK_OWN);
    assert_work("/bin/app", "MPIRandomAccess", "x", WORK_OWN);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_totals),         TEST(test_breakdowns),     TEST(test_calls_and_successors),
        TEST(test_regions),        TEST(test_feeds),          TEST(test_ratios),
        TEST(test_balance),        TEST(test_filters),        TEST(test_filters_that_match_nothing),
        TEST(test_damaged_blocks), TEST(test_damaged_counts), cmocka_unit_test(test_kinds_of_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
