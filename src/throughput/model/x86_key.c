/* Names the form of a decoded instruction. The generator of the tables uses this file too. */
#include "throughput/model/x86_forms.h"

static char *append(char *end, const char *text)
{
    while (*text)
        *end++ = *text++;
    return end;
}

static char *append_number(char *end, unsigned number)
{
    if (number >= 10)
        end = append_number(end, number / 10);
    *end++ = (char)('0' + number % 10);
    return end;
}

static const char *register_kind(ZydisRegister reg)
{
    static const char *const kinds[ZYDIS_REGCLASS_MAX_VALUE + 1] = {
        [ZYDIS_REGCLASS_GPR8] = "r8",      [ZYDIS_REGCLASS_GPR16] = "r16",
        [ZYDIS_REGCLASS_GPR32] = "r32",    [ZYDIS_REGCLASS_GPR64] = "r64",
        [ZYDIS_REGCLASS_X87] = "st",       [ZYDIS_REGCLASS_MMX] = "mm",
        [ZYDIS_REGCLASS_XMM] = "xmm",      [ZYDIS_REGCLASS_YMM] = "ymm",
        [ZYDIS_REGCLASS_ZMM] = "zmm",      [ZYDIS_REGCLASS_TMM] = "tmm",
        [ZYDIS_REGCLASS_SEGMENT] = "sreg", [ZYDIS_REGCLASS_CONTROL] = "cr",
        [ZYDIS_REGCLASS_DEBUG] = "dr",     [ZYDIS_REGCLASS_MASK] = "k",
        [ZYDIS_REGCLASS_BOUND] = "bnd",
    };
    const char *kind = kinds[ZydisRegisterGetClass(reg)];
    return kind ? kind : "reg";
}

static char *append_address_shape(char *end, const ZydisDecodedOperandMem *address)
{
    if (address->base == ZYDIS_REGISTER_RIP || address->base == ZYDIS_REGISTER_EIP)
        return append(end, "rip");
    end = append(end, address->base ? "b" : "");
    end = append(end, !address->index ? "" : address->scale > 1 ? "is" : "i");
    return append(end, address->disp.has_displacement ? "d" : "");
}

static char *append_memory(char *end, const ZydisDecodedInstruction *instruction,
                           const ZydisDecodedOperand *operand)
{
    if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA)
        return append_address_shape(end, &operand->mem);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        end = append(end, "vm");
        *end++ = register_kind(operand->mem.index)[0];
        return end;
    }
    end = append(end, "m");
    return operand->size && operand->size <= 512 ? append_number(end, operand->size) : end;
}

static char *append_operand(char *end, const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operand)
{
    bool implied = operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT;
    switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
        if (implied && operand->reg.value == ZYDIS_REGISTER_CL)
            return append(end, "cl");
        return append(end, register_kind(operand->reg.value));
    case ZYDIS_OPERAND_TYPE_MEMORY:
        return append_memory(end, instruction, operand);
    default:
        return append(end, operand->imm.is_relative ? "rel" : implied ? "1" : "imm");
    }
}

#define WITH_VEX(name)                                                                             \
    case ZYDIS_MNEMONIC_##name:                                                                    \
    case ZYDIS_MNEMONIC_V##name:
#define EACH_LANE(name) WITH_VEX(name##B) WITH_VEX(name##W) WITH_VEX(name##D) WITH_VEX(name##Q)

/* Whether the result of equal sources does not depend on their value. */
static bool can_be_idiom(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
        // clang-format off
    case ZYDIS_MNEMONIC_XOR: case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_VPXORD: case ZYDIS_MNEMONIC_VPXORQ:
    case ZYDIS_MNEMONIC_VPANDND: case ZYDIS_MNEMONIC_VPANDNQ:
    WITH_VEX(XORPS) WITH_VEX(XORPD) WITH_VEX(PXOR)
    WITH_VEX(ANDNPS) WITH_VEX(ANDNPD) WITH_VEX(PANDN)
    EACH_LANE(PSUB) EACH_LANE(PCMPGT) EACH_LANE(PCMPEQ)
            // clang-format on
            return true;
    default:
        return false;
    }
}

static bool repeats_source(const ZydisDecodedInstruction *instruction,
                           const ZydisDecodedOperand *last)
{
    return can_be_idiom(instruction->mnemonic) && last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[0].reg.value == last[-1].reg.value &&
           instruction->avx.mask.reg <= ZYDIS_REGISTER_K0;
}

static const char *masking(const ZydisDecodedInstruction *instruction)
{
    if (instruction->avx.mask.reg <= ZYDIS_REGISTER_K0)
        return "";
    return instruction->raw.evex.z ? "{z}" : "{k}";
}

static char *append_operands(char *end, const ZydisDecodedInstruction *instruction,
                             const ZydisDecodedOperand *operands)
{
    unsigned count = instruction->operand_count_visible;
    for (unsigned i = 0; i < count; i++) {
        if (operands[i].encoding == ZYDIS_OPERAND_ENCODING_MASK)
            continue;
        *end++ = i ? ',' : ' ';
        if (i && i == count - 1 && repeats_source(instruction, &operands[i]))
            return append(end, "same");
        end = append_operand(end, instruction, &operands[i]);
        if (i == 0)
            end = append(end, masking(instruction));
    }
    return end;
}

size_t x86_form_key(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                    char key[UARCH_KEY_SIZE])
{
    char *end = key;
    if (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK)
        end = append(end, "lock ");
    if (instruction->attributes &
        (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        end = append(end, "rep ");
    end = append(end, ZydisMnemonicGetString(instruction->mnemonic));
    if (instruction->mnemonic != ZYDIS_MNEMONIC_NOP) /* whose operands are only padding */
        end = append_operands(end, instruction, operands);
    *end = '\0';
    return (size_t)(end - key);
}
