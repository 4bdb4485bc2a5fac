/*
 * A user's model in OSACA's YAML format. Its forms depend on more than a key tells, such as the
 * parts of an address, so they are matched with each instruction after it is decoded.
 */
#pragma once

#include "throughput/overlay/shape.h"

enum { OSACA_MAX_FORMS = 200000, OSACA_MAX_ACCESS_RULES = 1024 };

struct osaca_form {
    struct form_cost cost; /* `latency` is from any input, with any load */
    float throughput;
    bool has_latency, has_throughput, has_ports;
    unsigned line, repeats; /* later forms with the same pattern do not count */
};

struct osaca_access_rule {
    struct shape_operand address, data;
    struct form_cost cost;
};

struct osaca_by_kind {
    struct shape_operand data;
    float value;
};

struct osaca_kind_values {
    ARRAY(struct osaca_by_kind) values;
};

struct osaca_access {
    ARRAY(struct osaca_access_rule) rules; /* the default is the last */
    struct osaca_kind_values multipliers;
};

struct osaca_model {
    struct shape_index index;
    ARRAY(struct osaca_form) forms; /* by the index's numbers */
    struct osaca_access loads, stores;
    struct osaca_kind_values load_latencies;
    float update_latency;
};

/* `model` starts as zeros. Free it and `*uarch`, which has only ports, whatever the result. */
int osaca_model_read(const char *path, struct osaca_model *model, struct uarch **uarch,
                     struct error *error);
void osaca_model_free(struct osaca_model *model);

/* The form that gave `cost`, or NULL if the model has no data. */
const struct osaca_form *osaca_model_cost(const struct osaca_model *model,
                                          const struct kernel_instruction *instruction,
                                          const struct spellings *spellings,
                                          struct form_cost *cost);
/* Adds the load and the store of the instruction, whose data is in a register of `kind`. */
void osaca_model_add_access(const struct osaca_model *model,
                            const struct kernel_instruction *instruction, const struct shape *shape,
                            const char *kind, struct form_cost *cost);
/* Whether its only input is an address, so that a latency given for it is the load's. */
bool osaca_is_plain_load(const struct kernel_instruction *instruction);
/* The value for a kind of register, or else `otherwise`. */
float osaca_kind_value(const struct osaca_kind_values *values, const char *kind, float otherwise);
