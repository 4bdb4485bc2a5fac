#include "analysis/patterns/tape.h"

enum { FIRST_CAPACITY = 64 };

bool tape_grow(struct tape *tape, struct budget *budget)
{
    uint32_t capacity = tape->capacity ? 2 * tape->capacity : FIRST_CAPACITY;
    uint8_t *bytes = budget_grow(budget, tape->bytes, tape->capacity, capacity);
    if (!bytes) {
        tape->room = 0;
        return false;
    }
    tape->bytes = bytes;
    tape->capacity = capacity;
    return true;
}

bool tape_pack(const struct tape *tape, struct packed *runs)
{
    for (uint32_t at = 0; at < tape->size;) {
        uint32_t width = tape->bytes[at] & 0xf, count = tape->bytes[at] >> 4;
        uint64_t stored;
        memcpy(&stored, tape->bytes + at + 1, sizeof stored);
        at += 1 + width;
        if (!count) {
            memcpy(&count, tape->bytes + at, sizeof count);
            at += sizeof count;
        }
        if (!packed_add(runs, le64toh(stored) & UINT64_MAX >> (64 - 8 * width)) ||
            !packed_add(runs, count))
            return false;
    }
    return true;
}

void tape_free(struct tape *tape, struct budget *budget)
{
    budget_give_back(budget, tape->bytes, tape->capacity);
    *tape = (struct tape){0};
}
