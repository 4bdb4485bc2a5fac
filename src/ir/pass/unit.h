/* Puts the unit description (stream/ir_unit.h) in the module, with a constructor. */
#pragma once

#include "ir/pass/pass.h"

/* Makes `pass->unit`, which has no contents yet. */
void unit_begin(struct pass *pass);
void unit_finish(struct pass *pass);

uint32_t unit_text(struct pass *pass, const char *text);
uint32_t unit_bytes_as_text(struct pass *pass, const char *bytes, size_t length);

static inline uint32_t unit_new_counter(struct pass *pass)
{
    return pass->tables.counter_count++;
}
