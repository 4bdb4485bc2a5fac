/* Reads one image's event stream on a thread of its own, and runs the analyses on it. */
#pragma once

#include "analysis/pipeline.h"
#include "analysis/save_trace/save_trace.h"

/* What the drains of a run share. */
struct drain_setup {
    const struct choice *choice;
    const struct scope *scope;
    struct budget budget;
    struct resolver *resolver;
    struct trace_file *trace_file; /* or NULL */
    unsigned workers;
    bool is_instrumented;          /* the records are those of ir/abi.h */
    _Atomic uint64_t instructions; /* analysed so far, in all processes */
};

struct drain;

/* `program` is for notes. `starts_in_region`: one that is in scope was open at the exec. */
int drain_start(struct drain_setup *setup, int32_t pid, const char *program, bool starts_in_region,
                struct drain **started, struct error *error);
/* For the engine: the shared file, and its size. */
int drain_descriptor(const struct drain *drain, uint64_t *bytes);

/* Waits for the findings so far, which become the caller's. With `is_final` it first reads all that
 * there is, and afterwards no more. */
int drain_collect(struct drain *drain, bool is_final, struct findings **findings,
                  struct error *error);
/* Accepts NULL. A process that is still alive runs on unobserved. */
void drain_destroy(struct drain *drain);
