#include "tally/ratios.h"

#include <math.h>

#include "base/array.h"

size_t ratios_compute(const struct counters *counters, const bool lacks[COUNTER_COUNT],
                      struct ratio ratios[MAX_RATIOS])
{
#define OF(name) (lacks[COUNTER_##name] ? NAN : (double)counters->values[COUNTER_##name])
    double bytes = OF(BYTES_LOADED) + OF(BYTES_STORED), bits = 8 * bytes;
    double branches = OF(BRANCHES_TAKEN) + OF(BRANCHES_NOT_TAKEN) + OF(INDIRECT_JUMPS);
    const struct {
        const char *key, *label;
        double dividend, divisor;
    } table[] = {
        {"flops_per_byte", "flops per byte", OF(FLOPS), bytes},
        {"bytes_per_flop", "bytes per flop", bytes, OF(FLOPS)},
        {"bytes_per_op", "bytes per operation", bytes, OF(OPS)},
        {"bits_per_flop_bit", "bits per flop bit", bits, OF(FLOP_BITS)},
        {"bits_per_op_bit", "bits per operation bit", bits, OF(OP_BITS)},
        {"bytes_loaded_per_byte_stored", "bytes loaded per byte stored", OF(BYTES_LOADED),
         OF(BYTES_STORED)},
        {"bits_per_access", "bits per load or store", bits, OF(LOADS) + OF(STORES)},
        {"ops_per_load", "operations per load", OF(OPS), OF(LOADS)},
        {"ops_per_instruction", "operations per instruction", OF(OPS), OF(INSTRUCTIONS)},
        {"ops_per_branch", "operations per branch", OF(OPS), branches},
        {"flops_per_branch", "flops per branch", OF(FLOPS), branches},
        {"vector_ops_per_branch", "vector operations per branch", OF(VECTOR_OPS), branches},
        {"vector_ops_per_flop", "vector operations per flop", OF(VECTOR_OPS), OF(FLOPS)},
        {"vector_ops_per_op", "vector operations per operation", OF(VECTOR_OPS), OF(OPS)},
        {"lanes_per_vector_op", "lanes per vector operation", OF(VECTOR_LANES), OF(VECTOR_OPS)},
        {"bits_per_lane", "bits per lane", OF(VECTOR_LANE_BITS), OF(VECTOR_OPS)},
    };
#undef OF
    _Static_assert(LENGTH_OF(table) == MAX_RATIOS, "MAX_RATIOS is the size of the table");
    size_t count = 0;
    for (size_t i = 0; i < LENGTH_OF(table); i++)
        if (table[i].divisor > 0 && !isnan(table[i].dividend))
            ratios[count++] =
                (struct ratio){table[i].key, table[i].label, table[i].dividend / table[i].divisor};
    return count;
}
