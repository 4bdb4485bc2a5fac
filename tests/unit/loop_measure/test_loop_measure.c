/* The arithmetic of measuring, and the code that is generated for it. Nothing here is timed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "throughput/measure/rig.h"
#include "throughput/measure/timing.h"
#include "throughput/overlay/import.h"

static void test_five_percent_rule(void **state)
{
    static const double cases[][3] = {/* measured, as a latency, as a throughput */
                                      {1.05, 1, 1},    {0.95, 1, 1},     {1.06, -1, -1},
                                      {0.51, -1, 0.5}, {0.26, -1, 0.25}, {2.09, 2, 2},
                                      {0.7, -1, -1},   {20.6, 21, 21},   {104.9, 100, 100},
                                      {0, -1, -1},     {105.1, -1, -1},  {0.124, -1, 0.125}};
    (void)state;
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        assert_float_equal(import_snap(cases[at][0], OVERLAY_LATENCY), cases[at][1], 1e-6);
        assert_float_equal(import_snap(cases[at][0], OVERLAY_THROUGHPUT), cases[at][2], 1e-6);
    }
}

/* The clock differs from round to round, entering costs 70 cycles, and two rounds are disturbed. */
static void test_cycles_from_times(void **state)
{
    struct timing_round rounds[TIMING_ROUNDS];
    (void)state;
    for (size_t at = 0; at < TIMING_ROUNDS; at++) {
        double cycle = 0.25 + 0.01 * (double)at;
        rounds[at] =
            (struct timing_round){1000 * cycle, (70 + 50 * 3) * cycle, (70 + 100 * 3) * cycle};
    }
    rounds[2].longer *= 9;
    rounds[7].shorter *= 9;
    struct timing timing = timing_from_rounds(rounds, 1000, 50);
    assert_float_equal(timing.cycles, 3, 1e-6);
    assert_float_equal(timing.spread, 0, 1e-6);
}

static void test_conditions(void **state)
{
    (void)state;
    assert_true(rig_is_taken(0x74, ZYDIS_CPUFLAG_ZF));                    /* je */
    assert_false(rig_is_taken(0x87, ZYDIS_CPUFLAG_CF));                   /* ja */
    assert_true(rig_is_taken(0x7c, ZYDIS_CPUFLAG_OF));                    /* jl */
    assert_true(rig_is_taken(0x7f, ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF)); /* jg */
}

static void test_generated_loop(void **state)
{
    enum { RAX = 0, RCX = 1, RSI = 6, RDI = 7 };
    static const uint8_t loop[] = {0x8b, 0x14, 0x30,                   /* mov edx, [rax+rsi] */
                                   0x03, 0x15, 0x00, 0x01, 0x00, 0x00, /* add edx, [rip+0x100] */
                                   0x89, 0x14, 0x07,                   /* mov [rdi+rax], edx */
                                   0x48, 0x83, 0xc0, 0x04,             /* add rax, 4 */
                                   0x48, 0x39, 0xc8, 0x75, 0xeb};      /* cmp rax, rcx; jne */
    const struct rig_layout layout = {0x100000, 0x200000, 0x300000};
    struct uarch *uarch;
    struct kernel kernel = {0};
    struct rig rig;
    struct rig_code code = {0};
    struct error error;
    (void)state;
    assert_int_equal(uarch_open("SKL", &uarch, &error), 0);
    assert_int_equal(kernel_append(&kernel, uarch, loop, sizeof loop, 0, &error), 0);
    assert_int_equal(rig_plan(&kernel, false, &rig, &error), 0);
    assert_true(rig.regions[RAX] < 0 && rig.regions[RSI] > 0 &&
                rig.regions[RDI] > rig.regions[RSI]);
    assert_int_equal(rig.counter, RCX);
    rig_generate(&rig, &layout, &code);
    assert_false(code.failed);
    const uint8_t *body = code.bytes.items + code.body_start;
    uint32_t displacement;
    memcpy(&displacement, body + 5, sizeof displacement);
    assert_int_equal(layout.code + code.body_start + 9 + displacement,
                     rig_region_pointer(&layout, 4) + 0x109 % 64);
    assert_memory_equal(body + 9, "\x89\x14\x07\x48\x83\xc0\x04\xff\xc9\x75\xec", 11);
    array_free(&code.bytes);
    array_free(&rig.body);
    kernel_free(&kernel);
    uarch_free(uarch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_five_percent_rule), cmocka_unit_test(test_cycles_from_times),
        cmocka_unit_test(test_conditions), cmocka_unit_test(test_generated_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
