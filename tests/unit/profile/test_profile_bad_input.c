#include "../base/support.h"
#include "sample.h"

enum { CORRUPTION_ROUNDS = 3000 };

static struct error error;

static void assert_refused(const char *path, const char *message)
{
    char *found = describe_file(path, &error);
    assert_string_equal(found ? "accepted" : error.message, message);
    free(found);
}

TEST(what_is_no_profile_is_named)
{
    write_file("empty", "", 0);
    write_file("text", "instructions,flops\n", 19);
    run_sql("other", "CREATE TABLE runs (id)");
    assert_int_equal(mkfifo("fifo", 0666), 0);
    assert_refused("missing", "cannot read 'missing': No such file or directory");
    assert_refused(".", "cannot read '.': Is a directory");
    assert_refused("fifo", "cannot read 'fifo': a profile must be a regular file");
    assert_refused("empty", "'empty' is not a Sonde profile: it is empty");
    assert_refused("text", "'text' is not a Sonde profile");
    assert_refused("other", "'other' is an SQLite database, but not a Sonde profile");
}

TEST(a_newer_format_is_named)
{
    write_plain_sample("p", 0);
    run_sql("p", "PRAGMA user_version = 99");
    assert_refused("p", "'p' needs a newer Sonde: it has format 99; this one reads up to 3");
}

TEST(a_cut_anywhere_is_named)
{
    write_plain_sample("p", 0);
    struct stat status;
    assert_int_equal(stat("p", &status), 0);
    for (off_t size = status.st_size - 1; size >= 16; size -= size > 2000 ? 1023 : 7) {
        assert_int_equal(truncate("p", size), 0);
        assert_null(describe_file("p", &error));
        assert_non_null(strstr(error.message, "'p' is cut short"));
    }
}

#define IMPOSSIBLE(row, table, column) "row " #row " of '" #table "' has an impossible " #column

static const struct {
    const char *sql, *fault;
} edits[] = {
    {"PRAGMA user_version = 0", "it has no format version"},
    {"DROP TABLE sums", "table 'sums' is missing"},
    {"DROP TABLE contents", "table 'contents' is missing"},
    {"DELETE FROM contents WHERE name = 'edges'", "the checksum of 'edges' is missing"},
    {"ALTER TABLE edges RENAME TO old; CREATE VIEW edges AS SELECT * FROM old",
     "'edges' is not the table that Sonde wrote"},
    {"DROP TABLE edges; CREATE TRIGGER edges AFTER INSERT ON runs BEGIN SELECT 1; END",
     "'edges' is not the table that Sonde wrote"},
    {"ALTER TABLE files DROP COLUMN modified", "'files' is not the table that Sonde wrote"},
    {"DELETE FROM executions WHERE thread = 1", "'executions' has 3 rows instead of 4"},
    {"DELETE FROM arguments WHERE position = 2", "'arguments' has 2 rows instead of 3"},
    {"DELETE FROM threads WHERE id = 1", "row 2 of 'threads' follows a missing row"},
    {"UPDATE edges SET count = 14 - count", "'edges' does not match its checksum"},
    {"UPDATE executions SET count = taken, taken = count",
     "'executions' does not match its checksum"},
    {"UPDATE runs SET wall_seconds = 0.2", "'runs' does not match its checksum"},
    {"UPDATE modules SET build_id = '' WHERE id = 1", "'modules' does not match its checksum"},
    {"UPDATE executions SET count = 'many'", IMPOSSIBLE(1, executions, count)},
    {"UPDATE executions SET count = 1.5", IMPOSSIBLE(1, executions, count)},
    {"UPDATE functions SET name = x'41'", IMPOSSIBLE(1, functions, name)},
    {"UPDATE functions SET name = CAST(x'410042' AS TEXT)", IMPOSSIBLE(1, functions, name)},
    {"UPDATE runs SET wall_seconds = 9e999", IMPOSSIBLE(1, runs, wall_seconds)},
    {"UPDATE runs SET is_snapshot = 2", IMPOSSIBLE(1, runs, is_snapshot)},
    {"UPDATE notes SET run = 1", IMPOSSIBLE(1, notes, run)},
    {"UPDATE threads SET process = 1 << 32", IMPOSSIBLE(1, threads, process)},
    {"UPDATE threads SET tid = 1 << 32", IMPOSSIBLE(1, threads, tid)},
    {"UPDATE processes SET ending = 5", IMPOSSIBLE(1, processes, ending)},
    {"UPDATE processes SET parent = 1 - id", IMPOSSIBLE(1, processes, parent)},
    {"UPDATE regions SET parent = id", IMPOSSIBLE(1, regions, parent)},
    {"UPDATE locations SET caller = 1 WHERE id = 1", IMPOSSIBLE(2, locations, caller)},
    {"UPDATE region_entries SET region = -1", IMPOSSIBLE(1, region_entries, region)},
    {"UPDATE functions SET file = -2", IMPOSSIBLE(1, functions, file)},
    {"UPDATE blocks SET function = 2", IMPOSSIBLE(1, blocks, function)},
    {"UPDATE blocks SET instruction_count = 0", IMPOSSIBLE(1, blocks, instruction_count)},
    {"UPDATE blocks SET instruction_count = 6", IMPOSSIBLE(1, blocks, bytes)},
    {"UPDATE blocks SET bytes = zeroblob(46)", IMPOSSIBLE(1, blocks, bytes)},
    {"UPDATE blocks SET bytes = x''", IMPOSSIBLE(1, blocks, bytes)},
    {"UPDATE blocks SET locations = ''", IMPOSSIBLE(1, blocks, locations)},
    {"UPDATE blocks SET locations = '[0,1]'", IMPOSSIBLE(1, blocks, locations)},
    {"UPDATE blocks SET locations = '[0,1,1,1]'", IMPOSSIBLE(1, blocks, locations)},
    {"UPDATE blocks SET locations = '[0,1,2]'", IMPOSSIBLE(1, blocks, locations)},
    {"UPDATE blocks SET locations = '[0,,1]'", IMPOSSIBLE(1, blocks, locations)},
    {"UPDATE executions SET thread = 3 WHERE thread = 2", IMPOSSIBLE(4, executions, thread)},
    {"UPDATE edges SET target = 3", IMPOSSIBLE(1, edges, target)},
    {"UPDATE sums SET instruction = 1", IMPOSSIBLE(2, sums, instruction)},
    {"UPDATE sums SET kind = 5", IMPOSSIBLE(1, sums, kind)},
};

TEST(each_edit_is_named)
{
    for (size_t at = 0; at < LENGTH_OF(edits); at++) {
        remove("p");
        write_plain_sample("p", 0);
        run_sql("p", edits[at].sql);
        char message[200];
        snprintf(message, sizeof message, "'p' is damaged: %s", edits[at].fault);
        assert_refused("p", message);
    }
}

TEST(a_valid_checksum_excuses_nothing)
{
    struct sample sample;
    sample_fill(&sample, 0);
    struct profile_run runs[] = {sample.runs[0], sample.runs[0]};
    sample.profile.runs.items = runs;
    sample.profile.runs.count = LENGTH_OF(runs);
    sample.processes[1].run = 1; /* its parent is in run 0 */
    sample_write(&sample, "p");
    assert_refused("p", "'p' is damaged: " IMPOSSIBLE(2, processes, parent));
}

/* Most of a small profile is zeros that nothing reads; aim at or beside the rest. */
static size_t pick_byte(uint64_t *seed, const char *bytes, size_t size)
{
    for (;;) {
        size_t at = random_below(seed, size - 1);
        bool is_sql = memmem(bytes + at - (at < 30 ? at : 30), 30, "NULL", 4);
        if ((bytes[at] || bytes[at + 1]) && (!is_sql || random_below(seed, 8) == 0))
            return at;
    }
}

static void corrupt(uint64_t *seed, char *bytes, size_t size)
{
    size_t at = pick_byte(seed, bytes, size), length = 1 + random_below(seed, 16);
    if (length > size - at)
        length = size - at;
    switch (random_below(seed, 4)) {
    case 0:
        memset(bytes + at, (int)random_below(seed, 256), length);
        break;
    case 1:
        memmove(bytes + pick_byte(seed, bytes, size - length), bytes + at, length);
        break;
    default:
        bytes[at] ^= 1 << random_below(seed, 8);
    }
}

TEST(corruption_gives_an_error_or_the_same_profile)
{
    write_plain_sample("p", 0);
    size_t size;
    char *intact = describe_file("p", &error), *original = read_file("p", &size);
    char *bytes = read_file("p", &size);
    int refusals = 0;
    uint64_t seed = 1;
    for (int round = 0; round < CORRUPTION_ROUNDS; round++) {
        memcpy(bytes, original, size);
        corrupt(&seed, bytes, size);
        write_file("p", bytes, size);
        char *found = describe_file("p", &error);
        if (found)
            assert_string_equal(found, intact);
        else
            assert_non_null(strstr(error.message, "'p'"));
        refusals += !found;
        free(found);
    }
    assert_in_range(refusals, CORRUPTION_ROUNDS / 2, CORRUPTION_ROUNDS);
    free(bytes);
    free(original);
    free(intact);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(what_is_no_profile_is_named),
        IN_SCRATCH(a_newer_format_is_named),
        IN_SCRATCH(a_cut_anywhere_is_named),
        IN_SCRATCH(each_edit_is_named),
        IN_SCRATCH(a_valid_checksum_excuses_nothing),
        IN_SCRATCH(corruption_gives_an_error_or_the_same_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
