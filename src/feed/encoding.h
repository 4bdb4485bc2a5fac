/* What the feed needs to know of an x86-64 instruction's bytes. */
#pragma once

#include <stddef.h>

#include "stream/trace.h"

/* What an instruction did in one thread. The pairs are for loads and stores. */
struct feed_counts {
    uint64_t runs, taken, accesses[2], bytes[2];
};

struct encoding {
    uint8_t length, bytes[TRACE_MAX_INSTRUCTION_BYTES];
    struct trace_work per_run, per_unit; /* units are those of isa/x86_shape.h */
    int64_t distance;                    /* from its end to a direct branch's target */
    uint32_t shapes[2];                  /* the flags of its loads and of its stores */
    uint16_t popped;                     /* by a return, besides its address */
    uint8_t flow;                        /* enum isa_flow */
    uint8_t lanes;                       /* 0 unless it has a mask */
    bool has_units;
};

/* False unless the bytes are just one instruction. */
bool encoding_decode(const uint8_t *bytes, size_t length, struct encoding *encoding);

/* Whether its work depends on a mask that its accesses do not give away. */
bool encoding_hides_mask(const struct encoding *encoding);
/* As its accesses show them, if there are any to go by. Otherwise every lane is active. */
uint64_t encoding_units(const struct encoding *encoding, const struct feed_counts *counts,
                        bool has_accesses);
bool encoding_explains(const struct encoding *encoding, const struct feed_counts *counts);

/* The work of an instruction with units is this for each run, its accesses, and those flops. */
struct trace_work encoding_fixed_work(const struct encoding *encoding, bool has_accesses);
uint64_t encoding_flops_of_load(const struct encoding *encoding, uint32_t size);
