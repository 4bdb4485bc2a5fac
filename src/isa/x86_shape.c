#include "isa/x86_shape.h"

/* Zydis accepts the first Xeon Phi's own instructions even when not asked to. They fault on every
 * x86-64 processor. */
static bool is_knights_corner(const ZydisDecodedInstruction *decoded)
{
    ZydisISAExt extension = decoded->meta.isa_ext;
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX || extension == ZYDIS_ISA_EXT_KNC ||
           extension == ZYDIS_ISA_EXT_KNCE || extension == ZYDIS_ISA_EXT_KNCV;
}

ZyanStatus x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    if (size == 0)
        return ZYDIS_STATUS_NO_MORE_DATA;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZYAN_CHECK(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, decoded));
    if (is_knights_corner(decoded))
        return ZYDIS_STATUS_DECODING_ERROR;
    for (int i = decoded->operand_count; i < ZYDIS_MAX_OPERAND_COUNT; i++)
        instruction->operands[i] = (ZydisDecodedOperand){.type = ZYDIS_OPERAND_TYPE_UNUSED};
    return ZydisDecoderDecodeOperands(&decoder, &context, decoded, instruction->operands,
                                      decoded->operand_count);
}

bool x86_outline(const uint8_t *bytes, size_t size, uint8_t *length, enum isa_flow *flow)
{
    ZydisDecoder decoder;
    struct x86_instruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction.decoded)))
        return false;
    *length = instruction.decoded.length;
    *flow = x86_flow(&instruction);
    return true;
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

static bool is_evex_scalar(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.isa_set) {
    case ZYDIS_ISA_SET_AVX512F_SCALAR:
    case ZYDIS_ISA_SET_AVX512DQ_SCALAR:
    case ZYDIS_ISA_SET_AVX512ER_SCALAR:
    case ZYDIS_ISA_SET_AVX512_4FMAPS_SCALAR:
    case ZYDIS_ISA_SET_AVX512_FP16_SCALAR:
        return true;
    default:
        return false;
    }
}

/* The operands of a masked instruction are the destination, the mask and then the sources. */
static unsigned opmask_lanes(const struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *destination = &instruction->operands[0];
    const ZydisDecodedOperand *source = &instruction->operands[2];
    unsigned vector_bits = decoded->avx.vector_length;
    if (is_evex_scalar(decoded))
        return 1;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_VPSHUFBITQMB)
        return vector_bits / 8;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_VCVTNE2PS2BF16)
        return vector_bits / 16;
    /* A compare writes a bit for each source lane, and a narrowing fills part of a register. */
    bool may_narrow = decoded->meta.category == ZYDIS_CATEGORY_CONVERT ||
                      decoded->meta.category == ZYDIS_CATEGORY_DATAXFER;
    if (destination->element_size == 1 ||
        (may_narrow && source->element_size > destination->element_size))
        return vector_bits / source->element_size;
    return destination->element_count;
}

/* Processors take either prefix on any string instruction, whatever the manual lists. */
static bool has_repeat_prefix(const ZydisDecodedInstruction *decoded)
{
    for (int i = 0; i < decoded->raw.prefix_count; i++)
        if (decoded->raw.prefixes[i].value == 0xf2 || decoded->raw.prefixes[i].value == 0xf3)
            return true;
    return false;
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
    if (category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_IOSTRINGOP)
        return (struct x86_activity){.kind = has_repeat_prefix(decoded) ? X86_REPEATED : X86_FIXED};
    if (decoded->meta.isa_ext == ZYDIS_ISA_EXT_AVX2GATHER ||
        decoded->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E12)
        return gather_or_scatter(instruction);
    bool is_prefetch = decoded->meta.exception_class == ZYDIS_EXCEPTION_CLASS_E12NP;
    if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && decoded->raw.evex.aaa &&
        !is_prefetch)
        return (struct x86_activity){
            .kind = X86_OPMASK, .mask = decoded->avx.mask.reg, .lanes = opmask_lanes(instruction)};
    return (struct x86_activity){.kind = X86_FIXED};
}
