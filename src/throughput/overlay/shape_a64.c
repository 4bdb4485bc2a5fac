/* The shape of an AArch64 instruction, read from its disassembly. */
#include "throughput/overlay/shape.h"

#include "isa/a64_tables.h"

#include <ctype.h>
#include <string.h>

static bool is_digit(char letter)
{
    return isdigit((unsigned char)letter);
}

static bool is_modifier(const char *word)
{
    static const char *const starts[] = {"lsl", "lsr", "asr", "ror", "msl", "uxt", "sxt", "mul"};
    for (size_t at = 0; at < LENGTH_OF(starts); at++)
        if (strncmp(word, starts[at], 3) == 0)
            return true;
    return false;
}

static struct shape_operand operand_of(const char *word)
{
    struct shape_operand operand = {.class = SHAPE_REGISTER, .kind = {*word}};
    if (*word == '#' || *word == '-' || is_digit(*word))
        return (struct shape_operand){.class = SHAPE_IMMEDIATE};
    if (strncmp(word, "sp", 2) == 0)
        return (struct shape_operand){.class = SHAPE_REGISTER, .kind = "x"};
    if (strncmp(word + 1, "zr", 2) == 0 || strncmp(word, "wsp", 3) == 0)
        return operand;
    if (!strchr("wxbhsdqvzp", *word) || !is_digit(word[1]))
        return (struct shape_operand){.class = SHAPE_WORD};
    char *rest = (char *)word + 1 + strspn(word + 1, "0123456789");
    if (*rest != '.' && *rest != '/')
        return operand;
    unsigned lanes = (unsigned)strtoul(rest + 1, &rest, 10);
    const char *sizes = "bhsdq", *size = strchr(sizes, *rest);
    operand.lane = *rest;
    operand.bits = size ? (uint16_t)(lanes * 8 << (size - sizes)) : 0;
    return operand;
}

/* `text` starts after the bracket, and the address is the last operand. */
static struct shape_operand address_of(const char *text)
{
    struct shape_operand operand = {.class = SHAPE_MEMORY, .has = SHAPE_BASE};
    const char *end = text + strcspn(text, "]"), *second = text + strcspn(text, ",]");
    if (*second == ',') {
        second += strspn(second, ", ");
        struct shape_operand index = operand_of(second);
        const char *amount = memchr(second, '#', (size_t)(end - second));
        memcpy(operand.kind, index.kind, sizeof operand.kind);
        operand.has |= index.class == SHAPE_REGISTER ? SHAPE_INDEX : SHAPE_OFFSET;
        operand.has |=
            index.class == SHAPE_REGISTER && amount && amount[1] != '0' ? SHAPE_SCALED : 0;
    }
    if (*end)
        operand.has |= end[1] == '!' ? SHAPE_PRE_INDEXED : end[1] == ',' ? SHAPE_POST_INDEXED : 0;
    return operand;
}

static void add_operand(struct shape *shape, struct shape_operand operand)
{
    if (shape->count < SHAPE_MAX_OPERANDS)
        shape->operands[shape->count++] = operand;
}

/* Each register of a list is an operand. Shifts and extensions are none. */
static void add_operands(struct shape *shape, const char *word)
{
    enum { VECTOR_REGISTERS = 32 };
    const char *dash = memchr(word, '-', strcspn(word, ","));
    unsigned long count = 1;
    if (dash && (*word == 'v' || *word == 'z')) {
        unsigned long last = strtoul(dash + strspn(dash, "- vz"), NULL, 10);
        count += (last - strtoul(word + 1, NULL, 10)) % VECTOR_REGISTERS;
    }
    while (count-- && !is_modifier(word))
        add_operand(shape, *word == '[' ? address_of(word + 1) : operand_of(word));
}

static struct shape shape_of_text(const char *text, bool has_target)
{
    struct shape shape = {0};
    const char *at = text + strcspn(text, " \t");
    shape_set_mnemonic(&shape, text, (size_t)(at - text));
    while (*(at += strspn(at, ", \t{")) && shape_memory_place(&shape) < 0) {
        add_operands(&shape, at);
        at += strcspn(at, ",");
    }
    if (has_target && shape.count)
        shape.operands[shape.count - 1] = (struct shape_operand){.class = SHAPE_WORD};
    return shape;
}

static void add_conditions(struct spellings *spellings, const struct shape *shape)
{
    static const char *const same[][3] = {{"hs", "cs", "nlast"}, {"lo", "cc", "last"},
                                          {"eq", "none"},        {"ne", "any"},
                                          {"mi", "first"},       {"pl", "nfrst"}};
    const char *condition = shape->mnemonic + strlen("b.");
    shape_add_spelling(spellings, *shape, "b", condition);
    for (size_t at = 0; at < LENGTH_OF(same); at++) {
        if (strcmp(condition, same[at][0]) != 0 && strcmp(condition, same[at][1]) != 0)
            continue;
        for (size_t other = 0; other < 3 && same[at][other]; other++) {
            shape_add_spelling(spellings, *shape, "b.", same[at][other]);
            shape_add_spelling(spellings, *shape, "b", same[at][other]);
        }
    }
    shape_add_spelling(spellings, *shape, "b.", condition);
    shape_add_spelling(spellings, *shape, "b", "");
}

void shape_spell_a64(uint32_t word, struct spellings *spellings)
{
    struct a64_instruction decoded;
    char text[A64_TEXT_SIZE];
    spellings->count = 0;
    if (!a64_decode(word, &decoded))
        return;
    bool has_target = decoded.flow == FLOW_BRANCH || decoded.flow == FLOW_JUMP ||
                      decoded.flow == FLOW_CALL || strcmp(decoded.opcode, "ADR") == 0 ||
                      strcmp(decoded.opcode, "ADRP") == 0;
    a64_format(&decoded, 0, text);
    struct shape shape = shape_of_text(text, has_target);
    shape_add_spelling(spellings, shape, shape.mnemonic, "");
    if (strncmp(shape.mnemonic, "b.", 2) == 0) {
        add_conditions(spellings, &shape);
        return;
    }
    /* An alias counts before what it stands for: "cmp" before "subs". */
    shape_add_spelling(spellings, shape, shape.mnemonic, "");
    if (strncmp(shape.mnemonic + 2, "ur", 2) == 0) /* assemblers take ldr for ldur */
        shape_add_spelling(spellings, shape, *text == 'l' ? "ld" : "st", shape.mnemonic + 3);
    a64_spell(&decoded, 0, text);
    shape = shape_of_text(text, has_target);
    shape_add_spelling(spellings, shape, shape.mnemonic, "");
}
