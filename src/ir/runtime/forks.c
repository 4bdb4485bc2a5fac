/* Children that the C library's fork handlers do not see: those of _Fork, clone and the bare system
 * calls. Until such a child has memory of its own, it writes to its parent's counters and ring.
 *
 * Where instrumented code makes the child, the handlers' work is done around the call. Any other
 * child is found out at its first visit, by a page that the kernel wipes in every copy of the
 * process, and a note says so. */
#include <pthread.h>
#include <sched.h>

#include "ir/runtime/runtime.h"

static struct visit forking_visit;
static bool is_forking;
static volatile bool *is_original;

bool forks_is_new_child(void)
{
    return is_original && !*is_original;
}

static bool begin_fork(void)
{
    struct visit visit;
    if (!runtime.has_started || !visit_begin(&visit))
        return false;
    forking_visit = visit;
    return is_forking = true;
}

static void before_fork(void)
{
    begin_fork();
}

static void after_fork(void)
{
    struct visit visit = forking_visit;
    if (!is_forking)
        return;
    is_forking = false;
    visit.saved_errno = errno;
    visit_end(&visit);
}

static void become_child(void)
{
    struct request *request = supervisor_request(REQUEST_SEGMENT_AFTER_FORK);
    int saved_errno = errno;
    *is_original = true;
    request->parent_pid = runtime.pid;
    request->inherited_counters = runtime.counter_limit;
    request->inherited_regions = regions_count();
    runtime.pid = (int32_t)syscall(SYS_getpid);
    segment_open(runtime.image != NO_IMAGE && runtime.welcome.follows_children ? request : NULL);
    stream_open();
    threads_start_afresh();
    errno = saved_errno;
}

static void after_fork_in_child(void)
{
    become_child();
    after_fork();
}

void forks_watch(void)
{
    is_original = memory_map(NULL, GRAIN, -1, 0);
    *is_original = true;
    syscall(SYS_madvise, is_original, (long)GRAIN, (long)MADV_WIPEONFORK);
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void forks_adopt_late(void)
{
    is_forking = false;
    become_child();
    if (!own.expects_child)
        segment_note("code that is not instrumented made a child with _Fork or a bare system call. "
                     "What the child ran at first is counted as its parent's, and counts and "
                     "analyses of both may be wrong");
}

static bool copies_memory(uint64_t flags)
{
    static bool has_warned;
    struct visit visit;
    bool shares_counters = flags & CLONE_VM && !(flags & (CLONE_VFORK | CLONE_SETTLS));
    if (shares_counters && runtime.has_started && !has_warned && visit_begin(&visit)) {
        has_warned = true;
        segment_note("a child of clone shares its parent's memory and thread-local storage. If it "
                     "runs instrumented code, that is counted as its parent's, and counts and "
                     "analyses may be wrong");
        visit_end(&visit);
    }
    return !(flags & CLONE_VM);
}

/* The flags of clone3 are the first member of its argument. */
bool forks_begin(long number, uint64_t argument)
{
    enum { CLONE3 = 435 };
#ifdef SYS_fork
    if (number == SYS_fork)
        return begin_fork();
#endif
    if (number == CLONE3 && argument)
        return copies_memory(*(const uint64_t *)argument) && begin_fork();
    if (number == SYS_clone || number == SONDE_IR_CLONE)
        return copies_memory(argument) && begin_fork();
    return false;
}

void forks_end(bool has_begun)
{
    struct visit visit;
    if (has_begun && (forks_is_new_child() || syscall(SYS_getpid) != runtime.pid)) {
        after_fork_in_child();
    } else if (has_begun) {
        after_fork();
    } else if (forks_is_new_child()) {
        own.expects_child = true;
        if (visit_begin(&visit))
            visit_end(&visit);
        own.expects_child = false;
    }
}
