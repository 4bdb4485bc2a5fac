/* The quick way to count. Looking up and adding are separate passes, so that each has many cache
 * misses under way at once. */
#include "analysis/footprint/byte_counts.h"

static inline void plan(struct byte_counts *counts, const struct access_batch *batch, size_t i,
                        struct raises *raises)
{
    uint64_t page = batch->addresses[i] >> SHEET_BITS, owner = batch->owners[batch->sites[i]];
    const struct sheet_hint *hint = sheet_hint_for(counts, owner, page);
    uint32_t offset = batch->addresses[i] % SHEET_BYTES, size = batch->shapes[i] & SIZE_OR_HOLES;
    uint32_t shift = hint->sheet & HINT_SHIFT_MASK, first = offset >> shift, count = size >> shift;
    if (hint->tag == SHEET_TAG(owner, page) && !((offset | size) & ((1u << shift) - 1)) &&
        first % 8 + count <= 8) {
        raises->words[i] = hint->sheet - shift + (first & -8);
        raises->addends[i] = ones_in_word(first, count);
    } else {
        raises->words[i] = (uintptr_t)&raises->nothing;
        raises->addends[i] = CARRY_BITS;
    }
}

size_t byte_counts_add_simple(struct byte_counts *counts, struct access_batch batch, bool is_tuned,
                              uint32_t left[RAISE_BATCH])
{
    struct raises raises;
    size_t planned = 0, left_count = 0;
    raises.nothing = 0;
#ifdef __x86_64__
    if (is_tuned)
        planned = byte_counts_plan_avx2(counts, batch, &raises);
#else
    (void)is_tuned;
#endif
    for (size_t i = planned; i < batch.count; i++)
        plan(counts, &batch, i, &raises);
#pragma GCC unroll 4
    for (size_t i = 0; i < batch.count; i++) {
        uint64_t *word = (uint64_t *)raises.words[i], sum = *word + raises.addends[i];
        if (__builtin_expect((sum & CARRY_BITS) != 0, 0))
            left[left_count++] = i;
        else
            *word = sum;
    }
    return left_count;
}
