#include "throughput/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int append_one(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                      size_t size, uint64_t address, struct error *error)
{
    if (kernel->instructions.count == KERNEL_MAX_INSTRUCTIONS)
        return error_set(error, "the kernel has more than %d instructions, which is the limit",
                         KERNEL_MAX_INSTRUCTIONS);
    struct kernel_instruction *instruction = array_extend(&kernel->instructions, 1);
    if (!instruction)
        return error_no_memory(error);
    instruction->address = address;
    bool is_x86 = uarch->isa == UARCH_X86;
    if (!(is_x86 ? kernel_decode_x86 : kernel_decode_a64)(kernel, uarch, bytes, size,
                                                          instruction)) {
        kernel->instructions.count--;
        return error_set(error, "the bytes at 0x%" PRIx64 " are not a whole %s instruction",
                         address, is_x86 ? "x86-64" : "AArch64");
    }
    memcpy(instruction->bytes, bytes, instruction->length);
    return instruction->length;
}

int kernel_append(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                  size_t size, uint64_t address, struct error *error)
{
    for (size_t at = 0; at < size;) {
        int length = append_one(kernel, uarch, bytes + at, size - at, address + at, error);
        if (length < 0)
            return -1;
        at += length;
    }
    return 0;
}

void kernel_clear(struct kernel *kernel)
{
    kernel->instructions.count = 0;
    memset(&kernel->x86, 0, sizeof kernel->x86);
}

void kernel_free(struct kernel *kernel)
{
    kernel_clear(kernel);
    array_free(&kernel->instructions);
}

void kernel_register_name(enum uarch_isa isa, unsigned number, char name[KERNEL_REGISTER_NAME_SIZE])
{
    if (number == KERNEL_MEMORY)
        snprintf(name, KERNEL_REGISTER_NAME_SIZE, "memory");
    else if (isa == UARCH_X86)
        kernel_register_name_x86(number, name);
    else
        kernel_register_name_a64(number, name);
}

void kernel_add_operand(struct kernel_instruction *instruction, unsigned number,
                        enum kernel_role role)
{
    bool writes = role >= WRITE_RESULT;
    struct kernel_operand *operands = writes ? instruction->writes : instruction->reads;
    uint8_t *count = writes ? &instruction->write_count : &instruction->read_count;
    unsigned room = writes ? LENGTH_OF(instruction->writes) : LENGTH_OF(instruction->reads);
    if (number == KERNEL_NO_REGISTER || *count == room)
        return;
    for (unsigned i = 0; i < *count; i++)
        if (operands[i].number == number && operands[i].role == role)
            return;
    operands[(*count)++] = (struct kernel_operand){number, role};
}

void kernel_add_assignment(struct kernel_instruction *instruction, unsigned target,
                           struct kernel_sum value)
{
    if (target != KERNEL_NO_REGISTER && instruction->assignment_count < KERNEL_MAX_SUMS)
        instruction->assignments[instruction->assignment_count++] =
            (struct kernel_assignment){target, value};
}
