/* Reads and decodes the guest code that will make one fragment: on past conditional branches, up
 * to the first jump, call, return or system call. */
#pragma once

#include "engine/thread.h"
#include "isa/x86_shape.h"

enum { SCAN_MAX_INSTRUCTIONS = 256 };

struct instruction {
    struct x86_instruction x86;
    uint64_t pc;
    const uint8_t *bytes; /* in the scan's copy, since the guest's may change */
    enum isa_flow flow;
    uint16_t registers; /* a bit for each general register that it names or implies */
};

struct scan {
    struct instruction instructions[SCAN_MAX_INSTRUCTIONS];
    uint8_t bytes[SCAN_MAX_INSTRUCTIONS * ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t count, size;
    bool is_volatile; /* see mapping_is_volatile() */
};

/* Why not even the first instruction can run. */
enum scan_result { SCAN_OK, SCAN_NOT_EXECUTABLE, SCAN_PAST_END_OF_FILE, SCAN_UNDECODABLE };

/* Stops the process if the first instruction is one that the engine cannot run. After a failure,
 * `*fault_address` is the first byte at fault. */
enum scan_result scan_code(uint64_t pc, struct scan *scan, uint64_t *fault_address);

/* The number of the 64-bit general register that holds `reg`, or NO_REGISTER. */
int general_register(ZydisRegister reg);

static inline uint16_t registers_used_by(const struct instruction *instructions, size_t count)
{
    uint16_t used = 0;
    for (size_t i = 0; i < count; i++)
        used |= instructions[i].registers;
    return used;
}

static inline uint64_t next_pc(const struct instruction *instruction)
{
    return instruction->pc + instruction->x86.decoded.length;
}

/* Of a direct branch, jump or call. */
static inline uint64_t target_pc(const struct instruction *instruction)
{
    return next_pc(instruction) + instruction->x86.decoded.raw.imm[0].value.s;
}
