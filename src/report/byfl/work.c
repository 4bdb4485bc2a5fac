#include "report/byfl/work.h"

#include <string.h>

/* What machine code's counters count as. Byfl's integer operations are whatever is left over. */
static const struct {
    enum counter from;
    enum ir_classic_counter to;
} meanings[] = {
    {COUNTER_LOADS, CLASSIC_LOADS},
    {COUNTER_STORES, CLASSIC_STORES},
    {COUNTER_FLOPS, CLASSIC_FLOPS},
    {COUNTER_INTEGER_OPS, CLASSIC_INTEGER_OPS},
    {COUNTER_FP_OTHER, CLASSIC_INTEGER_OPS},
    {COUNTER_DIRECT_CALLS, CLASSIC_CALLS},
    {COUNTER_INDIRECT_CALLS, CLASSIC_CALLS},
    {COUNTER_DIRECT_JUMPS, CLASSIC_JUMPS_MANDATORY},
    {COUNTER_BRANCHES_NOT_TAKEN, CLASSIC_NOT_TAKEN},
    {COUNTER_BRANCHES_TAKEN, CLASSIC_TAKEN},
    {COUNTER_INDIRECT_JUMPS, CLASSIC_INDIRECT_BRANCHES},
    {COUNTER_RETURNS, CLASSIC_RETURNS},
    {COUNTER_SYSTEM_CALLS, CLASSIC_OTHER_BRANCHES},
    {COUNTER_FLOP_BITS, CLASSIC_FLOP_BITS},
    {COUNTER_OP_BITS, CLASSIC_OP_BITS},
    {COUNTER_BYTES_LOADED, CLASSIC_BYTES_LOADED},
    {COUNTER_BYTES_STORED, CLASSIC_BYTES_STORED},
    {COUNTER_MEMSET_CALLS, CLASSIC_MEMSET_CALLS},
    {COUNTER_MEMSET_BYTES, CLASSIC_MEMSET_BYTES},
    {COUNTER_MEMCPY_CALLS, CLASSIC_MEMCPY_CALLS},
    {COUNTER_MEMCPY_BYTES, CLASSIC_MEMCPY_BYTES},
    {COUNTER_VECTOR_OPS, CLASSIC_VECTOR_OPS},
    {COUNTER_VECTOR_LANES, CLASSIC_VECTOR_LANES},
    {COUNTER_VECTOR_LANE_BITS, CLASSIC_VECTOR_LANE_BITS},
    {COUNTER_OPS, CLASSIC_OPS},
    {COUNTER_INSTRUCTIONS, CLASSIC_INSTRUCTIONS},
};

void byfl_work_free(struct byfl_work *work)
{
    array_free(&work->vectors);
    if (!work->kinds)
        return;
    intern_free(&work->kinds->dependency_keys);
    array_free(&work->kinds->dependencies);
    intern_free(&work->kinds->callee_keys);
    array_free(&work->kinds->callees);
    free(work->kinds);
}

void byfl_find_unknown(const struct tally *tally, bool is_unknown[CLASSIC_COUNT])
{
    for (size_t i = 0; i < LENGTH_OF(meanings); i++)
        is_unknown[meanings[i].to] |= tally->lacks[meanings[i].from];
    is_unknown[CLASSIC_INVOKES] = is_unknown[CLASSIC_CALLS];
    is_unknown[CLASSIC_JUMPS_REMOVABLE] = is_unknown[CLASSIC_JUMPS_MANDATORY];
    is_unknown[CLASSIC_SWITCHES] = is_unknown[CLASSIC_INDIRECT_BRANCHES];
}

bool byfl_work_add_vector(struct byfl_work *work, struct byfl_vector vector)
{
    ARRAY_EACH (known, &work->vectors) {
        if (known->shape.lanes == vector.shape.lanes &&
            known->shape.lane_bits == vector.shape.lane_bits &&
            known->shape.is_fp == vector.shape.is_fp) {
            known->count += vector.count;
            return true;
        }
    }
    return array_push(&work->vectors, vector);
}

/* Adds to the count of that key. */
#define ADD_BY_KEY(keys, counts, key, size, amount)                                                \
    ({                                                                                             \
        int32_t number = intern_add(keys, key, size);                                              \
        bool is_added =                                                                            \
            number >= 0 && ((size_t)number < (counts)->count || array_push(counts, 0));            \
        if (is_added)                                                                              \
            (counts)->items[number] += (amount);                                                   \
        is_added;                                                                                  \
    })

static bool add_callee(struct byfl_kinds *kinds, const struct ir_instruction *call, uint64_t count)
{
    char *key = malloc(call->name_length + 1);
    if (!key)
        return false;
    key[0] = (char)(call->opcode == IR_INVOKE);
    if (call->name_length)
        memcpy(key + 1, call->name, call->name_length);
    bool has_memory =
        ADD_BY_KEY(&kinds->callee_keys, &kinds->callees, key, call->name_length + 1, count);
    free(key);
    return has_memory;
}

static uint64_t calls_of(const struct byfl_work *work)
{
    return work->counts.values[CLASSIC_CALLS] + work->counts.values[CLASSIC_INVOKES];
}

bool byfl_work_add_ir(struct byfl_work *work, const struct ir_instruction *instruction,
                      struct ir_runs runs)
{
    struct byfl_kinds *kinds = work->kinds;
    struct byfl_vector vector = {.count = runs.executions};
    uint64_t calls_before = calls_of(work);
    ir_classic_add(instruction, runs, &work->counts);
    if (kinds)
        ir_classic_add_types(instruction, runs, kinds->by_type);
    if (!runs.executions)
        return true;
    if (ir_classic_vector_shape(instruction, &vector.shape) && !byfl_work_add_vector(work, vector))
        return false;
    if (!kinds)
        return true;
    struct ir_dependency key = ir_classic_dependency(instruction);
    kinds->mix[instruction->opcode] += runs.executions;
    return ADD_BY_KEY(&kinds->dependency_keys, &kinds->dependencies, &key, sizeof key,
                      runs.executions) &&
           (calls_of(work) == calls_before || add_callee(kinds, instruction, runs.executions));
}

/* A counter of GROUP_VECTORS_BY_SHAPE tells its shape in its label: "4 x 64-bit integer". */
static struct ir_vector_shape shape_of(enum counter counter)
{
    char *rest;
    struct ir_vector_shape shape = {.lanes = strtoul(counter_label(counter), &rest, 10)};
    shape.lane_bits = shape.lanes ? strtoul(rest + strlen(" x "), &rest, 10) : 0;
    shape.is_fp = strstr(rest, "floating");
    return shape;
}

/* An instruction's loads all have one type and width, and so do its stores. A vector's lanes have
 * no type in machine code. */
static void add_machine_types(uint64_t *by_type, const uint64_t *widths, const uint64_t *types,
                              bool is_store)
{
    enum { INTEGER, FP, VECTOR, OTHER, TYPES, NAMED_WIDTHS = 5 };
    static const uint8_t kinds[TYPES] = {IR_TYPE_INTEGER, IR_TYPE_FLOAT, IR_TYPE_OTHER,
                                         IR_TYPE_OTHER};
    uint32_t bits = 0;
    for (int width = 0; width < NAMED_WIDTHS; width++)
        bits = widths[width] ? 8U << width : bits;
    for (int type = 0; type < TYPES; type++) {
        struct ir_type of = {.kind = kinds[type], .lanes = type == VECTOR, .bits = bits};
        by_type[ir_type_class_of(of, is_store)] += types[type];
    }
}

bool byfl_work_add_machine(struct byfl_work *work, const struct counters *counters)
{
    const uint64_t *values = counters->values;
    for (size_t i = 0; i < LENGTH_OF(meanings); i++)
        work->counts.values[meanings[i].to] += values[meanings[i].from];
    if (work->kinds) {
        add_machine_types(work->kinds->by_type, &values[COUNTER_LOADS_8BIT],
                          &values[COUNTER_LOADS_INTEGER], false);
        add_machine_types(work->kinds->by_type, &values[COUNTER_STORES_8BIT],
                          &values[COUNTER_STORES_INTEGER], true);
    }
    for (enum counter i = 0; values[COUNTER_VECTOR_OPS] && i < COUNTER_COUNT; i++)
        if (values[i] && counter_group(i) == GROUP_VECTORS_BY_SHAPE &&
            !byfl_work_add_vector(work, (struct byfl_vector){shape_of(i), values[i]}))
            return false;
    return true;
}
