/* A profile as Byfl would tell it: the BYFL_SUMMARY text, and the tables of a .byfl file.
 * docs/byfl.md defines every line and column.
 *
 * A run in Byfl mode has BYFL_MODE_WORD and its -bf-* words among its options (byfl/options.h), and
 * gets just what those ask for. Any other profile gets all that it can fill. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct whole_format;

/* For `sonde report`. */
extern const struct whole_format byfl_tables_format, byfl_text_format;

/* What a program in Byfl mode leaves when it ends. Any member may be NULL. The caller checks that
 * writing to the streams succeeded. */
struct byfl_outputs {
    FILE *text;         /* the summary, without the first BYFL_INFO line */
    const char *prefix; /* before each BYFL_SUMMARY */
    FILE *tables;
    const char *tables_name;  /* for the summary's last line */
    const char *cache_folder; /* for the dump files of -bf-cache-model */
};

/* Notes on whatever is cut short become BYFL_WARNING lines of the text. */
int byfl_report_write(const char *profile_path, const struct byfl_outputs *outputs,
                      struct error *error);

/* The line that a run starts with. `options` is the -bf-* words with a blank between them. */
void byfl_report_put_start(const char *options, FILE *out);
