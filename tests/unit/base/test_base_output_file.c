#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>

#include "base/output_file.h"
#include "support.h"

enum { NOBODY = 65534 };

static bool lacks_unnamed_files;
static struct error error;

int __real_openat(int folder, const char *path, int flags, mode_t mode);

int __wrap_openat(int folder, const char *path, int flags, mode_t mode)
{
    if (!lacks_unnamed_files || (flags & O_TMPFILE) != O_TMPFILE)
        return __real_openat(folder, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}

static int put(const char *path, const char *text)
{
    struct output_file *file;
    if (output_file_open(path, &file, &error))
        return -1;
    fputs(text, output_file_stream(file));
    int result = output_file_commit(file, &error);
    output_file_close(file);
    return result;
}

static void assert_refused(const char *path, int cause)
{
    char expected[sizeof error.message];
    snprintf(expected, sizeof expected, "cannot write '%s': %s", path, strerror(cause));
    assert_int_equal(output_file_check(path, &error), -1);
    assert_string_equal(error.message, expected);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

TEST(the_old_content_stays_until_the_commit)
{
    write_file("out", "old", 3);
    struct output_file *file;
    assert_int_equal(output_file_open("out", &file, &error), 0);
    assert_int_equal(write(output_file_descriptor(file), "new", 3), 3);
    assert_file_holds("out", "old");
    assert_int_equal(count_entries("."), 1 + lacks_unnamed_files);
    assert_int_equal(output_file_commit(file, &error), 0);
    output_file_close(file);
    assert_file_holds("out", "new");
    assert_int_equal(count_entries("."), 1);
}

TEST(a_check_leaves_nothing)
{
    assert_int_equal(output_file_check("out", &error), 0);
    assert_int_equal(count_entries("."), 0);
}

TEST(the_mode_follows_the_umask)
{
    mode_t mask = umask(027);
    assert_int_equal(put("out", "new"), 0);
    umask(mask);
    assert_int_equal(mode_of("out"), S_IFREG | 0640);
}

TEST(links_lead_to_the_file_to_replace)
{
    assert_int_equal(mkdir("sub", 0777) || symlink("sub/hop", "out") || symlink("end", "sub/hop"),
                     0);
    assert_int_equal(put("out", "first"), 0);
    assert_file_holds("sub/end", "first");
    assert_int_equal(put("out", "second"), 0);
    assert_file_holds("sub/end", "second");
    assert_true(S_ISLNK(mode_of("out")) && S_ISLNK(mode_of("sub/hop")));
}

TEST(the_longest_name_works_and_no_longer)
{
    char name[NAME_MAX + 2] = {0};
    memset(name, 'n', NAME_MAX);
    assert_int_equal(put(name, "new"), 0);
    assert_file_holds(name, "new");
    name[NAME_MAX] = 'n';
    assert_refused(name, ENAMETOOLONG);
}

TEST(impossible_paths_are_refused)
{
    write_file("file", "", 0);
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_refused(".", EISDIR);
    assert_refused("", ENOENT);
    assert_refused("missing/", ENOENT);
    assert_refused("missing/out", ENOENT);
    assert_refused("file/out", ENOTDIR);
    assert_refused("loop", ELOOP);
}

TEST(read_only_places_are_refused)
{
    write_file("file", "old", 3);
    assert_int_equal(chmod(".", 0777) || chmod("file", 0444) || mkdir("folder", 0555), 0);
    if (getuid() == 0 && seteuid(NOBODY) != 0)
        skip();
    assert_refused("file", EACCES);
    assert_refused("folder/out", EACCES);
}

TEST(another_users_file_in_a_sticky_folder_is_refused)
{
    write_file("file", "old", 3);
    assert_int_equal(chmod(".", 01777) || chmod("file", 0666), 0);
    if (getuid() != 0 || seteuid(NOBODY) != 0)
        skip();
    assert_refused("file", EPERM);
}

TEST(a_streamed_fifo_is_not_held_back)
{
    assert_int_equal(mkfifo("fifo", 0600), 0);
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    struct output_file *file;
    assert_int_equal(output_file_open_streamed("fifo", &file, &error), 0);
    fputs("early", output_file_stream(file));
    fflush(output_file_stream(file));
    char text[16];
    assert_int_equal(read(reader, text, sizeof text), 5);
    assert_int_equal(output_file_commit(file, &error), 0);
    output_file_close(file);
    assert_int_equal(read(reader, text, sizeof text), 0);
    close(reader);
}

TEST(a_fifo_is_written_into)
{
    assert_int_equal(mkfifo("fifo", 0666), 0);
    assert_int_equal(output_file_check("fifo", &error), 0); /* with no reader yet */
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_int_equal(put("fifo", "new"), 0);
    char text[8] = {0};
    assert_int_equal(read(reader, text, sizeof text), 3);
    close(reader);
    assert_string_equal(text, "new");
    assert_true(S_ISFIFO(mode_of("fifo")));
}

TEST(a_device_is_written_into)
{
    /* As root, a fault here would replace the devices. */
    if (getuid() == 0 && seteuid(NOBODY) != 0)
        skip();
    assert_int_equal(put("/dev/null", "new"), 0);
    assert_int_equal(put("/dev/full", "new"), -1);
    assert_string_equal(error.message, "cannot write '/dev/full': No space left on device");
}

TEST(an_open_descriptor_is_appended_to)
{
    write_file("log", "old ", 4);
    int descriptor = open("log", O_WRONLY | O_APPEND);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    assert_int_equal(put(path, "new"), 0);
    close(descriptor);
    assert_file_holds("log", "old new");
}

TEST(a_size_limit_is_named_and_spares_the_old_file)
{
    static char text[100000];
    memset(text, 'x', sizeof text - 1);
    write_file("out", "old", 3);
    rlim_t limit = set_limit(RLIMIT_FSIZE, 1000);
    int result = put("out", text);
    set_limit(RLIMIT_FSIZE, limit);
    assert_int_equal(result, -1);
    assert_string_equal(error.message, "cannot write 'out': File too large");
    assert_file_holds("out", "old");
    assert_int_equal(count_entries("."), 1);
}

static bool tmp_has_unnamed_files(void)
{
    int descriptor = open("/tmp", O_TMPFILE | O_RDWR, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(the_old_content_stays_until_the_commit),
        IN_SCRATCH(a_check_leaves_nothing),
        IN_SCRATCH(the_mode_follows_the_umask),
        IN_SCRATCH(links_lead_to_the_file_to_replace),
        IN_SCRATCH(the_longest_name_works_and_no_longer),
        IN_SCRATCH(impossible_paths_are_refused),
        IN_SCRATCH(read_only_places_are_refused),
        IN_SCRATCH(another_users_file_in_a_sticky_folder_is_refused),
        IN_SCRATCH(a_streamed_fifo_is_not_held_back),
        IN_SCRATCH(a_fifo_is_written_into),
        IN_SCRATCH(a_device_is_written_into),
        IN_SCRATCH(an_open_descriptor_is_appended_to),
        IN_SCRATCH(a_size_limit_is_named_and_spares_the_old_file),
    };
    int failures = 0;
    if (tmp_has_unnamed_files())
        failures = cmocka_run_group_tests_name("unnamed files", tests, NULL, NULL);
    lacks_unnamed_files = true;
    return failures + cmocka_run_group_tests_name("named files", tests, NULL, NULL);
}
