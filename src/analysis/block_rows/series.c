#include "analysis/block_rows/series.h"

#include <inttypes.h>
#include <string.h>

#include "profile/tables_details.h"

enum { MOST_PACKED_BYTES = FINDING_MOST_VALUE_BYTES / 2 };

void block_series_free(struct block_series *series)
{
    packed_free(&series->packed);
    table_free(series->budget, &series->amounts);
    table_free(series->budget, &series->used);
}

bool block_series_grow(struct block_series *series, size_t piece_count)
{
    return table_reserve(series->budget, &series->amounts, piece_count) &&
           table_reserve(series->budget, &series->used, piece_count);
}

static bool copy_bytes(packed_bytes *to, const packed_bytes *from)
{
    return !from->count ||
           (array_extend(to, from->count) && memcpy(to->items, from->items, from->count));
}

bool block_series_copy(struct block_series *copy, const struct block_series *series)
{
    *copy = (struct block_series){
        series->settings, copy->budget,        {.count = series->packed.count},
        series->blocks,   series->kept_blocks, series->rows,
        series->is_full,  .tag = series->tag};
    if (!block_series_grow(copy, series->used.capacity) ||
        !copy_bytes(&copy->packed.frames, &series->packed.frames) ||
        !copy_bytes(&copy->packed.pending, &series->packed.pending))
        return false;
    for (; copy->used_count < series->used_count; copy->used_count++) {
        uint32_t piece = copy->used.items[copy->used_count] = series->used.items[copy->used_count];
        copy->amounts.items[piece] = series->amounts.items[piece];
    }
    return true;
}

void block_series_add(struct block_series *series, uint32_t piece, uint64_t amount, bool is_taken)
{
    if (series->is_full)
        return;
    struct piece_amount *sum = &series->amounts.items[piece];
    if (!sum->amount)
        series->used.items[series->used_count++] = piece;
    sum->amount += amount;
    sum->taken += is_taken;
}

/* A row that is left half written lies past `kept_blocks`, and so is never read. */
static bool end_row(struct block_series *series)
{
    struct packed *packed = &series->packed;
    bool is_kept = packed_add(packed, series->settings.merge == 1 ? series->tag : 0) &&
                   packed_add(packed, series->used_count);
    for (uint32_t i = 0; i < series->used_count; i++) {
        struct piece_amount *sum = &series->amounts.items[series->used.items[i]];
        is_kept = is_kept && packed_add(packed, series->used.items[i]) &&
                  packed_add(packed, sum->amount) && packed_add(packed, sum->taken);
        *sum = (struct piece_amount){0};
    }
    series->used_count = 0;
    series->kept_blocks = is_kept ? series->blocks : series->kept_blocks;
    series->is_full = !is_kept || ++series->rows == series->settings.max_rows ||
                      packed->frames.count > MOST_PACKED_BYTES;
    return is_kept;
}

bool block_series_end_block(struct block_series *series, uint32_t tag)
{
    series->tag = tag;
    series->blocks++;
    return series->is_full || series->blocks - series->kept_blocks < series->settings.merge ||
           end_row(series);
}

int block_series_store(struct block_series *series, struct findings *findings, struct error *error)
{
    struct block_series_row row = {.merge = series->settings.merge, .blocks = series->blocks};
    if ((series->used_count && !end_row(series)) || !packed_blob(&series->packed, &row.series))
        return error_no_memory(error);
    row.kept_blocks = series->kept_blocks;
    if (row.kept_blocks < row.blocks &&
        findings_note(findings, error,
                      "The rows of basic blocks end after %" PRIu64 " of %" PRIu64
                      " blocks. Merge more blocks into a row, or raise --max-block-rows.",
                      row.kept_blocks, row.blocks))
        return -1;
    return findings_add(findings, &block_series_table, &row, error);
}
