#include "engine/points.h"

#include "engine/cache.h"
#include "engine/measure.h"
#include "engine/record.h"
#include "engine/recorder.h"

enum { LAHF_FLAGS = 0xd5, OVERFLOW_BIT = 11 };

static struct lane blocks;
static struct lane points; /* sorted, because the hot area only grows */
static _Atomic size_t point_count;
static struct table cut_counters;

struct point points_begin_block(struct block block)
{
    *LANE_PUSH(blocks, struct block) = block;
    return (struct point){.block = LANE_COUNT(blocks, struct block) - 1,
                          .loop_register = NO_REGISTER,
                          .address_register = NO_REGISTER,
                          .cursor_register = NO_REGISTER,
                          .scratch_register = NO_REGISTER,
                          .stage = STAGE_CODE};
}

const struct block *point_block(const struct point *point)
{
    return LANE_ITEMS(blocks, struct block) + point->block;
}

const struct point *points_mark(struct point point)
{
    point.code = cache_offset(cache.hot.at);
    size_t count = LANE_COUNT(points, struct point);
    struct point *kept = count ? LANE_ITEMS(points, struct point) + count - 1 : NULL;
    if (!kept || kept->code != point.code)
        kept = LANE_PUSH(points, struct point);
    *kept = point;
    atomic_store_explicit(&point_count, LANE_COUNT(points, struct point), memory_order_release);
    return kept;
}

const struct point *point_at(const uint8_t *code)
{
    size_t low = 0, high = atomic_load_explicit(&point_count, memory_order_acquire);
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct point *point = LANE_ITEMS(points, struct point) + middle;
        if (cache_address(point->code) == code)
            return point;
        if (cache_address(point->code) < code)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void restore_registers(struct thread *thread, const struct point *point)
{
    uint64_t *registers = thread->registers;
    if (point->has_flags_in_rax) {
        thread->flags &= ~(uint64_t)(LAHF_FLAGS | 1 << OVERFLOW_BIT);
        thread->flags |= (registers[RAX] >> 8 & LAHF_FLAGS) | (registers[RAX] & 1) << OVERFLOW_BIT;
        registers[RAX] = thread->spilled_rax;
    }
    if (point->has_spilled_rcx)
        registers[RCX] = thread->spilled_rcx;
    if (point->address_register != NO_REGISTER)
        registers[point->address_register] = thread->spilled_briefly;
    if (point->loop_register != NO_REGISTER)
        registers[point->loop_register] = thread->spilled_loop_register;
    if (point->cursor_register != NO_REGISTER)
        registers[point->cursor_register] = thread->spilled_cursor;
    if (point->scratch_register != NO_REGISTER)
        registers[point->scratch_register] = thread->spilled_scratch;
}

/* The counter of the block's first `size` bytes. */
static uint32_t cut_counter(const struct block *block, size_t size)
{
    uint64_t *counter = table_slot(&cut_counters, block->counter, size);
    if (!*counter) {
        struct record_block record = {.start = block->start, .after_branch = block->after_branch};
        *counter = record_counter(RECORD_BLOCK, &record, sizeof record, block->bytes, size);
    }
    return *counter;
}

void points_recover(struct thread *thread, const struct point *point)
{
    const struct block *block = point_block(point);
    volatile uint64_t *counters = thread_counters(thread);
    restore_registers(thread, point);
    thread->pc = block->pc + point->offset;
    thread->stage = point->stage;
    recorder_recover(thread, point);

    if (point->units_counter)
        counters[block->counter + point->units_counter] +=
            measure_correction(thread, block->bytes + point->offset);
    if (point->is_counted)
        counters[block->counter]--;
    /* Even with nothing run, being here shows that the branch before was not taken. */
    if (point->offset || block->after_branch != NO_COUNTER)
        counters[cut_counter(block, point->offset)]++;
}
