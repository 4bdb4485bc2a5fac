#include "ir/pass/producer.h"

#include <stdbool.h>
#include <string.h>

/* Past the end, every bit is 0. */
struct bits {
    const uint8_t *bytes;
    size_t size, at;
};

static uint32_t fixed(struct bits *bits, unsigned width)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < width; i++, bits->at++)
        if (bits->at / 8 < bits->size)
            value |= (uint32_t)(bits->bytes[bits->at / 8] >> bits->at % 8 & 1) << i;
    return value;
}

/* The top bit of each piece says that another follows. */
static uint32_t variable(struct bits *bits, unsigned width)
{
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += width - 1) {
        value |= fixed(bits, width - 1) << shift;
        if (!fixed(bits, 1))
            break;
    }
    return value;
}

/* LLVM reads older bitcode without a word, and fails obscurely on newer. But bitcode begins with a
 * block that names its producer, always written in the same way: an abbreviation for strings of
 * 6-bit characters, and then the string, in that form if it fits. */
void bitcode_producer(const uint8_t *bytes, size_t byte_count, char *name, size_t size)
{
    struct bits *bits = &(struct bits){bytes, byte_count, 0};
    enum { ENTER_BLOCK = 1, DEFINE = 2, UNABBREVIATED = 3, IDENTIFICATION = 13 };
    enum { FIRST_ITEM = 96, DEFINITION_BITS = 22 };
    static const char six_bit[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    memset(name, 0, size);
    bits->at = 32;
    if (fixed(bits, 2) != ENTER_BLOCK || variable(bits, 8) != IDENTIFICATION)
        return;
    unsigned width = fixed(bits, 4);
    bits->at = FIRST_ITEM;
    if (fixed(bits, width) != DEFINE)
        return;
    bits->at += DEFINITION_BITS;
    bool is_plain = fixed(bits, width) == UNABBREVIATED;
    if (is_plain)
        variable(bits, 6);
    uint32_t length = variable(bits, 6);
    for (uint32_t i = 0; i < length && i + 1 < size; i++)
        name[i] = (char)(is_plain ? variable(bits, 6) : (uint32_t)six_bit[fixed(bits, 6)]);
}
