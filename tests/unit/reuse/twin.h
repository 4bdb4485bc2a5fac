/* Reuse distance by its definition: each thread's lines in a list, the latest last. */
#pragma once

#include "analysis/reuse/reuse.h"
#include "analysis/reuse/state.h"
#include "kit/kit.h"

/* What the analysis found, or should have. All zeros is empty. */
struct outcome {
    ARRAY(uint64_t) distances;
    ARRAY(struct reuse_totals) threads, phases; /* phases by label + 1 */
    ARRAY(struct reuse_totals) sites;           /* by 2 * instruction + is_store */
};

struct outcome outcome_of_twin(struct kit_stream *stream, struct reuse_settings settings);
struct outcome outcome_of_run(struct kit_run *run);
void outcome_free(struct outcome *outcome);

/* Feeds the whole stream to a new run. */
struct outcome outcome_of_stream(struct kit_stream *stream, const struct kit_setup *setup);
/* With both the tuned and the portable code. */
void assert_agrees_with_twin(struct kit_stream *stream, struct reuse_settings settings);
void assert_same_outcome(const struct outcome *found, const struct outcome *expected);
