#include "profile/merge.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "profile/merge_counts.h"
#include "profile/merge_findings.h"
#include "profile/reader.h"
#include "profile/writer.h"

struct run_origin {
    const char *path;
    int32_t earlier_alike; /* the last run before it with the same identity, or PROFILE_NONE */
};

struct merge {
    struct profile merged;
    struct unifier unifier;
    struct profile_writer *writer;
    const char *first_path;
    ARRAY(struct run_origin) origins; /* of each merged run */
    struct intern identities;
    ARRAY(int32_t) last_with_identity;
};

static bool copy_strings(profile_strings *copy, const profile_strings *strings)
{
    for (size_t at = 0; at < strings->count; at++) {
        char *const *string = &strings->items[at];
        char **place = array_extend(copy, 1);
        if (!place)
            return false;
        *place = strdup(*string);
        if (!*place)
            return false;
    }
    return true;
}

static bool copy_caches(struct profile_run *copy, const struct profile_run *run)
{
    for (size_t at = 0; at < run->caches.count; at++) {
        const struct profile_cache *cache = &run->caches.items[at];
        struct profile_cache *place = array_extend(&copy->caches, 1);
        if (!place)
            return false;
        *place = *cache;
        place->kind = strdup(cache->kind);
        if (!place->kind)
            return false;
    }
    return true;
}

static bool append_run(struct profile *merged, const struct profile_run *run)
{
    struct profile_run *copy = array_extend(&merged->runs, 1);
    if (!copy)
        return false;
    *copy = *run;
    copy->command = copy->options = copy->notes = (profile_strings){0};
    memset(&copy->caches, 0, sizeof copy->caches);
    copy->sonde_version = strdup(run->sonde_version);
    copy->directory = strdup(run->directory);
    copy->host_name = strdup(run->host_name);
    copy->cpu_model = strdup(run->cpu_model);
    return copy->sonde_version && copy->directory && copy->host_name && copy->cpu_model &&
           copy_strings(&copy->command, &run->command) &&
           copy_strings(&copy->options, &run->options) && copy_strings(&copy->notes, &run->notes) &&
           copy_caches(copy, run);
}

static bool append_processes(struct profile *merged, const struct profile *input)
{
    int32_t first_run = merged->runs.count, first_process = merged->processes.count;
    for (size_t at = 0; at < input->processes.count; at++) {
        const struct profile_process *process = &input->processes.items[at];
        struct profile_process *copy = array_extend(&merged->processes, 1);
        if (!copy)
            return false;
        *copy = *process;
        copy->run += first_run;
        copy->parent += copy->parent == PROFILE_NONE ? 0 : first_process;
        copy->program = strdup(process->program);
        if (!copy->program)
            return false;
    }
    return true;
}

static bool append_analyses(struct profile *merged, const struct profile *input)
{
    ARRAY_EACH (analysis, &input->analyses) {
        struct profile_analysis *copy = array_extend(&merged->analyses, 1);
        if (!copy)
            return false;
        *copy = *analysis;
        copy->process += (int32_t)merged->processes.count;
        copy->name = strdup(analysis->name);
        if (!copy->name)
            return false;
    }
    return true;
}

/* A table goes before those it refers to, whose counts are then still the offsets to add. */
static bool append_runs(struct merge *merge, const struct profile *input)
{
    struct profile *merged = &merge->merged;
    int32_t first_process = merged->processes.count;
    for (size_t at = 0; at < input->region_entries.count; at++) {
        const struct profile_region_entry *entry = &input->region_entries.items[at];
        struct profile_region_entry copy = {first_process + entry->process,
                                            unified_index(&merge->unifier.regions, entry->region),
                                            entry->count};
        if (!array_push(&merged->region_entries, copy))
            return false;
    }
    for (size_t at = 0; at < input->threads.count; at++) {
        const struct profile_thread *thread = &input->threads.items[at];
        struct profile_thread copy = {first_process + thread->process, thread->tid};
        if (!array_push(&merged->threads, copy))
            return false;
    }
    if (!append_analyses(merged, input) || !append_processes(merged, input))
        return false;
    for (size_t at = 0; at < input->runs.count; at++)
        if (!append_run(merged, &input->runs.items[at]))
            return false;
    return true;
}

/* Numbers what a run's snapshots have in common with its final profile. -1 if memory ran out. */
static int32_t identify(struct merge *merge, const struct profile_run *run, int32_t first_pid)
{
    char *text;
    int length =
        asprintf(&text, "%" PRId64 " %d %d %s", run->started, first_pid, run->rank, run->host_name);
    if (length < 0)
        return -1;
    int32_t identity = intern_add(&merge->identities, text, length);
    free(text);
    if ((size_t)identity == merge->last_with_identity.count &&
        !array_push(&merge->last_with_identity, PROFILE_NONE))
        return -1;
    return identity;
}

/* In containers, two runs can have the same host, pid and second; their wall times differ. */
static int admit_run(struct merge *merge, const char *path, int32_t first_pid, struct error *error)
{
    int32_t index = merge->origins.count;
    const struct profile_run *runs = merge->merged.runs.items, *run = &runs[index];
    int32_t identity = identify(merge, run, first_pid);
    if (identity < 0)
        return error_no_memory(error);
    int32_t *last = &merge->last_with_identity.items[identity];
    for (int32_t alike = *last; alike != PROFILE_NONE;) {
        const struct run_origin *origin = &merge->origins.items[alike];
        if (run->is_snapshot || runs[alike].is_snapshot ||
            run->wall_seconds == runs[alike].wall_seconds)
            return error_set(error, "'%s' and '%s' hold the same run, which would count twice",
                             origin->path, path);
        alike = origin->earlier_alike;
    }
    if (!array_push(&merge->origins, (struct run_origin){path, *last}))
        return error_no_memory(error);
    *last = index;
    return 0;
}

static int admit_runs(struct merge *merge, const struct profile *input, const char *path,
                      struct error *error)
{
    int32_t *first_pids = calloc(input->runs.count + 1, sizeof *first_pids);
    if (!first_pids)
        return error_no_memory(error);
    for (size_t left = input->processes.count; left > 0; left--)
        first_pids[input->processes.items[left - 1].run] = input->processes.items[left - 1].pid;
    int result = 0;
    for (size_t run = 0; run < input->runs.count && !result; run++)
        result = admit_run(merge, path, first_pids[run], error);
    free(first_pids);
    return result;
}

static int check_level(struct merge *merge, const struct profile *input, const char *path,
                       struct error *error)
{
    bool is_ir = profile_is_ir(input);
    if (!merge->first_path)
        merge->first_path = path;
    else if (is_ir != profile_is_ir(&merge->merged))
        return error_set(error,
                         "'%s' counts LLVM IR and '%s' counts machine instructions; "
                         "counts of different levels cannot be added",
                         is_ir ? path : merge->first_path, is_ir ? merge->first_path : path);
    return 0;
}

static int add_profile(struct merge *merge, struct profile_reader *reader, const char *path,
                       struct error *error)
{
    const struct profile *input = profile_reader_profile(reader);
    int32_t first_thread = merge->merged.threads.count;
    int32_t first_process = merge->merged.processes.count;
    if (check_level(merge, input, path, error) || unifier_add(&merge->unifier, input, error))
        return -1;
    if (!append_runs(merge, input))
        return error_no_memory(error);
    if (admit_runs(merge, input, path, error) ||
        merge_findings(reader, &merge->unifier, first_process, first_thread, merge->writer, error))
        return -1;
    struct profile_sink output = profile_writer_sink(merge->writer);
    return merge_counts(reader, &merge->unifier, first_thread, &output, error);
}

static int add_input(struct merge *merge, const char *path, struct error *error)
{
    struct profile_reader *reader;
    if (profile_reader_open(path, &reader, error))
        return -1;
    int result = add_profile(merge, reader, path, error);
    profile_reader_close(reader);
    return result;
}

int profile_merge(const char *output, const char *const *inputs, size_t input_count,
                  struct error *error)
{
    struct merge merge = {.unifier.merged = &merge.merged};
    int result = profile_writer_open(output, &merge.writer, error);
    for (size_t at = 0; at < input_count && !result; at++)
        result = add_input(&merge, inputs[at], error);
    if (!result)
        result = profile_writer_commit(merge.writer, &merge.merged, error);
    profile_writer_close(merge.writer);
    array_free(&merge.last_with_identity);
    intern_free(&merge.identities);
    array_free(&merge.origins);
    unifier_free(&merge.unifier);
    profile_free(&merge.merged);
    return result;
}
