#include <errno.h>

#include "base/error.h"
#include "support.h"

TEST(the_cause_follows_the_message)
{
    struct error error;
    assert_int_equal(error_system(&error, ENOENT, "cannot open '%s'", "a"), -1);
    assert_string_equal(error.message, "cannot open 'a': No such file or directory");
}

TEST(control_characters_are_replaced)
{
    struct error error;
    assert_int_equal(error_set(&error, "%s", "a\nb\033[0m\177é"), -1);
    assert_string_equal(error.message, "a?b?[0m?é");
}

TEST(a_long_message_is_cut)
{
    struct error error;
    error_format(&error, ENOENT, "%5000s", "a");
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cause_follows_the_message),
        cmocka_unit_test(control_characters_are_replaced),
        cmocka_unit_test(a_long_message_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
