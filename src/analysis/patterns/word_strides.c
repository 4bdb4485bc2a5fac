#include "analysis/patterns/word_strides.h"

enum { PLACE_LEAF_BITS = 6 };

struct last_place {
    uint64_t address;
    bool is_known;
};

void word_strides_free(struct word_strides *strides)
{
    for (size_t i = 0; i < strides->threads.capacity; i++)
        address_map_free(&strides->threads.items[i]);
    table_free(strides->budget, &strides->threads);
    table_free(strides->budget, &strides->sites);
}

bool word_strides_grow(struct word_strides *strides, uint32_t site_count)
{
    return table_reserve(strides->budget, &strides->sites, site_count);
}

/* NULL if memory ran out. */
static struct address_map *places_of_thread(struct word_strides *strides)
{
    if (!table_reserve(strides->budget, &strides->threads, (size_t)strides->thread + 1))
        return NULL;
    struct address_map *places = &strides->threads.items[strides->thread];
    if (!places->item_size)
        address_map_init(places, strides->budget, sizeof(struct last_place), PLACE_LEAF_BITS);
    return places;
}

/* `count` accesses, each `step` after the one before. */
static void add_steps(struct word_stride_row *site, struct last_place *last, uint64_t step,
                      uint64_t count)
{
    bool is_backward = (int64_t)step < 0;
    if (last->is_known) {
        site->bins[word_stride_bin(is_backward ? -step : step, site->word_bytes)] += count;
        site->backward += is_backward ? count : 0;
    }
    site->accesses += count;
    *last = (struct last_place){last->address + step * count, true};
}

/* NULL if memory ran out. */
static struct last_place *take_access(struct word_strides *strides, struct address_map *places,
                                      uint32_t number, uint64_t address, uint32_t shape)
{
    struct word_stride_row *site = &strides->sites.items[number];
    struct last_place *last = places ? address_map_get(places, number) : NULL;
    if (!last)
        return NULL;
    if (site->accesses == (shape & SHAPE_CONTINUED ? 1 : 0))
        site->word_bytes += shape_size(shape);
    if (!(shape & SHAPE_CONTINUED))
        add_steps(site, last, address - last->address, 1);
    return last;
}

bool word_strides_take_stretch(struct word_strides *strides, const struct trace_stretch *stretch)
{
    struct address_map *places = places_of_thread(strides);
    for (uint32_t i = 0; i < stretch->access_count; i++)
        if (!take_access(strides, places, stretch->sites[i], stretch->addresses[i],
                         stretch->shapes[i]))
            return false;
    return true;
}

static bool take_expanded(void *strides, const struct trace_stretch *stretch)
{
    return word_strides_take_stretch(strides, stretch);
}

bool word_strides_take_loop(struct word_strides *strides, const struct trace_loop *loop)
{
    for (uint32_t i = 0; i < loop->lane_count; i++)
        for (uint32_t other = 0; other < i; other++)
            if (loop->lanes[other].site == loop->lanes[i].site)
                return loop_expand(loop, strides, take_expanded);
    struct address_map *places = places_of_thread(strides);
    for (uint32_t i = 0; loop->iterations && i < loop->lane_count; i++) {
        const struct trace_lane *lane = &loop->lanes[i];
        struct last_place *last =
            take_access(strides, places, lane->site, lane->address, lane->shape);
        if (!last)
            return false;
        if (!(lane->shape & SHAPE_CONTINUED))
            add_steps(&strides->sites.items[lane->site], last, lane->stride, loop->iterations - 1);
    }
    return true;
}

void word_strides_take_event(struct word_strides *strides, const struct trace_event *event)
{
    if (event->kind == EVENT_THREAD_END && strides->thread < strides->threads.capacity)
        address_map_free(&strides->threads.items[strides->thread]);
    if (event->kind == EVENT_THREAD)
        strides->thread = event->thread;
}

int word_strides_store(const struct word_strides *strides, const struct trace_code *code,
                       struct findings *findings, struct error *error)
{
    for (size_t i = 0; i < strides->sites.capacity; i++) {
        struct word_stride_row row = strides->sites.items[i];
        if (!row.accesses)
            continue;
        const struct trace_remarks *remarks =
            code->instructions[code->sites[i].instruction].remarks;
        row.instruction = (int32_t)code->sites[i].instruction;
        row.is_store = code->sites[i].is_store;
        if (remarks) {
            row.text = remarks->text;
            row.variable = remarks->sides[row.is_store].global;
            row.is_constant_address = remarks->sides[row.is_store].is_constant_address;
        }
        if (findings_add(findings, &word_strides_table, &row, error))
            return -1;
    }
    return 0;
}
