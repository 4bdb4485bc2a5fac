/*
 * How fast instructions reach the renamer. A loop that fits comes from the loop buffer or the
 * micro-op cache. Anything else passes through the predecoder, which finds where instructions end,
 * and the decoders.
 */
#include "throughput/predict/predictor.h"

#include <math.h>

enum { MAX_DECODERS = 16 };

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

/* Intel's gathers have many slots, but a sequencer of their own. */
static bool is_microcode(const struct predictor *predictor, size_t index)
{
    const struct kernel_instruction *instruction = &predictor->instructions[index];
    const struct uarch_parameters *core = predictor->core;
    return core->microcode_width > 0 && instruction->cost.slots > core->microcode_above &&
           !(instruction->accesses[0].flags & ACCESS_UNMATCHED);
}

/* One aligned block of bytes in the predecoder. */
struct block {
    size_t number;
    unsigned instructions, length_prefixes;
    size_t previous_cycles, total_cycles;
};

/* A stall for a prefix overlaps with all but one cycle of the block before. */
static void move_to_block(struct block *block, size_t number, const struct uarch_parameters *core)
{
    for (; block->number < number; block->number++) {
        size_t cycles = core->predecode_width && block->instructions
                            ? divide_up(block->instructions, core->predecode_width)
                            : 1;
        size_t stall = (size_t)block->length_prefixes * core->length_prefix_stall;
        size_t hidden = block->previous_cycles ? block->previous_cycles - 1 : 0;
        block->total_cycles += cycles + (stall > hidden ? stall - hidden : 0);
        block->previous_cycles = cycles;
        block->instructions = block->length_prefixes = 0;
    }
}

/* The instruction after a taken branch, if there is one: it starts a block in every copy. */
static size_t aligned_start(const struct predictor *predictor)
{
    for (size_t i = 0; i < predictor->count; i++)
        if (predictor->placements.items[i].taken)
            return i + 1;
    return 0;
}

/*
 * An instruction takes a place in the block where it ends, and also in the one before if its opcode
 * lies there. Copies are laid end to end until they fill whole blocks; a taken branch ends a block.
 */
static double predecoder_cycles(const struct predictor *predictor)
{
    const struct uarch_parameters *core = predictor->core;
    size_t width = core->predecode_bytes, at = 0, copies = 0, start = aligned_start(predictor);
    struct block block = {0};
    do {
        for (size_t n = start; n < start + predictor->count; n++) {
            size_t i = n % predictor->count;
            const struct kernel_instruction *instruction = &predictor->instructions[i];
            size_t first = (at + instruction->opcode_offset) / width;
            size_t last = (at + instruction->length - 1) / width;
            move_to_block(&block, first, core);
            block.length_prefixes += !!(instruction->traits & TRAIT_LENGTH_PREFIX);
            block.instructions += first != last;
            move_to_block(&block, last, core);
            block.instructions++;
            at = predictor->placements.items[i].taken ? (last + 1) * width
                                                      : at + instruction->length;
        }
        copies++;
    } while (at % width);
    move_to_block(&block, at / width, core);
    return (double)block.total_cycles / copies;
}

struct decoding {
    size_t cycles;
    unsigned free_decoders; /* in this cycle */
};

static void decode(struct decoding *state, const struct predictor *predictor, size_t index,
                   unsigned decoders)
{
    const struct kernel_instruction *instruction = &predictor->instructions[index];
    const struct placement *placement = &predictor->placements.items[index];
    unsigned slots = instruction->cost.slots;
    bool is_complex = predictor->core->complex_decoder &&
                      (slots > 1 || instruction->traits & TRAIT_FIRST_DECODER);
    /* The last decoder cannot see whether a branch follows, so it leaves what might fuse. */
    bool is_deferred = predictor->core->defers_fusible && state->free_decoders == 1 &&
                       instruction->traits & TRAIT_FUSIBLE;
    if (!state->free_decoders || is_complex || is_deferred) {
        state->cycles++;
        state->free_decoders = decoders;
    }
    state->free_decoders--;
    if (is_complex && slots > 2) /* the decoders deliver five slots between them */
        state->free_decoders -= slots - 2 < state->free_decoders ? slots - 2 : state->free_decoders;
    if (placement->taken || (placement->marks & ROW_FUSED && placement[1].taken))
        state->free_decoders = 0;
}

/* Decodes copies until one starts on the same decoder as an earlier one. */
static double decoder_cycles(const struct predictor *predictor)
{
    unsigned decoders =
        predictor->core->decoders < MAX_DECODERS ? predictor->core->decoders : MAX_DECODERS;
    struct {
        size_t copy, cycles;
    } seen[MAX_DECODERS] = {0};
    struct decoding state = {0};
    size_t copy = 1;
    for (; !seen[state.free_decoders].copy; copy++) {
        seen[state.free_decoders].copy = copy;
        seen[state.free_decoders].cycles = state.cycles;
        for (size_t i = 0; i < predictor->count; i++)
            if (!i || !(predictor->placements.items[i - 1].marks & ROW_FUSED))
                decode(&state, predictor, i, decoders);
    }
    return (double)(state.cycles - seen[state.free_decoders].cycles) /
           (copy - seen[state.free_decoders].copy);
}

/* It holds pairs before unlamination, and delivers nothing past a taken branch in that cycle. */
static double uop_cache_cycles(const struct predictor *predictor)
{
    size_t width = predictor->core->uop_cache_width, cycles = 0, run = 0;
    for (size_t i = 0; i < predictor->count; i++) {
        const struct placement *placement = &predictor->placements.items[i];
        run += placement->slots - !!(placement->marks & ROW_UNLAMINATED) -
               !!(placement->marks & ROW_STACK_SYNC) +
               !!(predictor->instructions[i].traits & TRAIT_WIDE_CONSTANT);
        if (placement->taken) {
            cycles += divide_up(run, width);
            run = 0;
        }
    }
    return cycles + (double)run / width;
}

/* The renamer takes nothing past the buffer's end in that cycle. Copies fill up to half of it. */
static double loop_buffer_cycles(const struct uarch_parameters *core, size_t slots)
{
    size_t copies = core->loop_buffer_unrolls ? core->loop_buffer_size / 2 / slots : 1;
    copies += !copies;
    return (double)divide_up(copies * slots, core->issue_width) / copies;
}

static void limit_delivery(struct predictor *predictor)
{
    const struct uarch_parameters *core = predictor->core;
    double *limits = predictor->result.limits;
    size_t slots = predictor->result.slots;
    bool is_loop = !predictor->options.unrolled;
    if (is_loop && slots <= (size_t)core->loop_buffer_size) {
        if (slots && core->issue_width > 0)
            limits[LIMIT_UOP_CACHE] = loop_buffer_cycles(core, slots);
        return;
    }
    if (is_loop && slots <= (size_t)core->uop_cache_size) {
        if (core->uop_cache_width > 0)
            limits[LIMIT_UOP_CACHE] = uop_cache_cycles(predictor);
        return;
    }
    if (core->predecode_bytes > 0)
        limits[LIMIT_PREDECODER] = predecoder_cycles(predictor);
    if (core->decoders > 0)
        limits[LIMIT_DECODERS] = decoder_cycles(predictor);
}

/* While microcode runs, nothing else is issued. */
static double issue_cycles(const struct predictor *predictor)
{
    const struct uarch_parameters *core = predictor->core;
    size_t slots = predictor->result.slots;
    double microcode = 0;
    for (size_t i = 0; i < predictor->count; i++)
        if (is_microcode(predictor, i)) {
            unsigned own = predictor->placements.items[i].slots;
            microcode += (double)divide_up(own, core->microcode_width) + core->microcode_switch;
            slots -= own;
        }
    return microcode + (double)slots / core->issue_width;
}

void predictor_limit_front_end(struct predictor *predictor)
{
    const struct uarch_parameters *core = predictor->core;
    double *limits = predictor->result.limits;
    if (core->issue_width > 0)
        limits[LIMIT_ISSUE] = issue_cycles(predictor);
    if (core->taken_branches > 0)
        ARRAY_EACH (placement, &predictor->placements)
            limits[LIMIT_BRANCHES] += placement->taken / (double)core->taken_branches;
    limit_delivery(predictor);
}
