#include "analysis/footprint/loop_counts.h"

struct repeated_lane {
    struct lane_span span;
    uint32_t owner;
    uint64_t repeats; /* that are not counted yet */
};

enum { SLOT_BITS = 12, SLOT_COUNT = 1 << SLOT_BITS };

static bool flush_slot(struct repeated_lane *slot, struct byte_counts *counts)
{
    uint64_t repeats = slot->repeats;
    slot->repeats = 0;
    counts->accesses += repeats * slot->span.count;
    return !repeats || byte_counts_add_span(counts, slot->owner, slot->span, repeats);
}

bool repeated_lanes_flush(struct repeated_lanes *repeated, struct byte_counts *counts)
{
    bool is_whole = true;
    for (size_t i = 0; repeated->slots && i < SLOT_COUNT; i++)
        is_whole &= flush_slot(&repeated->slots[i], counts);
    return is_whole;
}

void repeated_lanes_free(struct repeated_lanes *repeated, struct budget *budget)
{
    budget_give_back(budget, repeated->slots, SLOT_COUNT * sizeof *repeated->slots);
}

static bool add_with_gaps(struct byte_counts *counts, struct repeated_lanes *repeated,
                          uint32_t owner, struct lane_span span)
{
    if (!repeated->slots &&
        !(repeated->slots = budget_take(counts->pool.budget, SLOT_COUNT * sizeof *repeated->slots)))
        return false;
    /* Neighbouring columns spread best if they differ by one. */
    uint64_t key = span.address / span.size + ((uint64_t)span.count << 24) + (span.stride << 40);
    struct repeated_lane *slot =
        &repeated->slots[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
    if (slot->owner == owner && slot->span.address == span.address &&
        slot->span.stride == span.stride && slot->span.count == span.count &&
        slot->span.size == span.size) {
        slot->repeats++;
        return true;
    }
    if (!flush_slot(slot, counts))
        return false;
    *slot = (struct repeated_lane){span, owner, 0};
    return byte_counts_add_span(counts, owner, span, 1);
}

static bool add_each(struct byte_counts *counts, uint32_t owner, struct lane_span span)
{
    for (uint32_t i = 0; i < span.count; i++)
        if (!byte_counts_add(counts, owner, span.address + i * span.stride, span.size, 1))
            return false;
    return true;
}

/* Each whole stride of an access, over all iterations, is a range. What is left has gaps. */
static bool add_span(struct byte_counts *counts, struct repeated_lanes *repeated, uint32_t owner,
                     struct lane_span span)
{
    if (span.stride == 0 || span.count == 1)
        return byte_counts_add(counts, owner, span.address, span.size, span.count);
    if (span.stride <= span.size && span.stride * span.count < span.size)
        return add_each(counts, owner, span);
    for (; span.size >= span.stride; span.size -= span.stride, span.address += span.stride)
        if (!byte_counts_add(counts, owner, span.address, span.stride * span.count, 1))
            return false;
    return !span.size || add_with_gaps(counts, repeated, owner, span);
}

struct owned_span {
    struct lane_span span;
    uint32_t owner;
};

/* An unrolled loop has lanes side by side, which together leave no gaps. */
static bool join(struct owned_span *into, const struct owned_span *other)
{
    struct lane_span *a = &into->span;
    const struct lane_span *b = &other->span;
    uint64_t size = (uint64_t)a->size + b->size;
    if (a->stride != b->stride || size > a->stride || into->owner != other->owner)
        return false;
    if (a->address > b->address ? a->address - b->address != b->size
                                : b->address - a->address != a->size)
        return false;
    a->address = a->address < b->address ? a->address : b->address;
    a->size = size;
    return true;
}

bool byte_counts_add_loop(struct byte_counts *counts, struct repeated_lanes *repeated,
                          const struct trace_loop *loop, const uint32_t *owners)
{
    struct owned_span spans[LOOP_MAX_LANES];
    size_t count = 0;
    for (const struct trace_lane *lane = loop->lanes; lane < loop->lanes + loop->lane_count;
         lane++) {
        spans[count] =
            (struct owned_span){lane_span_of(lane, 0, loop->iterations), owners[lane->site]};
        size_t other = 0;
        while (other < count && !join(&spans[other], &spans[count]))
            other++;
        count += other == count;
    }
    for (size_t i = 0; i < count; i++)
        if (!add_span(counts, repeated, spans[i].owner, spans[i].span))
            return false;
    return true;
}
