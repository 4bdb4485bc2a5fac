#include "spelling.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "isa/ir_plan.h"

static uint8_t opcode_named(const char *text)
{
    size_t length = strcspn(text, " :");
    for (int opcode = 0; opcode < IR_OPCODE_COUNT; opcode++)
        if (strlen(ir_opcode_name(opcode)) == length &&
            strncmp(ir_opcode_name(opcode), text, length) == 0)
            return opcode;
    fail_msg("no opcode at '%s'", text);
    return 0;
}

static struct ir_type read_type(const char *text, char **end)
{
    struct ir_type type = {.members = strtoul(text, end, 10)};
    *end += type.members > 0;
    if (strncmp(*end, "void", 4) == 0) {
        *end += 4;
        return type;
    }
    type.is_scalable = strncmp(*end, "nx", 2) == 0;
    *end += type.is_scalable ? 2 : 0;
    if (**end == 'v')
        type.lanes = strtoul(*end + 1, end, 10);
    char letter = *(*end)++;
    type.kind = strcspn(" ifbps", (char[]){letter, 0});
    *end += letter == 'b';
    type.bits = letter == 'p'   ? 64
                : letter == 'b' ? 16
                                : strtoul(*end, end, 10) * (letter == 's' ? 8 : 1);
    return type;
}

static struct ir_operand read_operand(const char *text)
{
    char *end;
    struct ir_operand operand = {read_type(text, &end), IR_FROM_ARGUMENT, 0};
    if (*end == '<')
        operand.source = opcode_named(end + 1);
    if (*end != '=')
        return operand;
    operand.source = IR_FROM_CONSTANT;
    double real = strtod(end + 1, NULL);
    if (ir_type_is_fp(operand.type))
        memcpy(&operand.value, &real, sizeof real);
    else
        operand.value = strtoull(end + 1, NULL, 0);
    return operand;
}

static void read_flag(const char *text, struct ir_instruction *instruction)
{
    static const char *const flags[] = {"start", "mandatory", "here", "-",
                                        "fixed", "reassoc",   "asm",  "atomic"};
    for (size_t bit = 0; bit < LENGTH_OF(flags); bit++)
        if (strncmp(text, flags[bit], strlen(flags[bit])) == 0)
            instruction->flags |= 1U << bit;
    if (strncmp(text, "fixed", 5) == 0)
        instruction->fixed_units = strtoul(text + 5, NULL, 10);
}

static void add_callee(struct ir_instruction *instruction)
{
    for (int labels = instruction->opcode == IR_INVOKE ? 2 : 0; labels > 0; labels--)
        ir_add_operand(instruction, read_operand("void=0"));
    ir_add_operand(instruction, read_operand(instruction->name_length ? "p=0" : "p<load"));
}

struct ir_instruction spelled(const char *line)
{
    struct ir_instruction instruction = {.opcode = opcode_named(line), .name = ""};
    const char *word = line + strcspn(line, " :");
    if (*word == ':') {
        instruction.name = word + 1;
        instruction.name_length = strcspn(instruction.name, " ");
    }
    word = strchr(word, ' ');
    instruction.type = read_operand(++word).type;
    while ((word = strchr(word, ' '))) {
        if (*++word == '+')
            read_flag(word + 1, &instruction);
        else
            ir_add_operand(&instruction, read_operand(word));
    }
    if (ir_is_call(instruction.opcode))
        add_callee(&instruction);
    if (ir_plan(&instruction).measure && !strstr(line, "+fixed") && !strstr(line, "+unmeasured"))
        instruction.flags |= IR_UNITS_MEASURED;
    return instruction;
}

int64_t listed_value(const char *list, const char *key)
{
    for (const char *at = list; (at = strstr(at, key)); at++)
        if ((at == list || at[-1] == ' ') && at[strlen(key)] == '=')
            return strtoll(at + strlen(key) + 1, NULL, 10);
    return -1;
}

size_t listed_count(const char *list)
{
    size_t count = 0;
    for (; *list; list++)
        count += *list == '=';
    return count;
}
