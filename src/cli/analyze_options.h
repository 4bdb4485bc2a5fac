/* The command line of `sonde analyze`. */
#pragma once

#include <limits.h>

#include "import/import.h"

struct binary_option {
    const char *path;
    uint64_t load_address;
};

/* All zeros is the start. */
struct analyze_options {
    struct import_options import;
    struct choice choice;
    struct scope scope;
    ARRAY(struct binary_option) binaries;
    const char *output_pattern;
    char output[PATH_MAX];
    bool is_quiet;
};

enum { ANALYZE_GO_ON = -1 };

/* Returns that, or else an exit status. The trace is then the last of `argv`. */
int analyze_options_parse(struct analyze_options *options, int argc, char **argv);
void analyze_options_free(struct analyze_options *options);
