/* From a decoded AArch64 instruction to an instruction of a kernel. */
#include "throughput/kernel.h"

#include "isa/a64.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

static unsigned kernel_number(uint8_t number)
{
    return number == A64_NO_REGISTER ? KERNEL_NO_REGISTER : number + 1U;
}

void kernel_register_name_a64(unsigned number, char name[KERNEL_REGISTER_NAME_SIZE])
{
    snprintf(name, KERNEL_REGISTER_NAME_SIZE, "%s", a64_register_name(number - 1));
}

static int64_t bytes_in(const struct uarch *uarch, struct a64_amount amount)
{
    enum { SHORTEST_VECTOR = 16 };
    return amount.bytes +
           amount.predicates * ((uarch->parameters.sve_bytes ?: SHORTEST_VECTOR) / 8);
}

static bool has_bits(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

/* Many cores take longer over an operand that is shifted, so the models have keys for that. */
static const char *key_suffix(const struct a64_instruction *decoded)
{
    enum { SMALL_SHIFT = 4 };
    uint32_t word = decoded->word;
    unsigned amount = word >> 10 & 63, is_left = (word >> 22 & 3) == 0;
    if (has_bits(word, 0x1f000000, 0x0a000000) || has_bits(word, 0x1f200000, 0x0b000000))
        return !amount ? "" : is_left && amount <= SMALL_SHIFT ? " scaled" : " shifted";
    if (has_bits(word, 0x1f200000, 0x0b200000))
        return amount % 8 ? " scaled" : "";
    return has_bits(word, 0x3b200c00, 0x38200800) && decoded->access.shift ? " scaled" : "";
}

static void find_cost(const struct uarch *uarch, const struct a64_instruction *decoded,
                      struct kernel_instruction *instruction)
{
    const char *suffix = key_suffix(decoded);
    memcpy(stpcpy(instruction->key, decoded->opcode), suffix, strlen(suffix) + 1);
    if (!uarch_find(uarch, instruction->key, &instruction->cost) &&
        !uarch_find(uarch, decoded->opcode, &instruction->cost)) {
        instruction->cost =
            (struct form_cost){.slots = 1, .flags = instruction->cost.flags & COST_ABSENT};
        instruction->traits |= TRAIT_UNKNOWN;
    }
}

static void add_registers(const struct a64_instruction *decoded,
                          struct kernel_instruction *instruction)
{
    for (unsigned i = 0; i < decoded->reads.count; i++) {
        uint8_t number = decoded->reads.items[i];
        kernel_add_operand(instruction, kernel_number(number),
                           number == decoded->accumulator ? READ_ADDEND : READ_DATA);
    }
    for (unsigned i = 0; i < decoded->writes.count; i++)
        kernel_add_operand(instruction, kernel_number(decoded->writes.items[i]), WRITE_RESULT);
    kernel_add_operand(instruction, kernel_number(decoded->access.base), READ_ADDRESS);
    kernel_add_operand(instruction, kernel_number(decoded->access.index), READ_ADDRESS);
}

static void add_update(const struct a64_access *access, struct kernel_instruction *instruction)
{
    struct kernel_sum sum = {kernel_number(access->base), kernel_number(access->step_register), 1,
                             access->step};
    kernel_add_operand(instruction, sum.base, READ_UPDATE);
    kernel_add_operand(instruction, sum.index, READ_UPDATE);
    kernel_add_operand(instruction, sum.base, WRITE_UPDATE);
    kernel_add_assignment(instruction, sum.base, sum);
}

/* A pointer or an index may pass through memory. */
static void add_copy_through_memory(const struct a64_instruction *decoded,
                                    struct kernel_instruction *instruction)
{
    const struct a64_access *access = &decoded->access;
    bool is_single_integer = has_bits(decoded->word, 0xbe000000, 0xb8000000); /* 4 or 8 bytes */
    if (!is_single_integer || (access->loads && access->stores))
        return;
    if (access->loads && decoded->writes.count)
        kernel_add_assignment(instruction, kernel_number(decoded->writes.items[0]),
                              (struct kernel_sum){.base = KERNEL_MEMORY});
    if (access->stores && decoded->reads.count)
        kernel_add_assignment(instruction, KERNEL_MEMORY,
                              (struct kernel_sum){.base = kernel_number(decoded->reads.items[0])});
}

static void add_access(const struct uarch *uarch, const struct a64_instruction *decoded,
                       struct kernel_instruction *instruction)
{
    const struct a64_access *access = &decoded->access;
    const struct a64_registers *data = access->stores ? &decoded->reads : &decoded->writes;
    bool is_vector = data->count && data->items[0] >= A64_V0;
    bool is_literal = access->base == A64_NO_REGISTER;
    instruction->accesses[instruction->access_count++] = (struct kernel_access){
        .address = {kernel_number(access->base), kernel_number(access->index),
                    (int64_t)1 << access->shift, bytes_in(uarch, access->offset)},
        .size = (uint16_t)bytes_in(uarch, access->size),
        .flags = (access->loads ? ACCESS_LOADS : 0) | (access->stores ? ACCESS_STORES : 0) |
                 (is_vector ? ACCESS_VECTOR : 0) |
                 (access->scattered || is_literal ? ACCESS_UNMATCHED : 0),
    };
    add_copy_through_memory(decoded, instruction);
    if (access->indexing != A64_OFFSET)
        add_update(access, instruction);
}

static void add_result_sum(const struct uarch *uarch, const struct a64_instruction *decoded,
                           struct kernel_instruction *instruction)
{
    struct a64_sum sum;
    if (a64_result_sum(decoded, &sum))
        kernel_add_assignment(instruction, kernel_number(decoded->writes.items[0]),
                              (struct kernel_sum){kernel_number(sum.base), kernel_number(sum.index),
                                                  sum.scale, bytes_in(uarch, sum.addend)});
}

/* An unshifted adds, subs or ands; cmp, cmn and tst are these with no result but the flags. */
static bool is_fusible(const struct uarch *uarch, const struct a64_instruction *decoded)
{
    uint32_t word = decoded->word;
    bool sets_flags =
        has_bits(word, 0x3f800000, 0x31000000) || has_bits(word, 0x7f800000, 0x72000000) ||
        has_bits(word, 0x3f20fc00, 0x2b000000) || has_bits(word, 0x7f00fc00, 0x6a000000);
    return sets_flags && (decoded->writes.count == 1 ? uarch->parameters.fuses_compare
                                                     : uarch->parameters.fuses_arithmetic);
}

static uint32_t traits_of(const struct uarch *uarch, const struct a64_instruction *decoded)
{
    uint32_t word = decoded->word;
    bool has_one_source = decoded->reads.count == 1 && decoded->writes.count == 1 &&
                          decoded->reads.items[0] != decoded->writes.items[0];
    if (has_one_source && has_bits(word, 0x7fe0ffe0, 0x2a0003e0))
        return TRAIT_MOVE;
    if (has_one_source && has_bits(word, 0xffe0fc00, 0x4ea01c00))
        return TRAIT_VECTOR_MOVE;
    return is_fusible(uarch, decoded) ? TRAIT_FUSIBLE : 0;
}

static void fuse_with_previous(const struct kernel *kernel, struct kernel_instruction *branch)
{
    if (kernel->instructions.count < 2)
        return;
    struct kernel_instruction *previous = branch - 1;
    if (previous->traits & TRAIT_FUSIBLE && previous->address + A64_LENGTH == branch->address)
        previous->traits |= TRAIT_FUSES;
}

bool kernel_decode_a64(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                       size_t size, struct kernel_instruction *instruction)
{
    uint32_t word;
    struct a64_instruction decoded;
    if (size < A64_LENGTH)
        return false;
    memcpy(&word, bytes, sizeof word);
    if (!a64_decode(le32toh(word), &decoded))
        return false;
    instruction->length = A64_LENGTH;
    instruction->flow = decoded.flow;
    instruction->target = instruction->address + (uint64_t)decoded.target;
    instruction->traits = traits_of(uarch, &decoded);
    find_cost(uarch, &decoded, instruction);
    add_registers(&decoded, instruction);
    if (decoded.access.loads || decoded.access.stores)
        add_access(uarch, &decoded, instruction);
    else
        add_result_sum(uarch, &decoded, instruction);
    if (strcmp(decoded.opcode, "Bcc") == 0)
        fuse_with_previous(kernel, instruction);
    return true;
}
