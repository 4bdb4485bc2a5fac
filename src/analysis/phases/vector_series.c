/* When the series is full, neighbours are added up and the span doubles. Its size is measured in
 * instructions rather than in blocks, so that this happens at the same times whatever the source
 * calls a block. */
#include "analysis/phases/vector_series.h"

enum {
    MOST_VECTORS = 1 << 18,
    MOST_WEIGHT = 1 << 22,
    ENOUGH_VECTORS = 1024, /* for clustering; these are kept whatever their weight */
    MOST_BYTES = 1 << 28,  /* so that a profile can hold them */
};

bool vector_series_grow(struct vector_series *series, const struct trace_sizes *sizes)
{
    struct budget *budget = series->context->budget;
    return sparse_reserve(&series->open, budget, sizes->blocks) &&
           sparse_reserve(&series->scratch, budget, sizes->blocks) &&
           table_reserve(budget, &series->stamps, sizes->instructions);
}

bool vector_series_reserve(struct vector_series *series, size_t blocks)
{
    return series->open_intervals + 1 < series->span ||
           vector_list_reserve(&series->list, series->context->budget,
                               series->open.used_count + blocks);
}

void vector_series_free(struct vector_series *series)
{
    struct budget *budget = series->context->budget;
    table_free(budget, &series->list.bytes);
    table_free(budget, &series->stamps);
    sparse_free(&series->open, budget);
    sparse_free(&series->scratch, budget);
}

static uint64_t distinct_instructions(struct vector_series *series, const struct sparse *runs)
{
    const struct trace_code *code = series->context->code;
    uint64_t *stamps = series->stamps.items, stamp = ++series->stamp, count = 0;
    for (size_t i = 0; i < runs->used_count; i++) {
        const struct trace_block *block = &code->blocks[runs->used.items[i]];
        const uint32_t *member = code->members + block->first_member;
        for (const uint32_t *end = member + block->instruction_count; member < end; member++) {
            count += stamps[*member] != stamp;
            stamps[*member] = stamp;
        }
    }
    return count;
}

static void append(struct vector_series *series, uint64_t tag, struct sparse *runs)
{
    if (series->weight < MOST_WEIGHT)
        series->weight += distinct_instructions(series, runs);
    vector_list_add(&series->list, tag, runs);
    sparse_clear(runs);
}

/* In place: a sum never takes more bytes than its two parts. */
static void merge_pairs(struct vector_series *series)
{
    const struct vector_list old = series->list;
    series->list.size = series->list.count = series->weight = 0;
    for (size_t at = 0; at < old.size;) {
        vector_list_read(&old, &at, &series->scratch);
        append(series, vector_list_read(&old, &at, &series->scratch), &series->scratch);
    }
    series->span *= 2;
}

static bool is_full(const struct vector_series *series)
{
    const struct phases_settings *settings = series->context->settings;
    size_t count = series->list.count;
    if (count % 2)
        return false;
    if (series->list.size >= MOST_BYTES)
        return true;
    if (settings->most_vectors)
        return count + 2 > settings->most_vectors;
    return count >= MOST_VECTORS || (count >= ENOUGH_VECTORS && series->weight >= MOST_WEIGHT);
}

void vector_series_end_interval(struct vector_series *series, int32_t phase)
{
    if (++series->open_intervals < series->span)
        return;
    if (is_full(series)) {
        merge_pairs(series);
        return;
    }
    append(series, phase + 1, &series->open);
    series->open_intervals = 0;
}
