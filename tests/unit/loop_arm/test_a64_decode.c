/* The words are binutils'. What they mean is worked out from the architecture. */
#include "base/array.h"
#include "isa/a64.h"

#include "../base/support.h"

enum { ROOM = 200, PREDICATE_BYTES = 8 /* vectors of 512 bits */ };

struct example {
    uint32_t word;
    const char *text, *meaning;
};

static void check(const struct example *examples, size_t count,
                  void (*describe)(const struct a64_instruction *, char *))
{
    for (size_t i = 0; i < count; i++) {
        struct a64_instruction instruction;
        char text[ROOM];
        assert_true(a64_decode(examples[i].word, &instruction));
        a64_format(&instruction, 0, text);
        assert_string_equal(text, examples[i].text);
        describe(&instruction, text);
        assert_string_equal(text, examples[i].meaning);
    }
}

static long bytes_in(struct a64_amount amount)
{
    return amount.bytes + amount.predicates * PREDICATE_BYTES;
}

static char *list(const struct a64_registers *registers, char *text)
{
    for (unsigned i = 0; i < registers->count; i++)
        text = stpcpy(stpcpy(text, i ? " " : ""), a64_register_name(registers->items[i]));
    return text;
}

static void describe_registers(const struct a64_instruction *instruction, char *text)
{
    list(&instruction->writes, stpcpy(list(&instruction->reads, text), " -> "));
}

static void describe_accumulator(const struct a64_instruction *instruction, char *text)
{
    stpcpy(text, a64_register_name(instruction->accumulator));
}

static void describe_access(const struct a64_instruction *instruction, char *text)
{
    const struct a64_access *access = &instruction->access;
    int length =
        snprintf(text, ROOM, "%s%s %ld at %s+%s<<%d+%ld%s", access->loads ? "load" : "",
                 access->stores ? "store" : "", bytes_in(access->size),
                 a64_register_name(access->base), a64_register_name(access->index), access->shift,
                 bytes_in(access->offset), access->scattered ? ", scattered" : "");
    if (access->indexing != A64_OFFSET)
        snprintf(text + length, ROOM - length, ", then %s+%ld",
                 a64_register_name(access->step_register), access->step);
}

static void describe_sum(const struct a64_instruction *instruction, char *text)
{
    struct a64_sum sum;
    if (a64_result_sum(instruction, &sum))
        snprintf(text, ROOM, "%s+%s*%ld+%ld", a64_register_name(sum.base),
                 a64_register_name(sum.index), sum.scale, bytes_in(sum.addend));
    else
        stpcpy(text, "none");
}

TEST(registers_are_read_and_written)
{
    static const struct example examples[] = {
        {0x910043e0, "add x0, sp, #16", "sp -> x0"},
        {0x8b0203e0, "add x0, xzr, x2", "x2 -> x0"},
        {0xeb02003f, "cmp x1, x2", "x1 x2 -> nzcv"},
        {0x1a82b020, "csel w0, w1, w2, lt", "x1 x2 nzcv -> x0"},
        {0xf2a00023, "movk x3, #1, lsl #16", "x3 -> x3"},
        {0x4fc21820, "fmla v0.2d, v1.2d, v2.d[1]", "v1 v2 v0 -> v0"},
        {0x4c40881f, "ld2 { v31.4s, v0.4s }, [x0]", " -> v31 v0"},
        {0x0d409004, "ld1 { v4.s }[1], [x0]", "v4 -> v4"},
        {0xa9bf7bfd, "stp x29, x30, [sp, #-16]!", "x29 x30 -> "},
        {0xc8007c41, "stxr w0, x1, [x2]", "x1 -> x0"},
        {0x65c08440, "fadd z0.d, p1/m, z0.d, z2.d", "p1 v0 v2 -> v0"},
        {0x25e21c20, "whilelo p0.d, x1, x2", "x1 x2 -> p0 nzcv"},
        {0xe5d0e801, "st3d { z1.d, z2.d, z3.d }, p2, [x0]", "v1 v2 v3 p2 -> "},
        {0xd63f0100, "blr x8", "x8 -> x30"},
    };
    check(examples, LENGTH_OF(examples), describe_registers);
}

TEST(an_addend_is_told_from_a_factor)
{
    static const struct example examples[] = {
        {0x1f420c20, "fmadd d0, d1, d2, d3", "v3"},
        {0x4e62cc20, "fmla v0.2d, v1.2d, v2.2d", "v0"},
        {0x4e62cc00, "fmla v0.2d, v0.2d, v2.2d", "xzr"},
        {0x65e28020, "fmad z0.d, p0/m, z1.d, z2.d", "v2"},
        {0x9b020c20, "madd x0, x1, x2, x3", "x3"},
        {0x9b027c20, "mul x0, x1, x2", "xzr"},
        {0x1e612800, "fadd d0, d0, d1", "xzr"},
    };
    check(examples, LENGTH_OF(examples), describe_accumulator);
}

TEST(accesses_have_sizes_and_addresses)
{
    static const struct example examples[] = {
        {0xf9400c20, "ldr x0, [x1, #24]", "load 8 at x1+xzr<<0+24"},
        {0x785fe3e0, "ldurh w0, [sp, #-2]", "load 2 at sp+xzr<<0+-2"},
        {0xb8a2d820, "ldrsw x0, [x1, w2, sxtw #2]", "load 4 at x1+x2<<2+0"},
        {0x3ca26820, "str q0, [x1, x2]", "store 16 at x1+x2<<0+0"},
        {0xadfe0440, "ldp q0, q1, [x2, #-64]!", "load 32 at x2+xzr<<0+-64, then xzr+-64"},
        {0xfc008420, "str d0, [x1], #8", "store 8 at x1+xzr<<0+0, then xzr+8"},
        {0x4cdfac60, "ld1 { v0.2d, v1.2d }, [x3], #32", "load 32 at x3+xzr<<0+0, then xzr+32"},
        {0x4dc4c860, "ld1r { v0.4s }, [x3], x4", "load 4 at x3+xzr<<0+0, then x4+0"},
        {0x69400440, "ldpsw x0, x1, [x2]", "load 8 at x2+xzr<<0+0"},
        {0xb8e00041, "ldaddal w0, w1, [x2]", "loadstore 4 at x2+xzr<<0+0"},
        {0xf8208041, "swp x0, x1, [x2]", "loadstore 8 at x2+xzr<<0+0"},
        {0xa5eea020, "ld1d { z0.d }, p0/z, [x1, #-2, mul vl]", "load 64 at x1+xzr<<0+-128"},
        {0xe441e020, "st1b { z0.s }, p0, [x1, #1, mul vl]", "store 16 at x1+xzr<<0+16"},
        {0xa521e020, "ld2w { z0.s, z1.s }, p0/z, [x1, #2, mul vl]", "load 128 at x1+xzr<<0+128"},
        {0xe5424020, "st1w { z0.s }, p0, [x1, x2, lsl #2]", "store 64 at x1+x2<<2+0"},
        {0x85c1e020, "ld1rd { z0.d }, p0/z, [x1, #8]", "load 8 at x1+xzr<<0+8"},
        {0xc5e2c020, "ld1d { z0.d }, p0/z, [x1, z2.d, lsl #3]", "load 64 at x1+v2<<3+0, scattered"},
        {0xf9802020, "prfm pldl1keep, [x1, #64]", " 0 at x1+xzr<<0+64"},
    };
    check(examples, LENGTH_OF(examples), describe_access);
}

TEST(sums_are_followed)
{
    static const struct example examples[] = {
        {0xd14007ff, "sub sp, sp, #1, lsl #12", "sp+xzr*0+-4096"},
        {0x8b020c20, "add x0, x1, x2, lsl #3", "x1+x2*8+0"},
        {0xcb22c820, "sub x0, x1, w2, sxtw #2", "x1+x2*-4+0"},
        {0xaa0503e0, "mov x0, x5", "x5+xzr*0+0"},
        {0x928000e0, "movn x0, #7", "xzr+xzr*0+-8"},
        {0xd37cec20, "lsl x0, x1, #4", "xzr+x1*16+0"},
        {0x04f0e3e3, "incd x3", "x3+xzr*0+8"},
        {0x042157c0, "addvl x0, x1, #-2", "x1+xzr*0+-128"},
        {0xd344fc20, "lsr x0, x1, #4", "none"},
        {0xf100041f, "cmp x0, #1", "none"},
        {0x8b420c20, "add x0, x1, x2, lsr #3", "none"},
    };
    check(examples, LENGTH_OF(examples), describe_sum);
}

TEST(branches_have_targets)
{
    static const struct {
        uint32_t word;
        enum isa_flow flow;
        int64_t target;
    } branches[] = {
        {0x54ffffa1, FLOW_BRANCH, -12},      /* b.ne */
        {0xb5000040, FLOW_BRANCH, 8},        /* cbnz */
        {0x361fffe0, FLOW_BRANCH, -4},       /* tbz */
        {0x16000000, FLOW_JUMP, -(1 << 27)}, /* b */
        {0x94000003, FLOW_CALL, 12},         /* bl */
        {0xd61f0200, FLOW_INDIRECT_JUMP, 0}, /* br */
        {0xd65f03c0, FLOW_RETURN, 0},        /* ret */
        {0xd4000001, FLOW_SYSTEM, 0},        /* svc */
    };
    for (size_t i = 0; i < LENGTH_OF(branches); i++) {
        struct a64_instruction instruction;
        assert_true(a64_decode(branches[i].word, &instruction));
        assert_int_equal(instruction.flow, branches[i].flow);
        assert_int_equal(instruction.target, branches[i].target);
    }
}

TEST(reserved_words_are_refused)
{
    struct a64_instruction instruction;
    assert_false(a64_decode(0xffffffff, &instruction));
    assert_false(a64_decode(0x8bc20020, &instruction)); /* add with a rotation */
    assert_false(a64_decode(0x9240fc00, &instruction)); /* and with all ones */
}

TEST(any_word_is_safe)
{
    unsigned decoded = 0;
    for (uint32_t i = 0, word = 1; i < 100000; i++, word = word * 1664525 + 1013904223) {
        struct a64_instruction instruction;
        char text[A64_TEXT_SIZE];
        if (!a64_decode(word, &instruction))
            continue;
        decoded++;
        a64_format(&instruction, UINT64_MAX, text);
        assert_in_range(strlen(text), 1, A64_TEXT_SIZE - 2);
        assert_true(instruction.reads.count < A64_MAX_REGISTERS);
    }
    assert_true(decoded > 30000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registers_are_read_and_written),
        cmocka_unit_test(an_addend_is_told_from_a_factor),
        cmocka_unit_test(accesses_have_sizes_and_addresses),
        cmocka_unit_test(sums_are_followed),
        cmocka_unit_test(branches_have_targets),
        cmocka_unit_test(reserved_words_are_refused),
        cmocka_unit_test(any_word_is_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
