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
#define MOST_LINES (3u << 30)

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

REUSE_INLINE void count_narrow(uint16_t *level, size_t child, uint16_t deaths)
{
    *(narrow_node *)&level[child & ~(size_t)15] += *NARROW_BEFORE(child % 16) * deaths;
}

/* Adds deaths to the levels above the stamp's group. Returns the dead in later groups. */
REUSE_INLINE uint32_t count_in_group(const struct dead_stamps *dead, size_t stamp, uint16_t deaths)
{
    uint32_t later = dead->after_group[stamp >> GROUP_BITS];
    count_narrow(dead->after_group, stamp >> GROUP_BITS, deaths);
    size_t child = stamp >> BLOCK_BITS;
#pragma GCC unroll 6
    for (unsigned l = 0; l < dead->wide_levels; l++, child /= 8) {
        uint32_t *level = dead->after_wide[l];
        later += level[child];
        *(wide_node *)&level[child & ~(size_t)7] += *WIDE_BEFORE(child % 8) * (uint32_t)deaths;
    }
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

/* Touches that take their stamps from one group. Until they are measured, the reuses hold the
 * previous stamps in place of distances. */
struct segment {
    uint32_t first, end; /* indices of touches */
    uint32_t origin;     /* the stamp for index 0 */
    uint32_t near_start; /* the first stamp of the group before */
    struct reuse *near, *near_end, *far, *far_end;
};

REUSE_INLINE void look_up(struct stamps *stamps, const uint64_t *lines, const int16_t *shifts,
                          struct segment *segment)
{
    struct reuse *near = segment->near, *far = segment->far;
    size_t far_count = 0;
    for (size_t i = segment->first; i < segment->end; i++) {
        uint32_t stamp = segment->origin + i + (shifts ? shifts[i] : 0);
        struct reuse reuse = {stamps_swap(stamps, lines[i], stamp), i};
        near[i - segment->first - far_count] = far[far_count] = reuse;
        far_count += reuse.distance < segment->near_start;
    }
    segment->near_end = near + (segment->end - segment->first - far_count);
    segment->far_end = far + far_count;
}

/* The near reuses before a far one have killed later stamps, which the tree does not show yet. So
 * only the far touches before it add to its distance. */
REUSE_INLINE void measure_far(struct dead_stamps dead, const struct segment *segment)
{
    uint32_t latest = segment->origin + segment->first - 1;
    for (struct reuse *reuse = segment->far; reuse < segment->far_end; reuse++, latest++) {
        size_t stamp = reuse->distance;
        if (stamp == 0) {
            reuse->distance = REUSE_COLD;
            continue;
        }
        uint32_t later = kill_in_word(dead.words, stamp) + dead.after_word[stamp >> WORD_BITS];
        count_narrow(dead.after_word, stamp >> WORD_BITS, 1);
        reuse->distance = latest - stamp - later - count_in_group(&dead, stamp, 1);
    }
}

REUSE_INLINE void measure_near(const struct dead_stamps *dead, const struct segment *segment)
{
    const size_t group = segment->near_start >> GROUP_BITS;
    const uint16_t old_before = dead_in_group(dead, group),
                   new_before = dead_in_group(dead, group + 1);
    narrow_node *nodes = (narrow_node *)dead->after_word + group;
    narrow_node old = nodes[0] + new_before, new = nodes[1];
    uint64_t *words = dead->words + group * 16;
    for (struct reuse *reuse = segment->near; reuse < segment->near_end; reuse++) {
        size_t stamp = reuse->distance - segment->near_start, word = stamp >> WORD_BITS;
        nodes[0] = old;
        nodes[1] = new;
        uint32_t later = kill_in_word(words, stamp) + ((uint16_t *)nodes)[word];
        reuse->distance = segment->origin - 1 + reuse->touch - reuse->distance - later;
        old += NARROW_BEFORE(word)[0];
        new += NARROW_BEFORE(word)[1];
    }
    nodes[0] = old - old[15];
    nodes[1] = new;
    count_in_group(dead, segment->near_start, dead_in_group(dead, group) - old_before);
    count_in_group(dead, segment->near_start + GROUP, old[15] - new_before);
}

REUSE_INLINE void touch(struct reuse_stack *stack, const struct touches *touches,
                        struct reuses *reuses)
{
    struct segment segment = {
        .origin = stack->next, .near_end = reuses->near, .far_end = reuses->far};
    for (; segment.end < touches->count; segment.first = segment.end) {
        uint32_t group_start = (segment.origin + segment.first) & -GROUP;
        segment.near_start = group_start - GROUP;
        segment.end = group_start + GROUP - segment.origin;
        if (segment.end > touches->count)
            segment.end = touches->count;
        segment.near = segment.near_end;
        segment.far = segment.far_end;
        if (touches->shifts)
            look_up(&stack->stamps, touches->lines, touches->shifts, &segment);
        else
            look_up(&stack->stamps, touches->lines, NULL, &segment);
        measure_far(stack->dead, &segment);
        measure_near(&stack->dead, &segment);
    }
    stack->next += touches->count;
    reuses->near_count = segment.near_end - reuses->near;
    reuses->far_count = segment.far_end - reuses->far;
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
        if (stack->next > MOST_LINES || !clear_dead(stack))
            return false;
    }
    touch(stack, touches, reuses);
    return !stack->stamps.has_failed;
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
