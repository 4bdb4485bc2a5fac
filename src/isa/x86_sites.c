#include "isa/x86_sites.h"

#include "stream/trace.h"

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

bool x86_accesses_memory(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && !names_memory_without_access(decoded);
}

/* Zydis also marks as read what a masked store leaves alone, and the area of an xsave. */
bool x86_loads_from(const struct x86_instruction *instruction, const ZydisDecodedOperand *memory)
{
    return memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
           (!(memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
            x86_activity(instruction).kind == X86_FIXED);
}

/* It does not if a result lane may depend on another lane of memory; those are the forms that the
 * manual gives no fault suppression. */
bool x86_loads_by_lane(const ZydisDecodedInstruction *decoded)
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

static bool stores_non_temporally(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_MOVDIRI:
    case ZYDIS_MNEMONIC_MOVDIR64B:
    case ZYDIS_MNEMONIC_CLZERO:
        return true;
    default:
        return false;
    }
}

static enum x86_site_form form_without_units(const struct x86_instruction *instruction)
{
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER ? X86_SITE_BIT_STRING
                                                                            : X86_SITE_PLAIN;
    case ZYDIS_MNEMONIC_XLAT:
        return X86_SITE_TABLE;
    case ZYDIS_MNEMONIC_TILELOADD:
    case ZYDIS_MNEMONIC_TILELOADDT1:
    case ZYDIS_MNEMONIC_TILESTORED:
        return X86_SITE_ROWS;
    default:
        return X86_SITE_PLAIN;
    }
}

static enum x86_site_form form_of(const struct x86_instruction *instruction,
                                  const ZydisDecodedOperand *memory, bool is_store)
{
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    switch (x86_activity(instruction).kind) {
    case X86_FIXED:
        return form_without_units(instruction);
    case X86_REPEATED:
        return X86_SITE_REPEATED;
    case X86_SAVED_STATE:
        return X86_SITE_SAVED_STATE;
    default:
        break;
    }
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        return X86_SITE_GATHER;
    if (category == ZYDIS_CATEGORY_COMPRESS || category == ZYDIS_CATEGORY_EXPAND)
        return X86_SITE_PACKED;
    return is_store || x86_loads_by_lane(&instruction->decoded) ? X86_SITE_MASKED : X86_SITE_PLAIN;
}

/* Zydis names the stack pointer as it is before a push, and before a pop to memory. */
static int64_t stack_adjustment(const ZydisDecodedInstruction *decoded,
                                const ZydisDecodedOperand *memory, bool is_store)
{
    if (!is_store ||
        (memory->mem.base != ZYDIS_REGISTER_RSP && memory->mem.base != ZYDIS_REGISTER_ESP))
        return 0;
    if (memory->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        return -(memory->size / 8);
    return decoded->mnemonic == ZYDIS_MNEMONIC_POP ? memory->size / 8 : 0;
}

static struct x86_site site_of(const struct x86_instruction *instruction,
                               const ZydisDecodedOperand *memory, bool is_store)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    struct x86_site site = {
        .form = form_of(instruction, memory, is_store),
        .base = memory->mem.base,
        .index = memory->mem.index,
        .displacement = memory->mem.disp.value + stack_adjustment(decoded, memory, is_store),
        .bytes = memory->size / 8,
        .scale = memory->mem.scale ? memory->mem.scale : 1,
        /* The prefix does not apply to the stack's own accesses. */
        .is_32_bit = decoded->address_width == 32 &&
                     ZydisRegisterGetClass(memory->mem.base) != ZYDIS_REGCLASS_GPR64,
        .uses_fs = memory->mem.segment == ZYDIS_REGISTER_FS,
        .is_store = is_store,
        .is_on_stack =
            memory->mem.base == ZYDIS_REGISTER_RSP || decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE,
        .is_non_temporal = is_store && stores_non_temporally(decoded->mnemonic)};
    if (site.form == X86_SITE_GATHER)
        site.index_bytes = decoded->opcode & 1 ? 8 : 4;
    if (site.form == X86_SITE_BIT_STRING)
        site.bit = instruction->operands[1].reg.value;
    if (site.form == X86_SITE_ROWS)
        site.bytes = X86_TILE_ROW_BITS / 8;
    return site;
}

static struct x86_site frame_site(ZydisRegister base, unsigned slot, uint16_t bytes, bool is_store)
{
    return (struct x86_site){.base = base,
                             .displacement = -(int64_t)slot * bytes,
                             .bytes = bytes,
                             .scale = 1,
                             .is_store = is_store,
                             .is_on_stack = true};
}

/* It pushes rbp. At a nesting level above 0 it also copies the outer frame pointers, and then
 * pushes its own. */
static size_t sites_of_enter(const ZydisDecodedInstruction *decoded, struct x86_site *sites)
{
    unsigned level = decoded->raw.imm[1].value.u % 32;
    uint16_t bytes = decoded->operand_width / 8;
    size_t count = 0;
    for (unsigned slot = 1; slot < level; slot++)
        sites[count++] = frame_site(ZYDIS_REGISTER_RBP, slot, bytes, false);
    for (unsigned slot = 1; slot <= level + 1; slot++)
        sites[count++] = frame_site(ZYDIS_REGISTER_RSP, slot, bytes, true);
    return count;
}

static struct x86_site site_of_clzero(const ZydisDecodedInstruction *decoded)
{
    return (struct x86_site){.form = X86_SITE_LINE,
                             .base = ZYDIS_REGISTER_RAX,
                             .bytes = 64,
                             .scale = 1,
                             .is_32_bit = decoded->address_width == 32,
                             .uses_fs = decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS,
                             .is_store = true,
                             .is_non_temporal = true};
}

size_t x86_sites(const struct x86_instruction *instruction, struct x86_site sites[X86_MAX_SITES])
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *operands = instruction->operands;
    size_t count = 0;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ENTER)
        return sites_of_enter(decoded, sites);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_CLZERO)
        sites[count++] = site_of_clzero(decoded);
    for (int i = 0; i < decoded->operand_count; i++)
        if (x86_accesses_memory(decoded, &operands[i]) && x86_loads_from(instruction, &operands[i]))
            sites[count++] = site_of(instruction, &operands[i], false);
    for (int i = 0; i < decoded->operand_count; i++)
        if (x86_accesses_memory(decoded, &operands[i]) &&
            operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            sites[count++] = site_of(instruction, &operands[i], true);
    return count;
}

uint32_t x86_shape_flags(const struct x86_site *site)
{
    return (site->is_store ? SHAPE_STORE : 0) | (site->is_non_temporal ? SHAPE_NON_TEMPORAL : 0) |
           (site->is_on_stack ? SHAPE_STACK : 0) |
           (site->form == X86_SITE_GATHER ? SHAPE_LANE : 0) |
           (site->form == X86_SITE_MASKED || site->form == X86_SITE_PACKED ? SHAPE_MASKED : 0);
}
