/* What this CPU has, and the guest's floating-point and vector state. */
#pragma once

#include "engine/sys.h"

/* The components of the xsave format that the engine knows by name. */
enum { XSAVE_X87, XSAVE_SSE, XSAVE_AVX, XSAVE_OPMASK = 5, XSAVE_PKRU = 9 };
enum { XSAVE_TILE_CONFIG = 17, XSAVE_TILE_DATA, XSAVE_COMPONENTS = 24 };
enum { FXSAVE_BYTES = 512, XSAVE_HEADER_END = 576, FP_STATE_BYTES = 3072 };

/* The standard xsave layout, with the components that the engine's own code may disturb. */
struct fp_state {
    uint16_t x87_control, x87_status;
    uint8_t x87_rest[20];
    uint32_t mxcsr, mxcsr_mask;
    uint8_t mm[8][16], xmm[16][16], reserved[48];
    struct { /* only in a signal frame, where the kernel says how much follows */
        uint32_t magic, bytes_with_trailer;
        uint64_t components;
        uint32_t bytes, unused[7];
    } frame;
    uint64_t components_in_use, header_rest[7];
    uint8_t extended[FP_STATE_BYTES - XSAVE_HEADER_END];
};

struct cpu {
    uint32_t components; /* enabled by the kernel; 0 without xsave */
    uint32_t component_offset[XSAVE_COMPONENTS], component_bytes[XSAVE_COMPONENTS];
    uint32_t mxcsr_mask;
    bool has_lahf, has_transactions, has_write_prefetch;
    bool has_fast_loop; /* the instruction: one operation on AMD, about seven on Intel */
};

extern struct cpu cpu;

/* Read by switch.S. */
extern uint32_t cpu_switched_components;
extern bool cpu_uses_fsgsbase;
extern uint64_t cpu_engine_fs_base;

void cpu_init(bool may_use_fsgsbase);
void cpu_set_gs_base(void *base);

/* The state in which a program or a signal handler starts. */
void fp_reset(struct fp_state *state);
/* A component's saved bytes, or NULL if they are all zero. */
const uint8_t *fp_component(const struct fp_state *state, int component);

/* The state in a signal frame, in the kernel's format. The frame must be writable. */
size_t fp_frame_bytes(void);
void fp_move_to_frame(struct fp_state *state, uint64_t frame);
/* False if the frame is unreadable or invalid. */
bool fp_load_from_frame(struct fp_state *state, uint64_t frame);
