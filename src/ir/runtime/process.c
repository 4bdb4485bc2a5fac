/* The life of a process: its start, execs and end.
 *
 * All work is done during a visit. That holds the one lock, blocks signals and cancellation, and
 * keeps errno. It also hides the thread's counters, in case the program has an instrumented memcpy
 * or the like: that then finds itself not ready, and is lent scratch memory. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "ir/runtime/runtime.h"

/* Unlike at_quick_exit, this passes on the status. */
int __cxa_at_quick_exit(void (*function)(void *unused, int status), void *library);

static pthread_mutex_t visitor_lock = PTHREAD_MUTEX_INITIALIZER;

bool visit_begin(struct visit *visit)
{
    const uint64_t all = UINT64_MAX;
    if (own.is_visiting)
        return false;
    visit->saved_errno = errno;
    syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &all, &visit->signal_mask, sizeof all);
    own.is_visiting = true;
    visit->view = sonde_ir_thread;
    sonde_ir_thread = (struct sonde_ir_thread){0};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancel_state);
    bool is_new_child = forks_is_new_child();
    if (is_new_child) /* whoever held the lock was left behind */
        pthread_mutex_init(&visitor_lock, NULL);
    pthread_mutex_lock(&visitor_lock);
    if (is_new_child)
        forks_adopt_late();
    return true;
}

void visit_end(const struct visit *visit)
{
    services_take_back_loans();
    pthread_mutex_unlock(&visitor_lock);
    sonde_ir_thread = visit->view;
    own.is_visiting = false;
    syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &visit->signal_mask, NULL, sizeof(uint64_t));
    pthread_setcancelstate(visit->cancel_state, NULL);
    errno = visit->saved_errno;
}

void visit_pause(void)
{
    pthread_mutex_unlock(&visitor_lock);
}

void visit_go_on(void)
{
    pthread_mutex_lock(&visitor_lock);
}

void say(const char *format, ...)
{
    static char line[PATH_MAX] = "sonde: ";
    const size_t start = sizeof "sonde: " - 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    write_all(STDERR_FILENO, line, length + 1);
}

static _Noreturn void exit_for_failure(void)
{
    exit_quietly(runtime.welcome.is_byfl ? IR_FAILED_IN_BYFL_MODE : IR_FAILED);
}

_Noreturn void give_up(const char *message)
{
    say("%s", message);
    if (segment_has_room_for_last_words())
        segment_event(RECORD_STOPPED, NULL, 0, message);
    exit_for_failure();
}

/* What the program has printed comes before the summary. exit() takes no locks for that either. */
static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    fflush_unlocked(stdout);
    fflush_unlocked(stderr);
    process_exits(status);
}

static void after_quick_exit_handlers(void *unused, int status)
{
    (void)unused;
    process_exits(status);
}

/* Destructors are run by an exit handler, so one that is added now runs when all of them have. */
__attribute__((destructor)) static void await_last_destructor(void)
{
    struct visit visit;
    if (!runtime.has_started || !visit_begin(&visit))
        return;
    on_exit(after_exit_handlers, NULL);
    visit_end(&visit);
}

static bool is_to_be_counted(void)
{
    bool is_under_engine =
        syscall(SYS_prctl, (long)MARKER_PRCTL, (long)MARKER_INSTRUMENTED, NULL, 0L, 0L) == 0;
    if (is_under_engine || getenv(IR_SUPERVISOR_MARK))
        return false;
    if (getauxval(AT_SECURE))
        say("a program with raised privileges is not counted");
    return !getauxval(AT_SECURE);
}

void process_start(const struct sonde_ir_unit *first)
{
    runtime.has_started = true;
    runtime.pid = (int32_t)syscall(SYS_getpid);
    runtime.counter_limit = NO_COUNTER + 1;
    if (is_to_be_counted())
        supervisor_start(first);
    bool is_counted = runtime.welcome.verdict == IR_RUNS_COUNTED;
    struct request *request = supervisor_request(REQUEST_SEGMENT_AFTER_EXEC);
    request->parent_image = runtime.welcome.parent_image;
    request->parent_pid = runtime.welcome.parent_pid;
    runtime.state = STATE_OF(0, runtime.welcome.starts_with_counting_off);
    segment_open(is_counted ? request : NULL);
    if (is_counted && runtime.image == NO_IMAGE)
        say("cannot reach the supervisor; nothing is counted");
    stream_open();
    thread_present();
    regions_tell_present();
    forks_watch();
    __cxa_at_quick_exit(after_quick_exit_handlers, NULL);
}

/* Once the segment is left, the supervisor can tell whether a new child still has it. */
static void await_profile(int status)
{
    static struct ir_answer answer;
    segment_open(NULL);
    threads_leave_segment();
    struct request *request = supervisor_request(REQUEST_FINISH);
    request->value = status;
    bool gives_output =
        runtime.welcome.is_byfl && syscall(SYS_fcntl, (long)STDOUT_FILENO, (long)F_GETFD) >= 0;
    if (!supervisor_ask(request, gives_output ? STDOUT_FILENO : -1, &answer, sizeof answer, NULL)) {
        say("the supervisor is gone or out of reach, so the profile may be missing or incomplete");
    } else if (answer.is_failure) {
        say("%s", answer.message);
        exit_for_failure();
    }
}

/* The child of a vfork shares this memory, but is not the process that is counted. */
static bool is_counted_process(void)
{
    return runtime.has_started && runtime.image != NO_IMAGE && syscall(SYS_getpid) == runtime.pid;
}

static void end_process(int status)
{
    ring_give_turns(own.thread);
    segment_event(RECORD_EXIT, NULL, status, "");
    if (runtime.pid == runtime.welcome.root_pid)
        await_profile(status);
}

void process_exits(int status)
{
    struct visit visit;
    if (!visit_begin(&visit))
        return;
    if (is_counted_process())
        end_process(status & 0xff);
    visit_end(&visit);
}

void process_stop_after_slice(void)
{
    if (!is_counted_process())
        return;
    segment_note("%s was stopped after its slice, and counts as having exited with 0",
                 program_invocation_name);
    end_process(0);
    exit_quietly(0);
}

/* The new program is counted only if it is instrumented too, and then it says so itself. */
void process_execs(bool has_failed)
{
    struct visit visit;
    if (!visit_begin(&visit))
        return;
    if (is_counted_process())
        segment_event(has_failed ? RECORD_EXEC_FAILED : RECORD_EXEC_UNFOLLOWED, NULL, 0, "");
    visit_end(&visit);
}
