#include "../base/support.h"
#include "profile/merge.h"
#include "sample.h"

#define MERGE(output, ...)                                                                         \
    profile_merge(output, (const char *[]){__VA_ARGS__},                                           \
                  LENGTH_OF(((const char *[]){__VA_ARGS__})), &error)

#define CODE_SIZES                                                                                 \
    "SELECT group_concat(row_count, ' ') FROM contents WHERE name IN "                             \
    "('regions', 'modules', 'files', 'functions', 'locations', 'blocks')"

static struct error error;

static void assert_same_profile(const char *first, const char *second)
{
    char *a = describe_file(first, &error), *b = describe_file(second, &error);
    assert_string_equal(a ? a : error.message, b ? b : "readable");
    free(a);
    free(b);
}

/* Rank 0 is plain. */
static void merge_with_plain(const struct sample *sample)
{
    write_plain_sample("a", 0);
    sample_write(sample, "b");
    assert_int_equal(MERGE("m", "a", "b"), 0);
    assert_same_profile("m", "m");
}

TEST(one_input_is_unchanged)
{
    write_plain_sample("a", 0);
    assert_int_equal(MERGE("m", "a"), 0);
    assert_same_profile("m", "a");
}

TEST(ranks_share_code_and_keep_their_rows)
{
    struct sample sample;
    sample_fill(&sample, 1);
    sample.executions[0].count = 70;
    sample.command[0] = "./other";
    merge_with_plain(&sample);
    assert_query("m", CODE_SIZES, "2 2 2 2 2 3\n");
    assert_query("m", "SELECT run, parent FROM processes", "0|-1\n0|0\n1|-1\n1|2\n");
    assert_query("m", "SELECT process FROM threads WHERE id >= 3", "2\n2\n3\n");
    assert_query("m", "SELECT process, count FROM region_entries WHERE region = 1", "1|40\n3|40\n");
    assert_query("m", "SELECT run, text FROM arguments WHERE position = 0", "0|./app\n1|./other\n");
    assert_query("m", "SELECT thread, count FROM executions WHERE region = -1", "0|7\n3|70\n");
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) kept = (a);                                                                  \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

/* The same profile, with its modules, files and functions swapped and its blocks reversed. */
static void renumber(struct sample *sample)
{
    SWAP(sample->modules[0], sample->modules[1]);
    SWAP(sample->files[0], sample->files[1]);
    SWAP(sample->functions[0], sample->functions[1]);
    SWAP(sample->blocks[0], sample->blocks[2]);
    sample->functions[1].file = 1;
    for (int at = 0; at < 2; at++) {
        sample->functions[at].module ^= 1;
        sample->locations[at].file ^= 1;
        sample->edges[at].source = 2 - sample->edges[at].source;
        sample->edges[at].target = 2 - sample->edges[at].target;
        sample->sums[at].block = 2 - sample->sums[at].block;
    }
    for (int at = 0; at < 3; at++)
        sample->blocks[at].function ^= 1;
    for (int at = 0; at < 4; at++)
        sample->executions[at].block = 2 - sample->executions[at].block;
}

TEST(an_inputs_numbering_makes_no_difference)
{
    struct sample sample;
    sample_fill(&sample, 1);
    renumber(&sample);
    merge_with_plain(&sample);
    write_plain_sample("plain", 1);
    assert_int_equal(MERGE("expected", "a", "plain"), 0);
    assert_same_profile("m", "expected");
}

TEST(a_build_id_outweighs_the_path)
{
    struct sample sample;
    sample_fill(&sample, 1);
    sample.modules[0].path = "/scratch/app";
    merge_with_plain(&sample);
    assert_query("m", CODE_SIZES, "2 2 2 2 2 3\n");
    sample.modules[0].path = "/bin/app";
    sample.modules[0].build_id = "cd34";
    merge_with_plain(&sample);
    assert_query("m", CODE_SIZES, "2 3 2 3 2 5\n");
}

TEST(different_code_and_regions_stay_apart)
{
    struct sample sample;
    sample_fill(&sample, 1);
    sample.blocks[2].bytes = (uint8_t *)"\xcc";
    sample.regions[0].name = "setup";
    merge_with_plain(&sample);
    assert_query("m", CODE_SIZES, "4 2 2 2 2 4\n");
    assert_query("m", "SELECT * FROM regions WHERE id > 1", "2|-1|setup\n3|2|halo\n");
    assert_query("m", "SELECT * FROM edges WHERE thread > 2", "3|-1|0|1|5\n5|3|1|3|9\n");
    assert_query("m", "SELECT * FROM sums WHERE thread > 3", "4|2|1|0|4|80\n");
    assert_query("m", "SELECT region FROM region_entries WHERE process > 1", "2\n3\n");
}

TEST(without_a_build_id_the_function_tells_blocks_apart)
{
    struct sample sample;
    sample_fill(&sample, 1);
    sample.functions[1].name = "rebuilt";
    merge_with_plain(&sample);
    assert_query("m", CODE_SIZES, "2 2 2 3 2 4\n");
}

TEST(the_best_informed_input_describes_a_block)
{
    struct sample stripped;
    sample_fill(&stripped, 1);
    stripped.modules[0].has_names = stripped.modules[0].has_lines = false;
    stripped.functions[0] = (struct profile_function){0, 0x1000, "app+0x1000", NULL, -1, 0};
    memset(stripped.block_locations, -1, sizeof stripped.block_locations);
    merge_with_plain(&stripped);
    assert_int_equal(MERGE("reversed", "b", "a"), 0);
    const char *query = "SELECT name, locations, has_lines FROM blocks b, functions f, modules m "
                        "WHERE b.id = 0 AND f.id = function AND m.id = module";
    assert_query("m", query, "main|[0,1,-1]|1\n");
    assert_query("reversed", query, "main|[0,1,-1]|1\n");
}

TEST(a_file_keeps_its_oldest_known_state)
{
    struct sample sample;
    sample_fill(&sample, 1);
    sample.files[0].modified++;
    sample.files[1] = (struct profile_file){"/src/dot.h", 30, 40};
    merge_with_plain(&sample);
    assert_int_equal(MERGE("reversed", "b", "a"), 0);
    assert_query("m", "SELECT bytes, modified FROM files", "900|1600000000\n30|40\n");
    assert_query("reversed", "SELECT bytes, modified FROM files", "900|1600000000\n30|40\n");
}

TEST(rows_that_come_to_share_a_key_are_added)
{
    struct sample sample;
    sample_fill(&sample, 0);
    sample.blocks[1] = sample.blocks[0];
    sample.executions[1] = (struct profile_execution){0, PROFILE_NONE, 1, 100, 10, 2};
    sample_write(&sample, "a");
    assert_int_equal(MERGE("m", "a"), 0);
    assert_query("m", "SELECT * FROM executions WHERE thread = 0", "0|-1|0|107|15|3\n");
    sample.executions[1].count = UINT64_MAX;
    sample_write(&sample, "a");
    assert_int_equal(MERGE("m", "a"), -1);
    assert_string_equal(error.message, "cannot merge: a count would not fit in 64 bits");
}

TEST(merged_files_merge_again_onto_an_input)
{
    write_plain_sample("a", 0);
    write_plain_sample("b", 1);
    write_plain_sample("c", 2);
    assert_int_equal(MERGE("all", "a", "b", "c"), 0);
    assert_int_equal(MERGE("b", "b", "c"), 0);
    assert_int_equal(MERGE("a", "a", "b"), 0);
    assert_same_profile("a", "all");
}

TEST(a_run_is_not_counted_twice)
{
    write_plain_sample("a", 0);
    write_plain_sample("b", 1);
    assert_int_equal(MERGE("ab", "a", "b"), 0);
    assert_int_equal(MERGE("m", "a", "a"), -1);
    assert_int_equal(MERGE("m", "ab", "b"), -1);
    assert_string_equal(error.message, "'ab' and 'b' hold the same run, which would count twice");
    assert_int_equal(count_entries("."), 3);
}

TEST(a_snapshot_is_the_same_run_but_a_lookalike_is_not)
{
    struct sample sample;
    sample_fill(&sample, 0);
    sample.processes[0].pid++;
    merge_with_plain(&sample);
    sample.processes[0].pid--;
    sample.runs[0].wall_seconds /= 2;
    merge_with_plain(&sample);
    assert_int_equal(MERGE("again", "m", "a"), -1);
    sample.runs[0].is_snapshot = true;
    sample_write(&sample, "b");
    assert_int_equal(MERGE("m", "a", "b"), -1);
    assert_int_equal(MERGE("m", "b", "a"), -1);
}

TEST(a_damaged_input_spares_the_output)
{
    write_plain_sample("a", 0);
    write_plain_sample("b", 1);
    write_file("m", "old", 3);
    run_sql("b", "UPDATE sums SET amount = 1");
    assert_int_equal(MERGE("m", "a", "b"), -1);
    assert_string_equal(error.message, "'b' is damaged: 'sums' does not match its checksum");
    assert_file_holds("m", "old");
}

TEST(a_thousand_ranks_need_few_descriptors)
{
    enum { RANKS = 1000 };
    static char names[RANKS][12];
    static const char *inputs[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        snprintf(names[rank], sizeof names[rank], "%d", rank);
        write_plain_sample(inputs[rank] = names[rank], rank);
    }
    rlim_t limit = set_limit(RLIMIT_NOFILE, 32);
    int result = profile_merge("m", inputs, RANKS, &error);
    set_limit(RLIMIT_NOFILE, limit);
    assert_int_equal(result, 0);
    assert_query("m", CODE_SIZES, "2 2 2 2 2 3\n");
    assert_query("m", "SELECT count(*), sum(count) FROM executions WHERE block = 0",
                 "2000|27000\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(one_input_is_unchanged),
        IN_SCRATCH(ranks_share_code_and_keep_their_rows),
        IN_SCRATCH(an_inputs_numbering_makes_no_difference),
        IN_SCRATCH(a_build_id_outweighs_the_path),
        IN_SCRATCH(different_code_and_regions_stay_apart),
        IN_SCRATCH(without_a_build_id_the_function_tells_blocks_apart),
        IN_SCRATCH(the_best_informed_input_describes_a_block),
        IN_SCRATCH(a_file_keeps_its_oldest_known_state),
        IN_SCRATCH(rows_that_come_to_share_a_key_are_added),
        IN_SCRATCH(merged_files_merge_again_onto_an_input),
        IN_SCRATCH(a_run_is_not_counted_twice),
        IN_SCRATCH(a_snapshot_is_the_same_run_but_a_lookalike_is_not),
        IN_SCRATCH(a_damaged_input_spares_the_output),
        IN_SCRATCH(a_thousand_ranks_need_few_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
