#include "supervise/session.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/newer_linux.h"
#include "profile/writer.h"
#include "supervise/host.h"
#include "supervise/store.h"
#include "supervise/witness.h"

enum { SWEEP_MILLISECONDS = 100, KEPT_HEAP_BYTES = 8 << 20, WARM_HEAP_BYTES = 6 << 20 };
/* How long a child in the middle of a fork or exec is waited for, once the program has ended. */
#define STRAGGLER_SECONDS 0.2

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

void session_begin_describing_host(struct session *session)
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
    run->wall_seconds = (is_snapshot ? seconds_now() : session->end_time) - session->start_time;
    return store_profile(session->result->profile_path, run, &session->server, error);
}

static bool is_device_or_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

int session_store(struct session *session, struct error *error)
{
    return store(session, false, error);
}

void session_take_snapshot(struct session *session)
{
    struct error ignored;
    if (session->server.image_count && !is_device_or_pipe(session->result->profile_path))
        store(session, true, &ignored);
}

int session_serve(struct session *session, int wake_fd, struct error *error)
{
    const struct supervise_options *options = session->options;
    const struct analyses *analyses = &session->server.analyses;
    int outcome = server_serve(&session->server, wake_fd, SWEEP_MILLISECONDS, error);
    if (outcome || seconds_now() < session->next_sweep)
        return outcome;
    if (server_sweep(&session->server, error))
        return -1;
    if (options->show_progress && analyses->are_chosen)
        options->show_progress(options->progress_context, analyses->setup.instructions,
                               analyses->setup.budget.used);
    if (seconds_now() >= session->next_snapshot) {
        session_take_snapshot(session);
        session->next_snapshot = seconds_now() + options->snapshot_seconds;
    }
    session->next_sweep = seconds_now() + SWEEP_MILLISECONDS * 1e-3;
    return 0;
}

int session_serve_stragglers(struct session *session, struct error *error)
{
    struct server *server = &session->server;
    double deadline = seconds_now() + STRAGGLER_SECONDS;
    while (server_sweep(server, error) == 0) {
        if (!server_expects_request(server) || seconds_now() > deadline)
            return 0;
        if (server_serve(server, -1, 1, error) < 0)
            break;
    }
    return -1;
}

bool session_may_name_descriptor(const char *path_or_null)
{
    return path_or_null &&
           (strncmp(path_or_null, "/dev/", 5) == 0 || strncmp(path_or_null, "/proc/", 6) == 0);
}

static void raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void session_settle_in(void)
{
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_FSIZE);
    setenv("HWLOC_PLUGINS_PATH", "", true); /* they find GPUs and the like, slowly */
    /* Writing a profile frees and takes memory in turns, and fresh pages are dear: 3 ms a run. One
     * arena also spares `ulimit -v` 64 MiB a thread. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
}

int session_open(struct session *session, uint64_t name, struct error *error)
{
    struct supervise_options *options = session->options;
    if (server_open(&session->server, &options->scope, options->follows_children, name, error) ||
        analyses_open(&session->server.analyses, &options->choice, options->save_trace_path,
                      &options->scope, session->server.modules, error) ||
        describe_run(session, error) ||
        profile_check_writable(session->result->profile_path, error) ||
        (options->save_trace_path && profile_check_writable(options->save_trace_path, error)))
        return -1;
    session->start_time = seconds_now();
    session->next_snapshot = session->start_time + options->snapshot_seconds;
    return 0;
}

void session_close(struct session *session)
{
    finish_describing_host(session);
    server_close(&session->server);
    profile_free(&session->description);
}
