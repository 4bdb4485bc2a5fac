/* Every touch takes the next stamp, and the line's previous stamp dies. So the distance of a reuse
 * is the number of stamps since the previous one, less those among them that are dead.
 *
 * Dead stamps are bits, under a tree of counters. A node holds, for each of its children, how many
 * are dead in the children after it. To count the dead after a stamp is then one load a level, and
 * to kill it one vector addition a level, with no branch.
 *
 * Most reuses are near: their stamps are in the present group of 1,024 or in the one before. Those
 * two groups' counters stay in registers, and the levels above hear of the deaths only afterwards.
 * Look-ups, near reuses and far reuses are passes of their own, so that none waits for another.
 *
 * When the stamps run out, the living ones are numbered afresh. That visits every line, so it is
 * done once in about 16 touches a line. */
#include "analysis/reuse/stack.h"

#include <string.h>

#include "analysis/reuse/divide.h"
#include "analysis/reuse/stamps.h"

enum {
    WORD_BITS = 6,
    GROUP_BITS = 10,
    GROUP = 1 << GROUP_BITS,
    BLOCK_BITS = 14, /* up to here nodes have 16 counters of 16 bits, and above 8 of 32 */
    MOST_WIDE_LEVELS = 6,
    FIRST_STAMP = 2 * GROUP, /* so that there is a group before, and "no stamp" is far */
};
#define MOST_STAMPS (UINT32_MAX - (1u << 16))
#define MOST_LINES (INT32_MAX - REUSE_BATCH)

typedef uint16_t narrow_node __attribute__((vector_size(32), may_alias));
typedef uint32_t wide_node __attribute__((vector_size(32), may_alias));
typedef uint16_t narrow_mask __attribute__((vector_size(32), may_alias, aligned(2)));
typedef uint32_t wide_mask __attribute__((vector_size(32), may_alias, aligned(4)));

struct dead_stamps {
    uint64_t *words;
    uint16_t *after_word, *after_group;
    uint32_t *after_wide[MOST_WIDE_LEVELS];
    uint32_t *before_group; /* only while renumbering */
    unsigned wide_levels;
};

struct reuse_stack {
    struct stamps stamps;
    struct dead_stamps dead;
    size_t dead_bytes;
    uint32_t next, capacity;
    bool is_tuned;
    struct budget *budget;
};

#define EIGHT_ONES 1, 1, 1, 1, 1, 1, 1, 1
static const _Alignas(64) uint16_t narrow_ones[64] = {EIGHT_ONES, EIGHT_ONES, EIGHT_ONES,
                                                      EIGHT_ONES};
static const _Alignas(64) uint32_t wide_ones[16] = {EIGHT_ONES};

/* Nodes with a one for each child before this one. The narrow one serves two nodes in a row. */
#define NARROW_BEFORE(child) ((const narrow_mask *)&narrow_ones[32 - (child)])
#define WIDE_BEFORE(child) ((const wide_mask *)&wide_ones[8 - (child)])

/* These add deaths to a child, and return the dead after it in its node. */
REUSE_INLINE uint32_t count_narrow(uint16_t *level, size_t child, uint16_t deaths)
{
    const uint32_t later = level[child];
    const size_t first = child & ~(size_t)15;
    *(narrow_node *)&level[first] += *NARROW_BEFORE(child - first) * deaths;
    return later;
}

REUSE_INLINE uint32_t count_wide(uint32_t *level, size_t child, uint32_t deaths)
{
    const uint32_t later = level[child];
    const size_t first = child & ~(size_t)7;
    *(wide_node *)&level[first] += *WIDE_BEFORE(child - first) * deaths;
    return later;
}

/* Adds deaths to the levels above the stamp's group. Returns the dead in later groups. */
REUSE_INLINE uint32_t count_in_group(const struct dead_stamps *dead, unsigned wide_levels,
                                     size_t stamp, uint16_t deaths)
{
    uint32_t later = count_narrow(dead->after_group, stamp >> GROUP_BITS, deaths);
#pragma GCC unroll 6
    for (unsigned l = 0; l < wide_levels; l++)
        later += count_wide(dead->after_wide[l], stamp >> (BLOCK_BITS + 3 * l), deaths);
    return later;
}

/* Returns the dead after the stamp in its word. */
REUSE_INLINE uint32_t kill_in_word(uint64_t *words, size_t stamp)
{
    uint64_t word = words[stamp >> WORD_BITS];
    words[stamp >> WORD_BITS] = word | UINT64_C(1) << stamp % 64;
    return __builtin_popcountll(word >> stamp % 64);
}

REUSE_INLINE uint32_t dead_in_group(const struct dead_stamps *dead, size_t group)
{
    return dead->after_word[group * 16] + __builtin_popcountll(dead->words[group * 16]);
}

REUSE_INLINE void look_up(struct stamps *stamps, const uint64_t *lines, size_t count,
                          uint32_t first_stamp, const int16_t *shifts, uint32_t *previous)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        previous[i] = stamps_swap(stamps, lines[i], first_stamp + i + (shifts ? shifts[i] : 0));
}

/* The near reuses before a far one have killed later stamps, which the tree does not show yet. So
 * only the far touches before it add to its distance. */
REUSE_INLINE void measure_far_in(struct dead_stamps dead, unsigned wide_levels, uint32_t *at,
                                 const uint32_t *end, uint32_t first_stamp)
{
    for (uint32_t latest = first_stamp - 1; at < end; at++, latest++) {
        const size_t stamp = *at;
        *at = __builtin_expect(stamp == 0, 0)
                  ? REUSE_COLD
                  : latest - stamp - kill_in_word(dead.words, stamp) -
                        count_narrow(dead.after_word, stamp >> WORD_BITS, 1) -
                        count_in_group(&dead, wide_levels, stamp, 1);
    }
}

/* The usual heights of the tree have loops of their own. */
REUSE_INLINE void measure_far(const struct dead_stamps *dead, uint32_t *at, const uint32_t *end,
                              uint32_t first_stamp)
{
    if (dead->wide_levels == 2)
        measure_far_in(*dead, 2, at, end, first_stamp);
    else if (dead->wide_levels == 3)
        measure_far_in(*dead, 3, at, end, first_stamp);
    else if (dead->wide_levels == 4)
        measure_far_in(*dead, 4, at, end, first_stamp);
    else
        measure_far_in(*dead, dead->wide_levels, at, end, first_stamp);
}

/* Meanwhile the two groups' nodes act as one of 32 counters. */
REUSE_INLINE void measure_near(const struct dead_stamps *dead, uint32_t *at, const uint32_t *end,
                               size_t near_start)
{
    const size_t group = near_start >> GROUP_BITS;
    const uint16_t old_before = dead_in_group(dead, group);
    const uint16_t new_before = dead_in_group(dead, group + 1);
    narrow_node *nodes = (narrow_node *)dead->after_word + group;
    narrow_node old = nodes[0] + new_before, new = nodes[1], both[2];
    uint64_t *words = dead->words + group * 16;
#pragma GCC unroll 4
    for (; at < end; at++) {
        const size_t stamp = *at & 0xffff, word = stamp >> WORD_BITS;
        both[0] = old;
        both[1] = new;
        *at = (*at >> 16) - kill_in_word(words, stamp) - ((uint16_t *)both)[word];
        old += NARROW_BEFORE(word)[0];
        new += NARROW_BEFORE(word)[1];
    }
    const uint16_t new_after = old[15];
    nodes[0] = old - new_after;
    nodes[1] = new;
    count_in_group(dead, dead->wide_levels, near_start, dead_in_group(dead, group) - old_before);
    count_in_group(dead, dead->wide_levels, near_start + GROUP, new_after - new_before);
}

/* For touches that take their stamps from one group. */
REUSE_INLINE void touch_in_group(struct reuse_stack *stack, const struct touches *touches,
                                 size_t first, size_t count, struct reuses *reuses)
{
    uint32_t previous[GROUP];
    const struct division division = {previous, touches->sites + first, count, stack->next,
                                      (stack->next & -GROUP) - GROUP};
    if (touches->shifts)
        look_up(&stack->stamps, touches->lines + first, count, stack->next, touches->shifts + first,
                previous);
    else
        look_up(&stack->stamps, touches->lines + first, count, stack->next, NULL, previous);
    struct reuse_list *near = &reuses->near, *far = &reuses->far;
    uint32_t *first_near = near->distances + near->count, *first_far = far->distances + far->count;
    reuse_divide(&division, reuses, stack->is_tuned);
    measure_far(&stack->dead, first_far, far->distances + far->count, stack->next);
    measure_near(&stack->dead, first_near, near->distances + near->count, division.near_start);
    stack->next += count;
}

REUSE_INLINE void touch(struct reuse_stack *stack, const struct touches *touches,
                        struct reuses *reuses)
{
    reuses->near.count = reuses->far.count = 0;
    for (size_t first = 0, count; first < touches->count; first += count) {
        count = GROUP - stack->next % GROUP;
        count = count < touches->count - first ? count : touches->count - first;
        touch_in_group(stack, touches, first, count, reuses);
    }
}

/* What is no stamp stays as it is, since nothing before the first stamp is dead. */
REUSE_INLINE uint32_t renumbered(const struct dead_stamps *dead, uint32_t stamp)
{
    size_t word = stamp >> WORD_BITS;
    return stamp - dead->before_group[(stamp >> GROUP_BITS) + 1] + dead->after_word[word] +
           __builtin_popcountll(dead->words[word] >> stamp % 64);
}

REUSE_INLINE void renumber(struct reuse_stack *stack)
{
    const struct dead_stamps dead = stack->dead;
    for (size_t group = 0; group <= stack->next >> GROUP_BITS; group++)
        dead.before_group[group + 1] = dead.before_group[group] + dead_in_group(&dead, group);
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

/* Takes room for an array from a block that may be yet to be allocated. */
static void *carve(void *block, size_t *used, size_t count, size_t item_size)
{
    void *array = block ? (char *)block + *used : NULL;
    *used += ((count + 2) * item_size + 63) & ~(size_t)63;
    return array;
}

/* Returns the bytes that the block must have. */
static size_t lay_out(struct dead_stamps *dead, void *block, size_t capacity)
{
    size_t used = 0;
    dead->words = carve(block, &used, (capacity + GROUP) >> WORD_BITS, sizeof(uint64_t));
    dead->after_word = carve(block, &used, (capacity + GROUP) >> WORD_BITS, sizeof(uint16_t));
    dead->after_group = carve(block, &used, capacity >> GROUP_BITS, sizeof(uint16_t));
    dead->before_group = carve(block, &used, capacity >> GROUP_BITS, sizeof(uint32_t));
    dead->wide_levels = 0;
    for (size_t last = (capacity - 1) >> BLOCK_BITS; last > 0; last /= 8)
        dead->after_wide[dead->wide_levels++] = carve(block, &used, last, sizeof(uint32_t));
    return used;
}

/* Enough stamps that renumbering takes little of the time, and no more than memory allows. */
static uint32_t capacity_for(const struct stamps *stamps)
{
    uint64_t for_time = 16 * (uint64_t)stamps_slots(stamps) + (1 << 16);
    uint64_t for_memory = 16 * (uint64_t)stamps_lines(stamps) + (1 << 24);
    uint64_t capacity = for_time < for_memory ? for_time : for_memory;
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
    stack->dead_bytes = lay_out(&stack->dead, NULL, capacity);
    lay_out(&stack->dead, budget_take(stack->budget, stack->dead_bytes), capacity);
    return stack->dead.words != NULL;
}

REUSE_INLINE bool make_room_and_touch(struct reuse_stack *stack, const struct touches *touches,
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
