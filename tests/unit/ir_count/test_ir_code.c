/* The stored form of IR instructions. */
#include <string.h>

#include "base/array.h"
#include "isa/facts.h"
#include "isa/ir_classic.h"
#include "spelling.h"

static const char *const samples[][2] = {
    {"fadd f64 f64<phi f64=1 +start", "fadd double %phi, const"},
    {"store void v4f32<fmul p +atomic", "store atomic <4 x float> %fmul, ptr %arg"},
    {"icmp:slt i1 i64<add i64", "icmp slt i64 %add, %arg"},
    {"br void i1<icmp void=0 void=0", "br i1 %icmp"},
    {"load s24 p<alloca", "load {24 bytes}, ptr %alloca"},
    {"sitofp v2f64 v2i32<load", "sitofp <2 x i32> %load to <2 x double>"},
    {"call:llvm.aarch64.sve.ld2.sret 2xnxv2f64 nxv2i1 p",
     "call {2 x <vscale x 2 x double>} @llvm.aarch64.sve.ld2.sret(<vscale x 2 x i1> %arg, ptr "
     "%arg)"},
    {"call:llvm.memset void p i8=0 i64=300 i1=0 +fixed300",
     "call void @llvm.memset(ptr %arg, i8 const, i64 const, i1 const)"},
    {"call:llvm.x86.avx2.gather.d.pd v2f64 v2f64 p v4i32 v2f64 i8=8",
     "call <2 x double> @llvm.x86.avx2.gather.d.pd(<2 x double> %arg, ptr %arg, <4 x i32> %arg, <2 "
     "x double> "
     "%arg, i8 const)"},
    {"call:llvm.vector.reduce.fadd f32 f32=-0.0 v4f32",
     "call float @llvm.vector.reduce.fadd(float const, <4 x float> %arg)"},
    {"invoke i8 i8 i8 i8 i8 i8 i8 i8 i8 i8 i8=1",
     "invoke i8 %pointer(i8 %arg, %arg, %arg, %arg, %arg, %arg, %arg, %arg, ...)"},
};

/* Worked out from docs/profile-format.md. Released profiles depend on these bytes. */
static void the_bytes_are_as_documented(void **state)
{
    (void)state;
    static const uint8_t expected[] = {0xd6, 56,   0x01, 6,    'l',  'l', 'v',  'm', '.',
                                       'x',  0x0a, 64,   4,    3,    32,  0x0a, 64,  4,
                                       255,  1,    32,   0xac, 0x02, 255, 4,    64,  0};
    uint8_t bytes[1024];
    struct ir_instruction instruction = spelled("call:llvm.x v4f64 v4f64<load i32=300 +start");
    assert_int_equal(ir_encode(&instruction, bytes), sizeof expected);
    assert_memory_equal(bytes, expected, sizeof expected);
    assert_int_equal(IR_PTRTOADDR, 66);
}

static void instructions_come_back_whole(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH_OF(samples); i++) {
        uint8_t bytes[1024], again[1024];
        struct ir_instruction instruction = spelled(samples[i][0]), decoded;
        size_t length = ir_encode(&instruction, bytes);
        assert_true(length <= ir_encoded_limit(&instruction));
        assert_int_equal(ir_decode(bytes, length + 1, &decoded), length);
        assert_int_equal(ir_encode(&decoded, again), length);
        assert_memory_equal(bytes, again, length);
        char text[FACTS_TEXT_SIZE];
        assert_int_equal(facts_disassemble(bytes, length, 0, text), length);
        assert_string_equal(text, samples[i][1]);
        while (length > 0)
            assert_int_equal(ir_decode(bytes, --length, &decoded), 0);
    }
}

static void a_long_name_is_kept_and_its_text_is_cut(void **state)
{
    (void)state;
    static char name[70000];
    static uint8_t bytes[71000];
    struct ir_instruction call = spelled("call:f void"), decoded;
    call.name = memset(name, 'n', sizeof name);
    call.name_length = sizeof name;
    struct facts facts;
    assert_true(facts_decode(bytes, ir_encode(&call, bytes), &facts));
    assert_int_equal(ir_decode(bytes, sizeof bytes, &decoded), facts.length);
    assert_int_equal(decoded.name_length, sizeof name);
    char text[IR_TEXT_SIZE];
    ir_format(&decoded, text);
    assert_string_equal(text + IR_TEXT_SIZE - sizeof "nn...", "nn...");
}

/* The sanitizers are the judges, and a decoded instruction must survive being stored again. */
static void damaged_bytes_do_no_harm(void **state)
{
    (void)state;
    unsigned seed = 1, accepted = 0;
    for (int round = 0; round < 40000; round++) {
        uint8_t bytes[1024] = {0}, again[2048];
        struct ir_instruction instruction = spelled(samples[round % LENGTH_OF(samples)][0]);
        size_t length = ir_encode(&instruction, bytes);
        for (int changes = 1 + round % 3; changes > 0; changes--)
            bytes[1 + rand_r(&seed) % (length - 1)] = rand_r(&seed) >> (round & 1 ? 0 : 25);
        if (!ir_decode(bytes, sizeof bytes, &instruction))
            continue;
        accepted++;
        struct facts facts;
        char text[IR_TEXT_SIZE];
        uint64_t by_type[IR_TYPE_CLASSES] = {0};
        assert_true(facts_decode(again, ir_encode(&instruction, again), &facts));
        ir_format(&instruction, text);
        ir_classic_add(&instruction, (struct ir_runs){5, 7, 2}, &(struct ir_classic){0});
        ir_classic_add_types(&instruction, (struct ir_runs){5, 7, 2}, by_type);
    }
    assert_in_range(accepted, 4000, 36000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(instructions_come_back_whole),
        cmocka_unit_test(a_long_name_is_kept_and_its_text_is_cut),
        cmocka_unit_test(damaged_bytes_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
