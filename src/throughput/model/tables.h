/* Reads the generated tables. Forms are numbered in the order of their keys. */
#pragma once

#include "throughput/model/model.h"
#include "throughput/model/packed.h"

struct packed_tables {
    const char *file;
    unsigned form_count;
    const struct packed_form *forms;
    const uint16_t *slots;
    const struct packed_cost *costs;
    const struct packed_use *uses;
    const char *strings;
};

struct packed_tables packed_tables_of(enum uarch_isa isa);
/* NULL if there is none. */
const struct packed_core *packed_core_named(const struct packed_tables *tables, const char *name);
/* -1 if there is none. */
int packed_form_named(const struct packed_tables *tables, const char *key);
void packed_form_key(const struct packed_tables *tables, unsigned form, char key[UARCH_KEY_SIZE]);
void packed_cost_read(const struct packed_tables *tables, unsigned number, struct form_cost *cost);

/* Like uarch_each_form, by number. */
int packed_each_form(const struct packed_tables *tables, const char *pattern,
                     int (*visit)(unsigned form, void *context), void *context);
