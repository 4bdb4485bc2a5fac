/* Each phase's working set and miss ratios, from the tables of the analyses that measured them. */
#include "profile/tables_cache.h"
#include "profile/tables_reuse.h"
#include "profile/tables_working_set.h"
#include "report/phases/shown.h"

static const unsigned cache_size_bits[] = {15, 20};

struct phase_memory {
    bool has_pages, has_reuse, has_cache;
    uint64_t code_pages, data_pages;
    uint64_t touches, reuse_misses[LENGTH_OF(cache_size_bits)];
    bool holds_line[LENGTH_OF(cache_size_bits)];
    uint64_t accesses, first_level_misses, last_level_misses;
};

struct loader {
    const struct content *content;
    struct shown_phases *shown;
    unsigned line_bits;
};

/* NULL for a label that the process does not have. */
static struct phase_memory *memory_of(const struct loader *loader, int32_t phase)
{
    bool exists = phase >= NO_PHASE && phase < (int32_t)loader->shown->count;
    return exists ? &loader->shown->memory[phase + 1] : NULL;
}

static int damaged(const struct loader *loader, struct error *error)
{
    return section_damaged(loader->content, "a phase's memory figures are wrong", error);
}

static int take_pages(void *loader, const void *found, struct error *error)
{
    const struct working_set_phase *row = found;
    struct phase_memory *memory = memory_of(loader, row->phase);
    if (!memory)
        return damaged(loader, error);
    memory->has_pages = true;
    memory->code_pages = row->code_pages;
    memory->data_pages = row->data_pages;
    return 0;
}

static int take_line_size(void *context, const void *found, struct error *error)
{
    struct loader *loader = context;
    const struct reuse_setting *row = found;
    if (!row->line_bytes)
        return damaged(loader, error);
    loader->line_bits = __builtin_ctzll(row->line_bytes);
    return 0;
}

static int take_reuse(void *context, const void *found, struct error *error)
{
    const struct loader *loader = context;
    const struct reuse_phase *row = found;
    struct phase_memory *memory = memory_of(loader, row->phase);
    uint64_t buckets[REUSE_BUCKETS];
    if (!memory || !reuse_buckets_decode(row->buckets, buckets))
        return damaged(loader, error);
    memory->has_reuse = true;
    memory->touches = reuse_bucket_sum(buckets);
    for (size_t i = 0; i < LENGTH_OF(cache_size_bits); i++) {
        memory->holds_line[i] = cache_size_bits[i] >= loader->line_bits;
        if (memory->holds_line[i])
            memory->reuse_misses[i] = reuse_misses(buckets, cache_size_bits[i] - loader->line_bits);
    }
    return 0;
}

/* A phase's levels come in order. */
static int take_cache(void *loader, const void *found, struct error *error)
{
    const struct cache_phase_row *row = found;
    struct phase_memory *memory = memory_of(loader, row->phase);
    if (!memory)
        return damaged(loader, error);
    if (row->level == 1) {
        memory->has_cache = true;
        memory->accesses = row->accesses;
        memory->first_level_misses = row->misses;
    }
    memory->last_level_misses = row->misses;
    return 0;
}

int phases_load_memory(struct shown_phases *shown, const struct content *content,
                       struct error *error)
{
    static const struct phases_reading readings[] = {
        {&working_set_phases_table, take_pages},
        {&reuse_settings_table, take_line_size},
        {&reuse_phases_table, take_reuse},
        {&cache_phases_table, take_cache},
        {0},
    };
    shown->memory = calloc(shown->count + 1, sizeof *shown->memory);
    if (!shown->memory)
        return error_no_memory(error);
    return phases_read(content, readings, &(struct loader){content, shown, 0}, error);
}

bool phases_have_memory(const struct shown_phases *shown)
{
    for (const struct phase_memory *memory = shown->memory; memory <= shown->memory + shown->count;
         memory++)
        if (memory->has_pages || memory->has_reuse || memory->has_cache)
            return true;
    return false;
}

static void row_pages(struct row *row, bool is_known, uint64_t pages)
{
    if (is_known)
        row_count(row, pages);
    else
        row_absent(row);
}

static void row_ratio(struct row *row, bool is_known, uint64_t misses, uint64_t accesses)
{
    if (is_known)
        row_share(row, misses, accesses);
    else
        row_absent(row);
}

void row_phase_memory(struct row *row, const struct shown_phases *shown, int32_t phase)
{
    const struct phase_memory *memory = &shown->memory[phase + 1];
    row_pages(row, memory->has_pages, memory->code_pages);
    row_pages(row, memory->has_pages, memory->data_pages);
    for (size_t i = 0; i < LENGTH_OF(cache_size_bits); i++)
        row_ratio(row, memory->holds_line[i], memory->reuse_misses[i], memory->touches);
    row_ratio(row, memory->has_cache, memory->first_level_misses, memory->accesses);
    row_ratio(row, memory->has_cache, memory->last_level_misses, memory->accesses);
}
