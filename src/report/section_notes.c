/* The sentences on what the sections cover. Those that hold for several are said once. */
#include <string.h>

#include "report/notes.h"
#include "report/sections.h"

enum { SENTENCE_SIZE = 400, NAMES_SIZE = 256 };

/* Writes what follows the analyses' names, or nothing. */
typedef void remark(const struct content *content, const struct coverage *coverage, char *text);

#define SAY(...) snprintf(text, SENTENCE_SIZE, __VA_ARGS__)

#define EACH_COVERED(analysis, content, coverage)                                                  \
    ARRAY_EACH (analysis, &(content)->profile->analyses)                                           \
        if ((coverage)->processes[(analysis)->process] &&                                          \
            strcmp((analysis)->name, (coverage)->section->analysis) == 0)

static void on_estimate(const struct content *content, const struct coverage *coverage, char *text)
{
    (void)content;
    if (coverage->is_estimate)
        SAY("estimated from samples (--sample); the counters are exact");
}

static void on_slice(const struct content *content, const struct coverage *coverage, char *text)
{
    (void)content;
    if (!coverage->is_slice)
        return;
    if (coverage->process_count > 1)
        SAY("only a slice of each process was analysed (see --by analyses)");
    else if (coverage->end_time <= coverage->start_time)
        SAY("nothing was analysed, as the slice holds no instructions");
    else
        SAY("only a slice was analysed, instructions %s to %s",
            figure_exact(coverage->start_time + 1).text, figure_exact(coverage->end_time).text);
}

static void on_cut(const struct content *content, const struct coverage *coverage, char *text)
{
    EACH_COVERED (analysis, content, coverage) {
        if (analysis->is_cut_short && !*text)
            SAY("cut short, as memory ran out after %s instructions%s; the counters are complete",
                figure_exact(analysis->end_time).text,
                coverage->process_count > 1
                    ? figure_format(" of process %d", analysis->process).text
                    : "");
    }
}

static void on_order(const struct content *content, const struct coverage *coverage, char *text)
{
    (void)content;
    if (coverage->is_approximate)
        SAY("approximate, as the results depend on the order in which the threads' work was "
            "merged");
}

/* Only the child of a vfork has no results where its parent has: they are among the parent's. */
static bool is_in_parent(const struct profile *profile, const struct coverage *coverage,
                         size_t index)
{
    const struct profile_process *process = &profile->processes.items[index];
    return !coverage->processes[index] && process->parent != PROFILE_NONE &&
           coverage->processes[process->parent] &&
           profile->processes.items[process->parent].pid != process->pid;
}

static void on_gaps(const struct content *content, const struct coverage *coverage, char *text)
{
    const struct profile *profile = content->profile;
    size_t selected = 0, covered = coverage->process_count;
    for (size_t i = 0; i < profile->processes.count; i++) {
        selected += content->tally.selection.processes[i];
        covered += content->tally.selection.processes[i] && is_in_parent(profile, coverage, i);
    }
    if (covered < selected)
        SAY("results are from only %zu of the %zu processes", covered, selected);
}

static void on_series(const struct content *content, const struct coverage *coverage, char *text)
{
    if (!coverage->section->has_series || coverage->process_count < 2)
        return;
    const struct profile *profile = content->profile;
    const struct profile_process *process = &profile->processes.items[coverage->process];
    int32_t longest = coverage->process;
    uint64_t longest_time = 2 * (coverage->end_time - coverage->start_time);
    EACH_COVERED (analysis, content, coverage) {
        if (analysis->end_time - analysis->start_time > longest_time) {
            longest = analysis->process;
            longest_time = analysis->end_time - analysis->start_time;
        }
    }
    SAY(SECTION_ONE_PROCESS_WORDS " %d (%.100s%s%s); %s", coverage->process,
        basename(process->program), profile->runs.count > 1 ? ", " : "",
        profile->runs.count > 1 ? notes_run_name(profile, process->run).text : "",
        longest == coverage->process
            ? "--process chooses another"
            : figure_format("--process %d chooses the longest", longest).text);
}

static void on_filters(const struct content *content, const struct coverage *coverage, char *text)
{
    const struct filter *filter = &content->options->filter;
    const char *ignored[2];
    size_t count = 0;
    if (filter->regions.count)
        ignored[count++] = "--region";
    if (filter->threads.count && !coverage->section->follows_threads)
        ignored[count++] = "--thread";
    if (count)
        SAY("%s%s%s cannot narrow the results, which are of whole processes", ignored[0],
            count > 1 ? " and " : "", count > 1 ? ignored[1] : "");
}

static void on_code_filters(const struct content *content, const struct coverage *coverage,
                            char *text)
{
    (void)coverage;
    const struct filter *filter = &content->options->filter;
    if (filter->functions.count || filter->modules.count)
        SAY("--function and --module narrow only the tables by function, line or site");
}

static void say(remark *make, const struct content *content, size_t index, char *text)
{
    *text = '\0';
    make(content, &content->coverages.items[index], text);
}

/* The first section with a sentence says it for all that have it. */
static bool add_remark(struct content *content, remark *make, size_t index)
{
    char text[SENTENCE_SIZE], other[SENTENCE_SIZE], names[NAMES_SIZE] = "";
    size_t sharers = 0;
    say(make, content, index, text);
    for (size_t i = 0; *text && i < content->coverages.count; i++) {
        say(make, content, i, other);
        if (strcmp(text, other) != 0)
            continue;
        if (i < index)
            return true;
        sharers++;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s--%s", *names ? ", " : "",
                 content->coverages.items[i].section->analysis);
    }
    bool is_of_all = sharers > 2 && sharers == content->coverages.count;
    return !*text || profile_strings_add(&content->notes, "For %s: %s.",
                                         is_of_all ? "all analyses" : names, text);
}

bool section_notes_collect(struct content *content)
{
    static remark *const remarks[] = {on_cut,  on_estimate, on_slice,   on_order,
                                      on_gaps, on_series,   on_filters, on_code_filters};
    for (size_t kind = 0; kind < LENGTH_OF(remarks); kind++)
        for (size_t i = 0; i < content->coverages.count; i++)
            if (!add_remark(content, remarks[kind], i))
                return false;
    return true;
}
