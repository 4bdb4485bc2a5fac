/* Turns a plain account of an instruction (its flow, accesses and arithmetic) into counter terms.
 * Nothing here depends on the ISA, so every decoder files the same work under the same counters. */
#pragma once

#include "isa/facts.h"

/* Modulo 2^32, so that a part for each execution can be taken away. */
struct amount {
    uint32_t per_execution, per_unit;
};

static inline struct amount per_execution(uint32_t count)
{
    return (struct amount){.per_execution = count};
}

static inline struct amount per_unit(uint32_t count)
{
    return (struct amount){.per_unit = count};
}

static inline struct amount amount_times(struct amount amount, uint32_t factor)
{
    return (struct amount){amount.per_execution * factor, amount.per_unit * factor};
}

/* These two enums are in the order of their counters. */
enum access_type { ACCESS_INTEGER, ACCESS_FP, ACCESS_VECTOR, ACCESS_OTHER };
enum precision {
    PRECISION_HALF,
    PRECISION_BFLOAT16,
    PRECISION_SINGLE,
    PRECISION_DOUBLE,
    PRECISION_EXTENDED,
    PRECISION_QUAD,
    PRECISION_COUNT,
};

struct access {
    enum access_type type;
    unsigned bits; /* of one access with every lane active */
    struct amount count, bytes;
};

enum work_kind { WORK_NONE, WORK_FLOP, WORK_FP_OTHER, WORK_INTEGER };
enum work_layout { LAYOUT_SCALAR, LAYOUT_VECTOR, LAYOUT_TILE, LAYOUT_SCALABLE };

struct work {
    enum work_kind kind;
    enum work_layout layout;
    enum precision precision; /* of flops */
    unsigned lanes, lane_bits;
    unsigned inputs; /* of each operation, constants left out */
    struct amount active_lanes, operations;
};

/* Starts the facts of one instruction. */
void terms_begin(struct facts *facts, enum isa_flow flow);
void terms_add_load(struct facts *facts, const struct access *access);
void terms_add_store(struct facts *facts, const struct access *access);
void terms_add_routine(struct facts *facts, bool is_copy, struct amount bytes);
void terms_add_work(struct facts *facts, const struct work *work);
