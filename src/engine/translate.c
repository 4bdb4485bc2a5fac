/* A fragment goes on past conditional branches, and so holds several blocks. All but the first can
 * be reached only by falling through the branch before them; a jump to the same guest address gets
 * a fragment of its own. So one counter a block gives the edges too: the count of the block behind
 * a branch is how often that branch was not taken.
 *
 *     guest                  cache
 *     A: cmp  %rax, %rbx        inc  %gs:counter_A
 *        je   T                 cmp  %rax, %rbx
 *     B: add  $1, %rcx          je   <T's fragment, or a stub>
 *        call F                 inc  %gs:counter_B
 *     C:                        add  $1, %rcx
 *                               push $C              (the stack holds only guest addresses)
 *                               jmp  <F's fragment, or a stub>
 */
#include "engine/translate.h"

#include "engine/count.h"
#include "engine/emit.h"
#include "engine/hooks.h"
#include "engine/indirect.h"
#include "engine/mappings.h"
#include "engine/measure.h"
#include "engine/record.h"
#include "engine/recorder.h"
#include "engine/relocate.h"
#include "engine/returns.h"
#include "engine/slices.h"
#include "engine/source_check.h"

/* The block being translated. */
struct builder {
    struct fragment *fragment;
    const struct scan *scan;
    struct recorder *recorder; /* NULL unless the engine traces */
    const struct instruction *instructions;
    size_t count, size;
    uint64_t pc;
    uint32_t counter;
    struct count_plan plan;
    struct point point; /* the state where code is now being emitted */
    const uint8_t *loop_head;
};

static bool is_direct(enum isa_flow flow)
{
    return flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL;
}

/* The x86 condition of a jcc, or ALWAYS for any other instruction. */
static int condition_of(const struct instruction *instruction)
{
    int family = instruction->x86.decoded.opcode & 0xf0;
    bool is_jcc = instruction->flow == FLOW_BRANCH && (family == 0x70 || family == 0x80);
    return is_jcc ? instruction->x86.decoded.opcode & 0x0f : ALWAYS;
}

static enum stage stage_of(const struct instruction *source, uint64_t target)
{
    return hooks_continues_call(source->pc, target) ? STAGE_CODE : STAGE_REGION;
}

static void emit_link_of(const struct instruction *branch, int condition)
{
    emit_link(condition, target_pc(branch), stage_of(branch, target_pc(branch)));
}

static void emit_plain(struct builder *block, const struct instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->x86.decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        return;
    struct x86_activity activity = x86_activity(&instruction->x86);
    if (activity.kind == X86_FIXED) {
        emit_relocated(instruction, block->point);
        return;
    }
    struct record_units units = {block->counter, block->point.offset};
    uint32_t counter = record_counter(RECORD_UNITS, &units, sizeof units, NULL, 0);
    struct point measuring = block->point;
    measuring.units_counter = counter - block->counter;
    points_mark(block->point);
    struct address mask;
    emit_measure_before(instruction, activity, counter,
                        block->recorder ? recorder_mask_address(block->recorder, &mask) : NULL);
    emit_relocated(instruction, measuring);
    emit_measure_after(instruction, activity, counter);
}

static void emit_loop_entry(struct builder *block)
{
    /* The loop starts a cache line. If nothing of its fragment is there yet, the gap goes first. */
    bool is_at_top = cache.hot.at == block->fragment->code;
    if (is_at_top) {
        cache.hot.at += -(uint64_t)(cache.hot.at + 2 * THREAD_ACCESS_BYTES) % CACHE_LINE;
        block->fragment->code = cache.hot.at;
    }
    emit(&cache.hot, OP_STORE, block->plan.reg, AT_FIELD(spilled_loop_register));
    emit(&cache.hot, OP_LOAD, block->plan.reg, at_counter(block->counter));
    if (block->recorder)
        recorder_enter_loop(block->recorder, block->plan.reg);
    emit_nops(&cache.hot, -(uint64_t)cache.hot.at % CACHE_LINE);
    block->loop_head = cache.hot.at;
    block->point.loop_register = block->plan.reg;
    if (slices_mode() == MODE_METERS)
        emit_loop_fuel_check(block->fragment, block->count, block->plan.reg);
}

static void emit_loop_exit(const struct builder *block, struct area *area)
{
    if (block->plan.method == COUNT_IN_LOOP_REGISTER)
        emit(area, OP_LOAD, block->plan.reg, AT_FIELD(spilled_loop_register));
    if (block->recorder)
        recorder_leave_loop(block->recorder, area);
}

/* The branch back is a link like any other, so that invalidation can end the loop. */
static void emit_loop_branch(struct builder *block, int condition)
{
    if (block->point.record == RECORD_LISTING)
        recorder_end_listed_iteration(block->recorder);
    uint32_t number = exit_add((struct exit){.kind = EXIT_LOOP,
                                             .target = block->pc,
                                             .stage = STAGE_CODE,
                                             .loop_head = cache_offset(block->loop_head),
                                             .owner = block->fragment});
    struct exit *exit = exit_numbered(number);
    exit->stub = cache_offset(cache.cold.at);
    emit_loop_exit(block, &cache.cold);
    emit_stub(number);
    exit->jump = cache_offset(emit_patchable_jump(&cache.hot, condition, block->loop_head));
    exit_link(exit, block->fragment);
    emit_loop_exit(block, &cache.hot);
}

/* loop and jrcxz reach only 127 bytes, so they branch to a jump that the other way skips. */
static void emit_short_branch(const struct instruction *branch)
{
    enum { SKIP_BYTES = 2 };
    emit_bytes(&cache.hot, branch->bytes, branch->x86.decoded.length - 1);
    EMIT(&cache.hot, SKIP_BYTES, 0xeb, 0);
    uint8_t *taken = cache.hot.at;
    emit_link_of(branch, ALWAYS);
    taken[-1] = cache.hot.at - taken;
}

static void emit_branch(struct builder *block, const struct instruction *branch)
{
    if (block->loop_head) {
        emit_loop_branch(block, condition_of(branch));
    } else if (condition_of(branch) != ALWAYS) {
        emit_link_of(branch, condition_of(branch));
    } else if (branch->x86.decoded.mnemonic == ZYDIS_MNEMONIC_XBEGIN) {
        /* A transaction may always abort, and a real one would roll back the counters. */
        emit_constant(&cache.hot, RAX, 0);
        emit_link(ALWAYS, target_pc(branch), STAGE_REGION);
    } else {
        emit_short_branch(branch);
    }
}

static void emit_syscall(const struct instruction *instruction, const struct point *before)
{
    uint32_t exit = exit_add(
        (struct exit){.kind = EXIT_SYSCALL, .target = next_pc(instruction), .point = before});
    emit_store_u32(&cache.hot, AT_FIELD(exit), exit);
    struct area load_continuation = cache.hot;
    emit_relative_operand(&cache.hot, OP_LEA, R11, cache.hot.at);
    emit_jump_through(&cache.hot, AT_FIELD(syscall_gate));
    emit_relative_operand(&load_continuation, OP_LEA, R11, cache.hot.at);
    if (slices_mode() == MODE_TRACES)
        recorder_emit_call_made();
    emit_constant(&cache.hot, RCX, next_pc(instruction)); /* as the real instruction leaves it */
}

static void emit_instruction(struct builder *block, const struct instruction *instruction)
{
    switch (instruction->flow) {
    case FLOW_NEXT:
        emit_plain(block, instruction);
        break;
    case FLOW_BRANCH:
        points_mark(block->point);
        emit_branch(block, instruction);
        break;
    case FLOW_JUMP:
        points_mark(block->point);
        emit_link_of(instruction, ALWAYS);
        break;
    case FLOW_CALL:
        points_mark(block->point);
        emit_push(&cache.hot, next_pc(instruction));
        emit_link(ALWAYS, target_pc(instruction), STAGE_REGION);
        break;
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
        emit_indirect(instruction, block->point);
        break;
    case FLOW_RETURN:
        emit_return(instruction, block->point, block->plan);
        break;
    case FLOW_SYSTEM:
        if (instruction->x86.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
            emit_syscall(instruction, points_mark(block->point));
        else
            emit_relocated(instruction, block->point);
        emit_link(ALWAYS, next_pc(instruction), STAGE_REGION);
        break;
    }
}

/* Describes the block in the segment, which gives it its counter. */
static void begin_block(struct builder *block, uint32_t after_branch)
{
    const uint8_t *bytes = block->fragment->source + (block->pc - block->fragment->pc);
    struct record_block record = {.start = place_of(block->pc), .after_branch = after_branch};
    if (block->count && is_direct(block->instructions[block->count - 1].flow))
        record.target = place_of(target_pc(&block->instructions[block->count - 1]));
    block->counter = record_counter(RECORD_BLOCK, &record, sizeof record, bytes, block->size);
    block->point = points_begin_block(
        (struct block){block->pc, bytes, record.start, block->counter, after_branch});
}

static bool loops_to_itself(const struct builder *block)
{
    const struct instruction *last = &block->instructions[block->count - 1];
    return block->pc == block->fragment->pc && !block->fragment->is_checked &&
           condition_of(last) != ALWAYS && target_pc(last) == block->pc;
}

static void emit_counted_instruction(struct builder *block, const struct instruction *instruction)
{
    enum count_method method = block->plan.method;
    if (method == COUNT_BETWEEN_COMPARISONS)
        emit_relocated(instruction, block->point);
    else
        points_mark(block->point);
    emit_count(block->plan, block->counter);
    if (block->point.record == RECORD_LOOPING)
        recorder_count_iteration(block->recorder, block->plan.reg);
    block->point.is_counted = true;
    /* There is no point while the guest's state lacks what the count has overwritten. A repeated
     * comparison has one, as another thread may unmap its operand; only dead flags are off there.
     */
    if ((method == COUNT_WITH_INC || method == COUNT_WITH_DEAD_REGISTER) &&
        instruction->flow == FLOW_NEXT)
        emit_relocated_unmarked(instruction);
    else
        emit_instruction(block, instruction);
}

static bool may_loop_in_place(const struct builder *block)
{
    if (!loops_to_itself(block))
        return false;
    if (block->recorder)
        return affine_analyse(block->instructions, block->count, &block->recorder->plan) &&
               (!block->recorder->plan.listed ||
                recorder_can_list(block->instructions, block->count));
    return slices_mode() != MODE_METERS || slices_flags_are_dead(block->instructions, block->count);
}

static void emit_block_entry(struct builder *block)
{
    bool is_first = block->pc == block->fragment->pc;
    if (is_first && block->fragment->is_checked)
        emit_source_check(block->fragment, block->point);
    bool is_in_place = may_loop_in_place(block);
    bool lists = is_in_place && block->recorder && block->recorder->plan.listed;
    block->plan = count_plan(block->instructions, block->count, is_in_place && !lists);
    bool loops = block->plan.method == COUNT_IN_LOOP_REGISTER;
    if (is_first && slices_mode() == MODE_METERS)
        emit_fuel_check(block->fragment, block->scan, loops ? block->count : 0);
    if (block->recorder)
        recorder_begin(block->recorder, block->instructions, block->count, &block->point,
                       is_first ? block->fragment : NULL);
    if (loops)
        emit_loop_entry(block);
    else if (lists)
        block->loop_head = recorder_enter_listing_loop(block->recorder, block->fragment,
                                                       block->instructions, block->count);
}

static void emit_block(struct builder *block)
{
    emit_block_entry(block);
    struct recorder *recorder = block->point.record == RECORD_LOOPING ? NULL : block->recorder;
    for (size_t i = 0; i < block->count; i++) {
        const struct instruction *instruction = &block->instructions[i];
        block->point.offset = instruction->pc - block->pc;
        if (recorder)
            recorder_before(recorder, instruction, i);
        if (recorder && instruction->flow != FLOW_NEXT && !block->loop_head)
            recorder_commit(recorder, instruction->x86.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL);
        if (i == block->plan.before)
            emit_counted_instruction(block, instruction);
        else
            emit_instruction(block, instruction);
        if (recorder && instruction->flow == FLOW_NEXT)
            recorder_after(recorder, instruction);
    }
    if (recorder && block->instructions[block->count - 1].flow == FLOW_NEXT)
        recorder_commit(recorder, false);
    if (block->recorder)
        recorder_end(block->recorder, block->size);
}

/* A system call is a block by itself. A signal may put it off long after the code before it ran,
 * when another region is open, and then only the call should be counted again there. */
static struct builder next_block(struct fragment *fragment, const struct scan *scan, size_t first)
{
    static struct recorder recorder;
    const struct instruction *instructions = &scan->instructions[first];
    struct builder block = {.fragment = fragment,
                            .scan = scan,
                            .instructions = instructions,
                            .count = 1,
                            .pc = instructions[0].pc};
    while (first + block.count < scan->count && instructions[block.count - 1].flow == FLOW_NEXT &&
           instructions[block.count].flow != FLOW_SYSTEM)
        block.count++;
    if (slices_mode() == MODE_TRACES) {
        block.recorder = &recorder;
        block.count = recorder_fitting(instructions, block.count);
    }
    block.size = next_pc(&instructions[block.count - 1]) - block.pc;
    return block;
}

/* An empty block, to count the falling through of a fragment's last branch. */
static void emit_fall_through(struct fragment *fragment, uint32_t branch)
{
    struct builder block = {.fragment = fragment, .pc = fragment->pc + fragment->size};
    begin_block(&block, branch);
    emit_count(count_plan(NULL, 0, false), block.counter);
}

static struct fragment *translate_code(const struct scan *scan)
{
    struct fragment *fragment = fragment_add(scan->instructions[0].pc, STAGE_CODE, scan->bytes,
                                             scan->size, scan->is_volatile);
    uint32_t after_branch = NO_COUNTER;
    for (size_t done = 0; done < scan->count;) {
        struct builder block = next_block(fragment, scan, done);
        begin_block(&block, after_branch);
        emit_block(&block);
        after_branch =
            block.instructions[block.count - 1].flow == FLOW_BRANCH ? block.counter : NO_COUNTER;
        done += block.count;
    }
    const struct instruction *last = &scan->instructions[scan->count - 1];
    if (last->flow == FLOW_BRANCH)
        emit_fall_through(fragment, after_branch);
    if (last->flow == FLOW_BRANCH || last->flow == FLOW_NEXT)
        emit_link(ALWAYS, next_pc(last), stage_of(last, next_pc(last)));
    return fragment;
}

/* A hook's fragment covers the function's first byte, so that it goes when the function does. */
static struct fragment *translate_hook(const struct scan *scan, enum stage stage)
{
    uint64_t pc = scan->instructions[0].pc;
    struct fragment *fragment = fragment_add(pc, stage, scan->bytes, 1, scan->is_volatile);
    if (stage == STAGE_REGION) {
        uint32_t exit = exit_add((struct exit){.kind = EXIT_REGION, .target = pc});
        emit_jump(&cache.hot, ALWAYS, emit_stub(exit));
    } else {
        struct point point = points_begin_block((struct block){.pc = pc});
        point.stage = stage;
        emit_routine_entry(pc, hook_at(fragment->place, stage), point);
    }
    return fragment;
}

struct fragment *translation_of(uint64_t pc, enum stage stage, enum scan_result *problem,
                                uint64_t *fault_address)
{
    static struct scan scan;
    stage = hooks_next_stage(place_of(pc), stage);
    struct fragment *fragment = fragment_find(pc, stage);
    if (fragment || (fragment = fragment_revive(pc, stage)))
        return fragment;
    if ((*problem = scan_code(pc, &scan, fault_address)) != SCAN_OK)
        return NULL;
    cache_make_room();
    return stage == STAGE_CODE ? translate_code(&scan) : translate_hook(&scan, stage);
}
