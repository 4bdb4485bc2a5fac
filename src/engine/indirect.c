#include "engine/indirect.h"

#include "engine/emit.h"
#include "engine/engine.h"
#include "engine/fragments.h"
#include "engine/hooks.h"
#include "engine/mappings.h"
#include "engine/record.h"
#include "engine/regions.h"

enum { RETURN_BUCKETS = 1 << 16, SITE_BUCKETS = 1 << 8, MAX_UNHASHED_PADS = 2 };

enum site_kind { SITE_RETURN, SITE_EDGES, SITE_ROUTINE, SITE_RESOLVER_RETURN };

struct site {
    enum site_kind kind;
    uint64_t pc;
    uint32_t block;       /* SITE_EDGES: the counter of the block that ends here */
    enum routine routine; /* SITE_ROUTINE */
    const uint8_t *miss;  /* where every chain ends */

    uint32_t generation;  /* rises whenever the chains are emptied */
    const uint8_t *chain; /* while there is no table */
    uint32_t pad_count;
    uint8_t *jump_to_chain;
    uint8_t *table_load; /* the instruction to fill in when there is one */
    const uint8_t *_Atomic *table;
};

/* What a site knows of one target. */
struct pad {
    struct site *site;
    uint64_t target;
    struct place place; /* the address may later belong to another module */
    uint32_t counter;
    uint32_t generation; /* it is in a chain if this is the site's */
};

static struct lane sites, pads;
static struct table pads_by_site, return_pads;
static struct site *returns;

static struct site *add_site(struct site site)
{
    struct site *kept = LANE_PUSH(sites, struct site);
    *kept = site;
    kept->generation = 1;
    kept->chain = kept->miss =
        emit_stub(exit_add((struct exit){.kind = EXIT_INDIRECT, .site = kept}));
    return kept;
}

static void empty_table(struct site *site, size_t buckets)
{
    if (!site->table)
        site->table = cache_allocate_data(buckets * sizeof *site->table);
    for (size_t i = 0; i < buckets; i++)
        atomic_store_explicit(&site->table[i], site->miss, memory_order_relaxed);
}

void indirect_init(void)
{
    cache_make_room();
    returns = add_site((struct site){.kind = SITE_RETURN});
    empty_table(returns, RETURN_BUCKETS);
}

/* Must agree with emit_table_jump(). */
static size_t bucket_of(const struct site *site, uint64_t target)
{
    return site == returns ? target % RETURN_BUCKETS : (target + (target >> 8)) % SITE_BUCKETS;
}

static void emit_table_jump(struct site *site)
{
    if (site == returns) {
        EMIT(&cache.hot, 0x0f, 0xb7, 0xc8); /* movzwl %ax, %ecx */
    } else {
        EMIT(&cache.hot, 0x0f, 0xb6, 0xcc); /* movzbl %ah, %ecx */
        emit(&cache.hot, OP_LEA, RCX, at_sum(RCX, RAX, 0));
        EMIT(&cache.hot, 0x0f, 0xb6, 0xc9); /* movzbl %cl, %ecx */
        site->table_load = cache.hot.at;
    }
    emit_address_of(&cache.hot, RAX, site->table ? (const void *)site->table : cache.data.start);
    struct address entry = at_sum(RAX, RCX, 0);
    entry.scale = sizeof *site->table;
    emit_jump_through(&cache.hot, entry);
}

/* The target is in rax and in the thread. */
static void emit_lookup(struct site *site)
{
    if (site != returns)
        site->jump_to_chain = emit_patchable_jump(&cache.hot, ALWAYS, site->chain);
    emit_table_jump(site);
}

/* However a function is left (a return, longjmp or an exception), an indirect branch does it, with
 * the stack pointer above the one at its entry. */
static void emit_function_exit_check(const struct site *site)
{
    emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(not_region_top));
    emit(&cache.hot, OP_LEA, RCX, at_sum(RSP, RCX, 0));
    EMIT(&cache.hot, 0x48, 0xf7, 0xd1); /* not %rcx, which gives top - rsp */
    EMIT(&cache.hot, 0x48, 0x0f, 0xc9); /* bswap %rcx */
    EMIT(&cache.hot, 0x0f, 0xb6, 0xc9); /* movzbl %cl, %ecx: zero unless that is negative */
    emit_jump_if_rcx(&cache.hot, site->miss);
}

static void emit_target_from_memory(const struct instruction *instruction, struct point point)
{
    const ZydisDecodedOperandMem *operand = &instruction->x86.operands[0].mem;
    struct address address = {.segment = operand->segment == ZYDIS_REGISTER_FS ? PREFIX_FS : 0,
                              .is_32_bit = instruction->x86.decoded.address_width == 32,
                              .base = general_register(operand->base),
                              .index = general_register(operand->index),
                              .scale = operand->scale,
                              .displacement = operand->disp.value};
    if (operand->base == ZYDIS_REGISTER_RIP || operand->base == ZYDIS_REGISTER_EIP) {
        emit_constant(&cache.hot, RAX, next_pc(instruction) + operand->disp.value);
        address.base = RAX;
        address.displacement = 0;
    }
    points_mark(point);
    emit(&cache.hot, OP_LOAD, RAX, address);
}

static void emit_target_to_rax(const struct instruction *instruction, struct point point)
{
    const struct x86_instruction *x86 = &instruction->x86;
    if (instruction->flow == FLOW_RETURN) {
        points_mark(point);
        EMIT(&cache.hot, 0x58); /* pop %rax */
        if (x86->decoded.raw.imm[0].size)
            emit(&cache.hot, OP_LEA, RSP, at_register(RSP, x86->decoded.raw.imm[0].value.u));
    } else if (x86->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
        emit_target_from_memory(instruction, point);
    } else if (x86->operands[0].reg.value != ZYDIS_REGISTER_RAX) {
        emit_copy_register(&cache.hot, RAX, general_register(x86->operands[0].reg.value));
    }
}

static struct site *site_for(const struct instruction *instruction, uint32_t block)
{
    if (instruction->flow != FLOW_RETURN)
        return add_site((struct site){.kind = SITE_EDGES, .block = block});
    if (hooks_is_in_resolver(place_of(instruction->pc)))
        return add_site((struct site){.kind = SITE_RESOLVER_RETURN, .pc = instruction->pc});
    return returns;
}

void emit_indirect(const struct instruction *instruction, struct point point,
                   struct count_plan plan)
{
    uint32_t block = point_block(&point)->counter;
    struct site *site = site_for(instruction, block);
    points_mark(point);
    emit_spill(&cache.hot);
    point.is_spilled = true;
    emit_target_to_rax(instruction, point);
    if (instruction->flow == FLOW_INDIRECT_CALL) {
        points_mark(point);
        emit_push(&cache.hot, next_pc(instruction));
    }
    /* Nothing from here on can fault, and there are no more points. */
    emit(&cache.hot, OP_STORE, RAX, AT_FIELD(target));
    if (plan.method == COUNT_IN_INDIRECT_BRANCH)
        emit_count(plan, block);
    if (engine.launch.has_function_regions && instruction->flow != FLOW_INDIRECT_CALL)
        emit_function_exit_check(site);
    emit_lookup(site);
}

void emit_routine_entry(uint64_t pc, const struct hook *hook, struct point point)
{
    enum routine routine = hook->action == HOOK_MEMSET ? ROUTINE_MEMSET : ROUTINE_MEMCPY;
    emit_spill(&cache.hot);
    points_mark(point);
    emit(&cache.hot, OP_LOAD, RAX, at_register(RSP, 0));
    emit(&cache.hot, OP_STORE, RAX, AT_FIELD(target));
    emit_lookup(add_site((struct site){.kind = SITE_ROUTINE, .pc = pc, .routine = routine}));
}

static uint32_t add_counters(const struct site *site, struct place target)
{
    if (site->kind == SITE_EDGES) {
        struct record_edge edge = {.target = target, .block = site->block};
        return record_counter(RECORD_EDGE, &edge, sizeof edge, NULL, 0);
    }
    struct record_routine call = {place_of(site->pc), target, site->routine, 0};
    uint32_t calls = record_counter(RECORD_ROUTINE_CALLS, &call, sizeof call, NULL, 0);
    record_counter(RECORD_ROUTINE_BYTES, &call, sizeof call, NULL, 0);
    return calls;
}

/* A table's jump has overwritten rax; the site's own chain still has the target there. */
static void emit_pad_comparison(const struct site *site, uint64_t target, const uint8_t *next)
{
    if (site->table)
        emit(&cache.hot, OP_LOAD, RAX, AT_FIELD(target));
    if (fits_int32(-target)) {
        emit(&cache.hot, OP_LEA, RCX, at_register(RAX, -target));
    } else {
        emit_constant(&cache.hot, RCX, -target);
        emit(&cache.hot, OP_LEA, RCX, at_sum(RCX, RAX, 0));
    }
    emit_jump_if_rcx(&cache.hot, next);
}

static const uint8_t *emit_pad(const struct site *site, uint64_t target, uint32_t counter,
                               const uint8_t *next)
{
    const uint8_t *start = cache.hot.at;
    emit_pad_comparison(site, target, next);
    if (site != returns)
        emit_add_to_counter(&cache.hot, counter, RCX, NO_REGISTER, 1);
    if (site->kind == SITE_ROUTINE)
        emit_add_to_counter(&cache.hot, counter + 1, RCX, RDX, 0);
    emit_unspill(&cache.hot);
    if (site->kind == SITE_ROUTINE)
        emit_link(ALWAYS, site->pc, STAGE_CODE);
    else
        emit_link(ALWAYS, target, STAGE_REGION);
    return start;
}

/* The old pads are left behind; each target gets a new one when it next comes by. */
static void switch_to_table(struct site *site)
{
    empty_table(site, SITE_BUCKETS);
    emit_address_of(&(struct area){.at = site->table_load}, RAX, site->table);
    emit_retarget(site->jump_to_chain, site->jump_to_chain + JUMP_BYTES);
    site->generation++;
}

static void install_pad(struct site *site, uint64_t target, uint32_t counter)
{
    cache_make_room();
    if (!site->table && site->pad_count++ == MAX_UNHASHED_PADS)
        switch_to_table(site);
    if (site->table) {
        const uint8_t *_Atomic *bucket = &site->table[bucket_of(site, target)];
        *bucket = emit_pad(site, target, counter, *bucket);
    } else {
        site->chain = emit_pad(site, target, counter, site->chain);
        emit_retarget(site->jump_to_chain, site->chain);
    }
}

/* A pad may be there already: another thread was quicker, or a function region was left. */
static void ensure_return_pad(uint64_t target)
{
    if (!(*table_slot(&return_pads, target, 0))++)
        install_pad(returns, target, NO_COUNTER);
}

/* Returns the pad's counter. */
static uint32_t ensure_pad(struct site *site, uint64_t target)
{
    struct pad **slot = (struct pad **)table_slot(&pads_by_site, target, (uint64_t)site);
    if (!*slot) {
        *slot = LANE_PUSH(pads, struct pad);
        **slot = (struct pad){.site = site, .target = target};
    }
    struct pad *pad = *slot;
    struct place place = place_of(target);
    if (pad->counter == NO_COUNTER || !places_are_equal(pad->place, place)) {
        pad->place = place;
        pad->counter = add_counters(site, place);
        pad->generation = 0;
    }
    if (pad->generation != site->generation) {
        install_pad(site, target, pad->counter);
        pad->generation = site->generation;
    }
    return pad->counter;
}

void indirect_forget_targets(uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < LANE_COUNT(pads, struct pad); i++) {
        const struct pad *pad = LANE_ITEMS(pads, struct pad) + i;
        struct site *site = pad->site;
        if (pad->target < start || pad->target >= end || pad->generation != site->generation)
            continue;
        site->generation++;
        site->pad_count = 0;
        site->chain = site->miss;
        if (site->table)
            empty_table(site, SITE_BUCKETS);
        else
            emit_retarget(site->jump_to_chain, site->miss);
    }
}

void indirect_resolve(struct thread *thread, struct site *site)
{
    volatile uint64_t *counters = thread_counters(thread);
    thread->registers[RAX] = thread->spilled_rax;
    thread->registers[RCX] = thread->spilled_rcx;
    thread->pc = thread->target;
    thread->stage = STAGE_REGION;
    switch (site->kind) {
    case SITE_RETURN:
        ensure_return_pad(thread->target);
        break;
    case SITE_EDGES:
        counters[ensure_pad(site, thread->target)]++;
        break;
    case SITE_RESOLVER_RETURN:
        hooks_resolved(place_of(site->pc), thread->registers[RAX]);
        break;
    case SITE_ROUTINE: {
        uint32_t calls = ensure_pad(site, thread->target);
        counters[calls]++;
        counters[calls + 1] += thread->registers[RDX];
        thread->pc = site->pc;
        thread->stage = STAGE_CODE;
        break;
    }
    }
    regions_leave_functions(thread);
}
