/* Microbenchmarks of one form: a dependent chain for its latency, or independent copies. */
#pragma once

#include "throughput/overlay/overlay.h"

#include <stdio.h>

enum { BENCHMARK_COPIES = 32, BENCHMARK_TEXT_SIZE = 160 };

struct benchmark {
    enum uarch_isa isa;
    bool uses_vex, uses_evex, uses_sve;
    struct benchmark_line {
        char text[BENCHMARK_TEXT_SIZE];
        uint8_t bytes[15], length; /* x86 only */
    } lines[BENCHMARK_COPIES];
};

/* Returns why there can be no such benchmark, completing "it ...", or NULL. */
const char *benchmark_make(enum uarch_isa isa, const struct kernel_instruction *instruction,
                           enum overlay_field field, struct benchmark *benchmark);
const char *benchmark_make_x86(const struct kernel_instruction *source, enum overlay_field field,
                               struct benchmark *benchmark);
const char *benchmark_make_a64(const struct kernel_instruction *source, enum overlay_field field,
                               struct benchmark *benchmark);

/* As assembly for ibench: `ninst`, and a function `latency` that takes the number of trips. */
void benchmark_write(const struct benchmark *benchmark, FILE *out);
/* The cycles of one copy on this machine. */
int benchmark_run(const struct benchmark *benchmark, const struct uarch *uarch, double *cycles,
                  struct error *error);
