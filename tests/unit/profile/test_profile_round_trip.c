#include <fcntl.h>
#include <sys/file.h>

#include "../base/support.h"
#include "profile/reader.h"
#include "profile/writer.h"
#include "sample.h"

enum { MANY_ROWS = 10007 }; /* a prime, so that any step visits every row */

static struct error error;

static void assert_holds(const char *path, const struct sample *sample)
{
    char *expected = describe_sample(sample), *found = describe_file(path, &error);
    assert_string_equal(found ? found : error.message, expected);
    free(expected);
    free(found);
}

static void assert_holds_sample(const char *path)
{
    struct sample sample;
    sample_fill(&sample, 0);
    assert_holds(path, &sample);
}

TEST(every_field_comes_back)
{
    write_plain_sample("p", 0);
    assert_holds_sample("p");
}

TEST(many_blocks_each_keep_their_locations)
{
    enum { COUNT = 150 };
    struct sample sample;
    sample_fill(&sample, 0);
    struct profile_location locations[COUNT] = {0};
    struct profile_block blocks[COUNT];
    int32_t places[COUNT][3];
    for (int32_t at = 0; at < COUNT; at++) {
        memcpy(places[at], (int32_t[]){at, PROFILE_NONE, COUNT - 1 - at}, sizeof places[at]);
        locations[at].caller = at - 1;
        blocks[at] = sample.blocks[0];
        blocks[at].locations = places[at];
    }
    sample.profile.locations.items = locations;
    sample.profile.blocks.items = blocks;
    sample.profile.locations.count = sample.profile.blocks.count = COUNT;
    sample_write(&sample, "p");
    assert_holds("p", &sample);
}

TEST(an_empty_profile_comes_back)
{
    struct profile_writer *writer;
    assert_int_equal(profile_writer_open("p", &writer, &error), 0);
    assert_int_equal(profile_writer_commit(writer, &(struct profile){0}, &error), 0);
    profile_writer_close(writer);
    char *found = describe_file("p", &error);
    assert_string_equal(found ? found : error.message, "");
    free(found);
}

TEST(no_path_is_special_and_no_side_file_is_made)
{
    const char *paths[] = {":memory:", "file:p?mode=memory", "a%20b#c", "it's \"x\"\n\xff", "-"};
    for (size_t at = 0; at < LENGTH_OF(paths); at++) {
        write_plain_sample(paths[at], 0);
        assert_holds_sample(paths[at]);
        assert_int_equal(access(paths[at], R_OK), 0);
        assert_int_equal(count_entries("."), at + 1);
    }
}

TEST(other_programs_can_query_it)
{
    write_plain_sample("p", 0);
    assert_query("p", "PRAGMA integrity_check; PRAGMA application_id; PRAGMA user_version",
                 "ok\n1397706308\n2\n");
    assert_query("p",
                 "SELECT line, inlined FROM blocks b, json_each(b.locations) i "
                 "JOIN locations l ON l.id = i.value WHERE b.id = 0",
                 "12|(null)\n3|dot\n");
    assert_query("p", "SELECT printf('%u', count) FROM executions WHERE thread = 2",
                 "18446744073709551615\n");
}

TEST(changes_that_keep_the_rows_are_accepted)
{
    write_plain_sample("p", 0);
    run_sql("p", "CREATE TABLE mine (a); CREATE INDEX by_count ON executions (count, taken, calls);"
                 "CREATE VIEW hot AS SELECT * FROM edges; PRAGMA page_size = 65536; VACUUM");
    assert_query("p", "PRAGMA journal_mode = WAL", "wal\n");
    assert_holds_sample("p");
}

/* Locks of an open file description conflict even within one process. */
static int lock_whole_file(const char *path)
{
    int descriptor = open(path, O_RDWR);
    assert_int_equal(fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    assert_int_equal(flock(descriptor, LOCK_EX | LOCK_NB), 0);
    return descriptor;
}

TEST(the_reader_takes_no_lock_and_heeds_no_journal)
{
    write_plain_sample("p", 0);
    write_file("p-journal", "stale", 5);
    int locked = lock_whole_file("p");
    assert_holds_sample("p");
    close(locked);
    assert_file_holds("p-journal", "stale");
}

TEST(the_writer_takes_no_lock)
{
    int lowest_free = dup(STDERR_FILENO), locked = -1;
    close(lowest_free);
    struct profile_writer *writer;
    assert_int_equal(profile_writer_open("p", &writer, &error), 0);
    for (int descriptor = lowest_free; descriptor < lowest_free + 8 && locked < 0; descriptor++) {
        char path[32];
        struct stat status;
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            locked = lock_whole_file(path);
    }
    assert_true(locked >= 0);
    assert_int_equal(profile_writer_commit(writer, &(struct profile){0}, &error), 0);
    profile_writer_close(writer);
    close(locked);
}

/* Thread N runs block 0 N cubed times. Rows go in by steps of `step`. */
static int write_many_rows(const char *path, int32_t step)
{
    static struct profile_thread threads[MANY_ROWS];
    struct sample sample;
    sample_fill(&sample, 0);
    sample.profile.threads.items = threads;
    sample.profile.threads.count = MANY_ROWS;
    struct profile_writer *writer;
    assert_int_equal(profile_writer_open(path, &writer, &error), 0);
    struct profile_sink sink = profile_writer_sink(writer);
    for (uint64_t at = 0; at < MANY_ROWS; at++) {
        uint64_t thread = at * step % MANY_ROWS;
        struct profile_execution row = {thread, PROFILE_NONE, 0, thread * thread * thread, 0, 0};
        sink.execution(sink.context, &row, &error); /* the commit must fail even so */
    }
    int result = profile_writer_commit(writer, &sample.profile, &error);
    profile_writer_close(writer);
    return result;
}

static int check_next_row(void *context, const struct profile_execution *row,
                          __attribute__((unused)) struct error *error)
{
    uint64_t thread = (*(uint64_t *)context)++;
    assert_int_equal(row->thread, thread);
    assert_int_equal(row->count, thread * thread * thread);
    return 0;
}

static int refuse_row(__attribute__((unused)) void *context, const struct profile_execution *row,
                      struct error *error)
{
    return error_set(error, "stopped at %d", row->thread);
}

TEST(rows_in_any_order_stream_by_key_again_and_again)
{
    assert_int_equal(write_many_rows("p", 4099), 0);
    struct profile_reader *reader;
    assert_int_equal(profile_reader_open("p", &reader, &error), 0);
    assert_int_equal(profile_reader_format_version(reader), PROFILE_MACHINE_FORMAT_VERSION);
    for (int pass = 0; pass < 2; pass++) {
        uint64_t seen = 0;
        struct profile_sink sink = {&seen, .execution = refuse_row};
        assert_int_equal(profile_reader_stream(reader, &sink, &error), -1);
        assert_string_equal(error.message, "stopped at 0");
        sink.execution = check_next_row;
        assert_int_equal(profile_reader_stream(reader, &sink, &error), 0);
        assert_int_equal(seen, MANY_ROWS);
    }
    profile_reader_close(reader);
}

TEST(a_repeated_key_fails_the_commit)
{
    assert_int_equal(write_many_rows("p", 0), -1);
    assert_non_null(strstr(error.message, "cannot write 'p': UNIQUE constraint failed"));
    assert_int_equal(count_entries("."), 0);
}

TEST(a_size_limit_is_named_and_spares_the_old_profile)
{
    write_plain_sample("p", 0);
    rlim_t limit = set_limit(RLIMIT_FSIZE, 100000);
    int result = write_many_rows("p", 1);
    set_limit(RLIMIT_FSIZE, limit);
    assert_int_equal(result, -1);
    assert_string_equal(error.message, "cannot write 'p': File too large");
    assert_holds_sample("p");
    assert_int_equal(count_entries("."), 1);
}

TEST(an_unwritable_path_is_found_beforehand)
{
    assert_int_equal(profile_check_writable("p", &error), 0);
    assert_int_equal(profile_check_writable("missing/p", &error), -1);
    assert_string_equal(error.message, "cannot write 'missing/p': No such file or directory");
    assert_int_equal(count_entries("."), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_field_comes_back),
        IN_SCRATCH(many_blocks_each_keep_their_locations),
        IN_SCRATCH(an_empty_profile_comes_back),
        IN_SCRATCH(no_path_is_special_and_no_side_file_is_made),
        IN_SCRATCH(other_programs_can_query_it),
        IN_SCRATCH(changes_that_keep_the_rows_are_accepted),
        IN_SCRATCH(the_reader_takes_no_lock_and_heeds_no_journal),
        IN_SCRATCH(the_writer_takes_no_lock),
        IN_SCRATCH(rows_in_any_order_stream_by_key_again_and_again),
        IN_SCRATCH(a_repeated_key_fails_the_commit),
        IN_SCRATCH(a_size_limit_is_named_and_spares_the_old_profile),
        IN_SCRATCH(an_unwritable_path_is_found_beforehand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
