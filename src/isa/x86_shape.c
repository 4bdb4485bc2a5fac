#include "isa/x86_shape.h"

ZyanStatus x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->decoded,
                                  instruction->operands);
}

enum isa_flow x86_flow(const struct x86_instruction *instruction)
{
    bool has_fixed_target = instruction->decoded.raw.imm[0].is_relative;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return has_fixed_target ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return has_fixed_target ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_UIRET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_SYSTEM;
    default:
        /* Not by category: Zydis files xend and xabort under branches. */
        return has_fixed_target ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static struct x86_activity vector_mask(const ZydisDecodedOperand *mask, unsigned lane_bytes)
{
    unsigned bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, mask->reg.value);
    return (struct x86_activity){.kind = X86_VECTOR_MASK,
                                 .mask = mask->reg.value,
                                 .lanes = bits / 8 / lane_bytes,
                                 .lane_bytes = lane_bytes};
}

/* Opcode bit 0 selects 64-bit indices and W 64-bit data. The wider of the two fills the vector. */
static struct x86_activity gather_or_scatter(const struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    bool is_evex = decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    bool has_wide_data = is_evex ? decoded->raw.evex.W : decoded->raw.vex.W;
    bool has_wide_index = decoded->opcode & 1;
    struct x86_activity activity = {.kind = X86_OPMASK, .mask = decoded->avx.mask.reg};
    if (!is_evex)
        activity = vector_mask(&instruction->operands[2], has_wide_data ? 8 : 4);
    activity.lanes = decoded->avx.vector_length / (has_wide_data || has_wide_index ? 64 : 32);
    activity.clears_mask = true;
    return activity;
}

static unsigned opmask_lanes(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    bool writes_mask = operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       ZydisRegisterGetClass(operands[0].reg.value) == ZYDIS_REGCLASS_MASK;
    unsigned lanes = operands[writes_mask ? 2 : 0].element_count;
    return lanes ? lanes : 1;
}

struct x86_activity x86_activity(const struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operands = instruction->operands;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        return vector_mask(&operands[1], 1);
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        return vector_mask(&operands[1], 4);
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return vector_mask(&operands[1], 8);
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
    case ZYDIS_MNEMONIC_XSAVES:
    case ZYDIS_MNEMONIC_XSAVES64:
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
    case ZYDIS_MNEMONIC_XRSTORS:
    case ZYDIS_MNEMONIC_XRSTORS64:
        return (struct x86_activity){.kind = X86_SAVED_STATE};
    default:
        break;
    }
    ZydisInstructionCategory category = decoded->meta.category;
    if (category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_IOSTRINGOP) {
        bool repeats = decoded->attributes &
                       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
        return (struct x86_activity){.kind = repeats ? X86_REPEATED : X86_FIXED};
    }
    if (decoded->meta.isa_ext == ZYDIS_ISA_EXT_AVX2GATHER ||
        decoded->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E12)
        return gather_or_scatter(instruction);
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && decoded->raw.evex.aaa)
        return (struct x86_activity){
            .kind = X86_OPMASK, .mask = decoded->avx.mask.reg, .lanes = opmask_lanes(instruction)};
    return (struct x86_activity){.kind = X86_FIXED};
}
