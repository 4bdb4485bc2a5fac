/* The command line of `sonde loop`. */
#pragma once

#include "cli/loop_measure.h"
#include "throughput/output/output.h"

enum loop_output { LOOP_TEXT, LOOP_JSON, LOOP_LISTS };

struct loop_options {
    const char *path, *arch;
    struct loop_request request;
    struct prediction_options prediction;
    struct loop_measure measure;
    bool is_hex_lines, inserts_markers, checks_model, lists_models;

    enum loop_output output;
    bool lists_throughputs, ignores_unknown, is_verbose;
    const char *output_path, *yaml_path, *graph_path;
};

enum { LOOP_GO_ON = -1 };

/* The exit status, after any message, or LOOP_GO_ON. */
int loop_parse_options(int argc, char **argv, struct loop_options *options);
