/* Helpers for the tests of models. Whatever goes wrong fails the test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"
#include "throughput/model/x86_forms.h"

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct uarch *open_model(const char *name);
struct decoded decode_hex(const char *hex);

/* "LATENCY+LOAD_LATENCY SLOTS: USE USE...", as in "3+6 1: 1 2|3". Valid until the next call. */
const char *describe(const struct uarch *uarch, const struct form_cost *cost);
/* Also "unknown" or "absent". */
const char *describe_key(const struct uarch *uarch, const char *key);
const char *describe_hex(const struct uarch *uarch, const char *hex);
