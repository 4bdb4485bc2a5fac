#include "supervise/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stream/program.h"

enum { QUERY_PERSONALITY = -1 };

struct exec_plan {
    char engine_path[PATH_MAX];
    struct program program;
    ARRAY(const char *) arguments;
    profile_strings environment;
};

/* libc's call would leave out the signals that it keeps for itself. */
static uint64_t block_all_signals(void)
{
    uint64_t all = UINT64_MAX, old = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof old);
    return old;
}

struct inheritance spawn_prepare(void)
{
    uint64_t mask = block_all_signals();
    return (struct inheritance){mask, signal(SIGCHLD, SIG_DFL) == SIG_IGN};
}

static int find_engine(char path[PATH_MAX], struct error *error)
{
#ifndef __x86_64__
    return error_set(error, "'sonde run' works only on x86-64; build the program with 'sonde cc'");
#endif
    static const char name[] = "/sonde-engine";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof name);
    char *slash = length > 0 ? memrchr(path, '/', length) : NULL;
    if (!slash)
        return error_system(error, errno, "cannot find the engine: cannot read /proc/self/exe");
    memcpy(slash, name, sizeof name);
    return access(path, X_OK) ? error_system(error, errno, "cannot run the engine %s", path) : 0;
}

static int explain(const struct program *program, const char *name, struct error *error)
{
    const char *problem = program->problem ? program->problem : strerror(program->cause);
    if (!program->culprit)
        return error_set(error, "cannot run %s: %s", name, problem);
    size_t length = strlen(program->culprit);
    if (length && program->culprit[length - 1] == '\r')
        return error_set(error, "cannot run %s: its #! line ends with a Windows line break", name);
    return error_set(error, "cannot run %s: its interpreter %s: %s", name, program->culprit,
                     problem);
}

static bool add_disguised(profile_strings *environment, const char *text)
{
    char **copy = array_extend(environment, 1);
    if (!copy || !(*copy = strdup(text)))
        return false;
    launch_toggle_disguise(*copy);
    return true;
}

static bool build_vectors(struct exec_plan *plan, const struct supervise_options *options,
                          const struct launch *launch)
{
    bool is_built = true;
    for (int i = 0; i < plan->program.word_count; i++)
        is_built &= array_push(&plan->arguments, plan->program.words[i]);
    for (char **word = options->command + (plan->program.word_count > 0); *word; word++)
        is_built &= array_push(&plan->arguments, *word);
    for (char **variable = environ; *variable; variable++)
        is_built &= add_disguised(&plan->environment, *variable);
    char hidden[LAUNCH_TEXT_BYTES];
    launch_encode(launch, hidden);
    return is_built && add_disguised(&plan->environment, hidden) &&
           add_disguised(&plan->environment, options->program_path) &&
           array_extend(&plan->arguments, 1) && array_extend(&plan->environment, 1);
}

/* In the child. Returns only on failure, with errno set. */
static void become_engine(const struct exec_plan *plan, const struct supervise_options *options,
                          struct inheritance inheritance, pid_t supervisor)
{
    /* SIGKILL cannot be relayed, but it was meant for the program. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != supervisor)
        return;
    if (options->has_fixed_addresses &&
        personality(personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE) < 0)
        return;
    if (inheritance.ignores_sigchld)
        signal(SIGCHLD, SIG_IGN);
    execve(plan->engine_path, (char **)plan->arguments.items, plan->environment.items);
}

static pid_t fork_engine(const struct exec_plan *plan, const struct supervise_options *options,
                         struct inheritance inheritance, struct error *error)
{
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC))
        return error_system(error, errno, "cannot start the program");
    pid_t supervisor = getpid(), child = fork();
    if (child == 0) {
        become_engine(plan, options, inheritance, supervisor);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) == sizeof cause);
    }
    if (child < 0)
        cause = errno;
    close(report[1]);
    if (child > 0 && read(report[0], &cause, sizeof cause) > 0)
        waitpid(child, NULL, 0);
    close(report[0]);
    if (cause == EPERM && options->has_fixed_addresses)
        return error_set(error,
                         "this system does not allow address randomization to be turned off");
    return cause ? error_system(error, cause, "cannot start the program") : child;
}

static pid_t plan_and_fork(struct exec_plan *plan, const struct supervise_options *options,
                           const struct channel_key *key, struct inheritance inheritance,
                           int *exec_errno, struct error *error)
{
    if (!program_open(options->program_path, &plan->program)) {
        *exec_errno = plan->program.cause;
        return explain(&plan->program, options->command[0], error);
    }
    struct launch launch = {.key = *key,
                            .signal_mask = inheritance.signal_mask,
                            .program_fd = plan->program.fd,
                            .parent_image = NO_IMAGE,
                            .follows_children = options->follows_children,
                            .has_function_regions = options->scope.function_regions.count ||
                                                    choice_needs(&options->choice) & NEEDS_NOTICES,
                            .is_analysed =
                                !choice_is_empty(&options->choice) || options->save_trace_path,
                            .avoids_fsgsbase = options->avoids_fsgsbase,
                            .avoids_tuning = options->avoids_tuning,
                            .counting_is_off = options->starts_with_counting_off};
    pid_t child = -1;
    if (!build_vectors(plan, options, &launch))
        error_format(error, ENOMEM, "cannot start the program");
    else if (find_engine(plan->engine_path, error) == 0)
        child = fork_engine(plan, options, inheritance, error);
    close(plan->program.fd);
    array_free(&plan->arguments);
    profile_strings_free(&plan->environment);
    return child;
}

pid_t spawn_engine(const struct supervise_options *options, const struct channel_key *key,
                   struct inheritance inheritance, int *exec_errno, struct error *error)
{
    struct exec_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return error_no_memory(error);
    pid_t child = plan_and_fork(plan, options, key, inheritance, exec_errno, error);
    free(plan);
    return child;
}
