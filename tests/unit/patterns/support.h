/* The rows of --patterns, for its tests. */
#pragma once

#include "../base/support.h"
#include "analysis/patterns/patterns.h"
#include "kit/kit.h"
#include "profile/packed.h"
#include "profile/tables_patterns.h"

struct found {
    const struct pattern_process *process;
    const struct pattern_site *sites;
    const struct pattern_stride *strides;
    const struct pattern_sequence *sequences;
    size_t site_count, stride_count, sequence_count;
};

static inline struct found collect(struct kit_run *run)
{
    struct found found;
    kit_collect(run);
    found.process = kit_only_row(run, &pattern_processes_table);
    found.sites = kit_rows(run, &pattern_sites_table, &found.site_count);
    found.strides = kit_rows(run, &pattern_strides_table, &found.stride_count);
    found.sequences = kit_rows(run, &pattern_sequences_table, &found.sequence_count);
    return found;
}

static inline const struct pattern_stride *bins_of(const struct found *found, uint32_t site,
                                                   size_t *count)
{
    const struct pattern_stride *first = NULL;
    *count = 0;
    for (size_t at = 0; at < found->stride_count; at++)
        if (found->strides[at].site == site && !(*count)++)
            first = &found->strides[at];
    return first;
}

static inline uint64_t count_in_bin(const struct pattern_stride *bins, size_t count, int64_t least,
                                    int64_t most)
{
    for (size_t at = 0; at < count; at++)
        if (bins[at].least == least && bins[at].most == most)
            return bins[at].count;
    return 0;
}

static inline const struct pattern_sequence *sequence_of(const struct found *found, uint32_t site)
{
    for (size_t at = 0; at < found->sequence_count; at++)
        if (found->sequences[at].site == site)
            return &found->sequences[at];
    return NULL;
}

static inline packed_values addresses_of(const struct pattern_sequence *row)
{
    packed_values runs = {0}, addresses = {0};
    struct error error;
    if (!row)
        return addresses;
    assert_int_equal(packed_unpack(row->runs, UINT64_MAX, &runs, &error), 0);
    uint64_t address = row->first_address;
    assert_true(array_push(&addresses, address));
    for (size_t at = 0, before = 0; at < runs.count; at++) {
        bool is_repeated = at > 0 && runs.items[at] == runs.items[before];
        before = at;
        for (uint64_t left = 1 + (is_repeated ? runs.items[++at] : 0); left > 0; left--) {
            address += packed_to_signed(runs.items[before]);
            assert_true(array_push(&addresses, address));
        }
    }
    assert_int_equal(addresses.count, row->length);
    array_free(&runs);
    return addresses;
}
