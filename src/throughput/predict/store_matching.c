/*
 * Which store does a load read? The kernel is run for some iterations on made-up numbers. Each
 * register starts with a random-looking value of its own. Sums (kernel.h) are computed, a load of
 * what was stored gets that value, and any other result is a hash of the instruction and its
 * inputs. Two addresses then meet only if they do so whatever the registers held, but for a chance
 * of about 2^-50. That follows pointers through copies, strides, scaled indices and spilled
 * counters, in time linear in the kernel's length. The last iteration stands for the steady state.
 */
#include "throughput/predict/predictor.h"

#include <string.h>

enum {
    LOOK_BACK = 256,     /* instructions: an older store is about to retire, or has */
    BLOCKING_REACH = 64, /* instructions: an older store has reached the cache */
    MIN_ITERATIONS = 3,
    MAX_ACCESS_BYTES = 64, /* of a larger access, such as fxsave's, only the start is matched */
    LINE_BYTES = 64,
};

struct trace {
    struct predictor *predictor;
    uint64_t values[KERNEL_REGISTERS];
    uint32_t iteration, index;
    bool is_last;
};

/* Made-up values are aligned to cache lines, as arrays tend to be. */
static uint64_t scramble(uint64_t a, uint64_t b)
{
    unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9e3779b97f4a7c15) * ((b ^ 0xd1b54a32d192ed03) | 1);
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) * LINE_BYTES;
}

static uint64_t evaluate(const struct trace *trace, const struct kernel_sum *sum)
{
    return trace->values[sum->base] + trace->values[sum->index] * sum->scale + sum->offset;
}

static unsigned matched_size(const struct kernel_access *access)
{
    if (access->flags & ACCESS_UNMATCHED)
        return 0;
    return access->size < MAX_ACCESS_BYTES ? access->size : MAX_ACCESS_BYTES;
}

/* The word that holds `address`, or the empty place for it. */
static struct traced_word *word_at(const struct trace *trace, uint64_t address)
{
    struct traced_word *words = trace->predictor->words.items;
    size_t mask = trace->predictor->words.count - 1;
    uint64_t key = address / 8 + 1;
    size_t at = (key * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (words[at].key && words[at].key != key)
        at = (at + 1) & mask;
    return &words[at];
}

static const struct traced_store *youngest_store(const struct trace *trace, uint64_t address,
                                                 unsigned size)
{
    uint32_t youngest = 0;
    for (uint64_t end = address + size; address != end;) {
        const struct traced_word *word = word_at(trace, address);
        do
            youngest = word->stores[address % 8] > youngest ? word->stores[address % 8] : youngest;
        while (++address != end && address % 8);
    }
    return youngest ? &trace->predictor->stores.items[youngest - 1] : NULL;
}

static void store(struct trace *trace, const struct kernel_access *access, uint64_t address)
{
    struct predictor *predictor = trace->predictor;
    predictor->stores.items[predictor->stores.count++] = (struct traced_store){
        address, trace->values[KERNEL_MEMORY], trace->index, trace->iteration, access};
    for (uint64_t end = address + matched_size(access); address != end;) {
        struct traced_word *word = word_at(trace, address);
        word->key = address / 8 + 1;
        do
            word->stores[address % 8] = predictor->stores.count;
        while (++address != end && address % 8);
    }
}

/* A renamer sees no addresses: it pairs integer accesses that are spelled alike. */
static bool can_rename(const struct kernel_access *load, const struct kernel_access *stored)
{
    return !((load->flags | stored->flags) & ACCESS_VECTOR) && load->size == stored->size &&
           load->address.base == stored->address.base && load->address.base != KERNEL_START &&
           load->address.index == stored->address.index;
}

static void note_source(struct trace *trace, const struct kernel_access *access, uint64_t address,
                        const struct traced_store *stored)
{
    struct predictor *predictor = trace->predictor;
    struct placement *placement = &predictor->placements.items[trace->index];
    struct store_source source = {stored->instruction, trace->iteration - stored->iteration,
                                  SOURCE_FORWARDED};
    size_t age = source.distance * predictor->count + trace->index - stored->instruction;
    bool is_covered = access->size <= stored->access->size &&
                      address - stored->address <= (unsigned)(stored->access->size - access->size);
    if (!is_covered && age <= BLOCKING_REACH && predictor->core->failed_forwarding)
        source.kind = SOURCE_BLOCKED;
    else if (is_covered && predictor->core->memory_renaming && can_rename(access, stored->access))
        source.kind = SOURCE_RENAMED;
    placement->source = source;
    placement->marks |= source.kind == SOURCE_BLOCKED ? ROW_NOT_FORWARDED : ROW_FORWARDED;
}

static uint64_t load(struct trace *trace, const struct kernel_access *access, uint64_t address)
{
    const struct traced_store *stored = youngest_store(trace, address, matched_size(access));
    if (!stored)
        return scramble(address, 0);
    if (trace->is_last)
        note_source(trace, access, address, stored);
    return stored->address == address && access->size <= stored->access->size
               ? stored->value
               : scramble(address, stored->value);
}

static uint64_t opaque_result(const struct trace *trace,
                              const struct kernel_instruction *instruction)
{
    uint64_t hash;
    memcpy(&hash, instruction->bytes, sizeof hash);
    hash = scramble(hash, trace->values[KERNEL_MEMORY]);
    for (unsigned i = 0; i < instruction->read_count; i++)
        if (instruction->reads[i].role != READ_ADDRESS)
            hash = scramble(hash, trace->values[instruction->reads[i].number]);
    return hash;
}

static void compute(struct trace *trace, const struct kernel_instruction *instruction)
{
    uint64_t sums[KERNEL_MAX_SUMS], result = opaque_result(trace, instruction);
    unsigned sum_count = instruction->assignment_count;
    for (unsigned i = 0; i < sum_count; i++)
        sums[i] = evaluate(trace, &instruction->assignments[i].value);
    trace->values[KERNEL_MEMORY] = result;
    for (unsigned i = 0; i < instruction->write_count; i++)
        trace->values[instruction->writes[i].number] = result * (2 * i + 1);
    for (unsigned i = 0; i < sum_count; i++)
        trace->values[instruction->assignments[i].target] = sums[i];
}

static bool may_split(const struct predictor *predictor, const struct kernel_access *access)
{
    return predictor->core->splits_lines && matched_size(access) >= LINE_BYTES / 2;
}

/* Only a moving address counts: the alignment of a stack frame or a constant is not known. */
static void note_splits(struct trace *trace, const struct kernel_access *access, uint64_t address)
{
    struct placement *placement = &trace->predictor->placements.items[trace->index];
    uint64_t stride = address - placement->last_address;
    placement->last_address = address;
    if (!trace->is_last || !stride || access->address.base == KERNEL_START)
        return;
    unsigned step = 1U << __builtin_ctzll(stride | LINE_BYTES);
    for (unsigned offset = address % step; offset < LINE_BYTES; offset += step)
        if (offset + matched_size(access) > LINE_BYTES) {
            placement->splits += (float)step / LINE_BYTES;
            placement->marks |= ROW_SPLIT;
        }
}

static void run_instruction(struct trace *trace)
{
    const struct kernel_instruction *instruction = &trace->predictor->instructions[trace->index];
    const struct kernel_access *accesses = instruction->accesses;
    uint64_t addresses[KERNEL_MAX_ACCESSES];
    unsigned count = instruction->access_count;
    trace->values[KERNEL_MEMORY] = 0;
    for (unsigned i = 0; i < count; i++) {
        addresses[i] = evaluate(trace, &accesses[i].address);
        if (accesses[i].flags & ACCESS_LOADS)
            trace->values[KERNEL_MEMORY] = load(trace, &accesses[i], addresses[i]);
    }
    if (count == 1 && may_split(trace->predictor, accesses))
        note_splits(trace, accesses, addresses[0]);
    compute(trace, instruction);
    for (unsigned i = 0; i < count; i++)
        if (accesses[i].flags & ACCESS_STORES)
            store(trace, &accesses[i], addresses[i]);
}

static void run_kernel(struct predictor *predictor, uint32_t iterations)
{
    struct trace trace = {.predictor = predictor};
    for (unsigned i = 1; i < KERNEL_START; i++)
        trace.values[i] = scramble(scramble(i, 1), i);
    for (; trace.iteration < iterations; trace.iteration++) {
        trace.is_last = trace.iteration == iterations - 1;
        for (trace.index = 0; trace.index < predictor->count; trace.index++)
            run_instruction(&trace);
        if (predictor->options.unrolled)
            trace.values[KERNEL_START] += predictor->byte_count;
    }
}

/* Stores leave for the cache in order, and two go together only if they share a line. */
static double commit_cycles(const struct predictor *predictor, uint32_t iterations)
{
    const struct traced_store *stores = predictor->stores.items;
    uint32_t first_iteration = iterations % 2 ? 1 : 2; /* pairs may span two iterations */
    size_t commits = 0;
    for (size_t i = 0; i < predictor->stores.count; i++) {
        commits += stores[i].iteration >= first_iteration;
        i += i + 1 < predictor->stores.count &&
             stores[i].address / LINE_BYTES == stores[i + 1].address / LINE_BYTES;
    }
    return (double)commits / (iterations - first_iteration) / predictor->core->stores_per_cycle;
}

static void set_limits(struct predictor *predictor, uint32_t iterations)
{
    double *limits = predictor->result.limits;
    if (predictor->core->stores_per_cycle)
        limits[LIMIT_STORES] = commit_cycles(predictor, iterations);
    ARRAY_EACH (placement, &predictor->placements)
        if (placement->source.kind == SOURCE_BLOCKED)
            limits[LIMIT_FORWARDING] += predictor->core->failed_forwarding;
}

bool predictor_match_stores(struct predictor *predictor)
{
    size_t loads = 0, stores = 0, words = 0, wide = 0;
    for (size_t i = 0; i < predictor->count; i++)
        for (unsigned a = 0; a < predictor->instructions[i].access_count; a++) {
            const struct kernel_access *access = &predictor->instructions[i].accesses[a];
            loads += !!(access->flags & ACCESS_LOADS);
            wide += may_split(predictor, access);
            stores += !!(access->flags & ACCESS_STORES);
            words += access->flags & ACCESS_STORES ? (matched_size(access) + 14) / 8 : 0;
        }
    if (!wide && !(stores && (loads || predictor->core->stores_per_cycle)))
        return true;
    uint32_t iterations = MIN_ITERATIONS + LOOK_BACK / predictor->count;
    size_t places = 2;
    while (places <= words * iterations * 5 / 4)
        places *= 2;
    if (!scratch_reset(&predictor->words, places) ||
        !scratch_reset(&predictor->stores, stores * iterations))
        return false;
    predictor->stores.count = 0;
    run_kernel(predictor, iterations);
    set_limits(predictor, iterations);
    return true;
}
