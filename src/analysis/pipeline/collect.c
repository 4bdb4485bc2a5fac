/* From the analyses' states to findings, with notes on what is missing. */
#include <inttypes.h>

#include "analysis/pipeline/state.h"

static int collect_one(const struct pipeline *pipeline, const struct consumer *consumer,
                       struct findings *findings, struct error *error)
{
    struct finding_scope scope = {
        .analysis = consumer->analysis->name,
        .start_time = pipeline->slice_start,
        .end_time = consumer_is_live(consumer) ? route_clock(pipeline) : consumer->end_time,
        .is_slice = pipeline->is_slice,
        .is_cut_short = !consumer_is_live(consumer),
        .thread_count = pipeline->thread_names.count,
    };
    if (scope.end_time < scope.start_time)
        scope.end_time = scope.start_time;
    if (!consumer->analysis->collect) /* it has no row by which reports could tell */
        return scope.is_cut_short
                   ? findings_note(findings, error,
                                   "--%s was cut short after %" PRIu64 " instructions.",
                                   scope.analysis, scope.end_time - scope.start_time)
                   : 0;
    /* One that was cut short before the slice was announced is still at time 0. */
    uint64_t time = scope.is_cut_short ? consumer->end_time : scope.end_time;
    findings_begin_analysis(findings);
    if (consumer->state && consumer->analysis->collect(consumer->state, time, findings, error))
        return -1;
    return findings_end_analysis(findings, &scope, error);
}

static int note_gaps(const struct pipeline *pipeline, struct findings *findings,
                     struct error *error)
{
    if (pipeline->has_failed && findings_note(findings, error, "The analyses could not go on: %s.",
                                              pipeline->book.error.message))
        return -1;
    if (pipeline->crew.has_left_out &&
        findings_note(findings, error,
                      "The input has no memory accesses, so the analyses that need them were left "
                      "out."))
        return -1;
    if (pipeline->is_slice && !pipeline->has_failed &&
        route_clock(pipeline) == pipeline->slice_start)
        return findings_note(findings, error,
                             "A process never reached the slice: it ran too few instructions, "
                             "or did not enter the region that often.");
    return 0;
}

static struct place place_of(void *context, uint32_t instruction)
{
    const struct pipeline *pipeline = context;
    return pipeline->book.instructions.items[instruction].place;
}

static uint32_t name_of(void *context, uint32_t thread)
{
    const struct pipeline *pipeline = context;
    return thread < pipeline->thread_names.count ? pipeline->thread_names.items[thread] : 0;
}

int pipeline_collect(struct pipeline *pipeline, struct findings *findings, struct error *error)
{
    struct crew *crew = &pipeline->crew;
    pipeline_flush(pipeline);
    route_announce_slice(pipeline);
    crew_drain(crew);
    crew_release_reserve(crew);
    if (note_gaps(pipeline, findings, error))
        return -1;
    for (unsigned i = 0; i < crew->consumer_count; i++)
        if (collect_one(pipeline, &crew->consumers[i], findings, error))
            return -1;
    return findings_seal(findings, &(struct finding_names){pipeline, place_of, name_of}, error);
}
