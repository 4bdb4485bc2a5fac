/* The sentences that every output must carry. */
#pragma once

#include "report/content.h"

/* Fills in content->notes from the rest of the content. False if memory ran out. */
bool notes_collect(struct content *content);

/* "rank 3", or "run 3" if it has no rank. */
struct figure notes_run_name(const struct profile *profile, int32_t run);
