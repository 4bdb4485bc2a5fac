#include "isa/terms.h"

#include <assert.h>

#include "base/array.h"

static void add_term(struct facts *facts, enum counter counter, struct amount amount)
{
    if (!amount.per_execution && !amount.per_unit)
        return;
    int i = 0;
    while (i < facts->term_count && facts->terms[i].counter != counter)
        i++;
    assert(i < FACTS_MAX_TERMS);
    if (i == facts->term_count)
        facts->terms[facts->term_count++] = (struct counter_term){.counter = counter};
    facts->terms[i].per_execution = (int32_t)(facts->terms[i].per_execution + amount.per_execution);
    facts->terms[i].per_unit += amount.per_unit;
}

void terms_begin(struct facts *facts, enum isa_flow flow)
{
    static const enum counter transfers[] = {
        [FLOW_JUMP] = COUNTER_DIRECT_JUMPS, [FLOW_INDIRECT_JUMP] = COUNTER_INDIRECT_JUMPS,
        [FLOW_CALL] = COUNTER_DIRECT_CALLS, [FLOW_INDIRECT_CALL] = COUNTER_INDIRECT_CALLS,
        [FLOW_RETURN] = COUNTER_RETURNS,    [FLOW_SYSTEM] = COUNTER_SYSTEM_CALLS,
    };
    *facts = (struct facts){.flow = flow};
    add_term(facts, COUNTER_INSTRUCTIONS, per_execution(1));
    if (flow != FLOW_NEXT)
        add_term(facts, COUNTER_OPS, per_execution(1));
    if (flow != FLOW_NEXT && flow != FLOW_BRANCH)
        add_term(facts, transfers[flow], per_execution(1));
}

/* The place of `value` in the series first, 2 x first, 4 x first... or `count` if it is not among
 * the first `count` of them. */
static int doublings(unsigned value, unsigned first, int count)
{
    int place = 0;
    while (place < count && first << place != value)
        place++;
    return place;
}

struct access_counters {
    enum counter total, first_width, first_type;
};

static void add_access(struct facts *facts, const struct access *access, struct amount amount,
                       struct access_counters counters)
{
    enum { WIDTH_COUNT = COUNTER_LOADS_OTHER_WIDTH - COUNTER_LOADS_8BIT };
    add_term(facts, counters.total, amount);
    add_term(facts, counters.first_width + doublings(access->bits, 8, WIDTH_COUNT), amount);
    add_term(facts, counters.first_type + access->type, amount);
}

#define COUNTERS_OF(name)                                                                          \
    ((struct access_counters){COUNTER_##name, COUNTER_##name##_8BIT, COUNTER_##name##_INTEGER})

void terms_add_load(struct facts *facts, const struct access *access)
{
    add_access(facts, access, access->count, COUNTERS_OF(LOADS));
    add_access(facts, access, access->bytes, COUNTERS_OF(BYTES_LOADED));
    add_term(facts, COUNTER_OPS, access->count);
}

void terms_add_store(struct facts *facts, const struct access *access)
{
    add_access(facts, access, access->count, COUNTERS_OF(STORES));
    add_access(facts, access, access->bytes, COUNTERS_OF(BYTES_STORED));
    add_term(facts, COUNTER_OPS, access->count);
}

void terms_add_routine(struct facts *facts, bool is_copy, struct amount bytes)
{
    add_term(facts, is_copy ? COUNTER_MEMCPY_CALLS : COUNTER_MEMSET_CALLS, per_execution(1));
    add_term(facts, is_copy ? COUNTER_MEMCPY_BYTES : COUNTER_MEMSET_BYTES, bytes);
}

/* Rows are precisions and columns are GROUP_FLOPS_BY_WIDTH. Only IR has the forms left 0. */
static const enum counter flop_forms[PRECISION_COUNT][8] = {
    {COUNTER_FLOPS_HALF_SCALAR, 0, COUNTER_FLOPS_HALF_128BIT, COUNTER_FLOPS_HALF_256BIT,
     COUNTER_FLOPS_HALF_512BIT},
    {0, 0, COUNTER_FLOPS_BFLOAT16_128BIT, COUNTER_FLOPS_BFLOAT16_256BIT,
     COUNTER_FLOPS_BFLOAT16_512BIT, COUNTER_FLOPS_BFLOAT16_TILE},
    {COUNTER_FLOPS_SINGLE_SCALAR, COUNTER_FLOPS_SINGLE_64BIT, COUNTER_FLOPS_SINGLE_128BIT,
     COUNTER_FLOPS_SINGLE_256BIT, COUNTER_FLOPS_SINGLE_512BIT},
    {COUNTER_FLOPS_DOUBLE_SCALAR, 0, COUNTER_FLOPS_DOUBLE_128BIT, COUNTER_FLOPS_DOUBLE_256BIT,
     COUNTER_FLOPS_DOUBLE_512BIT},
    {COUNTER_FLOPS_EXTENDED_SCALAR},
};

static enum counter flop_width(const struct work *work)
{
    static const enum counter by_layout[] = {[LAYOUT_SCALAR] = COUNTER_FLOPS_SCALAR,
                                             [LAYOUT_VECTOR] = COUNTER_FLOPS_OTHER_WIDTH,
                                             [LAYOUT_TILE] = COUNTER_FLOPS_TILE,
                                             [LAYOUT_SCALABLE] = COUNTER_FLOPS_SCALABLE};
    enum { WIDTH_COUNT = COUNTER_FLOPS_TILE - COUNTER_FLOPS_64BIT };
    int place = doublings(work->lanes * work->lane_bits, 64, WIDTH_COUNT);
    if (work->layout == LAYOUT_VECTOR && place < WIDTH_COUNT)
        return COUNTER_FLOPS_64BIT + place;
    return by_layout[work->layout];
}

static void add_flops(struct facts *facts, const struct work *work, struct amount bits)
{
    enum counter width = flop_width(work);
    enum counter form = flop_forms[work->precision][width - COUNTER_FLOPS_SCALAR];
    add_term(facts, COUNTER_FLOPS, work->operations);
    add_term(facts, COUNTER_FLOPS_HALF + work->precision, work->operations);
    add_term(facts, width, work->operations);
    add_term(facts, form ?: COUNTER_FLOPS_OTHER_FORM, work->operations);
    add_term(facts, COUNTER_FLOP_BITS, bits);
}

static enum counter vector_shape(const struct work *work)
{
    /* Each run of counters doubles its lanes up to a 512-bit vector. */
    static const struct {
        bool is_integer;
        unsigned lanes, lane_bits;
        enum counter first;
    } runs[] = {
        {false, 8, 16, COUNTER_VECTOR_FP_8X16},     {false, 2, 32, COUNTER_VECTOR_FP_2X32},
        {false, 2, 64, COUNTER_VECTOR_FP_2X64},     {true, 8, 8, COUNTER_VECTOR_INTEGER_8X8},
        {true, 4, 16, COUNTER_VECTOR_INTEGER_4X16}, {true, 2, 32, COUNTER_VECTOR_INTEGER_2X32},
        {true, 2, 64, COUNTER_VECTOR_INTEGER_2X64},
    };
    enum { LONGEST_RUN = 4 };
    if (work->layout != LAYOUT_VECTOR || work->lanes * work->lane_bits > 512)
        return COUNTER_VECTOR_OTHER_SHAPE;
    for (size_t i = 0; i < LENGTH_OF(runs); i++) {
        int place = doublings(work->lanes, runs[i].lanes, LONGEST_RUN);
        if (runs[i].is_integer == (work->kind == WORK_INTEGER) &&
            runs[i].lane_bits == work->lane_bits && place < LONGEST_RUN)
            return runs[i].first + place;
    }
    return COUNTER_VECTOR_OTHER_SHAPE;
}

static void add_vector_operation(struct facts *facts, const struct work *work)
{
    bool is_integer = work->kind == WORK_INTEGER;
    struct amount once = per_execution(1);
    add_term(facts, COUNTER_VECTOR_OPS, once);
    add_term(facts, is_integer ? COUNTER_VECTOR_INTEGER_OPS : COUNTER_VECTOR_FP_OPS, once);
    add_term(facts, vector_shape(work), once);
    add_term(facts, COUNTER_VECTOR_LANES, work->active_lanes);
    add_term(facts, COUNTER_VECTOR_LANE_BITS, per_execution(work->lane_bits));
}

void terms_add_work(struct facts *facts, const struct work *work)
{
    static const unsigned precision_bits[PRECISION_COUNT] = {16, 16, 32, 64, 80, 128};
    if (work->kind == WORK_NONE)
        return;
    unsigned width = work->kind == WORK_FLOP ? precision_bits[work->precision] : work->lane_bits;
    struct amount bits = amount_times(work->operations, (work->inputs + 1) * width);
    if (work->kind == WORK_FLOP)
        add_flops(facts, work, bits);
    else if (work->kind == WORK_FP_OTHER)
        add_term(facts, COUNTER_FP_OTHER, work->operations);
    else
        add_term(facts, COUNTER_INTEGER_OPS, work->operations);
    add_term(facts, COUNTER_OPS, work->operations);
    add_term(facts, COUNTER_OP_BITS, bits);
    if (work->layout != LAYOUT_SCALAR)
        add_vector_operation(facts, work);
}
