#include "supervise/analyses.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static unsigned usable_cpus(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
}

int analyses_open(struct analyses *analyses, const struct choice *choice, bool saves_trace,
                  struct scope *scope, struct modules *modules, struct error *error)
{
    struct drain_setup *setup = &analyses->setup;
    if (choice_is_empty(choice) && !saves_trace)
        return 0;
    analyses->are_chosen = true;
    *setup = (struct drain_setup){.choice = choice,
                                  .scope = scope,
                                  .budget.limit = choice->memory_limit,
                                  .resolver = resolver_create(modules, scope),
                                  .workers = usable_cpus()};
    return setup->resolver ? 0 : error_no_memory(error);
}

int analyses_open_trace(struct analyses *analyses, const char *path, struct error *error)
{
    return trace_file_open(path, TRACE_FILE_CHUNK_INSTRUCTIONS, &analyses->setup.trace_file, error);
}

void analyses_truncate(struct analyses *analyses, size_t count)
{
    while (analyses->findings.count > count) {
        const struct process_findings *last = &analyses->findings.items[--analyses->findings.count];
        findings_destroy((struct findings *)last->findings);
        free((int32_t *)last->thread_rows);
    }
}

void analyses_close(struct analyses *analyses)
{
    analyses_truncate(analyses, 0);
    array_free(&analyses->findings);
    trace_file_close(analyses->setup.trace_file);
    resolver_destroy(analyses->setup.resolver);
}

static void note_failure(struct history *history, const struct image *image,
                         const struct error *error)
{
    char note[PATH_MAX + sizeof error->message];
    snprintf(note, sizeof note, "%s was counted but not analysed: %s",
             history->profile.processes.items[image->process].program, error->message);
    history_note(history, note);
}

void analyses_start(struct analyses *analyses, struct history *history, struct image *image,
                    bool starts_in_region)
{
    const struct profile_process *process = &history->profile.processes.items[image->process];
    struct error error;
    if (analyses->are_chosen && drain_start(&analyses->setup, process->pid, process->program,
                                            starts_in_region, &image->drain, &error))
        note_failure(history, image, &error);
}

/* The counts, and the other processes' findings, are still worth having if these are lost. */
int analyses_collect(struct analyses *analyses, struct history *history, struct image *image,
                     bool is_final, struct error *error)
{
    struct findings *findings = NULL;
    struct error failure;
    if (image->drain && drain_collect(image->drain, is_final, &findings, &failure) && is_final)
        note_failure(history, image, &failure);
    if (is_final) {
        drain_destroy(image->drain);
        image->drain = NULL;
    }
    if (!findings)
        return 0;
    int32_t *rows = calloc(image->threads.count + 1, sizeof *rows);
    for (size_t i = 0; rows && i < image->threads.count; i++)
        rows[i] = image->threads.items[i].lasting_row;
    if (rows &&
        array_push(&analyses->findings,
                   (struct process_findings){findings, image->process, rows, image->threads.count}))
        return 0;
    free(rows);
    findings_destroy(findings);
    return error_no_memory(error);
}

int analyses_commit_trace(struct analyses *analyses, struct error *error)
{
    return analyses->setup.trace_file ? trace_file_commit(analyses->setup.trace_file, error) : 0;
}
