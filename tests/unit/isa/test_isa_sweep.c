/* Every form in the opcode space, and random bytes: floating point against the oracle, and all of
 * them against the rules that hold for any instruction. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "isa/x86_shape.h"
#include "oracle.h"
#include "testing.h"

static int failures;
static bool is_reached[UINT16_MAX + 1];

static void expect(const uint8_t *bytes, const char *what, uint64_t found, uint64_t expected)
{
    if (found == expected || ++failures > 40)
        return;
    char text[FACTS_TEXT_SIZE];
    facts_disassemble(bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, 0, text);
    print_error("%s: %s is %" PRIu64 ", not %" PRIu64 "\n", text, what, found, expected);
}

static void check_breakdowns(const uint8_t *bytes, const struct facts *facts)
{
    static const struct {
        enum counter_group group;
        enum counter total;
    } breakdowns[] = {
        {GROUP_LOADS_BY_WIDTH, COUNTER_LOADS},
        {GROUP_LOADS_BY_TYPE, COUNTER_LOADS},
        {GROUP_STORES_BY_WIDTH, COUNTER_STORES},
        {GROUP_STORES_BY_TYPE, COUNTER_STORES},
        {GROUP_BYTES_LOADED_BY_WIDTH, COUNTER_BYTES_LOADED},
        {GROUP_BYTES_LOADED_BY_TYPE, COUNTER_BYTES_LOADED},
        {GROUP_BYTES_STORED_BY_WIDTH, COUNTER_BYTES_STORED},
        {GROUP_BYTES_STORED_BY_TYPE, COUNTER_BYTES_STORED},
        {GROUP_FLOPS_BY_PRECISION, COUNTER_FLOPS},
        {GROUP_FLOPS_BY_WIDTH, COUNTER_FLOPS},
        {GROUP_FLOPS_BY_FORM, COUNTER_FLOPS},
        {GROUP_VECTORS_BY_SHAPE, COUNTER_VECTOR_OPS},
    };
    struct counters sum = {0};
    const uint64_t *values = sum.values;
    uint64_t groups[GROUP_COUNT] = {0};
    facts_add(facts, 1000003, 7, 5, &sum);
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        if (values[counter])
            groups[counter_group(counter)] += values[counter];
    for (size_t i = 0; i < LENGTH_OF(breakdowns); i++)
        expect(bytes, counter_group_label(breakdowns[i].group), groups[breakdowns[i].group],
               values[breakdowns[i].total]);
    expect(bytes, "ops", values[COUNTER_OPS],
           values[COUNTER_FLOPS] + values[COUNTER_FP_OTHER] + values[COUNTER_INTEGER_OPS] +
               values[COUNTER_LOADS] + values[COUNTER_STORES] + groups[GROUP_CONTROL]);
    expect(bytes, "having bytes", values[COUNTER_BYTES_LOADED] + values[COUNTER_BYTES_STORED] > 0,
           values[COUNTER_LOADS] + values[COUNTER_STORES] > 0);
}

/* A full mask must count the same as none. The engine takes its lanes from Zydis and the counters
 * take theirs from a table, so this checks each against the other. */
static void check_activity(const uint8_t *bytes, const struct facts *facts)
{
    struct x86_instruction instruction;
    assert_true(ZYAN_SUCCESS(x86_decode(bytes, facts->length, &instruction)));
    struct x86_activity activity = x86_activity(&instruction);
    if (activity.kind == X86_FIXED)
        for (int i = 0; i < facts->term_count; i++)
            expect(bytes, "an unmeasured term", facts->terms[i].per_unit, 0);
    if (activity.kind != X86_OPMASK)
        return;
    expect(bytes, "the mask's validity", __builtin_popcount(activity.lanes), 1);
    uint8_t unmasked_bytes[ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};
    struct facts unmasked;
    memcpy(unmasked_bytes, bytes, facts->length);
    unmasked_bytes[instruction.decoded.raw.evex.offset + 3] &= 0x78; /* clears z and aaa */
    if (activity.clears_mask)                                        /* a gather must have a mask */
        return;
    assert_true(facts_decode(unmasked_bytes, facts->length, &unmasked));
    for (int i = 0; i < unmasked.term_count; i++) {
        enum counter counter = unmasked.terms[i].counter;
        expect(bytes, counter_key(counter), facts_count(facts, 1, activity.lanes, 0, counter),
               unmasked.terms[i].per_execution);
    }
}

static void check_prediction(const struct form *form, const struct prediction *predicted,
                             unsigned active)
{
    struct counters sum = {0};
    facts_add(&form->facts, 1, active, 0, &sum);
    uint64_t flops = predicted->flops * active / predicted->lanes;
    uint64_t bytes = predicted->bytes * active / predicted->lanes;
    uint64_t accesses = !predicted->bytes ? 0 : predicted->is_per_lane ? active : 1;
    if (predicted->is_whole)
        bytes = predicted->bytes;
    const struct {
        enum counter counter;
        uint64_t value;
    } expected[] = {
        {COUNTER_FLOPS, flops},
        {flops ? predicted->precision : COUNTER_FLOPS, flops},
        {predicted->width, flops},
        {COUNTER_FP_OTHER, predicted->fp_other * active / predicted->lanes},
        {COUNTER_LOADS, predicted->is_store ? 0 : accesses},
        {COUNTER_STORES, predicted->is_store ? accesses : 0},
        {COUNTER_BYTES_LOADED, predicted->is_store ? 0 : bytes},
        {COUNTER_BYTES_STORED, predicted->is_store ? bytes : 0},
    };
    for (size_t i = 0; i < LENGTH_OF(expected); i++)
        expect(form->bytes, counter_key(expected[i].counter), sum.values[expected[i].counter],
               expected[i].value);
}

static void check_fp_form(const struct form *form)
{
    struct prediction predicted;
    expect(form->bytes, "being known to the oracle", predict(form, &predicted), true);
    check_prediction(form, &predicted, predicted.lanes);

    /* A single floating-point value in memory must not pass for an integer or a vector. */
    bool may_hold_integer = form->name[0] == 'f' || strstr(form->name, "cvt");
    if (!may_hold_integer && predicted.bytes &&
        (form->is_broadcast || predicted.is_per_lane || predicted.bytes <= 4))
        expect(form->bytes, "having FP accesses",
               facts_count(&form->facts, 1, 1, 0,
                           predicted.is_store ? COUNTER_STORES_FP : COUNTER_LOADS_FP),
               1);

    struct x86_instruction instruction;
    assert_true(ZYAN_SUCCESS(x86_decode(form->bytes, sizeof form->bytes, &instruction)));
    bool is_masked = form->is_masked || predicted.is_per_lane || strstr(form->name, "maskmov");
    if (!is_masked || strstr(form->name, "rpf")) /* vgatherpf0dps and the like */
        return;
    expect(form->bytes, "lanes", x86_activity(&instruction).lanes, predicted.lanes);
    check_prediction(form, &predicted, predicted.lanes - 1);
}

static void check_form(const struct form *form)
{
    is_reached[form->facts.opcode] = true;
    check_breakdowns(form->bytes, &form->facts);
    check_activity(form->bytes, &form->facts);
    if (is_spelled_as_fp(form->name)) {
        check_fp_form(form);
        return;
    }
    expect(form->bytes, "flops", facts_count(&form->facts, 1, 1, 0, COUNTER_FLOPS), 0);
    expect(form->bytes, "fp_other", facts_count(&form->facts, 1, 1, 0, COUNTER_FP_OTHER), 0);
}

static void every_form_agrees(void **state)
{
    (void)state;
    failures = 0;
    walk_opcode_space(check_form);
    for (size_t opcode = 0; opcode < facts_opcode_count(); opcode++) {
        const char *name = facts_opcode_name(opcode);
        if (is_spelled_as_fp(name) && !is_reached[opcode] && !is_knights_corner_only(name)) {
            print_error("%s was never reached\n", name);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void knights_corner_is_invalid(void **state)
{
    (void)state;
    const uint8_t jkzd[] = {0xc5, 0xf8, 0x84, 0, 0, 0, 0};
    const uint8_t mvex_vaddps[] = {0x62, 0xf1, 0x78, 0x08, 0x58, 0xc1};
    struct facts facts;
    assert_false(facts_decode(jkzd, sizeof jkzd, &facts));
    assert_false(facts_decode(mvex_vaddps, sizeof mvex_vaddps, &facts));
}

static void random_bytes_are_safe(void **state)
{
    (void)state;
    /* Left to chance, few strings would reach the longer encodings. */
    static const uint8_t leads[] = {0x0f, 0x62, 0x62, 0x66, 0x67, 0x8f, 0xc4, 0xc5, 0xf2, 0xf3};
    unsigned short seed[3] = {1, 2, 3};
    int decoded = 0;
    failures = 0;
    for (int round = 0; round < 200000; round++) {
        uint8_t bytes[24];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = i < (size_t)round % 3 ? leads[nrand48(seed) % sizeof leads] : nrand48(seed);
        if (bytes[0] == 0x62 && round % 2) { /* the fixed bits of EVEX */
            bytes[1] = nrand48(seed) & 0xf7;
            bytes[2] |= 0x04;
        }
        struct facts facts;
        struct feeds feeds[4];
        char text[FACTS_TEXT_SIZE];
        bool is_valid = facts_decode(bytes, sizeof bytes, &facts);
        assert_int_equal(facts_disassemble(bytes, sizeof bytes, UINT64_MAX - round, text),
                         is_valid ? facts.length : 0);
        assert_int_equal(facts_feeds(bytes, sizeof bytes, feeds, LENGTH_OF(feeds)) > 0, is_valid);
        if (!is_valid)
            continue;
        decoded++;
        check_breakdowns(bytes, &facts);
        check_activity(bytes, &facts);
        assert_false(facts_decode(bytes, facts.length - 1, &facts));
    }
    assert_true(decoded > 50000);
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_agrees),
        cmocka_unit_test(knights_corner_is_invalid),
        cmocka_unit_test(random_bytes_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
