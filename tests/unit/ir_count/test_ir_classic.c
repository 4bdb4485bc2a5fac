/* The classic counters, derived by hand from docs/ir-counting.md. */
#include <inttypes.h>

#include "base/array.h"
#include "isa/ir_classic.h"
#include "spelling.h"

static const struct ir_runs runs = {.executions = 10, .units = 25, .taken = 3};

static void check(const struct ir_classic *sum, const char *what, const char *expected)
{
    size_t found = 0;
    for (int counter = 0; counter < CLASSIC_COUNT; counter++) {
        int64_t value = listed_value(expected, ir_classic_key(counter));
        found += value >= 0;
        if ((value >= 0 || counter < CLASSIC_TERMINATORS) &&
            sum->values[counter] != (uint64_t)(value < 0 ? 0 : value))
            fail_msg("%s: %s is %" PRIu64, what, ir_classic_key(counter), sum->values[counter]);
    }
    assert_int_equal(found, listed_count(expected));
}

static void single_instructions(void **state)
{
    (void)state;
    // clang-format off
    static const char *const cases[][2] = {
        {"fadd f64 f64 f64=1", "fp_ops=10 fp_op_bits=1280 op_bits=1280 ops=10"},
        {"fneg f32 f32", "fp_ops=10 fp_op_bits=640 op_bits=640"},
        {"sitofp f64 i32", "fp_ops=10 fp_op_bits=960 op_bits=960"},
        {"fcmp v2i1 v2f64 v2f64", "fp_ops=20 fp_op_bits=2580 op_bits=2580 vector_ops=10 vector_lanes=20 vector_lane_bits=10"},
        {"add v4i32 v4i32 v4i32=1", "integer_ops=40 op_bits=2560 vector_ops=10 vector_lanes=40 vector_lane_bits=320"},
        {"add nxv4i32 nxv4i32 nxv4i32", "integer_ops=25 op_bits=2400 vector_ops=10 vector_lanes=25 vector_lane_bits=320"},
        {"select f64 i1 f64 f64", "integer_ops=10 op_bits=1930"},
        {"insertelement v2f64 v2f64=0 f64 i64=0", "integer_ops=20 op_bits=1920"},
        {"alloca p i32=1", "integer_ops=10"},
        {"phi i64 i64 i64", "ops=0 instructions=10"},
        {"bitcast i64 f64", "ops=0"},
        {"getelementptr p p i32=0 i32=0 i32=0 i32=0 i32=0 i32=0 i32=0 i64 i32=1", "integer_ops=100 op_bits=11520"},
        {"load v4f64 p", "loads=10 bytes_loaded=320 ops=10"},
        {"store void f32 p", "stores=10 bytes_stored=40"},
        {"atomicrmw:add i32 p i32", "loads=10 stores=10 bytes_loaded=40 bytes_stored=40 integer_ops=10 op_bits=640"},
        {"call:f i32 i64 p f64=2", "calls=10 op_bits=960 ops=10"},
        {"call:f void i8 i8 i8 i8 i8 i8 i8 i8 i8 i16 i8=0", "calls=10 op_bits=880"},
        {"call:sqrt f64 f64", "calls=10 fp_ops=10 fp_op_bits=1280 op_bits=1280 ops=20"},
        {"call:llvm.smax.i32 i32 i32 i32", "calls=10 op_bits=960"},
        {"call:llvm.fmuladd.v2f64 v2f64 v2f64 v2f64 v2f64", "fp_ops=40 fp_op_bits=5120 op_bits=5120 vector_ops=10 vector_lanes=20 vector_lane_bits=640"},
        {"call:llvm.masked.gather v4f32 v4p i32=4 v4i1 v4f32", "loads=25 bytes_loaded=100 ops=25"},
        {"call:llvm.memset void p i8=0 i64 i1=0", "calls=10 op_bits=640 memset_calls=10 memset_bytes=25 bytes_stored=25"},
        {"call:llvm.memcpy void p p i64=8 i1=0 +fixed8", "calls=10 memcpy_calls=10 memcpy_bytes=80 bytes_loaded=80 bytes_stored=80"},
        {"invoke:f void", "invokes=10 terminators=10 ops=10"},
        {"br void void=0", "jumps_removable=10"},
        {"br void void=0 +mandatory", "jumps_mandatory=10"},
        {"br void i1 void=0 void=0", "branches_taken=3 branches_not_taken=7 op_bits=10 terminators=10"},
        {"switch void i8 void=0", "switches=10 op_bits=80"},
        {"indirectbr void p void=0", "indirect_branches=10"},
        {"resume void s16", "other_terminators=10"},
    };
    // clang-format on
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct ir_instruction instruction = spelled(cases[i][0]);
        struct ir_classic sum = {0};
        assert_true(ir_classic_add(&instruction, runs, &sum));
        check(&sum, cases[i][0], cases[i][1]);
    }
}

/* `sum += x[idx[i]]` for 16 elements, called twice. Byfl 1.8.0 reports these figures for it, and
 * four more jumps of its own making. */
static void a_function_has_the_figures_of_byfl(void **state)
{
    (void)state;
    static const struct {
        uint64_t executions;
        const char *instruction;
    } lines[] = {
        {2, "icmp i1 i32 i32=0"},
        {2, "br void i1<icmp void=0 void=0"},
        {2, "zext i64 i32"},
        {2, "br void void=0"},
        {32, "phi i64 i64=0 i64<add"},
        {32, "phi f64 f64=0 f64<fadd"},
        {32, "getelementptr p p=0 i64=0 i64<phi"},
        {32, "load i32 p<getelementptr"},
        {32, "sext i64 i32<load"},
        {32, "getelementptr p p i64<sext"},
        {32, "load f64 p<getelementptr"},
        {32, "fadd f64 f64<phi f64<load"},
        {32, "add i64 i64<phi i64=1"},
        {32, "icmp i1 i64<add i64<zext"},
        {32, "br void i1<icmp void=0 void=0"},
        {2, "phi f64 f64=0 f64<fadd"},
        {2, "ret void f64<phi"},
    };
    struct ir_classic sum = {0};
    for (size_t i = 0; i < LENGTH_OF(lines); i++) {
        struct ir_instruction instruction = spelled(lines[i].instruction);
        uint64_t executions = lines[i].executions;
        ir_classic_add(&instruction, (struct ir_runs){executions, 0, executions - 2}, &sum);
    }
    check(&sum, "gather",
          "loads=64 fp_ops=32 integer_ops=260 jumps_removable=2 branches_not_taken=4 "
          "branches_taken=30 returns=2 fp_op_bits=6144 op_bits=48580 bytes_loaded=384");
}

static void overflow_is_noticed(void **state)
{
    (void)state;
    struct ir_instruction instruction = spelled("getelementptr p p i64");
    struct ir_classic sum = {0};
    assert_true(ir_classic_add(&instruction, (struct ir_runs){1ULL << 55, 0, 0}, &sum));
    assert_false(ir_classic_add(&instruction, (struct ir_runs){1ULL << 55, 0, 0}, &sum));
}

static void accesses_have_type_classes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"load i8 p", "loads of 8-bit integers"},
        {"load f80 p", "loads of oddly sized floating-point values"},
        {"load v4f32 p", "loads of vectors of 32-bit floating-point values"},
        {"store void i128 p", "stores of 128-bit integers"},
        {"store void p p",
         "stores of pointers to oddly sized \"other\" values (not integers or FP values)"},
    };
    int last = -1;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct ir_instruction instruction = spelled(cases[i][0]);
        uint64_t by_type[IR_TYPE_CLASSES] = {0};
        ir_classic_add_types(&instruction, runs, by_type);
        while (++last < IR_TYPE_CLASSES - 1 && !by_type[last])
            continue;
        char name[IR_TYPE_CLASS_NAME_SIZE];
        ir_type_class_name(last, name);
        assert_string_equal(name, cases[i][1]);
        assert_int_equal(by_type[last], 10);
    }
}

static void dependencies_name_the_first_two_sources(void **state)
{
    (void)state;
    struct ir_instruction instruction = spelled("select i8 i1<icmp i8 i8<phi");
    struct ir_dependency dependency = ir_classic_dependency(&instruction);
    assert_string_equal(ir_source_class_name(dependency.sources[0]), "ICmp");
    assert_string_equal(ir_source_class_name(dependency.sources[1]), "[Constant]");
    assert_true(dependency.has_more);
    instruction = spelled("load i8 p<getelementptr");
    dependency = ir_classic_dependency(&instruction);
    assert_string_equal(ir_source_class_name(dependency.sources[0]), "GetElementPtr");
    assert_string_equal(ir_source_class_name(dependency.sources[1]), "");
    assert_false(dependency.has_more);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_instructions),
        cmocka_unit_test(a_function_has_the_figures_of_byfl),
        cmocka_unit_test(overflow_is_noticed),
        cmocka_unit_test(accesses_have_type_classes),
        cmocka_unit_test(dependencies_name_the_first_two_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
