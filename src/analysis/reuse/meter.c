/* --sample cuts a thread's touches into epochs, and estimates two kinds of reuse apart.
 *
 * Reuses within an epoch are many and short. They are measured exactly in one epoch, chosen at
 * random, of each round, and weighted by the round's length. Rounds grow with the run, up to 32.
 *
 * A line's first touch in an epoch may reach back any distance. It is measured all the time, but
 * only for one line, chosen by a hash, of every 32 neighbours; counts and distances are multiplied
 * by 32. The hottest line counts only once an epoch here, so it matters little whether it is
 * chosen.
 *
 * The first epoch is long and wholly measured, so that a short run is exact. */
#include "analysis/reuse/meter.h"

enum {
    EPOCH = 1 << 16, /* touches */
    FIRST_EPOCH = 32 * EPOCH,
    LONGEST_ROUND = 32,
    PICK_BLOCK = 64,
};

void reuse_meter_init(struct reuse_meter *meter, struct reuse_shared *shared, bool samples)
{
    *meter = (struct reuse_meter){.shared = shared,
                                  .weight = 1,
                                  .samples = samples,
                                  .epoch_end = FIRST_EPOCH,
                                  .is_first_epoch = true};
}

static void drop(struct reuse_stack **stack)
{
    reuse_stack_destroy(*stack);
    *stack = NULL;
}

void reuse_meter_free(struct reuse_meter *meter)
{
    drop(&meter->stack);
    drop(&meter->sampled_stack);
    reuse_window_free(&meter->window);
}

static bool measure(struct reuse_shared *shared, struct reuse_stack **stack,
                    const struct touches *touches)
{
    if (!*stack)
        *stack = reuse_stack_create(shared->counts.budget, shared->counts.is_tuned);
    return *stack && reuse_stack_touch(*stack, touches, &shared->reuses);
}

static void remove_cold(struct reuse_list *list)
{
    size_t kept = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        const uint32_t distance = list->distances[i];
        list->distances[kept] = distance;
        list->sites[kept] = list->sites[i];
        kept += distance != REUSE_COLD;
    }
    list->count = kept;
}

/* Without --sample, the first epoch never ends. */
static bool take_within_epoch(struct reuse_meter *meter, const struct touches *touches)
{
    struct reuse_shared *shared = meter->shared;
    if (!measure(shared, &meter->stack, touches))
        return false;
    if (!meter->is_first_epoch)
        remove_cold(&shared->reuses.far);
    return reuse_counts_add_all(&shared->counts, &shared->reuses, reuse_stack_lines(meter->stack),
                                meter->weight);
}

/* Leaves the distances in `shared`, in the touches' order. The stack is given their indices in
 * place of their sites. */
static bool measure_in_order(struct reuse_shared *shared, struct reuse_stack **stack,
                             struct touches touches)
{
    for (; shared->index_count < touches.count; shared->index_count++)
        shared->indices[shared->index_count] = shared->index_count;
    touches.sites = shared->indices;
    if (!measure(shared, stack, &touches))
        return false;
    const struct reuse_list *lists[] = {&shared->reuses.near, &shared->reuses.far};
    for (size_t l = 0; l < LENGTH_OF(lists); l++)
        for (size_t i = 0; i < lists[l]->count; i++)
            shared->distances[lists[l]->sites[i]] = lists[l]->distances[i];
    return true;
}

/* The epoch's lines are the top of the stack. */
static bool is_first_in_epoch(struct reuse_meter *meter, uint32_t distance)
{
    bool is_first = distance >= meter->epoch_lines;
    meter->epoch_lines += is_first;
    return is_first;
}

/* A bit for each sampled line of PICK_BLOCK. */
ALWAYS_INLINE uint64_t sampled_in_block(const uint64_t *lines)
{
    eight_halves bits[2] = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < PICK_BLOCK; i += 8) {
        const eight_halves low = LOW_HALVES(&lines[i]);
        eight_halves hash = (low >> REUSE_SAMPLE_BITS) * 0x9e3779b1;
        hash = (hash ^ hash >> 15) * 0x85ebca6b >> (32 - REUSE_SAMPLE_BITS);
        bits[i / 32] |= (eight_halves)(hash == low % REUSE_SAMPLE_RATE) & EIGHT_BITS << i % 32;
    }
    return (uint64_t)any_bits(&bits[1]) << 32 | any_bits(&bits[0]);
}

/* A sampled line goes by the number of its neighbourhood, so that the stack's leaves are full. */
ALWAYS_INLINE size_t pick(struct reuse_shared *shared, const struct touches *touches)
{
    size_t count = 0;
    for (size_t first = 0; first < touches->count; first += PICK_BLOCK) {
        uint64_t bits = sampled_in_block(touches->lines + first);
        if (touches->count - first < PICK_BLOCK)
            bits &= (UINT64_C(1) << (touches->count - first)) - 1;
        for (; bits; bits &= bits - 1, count++) {
            size_t i = first + __builtin_ctzll(bits);
            shared->sampled_lines[count] = touches->lines[i] >> REUSE_SAMPLE_BITS;
            shared->sampled_sites[count] = touches->sites[i];
        }
    }
    return count;
}

REUSE_TUNED static size_t pick_tuned(struct reuse_shared *shared, const struct touches *touches)
{
    return pick(shared, touches);
}

/* Shifts are dropped: they change a distance by less than a batch, and seldom by much. */
static bool take_across_epochs(struct reuse_meter *meter, const struct touches *all)
{
    struct reuse_shared *shared = meter->shared;
    struct touches touches = {shared->counts.is_tuned ? pick_tuned(shared, all) : pick(shared, all),
                              shared->sampled_lines, shared->sampled_sites, NULL};
    if (touches.count && !measure_in_order(shared, &meter->sampled_stack, touches))
        return false;
    for (size_t i = 0; i < touches.count && !meter->is_first_epoch; i++)
        if (is_first_in_epoch(meter, shared->distances[i]) &&
            !reuse_counts_add_sampled(&shared->counts, touches.sites[i], shared->distances[i]))
            return false;
    return true;
}

static void start_round(struct reuse_meter *meter)
{
    uint64_t epochs = meter->touches / FIRST_EPOCH;
    meter->round_epochs = meter->epochs_left = epochs < LONGEST_ROUND ? epochs : LONGEST_ROUND;
    meter->random = meter->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    meter->chosen_epoch = (meter->random >> 32) * meter->round_epochs >> 32;
}

static void start_epoch(struct reuse_meter *meter)
{
    if (meter->epochs_left == 0)
        start_round(meter);
    meter->weight = --meter->epochs_left == meter->chosen_epoch ? meter->round_epochs : 0;
    meter->epoch_end = meter->touches + EPOCH;
    meter->is_first_epoch = false;
    meter->epoch_lines = 0;
    drop(&meter->stack);
}

static bool take_sample(struct reuse_meter *meter, const struct touches *touches)
{
    if ((meter->weight && !take_within_epoch(meter, touches)) ||
        !take_across_epochs(meter, touches))
        return false;
    meter->touches += touches->count;
    meter->shared->counts.totals.touches += touches->count;
    if (meter->touches >= meter->epoch_end)
        start_epoch(meter);
    return true;
}

/* A window or a tag needs each touch's own distance. */
static bool take_one_by_one(struct reuse_meter *meter, const struct touches *touches)
{
    struct reuse_shared *shared = meter->shared;
    struct reuse_list *all = &shared->reuses.far;
    if (!measure_in_order(shared, &meter->stack, *touches) ||
        (meter->window.length &&
         !reuse_window_take(&meter->window, touches->lines, shared->distances, touches->count)) ||
        !reuse_tagged_add(&shared->tagged, shared->distances, touches->count))
        return false;
    shared->reuses.near.count = 0;
    for (all->count = 0; all->count < touches->count; all->count++) {
        all->distances[all->count] = shared->distances[all->count];
        all->sites[all->count] = touches->sites[all->count];
    }
    return reuse_counts_add_all(&shared->counts, &shared->reuses, reuse_stack_lines(meter->stack),
                                1);
}

bool reuse_meter_take(struct reuse_meter *meter, const struct touches *touches)
{
    if (reuse_meter_needs_every_touch(meter))
        return take_one_by_one(meter, touches);
    return meter->samples ? take_sample(meter, touches) : take_within_epoch(meter, touches);
}

bool reuse_meter_take_known(struct reuse_meter *meter, uint32_t site, uint32_t distance,
                            uint32_t times)
{
    struct reuse_counts *counts = &meter->shared->counts;
    meter->touches += times;
    counts->totals.touches += times;
    return !meter->weight || reuse_counts_add(counts, site, distance, times * meter->weight);
}
