#pragma once

#include "base/array.h"

/* Makes an array `n` zeroed items long, in the memory that it has if that is enough. */
#define scratch_reset(array, n) ((array)->count = 0, array_extend(array, n))
