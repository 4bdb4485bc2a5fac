#include "fixture.h"

static struct symbols_data data_at(const struct fixture *fixture, uint64_t address)
{
    struct symbols_data data;
    struct error error;
    assert_int_equal(symbols_data_at(fixture->symbols, address, &data, &error), 0);
    assert_true(data.start <= address && address < data.end);
    return data;
}

static void assert_variable(const struct fixture *fixture, uint64_t address, const char *name,
                            uint64_t size)
{
    struct symbols_data data = data_at(fixture, address);
    assert_true(data.is_variable);
    assert_string_equal(data.name, name);
    assert_int_equal(data.size, size);
}

static void variables_have_readable_names(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("variables");
    assert_variable(&fixture, address_in("variables", "*constants*") + 31, "physics::constants",
                    32);
    assert_variable(&fixture, address_in("variables", "*calls"), "text()::calls", 4);
    fixture_close(&fixture);
}

static void the_innermost_and_plainest_symbol_wins(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("variables");
    uint64_t outer = address_in("variables", "outer");
    assert_variable(&fixture, outer + 15, "outer", 64);
    assert_variable(&fixture, outer + 16, "inner", 8);
    assert_variable(&fixture, outer + 24, "outer", 64);
    assert_int_equal(data_at(&fixture, outer).end, outer + 16);
    assert_int_equal(data_at(&fixture, outer + 24).address, outer);
    fixture_close(&fixture);
}

static void sections_stand_in(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("variables_stripped");
    struct symbols_data data = data_at(&fixture, address_in("variables", "outer"));
    assert_false(data.is_variable);
    assert_string_equal(data.name, ".data");
    assert_string_equal(data_at(&fixture, address_in("variables", "*calls")).name, ".bss");
    assert_null(data_at(&fixture, 0).name);
    uint64_t start, end;
    assert_true(symbols_extent(fixture.symbols, &start, &end));
    assert_int_equal(end, address_in("variables", "_end"));
    fixture_close(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_have_readable_names),
        cmocka_unit_test(the_innermost_and_plainest_symbol_wins),
        cmocka_unit_test(sections_stand_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
