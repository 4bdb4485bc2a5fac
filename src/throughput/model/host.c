#include "throughput/model/host.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

/* A range of an x86 family's models, or of an Arm implementer's parts. The first that fits counts.
 */
struct known_range {
    uint16_t family, first, last;
    char name[8];
    bool exact;
};

#define IS(family, model, name)                                                                    \
    {                                                                                              \
        family, model, model, name, true                                                           \
    }
#define NEAR(family, model, name)                                                                  \
    {                                                                                              \
        family, model, model, name, false                                                          \
    }

static const struct known_range intel_ranges[] = {
    IS(6, 0x2a, "SNB"),   IS(6, 0x2d, "SNB"),   IS(6, 0x3a, "IVB"),
    IS(6, 0x3e, "IVB"),   IS(6, 0x3c, "HSW"),   IS(6, 0x3f, "HSW"),
    IS(6, 0x45, "HSW"),   IS(6, 0x46, "HSW"),   IS(6, 0x3d, "BDW"),
    IS(6, 0x47, "BDW"),   IS(6, 0x4f, "BDW"),   IS(6, 0x56, "BDW"),
    IS(6, 0x4e, "SKL"),   IS(6, 0x5e, "SKL"),   IS(6, 0x8e, "SKL"),
    IS(6, 0x9e, "SKL"),   IS(6, 0xa5, "SKL"),   IS(6, 0xa6, "SKL"),
    IS(6, 0x55, "SKX"),   IS(6, 0x7d, "ICL"),   IS(6, 0x7e, "ICL"),
    IS(6, 0x6a, "ICX"),   IS(6, 0x6c, "ICX"),   IS(6, 0x8f, "SPR"),
    IS(6, 0xcf, "SPR"),   NEAR(6, 0x66, "ICL"), NEAR(6, 0x8c, "ICL"),
    NEAR(6, 0x8d, "ICL"), NEAR(6, 0xa7, "ICL"), {6, 0x97, 0xff, "SPR", false},
};

static const struct known_range amd_ranges[] = {
    {0x17, 0x00, 0x2f, "ZEN1", true},  {0x17, 0x30, 0xff, "ZEN2", true},
    {0x19, 0x10, 0x1f, "ZEN4", true},  {0x19, 0x60, 0x7f, "ZEN4", true},
    {0x19, 0xa0, 0xaf, "ZEN4", true},  {0x19, 0x00, 0x5f, "ZEN3", true},
    {0x1a, 0x00, 0x4f, "ZEN5", true},  {0x1a, 0x60, 0x7f, "ZEN5", true},
    {0x1a, 0x00, 0xff, "ZEN5", false},
};

static const struct known_range arm_ranges[] = {
    IS(0x41, 0xd0c, "N1"),    IS(0x41, 0xd4f, "V2"),     IS(0x41, 0xd08, "A72"),
    NEAR(0x41, 0xd07, "A72"), IS(0x43, 0x0af, "TX2"),    IS(0x42, 0x516, "TX2"),
    IS(0x46, 0x001, "A64FX"), IS(0x48, 0xd01, "TSV110"), IS(0x61, 0x023, "M1"),
    IS(0x61, 0x025, "M1"),    IS(0x61, 0x029, "M1"),     {0x61, 0, 0xfff, "M1", false},
};

static void look_up(struct host_model *host, const struct known_range *ranges, size_t count,
                    unsigned family, unsigned model)
{
    for (const struct known_range *range = ranges; range < ranges + count; range++) {
        if (range->family == family && range->first <= model && model <= range->last) {
            host->name = range->name;
            host->exact = range->exact;
            return;
        }
    }
}

struct host_model host_model_x86(const struct x86_identity *identity)
{
    uint32_t signature = identity->signature;
    unsigned family = signature >> 8 & 15, model = (signature >> 12 & 0xf0) | (signature >> 4 & 15);
    family += family == 15 ? signature >> 20 & 0xff : 0;
    struct host_model host = {0};
    if (!strcmp(identity->vendor, "AuthenticAMD") || !strcmp(identity->vendor, "HygonGenuine")) {
        host.name = identity->has_avx512 ? "ZEN5" : "ZEN1";
        look_up(&host, amd_ranges, LENGTH_OF(amd_ranges), family, model);
    } else {
        host.name = identity->has_avx512 ? "SPR" : identity->has_avx2 ? "SKL" : "SNB";
        if (!strcmp(identity->vendor, "GenuineIntel"))
            look_up(&host, intel_ranges, LENGTH_OF(intel_ranges), family, model);
        if (!strcmp(host.name, "SKX") && (signature & 15) >= 5) /* only the stepping tells */
            host.name = "CSX";
    }
    snprintf(host.processor, sizeof host.processor, "%s family %u, model %u", identity->vendor,
             family, model);
    return host;
}

struct host_model host_model_a64(uint32_t midr, bool has_sve)
{
    unsigned implementer = midr >> 24, part = midr >> 4 & 0xfff;
    struct host_model host = {.name = has_sve ? "V2" : "N1"};
    look_up(&host, arm_ranges, LENGTH_OF(arm_ranges), implementer, part);
    snprintf(host.processor, sizeof host.processor, "implementer 0x%02x, part 0x%03x", implementer,
             part);
    return host;
}

void host_processor_name(char *name, size_t size)
{
    unsigned words[13] = {0};
#if defined(__x86_64__)
    for (size_t i = 0; i < 12; i += 4)
        __get_cpuid(0x80000002 + i / 4, &words[i], &words[i + 1], &words[i + 2], &words[i + 3]);
#endif
    const char *text = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", (int)length, text);
}

bool host_model_detect(struct host_model *host)
{
#if defined(__x86_64__)
    struct x86_identity identity = {.has_avx2 = __builtin_cpu_supports("avx2"),
                                    .has_avx512 = __builtin_cpu_supports("avx512f")};
    unsigned highest_leaf, vendor[3], unused[3];
    __cpuid(0, highest_leaf, vendor[0], vendor[2], vendor[1]);
    memcpy(identity.vendor, vendor, sizeof vendor);
    __cpuid(1, identity.signature, unused[0], unused[1], unused[2]);
    *host = host_model_x86(&identity);
    return true;
#elif defined(__aarch64__)
    uint64_t midr = 0;
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) /* the kernel then answers for the register */
        __asm__("mrs %0, midr_el1" : "=r"(midr));
    *host = host_model_a64((uint32_t)midr, getauxval(AT_HWCAP) & HWCAP_SVE);
    return true;
#else
    (void)host;
    return false;
#endif
}
