#include "models.h"

#include "throughput/model/host.h"

#include <string.h>

static void knows_both_kinds_of_name(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"snb", "SNB"},
        {"IvyBridge", "IVB"},
        {"core-avx2", "HSW"},
        {"broadwell", "BDW"},
        {"skylake", "SKL"},
        {"skylake-avx512", "SKX"},
        {"clx", "CSX"},
        {"icelake-client", "ICL"},
        {"icelake-server", "ICX"},
        {"sapphirerapids", "SPR"},
        {"Zen", "ZEN1"},
        {"znver2", "ZEN2"},
        {"zen3", "ZEN3"},
        {"ZNVER4", "ZEN4"},
        {"znver5", "ZEN5"},
        {"neoverse-n1", "N1"},
        {"neoverse-v2", "V2"},
        {"thunderx2t99", "TX2"},
        {"a64fx", "A64FX"},
        {"cortex-a72", "A72"},
        {"tsv110", "TSV110"},
        {"apple-m1", "M1"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct uarch *uarch = open_model(cases[i][0]);
        assert_string_equal(uarch->name, cases[i][1]);
        assert_string_equal(uarch->host_note, "");
        uarch_free(uarch);
    }
    assert_null(uarch_entry_at(LENGTH_OF(cases)));
}

static void lists_the_known_for_an_unknown_name(void **state)
{
    (void)state;
    const char *names[] = {"", "sky", "zen6", "skylake kabylake"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        struct uarch *uarch;
        struct error error;
        assert_int_equal(uarch_open(names[i], &uarch, &error), -1);
        assert_non_null(strstr(error.message, "SNB, IVB, HSW"));
        assert_non_null(strstr(error.message, "TSV110, M1"));
    }
}

static void recognises_x86_processors(void **state)
{
    (void)state;
    static const struct {
        struct x86_identity identity;
        const char *name;
        bool exact;
    } cases[] = {
        {{"GenuineIntel", 0x306c3, true, false}, "HSW", true},
        {{"GenuineIntel", 0x50654, true, true}, "SKX", true},
        {{"GenuineIntel", 0x50657, true, true}, "CSX", true},
        {{"GenuineIntel", 0x806f8, true, true}, "SPR", true},
        {{"GenuineIntel", 0x90672, true, false}, "SPR", false},  /* Alder Lake */
        {{"GenuineIntel", 0x106a5, false, false}, "SNB", false}, /* Nehalem */
        {{"AuthenticAMD", 0x800f82, true, false}, "ZEN1", true},
        {{"AuthenticAMD", 0x830f10, true, false}, "ZEN2", true},
        {{"AuthenticAMD", 0xa00f11, true, false}, "ZEN3", true},
        {{"AuthenticAMD", 0xa10f11, true, true}, "ZEN4", true},
        {{"AuthenticAMD", 0xb00f21, true, true}, "ZEN5", true},
        {{"HygonGenuine", 0x900f01, true, false}, "ZEN1", false},
        {{"CentaurHauls", 0x306c3, true, false}, "SKL", false},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct host_model host = host_model_x86(&cases[i].identity);
        assert_string_equal(host.name, cases[i].name);
        assert_int_equal(host.exact, cases[i].exact);
    }
    assert_string_equal(host_model_x86(&cases[9].identity).processor,
                        "AuthenticAMD family 25, model 17");
}

static void recognises_arm_processors(void **state)
{
    (void)state;
    assert_string_equal(host_model_a64(0x413fd0c1, false).name, "N1");
    assert_string_equal(host_model_a64(0x461f0010, true).name, "A64FX");
    assert_true(host_model_a64(0x431f0af1, false).exact);
    struct host_model neoverse_v1 = host_model_a64(0x411fd401, true);
    assert_string_equal(neoverse_v1.name, "V2");
    assert_false(neoverse_v1.exact);
}

static void says_when_the_default_is_not_the_host(void **state)
{
    (void)state;
    struct uarch *host = open_model(NULL), *same, *other;
    struct error error;
    assert_int_equal(uarch_open_default(host->isa, &same, &error), 0);
    assert_int_equal(
        uarch_open_default(host->isa == UARCH_X86 ? UARCH_A64 : UARCH_X86, &other, &error), 0);
    assert_string_equal(same->name, host->name);
    assert_string_equal(other->name, host->isa == UARCH_X86 ? "V2" : "SPR");
    assert_non_null(strstr(other->host_note, "is assumed"));
    uarch_free(host);
    uarch_free(same);
    uarch_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knows_both_kinds_of_name),
        cmocka_unit_test(lists_the_known_for_an_unknown_name),
        cmocka_unit_test(recognises_x86_processors),
        cmocka_unit_test(recognises_arm_processors),
        cmocka_unit_test(says_when_the_default_is_not_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
