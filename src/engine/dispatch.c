/* The engine's main loop, as seen from one thread: why did it leave the cache, and where does it
 * go back in? switch.S calls this each time. */
#include "engine/dispatch.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "engine/engine.h"
#include "engine/hooks.h"
#include "engine/indirect.h"
#include "engine/mappings.h"
#include "engine/record.h"
#include "engine/regions.h"
#include "engine/returns.h"
#include "engine/rings.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "engine/switch.h"
#include "engine/syscalls.h"
#include "engine/translate.h"

enum { TRAP_INVALID_OPCODE = 6, TRAP_PROTECTION = 13, TRAP_PAGE_FAULT = 14 };
enum { FAULT_PRESENT = 1, FAULT_USER_FETCH = 0x14 };

static bool is_mapped(uint64_t address)
{
    return sys(SYS_msync, round_down(address, PAGE), PAGE, MS_ASYNC) == 0;
}

/* Even with five levels of page tables, the top eight bits must be alike. */
static bool is_canonical(uint64_t address)
{
    return (int64_t)(address << 7) >> 7 == (int64_t)address;
}

/* Raises what the CPU would have, had it tried to run the guest's code itself. */
static void raise_fetch_fault(struct thread *thread, enum scan_result problem, uint64_t address)
{
    static bool has_noted;
    struct pending_signal fault = {.info = {.si_signo = SIGBUS, .si_code = BUS_ADRERR},
                                   .trap_number = TRAP_PAGE_FAULT,
                                   .error_code = FAULT_USER_FETCH,
                                   .fault_address = address};
    if (problem == SCAN_UNDECODABLE) {
        fault = (struct pending_signal){.info = {.si_signo = SIGILL, .si_code = ILL_ILLOPN},
                                        .trap_number = TRAP_INVALID_OPCODE};
        if (!has_noted)
            record_note("%s got SIGILL at 0x%" PRIx64 ": the bytes there are no instruction, "
                        "or one too new for Sonde",
                        engine.program_path, address);
        has_noted = true;
    } else if (!is_canonical(address)) {
        fault = (struct pending_signal){.info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL},
                                        .trap_number = TRAP_PROTECTION};
        address = 0;
    } else if (problem == SCAN_NOT_EXECUTABLE) {
        fault.info.si_signo = SIGSEGV;
        fault.info.si_code = is_mapped(address) ? SEGV_ACCERR : SEGV_MAPERR;
        fault.error_code |= is_mapped(address) ? FAULT_PRESENT : 0;
    }
    fault.info.si_addr = (void *)address;
    signals_raise(thread, &fault);
}

/* Sets the thread's pc to where the exit leads. */
static void take_exit(struct thread *thread, struct exit *exit)
{
    thread->pc = exit->target;
    thread->stage = exit->stage;
    switch (exit->kind) {
    case EXIT_INDIRECT:
        indirect_resolve(thread, exit->site);
        break;
    case EXIT_RETURN:
        returns_resolve(thread, exit);
        break;
    case EXIT_SYSCALL: /* not made: a signal came first, and the call follows its handler */
        points_recover(thread, exit->point);
        break;
    case EXIT_STALE:
        fragment_invalidate(exit->owner);
        break;
    case EXIT_REGION:
        regions_enter_function(thread, hook_at(place_of(exit->target), STAGE_REGION));
        thread->stage = STAGE_ROUTINE;
        break;
    case EXIT_RING:
        slices_check_reader(thread);
        break;
    case EXIT_FUEL:
        slices_refuel(thread);
        break;
    default:
        break;
    }
}

static void choose_fragment(struct thread *thread, struct exit *to_link)
{
    for (;; to_link = NULL) {
        if (thread->pending_count) {
            signals_deliver(thread);
            continue;
        }
        enum scan_result problem;
        uint64_t fault_address;
        struct fragment *fragment =
            translation_of(thread->pc, thread->stage, &problem, &fault_address);
        if (fragment) {
            if (to_link)
                exit_link(to_link, fragment);
            thread->resume_at = fragment->code;
            return;
        }
        raise_fetch_fault(thread, problem, fault_address);
    }
}

/* True if the thread can go back with no more ado. Otherwise `*exit` is what is left to take. */
static bool handle_syscall(struct thread *thread, struct exit **exit)
{
    thread->pc = (*exit)->target;
    thread->stage = STAGE_REGION;
    switch (syscalls_handle(thread)) {
    case SYSCALL_PASS:
        /* The exit stays set, since a signal may still come before the call. */
        thread->resume_at = syscall_gate_pass;
        return true;
    case SYSCALL_DONE:
        thread->exit = 0;
        thread->resume_at = thread->after_syscall;
        return true;
    case SYSCALL_JUMPED:
        rings_commit_call(thread);
        *exit = NULL;
        return false;
    case SYSCALL_INTERRUPTED:
        break;
    }
    return false;
}

void dispatch(struct thread *thread)
{
    const struct point *point = thread->interrupted_at;
    struct exit *exit = thread->exit && !point ? exit_numbered(thread->exit) : NULL;
    if (thread->exec_is_pending)
        syscalls_note_failed_exec(thread);
    if (exit && exit->kind == EXIT_SYSCALL && !thread->pending_count &&
        handle_syscall(thread, &exit))
        return;

    if (exit && exit->kind == EXIT_RING)
        rings_make_room(thread);
    thread->exit = 0;
    thread->interrupted_at = NULL;
    engine_lock();
    if (point)
        points_recover(thread, point);
    else if (exit)
        take_exit(thread, exit);
    choose_fragment(thread,
                    exit && (exit->kind == EXIT_LINK || exit->kind == EXIT_LOOP) ? exit : NULL);
    engine_unlock();
}
