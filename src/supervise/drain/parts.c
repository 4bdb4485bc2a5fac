#include "supervise/drain/parts.h"

#include <string.h>

#include "isa/x86_sites.h"

enum { LINE_BYTES = 64, STATE_HEADER_BYTES = 576, MOST_REPEATED_PARTS = 2 };

static uint64_t word_at(const struct record_view *record, uint8_t word)
{
    return word ? record->words[word] : 0;
}

static uint64_t address_of(const struct record_view *record, const struct part *part,
                           uint64_t offset)
{
    uint64_t sum = word_at(record, part->word) + part->displacement + offset;
    return (part->is_32_bit ? (uint32_t)sum : sum) + word_at(record, part->segment);
}

static uint64_t low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t active_lanes(const struct record_view *record, const struct part *part)
{
    return record->words[part->detail] & low_bits(part->lanes) &
           ~(record->cut ? record->cut->undone : 0);
}

static uint32_t resized(uint32_t shape, uint32_t size)
{
    return (shape & ~SHAPE_SIZE) | size;
}

static void add_masked(const struct record_view *record, const struct form_part *site,
                       struct draft *draft, uint32_t time)
{
    const struct part *part = &site->part;
    uint64_t lanes = active_lanes(record, part);
    unsigned lane_bytes = shape_size(part->shape) / part->lanes;
    if (!lanes || !lane_bytes)
        return;
    if (part->form == PART_PACKED)
        lanes = low_bits(__builtin_popcountll(lanes));
    unsigned first = __builtin_ctzll(lanes), count = 64 - __builtin_clzll(lanes) - first;
    uint32_t shape = resized(part->shape, count * lane_bytes);
    if (lanes >> first != low_bits(count)) {
        struct trace_holes *holes = &draft->holes[draft->hole_count++];
        *holes = (struct trace_holes){.access = draft->access_count};
        for (lanes >>= first; lanes; lanes &= lanes - 1)
            holes->active |= low_bits(lane_bytes) << __builtin_ctzll(lanes) * lane_bytes % 64;
        shape |= SHAPE_HOLES;
    }
    draft_add_access(draft, address_of(record, part, 0) + (uint64_t)first * lane_bytes, shape,
                     site->site, time);
}

static void add_lanes(const struct record_view *record, const struct form_part *site,
                      struct draft *draft, uint32_t time)
{
    enum { MOST_LANES = 16 };
    const struct part *part = &site->part;
    const uint64_t *indices = record->words + part->detail + 1;
    for (uint64_t lanes = active_lanes(record, part) & low_bits(MOST_LANES); lanes;
         lanes &= lanes - 1) {
        unsigned lane = __builtin_ctzll(lanes);
        int64_t index = part->index_bytes == sizeof(int64_t)
                            ? (int64_t)indices[lane]
                            : (int32_t)(indices[lane / 2] >> lane % 2 * 32);
        draft_add_access(draft, address_of(record, part, (uint64_t)index * part->scale),
                         part->shape, site->site, time);
    }
}

static void add_extra(const struct record_view *record, const struct form_part *part,
                      uint64_t units, struct draft *draft, uint32_t time)
{
    if (!part->unit_work || !units)
        return;
    struct trace_extra *extra = &draft->extras[draft->extra_count++];
    *extra = (struct trace_extra){.time = time, .units = units};
    trace_work_add(&extra->work, &record->forms->unit_works.items[part->unit_work], units);
}

/* The area counts as one piece, as it is in the compacted format. */
static void add_saved_state(const struct record_view *record, const struct form_part *site,
                            struct draft *draft, uint32_t time)
{
    uint16_t bytes = STATE_HEADER_BYTES;
    for (int component = 0; component < RINGS_STATE_COMPONENTS; component++)
        if (record->words[site->part.detail] >> component & 1)
            bytes += record->state_bytes[component];
    draft_add_access(draft, address_of(record, &site->part, 0), resized(site->part.shape, bytes),
                     site->site, time);
    add_extra(record, site, bytes, draft, time);
}

/* The bit's number is signed, and as wide as the operand. */
static uint64_t offset_of_bit(uint64_t number, unsigned bytes)
{
    int64_t bit = bytes == 2 ? (int16_t)number : bytes == 4 ? (int32_t)number : (int64_t)number;
    return (bit >> 3) & -(int64_t)bytes;
}

/* These forms happen whole or not at all. */
static void add_whole(const struct record_view *record, const struct form_part *site,
                      struct draft *draft, uint32_t time)
{
    const struct part *part = &site->part;
    uint64_t detail = word_at(record, part->detail), offset = 0, alignment = 1, rows = 1;
    if (part->form == PART_BIT_STRING)
        offset = offset_of_bit(detail, shape_size(part->shape));
    else if (part->form == PART_LINE)
        alignment = LINE_BYTES;
    else if (part->form == PART_ROWS)
        rows = X86_TILE_ROWS;
    for (uint64_t row = 0; row < rows; row++, offset += detail * part->scale)
        draft_add_access(draft, address_of(record, part, offset) & -alignment, part->shape,
                         site->site, time);
}

void part_expand(const struct record_view *record, const struct form_part *part,
                 struct draft *draft, uint32_t time)
{
    switch (part->part.form) {
    case PART_MASKED:
    case PART_PACKED:
        add_masked(record, part, draft, time);
        break;
    case PART_GATHER:
        add_lanes(record, part, draft, time);
        break;
    case PART_LANES:
        add_extra(record, part, __builtin_popcountll(active_lanes(record, &part->part)), draft,
                  time);
        break;
    case PART_SAVED_STATE:
        if (!record->cut)
            add_saved_state(record, part, draft, time);
        break;
    default:
        if (!record->cut)
            add_whole(record, part, draft, time);
    }
}

void parts_repeat(const struct record_view *record, const struct form_part *parts, size_t count)
{
    const struct part *first = &parts[0].part;
    const uint64_t *detail = record->words + first->detail;
    uint64_t width = low_bits(first->is_32_bit ? 32 : 64), size = shape_size(first->shape);
    uint64_t elements = (detail[0] - (record->cut ? record->cut->undone : detail[1])) & width;
    bool is_backward = record->cut
                           ? record->cut->is_backward
                           : (word_at(record, first->word) + elements * size - detail[2]) & width;
    struct trace_lane lanes[MOST_REPEATED_PARTS];
    if (count > MOST_REPEATED_PARTS)
        count = MOST_REPEATED_PARTS;
    for (size_t i = 0; i < count; i++)
        lanes[i] = (struct trace_lane){address_of(record, &parts[i].part, 0),
                                       (int64_t)(is_backward ? -size : size), parts[i].part.shape,
                                       parts[i].site, 1};
    if (elements)
        pipeline_loop(record->forms->pipeline, TRACE_NONE, elements, lanes, count,
                      &record->forms->unit_works.items[parts[0].unit_work]);
}
