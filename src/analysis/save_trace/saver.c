/* The stream gives an instruction's accesses before it is known to have completed, and a trace
 * wants the instruction first, with the way that it branched. So each thread holds one instruction
 * back, with its accesses, until the next address is known.
 *
 * A `rep` may have billions of elements and cannot be held. It is written at its first access. If a
 * signal interrupts it, it is remembered, so that it does not count again when it goes on. */
#include "analysis/save_trace/saver.h"

#include <string.h>

#include "isa/x86_shape.h"
#include "stream/drmemtrace.h"

enum { ENCODING_BYTES = 8 };

void saver_check_memory(struct saver *saver, bool allocated)
{
    if (!allocated)
        trace_file_fail(saver->file, "out of memory");
}

static uint8_t count_accesses_per_element(const struct trace_instruction *instruction)
{
    struct x86_instruction decoded;
    if (!instruction->has_bytes ||
        !ZYAN_SUCCESS(x86_decode(instruction->bytes, instruction->length, &decoded)) ||
        x86_activity(&decoded).kind != X86_REPEATED)
        return 0;
    uint8_t count = 0;
    for (int i = 0; i < decoded.decoded.operand_count; i++)
        count += decoded.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY;
    return count;
}

static void examine(struct saver *saver, uint32_t number)
{
    const struct trace_instruction *instruction = &saver->code->instructions[number];
    int32_t slot =
        intern_add(&saver->addresses, &instruction->address, sizeof instruction->address);
    saver_check_memory(saver, slot >= 0);
    saver->instructions.items[number] = (struct known_instruction){
        true, count_accesses_per_element(instruction), slot < 0 ? 0 : slot};
}

static const struct known_instruction *know(struct saver *saver, uint32_t number)
{
    if (!saver->instructions.items[number].is_examined)
        examine(saver, number);
    return &saver->instructions.items[number];
}

static void put_encoding(struct saver *saver, uint32_t number)
{
    struct code_slot *slot = &saver->slots.items[know(saver, number)->slot];
    struct code_slot wanted = {trace_file_era(saver->file), number};
    if (slot->era == wanted.era && slot->instruction == number)
        return;
    *slot = wanted;
    const struct trace_instruction *instruction = &saver->code->instructions[number];
    for (int at = 0; instruction->has_bytes && at < instruction->length; at += ENCODING_BYTES) {
        int size =
            instruction->length - at < ENCODING_BYTES ? instruction->length - at : ENCODING_BYTES;
        uint64_t bytes = 0;
        memcpy(&bytes, instruction->bytes + at, size);
        trace_file_put(saver->file, ENTRY_ENCODING, size, bytes);
    }
}

static enum entry_type type_of(const struct trace_instruction *instruction, uint64_t next)
{
    static const enum entry_type types[] = {
        [FLOW_NEXT] = ENTRY_INSTRUCTION, [FLOW_BRANCH] = ENTRY_BRANCH,
        [FLOW_JUMP] = ENTRY_JUMP,        [FLOW_INDIRECT_JUMP] = ENTRY_INDIRECT_JUMP,
        [FLOW_CALL] = ENTRY_CALL,        [FLOW_INDIRECT_CALL] = ENTRY_INDIRECT_CALL,
        [FLOW_RETURN] = ENTRY_RETURN,    [FLOW_SYSTEM] = ENTRY_INSTRUCTION};
    if (instruction->flow != FLOW_BRANCH || next == UNKNOWN_ADDRESS)
        return types[instruction->flow];
    return next == instruction->address + instruction->length ? ENTRY_BRANCH_NOT_TAKEN
                                                              : ENTRY_BRANCH_TAKEN;
}

static void put_instruction(struct saver *saver, struct saved_thread *thread, uint32_t number,
                            enum entry_type type, uint64_t next)
{
    const struct trace_instruction *instruction = &saver->code->instructions[number];
    if (type != ENTRY_REPEAT)
        trace_file_begin_instruction(saver->file);
    put_encoding(saver, number);
    bool is_indirect =
        type == ENTRY_INDIRECT_JUMP || type == ENTRY_INDIRECT_CALL || type == ENTRY_RETURN;
    if (is_indirect && next != UNKNOWN_ADDRESS)
        trace_file_put(saver->file, ENTRY_MARKER, MARKER_BRANCH_TARGET, next);
    trace_file_put(saver->file, type, instruction->length ?: 1, instruction->address);
    thread->last = number;
}

static void put_access(struct saver *saver, struct held_access access)
{
    trace_file_put(saver->file, access.shape & SHAPE_STORE ? ENTRY_STORE : ENTRY_LOAD,
                   shape_size(access.shape), access.address);
}

/* Something else comes, at `next`: writes what is held. */
void saver_settle(struct saver *saver, struct saved_thread *thread, uint64_t next)
{
    if (thread->rep != TRACE_NONE)
        saver_check_memory(saver, array_push(&thread->interrupted_reps, thread->rep));
    thread->rep = TRACE_NONE;
    if (thread->held == TRACE_NONE)
        return;
    if (thread->is_complete) {
        enum entry_type type = type_of(&saver->code->instructions[thread->held], next);
        put_instruction(saver, thread, thread->held, type, next);
        ARRAY_EACH (access, &thread->accesses)
            put_access(saver, *access);
    } else {
        trace_file_put(saver->file, ENTRY_MARKER, MARKER_UNCOMPLETED, 0);
    }
    thread->held = TRACE_NONE;
    thread->accesses.count = 0;
}

static void hold(struct saver *saver, struct saved_thread *thread, uint32_t instruction)
{
    if (thread->held == instruction && !thread->is_complete)
        return;
    saver_settle(saver, thread, saver->code->instructions[instruction].address);
    thread->held = instruction;
    thread->is_complete = false;
}

static void enter_rep(struct saver *saver, struct saved_thread *thread, uint32_t instruction)
{
    if (thread->rep == instruction)
        return;
    saver_settle(saver, thread, saver->code->instructions[instruction].address);
    size_t count = thread->interrupted_reps.count;
    thread->rep = instruction;
    thread->rep_accesses = 0;
    thread->rep_has_counted = count && thread->interrupted_reps.items[count - 1] == instruction;
    thread->interrupted_reps.count -= thread->rep_has_counted;
}

static void begin_element(struct saver *saver, struct saved_thread *thread)
{
    put_instruction(saver, thread, thread->rep,
                    thread->rep_has_counted ? ENTRY_REPEAT : ENTRY_INSTRUCTION, UNKNOWN_ADDRESS);
    thread->rep_has_counted = true;
}

void saver_take_access(struct saver *saver, struct saved_thread *thread, uint32_t instruction,
                       struct held_access access)
{
    uint8_t per_element = know(saver, instruction)->accesses_per_element;
    if (!per_element) {
        hold(saver, thread, instruction);
        saver_check_memory(saver, array_push(&thread->accesses, access));
        return;
    }
    enter_rep(saver, thread, instruction);
    if (thread->rep_accesses++ % per_element == 0)
        begin_element(saver, thread);
    put_access(saver, access);
}

/* The format has no masks, so each run of active bytes is an access. */
void saver_take_with_holes(struct saver *saver, struct saved_thread *thread, uint32_t instruction,
                           struct held_access access, uint64_t active)
{
    while (active) {
        uint64_t rest = active & (active + (active & -active));
        struct held_access run = {access.address + __builtin_ctzll(active),
                                  (access.shape & SHAPE_STORE) |
                                      __builtin_popcountll(active ^ rest)};
        saver_take_access(saver, thread, instruction, run);
        active = rest;
    }
}

void saver_take_instruction(struct saver *saver, struct saved_thread *thread, uint32_t instruction)
{
    if (know(saver, instruction)->accesses_per_element) {
        enter_rep(saver, thread, instruction);
        if (!thread->rep_has_counted)
            begin_element(saver, thread);
        thread->rep = TRACE_NONE;
        return;
    }
    hold(saver, thread, instruction);
    thread->is_complete = true;
    if (saver->code->instructions[instruction].flow == FLOW_NEXT)
        saver_settle(saver, thread, UNKNOWN_ADDRESS);
}

static uint64_t direct_target(const struct trace_instruction *instruction)
{
    struct x86_instruction decoded;
    ZyanU64 target;
    bool is_known = instruction->has_bytes &&
                    ZYAN_SUCCESS(x86_decode(instruction->bytes, instruction->length, &decoded)) &&
                    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded.decoded, &decoded.operands[0],
                                                          instruction->address, &target));
    return is_known ? target : UNKNOWN_ADDRESS;
}

/* What the thread would have run next, where that follows from its last instruction. */
static uint64_t next_address(const struct saver *saver, const struct saved_thread *thread)
{
    const struct trace_instruction *all = saver->code->instructions;
    if (thread->rep != TRACE_NONE)
        return all[thread->rep].address;
    if (thread->held != TRACE_NONE && !thread->is_complete)
        return all[thread->held].address;
    uint32_t last = thread->held != TRACE_NONE ? thread->held : thread->last;
    if (last == TRACE_NONE)
        return UNKNOWN_ADDRESS;
    if (all[last].flow == FLOW_NEXT || all[last].flow == FLOW_SYSTEM)
        return all[last].address + all[last].length;
    return all[last].flow == FLOW_JUMP || all[last].flow == FLOW_CALL ? direct_target(&all[last])
                                                                      : UNKNOWN_ADDRESS;
}

void saver_take_transfer(struct saver *saver, struct saved_thread *thread, enum transfer_kind kind)
{
    if (kind != TRANSFER_SIGNAL && kind != TRANSFER_SIGNAL_RETURN)
        return;
    uint64_t next = next_address(saver, thread);
    saver_settle(saver, thread, next);
    trace_file_put(saver->file, ENTRY_MARKER,
                   kind == TRANSFER_SIGNAL ? MARKER_SIGNAL : MARKER_SIGNAL_RETURN, next);
    thread->last = TRACE_NONE;
}
