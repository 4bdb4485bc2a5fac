/* The findings of --phases.
 *
 * A phase is represented by the vector whose shares of the basic blocks overlap most with the
 * phase's own, which is the nearest by Manhattan distance. Shares are integers, so that the choice
 * does not depend on the order of a sum. */
#include "analysis/phases/digest.h"
#include "profile/packed.h"

static const double WHOLE_SHARE = 0x1p40;

/* The vectors of the series, by their labels. */
struct vector_place {
    uint32_t tag, number;
    size_t at;
};

struct collector {
    struct phases_digest digest;
    ARRAY(struct vector_place) vectors;
    size_t next_vector;
    struct findings *findings;
    struct error *error;
};

/* Finds the vector that is most like the phase whose blocks are in `other_sums`. */
struct contest {
    double scale; /* from the phase's instructions to shares */
    int64_t winner;
    uint64_t overlap;
};

static struct contest open_contest(const struct phases_digest *digest)
{
    uint64_t total = sparse_total(&digest->other_sums);
    return (struct contest){.scale = total ? WHOLE_SHARE / (double)total : 0, .winner = -1};
}

/* The entrant is in `runs`. */
static void enter_contest(struct contest *contest, struct phases_digest *digest, int64_t entrant)
{
    const struct sparse *sums = &digest->sums;
    phases_digest_sum_blocks(digest, &digest->sums);
    uint64_t total = sparse_total(sums), overlap = 0;
    double scale = total ? WHOLE_SHARE / (double)total : 0;
    for (size_t i = 0; i < sums->used_count; i++) {
        uint32_t block = sums->used.items[i];
        double own = (double)sums->counts.items[block] * scale;
        double usual = (double)digest->other_sums.counts.items[block] * contest->scale;
        overlap += (int64_t)(own < usual ? own : usual);
    }
    if (contest->winner < 0 || overlap > contest->overlap) {
        contest->winner = entrant;
        contest->overlap = overlap;
    }
}

static int64_t choose_interval(struct phases_digest *digest, const struct vector_list *candidates)
{
    struct contest contest = open_contest(digest);
    for (size_t at = 0; at < candidates->size;)
        enter_contest(&contest, digest, vector_list_read(candidates, &at, &digest->runs));
    return contest.winner;
}

/* While a vector is an interval, the two choices are the same. */
static void choose_vector(struct collector *collector, struct phase_row *row)
{
    struct phases_digest *digest = &collector->digest;
    const struct vector_series *series = &digest->phases->vectors;
    struct contest contest = open_contest(digest);
    for (; collector->next_vector < collector->vectors.count; collector->next_vector++) {
        struct vector_place place = collector->vectors.items[collector->next_vector];
        if (place.tag != (uint32_t)(row->phase + 1))
            break;
        row->vectors++;
        if (row->phase != NO_PHASE) {
            vector_list_read(&series->list, &place.at, &digest->runs);
            enter_contest(&contest, digest, place.number);
        }
    }
    row->representative_vector = contest.winner;
    if (series->span == 1) {
        row->vectors = row->intervals;
        row->representative_vector = row->representative;
    }
}

static uint64_t count_instructions(const struct trace_code *code, const struct sparse *runs)
{
    uint64_t count = 0;
    for (size_t i = 0; i < runs->used_count; i++) {
        uint32_t block = runs->used.items[i];
        count += runs->counts.items[block] * code->blocks[block].instruction_count;
    }
    return count;
}

static struct phase_row count_phase(const struct phases_digest *digest, int32_t phase)
{
    const struct phase_record *record = &digest->phases->records.items[phase + 1];
    const struct sparse *runs = &digest->runs;
    struct trace_work work = {0};
    for (size_t i = 0; i < runs->used_count; i++)
        trace_work_add(&work, &digest->code->block_work[runs->used.items[i]],
                       runs->counts.items[runs->used.items[i]]);
    if (digest->phases->counts_accesses)
        work = (struct trace_work){.flops = work.flops};
    trace_work_add(&work, &record->counted, 1);
    return (struct phase_row){
        .phase = phase,
        .intervals = record->intervals,
        .entered = record->entered,
        .instructions = count_instructions(digest->code, runs),
        .flops = work.flops,
        .loads = work.loads,
        .stores = work.stores,
        .bytes_loaded = work.bytes_loaded,
        .bytes_stored = work.bytes_stored,
    };
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool pack_executions(struct phases_digest *digest, struct packed *packed)
{
    struct sparse *sums = &digest->sums;
    const uint32_t *used = sums->used.items;
    sparse_clear(sums);
    basic_blocks_spread(digest->code, &digest->runs, digest->code_index.items, sums);
    qsort(sums->used.items, sums->used_count, sizeof *used, compare_numbers);
    for (size_t i = 0, length, passed = 0; i < sums->used_count; i += length) {
        const uint64_t *counts = &sums->counts.items[used[i]];
        for (length = 1; counts[length] == counts[0];)
            length++; /* there is a 0 after the last */
        if (!packed_add(packed, used[i] - passed) || !packed_add(packed, length) ||
            !packed_add(packed, counts[0]))
            return false;
        passed = used[i] + length;
    }
    return true;
}

/* Frees the series, which becomes the row's blob if it `is_whole`. */
static int add_row(struct collector *collector, const struct table *table, void *row,
                   struct blob *blob, struct packed *packed, bool is_whole)
{
    int result = is_whole && packed_blob(packed, blob)
                     ? findings_add(collector->findings, table, row, collector->error)
                     : error_no_memory(collector->error);
    packed_free(packed);
    return result;
}

static int add_phase(struct collector *collector, int32_t phase)
{
    struct phases_digest *digest = &collector->digest;
    struct packed packed = {0};
    phases_digest_load(digest, phase);
    struct phase_row row = count_phase(digest, phase);
    bool is_whole = phase == NO_PHASE || pack_executions(digest, &packed);
    phases_digest_sum_blocks(digest, &digest->other_sums);
    row.representative =
        choose_interval(digest, &digest->phases->records.items[phase + 1].candidates);
    choose_vector(collector, &row);
    return add_row(collector, &phases_table, &row, &row.executions, &packed, is_whole);
}

static int add_code(struct collector *collector)
{
    ARRAY_EACH (instruction, &collector->digest.phase_code)
        if (findings_add(collector->findings, &phase_code_table,
                         &(struct phase_code_row){.instruction = *instruction}, collector->error))
            return -1;
    return 0;
}

static bool pack_vector(const struct sparse *sums, struct packed *packed)
{
    bool is_whole = packed_add(packed, sums->used_count);
    for (size_t i = 0; is_whole && i < sums->used_count; i++)
        is_whole = packed_add(packed, sums->used.items[i]) &&
                   packed_add(packed, sums->counts.items[sums->used.items[i]]);
    return is_whole;
}

static int compare_places(const void *left, const void *right)
{
    const struct vector_place *a = left, *b = right;
    return a->tag != b->tag ? COMPARE(a->tag, b->tag) : COMPARE(a->number, b->number);
}

static int add_vectors(struct collector *collector)
{
    struct phases_digest *digest = &collector->digest;
    const struct vector_series *series = &digest->phases->vectors;
    struct phase_vectors_row row = {.span = series->span, .blocks = digest->blocks.count};
    struct packed packed = {0};
    bool is_whole = true;
    for (size_t at = 0; is_whole && at < series->list.size; row.count++) {
        struct vector_place place = {.number = row.count, .at = at};
        place.tag = vector_list_read(&series->list, &at, &digest->runs);
        phases_digest_sum_blocks(digest, &digest->sums);
        is_whole = pack_vector(&digest->sums, &packed) &&
                   (series->span == 1 || array_push(&collector->vectors, place));
    }
    array_sort(&collector->vectors, compare_places);
    return add_row(collector, &phase_vectors_table, &row, &row.vectors, &packed, is_whole);
}

static int add_series(struct collector *collector)
{
    const struct phases *phases = collector->digest.phases;
    const struct phases_settings *settings = phases->context->settings;
    const struct labels *labels = &phases->labels;
    struct phase_series_row row = {
        .interval = settings->interval.length,
        .counts_accesses = settings->interval.counts_accesses,
        .stable_min = settings->stable_min,
        .threshold = settings->threshold,
        .signature_bits = settings->signature_bits,
        .drop_bits = settings->drop_bits,
        .intervals = labels->intervals,
        .saturated_intervals = phases->detector.saturated_intervals,
        .refused_intervals = phases->detector.refused_intervals,
        .left_over = count_instructions(collector->digest.code, &phases->open),
        .labels_every = UINT64_C(1) << labels->thinnings,
    };
    struct packed packed = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < labels->run_count; i++)
        is_whole = packed_add(&packed, labels->runs.items[i].phase + 1) &&
                   packed_add(&packed, labels->runs.items[i].length);
    return add_row(collector, &phase_series_table, &row, &row.labels, &packed, is_whole);
}

static int add_all(struct collector *collector)
{
    if (add_series(collector) || add_vectors(collector) || add_code(collector))
        return -1;
    int32_t count = collector->digest.phases->detector.phase_count;
    for (int32_t phase = NO_PHASE; phase < count; phase++)
        if (add_phase(collector, phase))
            return -1;
    return 0;
}

int phases_collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    struct collector collector = {.findings = findings, .error = error};
    int result =
        phases_digest_init(&collector.digest, state) ? add_all(&collector) : error_no_memory(error);
    phases_digest_free(&collector.digest);
    array_free(&collector.vectors);
    return result;
}
