/* Which analyses the user has chosen, and their settings. Every front end parses them here. */
#pragma once

#include "analysis/analysis.h"

enum { MAX_ANALYSES = 16 };

/* Ends with NULL. An analysis comes after the one that it follows. (list.c) */
extern const struct analysis *const all_analyses[];

/* The part of each process that is analysed. All zeros is the whole. */
struct slice {
    uint64_t skip, length; /* in instructions; a length of 0 is to the end */
    char *region;          /* if set, the slice is one entry of this region instead */
    uint64_t entry;        /* from 1 */
    bool stops_program;    /* when the slice is over */
};

/* All zeros chooses nothing. */
struct choice {
    void *settings[MAX_ANALYSES]; /* as in all_analyses; NULL if that one is not chosen */
    struct analysis_common common;
    struct slice slice;
    size_t memory_limit; /* once settled, 0 only if nothing consumes the stream */
    bool has_extra;      /* the caller adds a consumer of its own, for which a slice makes sense */

    struct profile_run host; /* may hold `common.caches`; freed with the choice */
};

struct choice_option {
    const char *name, *argument, *help; /* as in struct analysis_option */
    bool is_setting;                    /* of the analysis before it */
};

/* The options of all analyses and the common ones, by a number from 0; false after the last. */
bool choice_option(size_t number, struct choice_option *option);
/* An analysis's own option also chooses it. The message names the option. No two options
 * may have the same name. */
int choice_take(struct choice *choice, size_t option, const char *text, struct error *error);
/* The same by the option's name, without the dashes. `text` must be NULL just for a flag. */
int choice_take_named(struct choice *choice, const char *name, const char *text,
                      struct error *error);
bool choice_needs_host(const struct choice *choice);
/* After the last option, and after `common.caches` is set: refuses what is impossible. */
int choice_settle(struct choice *choice, struct error *error);
void choice_free(struct choice *choice);

bool choice_is_empty(const struct choice *choice);
/* The enum analysis_needs of all that are chosen. */
unsigned choice_needs(const struct choice *choice);

/* For the options' values. Counts may be written 100000, 100,000, 100_000, 1e5 or 100k (k, M, G and
 * T are powers of 1000); sizes 32768, 32K, 32KB or 32 KiB (powers of 1024), in any letter case. */
int option_count(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                 struct error *error);
int option_size(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                struct error *error);
int option_power_of_two(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                        struct error *error);
int option_real(const char *text, double least, double most, double *value, struct error *error);
/* `words` ends with NULL. */
int option_word(const char *text, const char *const *words, int *index, struct error *error);
