/* What `report` and `diff` share. The functions return an exit status. */
#pragma once

#include <getopt.h>

#include "report/report.h"

enum {
    OPTION_REGION = 1024,
    OPTION_FUNCTION,
    OPTION_MODULE,
    OPTION_THREAD,
    OPTION_PROCESS,
    OPTION_RANK,
    OPTION_TOP,
    OPTION_SORT,
    OPTION_EXACT,
    OPTION_FULL_NAMES,
};

/* clang-format off */
#define ROW_OPTIONS                                                                                \
    {"top", required_argument, NULL, OPTION_TOP},                                                  \
    {"sort", required_argument, NULL, OPTION_SORT},                                                \
    {"exact", no_argument, NULL, OPTION_EXACT},                                                    \
    {"full-names", no_argument, NULL, OPTION_FULL_NAMES},                                          \
    {"region", required_argument, NULL, OPTION_REGION},                                            \
    {"function", required_argument, NULL, OPTION_FUNCTION},                                        \
    {"module", required_argument, NULL, OPTION_MODULE},                                            \
    {"thread", required_argument, NULL, OPTION_THREAD},                                            \
    {"process", required_argument, NULL, OPTION_PROCESS},                                          \
    {"rank", required_argument, NULL, OPTION_RANK}
/* clang-format on */

#define FILTER_HELP                                                                                \
    "  --region NAME, --function NAME, --module NAME   NAME may hold shell wildcards\n"            \
    "  --thread LIST, --process LIST, --rank LIST      such as 0,4-7; threads and\n"               \
    "                                                  processes as their views number them\n"

/* Takes one of ROW_OPTIONS. Anything else is reported as getopt_long's error. */
int take_row_option(struct report_options *options, int option, char **argv);

/* After a message, if the allocation failed. */
int cli_check_memory(bool allocated);

/* Of standard output, or 0 if that is no terminal. */
size_t cli_terminal_width(void);
