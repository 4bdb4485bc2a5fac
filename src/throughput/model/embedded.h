/* The files of data/, as they lie in the library. Each is followed by a zero byte. */
#pragma once

#include "throughput/model/model.h"

struct model_data {
    const char *tables; /* packed.h */
    const char *cores, *corrections;
    const char *cores_name, *corrections_name;
};

const struct model_data *model_data_of(enum uarch_isa isa);
