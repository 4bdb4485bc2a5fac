/* The private part of a model: three layers of costs, of which the last that has a form counts. */
#pragma once

#include "base/intern.h"
#include "throughput/model/tables.h"

#include <Zydis/Zydis.h>

struct uarch_forms {
    struct packed_tables tables;
    const uint16_t *family_costs; /* NULL in a model that was built from nothing */

    /* Like the generated costs, these leave out an x86 form's access. */
    ARRAY(struct form_cost) corrected;
    uint16_t *corrections; /* for each form, 0 or an index into `corrected` plus one */

    /* Whole costs, from uarch_set. */
    struct intern given_keys;
    ARRAY(struct form_cost) given;

    bool lacks[ZYDIS_ISA_SET_MAX_VALUE + 1];
    port_set unindexed_ports; /* those that make a store's address only if it has no index */
};

/* The generated or corrected cost of a form. False if there is none. */
bool uarch_built_in_cost(const struct uarch *uarch, unsigned form, struct form_cost *cost);
