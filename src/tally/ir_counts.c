#include "tally/ir_counts.h"

#include <string.h>

#include "base/intern.h"

/* Rows are found by their keys, which are numbered as the rows are. */
struct gathering {
    struct ir_counts *counts;
    const struct tally *tally;
    uint64_t mix[IR_OPCODE_COUNT];
    struct intern dependencies, vectors, function_vectors, accesses, operations, callees;
    ARRAY(char) key;
};

/* The row of that key, zeroed if it is new; NULL if memory ran out. */
#define ROW_FOR(gathering, table, key, size)                                                       \
    ({                                                                                             \
        int32_t number = intern_add(&(gathering)->table, key, size);                               \
        __auto_type rows = &(gathering)->counts->table;                                            \
        number < 0 || ((size_t)number == rows->count && !array_extend(rows, 1))                    \
            ? NULL                                                                                 \
            : &rows->items[number];                                                                \
    })

/* The tally has checked the bytes. */
bool ir_walk_next(struct ir_walk *walk)
{
    const struct tally *tally = walk->tally;
    const struct profile_block *block = &tally->profile->blocks.items[walk->block];
    size_t length = ir_decode(block->bytes + walk->next_offset, block->size - walk->next_offset,
                              &walk->instruction);
    if (!length)
        return false;
    size_t number = tally->code.block_starts[walk->block] + walk->next_index++;
    walk->next_offset += length;
    walk->facts = code_facts(&tally->code, number);
    walk->runs = (struct ir_runs){
        .executions = tally->blocks[walk->block].executions,
        .units = tally->sums.items[tally->sums_of_instruction[number]].amounts[PROFILE_UNITS],
        .taken = tally->blocks[walk->block].taken};
    return true;
}

bool ir_counts_starts_basic_block(const struct profile_block *block)
{
    struct ir_instruction first;
    return ir_decode(block->bytes, block->size, &first) && first.flags & IR_STARTS_BLOCK;
}

static bool add_dependency(struct gathering *gathering, const struct ir_walk *walk)
{
    struct ir_dependency key = ir_classic_dependency(&walk->instruction);
    struct ir_dependency_row *row = ROW_FOR(gathering, dependencies, &key, sizeof key);
    if (row)
        *row = (struct ir_dependency_row){key, row->count + walk->runs.executions};
    return row;
}

static bool add_vector(struct gathering *gathering, const struct ir_walk *walk, int32_t function)
{
    struct ir_vector_shape shape;
    if (!ir_classic_vector_shape(&walk->instruction, &shape))
        return true;
    uint32_t key[] = {function, shape.lanes, shape.lane_bits, shape.is_fp, shape.is_scalable};
    struct ir_vector_row *row = function == PROFILE_NONE
                                    ? ROW_FOR(gathering, vectors, key, sizeof key)
                                    : ROW_FOR(gathering, function_vectors, key, sizeof key);
    if (row)
        *row = (struct ir_vector_row){function, shape, row->count + walk->runs.executions};
    return row;
}

static bool add_access(struct gathering *gathering, const struct ir_walk *walk)
{
    struct ir_traffic traffic;
    if (!ir_traffic_of(&walk->instruction, walk->runs, &traffic))
        return true;
    struct ir_type type = traffic.type;
    uint32_t key[] = {type.kind, type.bits, type.lanes, type.is_scalable};
    struct ir_traffic *row = ROW_FOR(gathering, accesses, key, sizeof key);
    if (!row)
        return false;
    row->type = type;
    row->loads += traffic.loads;
    row->stores += traffic.stores;
    row->bytes_loaded += traffic.bytes_loaded;
    row->bytes_stored += traffic.bytes_stored;
    return true;
}

static bool add_operation(struct gathering *gathering, const struct ir_walk *walk)
{
    struct ir_vector_work work;
    if (!ir_vector_work_of(&walk->instruction, walk->runs, &work))
        return true;
    struct ir_vector_shape shape = work.shape;
    uint32_t key[] = {shape.lanes, shape.lane_bits, shape.is_fp, shape.is_scalable};
    struct ir_vector_work *row = ROW_FOR(gathering, operations, key, sizeof key);
    if (row)
        *row = (struct ir_vector_work){shape, row->count + work.count,
                                       row->active_lanes + work.active_lanes};
    return row;
}

static bool add_callee(struct gathering *gathering, const struct ir_walk *walk)
{
    const struct ir_instruction *call = &walk->instruction;
    if (!ir_is_call(call->opcode) || (call->flags & IR_INLINE_ASM && !call->name_length))
        return true;
    gathering->key.count = 0;
    char *key = array_extend(&gathering->key, call->name_length + 1);
    if (!key)
        return false;
    *(char *)mempcpy(key, call->name, call->name_length) = (char)(call->opcode == IR_INVOKE);
    struct ir_callee_row *row = ROW_FOR(gathering, callees, key, gathering->key.count);
    if (!row || (!row->symbol && !(row->symbol = strndup(call->name, call->name_length))))
        return false;
    row->is_instrumented |= (call->flags & IR_CALLEE_IS_HERE) != 0;
    row->is_intrinsic = ir_is_intrinsic(call);
    row->is_invoke = call->opcode == IR_INVOKE;
    row->is_asm = call->flags & IR_INLINE_ASM;
    row->is_unknown |= walk->facts->is_unknown;
    row->count += walk->runs.executions;
    return true;
}

static int add_block(struct gathering *gathering, int32_t block, struct error *error)
{
    const struct tally *tally = gathering->tally;
    struct ir_counts *counts = gathering->counts;
    int32_t function = tally->profile->blocks.items[block].function;
    for (struct ir_walk walk = {.tally = tally, .block = block}; ir_walk_next(&walk);) {
        if (!walk.runs.executions && !walk.runs.units)
            continue;
        if (!ir_classic_add(&walk.instruction, walk.runs, &counts->total))
            return tally_overflow(tally, "operations or bits", error);
        ir_classic_add(&walk.instruction, walk.runs, &counts->functions[function]);
        ir_classic_add_types(&walk.instruction, walk.runs, counts->by_type);
        gathering->mix[walk.instruction.opcode] += walk.runs.executions;
        if (!add_access(gathering, &walk) || !add_operation(gathering, &walk) ||
            (walk.runs.executions &&
             (!add_dependency(gathering, &walk) || !add_callee(gathering, &walk) ||
              !add_vector(gathering, &walk, PROFILE_NONE) ||
              !add_vector(gathering, &walk, function))))
            return error_no_memory(error);
    }
    return 0;
}

typedef ARRAY(int32_t) function_list;

static bool add_symbol(struct intern *symbols, function_list *functions, const char *symbol,
                       int32_t function)
{
    int32_t number = intern_add(symbols, symbol, strlen(symbol));
    return number >= 0 && ((size_t)number < functions->count || array_push(functions, function));
}

/* A callee in another unit was instrumented if the profile has a function of its symbol. */
static bool find_callees(struct ir_counts *counts, const struct profile *profile)
{
    struct intern symbols = {0};
    function_list functions = {0};
    bool added = true;
    ARRAY_EACH (function, &profile->functions)
        if (added && function->symbol)
            added = add_symbol(&symbols, &functions, function->symbol,
                               (int32_t)(function - profile->functions.items));
    ARRAY_EACH (alias, &profile->aliases)
        added = added && add_symbol(&symbols, &functions, alias->symbol, alias->function);
    ARRAY_EACH (row, &counts->callees) {
        int32_t number = intern_find(&symbols, row->symbol, strlen(row->symbol));
        bool is_found = added && number >= 0 && functions.items;
        row->function = is_found ? functions.items[number] : PROFILE_NONE;
        row->is_instrumented |= row->function != PROFILE_NONE;
    }
    intern_free(&symbols);
    array_free(&functions);
    return added;
}

static int compare_mix(const void *left, const void *right)
{
    const struct ir_mix_row *a = left, *b = right;
    return COMPARE(b->count, a->count) ?: COMPARE(a->opcode, b->opcode);
}

static int compare_dependencies(const void *left, const void *right)
{
    const struct ir_dependency_row *a = left, *b = right;
    return COMPARE(b->count, a->count)
               ?: memcmp(&a->dependency, &b->dependency, sizeof a->dependency);
}

static int compare_vectors(const void *left, const void *right)
{
    const struct ir_vector_row *a = left, *b = right;
    const struct ir_vector_shape *x = &a->shape, *y = &b->shape;
    int order = COMPARE(b->count, a->count) ?: COMPARE(a->function, b->function);
    order = order ?: COMPARE(x->lanes, y->lanes) ?: COMPARE(x->lane_bits, y->lane_bits);
    return order ?: COMPARE(x->is_fp, y->is_fp) ?: COMPARE(x->is_scalable, y->is_scalable);
}

static int compare_callees(const void *left, const void *right)
{
    const struct ir_callee_row *a = left, *b = right;
    return COMPARE(b->count, a->count)
               ?: strcmp(a->symbol, b->symbol) ?: COMPARE(a->is_invoke, b->is_invoke);
}

static bool finish(struct gathering *gathering)
{
    struct ir_counts *counts = gathering->counts;
    for (enum ir_opcode opcode = 0; opcode < IR_OPCODE_COUNT; opcode++)
        if (gathering->mix[opcode] &&
            !array_push(&counts->mix, (struct ir_mix_row){opcode, gathering->mix[opcode]}))
            return false;
    array_sort(&counts->mix, compare_mix);
    array_sort(&counts->dependencies, compare_dependencies);
    array_sort(&counts->vectors, compare_vectors);
    array_sort(&counts->function_vectors, compare_vectors);
    array_sort(&counts->callees, compare_callees);
    return find_callees(counts, gathering->tally->profile);
}

int ir_counts_compute(struct ir_counts *counts, const struct tally *tally, struct error *error)
{
    const struct profile *profile = tally->profile;
    struct gathering gathering = {.counts = counts, .tally = tally};
    counts->functions = calloc(profile->functions.count + 1, sizeof *counts->functions);
    int result = counts->functions ? 0 : error_no_memory(error);
    for (size_t block = 0; result == 0 && block < profile->blocks.count; block++)
        result = add_block(&gathering, (int32_t)block, error);
    if (result == 0 && !finish(&gathering))
        result = error_no_memory(error);
    intern_free(&gathering.dependencies);
    intern_free(&gathering.vectors);
    intern_free(&gathering.function_vectors);
    intern_free(&gathering.accesses);
    intern_free(&gathering.operations);
    intern_free(&gathering.callees);
    array_free(&gathering.key);
    return result;
}

void ir_counts_free(struct ir_counts *counts)
{
    ARRAY_EACH (row, &counts->callees)
        free(row->symbol);
    array_free(&counts->callees);
    array_free(&counts->mix);
    array_free(&counts->dependencies);
    array_free(&counts->vectors);
    array_free(&counts->function_vectors);
    array_free(&counts->accesses);
    array_free(&counts->operations);
    free(counts->functions);
}
