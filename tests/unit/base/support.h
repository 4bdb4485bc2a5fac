/* cmocka, a scratch folder to work in, and seeded random numbers. */
#pragma once

#include <dirent.h>
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

static inline int enter_scratch(void **state)
{
    char *folder = strdup("/tmp/sonde-test-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                               __attribute__((unused)) int kind,
                               __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    int failed =
        seteuid(getuid()) || chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return -failed;
}

static inline int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    assert_non_null(folder);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count - 2;
}

static inline void write_file(const char *path, const void *bytes, size_t size)
{
    remove(path);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* For free(). Ends with an extra zero byte. */
static inline char *read_file(const char *path, size_t *size)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    char *bytes = calloc(status.st_size + 1, 1);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    *size = fread(bytes, 1, status.st_size, file);
    fclose(file);
    return bytes;
}

static inline void assert_file_holds(const char *path, const char *text)
{
    size_t size;
    char *found = read_file(path, &size);
    assert_string_equal(found, text);
    free(found);
}

/* Returns the limit as it was. */
static inline rlim_t set_limit(int resource, rlim_t value)
{
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    assert_int_equal(getrlimit(resource, &limit), 0);
    assert_int_equal(setrlimit(resource, &(struct rlimit){value, limit.rlim_max}), 0);
    return limit.rlim_cur;
}

static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (*seed >> 32) * limit >> 32;
}
