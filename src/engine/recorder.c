#include "engine/recorder.h"

#include "engine/engine.h"
#include "engine/measure.h"
#include "engine/relocate.h"
#include "isa/x86_sites.h"
#include "stream/trace.h"

/* An instruction of weight 1 has at most three words, and three parts. */
enum { MAX_WEIGHT = 64, GATHER_WEIGHT = 4 };
/* The reader's core has the ring's lines, and stores alone would fetch only a few at a time. */
enum { PREFETCH_WORDS = 256 };

static uint32_t block_count;

static size_t weight_of(const struct instruction *instruction)
{
    struct x86_site sites[X86_MAX_SITES];
    size_t count = x86_sites(&instruction->x86, sites);
    enum x86_activity_kind activity = x86_activity(&instruction->x86).kind;
    if (activity == X86_REPEATED || instruction->x86.decoded.mnemonic == ZYDIS_MNEMONIC_ENTER)
        return MAX_WEIGHT + 1; /* so it is a block by itself */
    if (count && sites[0].form == X86_SITE_GATHER)
        return GATHER_WEIGHT;
    return count || activity != X86_FIXED || instruction->flow == FLOW_INDIRECT_JUMP;
}

static bool leaves_two_registers(uint16_t busy)
{
    int first = spare_register(busy);
    return first != NO_REGISTER && spare_register(busy | 1 << first) != NO_REGISTER;
}

size_t recorder_fitting(const struct instruction *instructions, size_t count)
{
    size_t weight = 0;
    uint16_t busy = 0;
    for (size_t i = 0; i < count; i++) {
        weight += weight_of(&instructions[i]);
        busy |= instructions[i].registers;
        if (weight > MAX_WEIGHT || !leaves_two_registers(busy))
            return i ? i : 1;
    }
    return count;
}

struct address recorder_word_address(const struct recorder *recorder, int word)
{
    struct address address =
        at_sum(recorder->cursor, recorder->listed, word * (int)sizeof(uint64_t));
    address.scale = sizeof(uint64_t);
    address.segment = PREFIX_GS;
    return address;
}

uint8_t recorder_put_register(struct recorder *recorder, int reg)
{
    emit(&cache.hot, OP_STORE, reg, recorder_word_address(recorder, recorder->block.word_count));
    return recorder->block.word_count++;
}

/* jrcxz reaches only 127 bytes, so it branches to a jump just before the fragment. */
static const uint8_t *emit_way_out(const struct recorder *recorder, struct fragment *fragment)
{
    const uint8_t *stub = cache.cold.at;
    emit_copy_register(&cache.cold, RCX, recorder->cursor);
    emit(&cache.cold, OP_LOAD, recorder->cursor, AT_FIELD(spilled_cursor));
    emit_stub(
        exit_add((struct exit){.kind = EXIT_RING, .target = fragment->pc, .stage = STAGE_CODE}));
    bool is_at_top = cache.hot.at == fragment->code;
    if (!is_at_top)
        EMIT(&cache.hot, OP_SHORT_JUMP, JUMP_BYTES);
    emit_jump(&cache.hot, ALWAYS, stub);
    if (is_at_top)
        fragment->code = cache.hot.at;
    return cache.hot.at - JUMP_BYTES;
}

static void emit_room_check(const struct recorder *recorder, const uint8_t *way_out)
{
    struct address granule = AT_RING(cursor), is_open = AT_RING(is_open);
    granule.displacement += 2;
    is_open.base = RCX;
    emit_copy_register(&cache.hot, recorder->cursor, RCX);
    emit(&cache.hot, OP_LOAD_BYTE, RCX, granule);
    emit(&cache.hot, OP_LOAD_BYTE, RCX, is_open);
    EMIT(&cache.hot, OP_JRCXZ, way_out - (cache.hot.at + SHORT_JUMP_BYTES));
    emit_copy_register(&cache.hot, RCX, recorder->cursor);
}

void recorder_begin(struct recorder *recorder, const struct instruction *instructions, size_t count,
                    struct point *point, struct fragment *fragment)
{
    uint16_t busy = registers_used_by(instructions, count);
    recorder->point = point;
    recorder->block = (struct message_block){
        .address = point_block(point)->pc, .place = point_block(point)->start, .word_count = 1};
    recorder->scratch = spare_register(busy); /* a loop's count is kept in the same one */
    recorder->cursor = spare_register(busy | 1 << recorder->scratch);
    recorder->listed = NO_REGISTER;
    recorder->last_sum_word = 0;
    memset(recorder->registers, 0, sizeof recorder->registers);

    const uint8_t *way_out = fragment ? emit_way_out(recorder, fragment) : NULL;
    points_mark(*point);
    emit(&cache.hot, OP_STORE, recorder->cursor, AT_FIELD(spilled_cursor));
    if (way_out)
        emit_room_check(recorder, way_out);
    emit(&cache.hot, OP_LOAD, recorder->cursor, AT_RING(cursor));
    if (way_out && cpu.has_write_prefetch)
        emit(&cache.hot, OP_PREFETCH, 1, recorder_word_address(recorder, PREFETCH_WORDS));
    emit(&cache.hot, OP_STORE_CONSTANT, 0, recorder_word_address(recorder, 0));
    recorder->header = cache.hot.at;
    emit_u32(&cache.hot, 0);
    point->cursor_register = recorder->cursor;
    point->record = RECORD_OPEN;
}

static int borrow_scratch(struct recorder *recorder)
{
    if (recorder->point->scratch_register == NO_REGISTER)
        emit(&cache.hot, OP_STORE, recorder->scratch, AT_FIELD(spilled_scratch));
    return recorder->point->scratch_register = recorder->scratch;
}

static uint8_t record_computed(struct recorder *recorder, enum opcode opcode,
                               struct address address)
{
    emit(&cache.hot, opcode, borrow_scratch(recorder), address);
    return recorder_put_register(recorder, recorder->scratch);
}

struct recorded recorder_word_with(struct recorder *recorder, int reg)
{
    if (!recorder->registers[reg].word)
        recorder->registers[reg] = (struct recorded){recorder_put_register(recorder, reg), 0};
    return recorder->registers[reg];
}

static uint8_t word_with_sum(struct recorder *recorder, struct address sum)
{
    const struct address *last = &recorder->last_sum;
    if (!recorder->last_sum_word || last->base != sum.base || last->index != sum.index ||
        last->scale != sum.scale) {
        recorder->last_sum = sum;
        recorder->last_sum_word = record_computed(recorder, OP_LEA, sum);
    }
    return recorder->last_sum_word;
}

static void record_address(struct recorder *recorder, const struct x86_site *site, uint64_t rip,
                           struct part *part)
{
    bool has_own_index = site->form == X86_SITE_GATHER || site->form == X86_SITE_ROWS;
    struct address sum = at_sum(general_register(site->base),
                                has_own_index ? NO_REGISTER : general_register(site->index), 0);
    sum.scale = site->scale;
    part->displacement = site->displacement;
    if (site->base == ZYDIS_REGISTER_RIP || site->base == ZYDIS_REGISTER_EIP) {
        part->displacement += rip;
    } else if (site->form == X86_SITE_TABLE) {
        emit_low_byte_of_rax(&cache.hot, borrow_scratch(recorder));
        part->word = record_computed(recorder, OP_LEA, at_sum(RBX, recorder->scratch, 0));
    } else if (site->uses_fs && site->form == X86_SITE_PLAIN && !site->is_32_bit &&
               sum.base != NO_REGISTER && sum.index == NO_REGISTER) {
        /* How compilers reach thread-local data, so it is worth sparing the reader a word. */
        emit(&cache.hot, OP_LOAD, borrow_scratch(recorder), AT_FIELD(fs_base));
        part->word = record_computed(recorder, OP_LEA, at_sum(sum.base, recorder->scratch, 0));
        return;
    } else if (sum.index != NO_REGISTER) {
        part->word = word_with_sum(recorder, sum);
    } else if (sum.base != NO_REGISTER) {
        part->word = recorder_word_with(recorder, sum.base).word;
        part->displacement += recorder->registers[sum.base].moved;
    }
    if (!site->uses_fs)
        return;
    /* Most are at a constant offset, and then the reader need add only one word. */
    uint8_t base = record_computed(recorder, OP_LOAD, AT_FIELD(fs_base));
    *(part->word || site->is_32_bit ? &part->segment : &part->word) = base;
}

static uint8_t reserve_mask_word(struct recorder *recorder)
{
    if (!recorder->mask_word)
        recorder->mask_word = recorder->block.word_count++;
    return recorder->mask_word;
}

static void record_indices(struct recorder *recorder, const struct instruction *instruction,
                           const struct x86_site *site, size_t lanes)
{
    emit_store_vector(&cache.hot, ZydisRegisterGetId(site->index),
                      instruction->x86.decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX,
                      recorder_word_address(recorder, recorder->block.word_count));
    recorder->block.word_count += lanes * site->index_bytes / sizeof(uint64_t);
}

static void record_detail(struct recorder *recorder, const struct instruction *instruction,
                          const struct x86_site *site, struct part *part)
{
    static const uint8_t forms[] = {[X86_SITE_MASKED] = PART_MASKED,
                                    [X86_SITE_PACKED] = PART_PACKED,
                                    [X86_SITE_GATHER] = PART_GATHER,
                                    [X86_SITE_REPEATED] = PART_REPEATED,
                                    [X86_SITE_SAVED_STATE] = PART_SAVED_STATE,
                                    [X86_SITE_BIT_STRING] = PART_BIT_STRING,
                                    [X86_SITE_LINE] = PART_LINE,
                                    [X86_SITE_ROWS] = PART_ROWS};
    part->form = forms[site->form];
    if (site->form == X86_SITE_REPEATED) {
        part->detail = recorder_put_register(recorder, RCX);
        recorder->block.word_count += 2;
    } else if (site->form == X86_SITE_BIT_STRING) {
        part->detail = recorder_put_register(recorder, general_register(site->bit));
    } else if (site->form == X86_SITE_ROWS && site->index != ZYDIS_REGISTER_NONE) {
        part->detail = recorder_put_register(recorder, general_register(site->index));
    } else if (site->form != X86_SITE_PLAIN && x86_activity(&instruction->x86).kind != X86_FIXED) {
        part->detail = reserve_mask_word(recorder);
    }
    if (site->form == X86_SITE_GATHER)
        record_indices(recorder, instruction, site, part->lanes);
}

static struct part *add_part(struct recorder *recorder, size_t instruction, uint8_t lanes)
{
    struct part *part = &recorder->plan.parts[recorder->block.part_count++];
    *part = (struct part){.instruction = instruction, .lanes = lanes};
    return part;
}

static void record_stack_pointer(struct recorder *recorder, const struct instruction *instruction)
{
    int64_t change = 0;
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL)
        change = -(int64_t)sizeof(uint64_t);
    else if (instruction->flow == FLOW_RETURN)
        change = sizeof(uint64_t) + instruction->x86.decoded.raw.imm[0].value.u;
    else if (instruction->flow != FLOW_INDIRECT_JUMP)
        return;
    recorder->block.sp_word = recorder_word_with(recorder, RSP).word;
    recorder->block.sp_displacement = recorder->registers[RSP].moved + change;
}

void recorder_before(struct recorder *recorder, const struct instruction *instruction, size_t index)
{
    struct x86_site sites[X86_MAX_SITES];
    struct x86_activity activity = x86_activity(&instruction->x86);
    bool is_wanted = rings_orders()->wants_accesses ||
                     (rings_orders()->wants_work && activity.kind != X86_FIXED);
    size_t count = is_wanted ? x86_sites(&instruction->x86, sites) : 0;
    recorder->mask_word = 0;
    for (const struct x86_site *site = sites; site < sites + count; site++) {
        bool is_affine =
            recorder->block.is_loop && !(recorder->plan.listed >> recorder->block.part_count & 1);
        struct part *part = add_part(recorder, index, activity.lanes);
        part->shape = site->bytes | x86_shape_flags(site);
        part->index_bytes = site->index_bytes;
        part->scale = site->scale;
        part->is_32_bit = site->is_32_bit;
        if (!is_affine)
            record_address(recorder, site, next_pc(instruction), part);
        record_detail(recorder, instruction, site, part);
    }
    if (rings_orders()->wants_work &&
        (activity.kind == X86_OPMASK || activity.kind == X86_VECTOR_MASK)) {
        struct part *part = add_part(recorder, index, activity.lanes);
        part->form = PART_LANES;
        part->detail = reserve_mask_word(recorder);
    }
    if (rings_orders()->wants_transfers)
        record_stack_pointer(recorder, instruction);
}

const struct address *recorder_mask_address(const struct recorder *recorder,
                                            struct address *address)
{
    *address = recorder_word_address(recorder, recorder->mask_word);
    return recorder->mask_word ? address : NULL;
}

/* False unless the instruction only adds a constant to the register. */
static bool moves_by_constant(const struct x86_instruction *x86, int reg, int64_t *change)
{
    const ZydisDecodedOperand *first = &x86->operands[0], *second = &x86->operands[1];
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;
    bool is_first =
        first->type == ZYDIS_OPERAND_TYPE_REGISTER && general_register(first->reg.value) == reg;
    if (x86->decoded.operand_width != 64)
        return false;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
        *change = mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : 8;
        return reg == RSP && !is_first;
    }
    *change = mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.u : -second->imm.value.u;
    return (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) && is_first &&
           second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static void forget_changed(struct recorder *recorder, const struct x86_instruction *x86)
{
    uint16_t written = affine_written_registers(x86);
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        int64_t change;
        if (!(written >> reg & 1))
            continue;
        if (moves_by_constant(x86, reg, &change))
            recorder->registers[reg].moved += change;
        else
            recorder->registers[reg].word = 0;
        if (reg == recorder->last_sum.base || reg == recorder->last_sum.index)
            recorder->last_sum_word = 0;
    }
}

void recorder_after(struct recorder *recorder, const struct instruction *instruction)
{
    const struct x86_instruction *x86 = &instruction->x86;
    struct x86_site sites[X86_MAX_SITES];
    bool has_parts = recorder->block.part_count;
    size_t repeated =
        has_parts && x86_activity(x86).kind == X86_REPEATED ? x86_sites(x86, sites) : 0;
    for (size_t i = 0; i < repeated; i++) {
        uint8_t detail = recorder->plan.parts[i].detail; /* it is a block by itself */
        emit(&cache.hot, OP_STORE, RCX, recorder_word_address(recorder, detail + 1));
        emit(&cache.hot, OP_STORE, general_register(sites[i].base),
             recorder_word_address(recorder, detail + 2));
    }
    if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_WRFSBASE) {
        emit_read_fs_base(&cache.hot, borrow_scratch(recorder));
        emit(&cache.hot, OP_STORE, recorder->scratch, AT_FIELD(fs_base));
    }
    forget_changed(recorder, x86);
}

void recorder_commit(struct recorder *recorder, bool is_system_call)
{
    struct point *point = recorder->point;
    emit(&cache.hot, OP_LEA, recorder->cursor,
         at_register(recorder->cursor, recorder->block.word_count * sizeof(uint64_t)));
    emit(&cache.hot, OP_STORE, recorder->cursor,
         is_system_call ? AT_RING(next_cursor) : AT_RING(cursor));
    emit(&cache.hot, OP_LOAD, recorder->cursor, AT_FIELD(spilled_cursor));
    if (point->scratch_register != NO_REGISTER)
        emit(&cache.hot, OP_LOAD, recorder->scratch, AT_FIELD(spilled_scratch));
    point->cursor_register = point->scratch_register = NO_REGISTER;
    point->record = is_system_call ? RECORD_OPEN : RECORD_COMMITTED;
    point->record_words = recorder->block.word_count;
}

void recorder_emit_call_made(void)
{
    emit(&cache.hot, OP_LOAD, RCX, AT_RING(next_cursor));
    emit(&cache.hot, OP_STORE, RCX, AT_RING(cursor));
}

void recorder_end(struct recorder *recorder, size_t code_bytes)
{
    struct message_block *block = &recorder->block;
    if (block_count == RECORD_MAX_BLOCKS)
        engine_stop("the program has run more than the limit of %u blocks", block_count);
    uint32_t header = RECORD_HEADER(block_count++, block->word_count);
    memcpy(recorder->header, &header, sizeof header);
    block->code_bytes = code_bytes;
    struct message_piece pieces[] = {
        {block, sizeof *block},
        {recorder->plan.parts, block->part_count * sizeof(struct part)},
        {recorder->plan.terms, block->term_count * sizeof(struct term)},
        {point_block(recorder->point)->bytes, code_bytes}};
    rings_send(MESSAGE_BLOCK, thread_current(), pieces, sizeof pieces / sizeof *pieces);
}

void recorder_restart(void)
{
    block_count = 0;
}

/* Only a fault stops a block whose record is committed. Should another thread have given the record
 * its turn since, the instruction that faulted stays in the stream. */
void recorder_recover(struct thread *thread, const struct point *point)
{
    struct ring_head *head = ring_head_of(thread);
    if (point->record == RECORD_NOT_BEGUN ||
        (point->record == RECORD_COMMITTED && !rings_retract(thread, point->record_words)))
        return;
    head->next_cursor = head->cursor;
    uint64_t *record = thread_part(thread, head->cursor);
    struct message_cut cut = {.code_bytes = point->offset,
                              .has_begun = point->units_counter != 0,
                              .is_backward = (thread->flags & DIRECTION_FLAG) != 0};
    if (cut.has_begun)
        cut.undone = measure_undone(thread, point_block(point)->bytes + point->offset);
    if (point->record == RECORD_LOOPING)
        record[LOOP_LAST_COUNT] -= point->is_counted;
    size_t words = RECORD_WORDS(record[0]);
    if (point->record == RECORD_LISTING)
        words += record[LOOP_LAST_COUNT];
    rings_tell(MESSAGE_CUT, thread, &cut, sizeof cut, record, words * sizeof *record);
}
