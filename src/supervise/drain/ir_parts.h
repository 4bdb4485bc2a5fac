/* Adds one run of any block of instrumented code to the draft, part by part. */
#pragma once

#include <string.h>

#include "supervise/drain/ir_forms.h"

/* Records are aligned to only four bytes. */
static inline uint64_t ir_word_at(const uint8_t *record, size_t offset)
{
    uint64_t word;
    memcpy(&word, record + offset, sizeof word);
    return word;
}

/* False if the record cannot be true. */
bool ir_parts_add(const struct ir_forms *forms, const struct ir_form *form, const uint8_t *record);
