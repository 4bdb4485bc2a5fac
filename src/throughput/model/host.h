/* Which built-in model suits a processor. */
#pragma once

#include "throughput/model/model.h"

struct host_model {
    const char *name;
    bool exact;         /* otherwise it is only the nearest */
    char processor[64]; /* how the processor names itself */
};

struct x86_identity {
    char vendor[13];
    uint32_t signature; /* eax of cpuid's leaf 1 */
    bool has_avx2, has_avx512;
};

struct host_model host_model_x86(const struct x86_identity *identity);
struct host_model host_model_a64(uint32_t midr, bool has_sve);

/* As /proc/cpuinfo has it for an x86 processor; otherwise empty. */
void host_processor_name(char *name, size_t size);

/* False if this machine runs neither ISA. */
bool host_model_detect(struct host_model *host);
