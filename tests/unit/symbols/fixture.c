#include "fixture.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct fixture fixture_open_path(const char *path)
{
    struct error error;
    struct fixture fixture = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    snprintf(fixture.path, sizeof fixture.path, "%s", path);
    if (symbols_open(fixture.fd, path, &fixture.symbols, &error) < 0)
        fail_msg("%s", error.message);
    return fixture;
}

struct fixture fixture_open(const char *name)
{
    char path[1024];
    snprintf(path, sizeof path, FIXTURES "/%s", name);
    return fixture_open_path(path);
}

struct fixture fixture_open_bytes(struct bytes bytes, const char *path)
{
    struct error error;
    struct fixture fixture = {.fd = memfd_create("fixture", MFD_CLOEXEC)};
    assert_int_equal(write(fixture.fd, bytes.data, bytes.size), bytes.size);
    if (symbols_open(fixture.fd, path, &fixture.symbols, &error) < 0)
        assert_non_null(strstr(error.message, "not an ELF file"));
    return fixture;
}

void fixture_close(struct fixture *fixture)
{
    symbols_close(fixture->symbols);
    assert_int_equal(close(fixture->fd), 0);
}

struct bytes fixture_bytes(const char *name)
{
    struct fixture fixture = fixture_open(name);
    struct bytes bytes = {.size = lseek(fixture.fd, 0, SEEK_END)};
    bytes.data = malloc(bytes.size);
    assert_int_equal(pread(fixture.fd, bytes.data, bytes.size, 0), bytes.size);
    fixture_close(&fixture);
    return bytes;
}

size_t addresses_in(const char *name, const char *pattern, uint64_t found[], size_t capacity)
{
    char line[4096];
    snprintf(line, sizeof line, "nm -n --synthetic --defined-only '" FIXTURES "/%s'", name);
    FILE *listing = popen(line, "r");
    size_t count = 0;
    while (fgets(line, sizeof line, listing)) {
        line[strcspn(line, "\n")] = '\0';
        if (count < capacity && fnmatch(pattern, strrchr(line, ' ') + 1, 0) == 0)
            found[count++] = strtoull(line, NULL, 16);
    }
    assert_int_equal(pclose(listing), 0);
    return count;
}

uint64_t address_in(const char *name, const char *pattern)
{
    uint64_t address = 0;
    if (addresses_in(name, pattern, &address, 1) == 0)
        fail_msg("%s has no symbol %s", name, pattern);
    return address;
}

uint32_t marked_line(const char *source, const char *mark)
{
    char line[1024], wanted[64];
    snprintf(line, sizeof line, FIXTURE_SOURCES "/%s", source);
    int length = snprintf(wanted, sizeof wanted, "@%s", mark);
    FILE *file = fopen(line, "r");
    uint32_t found = 0;
    for (uint32_t number = 1; !found && fgets(line, sizeof line, file); number++) {
        const char *place = strstr(line, wanted);
        found = place && strchr(" \n", place[length]) ? number : 0;
    }
    fclose(file);
    assert_int_not_equal(found, 0);
    return found;
}

struct symbols_function function_at(const struct fixture *fixture, uint64_t address)
{
    struct error error;
    struct symbols_function function;
    assert_int_equal(symbols_function_at(fixture->symbols, address, &function, &error), 0);
    assert_true(function.start <= address && function.start < function.end);
    assert_true(address < function.end || address == UINT64_MAX);
    return function;
}

struct symbols_function function_of(const struct fixture *fixture, const char *pattern)
{
    return function_at(fixture, address_in(basename(fixture->path), pattern));
}

int frames_at(const struct fixture *fixture, uint64_t address, struct symbols_frame frames[])
{
    struct error error;
    int count = symbols_frames_at(fixture->symbols, address, frames, &error);
    assert_in_range(count, 0, SYMBOLS_MAX_FRAMES);
    for (int i = 0; i < count; i++)
        assert_int_equal(frames[i].inlined == NULL, i == count - 1);
    return count;
}

void assert_place(const char *file, uint32_t line, const char *source, const char *mark)
{
    char path[1024];
    snprintf(path, sizeof path, FIXTURE_SOURCES "/%s", source);
    assert_non_null(file);
    assert_string_equal(file, path);
    assert_int_equal(line, marked_line(source, mark));
}

void assert_function(struct symbols_function function, const char *name, const char *source,
                     const char *mark)
{
    assert_string_equal(function.name, name);
    assert_place(function.file, function.line, source, mark);
}

static int collect(void *context, const struct symbols_definition *definition)
{
    struct definitions *found = context;
    if (found->count == LENGTH_OF(found->items))
        return 1;
    found->items[found->count++] = *definition;
    return 0;
}

struct definitions find_function(const struct fixture *fixture, const char *pattern)
{
    struct definitions found = {0};
    int result = symbols_find_function(fixture->symbols, pattern, collect, &found);
    assert_true(result == 0 || (result == 1 && found.count == LENGTH_OF(found.items)));
    return found;
}

struct definitions find_symbol(const struct fixture *fixture, const char *symbol)
{
    struct definitions found = {0};
    assert_int_equal(symbols_find_symbol(fixture->symbols, symbol, collect, &found), 0);
    return found;
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 24;
}
