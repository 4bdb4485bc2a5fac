/* Analyses that check the stream's promises, and digest what they see in a form that does not
 * depend on how it is divided. They replace the real list of analyses. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/pipeline.h"

/* Their places in all_analyses. */
enum { LEADER, FOLLOWER, TAKES_LOOPS, TAKES_STRETCHES, PACER, SPY_COUNT };

struct digest {
    uint64_t instructions, accesses, intervals; /* counts */
    uint64_t of_instructions, of_accesses, of_transfers, of_notices, of_intervals;
    struct trace_work work;
};

void digest_instruction(struct digest *digest, uint64_t time, uint32_t instruction);
void digest_access(struct digest *digest, uint64_t time, uint64_t address, uint32_t shape,
                   uint32_t site, uint64_t active);
void digest_news(uint64_t *hash, uint64_t time, uint64_t value);
void digest_interval(struct digest *digest, uint64_t time);

struct spy {
    /* Set by the test. */
    struct interval_rule rule;
    uint64_t fails_after; /* a time, or 0 */
    bool fails_at_once;

    const struct analysis_context *context;
    struct digest digest;
    struct trace_sizes sizes;
    uint64_t time, collected_time, pieces, loops;
    unsigned slices;
    ARRAY(struct trace_event) thread_events;
    const char *fault; /* the first broken promise; cmocka cannot fail on other threads */
};

struct rig {
    struct spy spies[SPY_COUNT], *settings[SPY_COUNT];
    struct choice choice;
    struct budget budget;
    struct pipeline *pipeline;
    struct findings *findings;
    uint64_t intervals_heard;
};

/* Chooses all spies; the pacer only if it has a rule. `setup` need only have what is special. */
void rig_start(struct rig *rig, struct pipeline_setup setup);
void rig_collect(struct rig *rig);
void rig_free(struct rig *rig);
const struct profile_analysis *rig_row(const struct rig *rig, unsigned spy);
bool rig_has_note(const struct rig *rig, const char *words);
