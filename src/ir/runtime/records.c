/* What traced code calls for each block. A call is far quicker to compile than this would be in
 * every block. It needs nothing of the run time but the rest of ir/abi.h. */
#include <stdbool.h>

#include "ir/abi.h"

/* Whether the thread is traced or not. */
static inline int64_t counters_address(const struct sonde_ir_unit *unit)
{
    return (int64_t)(sonde_ir_thread.counting + sonde_ir_thread.tracing + unit->counters);
}

uint64_t *sonde_ir_counters(struct sonde_ir_unit *unit)
{
    while (__builtin_expect(counters_address(unit) <= 0, 0))
        sonde_ir_enter(unit);
    return (uint64_t *)counters_address(unit);
}

static inline bool is_full(const struct sonde_ir_ring *ring)
{
    return __builtin_expect(ring->cursor >= ring->limit, 0);
}

char *sonde_ir_reserve(void)
{
    if (is_full(sonde_ir_thread.ring))
        sonde_ir_make_room();
    return sonde_ir_thread.ring->cursor;
}

static inline void add_one(uint64_t *counter)
{
#if SONDE_IR_ADDS_AT_ONCE
    __asm__ volatile("addq $1, %0" : "+m"(*counter));
#else
    ++*counter;
#endif
}

__attribute__((always_inline)) static inline void
finish_record(struct sonde_ir_unit *unit, uint64_t tag, char *record, uint64_t bytes)
{
    struct sonde_ir_ring *ring = sonde_ir_thread.ring;
    add_one((uint64_t *)counters_address(unit) + SONDE_IR_TAG_COUNTER(tag));
    *(uint32_t *)(void *)record = unit->first_block + (uint32_t)tag;
    /* A handler has written here meanwhile; or this is one, and a loop's record was here. */
    bool is_spoilt =
        __atomic_load_n(&ring->cursor, __ATOMIC_RELAXED) != record || ring->loop_end > record;
    __atomic_store_n(&ring->cursor, record + bytes, __ATOMIC_RELEASE);
    if (__builtin_expect(is_spoilt, 0))
        sonde_ir_spoilt();
}

void sonde_ir_finish(struct sonde_ir_unit *unit, uint64_t tag, char *record, uint64_t bytes)
{
    finish_record(unit, tag, record, bytes);
}

typedef uint64_t __attribute__((aligned(4), may_alias)) record_word;

#define RECORD_PARAMETERS                                                                          \
    struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b, uint64_t c, uint64_t d,      \
        unsigned count

__attribute__((always_inline)) static inline void put_words(RECORD_PARAMETERS)
{
    char *record = sonde_ir_thread.ring->cursor;
    record_word *words = (record_word *)(record + SONDE_IR_RECORD_BYTES(0));
    if (count > 0)
        words[0] = a;
    if (count > 1)
        words[1] = b;
    if (count > 2)
        words[2] = c;
    if (count > 3)
        words[3] = d;
    finish_record(unit, tag, record, SONDE_IR_RECORD_BYTES(count));
}

/* Apart, so that the usual way saves no registers. */
__attribute__((noinline)) static void put_when_there_is_room(RECORD_PARAMETERS)
{
    sonde_ir_make_room();
    put_words(unit, tag, a, b, c, d, count);
}

__attribute__((always_inline)) static inline void put_record(RECORD_PARAMETERS)
{
    if (is_full(sonde_ir_thread.ring))
        put_when_there_is_room(unit, tag, a, b, c, d, count);
    else
        put_words(unit, tag, a, b, c, d, count);
}

void sonde_ir_record0(struct sonde_ir_unit *unit, uint64_t tag)
{
    put_record(unit, tag, 0, 0, 0, 0, 0);
}

void sonde_ir_record1(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a)
{
    put_record(unit, tag, a, 0, 0, 0, 1);
}

void sonde_ir_record2(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b)
{
    put_record(unit, tag, a, b, 0, 0, 2);
}

void sonde_ir_record3(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b, uint64_t c)
{
    put_record(unit, tag, a, b, c, 0, 3);
}

void sonde_ir_record4(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b, uint64_t c,
                      uint64_t d)
{
    put_record(unit, tag, a, b, c, d, 4);
}
