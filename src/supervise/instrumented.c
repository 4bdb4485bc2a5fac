#include "supervise/instrumented.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "supervise/kin.h"
#include "supervise/witness.h"

/* How long a child that has just executed another program gets to prove that instrumented. */
#define EXEC_SECONDS 0.2
enum { EXEC_PAUSE_MILLISECONDS = 5 };

/* The latest process with that id, unless it is known to have ended. */
static int32_t find_living(const struct history *history, int32_t pid, int32_t *image)
{
    for (size_t i = history->latest_processes.count; i-- > 0;) {
        const int32_t *key = intern_key(&history->process_keys, (int32_t)i, NULL);
        int32_t row = history->latest_processes.items[i];
        if (key[1] != pid || row == PROFILE_NONE)
            continue;
        enum profile_ending ending = history->profile.processes.items[row].ending;
        *image = key[0];
        return ending == PROFILE_RUNNING || ending == PROFILE_EXEC ? row : PROFILE_NONE;
    }
    return PROFILE_NONE;
}

/* A new program goes on from its own process if that was counted, or else from an ancestor. */
static bool find_origin(const struct server *server, int32_t pid, struct ir_welcome *welcome)
{
    const struct history *history = &server->harvest.history;
    for (struct kin_process process; pid > 0 && kin_describe(pid, &process); pid = process.parent) {
        int32_t row = find_living(history, pid, &welcome->parent_image);
        if (row == PROFILE_NONE)
            continue;
        const struct image *image = server_find_image(server, welcome->parent_image);
        welcome->parent_pid = pid;
        welcome->starts_with_counting_off =
            image ? STATE_IS_OFF(image->header.state) : history->states.items[row].exec_is_off;
        return true;
    }
    return false;
}

static int answer_join(struct instrumented *run, int connection, const struct request *request,
                       struct error *error)
{
    struct server *server = &run->session.server;
    struct ir_welcome welcome = run->welcome;
    if (run->welcome.is_byfl || !kin_terms_agree(request->program, run->terms) ||
        (request->value >= 0 && request->value != run->session.options->rank))
        return 0;
    ARRAY_EACH (image, &server->images)
        if (image_read_log(&server->harvest, *image, error))
            return -1;
    if (!welcome.follows_children)
        welcome.verdict = IR_RUNS_UNCOUNTED;
    if (find_origin(server, request->pid, &welcome))
        channel_send(connection, &welcome, sizeof welcome, -1);
    return 0;
}

static int answer(void *context, int connection, const struct request *request, int fd,
                  struct error *error)
{
    struct instrumented *run = context;
    struct ir_answer answer = {0};
    if (request->type == REQUEST_JOIN)
        return answer_join(run, connection, request, error);
    if (request->type == REQUEST_UNIT) {
        if (instrumented_take_unit(run, request->program, fd, &answer, error))
            return -1;
        run->is_refused |= answer.is_failure && request->pid == run->root.pid;
        channel_send(connection, &answer, sizeof answer, -1);
        return 0;
    }
    if (request->type != REQUEST_FINISH || run->waiting_fd >= 0)
        return 0;
    if (fd >= 0)
        dup2(fd, STDOUT_FILENO);
    run->waiting_fd = connection;
    run->exit_status = request->value;
    return 1;
}

int instrumented_open(struct instrumented *run, int32_t pid, struct error *error)
{
    struct session *session = &run->session;
    bool is_byfl = run->first->description->flags & IR_UNIT_IS_BYFL;
    run->waiting_fd = -1;
    session_settle_in();
    root_open(&run->root, pid);
    kin_read_terms(run->terms);
    if (session_open(session, is_byfl ? 0 : kin_run_name(pid), error))
        return -1;
    session->server.answer_instrumented = answer;
    session->server.answer_context = run;
    session->server.analyses.setup.is_instrumented = true;
    run->welcome =
        (struct ir_welcome){.verdict = IR_RUNS_COUNTED,
                            .key = session->server.key,
                            .root_pid = pid,
                            .parent_image = NO_IMAGE,
                            .is_analysed = session->server.analyses.are_chosen,
                            .follows_children = session->options->follows_children,
                            .starts_with_counting_off = session->options->starts_with_counting_off,
                            .is_byfl = is_byfl};
    session_begin_describing_host(session);
    return 0;
}

static bool has_child_after_exec(const struct instrumented *run)
{
    const struct history *history = &run->session.server.harvest.history;
    for (size_t i = 0; i < history->states.count; i++) {
        int32_t pid = history->profile.processes.items[i].pid;
        struct kin_process process;
        if (history->states.items[i].exec == EXEC_UNFOLLOWED && pid != run->root.pid &&
            kin_describe(pid, &process) && !process.has_ended)
            return true;
    }
    return false;
}

static int serve_stragglers(struct instrumented *run, struct error *error)
{
    double deadline = seconds_now() + EXEC_SECONDS;
    while (session_serve_stragglers(&run->session, error) == 0) {
        if (run->welcome.is_byfl || !has_child_after_exec(run) || seconds_now() > deadline)
            return 0;
        if (server_serve(&run->session.server, -1, EXEC_PAUSE_MILLISECONDS, error) < 0)
            break;
    }
    return -1;
}

int instrumented_serve(struct instrumented *run, struct error *error)
{
    struct session *session = &run->session;
    int result = 0;
    while (result == 0 && run->waiting_fd < 0 && !root_look(&run->root))
        result = session_serve(session, run->root.ended_fd, error);
    session->end_time = seconds_now();
    session->result->wait_status = W_EXITCODE(run->exit_status, 0);
    run->knows_status =
        run->waiting_fd >= 0 || root_wait_status(&run->root, &session->result->wait_status);
    result = result < 0 ? -1 : serve_stragglers(run, error);
    server_hang_up(&session->server);
    if (result) {
        history_note(&session->server.harvest.history, error->message);
        session_take_snapshot(session);
    }
    return result;
}

int instrumented_store(struct instrumented *run, struct error *error)
{
    struct session *session = &run->session;
    if (!session->server.harvest.units.count)
        return error_set(error, "the program ended before it was counted");
    if (run->knows_status)
        history_program_ended(&session->server.harvest.history, session->result->wait_status);
    return session_store(session, error);
}

bool instrumented_release(struct instrumented *run, const struct error *failure_or_null)
{
    struct ir_answer answer = {.is_failure = failure_or_null != NULL};
    if (run->waiting_fd < 0)
        return false;
    if (failure_or_null)
        memcpy(answer.message, failure_or_null->message, sizeof answer.message);
    channel_send(run->waiting_fd, &answer, sizeof answer, -1);
    close(run->waiting_fd);
    run->waiting_fd = -1;
    return true;
}

void instrumented_close(struct instrumented *run)
{
    session_close(&run->session);
    root_close(&run->root);
}
