#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

static void hand_placed_symbols_fold_as_their_names_say(void **state)
{
    (void)state;
    static const struct {
        uint64_t start, function;
        const char *name;
        enum symbols_part part;
    } pieces[] = {
        {0x10000, 0x10000, "_start", SYMBOLS_WHOLE},
        {0x10010, 0x10010, "leaf", SYMBOLS_WHOLE},
        {0x10020, 0x10020, "work", SYMBOLS_WHOLE},
        {0x10030, 0x10020, "work", SYMBOLS_WHOLE},
        {0x10040, 0x10020, "work", SYMBOLS_COLD_PART},
        {0x10050, 0x10020, "work", SYMBOLS_COLD_PART},
        {0x10060, 0x10020, "work", SYMBOLS_OPENMP_BODY},
        {0x10070, 0x10020, "work", SYMBOLS_OPENMP_BODY},
        {0x10080, 0x10090, "gone", SYMBOLS_COLD_PART},
        {0x10090, 0x10090, "gone", SYMBOLS_WHOLE},
        {0x100a0, 0x100a0, "same", SYMBOLS_WHOLE},
        {0x100b0, 0x100b0, "same", SYMBOLS_WHOLE},
        {0x100c0, 0x100b0, "same", SYMBOLS_COLD_PART},
        {0x100d0, 0x100d0, "thin", SYMBOLS_WHOLE},
        {0x100e0, 0x100e0, "main.main", SYMBOLS_WHOLE},
        {0x100f0, 0x100f0, "trailing_", SYMBOLS_WHOLE},
        {0x10100, 0x10100, "take", SYMBOLS_WHOLE},
        {0x10110, 0x10100, "take", SYMBOLS_WHOLE},
        {0x10120, 0x10120, "layout+0x10120", SYMBOLS_WHOLE},
        {0x10130, 0x10130, "layout+0x10130", SYMBOLS_WHOLE},
        {0x10140, 0x10140, "outer", SYMBOLS_WHOLE},
        {0x10150, 0x10150, "nested", SYMBOLS_WHOLE},
        {0x10160, 0x10140, "outer", SYMBOLS_COLD_PART},
    };
    struct fixture fixture = fixture_open("layout");
    for (size_t i = 0; i < LENGTH_OF(pieces); i++) {
        struct symbols_function function = function_at(&fixture, pieces[i].start + 7);
        assert_string_equal(function.name, pieces[i].name);
        assert_int_equal(function.start, pieces[i].start);
        assert_int_equal(function.end, pieces[i].start + 16);
        assert_int_equal(function.address, pieces[i].function);
        assert_int_equal(function.part, pieces[i].part);
    }
    assert_string_equal(function_at(&fixture, 0x10080).symbol, "gone");
    assert_null(function_at(&fixture, 0).symbol);
    assert_null(function_at(&fixture, UINT64_MAX).symbol);
    fixture_close(&fixture);
}

static void functions_are_found_by_pattern_and_symbol(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("layout");
    struct definitions found = find_symbol(&fixture, "work");
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items[0].address, 0x10020);
    assert_int_equal(found.items[0].size, 16);
    assert_int_equal(find_symbol(&fixture, "wor").count, 0);

    found = find_function(&fixture, "w?rk");
    assert_int_equal(found.count, 2);
    assert_int_equal(found.items[1].address, 0x10030);
    found = find_function(&fixture, "grab");
    assert_int_equal(found.count, 2);
    assert_int_equal(found.items[1].address, 0x10110);
    assert_int_equal(find_function(&fixture, "same").count, 2);
    assert_int_equal(find_function(&fixture, "layout+0x10130").items[0].size, 16);
    assert_int_equal(find_function(&fixture, "other+0x10130").count, 0);
    fixture_close(&fixture);

    fixture = fixture_open("shared");
    found = find_symbol(&fixture, "tuned"); /* it is in both tables */
    assert_int_equal(found.count, 1);
    assert_true(found.items[0].is_resolver);
    fixture_close(&fixture);
}

static void assert_twins_stay_apart(const struct fixture *fixture)
{
    uint64_t twins[2];
    assert_int_equal(addresses_in(basename(fixture->path), "twin*", twins, 2), 2);
    struct symbols_function a = function_at(fixture, twins[0]), b = function_at(fixture, twins[1]);
    assert_string_equal(a.name, "twin");
    assert_string_equal(b.name, "twin");
    assert_int_not_equal(a.address, b.address);
}

static void namesakes_stay_apart(void **state)
{
    (void)state;
    static const char *const builds[] = {"pie", "lto", "clang", "no_dwarf"};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        struct fixture fixture = fixture_open(builds[i]);
        assert_twins_stay_apart(&fixture);
        fixture_close(&fixture);
    }
    struct fixture fixture = fixture_open("pie");
    assert_function(function_of(&fixture, "namesake"), "namesake", "first.c", "namesake");
    assert_function(function_of(&fixture, "namesake.*"), "namesake", "second.c", "namesake");
    fixture_close(&fixture);
}

static void compilers_clones_fold(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("pie");
    struct symbols_function cold = function_of(&fixture, "checked.cold");
    assert_function(cold, "checked", "first.c", "checked");
    assert_int_equal(cold.part, SYMBOLS_COLD_PART);
    assert_int_equal(cold.address, address_in("pie", "checked"));
    fixture_close(&fixture);

    static const char *const builds[] = {"pie", "clang"};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        fixture = fixture_open(builds[i]);
        struct symbols_function wide = function_of(&fixture, "tuned.avx2*");
        assert_function(wide, "tuned", "first.c", "tuned");
        assert_int_equal(wide.address, function_of(&fixture, "tuned.default*").address);
        assert_string_equal(function_of(&fixture, "tuned.resolver").name, "tuned (resolver)");
        fixture_close(&fixture);
    }
}

static void stubs_are_named_for_their_targets(void **state)
{
    (void)state;
    static const char *const builds[] = {"pie", "fixed", "cet", "shared"};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        struct fixture fixture = fixture_open(builds[i]);
        assert_string_equal(function_of(&fixture, "puts@plt").name, "puts@plt");
        assert_int_equal(find_function(&fixture, "puts").count, 0);
        assert_int_equal(find_function(&fixture, "puts@plt").count, 1);
        fixture_close(&fixture);
    }
    struct fixture fixture = fixture_open("pie"); /* in .plt.got */
    assert_string_equal(function_of(&fixture, "__cxa_finalize@plt").name, "__cxa_finalize@plt");
    fixture_close(&fixture);
}

static void static_programs_have_stubs_and_known_aliases(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("static");
    struct definitions found = find_function(&fixture, "strlen@plt");
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items[0].size, 8);
    assert_string_equal(function_of(&fixture, "__libc_malloc").name, "malloc");
    assert_string_equal(function_of(&fixture, "_IO_puts").name, "puts");
    fixture_close(&fixture);
}

static void assert_bodies(const struct fixture *fixture, bool has_lines, bool vanished)
{
    uint64_t bodies[32];
    const char *build = basename(fixture->path);
    size_t count = addresses_in(build, "*.*omp_*", bodies, LENGTH_OF(bodies));
    size_t sweep = 0, spawn = 0, vanishing = 0;
    for (size_t i = 0; i < count; i++) {
        struct symbols_function function = function_at(fixture, bodies[i]);
        assert_int_equal(function.part, SYMBOLS_OPENMP_BODY);
        if (has_lines)
            assert_place(function.file, function.line, "parallel.c", function.name);
        if (strcmp(function.name, "sweep") == 0 || strcmp(function.name, "spawn") == 0)
            assert_int_equal(function.address, address_in(build, function.name));
        sweep += strcmp(function.name, "sweep") == 0;
        spawn += strcmp(function.name, "spawn") == 0;
        vanishing += strcmp(function.name, vanished ? "main" : "vanishing") == 0;
    }
    assert_true(sweep >= 3 && spawn >= 1 && vanishing >= 1);
    assert_int_equal(sweep + spawn + vanishing, count);
}

static void openmp_bodies_fold_into_their_functions(void **state)
{
    (void)state;
    static const char *const compilers[] = {"gcc", "clang", "clang19"};
    for (int variant = 0; variant < 24; variant++) {
        char name[64];
        bool is_clang14 = variant / 8 == 1, has_lines = variant & 1;
        int level = variant / 2 % 4;
        snprintf(name, sizeof name, "parallel_%s_O%d_%s", compilers[variant / 8], level,
                 has_lines ? "g" : "g0");
        struct fixture fixture = fixture_open(name);
        /* Without DWARF, nothing in clang 14's output recalls a function that was inlined. */
        assert_bodies(&fixture, has_lines, is_clang14 && !has_lines && level > 0);
        fixture_close(&fixture);
    }
    struct fixture fixture = fixture_open("parallel_fixed");
    assert_bodies(&fixture, false, true);
    fixture_close(&fixture);
}

static void an_inlined_openmp_body_is_no_frame(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("parallel_clang_O2_g");
    struct symbols_function body = function_of(&fixture, "*omp_outlined*");
    uint32_t line = marked_line("parallel.c", "sweep_body");
    bool seen = false;
    for (uint64_t address = body.start; address < body.end; address++) {
        struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
        int count = frames_at(&fixture, address, frames);
        assert_in_range(count, 0, 1);
        seen |= count == 1 && frames[0].line == line;
    }
    assert_true(seen);
    fixture_close(&fixture);
}

static void cxx_functions_fold(void **state)
{
    (void)state;
    static const char *const builds[] = {"grid_gcc", "grid_clang"};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        struct fixture fixture = fixture_open(builds[i]);
        struct symbols_function body = function_of(&fixture, "*.*omp_*");
        assert_function(body, "ns::Grid<double>::sweep(int)", "grid.cpp", "sweep");
        assert_string_equal(body.symbol, "_ZN2ns4GridIdE5sweepEi");
        assert_int_equal(find_function(&fixture, "Grid::sweep").items[0].address, body.address);

        struct symbols_function whole = function_of(&fixture, "_ZN7DerivedC1Ev");
        struct symbols_function base = function_of(&fixture, "_ZN7DerivedC2Ev");
        assert_function(whole, "Derived::Derived()", "grid.cpp", "constructor");
        assert_int_not_equal(whole.start, base.start);
        assert_int_equal(whole.address, base.address);
        assert_string_equal(function_of(&fixture, "_Z5label*").name, "label(std::string const&)");

        struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
        assert_int_equal(frames_at(&fixture, address_in(builds[i], "in_first"), frames), 2);
        assert_string_equal(frames[0].inlined, "ns::Grid<double>::first() const");
        assert_place(frames[1].file, frames[1].line, "grid.cpp", "first_call");
        fixture_close(&fixture);
    }
}

static void fortran_procedures_have_their_own_names(void **state)
{
    (void)state;
    struct fixture fixture = fixture_open("solver");
    assert_function(function_of(&fixture, "*._omp_fn.0"), "physics::relax", "solver.f90", "relax");
    assert_function(function_of(&fixture, "legacy_"), "legacy", "solver.f90", "legacy");
    assert_function(function_of(&fixture, "MAIN__"), "solver", "solver.f90", "solver");
    assert_function(function_of(&fixture, "show.*"), "show", "solver.f90", "show");
    assert_int_equal(find_function(&fixture, "legacy").count, 1);
    fixture_close(&fixture);

    fixture = fixture_open("solver_bare");
    assert_string_equal(function_of(&fixture, "legacy_").name, "legacy");
    fixture_close(&fixture);
}

static void stripped_code_goes_by_its_address(void **state)
{
    (void)state;
    static const char *const builds[][2] = {{"stripped", "pie"}, {"shared_stripped", "shared"}};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        char name[64];
        uint64_t start = address_in(builds[i][1], "twin*");
        snprintf(name, sizeof name, "%s+0x%" PRIx64, builds[i][0], start);
        struct fixture fixture = fixture_open(builds[i][0]), original = fixture_open(builds[i][1]);
        struct symbols_function function = function_at(&fixture, start + 5);
        assert_string_equal(function.name, name);
        assert_null(function.symbol);
        assert_int_equal(function.end, function_at(&original, start).end);
        assert_false(symbols_has_names(fixture.symbols) || symbols_has_lines(fixture.symbols));
        assert_true(symbols_has_names(original.symbols) && symbols_has_lines(original.symbols));
        fixture_close(&fixture);
        fixture_close(&original);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hand_placed_symbols_fold_as_their_names_say),
        cmocka_unit_test(functions_are_found_by_pattern_and_symbol),
        cmocka_unit_test(namesakes_stay_apart),
        cmocka_unit_test(compilers_clones_fold),
        cmocka_unit_test(stubs_are_named_for_their_targets),
        cmocka_unit_test(static_programs_have_stubs_and_known_aliases),
        cmocka_unit_test(openmp_bodies_fold_into_their_functions),
        cmocka_unit_test(an_inlined_openmp_body_is_no_frame),
        cmocka_unit_test(cxx_functions_fold),
        cmocka_unit_test(fortran_procedures_have_their_own_names),
        cmocka_unit_test(stripped_code_goes_by_its_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
