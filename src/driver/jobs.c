#include "driver/jobs.h"

#include <string.h>

const char *job_output(const struct job *job)
{
    return words_value(&job->command, "-o");
}

size_t job_action(const struct job *job)
{
    static const char *const actions[] = {"-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"};
    size_t first = job->command.list.count;
    for (size_t at = 0; at < LENGTH_OF(actions); at++) {
        size_t place = words_find(&job->command, actions[at]);
        first = place < first ? place : first;
    }
    return first;
}

/* With -save-temps, unoptimised bitcode goes from one job to the next. */
static bool feeds_another(const struct jobs *jobs, const struct job *job)
{
    const struct job *next = job + 1;
    return words_have(&job->command, "-emit-llvm-bc") && next < jobs->all.items + jobs->all.count &&
           strcmp(next->command.list.items[next->command.list.count - 1], job_output(job)) == 0;
}

static enum job_kind kind_of(const struct jobs *jobs, const struct job *job)
{
    const struct words *command = &job->command;
    size_t count = command->list.count;
    if (words_find(command, "-cc1") != 1 && words_find(command, "-fc1") != 1)
        return words_have(command, "--eh-frame-hdr") ? JOB_LINK : JOB_OTHER;
    bool is_for_device =
        words_have(command, "-fcuda-is-device") || words_have(command, "-fopenmp-is-target-device");
    bool has_usual_end = count > 4 && strcmp(command->list.items[count - 3], "-x") == 0;
    bool generates = job_action(job) < count && job_output(job) && has_usual_end;
    return generates && !is_for_device && !feeds_another(jobs, job) ? JOB_GENERATE : JOB_OTHER;
}

/* "Debian clang version 19.1.7", "flang-new version 19.1.7" */
static int version_in(const char *line)
{
    const char *name = strstr(line, "lang"), *version = name ? strstr(name, " version ") : NULL;
    return version ? (int)strtol(version + strlen(" version "), NULL, 10) : 0;
}

static bool is_diagnostic(const char *line)
{
    return strstr(line, "warning: ") || strstr(line, "note: ") || strstr(line, "remark: ") ||
           strstr(line, "error: ");
}

static const char *take_line(const char *text, struct jobs *jobs)
{
    size_t length = strcspn(text, "\n");
    char *line = strndup(text, length);
    if (!line)
        return NULL;
    if (!jobs->llvm_version && !is_diagnostic(line))
        jobs->llvm_version = version_in(line);
    if (word_begins(line, "Target: "))
        snprintf(jobs->target, sizeof jobs->target, "%s", line + strlen("Target: "));
    if (strcmp(line, " (in-process)") != 0)
        words_add(is_diagnostic(line) ? &jobs->diagnostics : &jobs->banner, line);
    free(line);
    return text + length + (text[length] == '\n');
}

static const char *take_job(const char *text, struct jobs *jobs)
{
    struct job *job = array_extend(&jobs->all, 1);
    if (!job)
        return NULL;
    text = words_split(&job->command, text, true);
    return job->command.failed ? NULL : text;
}

int jobs_parse(const char *text, struct jobs *jobs, struct error *error)
{
    while (text && *text)
        text = word_begins(text, " \"") ? take_job(text, jobs) : take_line(text, jobs);
    if (!text || jobs->diagnostics.failed || jobs->banner.failed)
        return error_no_memory(error);
    ARRAY_EACH (job, &jobs->all)
        job->kind = kind_of(jobs, job);
    return 0;
}

void jobs_free(struct jobs *jobs)
{
    ARRAY_EACH (job, &jobs->all)
        words_free(&job->command);
    array_free(&jobs->all);
    words_free(&jobs->diagnostics);
    words_free(&jobs->banner);
}

bool jobs_have(const struct jobs *jobs, enum job_kind kind)
{
    ARRAY_EACH (job, &jobs->all)
        if (job->kind == kind)
            return true;
    return false;
}
