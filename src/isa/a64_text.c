/* An instruction's text is its form's pieces, after which the common aliases are put in. */
#include "isa/a64_tables.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int spell_piece(const struct a64_field *piece, uint32_t word, uint64_t address, char *text,
                       size_t room)
{
    int64_t number = a64_number(piece, word);
    uint32_t entry = piece->table + a64_gather(word, piece->mask);
    switch (piece->kind) {
    case A64_LISTED:
        return snprintf(text, room, "%s",
                        A64_PART(char, strings) + A64_PART(uint16_t, entries)[entry]);
    case A64_TARGET:
    case A64_BYTE_TARGET:
        return snprintf(text, room, "0x%" PRIx64, address + (uint64_t)number);
    case A64_PAGE_TARGET:
        return snprintf(text, room, "0x%" PRIx64, address - address % 4096 + (uint64_t)number);
    case A64_BITMASK_32:
    case A64_BITMASK_64:
        return snprintf(text, room, "#0x%" PRIx64, (uint64_t)number);
    case A64_SYSTEM_REGISTER:
        return snprintf(text, room, "s%u_%u_c%u_c%u_%u", a64_bits(word, 20, 19),
                        a64_bits(word, 18, 16), a64_bits(word, 15, 12), a64_bits(word, 11, 8),
                        a64_bits(word, 7, 5));
    default:
        return snprintf(text, room, "#%" PRId64, number);
    }
}

void a64_spell(const struct a64_instruction *instruction, uint64_t address,
               char text[A64_TEXT_SIZE])
{
    const uint16_t *pieces = A64_PART(uint16_t, entries) + instruction->form->pieces;
    size_t length = 0;
    *text = '\0';
    for (unsigned i = 0; i < instruction->form->piece_count && length < A64_TEXT_SIZE; i++)
        length += spell_piece(A64_PART(struct a64_field, fields) + pieces[i], instruction->word,
                              address, text + length, A64_TEXT_SIZE - length);
}

struct alias {
    uint32_t mask, value;
    const char *mnemonic;
    const char *kept; /* which operands stay */
};

static const struct alias aliases[] = {
    {0x7f80001f, 0x7100001f, "cmp", "123"},   {0x7f00001f, 0x6b00001f, "cmp", "123"},
    {0x7f80001f, 0x3100001f, "cmn", "123"},   {0x7f00001f, 0x2b00001f, "cmn", "123"},
    {0x7f80001f, 0x7200001f, "tst", "12"},    {0x7f20001f, 0x6a00001f, "tst", "123"},
    {0x7fe0ffe0, 0x2a0003e0, "mov", "02"},    {0x7f2003e0, 0x2a2003e0, "mvn", "023"},
    {0x7fffffe0, 0x110003e0, "mov", "01"},    {0x7ffffc1f, 0x1100001f, "mov", "01"},
    {0x7fe00000, 0x52800000, "mov", "01"},    {0x7f2003e0, 0x4b0003e0, "neg", "023"},
    {0x7fe0fc00, 0x1b007c00, "mul", "012"},   {0xffe0fc00, 0x9b207c00, "smull", "012"},
    {0xffe0fc00, 0x9ba07c00, "umull", "012"}, {0x7fe0fc00, 0x1ac02000, "lsl", "012"},
    {0x7fe0fc00, 0x1ac02400, "lsr", "012"},   {0x7fe0fc00, 0x1ac02800, "asr", "012"},
    {0x7fe0fc00, 0x1ac02c00, "ror", "012"},   {0xffffffff, 0xd503201f, "nop", ""},
    {0xffffffff, 0xd65f03c0, "ret", ""},
};

static void apply_alias(const struct alias *alias, char text[A64_TEXT_SIZE])
{
    char whole[A64_TEXT_SIZE];
    memcpy(whole, text, strlen(text) + 1);
    char *rest = strchr(whole, ' '), *end = stpcpy(text, alias->mnemonic);
    const char *comma = "";
    for (char position = '0'; rest; position++) {
        const char *operand = strsep(&rest, ",");
        if (strchr(alias->kept, position)) {
            end = stpcpy(stpcpy(end, comma), operand);
            comma = ",";
        }
    }
}

/* sbfm, bfm and ubfm, which nobody writes: they are shifts, or insert or extract a field. */
static void rename_bitfield(uint32_t word, char text[A64_TEXT_SIZE])
{
    static const char *const names[][4] = {{"asr", NULL, "sbfiz", "sbfx"},
                                           {NULL, NULL, "bfi", "bfxil"},
                                           {"lsr", "lsl", "ubfiz", "ubfx"}};
    const char *const *name = names[a64_bits(word, 30, 29)];
    unsigned width = 32U << a64_bits(word, 31, 31);
    unsigned right = a64_bits(word, 21, 16), top = a64_bits(word, 15, 10);
    char registers[sizeof " x30, x30"];
    const char *start = strchr(text, ' ');
    snprintf(registers, sizeof registers, "%.*s", (int)(strstr(text, ", #") - start), start);
    if (name[0] && top == width - 1)
        snprintf(text, A64_TEXT_SIZE, "%s%s, #%u", name[0], registers, right);
    else if (name[1] && top + 1 == right)
        snprintf(text, A64_TEXT_SIZE, "%s%s, #%u", name[1], registers, width - right);
    else if (top < right)
        snprintf(text, A64_TEXT_SIZE, "%s%s, #%u, #%u", name[2], registers, width - right, top + 1);
    else
        snprintf(text, A64_TEXT_SIZE, "%s%s, #%u, #%u", name[3], registers, right, top - right + 1);
}

static void replace_ending(char *text, const char *ending, const char *shorter)
{
    size_t length = strlen(text), cut = strlen(ending);
    if (length > cut && strcmp(text + length - cut, ending) == 0)
        memcpy(text + length - cut, shorter, strlen(shorter) + 1);
}

void a64_format(const struct a64_instruction *instruction, uint64_t address,
                char text[A64_TEXT_SIZE])
{
    a64_spell(instruction, address, text);
    replace_ending(text, ", #0]", "]");
    replace_ending(text, ", #0, mul vl]", "]");
    replace_ending(text, ", mul #1", "");
    replace_ending(text, ", all", "");
    if ((instruction->word & 0x1f800000) == 0x13000000)
        rename_bitfield(instruction->word, text);
    for (const struct alias *alias = aliases; alias < aliases + LENGTH_OF(aliases); alias++) {
        if ((instruction->word & alias->mask) == alias->value) {
            apply_alias(alias, text);
            break;
        }
    }
}

#define TEN(stem)                                                                                  \
    stem "0", stem "1", stem "2", stem "3", stem "4", stem "5", stem "6", stem "7", stem "8",      \
        stem "9"

const char *a64_register_name(enum a64_register number)
{
    static const char names[A64_REGISTERS][sizeof "nzcv"] = {
        TEN("x"), TEN("x1"), TEN("x2"), "x30", "sp",  TEN("v"), TEN("v1"), TEN("v2"), "v30", "v31",
        TEN("p"), "p10",     "p11",     "p12", "p13", "p14",    "p15",     "nzcv",    "ffr", "za"};
    return number < A64_REGISTERS ? names[number] : "xzr";
}
