/* Opens the binaries of fixtures/, and gets expected values from nm and from their sources. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"
#include "symbols/symbols.h"

struct fixture {
    char path[1024];
    int fd;
    struct symbols *symbols;
};

struct bytes {
    uint8_t *data;
    size_t size;
};

struct fixture fixture_open(const char *name);
struct fixture fixture_open_path(const char *path);
/* From a file in memory that goes by `path`. The handle is NULL if the bytes are refused. */
struct fixture fixture_open_bytes(struct bytes bytes, const char *path);
void fixture_close(struct fixture *fixture);
struct bytes fixture_bytes(const char *name);

/* The address that nm gives for the lowest symbol which matches the wildcard `pattern`. */
uint64_t address_in(const char *name, const char *pattern);
/* All of them, in rising order. Returns how many. */
size_t addresses_in(const char *name, const char *pattern, uint64_t found[], size_t capacity);
/* The number of the line that is marked "@mark". */
uint32_t marked_line(const char *source, const char *mark);

struct symbols_function function_at(const struct fixture *fixture, uint64_t address);
/* The function at the symbol that address_in() finds. */
struct symbols_function function_of(const struct fixture *fixture, const char *pattern);
int frames_at(const struct fixture *fixture, uint64_t address, struct symbols_frame frames[]);
void assert_place(const char *file, uint32_t line, const char *source, const char *mark);
void assert_function(struct symbols_function function, const char *name, const char *source,
                     const char *mark);

struct definitions {
    size_t count;
    struct symbols_definition items[16];
};

struct definitions find_function(const struct fixture *fixture, const char *pattern);
struct definitions find_symbol(const struct fixture *fixture, const char *symbol);

uint64_t next_random(uint64_t *state);
