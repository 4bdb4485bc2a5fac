/* The arithmetic of an x86-64 instruction: which kind, on how many lanes, how many operations. */
#include "isa/x86_facts.h"
#include "isa/x86_operations.h"

bool x86_is_zeroing(const struct x86_instruction *instruction)
{
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VPXORD:
    case ZYDIS_MNEMONIC_VPXORQ:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD:
        break;
    default:
        return false;
    }
    const ZydisDecodedOperand *last =
        &instruction->operands[instruction->decoded.operand_count_visible - 1];
    return last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[0].reg.value == last[-1].reg.value && x86_activity(instruction).kind == X86_FIXED;
}

/* Operands, not raw fields: the 1 of `shl $1` is not encoded, and XOP keeps a register there. */
static bool has_immediate(const struct x86_instruction *instruction)
{
    for (int i = 0; i < instruction->decoded.operand_count; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return true;
    return false;
}

static bool is_general_operation(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_LZCNT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_TBM:
        return true;
    case ZYDIS_CATEGORY_LOGICAL:
        return decoded->mnemonic != ZYDIS_MNEMONIC_XTEST;
    case ZYDIS_CATEGORY_STRINGOP: /* cmps and scas, the two that set flags */
        return decoded->cpu_flags->modified != 0;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_LEA ||
               decoded->mnemonic == ZYDIS_MNEMONIC_POPCNT ||
               decoded->mnemonic == ZYDIS_MNEMONIC_CRC32;
    }
}

static unsigned general_inputs(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperandMem *address = &instruction->operands[1].mem;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        return address->base && address->index ? 2 : 1;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_NOT:
    case ZYDIS_MNEMONIC_BSF:
    case ZYDIS_MNEMONIC_BSR:
    case ZYDIS_MNEMONIC_LZCNT:
    case ZYDIS_MNEMONIC_TZCNT:
    case ZYDIS_MNEMONIC_POPCNT:
    case ZYDIS_MNEMONIC_BLSI:
    case ZYDIS_MNEMONIC_BLSR:
    case ZYDIS_MNEMONIC_BLSMSK:
        return 1;
    case ZYDIS_MNEMONIC_SHLD:
    case ZYDIS_MNEMONIC_SHRD:
        return 2;
    default:
        break;
    }
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    bool is_unary = category == ZYDIS_CATEGORY_SETCC || category == ZYDIS_CATEGORY_TBM;
    return is_unary || has_immediate(instruction) ? 1 : 2;
}

static struct work general_work(const struct x86_instruction *instruction)
{
    if (!is_general_operation(&instruction->decoded))
        return (struct work){.kind = WORK_NONE};
    bool repeats = x86_activity(instruction).kind == X86_REPEATED;
    return (struct work){.kind = WORK_INTEGER,
                         .lanes = 1,
                         .lane_bits = instruction->operands[0].size,
                         .inputs = general_inputs(instruction),
                         .operations = repeats ? per_unit(1) : per_execution(1)};
}

static unsigned vector_bits(const struct x86_instruction *instruction, unsigned traits)
{
    if (traits & X86_TILE)
        return X86_TILE_ROWS * X86_TILE_ROW_BITS;
    if (instruction->decoded.avx.vector_length)
        return instruction->decoded.avx.vector_length;
    /* cvtpd2pi reads 128 bits of memory and names no xmm register. */
    bool is_wide =
        x86_has_register(instruction, ZYDIS_REGCLASS_XMM) || instruction->operands[1].size == 128;
    return is_wide && !(traits & X86_LOW_HALF) ? 128 : 64;
}

static enum precision precision_of(struct x86_operation operation)
{
    if (operation.traits & X86_BFLOAT16_PAIRS)
        return PRECISION_BFLOAT16;
    if (operation.traits & X86_HALF_PAIRS || operation.lane_bits == 16)
        return PRECISION_HALF;
    if (operation.lane_bits == 32)
        return PRECISION_SINGLE;
    return operation.lane_bits == 64 ? PRECISION_DOUBLE : PRECISION_EXTENDED;
}

/* In each 128 bits, bits 4 and up of the immediate choose the products, which are then summed. */
static void count_dot_product(const struct x86_instruction *instruction, struct work *work)
{
    unsigned group_lanes = 128 / work->lane_bits, groups = work->lanes / group_lanes;
    unsigned chosen = instruction->decoded.raw.imm[0].value.u >> 4 & ((1U << group_lanes) - 1);
    unsigned products = __builtin_popcount(chosen);
    work->active_lanes = per_execution(groups * products);
    work->operations = per_execution(products ? groups * (2 * products - 1) : 0);
}

static void apply_immediate(const struct x86_instruction *instruction, struct work *work)
{
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_DPPS:
    case ZYDIS_MNEMONIC_DPPD:
    case ZYDIS_MNEMONIC_VDPPS:
    case ZYDIS_MNEMONIC_VDPPD:
        count_dot_product(instruction, work);
        break;
    case ZYDIS_MNEMONIC_PCMPESTRI:
    case ZYDIS_MNEMONIC_PCMPESTRM:
    case ZYDIS_MNEMONIC_PCMPISTRI:
    case ZYDIS_MNEMONIC_PCMPISTRM:
    case ZYDIS_MNEMONIC_VPCMPESTRI:
    case ZYDIS_MNEMONIC_VPCMPESTRM:
    case ZYDIS_MNEMONIC_VPCMPISTRI:
    case ZYDIS_MNEMONIC_VPCMPISTRM:
        if (instruction->decoded.raw.imm[0].value.u & 1) { /* words, not bytes */
            work->lanes = 8;
            work->lane_bits = 16;
            work->operations = work->active_lanes = per_execution(8);
        }
        break;
    default:
        break;
    }
}

static struct work listed_work(const struct x86_instruction *instruction,
                               struct x86_operation operation)
{
    unsigned traits = operation.traits;
    bool is_unary = traits & X86_UNARY || (traits & X86_SHIFT && has_immediate(instruction));
    struct work work = {
        .kind = operation.kind,
        .precision = precision_of(operation),
        .lanes = traits & X86_SCALAR ? 1 : vector_bits(instruction, traits) / operation.lane_bits,
        .lane_bits = operation.lane_bits,
        .inputs = is_unary ? 1 : 2,
    };
    if (work.lanes > 1)
        work.layout = traits & X86_TILE ? LAYOUT_TILE : LAYOUT_VECTOR;
    bool is_masked = x86_activity(instruction).kind == X86_OPMASK;
    work.active_lanes = is_masked ? per_unit(1) : per_execution(work.lanes);
    work.operations = amount_times(work.active_lanes, operation.per_lane);
    apply_immediate(instruction, &work);
    return work;
}

struct work x86_work(const struct x86_instruction *instruction)
{
    if (x86_is_zeroing(instruction))
        return (struct work){.kind = WORK_NONE};
    struct x86_operation operation = x86_operation(instruction);
    return operation.lane_bits ? listed_work(instruction, operation) : general_work(instruction);
}
