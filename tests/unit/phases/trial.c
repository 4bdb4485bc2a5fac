#include "trial.h"

#include <string.h>

enum { MOST_MEMBERS = BLOCK_BYTES / INSTRUCTION_BYTES, MOST_VALUES = 1 << 24 };

struct trace_work work_at(uint64_t address)
{
    uint64_t number = address / INSTRUCTION_BYTES, loads = number % 2, stores = number % 3 == 0;
    return (struct trace_work){number % 5, loads, stores, 8 * loads, 2 * stores};
}

void add_kernel(addresses *run, uint64_t start, uint64_t length, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        assert_true(array_push(run, start + i % length * INSTRUCTION_BYTES));
}

struct trial trial_with_defaults(void)
{
    return (struct trial){.settings =
                              *(const struct phases_settings *)phases_analysis.default_settings};
}

struct feeder {
    struct trial *trial;
    struct pipeline *pipeline;
    uint64_t random;
    const uint64_t *next, *end;
};

static uint32_t describe(struct feeder *feeder, uint64_t address)
{
    struct trace_instruction instruction = {
        .address = feeder->trial->load_address + address,
        .place.offset = address,
        .length = INSTRUCTION_BYTES,
        .flow = (address + INSTRUCTION_BYTES) % BLOCK_BYTES ? FLOW_NEXT : FLOW_BRANCH,
    };
    struct trace_work work = work_at(address);
    return pipeline_instruction(feeder->pipeline, &instruction, &work);
}

static uint32_t block_length(struct feeder *feeder)
{
    const uint64_t *next = feeder->next;
    uint32_t length = 1;
    while (feeder->trial->division && next + length < feeder->end && next[length] % BLOCK_BYTES &&
           next[length] == next[length - 1] + INSTRUCTION_BYTES && kit_below(&feeder->random, 20))
        length++;
    return length;
}

static uint64_t count_iterations(const struct feeder *feeder, uint32_t length)
{
    uint64_t iterations = 1;
    for (const uint64_t *at = feeder->next + length;
         feeder->trial->division && at + length <= feeder->end &&
         memcmp(at, feeder->next, length * sizeof *at) == 0;
         at += length)
        iterations++;
    return iterations;
}

static void feed_some(struct feeder *feeder)
{
    uint32_t members[MOST_MEMBERS] = {0}, length = block_length(feeder), lane_count = 0;
    struct trace_lane lanes[2 * MOST_MEMBERS];
    for (uint32_t i = 0; i < length; i++) {
        struct trace_work work = work_at(feeder->next[i]);
        members[i] = describe(feeder, feeder->next[i]);
        if (work.loads)
            lanes[lane_count++] = (struct trace_lane){
                4096, 8, 8, pipeline_site(feeder->pipeline, members[i], false), i + 1};
        if (work.stores)
            lanes[lane_count++] = (struct trace_lane){
                4096, 0, 2 | SHAPE_STORE, pipeline_site(feeder->pipeline, members[i], true), i + 1};
    }
    bool counts_accesses;
    if (feeder->trial->foresees && pipeline_interval_left(feeder->pipeline, &counts_accesses) == 1)
        assert_true(array_push(&feeder->trial->foreseen,
                               pipeline_foresee_phase(feeder->pipeline, members[0])));
    uint64_t iterations = count_iterations(feeder, length);
    pipeline_loop(feeder->pipeline, pipeline_block(feeder->pipeline, members, length), iterations,
                  lanes, lane_count, NULL);
    if (pipeline_interval_left(feeder->pipeline, &counts_accesses) == 0 && feeder->trial->foresees)
        pipeline_flush(feeder->pipeline);
    feeder->next += iterations * length;
}

static void hear(void *context, int32_t phase)
{
    struct trial *trial = context;
    assert_true(array_push(&trial->heard, phase));
}

static int take_series(void *context, const void *row, struct error *error)
{
    struct trial *trial = context;
    trial->series = *(const struct phase_series_row *)row;
    return packed_unpack(trial->series.labels, MOST_VALUES, &trial->labels, error);
}

static int take_vectors(void *context, const void *row, struct error *error)
{
    struct trial *trial = context;
    trial->vectors = *(const struct phase_vectors_row *)row;
    return packed_unpack(trial->vectors.vectors, MOST_VALUES, &trial->vector_values, error);
}

static int take_phase(void *context, const void *found, struct error *error)
{
    struct trial *trial = context;
    const struct phase_row *row = found;
    assert_true(array_push(&trial->phases, *row));
    return packed_unpack(row->executions, MOST_VALUES, array_extend(&trial->executions, 1), error);
}

static int take_code(void *context, const void *row, struct error *error)
{
    (void)error;
    struct trial *trial = context;
    return !array_push(&trial->code, ((const struct phase_code_row *)row)->instruction);
}

static void collect(struct trial *trial, struct pipeline *pipeline)
{
    struct error error;
    struct findings *findings = trial->findings = findings_create();
    assert_int_equal(pipeline_collect(pipeline, findings, &error), 0);
    assert_false(findings_visit(findings, &phase_series_table, take_series, trial, &error) ||
                 findings_visit(findings, &phase_vectors_table, take_vectors, trial, &error) ||
                 findings_visit(findings, &phases_table, take_phase, trial, &error) ||
                 findings_visit(findings, &phase_code_table, take_code, trial, &error));
    ARRAY_EACH (instruction, &trial->code)
        *instruction = pipeline_code(pipeline)->instructions[*instruction].place.offset;
}

void trial_run(struct trial *trial, const addresses *run)
{
    struct budget budget = {.limit = trial->memory_limit ?: SIZE_MAX};
    struct choice choice = {.common.avoids_tuning = trial->avoids_tuning};
    struct pipeline *pipeline = pipeline_create(&(struct pipeline_setup){
        .choice = &choice,
        .budget = &budget,
        .has_accesses = true,
        .on_interval = hear,
        .interval_context = trial,
        .extra = &phases_analysis,
        .extra_settings = &trial->settings,
    });
    struct feeder feeder = {trial, pipeline, trial->division, run->items, run->items + run->count};
    while (feeder.next < feeder.end)
        feed_some(&feeder);
    collect(trial, pipeline);
    pipeline_destroy(pipeline);
    assert_int_equal(budget.used, 0);
}

void trial_free(struct trial *trial)
{
    ARRAY_EACH (values, &trial->executions)
        array_free(values);
    array_free(&trial->executions);
    array_free(&trial->heard);
    array_free(&trial->foreseen);
    array_free(&trial->phases);
    array_free(&trial->code);
    array_free(&trial->labels);
    array_free(&trial->vector_values);
    findings_destroy(trial->findings);
}
