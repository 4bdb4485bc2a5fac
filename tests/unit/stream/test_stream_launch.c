#include "../base/support.h"
#include "stream/launch.h"

TEST(any_launch_comes_back_from_its_text)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct launch launch, decoded;
        unsigned char *bytes = (unsigned char *)&launch;
        char text[LAUNCH_TEXT_BYTES];
        for (size_t i = 0; i < sizeof launch; i++)
            bytes[i] = random_below(&seed, 256);
        launch_encode(&launch, text);
        assert_true(launch_decode(text, &decoded));
        assert_memory_equal(&decoded, &launch, sizeof launch);
    }
}

TEST(other_text_is_refused)
{
    struct launch launch = {0};
    char text[LAUNCH_TEXT_BYTES + 1] = "";
    for (size_t at = 0; at < LAUNCH_TEXT_BYTES - 1; at++) {
        launch_encode(&launch, text);
        text[at] = 'g';
        assert_false(launch_decode(text, &launch));
        text[at] = '\0';
        assert_false(launch_decode(text, &launch));
    }
    launch_encode(&launch, text);
    text[LAUNCH_TEXT_BYTES - 1] = '0';
    assert_false(launch_decode(text, &launch));
}

TEST(a_disguise_hides_the_name_keeps_the_length_and_comes_off)
{
    for (int first = 0; first < 256; first++) {
        const char original[] = {(char)first, '=', '1', '\0'};
        char variable[sizeof original];
        memcpy(variable, original, sizeof original);
        launch_toggle_disguise(variable);
        assert_int_equal(strlen(variable), strlen(original));
        if (first > 0 && first < 128)
            assert_string_not_equal(variable, original);
        launch_toggle_disguise(variable);
        assert_memory_equal(variable, original, sizeof original);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_launch_comes_back_from_its_text),
        cmocka_unit_test(other_text_is_refused),
        cmocka_unit_test(a_disguise_hides_the_name_keeps_the_length_and_comes_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
