/*
 * Encodes an x86 instruction again with other registers. For latency, the result and one source
 * swap two registers from copy to copy, which no core takes for an idiom. For throughput, results
 * go round a pool of registers that nothing else reads.
 */
#include "throughput/measure/benchmark.h"
#include "throughput/measure/rig.h"

#include <string.h>

/* Left out: registers that opcodes imply, rsp, r14 (the buffer), r15 (the counter), k1 (masks). */
static const struct pool {
    uint8_t result_count, results[12], sources[3];
} integers = {8, {3, 5, 6, 7, 8, 9, 10, 11}, {12, 13, 12}},
  vectors = {12, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, {13, 14, 15}},
  masks = {4, {2, 3, 4, 5}, {6, 7, 6}}, mmx = {6, {0, 1, 2, 3, 4, 5}, {6, 7, 6}};

static const struct pool *pool_of(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
        operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
        return NULL;
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    if (rig_register_number(operand->reg.value) >= 0)
        return &integers;
    if (class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM)
        return &vectors;
    return class == ZYDIS_REGCLASS_MASK ? &masks : class == ZYDIS_REGCLASS_MMX ? &mmx : NULL;
}

static ZydisRegister renamed(ZydisRegister old, unsigned number)
{
    enum { HIGH_BYTES = 4 }; /* ah to bh, which Zydis numbers after bl */
    ZydisRegisterClass class = ZydisRegisterGetClass(old);
    return ZydisRegisterEncode(
        class, number + (class == ZYDIS_REGCLASS_GPR8 && number >= 4 ? HIGH_BYTES : 0));
}

static bool is_written(const ZydisDecodedOperand *operand)
{
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static bool is_read(const ZydisDecodedOperand *operand)
{
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
}

/* The operand that takes the result of the copy before, or -1. */
static int chained_operand(const struct rig_instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    const struct pool *pool = is_written(operands) ? pool_of(operands) : NULL;
    for (int at = instruction->info.operand_count_visible - 1; pool && at > 0; at--)
        if ((pool_of(&operands[at]) == pool && is_read(&operands[at])) ||
            (instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA &&
             rig_register_number(operands[at].mem.base) >= 0))
            return at;
    return pool && is_read(operands) ? 0 : -1;
}

/* Whether copies wait for each other whatever their registers, as with `mul` and `adc`. */
static bool chains_itself(const struct rig_instruction *instruction)
{
    const ZydisAccessedFlags *flags = instruction->info.cpu_flags;
    for (unsigned at = 0; at < instruction->info.operand_count; at++) {
        const ZydisDecodedOperand *operand = &instruction->operands[at];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && !pool_of(operand) && is_read(operand) &&
            is_written(operand) && rig_register_number(operand->reg.value) >= 0)
            return true;
    }
    return flags && flags->tested & flags->modified;
}

static void rename_address(const struct rig_instruction *instruction, unsigned copy, int base,
                           ZydisEncoderOperand *operand)
{
    enum { SLOT = 64 };
    if (instruction->info.mnemonic != ZYDIS_MNEMONIC_LEA) {
        operand->mem.base = ZYDIS_REGISTER_R14;
        operand->mem.index = operand->mem.scale = 0;
        operand->mem.displacement = (int64_t)copy * SLOT;
        return;
    }
    if (rig_register_number(operand->mem.base) >= 0)
        operand->mem.base = renamed(operand->mem.base, base < 0 ? integers.sources[0] : base);
    if (operand->mem.index)
        operand->mem.index = renamed(operand->mem.index, integers.sources[1]);
}

static void rename_operands(const struct rig_instruction *instruction, int chained, unsigned copy,
                            ZydisEncoderRequest *request)
{
    unsigned results = 0, sources = 0;
    for (int at = 0; at < request->operand_count; at++) {
        const ZydisDecodedOperand *operand = &instruction->operands[at];
        const struct pool *pool = pool_of(operand);
        ZydisRegister *reg = &request->operands[at].reg.value;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            rename_address(instruction, copy, at == chained ? integers.results[!(copy % 2)] : -1,
                           &request->operands[at]);
        else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK && *reg != ZYDIS_REGISTER_K0)
            *reg = ZYDIS_REGISTER_K1;
        else if (pool && chained >= 0 && (at == 0 || at == chained))
            *reg = renamed(*reg, pool->results[chained && (copy + !!at) % 2]);
        else if (pool && is_written(operand))
            *reg = renamed(
                *reg, pool->results[(chained >= 0 ? 2 : copy + results++ * pool->result_count / 2) %
                                    pool->result_count]);
        else if (pool)
            *reg = renamed(*reg, pool->sources[sources++ % LENGTH_OF(pool->sources)]);
    }
}

static bool encode(const struct rig_instruction *instruction, int chained, unsigned copy,
                   struct benchmark_line *line)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    ZydisEncoderRequest request;
    ZydisDisassembledInstruction result;
    ZyanUSize length = sizeof line->bytes;
    if (ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
            info, instruction->operands, info->operand_count_visible, &request)))
        return false;
    rename_operands(instruction, chained, copy, &request);
    request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
    if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, line->bytes, &length)) ||
        ZYAN_FAILED(ZydisDisassembleIntel(request.machine_mode, 0, line->bytes, length, &result)))
        return false;
    line->length = (uint8_t)length;
    snprintf(line->text, sizeof line->text, "%s", result.text);
    return true;
}

static const char *hidden_access(const struct rig_instruction *instruction)
{
    for (unsigned at = instruction->info.operand_count_visible;
         at < instruction->info.operand_count; at++)
        if (instruction->operands[at].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return "has an implied address";
    return NULL;
}

const char *benchmark_make_x86(const struct kernel_instruction *source, enum overlay_field field,
                               struct benchmark *benchmark)
{
    struct rig_instruction instruction;
    if (!rig_decode(source, &instruction))
        return "is not x86";
    /* The short encodings for the accumulator have a twin that takes any register. */
    if (instruction.info.operand_count_visible == 2 && instruction.info.raw.imm[0].size &&
        instruction.operands->type == ZYDIS_OPERAND_TYPE_REGISTER)
        instruction.operands->visibility = ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    const char *reason = rig_refusal(&instruction) ?: hidden_access(&instruction);
    int chained = field == OVERLAY_LATENCY ? chained_operand(&instruction) : -1;
    if (reason)
        return reason;
    if (field == OVERLAY_LATENCY && chained < 0 && !chains_itself(&instruction))
        return "has no result in a register that it could read again";
    if (field == OVERLAY_THROUGHPUT && chains_itself(&instruction))
        return "always waits for the copy before";
    benchmark->uses_vex = instruction.info.encoding >= ZYDIS_INSTRUCTION_ENCODING_XOP;
    benchmark->uses_evex = instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    for (unsigned copy = 0; copy < BENCHMARK_COPIES; copy++)
        if (!encode(&instruction, chained, copy, &benchmark->lines[copy]))
            return "cannot be encoded with other registers";
    return NULL;
}
