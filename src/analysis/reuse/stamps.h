/* For every line, the stamp of its last touch, or 0.
 *
 * Stamps lie in leaves, which are arrays for 512 neighbouring lines. Leaves are fast, but wasteful
 * if few of their lines are touched. So they are rationed, to 8 MiB and 16 bytes for each line that
 * they hold. A line that gets no leaf is a stray, and moves in when it is touched and has one. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/reuse/strays.h"

enum { STAMP_LEAF_BITS = 9, STAMP_LEAF = 1 << STAMP_LEAF_BITS, STAMP_RECENT_BITS = 10 };

struct stamps {
    /* Leaves that were used lately, which can be found without probing. */
    uint64_t recent_numbers[1 << STAMP_RECENT_BITS];
    uintptr_t
        recent_origins[1 << STAMP_RECENT_BITS]; /* where line 0 would be, if the leaf reached it */

    struct address_map map;
    size_t lines_in_leaves;
    struct strays strays;
    size_t surprises; /* lines whose leaves were not recent, since reuse_stamps_foresee() */
    bool has_failed;  /* memory ran out, and a stamp was lost */
};

/* `stamps` must start as zeros. */
void reuse_stamps_init(struct stamps *stamps, struct budget *budget);
void reuse_stamps_free(struct stamps *stamps);
/* Prefetches the stamps of the lines to come, if the last ones were scattered widely. */
void reuse_stamps_foresee(struct stamps *stamps, const uint64_t *lines, size_t count);
/* The rare part of stamps_swap(). */
uint32_t reuse_stamps_swap_slowly(struct stamps *stamps, uint64_t line, uint32_t stamp);

/* Arrays often lie a power of two apart, so the low bits alone will not do. */
static inline size_t stamps_recent_place(uint64_t leaf_number)
{
    return (leaf_number + (leaf_number >> 8)) % (1 << STAMP_RECENT_BITS);
}

/* Gives the line a stamp, and returns the one it had. */
static inline uint32_t stamps_swap(struct stamps *stamps, uint64_t line, uint32_t stamp)
{
    const uint64_t number = line >> STAMP_LEAF_BITS, recent = stamps_recent_place(number);
    if (__builtin_expect(stamps->recent_numbers[recent] == number, 1)) {
        uint32_t *slot = (uint32_t *)(stamps->recent_origins[recent] + line * sizeof *slot);
        const uint32_t previous = *slot;
        if (__builtin_expect(previous != 0, 1)) {
            *slot = stamp;
            return previous;
        }
    }
    return reuse_stamps_swap_slowly(stamps, line, stamp);
}

static inline size_t stamps_lines(const struct stamps *stamps)
{
    return stamps->lines_in_leaves + stamps->strays.count;
}

/* About how many places a walk over all stamps visits. */
static inline size_t stamps_slots(const struct stamps *stamps)
{
    return stamps->map.leaf_count * STAMP_LEAF + stamps->strays.count;
}
