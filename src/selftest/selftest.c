/* Each program runs natively, and then under `sonde run` once for each kind of code that the engine
 * can write. A case passes if every such run prints what the native one did, and if the JSON report
 * of every run has the counts that were derived by hand. */
#include "selftest/selftest.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/own_files.h"
#include "selftest/cases.h"
#include "selftest/command.h"
#include "selftest/cpu_flags.h"

#define PROFILE "selftest.sonde"

static const struct way {
    const char *option, *description;
} ways[] = {
    {"--quiet", ""},
    {"--no-tuning", "with --no-tuning, "},
    {"--footprint", "with an analysis, "},
};

struct bench {
    char sonde[PATH_MAX], folder[PATH_MAX];
    char *cpu_flags;
    struct error why_no_flags;
};

/* One program on the bench. A case counts as passed until something speaks against it. */
struct trial {
    const struct bench *bench;
    const struct selftest_program *program;
    struct selftest_result *results;
    char path[PATH_MAX];
    const char *choice; /* the argument, or NULL */
    selftest_output native;
};

static void fail(struct selftest_result *result, const char *way, const struct error *error)
{
    if (result->outcome != SELFTEST_PASSED)
        return;
    result->outcome = SELFTEST_FAILED;
    error_format(&result->reason, 0, "%s%s", way, error->message);
}

static void fail_all(const struct trial *trial, const char *way, const struct error *error)
{
    for (size_t i = 0; i < trial->program->case_count; i++)
        fail(&trial->results[i], way, error);
}

static const json_t *row_of(const json_t *report, const char *function)
{
    if (!function)
        return json_object_get(report, "totals");
    const json_t *rows = json_object_get(report, "functions");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(rows, i), "name"));
        if (name && strcmp(name, function) == 0)
            return json_array_get(rows, i);
    }
    return NULL;
}

static int check_counts(const struct selftest_count *count, const json_t *report,
                        struct error *error)
{
    for (; count->key; count++) {
        const char *owner = count->function ? count->function : "the totals";
        const json_t *row = row_of(report, count->function);
        if (!row)
            return error_set(error, "the report lacks %s", owner);
        /* A report leaves out some counters when they are 0. */
        int64_t found = json_integer_value(json_object_get(row, count->key));
        if (found != count->value)
            return error_set(error, "%s of %s: counted %" PRId64 ", but by hand it is %" PRId64,
                             count->key, owner, found, count->value);
    }
    return 0;
}

/* How much of `output` lies in the slot that begins at `start`. */
static size_t bytes_in_slot(const selftest_output *output, size_t start, size_t slot_bytes)
{
    size_t rest = output->count > start ? output->count - start : 0;
    return slot_bytes && rest > slot_bytes ? slot_bytes : rest;
}

static int check_output(const struct trial *trial, size_t index, const selftest_output *output,
                        struct error *error)
{
    size_t slot_bytes = trial->program->slot_bytes, start = index * slot_bytes;
    size_t size = bytes_in_slot(output, start, slot_bytes);
    if (size != bytes_in_slot(&trial->native, start, slot_bytes) ||
        (size && memcmp(output->items + start, trial->native.items + start, size) != 0))
        return error_set(error, "its results differ from those of a native run");
    return 0;
}

static json_t *read_report(const struct bench *bench, struct error *error)
{
    const char *words[] = {bench->sonde, "report",           "--format", "json",
                           "--by",       "totals,functions", PROFILE,    NULL};
    selftest_output text = {0};
    json_t *report = NULL;
    json_error_t problem;
    if (selftest_capture(bench->folder, words, &text, error) == 0 &&
        !(report = json_loadb(text.items, text.count, 0, &problem)))
        error_format(error, 0, "the report is not JSON: %s", problem.text);
    array_free(&text);
    return report;
}

static void remove_profile(const struct bench *bench)
{
    char path[PATH_MAX + sizeof PROFILE];
    snprintf(path, sizeof path, "%s/" PROFILE, bench->folder);
    unlink(path);
}

static void try_way(const struct trial *trial, const struct way *way)
{
    const struct bench *bench = trial->bench;
    const char *words[] = {bench->sonde, "run",       "-qo",         PROFILE, way->option,
                           "--",         trial->path, trial->choice, NULL};
    selftest_output output = {0};
    struct error error;
    json_t *report =
        selftest_capture(bench->folder, words, &output, &error) ? NULL : read_report(bench, &error);
    remove_profile(bench);
    for (size_t i = 0; i < trial->program->case_count; i++)
        if (!report || check_counts(trial->program->cases[i].counts, report, &error) ||
            check_output(trial, i, &output, &error))
            fail(&trial->results[i], way->description, &error);
    json_decref(report);
    array_free(&output);
}

static void run_trial(struct trial *trial)
{
    char name[NAME_MAX];
    struct error error;
    const char *words[] = {trial->path, trial->choice, NULL};
    snprintf(name, sizeof name, "selftest/%s", trial->program->name);
    if (own_file_find(name, trial->path, &error))
        fail_all(trial, "", &error);
    else if (selftest_capture(trial->bench->folder, words, &trial->native, &error))
        fail_all(trial, "natively, ", &error);
    else
        for (size_t i = 0; i < LENGTH_OF(ways); i++)
            try_way(trial, &ways[i]);
    array_free(&trial->native);
}

static struct selftest_result first_result(const struct bench *bench,
                                           const struct selftest_case *which)
{
    struct selftest_result result = {.name = which->name, .outcome = SELFTEST_SKIPPED};
    if (!bench->cpu_flags)
        result.reason = bench->why_no_flags;
    else if (selftest_check_cpu_flags(bench->cpu_flags, which->needs, &result.reason) == 0)
        result.outcome = SELFTEST_PASSED;
    return result;
}

static int test_program(const struct bench *bench, const struct selftest_program *program,
                        selftest_results *all, struct error *error)
{
    struct selftest_result *results = array_extend(all, program->case_count);
    char *choice = results ? calloc(program->case_count + 1, 1) : NULL;
    if (!choice)
        return error_no_memory(error);
    for (size_t i = 0; i < program->case_count; i++) {
        results[i] = first_result(bench, &program->cases[i]);
        choice[i] = results[i].outcome == SELFTEST_SKIPPED ? '-' : '+';
    }
    if (strchr(choice, '+'))
        run_trial(&(struct trial){.bench = bench,
                                  .program = program,
                                  .results = results,
                                  .choice = program->slot_bytes ? choice : NULL});
    free(choice);
    return 0;
}

static int make_folder(char path[PATH_MAX], struct error *error)
{
    const char *parent = secure_getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    snprintf(path, PATH_MAX, "%s/sonde-selftest-XXXXXX", parent);
    return mkdtemp(path) ? 0 : error_system(error, errno, "cannot make a folder in %s", parent);
}

int selftest_run(selftest_results *results, struct error *error)
{
    struct bench bench;
    if (own_program_path(bench.sonde, error) || make_folder(bench.folder, error))
        return -1;
    bench.cpu_flags = selftest_read_cpu_flags(&bench.why_no_flags);
    int status = 0;
    for (const struct selftest_program *at = selftest_programs; at->name && status == 0; at++)
        status = test_program(&bench, at, results, error);
    free(bench.cpu_flags);
    rmdir(bench.folder);
    return status;
}
