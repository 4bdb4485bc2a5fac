/* The options that choose analyses (analysis/choice.h), for the subcommands that run them. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "analysis/choice.h"

/* getopt_long() returns this or more for one of these options. */
enum { ANALYSIS_OPTION_FIRST = 1 << 16 };

/* The subcommand's `own` options and then those of the analyses, for free(); NULL if memory ran
 * out. What abbreviates one of the first `released_count` among themselves keeps its meaning. */
struct option *analysis_options_join(const struct option *own, size_t released_count);
/* `option` and `optarg` are getopt_long()'s. */
int analysis_options_take(struct choice *choice, int option, struct error *error);
/* After the last option: looks up the host's caches if they are needed, and settles the choice. */
int analysis_options_settle(struct choice *choice, struct error *error);
void analysis_options_print_help(FILE *out);
