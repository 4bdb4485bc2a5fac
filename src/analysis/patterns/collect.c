/* From the sites' records to the rows of profile/tables_patterns.h. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/patterns/state.h"

enum { LIST_BYTES = PATTERN_END_INDICES * sizeof "18446744073709551615" + sizeof "[]" };

static size_t end_count(const struct site_record *record)
{
    return record->accesses < PATTERN_END_INDICES ? record->accesses : PATTERN_END_INDICES;
}

static const char *list_indices(const struct site_record *record, const uint64_t *addresses,
                                char text[LIST_BYTES])
{
    uint64_t size = record->element_bytes;
    int length = 0;
    for (size_t at = 0; at < end_count(record); at++)
        length += snprintf(text + length, LIST_BYTES - length, "%c%" PRIu64, at ? ',' : '[',
                           addresses[at] / size - record->lowest_address / size);
    snprintf(text + length, LIST_BYTES - length, "]");
    return text;
}

static int add_site(const struct patterns *patterns, const struct ranked_site *site,
                    struct findings *findings, struct error *error)
{
    const struct site_record *record = site->record;
    struct pattern_site row = {.instruction =
                                   (int32_t)patterns->code->sites[site->site].instruction,
                               .is_store = site->is_store,
                               .kind = site->kind,
                               .is_unrolled = site->is_unrolled,
                               .element_bytes = record->element_bytes,
                               .accesses = record->accesses};
    char first[LIST_BYTES], last[LIST_BYTES];
    if (pattern_is_ranked(site->kind)) {
        const uint64_t *last_addresses = patterns_waiting(patterns, site->site) - end_count(record);
        row.first_indices = list_indices(record, record->first_addresses, first);
        row.last_indices = list_indices(record, last_addresses, last);
    }
    return findings_add(findings, &pattern_sites_table, &row, error);
}

static int add_histogram(const struct site_record *record, uint32_t number,
                         struct findings *findings, struct error *error)
{
    struct pattern_stride bins[STRIDE_MOST_BINS];
    for (size_t at = 0, count = strides_list(&record->strides, bins); at < count; at++) {
        bins[at].site = number;
        if (findings_add(findings, &pattern_strides_table, &bins[at], error))
            return -1;
    }
    return 0;
}

static int add_sequence(const struct site_record *record, uint32_t number,
                        struct findings *findings, struct error *error)
{
    struct pattern_sequence row = {.site = number,
                                   .skipped = record->tape_skipped,
                                   .length = record->tape.length,
                                   .first_address = record->tape_address};
    struct packed runs = {0};
    int result = tape_pack(&record->tape, &runs) && packed_blob(&runs, &row.runs)
                     ? findings_add(findings, &pattern_sequences_table, &row, error)
                     : error_no_memory(error);
    packed_free(&runs);
    return result;
}

static int add_sites(const struct patterns *patterns, const ranked_sites *sites,
                     struct findings *findings, struct error *error)
{
    for (uint32_t number = 0; number < sites->count; number++) {
        const struct ranked_site *site = &sites->items[number];
        bool has_sequence = pattern_is_ranked(site->kind) && site->record->tape.length &&
                            site->rank < patterns->settings.site_limit;
        if (add_site(patterns, site, findings, error) ||
            add_histogram(site->record, number, findings, error) ||
            (has_sequence && add_sequence(site->record, number, findings, error)))
            return -1;
    }
    return 0;
}

int patterns_collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    struct patterns *patterns = state;
    struct pattern_process row = {.stack_accesses = patterns->stack_accesses,
                                  .site_limit = (uint32_t)patterns->settings.site_limit,
                                  .index_limit = (uint32_t)patterns->settings.index_limit};
    if (findings_add(findings, &pattern_processes_table, &row, error) ||
        word_strides_store(&patterns->words, patterns->code, findings, error))
        return -1;
    patterns_drain_all(patterns);
    ranked_sites sites = {0};
    int result = patterns_rank(patterns, &sites) ? add_sites(patterns, &sites, findings, error)
                                                 : error_no_memory(error);
    array_free(&sites);
    return result;
}
