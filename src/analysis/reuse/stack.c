/* Every touch takes the next stamp, and the line's previous stamp dies. So the distance of a reuse
 * is the number of stamps since the previous one, less those among them that are dead (dead.h).
 *
 * Most reuses are near: their stamps are in the present group or in the one before. Those two
 * groups' counters stay in registers, and the levels above hear of the deaths only afterwards.
 * Look-ups and each kind of reuse are passes of their own, so that no branch tells them apart.
 *
 * When the stamps run out, the living ones are numbered afresh. That visits every line, so it is
 * done once in 8 to 16 touches a line. */
#include "analysis/reuse/stack.h"

#include <string.h>

#include "analysis/reuse/dead.h"
#include "analysis/reuse/recent.h"
#include "analysis/reuse/stamps.h"

enum {
    FIRST_STAMP = 2 * GROUP, /* so that every group has one before it, and 0 is far */
    FAR_RUN = 32,            /* far touches that are measured in one way */
    LEAST_FOR_RECENT = 64,   /* touches */
};
#define MOST_STAMPS (UINT32_MAX - (1u << 16))
#define MOST_LINES (INT32_MAX - REUSE_BATCH)

struct reuse_stack {
    struct stamps stamps;
    struct dead_stamps dead;
    size_t dead_bytes;
    uint32_t next, capacity;
    bool is_tuned;
    struct budget *budget;
};

ALWAYS_INLINE void look_up_with(struct reuse_stack *stack, const uint64_t *lines, size_t count,
                                const int16_t *shifts, uint32_t *previous)
{
    const uint32_t next = stack->next;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        previous[i] = stamps_swap(&stack->stamps, lines[i], next + i + (shifts ? shifts[i] : 0));
}

ALWAYS_INLINE void look_up(struct reuse_stack *stack, const struct touches *touches, size_t first,
                           size_t count, uint32_t *previous)
{
    reuse_stamps_foresee(&stack->stamps, touches->lines + first, count);
    if (touches->shifts)
        look_up_with(stack, touches->lines + first, count, touches->shifts + first, previous);
    else
        look_up_with(stack, touches->lines + first, count, NULL, previous);
}

/* The near reuses before a far one have killed later stamps, which the tree does not show yet. So
 * only the far touches before it add to its distance: `latest` rises by one for each. */
ALWAYS_INLINE void measure_far_in(struct dead_stamps dead, unsigned wide_levels, uint32_t *at,
                                  const uint32_t *end, uint32_t latest)
{
    for (; at < end; at++, latest++) {
        const size_t stamp = *at;
        *at = __builtin_expect(stamp == 0, 0)
                  ? REUSE_COLD
                  : latest - stamp - kill_in_word(dead.words, stamp) -
                        count_narrow(dead.after_word, stamp >> WORD_BITS, 1) -
                        count_in_group(&dead, wide_levels, stamp, 1);
    }
}

/* Such a tree outgrows the caches, so the next run's words are fetched meanwhile. */
ALWAYS_INLINE void measure_far_in_tall_tree(const struct dead_stamps *dead, uint32_t *at,
                                            size_t count, const uint32_t *end, uint32_t latest)
{
    const uint32_t *next = at + count;
    for (size_t i = 0; i < FAR_RUN && next + i < end; i++) {
        __builtin_prefetch(&dead->words[next[i] >> WORD_BITS]);
        __builtin_prefetch(&dead->after_word[next[i] >> WORD_BITS]);
    }
    measure_far_in(*dead, dead->wide_levels, at, next, latest);
}

ALWAYS_INLINE bool is_in_one_block(const uint32_t *stamps)
{
    eight_halves differences = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < FAR_RUN; i += 8)
        differences |= *(const eight_halves *)&stamps[i] ^ stamps[0];
    return any_bits(&differences) >> BLOCK_BITS == 0 && stamps[0] >> BLOCK_BITS != 0;
}

/* A sweep finds its stamps close together, and then the wide levels hear of a whole run at once.
 * Otherwise the usual heights of the tree have loops of their own. */
ALWAYS_INLINE void measure_far(const struct dead_stamps *dead, uint32_t *at, const uint32_t *end,
                               uint32_t latest)
{
    for (size_t count; at < end; at += count, latest += count) {
        count = end - at < FAR_RUN ? end - at : FAR_RUN;
        if (count == FAR_RUN && is_in_one_block(at))
            measure_far_in(*dead, 0, at, at + count,
                           latest - count_in_block(dead, dead->wide_levels, *at, count));
        else if (dead->wide_levels == 1)
            measure_far_in(*dead, 1, at, at + count, latest);
        else if (dead->wide_levels == 2)
            measure_far_in(*dead, 2, at, at + count, latest);
        else if (dead->wide_levels == 3)
            measure_far_in(*dead, 3, at, at + count, latest);
        else
            measure_far_in_tall_tree(dead, at, count, end, latest);
    }
}

/* Meanwhile the two groups' nodes act as one of 32 counters. */
ALWAYS_INLINE void measure_near(const struct dead_stamps *dead, uint32_t *at, const uint32_t *end,
                                size_t near_start)
{
    const size_t group = near_start >> GROUP_BITS;
    const uint16_t old_before = dead_in_group(dead, group);
    const uint16_t new_before = dead_in_group(dead, group + 1);
    narrow_node *nodes = (narrow_node *)dead->after_word + group;
    narrow_node old = nodes[0] + new_before, new = nodes[1], both[2];
    char *words = (char *)(dead->words + group * 16);
    const char *before = (const char *)reuse_narrow_before;
    __asm__("" : "+r"(before)); /* or else GCC works the address out again for every touch */
#pragma GCC unroll 4
    for (; at < end; at++) {
        const struct near_touch *touch = (const struct near_touch *)at;
        const size_t offset = touch->word_offset, bit = touch->bit % 64, between = touch->between;
        const uint64_t word = *(uint64_t *)(words + offset);
        both[0] = old;
        both[1] = new;
        *(uint64_t *)(words + offset) = word | UINT64_C(1) << bit;
        *at =
            between - __builtin_popcountll(word >> bit) - *(uint16_t *)((char *)both + offset / 4);
        old += *(const narrow_node *)(before + 8 * offset);
        new += *(const narrow_node *)(before + 8 * offset + sizeof new);
    }
    const uint16_t new_after = old[15];
    nodes[0] = old - new_after;
    nodes[1] = new;
    count_in_group(dead, dead->wide_levels, near_start, dead_in_group(dead, group) - old_before);
    count_in_group(dead, dead->wide_levels, near_start + GROUP, new_after - new_before);
}

/* For touches that take their stamps from one group. The recent reuses are taken out, and count for
 * the near ones as if they had all come first: a near reuse reaches further back than any
 * recent one that follows it. A plan has left few recent reuses, so none are sought with shifts. */
ALWAYS_INLINE void touch_in_group(struct reuse_stack *stack, const struct touches *touches,
                                  size_t first, size_t count, struct reuses *reuses)
{
    uint32_t previous[GROUP];
    struct not_recent rest;
    struct reuse_list *near = &reuses->near, *far = &reuses->far;
    struct division division = {previous, touches->sites + first, count, stack->next,
                                (stack->next & -GROUP) - GROUP};
    look_up(stack, touches, first, count, previous);
    const bool takes_recent =
        REUSE_HAS_TUNING && stack->is_tuned && !touches->shifts && count >= LEAST_FOR_RECENT;
    if (REUSE_HAS_TUNING && takes_recent) { /* even -O0 must leave the call out */
        reuse_take_recent(&division, near, &rest);
        division = (struct division){rest.previous, rest.sites, rest.count,
                                     stack->next + count - rest.count, division.near_start};
    }
    uint32_t *first_near = near->distances + near->count, *first_far = far->distances + far->count;
    reuse_divide(&division, reuses, stack->is_tuned);
    measure_far(&stack->dead, first_far, far->distances + far->count, stack->next - 1);
    if (takes_recent)
        kill_marked(&stack->dead, stack->next, rest.killed, count / 32);
    measure_near(&stack->dead, first_near, near->distances + near->count, division.near_start);
    stack->next += count;
}

ALWAYS_INLINE void touch(struct reuse_stack *stack, const struct touches *touches,
                         struct reuses *reuses)
{
    reuses->near.count = reuses->far.count = 0;
    for (size_t first = 0, count; first < touches->count; first += count) {
        count = GROUP - stack->next % GROUP;
        count = count < touches->count - first ? count : touches->count - first;
        touch_in_group(stack, touches, first, count, reuses);
    }
}

ALWAYS_INLINE void renumber(struct reuse_stack *stack)
{
    const struct dead_stamps dead = stack->dead;
    sum_groups(&dead, stack->next);
    for (size_t l = 0; l < stack->stamps.map.leaf_count; l++) {
        uint32_t *leaf = stack->stamps.map.leaves.items[l].items;
        for (size_t i = 0; i < STAMP_LEAF; i++)
            leaf[i] = renumbered(&dead, leaf[i]);
    }
    for (size_t s = 0; s < STRAY_SHARDS; s++) {
        const struct stray_shard shard = stack->stamps.strays.shards[s];
        for (size_t i = 0; i < shard.capacity; i++)
            shard.items[i].stamp = renumbered(&dead, shard.items[i].stamp);
    }
    stack->next = FIRST_STAMP + stamps_lines(&stack->stamps);
}

/* Enough stamps that renumbering takes little of the time, and no more than memory allows. */
static uint32_t capacity_for(const struct stamps *stamps)
{
    uint64_t for_time = 16 * (uint64_t)stamps_slots(stamps) + (1 << 16);
    uint64_t for_memory = 16 * (uint64_t)stamps_lines(stamps) + (1 << 24);
    uint64_t capacity = for_time < for_memory ? for_time : for_memory;
    for (uint64_t full = 1 << BLOCK_BITS; full < capacity; full *= 8)
        if (capacity <= 2 * full)
            capacity = full; /* which saves a level */
    return capacity < MOST_STAMPS ? capacity : MOST_STAMPS;
}

/* Makes a tree in which no stamp is dead. */
static bool clear_dead(struct reuse_stack *stack)
{
    uint32_t capacity = capacity_for(&stack->stamps);
    if (capacity <= stack->capacity) {
        memset(stack->dead.words, 0, stack->dead_bytes);
        return true;
    }
    budget_give_back(stack->budget, stack->dead.words, stack->dead_bytes);
    stack->capacity = capacity;
    stack->dead_bytes = reuse_dead_lay_out(&stack->dead, NULL, capacity);
    reuse_dead_lay_out(&stack->dead, budget_take(stack->budget, stack->dead_bytes), capacity);
    return stack->dead.words != NULL;
}

ALWAYS_INLINE bool make_room_and_touch(struct reuse_stack *stack, const struct touches *touches,
                                       struct reuses *reuses)
{
    if (stack->next + touches->count > stack->capacity) {
        renumber(stack);
        if (!clear_dead(stack))
            return false;
    }
    touch(stack, touches, reuses);
    return !stack->stamps.has_failed && stamps_lines(&stack->stamps) <= MOST_LINES;
}

REUSE_TUNED static bool touch_tuned(struct reuse_stack *stack, const struct touches *touches,
                                    struct reuses *reuses)
{
    return make_room_and_touch(stack, touches, reuses);
}

bool reuse_stack_touch(struct reuse_stack *stack, const struct touches *touches,
                       struct reuses *reuses)
{
    return stack->is_tuned ? touch_tuned(stack, touches, reuses)
                           : make_room_and_touch(stack, touches, reuses);
}

struct reuse_stack *reuse_stack_create(struct budget *budget, bool is_tuned)
{
    struct reuse_stack *stack = budget_take(budget, sizeof *stack);
    if (!stack)
        return NULL;
    reuse_stamps_init(&stack->stamps, budget);
    stack->next = FIRST_STAMP;
    stack->is_tuned = is_tuned;
    stack->budget = budget;
    if (clear_dead(stack))
        return stack;
    reuse_stack_destroy(stack);
    return NULL;
}

void reuse_stack_destroy(struct reuse_stack *stack)
{
    if (!stack)
        return;
    reuse_stamps_free(&stack->stamps);
    budget_give_back(stack->budget, stack->dead.words, stack->dead_bytes);
    budget_give_back(stack->budget, stack, sizeof *stack);
}

size_t reuse_stack_lines(const struct reuse_stack *stack)
{
    return stamps_lines(&stack->stamps);
}
