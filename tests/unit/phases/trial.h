/* Runs --phases, through a pipeline, on a plain list of instructions. */
#pragma once

#include "analysis/phases/phases.h"
#include "analysis/pipeline.h"
#include "kit/kit.h"
#include "profile/packed.h"
#include "profile/tables_phases.h"

/* An instruction is known by its address. It is four bytes long, and the last of every 64 bytes is
 * a branch. */
typedef ARRAY(uint64_t) addresses;

enum { INSTRUCTION_BYTES = 4, BLOCK_BYTES = 64 };

struct trace_work work_at(uint64_t address);
/* Adds `count` instructions of a loop over `length` instructions. */
void add_kernel(addresses *run, uint64_t start, uint64_t length, uint64_t count);

struct trial {
    /* Set by the test. */
    struct phases_settings settings;
    uint64_t division;     /* seeds how the run is divided into blocks and loops; 0 for none */
    uint64_t load_address; /* is added to all addresses */
    size_t memory_limit;
    bool avoids_tuning, foresees;

    ARRAY(int32_t) heard, foreseen;
    struct findings *findings;
    struct phase_series_row series;
    struct phase_vectors_row vectors;
    ARRAY(struct phase_row) phases; /* by label plus 1 */
    addresses code;
    packed_values labels, vector_values;
    ARRAY(packed_values) executions; /* as `phases` */
};

struct trial trial_with_defaults(void);
void trial_run(struct trial *trial, const addresses *run);
void trial_free(struct trial *trial);
