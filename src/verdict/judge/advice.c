/* Advice: one rule a function, each of which speaks only if the model promises a gain. */
#include "verdict/judge/model.h"

#include <math.h>
#include <string.h>

#define ADVISE(words, ...) judge_remark((words)->advice, &(words)->advice_count, __VA_ARGS__)

static const double WORTHWHILE = 1.3; /* the least speed-up that is worth a change */

enum { LONG_LOOP = 16 /* iterations for each entry */ };

static bool is_core_bound(const struct judge_subject *subject, enum prediction_limit limit)
{
    const struct judge_case *loop = &subject->loop;
    return subject->level == MACHINE_L1 && loop->limit == limit && loop->evidence->core.runs &&
           !judge_is_string_bound(loop) && loop->seconds >= WORTHWHILE * loop->data_seconds;
}

/* Whether the loop would gain enough if its costliest kind of miss went away. */
static bool is_data_bound(const struct judge_subject *subject, enum judge_motion motion)
{
    const struct judge_case *loop = &subject->loop;
    double rest = fmax(loop->core_seconds, loop->data_seconds - loop->motion_seconds[motion]);
    return subject->level != MACHINE_L1 && subject->site && subject->motion == motion &&
           loop->seconds >= WORTHWHILE * rest;
}

static bool is_long_and_innermost(const struct judge_case *loop)
{
    return loop->trips >= LONG_LOOP && !loop->evidence->has_inner_loops && !loop->evidence->calls;
}

bool judge_skips_bytes(const struct judge_subject *subject)
{
    const struct judge_site *site = subject->site;
    return site && site->pattern == JUDGE_STRIDED &&
           2 * site->element_bytes <= subject->loop.line_bytes &&
           fabs((double)site->stride_bytes) >= subject->loop.line_bytes;
}

static void advise_on_chain(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    const struct judge_core *core = &loop->evidence->core;
    double gain = loop->seconds / fmax(loop->unchained_seconds, loop->data_seconds);
    if (!is_core_bound(subject, LIMIT_DEPENDENCIES) || gain < WORTHWHILE ||
        !is_long_and_innermost(loop))
        return;
    if (core->is_reduction)
        ADVISE(words, "reduction",
               "Use several accumulators, or let the compiler reorder the reduction (omp simd "
               "reduction, -ffast-math): up to %s times as fast%s.",
               judge_number(gain).text,
               subject->verdict->knows_traffic ? "" : ", if the data are in L1");
    else if (core->is_chain_through_memory && !core->is_chain_a_chase)
        ADVISE(words, "store_chain",
               "Each iteration reloads what an earlier one stored. Keep that value in a local "
               "variable, or declare the pointers restrict.");
}

static const char *divider_advice(const char *instruction)
{
    if (strstr(instruction, "sqrt"))
        return "Take fewer square roots: compare squares, or use single precision if it will do.";
    if (strcmp(instruction, "div") == 0 || strcmp(instruction, "idiv") == 0)
        return "Divide integers less often: make the divisor a constant or a power of two, or keep "
               "a running quotient and remainder.";
    return "Divide less often: multiply by the reciprocal of a divisor that does not change, or "
           "bring fractions over one denominator.";
}

static void advise_on_divider(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_core *core = &subject->loop.evidence->core;
    if (is_core_bound(subject, LIMIT_PORTS) && core->is_divider_busiest &&
        !subject->loop.split_share)
        ADVISE(words, "divider", "%s", divider_advice(core->port_work));
}

static void advise_on_alignment(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    const struct judge_core *core = &loop->evidence->core;
    if (is_core_bound(subject, LIMIT_PORTS) && loop->split_share &&
        loop->core_seconds >= WORTHWHILE * judge_seconds_of(loop, core->cycles))
        ADVISE(words, "align", "Align the arrays, and the start of each row, to %.0f bytes.",
               loop->line_bytes);
}

static bool has_irregular_accesses(const struct judge_evidence *evidence)
{
    for (size_t at = 0; at < evidence->site_count; at++)
        if (evidence->sites[at].pattern == JUDGE_IRREGULAR)
            return true;
    return evidence->core.indirect.count;
}

static void advise_on_vectors(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    const struct judge_evidence *evidence = loop->evidence;
    bool is_busy = is_core_bound(subject, LIMIT_PORTS) || is_core_bound(subject, LIMIT_ISSUE) ||
                   is_core_bound(subject, LIMIT_BRANCHES) ||
                   is_core_bound(subject, LIMIT_UOP_CACHE);
    if (is_busy && is_long_and_innermost(loop) && evidence->flops >= 0.1 * evidence->instructions &&
        evidence->vector_flops < 0.1 * evidence->flops && !has_irregular_accesses(evidence))
        ADVISE(words, "vectorise",
               "It is not vectorised: %s of its flops are scalar. Try -O3 and -march; "
               "-fopt-info-vec-missed (gcc) or -Rpass-missed=loop-vectorize (clang) says what "
               "stands in the way.%s",
               judge_percent(1 - (double)evidence->vector_flops / evidence->flops).text,
               subject->verdict->knows_traffic ? "" : " That helps little if it waits for memory.");
}

/* Misses that a fully associative cache of the same size would not have. */
static bool has_conflicts(const struct judge_subject *subject)
{
    const struct judge_case *loop = &subject->loop;
    const struct judge_site *site = subject->site;
    double lines[MACHINE_LEVELS];
    judge_lines_of(loop, site, lines);
    return site->stride_bytes % 512 == 0 && judge_has_curve(loop, site) &&
           lines[subject->site_level] >
               2 * judge_misses_at(loop, site, judge_cache_bytes(loop, subject->site_level - 1));
}

static void advise_on_stride(const struct judge_subject *subject, struct judge_words *words)
{
    if (!is_data_bound(subject, subject->motion) || subject->motion == MOTION_CHASE ||
        !judge_skips_bytes(subject))
        return;
    ADVISE(words, "stride",
           "Each access uses %u of a line's %.0f bytes. Interchange the loops, or lay the data out "
           "so that this loop walks adjacent elements.",
           subject->site->element_bytes, subject->loop.line_bytes);
    if (has_conflicts(subject))
        ADVISE(words, "padding",
               "The lines would fit %s, but this stride puts them in few of its sets. Pad each "
               "row by one line.",
               machine_level_names[subject->site_level - 1]);
}

/* The last cache that the site misses and that its object does not fit; -1 if it fits even L1. In
 * a cache that it fits, no order of the accesses would have fewer misses. */
static int level_to_fit(const struct judge_subject *subject)
{
    const struct judge_site *site = subject->site;
    int level = (int)subject->site_level - 1;
    while (level >= 0 && site->object &&
           site->object_bytes <= judge_cache_bytes(&subject->loop, level))
        level--;
    return level;
}

static void advise_on_order(const struct judge_subject *subject, struct judge_words *words)
{
    if (is_data_bound(subject, MOTION_IRREGULAR) && level_to_fit(subject) >= 0)
        ADVISE(words, "gather",
               "Sort or renumber the indices so that successive accesses fall close together, or "
               "work on one part of the array at a time that fits %s.",
               machine_level_names[level_to_fit(subject)]);
    else if (is_data_bound(subject, MOTION_CHASE))
        ADVISE(
            words, "chase",
            "Store the nodes in the order in which they are visited, put more in each, or follow "
            "several chains at once.");
}

static double allocated_by_stores(const struct judge_case *loop)
{
    double sum = 0, lines[MACHINE_LEVELS];
    for (size_t at = 0; at < loop->evidence->site_count; at++) {
        const struct judge_site *site = &loop->evidence->sites[at];
        judge_lines_of(loop, site, lines);
        /* Bypassing the caches would lose the hits in L3. */
        if (site->is_store && site->pattern == JUDGE_CONTIGUOUS &&
            lines[MACHINE_MEMORY] >= 0.75 * lines[MACHINE_L3])
            sum += lines[MACHINE_MEMORY];
    }
    return sum * loop->line_bytes;
}

static void advise_on_streams(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    if (!is_data_bound(subject, MOTION_STREAM) || subject->level == MACHINE_L2 ||
        judge_skips_bytes(subject))
        return;
    double passes = loop->footprint ? loop->swept_bytes / loop->footprint : 0;
    double allocated = allocated_by_stores(loop) / subject->verdict->bytes[MACHINE_MEMORY];
    /* Only a loop inside a nest has blocks to work on. */
    if (passes >= 4 && loop->evidence->entries >= 4 * passes * loop->threads)
        ADVISE(words, "blocking",
               "It reads the same %s%s %s %s times. If the order of the work may change, do "
               "several passes over a block that fits L2 (%s) before the next.",
               judge_bytes(loop->footprint).text, loop->is_footprint_loose ? " or less" : "",
               loop->is_footprint_loose ? "at least" : "about", judge_number(passes).text,
               judge_bytes(judge_cache_bytes(loop, MACHINE_L2)).text);
    else
        ADVISE(words, "traffic",
               "Faster arithmetic would gain little. Move fewer bytes: use smaller types, or fuse "
               "it with other loops over the same data.");
    if (subject->level == MACHINE_MEMORY && allocated >= 0.2 && passes >= 2)
        ADVISE(words, "non_temporal",
               "Lines that it only overwrites are read first, which is %s of its memory "
               "traffic. Non-temporal stores avoid that.",
               judge_percent(allocated).text);
}

static void advise_on_threads(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    struct machine_rate rate = loop->machine->levels[subject->level].bandwidth;
    double enough = fmax(1, rate.all / rate.one);
    if (is_data_bound(subject, MOTION_STREAM) && loop->threads >= WORTHWHILE * enough)
        ADVISE(words, "saturated",
               "About %.0f threads use all the bandwidth of %s, so more do not help.", ceil(enough),
               machine_level_names[subject->level]);
}

void judge_advise(const struct judge_subject *subject, struct judge_words *words)
{
    advise_on_chain(subject, words);
    advise_on_divider(subject, words);
    advise_on_alignment(subject, words);
    advise_on_vectors(subject, words);
    advise_on_stride(subject, words);
    advise_on_order(subject, words);
    advise_on_streams(subject, words);
    advise_on_threads(subject, words);
}
