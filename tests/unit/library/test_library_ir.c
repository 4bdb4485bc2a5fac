/* The library on a stored IR-level profile. tests/system/test_ir_count.py derives the counts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sonde/sonde.h>

static void values_are_looked_up(void **state)
{
    (void)state;
    struct sonde_profile *profile;
    const char *level;
    int64_t value;
    assert_int_equal(sonde_profile_open(SAMPLES "/rules-format-3.sonde", &profile), SONDE_OK);
    assert_int_equal(sonde_profile_text(profile, "level", &level), SONDE_OK);
    assert_string_equal(level, "ir");
    assert_int_equal(sonde_profile_integer(profile, "totals.flops", &value), SONDE_OK);
    assert_int_equal(value, 10 + 4 + 2 + 22 + 2 + 1);
    assert_int_equal(sonde_profile_integer(profile, "terminators.switch", &value), SONDE_OK);
    assert_int_equal(value, 10);
    sonde_profile_close(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_looked_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
