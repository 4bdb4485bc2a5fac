#include "engine/supervisor.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/engine.h"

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

static const struct reply *converse(struct request *request, int fd,
                                    void (*use)(const struct reply *, int))
{
    static struct reply reply;
    int connection = connect_to_supervisor(), received = -1;
    if (connection < 0)
        return NULL;
    memcpy(request->token, engine.launch.key.token, sizeof request->token);
    bool is_answered = channel_send(connection, request, sizeof *request, fd) &&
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

const struct reply *supervisor_ask(struct request *request, int fd,
                                   void (*use)(const struct reply *, int))
{
    const struct reply *reply = converse(request, fd, use);
    struct rlimit limit;
    if (reply || getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
        return reply;
    /* The guest may have used up its descriptors. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    reply = converse(request, fd, use);
    setrlimit(RLIMIT_NOFILE, &limit);
    return reply;
}

bool supervisor_is_reachable(void)
{
    int connection = connect_to_supervisor();
    return connection >= 0 && close(connection) == 0;
}
