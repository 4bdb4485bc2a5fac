/* Combines profiles into one that keeps every run, process and thread with its own counts, and
 * holds the code that they share once. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Has one input open at a time. `output` may be one of the inputs. Fails if a run appears twice. */
int profile_merge(const char *output, const char *const *inputs, size_t input_count,
                  struct error *error);
