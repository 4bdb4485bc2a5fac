/* How an x86 instruction fares in the front end and the renamer of a given core. */
#include "throughput/x86/decoding.h"

/* Bit i stands for the branch whose opcode ends in i: jo, jno, jb, jnb, jz, jnz, jbe, ... */
enum {
    ALL_CONDITIONS = 0xffff,
    COMPARISONS = 0xf0fc,        /* all but overflow, sign and parity */
    SIGNED_COMPARISONS = 0xf030, /* of those, the ones that need no carry */
};

static const ZydisDecodedOperand *visible_memory(const struct x86_decoding *x86)
{
    for (unsigned i = 0; i < x86->decoded.operand_count_visible; i++)
        if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            x86->operands[i].mem.type == ZYDIS_MEMOP_TYPE_MEM)
            return &x86->operands[i];
    return NULL;
}

static bool has_immediate(const struct x86_decoding *x86)
{
    return x86->decoded.raw.imm[0].size;
}

static unsigned conditions_of_mnemonic(const struct x86_decoding *x86)
{
    const struct uarch_parameters *core = x86->core;
    unsigned comparisons = core->fuses_any_condition ? ALL_CONDITIONS : COMPARISONS;
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_TEST:
        return core->fuses_compare ? ALL_CONDITIONS : 0;
    case ZYDIS_MNEMONIC_CMP:
        return core->fuses_compare ? comparisons : 0;
    case ZYDIS_MNEMONIC_AND:
        return core->fuses_arithmetic ? ALL_CONDITIONS : 0;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return core->fuses_arithmetic ? comparisons : 0;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        if (!core->fuses_arithmetic)
            return 0;
        return core->fuses_any_condition ? ALL_CONDITIONS : SIGNED_COMPARISONS;
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
        return core->fuses_logic ? ALL_CONDITIONS : 0;
    default:
        return 0;
    }
}

/* A fused micro-op has no room for a store, or for two constants besides the branch's. */
static unsigned fusible_conditions(const struct x86_decoding *x86)
{
    const ZydisDecodedOperand *memory = visible_memory(x86);
    if (memory && (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE || has_immediate(x86) ||
                   memory->mem.base == ZYDIS_REGISTER_RIP))
        return 0;
    return conditions_of_mnemonic(x86);
}

static void fuse(struct x86_decoding *x86)
{
    struct kernel_instruction *instruction = x86->instruction;
    uint16_t *conditions = &x86->kernel->x86.fusible_branches;
    unsigned row = x86->decoded.opcode >> 4;
    bool is_jcc = instruction->flow == FLOW_BRANCH && (row == 7 || row == 8);
    if (is_jcc && *conditions >> (x86->decoded.opcode & 15) & 1 &&
        instruction[-1].address + instruction[-1].length == instruction->address)
        instruction[-1].traits |= TRAIT_FUSES;
    *conditions = fusible_conditions(x86);
    if (*conditions)
        instruction->traits |= TRAIT_FUSIBLE;
}

static bool has_micro_fusion(const struct form_cost *cost)
{
    float micro_ops = 0;
    for (unsigned i = 0; i < cost->use_count; i++)
        micro_ops += cost->uses[i].role == ROLE_PIPE      ? 0
                     : cost->uses[i].role == ROLE_COMPUTE ? cost->uses[i].cycles
                                                          : 1;
    return micro_ops > cost->slots;
}

static bool is_unlaminated(const struct x86_decoding *x86)
{
    const ZydisDecodedOperand *memory = visible_memory(x86);
    if (x86->core->unlamination == UNLAMINATE_NEVER || !memory ||
        memory->mem.index == ZYDIS_REGISTER_NONE || !has_micro_fusion(&x86->instruction->cost))
        return false;
    if (x86->core->unlamination == UNLAMINATE_INDEXED)
        return true;
    if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        return memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    return x86->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
           x86->decoded.operand_count_visible != 2 ||
           (x86->operands[0].actions == ZYDIS_OPERAND_ACTION_WRITE);
}

static bool is_vector(const ZydisDecodedOperand *operand)
{
    return is_register_of(operand, ZYDIS_REGCLASS_XMM) ||
           is_register_of(operand, ZYDIS_REGCLASS_YMM) ||
           is_register_of(operand, ZYDIS_REGCLASS_ZMM);
}

static unsigned move_trait(const struct x86_decoding *x86)
{
    if (x86->decoded.operand_count_visible < 2 || x86->instruction->read_count != 1)
        return 0;
    const ZydisDecodedOperand *to = &x86->operands[0];
    const ZydisDecodedOperand *from = &x86->operands[x86->decoded.operand_count_visible - 1];
    if (from->type != ZYDIS_OPERAND_TYPE_REGISTER || !x86->instruction->write_count ||
        x86->instruction->reads[0].number == x86->instruction->writes[0].number)
        return 0;
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return is_whole_general(to) && is_whole_general(from) ? TRAIT_MOVE : 0;
    case ZYDIS_MNEMONIC_MOVZX:
        return x86->core->eliminates_byte_moves && from->size == 8 && !is_high_byte(from->reg.value)
                   ? TRAIT_MOVE
                   : 0;
        // clang-format off
    case ZYDIS_MNEMONIC_MOVAPS: case ZYDIS_MNEMONIC_MOVAPD: case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVUPS: case ZYDIS_MNEMONIC_MOVUPD: case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS: case ZYDIS_MNEMONIC_VMOVAPD: case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVUPS: case ZYDIS_MNEMONIC_VMOVUPD: case ZYDIS_MNEMONIC_VMOVDQU:
    case ZYDIS_MNEMONIC_VMOVDQA32: case ZYDIS_MNEMONIC_VMOVDQA64: case ZYDIS_MNEMONIC_VMOVDQU8:
    case ZYDIS_MNEMONIC_VMOVDQU16: case ZYDIS_MNEMONIC_VMOVDQU32: case ZYDIS_MNEMONIC_VMOVDQU64:
        // clang-format on
        return is_vector(to) && is_vector(from) ? TRAIT_VECTOR_MOVE : 0;
    default:
        return 0;
    }
}

/* The operand-size prefix shortens a 32-bit immediate, which a predecoder does not expect. */
static bool has_length_prefix(const struct x86_decoding *x86)
{
    if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_MOV && !x86->core->length_prefix_stalls_moves)
        return false;
    return x86->decoded.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE &&
           x86->decoded.raw.imm[0].size == 16;
}

/* The decoders are chosen by the opcode alone, which these share with forms of several slots. */
static bool needs_first_decoder(const struct x86_decoding *x86)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    return category == ZYDIS_CATEGORY_SETCC || category == ZYDIS_CATEGORY_CMOV ||
           category == ZYDIS_CATEGORY_BITBYTE || x86->decoded.mnemonic == ZYDIS_MNEMONIC_BSWAP;
}

/* A core may guess that such an address lies in its base's page, and look that up early. */
static unsigned pointer_traits(const struct x86_decoding *x86)
{
    enum { NEAR = 2048 };
    const ZydisDecodedOperand *memory = visible_memory(x86);
    if (x86->decoded.mnemonic != ZYDIS_MNEMONIC_MOV || !memory || !is_whole_general(x86->operands))
        return 0;
    bool is_near =
        memory->mem.index == ZYDIS_REGISTER_NONE && (uint64_t)memory->mem.disp.value < NEAR;
    return TRAIT_POINTER_LOAD | (is_near ? TRAIT_NEAR_BASE : 0);
}

void x86_decoding_add_traits(struct x86_decoding *x86)
{
    struct kernel_instruction *instruction = x86->instruction;
    fuse(x86);
    instruction->traits |= move_trait(x86) | pointer_traits(x86);
    if (needs_first_decoder(x86))
        instruction->traits |= TRAIT_FIRST_DECODER;
    if (is_unlaminated(x86))
        instruction->traits |= TRAIT_UNLAMINATED;
    if (has_length_prefix(x86))
        instruction->traits |= TRAIT_LENGTH_PREFIX;
    if (x86->decoded.raw.imm[0].size == 64)
        instruction->traits |= TRAIT_WIDE_CONSTANT;
}
