/* The classic counters: an IR instruction's work by Byfl's rules, less those that are faults.
 * docs/ir-counting.md defines them. Like facts, they are linear in executions and units. */
#pragma once

#include "isa/ir_details.h"

/* X(name, key, label). Those up to MEMCPY_BYTES are in the order of the columns of Byfl's tables.
 */
#define IR_CLASSIC_TABLE(X)                                                                        \
    X(LOADS, "loads", "Load operations")                                                           \
    X(STORES, "stores", "Store operations")                                                        \
    X(FLOPS, "fp_ops", "Floating-point operations")                                                \
    X(INTEGER_OPS, "integer_ops", "Integer operations")                                            \
    X(CALLS, "calls", "Function-call operations (non-exception-throwing)")                         \
    X(INVOKES, "invokes", "Function-call operations (exception-throwing)")                         \
    X(JUMPS_REMOVABLE, "jumps_removable",                                                          \
      "Unconditional and direct branch operations (removable)")                                    \
    X(JUMPS_MANDATORY, "jumps_mandatory",                                                          \
      "Unconditional and direct branch operations (mandatory)")                                    \
    X(NOT_TAKEN, "branches_not_taken", "Conditional branch operations (not taken)")                \
    X(TAKEN, "branches_taken", "Conditional branch operations (taken)")                            \
    X(INDIRECT_BRANCHES, "indirect_branches", "Unconditional but indirect branch operations")      \
    X(SWITCHES, "switches", "Multi-target (switch) branch operations")                             \
    X(RETURNS, "returns", "Function-return operations")                                            \
    X(OTHER_BRANCHES, "other_terminators", "Other branch operations")                              \
    X(FLOP_BITS, "fp_op_bits", "Floating-point operation bits")                                    \
    X(OP_BITS, "op_bits", "Integer operation bits")                                                \
    X(BYTES_LOADED, "bytes_loaded", "Bytes loaded")                                                \
    X(BYTES_STORED, "bytes_stored", "Bytes stored")                                                \
    X(MEMSET_CALLS, "memset_calls", "Calls to memset")                                             \
    X(MEMSET_BYTES, "memset_bytes", "Bytes stored by memset")                                      \
    X(MEMCPY_CALLS, "memcpy_calls", "Calls to memcpy and memmove")                                 \
    X(MEMCPY_BYTES, "memcpy_bytes", "Bytes loaded and stored by memcpy and memmove")               \
    X(VECTOR_OPS, "vector_ops", "Vector operations")                                               \
    X(VECTOR_LANES, "vector_lanes", "Total vector elements")                                       \
    X(VECTOR_LANE_BITS, "vector_lane_bits", "Total vector-element bits")                           \
    X(TERMINATORS, "terminators", "Terminators")                                                   \
    X(OPS, "ops", "Operations")                                                                    \
    X(INSTRUCTIONS, "instructions", "Instructions")

#define AS_CLASSIC(name, key, label) CLASSIC_##name,
enum ir_classic_counter { IR_CLASSIC_TABLE(AS_CLASSIC) CLASSIC_COUNT };
#undef AS_CLASSIC

/* OPS is loads + stores + flops + integer operations + terminators + calls: each thing once. */
struct ir_classic {
    uint64_t values[CLASSIC_COUNT];
};

const char *ir_classic_key(enum ir_classic_counter counter);
const char *ir_classic_label(enum ir_classic_counter counter);

/* False if a counter overflowed. */
bool ir_classic_add(const struct ir_instruction *instruction, struct ir_runs runs,
                    struct ir_classic *sum);

/* Type classes are numbered in the order of Byfl's reports. */
enum { IR_TYPE_CLASSES = 2 * 2 * 2 * 6 * 3, IR_TYPE_CLASS_NAME_SIZE = 96 };

int ir_type_class_of(struct ir_type type, bool is_store);
/* Adds its loads and stores. */
void ir_classic_add_types(const struct ir_instruction *instruction, struct ir_runs runs,
                          uint64_t by_type[IR_TYPE_CLASSES]);
/* Such as "loads of vectors of 32-bit floating-point values". */
void ir_type_class_name(int type_class, char name[IR_TYPE_CLASS_NAME_SIZE]);

/* False if it is no vector operation. */
bool ir_classic_vector_shape(const struct ir_instruction *instruction,
                             struct ir_vector_shape *shape);

enum { IR_NO_SOURCE = 253 };

struct ir_dependency {
    uint8_t opcode;
    uint8_t sources[2]; /* of the first operands: an opcode, IR_FROM_CONSTANT or IR_NO_SOURCE */
    bool has_more;
};

/* Here an argument is a constant too. */
struct ir_dependency ir_classic_dependency(const struct ir_instruction *instruction);
/* "FAdd", "[Constant]" or "". */
const char *ir_source_class_name(uint8_t source);
