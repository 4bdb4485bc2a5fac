#include "analysis/reuse/dead.h"

#define EIGHT_BEFORE(c, n)                                                                         \
    (c) > (n), (c) > (n) + 1, (c) > (n) + 2, (c) > (n) + 3, (c) > (n) + 4, (c) > (n) + 5,          \
        (c) > (n) + 6, (c) > (n) + 7
#define WIDE_BEFORE(c)                                                                             \
    {                                                                                              \
        EIGHT_BEFORE(c, 0)                                                                         \
    }
#define NARROW_BEFORE(c)                                                                           \
    {                                                                                              \
        {EIGHT_BEFORE(c, 0), EIGHT_BEFORE(c, 8)},                                                  \
        {                                                                                          \
            EIGHT_BEFORE(c, 16), EIGHT_BEFORE(c, 24)                                               \
        }                                                                                          \
    }
#define EIGHT(row, c)                                                                              \
    row(c), row((c) + 1), row((c) + 2), row((c) + 3), row((c) + 4), row((c) + 5), row((c) + 6),    \
        row((c) + 7)
const wide_node reuse_wide_before[8] = {EIGHT(WIDE_BEFORE, 0)};
const narrow_node reuse_narrow_before[32][2] = {EIGHT(NARROW_BEFORE, 0), EIGHT(NARROW_BEFORE, 8),
                                                EIGHT(NARROW_BEFORE, 16), EIGHT(NARROW_BEFORE, 24)};

/* Takes room for an array from a block that may be yet to be allocated. */
static void *carve(void *block, size_t *used, size_t count, size_t item_size)
{
    void *array = block ? (char *)block + *used : NULL;
    *used += ((count + 2) * item_size + 63) & ~(size_t)63;
    return array;
}

size_t reuse_dead_lay_out(struct dead_stamps *dead, void *block, size_t capacity)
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
