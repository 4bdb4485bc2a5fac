/* What the model leaves out, said only of loops in which it probably matters. */
#include "verdict/judge/model.h"

#include <math.h>

#define WARN(words, ...) judge_remark((words)->caveats, &(words)->caveat_count, __VA_ARGS__)

static const double MATTERS = 0.3; /* of the predicted time */
static const double PAGE_FAULT_SECONDS = 0.5e-6;

enum {
    MISPREDICTION_CYCLES = 15,
    TLB_PAGES = 2048, /* in the second level */
};

static void warn_of_model(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    const struct judge_evidence *evidence = loop->evidence;
    const struct judge_core *core = &evidence->core;
    if (core->unknown_instructions > 0.05 * core->instructions)
        WARN(words, "unknown",
             "The model does not know %s of its instructions, and counts them as almost free.",
             judge_percent(core->unknown_instructions / core->instructions).text);
    for (enum machine_level level = MACHINE_L1; level <= MACHINE_L2; level++)
        if (judge_cache_differs(loop, level) && evidence->site_count &&
            evidence->reuse_line_bytes != loop->line_bytes) {
            WARN(words, "caches",
                 "Its misses are for another size of %s than the machine's. Run with the machine's "
                 "--cache-levels, or with --reuse.",
                 machine_level_names[level]);
            break;
        }
}

static void warn_of_branches(const struct judge_case *loop, struct judge_words *words)
{
    double lost =
        (double)loop->evidence->minority_branches * MISPREDICTION_CYCLES / loop->machine->clock;
    if (lost > MATTERS * loop->seconds)
        WARN(words, "branches",
             "Its branches go both ways. If they follow no pattern, mispredictions make it about "
             "%s times as slow as predicted.",
             judge_number(1 + lost / loop->seconds).text);
}

/* The machine's figures for memory were measured with misses of the TLB, and those for caches not.
 */
static void warn_of_tlb(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    const struct judge_site *site = subject->site;
    if (!site || subject->motion == MOTION_STREAM ||
        loop->motion_seconds[subject->motion] < MATTERS * loop->seconds)
        return;
    double pages = (double)site->object_bytes / JUDGE_PAGE_BYTES;
    if (subject->motion == MOTION_STRIDED)
        pages = loop->trips * fmin(1, fabs((double)site->stride_bytes) / JUDGE_PAGE_BYTES);
    /* Irregular accesses that hit L2 use only a small part of their object. */
    if (pages > 1.5 * TLB_PAGES &&
        (subject->motion == MOTION_STRIDED || subject->site_level > MACHINE_L2))
        WARN(words, "tlb",
             "It jumps among %s %.0f pages of 4 KiB, and a TLB holds about %d. Its time depends on "
             "the size of pages, which is not modelled.",
             subject->motion == MOTION_STRIDED ? "about" : "up to", pages, TLB_PAGES);
}

static void warn_of_page_faults(const struct judge_case *loop, struct judge_words *words)
{
    double first_touches = 0;
    for (size_t at = 0; at < loop->evidence->site_count; at++) {
        const struct judge_site *site = &loop->evidence->sites[at];
        if (site->is_store && judge_has_curve(loop, site))
            first_touches += site->curve[site->curve_length - 1];
    }
    double bytes = first_touches * loop->line_bytes;
    /* In a slice, every line is new. */
    if (!loop->evidence->is_scaled &&
        floor(bytes / JUDGE_PAGE_BYTES) * PAGE_FAULT_SECONDS > MATTERS * loop->seconds)
        WARN(words, "page_faults",
             "It is the first to write %s. The page faults are not counted, and may take longer "
             "than the loop.",
             judge_bytes(bytes).text);
}

static bool mostly_hits_modelled_l3(const struct judge_evidence *evidence)
{
    double asked = 0, missed = 0;
    for (size_t at = 0; at < evidence->site_count; at++) {
        asked += evidence->sites[at].misses[MACHINE_L2];
        missed += evidence->sites[at].misses[MACHINE_L3];
    }
    return missed < asked / 2;
}

/* Without reuse distances, the size of the objects decides between L3 and memory. */
static void warn_of_footprint(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    double room = loop->machine->levels[MACHINE_L3].bytes;
    if (subject->level >= MACHINE_L3 && loop->is_footprint_loose && room &&
        loop->footprint > room && judge_cache_differs(loop, MACHINE_L3) &&
        mostly_hits_modelled_l3(loop->evidence) &&
        loop->evidence->reuse_line_bytes != loop->line_bytes)
        WARN(words, "footprint",
             "It may use only some of the blocks that one place allocates, so how much stays in L3 "
             "is a guess. --reuse measures that.");
}

void judge_find_caveats(const struct judge_subject *subject, struct judge_words *words)
{
    warn_of_model(subject, words);
    warn_of_branches(&subject->loop, words);
    warn_of_page_faults(&subject->loop, words);
    warn_of_tlb(subject, words);
    warn_of_footprint(subject, words);
}
