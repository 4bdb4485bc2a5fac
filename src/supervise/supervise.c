#include "supervise/supervise.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "supervise/relay.h"
#include "supervise/session.h"
#include "supervise/spawn.h"

/* A reader sees the end of a pipe only when every writer has closed it, so the supervisor lets go
 * of what it inherited, unless the profile or the trace is to go there. */
static void close_inherited(const struct session *session)
{
    int listener = session->server.listener;
    if (session_may_name_descriptor(session->result->profile_path) ||
        session_may_name_descriptor(session->options->save_trace_path))
        return;
    for (int fd = STDERR_FILENO + 1; fd < listener; fd++)
        close(fd);
    descriptors_close_from(listener > STDERR_FILENO ? listener + 1 : STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO && null >= 0; fd++)
        if (fd != listener)
            dup2(null, fd);
}

/* If serving fails, the program is still left to finish. */
static int watch_program(struct session *session, pid_t program, struct error *error)
{
    struct relay relay = {0};
    close_inherited(session);
    session_settle_in();
    int result = relay_start(&relay, program, session->options, error);
    session_begin_describing_host(session);
    const char *trace_path = session->options->save_trace_path;
    if (result == 0 && trace_path)
        result = analyses_open_trace(&session->server.analyses, trace_path, error);
    while (result == 0)
        result = session_serve(session, relay.ended_fd, error);
    if (result > 0)
        result = session_serve_stragglers(session, error);
    server_hang_up(&session->server);
    relay_finish(&relay);
    session->result->wait_status = relay.wait_status;
    session->end_time = relay.end_time;
    return result;
}

static int run_session(struct session *session, struct error *error)
{
    struct supervise_options *options = session->options;
    struct supervise_result *result = session->result;
    struct history *history = &session->server.harvest.history;
    struct inheritance inheritance = spawn_prepare();
    options->name_output(options->name_context, getpid(), result->profile_path);
    if (session_open(session, 0, error))
        return -1;

    pid_t program =
        spawn_engine(options, &session->server.key, inheritance, &result->exec_errno, error);
    if (program < 0)
        return -1;
    options->name_output(options->name_context, program, result->profile_path);
    if (watch_program(session, program, error)) {
        history_note(history, error->message);
        session_take_snapshot(session); /* what was counted until then is still worth having */
        return -1;
    }
    if (!session->server.image_count)
        return error_set(error, "the engine ended before it had started the program");

    history_program_ended(history, result->wait_status);
    if (session_store(session, error) || analyses_commit_trace(&session->server.analyses, error))
        return -1;
    return history->stop_reason[0] ? error_set(error, "%s", history->stop_reason) : 0;
}

int supervise(struct supervise_options *options, struct supervise_result *result,
              struct error *error)
{
    struct session session = {.options = options, .result = result};
    *result = (struct supervise_result){0};
    int outcome = run_session(&session, error);
    session_close(&session);
    return outcome;
}
