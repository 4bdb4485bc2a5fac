#include "engine/notices.h"

#include <string.h>

#include "engine/guest_memory.h"
#include "engine/rings.h"
#include "stream/allocators.h"
#include "stream/trace.h"

enum { NO_ALLOCATOR = -1 };

static void tell(struct thread *thread, struct message_notice notice, const char *text)
{
    if (rings_orders()->wants_notices || notice.kind == NOTICE_UNMAP)
        rings_tell(MESSAGE_NOTICE, thread, &notice, sizeof notice, text, text ? strlen(text) : 0);
}

static struct message_notice notice_of(enum notice_kind kind, uint64_t address, uint64_t bytes)
{
    return (struct message_notice){
        .address = address, .bytes = bytes, .kind = kind, .allocator = NO_ALLOCATOR};
}

static uint64_t size_asked(enum allocator_kind kind, const uint64_t *registers)
{
    switch (kind) {
    case ALLOCATOR_SIZE:
        return registers[RDI];
    case ALLOCATOR_COUNT_AND_SIZE:
        return registers[RDI] * registers[RSI];
    case ALLOCATOR_RESIZE_ARRAY: /* an overflow must not pass for a size of 0 */
        return registers[RSI] && registers[RDX] > UINT64_MAX / registers[RSI]
                   ? UINT64_MAX
                   : registers[RSI] * registers[RDX];
    case ALLOCATOR_THROUGH_POINTER:
    case ALLOCATOR_REMAP:
        return registers[RDX];
    default:
        return registers[RSI];
    }
}

/* Only the outermost call counts: operator new hides its malloc, and malloc its mmap. */
void notices_enter_allocator(struct thread *thread, uint16_t allocator)
{
    const uint64_t *registers = thread->registers;
    enum allocator_kind kind = allocators[allocator].kind;
    if (thread->allocation.entry_sp || !rings_are_read())
        return;
    if (kind != ALLOCATOR_RELEASE)
        thread->allocation =
            (struct allocator_call){.entry_sp = registers[RSP],
                                    .returns_to = *(const uint64_t *)registers[RSP],
                                    .first_argument = registers[RDI],
                                    .bytes = size_asked(kind, registers),
                                    .allocator = allocator};
    else if (registers[RDI])
        tell(thread, notice_of(NOTICE_RELEASE, registers[RDI], 0), NULL);
}

/* 0 if the call failed. */
static uint64_t result_of(const struct thread *thread, enum allocator_kind kind)
{
    uint64_t result = thread->registers[RAX];
    if (kind == ALLOCATOR_THROUGH_POINTER)
        return (uint32_t)result == 0 &&
                       guest_read(&result, thread->allocation.first_argument, sizeof result)
                   ? result
                   : 0;
    return sys_failed(result) ? 0 : result;
}

static void tell_result(struct thread *thread)
{
    const struct allocator_call *call = &thread->allocation;
    enum allocator_kind kind = allocators[call->allocator].kind;
    struct message_notice notice = notice_of(kind == ALLOCATOR_MAP ? NOTICE_MAP : NOTICE_ALLOCATE,
                                             result_of(thread, kind), call->bytes);
    notice.returns_to = call->returns_to;
    notice.place = place_of(call->returns_to);
    notice.allocator = call->allocator;
    if (call->first_argument &&
        (kind == ALLOCATOR_RESIZE || kind == ALLOCATOR_RESIZE_ARRAY || kind == ALLOCATOR_REMAP)) {
        notice.kind = NOTICE_RESIZE;
        notice.other = call->first_argument;
    }
    if (notice.address)
        tell(thread, notice, NULL);
    else if (notice.other && !notice.bytes && kind != ALLOCATOR_REMAP)
        tell(thread, notice_of(NOTICE_RELEASE, notice.other, 0), NULL);
    if (notice.address && kind == ALLOCATOR_MAP)
        thread->last_mapped = (struct extent){notice.address, notice.address + notice.bytes};
}

/* An exception or longjmp leaves for some other place, with no result. */
void notices_leave_allocator(struct thread *thread)
{
    struct extent unmapped = thread->allocation.unmapped;
    if (thread->pc == thread->allocation.returns_to)
        tell_result(thread);
    thread->allocation.entry_sp = 0;
    notices_unmapped(thread, unmapped.start, unmapped.end);
}

/* What realloc vacates is told after the object has moved, or the object would end here. */
void notices_unmapped(struct thread *thread, uint64_t start, uint64_t end)
{
    struct allocator_call *call = &thread->allocation;
    if (call->entry_sp && !call->unmapped.end && start <= call->first_argument &&
        call->first_argument < end)
        call->unmapped = (struct extent){start, end};
    else if (start < end)
        tell(thread, notice_of(NOTICE_UNMAP, start, end - start), NULL);
}

void notices_module(struct thread *thread, const struct mapping *mapping)
{
    struct message_notice notice =
        notice_of(NOTICE_MODULE, mapping->start, mapping->end - mapping->start);
    notice.place = place_of(mapping->start);
    notice.other = notice.place.offset;
    if (mapping->module != ANONYMOUS_MODULE)
        tell(thread, notice, NULL);
}

void notices_stack(struct thread *thread)
{
    struct extent stack = thread->stack;
    if (stack.start < stack.end)
        tell(thread, notice_of(NOTICE_STACK, stack.start, stack.end - stack.start), NULL);
}

void notices_tag(struct thread *thread, uint64_t address, uint64_t bytes, const char *text)
{
    tell(thread, notice_of(NOTICE_TAG, address, bytes), text);
}
