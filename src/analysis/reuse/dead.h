/* A set of dead stamps, which tells how many of them come after any stamp.
 *
 * Stamps are bits in words, under a tree of counters. A node holds, for each of its children, how
 * many are dead in the children after it. To count is then one load a level, and to kill a stamp
 * one vector addition a level, with no branch. Sixteen words make a group and sixteen groups a
 * block, with counters of 16 bits. The wide levels above have eight counters of 32 bits to a node.
 */
#pragma once

#include "analysis/reuse/stack.h"

enum { WORD_BITS = 6, GROUP_BITS = 10, GROUP = 1 << GROUP_BITS, BLOCK_BITS = 14 };
enum { MOST_WIDE_LEVELS = 6 };
_Static_assert((int)GROUP == (int)REUSE_GROUP, "near touches are those of two groups");

typedef uint16_t narrow_node __attribute__((vector_size(32), may_alias));
typedef uint32_t wide_node __attribute__((vector_size(32), may_alias));

struct dead_stamps {
    uint64_t *words;
    uint16_t *after_word, *after_group;
    uint32_t *after_wide[MOST_WIDE_LEVELS];
    uint32_t *before_group; /* only while renumbering */
    unsigned wide_levels;
};

/* For each child, a node with ones for the children before it. The narrow ones come in pairs, for
 * two nodes in a row. */
extern const wide_node reuse_wide_before[8] __attribute__((visibility("hidden")));
extern const narrow_node reuse_narrow_before[32][2] __attribute__((visibility("hidden")));

/* Places the arrays for so many stamps in a block, which may be NULL, and returns its size. */
size_t reuse_dead_lay_out(struct dead_stamps *dead, void *block, size_t capacity);

/* These add deaths to a child, and return the dead after it in its node. */
ALWAYS_INLINE uint32_t count_narrow(uint16_t *level, size_t child, uint16_t deaths)
{
    const uint32_t later = level[child];
    ((narrow_node *)level)[child / 16] += reuse_narrow_before[child % 16][0] * deaths;
    return later;
}

ALWAYS_INLINE uint32_t count_wide(uint32_t *level, size_t child, uint32_t deaths)
{
    const uint32_t later = level[child];
    ((wide_node *)level)[child / 8] += reuse_wide_before[child % 8] * deaths;
    return later;
}

/* These add deaths to the levels above the stamp's block or group, and return the dead in later
 * ones. */
ALWAYS_INLINE uint32_t count_in_block(const struct dead_stamps *dead, unsigned wide_levels,
                                      size_t stamp, uint32_t deaths)
{
    uint32_t later = 0;
#pragma GCC unroll 6
    for (unsigned l = 0; l < wide_levels; l++)
        later += count_wide(dead->after_wide[l], stamp >> (BLOCK_BITS + 3 * l), deaths);
    return later;
}

ALWAYS_INLINE uint32_t count_in_group(const struct dead_stamps *dead, unsigned wide_levels,
                                      size_t stamp, uint16_t deaths)
{
    return count_narrow(dead->after_group, stamp >> GROUP_BITS, deaths) +
           count_in_block(dead, wide_levels, stamp, deaths);
}

/* Returns the dead after the stamp in its word. */
ALWAYS_INLINE uint32_t kill_in_word(uint64_t *words, size_t stamp)
{
    uint64_t word = words[stamp >> WORD_BITS];
    words[stamp >> WORD_BITS] = word | UINT64_C(1) << stamp % 64;
    return __builtin_popcountll(word >> stamp % 64);
}

ALWAYS_INLINE uint32_t dead_in_group(const struct dead_stamps *dead, size_t group)
{
    return dead->after_word[group * 16] + __builtin_popcountll(dead->words[group * 16]);
}

/* Kills the stamps that have bits in `count` masks, from `first` on, within one group. */
ALWAYS_INLINE void kill_marked(const struct dead_stamps *dead, size_t first, const uint32_t *bits,
                               size_t count)
{
    const uint32_t before = dead_in_group(dead, first >> GROUP_BITS);
    for (size_t i = 0, stamp = first; i < count; i++, stamp += 32) {
        dead->words[stamp >> WORD_BITS] |= (uint64_t)bits[i] << stamp % 64;
        dead->words[(stamp >> WORD_BITS) + 1] |= (uint64_t)bits[i] >> 1 >> (63 - stamp % 64);
    }
    uint32_t later = 0;
    for (size_t word = (first | (GROUP - 1)) >> WORD_BITS, n = 0; n < 16; n++, word--) {
        dead->after_word[word] = later;
        later += __builtin_popcountll(dead->words[word]);
    }
    count_in_group(dead, dead->wide_levels, first, later - before);
}

/* Makes renumbered() work for the stamps up to `last`. */
ALWAYS_INLINE void sum_groups(const struct dead_stamps *dead, size_t last)
{
    for (size_t group = 0; group <= last >> GROUP_BITS; group++)
        dead->before_group[group + 1] = dead->before_group[group] + dead_in_group(dead, group);
}

/* The stamp, less the dead ones before it. */
ALWAYS_INLINE uint32_t renumbered(const struct dead_stamps *dead, uint32_t stamp)
{
    size_t word = stamp >> WORD_BITS;
    return stamp - dead->before_group[(stamp >> GROUP_BITS) + 1] + dead->after_word[word] +
           __builtin_popcountll(dead->words[word] >> stamp % 64);
}
