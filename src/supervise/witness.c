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

enum { WATCH_MILLISECONDS = 50 };

static const char name[] = "witness";

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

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

static void bear_witness(int socket, pid_t supervisor, pid_t program)
{
    sigset_t all;
    sigfillset(&all);
    struct pollfd watched[] = {{socket, POLLIN, 0}, {signalfd(-1, &all, 0), POLLIN, 0}};
    for (char request = WITNESS_REST;;) {
        poll(watched, LENGTH_OF(watched), request == WITNESS_REST ? -1 : WATCH_MILLISECONDS);
        if (watched[0].revents && read(socket, &request, 1) != 1)
            return;
        struct signalfd_siginfo info;
        if (watched[1].revents && read(watched[1].fd, &info, sizeof info) == sizeof info) {
            struct sighting sighting = {info.ssi_signo, info.ssi_pid, seconds_now()};
            send(socket, &sighting, sizeof sighting, MSG_NOSIGNAL | MSG_DONTWAIT);
        }
        if (request == WITNESS_WATCH_PROGRAM && !watched[0].revents && !watched[1].revents &&
            !is_stopped(program))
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
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        change_title(options);
        dup2(ends[1], STDIN_FILENO);
        closefrom(STDIN_FILENO + 1);
        bear_witness(STDIN_FILENO, supervisor, program);
        _exit(0);
    }
    int cause = errno;
    close(ends[1]);
    *socket = ends[0];
    return child < 0 ? error_system(error, cause, "cannot relay signals") : child;
}
