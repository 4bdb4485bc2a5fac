/*
 * Generates the function that runs a kernel:
 *
 *             save registers; set the vector and mask registers
 *     outer:  lfence; set the integer registers; counter = trips
 *     inner:  the body, `copies` times; dec counter; jnz inner
 *             dec repeats; jnz outer
 *             restore registers; ret
 */
#include "throughput/measure/rig.h"

#include <string.h>

struct emitter {
    const struct rig *rig;
    const struct rig_layout *layout;
    struct rig_code *code;
};

static const ZydisRegister saved[] = {ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_R12,
                                      ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15};

/* Pointers start at different places in a page, so that they use different sets of the cache. */
uint32_t rig_region_pointer(const struct rig_layout *layout, int region)
{
    enum { STAGGER = 11 * 64, PAGE = 4096 };
    return layout->buffer +
           (uint32_t)(region * RIG_REGION_BYTES + RIG_REGION_BYTES / 2 + region * STAGGER % PAGE);
}

static void put(struct emitter *emitter, const void *bytes, size_t size)
{
    uint8_t *room = array_extend(&emitter->code->bytes, size);
    if (room)
        memcpy(room, bytes, size);
    emitter->code->failed |= !room;
}

static ZydisEncoderOperand reg(unsigned value)
{
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = value};
}

static ZydisEncoderOperand control(const struct emitter *emitter, size_t offset, uint16_t size)
{
    return (ZydisEncoderOperand){
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.displacement = (int64_t)(emitter->layout->control + offset), .size = size}};
}

#define CONTROL(field, size) control(emitter, offsetof(struct rig_control, field), size)

static void emit_all(struct emitter *emitter, ZydisMnemonic mnemonic,
                     const ZydisEncoderOperand *operands, size_t count)
{
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = mnemonic,
                                   .operand_count = (uint8_t)count};
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize size = sizeof bytes;
    memcpy(request.operands, operands, count * sizeof *operands);
    if (ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes, &size)))
        put(emitter, bytes, size);
    else
        emitter->code->failed = true;
}

#define EMIT(mnemonic, ...)                                                                        \
    emit_all(emitter, ZYDIS_MNEMONIC_##mnemonic, (ZydisEncoderOperand[]){__VA_ARGS__},             \
             LENGTH_OF(((ZydisEncoderOperand[]){__VA_ARGS__})))
#define EMIT_BARE(mnemonic)                                                                        \
    emit_all(emitter, ZYDIS_MNEMONIC_##mnemonic, &(ZydisEncoderOperand){0}, 0)

static void count_down(struct emitter *emitter, ZydisEncoderOperand counter, size_t target)
{
    EMIT(DEC, counter);
    int32_t distance = (int32_t)(target - emitter->code->bytes.count) - 2;
    if (distance >= INT8_MIN) {
        put(emitter, (uint8_t[]){0x75, (uint8_t)distance}, 2); /* jnz */
        return;
    }
    distance -= 4;
    put(emitter, (uint8_t[]){0x0f, 0x85}, 2);
    put(emitter, &distance, sizeof distance);
}

static void set_vectors(struct emitter *emitter)
{
    const struct rig *rig = emitter->rig;
    for (unsigned at = 0; at < (rig->uses_evex ? 32U : 16U); at++)
        if (rig->uses_evex)
            EMIT(VMOVUPS, reg(ZYDIS_REGISTER_ZMM0 + at), reg(ZYDIS_REGISTER_K0),
                 CONTROL(vector, 64));
        else if (rig->uses_vex)
            EMIT(VMOVUPS, reg(ZYDIS_REGISTER_YMM0 + at), CONTROL(vector, 32));
        else
            EMIT(MOVUPS, reg(ZYDIS_REGISTER_XMM0 + at), CONTROL(vector, 16));
    for (unsigned mask = ZYDIS_REGISTER_K0; rig->uses_evex && mask <= ZYDIS_REGISTER_K7; mask++)
        EMIT(KXNORQ, reg(mask), reg(mask), reg(mask));
}

static ZydisEncoderOperand set_integers(struct emitter *emitter)
{
    const struct rig *rig = emitter->rig;
    ZydisEncoderOperand counter =
        rig->counter < 0 ? CONTROL(counter, 4) : reg(ZYDIS_REGISTER_EAX + rig->counter);
    EMIT(MOV, reg(ZYDIS_REGISTER_EAX), CONTROL(trips, 4));
    EMIT(MOV, counter, reg(ZYDIS_REGISTER_EAX));
    for (int at = 0; at < RIG_REGISTERS; at++) {
        ZydisEncoderOperand value = {.type = ZYDIS_OPERAND_TYPE_IMMEDIATE,
                                     .imm.s = rig->values[at]};
        if (rig->regions[at] >= 0)
            value.imm.s = rig_region_pointer(emitter->layout, rig->regions[at]);
        if (at != rig->counter)
            EMIT(MOV, reg(ZYDIS_REGISTER_EAX + at), value);
    }
    return counter;
}

/* A branch leads to the next instruction, whichever way it goes. */
static void put_instruction(struct emitter *emitter, const struct rig_instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    memcpy(bytes, instruction->bytes, sizeof bytes);
    if (info->raw.imm[0].is_relative) {
        memset(bytes + info->raw.imm[0].offset, 0, info->raw.imm[0].size / 8);
        bytes[info->raw.imm[0].offset - 1] ^= instruction->is_reversed;
    } else if (instruction->region >= 0) {
        uint32_t value = rig_region_pointer(emitter->layout, instruction->region) +
                         (uint32_t)instruction->offset;
        if (info->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
            value -= emitter->layout->code + (uint32_t)emitter->code->bytes.count + info->length;
        memcpy(bytes + info->raw.disp.offset, &value, sizeof value);
    }
    put(emitter, bytes, info->length);
}

static void put_loops(struct emitter *emitter)
{
    struct rig_code *code = emitter->code;
    size_t outer = code->bytes.count;
    EMIT_BARE(LFENCE);
    ZydisEncoderOperand counter = set_integers(emitter);
    while (code->bytes.count % 64 && !code->failed)
        EMIT_BARE(NOP);
    code->body_start = code->bytes.count;
    for (unsigned copy = 0; copy < emitter->rig->copies; copy++)
        ARRAY_EACH (instruction, &emitter->rig->body)
            put_instruction(emitter, instruction);
    code->body_size = code->bytes.count - code->body_start;
    count_down(emitter, counter, code->body_start);
    count_down(emitter, CONTROL(repeats, 4), outer);
}

void rig_generate(const struct rig *rig, const struct rig_layout *layout, struct rig_code *code)
{
    struct emitter *emitter = &(struct emitter){rig, layout, code};
    for (size_t at = 0; at < LENGTH_OF(saved); at++)
        EMIT(PUSH, reg(saved[at]));
    EMIT(MOV, CONTROL(stack, 8), reg(ZYDIS_REGISTER_RSP));
    set_vectors(emitter);
    put_loops(emitter);
    EMIT(MOV, reg(ZYDIS_REGISTER_RSP), CONTROL(stack, 8));
    for (size_t at = LENGTH_OF(saved); at--;)
        EMIT(POP, reg(saved[at]));
    if (rig->uses_vex)
        EMIT_BARE(VZEROUPPER);
    EMIT_BARE(RET);
}
