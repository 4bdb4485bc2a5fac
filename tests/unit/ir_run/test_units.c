#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "isa/ir_code.h"
#include "symbols/units.h"

enum { FUNCTIONS = 5, ADDRESS = 0x1000 };

static const char *const symbols[FUNCTIONS] = {"f.omp_outlined", "f", "f.1", "_ZN1AD2Ev",
                                               "_ZN1AD0Ev"};

/* Each function is one `ret`. That of f is inlined from g. */
struct sample {
    struct ir_unit header;
    _Alignas(8) char text[96];
    _Alignas(8) uint8_t code[128];
    _Alignas(8) struct ir_unit_function functions[FUNCTIONS];
    _Alignas(8) struct ir_unit_block blocks[FUNCTIONS];
    _Alignas(8) struct ir_unit_location locations[2];
    _Alignas(8) uint32_t located[FUNCTIONS];
    _Alignas(8) struct ir_unit_object objects[1];
};

static uint32_t add_text(struct sample *sample, const char *text)
{
    uint32_t at = sample->header.tables[IR_UNIT_TEXT].count;
    memcpy(sample->text + at, text, strlen(text) + 1);
    sample->header.tables[IR_UNIT_TEXT].count += strlen(text) + 1;
    return at;
}

#define TABLE_AT(member, items)                                                                    \
    {                                                                                              \
        offsetof(struct sample, member), items                                                     \
    }

static void make_sample(struct sample *sample)
{
    memset(sample, 0, sizeof *sample);
    sample->header =
        (struct ir_unit){IR_UNIT_MAGIC,
                         IR_UNIT_VERSION,
                         sizeof *sample,
                         .counter_count = 1,
                         .global_count = 1,
                         .tables = {[IR_UNIT_TEXT] = TABLE_AT(text, 1),
                                    [IR_UNIT_CODE] = TABLE_AT(code, sizeof sample->code),
                                    [IR_UNIT_FUNCTIONS] = TABLE_AT(functions, FUNCTIONS),
                                    [IR_UNIT_BLOCKS] = TABLE_AT(blocks, FUNCTIONS),
                                    [IR_UNIT_LOCATIONS] = TABLE_AT(locations, 2),
                                    [IR_UNIT_INSTRUCTION_LOCATIONS] = TABLE_AT(located, FUNCTIONS),
                                    [IR_UNIT_OBJECTS] = TABLE_AT(objects, 1)}};
    for (uint32_t i = 0, at = 0; i < FUNCTIONS; at += sample->blocks[i++].code_bytes) {
        sample->functions[i] = (struct ir_unit_function){add_text(sample, symbols[i]),
                                                         .first_block = i, .block_count = 1};
        sample->blocks[i] = (struct ir_unit_block){
            .function = i,
            .first_byte = at,
            .code_bytes = ir_encode(&(struct ir_instruction){.opcode = IR_RET}, sample->code + at),
            .first_instruction = i,
            .instruction_count = 1,
            .end = IR_END_RETURN};
        sample->located[i] = i == 1 ? 1 : IR_UNIT_NONE;
    }
    uint32_t file = add_text(sample, "/a.c");
    sample->locations[0] = (struct ir_unit_location){file, 10, 0, IR_UNIT_NONE};
    sample->locations[1] = (struct ir_unit_location){file, 3, add_text(sample, "_Z1gv"), 0};
    sample->objects[0] = (struct ir_unit_object){16, .name = add_text(sample, "_ZN1A5tableE")};
}

/* NULL if the sample is refused. */
static const struct unit *add_sample(struct units *units, const struct sample *sample)
{
    struct unit unit;
    struct error error;
    if (unit_read(&unit, ADDRESS, sample, sizeof *sample, &error) == 0)
        assert_true(units_add(units, &unit, (uint64_t[]){0x75000}, 0x70000));
    unit_free(&unit);
    return units_find(units, ADDRESS);
}

static void clones_and_variants_are_folded(void **state)
{
    static const uint32_t heads[FUNCTIONS] = {1, 1, 2, 3, 3};
    static const char *const names[FUNCTIONS] = {"f", "f", "f", "A::~A()", "A::~A()"};
    struct sample sample;
    struct units units = {0};
    (void)state;
    make_sample(&sample);
    const struct unit *unit = add_sample(&units, &sample);
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        struct symbols_function function;
        assert_int_equal(units_function_at(&units, unit_function_address(unit, i), &function), 1);
        assert_int_equal(function.address, unit_function_address(unit, heads[i]));
        assert_int_equal(function.end - function.start, sample.blocks[i].code_bytes);
        assert_int_equal(function.part, i == 0 ? SYMBOLS_OPENMP_BODY : SYMBOLS_WHOLE);
        assert_string_equal(function.name, names[i]);
    }
    units_free(&units);
}

static void lines_and_variables_are_found(void **state)
{
    struct sample sample;
    struct units units = {0};
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    struct symbols_data data = {.end = UINT64_MAX};
    (void)state;
    make_sample(&sample);
    const struct unit *unit = add_sample(&units, &sample);
    assert_int_equal(units_frames_at(&units, unit_function_address(unit, 0), frames), 0);
    assert_int_equal(units_frames_at(&units, unit_function_address(unit, 1), frames), 2);
    assert_string_equal(frames[0].inlined, "g()");
    assert_true(frames[0].line == 3 && frames[1].line == 10 && !frames[1].inlined);
    assert_int_equal(units_data_at(&units, 0x5010, &data), 0);
    assert_int_equal(data.start, 0x5010);
    assert_int_equal(units_data_at(&units, 0x500f, &data), 1);
    assert_string_equal(data.name, "A::table");
    units_free(&units);
}

/* The sanitizers see to the rest. */
static void damage_is_refused_or_harmless(void **state)
{
    size_t refused = 0, tried = 0;
    (void)state;
    for (size_t at = 0; at < sizeof(struct sample); at++) {
        for (int bit = 0; bit < 8; bit++, tried++) {
            struct sample sample;
            struct units units = {0};
            struct symbols_function function;
            struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
            make_sample(&sample);
            ((uint8_t *)&sample)[at] ^= 1 << bit;
            const struct unit *unit = add_sample(&units, &sample);
            refused += !unit;
            for (uint32_t i = 0; unit && i < unit_count(unit, IR_UNIT_FUNCTIONS); i++) {
                uint64_t address = unit_function_address(unit, i);
                assert_int_equal(units_function_at(&units, address, &function), 1);
                assert_in_range(units_frames_at(&units, address, frames), 0, 2);
            }
            units_free(&units);
        }
    }
    assert_in_range(refused, tried / 4, tried - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clones_and_variants_are_folded),
        cmocka_unit_test(lines_and_variables_are_found),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
