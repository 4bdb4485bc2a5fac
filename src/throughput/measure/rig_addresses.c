/*
 * Guesses which registers are pointers when the loop is entered. Each register is followed through
 * copies and additions, twice round the loop, and one whose value becomes the base of an address is
 * a pointer. A wrong guess does no harm: the trial run checks every address.
 */
#include "throughput/measure/rig.h"

enum {
    FAR = RIG_REGION_BYTES / 4, /* a displacement this large is the address of an array */
    NEAR = 4096,                /* addresses this close are parts of one object */
    LINE = 64,
};

struct tracker {
    struct rig *rig;
    int origins[RIG_REGISTERS]; /* the register whose first value each derives from */
    unsigned written, loaded;   /* sets of registers */
};

static bool is_far(int64_t displacement)
{
    return displacement >= FAR || displacement <= -FAR;
}

static bool is_written(const struct tracker *tracker, int number)
{
    return number >= 0 && tracker->written >> number & 1;
}

static bool is_pointer(const struct tracker *tracker, int number)
{
    int origin = number < 0 ? -1 : tracker->origins[number];
    return origin >= 0 && tracker->rig->regions[origin] >= 0;
}

/* Compilers put an unscaled index and a pointer in either order, and it is the index that moves. */
static int pointer_in(const struct tracker *tracker, const ZydisDecodedOperandMem *address)
{
    int base = rig_register_number(address->base), index = rig_register_number(address->index);
    if (is_far(address->disp.value))
        return RIG_NO_REGISTER;
    if (index < 0 || address->scale > 1 || is_pointer(tracker, base))
        return base;
    bool is_swapped = is_written(tracker, base) && !is_written(tracker, index);
    return is_swapped || is_pointer(tracker, index) ? index : base;
}

static void mark_pointer(struct tracker *tracker, int number)
{
    int origin = number < 0 ? -1 : tracker->origins[number];
    if (origin >= 0 && tracker->rig->regions[origin] < 0)
        tracker->rig->regions[origin] = (int)tracker->rig->region_count++;
}

static int written_register(const ZydisDecodedOperand *operand)
{
    bool writes = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    return writes ? rig_register_number(operand->reg.value) : RIG_NO_REGISTER;
}

/* The register from which a result derives. */
static int source_of(const struct tracker *tracker, const struct rig_instruction *instruction,
                     const ZydisDecodedOperand *result)
{
    const ZydisDecodedOperand *second = &instruction->operands[1];
    int own = written_register(result), other = RIG_NO_REGISTER;
    if (instruction->info.operand_count_visible > 1 && second->type == ZYDIS_OPERAND_TYPE_REGISTER)
        other = rig_register_number(second->reg.value);
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        return other;
    case ZYDIS_MNEMONIC_LEA:
        return pointer_in(tracker, &second->mem);
    case ZYDIS_MNEMONIC_ADD:
        return tracker->origins[own] < 0 ? other : own;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return own;
    default:
        return own == RIG_RSP ? own : RIG_NO_REGISTER;
    }
}

static bool is_loaded(const struct tracker *tracker, ZydisRegister reg)
{
    int number = rig_register_number(reg);
    return number >= 0 && tracker->loaded >> number & 1;
}

static void follow_loaded(struct tracker *tracker, const struct rig_instruction *instruction)
{
    unsigned results = 0;
    bool has_data = false;
    for (unsigned at = 0; at < instruction->info.operand_count; at++) {
        const ZydisDecodedOperand *operand = &instruction->operands[at];
        int target = written_register(operand);
        results |= target < 0 || target == RIG_RSP ? 0 : 1U << target;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            has_data |= is_loaded(tracker, operand->reg.value);
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        bool is_access = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
        bool from_data =
            is_loaded(tracker, operand->mem.base) || is_loaded(tracker, operand->mem.index);
        tracker->rig->loads_addresses |= is_access && from_data;
        has_data |= is_access || from_data;
    }
    tracker->loaded = has_data ? tracker->loaded | results : tracker->loaded & ~results;
}

static void follow(struct tracker *tracker, const struct rig_instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    follow_loaded(tracker, instruction);
    for (unsigned at = 0; at < instruction->info.operand_count; at++)
        if (operands[at].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operands[at].mem.type == ZYDIS_MEMOP_TYPE_MEM)
            mark_pointer(tracker, pointer_in(tracker, &operands[at].mem));
    for (unsigned at = 0; at < instruction->info.operand_count; at++) {
        int target = written_register(&operands[at]);
        int source = target < 0 ? target : source_of(tracker, instruction, &operands[at]);
        if (target >= 0)
            tracker->origins[target] = source < 0 ? source : tracker->origins[source];
    }
}

/* An address keeps its place in its cache line, and its distance from those near it. */
static void relocate(struct rig *rig, unsigned first_region, struct rig_instruction *instruction,
                     uint64_t address)
{
    unsigned region = first_region;
    while (region < rig->region_count && region < RIG_MAX_REGIONS &&
           address - rig->anchors[region] + NEAR > (uint64_t)2 * NEAR)
        region++;
    if (region >= RIG_MAX_REGIONS) {
        rig->region_count = RIG_MAX_REGIONS + 1;
        return;
    }
    if (region == rig->region_count)
        rig->anchors[rig->region_count++] = address / LINE * LINE;
    instruction->region = (int)region;
    instruction->offset = (int32_t)(address - rig->anchors[region]);
}

static void relocate_displacement(struct rig *rig, unsigned first_region,
                                  struct rig_instruction *instruction, uint64_t end)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    int64_t displacement = info->raw.disp.value;
    for (unsigned at = 0; at < info->operand_count_visible && info->raw.disp.size == 32; at++) {
        const ZydisDecodedOperand *operand = &instruction->operands[at];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || info->mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        if (operand->mem.base == ZYDIS_REGISTER_RIP) /* 0 is a symbol that was never filled in */
            relocate(rig, first_region, instruction, displacement ? end + displacement : 0);
        else if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
                 (!operand->mem.base || is_far(displacement)))
            relocate(rig, first_region, instruction, (uint64_t)displacement);
    }
}

/* Other registers hold a line's size, which suits strides and divisors. Fixed indices differ. */
static void choose_values(struct tracker *tracker)
{
    enum { RDX = 2, ROW = 13 * LINE };
    struct rig *rig = tracker->rig;
    for (int number = 0; number < RIG_REGISTERS; number++)
        rig->values[number] = LINE;
    ARRAY_EACH (instruction, &rig->body)
        for (unsigned at = 0; at < instruction->info.operand_count; at++) {
            const ZydisDecodedOperand *operand = &instruction->operands[at];
            bool is_access = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                             operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
            int index = is_access ? rig_register_number(operand->mem.index) : RIG_NO_REGISTER;
            if (index >= 0 && !is_written(tracker, index))
                rig->values[index] = LINE + index * ROW;
            if (instruction->info.mnemonic == ZYDIS_MNEMONIC_DIV ||
                instruction->info.mnemonic == ZYDIS_MNEMONIC_IDIV)
                rig->values[RDX] = 0;
        }
}

void rig_plan_addresses(struct rig *rig, const struct kernel *kernel)
{
    struct tracker tracker = {.rig = rig};
    rig->region_count = 1;
    for (int number = 0; number < RIG_REGISTERS; number++) {
        tracker.origins[number] = number;
        rig->regions[number] = -1;
    }
    ARRAY_EACH (instruction, &rig->body)
        for (unsigned at = 0; at < instruction->info.operand_count; at++)
            if (written_register(&instruction->operands[at]) >= 0)
                tracker.written |= 1U << written_register(&instruction->operands[at]);
    mark_pointer(&tracker, RIG_RSP);
    for (int pass = 0; pass < 2; pass++)
        ARRAY_EACH (instruction, &rig->body)
            follow(&tracker, instruction);
    choose_values(&tracker);
    unsigned first_region = rig->region_count;
    for (size_t at = 0; at < rig->body.count; at++) {
        const struct kernel_instruction *source = &kernel->instructions.items[at];
        relocate_displacement(rig, first_region, &rig->body.items[at],
                              source->address + source->length);
    }
}
