#include "analysis/patterns/strides.h"

#include <string.h>

/* Beside ranges, a stride that is rarer than one in this many only clutters the histogram. */
enum { RARE = 1000 };

static unsigned range_of(int64_t move)
{
    unsigned power = 63 - __builtin_clzll(stride_magnitude(move));
    return 2 * (power < STRIDE_MAGNITUDES ? power : STRIDE_MAGNITUDES - 1) + (move < 0);
}

static uint64_t *find_counter(struct strides *strides, struct budget *budget, int64_t stride)
{
    for (int slot = 0; slot < STRIDE_SLOTS && stride_magnitude(stride) < STRIDE_HUGE; slot++) {
        if (slot && !strides->exact[slot])
            strides->exact[slot] = (int32_t)stride;
        if (strides->exact[slot] == stride)
            return &strides->exact_counts[slot];
    }
    if (!strides->range_counts)
        strides->range_counts = budget_take(budget, STRIDE_RANGES * sizeof(uint64_t));
    return strides->range_counts ? &strides->range_counts[range_of(stride)] : &strides->unbinned;
}

bool strides_add(struct strides *strides, struct budget *budget, int64_t stride, uint64_t count)
{
    if (stride_magnitude(stride) > strides->reach) {
        strides->far_moves += count;
        strides->repeats += count - (stride != strides->last);
    }
    strides->last = stride;
    *find_counter(strides, budget, stride) += count;
    return !strides->unbinned;
}

void strides_free(struct strides *strides, struct budget *budget)
{
    budget_give_back(budget, strides->range_counts, STRIDE_RANGES * sizeof(uint64_t));
}

static uint64_t count_moves(const struct strides *strides)
{
    uint64_t moves = strides->unbinned;
    for (int slot = 1; slot < STRIDE_SLOTS; slot++)
        moves += strides->exact_counts[slot];
    for (int range = 0; strides->range_counts && range < STRIDE_RANGES; range++)
        moves += strides->range_counts[range];
    return moves;
}

static int usual_slot(const struct strides *strides)
{
    int usual = 1;
    for (int slot = 2; slot < STRIDE_SLOTS; slot++)
        if (strides->exact_counts[slot] > strides->exact_counts[usual])
            usual = slot;
    return usual;
}

int64_t strides_usual_move(const struct strides *strides)
{
    return strides->exact[usual_slot(strides)];
}

static bool is_three_quarters(uint64_t part, uint64_t whole)
{
    return part >= whole - whole / 4;
}

enum pattern_class strides_class(const struct strides *strides)
{
    uint64_t moves = count_moves(strides), near_moves = moves - strides->far_moves;
    if (moves <= 1 || moves <= (moves + strides->exact_counts[0]) / 10)
        return PATTERN_CONSTANT;
    if (is_three_quarters(near_moves + strides->repeats, moves))
        return near_moves > strides->repeats ? PATTERN_CONTIGUOUS : PATTERN_STRIDED;
    return is_three_quarters(strides->exact_counts[usual_slot(strides)], moves) ? PATTERN_STRIDED
                                                                                : PATTERN_IRREGULAR;
}

static struct pattern_stride range_bin(int range, uint64_t count)
{
    int power = range / 2;
    int64_t least = INT64_C(1) << power;
    int64_t most = power == STRIDE_MAGNITUDES - 1 ? INT64_MAX : 2 * least - 1;
    if (range % 2 == 0)
        return (struct pattern_stride){.least = least, .most = most, .count = count};
    return (struct pattern_stride){
        .least = most == INT64_MAX ? INT64_MIN : -most, .most = -least, .count = count};
}

size_t strides_list(const struct strides *strides, struct pattern_stride bins[STRIDE_MOST_BINS])
{
    uint64_t ranges[STRIDE_RANGES] = {0}, rare = 0;
    if (strides->range_counts) {
        memcpy(ranges, strides->range_counts, sizeof ranges);
        rare = count_moves(strides) / RARE;
    }
    size_t count = 0;
    for (int slot = 0; slot < STRIDE_SLOTS; slot++) {
        int64_t stride = strides->exact[slot];
        uint64_t times = strides->exact_counts[slot];
        if (times && stride && times < rare)
            ranges[range_of(stride)] += times;
        else if (times)
            bins[count++] =
                (struct pattern_stride){.least = stride, .most = stride, .count = times};
    }
    for (int range = 0; strides->range_counts && range < STRIDE_RANGES; range++)
        if (ranges[range])
            bins[count++] = range_bin(range, ranges[range]);
    if (strides->unbinned)
        bins[count++] = (struct pattern_stride){
            .least = INT64_MIN, .most = INT64_MAX, .count = strides->unbinned};
    return count;
}
