#include "base/intern.h"
#include "support.h"

enum { ROUNDS = 4000, LONGEST_KEY = 20 };

struct key {
    char bytes[LONGEST_KEY];
    size_t size;
};

/* Mostly zero bytes, so that keys repeat, or differ only in length or in one place. */
static struct key random_key(uint64_t *seed)
{
    struct key key = {.size = random_below(seed, LONGEST_KEY + 1)};
    for (size_t at = 0; at < key.size; at++)
        key.bytes[at] = random_below(seed, 6) ? 0 : -1;
    return key;
}

static int32_t naive_find(const struct key *keys, int32_t count, const struct key *key)
{
    for (int32_t at = 0; at < count; at++)
        if (keys[at].size == key->size && memcmp(keys[at].bytes, key->bytes, key->size) == 0)
            return at;
    return -1;
}

static void assert_stored(const struct intern *table, int32_t number, const struct key *key)
{
    size_t size;
    const char *stored = intern_key(table, number, &size);
    assert_int_equal(size, key->size);
    assert_memory_equal(stored, key->bytes, size);
    assert_int_equal(stored[size], 0);
    assert_int_equal((uintptr_t)stored % 8, 0);
}

TEST(agrees_with_a_linear_search)
{
    static struct key keys[ROUNDS];
    struct intern table = {0};
    int32_t count = 0;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct key key = random_key(&seed);
        int32_t number = naive_find(keys, count, &key);
        assert_int_equal(intern_find(&table, key.bytes, key.size), number);
        if (number < 0)
            keys[number = count++] = key;
        assert_int_equal(intern_add(&table, key.bytes, key.size), number);
    }
    assert_in_range(count, ROUNDS / 8, ROUNDS / 2);
    assert_int_equal(intern_count(&table), count);
    for (int32_t number = 0; number < count; number++)
        assert_stored(&table, number, &keys[number]);
    intern_free(&table);
    assert_int_equal(intern_find(&table, "", 0), -1);
}

/* This many keys are all but sure to include two with the same 32-bit hash. */
TEST(keys_with_equal_hashes_stay_apart)
{
    struct intern table = {0};
    uint64_t seed = 2;
    for (int32_t number = 0; number < 300000; number++) {
        uint32_t key[] = {random_below(&seed, UINT32_MAX), number};
        assert_int_equal(intern_add(&table, key, sizeof key), number);
    }
    intern_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_linear_search),
        cmocka_unit_test(keys_with_equal_hashes_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
