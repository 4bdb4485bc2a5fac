/* The loads and stores of an x86-64 instruction. Zydis lists every memory operand, hidden ones
 * included, so this file is mostly about where an operand is not simply one access of its size. */
#include "isa/x86_facts.h"
#include "isa/x86_operations.h"

static bool names_memory_without_access(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:     /* NOPs, since Linux no longer enables MPX */
    case ZYDIS_CATEGORY_PADLOCK: /* the sizes are in registers and are not measured */
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               decoded->mnemonic == ZYDIS_MNEMONIC_INVLPG ||
               decoded->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E12NP; /* vgatherpf0dps */
    }
}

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

/* Whether a masked load reads only its active lanes. It does not if a result lane may depend on
 * another lane of memory; those are the forms that the manual gives no fault suppression. */
static bool loads_by_lane(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_V4FMADDPS:
    case ZYDIS_MNEMONIC_V4FMADDSS:
    case ZYDIS_MNEMONIC_V4FNMADDPS:
    case ZYDIS_MNEMONIC_V4FNMADDSS:
    case ZYDIS_MNEMONIC_VP4DPWSSD:
    case ZYDIS_MNEMONIC_VP4DPWSSDS:
    /* Zydis has the wrong exception class for the rest. */
    case ZYDIS_MNEMONIC_VCVTNE2PS2BF16:
    case ZYDIS_MNEMONIC_VDBPSADBW:
    case ZYDIS_MNEMONIC_VGF2P8AFFINEQB:
    case ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB:
        return false;
    default:
        break;
    }
    ZydisExceptionClass class = decoded->meta.exception_class;
    return !decoded->avx.broadcast.mode && class != ZYDIS_EXCEPTION_CLASS_E4NF &&
           class != ZYDIS_EXCEPTION_CLASS_E5NF && class != ZYDIS_EXCEPTION_CLASS_E6NF;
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
    } else if (activity.kind != X86_FIXED && (is_store || loads_by_lane(&instruction->decoded))) {
        access.bytes = per_unit(memory->size / 8 / activity.lanes);
    }
    return access;
}

static void add_operand(const struct x86_instruction *instruction,
                        const ZydisDecodedOperand *memory, struct facts *facts)
{
    struct access access = access_of(instruction, memory);
    bool is_store = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool is_load = memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    /* Only a general-purpose instruction modifies memory in place. Zydis also marks as read what
     * a masked store leaves alone, and the area of an xsave. */
    if (is_load && (!is_store || x86_activity(instruction).kind == X86_FIXED))
        terms_add_load(facts, &access);
    if (is_store)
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
    if (names_memory_without_access(decoded))
        return;
    for (int i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            add_operand(instruction, operand, facts);
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ENTER)
        add_nested_frames(decoded, facts);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_CLZERO) {
        struct access line = plain_access(ACCESS_OTHER, 512, 1);
        terms_add_store(facts, &line);
    }
}
