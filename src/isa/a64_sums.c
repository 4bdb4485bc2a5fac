/* The integer instructions with which programs work out addresses. */
#include "isa/a64_tables.h"

#include "base/array.h"

static uint8_t register_or_zero(uint32_t word, unsigned low)
{
    unsigned number = a64_bits(word, low + 4, low);
    return number == A64_SP ? A64_NO_REGISTER : number;
}

static int64_t sign_of_addition(uint32_t word)
{
    return a64_bits(word, 30, 30) ? -1 : 1;
}

static bool add_immediate(uint32_t word, struct a64_sum *sum)
{
    sum->base = a64_bits(word, 9, 5);
    sum->addend.bytes =
        sign_of_addition(word) * (a64_bits(word, 21, 10) << 12 * a64_bits(word, 22, 22));
    return true;
}

static bool add_shifted(uint32_t word, struct a64_sum *sum)
{
    sum->base = register_or_zero(word, 5);
    sum->index = register_or_zero(word, 16);
    sum->scale = sign_of_addition(word) * ((int64_t)1 << a64_bits(word, 14, 10));
    return true;
}

static bool add_extended(uint32_t word, struct a64_sum *sum)
{
    sum->base = a64_bits(word, 9, 5);
    sum->index = register_or_zero(word, 16);
    sum->scale = sign_of_addition(word) * (1 << a64_bits(word, 12, 10));
    return true;
}

static bool copy(uint32_t word, struct a64_sum *sum)
{
    sum->base = register_or_zero(word, 16);
    return true;
}

static bool move_wide(uint32_t word, struct a64_sum *sum)
{
    uint64_t value = (uint64_t)a64_bits(word, 20, 5) << 16 * a64_bits(word, 22, 21);
    sum->addend.bytes = (int64_t)(a64_bits(word, 30, 30) ? value : ~value);
    return true;
}

/* lsl, sxtw, sbfiz and ubfiz, if they keep enough bits for an index. */
static bool shift_left(uint32_t word, struct a64_sum *sum)
{
    enum { INDEX_BITS = 24 };
    unsigned width = 32U << a64_bits(word, 31, 31);
    unsigned right = a64_bits(word, 21, 16), top = a64_bits(word, 15, 10);
    sum->index = register_or_zero(word, 5);
    sum->scale = (int64_t)((uint64_t)1 << (width - right) % width);
    return top >= INDEX_BITS && (right == 0 || top < right);
}

static bool add_lanes(uint32_t word, struct a64_sum *sum)
{
    int32_t lanes = (int32_t)(a64_bits(word, 19, 16) + 1) * (8 >> a64_bits(word, 23, 22));
    sum->base = a64_bits(word, 20, 20) ? register_or_zero(word, 0) : A64_NO_REGISTER;
    sum->addend.predicates = a64_bits(word, 10, 10) ? -lanes : lanes;
    return true;
}

static bool add_lengths(uint32_t word, struct a64_sum *sum)
{
    sum->base = a64_bits(word, 20, 16);
    sum->addend.predicates =
        (int32_t)a64_signed(a64_bits(word, 10, 5), 6) * (a64_bits(word, 22, 22) ? 1 : 8);
    return true;
}

static const struct {
    uint32_t mask, value;
    bool (*read)(uint32_t word, struct a64_sum *sum);
} rules[] = {
    {0x1f800000, 0x11000000, add_immediate},
    {0x1fe08000, 0x0b000000, add_shifted},  /* left, by less than 32 */
    {0x1fe04000, 0x0b204000, add_extended}, /* from 32 or 64 bits */
    {0x7fe0ffe0, 0x2a0003e0, copy},
    {0x3f800000, 0x12800000, move_wide},   /* movn and movz */
    {0x3f800000, 0x13000000, shift_left},  /* sbfm and ubfm */
    {0xff20fbe0, 0x0420e3e0, add_lanes},   /* cntd, incd, decd and so on, of all lanes */
    {0xffa0f800, 0x04205000, add_lengths}, /* addvl and addpl */
};

bool a64_result_sum(const struct a64_instruction *instruction, struct a64_sum *sum)
{
    if (!instruction->writes.count || instruction->writes.items[0] > A64_SP)
        return false;
    *sum = (struct a64_sum){.base = A64_NO_REGISTER, .index = A64_NO_REGISTER};
    for (size_t i = 0; i < LENGTH_OF(rules); i++)
        if ((instruction->word & rules[i].mask) == rules[i].value)
            return rules[i].read(instruction->word, sum);
    return false;
}
