/* The IR side of facts.h, which passes on to these whatever begins with IR_MARK. */
#pragma once

#include "isa/facts.h"
#include "isa/ir_code.h"

/* Facts number IR's opcodes from here, far above those of machine code. */
enum { FACTS_FIRST_IR_OPCODE = 0x8000 };

bool ir_facts_decode(const uint8_t *bytes, size_t size, struct facts *facts);
size_t ir_facts_disassemble(const uint8_t *bytes, size_t size, char text[FACTS_TEXT_SIZE]);
size_t ir_facts_feeds(const uint8_t *bytes, size_t size, struct feeds *feeds, size_t capacity);
