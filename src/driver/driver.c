/* The compiler is asked what it would do (-###), and those jobs are run here: the ones that
 * generate code with the instrumenter in their middle, and the link with the run time. A command
 * that has neither, or that the compiler rejects, is left to the compiler. */
#include "driver/driver.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/build.h"

int cc_outcome(struct words *command, int result, int status, struct error *error)
{
    if (result == 0 && WIFSIGNALED(status))
        result = error_set(error, "%s was killed: %s", command->list.items[0],
                           strsignal(WTERMSIG(status)));
    words_free(command);
    return result ? -1 : WEXITSTATUS(status);
}

int cc_step(struct cc_build *build, struct words *command, struct error *error)
{
    int status = 0, result = workshop_run(&build->workshop, command, NULL, &status, error);
    return cc_outcome(command, result, status, error);
}

/* What the compiler would decide, if its messages did not pass through a file here. */
static bool wants_color(FILE *messages)
{
    const char *terminal = getenv("TERM"), *no_color = getenv("NO_COLOR");
    return isatty(fileno(messages)) && terminal && strcmp(terminal, "dumb") != 0 &&
           !(no_color && *no_color);
}

/* Sonde's options come first, so that the user's can override them. */
static void add_compiler_command(const struct cc_build *build, const char *last_option,
                                 struct words *command)
{
    const struct cc_request *request = build->request;
    const struct words *arguments = &request->arguments;
    words_add(command, build->parts.compiler);
    if (request->language != LANGUAGE_FORTRAN) {
        WORDS_ADD(command, "--start-no-unused-arguments", "-D__SONDE_IR__", "-idirafter",
                  build->parts.headers);
        if (wants_color(build->messages))
            words_add(command, "-fcolor-diagnostics");
        words_add(command, "--end-no-unused-arguments");
    }
    if (request->is_byfl)
        words_add(command, "-g");
    size_t options_end = words_find(arguments, "--");
    words_add_range(command, arguments, 0, options_end);
    /* Code that is optimised again at the link would not be the code that was counted. */
    if (words_have_prefix(arguments, "-flto"))
        words_add(command, "-fno-lto");
    if (last_option)
        words_add(command, last_option);
    words_add_range(command, arguments, options_end, arguments->list.count);
}

static int ask_for_jobs(struct cc_build *build, bool *is_accepted, struct error *error)
{
    struct words command = {0};
    add_compiler_command(build, "-###", &command);
    char *said = NULL;
    int status = 0, result = workshop_run(&build->workshop, &command, &said, &status, error);
    if (result && !build->workshop.signal) {
        struct error cause = *error;
        error_format(error, 0, "%s; install it, or see 'sonde cc --help' for naming another",
                     cause.message);
    }
    if (result == 0)
        result = jobs_parse(said, &build->jobs, error);
    *is_accepted = status == 0;
    free(said);
    words_free(&command);
    return result;
}

static int leave_to_compiler(struct cc_build *build, bool is_accepted, struct error *error)
{
    struct words command = {0};
    add_compiler_command(build, NULL, &command);
    int status = cc_step(build, &command, error);
    if (status == 0 && !is_accepted)
        return error_set(error, "%s would not list its steps, so nothing was instrumented",
                         build->parts.compiler);
    return status;
}

static void put_lines(const struct words *lines, FILE *out)
{
    ARRAY_EACH (line, &lines->list)
        fprintf(out, "%s\n", *line);
}

/* As the compiler does, so that make never takes an old file for the new one. */
static void remove_output(const struct job *job)
{
    const char *path = job_output(job);
    struct stat status;
    if (path && strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        access(path, W_OK) == 0)
        unlink(path);
}

static int run_link(struct cc_build *build, const struct job *job, struct error *error)
{
    int status = cc_link(build, job, error);
    if (status <= 0)
        return status;
    bool is_flang = build->request->language == LANGUAGE_FORTRAN;
    fprintf(build->messages,
            "%s: error: linker command failed with exit code %d (use -v to see invocation)\n",
            is_flang ? "flang-new" : basename(build->parts.compiler), status);
    return status;
}

static int run_job(struct cc_build *build, const struct job *job, struct error *error)
{
    if (job->kind == JOB_GENERATE)
        return cc_generate(build, job, error);
    if (job->kind == JOB_LINK)
        return run_link(build, job, error);
    struct words command = {0};
    words_add_range(&command, &job->command, 0, job->command.list.count);
    return cc_step(build, &command, error);
}

static bool needs_any(const struct job *job, const struct words *files)
{
    ARRAY_EACH (file, &files->list)
        if (words_have(&job->command, *file))
            return true;
    return false;
}

/* After a failure, the jobs that do not depend on it still run. */
static int run_jobs(struct cc_build *build, struct error *error)
{
    struct words missing = {0};
    int first_failure = 0;
    ARRAY_EACH (job, &build->jobs.all) {
        int status = 1;
        if (!needs_any(job, &missing) && (status = run_job(build, job, error)))
            remove_output(job);
        if (status && job_output(job))
            words_add(&missing, job_output(job));
        if (status < 0 || first_failure == 0)
            first_failure = status;
        if (status < 0)
            break;
    }
    words_free(&missing);
    return first_failure;
}

static int compile(struct cc_build *build, struct error *error)
{
    const struct words *arguments = &build->request->arguments;
    const struct jobs *jobs = &build->jobs;
    bool is_accepted;
    if (ask_for_jobs(build, &is_accepted, error))
        return -1;
    if (!jobs->llvm_version && jobs->banner.list.count)
        return cc_check_version(&build->parts, 0, error);
    bool has_work = jobs_have(jobs, JOB_GENERATE) || jobs_have(jobs, JOB_LINK);
    if (!is_accepted || !has_work || words_have(arguments, "-###"))
        return leave_to_compiler(build, is_accepted, error);
    if (cc_check_version(&build->parts, jobs->llvm_version, error))
        return -1;
    if (words_have(arguments, "-v") || words_have(arguments, "--verbose")) {
        put_lines(&jobs->banner, build->messages);
        build->workshop.echo = build->messages;
    }
    put_lines(&jobs->diagnostics, build->messages);
    return run_jobs(build, error);
}

static int compile_plainly(struct cc_build *build, struct error *error)
{
    const struct words *arguments = &build->request->arguments;
    struct words command = {0};
    words_add(&command, cc_compiler(build->request));
    words_add_range(&command, arguments, 0, arguments->list.count);
    return cc_step(build, &command, error);
}

static int begin(struct cc_build *build, struct error *error)
{
    const struct byfl_options *byfl = &build->request->byfl;
    build->workshop.echo = byfl->is_verbose ? build->messages : NULL;
    if (!byfl->is_disabled && cc_parts_find(build->request, &build->parts, error))
        return -1;
    return workshop_open(&build->workshop, error);
}

int driver_compile(const struct cc_request *request, FILE *messages, struct error *error)
{
    struct cc_build build = {.request = request, .messages = messages};
    if (begin(&build, error))
        return -1;
    int status =
        request->byfl.is_disabled ? compile_plainly(&build, error) : compile(&build, error);
    jobs_free(&build.jobs);
    workshop_close(&build.workshop);
    return status;
}

int driver_instrument_file(const struct cc_request *request, const char *input, const char *output,
                           FILE *messages, struct error *error)
{
    struct cc_build build = {.request = request, .messages = messages};
    if (request->byfl.is_disabled)
        return error_set(error, "-bf-disable=byfl leaves bf-inst nothing to do");
    if (begin(&build, error))
        return -1;
    int status = cc_instrument(&build, input, output, false, error);
    workshop_close(&build.workshop);
    return status;
}
