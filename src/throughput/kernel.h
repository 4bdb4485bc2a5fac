/*
 * A kernel: the decoded instructions of one iteration, in the order in which they run, in terms
 * that belong to no ISA. It is decoded for one model, and carries that model's costs.
 *
 * An instruction has up to four steps, each of which waits only for its own inputs:
 *
 *   load     READ_ADDRESS registers, and any store that it reads      cost.load_latency
 *   result   READ_DATA and READ_ADDEND registers, the loaded value    cost.latency
 *   store    the result, READ_ADDRESS registers                       store forwarding
 *   update   READ_UPDATE registers                                    cost.update_latency
 *
 * A store that loads nothing and writes no WRITE_RESULT register passes its data on at once.
 */
#pragma once

#include "base/array.h"
#include "isa/flow.h"
#include "throughput/model/model.h"

enum {
    KERNEL_MAX_INSTRUCTIONS = 100000,
    KERNEL_MAX_READS = 20,
    KERNEL_MAX_WRITES = 20,
    KERNEL_MAX_ACCESSES = 2,
    KERNEL_MAX_SUMS = 2,
    KERNEL_REGISTER_NAME_SIZE = 12,
};

/*
 * Each ISA numbers what its cores rename, from 1: whole registers, masks, groups of flags. A write
 * to a part of a register that keeps the rest, or under a merging mask, also reads the register.
 * Leave out zero registers and the program counter.
 */
enum {
    KERNEL_NO_REGISTER = 0,
    KERNEL_STACK_POINTER = 5, /* on an ISA whose cores have a stack engine */
    KERNEL_START = 126,  /* in a sum: how far this copy of an unrolled kernel lies from the first */
    KERNEL_MEMORY = 127, /* in a sum: as a term the value loaded, as the target the value stored */
    KERNEL_REGISTERS = 128,
};

enum kernel_role {
    READ_DATA,
    READ_ADDRESS,
    READ_ADDEND, /* of a multiply-add; it takes cost.accumulator_latency if that is given */
    READ_UPDATE,
    WRITE_RESULT,
    WRITE_UPDATE, /* the base of a pre- or post-indexed access, the stack pointer of a push */
};

struct kernel_operand {
    uint8_t number;
    uint8_t role; /* enum kernel_role */
};

/* base + index * scale + offset, from the registers as they were before the instruction. */
struct kernel_sum {
    uint8_t base, index;
    int64_t scale, offset;
};

enum kernel_access_flag {
    ACCESS_LOADS = 1 << 0,
    ACCESS_STORES = 1 << 1,
    ACCESS_VECTOR = 1 << 2,    /* the data is in a vector or floating-point register */
    ACCESS_UNMATCHED = 1 << 3, /* the address is no sum, as in a gather: it meets no other access */
};

struct kernel_access {
    struct kernel_sum address; /* list its registers as READ_ADDRESS too */
    uint16_t size;             /* in bytes */
    uint8_t flags;             /* enum kernel_access_flag */
};

/*
 * An integer result that is a sum: a move, a constant, an addition, a left shift, a plain load or
 * store, an updated base. Addresses are followed through these. Ignore overflow and extension.
 */
struct kernel_assignment {
    uint8_t target;
    struct kernel_sum value;
};

enum kernel_trait {
    TRAIT_UNKNOWN = 1 << 0,     /* the model has no data: it takes one slot, no port and no time */
    TRAIT_MOVE = 1 << 1,        /* a copy of an integer register that a renamer could eliminate */
    TRAIT_VECTOR_MOVE = 1 << 2, /* the same for a vector register */
    TRAIT_FUSES = 1 << 3,       /* on this core it fuses with the next instruction */
    TRAIT_UNLAMINATED = 1 << 4, /* on this core it takes one more issue slot than cost.slots */
    TRAIT_LENGTH_PREFIX = 1 << 5,  /* a prefix changes its length, which stalls a predecoder */
    TRAIT_STACK_STEP = 1 << 6,     /* push, pop, call, ret: a stack engine does the update */
    TRAIT_STACK_READ = 1 << 7,     /* another use of the stack pointer */
    TRAIT_STACK_WRITE = 1 << 8,    /* another change of the stack pointer */
    TRAIT_FUSIBLE = 1 << 9,        /* on this core it would fuse with a suitable branch */
    TRAIT_WIDE_CONSTANT = 1 << 10, /* its constants take two entries of a micro-op cache */
    TRAIT_FIRST_DECODER = 1 << 11, /* only a complex decoder takes it, even as one slot */
    TRAIT_POINTER_LOAD = 1 << 12,  /* it only loads a whole integer register */
    TRAIT_NEAR_BASE = 1 << 13,     /* its address is a base and a small offset */
};

struct kernel_instruction {
    uint64_t address;
    uint8_t length;
    uint8_t opcode_offset; /* the number of prefix bytes */
    uint8_t bytes[15];
    enum isa_flow flow;
    uint64_t target; /* of FLOW_BRANCH, FLOW_JUMP and FLOW_CALL */
    uint32_t traits; /* enum kernel_trait */

    uint8_t read_count, write_count, access_count, assignment_count;
    struct kernel_operand reads[KERNEL_MAX_READS], writes[KERNEL_MAX_WRITES];
    struct kernel_access accesses[KERNEL_MAX_ACCESSES];
    struct kernel_assignment assignments[KERNEL_MAX_SUMS];

    struct form_cost cost; /* with COST_INDEPENDENT, its READ_DATA registers are ignored */
    char key[UARCH_KEY_SIZE];
};

/* All zeros is an empty kernel. */
struct kernel {
    ARRAY(struct kernel_instruction) instructions;
    struct {
        uint8_t x87_top;
        uint16_t fusible_branches; /* the conditions that the last instruction can fuse with */
    } x86;
};

/*
 * Appends the instructions in `bytes`, of which the first lies at `address`. For a path through
 * several blocks, append each: a conditional branch counts as taken if the next instruction does
 * not lie straight after it, or if it ends a loop.
 *
 * Fails on bytes that are no instruction, and past KERNEL_MAX_INSTRUCTIONS. The instructions before
 * the fault stay, so the fault lies where the last of them ends.
 */
int kernel_append(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                  size_t size, uint64_t address, struct error *error);
/* Empties the kernel and keeps its memory for the next. */
void kernel_clear(struct kernel *kernel);
void kernel_free(struct kernel *kernel);

/* "rax", "v3", "flags"; "memory" for KERNEL_MEMORY. */
void kernel_register_name(enum uarch_isa isa, unsigned number,
                          char name[KERNEL_REGISTER_NAME_SIZE]);

/* For the decoders. */

/* Adds a read or a write, unless it is there already or `number` is KERNEL_NO_REGISTER. */
void kernel_add_operand(struct kernel_instruction *instruction, unsigned number,
                        enum kernel_role role);
void kernel_add_assignment(struct kernel_instruction *instruction, unsigned target,
                           struct kernel_sum value);

/*
 * Each fills in `instruction`, which is the kernel's last and is zero but for its address, or
 * returns false if the bytes are no instruction. The caller copies `bytes`. A decoder may set
 * TRAIT_FUSES on the instruction before.
 */
bool kernel_decode_x86(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                       size_t size, struct kernel_instruction *instruction);
bool kernel_decode_a64(struct kernel *kernel, const struct uarch *uarch, const uint8_t *bytes,
                       size_t size, struct kernel_instruction *instruction);
void kernel_register_name_x86(unsigned number, char name[KERNEL_REGISTER_NAME_SIZE]);
void kernel_register_name_a64(unsigned number, char name[KERNEL_REGISTER_NAME_SIZE]);
