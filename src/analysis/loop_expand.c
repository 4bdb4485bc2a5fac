/* A loop as stretches of whole iterations. Only their addresses differ, so the other lists are
 * written once. */
#include "analysis/analysis.h"

enum { CHUNK = 512, ROOM = CHUNK + TRACE_OVERREAD }; /* the lists stay in the first-level cache */

struct lists {
    _Alignas(64) uint64_t addresses[ROOM];
    uint32_t shapes[ROOM], sites[ROOM], times[ROOM];
    struct trace_step steps[ROOM];
};

static void write_fixed_lists(struct lists *lists, const struct trace_loop *loop, uint32_t count)
{
    const uint32_t width = loop->lane_count, period = loop->period, block = loop->block;
    for (uint32_t l = 0; l < width; l++) {
        struct trace_lane lane = loop->lanes[l];
        for (size_t at = l; at < count * width; at += width, lane.time += period) {
            lists->shapes[at] = lane.shape;
            lists->sites[at] = lane.site;
            lists->times[at] = lane.time;
        }
    }
    for (uint32_t i = 0; block != TRACE_NONE && i < count; i++)
        lists->steps[i] = (struct trace_step){block, (i + 1) * period};
}

static void write_addresses(uint64_t *addresses, const struct trace_loop *loop, uint32_t first,
                            uint32_t count)
{
    const uint32_t width = loop->lane_count;
    for (uint32_t l = 0; l < width; l++) {
        uint64_t stride = loop->lanes[l].stride, address = loop->lanes[l].address + first * stride;
        for (size_t at = l; at < count * width; at += width, address += stride)
            addresses[at] = address;
    }
}

bool loop_expand(const struct trace_loop *loop, void *state,
                 bool (*take)(void *state, const struct trace_stretch *stretch))
{
    struct lists lists;
    struct trace_extra extra;
    const bool is_rep = loop->block == TRACE_NONE;
    struct trace_stretch stretch = {
        .addresses = lists.addresses,
        .shapes = lists.shapes,
        .sites = lists.sites,
        .times = lists.times,
        .steps = lists.steps,
        .extras = &extra,
        .extra_count = is_rep,
    };
    uint32_t count = CHUNK / (loop->lane_count ? loop->lane_count : 1);
    for (uint32_t first = 0; first < loop->iterations; first += count) {
        if (count > loop->iterations - first)
            count = loop->iterations - first;
        if (first == 0)
            write_fixed_lists(&lists, loop, count);
        write_addresses(lists.addresses, loop, first, count);
        extra = (struct trace_extra){.time = 1, .units = count};
        trace_work_add(&extra.work, &loop->work, count);
        stretch.origin = loop->start + (uint64_t)first * loop->period;
        stretch.end = count * loop->period;
        stretch.access_count = count * loop->lane_count;
        stretch.step_count = is_rep ? 0 : count;
        if (!take(state, &stretch))
            return false;
    }
    return true;
}
