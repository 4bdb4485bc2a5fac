#include "engine/slices.h"

#include <string.h>

#include "engine/engine.h"
#include "engine/guard.h"
#include "engine/record.h"
#include "engine/recorder.h"
#include "engine/rings.h"

enum {
    LOOP_CHARGE = 1024,   /* iterations that a loop pays for at once */
    LEAST_FUEL = 1 << 19, /* more than any one charge */
    MOST_FUEL = 1 << 27,  /* so that an idle thread does not sit on all of it */
};
enum { IF_ZERO = 4, IF_NEGATIVE = 8, IF_NOT_NEGATIVE = 9 };

static enum mode mode;
static struct lane weights; /* the instructions that each counter stands for, from counter 1 */
static uint64_t ended_instructions, region_entries;

enum mode slices_mode(void)
{
    return mode;
}

static void change_mode(enum mode next)
{
    mode = next;
    fragments_start_era();
}

static uint16_t instructions_in(const uint8_t *code, size_t size)
{
    uint16_t count = 0;
    enum isa_flow flow;
    uint8_t length;
    for (size_t at = 0; at < size && x86_outline(code + at, size - at, &length, &flow);
         at += length)
        count++;
    return count;
}

void slices_note_counter(enum record_type type, const void *body, const void *code, size_t size)
{
    if (!rings_orders()->skip && !rings_orders()->slice_entry)
        return;
    uint16_t weight = 0;
    if (type == RECORD_BLOCK)
        weight = instructions_in(code, size);
    else if (type == RECORD_EDGE)
        weight = LANE_ITEMS(weights, uint16_t)[((const struct record_edge *)body)->block - 1];
    *LANE_PUSH(weights, uint16_t) = weight;
}

static uint64_t instructions_of(const struct thread *thread)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < LANE_COUNT(weights, uint16_t); i++)
        sum += thread_counters(thread)[i + 1] * LANE_ITEMS(weights, uint16_t)[i];
    return sum;
}

void slices_end_thread(const struct thread *thread)
{
    if (mode != MODE_TRACES)
        ended_instructions += instructions_of(thread);
}

static uint64_t instructions_so_far(void)
{
    uint64_t sum = ended_instructions;
    for (const struct thread *thread = thread_next(NULL); thread; thread = thread_next(thread))
        sum += instructions_of(thread);
    return sum;
}

static void start_tracing(struct thread *thread, uint64_t instructions)
{
    struct message_slice slice = {.instructions = instructions};
    rings_tell(MESSAGE_SLICE, thread, &slice, sizeof slice, NULL, 0);
    change_mode(MODE_TRACES);
}

static void end_tracing(struct thread *thread, bool is_slice_over)
{
    change_mode(MODE_COUNTS);
    if (!is_slice_over || !rings_orders()->stops_program)
        return;
    record_note("%s was stopped after its slice, and counts as having exited with 0",
                engine.program_path);
    record_event(RECORD_EXIT, thread, 0, NULL);
    engine_unlock(); /* another process may share this memory */
    sys(SYS_exit_group, 0);
}

/* A child has a slice of its own by instructions, but shares its parent's by region. */
void slices_start(struct thread *thread)
{
    if (!engine.launch.is_analysed)
        return;
    ended_instructions = thread->fuel = 0;
    recorder_restart();
    if (!rings_are_read() || (rings_orders()->slice_entry && mode != MODE_TRACES))
        change_mode(MODE_COUNTS);
    else if (rings_orders()->skip)
        change_mode(MODE_METERS);
    else
        start_tracing(thread, 0);
}

void slices_region_changed(struct thread *thread, int32_t pattern, const char *text, bool is_open)
{
    const struct rings_orders *orders = rings_orders();
    bool is_named = pattern == RINGS_NO_PATTERN ? strcmp(text, orders->slice_name) == 0
                                                : pattern == orders->slice_pattern;
    if (!orders->slice_entry || !is_named)
        return;
    if (is_open && ++region_entries == orders->slice_entry) {
        start_tracing(thread, instructions_so_far());
    } else if (!is_open && mode == MODE_TRACES) {
        struct message_slice slice = {.is_over = true};
        rings_tell(MESSAGE_SLICE, thread, &slice, sizeof slice, NULL, 0);
        end_tracing(thread, true);
    }
}

void slices_refuel(struct thread *thread)
{
    if (mode != MODE_METERS)
        return;
    uint64_t promised = 0, threads = 1;
    for (const struct thread *other = thread_next(NULL); other; other = thread_next(other)) {
        if (other == thread)
            continue;
        /* A loop may also be running on a charge that it has paid. */
        promised += LEAST_FUEL + (other->fuel > 0 ? other->fuel : 0);
        threads++;
    }
    uint64_t done = instructions_so_far(), skip = rings_orders()->skip;
    uint64_t share = done + promised < skip ? (skip - done - promised) / threads : 0;
    if (share < LEAST_FUEL)
        start_tracing(thread, done);
    else
        thread->fuel = share < MOST_FUEL ? share : MOST_FUEL;
}

void slices_check_reader(struct thread *thread)
{
    if (mode == MODE_TRACES && !rings_are_read())
        end_tracing(thread, rings_are_done());
}

static bool sets_all_flags(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
           mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_NEG ||
           mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_OR ||
           mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_TEST;
}

bool slices_flags_are_dead(const struct instruction *instructions, size_t count)
{
    for (size_t i = 0; i < count && instructions[i].flow == FLOW_NEXT; i++) {
        const ZydisDecodedInstruction *decoded = &instructions[i].x86.decoded;
        if (sets_all_flags(decoded->mnemonic))
            return true;
        if (decoded->cpu_flags && decoded->cpu_flags->tested)
            return false;
    }
    return false;
}

static void emit_fuel_stub(const struct fragment *fragment)
{
    emit_stub(
        exit_add((struct exit){.kind = EXIT_FUEL, .target = fragment->pc, .stage = STAGE_CODE}));
}

void emit_fuel_check(const struct fragment *fragment, const struct scan *scan, size_t loop_length)
{
    int32_t charge = scan->count + loop_length * LOOP_CHARGE;
    const uint8_t *empty = cache.cold.at;
    if (slices_flags_are_dead(scan->instructions, scan->count)) {
        emit_subtract_constant(&cache.hot, AT_FIELD(fuel), charge);
        emit_jump(&cache.hot, IF_NEGATIVE, empty);
    } else {
        emit(&cache.hot, OP_STORE, RCX, AT_FIELD(spilled_rcx));
        emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(fuel));
        emit(&cache.hot, OP_LEA, RCX, at_register(RCX, -charge));
        emit(&cache.hot, OP_STORE, RCX, AT_FIELD(fuel));
        emit_sign_byte_of_rcx(&cache.hot);
        EMIT(&cache.hot, OP_JRCXZ, JUMP_BYTES);
        emit_jump(&cache.hot, ALWAYS, empty);
        emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(spilled_rcx));
        emit(&cache.cold, OP_LOAD, RCX, AT_FIELD(spilled_rcx));
    }
    emit_fuel_stub(fragment);
}

void emit_loop_fuel_check(const struct fragment *fragment, size_t loop_length, int reg)
{
    emit_test_constant(&cache.hot, reg, LOOP_CHARGE - 1);
    emit_jump(&cache.hot, IF_ZERO, cache.cold.at);
    emit_subtract_constant(&cache.cold, AT_FIELD(fuel), loop_length * LOOP_CHARGE);
    emit_jump(&cache.cold, IF_NOT_NEGATIVE, cache.hot.at);
    emit(&cache.cold, OP_LOAD, reg, AT_FIELD(spilled_loop_register));
    emit_fuel_stub(fragment);
}
