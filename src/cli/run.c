/* sonde run: messages and the exit status. */
#include "cli/run.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/progress.h"
#include "report/report.h"
#include "supervise/supervise.h"

enum { RUN_CANNOT_EXECUTE = 126, RUN_NOT_FOUND = 127, GO_ON = RUN_GOES_ON };
enum { DEFAULT_SNAPSHOT_SECONDS = 180 };

/* It is opened before the program has an id, so %p is Sonde's. */
static int name_trace(struct run *run)
{
    struct output_name name = run->output;
    name.pattern = run->options.save_trace_path;
    run->options.save_trace_path = run->trace_path;
    if (!output_name_expand(&name, getpid(), run->trace_path))
        return cli_usage_error(RUN_FAILED, "run",
                               "--save-trace takes a path in which %% is followed by p, r or %%");
    if (run->output.pattern && strcmp(run->output.pattern, name.pattern) == 0)
        return cli_usage_error(RUN_FAILED, "run", "the trace would overwrite the profile %s",
                               name.pattern);
    return GO_ON;
}

static int parse_arguments(struct run *run, int argc, char **argv)
{
    int status = run_take_options(run, argc, argv);
    if (status != GO_ON)
        return status;
    if (optind == argc) {
        cli_usage_error(RUN_FAILED, "run", "no program to run");
        return RUN_FAILED;
    }
    struct supervise_options *options = &run->options;
    options->command = argv + optind;
    options->recorded_options = argv + 1;
    options->recorded_option_count = optind - 1 - (strcmp(argv[optind - 1], "--") == 0);
    options->title = program_invocation_name;
    options->title_end = argv[argc - 1] + strlen(argv[argc - 1]) + 1;
    run->output.program = argv[optind];

    char path[PATH_MAX];
    if (!output_name_expand(&run->output, INT_MAX, path))
        return cli_usage_error(RUN_FAILED, "run",
                               "-o takes a path in which %% is followed by p, r or %%");
    return options->save_trace_path ? name_trace(run) : GO_ON;
}

/* As execvp does: the first executable file, or else the first that exists, for its error. */
static bool find_program(const char *name, char found[PATH_MAX])
{
    found[0] = '\0';
    if (strchr(name, '/'))
        return snprintf(found, PATH_MAX, "%s", name) < PATH_MAX;
    const char *search_path = getenv("PATH");
    const char *folder = search_path ? search_path : "/bin:/usr/bin";
    for (size_t length; name[0]; folder += length + 1) {
        char path[PATH_MAX];
        struct stat status;
        length = strcspn(folder, ":");
        if (snprintf(path, sizeof path, "%.*s%s%s", (int)length, folder, length ? "/" : "", name) <
                PATH_MAX &&
            stat(path, &status) == 0) {
            bool is_executable = S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0;
            if (is_executable || !found[0])
                memcpy(found, path, sizeof path);
            if (is_executable)
                break;
        }
        if (!folder[length])
            break;
    }
    return found[0];
}

static int status_for_exec_error(int cause)
{
    return cause == ENOENT ? RUN_NOT_FOUND : RUN_CANNOT_EXECUTE;
}

static int end_like_program(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* Sonde's core would overwrite the program's */
    signal(number, SIG_DFL);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    return 128 + number;
}

static void name_output(const void *name, int pid, char path[PATH_MAX])
{
    output_name_expand(name, pid, path);
}

static void show_progress(void *progress, uint64_t instructions, size_t bytes)
{
    progress_show(progress, "%.0f s, %.1f billion instructions, %zu MiB for analyses",
                  progress_seconds(progress), (double)instructions * 1e-9, bytes >> 20);
}

void run_print_summary(const char *path)
{
    struct error error;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && report_summary(path, stderr, &error))
        cli_fail(RUN_FAILED, &error);
}

static bool is_program(const struct run *run, const char *path)
{
    struct stat output, program;
    return stat(path, &output) == 0 && stat(run->program_path, &program) == 0 &&
           output.st_dev == program.st_dev && output.st_ino == program.st_ino;
}

static bool output_is_program(const struct run *run)
{
    char path[PATH_MAX];
    return output_name_expand(&run->output, 0, path) && is_program(run, path);
}

/* Only a warning, since a launcher's script may give each rank a name or folder of its own. */
void run_warn_of_shared_output(const struct run *run)
{
    const char *pattern = run->output.pattern;
    char rank[16];
    snprintf(rank, sizeof rank, "%d", run->output.job.rank);
    if (pattern && run->output.job.rank > 0 && !run->is_only_rank && !strstr(pattern, "%r") &&
        !strstr(pattern, "%p") && !strstr(pattern, rank) && strncmp(pattern, "/dev/", 5) != 0)
        cli_message("rank %s: without %%r in -o %s, the ranks overwrite each other's profiles",
                    rank, pattern);
}

static int run_program(struct run *run)
{
    const char *name = run->options.command[0];
    if (!find_program(name, run->program_path)) {
        cli_message("cannot run %s: not found%s", name,
                    access(name, F_OK) == 0 ? " in PATH; to run the one here, put ./ before it"
                                            : "");
        return RUN_NOT_FOUND;
    }
    if (run->runs_natively) {
        execv(run->program_path, run->options.command);
        int cause = errno;
        cli_message("cannot run %s: %s", name, strerror(cause));
        return status_for_exec_error(cause);
    }
    if (output_is_program(run))
        return cli_usage_error(RUN_FAILED, "run", "the profile would overwrite the program %s",
                               name);
    if (is_program(run, run->trace_path))
        return cli_usage_error(RUN_FAILED, "run", "the trace would overwrite the program %s", name);
    run_warn_of_shared_output(run);
    struct supervise_result result;
    struct error error;
    struct progress progress = progress_start();
    run->options.show_progress = run->is_quiet ? NULL : show_progress;
    run->options.progress_context = &progress;
    int outcome = supervise(&run->options, &result, &error);
    progress_erase(&progress);
    if (outcome)
        return cli_fail(result.exec_errno ? status_for_exec_error(result.exec_errno) : RUN_FAILED,
                        &error);
    if (!run->is_quiet)
        run_print_summary(result.profile_path);
    return end_like_program(result.wait_status);
}

void run_begin(struct run *run)
{
    *run = (struct run){.output.job = job_from_environment(getppid())};
    run->options = (struct supervise_options){.program_path = run->program_path,
                                              .name_output = name_output,
                                              .name_context = &run->output,
                                              .rank = run->output.job.rank,
                                              .snapshot_seconds = DEFAULT_SNAPSHOT_SECONDS,
                                              .follows_children = true};
}

void run_free(struct run *run)
{
    scope_free(&run->options.scope);
    choice_free(&run->options.choice);
}

int run_command(int argc, char **argv)
{
    struct run run;
    run_begin(&run);
    int status = parse_arguments(&run, argc, argv);
    if (status == GO_ON)
        status = run_program(&run);
    run_free(&run);
    return status;
}
