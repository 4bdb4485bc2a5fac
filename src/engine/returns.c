#include "engine/returns.h"

#include <sys/mman.h>

#include "engine/engine.h"
#include "engine/guard.h"
#include "engine/hooks.h"
#include "engine/mappings.h"
#include "engine/regions.h"

enum { BUCKETS = 1 << 16 };

static const uint8_t *_Atomic *chains;
static const uint8_t *miss;
static struct table has_pad;

void returns_init(void)
{
    cache_make_room();
    miss = emit_stub(exit_add((struct exit){.kind = EXIT_RETURN}));
    chains = cache_allocate_data(BUCKETS * sizeof *chains);
    sys(SYS_madvise, chains, BUCKETS * sizeof *chains, MADV_POPULATE_WRITE);
    for (size_t i = 0; i < BUCKETS; i++)
        atomic_store_explicit(&chains[i], miss, memory_order_relaxed);
}

/* The table is aligned to its size, so writing cx adds the index to its address. */
static void emit_table_jump(struct point point)
{
    struct address chain = at_sum(NO_REGISTER, RCX, 0);
    chain.scale = sizeof *chains;
    emit_constant(&cache.hot, RCX, (uint64_t)chains / sizeof *chains);
    points_mark(point);
    EMIT(&cache.hot, 0x66, 0x8b, 0x0c, 0x24); /* mov (%rsp), %cx */
    emit_jump_through(&cache.hot, chain);
}

void emit_return(const struct instruction *instruction, struct point point, struct count_plan plan)
{
    uint16_t argument_bytes = instruction->x86.decoded.raw.imm[0].value.u;
    bool needs_engine = argument_bytes || hooks_is_in_resolver(place_of(instruction->pc));
    points_mark(point);
    emit(&cache.hot, OP_STORE, RCX, AT_FIELD(spilled_rcx));
    if (plan.method == COUNT_IN_RETURN)
        emit_count(plan, point_block(&point)->counter);
    point.is_counted = point.has_spilled_rcx = true;
    if (needs_engine || engine.launch.has_function_regions) {
        points_mark(point); /* a bad stack pointer must fault here, not in the engine */
        emit(&cache.hot, OP_LOAD, RCX, at_register(RSP, 0));
    }
    if (needs_engine) {
        struct exit exit = {
            .kind = EXIT_RETURN, .target = instruction->pc, .argument_bytes = argument_bytes};
        emit_jump(&cache.hot, ALWAYS, emit_stub(exit_add(exit)));
    } else {
        if (engine.launch.has_function_regions)
            emit_function_exit_check(sizeof(uint64_t), miss);
        emit_table_jump(point);
    }
}

static void add_pad(uint64_t target)
{
    const uint8_t *pad = emit_pad_start(chains[target % BUCKETS]);
    emit(&cache.hot, OP_LOAD, RCX, at_register(RSP, 0));
    emit_guard(target, pad - JUMP_BYTES);
    EMIT(&cache.hot, 0x59); /* pop %rcx */
    emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(spilled_rcx));
    emit_link(ALWAYS, target, STAGE_REGION);
    chains[target % BUCKETS] = pad;
}

void returns_resolve(struct thread *thread, const struct exit *exit)
{
    thread->registers[RCX] = thread->spilled_rcx;
    thread->pc = *(const uint64_t *)thread->registers[RSP];
    thread->stage = STAGE_REGION;
    thread->registers[RSP] += sizeof thread->pc + exit->argument_bytes;
    if (exit->target)
        hooks_resolved(place_of(exit->target), thread->registers[RAX]);
    else if ((*table_slot(&has_pad, thread->pc, 0))++ == 0)
        add_pad(thread->pc);
    regions_leave_functions(thread);
}
