/* The libFuzzer target of unit descriptions. One that is accepted must be safe to look into, and
 * each of its instructions safe to count. */
#include <stdlib.h>

#include "isa/ir_classic.h"
#include "isa/ir_facts.h"
#include "symbols/units.h"

static void use_instruction(struct units *units, const struct unit *unit, uint32_t number)
{
    const uint8_t *bytes = unit_instruction_bytes(unit, number);
    size_t size = unit->offsets[number + 1] - unit->offsets[number];
    uint64_t address = unit_instruction_address(unit, number);
    struct ir_instruction instruction;
    struct facts facts;
    char text[IR_TEXT_SIZE];
    if (ir_decode(bytes, size, &instruction) != size || !ir_facts_decode(bytes, size, &facts) ||
        unit_instruction_at(unit, address) != number)
        abort();
    ir_format(&instruction, text);
    ir_classic_add(&instruction, (struct ir_runs){3, 5, 1}, &(struct ir_classic){0});
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    units_frames_at(units, address, frames);
    units_function_at(units, address, &(struct symbols_function){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { ADDRESS = 0x1000 };
    struct unit unit = {0};
    struct units units = {0};
    struct error error;
    if (unit_read(&unit, ADDRESS, data, size, &error)) {
        unit_free(&unit);
        return 0;
    }
    free(unit_options(&unit));
    uint64_t *globals = calloc(unit.description->global_count + 1, sizeof *globals);
    if (!globals || !units_add(&units, &unit, globals, 0))
        abort();
    const struct unit *known = units_find(&units, ADDRESS);
    for (uint32_t i = 0; i < unit_count(known, IR_UNIT_INSTRUCTION_LOCATIONS); i++)
        use_instruction(&units, known, i);
    free(globals);
    units_free(&units);
    return 0;
}
