#include "base/array.h"
#include "support.h"

static int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

TEST(an_empty_array_can_be_walked_sorted_and_freed)
{
    ARRAY(int) array = {0};
    array_sort(&array, compare_ints);
    ARRAY_EACH (item, &array)
        fail();
    assert_non_null(array_extend(&array, 0));
    assert_int_equal(array.count, 0);
    array_free(&array);
    assert_null(array.items);
}

TEST(items_survive_growth_and_sort)
{
    ARRAY(int) array = {0};
    for (int value = 999; value >= 0; value--)
        assert_true(array_push(&array, value));
    array_sort(&array, compare_ints);
    int expected = 0;
    ARRAY_EACH (item, &array)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 1000);
    array_free(&array);
}

TEST(reused_room_is_zeroed)
{
    ARRAY(int) array = {0};
    assert_true(array_push(&array, 7) && array_push(&array, 8));
    array.count = 1;
    assert_non_null(array_extend(&array, 100));
    int expected[101] = {7};
    assert_int_equal(array.count, 101);
    assert_memory_equal(array.items, expected, sizeof expected);
    array_free(&array);
}

TEST(an_overflowing_count_leaves_the_array_alone)
{
    ARRAY(int) array = {0};
    assert_true(array_push(&array, 7));
    assert_null(array_extend(&array, SIZE_MAX));
    assert_int_equal(array.count, 1);
    assert_memory_equal(array.items, &(int){7}, sizeof(int));
    array_free(&array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_array_can_be_walked_sorted_and_freed),
        cmocka_unit_test(items_survive_growth_and_sort),
        cmocka_unit_test(reused_room_is_zeroed),
        cmocka_unit_test(an_overflowing_count_leaves_the_array_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
