#include "../base/support.h"
#include "analysis/address_map.h"
#include "base/intern.h"

/* Near 0, near 2^64, in one dense run, or anywhere. */
static uint64_t random_key(uint64_t *seed)
{
    uint64_t small = random_below(seed, 3000), high = random_below(seed, UINT32_MAX);
    const uint64_t keys[] = {small, ~small, (UINT64_C(1) << 40) + small * 50, high << 32 | small};
    return keys[random_below(seed, LENGTH_OF(keys))];
}

TEST(items_start_as_zeros_and_keep_their_values)
{
    for (unsigned leaf_bits = 1; leaf_bits <= 7; leaf_bits += 3) {
        struct budget budget = {.limit = SIZE_MAX};
        struct address_map map;
        struct intern twin = {0};
        address_map_init(&map, &budget, sizeof(uint32_t), leaf_bits);
        assert_null(address_map_find(&map, 0));
        for (uint64_t seed = leaf_bits, i = 0; i < 20000; i++) {
            uint64_t key = random_key(&seed);
            uint32_t *item = address_map_get(&map, key);
            assert_ptr_equal(item, address_map_find(&map, key));
            assert_int_equal(*item, intern_find(&twin, &key, sizeof key) + 1);
            *item = intern_add(&twin, &key, sizeof key) + 1;
        }
        struct address_leaf *leaves = address_map_sorted_leaves(&map);
        size_t used = 0;
        for (size_t i = 0; i < map.leaf_count; i++) {
            assert_true(i == 0 || leaves[i - 1].first_key < leaves[i].first_key);
            assert_ptr_equal(leaves[i].items, address_map_find(&map, leaves[i].first_key));
            for (size_t at = 0; at <= map.key_mask; at++)
                used += ((const uint32_t *)leaves[i].items)[at] != 0;
        }
        assert_int_equal(used, intern_count(&twin));
        free(leaves);
        intern_free(&twin);
        address_map_free(&map);
        assert_int_equal(budget.used, 0);
    }
}

TEST(a_map_that_cannot_grow_keeps_what_it_has)
{
    for (size_t limit = 0; limit < 200000; limit += 3000) {
        struct budget budget = {.limit = limit};
        struct address_map map;
        address_map_init(&map, &budget, sizeof(uint64_t), 2);
        uint64_t count = 0;
        for (uint64_t *item; (item = address_map_get(&map, count * 4)); count++)
            *item = count;
        assert_int_equal(map.leaf_count, count);
        assert_null(address_map_find(&map, count * 4));
        for (uint64_t i = 0; i < count; i++)
            assert_int_equal(*(const uint64_t *)address_map_find(&map, i * 4), i);
        address_map_free(&map);
        assert_int_equal(budget.used, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_start_as_zeros_and_keep_their_values),
        cmocka_unit_test(a_map_that_cannot_grow_keeps_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
