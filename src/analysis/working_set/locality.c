#include "analysis/working_set/locality.h"

void locality_add_pairs(struct locality *locality, const uint64_t *from, const uint64_t *to,
                        size_t count, bool is_tuned)
{
    size_t i = 0;
#ifdef __x86_64__
    if (is_tuned)
        i = locality_add_pairs_avx2(locality, from, to, count);
#else
    (void)is_tuned;
#endif
    unsigned __int128 sum = 0;
    for (; i < count; i++) {
        uint64_t distance = distance_between(from[i], to[i]);
        sum += distance;
        locality->histogram[distance_bucket(distance)]++;
    }
    locality->distance_sum += sum;
}

/* How often a distance can change by `slope` and stay in its bucket. */
static uint64_t steps_in_bucket(uint64_t distance, uint64_t slope, bool grows)
{
    if (slope == 0)
        return UINT64_MAX;
    if (distance == 0)
        return 0;
    uint64_t least = UINT64_C(1) << (distance_bucket(distance) - 1);
    return (grows ? least - 1 + least - distance : distance - least) / slope;
}

/* The distance between two lanes changes by a constant, so it is summed a bucket at a time. */
static void add_pair(struct locality *locality, struct trace_lane a, struct trace_lane b,
                     uint64_t count)
{
    bool a_gains = a.stride > b.stride;
    uint64_t slope = a_gains ? (uint64_t)a.stride - b.stride : (uint64_t)b.stride - a.stride;
    while (count) {
        uint64_t first = distance_between(a.address, b.address);
        uint64_t steps = steps_in_bucket(first, slope, a_gains == (a.address > b.address));
        if (steps > count - 1)
            steps = count - 1;
        a.address += steps * a.stride;
        b.address += steps * b.stride;
        unsigned __int128 ends = (unsigned __int128)first + distance_between(a.address, b.address);
        locality->distance_sum += ends * (steps + 1) / 2;
        locality->histogram[distance_bucket(first)] += steps + 1;
        a.address += a.stride;
        b.address += b.stride;
        count -= steps + 1;
    }
}

void locality_add_lanes(struct locality *locality, struct last_address *last,
                        const struct trace_loop *loop)
{
    const struct trace_lane *final = &loop->lanes[loop->lane_count - 1];
    struct trace_lane next_first = loop->lanes[0];
    next_first.address += next_first.stride;

    locality->references += (uint64_t)loop->iterations * loop->lane_count;
    locality_add_from(locality, last, loop->lanes[0].address);
    for (const struct trace_lane *lane = loop->lanes; lane < final; lane++)
        add_pair(locality, lane[0], lane[1], loop->iterations);
    add_pair(locality, *final, next_first, loop->iterations - 1);
    *last = (struct last_address){final->address + (loop->iterations - UINT64_C(1)) * final->stride,
                                  true};
}

void locality_add_block(struct locality *locality, const struct trace_code *code, uint32_t block,
                        uint64_t runs)
{
    const uint32_t *members = &code->members[code->blocks[block].first_member];
    uint32_t count = code->blocks[block].instruction_count;
    locality->references += runs * count;
    for (uint32_t i = 1; i < count; i++)
        locality_add(locality,
                     distance_between(code->instructions[members[i - 1]].address,
                                      code->instructions[members[i]].address),
                     runs);
}
