/* Byfl's -bf-* options: how they are read, compared between objects, and carried out by Sonde's
 * analyses. docs/byfl.md describes each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Among a run's options, this says that the program was built by bf-clang or a sibling. The -bf-*
 * words follow it. */
#define BYFL_MODE_WORD "--byfl-mode"

enum byfl_flag {
    BYFL_BY_FUNC = 1 << 0,
    BYFL_CALL_STACK = 1 << 1,
    BYFL_EVERY_BB = 1 << 2,
    BYFL_TYPES = 1 << 3,
    BYFL_INST_MIX = 1 << 4,
    BYFL_INST_DEPS = 1 << 5,
    BYFL_VECTORS = 1 << 6,
    BYFL_UNIQUE_BYTES = 1 << 7,
    BYFL_MEM_FOOTPRINT = 1 << 8, /* comes with BYFL_UNIQUE_BYTES */
    BYFL_REUSE_LOADS = 1 << 9,
    BYFL_REUSE_STORES = 1 << 10,
    BYFL_STRIDES = 1 << 11,
    BYFL_DATA_STRUCTS = 1 << 12,
    BYFL_CACHE_MODEL = 1 << 13,

    BYFL_REUSE_DIST = BYFL_REUSE_LOADS | BYFL_REUSE_STORES,
};

#define BYFL_NO_MAX_RDIST (UINT64_MAX - 1)

struct byfl_options {
    unsigned flags; /* enum byfl_flag */
    uint64_t merge_bb, max_rdist, line_size, max_set_bits;

    /* For the driver alone. The texts point into the last word that gave them, or are NULL. */
    const char *include, *exclude, *libdir, *plugin;
    bool is_verbose, is_disabled;
};

#define BYFL_DEFAULT_OPTIONS                                                                       \
    ((struct byfl_options){                                                                        \
        .merge_bb = 1, .max_rdist = BYFL_NO_MAX_RDIST, .line_size = 64, .max_set_bits = 16})

/* Whether the word starts with -bf- or --bf-. */
bool byfl_is_option(const char *word);
/* Takes one such word. The message names it. */
int byfl_options_take(struct byfl_options *options, const char *word, struct error *error);
/* After the last word: refuses what does not go together. */
int byfl_options_check(const struct byfl_options *options, struct error *error);

enum { BYFL_TEXT_SIZE = 512 };

/* Words with a blank between them; perhaps none. */
struct byfl_text {
    char text[BYFL_TEXT_SIZE];
};

/* The options that all objects of a program must agree on, in one order and spelling, and without
 * those that have no effect. */
struct byfl_text byfl_options_canonical(const struct byfl_options *options);
/* To follow "was compiled". It is equal for objects that go together. */
struct byfl_text byfl_describe_build(bool is_byfl, const struct byfl_options *options);

/* The options of Sonde's analyses that fill the tables, such as "--reuse --line-bytes=1". Each word
 * is --NAME or --NAME=VALUE. The text is empty if the counters are enough. */
struct byfl_text byfl_options_analyses(const struct byfl_options *options);
