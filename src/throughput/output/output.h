/* Writes a prediction in each format of docs/loop.md. The caller checks the stream for errors. */
#pragma once

#include "throughput/input/input.h"
#include "throughput/predict/prediction.h"

#include <stdio.h>

struct loop_view {
    const struct uarch *uarch;
    const struct kernel *kernel;
    const struct prediction *prediction; /* made with `detailed` */
    struct prediction_options options;
    const struct loop_input *input;   /* NULL for bare bytes */
    const struct loop_region *region; /* likewise; one with no rows only gives the line */

    bool ignores_unknown; /* the text gives sums although some instructions have no data */
    bool is_verbose;      /* the text also has every limit, and what the core does to each row */

    double measured_cycles;   /* of an iteration on the host, or 0 */
    const char *measure_note; /* why there is no measurement, or what to know of it; or NULL */
    const char *model_note;   /* how the user has changed the model, or NULL */
};

/* The port-pressure table, the chains and the verdict. */
void loop_write_text(const struct loop_view *view, FILE *out);
/* The same without the heading. */
void loop_write_analysis(const struct loop_view *view, FILE *out);
/* Each instruction with its reciprocal throughput and latency. */
void loop_write_throughputs(const struct loop_view *view, FILE *out);

/* Each of these three writes one line of JSON. */
void loop_write_json(const struct loop_view *view, FILE *out);
void loop_write_json_error(const char *message, uint64_t line_or_0, FILE *out);
/* The port table as a list of lists. */
void loop_write_lists(const struct loop_view *view, FILE *out);

/* One document, with OSACA's keys. */
void loop_write_yaml(const struct loop_view *view, FILE *out);
/* One graph of the dependencies. */
void loop_write_dot(const struct loop_view *view, FILE *out);

/* Counts the forms for which the model has data or lacks it; `is_verbose` lists the latter. */
void loop_write_coverage(const struct uarch *uarch, bool is_verbose, FILE *out);
