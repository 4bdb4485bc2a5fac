#include "engine/thread.h"

#include <string.h>

#include "engine/measure.h"
#include "engine/offsets.h"
#include "engine/regions.h"
#include "engine/rings.h"
#include "engine/switch.h"

enum {
    SIGNAL_STACK_BYTES = 48 * KIB, /* two frames with AMX state, and the handler */
    ENGINE_STACK_BYTES = 64 * KIB,
    BELOW_THREAD_BYTES = SIGNAL_STACK_BYTES + ENGINE_STACK_BYTES,
};

#define CHECK_OFFSET(field, offset)                                                                \
    _Static_assert(offsetof(struct thread, field) == (offset), #field)
CHECK_OFFSET(registers, THREAD_REGISTERS);
CHECK_OFFSET(flags, THREAD_FLAGS);
CHECK_OFFSET(fs_base, THREAD_FS_BASE);
CHECK_OFFSET(self, THREAD_SELF);
CHECK_OFFSET(stack_top, THREAD_STACK_TOP);
CHECK_OFFSET(resume_at, THREAD_RESUME_AT);
CHECK_OFFSET(after_syscall, THREAD_AFTER_SYSCALL);
CHECK_OFFSET(syscall_number, THREAD_SYSCALL_NUMBER);
CHECK_OFFSET(pending_count, THREAD_PENDING_COUNT);
CHECK_OFFSET(fp, THREAD_FP_STATE);
_Static_assert(sizeof(struct thread) <= SLOT_COUNTERS, "the counters follow the thread");

static size_t slot_count;
static bool is_adopted;

static struct thread *thread_in_slot(size_t slot)
{
    return (struct thread *)(ZONE_MIDDLE - (slot + 1) * ZONE_SLOT_BYTES + BELOW_THREAD_BYTES);
}

static size_t slot_of(const struct thread *thread)
{
    return (ZONE_MIDDLE - (uint64_t)thread) / ZONE_SLOT_BYTES;
}

static uint8_t *bottom_of(struct thread *thread)
{
    return (uint8_t *)thread - BELOW_THREAD_BYTES;
}

static struct thread *take_slot(void)
{
    for (size_t slot = 0; slot < slot_count; slot++)
        if (thread_in_slot(slot)->is_reusable)
            return memset(thread_in_slot(slot), 0, sizeof(struct thread));
    struct thread *thread = thread_in_slot(slot_count);
    if (slot_count == ZONE_MAX_SLOTS ||
        !zone_try_map(bottom_of(thread), BELOW_THREAD_BYTES + SLOT_COUNTERS))
        return NULL;
    slot_count++;
    return thread;
}

struct thread *thread_create(void)
{
    struct thread *thread = take_slot();
    if (!thread)
        return NULL;
    thread->self = thread;
    thread->stack_top = bottom_of(thread) + ENGINE_STACK_BYTES;
    thread->enter_engine = switch_to_engine;
    thread->syscall_gate = syscall_gate;
    thread->not_region_top = ~NO_OPEN_FUNCTION;
    thread->signals.alternate_stack.ss_flags = SS_DISABLE;
    thread->is_live = true;
    measure_fill_tables(thread);
    return thread;
}

void thread_learn_ids(struct thread *thread)
{
    thread->pid = sys(SYS_getpid);
    thread->tid = sys(SYS_gettid);
}

void thread_adopt(struct thread *thread)
{
    cpu_set_gs_base(thread);
    is_adopted = true;
    thread_learn_ids(thread);
    stack_t stack = {.ss_sp = thread->stack_top, .ss_size = SIGNAL_STACK_BYTES};
    sys(SYS_sigaltstack, &stack);
}

struct thread *thread_current(void)
{
    struct thread *thread = NULL;
    if (is_adopted)
        __asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

static void drop_part(struct thread *thread, size_t offset, size_t *bytes)
{
    if (*bytes)
        zone_unmap(thread_part(thread, offset), *bytes);
    *bytes = 0;
}

void thread_drop_counters(struct thread *thread)
{
    drop_part(thread, SLOT_COUNTERS, &thread->counter_bytes);
    drop_part(thread, SLOT_SEEN, &thread->seen_bytes);
    drop_part(thread, SLOT_SHARES, &thread->share_bytes);
    drop_part(thread, SLOT_INDEX, &thread->index_bytes);
    thread->share_count = 0;
    if (thread->ring.bytes)
        zone_unmap(ring_head_of(thread), PAGE + thread->ring.bytes);
    thread->ring = (struct thread_ring){0};
}

void thread_retire(struct thread *thread)
{
    thread_drop_counters(thread);
    drop_part(thread, SLOT_SCRATCH, &thread->scratch_bytes);
    thread->is_live = false;
}

void thread_forget_others(struct thread *survivor)
{
    for (size_t slot = 0; slot < slot_count; slot++) {
        struct thread *thread = thread_in_slot(slot);
        if (thread != survivor) {
            thread_retire(thread);
            thread->is_reusable = true;
        }
    }
}

struct thread *thread_next(const struct thread *previous)
{
    for (size_t slot = previous ? slot_of(previous) + 1 : 0; slot < slot_count; slot++)
        if (thread_in_slot(slot)->is_live)
            return thread_in_slot(slot);
    return NULL;
}
