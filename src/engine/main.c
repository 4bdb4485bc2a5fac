/* sonde-engine: becomes the program that `sonde run` or an exec names, and runs it translated. */
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/cache.h"
#include "engine/engine.h"
#include "engine/loader.h"
#include "engine/notices.h"
#include "engine/record.h"
#include "engine/regions.h"
#include "engine/returns.h"
#include "engine/rings.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "engine/switch.h"

enum { INITIAL_FLAGS = 0x202, USED_STACK_BYTES = 64 * KIB };

static void find_paths(void)
{
    char link[32];
    snprintf(engine.own_path, sizeof engine.own_path, "%s", (const char *)getauxval(AT_EXECFN));
    snprintf(link, sizeof link, "/proc/self/fd/%d", engine.launch.program_fd);
    if (readlink(link, engine.program_path, sizeof engine.program_path - 1) < 0)
        engine_stop("cannot read %s: Sonde needs /proc", link);
}

static void start_stream(struct thread *thread)
{
    rings_open();
    rings_add_thread(thread);
    rings_start_thread(thread);
    thread->stack = loader_stack();
    notices_stack(thread);
    regions_tell_present(thread);
    slices_start(thread);
}

/* Runs on the engine's stack. A program starts on a clean one, without the run's token on it. */
static void start_guest(struct thread *thread)
{
    uint64_t sp = thread->registers[RSP], page = round_down(sp, PAGE);
    memset((void *)page, 0, sp - page);
    sys(SYS_madvise, page - USED_STACK_BYTES, USED_STACK_BYTES, MADV_DONTNEED);
    signals_release(thread);
    switch_dispatch_again();
}

int main(int argc, char **argv)
{
    (void)argc;
    uint64_t *initial_stack = (uint64_t *)argv - 1;
    if (!loader_take_arguments(initial_stack))
        engine_stop("sonde-engine is not a command; `sonde run` starts it");
    find_paths();
    record_open();
    record_header()->state = STATE_OF(0, engine.launch.counting_is_off);
    cpu_init(!engine.launch.avoids_fsgsbase);

    struct thread *thread = thread_create();
    if (!thread)
        engine_stop("the engine ran out of memory");
    thread_adopt(thread);
    record_add_thread(thread);
    record_event(RECORD_THREAD_START, thread, thread->pid, NULL);
    start_stream(thread);

    cache_init();
    returns_init();
    syscalls_init();
    signals_init(thread);
    thread->signals.guest_mask = engine.launch.signal_mask;

    thread->pc = loader_load(initial_stack);
    thread->registers[RSP] = (uint64_t)initial_stack;
    thread->flags = INITIAL_FLAGS;
    fp_reset(&thread->fp);
    switch_stack(thread, start_guest);
}
