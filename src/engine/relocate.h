/* Copies an instruction that does not transfer control into the cache. Only an operand that is
 * relative to rip needs changing. */
#pragma once

#include "engine/points.h"
#include "engine/scan.h"

/* Marks `point` at the copy, where a fault would be. */
void emit_relocated(const struct instruction *instruction, struct point point);
/* For an instruction that does not access memory, and so needs neither a point nor a register. */
void emit_relocated_unmarked(const struct instruction *instruction);

/* A register that may be borrowed: not rax, rcx or rsp, and not in `busy`. Or NO_REGISTER. */
int spare_register(uint16_t busy);
