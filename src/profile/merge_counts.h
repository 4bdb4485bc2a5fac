/* Carries one input's streamed rows over into a merged profile. */
#pragma once

#include "profile/reader.h"
#include "profile/unify.h"

/* The input must be the one that `unifier` took last. Its threads start at `first_thread`. */
int merge_counts(struct profile_reader *input, const struct unifier *unifier, int32_t first_thread,
                 const struct profile_sink *output, struct error *error);
