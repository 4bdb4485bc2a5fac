/* What one instruction adds to the counters, in terms that do not depend on the ISA. It is decoded
 * once; after that every counter is linear in how often it ran and in its units (x86_shape.h). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/counters.h"
#include "isa/flow.h"

enum { FACTS_MAX_TERMS = 28, FACTS_MAX_PRODUCERS = 7, FACTS_TEXT_SIZE = 128 };

struct counter_term {
    uint16_t counter; /* an enum counter */
    uint16_t per_unit;
    int32_t per_execution; /* negative only where the units make up for it */
};

struct facts {
    enum isa_flow flow;
    uint32_t length;  /* in bytes */
    uint16_t opcode;  /* not stable between builds, so store its name */
    bool is_unknown;  /* IR that may do more than its terms say */
    bool is_repeated; /* a string instruction with `rep`, whose units are its elements */
    uint8_t term_count;
    /* No counter appears twice. The two counters of conditional branches follow from `flow`, and
     * the engine measures GROUP_ROUTINES, so in machine code those have no terms. */
    struct counter_term terms[FACTS_MAX_TERMS];
};

/* Describes the x86-64 or IR (ir_code.h) instruction at `bytes`. False if it is invalid or goes on
 * past `size`. */
bool facts_decode(const uint8_t *bytes, size_t size, struct facts *facts);

/* `taken` is how many of the executions branched. It is ignored unless flow is FLOW_BRANCH, so a
 * block's figure can be passed for each of its instructions. */
void facts_add(const struct facts *facts, uint64_t executions, uint64_t units, uint64_t taken,
               struct counters *sum);
/* What facts_add() would add to one counter. */
uint64_t facts_count(const struct facts *facts, uint64_t executions, uint64_t units, uint64_t taken,
                     enum counter counter);

/* Whether the terms are for the most that the instruction can do, as with AMX tiles. */
bool facts_is_upper_bound(const struct facts *facts);

/* An opcode is a mnemonic as in Intel's manual, in lower case, such as "add" or "vfmadd231pd".
 * No two of the first facts_opcode_count() have the same name. IR has opcodes of its own. */
size_t facts_opcode_count(void);
const char *facts_opcode_name(uint16_t opcode);

/* Writes the instruction in AT&T syntax, as if it were at `address`. Returns its length, or 0 with
 * the text "(bad)" if it cannot be decoded. */
size_t facts_disassemble(const uint8_t *bytes, size_t size, uint64_t address,
                         char text[FACTS_TEXT_SIZE]);

/* An instruction's producers are the earlier instructions of its block that last wrote a register
 * or status flag that it reads. Each is listed once, in the order of the operands that it feeds,
 * flags last. Values that come through memory or from outside the block have no producer.
 * In IR they are the instructions that made its operands, wherever those are. */
struct feeds {
    uint16_t opcode;
    uint16_t producer_count;
    uint16_t producers[FACTS_MAX_PRODUCERS]; /* opcodes; the rest of the array is zero */
};

/* Fills in one entry for each instruction of a block, up to `capacity`, and returns how many.
 * Stops early at bytes that cannot be decoded. */
size_t facts_feeds(const uint8_t *bytes, size_t size, struct feeds *feeds, size_t capacity);
