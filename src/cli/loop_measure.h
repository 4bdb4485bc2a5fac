/* The options of `sonde loop` that concern a user's own model and measurements. */
#pragma once

#include <getopt.h>

#include "throughput/output/output.h"

enum {
    MEASURE_MODEL = 512,
    MEASURE_KERNEL,
    MEASURE_WRITE,
    MEASURE_RUN,
    MEASURE_IMPORT,
    MEASURE_OVERWRITE,
    MEASURE_NO_OVERLAY,
};

/* For getopt_long, whose short options must include "i". */
// clang-format off
#define LOOP_MEASURE_OPTIONS                                                                       \
    {"import", required_argument, NULL, MEASURE_IMPORT},                                           \
    {"include-ibench", no_argument, NULL, 'i'},                                                    \
    {"measure", no_argument, NULL, MEASURE_KERNEL},                                                \
    {"model", required_argument, NULL, MEASURE_MODEL},                                             \
    {"no-overlay", no_argument, NULL, MEASURE_NO_OVERLAY},                                         \
    {"overwrite", no_argument, NULL, MEASURE_OVERWRITE},                                           \
    {"run-benchmarks", no_argument, NULL, MEASURE_RUN},                                            \
    {"write-benchmarks", required_argument, NULL, MEASURE_WRITE}
// clang-format on

extern const char loop_measure_help[];

/* All zeros is the default. */
struct loop_measure {
    const char *model_path, *import_format, *benchmark_folder;
    bool times_kernel, runs_benchmarks, overwrites, ignores_overlay;
    struct loop_measure_state *state; /* private */
};

/* False if the option is none of these. */
bool loop_measure_option(struct loop_measure *measure, int option, const char *argument);
/* After the last option: what is wrong with them, or NULL. */
const char *loop_measure_misuse(const struct loop_measure *measure, const char *arch);

/* Opens --model, or else `arch`, or else the default for the ISA. The caller frees `*uarch`. */
int loop_measure_open(struct loop_measure *measure, const char *arch,
                      const enum uarch_isa *isa_or_null, struct uarch **uarch, struct error *error);
/* With `import_format`, this is done instead of predicting. */
int loop_measure_import(struct loop_measure *measure, const char *path, FILE *out,
                        struct error *error);
/* With `model_path`, this answers --db-check. */
void loop_measure_check_model(const struct loop_measure *measure, bool is_verbose, FILE *out);

/*
 * Between decoding a kernel and predicting it: gives it the user's costs, writes and runs
 * benchmarks, times it, and fills in the view's `measured_cycles`, `measure_note` and `model_note`.
 */
int loop_measure_kernel(struct loop_measure *measure, struct kernel *kernel, struct loop_view *view,
                        struct error *error);
void loop_measure_free(struct loop_measure *measure);
