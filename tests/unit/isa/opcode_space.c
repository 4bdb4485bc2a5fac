#include "opcode_space.h"

#include <string.h>

typedef void visitor(const struct form *form);

static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};

/* The SIB byte that memory forms get: rax plus register 3, which suits gathers and tiles. */
enum { SIB = 0x18, UNUSED_VVVV = 0x78, VVVV_5 = 0x50 };

static bool try_form(struct form form, const uint8_t *head, size_t size, visitor *visit)
{
    form.has_memory = form.modrm < 0xc0;
    memset(form.bytes, 0xff, sizeof form.bytes);
    memcpy(form.bytes, head, size);
    form.bytes[size] = form.opcode;
    form.bytes[size + 1] = form.modrm;
    if (form.has_memory)
        form.bytes[size + 2] = SIB;
    if (!facts_decode(form.bytes, sizeof form.bytes, &form.facts))
        return false;
    form.name = facts_opcode_name(form.facts.opcode);
    visit(&form);
    return true;
}

/* Takes the next digit, in the given base, off a number that counts through all combinations. */
static unsigned take(unsigned *choices, unsigned base)
{
    unsigned digit = *choices % base;
    *choices /= base;
    return digit;
}

/* Eight memory forms and then the register forms. */
static uint8_t modrm_number(unsigned number)
{
    return number < 8 ? number << 3 | 4 : 0xc0 + number - 8;
}

static bool is_prefix_or_escape(uint8_t byte)
{
    static const uint8_t others[] = {0x0f, 0x26, 0x2e, 0x36, 0x3e, 0x62,
                                     0xc4, 0xc5, 0xf0, 0xf2, 0xf3};
    return (byte & 0xf0) == 0x40 || (byte & 0xfc) == 0x64 || memchr(others, byte, sizeof others);
}

static void walk_legacy(visitor *visit)
{
    for (unsigned number = 0; number < 4 * 2 * 4 * 256; number++) {
        unsigned choices = number;
        struct form form = {.prefix = prefixes[take(&choices, 4)]};
        form.is_wide = take(&choices, 2);
        unsigned map = take(&choices, 4);
        form.opcode = choices;
        bool is_escape = form.opcode == 0x0f || form.opcode == 0x38 || form.opcode == 0x3a;
        if (map == 0 ? is_prefix_or_escape(form.opcode) : map == 1 && is_escape)
            continue;
        uint8_t head[] = {form.prefix, 0x40 | form.is_wide << 3, 0x0f, map == 2 ? 0x38 : 0x3a};
        size_t start = form.prefix ? 0 : 1, end = map < 2 ? 2 + map : 4;
        /* Only x87 and the system group tell instructions apart by the whole ModRM byte. */
        bool needs_every_modrm = map == 0 ? (form.opcode & 0xf8) == 0xd8 : form.opcode == 1;
        for (unsigned i = 0; i < 72; i++) {
            form.modrm = modrm_number(i);
            if (i < 8 || i % 8 == 1 || needs_every_modrm)
                try_form(form, head + start, end - start, visit);
        }
    }
}

static void walk_3dnow(visitor *visit)
{
    for (unsigned number = 0; number < 2 * 256; number++) {
        struct form form = {.has_memory = number % 2, .opcode = number / 2};
        memcpy(form.bytes, (uint8_t[]){0x0f, 0x0f, form.has_memory ? 0 : 0xc1, form.opcode}, 4);
        if (!facts_decode(form.bytes, sizeof form.bytes, &form.facts))
            continue;
        form.name = facts_opcode_name(form.facts.opcode);
        visit(&form);
    }
}

/* Where ModRM.reg is a register one value will do; where it extends the opcode, all are tried. */
static void try_operands(struct form form, uint8_t *head, size_t size, visitor *visit)
{
    static const uint8_t groups[] = {0x01, 0x02, 0x49, 0x71, 0x72, 0x73, 0xae, 0xc6, 0xc7, 0xf3};
    bool is_group = memchr(groups, form.opcode, sizeof groups);
    for (unsigned reg = is_group ? 0 : 2; reg < (is_group ? 8 : 3); reg++) {
        form.modrm = (form.has_memory ? 0x04 : 0xc1) | reg << 3;
        head[2] = (head[2] & ~UNUSED_VVVV) | VVVV_5;
        if (try_form(form, head, size, visit))
            continue;
        head[2] |= UNUSED_VVVV;
        try_form(form, head, size, visit);
    }
}

static void walk_vex_and_xop(visitor *visit)
{
    static const uint8_t maps[] = {1, 2, 3, 8, 9, 10};
    for (unsigned number = 0; number < 6 * 4 * 2 * 2 * 2 * 256; number++) {
        unsigned choices = number;
        unsigned map = maps[take(&choices, 6)], prefix = take(&choices, 4);
        unsigned length = take(&choices, 2);
        struct form form = {.prefix = prefixes[prefix], .vector_bits = 128 << length};
        form.is_wide = take(&choices, 2);
        form.has_memory = take(&choices, 2);
        form.opcode = choices;
        uint8_t head[] = {map < 8 ? 0xc4 : 0x8f, 0xe0 | map,
                          form.is_wide << 7 | length << 2 | prefix};
        try_operands(form, head, sizeof head, visit);
    }
}

static void walk_evex(visitor *visit)
{
    static const uint8_t maps[] = {1, 2, 3, 5, 6};
    for (unsigned number = 0; number < 5 * 4 * 4 * 2 * 3 * 2 * 2 * 256; number++) {
        unsigned choices = number;
        unsigned map = maps[take(&choices, 5)], prefix = take(&choices, 4);
        unsigned length = take(&choices, 4), b = take(&choices, 2);
        unsigned masking = take(&choices, 3); /* none, merging, zeroing */
        struct form form = {.prefix = prefixes[prefix], .is_masked = masking > 0};
        form.is_wide = take(&choices, 2);
        form.has_memory = take(&choices, 2);
        form.opcode = choices;
        /* On registers, b turns the length field into a rounding mode. */
        form.is_broadcast = b && form.has_memory;
        form.vector_bits = b && !form.has_memory ? 512 : 128 << length;
        uint8_t head[] = {0x62, 0xf0 | map, form.is_wide << 7 | 4 | prefix,
                          (masking == 2) << 7 | length << 5 | b << 4 | 8 | form.is_masked};
        try_operands(form, head, sizeof head, visit);
    }
}

void walk_opcode_space(visitor *visit)
{
    walk_legacy(visit);
    walk_3dnow(visit);
    walk_vex_and_xop(visit);
    walk_evex(visit);
}
