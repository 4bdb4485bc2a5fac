/*
 * The names of benchmarks: a mnemonic, a hyphen, and codes of operands joined by underscores. On
 * x86, ibench's long codes ("ymm", "mem") are in Intel's order and OSACA's letters in AT&T's.
 */
#include "throughput/overlay/shape.h"

#include <stdio.h>
#include <string.h>

static const char address_letters[] = "boisrp";

static const struct code {
    const char *text;
    struct shape_operand operand;
} x86_codes[] = {
    {"r8", {8, SHAPE_REGISTER, .kind = "gpr"}},
    {"r16", {16, SHAPE_REGISTER, .kind = "gpr"}},
    {"r32", {32, SHAPE_REGISTER, .kind = "gpr"}},
    {"r64", {64, SHAPE_REGISTER, .kind = "gpr"}},
    {"gpr", {0, SHAPE_REGISTER, .kind = "gpr"}},
    {"r", {0, SHAPE_REGISTER, .kind = "gpr"}},
    {"xmm", {0, SHAPE_REGISTER, .kind = "xmm"}},
    {"x", {0, SHAPE_REGISTER, .kind = "xmm"}},
    {"ymm", {0, SHAPE_REGISTER, .kind = "ymm"}},
    {"y", {0, SHAPE_REGISTER, .kind = "ymm"}},
    {"zmm", {0, SHAPE_REGISTER, .kind = "zmm"}},
    {"z", {0, SHAPE_REGISTER, .kind = "zmm"}},
    {"xmmk", {0, SHAPE_REGISTER, "xmm", .has = SHAPE_MASKED}},
    {"ymmk", {0, SHAPE_REGISTER, "ymm", .has = SHAPE_MASKED}},
    {"zmmk", {0, SHAPE_REGISTER, "zmm", .has = SHAPE_MASKED}},
    {"k", {0, SHAPE_REGISTER, .kind = "k"}},
    {"mm", {0, SHAPE_REGISTER, .kind = "mm"}},
    {"st", {0, SHAPE_REGISTER, .kind = "st"}},
    {"reg", {.class = SHAPE_REGISTER}},
    {"imd", {.class = SHAPE_IMMEDIATE}},
    {"imm", {.class = SHAPE_IMMEDIATE}},
    {"i", {.class = SHAPE_IMMEDIATE}},
    {"lbl", {.class = SHAPE_WORD}},
};

static bool parse_address(const char *letters, struct shape_operand *operand)
{
    *operand = (struct shape_operand){.class = SHAPE_MEMORY};
    if (letters[strspn(letters, address_letters)])
        return false;
    for (const char *at = letters; *at; at++)
        operand->has |= 1 << (strchr(address_letters, *at) - address_letters);
    operand->lacks = *letters ? SHAPE_ADDRESS_FEATURES & ~operand->has : 0;
    return true;
}

static bool parse_x86(const char *code, struct shape_operand *operand, bool *is_intel)
{
    bool is_long_memory = strncmp(code, "mem", 3) == 0;
    *is_intel |= is_long_memory || strcmp(code, "k") == 0;
    for (size_t at = 0; at < LENGTH_OF(x86_codes); at++)
        if (strcmp(code, x86_codes[at].text) == 0) {
            *operand = x86_codes[at].operand;
            *is_intel |= code[1] != '\0';
            return true;
        }
    return *code == 'm' && parse_address(code + (is_long_memory ? 3 : 1), operand);
}

static bool parse_a64(const char *code, struct shape_operand *operand)
{
    *operand =
        (struct shape_operand){.class = strcmp(code, "i") == 0 ? SHAPE_IMMEDIATE : SHAPE_WORD};
    if (strcmp(code, "i") == 0 || strcmp(code, "lbl") == 0)
        return true;
    if (*code == 'm' || !*code)
        return *code && parse_address(code + 1, operand);
    *operand = (struct shape_operand){.class = SHAPE_REGISTER, .kind = {*code}, .lane = code[1]};
    if (!code[1])
        return strchr("wxbhsdqvzp", *code);
    return strchr("vzp", *code) && strchr("bhsdqmz", code[1]) && !code[2];
}

int shape_parse_name(enum uarch_isa isa, const char *name, struct shape *pattern,
                     struct error *error)
{
    char text[SHAPE_NAME_SIZE] = "", *rest = text;
    bool is_intel = false;
    *pattern = (struct shape){0};
    for (size_t at = 0; name[at] && at < sizeof text - 1; at++)
        text[at] = (char)(name[at] >= 'A' && name[at] <= 'Z' ? name[at] - 'A' + 'a' : name[at]);
    const char *mnemonic = strsep(&rest, "-");
    size_t length = strspn(mnemonic, "abcdefghijklmnopqrstuvwxyz0123456789._");
    if (*mnemonic < 'a' || mnemonic[length] || strlen(name) >= sizeof text ||
        !shape_set_mnemonic(pattern, mnemonic, length))
        return error_set(error, "'%.60s' is no name of a form, such as vaddpd-ymm_ymm_mem", name);
    while (rest && *rest) {
        const char *code = strsep(&rest, "_");
        if (pattern->count == SHAPE_MAX_OPERANDS)
            return error_set(error, "%s has more than %d operands", name, SHAPE_MAX_OPERANDS);
        struct shape_operand *operand = &pattern->operands[pattern->count++];
        if (!(isa == UARCH_X86 ? parse_x86(code, operand, &is_intel) : parse_a64(code, operand)))
            return error_set(error, "'%s' in %s is no operand code of %s", code, name,
                             isa == UARCH_X86 ? "x86" : "AArch64");
    }
    if (is_intel)
        shape_reverse(pattern);
    return 0;
}

/* Of x86 instructions only `lea`, whose address has no kind of index, depends much on its parts. */
static char *put_address(char *end, enum uarch_isa isa, const struct shape_operand *operand)
{
    end = stpcpy(end, isa == UARCH_X86 ? "mem" : "m");
    for (unsigned at = 0;
         address_letters[at] && (operand->lacks || isa == UARCH_A64 || !*operand->kind); at++)
        if (operand->has & 1 << at)
            *end++ = address_letters[at];
    return end;
}

static const char *x86_code(const struct shape_operand *operand)
{
    const char *found = "reg";
    for (const struct code *code = x86_codes + LENGTH_OF(x86_codes); code-- > x86_codes;)
        if (code->operand.class == operand->class && code->operand.bits == operand->bits &&
            strcmp(code->operand.kind, operand->kind) == 0 &&
            (code->operand.has == operand->has || *operand->kind == 'k'))
            found = code->text;
    return found;
}

static char *put_operand(char *end, enum uarch_isa isa, const struct shape_operand *operand)
{
    if (operand->class == SHAPE_MEMORY)
        return put_address(end, isa, operand);
    if (isa == UARCH_X86)
        return stpcpy(end, x86_code(operand));
    if (operand->class != SHAPE_REGISTER)
        return stpcpy(end, operand->class == SHAPE_IMMEDIATE ? "i" : "lbl");
    return stpcpy(end, (char[]){*operand->kind, operand->lane, '\0'});
}

void shape_name(enum uarch_isa isa, const struct shape *shape, char name[SHAPE_NAME_SIZE])
{
    char *end = stpcpy(name, shape->mnemonic);
    for (unsigned at = 0; at < shape->count; at++) {
        *end++ = at ? '_' : '-';
        end =
            put_operand(end, isa, &shape->operands[isa == UARCH_X86 ? shape->count - 1 - at : at]);
    }
    *end = '\0';
}
