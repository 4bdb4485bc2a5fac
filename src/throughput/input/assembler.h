/* Runs GNU as, on files that have no name and vanish with the process. */
#pragma once

#include "throughput/input/input.h"

struct assembler_job {
    enum uarch_isa isa;
    const char *source;
    size_t size;
    /* Leaves the assembler no descriptor to open a file with. A wrapper script may not bear it. */
    bool is_confined;
};

/*
 * Gives the object if the source was accepted, and otherwise only the messages, which end with a
 * zero byte. Fails if the assembler is missing, or goes past its limits of time and memory.
 */
int assembler_run(const struct assembler_job *job, struct loop_bytes *object,
                  struct loop_bytes *messages, struct error *error);
