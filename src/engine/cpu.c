#include "engine/cpu.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>
#include <string.h>
#include <sys/auxv.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"

#define BIT(component) (UINT32_C(1) << (component))

enum { CPUID_XSAVE = 0xd, FRAME_MAGIC = 0x46505853, FRAME_TRAILER = 0x46505845 };
enum { INITIAL_X87_CONTROL = 0x37f, INITIAL_MXCSR = 0x1f80, OLDEST_MXCSR_MASK = 0xffbf };

/* The engine's code never touches these, so they stay in the CPU while it runs. */
#define RESIDENT_COMPONENTS (BIT(XSAVE_PKRU) | BIT(XSAVE_TILE_CONFIG) | BIT(XSAVE_TILE_DATA))

_Static_assert(offsetof(struct fp_state, extended) == XSAVE_HEADER_END, "the xsave layout");

struct cpu cpu;
uint32_t cpu_switched_components;
bool cpu_uses_fsgsbase;
uint64_t cpu_engine_fs_base;

/* The resident components as exec left them, which is also how a signal handler gets them. */
static _Alignas(64) uint8_t initial_residents[12 * KIB];

static uint32_t xgetbv(uint32_t which)
{
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(which));
    return low;
}

static void xsave(void *area, uint32_t components)
{
    if (components)
        __asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(components), "d"(0) : "memory");
}

static void xrstor(const void *area, uint32_t components)
{
    if (components)
        __asm__ volatile("xrstor64 (%0)" : : "r"(area), "a"(components), "d"(0) : "memory");
}

static size_t xsave_bytes(uint32_t components)
{
    size_t bytes = XSAVE_HEADER_END;
    for (int i = XSAVE_AVX; i < XSAVE_COMPONENTS; i++)
        if (components & BIT(i) && cpu.component_offset[i] + cpu.component_bytes[i] > bytes)
            bytes = cpu.component_offset[i] + cpu.component_bytes[i];
    return bytes;
}

static void find_components(void)
{
    cpu.components = xgetbv(0) & (BIT(XSAVE_COMPONENTS) - 1);
    unsigned unused_c, unused_d;
    for (int i = XSAVE_AVX; i < XSAVE_COMPONENTS; i++)
        if (cpu.components & BIT(i))
            __cpuid_count(CPUID_XSAVE, i, cpu.component_bytes[i], cpu.component_offset[i], unused_c,
                          unused_d);
    cpu_switched_components = cpu.components & ~RESIDENT_COMPONENTS;
    if (xsave_bytes(cpu_switched_components) > FP_STATE_BYTES ||
        xsave_bytes(cpu.components) > sizeof initial_residents)
        engine_stop("this CPU has more register state than the engine knows");
    xsave(initial_residents, cpu.components & RESIDENT_COMPONENTS);
}

void cpu_init(bool may_use_fsgsbase)
{
    unsigned a, b, c, d;
    if (__get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE)
        find_components();
    cpu.has_lahf = __get_cpuid(0x80000001, &a, &b, &c, &d) && c & bit_LAHF_LM;
    cpu.has_write_prefetch = __get_cpuid(0x80000001, &a, &b, &c, &d) && c & bit_PRFCHW;
    cpu.has_fast_loop =
        !engine.launch.avoids_tuning && __get_cpuid(0, &a, &b, &c, &d) && b == signature_AMD_ebx;
    cpu.has_transactions = __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_RTM;

    _Alignas(64) struct fp_state state;
    __asm__ volatile("fxsave64 %0" : "=m"(state));
    cpu.mxcsr_mask = state.mxcsr_mask ? state.mxcsr_mask : OLDEST_MXCSR_MASK;

    cpu_uses_fsgsbase = may_use_fsgsbase && getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
    sys(SYS_arch_prctl, ARCH_GET_FS, &cpu_engine_fs_base);
}

void cpu_set_gs_base(void *base)
{
    sys(SYS_arch_prctl, ARCH_SET_GS, base);
}

void fp_reset(struct fp_state *state)
{
    memset(state, 0, XSAVE_HEADER_END);
    state->x87_control = INITIAL_X87_CONTROL;
    state->mxcsr = INITIAL_MXCSR;
}

const uint8_t *fp_component(const struct fp_state *state, int component)
{
    if (cpu.components && !(state->components_in_use & BIT(component)))
        return NULL;
    if (component < XSAVE_AVX)
        return component == XSAVE_X87 ? state->mm[0] : state->xmm[0];
    return (const uint8_t *)state + cpu.component_offset[component];
}

/* As in the kernel's frames, the 8 KiB of AMX tiles are there only for a thread that uses them. */
static uint32_t frame_components(void)
{
    if (cpu.components & BIT(XSAVE_TILE_DATA) && !(xgetbv(1) & BIT(XSAVE_TILE_DATA)))
        return cpu.components & ~BIT(XSAVE_TILE_DATA);
    return cpu.components;
}

size_t fp_frame_bytes(void)
{
    return cpu.components ? xsave_bytes(frame_components()) + sizeof(uint32_t) : FXSAVE_BYTES;
}

void fp_move_to_frame(struct fp_state *state, uint64_t frame)
{
    struct fp_state *saved = (struct fp_state *)frame;
    memset(&state->frame, 0, sizeof state->frame);
    if (cpu.components) {
        uint32_t components = frame_components(), bytes = xsave_bytes(components);
        uint32_t trailer = FRAME_TRAILER;
        state->frame.magic = FRAME_MAGIC;
        state->frame.bytes = bytes;
        state->frame.bytes_with_trailer = bytes + sizeof trailer;
        state->frame.components = components;
        /* Always marked, so that a handler's edits of these registers take effect. */
        state->components_in_use |= BIT(XSAVE_X87) | BIT(XSAVE_SSE);
        memcpy(saved, state, xsave_bytes(cpu_switched_components));
        xsave(saved, components & RESIDENT_COMPONENTS);
        xrstor(initial_residents, components & RESIDENT_COMPONENTS);
        memcpy((uint8_t *)saved + bytes, &trailer, sizeof trailer);
    } else {
        memcpy(saved, state, FXSAVE_BYTES);
    }
    fp_reset(state);
}

static bool load_extended_state(struct fp_state *state, uint64_t frame)
{
    static const uint64_t zeros[7];
    const struct fp_state *saved = (const struct fp_state *)frame;
    uint32_t components = state->frame.components & cpu.components;
    if (frame % 64 || !guest_can_read(frame, xsave_bytes(components)) ||
        saved->components_in_use & ~(uint64_t)cpu.components ||
        memcmp(saved->header_rest, zeros, sizeof zeros) != 0)
        return false;
    memcpy(state->extended, saved->extended,
           xsave_bytes(components & cpu_switched_components) - XSAVE_HEADER_END);
    state->components_in_use = saved->components_in_use & components & cpu_switched_components;
    xrstor(saved, components & RESIDENT_COMPONENTS);
    return true;
}

bool fp_load_from_frame(struct fp_state *state, uint64_t frame)
{
    fp_reset(state);
    if (!frame)
        return true;
    state->components_in_use = BIT(XSAVE_X87) | BIT(XSAVE_SSE);
    if (guest_read(state, frame, FXSAVE_BYTES) && !(state->mxcsr & ~cpu.mxcsr_mask) &&
        (!cpu.components || state->frame.magic != FRAME_MAGIC || load_extended_state(state, frame)))
        return true;
    fp_reset(state);
    return false;
}
