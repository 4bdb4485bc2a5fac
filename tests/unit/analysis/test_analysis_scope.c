#include "../base/support.h"
#include "analysis/scope.h"

static void add(pattern_list *list, const char *text)
{
    assert_true(scope_add(list, text, strlen(text)));
}

static bool names_module(const char *pattern, const char *path)
{
    struct scope scope = {0};
    add(&scope.include_modules, pattern);
    bool found = scope_has_code(&scope, path, "f", NULL);
    scope_free(&scope);
    return found;
}

TEST(modules_match_by_path_name_or_name_without_version)
{
    const char *names[] = {"/lib/libm.so.6", "libm.so.6", "libm.so", "libm", "lib?.*", "/lib/*"};
    const char *others[] = {"lib", "libm.s", "libm.so.60", "m.so.6", "/usr/lib/libm.so.6"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        assert_true(names_module(names[i], "/lib/libm.so.6"));
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        assert_false(names_module(others[i], "/lib/libm.so.6"));
    assert_false(names_module("libm", "/lib/libmpi.so.12"));
    assert_false(names_module("python3", "/bin/python3.11"));
    assert_true(names_module("[vdso]", "[vdso]"));
}

TEST(includes_add_up_and_excludes_win)
{
    struct scope scope = {0};
    assert_true(scope_has_code(&scope, "/app", "main", NULL));
    add(&scope.include_functions, "solve*");
    add(&scope.include_modules, "libm");
    add(&scope.exclude_functions, "_Z3expd");
    add(&scope.exclude_modules, "libold");
    assert_false(scope_has_code(&scope, "/app", "main", NULL));
    assert_true(scope_has_code(&scope, "/app", "ns::solve_all(int)", NULL));
    assert_true(scope_has_code(&scope, "/libm.so", "sin", NULL));
    assert_false(scope_has_code(&scope, "/libm.so", "exp(double)", "_Z3expd"));
    assert_false(scope_has_code(&scope, "/libold.so", "solve", NULL));
    scope_free(&scope);
}

TEST(a_region_holds_those_nested_in_it)
{
    struct profile_region regions[] = {{PROFILE_NONE, "step"}, {0, "solve"}, {1, "dot"}, {0, "io"}};
    struct profile profile = {.regions = {regions, LENGTH_OF(regions), 0}};
    struct scope scope = {0};
    assert_true(scope_has_region(&scope, &profile, PROFILE_NONE));
    add(&scope.regions, "sol*");
    for (int32_t region = PROFILE_NONE; region < 4; region++)
        assert_int_equal(scope_has_region(&scope, &profile, region), region == 1 || region == 2);
    scope_free(&scope);
}

TEST(only_patterns_that_never_matched_are_noted_once_each)
{
    struct scope scope = {0};
    profile_strings notes = {0};
    const char *patterns[] = {"main", "m*", "mian", "mian"};
    for (size_t i = 0; i < LENGTH_OF(patterns); i++)
        add(&scope.exclude_functions, patterns[i]);
    assert_false(scope_has_code(&scope, "/app", "main", NULL));
    assert_true(scope_note_unmatched(&scope, &notes));
    assert_int_equal(notes.count, 1);
    ARRAY_EACH (note, &notes) {
        assert_non_null(strstr(*note, "\"mian\""));
        free(*note);
    }
    array_free(&notes);
    scope_free(&scope);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modules_match_by_path_name_or_name_without_version),
        cmocka_unit_test(includes_add_up_and_excludes_win),
        cmocka_unit_test(a_region_holds_those_nested_in_it),
        cmocka_unit_test(only_patterns_that_never_matched_are_noted_once_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
