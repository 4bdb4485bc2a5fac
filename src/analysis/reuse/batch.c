#include "analysis/reuse/batch.h"

#include <string.h>

enum { BLOCK = 16 }; /* accesses that are tried as one vector */

bool reuse_batch_flush(struct reuse_batch *batch)
{
    struct touches touches = {batch->count, batch->lines, batch->sites,
                              batch->has_shifts ? batch->shifts : NULL};
    batch->count = 0;
    return touches.count == 0 || reuse_meter_take(batch->meter, &touches);
}

static bool add_touch(struct reuse_batch *batch, uint64_t line, uint32_t site)
{
    if (!batch_make_room(batch, 1))
        return false;
    batch->lines[batch->count] = line;
    batch->sites[batch->count] = site;
    batch->shifts[batch->count++] = 0;
    return true;
}

ALWAYS_INLINE bool add_access(struct reuse_batch *batch, uint64_t address, uint32_t shape,
                              uint32_t site)
{
    uint64_t line = address >> batch->line_bits;
    const uint64_t last = (address + shape_size(shape) - 1) >> batch->line_bits;
    do {
        if (!add_touch(batch, line, site))
            return false;
    } while (line++ != last);
    return true;
}

bool reuse_batch_add_lanes(struct reuse_batch *batch, const struct trace_lane *lanes,
                           size_t lane_count, uint32_t iterations)
{
    for (uint64_t i = 0; i < iterations; i++)
        for (const struct trace_lane *lane = lanes; lane < lanes + lane_count; lane++)
            if (!add_access(batch, lane->address + i * lane->stride, lane->shape, lane->site))
                return false;
    return true;
}

static bool add_active_bytes(struct reuse_batch *batch, uint64_t address, uint64_t active,
                             uint32_t site)
{
    uint64_t previous = (address >> batch->line_bits) - 1;
    for (; active; active &= active - 1) {
        uint64_t line = (address + __builtin_ctzll(active)) >> batch->line_bits;
        if (line != previous && !add_touch(batch, line, site))
            return false;
        previous = line;
    }
    return true;
}

/* `holes` moves on to the access's entry, if it has one. */
static bool add_wide_access(struct reuse_batch *batch, const struct trace_stretch *stretch,
                            size_t i, const struct trace_holes **holes)
{
    if (!batch_wants(batch, stretch->shapes[i]))
        return true;
    if (!(stretch->shapes[i] & SHAPE_HOLES))
        return add_access(batch, stretch->addresses[i], stretch->shapes[i], stretch->sites[i]);
    while ((*holes)->access != i)
        ++*holes;
    return add_active_bytes(batch, stretch->addresses[i], (*holes)->active, stretch->sites[i]);
}

/* Copies a block's lines, and returns a bit for each access that lies in more than one. */
ALWAYS_INLINE uint32_t copy_lines(uint64_t *lines, const uint64_t *addresses,
                                  const uint32_t *shapes, unsigned line_bits)
{
    const uint32_t line_bytes = 1u << line_bits;
    eight_halves wide = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK; i += 4)
        *(four_words *)&lines[i] = *(const four_words *)&addresses[i] >> line_bits;
#pragma GCC unroll 2
    for (size_t i = 0; i < BLOCK; i += 8) {
        eight_halves ends = (LOW_HALVES(&addresses[i]) & (line_bytes - 1)) +
                            (*(const eight_halves *)&shapes[i] & SHAPE_SIZE);
        wide |= (eight_halves)(ends > line_bytes) & EIGHT_BITS << i;
    }
    return any_bits(&wide);
}

/* Keeps those of the next touches that are of the measured kind. */
ALWAYS_INLINE void keep_wanted(struct reuse_batch *batch, const uint32_t *shapes, size_t count)
{
    const uint32_t kind_mask = batch->kind_mask, kind = batch->kind;
    size_t kept = batch->count;
    for (size_t i = 0, from = kept; i < count; i++, from++) {
        batch->lines[kept] = batch->lines[from];
        batch->sites[kept] = batch->sites[from];
        kept += (shapes[i] & kind_mask) == kind;
    }
    batch->count = kept;
}

ALWAYS_INLINE bool take_stretch(struct reuse_batch *batch, const struct trace_stretch *stretch,
                                size_t first, size_t end)
{
    const struct trace_holes *holes = stretch->holes;
    for (size_t i = first; i < end;) {
        if (!batch_make_room(batch, BLOCK))
            return false;
        size_t left = end - i, narrow = left < BLOCK ? left : BLOCK;
        uint32_t wide = copy_lines(batch->lines + batch->count, stretch->addresses + i,
                                   stretch->shapes + i, batch->line_bits);
        memcpy(batch->sites + batch->count, stretch->sites + i, BLOCK * sizeof *batch->sites);
        wide &= (1u << narrow) - 1;
        /* A branch, so that the next block need not wait for this one. */
        if (__builtin_expect_with_probability(wide != 0, 0, 0.999))
            narrow = __builtin_ctz(wide);
        if (batch->kind_mask)
            keep_wanted(batch, stretch->shapes + i, narrow);
        else
            batch->count += narrow;
        i += narrow;
        if (wide && !add_wide_access(batch, stretch, i++, &holes))
            return false;
    }
    return reuse_batch_flush(batch);
}

REUSE_TUNED static bool take_stretch_tuned(struct reuse_batch *batch,
                                           const struct trace_stretch *stretch, size_t first,
                                           size_t end)
{
    return take_stretch(batch, stretch, first, end);
}

bool reuse_batch_take_stretch(struct reuse_batch *batch, const struct trace_stretch *stretch,
                              size_t first, size_t end)
{
    batch->has_shifts = false;
    return batch->is_tuned ? take_stretch_tuned(batch, stretch, first, end)
                           : take_stretch(batch, stretch, first, end);
}
