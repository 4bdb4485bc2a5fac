#include "supervise/supervise.h"

#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/newer_linux.h"
#include "profile/writer.h"
#include "supervise/host.h"
#include "supervise/relay.h"
#include "supervise/spawn.h"
#include "supervise/store.h"

enum { SWEEP_MILLISECONDS = 100, KEPT_HEAP_BYTES = 8 << 20, WARM_HEAP_BYTES = 6 << 20 };
/* How long a child in the middle of a fork or exec is waited for, once the program has ended. */
#define STRAGGLER_SECONDS 0.2

struct session {
    struct supervise_options *options;
    struct supervise_result *result;
    struct server server;
    struct relay relay;
    struct profile description; /* holds just the run */
    double start_time;
    pthread_t host_thread;
    bool has_host_thread, knows_host;
};

static bool copy_strings(profile_strings *copies, char **strings, size_t count)
{
    for (size_t i = 0; i < count && strings[i]; i++)
        if (!profile_strings_add(copies, "%s", strings[i]))
            return false;
    return true;
}

static int describe_run(struct session *session, struct error *error)
{
    const struct supervise_options *options = session->options;
    struct profile_run *run = array_extend(&session->description.runs, 1);
    if (!run)
        return error_no_memory(error);
    run->rank = options->rank;
    run->started = time(NULL);
    if (!(run->directory = getcwd(NULL, 0)))
        run->directory = strdup("");
    if (!run->directory || !(run->sonde_version = strdup(SONDE_VERSION)) ||
        !copy_strings(&run->command, options->command, SIZE_MAX) ||
        !copy_strings(&run->options, options->recorded_options, options->recorded_option_count))
        return error_no_memory(error);
    return 0;
}

/* Has the kernel supply, in one call and while the program runs, the pages that writing a small
 * profile would otherwise fault in one by one. */
static void warm_heap(void)
{
    void *pages = aligned_alloc(SEGMENT_PAGE, WARM_HEAP_BYTES);
    if (pages)
        madvise(pages, WARM_HEAP_BYTES, MADV_POPULATE_WRITE);
    free(pages);
}

static void *describe_host(void *argument)
{
    struct session *session = argument;
    session->knows_host = host_describe(&session->description.runs.items[0]);
    warm_heap();
    return NULL;
}

/* On a large machine this takes a tenth of a second, which the program need not wait for. */
static void begin_describing_host(struct session *session)
{
    session->has_host_thread =
        pthread_create(&session->host_thread, NULL, describe_host, session) == 0;
    if (!session->has_host_thread)
        describe_host(session);
}

static bool finish_describing_host(struct session *session)
{
    if (session->has_host_thread)
        pthread_join(session->host_thread, NULL);
    session->has_host_thread = false;
    return session->knows_host;
}

static int store(struct session *session, bool is_snapshot, struct error *error)
{
    struct profile_run *run = &session->description.runs.items[0];
    if (!finish_describing_host(session))
        return error_no_memory(error);
    run->is_snapshot = is_snapshot;
    run->wall_seconds =
        (is_snapshot ? seconds_now() : session->relay.end_time) - session->start_time;
    return store_profile(session->result->profile_path, run, &session->server, error);
}

static bool is_device_or_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* A snapshot that fails is no reason to give up: the disk may have room again by the end. */
static void take_snapshot(struct session *session)
{
    struct error ignored;
    if (session->server.image_count && !is_device_or_pipe(session->result->profile_path))
        store(session, true, &ignored);
}

static int serve_until_end(struct session *session, struct error *error)
{
    const struct supervise_options *options = session->options;
    const struct analyses *analyses = &session->server.analyses;
    double next_sweep = 0, next_snapshot = session->start_time + options->snapshot_seconds;
    for (;;) {
        int outcome =
            server_serve(&session->server, session->relay.ended_fd, SWEEP_MILLISECONDS, error);
        if (outcome)
            return outcome < 0 ? -1 : 0;
        if (seconds_now() < next_sweep)
            continue;
        if (server_sweep(&session->server, error))
            return -1;
        if (options->show_progress && analyses->are_chosen)
            options->show_progress(options->progress_context, analyses->setup.instructions,
                                   analyses->setup.budget.used);
        if (seconds_now() >= next_snapshot) {
            take_snapshot(session);
            next_snapshot = seconds_now() + options->snapshot_seconds;
        }
        next_sweep = seconds_now() + SWEEP_MILLISECONDS * 1e-3;
    }
}

static int serve_stragglers(struct server *server, struct error *error)
{
    double deadline = seconds_now() + STRAGGLER_SECONDS;
    while (server_sweep(server, error) == 0) {
        if (!server_expects_request(server) || seconds_now() > deadline)
            return 0;
        if (server_serve(server, -1, 1, error) < 0)
            break;
    }
    return -1;
}

static bool may_name_descriptor(const char *path)
{
    return path && (strncmp(path, "/dev/", 5) == 0 || strncmp(path, "/proc/", 6) == 0);
}

/* A reader sees the end of a pipe only when every writer has closed it, so the supervisor lets go
 * of what it inherited, unless the profile or the trace is to go there. */
static void close_inherited(const struct session *session)
{
    int listener = session->server.listener;
    if (may_name_descriptor(session->result->profile_path) ||
        may_name_descriptor(session->options->save_trace_path))
        return;
    for (int fd = STDERR_FILENO + 1; fd < listener; fd++)
        close(fd);
    descriptors_close_from(listener > STDERR_FILENO ? listener + 1 : STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO && null >= 0; fd++)
        if (fd != listener)
            dup2(null, fd);
}

static void raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Now that the program has inherited all it should, the process is the supervisor's own. */
static void settle_in(const struct session *session)
{
    close_inherited(session);
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_FSIZE);
    setenv("HWLOC_PLUGINS_PATH", "", true); /* they find GPUs and the like, slowly */
    /* Writing a profile frees and takes memory in turns, and fresh pages are dear: 3 ms a run. One
     * arena also spares `ulimit -v` 64 MiB a thread. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
}

/* If serving fails, the program is still left to finish. */
static int watch_program(struct session *session, pid_t program, struct error *error)
{
    settle_in(session);
    int result = relay_start(&session->relay, program, session->options, error);
    begin_describing_host(session);
    const char *trace_path = session->options->save_trace_path;
    if (result == 0 && trace_path)
        result = analyses_open_trace(&session->server.analyses, trace_path, error);
    if (result == 0 &&
        (serve_until_end(session, error) || serve_stragglers(&session->server, error)))
        result = -1;
    server_hang_up(&session->server);
    relay_finish(&session->relay);
    session->result->wait_status = session->relay.wait_status;
    return result;
}

static int run_session(struct session *session, struct error *error)
{
    struct supervise_options *options = session->options;
    struct supervise_result *result = session->result;
    struct history *history = &session->server.harvest.history;
    struct inheritance inheritance = spawn_prepare();
    options->name_output(options->name_context, getpid(), result->profile_path);
    if (server_open(&session->server, &options->scope, options->follows_children, error) ||
        analyses_open(&session->server.analyses, &options->choice, options->save_trace_path,
                      &options->scope, session->server.modules, error) ||
        describe_run(session, error) || profile_check_writable(result->profile_path, error) ||
        (options->save_trace_path && profile_check_writable(options->save_trace_path, error)))
        return -1;

    session->start_time = seconds_now();
    pid_t program =
        spawn_engine(options, &session->server.key, inheritance, &result->exec_errno, error);
    if (program < 0)
        return -1;
    options->name_output(options->name_context, program, result->profile_path);
    if (watch_program(session, program, error)) {
        history_note(history, error->message);
        take_snapshot(session); /* what was counted until then is still worth having */
        return -1;
    }
    if (!session->server.image_count)
        return error_set(error, "the engine ended before it had started the program");

    history_program_ended(history, result->wait_status);
    if (store(session, false, error) || analyses_commit_trace(&session->server.analyses, error))
        return -1;
    return history->stop_reason[0] ? error_set(error, "%s", history->stop_reason) : 0;
}

int supervise(struct supervise_options *options, struct supervise_result *result,
              struct error *error)
{
    struct session session = {.options = options, .result = result};
    *result = (struct supervise_result){0};
    int outcome = run_session(&session, error);
    finish_describing_host(&session);
    server_close(&session.server);
    profile_free(&session.description);
    return outcome;
}
