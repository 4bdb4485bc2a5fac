#include "supervise/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptors.h"

enum { WATCH_MILLISECONDS = 50 };

static const char name[] = "witness";

/* `pkill -f` should hit the witness just when it hits the program, so it shows the same command. */
static void change_title(const struct supervise_options *options)
{
    char *command = options->command[0];
    prctl(PR_SET_NAME, name);
    if (command < options->title + sizeof name || command >= options->title_end)
        return;
    size_t bytes = options->title_end - command;
    char *rest =
        (char *)memmove(mempcpy(options->title, name, sizeof name), command, bytes) + bytes;
    memset(rest, 0, options->title_end - rest);
}

static bool is_stopped(pid_t pid)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && (strncmp(name_end, ") T", 3) == 0 || strncmp(name_end, ") t", 3) == 0);
}

static void report_signals(int socket, int signal_fd)
{
    struct signalfd_siginfo info;
    while (read(signal_fd, &info, sizeof info) == sizeof info)
        send(socket, &(struct sighting){info.ssi_signo, info.ssi_pid}, sizeof(struct sighting),
             MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Returns when the supervisor is dead. */
static void bear_witness(int socket, pid_t supervisor, pid_t program)
{
    sigset_t all;
    sigfillset(&all);
    struct pollfd watched[] = {{socket, POLLIN, 0}, {signalfd(-1, &all, SFD_NONBLOCK), POLLIN, 0}};
    for (char request = WITNESS_REST;;) {
        bool is_watching = request == WITNESS_WATCH_PROGRAM;
        bool is_quiet = !poll(watched, LENGTH_OF(watched), is_watching ? WATCH_MILLISECONDS : -1);
        if (watched[0].revents && read(socket, &request, 1) != 1)
            return;
        report_signals(socket, watched[1].fd);
        if (watched[0].revents && request == WITNESS_CATCH_UP)
            send(socket, &(struct sighting){0}, sizeof(struct sighting), MSG_NOSIGNAL);
        if (is_quiet && !is_stopped(program))
            kill(supervisor, SIGCONT);
    }
}

pid_t witness_start(pid_t program, const struct supervise_options *options, int *socket,
                    struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return error_system(error, errno, "cannot relay signals");
    pid_t supervisor = getpid(), child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGCONT); /* in case it is stopped then */
        change_title(options);
        dup2(ends[1], STDIN_FILENO);
        descriptors_close_from(STDIN_FILENO + 1);
        bear_witness(STDIN_FILENO, supervisor, program);
        /* Its parent-death signal does not survive a change of user or an exec by a thread. */
        kill(program, SIGKILL);
        _exit(0);
    }
    int cause = errno;
    close(ends[1]);
    *socket = ends[0];
    return child < 0 ? error_system(error, cause, "cannot relay signals") : child;
}
