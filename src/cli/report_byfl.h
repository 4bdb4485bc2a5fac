/* sonde report on a .byfl file: its options, which are bfbin2csv's, and its messages. */
#pragma once

#include "report/byfl/convert/convert.h"
#include "report/report.h"

#define BYFL_SHORT_OPTIONS "i:e:c:fTCD"

/* clang-format off */
#define BYFL_LONG_OPTIONS                                                                          \
    {"include", required_argument, NULL, 'i'},                                                     \
    {"exclude", required_argument, NULL, 'e'},                                                     \
    {"colsep", required_argument, NULL, 'c'},                                                      \
    {"flat-output", no_argument, NULL, 'f'},                                                       \
    {"no-table-names", no_argument, NULL, 'T'},                                                    \
    {"no-column-names", no_argument, NULL, 'C'},                                                   \
    {"no-data", no_argument, NULL, 'D'}
/* clang-format on */

#define BYFL_HELP                                                                                  \
    "For a .byfl file:\n"                                                                          \
    "  -i, --include TABLE    only this table; may be repeated\n"                                  \
    "  -e, --exclude TABLE    all tables but this one; may be repeated\n"                          \
    "  -f, --flat-output      CSV with a line for each value: table, row, column, value\n"         \
    "  -c, --colsep TEXT      what parts the columns of CSV; \\t is a tab\n"                       \
    "  -T, --no-table-names   leave these out of CSV\n"                                            \
    "  -C, --no-column-names  leave these out of CSV\n"                                            \
    "  -D, --no-data          leave the rows out of CSV\n"                                         \
    "  Its formats are csv (the default), json and sqlite, which needs -o.\n"                      \
    "\n"

/* All zeros is a request with none of those options. */
struct byfl_request {
    struct byfl_conversion conversion;
    bool wants_sqlite, has_options, has_csv_options;
};

/* These return an exit status. */

/* For one of the letters of BYFL_SHORT_OPTIONS. `text` may be changed. */
int report_byfl_take_option(struct byfl_request *request, int option, char *text);

/* Does nothing, and returns -1, if the input is to be read as a profile. */
int report_byfl_convert(struct byfl_request *request, const struct report_options *options,
                        const char *input, const char *output);

void report_byfl_free(struct byfl_request *request);
