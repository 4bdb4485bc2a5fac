/* The generator of the tables uses this file too. */
#include "throughput/model/x86_access.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned vector_bits(const ZydisDecodedOperand *operand)
{
    bool is_vector = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                     operand->reg.value >= ZYDIS_REGISTER_ST0 &&
                     operand->reg.value <= ZYDIS_REGISTER_ZMM31;
    return is_vector ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) : 0;
}

/* Of the first operand that is an x87, MMX or vector register; 0 if there is none. */
static unsigned first_vector_bits(const ZydisDecodedInstruction *instruction,
                                  const ZydisDecodedOperand *operands)
{
    unsigned bits = 0;
    for (unsigned i = 0; i < instruction->operand_count && !bits; i++)
        bits = vector_bits(&operands[i]);
    return bits;
}

/* An odd opcode takes indices of 64 bits. The data or the indices may fill half a register. */
static unsigned element_count(const ZydisDecodedInstruction *instruction,
                              const ZydisDecodedOperand *memory, unsigned data_bits)
{
    unsigned indices = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, memory->mem.index) /
                       (instruction->opcode & 1 ? 64 : 32);
    unsigned elements = memory->size ? data_bits / memory->size : 0;
    return elements && elements < indices ? elements : indices;
}

static enum access_class class_of(unsigned memory_bits, unsigned register_bits)
{
    if (!register_bits)
        return ACCESS_INTEGER;
    return memory_bits <= 128 ? ACCESS_128 : memory_bits <= 256 ? ACCESS_256 : ACCESS_512;
}

struct x86_access x86_access_of(const ZydisDecodedInstruction *instruction,
                                const ZydisDecodedOperand *operands)
{
    struct x86_access access = {0};
    if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP)
        return access;
    for (const ZydisDecodedOperand *at = operands; at < operands + instruction->operand_count;
         at++) {
        if (at->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        unsigned bits = first_vector_bits(instruction, operands);
        unsigned count = at->mem.type == ZYDIS_MEMOP_TYPE_VSIB
                             ? element_count(instruction, at, bits)
                             : at->mem.type == ZYDIS_MEMOP_TYPE_MEM;
        bool writes = at->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        /* Zydis has a masked store read the lanes that it leaves alone. */
        bool reads = at->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !(writes && bits);
        access.loads += reads ? count : 0;
        access.stores += writes ? count : 0;
        access.kind = class_of(at->size, bits);
        access.unfused = bits && instruction->raw.imm[0].size;
    }
    return access;
}

static const char *find_memory(const char *key)
{
    for (const char *at = strchr(key, ' '); at && *at; at++)
        if ((at[0] == ' ' || at[0] == ',') && at[1] == 'm' && at[2] >= '0' && at[2] <= '9')
            return at + 1;
    return NULL;
}

static const char *guess_register(const char *key, unsigned long bits, unsigned guess)
{
    const char *widest = strstr(key, "zmm") ? "zmm" : strstr(key, "ymm") ? "ymm" : NULL;
    switch (guess) {
    case 0:
        return bits == 512 ? "zmm" : bits == 256 ? "ymm" : bits == 128 ? "xmm" : widest;
    case 1:
        return bits == 8 ? "r8" : bits == 16 ? "r16" : NULL;
    case 2:
        return bits < 128 && strstr(key, "mm") ? "xmm" : NULL;
    case 3:
        return bits == 64 ? "r64" : bits <= 32 ? "r32" : NULL;
    default:
        return strstr(key, "mm") ? "mm" : NULL;
    }
}

bool x86_register_twin(const char *key, unsigned guess, char twin[UARCH_KEY_SIZE])
{
    const char *memory = find_memory(key);
    if (!memory)
        return false;
    char *rest;
    const char *kind = guess_register(key, strtoul(memory + 1, &rest, 10), guess);
    if (kind)
        snprintf(twin, UARCH_KEY_SIZE, "%.*s%s%s", (int)(memory - key), key, kind, rest);
    return kind;
}
