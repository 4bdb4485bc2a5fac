/* The report's histogram: its median and MAD, and what it refuses. */
#include "kit/kit.h"
#include "profile/packed.h"
#include "report/reuse/histogram.h"

static int add_row(struct histogram *histogram, uint64_t first, uint64_t step,
                   const uint64_t *counts, size_t count, uint64_t surplus)
{
    struct reuse_distances row = {.first = first, .step = step, .touches = surplus};
    struct packed series = {0};
    for (size_t i = 0; i < count; i++) {
        assert_true(packed_add(&series, counts[i]));
        row.touches += counts[i];
    }
    assert_true(packed_blob(&series, &row.counts));
    struct error error;
    int result = histogram_add(histogram, &row, &error);
    packed_free(&series);
    return result;
}

static void assert_median(const struct histogram *histogram, uint64_t cold, uint64_t median,
                          uint64_t deviation)
{
    uint64_t found[2];
    assert_true(histogram_median(histogram, cold, &found[0], &found[1]));
    assert_int_equal(found[0], median);
    assert_int_equal(found[1], deviation);
}

static void first_touches_are_infinitely_far(void **state)
{
    (void)state;
    struct histogram histogram = {0};
    uint64_t unused;
    assert_false(histogram_median(&histogram, 0, &unused, &unused));
    assert_int_equal(add_row(&histogram, 5, 2, (uint64_t[]){1, 1, 1}, 3, 0), 0);
    assert_median(&histogram, 0, 7, 2);
    assert_median(&histogram, 1, 9, 4);
    assert_false(histogram_median(&histogram, 3, &unused, &unused));
    assert_false(histogram_median(&histogram, 1000, &unused, &unused));
    histogram_free(&histogram);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void add_random_row(struct histogram *histogram, packed_values *all, uint64_t *random)
{
    uint64_t counts[40], first = kit_below(random, 3) * 4090 + kit_below(random, 10);
    const uint64_t step = kit_below(random, 3) ? 1 : 32;
    for (size_t i = 0; i < LENGTH_OF(counts); i++) {
        counts[i] = kit_below(random, 4);
        for (size_t n = 0; n < counts[i]; n++)
            assert_true(array_push(all, (first + i) * step));
    }
    assert_int_equal(add_row(histogram, first * step, step, counts, LENGTH_OF(counts), 0), 0);
}

static void assert_lists(const struct histogram *histogram, const packed_values *sorted)
{
    histogram_entries entries = {0};
    assert_true(histogram_list(histogram, &entries));
    size_t at = 0;
    ARRAY_EACH (entry, &entries) {
        assert_true(entry == entries.items || entry[-1].distance < entry->distance);
        for (size_t n = 0; n < entry->touches; n++)
            assert_int_equal(sorted->items[at++], entry->distance);
    }
    assert_int_equal(at, sorted->count);
    array_free(&entries);
}

static void overlapping_rows_agree_with_a_sorted_list(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct histogram histogram = {0};
        packed_values all = {0};
        uint64_t random = seed;
        for (size_t rows = 1 + seed % 6; rows > 0; rows--)
            add_random_row(&histogram, &all, &random);
        array_sort(&all, compare_numbers);
        assert_lists(&histogram, &all);
        const uint64_t cold = kit_below(&random, all.count), middle = (all.count + cold) / 2;
        const uint64_t median = all.items[middle];
        ARRAY_EACH (value, &all)
            *value = *value > median ? *value - median : median - *value;
        array_sort(&all, compare_numbers);
        assert_median(&histogram, cold, median, all.items[middle]);
        array_free(&all);
        histogram_free(&histogram);
    }
}

static void damaged_rows_are_refused(void **state)
{
    (void)state;
    struct histogram histogram = {0};
    assert_int_equal(add_row(&histogram, 0, 1, (uint64_t[]){1, 2}, 2, 1), -1);
    assert_int_equal(add_row(&histogram, 0, 1, (uint64_t[]){UINT64_MAX, 2}, 2, 0), -1);
    assert_int_equal(add_row(&histogram, 0, 1, (uint64_t[]){INT64_MAX}, 1, 0), -1);
    histogram_free(&histogram);
    uint64_t buckets[REUSE_BUCKETS];
    assert_false(reuse_buckets_decode((struct blob){"", 0}, buckets));
    assert_false(reuse_buckets_decode((struct blob){"\x01\x80", 2}, buckets));
    assert_false(reuse_buckets_decode((struct blob){(char[41]){0}, 41}, buckets));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_touches_are_infinitely_far),
        cmocka_unit_test(overlapping_rows_agree_with_a_sorted_list),
        cmocka_unit_test(damaged_rows_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
