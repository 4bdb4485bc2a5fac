/*
 * An x86 kernel, made fit to run.
 *
 * Each register that serves as a pointer, and each absolute or rip-relative address, gets a region
 * of a scratch buffer. The kernel becomes the body of a counted loop, and an outer loop sets the
 * integer registers again before the pointers have gone far. Everything lies below 2 GiB, so that
 * any address fits a displacement.
 */
#pragma once

#include "throughput/kernel.h"

#include <Zydis/Zydis.h>

enum {
    RIG_REGISTERS = 16,
    RIG_RSP = 4,
    RIG_MAX_REGIONS = 64,
    RIG_REGION_BYTES = 256 << 10,
    RIG_NO_REGISTER = -1,
};

struct rig_instruction {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    int region;       /* that its displacement leads to, or -1 */
    int32_t offset;   /* from that region's pointer */
    bool is_reversed; /* a branch whose condition is turned round, so that it is not taken */
};

struct rig {
    ARRAY(struct rig_instruction) body; /* without the back branch */
    unsigned copies;                    /* of the body in one trip round the loop */
    int counter;                        /* a register that the body leaves alone, if there is one */
    bool adds_slot;                     /* counting takes an issue slot that the kernel has not */

    int regions[RIG_REGISTERS]; /* that each register points to, or -1 */
    int32_t values[RIG_REGISTERS];
    unsigned region_count; /* region 0 is where pointers in memory lead */
    uint64_t anchors[RIG_MAX_REGIONS];
    bool uses_vex, uses_evex;
    bool loads_addresses; /* some address depends on what the buffer holds */
};

/* Fails with the reason if the kernel may not run. Free `rig->body` whatever the result. */
int rig_plan(const struct kernel *kernel, bool is_unrolled, struct rig *rig, struct error *error);
void rig_plan_addresses(struct rig *rig, const struct kernel *kernel);
/* Why an instruction may not run, completing "it ...", or NULL. */
const char *rig_refusal(const struct rig_instruction *instruction);
bool rig_decode(const struct kernel_instruction *source, struct rig_instruction *instruction);
/* 0 for rax and its parts up to 15 for r15, or RIG_NO_REGISTER. */
int rig_register_number(ZydisRegister reg);
/* Whether the condition of the jcc with this opcode holds. */
bool rig_is_taken(uint8_t opcode, uint64_t flags);

/* What the generated code reads and writes, apart from the buffer. */
struct rig_control {
    uint64_t vector[8];
    uint64_t stack;
    uint32_t trips, repeats, counter;
};

struct rig_layout {
    uint32_t code, control, buffer; /* addresses */
};

struct rig_code {
    ARRAY(uint8_t) bytes;         /* a function without arguments */
    size_t body_start, body_size; /* of all the copies */
    bool failed;
};

uint32_t rig_region_pointer(const struct rig_layout *layout, int region);
void rig_generate(const struct rig *rig, const struct rig_layout *layout, struct rig_code *code);
