#include "tally/traced.h"

#include "base/intern.h"
#include "tally/tally.h"

int traced_read_sources(struct tally *tally, struct error *error)
{
    const void *rows;
    size_t count;
    if (profile_reader_finding_rows(tally->reader, &sources_table, &rows, &count, error))
        return -1;
    if (!count)
        return 0;
    struct traced *traced = &tally->traced;
    traced->sources = calloc(tally->profile->processes.count, sizeof(const struct source_row *));
    traced->sums = calloc(tally->profile->instructions.count + 1, sizeof *traced->sums);
    traced->sum_of_code = calloc(tally->code.instructions.count + 1, sizeof *traced->sum_of_code);
    if (!traced->sources || !traced->sums || !traced->sum_of_code)
        return error_no_memory(error);
    for (const struct source_row *row = rows; count--; row++)
        traced->sources[row->process] = row;
    for (size_t i = 0; i < tally->code.instructions.count; i++)
        traced->sum_of_code[i] = PROFILE_NONE;
    return 0;
}

bool traced_selects(const struct tally *tally, const struct observed_row *row)
{
    const struct selection *selection = &tally->selection;
    return selection->threads[row->thread] && selection->regions[0] &&
           selection->functions[tally->profile->instructions.items[row->instruction].function];
}

void traced_add_row(const struct observed_row *row, uint64_t values[OBSERVED_COUNTERS])
{
    static const enum counter counter_of_flow[] = {
        [FLOW_JUMP] = COUNTER_DIRECT_JUMPS, [FLOW_INDIRECT_JUMP] = COUNTER_INDIRECT_JUMPS,
        [FLOW_CALL] = COUNTER_DIRECT_CALLS, [FLOW_INDIRECT_CALL] = COUNTER_INDIRECT_CALLS,
        [FLOW_RETURN] = COUNTER_RETURNS,    [FLOW_SYSTEM] = COUNTER_SYSTEM_CALLS};
    values[COUNTER_INSTRUCTIONS] += row->executions;
    values[COUNTER_LOADS] += row->loads;
    values[COUNTER_STORES] += row->stores;
    values[COUNTER_BYTES_LOADED] += row->bytes_loaded;
    values[COUNTER_BYTES_STORED] += row->bytes_stored;
    if (row->flow == FLOW_BRANCH) {
        values[COUNTER_BRANCHES_TAKEN] += row->taken;
        values[COUNTER_BRANCHES_NOT_TAKEN] += row->executions - row->taken;
    } else if (row->flow != FLOW_NEXT) {
        values[counter_of_flow[row->flow]] += row->executions;
    }
}

void traced_add_sum(const struct observed_sum *observed, struct counters *sum)
{
    for (int counter = 0; counter < OBSERVED_COUNTERS; counter++)
        sum->values[counter] += observed->values[counter];
}

void traced_drop_accesses(const struct facts *facts, uint64_t executions, uint64_t units,
                          struct counters *sum)
{
    for (enum counter counter = COUNTER_LOADS; counter <= COUNTER_BYTES_STORED; counter++)
        sum->values[counter] -= facts_count(facts, executions, units, 0, counter);
}

static int add_to_total(struct tally *tally, const struct observed_row *row, struct error *error)
{
    struct observed_sum *total = &tally->traced.total;
    uint64_t values[OBSERVED_COUNTERS] = {0};
    traced_add_row(row, values);
    for (int counter = 0; counter < OBSERVED_COUNTERS; counter++)
        if (__builtin_add_overflow(total->values[counter], values[counter],
                                   &total->values[counter]))
            return tally_overflow(tally, counter_key(counter), error);
    if (__builtin_add_overflow(total->calls, row->calls, &total->calls))
        return tally_overflow(tally, "calls", error);
    return 0;
}

static int take_row(void *context, const void *data, struct error *error)
{
    struct tally *tally = context;
    const struct observed_row *row = data;
    if (row->taken > row->executions || !tally->traced.sources[row->process])
        return error_set(error, "'%s' is a damaged profile: a trace's counts contradict it",
                         tally->path);
    if (!traced_selects(tally, row))
        return 0;
    if (add_to_total(tally, row, error))
        return -1;
    struct observed_sum *sum = &tally->traced.sums[row->instruction];
    traced_add_row(row, sum->values);
    sum->calls += row->calls;
    sum->stands_alone = true;
    int32_t function = tally->profile->instructions.items[row->instruction].function;
    if (tally->thread_own)
        traced_add_row(row, tally_thread_counters(tally, row->thread, function)->values);
    if (tally->regions)
        traced_add_row(row, tally->regions[0].values);
    return 0;
}

typedef ARRAY(int32_t) sum_numbers;

struct code_key {
    uint64_t function, address;
};

/* Lists the sums that are only the accesses of an instruction with an encoding. */
static bool list_accesses(const struct tally *tally, struct intern *keys, sum_numbers *numbers)
{
    for (size_t i = 0; i < tally->profile->instructions.count; i++) {
        const struct observed_sum *sum = &tally->traced.sums[i];
        if (!sum->stands_alone || sum->values[COUNTER_INSTRUCTIONS] || sum->calls)
            continue;
        const struct profile_instruction *instruction = &tally->profile->instructions.items[i];
        struct code_key key = {instruction->function, instruction->address};
        int32_t number = intern_add(keys, &key, sizeof key);
        if (number < 0 || ((size_t)number == numbers->count && !array_push(numbers, i)))
            return false;
    }
    return true;
}

static void attach_to_block(struct tally *tally, size_t index, const struct intern *keys,
                            const sum_numbers *numbers)
{
    const struct profile_block *block = &tally->profile->blocks.items[index];
    struct code_key key = {block->function, block->address};
    for (size_t i = tally->code.block_starts[index]; i < tally->code.block_starts[index + 1]; i++) {
        int32_t number = intern_find(keys, &key, sizeof key);
        if (number >= 0 && tally->traced.sums[numbers->items[number]].stands_alone) {
            tally->traced.sum_of_code[i] = numbers->items[number];
            tally->traced.sums[numbers->items[number]].stands_alone = false;
        }
        key.address += code_facts(&tally->code, i)->length;
    }
}

/* So that the views by block and by opcode have the accesses too. */
static bool attach_to_code(struct tally *tally)
{
    struct intern keys = {0};
    sum_numbers numbers = {0};
    bool listed = list_accesses(tally, &keys, &numbers);
    for (size_t i = 0; listed && numbers.count && i < tally->profile->blocks.count; i++)
        if (tally->blocks[i].traced_executions)
            attach_to_block(tally, i, &keys, &numbers);
    intern_free(&keys);
    array_free(&numbers);
    return listed;
}

int traced_read_counts(struct tally *tally, struct error *error)
{
    if (!tally->traced.sources)
        return 0;
    if (profile_reader_findings(tally->reader, &observed_table, take_row, tally, error))
        return -1;
    return attach_to_code(tally) ? 0 : error_no_memory(error);
}

/* The counter that a group of accesses by width or type splits, or COUNTER_COUNT. */
static enum counter whole_of(enum counter_group group)
{
    if (group < GROUP_LOADS_BY_WIDTH || group > GROUP_BYTES_STORED_BY_TYPE)
        return COUNTER_COUNT;
    return COUNTER_LOADS + (group - GROUP_LOADS_BY_WIDTH) / 2;
}

static bool source_tells(const struct source_row *source, enum counter counter)
{
    enum counter_group group = counter_group(counter);
    if (counter >= COUNTER_LOADS && counter <= COUNTER_BYTES_STORED)
        return source->has_accesses;
    if (!source->has_instructions || group == GROUP_ROUTINES)
        return false;
    if (counter == COUNTER_INSTRUCTIONS)
        return true;
    if (group == GROUP_CONTROL)
        return source->has_flow;
    return source->has_encodings && (source->has_accesses || whole_of(group) == COUNTER_COUNT);
}

/* Splits come from the encodings, and hold only if those explain the trace's accesses. */
static bool split_adds_up(const struct counters *total, enum counter_group group)
{
    return whole_of(group) == COUNTER_COUNT ||
           tally_group_sum(total, group) == total->values[whole_of(group)];
}

static void take_source(struct tally *tally, const struct source_row *source)
{
    tally->lacks_calls |= !source->has_instructions || !source->has_flow;
    tally->lacks_code |= !source->has_instructions || !source->has_encodings;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        tally->lacks[counter] |=
            !source_tells(source, counter) || !split_adds_up(&tally->total, counter_group(counter));
}

void traced_find_unknowns(struct tally *tally)
{
    const struct profile *profile = tally->profile;
    for (size_t i = 0; tally->traced.sources && i < profile->processes.count; i++)
        if (tally->traced.sources[i] && tally->selection.processes[i])
            take_source(tally, tally->traced.sources[i]);
}

void traced_free(struct traced *traced)
{
    free(traced->sources);
    free(traced->sums);
    free(traced->sum_of_code);
}
