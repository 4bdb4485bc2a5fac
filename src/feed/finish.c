/* Writes the profile of what has been fed, and leaves the feed able to go on. */
#include <string.h>

#include "analysis/count_rows.h"
#include "feed/results.h"

struct finishing {
    struct feed *feed;
    struct error *error;
    struct profile profile;
    struct counts counts;
    ARRAY(struct process_findings) findings;
    ARRAY(int32_t) thread_rows;
};

static bool add_processes(struct finishing *finishing, const char *program)
{
    const struct feed_history *fed = &finishing->feed->fed;
    struct profile *profile = &finishing->profile;
    ARRAY_EACH (process, &fed->processes) {
        struct profile_process *row = array_extend(&profile->processes, 1);
        if (!row)
            return false;
        *row = (struct profile_process){.parent = PROFILE_NONE,
                                        .pid = (*process)->pid,
                                        .program = strdup(program),
                                        .ending =
                                            fed->is_cut_short ? PROFILE_STOPPED : PROFILE_EXITED};
        if (!row->program)
            return false;
    }
    ARRAY_EACH (thread, &fed->threads) {
        int32_t row = (int32_t)profile->threads.count;
        if (!array_push(&finishing->thread_rows, row) ||
            !array_push(&profile->threads,
                        (struct profile_thread){(int32_t)thread->process, thread->tid}))
            return false;
    }
    return true;
}

static bool add_notes(struct finishing *finishing, const profile_strings *given)
{
    const struct intern *own = &finishing->feed->fed.notes;
    profile_strings *notes = &finishing->profile.runs.items[0].notes;
    ARRAY_EACH (note, given)
        if (!profile_strings_add(notes, "%s", *note))
            return false;
    for (size_t i = 0; i < intern_count(own); i++)
        if (!profile_strings_add(notes, "%s", (const char *)intern_key(own, (int32_t)i, NULL)))
            return false;
    return feed_add_doubts(finishing->feed, notes);
}

static struct findings *add_findings(struct finishing *finishing, size_t process)
{
    struct findings *findings = findings_create();
    struct process_findings stored = {findings, (int32_t)process, finishing->thread_rows.items,
                                      finishing->thread_rows.count};
    if (findings && array_push(&finishing->findings, stored))
        return findings;
    findings_destroy(findings);
    return NULL;
}

static int collect_process(struct finishing *finishing, size_t index)
{
    const struct process *process = finishing->feed->fed.processes.items[index];
    struct findings *analysed = add_findings(finishing, index);
    struct findings *observed = add_findings(finishing, index);
    if (!analysed || !observed)
        return error_no_memory(finishing->error);
    return pipeline_collect(process->pipeline, analysed, finishing->error) ||
           feed_count_process(finishing->feed, process, &finishing->counts, observed,
                              finishing->profile.runs.items, finishing->error);
}

struct line_rows {
    struct intern files, locations;
    size_t first_file, first_location;
};

/* Returns the location's row, or -1 if memory ran out. */
static int32_t add_location(struct profile *profile, struct line_rows *rows,
                            const struct source_line *line)
{
    int32_t file = intern_add(&rows->files, line->file, strlen(line->file));
    if (file < 0)
        return -1;
    file += (int32_t)rows->first_file;
    if ((size_t)file == profile->files.count &&
        (!array_push(&profile->files, (struct profile_file){NULL, -1, -1}) ||
         !(profile->files.items[file].path = strdup(line->file))))
        return -1;
    const int32_t key[] = {file, line->line};
    int32_t location = intern_add(&rows->locations, key, sizeof key);
    if (location < 0)
        return -1;
    location += (int32_t)rows->first_location;
    struct profile_location row = {.file = file, .line = line->line, .caller = PROFILE_NONE};
    return (size_t)location < profile->locations.count || array_push(&profile->locations, row)
               ? location
               : -1;
}

static bool add_given_lines(const struct feed *feed, struct profile *profile)
{
    struct line_rows rows = {.first_file = profile->files.count,
                             .first_location = profile->locations.count};
    const char *anonymous = modules_path(feed->modules, ANONYMOUS_MODULE);
    bool is_added = true;
    ARRAY_EACH (instruction, &profile->instructions) {
        struct profile_module *module =
            &profile->modules.items[profile->functions.items[instruction->function].module];
        int32_t line = intern_find(&feed->line_keys, &instruction->address, sizeof(uint64_t));
        if (is_added && line >= 0 && strcmp(module->path, anonymous) == 0) {
            instruction->location = add_location(profile, &rows, &feed->lines.items[line]);
            is_added = instruction->location >= 0;
            module->has_lines = true;
        }
    }
    intern_free(&rows.files);
    intern_free(&rows.locations);
    return is_added;
}

static int write_profile(struct finishing *finishing, struct profile_writer *writer)
{
    struct feed *feed = finishing->feed;
    struct profile *profile = &finishing->profile;
    for (size_t i = 0; i < feed->fed.processes.count; i++)
        if (collect_process(finishing, i))
            return -1;
    if (count_rows_store(&finishing->counts, finishing->findings.items, finishing->findings.count,
                         feed->modules, feed->setup.scope, profile, writer, finishing->error))
        return -1;
    if (!add_given_lines(feed, profile) ||
        !scope_note_unmatched(feed->setup.scope, &profile->runs.items[0].notes))
        return error_no_memory(finishing->error);
    return profile_writer_commit(writer, profile, finishing->error);
}

static bool settle(struct feed *feed)
{
    if (feed->fed.has_failed || (!feed->fed.processes.count && !feed_start_thread(feed)))
        return false;
    steps_close_block(feed);
    ARRAY_EACH (process, &feed->fed.processes)
        if (!tallies_gather(feed, *process))
            return false;
    return true;
}

static void free_finishing(struct finishing *finishing)
{
    profile_strings_free(&finishing->profile.runs.items[0].notes);
    finishing->profile.runs = (struct profile){0}.runs;
    profile_free(&finishing->profile);
    counts_free(&finishing->counts);
    ARRAY_EACH (stored, &finishing->findings)
        findings_destroy((struct findings *)stored->findings);
    array_free(&finishing->findings);
    array_free(&finishing->thread_rows);
}

int feed_finish(struct feed *feed, const char *path, const struct profile_run *run,
                const char *program, struct error *error)
{
    if (!settle(feed))
        return feed_status(feed, error);
    struct profile_run lent_run = *run;
    lent_run.notes = (profile_strings){0};
    struct finishing finishing = {.feed = feed, .error = error, .profile.runs = {&lent_run, 1, 1}};
    struct profile_writer *writer = NULL;
    bool has_failed =
        add_processes(&finishing, program) && add_notes(&finishing, &run->notes)
            ? profile_writer_open(path, &writer, error) || write_profile(&finishing, writer)
            : error_no_memory(error);
    profile_writer_close(writer);
    free_finishing(&finishing);
    return has_failed ? -1 : 0;
}
