#include "driver/workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void hold_signals(struct workshop *workshop)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no status can be had */
    sigemptyset(&workshop->held);
    sigaddset(&workshop->held, SIGCHLD);
    for (size_t at = 0; at < LENGTH_OF(endings); at++) {
        struct sigaction action;
        if (sigaction(endings[at], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&workshop->held, endings[at]);
    }
    sigprocmask(SIG_BLOCK, &workshop->held, &workshop->previous_mask);
}

int workshop_open(struct workshop *workshop, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    snprintf(workshop->folder, sizeof workshop->folder, "%s/sonde-cc-XXXXXX", parent);
    hold_signals(workshop);
    if (mkdtemp(workshop->folder))
        return 0;
    int cause = errno;
    sigprocmask(SIG_SETMASK, &workshop->previous_mask, NULL);
    return error_system(error, cause, "cannot make a temporary folder in %s", parent);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void workshop_close(struct workshop *workshop)
{
    nftw(workshop->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (workshop->signal)
        raise(workshop->signal);
    sigprocmask(SIG_SETMASK, &workshop->previous_mask, NULL);
}

void workshop_add_path(const struct workshop *workshop, const char *name, struct words *command)
{
    words_format(command, "%s/%s", workshop->folder, name);
}

/* The commands' own temporary files go into the folder too. The first of two settings counts. */
static void make_environment(const struct workshop *workshop, struct words *environment)
{
    words_format(environment, "TMPDIR=%s", workshop->folder);
    for (char **variable = environ; variable && *variable; variable++)
        if (!word_begins(*variable, "TMPDIR="))
            words_add(environment, *variable);
}

/* NULL if memory ran out. */
static char **terminated(struct words *words)
{
    if (words->failed || !array_push(&words->list, NULL))
        return NULL;
    words->list.count--;
    return words->list.items;
}

/* Returns 0 or an errno value. */
static int spawn(const struct workshop *workshop, const struct words *command,
                 const char *said_path, int input, pid_t *child)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &workshop->previous_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (said_path) {
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, said_path,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    struct words arguments = {0}, environment = {0};
    words_add_range(&arguments, command, 0, command->list.count);
    make_environment(workshop, &environment);
    char **argv = terminated(&arguments), **envp = terminated(&environment);
    int cause =
        argv && envp ? posix_spawnp(child, argv[0], &actions, &attributes, argv, envp) : ENOMEM;
    words_free(&arguments);
    words_free(&environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

/* For a command that is too long for the kernel. Clang wants to see its -cc1 first. */
static int spawn_with_response_file(const struct workshop *workshop, const struct words *command,
                                    const char *said_path, int input, pid_t *child)
{
    size_t kept = words_find(command, "-cc1") == 1 ? 2 : 1;
    struct words brief = {0};
    words_add_range(&brief, command, 0, kept);
    words_format(&brief, "@%s/%s", workshop->folder, input < 0 ? "arguments" : "early");
    FILE *file = brief.failed ? NULL : fopen(brief.list.items[kept] + 1, "we");
    if (file)
        words_put(command, kept, file);
    int cause =
        file && fclose(file) == 0 ? spawn(workshop, &brief, said_path, input, child) : errno;
    words_free(&brief);
    return cause;
}

static void await(struct workshop *workshop, pid_t child, int *status)
{
    while (waitpid(child, status, WNOHANG) == 0) {
        int signal = sigwaitinfo(&workshop->held, NULL);
        if (signal > 0 && signal != SIGCHLD) {
            workshop->signal = signal;
            kill(child, signal);
        }
    }
}

static int start(struct workshop *workshop, const struct words *command, const char *said_path,
                 int input, pid_t *child, struct error *error)
{
    if (command->failed)
        return error_no_memory(error);
    int cause = spawn(workshop, command, said_path, input, child);
    if (cause == E2BIG)
        cause = spawn_with_response_file(workshop, command, said_path, input, child);
    return cause ? error_system(error, cause, "cannot run %s", command->list.items[0]) : 0;
}

static int finish(struct workshop *workshop, pid_t child, int *status, struct error *error)
{
    await(workshop, child, status);
    return workshop->signal ? error_set(error, "stopped by signal %d", workshop->signal) : 0;
}

int workshop_run(struct workshop *workshop, const struct words *command, char **said, int *status,
                 struct error *error)
{
    if (workshop->echo && !command->failed)
        words_put(command, 0, workshop->echo);
    char said_path[PATH_MAX + sizeof "/said"];
    snprintf(said_path, sizeof said_path, "%s/said", workshop->folder);
    pid_t child = 0;
    if (start(workshop, command, said ? said_path : NULL, -1, &child, error) < 0 ||
        finish(workshop, child, status, error) < 0)
        return -1;
    return said ? words_read_text(said_path, said, error) : 0;
}

static const char bitcode_magic[] = {'B', 'C', (char)0xc0, (char)0xde};

/* The first bytes go at once: if we were killed, an empty input would pass for an empty module. A
 * socket, unlike a pipe, can be written without the risk of a signal. */
int workshop_start_early(struct workshop *workshop, const struct words *command,
                         struct early_step *step, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(error, errno, "cannot make a socket");
    send(ends[1], bitcode_magic, sizeof bitcode_magic, MSG_NOSIGNAL);
    int result = start(workshop, command, NULL, ends[0], &step->child, error);
    close(ends[0]);
    if (result < 0)
        close(ends[1]);
    step->input = ends[1];
    return result;
}

void workshop_cancel(const struct early_step *step)
{
    kill(step->child, SIGKILL);
    waitpid(step->child, NULL, 0);
    close(step->input);
}

/* If the command has ended already, or gets only a part, its own status says so. */
int workshop_feed(struct workshop *workshop, const struct early_step *step, const char *path,
                  int *status, struct error *error)
{
    char buffer[1 << 16];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    lseek(file, sizeof bitcode_magic, SEEK_SET);
    for (ssize_t size; (size = read(file, buffer, sizeof buffer)) > 0;)
        if (send(step->input, buffer, size, MSG_NOSIGNAL) != size)
            break;
    close(file);
    close(step->input);
    return finish(workshop, step->child, status, error);
}
