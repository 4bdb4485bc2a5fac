/* Carries one input's findings over into a merged profile, a row at a time. */
#pragma once

#include "profile/reader.h"
#include "profile/unify.h"
#include "profile/writer.h"

/* The input must be the one that `unifier` took last. */
int merge_findings(struct profile_reader *input, const struct unifier *unifier,
                   int32_t first_process, int32_t first_thread, struct profile_writer *output,
                   struct error *error);
