#include "engine/indirect.h"

#include "engine/engine.h"
#include "engine/fragments.h"
#include "engine/guard.h"
#include "engine/mappings.h"
#include "engine/record.h"
#include "engine/regions.h"

enum {
    BUCKETS = 256,
    /* After the guard: the count, restoring rcx, and a link with its alignment. */
    INLINE_PAD_BYTES = GUARD_MAX_BYTES + 3 * THREAD_ACCESS_BYTES + 4 + 2 * JUMP_BYTES,
};

struct site {
    uint32_t block;      /* the counter of the block that ends here */
    uint64_t routine_pc; /* set for the entry of a routine, in place of `block` */
    enum routine routine;
    uint32_t generation; /* rises whenever its pads are dropped */
    const uint8_t *miss; /* leaves the cache, with the target in rcx */
    const uint8_t *stub; /* the same, with the target in the thread */

    uint8_t *switch_jump; /* to the miss, the pad in line, or the table's jump */
    uint8_t *inline_pad;  /* its room, while that is empty */
    const uint8_t *_Atomic *table;
    const uint8_t *table_miss;
};

/* What a site knows of one target. */
struct edge {
    struct site *site;
    uint64_t target;
    struct place place; /* the address may later belong to another module */
    uint32_t counter;
    uint32_t generation; /* it has a pad if this is the site's */
};

static struct lane sites, edges;
static struct table edges_by_site;

static struct site *add_site(struct site site)
{
    struct site *kept = LANE_PUSH(sites, struct site);
    *kept = site;
    kept->generation = 1;
    kept->miss = cache.cold.at;
    emit(&cache.cold, OP_STORE, RCX, AT_FIELD(target));
    kept->stub = emit_stub(exit_add((struct exit){.kind = EXIT_INDIRECT, .site = kept}));
    return kept;
}

static void empty_table(struct site *site)
{
    for (size_t i = 0; i < BUCKETS; i++)
        atomic_store_explicit(&site->table[i], site->table_miss, memory_order_relaxed);
}

/* Must agree with emit_table_jump(). Targets are often aligned, so the low byte would not do. */
static size_t bucket_of(uint64_t target)
{
    return (target + (target >> 8)) % BUCKETS;
}

/* The target is in rcx. From here to the pad's end, rax is spilled too. */
static void emit_table_jump(struct site *site)
{
    site->table = cache_allocate_data(BUCKETS * sizeof *site->table);
    site->table_miss = cache.cold.at;
    emit(&cache.cold, OP_LOAD, RAX, AT_FIELD(spilled_rax));
    emit_jump(&cache.cold, ALWAYS, site->stub);
    empty_table(site);

    struct address chain = at_sum(RAX, RCX, 0);
    chain.scale = sizeof *site->table;
    emit(&cache.hot, OP_STORE, RCX, AT_FIELD(target));
    emit(&cache.hot, OP_STORE, RAX, AT_FIELD(spilled_rax));
    EMIT(&cache.hot, 0x0f, 0xb6, 0xc5); /* movzbl %ch, %eax */
    EMIT(&cache.hot, 0x8d, 0x0c, 0x01); /* lea (%rcx,%rax), %ecx */
    EMIT(&cache.hot, 0x0f, 0xb6, 0xc9); /* movzbl %cl, %ecx */
    emit_relative_operand(&cache.hot, OP_LEA, RAX, site->table);
    emit_jump_through(&cache.hot, chain);
}

static void emit_room_for_pad(struct site *site)
{
    site->switch_jump = emit_patchable_jump(&cache.hot, ALWAYS, site->miss);
    site->inline_pad = cache.hot.at;
    cache.hot.at += INLINE_PAD_BYTES + JUMP_BYTES;
}

static bool has_fixed_address(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP);
}

static void emit_target_to_rcx(const struct instruction *instruction, struct point point)
{
    const ZydisDecodedOperand *operand = &instruction->x86.operands[0];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        emit_copy_register(&cache.hot, RCX, general_register(operand->reg.value));
        return;
    }
    struct address address = {.segment = operand->mem.segment == ZYDIS_REGISTER_FS ? PREFIX_FS : 0,
                              .is_32_bit = instruction->x86.decoded.address_width == 32,
                              .base = general_register(operand->mem.base),
                              .index = general_register(operand->mem.index),
                              .scale = operand->mem.scale,
                              .displacement = operand->mem.disp.value};
    const uint8_t *fixed = (const uint8_t *)(next_pc(instruction) + operand->mem.disp.value);
    if (operand->mem.base == ZYDIS_REGISTER_RIP && !address.segment &&
        emit_reaches(&cache.hot, fixed)) {
        points_mark(point);
        emit_relative_operand(&cache.hot, OP_LOAD, RCX, fixed);
        return;
    }
    if (has_fixed_address(operand)) {
        emit_constant(&cache.hot, RCX, (uint64_t)fixed);
        address.base = RCX;
        address.displacement = 0;
    }
    points_mark(point);
    emit(&cache.hot, OP_LOAD, RCX, address);
}

void emit_indirect(const struct instruction *instruction, struct point point)
{
    struct site *site = add_site((struct site){.block = point_block(&point)->counter});
    bool is_call = instruction->flow == FLOW_INDIRECT_CALL;
    points_mark(point);
    emit(&cache.hot, OP_STORE, RCX, AT_FIELD(spilled_rcx));
    point.has_spilled_rcx = true;
    emit_target_to_rcx(instruction, point);
    if (is_call) {
        points_mark(point);
        emit_push(&cache.hot, next_pc(instruction));
    }
    /* Nothing from here on can fault, and there are no more points. */
    if (!is_call && engine.launch.has_function_regions) {
        emit(&cache.hot, OP_STORE, RCX, AT_FIELD(target));
        emit_function_exit_check(0, site->stub);
        emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(target));
    }
    if (is_call || has_fixed_address(&instruction->x86.operands[0]))
        emit_room_for_pad(site);
    else
        emit_table_jump(site);
}

void emit_routine_entry(uint64_t pc, const struct hook *hook, struct point point)
{
    enum routine routine = hook->action == HOOK_MEMSET ? ROUTINE_MEMSET : ROUTINE_MEMCPY;
    emit(&cache.hot, OP_STORE, RCX, AT_FIELD(spilled_rcx));
    points_mark(point);
    emit(&cache.hot, OP_LOAD, RCX, at_register(RSP, 0));
    emit_table_jump(add_site((struct site){.routine_pc = pc, .routine = routine}));
}

/* The target is in rcx. */
static void emit_pad(const struct edge *edge, const uint8_t *otherwise)
{
    uint64_t routine_pc = edge->site->routine_pc;
    emit_guard(edge->target, otherwise);
    emit_add_to_counter(&cache.hot, edge->counter, RCX, NO_REGISTER, 1);
    if (routine_pc)
        emit_add_to_counter(&cache.hot, edge->counter + 1, RCX, RDX, 0);
    if (edge->site->table)
        emit(&cache.hot, OP_LOAD, RAX, AT_FIELD(spilled_rax));
    emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(spilled_rcx));
    emit_link(ALWAYS, routine_pc ? routine_pc : edge->target,
              routine_pc ? STAGE_CODE : STAGE_REGION);
}

static void fill_inline_pad(struct site *site, const struct edge *edge)
{
    uint8_t *end_of_code = cache.hot.at;
    cache.hot.at = site->inline_pad;
    emit_pad(edge, site->inline_pad + INLINE_PAD_BYTES);
    cache.hot.at = site->inline_pad + INLINE_PAD_BYTES;
    emit_jump(&cache.hot, ALWAYS, cache.cold.at);
    cache.hot.at = end_of_code;
    emit_guard_undone(&cache.cold, edge->target);
    emit_jump(&cache.cold, ALWAYS, site->miss);
    emit_retarget(site->switch_jump, site->inline_pad);
    site->inline_pad = NULL;
}

/* The pad in line is left behind; its target gets a new one when it next comes by. */
static void switch_to_table(struct site *site)
{
    const uint8_t *table_jump = cache.hot.at;
    emit_table_jump(site);
    emit_retarget(site->switch_jump, table_jump);
    site->generation++;
}

static void add_pad(struct site *site, struct edge *edge)
{
    cache_make_room();
    if (site->inline_pad) {
        fill_inline_pad(site, edge);
    } else {
        if (!site->table)
            switch_to_table(site);
        const uint8_t *_Atomic *chain = &site->table[bucket_of(edge->target)];
        const uint8_t *pad = emit_pad_start(*chain);
        emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(target));
        emit_pad(edge, pad - JUMP_BYTES);
        *chain = pad;
    }
    edge->generation = site->generation;
}

/* A routine's second counter, of bytes, follows the one returned. */
static uint32_t add_counters(const struct site *site, struct place target)
{
    if (!site->routine_pc) {
        struct record_edge edge = {.target = target, .block = site->block};
        return record_counter(RECORD_EDGE, &edge, sizeof edge, NULL, 0);
    }
    struct record_routine call = {place_of(site->routine_pc), target, site->routine, 0};
    uint32_t calls = record_counter(RECORD_ROUTINE_CALLS, &call, sizeof call, NULL, 0);
    record_counter(RECORD_ROUTINE_BYTES, &call, sizeof call, NULL, 0);
    return calls;
}

/* The edge may have a pad already: another thread was quicker, or a function region was left. */
static const struct edge *visit_edge(struct site *site, uint64_t target)
{
    struct edge **slot = (struct edge **)table_slot(&edges_by_site, target, (uint64_t)site);
    struct place place = place_of(target);
    if (!*slot)
        *slot = LANE_PUSH(edges, struct edge);
    struct edge *edge = *slot;
    if (edge->counter == NO_COUNTER || !places_are_equal(edge->place, place))
        *edge = (struct edge){site, target, place, add_counters(site, place), 0};
    else if (edge->generation != site->generation)
        add_pad(site, edge);
    return edge;
}

void indirect_resolve(struct thread *thread, struct site *site)
{
    volatile uint64_t *counters =
        thread_counters(thread) + visit_edge(site, thread->target)->counter;
    thread->registers[RCX] = thread->spilled_rcx;
    counters[0]++;
    if (site->routine_pc)
        counters[1] += thread->registers[RDX];
    thread->pc = site->routine_pc ? site->routine_pc : thread->target;
    thread->stage = site->routine_pc ? STAGE_CODE : STAGE_REGION;
    regions_leave_functions(thread);
}

void indirect_forget_targets(uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < LANE_COUNT(edges, struct edge); i++) {
        const struct edge *edge = LANE_ITEMS(edges, struct edge) + i;
        struct site *site = edge->site;
        if (edge->target < start || edge->target >= end || edge->generation != site->generation)
            continue;
        site->generation++;
        if (site->table)
            empty_table(site);
        else
            emit_retarget(site->switch_jump, site->miss);
    }
}
