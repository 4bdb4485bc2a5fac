#include "engine/guard.h"

static void emit_swap_bytes(struct area *area)
{
    EMIT(area, 0x48, 0x0f, 0xc9); /* bswap %rcx */
}

static void emit_add(struct area *area, int32_t constant)
{
    if (constant)
        emit(area, OP_LEA, RCX, at_register(RCX, constant));
}

/* In two steps, because INT32_MIN has no negative. */
static void emit_subtract(struct area *area, int32_t constant)
{
    emit_add(area, ~constant);
    emit_add(area, 1);
}

/* Steps that turn rcx into `result` if it was `expected`, and into something else if not. lea takes
 * only 32 bits, so it clears the low half, bswap brings down the high half, and lea clears that. */
struct difference {
    int32_t low, high[2];
    bool swaps;
};

static struct difference difference_of(uint64_t expected, uint64_t result)
{
    if (fits_int32(result - expected))
        return (struct difference){.low = result - expected};
    /* Which of all zeros and all ones in the low half leaves a constant that fits? */
    int32_t low = (int32_t)-expected;
    if (!fits_int32(result - __builtin_bswap64(expected + low)))
        low = (int32_t)~expected;
    int64_t high = result - __builtin_bswap64(expected + low);
    int32_t part = fits_int32(high) ? high : high < 0 ? INT32_MIN : INT32_MAX;
    return (struct difference){low, {part, high - part}, true};
}

static void emit_short_branch(uint8_t opcode, const uint8_t *target)
{
    EMIT(&cache.hot, opcode, target - (cache.hot.at + SHORT_JUMP_BYTES));
}

/* `loop` falls through on a match, where jrcxz costs a taken branch. */
void emit_guard(uint64_t expected, const uint8_t *otherwise)
{
    struct difference difference = difference_of(expected, cpu.has_fast_loop);
    emit_add(&cache.hot, difference.low);
    if (difference.swaps)
        emit_swap_bytes(&cache.hot);
    emit_add(&cache.hot, difference.high[0]);
    emit_add(&cache.hot, difference.high[1]);
    if (!cpu.has_fast_loop)
        EMIT(&cache.hot, OP_JRCXZ, SHORT_JUMP_BYTES);
    emit_short_branch(cpu.has_fast_loop ? OP_LOOP : OP_SHORT_JUMP, otherwise);
}

void emit_guard_undone(struct area *area, uint64_t expected)
{
    struct difference difference = difference_of(expected, cpu.has_fast_loop);
    emit_add(area, cpu.has_fast_loop); /* `loop` took one off */
    emit_subtract(area, difference.high[1]);
    emit_subtract(area, difference.high[0]);
    if (difference.swaps)
        emit_swap_bytes(area);
    emit_subtract(area, difference.low);
}

const uint8_t *emit_pad_start(const uint8_t *next)
{
    enum { PAD_ALIGNMENT = 16 };
    cache_make_room();
    cache.hot.at += -(uint64_t)(cache.hot.at + JUMP_BYTES) % PAD_ALIGNMENT;
    emit_jump(&cache.hot, ALWAYS, next);
    return cache.hot.at;
}

void emit_sign_byte_of_rcx(struct area *area)
{
    emit_swap_bytes(area);
    EMIT(area, 0x0f, 0xb6, 0xc9); /* movzbl %cl, %ecx */
}

void emit_function_exit_check(int32_t popped, const uint8_t *left)
{
    emit(&cache.hot, OP_LOAD, RCX, AT_FIELD(not_region_top));
    emit(&cache.hot, OP_LEA, RCX, at_sum(RSP, RCX, popped));
    EMIT(&cache.hot, 0x48, 0xf7, 0xd1); /* not %rcx, which gives top - rsp */
    emit_sign_byte_of_rcx(&cache.hot);
    EMIT(&cache.hot, OP_JRCXZ, JUMP_BYTES);
    emit_jump(&cache.hot, ALWAYS, left);
}
