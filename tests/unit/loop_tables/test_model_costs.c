/* The expected costs follow from each core's layout of ports, not from the tables. */
#include "models.h"

#include <string.h>

static void names_forms(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"4883c008", "add r64,imm"},
        {"0508000000", "add r32,imm"},
        {"f00fc103", "lock xadd m32,r32"},
        {"f3a4", "rep movsb"},
        {"f3c3", "ret"},
        {"48d3e0", "shl r64,cl"},
        {"48d1e0", "shl r64,1"},
        {"88c8", "mov r8,r8"},
        {"75fe", "jnz rel"},
        {"660f1f440000", "nop"},
        {"31c0", "xor r32,same"},
        {"31d8", "xor r32,r32"},
        {"01c0", "add r32,r32"},
        {"c5f1efc1", "vpxor xmm,xmm,same"},
        {"c5f9efc1", "vpxor xmm,xmm,xmm"},
        {"62f17549efc1", "vpxord zmm{k},zmm,zmm"},
        {"62f1f5d95800", "vaddpd zmm{z},zmm,m64"},
        {"62f1f51858c2", "vaddpd zmm,zmm,zmm"}, /* with a rounding mode */
        {"c4e2ed9204c8", "vgatherdpd ymm,vmx,ymm"},
        {"488d0418", "lea r64,bi"},
        {"488d449808", "lea r64,bisd"},
        {"488d0500000000", "lea r64,rip"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct decoded decoded = decode_hex(cases[i][0]);
        char key[UARCH_KEY_SIZE];
        assert_int_equal(x86_form_key(&decoded.instruction, decoded.operands, key),
                         strlen(cases[i][1]));
        assert_string_equal(key, cases[i][1]);
    }
}

static void costs_x86_instructions(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"HSW", "4801d8", "1+0 1: 0|1|5|6"},             /* add rax, rbx */
        {"HSW", "480fafc3", "3+0 1: 1"},                 /* imul rax, rbx: not also under 0|1 */
        {"HSW", "480faf03", "3+5 1: 1 2|3"},             /* imul rax, [rbx] */
        {"HSW", "488b03", "0+5 1: 2|3"},                 /* mov rax, [rbx] */
        {"HSW", "488903", "0+0 1: 2|3|7 4"},             /* mov [rbx], rax */
        {"HSW", "4889040b", "0+0 1: 2|3 4"},             /* mov [rbx+rcx], rax */
        {"HSW", "480103", "1+5 2: 0|1|5|6 2|3 2|3|7 4"}, /* add [rbx], rax */
        {"HSW", "50", "0+0 1: 2|3|7 4"},                 /* push rax */
        {"HSW", "c3", "0+5 1: 6 2|3"},                   /* ret */
        {"HSW", "0f1f440000", "0+0 1:"},                 /* nop [rax+rax] */
        {"HSW", "31c0", "0+0 1: independent"},           /* xor eax, eax */
        {"HSW", "488d449808", "3+0 1: 1"},               /* lea rax, [rax+rbx*4+8] */
        {"HSW", "660f700000", "1+6 2: 5 2|3"},           /* pshufd xmm0, [rax], 0 */
        {"SNB", "c5fd1100", "0+0 1: 2|3 2*4"},           /* vmovupd [rax], ymm0 */
        {"SKL", "c5f55800", "4+7 1: 0|1 2|3"},           /* vaddpd ymm0, ymm1, [rax] */
        {"SKL", "f20f5ec1", "14+0 1: 0 4*FDV"},          /* divsd xmm0, xmm1 */
        {"SKX", "62f17548fec2", "1+0 1: 0|5"},           /* vpaddd zmm0, zmm1, zmm2 */
        {"ICL", "62f2f548b8c2", "4+0 1: 0"},             /* vfmadd231pd zmm0, zmm1, zmm2 */
        {"ICX", "62f2f548b8c2", "4+0 1: 0|5"},
        {"SPR", "480303", "1+5 1: 0|1|5|6|10 2|3|11"}, /* add rax, [rbx] */
        {"ZEN1", "c5f558c2", "3+0 2: 2*FP2|FP3"},      /* vaddpd ymm0, ymm1, ymm2 */
        {"ZEN3", "480303", "1+4 1: ALU0|ALU1|ALU2|ALU3 AGU0|AGU1|AGU2"},
        {"ZEN1", "480103", "1+4 1: ALU0|ALU1|ALU2|ALU3 AGU0|AGU1 ST"}, /* add [rbx], rax */
        {"ZEN4", "62f2f548b8c2", "4+0 1: 2*FP0|FP1"},
        {"ZEN5", "62f2f548b8c2", "4+0 1: FP0|FP1"},
        {"IVB", "f30fbcc3", "3+0 1: 1"},   /* tzcnt eax, ebx, which it runs as bsf */
        {"IVB", "c4e2f5b8c2", "absent"},   /* vfmadd231pd ymm0, ymm1, ymm2 */
        {"SKL", "62f1f52858c2", "absent"}, /* vaddpd ymm0, ymm1, ymm2 in EVEX */
        {"SKX", "62f2754850c2", "absent"}, /* vpdpbusd zmm0, zmm1, zmm2 */
        {"CSX", "62f2754850c2", "5+0 1: 0|5"},
        {"ZEN3", "c4e3f169c230", "absent"}, /* FMA4 */
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct uarch *uarch = open_model(cases[i][0]);
        assert_string_equal(describe_hex(uarch, cases[i][1]), cases[i][2]);
        uarch_free(uarch);
    }
}

static void gathers_load_each_element(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"vgatherdpd xmm,vmx,xmm", " 2*2|3"}, {"vgatherqps xmm,vmx,xmm", " 2*2|3"},
        {"vgatherdpd ymm,vmx,ymm", " 4*2|3"}, {"vpgatherdd zmm{k},vmz", " 16*2|3"},
        {"vscatterqps vmz{k},ymm", " 8*4"},
    };
    struct uarch *uarch = open_model("SKX");
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_string_equal(strrchr(describe_key(uarch, cases[i][0]), ' '), cases[i][1]);
    uarch_free(uarch);
}

static int check_form(const char *key, void *context)
{
    const struct uarch *uarch = context;
    struct form_cost cost;
    if (!uarch_find(uarch, key, &cost))
        return 0;
    if (!cost.slots || cost.latency < 0 || cost.load_latency < 0)
        fail_msg("%s on %s: %s", key, uarch->name, describe(uarch, &cost));
    for (const struct port_use *use = cost.uses; use < cost.uses + cost.use_count; use++)
        if (!use->ports || use->ports >> uarch->port_count || use->cycles <= 0 ||
            (use->role == ROLE_PIPE) != !(use->ports & ~uarch->pipes))
            fail_msg("%s on %s: %s", key, uarch->name, describe(uarch, &cost));
    return 0;
}

static void every_cost_is_well_formed(void **state)
{
    (void)state;
    const struct uarch_entry *entry;
    for (size_t i = 0; (entry = uarch_entry_at(i)); i++) {
        struct uarch *uarch = open_model(entry->name);
        assert_true(uarch->parameters.issue_width >= 3);
        assert_true(uarch_each_form(entry->isa, "*", check_form, uarch) > 5000);
        uarch_free(uarch);
    }
}

static void give(struct uarch *uarch, const char *key, float latency, port_set ports)
{
    struct error error;
    struct form_cost cost = {.latency = latency, .slots = 1};
    assert_true(form_cost_add(&cost, ports, 1, ROLE_COMPUTE));
    assert_int_equal(uarch_set(uarch, key, &cost, &error), 0);
}

static void composes_what_a_model_lacks(void **state)
{
    (void)state;
    struct uarch *uarch;
    struct error error;
    assert_int_equal(uarch_new("mine", UARCH_X86, &uarch, &error), 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(uarch_add_port(uarch, (const char *[]){"A", "L", "S"}[i], false, &error),
                         i);
    for (int i = 0; i < ACCESS_CLASSES; i++) {
        uarch->loads[i] =
            (struct access_cost){.latency = 4 + i, .use_count = 1, .uses = {{2, 1, ROLE_LOAD}}};
        uarch->stores[i] = (struct access_cost){.use_count = 1, .uses = {{4, 1, ROLE_STORE_DATA}}};
    }
    const char *given[] = {"xor r32,r32", "mov r64,r64", "vaddpd zmm,zmm,zmm", "cvtsi2sd xmm,r32",
                           "vpmovzxbd ymm,xmm"};
    for (size_t i = 0; i < LENGTH_OF(given); i++)
        give(uarch, given[i], 2, 1);
    static const char *const cases[][2] = {
        {"xor r32,m32", "2+4 1: A L composed"},
        {"xor m32,r32", "2+4 1: A L S composed"},
        {"xor r32,same", "2+0 1: A"},
        {"xor r64,m64", "unknown"},
        {"mov r64,m64", "0+4 1: L composed"},
        {"mov m64,r64", "0+0 1: S composed"},
        {"vaddpd zmm{z},zmm,m512", "2+7 1: A L composed"},
        {"vaddpd zmm,zmm,m64", "2+5 1: A L composed"},
        {"cvtsi2sd xmm,m32", "2+5 1: A L composed"},
        {"vpmovzxbd ymm,m64", "2+5 1: A L composed"},
        {"no such form", "unknown"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_string_equal(describe_key(uarch, cases[i][0]), cases[i][1]);
    uarch_free(uarch);
}

static void amends_one_form_of_one_model(void **state)
{
    (void)state;
    struct uarch *amended = open_model("HSW"), *other = open_model("HSW");
    give(amended, "add r64,r64", 7, 1);
    give(amended, "add r64,r64", 9, 2);
    assert_string_equal(describe_hex(amended, "4801d8"), "9+0 1: 1");
    assert_string_equal(describe_hex(amended, "01d8"), "1+0 1: 0|1|5|6");
    assert_string_equal(describe_hex(other, "4801d8"), "1+0 1: 0|1|5|6");
    uarch_free(amended);
    uarch_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_forms),
        cmocka_unit_test(costs_x86_instructions),
        cmocka_unit_test(gathers_load_each_element),
        cmocka_unit_test(every_cost_is_well_formed),
        cmocka_unit_test(composes_what_a_model_lacks),
        cmocka_unit_test(amends_one_form_of_one_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
