#include <zstd.h>

#include "../base/support.h"
#include "profile/packed.h"

static struct error error;

static uint64_t random_value(uint64_t *seed)
{
    uint64_t value =
        (uint64_t)random_below(seed, UINT32_MAX) << 32 | random_below(seed, UINT32_MAX);
    return value >> random_below(seed, 64);
}

TEST(values_come_back_across_chunks_and_snapshots)
{
    enum { COUNT = 100000 };
    struct packed series = {0};
    struct blob blob;
    uint64_t seed = 1;
    for (int at = 0; at < COUNT; at++) {
        assert_true(packed_add(&series, random_value(&seed)));
        assert_true(at % 40000 || packed_blob(&series, &blob));
    }
    assert_true(packed_blob(&series, &blob));
    packed_values values = {0};
    assert_int_equal(packed_unpack(blob, COUNT, &values, &error), 0);
    assert_int_equal(values.count, COUNT);
    seed = 1;
    ARRAY_EACH (value, &values)
        assert_int_equal(*value, random_value(&seed));
    assert_int_equal(packed_unpack(blob, COUNT - 1, &values, &error), -1);
    assert_string_equal(error.message, "a compressed series is damaged: it has too many values");
    array_free(&values);
    packed_free(&series);
}

TEST(the_bytes_are_as_documented)
{
    const int64_t values[] = {0, -1, 1, -65, INT64_MIN};
    const char expected[] = "\x00\x01\x02\x81\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    struct packed series = {0};
    struct blob blob;
    for (size_t at = 0; at < LENGTH_OF(values); at++)
        assert_true(packed_add_signed(&series, values[at]));
    assert_true(packed_blob(&series, &blob));
    char plain[64];
    assert_int_equal(ZSTD_decompress(plain, sizeof plain, blob.bytes, blob.size),
                     sizeof expected - 1);
    assert_memory_equal(plain, expected, sizeof expected - 1);

    struct packed_reader reader = packed_read(blob, LENGTH_OF(values));
    int64_t value;
    for (size_t at = 0; at < LENGTH_OF(values); at++) {
        assert_int_equal(packed_next_signed(&reader, &value, &error), 1);
        assert_int_equal(value, values[at]);
    }
    assert_int_equal(packed_next_signed(&reader, &value, &error), 0);
    packed_reader_free(&reader);
    packed_free(&series);
}

static int unpack_frame_of(const void *plain, size_t size, size_t bytes_cut)
{
    char frame[256];
    size_t frame_size = ZSTD_compress(frame, sizeof frame, plain, size, 1);
    assert_false(ZSTD_isError(frame_size));
    packed_values values = {0};
    int result =
        packed_unpack((struct blob){frame, frame_size - bytes_cut}, UINT64_MAX, &values, &error);
    array_free(&values);
    return result;
}

TEST(damage_is_refused)
{
    static const char zeros[PACKED_CHUNK_BYTES + 1];
    assert_int_equal(unpack_frame_of(zeros, PACKED_CHUNK_BYTES, 0), 0);
    assert_int_equal(unpack_frame_of(zeros, PACKED_CHUNK_BYTES + 1, 0), -1);
    assert_int_equal(unpack_frame_of(zeros, 100, 1), -1);
    assert_int_equal(unpack_frame_of("\x01\x80", 2, 0), -1);
    assert_int_equal(unpack_frame_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10, 0), -1);
    packed_values values = {0};
    assert_int_equal(packed_unpack((struct blob){"no frame", 8}, 10, &values, &error), -1);
    assert_int_equal(packed_unpack((struct blob){0}, 0, &values, &error), 0);
    assert_int_equal(values.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_across_chunks_and_snapshots),
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
