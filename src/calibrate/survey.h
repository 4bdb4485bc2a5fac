/* What the system says of this machine, and the buffers that follow from it. */
#pragma once

#include "base/array.h"
#include "verdict/machine/machine.h"

struct calibrate_survey {
    ARRAY(int) cpus;                    /* that may be used: one of each core first */
    size_t cache_bytes[MACHINE_MEMORY]; /* 0 for a level that is not there */
    size_t l3_shared_by;                /* logical CPUs */
    size_t core_threads;                /* of those in `cpus`, how many share a core */
    size_t memory_limit;
    bool are_caches_guessed;
};

/* Also names the machine's CPU and model. Free `survey->cpus` whatever the result. */
int calibrate_survey(size_t most_threads, struct calibrate_survey *survey, struct machine *machine,
                     struct error *error);

/* The size of each of so many threads' buffers, a power of two, at which a level serves them. */
size_t calibrate_buffer_bytes(const struct calibrate_survey *survey, enum machine_level level,
                              size_t threads);
/* Whether the limit on memory keeps the buffers for memory too small to leave the caches behind. */
bool calibrate_lacks_memory(const struct calibrate_survey *survey);
