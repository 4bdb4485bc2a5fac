/* The entry points. Every executable and library has its own copy of the run time, so that no
 * linker option or RTLD_LOCAL can come between them. One copy leads, and does the work for all.
 *
 * An ELF note points to each copy, so a copy can find the others among the loaded modules. It
 * follows the leader that one of them has, or else the executable's copy, or else leads itself. A
 * library whose copy leads stays loaded. */
#include <dlfcn.h>
#include <link.h>
#include <sched.h>

#include "ir/runtime/runtime.h"

#define ENTRY __attribute__((visibility("hidden")))
#define OVERRIDABLE_ENTRY __attribute__((weak, visibility("hidden")))

/* A static program has no need of it. */
#pragma weak dlopen

ENTRY __thread struct sonde_ir_thread sonde_ir_thread;

/* The same in every version. */
struct copy {
    const struct services *leader;
    const struct services *(*services)(void);
};

ENTRY struct copy sonde_ir_copy = {NULL, services_of_this_copy};

struct copy_note {
    ElfW(Nhdr) header;
    char name[8];
    int32_t distance; /* from here to the copy */
};

__asm__(".pushsection .note.sonde, \"a\", %note\n"
        ".balign 4\n"
        ".4byte 6, 4, 1\n"
        ".asciz \"Sonde\"\n"
        ".balign 4\n"
        ".4byte sonde_ir_copy - .\n"
        ".popsection");

struct election {
    const struct services *leader;
    struct copy *of_executable;
};

/* Calls nothing, since even strcmp may be instrumented. */
static struct copy *copy_in_notes(const char *at, const char *end)
{
    while (end - at >= (ptrdiff_t)sizeof(struct copy_note)) {
        const struct copy_note *note = (const void *)at;
        size_t same = 0;
        while (same < sizeof "Sonde" && note->name[same] == "Sonde"[same])
            same++;
        if (note->header.n_namesz == sizeof "Sonde" && same == sizeof "Sonde")
            return (struct copy *)((uintptr_t)&note->distance + note->distance);
        at += sizeof note->header + ((note->header.n_namesz + 3UL) & ~3UL) +
              ((note->header.n_descsz + 3UL) & ~3UL);
    }
    return NULL;
}

static int ask_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct election *election = context;
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum && !election->leader; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const char *notes = (const char *)(module->dlpi_addr + segment->p_vaddr);
        struct copy *copy =
            segment->p_type == PT_NOTE ? copy_in_notes(notes, notes + segment->p_memsz) : NULL;
        if (copy)
            election->leader = __atomic_load_n(&copy->leader, __ATOMIC_ACQUIRE);
        if (copy && !module->dlpi_name[0])
            election->of_executable = copy;
    }
    return election->leader != NULL;
}

static void stay_loaded(void)
{
    const char *path = module_holding(&sonde_ir_copy).path;
    if (dlopen && *path)
        dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static const struct services *elect(void)
{
    int saved_errno = errno;
    struct election election = {0};
    dl_iterate_phdr(ask_module, &election);
    struct copy *first = election.of_executable ? election.of_executable : &sonde_ir_copy;
    const struct services *services = election.leader ? election.leader : first->services();
    if (services->version != SERVICES_VERSION) {
        say("%s was linked by another version of Sonde than the rest of the program; link it again",
            module_holding(&sonde_ir_copy).path);
        exit_quietly(IR_FAILED);
    }
    __atomic_store_n(&sonde_ir_copy.leader, services, __ATOMIC_RELEASE);
    if (services == services_of_this_copy())
        stay_loaded();
    errno = saved_errno;
    return services;
}

static const struct services *leader(void)
{
    const struct services *services = __atomic_load_n(&sonde_ir_copy.leader, __ATOMIC_ACQUIRE);
    return services ? services : elect();
}

ENTRY void sonde_ir_enter(struct sonde_ir_unit *unit)
{
    leader()->enter(&sonde_ir_thread, unit, bf_categorize_counters != NULL);
}

ENTRY void sonde_ir_make_room(void)
{
    leader()->make_room(&sonde_ir_thread);
}

ENTRY void sonde_ir_notice(struct sonde_ir_unit *unit, uint32_t object, uint64_t address,
                           uint64_t bytes, uint64_t old, uint64_t old_bytes)
{
    leader()->notice(&(struct message_ir_object){unit->spare[UNIT_NUMBER], object, address, bytes,
                                                 old, old_bytes});
}

ENTRY void sonde_ir_poll(void)
{
    leader()->poll(bf_categorize_counters);
}

/* A marker that is not taken here may be for the engine. */
ENTRY int sonde_ir_prctl(int option, unsigned long request, unsigned long name,
                         unsigned long length, unsigned long range)
{
    if (option != MARKER_PRCTL)
        return (int)syscall(SYS_prctl, (long)option, request, name, length, range);
    if (leader()->marker(request, (const char *)name, length, (const uint64_t *)range))
        return 0;
    int saved_errno = errno;
    long result = syscall(SYS_prctl, (long)option, request, name, length, range);
    errno = saved_errno;
    return (int)result;
}

ENTRY void sonde_ir_exiting(int status)
{
    leader()->exits(status);
}

ENTRY void sonde_ir_exec_begins(const char *path)
{
    (void)path;
    leader()->execs(false);
}

ENTRY void sonde_ir_exec_failed(void)
{
    leader()->execs(true);
}

/* These two may be called before thread-local storage exists, so they elect nobody. */
ENTRY int sonde_ir_fork_begins(long number, uint64_t argument)
{
    return sonde_ir_copy.leader && sonde_ir_copy.leader->fork_begins(number, argument);
}

ENTRY void sonde_ir_fork_ends(int has_begun)
{
    if (sonde_ir_copy.leader)
        sonde_ir_copy.leader->fork_ends(has_begun);
}

struct cloned_call {
    int (*function)(void *argument);
    void *argument;
};

static int run_cloned(void *context)
{
    const struct cloned_call *call = context;
    sonde_ir_fork_ends(true);
    int status = call->function(call->argument);
    sonde_ir_exiting(status);
    return status;
}

/* __clone is glibc's other name for clone, which the program may use for something else. */
__typeof__(clone) __clone;

ENTRY int sonde_ir_clone(int (*function)(void *), void *stack, int flags, void *argument,
                         int *parent_tid, void *storage, int *child_tid)
{
    struct cloned_call call = {function, argument};
    if (!function || !sonde_ir_fork_begins(SONDE_IR_CLONE, (unsigned)flags))
        return __clone(function, stack, flags, argument, parent_tid, storage, child_tid);
    int result = __clone(run_cloned, stack, flags, &call, parent_tid, storage, child_tid);
    sonde_ir_fork_ends(true);
    return result;
}

ENTRY int sonde_ir_divert(const void *return_address, sonde_ir_handler *traced, int number,
                          void *information, void *context)
{
    return leader()->divert(return_address, traced, number, information, context);
}

ENTRY void sonde_ir_spoilt(void)
{
    leader()->spoilt();
}

ENTRY int sonde_ir_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    sonde_ir_handler *former = NULL;
    struct sigaction shielded;
    sonde_ir_handler *handler =
        leader()->shield(number, action ? action->sa_handler : SIG_DFL, &former);
    if (action) {
        shielded = *action;
        shielded.sa_handler = handler;
    }
    int result = sigaction(number, action ? &shielded : NULL, old);
    if (result == 0 && old && old->sa_handler == leader()->shielded)
        old->sa_handler = former;
    return result;
}

static sonde_ir_handler *install_with(sonde_ir_handler *(*install)(int, sonde_ir_handler *),
                                      int number, sonde_ir_handler *handler)
{
    sonde_ir_handler *former = NULL;
    sonde_ir_handler *old = install(number, leader()->shield(number, handler, &former));
    return old == leader()->shielded ? former : old;
}

/* ssignal is glibc's other name for signal, which the program may use for something else. */
ENTRY sonde_ir_handler *sonde_ir_signal(int number, sonde_ir_handler *handler)
{
    return install_with(ssignal, number, handler);
}

ENTRY sonde_ir_handler *sonde_ir_sysv_signal(int number, sonde_ir_handler *handler)
{
    return install_with(__sysv_signal, number, handler);
}

OVERRIDABLE_ENTRY void bf_enable_counting(int is_on)
{
    sonde_ir_prctl(MARKER_PRCTL, is_on ? MARKER_COUNTING_ON : MARKER_COUNTING_OFF, 0, 0, 0);
}

OVERRIDABLE_ENTRY void bf_tag_data_region(void *address, const char *tag)
{
    const uint64_t range[] = {(uintptr_t)address, 0};
    sonde_ir_prctl(MARKER_PRCTL, MARKER_TAG, (uintptr_t)(tag ? tag : ""), SIZE_MAX,
                   (uintptr_t)range);
}
