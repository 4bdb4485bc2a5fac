/* The loads and stores of an x86-64 instruction. Zydis lists every memory operand, hidden ones
 * included, so this file is mostly about where an operand is not simply one access of its size. */
#include "isa/x86_facts.h"
#include "isa/x86_operations.h"

static bool has_vector_register(const struct x86_instruction *instruction)
{
    return x86_has_register(instruction, ZYDIS_REGCLASS_MMX) ||
           x86_has_register(instruction, ZYDIS_REGCLASS_XMM) ||
           x86_has_register(instruction, ZYDIS_REGCLASS_YMM) ||
           x86_has_register(instruction, ZYDIS_REGCLASS_ZMM);
}

static bool holds_state(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *memory)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_STMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
    case ZYDIS_MNEMONIC_VSTMXCSR:
        return true;
    default:
        return memory->element_type == ZYDIS_ELEMENT_TYPE_STRUCT ||
               memory->element_type == ZYDIS_ELEMENT_TYPE_LONGBCD ||
               decoded->meta.category == ZYDIS_CATEGORY_KEYLOCKER ||
               decoded->meta.category == ZYDIS_CATEGORY_KEYLOCKER_WIDE;
    }
}

static bool holds_one_element(const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *memory, struct x86_operation operation)
{
    if (memory->size > 64)
        return false;
    bool is_embedded_broadcast = decoded->avx.broadcast.mode && !decoded->avx.broadcast.is_static;
    if (is_embedded_broadcast || memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        return true;
    if (operation.traits & X86_CONVERSION)
        return operation.traits & X86_SCALAR;
    return memory->size == operation.lane_bits;
}

static enum access_type type_of(const struct x86_instruction *instruction,
                                const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    struct x86_operation operation = x86_operation(instruction);
    if (holds_state(decoded, memory))
        return ACCESS_OTHER;
    if (decoded->meta.category == ZYDIS_CATEGORY_X87_ALU)
        return memory->element_type == ZYDIS_ELEMENT_TYPE_INT ? ACCESS_INTEGER : ACCESS_FP;
    if (!operation.lane_bits && !has_vector_register(instruction))
        return memory->size > 128 ? ACCESS_OTHER : ACCESS_INTEGER;
    if (!holds_one_element(decoded, memory, operation))
        return ACCESS_VECTOR;
    return operation.traits & X86_FLOAT_MEMORY ? ACCESS_FP : ACCESS_INTEGER;
}

static struct access plain_access(enum access_type type, unsigned bits, unsigned count)
{
    return (struct access){type, bits, per_execution(count), per_execution(count * bits / 8)};
}

static struct access access_of(const struct x86_instruction *instruction,
                               const ZydisDecodedOperand *memory)
{
    if (x86_has_register(instruction, ZYDIS_REGCLASS_TMM))
        return plain_access(ACCESS_VECTOR, X86_TILE_ROW_BITS, X86_TILE_ROWS);
    struct access access = plain_access(type_of(instruction, memory), memory->size, 1);
    struct x86_activity activity = x86_activity(instruction);
    bool is_store = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (activity.kind == X86_REPEATED || memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        access.count = per_unit(1);
        access.bytes = per_unit(memory->size / 8);
    } else if (activity.kind == X86_SAVED_STATE) {
        access.bytes = per_unit(1);
    } else if (activity.kind != X86_FIXED &&
               (is_store || x86_loads_by_lane(&instruction->decoded))) {
        access.bytes = per_unit(memory->size / 8 / activity.lanes);
    }
    return access;
}

static void add_operand(const struct x86_instruction *instruction,
                        const ZydisDecodedOperand *memory, struct facts *facts)
{
    struct access access = access_of(instruction, memory);
    if (x86_loads_from(instruction, memory))
        terms_add_load(facts, &access);
    if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        terms_add_store(facts, &access);
}

/* At a nesting level above 0, enter copies the outer frame pointers and then pushes its own. */
static void add_nested_frames(const ZydisDecodedInstruction *decoded, struct facts *facts)
{
    unsigned level = decoded->raw.imm[1].value.u % 32;
    if (level == 0)
        return;
    struct access copied = plain_access(ACCESS_INTEGER, decoded->operand_width, level - 1);
    struct access pushed = plain_access(ACCESS_INTEGER, decoded->operand_width, level);
    terms_add_load(facts, &copied);
    terms_add_store(facts, &pushed);
}

void x86_add_accesses(const struct x86_instruction *instruction, struct facts *facts)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    for (int i = 0; i < decoded->operand_count; i++)
        if (x86_accesses_memory(decoded, &instruction->operands[i]))
            add_operand(instruction, &instruction->operands[i], facts);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ENTER)
        add_nested_frames(decoded, facts);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_CLZERO) {
        struct access line = plain_access(ACCESS_OTHER, 512, 1);
        terms_add_store(facts, &line);
    }
}
