/* Every counter, in the order of reports. docs/counting.md defines them. A key names the counter
 * in JSON and CSV, so it never changes; the enum's numbers are never stored and may. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* X(name, label). The counters of a group named A_BY_B add up to A. */
#define COUNTER_GROUP_TABLE(X)                                                                     \
    X(TOTALS, "Totals")                                                                            \
    X(OPERATIONS, "Operations")                                                                    \
    X(CONTROL, "Control flow")                                                                     \
    X(ROUTINES, "Memory routines")                                                                 \
    X(LOADS_BY_WIDTH, "Loads by width")                                                            \
    X(LOADS_BY_TYPE, "Loads by type")                                                              \
    X(STORES_BY_WIDTH, "Stores by width")                                                          \
    X(STORES_BY_TYPE, "Stores by type")                                                            \
    X(BYTES_LOADED_BY_WIDTH, "Bytes loaded by width")                                              \
    X(BYTES_LOADED_BY_TYPE, "Bytes loaded by type")                                                \
    X(BYTES_STORED_BY_WIDTH, "Bytes stored by width")                                              \
    X(BYTES_STORED_BY_TYPE, "Bytes stored by type")                                                \
    X(FLOPS_BY_PRECISION, "Flops by precision")                                                    \
    X(FLOPS_BY_WIDTH, "Flops by vector width")                                                     \
    X(FLOPS_BY_FORM, "Flops by precision and vector width")                                        \
    X(VECTORS, "Vector operations")                                                                \
    X(VECTORS_BY_SHAPE, "Vector operations by lanes and lane width")

/* X(name, key, label, group). A group's counters are adjacent. */
#define COUNTER_TABLE(X)                                                                           \
    X(INSTRUCTIONS, "instructions", "instructions", TOTALS)                                        \
    X(FLOPS, "flops", "flops", TOTALS)                                                             \
    X(LOADS, "loads", "loads", TOTALS)                                                             \
    X(STORES, "stores", "stores", TOTALS)                                                          \
    X(BYTES_LOADED, "bytes_loaded", "bytes loaded", TOTALS)                                        \
    X(BYTES_STORED, "bytes_stored", "bytes stored", TOTALS)                                        \
    X(FP_OTHER, "fp_other", "other floating-point operations", OPERATIONS)                         \
    X(INTEGER_OPS, "integer_ops", "integer operations", OPERATIONS)                                \
    X(OPS, "ops", "all operations", OPERATIONS)                                                    \
    X(FLOP_BITS, "flop_bits", "flop bits", OPERATIONS)                                             \
    X(OP_BITS, "op_bits", "operation bits", OPERATIONS)                                            \
    X(BRANCHES_TAKEN, "branches_taken", "conditional branches taken", CONTROL)                     \
    X(BRANCHES_NOT_TAKEN, "branches_not_taken", "conditional branches not taken", CONTROL)         \
    X(DIRECT_JUMPS, "direct_jumps", "direct jumps", CONTROL)                                       \
    X(INDIRECT_JUMPS, "indirect_jumps", "indirect jumps", CONTROL)                                 \
    X(DIRECT_CALLS, "direct_calls", "direct calls", CONTROL)                                       \
    X(INDIRECT_CALLS, "indirect_calls", "indirect calls", CONTROL)                                 \
    X(RETURNS, "returns", "returns", CONTROL)                                                      \
    X(SYSTEM_CALLS, "system_calls", "system calls", CONTROL)                                       \
    X(MEMSET_CALLS, "memset_calls", "memset calls", ROUTINES)                                      \
    X(MEMSET_BYTES, "memset_bytes", "memset bytes", ROUTINES)                                      \
    X(MEMCPY_CALLS, "memcpy_calls", "memcpy and memmove calls", ROUTINES)                          \
    X(MEMCPY_BYTES, "memcpy_bytes", "memcpy and memmove bytes", ROUTINES)                          \
    X(LOADS_8BIT, "loads_8bit", "loads, 8-bit", LOADS_BY_WIDTH)                                    \
    X(LOADS_16BIT, "loads_16bit", "loads, 16-bit", LOADS_BY_WIDTH)                                 \
    X(LOADS_32BIT, "loads_32bit", "loads, 32-bit", LOADS_BY_WIDTH)                                 \
    X(LOADS_64BIT, "loads_64bit", "loads, 64-bit", LOADS_BY_WIDTH)                                 \
    X(LOADS_128BIT, "loads_128bit", "loads, 128-bit", LOADS_BY_WIDTH)                              \
    X(LOADS_256BIT, "loads_256bit", "loads, 256-bit", LOADS_BY_WIDTH)                              \
    X(LOADS_512BIT, "loads_512bit", "loads, 512-bit", LOADS_BY_WIDTH)                              \
    X(LOADS_OTHER_WIDTH, "loads_other_width", "loads, other widths", LOADS_BY_WIDTH)               \
    X(LOADS_INTEGER, "loads_integer", "loads, integer", LOADS_BY_TYPE)                             \
    X(LOADS_FP, "loads_fp", "loads, floating point", LOADS_BY_TYPE)                                \
    X(LOADS_VECTOR, "loads_vector", "loads, vector", LOADS_BY_TYPE)                                \
    X(LOADS_OTHER_TYPE, "loads_other_type", "loads, other types", LOADS_BY_TYPE)                   \
    X(STORES_8BIT, "stores_8bit", "stores, 8-bit", STORES_BY_WIDTH)                                \
    X(STORES_16BIT, "stores_16bit", "stores, 16-bit", STORES_BY_WIDTH)                             \
    X(STORES_32BIT, "stores_32bit", "stores, 32-bit", STORES_BY_WIDTH)                             \
    X(STORES_64BIT, "stores_64bit", "stores, 64-bit", STORES_BY_WIDTH)                             \
    X(STORES_128BIT, "stores_128bit", "stores, 128-bit", STORES_BY_WIDTH)                          \
    X(STORES_256BIT, "stores_256bit", "stores, 256-bit", STORES_BY_WIDTH)                          \
    X(STORES_512BIT, "stores_512bit", "stores, 512-bit", STORES_BY_WIDTH)                          \
    X(STORES_OTHER_WIDTH, "stores_other_width", "stores, other widths", STORES_BY_WIDTH)           \
    X(STORES_INTEGER, "stores_integer", "stores, integer", STORES_BY_TYPE)                         \
    X(STORES_FP, "stores_fp", "stores, floating point", STORES_BY_TYPE)                            \
    X(STORES_VECTOR, "stores_vector", "stores, vector", STORES_BY_TYPE)                            \
    X(STORES_OTHER_TYPE, "stores_other_type", "stores, other types", STORES_BY_TYPE)               \
    X(BYTES_LOADED_8BIT, "bytes_loaded_8bit", "bytes loaded, 8-bit", BYTES_LOADED_BY_WIDTH)        \
    X(BYTES_LOADED_16BIT, "bytes_loaded_16bit", "bytes loaded, 16-bit", BYTES_LOADED_BY_WIDTH)     \
    X(BYTES_LOADED_32BIT, "bytes_loaded_32bit", "bytes loaded, 32-bit", BYTES_LOADED_BY_WIDTH)     \
    X(BYTES_LOADED_64BIT, "bytes_loaded_64bit", "bytes loaded, 64-bit", BYTES_LOADED_BY_WIDTH)     \
    X(BYTES_LOADED_128BIT, "bytes_loaded_128bit", "bytes loaded, 128-bit", BYTES_LOADED_BY_WIDTH)  \
    X(BYTES_LOADED_256BIT, "bytes_loaded_256bit", "bytes loaded, 256-bit", BYTES_LOADED_BY_WIDTH)  \
    X(BYTES_LOADED_512BIT, "bytes_loaded_512bit", "bytes loaded, 512-bit", BYTES_LOADED_BY_WIDTH)  \
    X(BYTES_LOADED_OTHER_WIDTH, "bytes_loaded_other_width", "bytes loaded, other widths",          \
      BYTES_LOADED_BY_WIDTH)                                                                       \
    X(BYTES_LOADED_INTEGER, "bytes_loaded_integer", "bytes loaded, integer", BYTES_LOADED_BY_TYPE) \
    X(BYTES_LOADED_FP, "bytes_loaded_fp", "bytes loaded, floating point", BYTES_LOADED_BY_TYPE)    \
    X(BYTES_LOADED_VECTOR, "bytes_loaded_vector", "bytes loaded, vector", BYTES_LOADED_BY_TYPE)    \
    X(BYTES_LOADED_OTHER_TYPE, "bytes_loaded_other_type", "bytes loaded, other types",             \
      BYTES_LOADED_BY_TYPE)                                                                        \
    X(BYTES_STORED_8BIT, "bytes_stored_8bit", "bytes stored, 8-bit", BYTES_STORED_BY_WIDTH)        \
    X(BYTES_STORED_16BIT, "bytes_stored_16bit", "bytes stored, 16-bit", BYTES_STORED_BY_WIDTH)     \
    X(BYTES_STORED_32BIT, "bytes_stored_32bit", "bytes stored, 32-bit", BYTES_STORED_BY_WIDTH)     \
    X(BYTES_STORED_64BIT, "bytes_stored_64bit", "bytes stored, 64-bit", BYTES_STORED_BY_WIDTH)     \
    X(BYTES_STORED_128BIT, "bytes_stored_128bit", "bytes stored, 128-bit", BYTES_STORED_BY_WIDTH)  \
    X(BYTES_STORED_256BIT, "bytes_stored_256bit", "bytes stored, 256-bit", BYTES_STORED_BY_WIDTH)  \
    X(BYTES_STORED_512BIT, "bytes_stored_512bit", "bytes stored, 512-bit", BYTES_STORED_BY_WIDTH)  \
    X(BYTES_STORED_OTHER_WIDTH, "bytes_stored_other_width", "bytes stored, other widths",          \
      BYTES_STORED_BY_WIDTH)                                                                       \
    X(BYTES_STORED_INTEGER, "bytes_stored_integer", "bytes stored, integer", BYTES_STORED_BY_TYPE) \
    X(BYTES_STORED_FP, "bytes_stored_fp", "bytes stored, floating point", BYTES_STORED_BY_TYPE)    \
    X(BYTES_STORED_VECTOR, "bytes_stored_vector", "bytes stored, vector", BYTES_STORED_BY_TYPE)    \
    X(BYTES_STORED_OTHER_TYPE, "bytes_stored_other_type", "bytes stored, other types",             \
      BYTES_STORED_BY_TYPE)                                                                        \
    X(FLOPS_HALF, "flops_half", "flops, half", FLOPS_BY_PRECISION)                                 \
    X(FLOPS_BFLOAT16, "flops_bfloat16", "flops, bfloat16", FLOPS_BY_PRECISION)                     \
    X(FLOPS_SINGLE, "flops_single", "flops, single", FLOPS_BY_PRECISION)                           \
    X(FLOPS_DOUBLE, "flops_double", "flops, double", FLOPS_BY_PRECISION)                           \
    X(FLOPS_EXTENDED, "flops_extended", "flops, extended", FLOPS_BY_PRECISION)                     \
    X(FLOPS_QUAD, "flops_quad", "flops, quadruple", FLOPS_BY_PRECISION)                            \
    X(FLOPS_SCALAR, "flops_scalar", "flops, scalar", FLOPS_BY_WIDTH)                               \
    X(FLOPS_64BIT, "flops_64bit", "flops, 64-bit", FLOPS_BY_WIDTH)                                 \
    X(FLOPS_128BIT, "flops_128bit", "flops, 128-bit", FLOPS_BY_WIDTH)                              \
    X(FLOPS_256BIT, "flops_256bit", "flops, 256-bit", FLOPS_BY_WIDTH)                              \
    X(FLOPS_512BIT, "flops_512bit", "flops, 512-bit", FLOPS_BY_WIDTH)                              \
    X(FLOPS_TILE, "flops_tile", "flops, tile", FLOPS_BY_WIDTH)                                     \
    X(FLOPS_SCALABLE, "flops_scalable", "flops, scalable vectors", FLOPS_BY_WIDTH)                 \
    X(FLOPS_OTHER_WIDTH, "flops_other_width", "flops, other widths", FLOPS_BY_WIDTH)               \
    X(FLOPS_HALF_SCALAR, "flops_half_scalar", "flops, half, scalar", FLOPS_BY_FORM)                \
    X(FLOPS_HALF_128BIT, "flops_half_128bit", "flops, half, 128-bit", FLOPS_BY_FORM)               \
    X(FLOPS_HALF_256BIT, "flops_half_256bit", "flops, half, 256-bit", FLOPS_BY_FORM)               \
    X(FLOPS_HALF_512BIT, "flops_half_512bit", "flops, half, 512-bit", FLOPS_BY_FORM)               \
    X(FLOPS_BFLOAT16_128BIT, "flops_bfloat16_128bit", "flops, bfloat16, 128-bit", FLOPS_BY_FORM)   \
    X(FLOPS_BFLOAT16_256BIT, "flops_bfloat16_256bit", "flops, bfloat16, 256-bit", FLOPS_BY_FORM)   \
    X(FLOPS_BFLOAT16_512BIT, "flops_bfloat16_512bit", "flops, bfloat16, 512-bit", FLOPS_BY_FORM)   \
    X(FLOPS_BFLOAT16_TILE, "flops_bfloat16_tile", "flops, bfloat16, tile", FLOPS_BY_FORM)          \
    X(FLOPS_SINGLE_SCALAR, "flops_single_scalar", "flops, single, scalar", FLOPS_BY_FORM)          \
    X(FLOPS_SINGLE_64BIT, "flops_single_64bit", "flops, single, 64-bit", FLOPS_BY_FORM)            \
    X(FLOPS_SINGLE_128BIT, "flops_single_128bit", "flops, single, 128-bit", FLOPS_BY_FORM)         \
    X(FLOPS_SINGLE_256BIT, "flops_single_256bit", "flops, single, 256-bit", FLOPS_BY_FORM)         \
    X(FLOPS_SINGLE_512BIT, "flops_single_512bit", "flops, single, 512-bit", FLOPS_BY_FORM)         \
    X(FLOPS_DOUBLE_SCALAR, "flops_double_scalar", "flops, double, scalar", FLOPS_BY_FORM)          \
    X(FLOPS_DOUBLE_128BIT, "flops_double_128bit", "flops, double, 128-bit", FLOPS_BY_FORM)         \
    X(FLOPS_DOUBLE_256BIT, "flops_double_256bit", "flops, double, 256-bit", FLOPS_BY_FORM)         \
    X(FLOPS_DOUBLE_512BIT, "flops_double_512bit", "flops, double, 512-bit", FLOPS_BY_FORM)         \
    X(FLOPS_EXTENDED_SCALAR, "flops_extended_scalar", "flops, extended, scalar", FLOPS_BY_FORM)    \
    X(FLOPS_OTHER_FORM, "flops_other_form", "flops, other forms", FLOPS_BY_FORM)                   \
    X(VECTOR_OPS, "vector_ops", "vector operations", VECTORS)                                      \
    X(VECTOR_FP_OPS, "vector_fp_ops", "floating-point vector operations", VECTORS)                 \
    X(VECTOR_INTEGER_OPS, "vector_integer_ops", "integer vector operations", VECTORS)              \
    X(VECTOR_LANES, "vector_lanes", "active vector lanes", VECTORS)                                \
    X(VECTOR_LANE_BITS, "vector_lane_bits", "lane widths, summed", VECTORS)                        \
    X(VECTOR_FP_8X16, "vector_fp_8x16", "8 x 16-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_FP_16X16, "vector_fp_16x16", "16 x 16-bit floating point", VECTORS_BY_SHAPE)          \
    X(VECTOR_FP_32X16, "vector_fp_32x16", "32 x 16-bit floating point", VECTORS_BY_SHAPE)          \
    X(VECTOR_FP_2X32, "vector_fp_2x32", "2 x 32-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_FP_4X32, "vector_fp_4x32", "4 x 32-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_FP_8X32, "vector_fp_8x32", "8 x 32-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_FP_16X32, "vector_fp_16x32", "16 x 32-bit floating point", VECTORS_BY_SHAPE)          \
    X(VECTOR_FP_2X64, "vector_fp_2x64", "2 x 64-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_FP_4X64, "vector_fp_4x64", "4 x 64-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_FP_8X64, "vector_fp_8x64", "8 x 64-bit floating point", VECTORS_BY_SHAPE)             \
    X(VECTOR_INTEGER_8X8, "vector_integer_8x8", "8 x 8-bit integer", VECTORS_BY_SHAPE)             \
    X(VECTOR_INTEGER_16X8, "vector_integer_16x8", "16 x 8-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_32X8, "vector_integer_32x8", "32 x 8-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_64X8, "vector_integer_64x8", "64 x 8-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_4X16, "vector_integer_4x16", "4 x 16-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_8X16, "vector_integer_8x16", "8 x 16-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_16X16, "vector_integer_16x16", "16 x 16-bit integer", VECTORS_BY_SHAPE)       \
    X(VECTOR_INTEGER_32X16, "vector_integer_32x16", "32 x 16-bit integer", VECTORS_BY_SHAPE)       \
    X(VECTOR_INTEGER_2X32, "vector_integer_2x32", "2 x 32-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_4X32, "vector_integer_4x32", "4 x 32-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_8X32, "vector_integer_8x32", "8 x 32-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_16X32, "vector_integer_16x32", "16 x 32-bit integer", VECTORS_BY_SHAPE)       \
    X(VECTOR_INTEGER_2X64, "vector_integer_2x64", "2 x 64-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_4X64, "vector_integer_4x64", "4 x 64-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_INTEGER_8X64, "vector_integer_8x64", "8 x 64-bit integer", VECTORS_BY_SHAPE)          \
    X(VECTOR_OTHER_SHAPE, "vector_other_shape", "other shapes", VECTORS_BY_SHAPE)

#define AS_GROUP(name, label) GROUP_##name,
enum counter_group { COUNTER_GROUP_TABLE(AS_GROUP) GROUP_COUNT };
#undef AS_GROUP

#define AS_COUNTER(name, key, label, group) COUNTER_##name,
enum counter { COUNTER_TABLE(AS_COUNTER) COUNTER_COUNT };
#undef AS_COUNTER

/* About a kilobyte, mostly zeros. To rank many rows, use facts_count() on the one counter that
 * matters and fill this in only for the rows that are shown. */
struct counters {
    uint64_t values[COUNTER_COUNT];
};

const char *counter_key(enum counter counter);
const char *counter_label(enum counter counter);
enum counter_group counter_group(enum counter counter);
const char *counter_group_label(enum counter_group group);
/* Whether it is always 0 for machine code, whose reports then leave it out. */
bool counter_is_ir_only(enum counter counter);
/* The counter with this key, or -1. */
int counter_find(const char *key);

void counters_add(struct counters *sum, const struct counters *added);
