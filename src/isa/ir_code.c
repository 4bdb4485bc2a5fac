#include "isa/ir_code.h"

#include <string.h>

#include "base/varint.h"

/* A type's first byte is its kind and these. */
enum { TYPE_KIND = 7, TYPE_VECTOR = 8, TYPE_SCALABLE = 16, TYPE_MEMBERS = 32, TYPE_ALL = 63 };

static const struct {
    const char *text, *class_name;
} opcode_names[] = {
#define AS_NAMES(name, text, class_name) {text, class_name},
    IR_OPCODE_TABLE(AS_NAMES)
#undef AS_NAMES
};

const char *ir_opcode_name(enum ir_opcode opcode)
{
    return opcode_names[opcode].text;
}

const char *ir_opcode_class_name(enum ir_opcode opcode)
{
    return opcode_names[opcode].class_name;
}

uint64_t ir_type_number_bits(struct ir_type type)
{
    bool is_number = type.kind == IR_TYPE_INTEGER || ir_type_is_fp(type);
    return is_number && !type.members ? (uint64_t)ir_type_lanes(type) * type.bits : 0;
}

void ir_add_operand(struct ir_instruction *instruction, struct ir_operand operand)
{
    if (instruction->operand_count < IR_MAX_OPERANDS) {
        instruction->operands[instruction->operand_count] = operand;
    } else if (operand.source == IR_FROM_CONSTANT) {
        instruction->rest.constant_bits += ir_type_number_bits(operand.type);
    } else {
        instruction->rest.variables++;
        instruction->rest.variable_bits += ir_type_number_bits(operand.type);
    }
    instruction->operand_count++;
}

bool ir_is_intrinsic(const struct ir_instruction *instruction)
{
    return ir_is_call(instruction->opcode) && instruction->name_length > 5 &&
           memcmp(instruction->name, "llvm.", 5) == 0;
}

enum isa_flow ir_flow(const struct ir_instruction *instruction)
{
    switch (instruction->opcode) {
    case IR_RET:
        return FLOW_RETURN;
    case IR_BR:
        return instruction->operand_count > 1 ? FLOW_BRANCH : FLOW_JUMP;
    case IR_CALL:
    case IR_INVOKE:
        if (ir_is_intrinsic(instruction) || instruction->flags & IR_INLINE_ASM)
            return instruction->opcode == IR_CALL ? FLOW_NEXT : FLOW_JUMP;
        return instruction->name_length ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case IR_UNREACHABLE:
        return FLOW_NEXT;
    default:
        return ir_is_terminator(instruction->opcode) ? FLOW_INDIRECT_JUMP : FLOW_NEXT;
    }
}

static bool has_name(enum ir_opcode opcode)
{
    return ir_is_call(opcode) || opcode == IR_ATOMICRMW || opcode == IR_ICMP || opcode == IR_FCMP;
}

static bool has_value(const struct ir_instruction *instruction, const struct ir_operand *operand)
{
    return operand->source == IR_FROM_CONSTANT && ir_is_intrinsic(instruction);
}

size_t ir_encoded_limit(const struct ir_instruction *instruction)
{
    enum { TYPE_NUMBERS = 4, OPERAND_NUMBERS = TYPE_NUMBERS + 2, OTHER_NUMBERS = 9 };
    size_t numbers = OTHER_NUMBERS + TYPE_NUMBERS + IR_MAX_OPERANDS * OPERAND_NUMBERS;
    return numbers * VARINT_MOST_BYTES + instruction->name_length;
}

static uint8_t *put_type(uint8_t *at, struct ir_type type)
{
    if (type.kind == IR_TYPE_VOID)
        type = (struct ir_type){0};
    *at++ = type.kind | (type.lanes ? TYPE_VECTOR : 0) | (type.is_scalable ? TYPE_SCALABLE : 0) |
            (type.members ? TYPE_MEMBERS : 0);
    if (type.kind != IR_TYPE_VOID)
        at = varint_put(at, type.bits);
    if (type.lanes)
        at = varint_put(at, type.lanes);
    if (type.members)
        *at++ = type.members;
    return at;
}

static uint8_t *put_operands(uint8_t *at, const struct ir_instruction *instruction)
{
    at = varint_put(at, instruction->operand_count);
    for (uint32_t i = 0; i < instruction->operand_count && i < IR_MAX_OPERANDS; i++) {
        const struct ir_operand *operand = &instruction->operands[i];
        *at++ = operand->source;
        at = put_type(at, operand->type);
        if (has_value(instruction, operand))
            at = varint_put(at, operand->value);
    }
    if (instruction->operand_count <= IR_MAX_OPERANDS)
        return at;
    at = varint_put(at, instruction->rest.variables);
    at = varint_put(at, instruction->rest.variable_bits);
    return varint_put(at, instruction->rest.constant_bits);
}

size_t ir_encode(const struct ir_instruction *instruction, uint8_t *bytes)
{
    uint8_t *at = bytes;
    *at++ = IR_MARK;
    *at++ = instruction->opcode;
    at = varint_put(at, instruction->flags);
    if (instruction->flags & IR_UNITS_FIXED)
        at = varint_put(at, instruction->fixed_units);
    if (has_name(instruction->opcode)) {
        at = varint_put(at, instruction->name_length);
        if (instruction->name_length)
            at = mempcpy(at, instruction->name, instruction->name_length);
    }
    at = put_type(at, instruction->type);
    return put_operands(at, instruction) - bytes;
}

/* After a fault every read gives 0, so that only the end needs a check. */
struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static uint8_t get_byte(struct cursor *cursor)
{
    cursor->failed |= cursor->at == cursor->end;
    return cursor->failed ? 0 : *cursor->at++;
}

static uint64_t get_number(struct cursor *cursor, uint64_t most)
{
    uint64_t value;
    cursor->failed |= !varint_get(&cursor->at, cursor->end, &value) || value > most;
    return cursor->failed ? 0 : value;
}

static struct ir_type get_type(struct cursor *cursor)
{
    uint8_t head = get_byte(cursor);
    struct ir_type type = {.kind = head & TYPE_KIND, .is_scalable = head & TYPE_SCALABLE};
    cursor->failed |= head > TYPE_ALL || type.kind > IR_TYPE_OTHER;
    if (type.kind != IR_TYPE_VOID)
        type.bits = get_number(cursor, UINT32_MAX);
    if (head & TYPE_VECTOR)
        type.lanes = get_number(cursor, UINT32_MAX);
    if (head & TYPE_MEMBERS)
        type.members = get_byte(cursor);
    return type;
}

static void get_name(struct cursor *cursor, struct ir_instruction *instruction)
{
    uint64_t length = get_number(cursor, UINT32_MAX);
    cursor->failed |= length > (size_t)(cursor->end - cursor->at);
    if (cursor->failed)
        return;
    instruction->name = (const char *)cursor->at;
    instruction->name_length = length;
    cursor->at += length;
}

static void get_operands(struct cursor *cursor, struct ir_instruction *instruction)
{
    instruction->operand_count = get_number(cursor, UINT32_MAX);
    for (uint32_t i = 0; i < instruction->operand_count && i < IR_MAX_OPERANDS; i++) {
        struct ir_operand *operand = &instruction->operands[i];
        operand->source = get_byte(cursor);
        cursor->failed |= operand->source >= IR_OPCODE_COUNT && operand->source < IR_FROM_ARGUMENT;
        operand->type = get_type(cursor);
        if (has_value(instruction, operand))
            operand->value = get_number(cursor, UINT64_MAX);
    }
    if (instruction->operand_count <= IR_MAX_OPERANDS)
        return;
    instruction->rest.variables = get_number(cursor, instruction->operand_count - IR_MAX_OPERANDS);
    instruction->rest.variable_bits = get_number(cursor, UINT64_MAX);
    instruction->rest.constant_bits = get_number(cursor, UINT64_MAX);
}

size_t ir_decode(const uint8_t *bytes, size_t size, struct ir_instruction *instruction)
{
    if (!ir_is_marked(bytes, size))
        return 0;
    struct cursor cursor = {bytes + 1, bytes + size, false};
    *instruction = (struct ir_instruction){.opcode = get_byte(&cursor), .name = ""};
    if (instruction->opcode >= IR_OPCODE_COUNT)
        return 0;
    instruction->flags = get_number(&cursor, IR_ALL_FLAGS);
    if (instruction->flags & IR_UNITS_FIXED)
        instruction->fixed_units = get_number(&cursor, IR_MAX_FIXED_UNITS);
    if (has_name(instruction->opcode))
        get_name(&cursor, instruction);
    instruction->type = get_type(&cursor);
    get_operands(&cursor, instruction);
    return cursor.failed ? 0 : (size_t)(cursor.at - bytes);
}
