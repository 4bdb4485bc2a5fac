#include "../base/support.h"
#include "analysis/counts.h"

enum { BATCHES = 40, MOST_ENTRIES = 50 };

struct entry {
    int32_t meaning;
    uint64_t amount;
};

/* Of any length in bits, and often all ones, where a packed number grows by a byte. */
static uint64_t random_number(uint64_t *seed, unsigned bits)
{
    uint64_t value = random_below(seed, 3) ? *seed : UINT64_MAX;
    return value >> (63 - random_below(seed, bits));
}

static void assert_batch(const struct counts *counts, size_t batch, const struct entry *entries,
                         size_t count)
{
    struct batch_reader reader = batch_read(counts, &counts->batches.items[batch]);
    for (size_t i = 0; i < count; i++) {
        assert_true(batch_next(&reader));
        assert_int_equal(reader.meaning, entries[i].meaning);
        assert_int_equal(reader.amount, entries[i].amount);
    }
    assert_false(batch_next(&reader));
}

TEST(batches_read_back_as_written_also_after_truncation)
{
    static struct entry entries[BATCHES][MOST_ENTRIES];
    size_t sizes[BATCHES];
    struct counts counts = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        size_t kept = round % 10 ? random_below(&seed, BATCHES) : 0;
        counts_truncate(&counts, kept);
        for (size_t batch = kept; batch < BATCHES; batch++) {
            assert_true(counts_begin_batch(&counts, 0, PROFILE_NONE, false));
            sizes[batch] = random_below(&seed, MOST_ENTRIES);
            for (struct entry *at = entries[batch]; at < entries[batch] + sizes[batch]; at++) {
                at->meaning = (int32_t)random_number(&seed, 31);
                at->amount = random_number(&seed, 64);
                assert_true(counts_add(&counts, at->meaning, at->amount));
            }
        }
        for (size_t batch = 0; batch < BATCHES; batch++)
            assert_batch(&counts, batch, entries[batch], sizes[batch]);
    }
    counts_free(&counts);
}

TEST(a_small_count_of_the_next_meaning_takes_two_bytes)
{
    struct counts counts = {0};
    assert_true(counts_begin_batch(&counts, 0, PROFILE_NONE, false));
    for (int32_t meaning = 0; meaning < 1000; meaning++)
        assert_true(counts_add(&counts, meaning, 127));
    assert_int_equal(counts.packed.count, 2 * 1000);
    counts_free(&counts);
}

TEST(a_meaning_is_its_fields_and_its_bytes)
{
    struct counts counts = {0};
    struct meaning block = {.place = {1, 0x1000}, .block = NO_MEANING, .size = 2};
    assert_int_equal(counts_define(&counts, block, "ab"), 0);
    assert_int_equal(counts_define(&counts, block, "ac"), 1);
    assert_int_equal(counts_define(&counts, block, "ab"), 0);
    block.place.module = 2;
    assert_int_equal(counts_define(&counts, block, "ab"), 2);
    assert_memory_equal(meaning_bytes(counts_meaning(&counts, 1)), "ac", 2);
    block.size = UINT32_MAX;
    assert_int_equal(counts_define(&counts, block, "ab"), -1);
    counts_free(&counts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_read_back_as_written_also_after_truncation),
        cmocka_unit_test(a_small_count_of_the_next_meaning_takes_two_bytes),
        cmocka_unit_test(a_meaning_is_its_fields_and_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
