/* What the supervisor of a program in Byfl mode does besides: BF_BINOUT, BF_PREFIX and the text. */
#pragma once

#include <limits.h>

#include "driver/words.h"
#include "symbols/unit.h"

/* All zeros has no outputs. */
struct byfl_run {
    char tables_path[PATH_MAX], text_path[PATH_MAX]; /* empty for none, and for standard output */
    char prefix[PATH_MAX];
    char scratch_folder[PATH_MAX - 32]; /* of a profile that is not kept */
    char *options;
};

/* Adds the words that the profile records, and the options of the analyses that they need. */
int byfl_run_words(const struct unit *first, struct words *recorded, struct words *analyses,
                   struct error *error);
/* Reads the environment. `$$` there is `pid`. */
int byfl_run_name(struct byfl_run *run, const char *program, int32_t pid, struct error *error);
int byfl_run_check(const struct byfl_run *run, struct error *error);
int byfl_run_name_scratch(struct byfl_run *run, char profile_path[PATH_MAX], struct error *error);

/* Prints the first line, unless the text goes to a file. */
int byfl_run_start(struct byfl_run *run, const struct unit *first, struct error *error);
int byfl_run_write(const struct byfl_run *run, const char *profile_path, struct error *error);
void byfl_run_close(struct byfl_run *run);
