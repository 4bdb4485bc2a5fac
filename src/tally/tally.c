#include "tally/tally.h"

#include <string.h>

#include "base/intern.h"

static const enum counter routine_counters[SUM_KINDS] = {
    [PROFILE_MEMSET_CALLS] = COUNTER_MEMSET_CALLS,
    [PROFILE_MEMSET_BYTES] = COUNTER_MEMSET_BYTES,
    [PROFILE_MEMCPY_CALLS] = COUNTER_MEMCPY_CALLS,
    [PROFILE_MEMCPY_BYTES] = COUNTER_MEMCPY_BYTES,
};

/* The pass over the rows. The sums over all rows are kept only to notice overflow. */
struct pass {
    struct tally *tally;
    struct intern edge_numbers;
    uint64_t executions, calls, edges, amounts[SUM_KINDS];
};

int tally_overflow(const struct tally *tally, const char *what, struct error *error)
{
    return error_set(error, "'%s' is a damaged profile: the sum of %s overflows 64 bits",
                     tally->path, what);
}

static bool add_overflows(uint64_t *sum, uint64_t added)
{
    return __builtin_add_overflow(*sum, added, sum);
}

bool tally_selects(const struct tally *tally, int32_t thread, int32_t region, int32_t block)
{
    const struct selection *selection = &tally->selection;
    return selection->threads[thread] && selection->regions[region + 1] &&
           selection->functions[tally->profile->blocks.items[block].function];
}

uint64_t tally_group_sum(const struct counters *counters, enum counter_group group)
{
    uint64_t sum = 0;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        sum += counter_group(counter) == group ? counters->values[counter] : 0;
    return sum;
}

static bool is_traced(const struct tally *tally, int32_t thread)
{
    return traced_has_process(&tally->traced, tally->profile->threads.items[thread].process);
}

void tally_add_instruction(const struct tally *tally, size_t instruction, struct counters *sum)
{
    const struct code *code = &tally->code;
    const struct tally_block *block = &tally->blocks[code->instructions.items[instruction].block];
    uint32_t index = tally->sums_of_instruction[instruction];
    const uint64_t *amounts = tally->sums.items[index].amounts;
    facts_add(code_facts(code, instruction), block->executions, amounts[PROFILE_UNITS],
              block->taken, sum);
    for (int kind = PROFILE_UNITS + 1; index && kind < SUM_KINDS; kind++)
        sum->values[routine_counters[kind]] += amounts[kind];
    if (!tally->traced.sources)
        return;
    traced_drop_accesses(code_facts(code, instruction), block->traced_executions,
                         tally->sums.items[index].traced_units, sum);
    if (tally->traced.sum_of_code[instruction] != PROFILE_NONE)
        traced_add_sum(&tally->traced.sums[tally->traced.sum_of_code[instruction]], sum);
}

void tally_add_execution(const struct tally *tally, const struct profile_execution *row,
                         struct counters *sum)
{
    const struct code *code = &tally->code;
    bool drops_accesses = is_traced(tally, row->thread);
    for (size_t i = code->block_starts[row->block]; i < code->block_starts[row->block + 1]; i++) {
        facts_add(code_facts(code, i), row->count, 0, row->taken, sum);
        if (drops_accesses)
            traced_drop_accesses(code_facts(code, i), row->count, 0, sum);
    }
}

void tally_add_sum(const struct tally *tally, const struct profile_sum *row, struct counters *sum)
{
    size_t instruction = tally->code.block_starts[row->block] + row->instruction;
    if (row->kind == PROFILE_UNITS)
        facts_add(code_facts(&tally->code, instruction), 0, row->amount, 0, sum);
    else
        sum->values[routine_counters[row->kind]] += row->amount;
    if (row->kind == PROFILE_UNITS && is_traced(tally, row->thread))
        traced_drop_accesses(code_facts(&tally->code, instruction), 0, row->amount, sum);
}

static enum work work_of_block(const struct tally *tally, int32_t block)
{
    return tally->function_work[tally->profile->blocks.items[block].function];
}

struct counters *tally_thread_counters(const struct tally *tally, int32_t thread, int32_t function)
{
    return &(tally->function_work[function] == WORK_OWN ? tally->thread_own
                                                        : tally->thread_runtime)[thread];
}

static struct counters *thread_counters(const struct tally *tally, int32_t thread, int32_t block)
{
    return tally_thread_counters(tally, thread, tally->profile->blocks.items[block].function);
}

static int take_execution(void *context, const struct profile_execution *row, struct error *error)
{
    struct pass *pass = context;
    struct tally *tally = pass->tally;
    if (row->taken > row->count)
        return error_set(error,
                         "'%s' is a damaged profile: block %d branched more often than it ran",
                         tally->path, row->block);
    if (!tally_selects(tally, row->thread, row->region, row->block))
        return 0;
    if (add_overflows(&pass->executions, row->count))
        return tally_overflow(tally, "executions", error);
    if (add_overflows(&pass->calls, row->calls))
        return tally_overflow(tally, "calls", error);
    struct tally_block *block = &tally->blocks[row->block];
    block->executions += row->count;
    block->traced_executions += is_traced(tally, row->thread) ? row->count : 0;
    block->taken += row->taken;
    block->calls += row->calls;
    if (tally->thread_own)
        tally_add_execution(tally, row, thread_counters(tally, row->thread, row->block));
    if (tally->regions)
        tally_add_execution(tally, row, &tally->regions[row->region + 1]);
    return 0;
}

static int take_sum(void *context, const struct profile_sum *row, struct error *error)
{
    struct pass *pass = context;
    struct tally *tally = pass->tally;
    if (!row->amount || !tally_selects(tally, row->thread, row->region, row->block))
        return 0;
    if (add_overflows(&pass->amounts[row->kind], row->amount))
        return tally_overflow(tally, "elements or bytes", error);
    uint32_t *index =
        &tally->sums_of_instruction[tally->code.block_starts[row->block] + row->instruction];
    if (!*index) {
        if (!array_extend(&tally->sums, 1))
            return error_no_memory(error);
        *index = tally->sums.count - 1;
    }
    tally->sums.items[*index].amounts[row->kind] += row->amount;
    if (row->kind == PROFILE_UNITS && is_traced(tally, row->thread))
        tally->sums.items[*index].traced_units += row->amount;
    if (tally->thread_own)
        tally_add_sum(tally, row, thread_counters(tally, row->thread, row->block));
    if (tally->regions)
        tally_add_sum(tally, row, &tally->regions[row->region + 1]);
    return 0;
}

static int take_edge(void *context, const struct profile_edge *row, struct error *error)
{
    struct pass *pass = context;
    struct tally *tally = pass->tally;
    if (!row->count || !tally_selects(tally, row->thread, row->region, row->source))
        return 0;
    if (add_overflows(&pass->edges, row->count))
        return tally_overflow(tally, "edges", error);
    int32_t key[] = {row->source, row->target};
    int32_t index = intern_add(&pass->edge_numbers, key, sizeof key);
    if (index < 0 || ((size_t)index == tally->edges.count &&
                      !array_push(&tally->edges, (struct tally_edge){key[0], key[1], 0})))
        return error_no_memory(error);
    tally->edges.items[index].count += row->count;
    return 0;
}

static int compare_edges(const void *left, const void *right)
{
    const struct tally_edge *a = left, *b = right;
    return COMPARE(a->source, b->source)
               ?: COMPARE(b->count, a->count) ?: COMPARE(a->target, b->target);
}

const struct tally_edge *tally_successors(const struct tally *tally, int32_t block, size_t *count)
{
    size_t first = 0, end = tally->edges.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (tally->edges.items[middle].source < block)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < tally->edges.count && tally->edges.items[end].source == block)
        end++;
    *count = end - first;
    return *count ? &tally->edges.items[first] : NULL;
}

/* Repeats the arithmetic of facts_add() in 128 bits. The branch counters, which have no terms,
 * cannot exceed the instructions. */
static int check_overflow(const struct tally *tally, struct error *error)
{
    __uint128_t sums[COUNTER_COUNT] = {0};
    for (int counter = 0; counter < OBSERVED_COUNTERS; counter++)
        sums[counter] = tally->traced.total.values[counter];
    for (size_t i = 0; i < tally->code.instructions.count; i++) {
        const struct facts *facts = code_facts(&tally->code, i);
        __uint128_t executions = tally->blocks[tally->code.instructions.items[i].block].executions;
        __uint128_t units = tally->sums.items[tally->sums_of_instruction[i]].amounts[PROFILE_UNITS];
        for (const struct counter_term *term = facts->terms;
             term < facts->terms + facts->term_count; term++) {
            sums[term->counter] += executions * term->per_execution + units * term->per_unit;
            if (sums[term->counter] > UINT64_MAX)
                return tally_overflow(tally, counter_key(term->counter), error);
        }
    }
    return 0;
}

static void add_totals(struct tally *tally)
{
    for (size_t i = 0; i < tally->code.instructions.count; i++) {
        enum work work = work_of_block(tally, tally->code.instructions.items[i].block);
        tally_add_instruction(tally, i, &tally->by_work[work]);
    }
    for (size_t i = 0; tally->traced.sums && i < tally->profile->instructions.count; i++) {
        enum work work = tally->function_work[tally->profile->instructions.items[i].function];
        if (tally->traced.sums[i].stands_alone)
            traced_add_sum(&tally->traced.sums[i], &tally->by_work[work]);
    }
    for (enum work work = 0; work < WORK_COUNT; work++)
        counters_add(&tally->total, &tally->by_work[work]);
}

static bool allocate(struct tally *tally, unsigned parts)
{
    const struct profile *profile = tally->profile;
    if (parts & TALLY_THREADS) {
        tally->thread_own = calloc(profile->threads.count + 1, sizeof(struct counters));
        tally->thread_runtime = calloc(profile->threads.count + 1, sizeof(struct counters));
        if (!tally->thread_own || !tally->thread_runtime)
            return false;
    }
    if (parts & TALLY_REGIONS) {
        tally->regions = calloc(profile->regions.count + 1, sizeof(struct counters));
        if (!tally->regions)
            return false;
    }
    tally->function_work = work_classify(profile);
    tally->blocks = calloc(profile->blocks.count + 1, sizeof *tally->blocks);
    tally->sums_of_instruction = calloc(tally->code.instructions.count + 1, sizeof(uint32_t));
    return tally->function_work && tally->blocks && tally->sums_of_instruction &&
           array_extend(&tally->sums, 1);
}

int tally_compute(struct tally *tally, struct profile_reader *reader, const char *path,
                  const struct filter *filter, unsigned parts, struct error *error)
{
    tally->reader = reader;
    tally->profile = profile_reader_profile(reader);
    tally->path = path;
    if (selection_make(tally->profile, filter, &tally->selection, error) ||
        code_decode(tally->profile, path, &tally->code, error) || traced_read_sources(tally, error))
        return -1;
    if (!allocate(tally, parts))
        return error_no_memory(error);

    struct pass pass = {.tally = tally};
    struct profile_sink sink = {&pass, take_execution, parts & TALLY_EDGES ? take_edge : NULL,
                                take_sum};
    int result = profile_reader_stream(reader, &sink, error);
    intern_free(&pass.edge_numbers);
    if (result || traced_read_counts(tally, error) || check_overflow(tally, error))
        return -1;
    bool has_observed = memcmp(tally->traced.total.values, (uint64_t[OBSERVED_COUNTERS]){0},
                               sizeof tally->traced.total.values) != 0;
    if (!pass.executions && tally->sums.count == 1 && !has_observed && !filter_is_empty(filter))
        return error_set(error, "nothing in the profile matches all the filters");
    array_sort(&tally->edges, compare_edges);
    add_totals(tally);
    traced_find_unknowns(tally);
    return 0;
}

void tally_free(struct tally *tally)
{
    code_free(&tally->code);
    traced_free(&tally->traced);
    selection_free(&tally->selection);
    free(tally->function_work);
    free(tally->blocks);
    array_free(&tally->sums);
    free(tally->sums_of_instruction);
    free(tally->thread_own);
    free(tally->thread_runtime);
    free(tally->regions);
    array_free(&tally->edges);
}
