/* IR instructions in a few words: OPCODE[:NAME] RESULT OPERAND... [+FLAG...]
 *
 * A type is void, p, iN, fN, bf or sN (a structure of N bytes); vL or nxvL in front makes a vector,
 * and Mx in front of that a structure of M. An operand is an argument, unless its type is followed
 * by =CONSTANT or <OPCODE. A call's callee and an invoke's labels are added. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "isa/ir_code.h"

/* The name points into `line`. Unless it says +fixedN or +unmeasured, it is marked as measured if
 * its plan asks for that. */
struct ir_instruction spelled(const char *line);

/* The number after "KEY=" in a list of such words, or -1. */
int64_t listed_value(const char *list, const char *key);
size_t listed_count(const char *list);
