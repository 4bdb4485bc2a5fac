/* The ways in which compilers and assemblers write an x86 instruction. */
#include "throughput/overlay/shape.h"

#include <Zydis/Zydis.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

static struct shape_operand address_of_lea(const char *text, size_t length)
{
    struct shape_operand operand = {.class = SHAPE_MEMORY};
    for (const char *letters = "bdis", *letter = letters; *letter; letter++)
        operand.has |= memchr(text, *letter, length) ? 1 << (letter - letters) : 0;
    if (*text == 'r')
        operand.has = SHAPE_BASE | SHAPE_OFFSET;
    return operand;
}

static struct shape_operand operand_of(const char *text, size_t length, unsigned address)
{
    struct shape_operand operand = {.class = SHAPE_REGISTER};
    if (strncmp(text, "imm", 3) == 0 || *text == '1')
        return (struct shape_operand){.class = SHAPE_IMMEDIATE};
    if (strncmp(text, "rel", 3) == 0)
        return (struct shape_operand){.class = SHAPE_WORD};
    if ((*text == 'm' && text[1] != 'm') || *text == 'v') {
        operand = (struct shape_operand){.class = SHAPE_MEMORY, .has = address, .kind = "gpr"};
        if (*text == 'v')
            shape_set_kind(&operand, (char[]){text[2], 'm', 'm'}, 3);
    } else if ((*text == 'r' && isdigit((unsigned char)text[1])) || strncmp(text, "cl", 2) == 0) {
        shape_set_kind(&operand, "gpr", 3);
    } else {
        shape_set_kind(&operand, text, length);
    }
    operand.bits = (uint16_t)strtoul(text + 1, NULL, 10);
    return operand;
}

/* In Intel's order. A prefix joins the mnemonic: "lock.add". */
static struct shape shape_of_key(const char *key, unsigned address)
{
    struct shape shape = {0};
    size_t prefix = strncmp(key, "lock ", 5) == 0 ? 5 : strncmp(key, "rep ", 4) == 0 ? 4 : 0;
    const char *at = key + prefix + strcspn(key + prefix, " ");
    shape_set_mnemonic(&shape, key, (size_t)(at - key));
    if (prefix)
        shape.mnemonic[prefix - 1] = '.';
    for (; *at++ && shape.count < SHAPE_MAX_OPERANDS; at += strcspn(at, ",")) {
        struct shape_operand *operand = &shape.operands[shape.count++];
        size_t length = strcspn(at, ",{");
        if (shape.count == 2 && strcmp(shape.mnemonic, "lea") == 0)
            *operand = address_of_lea(at, length);
        else if (shape.count > 1 && strcmp(at, "same") == 0)
            *operand = operand[-1];
        else
            *operand = operand_of(at, length, address);
        operand->has |= at[length] == '{' ? SHAPE_MASKED : 0;
    }
    return shape;
}

static const char *size_suffix(unsigned bits)
{
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

/* That of the destination, or else of the last source that has a size. */
static const char *suffix_of(const struct shape *shape)
{
    for (unsigned at = shape->count; at--;)
        if (shape->operands[at].bits)
            return size_suffix(shape->operands[at].bits);
    return shape->count && shape->operands->class == SHAPE_REGISTER ? "" : "q";
}

static void add_with_suffix(struct spellings *spellings, const struct shape *shape,
                            const char *mnemonic)
{
    /* With a suffix, these two would be the moves of vector registers. */
    if (*suffix_of(shape) && strcmp(mnemonic, "movs") != 0 && strcmp(mnemonic, "vmov") != 0)
        shape_add_spelling(spellings, *shape, mnemonic, suffix_of(shape));
    if (strcmp(mnemonic, shape->mnemonic) != 0)
        shape_add_spelling(spellings, *shape, mnemonic, "");
}

static void add_conditions(struct spellings *spellings, const struct shape *shape)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const same[][3] = {{"z", "e"},         {"nz", "ne"}, {"b", "c", "nae"},
                                          {"nb", "ae", "nc"}, {"be", "na"}, {"nbe", "a"},
                                          {"l", "nge"},       {"nl", "ge"}, {"le", "ng"},
                                          {"nle", "g"},       {"p", "pe"},  {"np", "po"}};
    char name[SHAPE_MNEMONIC_SIZE];
    for (size_t stem = 0; stem < LENGTH_OF(stems); stem++)
        for (size_t at = 0; at < LENGTH_OF(same); at++) {
            snprintf(name, sizeof name, "%s%s", stems[stem], same[at][0]);
            bool is_this = strcmp(name, shape->mnemonic) == 0;
            for (size_t other = 1; is_this && other < 3 && same[at][other]; other++) {
                snprintf(name, sizeof name, "%s%s", stems[stem], same[at][other]);
                add_with_suffix(spellings, shape, name);
            }
        }
}

static void add_other_names(struct spellings *spellings, const struct shape *shape)
{
    static const char *const same[][2] = {{"shl", "sal"},  {"cdqe", "cltq"}, {"cqo", "cqto"},
                                          {"cdq", "cltd"}, {"cwde", "cwtl"}, {"cwd", "cwtd"},
                                          {"cbw", "cbtw"}};
    const char *mnemonic = shape->mnemonic;
    for (size_t at = 0; at < LENGTH_OF(same); at++)
        if (strcmp(mnemonic, same[at][0]) == 0)
            add_with_suffix(spellings, shape, same[at][1]);
    if (strncmp(mnemonic, "movzx", 5) == 0 || strncmp(mnemonic, "movsx", 5) == 0) {
        char name[] = {'m', 'o', 'v', mnemonic[3], *size_suffix(shape->operands->bits), '\0'};
        add_with_suffix(spellings, shape, name);
    }
    add_conditions(spellings, shape);
}

static struct shape without_first(struct shape shape)
{
    shape_reverse(&shape);
    shape.count--;
    shape_reverse(&shape);
    return shape;
}

void shape_spell_x86_key(const char *key, unsigned address, struct spellings *spellings)
{
    struct shape shape = shape_of_key(key, address);
    shape_reverse(&shape);
    spellings->count = 0;
    shape_add_spelling(spellings, shape, shape.mnemonic, "");
    add_with_suffix(spellings, &shape, shape.mnemonic);
    add_other_names(spellings, &shape);
    const char *last = strrchr(key, ',');
    if (last && strcmp(last, ",1") == 0) /* a shift by one need not say so */
        for (unsigned at = 0, count = spellings->count; at < count; at++)
            shape_add_spelling(spellings, without_first(spellings->items[at]),
                               spellings->items[at].mnemonic, "");
}

/* "cmpltpd" for "cmppd $1". */
static void add_predicate(struct spellings *spellings, uint64_t immediate)
{
    static const char *const predicates[] = {"eq",     "lt",  "le",    "unord", "neq", "nlt",
                                             "nle",    "ord", "eq_uq", "nge",   "ngt", "false",
                                             "neq_oq", "ge",  "gt",    "true"};
    const struct shape shape = spellings->items[0];
    int stem = 3 + (*shape.mnemonic == 'v');
    char name[2 * SHAPE_MNEMONIC_SIZE];
    if (strncmp(shape.mnemonic + stem - 3, "cmp", 3) != 0 || shape.count < 3)
        return;
    snprintf(name, sizeof name, "%.*s%s", stem, shape.mnemonic, predicates[immediate % 16]);
    shape_add_spelling(spellings, without_first(shape), name, shape.mnemonic + stem);
}

static unsigned address_features(const ZydisDecodedOperandMem *address)
{
    return (address->base ? SHAPE_BASE : 0) | (address->index ? SHAPE_INDEX : 0) |
           (address->scale > 1 ? SHAPE_SCALED : 0) |
           (address->disp.value || !address->base || address->base == ZYDIS_REGISTER_RIP
                ? SHAPE_OFFSET
                : 0);
}

void shape_spell_x86(const struct kernel_instruction *instruction, struct spellings *spellings)
{
    ZydisDisassembledInstruction decoded;
    ZydisDecoder decoder;
    unsigned address = 0;
    spellings->count = 0;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->length,
                                           &decoded.info, decoded.operands)))
        return;
    for (unsigned at = 0; at < decoded.info.operand_count_visible; at++)
        if (decoded.operands[at].type == ZYDIS_OPERAND_TYPE_MEMORY)
            address = address_features(&decoded.operands[at].mem);
    shape_spell_x86_key(instruction->key, address, spellings);
    if (decoded.info.raw.imm[0].size == 64)
        add_with_suffix(spellings, spellings->items, "movabs");
    add_predicate(spellings, decoded.info.raw.imm[0].value.u);
}
