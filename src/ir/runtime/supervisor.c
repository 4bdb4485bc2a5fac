/* Starts the supervisor, and sends it requests.
 *
 * The program must not find a child that it never made. So a go-between, whose end raises no signal
 * and which wait() does not see, forks the supervisor and leaves it an orphan. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "ir/runtime/runtime.h"

/* Only something that is not `sonde` stays silent so long. */
enum { GREETING_SECONDS = 20 };
enum { CLOSE_RANGE_CALL = 436, USUAL_DESCRIPTORS = 1024 };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

_Noreturn void exit_quietly(int status)
{
    for (;;)
        syscall(SYS_exit_group, (long)status);
}

/* What is preloaded into the program is not meant for `sonde`. */
static void execute_supervisor(const char *path, int socket)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **variables = memory_map(NULL, (count + 2) * sizeof *variables, -1, 0);
    for (size_t i = 0; i < count; i++)
        if (!starts_with(environ[i], "LD_PRELOAD=") && !starts_with(environ[i], "LD_AUDIT="))
            variables[kept++] = environ[i];
    variables[kept] = IR_SUPERVISOR_MARK "=1";
    char number[16];
    snprintf(number, sizeof number, "%ld", syscall(SYS_fcntl, (long)socket, (long)F_DUPFD, 3L));
    syscall(SYS_execve, path, (char *[]){"sonde", IR_SUPERVISOR_COMMAND, number, NULL}, variables);
}

static long fork_with_signal(long number)
{
    return syscall(SYS_clone, number, 0L, 0L, 0L, 0L);
}

/* In a session of its own, the supervisor is spared the signals that go to the whole job. */
static _Noreturn void go_between(const char *path, int socket, bool stays)
{
    syscall(SYS_setsid);
    long supervisor = fork_with_signal(SIGCHLD);
    if (supervisor == 0)
        execute_supervisor(path, socket);
    if (supervisor <= 0)
        write_all(socket, &(struct ir_welcome){.verdict = IR_UNSTARTED, .value = errno},
                  sizeof(struct ir_welcome));
    if (supervisor > 0 && stays) {
        if (syscall(CLOSE_RANGE_CALL, 0L, (long)INT32_MAX, 0L))
            for (long fd = 0; fd < USUAL_DESCRIPTORS; fd++)
                syscall(SYS_close, fd);
        syscall(SYS_wait4, supervisor, NULL, 0L, NULL);
    }
    exit_quietly(0);
}

/* Orphans come back to such a process, so the go-between must stay. */
static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    syscall(SYS_prctl, (long)PR_GET_CHILD_SUBREAPER, &is_subreaper, 0L, 0L, 0L);
    return is_subreaper || runtime.pid == 1;
}

/* Emulators allow only SIGCHLD. Signals are blocked, so it can be taken back. */
static bool spawn_supervisor(const char *path, int socket)
{
    const uint64_t child_signal = UINT64_C(1) << (SIGCHLD - 1);
    uint64_t pending = 0;
    bool stays = adopts_orphans();
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    long child = fork_with_signal(0);
    bool is_emulated = child < 0 && errno == EINVAL;
    if (is_emulated)
        child = fork_with_signal(SIGCHLD);
    if (child == 0)
        go_between(path, socket, stays && !is_emulated);
    if (child > 0 && (!stays || is_emulated))
        TEMP_FAILURE_RETRY(syscall(SYS_wait4, child, NULL, (long)__WALL, NULL));
    if (child > 0 && is_emulated && !(pending & child_signal))
        syscall(SYS_rt_sigtimedwait, &child_signal, NULL, &(struct timespec){0}, sizeof pending);
    return child > 0;
}

/* A socket whose reader is gone must raise no SIGPIPE. */
bool write_all(int fd, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at < end;) {
        long done = syscall(SYS_sendto, (long)fd, at, end - at, (long)MSG_NOSIGNAL, NULL, 0L);
        if (done < 0 && errno == ENOTSOCK)
            done = syscall(SYS_write, (long)fd, at, end - at);
        if (done < 0 && errno != EINTR)
            return false;
        at += done > 0 ? done : 0;
    }
    return true;
}

static void send_command(int socket)
{
    static char chunk[4096];
    long fd = syscall(SYS_openat, (long)AT_FDCWD, "/proc/self/cmdline", (long)O_RDONLY | O_CLOEXEC);
    for (long size; (size = syscall(SYS_read, fd, chunk, sizeof chunk)) > 0;)
        if (!write_all(socket, chunk, size))
            break;
    syscall(SYS_close, fd);
}

static bool greet(int socket, const struct ir_unit *first)
{
    const struct timeval patience = {.tv_sec = GREETING_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct ir_greeting greeting = {IR_LINK_VERSION, runtime.pid, first->bytes};
    if (write_all(socket, &greeting, sizeof greeting) && write_all(socket, first, first->bytes))
        send_command(socket);
    syscall(SYS_shutdown, (long)socket, (long)SHUT_WR);
    long size = TEMP_FAILURE_RETRY(
        syscall(SYS_read, (long)socket, &runtime.welcome, sizeof runtime.welcome));
    return size == sizeof runtime.welcome ||
           (size >= (long)offsetof(struct ir_welcome, key) && runtime.welcome.verdict == IR_EXITS);
}

/* Returns why there is no supervisor, or NULL. */
static const char *meet_supervisor(const char *path, const struct ir_unit *first)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        return strerror(errno);
    const char *trouble = spawn_supervisor(path, sockets[1]) ? NULL : strerror(errno);
    syscall(SYS_close, (long)sockets[1]);
    if (!trouble && !greet(sockets[0], first))
        trouble = "it does not answer";
    else if (!trouble && runtime.welcome.verdict == IR_UNSTARTED)
        trouble = strerror(runtime.welcome.value);
    syscall(SYS_close, (long)sockets[0]);
    return trouble;
}

void supervisor_start(const struct sonde_ir_unit *first)
{
    const char *path = getenv("SONDE_SUPERVISOR");
    if (!path || !*path)
        path = first->supervisor;
    const char *trouble = meet_supervisor(path, first->description);
    if (trouble) {
        say("cannot start %s: %s; nothing is counted (SONDE_SUPERVISOR can name another sonde)",
            path, trouble);
        runtime.welcome = (struct ir_welcome){.verdict = IR_RUNS_UNCOUNTED};
    }
    if (runtime.welcome.verdict == IR_EXITS)
        exit_quietly(runtime.welcome.value);
}

struct request *supervisor_request(enum request_type type)
{
    static struct request request;
    memset(&request, 0, sizeof request);
    request.type = type;
    request.parent_image = runtime.image;
    return &request;
}

/* After the supervisor's death another user could take the socket's name. */
static bool reach_supervisor(int socket)
{
    struct sockaddr_un address;
    struct ucred peer;
    socklen_t size = sizeof peer;
    long address_size = channel_address(&runtime.welcome.key, &address);
    return TEMP_FAILURE_RETRY(syscall(SYS_connect, (long)socket, &address, address_size)) == 0 &&
           getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == runtime.welcome.key.owner || peer.uid == geteuid());
}

/* The hang-up tells the supervisor that a segment has been mapped. */
bool supervisor_ask(struct request *request, int fd, void *answer, size_t size,
                    void (*received)(const struct reply *reply, int fd))
{
    int socket = (int)syscall(SYS_socket, (long)AF_UNIX, (long)SOCK_SEQPACKET | SOCK_CLOEXEC, 0L);
    int came = -1;
    if (socket < 0)
        return false;
    request->pid = runtime.pid;
    memcpy(request->token, runtime.welcome.key.token, sizeof request->token);
    bool is_answered = reach_supervisor(socket) &&
                       channel_send(socket, request, sizeof *request, fd) &&
                       channel_receive(socket, answer, size, &came) == (ssize_t)size;
    if (came >= 0 && is_answered && received)
        received(answer, came);
    if (came >= 0)
        syscall(SYS_close, (long)came);
    /* Closing would not do if another thread's child has inherited the descriptor. */
    syscall(SYS_shutdown, (long)socket, (long)SHUT_RDWR);
    syscall(SYS_close, (long)socket);
    return is_answered && (!received || came >= 0);
}
