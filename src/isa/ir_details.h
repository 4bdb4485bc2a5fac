/* What an IR instruction does by Sonde's own rules, in more detail than counters have room for. */
#pragma once

#include "isa/ir_code.h"

/* How much an instruction ran. `units` are the measured ones only, and `taken` is ignored unless it
 * is a conditional br, so its block's figure will do. */
struct ir_runs {
    uint64_t executions, units, taken;
};

struct ir_traffic {
    struct ir_type type; /* of one access; void for memset and memcpy */
    uint64_t loads, stores, bytes_loaded, bytes_stored;
};

/* False if it has no accesses. */
bool ir_traffic_of(const struct ir_instruction *instruction, struct ir_runs runs,
                   struct ir_traffic *traffic);

struct ir_vector_shape {
    uint32_t lanes, lane_bits; /* the least lanes, if it is scalable */
    bool is_fp, is_scalable;
};

struct ir_vector_work {
    struct ir_vector_shape shape;
    uint64_t count, active_lanes;
};

/* False if it is no vector operation. */
bool ir_vector_work_of(const struct ir_instruction *instruction, struct ir_runs runs,
                       struct ir_vector_work *vector);
