/* Follows an exec by executing the engine again, with the new program as its guest
 * (stream/launch.h). Whatever the engine cannot run goes to the kernel as it is, which then either
 * runs it natively or gives the guest the true error. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/proc_self.h"
#include "engine/record.h"
#include "engine/signals.h"
#include "engine/supervisor.h"
#include "stream/program.h"

enum { MAX_STRING_BYTES = 128 * KIB, SCRATCH_STEP = 64 * KIB };

struct exec_call {
    char path[PATH_MAX + 32]; /* as the kernel would name it to the new program */
    uint64_t argv, envp;
    bool is_own_program; /* /proc/self/exe, which the kernel takes for the engine */
    bool hides_script;   /* behind a descriptor that the exec closes */
};

/* The new arguments are built in the thread's slot, where the parent of a vfork can free them. */
struct scratch {
    struct thread *thread;
    size_t used;
    long error;
};

static void *take(struct scratch *scratch, size_t bytes)
{
    struct thread *thread = scratch->thread;
    size_t end = scratch->used + bytes, mapped = round_up(end, SCRATCH_STEP);
    if (end > thread->scratch_bytes) {
        if (mapped > SLOT_MAX_SCRATCH_BYTES ||
            !zone_try_map(thread_part(thread, SLOT_SCRATCH + thread->scratch_bytes),
                          mapped - thread->scratch_bytes)) {
            scratch->error = mapped > SLOT_MAX_SCRATCH_BYTES ? -E2BIG : -ENOMEM;
            return NULL;
        }
        thread->scratch_bytes = mapped;
    }
    scratch->used = end;
    return thread_part(thread, SLOT_SCRATCH + end - bytes);
}

static char *copy_string(struct scratch *scratch, const char *string)
{
    long length = scratch->error ? 0 : guest_string_length((uint64_t)string, MAX_STRING_BYTES);
    if (length < 0 || length == MAX_STRING_BYTES)
        scratch->error = length < 0 ? length : -E2BIG;
    char *copy = scratch->error ? NULL : take(scratch, length + 1);
    if (copy)
        *(char *)mempcpy(copy, string, length) = '\0';
    return copy;
}

static size_t count_strings(struct scratch *scratch, uint64_t vector)
{
    for (size_t count = 0; vector; count++) {
        uint64_t at = vector + count * sizeof(char *);
        if ((count == 0 || at % PAGE < sizeof(char *) || at % sizeof(char *)) &&
            !guest_can_read(at, sizeof(char *))) {
            scratch->error = -EFAULT;
            break;
        }
        if (!*(char *const *)at)
            return count;
    }
    return 0;
}

/* Returns the engine's argv, with its envp in `*environment`. */
static char **build_vectors(struct scratch *scratch, const struct exec_call *call,
                            const struct program *program, const struct launch *launch,
                            char ***environment)
{
    size_t argc = count_strings(scratch, call->argv), envc = count_strings(scratch, call->envp);
    size_t slots = program->word_count + argc + 1 + envc + LAUNCH_HIDDEN_ARGUMENTS + 1;
    char **arguments = take(scratch, slots * sizeof(char *)), **at = arguments;
    char *hidden = take(scratch, LAUNCH_TEXT_BYTES);
    if (!arguments || !hidden)
        return NULL;
    for (int i = 0; i < program->word_count; i++)
        *at++ = copy_string(scratch, program->words[i]);
    for (size_t i = program->word_count > 0; i < argc; i++)
        *at++ = ((char *const *)call->argv)[i];
    *at++ = NULL;

    *environment = at;
    for (size_t i = 0; i < envc; i++)
        *at++ = copy_string(scratch, ((char *const *)call->envp)[i]);
    launch_encode(launch, *at++ = hidden);
    *at++ = copy_string(scratch, call->path);
    *at = NULL;
    for (at = *environment; *at; at++)
        launch_toggle_disguise(*at);
    return arguments;
}

/* Called with the engine lock, which a successful exec must not leave behind in a parent. */
static long execute_engine(struct thread *thread, const struct exec_call *call,
                           const struct program *program)
{
    struct launch launch = engine.launch;
    launch.program_fd = program->fd;
    launch.parent_image = record_image();
    launch.signal_mask = thread->signals.guest_mask;
    launch.counting_is_off = STATE_IS_OFF(record_header()->state);
    launch.ignores_sigtrap = thread->signals.actions[SIGTRAP - 1].handler == HANDLER_IGNORE;

    struct scratch scratch = {.thread = thread};
    char **environment = NULL;
    char **arguments = build_vectors(&scratch, call, program, &launch, &environment);
    if (!scratch.error) {
        record_event(RECORD_EXEC, thread, 0, call->path);
        engine_unlock();
        scratch.error = sys(SYS_execve, engine.own_path, arguments, environment);
        engine_lock();
        record_event(RECORD_EXEC_FAILED, thread, 0, NULL);
    }
    close(launch.program_fd);
    return scratch.error;
}

/* False if the call is malformed, which the kernel will say. */
static bool read_call(const struct thread *thread, struct exec_call *call)
{
    int shift = syscall_number(thread) == SYS_execveat;
    int directory = shift ? (int)syscall_argument(thread, 0) : AT_FDCWD;
    int flags = shift ? (int)syscall_argument(thread, 4) : 0;
    const char *path = (const char *)syscall_argument(thread, shift);
    long length = guest_string_length((uint64_t)path, PATH_MAX);
    if (length < 0 || length == PATH_MAX || flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) ||
        (length == 0 && !(flags & AT_EMPTY_PATH)))
        return false;
    struct stat status = {0};
    if (flags & AT_SYMLINK_NOFOLLOW &&
        (sys(SYS_newfstatat, directory, path, &status, flags) || S_ISLNK(status.st_mode)))
        return false;

    call->argv = syscall_argument(thread, shift + 1);
    call->envp = syscall_argument(thread, shift + 2);
    call->is_own_program = proc_self_is_exe(directory, (uint64_t)path);
    call->hides_script = false;
    if (path[0] == '/' || directory == AT_FDCWD) {
        memcpy(call->path, path, length + 1);
    } else {
        snprintf(call->path, sizeof call->path, "/dev/fd/%d%s%s", directory, length ? "/" : "",
                 path);
        call->hides_script = sys(SYS_fcntl, directory, F_GETFD) & FD_CLOEXEC;
    }
    return true;
}

/* Opens the program if the exec can be followed. If not, `*reason` says why, or is empty if there
 * is nothing to tell the user. */
static bool can_follow(const struct thread *thread, const struct exec_call *call,
                       struct program *program, const char **reason)
{
    *reason = "";
    if (!engine.launch.follows_children || record_image() == NO_IMAGE)
        return false;
    if (!program_open(call->is_own_program ? proc_self_program() : call->path, program)) {
        *reason = program->problem ? program->problem : sys_error_text(program->cause);
        return false;
    }
    if (thread->is_traced)
        *reason = "a debugger traces it";
    else if (access(engine.own_path, X_OK) != 0 || !supervisor_is_reachable())
        *reason = "Sonde cannot be reached from its root directory or namespace";
    else if (!call->hides_script || !program->word_count)
        return true;
    close(program->fd);
    return false;
}

static void announce_unfollowed(struct thread *thread, const char *path, const char *reason)
{
    char note[PATH_MAX + 256] = "";
    if (*reason)
        snprintf(note, sizeof note, "%s ran without being counted: %s", path, reason);
    record_event(RECORD_EXEC_UNFOLLOWED, thread, 0, note);
    thread->exec_is_pending = true;
}

enum syscall_outcome handle_exec(struct thread *thread)
{
    static struct program program;
    struct exec_call call;
    if (!read_call(thread, &call))
        return SYSCALL_PASS;
    if (!signals_hold(thread))
        return SYSCALL_INTERRUPTED;

    engine_lock();
    const char *reason;
    bool is_followed = can_follow(thread, &call, &program, &reason);
    long error = is_followed ? execute_engine(thread, &call, &program) : 0;
    if (!is_followed)
        announce_unfollowed(thread, call.path, reason);
    engine_unlock();
    signals_release(thread);

    if (is_followed)
        return syscall_returns(thread, error);
    if (thread->pending_count)
        return SYSCALL_INTERRUPTED;
    if (call.is_own_program)
        return syscall_returns(thread, sys(SYS_execve, proc_self_program(), call.argv, call.envp));
    return SYSCALL_PASS;
}

void syscalls_note_failed_exec(struct thread *thread)
{
    thread->exec_is_pending = false;
    engine_lock();
    record_event(RECORD_EXEC_FAILED, thread, 0, NULL);
    engine_unlock();
}
