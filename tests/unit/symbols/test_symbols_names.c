#include <string.h>

#include "fixture.h"
#include "symbols/readable_name.h"

static void assert_reads(const char *symbol, bool is_fortran, const char *expected)
{
    char *name = readable_name(symbol, strlen(symbol), is_fortran);
    assert_string_equal(name, expected);
    free(name);
}

static void cxx_names_are_as_people_write_them(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN1r4kern17h183bc11f7b07d3b2E", "r::kern"},
        {"_ZN2ns4GridIdE5sweepEi", "ns::Grid<double>::sweep(int)"},
        {"_Z3maxIiERKT_S2_S2_", "max<int>(int const&, int const&)"},
        {"_Z4sizeILi3EEmv", "size<3>()"},
        {"_Z5labelB5cxx11v", "label()"},
        {"_Z1fRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "f(std::string const&)"},
        {"_Z1f1AINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEE", "f(A<std::string>)"},
        {"_ZN12_GLOBAL__N_11fIiEEvv", "(anonymous namespace)::f<int>()"},
        {"_ZltIiEb1AIT_Ei", "operator< <int>(A<int>, int)"},
        {"_ZrsIiEb1AIT_Ei", "operator>><int>(A<int>, int)"},
        {"_ZNK1AptEv", "A::operator->() const"},
        {"_ZNK1AcvmEv", "A::operator unsigned long() const"},
        {"_Znam", "operator new[](unsigned long)"},
        {"_ZZNK1A1fEvENKUlvE_clEv", "A::f() const::{lambda()#1}::operator()() const"},
        {"_Z1fILi1EEN1EIXltT_Li2EEE4typeEv", "f<1>()"},
        {"_ZThn8_N1A1fEv", "non-virtual thunk to A::f()"},
        {"_Znonsense", "_Znonsense"},
        {"i", "i"}, /* the mangling of the type int */
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_reads(cases[i][0], false, cases[i][1]);
}

static void fortran_names_are_as_people_write_them(void **state)
{
    (void)state;
    assert_reads("__physics_MOD_relax", false, "physics::relax");
    assert_reads("_QMphysicsPrelax", false, "physics::relax");
    assert_reads("_QMphysicsFrelaxPstep", false, "physics::relax::step");
    assert_reads("_QPlegacy", false, "legacy");
    assert_reads("dgemm_", true, "dgemm");
    assert_reads("dgemm_", false, "dgemm_");
}

static void patterns_may_leave_out_parts_of_a_name(void **state)
{
    (void)state;
    static const char *const good[] = {
        "sweep", "Grid::sweep",          "ns::Grid::sweep", "ns::Grid<a::b>::sweep",
        "sw*",   "sweep(double*) const", "ns::*",           "_Zsymbol",
    };
    static const char *const bad[] = {"weep", "Grid", "ns", "b", "double", "sweep(int)", ""};
    const char *name = "ns::Grid<a::b>::sweep(double*) const";
    for (size_t i = 0; i < LENGTH_OF(good); i++)
        assert_true(symbols_name_matches(good[i], name, "_Zsymbol"));
    for (size_t i = 0; i < LENGTH_OF(bad); i++)
        assert_false(symbols_name_matches(bad[i], name, "_Zsymbol"));
    assert_true(symbols_name_matches("operator[]", "A::operator[](int)", NULL));
    assert_true(symbols_name_matches("operator()", "A::operator()(int)", NULL));
    assert_true(symbols_name_matches("operator<", "operator< <int>(A<int>)", NULL));
    assert_true(symbols_name_matches("relax", "physics::relax", NULL));
    assert_false(symbols_name_matches("f", "f(int)@plt", "_Z1fi@plt"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_names_are_as_people_write_them),
        cmocka_unit_test(fortran_names_are_as_people_write_them),
        cmocka_unit_test(patterns_may_leave_out_parts_of_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
