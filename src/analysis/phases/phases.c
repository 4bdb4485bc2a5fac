/* A step only raises its block's count. All else is done when an interval ends, once for each block
 * that ran in it. The pipeline cuts pieces and blocks at those ends. */
#include <string.h>

#include "analysis/phases/options.h"
#include "analysis/phases/state.h"

enum { MOST_CANDIDATES = 32, HISTORY_LEAF_BITS = 4 };

static void destroy(void *state)
{
    struct phases *phases = state;
    struct budget *budget = phases->context->budget;
    sparse_free(&phases->open, budget);
    sparse_free(&phases->stay, budget);
    address_map_free(&phases->history);
    code_bits_free(&phases->bits);
    detector_free(&phases->detector);
    for (size_t i = 0; i < phases->records.capacity; i++)
        table_free(budget, &phases->records.items[i].candidates.bytes);
    table_free(budget, &phases->records);
    table_free(budget, &phases->labels.runs);
    vector_series_free(&phases->vectors);
    budget_give_back(budget, phases, sizeof *phases);
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct phases *phases = state;
    struct budget *budget = phases->context->budget;
    if (!sparse_reserve(&phases->open, budget, sizes->blocks) ||
        !sparse_reserve(&phases->stay, budget, sizes->blocks) ||
        !code_bits_grow(&phases->bits, sizes) || !vector_series_grow(&phases->vectors, sizes))
        return false;
    phases->sizes = *sizes;
    return true;
}

static void *create(const struct analysis_context *context)
{
    const struct phases_settings *settings = context->settings;
    struct phases *phases = budget_take(context->budget, sizeof *phases);
    if (!phases)
        return NULL;
    phases->context = phases->bits.context = phases->vectors.context = context;
    phases->counts_accesses = settings->interval.counts_accesses;
    phases->labels.most_runs = PHASES_MOST_LABEL_RUNS;
    phases->vectors.span = 1;
    address_map_init(&phases->history, context->budget, sizeof(uint64_t), HISTORY_LEAF_BITS);
    if (detector_init(&phases->detector, settings, context->budget,
                      context->common->avoids_tuning) &&
        table_reserve(context->budget, &phases->records, 1))
        return phases;
    destroy(phases);
    return NULL;
}

static void count_work(struct phases *phases, const struct trace_work *work, uint64_t times)
{
    if (phases->counts_accesses)
        phases->counted.flops += work->flops * times;
    else
        trace_work_add(&phases->counted, work, times);
}

static inline void count_access(struct trace_work *work, uint32_t shape, uint64_t bytes,
                                uint64_t times)
{
    uint64_t stores = shape & SHAPE_STORE ? times : 0, loads = times - stores;
    work->loads += loads;
    work->stores += stores;
    work->bytes_loaded += loads * bytes;
    work->bytes_stored += stores * bytes;
}

static bool take_accesses(struct phases *phases, const struct trace_stretch *stretch)
{
    if (!code_bits_set_sites(&phases->bits, stretch->sites, stretch->access_count,
                             phases->detector.signature))
        return false;
    struct trace_work work = phases->counted;
    const struct trace_holes *holes = stretch->holes;
    for (uint32_t i = 0; i < stretch->access_count; i++) {
        uint32_t shape = stretch->shapes[i];
        uint32_t bytes = shape & SHAPE_HOLES ? (uint32_t)__builtin_popcountll(holes++->active)
                                             : shape_size(shape);
        count_access(&work, shape, bytes, 1);
    }
    phases->counted = work;
    return true;
}

static void count_steps(struct sparse *open, const struct trace_step *steps, size_t count)
{
    struct sparse runs = *open;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        sparse_add(&runs, steps[i].block, 1);
    open->used_count = runs.used_count;
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct phases *phases = state;
    if (phases->counts_accesses && !take_accesses(phases, stretch))
        return false;
    count_steps(&phases->open, stretch->steps, stretch->step_count);
    for (uint32_t i = 0; i < stretch->extra_count; i++)
        count_work(phases, &stretch->extras[i].work, 1);
    return true;
}

static bool take_lanes(struct phases *phases, const struct trace_loop *loop)
{
    for (uint32_t l = 0; l < loop->lane_count; l++) {
        const struct trace_lane *lane = &loop->lanes[l];
        if (!code_bits_set_sites(&phases->bits, &lane->site, 1, phases->detector.signature))
            return false;
        count_access(&phases->counted, lane->shape, shape_size(lane->shape), loop->iterations);
    }
    return true;
}

static bool take_loop(void *state, const struct trace_loop *loop)
{
    struct phases *phases = state;
    if (phases->counts_accesses && !take_lanes(phases, loop))
        return false;
    if (loop->block == TRACE_NONE)
        count_work(phases, &loop->work, loop->iterations);
    else
        sparse_add(&phases->open, loop->block, loop->iterations);
    return true;
}

static bool sign_open_interval(struct phases *phases, uint64_t *signature)
{
    return phases->counts_accesses || code_bits_set_blocks(&phases->bits, phases->open.used.items,
                                                           phases->open.used_count, signature);
}

/* Each count is in one place or the other, even if memory runs out on the way. */
static bool end_stay(struct phases *phases)
{
    struct sparse *stay = &phases->stay;
    for (; stay->used_count; stay->used_count--) {
        uint32_t block = stay->used.items[stay->used_count - 1];
        uint64_t *runs =
            address_map_get(&phases->history, history_key(phases->detector.phase, block));
        if (!runs)
            return false;
        *runs += stay->counts.items[block];
        stay->counts.items[block] = 0;
    }
    return true;
}

static bool wants_candidate(const struct phase_record *record)
{
    return record->intervals % (UINT64_C(1) << record->thinnings) == 0;
}

/* Does all that can fail, so that an interval is recorded wholly or not at all. */
static bool make_room(struct phases *phases, struct verdict verdict)
{
    struct budget *budget = phases->context->budget;
    size_t blocks = phases->open.used_count;
    if (verdict.phase != phases->detector.phase &&
        !(end_stay(phases) && detector_reserve(&phases->detector, verdict) &&
          table_reserve(budget, &phases->records, (size_t)(verdict.phase + 2))))
        return false;
    struct phase_record *record = &phases->records.items[verdict.phase + 1];
    return labels_reserve(&phases->labels, budget) &&
           vector_series_reserve(&phases->vectors, blocks) &&
           (!wants_candidate(record) || vector_list_reserve(&record->candidates, budget, blocks));
}

static void record_interval(struct phases *phases, int32_t phase)
{
    struct phase_record *record = &phases->records.items[phase + 1];
    if (phase != NO_PHASE && wants_candidate(record)) {
        vector_list_add(&record->candidates, phases->labels.intervals, &phases->open);
        if (record->candidates.count > MOST_CANDIDATES) {
            vector_list_thin(&record->candidates);
            record->thinnings++;
        }
    }
    record->entered += phase != phases->detector.phase || record->intervals == 0;
    record->intervals++;
    trace_work_add(&record->counted, &phases->counted, 1);
    phases->counted = (struct trace_work){0};
}

static void hand_over_runs(struct phases *phases)
{
    struct sparse open = phases->open, stay = phases->stay, vector = phases->vectors.open;
    for (size_t i = 0; i < open.used_count; i++) {
        uint32_t block = open.used.items[i];
        uint64_t runs = open.counts.items[block];
        open.counts.items[block] = 0;
        sparse_add(&stay, block, runs);
        sparse_add(&vector, block, runs);
    }
    phases->open.used_count = 0;
    phases->stay.used_count = stay.used_count;
    phases->vectors.open.used_count = vector.used_count;
}

static bool end_interval(void *state, int32_t *phase)
{
    struct phases *phases = state;
    if (!sign_open_interval(phases, phases->detector.signature))
        return false;
    struct verdict verdict = detector_judge(&phases->detector, phases->detector.signature);
    if (!make_room(phases, verdict))
        return false;
    record_interval(phases, verdict.phase);
    hand_over_runs(phases);
    labels_add(&phases->labels, verdict.phase);
    vector_series_end_interval(&phases->vectors, verdict.phase);
    detector_accept(&phases->detector, verdict);
    *phase = verdict.phase;
    return true;
}

static int32_t foresee_phase(void *state, uint32_t instruction)
{
    struct phases *phases = state;
    uint64_t *signature =
        memset(phases->detector.scratch, 0, phases->detector.words * sizeof *signature);
    if (!sign_open_interval(phases, signature) ||
        !code_bits_set_instruction(&phases->bits, instruction, signature))
        return NO_PHASE;
    return detector_judge(&phases->detector, signature).phase;
}

static struct interval_rule interval_rule(const void *settings)
{
    return ((const struct phases_settings *)settings)->interval;
}

const struct analysis phases_analysis = {
    .name = "phases",
    .help = "phases of the run, by the code that each interval touches",
    .options = phases_options,
    .settings_size = sizeof phases_defaults,
    .default_settings = &phases_defaults,
    .needs = NEEDS_WORK,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .collect = phases_collect,
    .interval_rule = interval_rule,
    .end_interval = end_interval,
    .foresee_phase = foresee_phase,
};
