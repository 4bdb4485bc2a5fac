/* Findings on their whole way: added, sealed, stored, read, damaged and merged. */
#include <math.h>
#include <sqlite3.h>

#include "../base/support.h"
#include "analysis/count_rows.h"
#include "profile/merge.h"
#include "profile/reader.h"
#include "profile/tables_observed.h"

struct example {
    int32_t process;
    uint32_t instruction, thread;
    bool flag;
    int32_t order; /* a keyword of SQL */
    uint32_t wide;
    uint64_t count;
    double real;
    const char *text;
    struct blob blob;
};

#define ROW struct example
FINDING_TABLE(examples, FINDING_OPTIONAL_INSTRUCTION(instruction), FINDING_OPTIONAL_THREAD(thread),
              FINDING(flag), FINDING_RANGE(order, -5, 5), FINDING(wide), FINDING(count),
              FINDING(real), FINDING_OPTIONAL_TEXT(text), FINDING(blob));
#undef ROW

#define NONE UINT32_MAX

static const struct example examples[] = {
    {0, 70, 2, true, -5, UINT32_MAX, UINT64_MAX, -1.5, "'); DROP\n\xff", {"a\0bcdefghij", 11}},
    {0, 3, 1, .text = "dropped with its thread"},
    {0, NONE, NONE, .text = NULL},
    {0, 3, 0, .text = ""},
};

static struct error error;

#define ASSERT_DONE(call) assert_string_equal((call) ? error.message : "", "")

/* Later instructions lie lower, so that the stream's order is not the profile's. */
static struct place place_of(void *base, uint32_t instruction)
{
    return (struct place){ANONYMOUS_MODULE, *(uint64_t *)base - instruction};
}

static uint32_t name_of(void *base, uint32_t thread)
{
    (void)base;
    return 2 - thread;
}

static struct findings *make_findings(uint64_t base)
{
    struct findings *findings = findings_create();
    findings_begin_analysis(findings);
    for (size_t at = 0; at < LENGTH_OF(examples); at++)
        ASSERT_DONE(findings_add(findings, &examples_table, &examples[at], &error));
    for (int32_t at = 0; at < 40; at++)
        ASSERT_DONE(findings_add(findings, &observed_table,
                                 &(struct observed_row){.instruction = at, .loads = base - at},
                                 &error));
    findings_mark_estimate(findings);
    ASSERT_DONE(findings_note(findings, &error, "said by %s", "all"));
    ASSERT_DONE(findings_end_analysis(
        findings, &(struct finding_scope){"example", 5, base, .thread_count = 3}, &error));
    ASSERT_DONE(findings_seal(findings, &(struct finding_names){&base, place_of, name_of}, &error));
    return findings;
}

/* Two processes, with two threads each. The second's findings are given first. */
static void store(const char *path, int32_t rank, uint64_t base, size_t finding_count)
{
    struct profile profile = {0};
    assert_true(array_push(&profile.runs,
                           (struct profile_run){rank, strdup(""), .directory = strdup(""),
                                                .host_name = strdup(""), .cpu_model = strdup("")}));
    for (int32_t at = 0; at < 2; at++)
        assert_true(
            array_push(&profile.processes,
                       (struct profile_process){0, PROFILE_NONE, at, .program = strdup("")}));
    for (int32_t at = 0; at < 4; at++)
        assert_true(array_push(&profile.threads, (struct profile_thread){at / 2, at}));
    struct findings *first = make_findings(base), *second = make_findings(base + 10);
    const struct process_findings list[] = {{second, 1, (int32_t[]){2, PROFILE_NONE, 3}, 3},
                                            {first, 0, (int32_t[]){0, PROFILE_NONE, 1}, 3}};
    struct modules *modules;
    struct profile_writer *writer;
    struct scope nothing = {0};
    assert_true(scope_add(&nothing.exclude_functions, "*", 1));
    ASSERT_DONE(modules_create(&modules, &error) || profile_writer_open(path, &writer, &error) ||
                count_rows_store(&(struct counts){0}, list, finding_count, modules, &nothing,
                                 &profile, writer, &error) ||
                profile_writer_commit(writer, &profile, &error));
    profile_writer_close(writer);
    modules_destroy(modules);
    scope_free(&nothing);
    findings_destroy(first);
    findings_destroy(second);
    profile_free(&profile);
}

static struct profile_reader *open_profile(const char *path)
{
    struct profile_reader *reader;
    ASSERT_DONE(profile_reader_open(path, &reader, &error));
    return reader;
}

static const void *rows_of(struct profile_reader *reader, const struct table *table,
                           size_t expected)
{
    const void *rows;
    size_t count;
    ASSERT_DONE(profile_reader_finding_rows(reader, table, &rows, &count, &error));
    assert_int_equal(count, expected);
    return rows;
}

static void run_sql(const char *path, const char *sql)
{
    sqlite3 *connection;
    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    assert_int_equal(sqlite3_exec(connection, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(connection);
}

TEST(every_kind_of_value_comes_back)
{
    store("p", 0, 1000, 2);
    struct profile_reader *reader = open_profile("p");
    const struct profile *profile = profile_reader_profile(reader);
    const struct example *rows = rows_of(reader, &examples_table, 6);
    for (int32_t process = 0; process < 2; process++, rows += 3) {
        assert_int_equal(rows[0].process, process);
        assert_int_equal(profile->instructions.items[rows[0].instruction].address,
                         930 + 10 * process);
        assert_int_equal(rows[0].thread, 2 * process);
        assert_true(rows[0].flag && rows[0].order == -5 && rows[0].real == -1.5);
        assert_true(rows[0].wide == UINT32_MAX && rows[0].count == UINT64_MAX);
        assert_string_equal(rows[0].text, examples[0].text);
        assert_int_equal(rows[0].blob.size, 11);
        assert_memory_equal(rows[0].blob.bytes, examples[0].blob.bytes, 11);
        assert_true(rows[1].instruction == NONE && rows[1].thread == NONE);
        assert_true(!rows[1].text && !rows[1].blob.size);
        assert_int_equal(rows[2].thread, 2 * process + 1);
        assert_string_equal(rows[2].text, "");
    }
    assert_int_equal(profile->instructions.count, 50 + 2);
    assert_string_equal(profile->functions.items[0].name, "[anonymous]");
    assert_int_equal(profile->runs.items[0].notes.count, 1);
    const struct profile_analysis *second = &profile->analyses.items[1];
    assert_true(second->process == 1 && second->start_time == 5 && second->end_time == 1010);
    assert_true(second->is_estimate && !second->is_slice && second->thread_count == 3);
    profile_reader_close(reader);
}

TEST(empty_tables_are_not_made)
{
    store("p", 0, 1000, 0);
    run_sql("p", "CREATE TABLE examples (mine); CREATE TABLE analyses (mine); CREATE TABLE "
                 "instructions (mine)");
    struct profile_reader *reader = open_profile("p");
    rows_of(reader, &examples_table, 0);
    profile_reader_close(reader);
}

TEST(impossible_rows_are_not_added)
{
    const struct example wrong[] = {
        {.order = 6}, {.real = NAN}, {.real = INFINITY}, {.thread = NONE - 1}};
    struct findings *findings = findings_create();
    for (size_t at = 0; at < LENGTH_OF(wrong); at++)
        assert_int_equal(findings_add(findings, &examples_table, &wrong[at], &error), -1);
    assert_int_equal(
        findings_add(findings, &observed_table, &(struct observed_row){.thread = -1}, &error), -1);
    assert_string_equal(error.message,
                        "cannot store a row of 'observed': it has an impossible thread");
    assert_int_equal(findings_visit(findings, &examples_table, NULL, NULL, &error), 0);
    findings_destroy(findings);
}

TEST(damage_is_found)
{
    const char *const cases[][2] = {
        {"UPDATE examples SET instruction = 52",
         "row 1 of 'examples' has an impossible instruction"},
        {"UPDATE examples SET thread = 2", "row 1 of 'examples' has an impossible thread"},
        {"UPDATE examples SET process = 2", "row 1 of 'examples' has an impossible process"},
        {"UPDATE examples SET process = 0 WHERE id = 4", "row 5 of 'examples' is out of order"},
        {"UPDATE examples SET \"order\" = 6", "row 1 of 'examples' has an impossible order"},
        {"UPDATE examples SET wide = -1", "row 1 of 'examples' has an impossible wide"},
        {"UPDATE examples SET real = 1e999", "row 1 of 'examples' has an impossible real"},
        {"UPDATE examples SET blob = 'text'", "row 1 of 'examples' has an impossible blob"},
        {"UPDATE examples SET blob = x'610062636465667868696a' WHERE id = 0",
         "'examples' does not match its checksum"},
        {"UPDATE examples SET blob = x'6100626364656667686978' WHERE id = 0",
         "'examples' does not match its checksum"},
        {"DELETE FROM examples WHERE id = 1", "row 2 of 'examples' follows a missing row"},
        {"DELETE FROM examples WHERE id = 5", "'examples' has 5 rows instead of 6"},
        {"DROP TABLE examples", "table 'examples' is missing"},
        {"ALTER TABLE examples ADD more", "'examples' is not the table that Sonde wrote"},
        {"DELETE FROM contents WHERE name = 'examples'", "the checksum of 'examples' is missing"},
        {"UPDATE analyses SET start_time = 2000", "row 1 of 'analyses' has an impossible end_time"},
    };
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        store("p", 0, 1000, 2);
        run_sql("p", cases[at][0]);
        struct profile_reader *reader;
        const void *rows;
        size_t count;
        assert_true(profile_reader_open("p", &reader, &error) ||
                    profile_reader_finding_rows(reader, &examples_table, &rows, &count, &error));
        assert_string_equal(error.message + strlen("'p' is damaged: "), cases[at][1]);
        profile_reader_close(reader);
    }
}

TEST(merging_renumbers_every_reference)
{
    store("a", 0, 1000, 2);
    store("plain", 1, 1000, 0);
    store("b", 2, 980, 2);
    ASSERT_DONE(profile_merge("m", (const char *const[]){"a", "plain", "b"}, 3, &error));
    struct profile_reader *reader = open_profile("m");
    const struct profile *profile = profile_reader_profile(reader);
    const struct observed_row *rows = rows_of(reader, &observed_table, 160);
    const int32_t processes[] = {0, 1, 4, 5};
    assert_int_equal(profile->analyses.count, 4);
    for (size_t at = 0; at < 160; at++) {
        assert_int_equal(profile->analyses.items[at / 40].process, processes[at / 40]);
        assert_int_equal(rows[at].process, processes[at / 40]);
        assert_int_equal(rows[at].thread, 2 * rows[at].process + 1);
        assert_int_equal(profile->instructions.items[rows[at].instruction].address, rows[at].loads);
    }
    assert_int_equal(profile->instructions.count, 70 + 4); /* 941 to 1010, and each number 70 */
    profile_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_kind_of_value_comes_back),    IN_SCRATCH(empty_tables_are_not_made),
        IN_SCRATCH(impossible_rows_are_not_added),     IN_SCRATCH(damage_is_found),
        IN_SCRATCH(merging_renumbers_every_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
