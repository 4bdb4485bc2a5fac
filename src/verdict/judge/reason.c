/* The sentence: what limits a loop, with the figures that show it. */
#include "verdict/judge/model.h"

#include <math.h>
#include <string.h>

#define SAY(words, ...) JUDGE_APPEND((words)->reason, __VA_ARGS__)

/* Also finds the level that takes most of them. */
static double site_seconds(const struct judge_subject *subject, const struct judge_site *site,
                           enum machine_level *slowest)
{
    double lines[MACHINE_LEVELS], seconds = 0, most = -1;
    judge_lines_of(&subject->loop, site, lines);
    for (enum machine_level level = MACHINE_L2; level < MACHINE_LEVELS; level++) {
        double part =
            judge_served(lines, level) * subject->loop.line_seconds[subject->motion][level];
        seconds += part;
        *slowest = part > most ? level : *slowest;
        most = fmax(most, part);
    }
    return seconds;
}

static void find_culprit(struct judge_subject *subject)
{
    const struct judge_case *loop = &subject->loop;
    for (enum judge_motion motion = 0; motion < JUDGE_MOTIONS; motion++)
        if (loop->motion_seconds[motion] > loop->motion_seconds[subject->motion])
            subject->motion = motion;
    double most = 0;
    for (size_t at = 0; at < loop->evidence->site_count; at++) {
        const struct judge_site *site = &loop->evidence->sites[at];
        enum machine_level level = MACHINE_L2;
        double seconds = judge_motion_of(loop, site) == subject->motion
                             ? site_seconds(subject, site, &level)
                             : 0;
        if (seconds > most) {
            most = seconds;
            subject->site = site;
            subject->site_level = level;
        }
    }
}

static void say_ports(const struct judge_core *core, const char *cycles, struct judge_words *words)
{
    if (core->is_divider_busiest)
        SAY(words, "the divider is busy with %s for %s per iteration", core->port_work, cycles);
    else
        SAY(words, "%s %s %s busy for %s per iteration, above all with %s",
            strchr(core->ports, ',') ? "ports" : "port", core->ports,
            strchr(core->ports, ',') ? "are" : "is", cycles, core->port_work);
}

static void say_chain(const struct judge_case *loop, const char *cycles, struct judge_words *words)
{
    const struct judge_core *core = &loop->evidence->core;
    double length = core->chain / core->runs;
    SAY(words, "each iteration waits %s cycle%s for the one before, in %s",
        judge_number(length).text, strcmp(judge_number(length).text, "1") ? "s" : "",
        core->is_chain_a_chase ? "a pointer chase"
        : core->is_reduction   ? "a reduction"
                               : "a dependency chain");
    if (*core->chain_work)
        SAY(words, " (%s)", core->chain_work);
    if (core->is_chain_through_memory)
        SAY(words, " that passes through memory");
    else if (core->does_chain_divide)
        SAY(words, " that passes through the divider");
    if (loop->core_seconds * loop->machine->clock < 0.9 * length * loop->evidence->iterations)
        SAY(words, "; runs of %s iterations overlap, which leaves %s",
            judge_number(loop->trips).text, cycles);
}

static void say_strings(const struct judge_case *loop, const char *cycles,
                        struct judge_words *words)
{
    const struct judge_evidence *evidence = loop->evidence;
    double iterations = fmax(1, evidence->iterations);
    if (evidence->string_steps / loop->machine->clock > loop->string_seconds / 2)
        SAY(words, "rep instructions examine %s elements",
            judge_number(evidence->string_steps / iterations).text);
    else
        SAY(words, "rep instructions store %s",
            judge_bytes(evidence->string_bytes / iterations).text);
    SAY(words, " in %s per iteration", cycles);
}

static void say_core(const struct judge_case *loop, struct judge_words *words)
{
    const struct judge_core *core = &loop->evidence->core;
    double iterations = loop->evidence->iterations ?: core->runs;
    if (!core->runs) {
        SAY(words, "its instructions have no model, so their time is a guess");
        return;
    }
    struct judge_text cycles = judge_number(loop->core_seconds * loop->machine->clock / iterations);
    JUDGE_APPEND(cycles.text, strcmp(cycles.text, "1") ? " cycles" : " cycle");
    if (judge_is_string_bound(loop))
        say_strings(loop, cycles.text, words);
    else if (loop->split_share)
        SAY(words,
            "%s of its %s cross a cache line and are made twice, which keeps their ports busy for "
            "%s per iteration",
            judge_percent(loop->split_share).text, loop->are_stores_split ? "stores" : "loads",
            cycles.text);
    else if (loop->limit == LIMIT_PORTS)
        say_ports(core, cycles.text, words);
    else if (loop->limit == LIMIT_DEPENDENCIES)
        say_chain(loop, cycles.text, words);
    else
        SAY(words, "%s micro-ops take %s per iteration, limited by %s",
            judge_number(core->slots / core->runs).text, cycles.text,
            prediction_limit_texts[loop->limit].words);
    if (loop->seconds > 1.2 * loop->core_seconds)
        SAY(words, "; cache misses make that %s",
            judge_number(loop->seconds * loop->machine->clock / iterations).text);
}

/* "an 8 MB", "an 11 kB" */
static const char *article_of(const char *number)
{
    bool is_eleven_or_eighteen =
        strspn(number, "0123456789") == 2 && number[0] == '1' && strchr("18", number[1]);
    return number[0] == '8' || is_eleven_or_eighteen ? "an" : "a";
}

static void say_access(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_site *site = subject->site;
    const char *preposition = site->is_store ? "to" : "from";
    if (subject->motion == MOTION_CHASE) {
        SAY(words, "a pointer chase");
    } else if (subject->motion == MOTION_IRREGULAR) {
        SAY(words, "an %s %s", site->pattern == JUDGE_IRREGULAR ? "irregular" : "indexed",
            site->is_store ? "scatter" : "gather");
    } else if (site->stride_bytes) {
        SAY(words, "a %s with a stride of %.0f bytes", site->is_store ? "store" : "load",
            fabs((double)site->stride_bytes));
        preposition = "through";
    } else {
        SAY(words, "a strided %s", site->is_store ? "store" : "load");
    }
    struct judge_text size = judge_bytes(site->object_bytes);
    if (site->object && site->object_blocks > 1) /* It may use only some of them. */
        SAY(words, " %s blocks of up to %s in all",
            subject->motion == MOTION_CHASE ? "through" : preposition, size.text);
    else if (site->object && subject->motion == MOTION_CHASE)
        SAY(words, " through %s", size.text);
    else if (site->object)
        SAY(words, " %s %s %s array", preposition, article_of(size.text), size.text);
}

static struct judge_text bytes_an_iteration(const struct judge_subject *subject)
{
    return judge_bytes(subject->verdict->bytes[subject->level] /
                       fmax(1, subject->loop.evidence->iterations));
}

static void say_misses(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_site *site = subject->site;
    double lines[MACHINE_LEVELS], accesses = site->accesses;
    judge_lines_of(&subject->loop, site, lines);
    accesses = fmax(accesses, lines[MACHINE_L2]);
    say_access(subject, words);
    SAY(words, " misses L1 on %s of accesses", judge_percent(lines[MACHINE_L2] / accesses).text);
    bool reaches_memory = lines[MACHINE_MEMORY] >= 0.01 * lines[MACHINE_L2];
    if (lines[MACHINE_L3] >= 0.01 * lines[MACHINE_L2])
        SAY(words, "%s L2 on %s", reaches_memory ? "," : " and",
            judge_percent(lines[MACHINE_L3] / accesses).text);
    if (reaches_memory)
        SAY(words, " and L3 on %s", judge_percent(lines[MACHINE_MEMORY] / accesses).text);
    if (subject->motion == MOTION_CHASE)
        SAY(words, "; each load waits for the one before");
    else if (subject->level > subject->site_level)
        SAY(words, "; with its other data, it moves %s per iteration to or from %s",
            bytes_an_iteration(subject).text, machine_level_names[subject->level]);
}

static void say_streams(const struct judge_subject *subject, struct judge_words *words)
{
    const struct judge_case *loop = &subject->loop;
    double bytes = subject->verdict->bytes[subject->level];
    bool writes =
        loop->written[subject->level] * loop->line_bytes + loop->non_temporal_bytes > 0.05 * bytes;
    SAY(words, "it streams %s per iteration %s %s, at %s/s", bytes_an_iteration(subject).text,
        writes ? "to and from" : "from", machine_level_names[subject->level],
        judge_bytes(bytes / subject->verdict->seconds).text);
    if (loop->threads >= 1.5)
        SAY(words, " over %.0f threads", loop->threads);
    double room = judge_cache_bytes(loop, subject->level - 1);
    if (subject->level > MACHINE_L2 && loop->footprint > 1.05 * room)
        SAY(words,
            loop->is_footprint_loose ? "; its data, at most %s, do not fit the %s of %s"
                                     : "; its %s of data do not fit the %s of %s",
            judge_bytes(loop->footprint).text, judge_bytes(room).text,
            machine_level_names[subject->level - 1]);
}

void judge_explain(const struct machine *machine, const struct judge_evidence *evidence,
                   const struct judge_verdict *verdict, double share, struct judge_words *words)
{
    struct judge_subject subject = {.verdict = verdict};
    judge_weigh(machine, evidence, &subject.loop);
    find_culprit(&subject);
    if (verdict->bound >= JUDGE_L2)
        subject.level = MACHINE_L2 + (verdict->bound - JUDGE_L2);
    *words = (struct judge_words){0};
    if (subject.level == MACHINE_L1)
        say_core(&subject.loop, words);
    else if (subject.site && (subject.motion != MOTION_STREAM || judge_skips_bytes(&subject)))
        say_misses(&subject, words);
    else
        say_streams(&subject, words);
    JUDGE_APPEND(words->sentence, "%.90s: %s of predicted time; %s", evidence->place,
                 judge_percent(share).text, words->reason);
    judge_advise(&subject, words);
    judge_find_caveats(&subject, words);
}
