/* IR instructions and types as text. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "isa/ir_effect.h"

__attribute__((format(printf, 2, 3))) static void append(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text + used, IR_TEXT_SIZE - used, format, arguments);
    va_end(arguments);
    if (length < 0 || used + length >= IR_TEXT_SIZE)
        memcpy(text + IR_TEXT_SIZE - sizeof "...", "...", sizeof "...");
}

static const char *float_name(uint32_t bits)
{
    if (bits <= 32)
        return bits == 32 ? "float" : "half";
    return bits == 64 ? "double" : bits == 80 ? "x86_fp80" : "fp128";
}

static void append_lane(char *text, struct ir_type type)
{
    static const char *const names[] = {
        [IR_TYPE_VOID] = "void", [IR_TYPE_BFLOAT] = "bfloat", [IR_TYPE_POINTER] = "ptr"};
    if (type.kind == IR_TYPE_INTEGER)
        append(text, "i%" PRIu32, type.bits);
    else if (type.kind == IR_TYPE_OTHER)
        append(text, "{%" PRIu32 " bytes}", type.bits / 8);
    else
        append(text, "%s", type.kind == IR_TYPE_FLOAT ? float_name(type.bits) : names[type.kind]);
}

static void append_type(char *text, struct ir_type type)
{
    if (type.members)
        append(text, "{%d x ", type.members);
    if (type.lanes)
        append(text, "<%s%" PRIu32 " x ", type.is_scalable ? "vscale x " : "", type.lanes);
    append_lane(text, type);
    append(text, "%s%s", type.lanes ? ">" : "", type.members ? "}" : "");
}

void ir_format_type(struct ir_type type, char text[IR_TEXT_SIZE])
{
    text[0] = '\0';
    append_type(text, type);
}

static void append_operand(char *text, const struct ir_operand *operand, bool with_type)
{
    if (with_type) {
        append_type(text, operand->type);
        append(text, " ");
    }
    if (operand->source == IR_FROM_CONSTANT)
        append(text, "const");
    else
        append(text, "%%%s",
               operand->source == IR_FROM_ARGUMENT ? "arg" : ir_opcode_name(operand->source));
}

/* Labels and metadata are left out, and so is a type that repeats the one before. */
static void append_operands(char *text, const struct ir_instruction *instruction,
                            const char *separator)
{
    struct ir_type last = {0};
    for (int i = 0; i < ir_argument_count(instruction); i++) {
        struct ir_type type = instruction->operands[i].type;
        if (type.kind == IR_TYPE_VOID)
            continue;
        append(text, "%s", separator);
        append_operand(text, &instruction->operands[i],
                       type.kind != last.kind || type.bits != last.bits ||
                           type.lanes != last.lanes);
        separator = ", ";
        last = type;
    }
    if (instruction->rest.variables || instruction->rest.constant_bits)
        append(text, "%s...", separator);
}

static void append_name(char *text, const char *prefix, const struct ir_instruction *instruction)
{
    int length = instruction->name_length < IR_TEXT_SIZE ? instruction->name_length : IR_TEXT_SIZE;
    append(text, "%s%.*s", prefix, length, instruction->name);
}

static void append_call(char *text, const struct ir_instruction *call)
{
    append(text, " ");
    append_type(text, call->type);
    if (call->flags & IR_INLINE_ASM)
        append(text, " asm");
    else if (call->name_length)
        append_name(text, " @", call);
    else
        append(text, " %%pointer");
    append(text, "(");
    append_operands(text, call, "");
    append(text, ")");
}

void ir_format(const struct ir_instruction *instruction, char text[IR_TEXT_SIZE])
{
    enum ir_opcode opcode = instruction->opcode;
    text[0] = '\0';
    append(text, "%s%s", ir_opcode_name(opcode), instruction->flags & IR_ATOMIC ? " atomic" : "");
    if (ir_is_call(opcode)) {
        append_call(text, instruction);
        return;
    }
    if (instruction->name_length)
        append_name(text, " ", instruction);
    if (opcode == IR_LOAD) {
        append(text, " ");
        append_type(text, instruction->type);
    }
    append_operands(text, instruction, opcode == IR_LOAD ? ", " : " ");
    if (opcode >= IR_TRUNC && opcode <= IR_ADDRSPACECAST) {
        append(text, " to ");
        append_type(text, instruction->type);
    }
}
