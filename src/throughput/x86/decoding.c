#include "throughput/x86/decoding.h"

#include "throughput/model/x86_forms.h"

#include <stdio.h>

unsigned x86_decoding_register(const struct x86_decoding *x86, ZydisRegister name)
{
    unsigned id = (uint8_t)ZydisRegisterGetId(name);
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8: /* Zydis counts al, cl, dl, bl, ah, ch, dh, bh, spl, ... */
        return KERNEL_X86_GENERAL + (id < 4 ? id : id - 4);
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return KERNEL_X86_GENERAL + id;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return KERNEL_X86_VECTOR + id;
    case ZYDIS_REGCLASS_MASK:
        return KERNEL_X86_MASK + id;
    case ZYDIS_REGCLASS_MMX:
        return KERNEL_X86_MMX + id;
    case ZYDIS_REGCLASS_X87:
        return KERNEL_X86_X87 + (x86->kernel->x86.x87_top + id) % 8;
    case ZYDIS_REGCLASS_TMM:
        return KERNEL_X86_TILE + id;
    default:
        return KERNEL_NO_REGISTER;
    }
}

void kernel_register_name_x86(unsigned number, char name[KERNEL_REGISTER_NAME_SIZE])
{
    static const struct {
        unsigned first;
        const char *prefix;
    } files[] = {{KERNEL_X86_TILE, "tmm"},
                 {KERNEL_X86_X87, "fp"},
                 {KERNEL_X86_MMX, "mm"},
                 {KERNEL_X86_MASK, "k"},
                 {KERNEL_X86_VECTOR, "xmm"}};
    static const char *const flags[] = {"carry", "flags"};
    if (number < KERNEL_X86_VECTOR) {
        snprintf(name, KERNEL_REGISTER_NAME_SIZE, "%s",
                 ZydisRegisterGetString(ZYDIS_REGISTER_RAX + number - KERNEL_X86_GENERAL));
    } else if (number >= KERNEL_X86_CARRY) {
        snprintf(name, KERNEL_REGISTER_NAME_SIZE, "%s",
                 flags[(number - KERNEL_X86_CARRY) % LENGTH_OF(flags)]);
    } else {
        size_t i = 0;
        while (number < files[i].first)
            i++;
        snprintf(name, KERNEL_REGISTER_NAME_SIZE, "%s%u", files[i].prefix, number - files[i].first);
    }
}

static enum isa_flow flow_of(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return is_direct ? FLOW_BRANCH : FLOW_NEXT; /* not xend */
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
        return FLOW_SYSTEM;
    default:
        return FLOW_NEXT;
    }
}

bool kernel_decode_x86(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                       size_t size, struct kernel_instruction *instruction)
{
    struct x86_decoding x86;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &x86.decoded, x86.operands)))
        return false;
    x86.core = &uarch->parameters;
    x86.kernel = kernel;
    x86.instruction = instruction;

    instruction->length = x86.decoded.length;
    instruction->opcode_offset = x86.decoded.raw.prefix_count;
    instruction->flow = flow_of(&x86.decoded);
    if (x86.decoded.raw.imm[0].is_relative)
        instruction->target =
            instruction->address + instruction->length + x86.decoded.raw.imm[0].value.u;
    if (!uarch_x86_cost(uarch, &x86.decoded, x86.operands, &instruction->cost, instruction->key))
        instruction->traits |= TRAIT_UNKNOWN;
    x86_decoding_add_operands(&x86);
    x86_decoding_add_sums(&x86);
    x86_decoding_add_traits(&x86);
    return true;
}
