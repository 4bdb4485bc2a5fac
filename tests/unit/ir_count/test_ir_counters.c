/* Sonde's counters for single IR instructions, derived by hand from docs/ir-counting.md. */
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "isa/facts.h"
#include "isa/ir_plan.h"
#include "spelling.h"

enum { RUNS = 10, UNITS = 25, TAKEN = 3 };

/* After RUNS executions, with UNITS in all if any are measured. Operations and accesses that are
 * not listed must be 0. */
struct counted {
    const char *instruction, *expected;
};

// clang-format off
static const struct counted arithmetic[] = {
    {"fadd f64 f64 f64", "flops=10 flops_double_scalar=10 flop_bits=1920 ops=10 vector_ops=0"},
    {"fmul v8f32 v8f32 v8f32=0", "flops=80 flops_single_256bit=80 op_bits=7680 vector_fp_8x32=10"},
    {"fdiv f80 f80 f80", "flops=10 flops_extended_scalar=10 flop_bits=2400"},
    {"frem f128 f128 f128", "flops=10 flops_quad=10 flops_scalar=10 flops_other_form=10"},
    {"fsub v16f64 v16f64 v16f64", "flops=160 flops_other_width=160 vector_other_shape=10"},
    {"fadd v3f32 v3f32 v3f32", "flops=30 flops_other_width=30 vector_other_shape=10"},
    {"fadd v4f16 v4f16 v4f16", "flops=40 flops_64bit=40 flops_other_form=40 vector_other_shape=10"},
    {"fadd v8bf v8bf v8bf", "flops=80 flops_bfloat16_128bit=80"},
    {"fadd nxv2f64 nxv2f64 nxv2f64", "flops=25 flops_scalable=25 vector_lanes=25 vector_ops=10"},
    {"fneg v2f64 v2f64", "ops=0 vector_ops=0 instructions=10"},
    {"fcmp:olt v4i1 v4f64 v4f64", "fp_other=40 vector_fp_4x64=10 op_bits=7680"},
    {"sitofp f32 i64", "fp_other=10 op_bits=640"},
    {"fpext v4f64 v4f32", "fp_other=40 vector_fp_4x64=10"},
    {"fptosi v4i64 v4f32", "fp_other=40 vector_fp_4x64=10"},
    {"uitofp v4f32 v4i1", "fp_other=40 vector_fp_4x32=10"},
    {"add i32 i32 i32=1", "integer_ops=10 op_bits=640"},
    {"xor v16i8 v16i8 v16i8", "integer_ops=160 op_bits=3840 vector_integer_16x8=10"},
    {"icmp:eq i1 p p", "integer_ops=10 op_bits=1920"},
    {"select i64 i1 i64 i64", "integer_ops=10"},
    {"select f64 i1 f64 f64", "ops=0"},
    {"select v4i32 v4i1 v4i32 v4i32", "ops=0"},
    {"getelementptr p p i64", "ops=0"},
    {"sext i64 i32", "ops=0"},
    {"shufflevector v4f32 v4f32 v4f32", "ops=0"},
    {"phi f64 f64 f64<fadd", "ops=0 instructions=10"},
};

static const struct counted mathematics[] = {
    {"call:llvm.fmuladd.v4f64 v4f64 v4f64 v4f64 v4f64", "flops=80 flop_bits=15360 direct_calls=0"},
    {"call:llvm.fma.f32 f32 f32 f32 f32", "flops=20 flops_single_scalar=20"},
    {"call:llvm.sqrt.v4f32 v4f32 v4f32", "flops=40 flop_bits=2560"},
    {"call:llvm.maxnum.f64 f64 f64 f64", "flops=10"},
    {"call:llvm.sin.f64 f64 f64", "flops=10"},
    {"call:llvm.sincos.v2f64 2xv2f64 v2f64", "flops=40"},
    {"call:llvm.fabs.f64 f64 f64", "ops=0"},
    {"call:llvm.copysign.f64 f64 f64 f64", "ops=0"},
    {"call:llvm.trunc.v2f64 v2f64 v2f64", "fp_other=20"},
    {"call:llvm.lround.i64.f32 i64 f32", "fp_other=10 op_bits=640"},
    {"call:llvm.fptosi.sat.i32.f64 i32 f64", "fp_other=10"},
    {"call:llvm.experimental.constrained.fmuladd.f64 f64 f64 f64 f64 void=0 void=0", "flops=20"},
    {"call:llvm.experimental.constrained.fdiv.v2f64 v2f64 v2f64 v2f64 void=0 void=0", "flops=20"},
    {"call:llvm.experimental.constrained.fcmps.f64 i1 f64 f64 void=0 void=0", "fp_other=10"},
    {"call:sqrt f64 f64", "flops=10 direct_calls=10"},
    {"call:fmaf f32 f32 f32 f32", "flops=20 flops_single=20"},
    {"invoke:ceill f80 f80", "fp_other=10 direct_calls=10"},
    {"call:erf f64 f64", "flops=10"},
    {"call:_ZGVdN4v_exp v4f64 v4f64", "flops=40"},
    {"call:sqrt f64 f64 +here", "direct_calls=10"},
    {"call:log void p", "direct_calls=10"},
    {"call:sqrt_of_sum f64 f64", "direct_calls=10"},
    {"call:llvm.smax.v4i32 v4i32 v4i32 v4i32", "integer_ops=40"},
    {"call:llvm.umul.with.overflow.i64 s16 i64 i64", "integer_ops=10 op_bits=1920"},
    {"call:llvm.assume void i1", "ops=0"},
    {"call:llvm.experimental.noalias.scope.decl void void=0", "ops=0"},
};

static const struct counted reductions[] = {
    {"call:llvm.vector.reduce.fadd.v4f64 f64 f64 v4f64", "flops=40 vector_lanes=40"},
    {"call:llvm.vector.reduce.fadd.v4f64 f64 f64=-0.0 v4f64", "flops=30 vector_lanes=40"},
    {"call:llvm.vector.reduce.fadd.v4f64 f64 f64=0 v4f64", "flops=40"},
    {"call:llvm.vector.reduce.fadd.v4f64 f64 f64=0 v4f64 +reassoc", "flops=30"},
    {"call:llvm.vector.reduce.fmul.v8f32 f32 f32=1 v8f32", "flops=70"},
    {"call:llvm.vector.reduce.fmul.v8f32 f32 f32=2 v8f32", "flops=80"},
    {"call:llvm.vector.reduce.fmax.v8f32 f32 v8f32", "flops=70"},
    {"call:llvm.vector.reduce.add.v8i32 i32 v8i32", "integer_ops=70"},
    {"call:llvm.vector.reduce.or.v8i1 i1 v8i1", "integer_ops=70"},
    {"call:llvm.vector.reduce.fadd.nxv2f64 f64 f64 nxv2f64", "flops=25"},
    {"call:llvm.vector.reduce.fadd.nxv2f64 f64 f64=-0.0 nxv2f64", "flops=15 flop_bits=2880"},
    {"call:llvm.vector.partial.reduce.add v4i32 v4i32 v16i32", "integer_ops=160"},
    {"call:llvm.vp.reduce.fadd.v4f64 f64 f64=-0.0 v4f64 v4i1 i32", "flops=25"},
};

static const struct counted accesses[] = {
    {"load f64 p", "loads=10 bytes_loaded=80 loads_fp=10 loads_64bit=10 ops=10"},
    {"load i1 p", "loads=10 bytes_loaded=10 loads_8bit=10 loads_integer=10"},
    {"load f80 p", "loads=10 bytes_loaded=100 loads_other_width=10"},
    {"load s24 p", "loads=10 bytes_loaded=240 loads_other_type=10"},
    {"store void v4f64 p", "stores=10 bytes_stored=320 stores_vector=10 stores_256bit=10"},
    {"store void p p +atomic", "stores=10 bytes_stored=80 stores_integer=10"},
    {"load nxv4f32 p", "loads=10 bytes_loaded=25 loads_other_width=10 loads_vector=10"},
    {"atomicrmw:add i32 p i32=1", "loads=10 stores=10 bytes_loaded=40 bytes_stored=40 integer_ops=10"},
    {"atomicrmw:xchg i64 p i64", "loads=10 stores=10 bytes_loaded=80 bytes_stored=80"},
    {"atomicrmw:fadd v2f32 p v2f32", "loads=10 stores=10 bytes_loaded=80 bytes_stored=80 flops=20"},
    {"cmpxchg s4 p i16 i16", "loads=10 stores=10 bytes_loaded=20 bytes_stored=20 integer_ops=10 op_bits=480"},
    {"fence void", "ops=0"},
    {"call:llvm.memset.p0.i64 void p i8=0 i64 i1=0", "stores=10 bytes_stored=25 memset_calls=10 memset_bytes=25"},
    {"call:llvm.memcpy.p0.p0.i64 void p p i64=48 i1=0 +fixed48",
     "loads=10 stores=10 bytes_loaded=480 bytes_stored=480 memcpy_calls=10 memcpy_bytes=480"},
    {"call:llvm.memmove.p0.p0.i64 void p p i64 i1=0", "loads=10 stores=10 bytes_loaded=25 bytes_stored=25 memcpy_bytes=25"},
    {"call:llvm.masked.load.v4f64.p0 v4f64 p i32=8 v4i1 v4f64", "loads=10 bytes_loaded=200 loads_256bit=10"},
    {"call:llvm.masked.load.v4f64.p0 v4f64 p v4i1=0 v4f64 +fixed3", "loads=10 bytes_loaded=240"},
    {"call:llvm.masked.store.v8i16.p0 void v8i16 p i32=2 v8i1", "stores=10 bytes_stored=50"},
    {"call:llvm.masked.gather.v4f32.v4p0 v4f32 v4p i32=4 v4i1 v4f32", "loads=25 bytes_loaded=100 loads_fp=25 loads_32bit=25"},
    {"call:llvm.masked.scatter.v2p0.v2p0 void v2p v2p i32=8 v2i1", "stores=25 bytes_stored=200 stores_integer=25"},
    {"call:llvm.masked.expandload.v8f64 v8f64 p v8i1 v8f64", "loads=10 bytes_loaded=200"},
    {"call:llvm.masked.compressstore.v16i32 void v16i32 p v16i1", "stores=10 bytes_stored=100"},
    {"call:llvm.vp.load.nxv2f64.p0 nxv2f64 p nxv2i1 i32", "loads=10 bytes_loaded=200"},
    {"call:llvm.experimental.vp.strided.store.v4i32 void v4i32 p i64 v4i1 i32", "stores=25 bytes_stored=100"},
    {"call:llvm.vp.fma.v4f32 v4f32 v4f32 v4f32 v4f32 v4i1 i32", "flops=50"},
    {"call:llvm.vp.trunc.v4i8.v4i32 v4i8 v4i32 v4i1 i32", "ops=0"},
    {"call:llvm.load.relative.i32 p p i32", "loads=10 bytes_loaded=40 loads_integer=10"},
    {"call:llvm.prefetch.p0 void p i32=0 i32=3 i32=1", "ops=0"},
};

static const struct counted targets[] = {
    {"call:llvm.x86.sse.max.ss v4f32 v4f32 v4f32", "flops=10 flops_single_scalar=10"},
    {"call:llvm.x86.avx.hadd.pd.256 v4f64 v4f64 v4f64", "flops=40"},
    {"call:llvm.x86.fma.vfmaddsub.ps v4f32 v4f32 v4f32 v4f32", "flops=80"},
    {"call:llvm.x86.sse41.dpps v4f32 v4f32 v4f32 i8=0x71", "flops=50"},
    {"call:llvm.x86.avx512.rcp14.pd.512 v8f64 v8f64 v8f64 i8", "flops=25"},
    {"call:llvm.x86.avx512.mask.add.sd.round v2f64 v2f64 v2f64 v2f64 i8=1 i32=8 +fixed1", "flops=10"},
    {"call:llvm.x86.avx512bf16.dpbf16ps.512 v16f32 v16f32 v32bf v32bf", "flops=640 flops_bfloat16_512bit=640"},
    {"call:llvm.x86.sse2.cvtpd2ps v4f32 v2f64", "fp_other=20 vector_fp_2x64=10"},
    {"call:llvm.x86.sse2.cvttsd2si i32 v2f64", "fp_other=10 vector_ops=0"},
    {"call:llvm.x86.sse2.ucomilt.sd i32 v2f64 v2f64", "fp_other=10"},
    {"call:llvm.x86.avx2.pmadd.wd v8i32 v16i16 v16i16", "integer_ops=240"},
    {"call:llvm.x86.sse2.psad.bw v2i64 v16i8 v16i8", "integer_ops=160"},
    {"call:llvm.x86.addcarry.64 s16 i8 i64 i64", "integer_ops=10 op_bits=1920"},
    {"call:llvm.x86.aesni.aesenc v2i64 v2i64 v2i64", "integer_ops=10"},
    {"call:llvm.x86.avx2.pshuf.b v32i8 v32i8 v32i8", "ops=0"},
    {"call:llvm.x86.avx2.gather.q.ps v4f32 v4f32 p v2i64 v4f32 i8=4", "loads=25 bytes_loaded=100"},
    {"call:llvm.x86.avx.maskstore.pd.256 void p v4i64 v4f64", "stores=10 bytes_stored=200"},
    {"call:llvm.aarch64.neon.faddv.f32.v4f32 f32 v4f32", "flops=30"},
    {"call:llvm.aarch64.neon.frecps.v2f64 v2f64 v2f64 v2f64", "flops=40"},
    {"call:llvm.aarch64.neon.sdot.v4i32.v16i8 v4i32 v4i32 v16i8 v16i8", "integer_ops=320"},
    {"call:llvm.aarch64.neon.ld3.v4f32.p0 3xv4f32 p", "loads=10 bytes_loaded=480"},
    {"call:llvm.aarch64.neon.ld2lane.v4f32.p0 2xv4f32 v4f32 v4f32 i64=1 p", "loads=10 bytes_loaded=80"},
    {"call:llvm.aarch64.neon.st2.v2f64.p0 void v2f64 v2f64 p", "stores=10 bytes_stored=320"},
    {"call:llvm.aarch64.sve.fmla.u.nxv2f64 nxv2f64 nxv2i1 nxv2f64 nxv2f64 nxv2f64", "flops=50"},
    {"call:llvm.aarch64.sve.fadda.nxv2f64 f64 nxv2i1 f64 nxv2f64", "flops=25 flops_double=25"},
    {"call:llvm.aarch64.sve.faddv.nxv4f32 f32 nxv4i1 nxv4f32", "flops=25"},
    {"call:llvm.aarch64.sve.ld2.sret.nxv2f64 2xnxv2f64 nxv2i1 p", "loads=10 bytes_loaded=400"},
    {"call:llvm.aarch64.sve.st1.nxv4i8 void nxv4i8 nxv4i1 p", "stores=10 bytes_stored=25"},
    {"call:llvm.aarch64.sve.whilelt.nxv2i1.i64 nxv2i1 i64 i64", "ops=0"},
};

static const struct counted control[] = {
    {"br void i1<icmp void=0 void=0", "branches_taken=3 branches_not_taken=7 ops=10"},
    {"br void void=0", "direct_jumps=10 branches_taken=0"},
    {"switch void i32 void=0 i32=1 void=0", "indirect_jumps=10"},
    {"ret void i32", "returns=10"},
    {"call:puts i32 p", "direct_calls=10"},
    {"invoke void p", "indirect_calls=10"},
    {"call void +asm", "ops=0"},
};
// clang-format on

static struct facts facts_of(const char *line)
{
    uint8_t bytes[1024];
    struct ir_instruction instruction = spelled(line);
    size_t length = ir_encode(&instruction, bytes);
    struct facts facts;
    assert_true(facts_decode(bytes, length, &facts));
    assert_int_equal(facts.length, length);
    return facts;
}

static void check_splits(const struct counters *sum)
{
    static const enum counter wholes[GROUP_COUNT] = {
        [GROUP_LOADS_BY_WIDTH] = COUNTER_LOADS,
        [GROUP_STORES_BY_TYPE] = COUNTER_STORES,
        [GROUP_BYTES_LOADED_BY_TYPE] = COUNTER_BYTES_LOADED,
        [GROUP_BYTES_STORED_BY_WIDTH] = COUNTER_BYTES_STORED,
        [GROUP_FLOPS_BY_PRECISION] = COUNTER_FLOPS,
        [GROUP_FLOPS_BY_WIDTH] = COUNTER_FLOPS,
        [GROUP_FLOPS_BY_FORM] = COUNTER_FLOPS,
        [GROUP_VECTORS_BY_SHAPE] = COUNTER_VECTOR_OPS};
    uint64_t parts[GROUP_COUNT] = {0};
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        parts[counter_group(counter)] += sum->values[counter];
    for (int group = 0; group < GROUP_COUNT; group++)
        if (wholes[group])
            assert_int_equal(parts[group], sum->values[wholes[group]]);
}

static void check(const struct counted *test)
{
    struct facts facts = facts_of(test->instruction);
    struct counters sum = {0};
    facts_add(&facts, RUNS, UNITS, TAKEN, &sum);
    size_t found = 0;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        int64_t expected = listed_value(test->expected, counter_key(counter));
        found += expected >= 0;
        if (expected < 0 && counter >= COUNTER_FLOPS && counter <= COUNTER_INTEGER_OPS)
            expected = 0;
        if (expected >= 0 && sum.values[counter] != (uint64_t)expected)
            fail_msg("%s: %s is %" PRIu64, test->instruction, counter_key(counter),
                     sum.values[counter]);
    }
    assert_int_equal(found, listed_count(test->expected));
    if (facts.is_unknown)
        fail_msg("%s is unknown", test->instruction);
    check_splits(&sum);
}

#define CHECK_ALL(list)                                                                            \
    static void list##_as_by_hand(void **state)                                                    \
    {                                                                                              \
        (void)state;                                                                               \
        for (size_t i = 0; i < LENGTH_OF(list); i++)                                               \
            check(&(list)[i]);                                                                     \
    }
CHECK_ALL(arithmetic)
CHECK_ALL(mathematics)
CHECK_ALL(reductions)
CHECK_ALL(accesses)
CHECK_ALL(targets)
CHECK_ALL(control)

static void what_has_no_rule_is_marked(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "call:llvm.not.invented.yet f64 f64",
        "call:llvm.x86.tdpbf16ps void i8=0 i8=1 i8=2",
        "call:llvm.aarch64.sve.ldff1.nxv2f64 nxv2f64 nxv2i1 p",
        "call:llvm.aarch64.sve.fmax.single.x2.nxv2f64 2xnxv2f64 nxv2f64 nxv2f64 nxv2f64",
        "call:llvm.experimental.memset.pattern.p0.i128.i64 void p i128 i64 i1=0",
        "call:llvm.masked.load.v8i1.p0 v8i1 p i32=1 v8i1 v8i1",
        "call:llvm.masked.load.v4f64.p0 v4f64 p i32=8 v4i1 v4f64 +unmeasured",
        "call:llvm.x86.ssse3.phadd.w s8 s8 s8",
        "call:asm i64 i64 +asm",
        "fadd v16777216f64 v16777216f64 v16777216f64",
        "unknown i32",
    };
    for (size_t i = 0; i < LENGTH_OF(lines); i++) {
        struct facts facts = facts_of(lines[i]);
        if (!facts.is_unknown || facts.term_count != 1)
            fail_msg("%s is counted", lines[i]);
    }
}

static void plans_name_the_operands(void **state)
{
    (void)state;
    enum { NO = IR_NO_OPERAND };
    // clang-format off
    static const struct {
        const char *instruction;
        int lanes, mask_form, mask, length, access, load, store, bytes, index, scale;
    } cases[] = {
        {"store void p p", 1, IR_MASK_NONE, NO, NO, IR_ACCESS_WHOLE, NO, 1, 8, NO, 1},
        {"load nxv16i1 p", 2, IR_MASK_NONE, NO, NO, IR_ACCESS_WHOLE, 0, NO, 2, NO, 1},
        {"call:llvm.memcpy void p p i64 i1", 1, IR_MASK_NONE, NO, 2, IR_ACCESS_RANGE, 1, 0, 0, NO, 1},
        {"call:llvm.masked.scatter void v2p v2p i32=8 v2i1", 2, IR_MASK_BOOLEANS, 3, NO, IR_ACCESS_GATHER, NO, 1, 8, NO, 1},
        {"call:llvm.masked.store void v2f32 p v2i1", 2, IR_MASK_BOOLEANS, 2, NO, IR_ACCESS_MASKED, NO, 1, 4, NO, 1},
        {"call:llvm.vp.and v4i1 v4i1 v4i1 v4i1 i32", 4, IR_MASK_BOOLEANS, 2, 3, IR_ACCESS_NONE, NO, NO, 0, NO, 1},
        {"call:llvm.experimental.vp.strided.load v4i16 p i64 v4i1 i32", 4, IR_MASK_BOOLEANS, 2, 3, IR_ACCESS_STRIDED, 0, NO, 2, 1, 1},
        {"call:llvm.x86.avx2.gather.q.ps v4f32 v4f32 p v2i64 v4f32 i8=4", 2, IR_MASK_SIGNS, 3, NO, IR_ACCESS_GATHER, 1, NO, 4, 2, 4},
        {"call:llvm.x86.avx512.mask.scatter.dpd.512 void p v8i1 v8i32 v8f64 i32=8", 8, IR_MASK_BOOLEANS, 1, NO, IR_ACCESS_GATHER, NO, 0, 8, 2, 8},
        {"call:llvm.x86.sse2.maskmov.dqu void v16i8 v16i8 p", 16, IR_MASK_SIGNS, 1, NO, IR_ACCESS_MASKED, NO, 2, 1, NO, 1},
        {"call:llvm.x86.avx512.mask.fixupimm.pd.512 v8f64 v8f64 v8f64 v8i64 i32=0 i8 i32=4", 8, IR_MASK_BITS, 4, NO, IR_ACCESS_NONE, NO, NO, 0, NO, 1},
        {"call:llvm.x86.avx512fp16.mask.rndscale.ph.512 v32f16 v32f16 i32=0 v32f16 i32 i32=4", 32, IR_MASK_BITS, 3, NO, IR_ACCESS_NONE, NO, NO, 0, NO, 1},
        {"call:llvm.aarch64.sve.ld1.gather.uxtw.index.nxv4f32 nxv4f32 nxv4i1 p nxv4i32", 4, IR_MASK_BOOLEANS, 0, NO, IR_ACCESS_GATHER, 1, NO, 4, 2, 4},
        {"call:llvm.aarch64.sve.st1.scatter.scalar.offset.nxv2f64 void nxv2f64 nxv2i1 nxv2i64 i64", 2, IR_MASK_BOOLEANS, 1, NO, IR_ACCESS_GATHER, NO, 2, 8, 3, 1},
    };
    // clang-format on
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct ir_instruction instruction = spelled(cases[i].instruction);
        struct ir_plan plan = ir_plan(&instruction);
        int found[] = {(int)plan.lanes, plan.mask_form,    plan.mask,          plan.length,
                       plan.access,     plan.load_address, plan.store_address, (int)plan.bytes,
                       plan.index,      (int)plan.scale};
        if (memcmp(found, &cases[i].lanes, sizeof found) != 0)
            fail_msg("%s has another plan", cases[i].instruction);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_as_by_hand),      cmocka_unit_test(mathematics_as_by_hand),
        cmocka_unit_test(reductions_as_by_hand),      cmocka_unit_test(accesses_as_by_hand),
        cmocka_unit_test(targets_as_by_hand),         cmocka_unit_test(control_as_by_hand),
        cmocka_unit_test(what_has_no_rule_is_marked), cmocka_unit_test(plans_name_the_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
