#include "report/content.h"

#include <string.h>

#include "report/ir/ir.h"
#include "report/loops/loops.h"
#include "report/notes.h"
#include "report/printable.h"
#include "report/sections.h"

static bool find_last_programs(struct content *content)
{
    const struct profile *profile = content->profile;
    int32_t *last = content->last_programs = calloc(profile->runs.count + 1, sizeof *last);
    if (!last)
        return false;
    for (size_t run = 0; run < profile->runs.count; run++)
        last[run] = PROFILE_NONE;
    ARRAY_EACH (process, &profile->processes) {
        int32_t known = last[process->run];
        if (known == PROFILE_NONE ||
            (process->parent == known && process->pid == profile->processes.items[known].pid))
            last[process->run] = process - profile->processes.items;
    }
    return true;
}

int content_open(struct content *content, const char *path, const struct report_options *options,
                 struct error *error)
{
    *content = (struct content){.path = path, .options = options, .reader = options->reader};
    if (!content->reader && profile_reader_open(path, &content->reader, error))
        return -1;
    content->profile = profile_reader_profile(content->reader);
    ARRAY_EACH (log, &options->region_times)
        if (region_times_read(&content->times, *log, error))
            return -1;
    return find_last_programs(content) ? 0 : error_no_memory(error);
}

static unsigned tally_parts(unsigned needs)
{
    unsigned by_threads = NEEDS(BY_THREAD) | NEEDS(BY_PROCESS) | NEEDS(BY_RANK);
    return (needs & by_threads ? TALLY_THREADS : 0) | (needs & NEEDS_REGIONS ? TALLY_REGIONS : 0) |
           (needs & NEEDS_EDGES ? TALLY_EDGES : 0);
}

static int add_up_runs(struct content *content, struct error *error)
{
    ARRAY_EACH (run, &content->profile->runs) {
        content->is_snapshot |= run->is_snapshot;
        if (__builtin_add_overflow(content->instructions_left_out, run->instructions_left_out,
                                   &content->instructions_left_out))
            return tally_overflow(&content->tally, "instructions left out", error);
    }
    return 0;
}

int content_compute(struct content *content, unsigned needs, struct error *error)
{
    struct tally *tally = &content->tally;
    if (needs & NEEDS_LOOPS && content->profile->regions.count)
        needs |= NEEDS_REGIONS;
    if (tally_compute(tally, content->reader, content->path, &content->options->filter,
                      tally_parts(needs), error) ||
        add_up_runs(content, error))
        return -1;
    content->ratio_count = ratios_compute(&tally->total, tally->lacks, content->ratios);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KINDS; kind++)
        if (needs & NEEDS(kind) && breakdown_make(tally, kind, &content->breakdowns[kind], error))
            return -1;
    const struct breakdown *ranks = &content->breakdowns[BY_RANK];
    balance_make(ranks, &content->balance);
    if (needs & NEEDS_FUNCTION_BALANCE && content->balance.rank_count > 1 &&
        balance_add_functions(ranks, &content->balance, error))
        return -1;
    if (needs & NEEDS_REGIONS && regions_make(tally, &content->regions, error))
        return -1;
    if (needs & NEEDS_FEEDS && feeds_make(tally, &content->feeds, error))
        return -1;
    if (needs & NEEDS_IR && ir_content_make(content, error))
        return -1;
    if (!notes_collect(content) || !ir_note_unknowns(content))
        return error_no_memory(error);
    if (!(needs & NEEDS_NO_SECTIONS) && sections_load(content, error))
        return -1;
    return needs & NEEDS_LOOPS ? shown_loops_load(content, error) : 0;
}

bool content_is_traced(const struct content *content, int32_t run)
{
    int32_t process = content->last_programs[run];
    return process != PROFILE_NONE && traced_has_process(&content->tally.traced, process);
}

void content_close(struct content *content)
{
    shown_loops_free(content->loops);
    sections_free(content);
    ir_content_free(content->ir);
    array_free(&content->feeds);
    region_times_free(&content->times);
    regions_free(&content->regions);
    balance_free(&content->balance);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KINDS; kind++)
        breakdown_free(&content->breakdowns[kind]);
    tally_free(&content->tally);
    ARRAY_EACH (note, &content->notes)
        free(*note);
    array_free(&content->notes);
    free(content->last_programs);
    if (!content->options->reader)
        profile_reader_close(content->reader);
}

/* To follow "the program". */
static struct figure describe_ending(const struct profile_process *process)
{
    switch (process->ending) {
    case PROFILE_RUNNING:
        return figure_format("was still running");
    case PROFILE_EXITED:
        return figure_format("exited with status %d", process->status);
    case PROFILE_KILLED:
        if (process->status == 0)
            return figure_format("was killed");
        return figure_format("was killed by signal %d (%s)", process->status,
                             strsignal(process->status));
    case PROFILE_EXEC:
        return figure_format("called exec");
    default:
        return figure_format("was stopped by Sonde");
    }
}

bool content_put_failures(const struct content *content, const char *prefix, FILE *out)
{
    const struct profile *profile = content->profile;
    const struct profile_process *first = NULL;
    size_t count = 0;
    for (size_t run = 0; run < profile->runs.count; run++) {
        if (content->last_programs[run] == PROFILE_NONE || content_is_traced(content, run))
            continue;
        const struct profile_process *last = &profile->processes.items[content->last_programs[run]];
        if ((last->ending != PROFILE_EXITED || last->status != 0) && count++ == 0)
            first = last;
    }
    if (!first)
        return false;
    fprintf(out, "%s%s %s", prefix,
            profile->runs.count > 1 ? notes_run_name(profile, first->run).text : "the program",
            describe_ending(first).text);
    if (count > 1)
        fprintf(out, "; %zu of %zu runs did not exit with 0", count, profile->runs.count);
    return true;
}

void content_put_warnings(const struct content *content, FILE *out)
{
    if (content_put_failures(content, "sonde: ", out))
        fputc('\n', out);
    ARRAY_EACH (note, &content->notes) {
        fputs("sonde: note: ", out);
        printable_put(*note, out);
        fputc('\n', out);
    }
}
