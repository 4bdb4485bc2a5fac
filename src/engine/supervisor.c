#include "engine/supervisor.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "engine/engine.h"
#include "engine/thread.h"

enum { ASIDE_STACK_BYTES = 16 * KIB, CONVERSATION_DESCRIPTORS = 2 };

struct conversation {
    struct request *request;
    int fd;
    void (*use)(const struct reply *, int);
    const struct reply *reply;
};

/* After the supervisor's death another user could take the socket's name. */
static bool is_owned_by_run(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == engine.launch.key.owner || peer.uid == geteuid());
}

static int connect_to_supervisor(void)
{
    struct sockaddr_un address;
    socklen_t size = channel_address(&engine.launch.key, &address);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, size)) == 0 &&
        is_owned_by_run(connection))
        return connection;
    close(connection);
    return -1;
}

/* Asking for a segment that cannot be received would leave a process in the profile. */
static bool can_receive_descriptor(int connection)
{
    int spare = dup(connection);
    return spare >= 0 && close(spare) == 0;
}

static const struct reply *converse(struct request *request, int fd,
                                    void (*use)(const struct reply *, int))
{
    static struct reply reply;
    int connection = connect_to_supervisor(), received = -1;
    if (connection < 0)
        return NULL;
    memcpy(request->token, engine.launch.key.token, sizeof request->token);
    bool is_answered = (!use || can_receive_descriptor(connection)) &&
                       channel_send(connection, request, sizeof *request, fd) &&
                       channel_receive(connection, &reply, sizeof reply, &received) >=
                           (ssize_t)offsetof(struct reply, hooks);
    if (received >= 0) {
        if (is_answered && use)
            use(&reply, received);
        close(received);
    }
    /* Closing would not do if another thread's child has inherited the descriptor. */
    shutdown(connection, SHUT_RDWR);
    close(connection);
    return is_answered && (!use || received >= 0) ? &reply : NULL;
}

static int converse_with_own_descriptors(void *argument)
{
    struct conversation *call = argument;
    for (int fd = 0; fd <= CONVERSATION_DESCRIPTORS; fd++)
        if (fd != call->fd)
            close(fd);
    call->reply = converse(call->request, call->fd, call->use);
    return 0;
}

/* Runs in a short-lived thread that has a copy of the descriptor table. */
static const struct reply *converse_aside(struct conversation call)
{
    static _Alignas(16) uint8_t stack[ASIDE_STACK_BYTES];
    uint64_t all = UINT64_MAX, mask = 0;
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_VFORK;
    int tid = clone(converse_with_own_descriptors, stack + sizeof stack, flags, &call);
    /* Until it is quite gone, it keeps alive whatever the guest closes. */
    while (tid > 0 && sys(SYS_tgkill, sys(SYS_getpid), tid, 0) == 0)
        sys(SYS_sched_yield);
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return call.reply;
}

/* Other threads would find the lowest descriptor taken, and might close or replace it. A lone
 * thread saves the time, unless the guest has used up its descriptors. */
const struct reply *supervisor_ask(struct request *request, int fd,
                                   void (*use)(const struct reply *, int))
{
    struct conversation call = {request, fd, use, NULL};
    bool has_company = request->type == REQUEST_MODULE && thread_next(thread_next(NULL));
    const struct reply *reply = has_company ? converse_aside(call) : converse(request, fd, use);
    if (reply)
        return reply;
    return has_company ? converse(request, fd, use) : converse_aside(call);
}

bool supervisor_is_reachable(void)
{
    int connection = connect_to_supervisor();
    return connection >= 0 && close(connection) == 0;
}
