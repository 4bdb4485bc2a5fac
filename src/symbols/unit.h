/* One translation unit of an instrumented program (stream/ir_unit.h), checked and indexed.
 *
 * Its instructions lie in its description, and so have addresses in the module as machine code has.
 * A unit never changes, so any thread may read it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "stream/ir_unit.h"

struct unit {
    uint64_t address; /* of the description, in its module */
    struct ir_unit *description;
    uint32_t *offsets; /* of each instruction in the code, and then of the code's end */
};

#define UNIT_TABLE(unit, table, type) ((const type *)ir_unit_table((unit)->description, table))
#define UNIT_EACH(item, unit, table, type)                                                         \
    for (const type *(item) = UNIT_TABLE(unit, table, type);                                       \
         (item) < UNIT_TABLE(unit, table, type) + unit_count(unit, table); (item)++)

/* Copies the description at `bytes`, which may be followed by more. Fails unless every reference in
 * it is sound. `unit` must be freed even so. */
int unit_read(struct unit *unit, uint64_t address, const void *bytes, size_t size,
              struct error *error);
void unit_free(struct unit *unit);

/* Its -bf-* options with blanks between them, from malloc; NULL if memory ran out. */
char *unit_options(const struct unit *unit);

static inline uint32_t unit_count(const struct unit *unit, enum ir_unit_table table)
{
    return unit->description->tables[table].count;
}

static inline const char *unit_text(const struct unit *unit, uint32_t text)
{
    return UNIT_TABLE(unit, IR_UNIT_TEXT, char) + text;
}

static inline const char *unit_text_or_null(const struct unit *unit, uint32_t text)
{
    return *unit_text(unit, text) ? unit_text(unit, text) : NULL;
}

static inline const struct ir_unit_block *unit_block(const struct unit *unit, uint32_t block)
{
    return UNIT_TABLE(unit, IR_UNIT_BLOCKS, struct ir_unit_block) + block;
}

static inline const struct ir_unit_function *unit_function(const struct unit *unit, uint32_t number)
{
    return UNIT_TABLE(unit, IR_UNIT_FUNCTIONS, struct ir_unit_function) + number;
}

/* Instructions are numbered through the whole unit. */
static inline uint64_t unit_instruction_address(const struct unit *unit, uint32_t instruction)
{
    return unit->address + unit->description->tables[IR_UNIT_CODE].offset +
           unit->offsets[instruction];
}

static inline uint64_t unit_block_address(const struct unit *unit, uint32_t block)
{
    return unit_instruction_address(unit, unit_block(unit, block)->first_instruction);
}

static inline uint64_t unit_function_address(const struct unit *unit, uint32_t function)
{
    return unit_block_address(unit, unit_function(unit, function)->first_block);
}

static inline const uint8_t *unit_instruction_bytes(const struct unit *unit, uint32_t instruction)
{
    return UNIT_TABLE(unit, IR_UNIT_CODE, uint8_t) + unit->offsets[instruction];
}

/* The instruction that holds the address, or IR_UNIT_NONE. */
uint32_t unit_instruction_at(const struct unit *unit, uint64_t address);
const struct ir_unit_block *unit_block_of_instruction(const struct unit *unit,
                                                      uint32_t instruction);
