/*
 * A kernel is timed for some trips round its loop and for half as many. The difference is free of
 * the cost of entering and leaving. A chain of additions, timed in between, converts it to cycles.
 */
#include "throughput/measure/child.h"

#include "throughput/model/host.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FEWEST_TRIPS = 4, MOST_TRIPS = 1024, TRIAL_STEPS = 8000 };

int timing_check_host(const struct uarch *uarch, struct error *error)
{
    struct host_model host;
    if (!host_model_detect(&host) || uarch_entry_named(host.name)->isa != uarch->isa)
        return error_set(error, "the code is for another instruction set than this machine's");
    if (uarch->isa != UARCH_X86)
        return error_set(error, "only x86-64 code can be timed");
    if (uarch_entry_named(uarch->name) != uarch_entry_named(host.name))
        return error_set(error, "the model is %s, but this machine is %s", uarch->name, host.name);
    return 0;
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

struct timing timing_from_rounds(const struct timing_round rounds[TIMING_ROUNDS],
                                 double chain_cycles, double more_iterations)
{
    enum { QUARTER = TIMING_ROUNDS / 4 };
    double cycles[TIMING_ROUNDS];
    for (size_t at = 0; at < TIMING_ROUNDS; at++)
        cycles[at] = (rounds[at].longer - rounds[at].shorter) / more_iterations * chain_cycles /
                     rounds[at].chain;
    qsort(cycles, TIMING_ROUNDS, sizeof *cycles, compare_doubles);
    double median = cycles[TIMING_ROUNDS / 2];
    return (struct timing){.cycles = median,
                           .spread =
                               (cycles[TIMING_ROUNDS - 1 - QUARTER] - cycles[QUARTER]) / median};
}

static int explain_signal(int signal, struct error *error)
{
    if (signal == SIGALRM)
        return error_set(error, "it ran for more than %d seconds", TIMING_SECONDS);
    if (signal == SIGILL)
        return error_set(error, "this machine lacks one of its instructions");
    return error_set(error, "it crashed: %s",
                     signal == SIGFPE ? "a division overflowed or was by zero" : strsignal(signal));
}

static int run_child(struct child_job *job, struct child_job request, struct error *error)
{
    int status = 0;
    *job = request;
    pid_t child = fork();
    if (child < 0)
        return error_system(error, errno, "cannot start a process");
    if (child == 0)
        child_run(job);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        job->end = END_TOO_SLOW;
    if (WIFSIGNALED(status))
        return explain_signal(WTERMSIG(status), error);
    if (job->end == END_NONE || job->end == END_NO_MEMORY)
        return error_set(error, "this system cannot run generated code one step at a time");
    if (job->whole_trips >= (job->is_timed ? job->trips : FEWEST_TRIPS))
        return 0;
    return error_set(error, "the accesses of instruction %u do not stay in %s",
                     job->last_instruction + 1,
                     job->end == END_STRAYED ? "a scratch buffer" : "the L1 cache");
}

static uint32_t most_trips(const struct rig *rig)
{
    size_t trips = TRIAL_STEPS / (rig->body.count * rig->copies + 1);
    return trips < FEWEST_TRIPS ? FEWEST_TRIPS : trips > MOST_TRIPS ? MOST_TRIPS : (uint32_t)trips;
}

/* The trial that this follows had no branch reversed. */
static void reverse_taken_branches(struct rig *rig, const struct child_job *job)
{
    for (size_t at = 0; at < rig->body.count; at++)
        rig->body.items[at].is_reversed = job->taken[at] > job->runs[at] / 2;
}

static int time_with(struct rig *rig, enum child_fill fill, struct child_job *job,
                     struct error *error)
{
    ARRAY_EACH (instruction, &rig->body)
        instruction->is_reversed = false;
    if (run_child(job, (struct child_job){rig, fill, .trips = most_trips(rig)}, error))
        return -1;
    reverse_taken_branches(rig, job);
    return run_child(job, (struct child_job){rig, fill, true, .trips = job->whole_trips}, error);
}

static void add_note(struct timing *timing, bool applies, const char *words)
{
    size_t length = strlen(timing->note);
    if (applies)
        snprintf(timing->note + length, sizeof timing->note - length, "%s%s", length ? "; " : "",
                 words);
}

static int conclude(const struct child_job *job, struct timing *timing, struct error *error)
{
    enum { FEW_CYCLES = 200 };
    const struct rig *rig = job->rig;
    uint32_t iterations = (job->trips - job->trips / 2) * rig->copies;
    bool takes_branches = false;
    for (size_t at = 0; at < rig->body.count; at++)
        takes_branches |= job->taken[at] > job->runs[at] / 16;
    *timing =
        timing_from_rounds(job->rounds, CHILD_CHAIN_CYCLES, (double)iterations * job->repeats);
    if (!(timing->cycles > 0))
        return error_set(error, "its time was lost in noise");
    add_note(timing, timing->spread > TIMING_NOISY, "the timings varied by more than 5%");
    add_note(timing, timing->cycles * iterations < FEW_CYCLES,
             "the timing is rough, since few iterations fit the L1 cache");
    add_note(timing, rig->loads_addresses,
             "addresses depend on loaded values, which were all alike");
    add_note(timing, takes_branches, "a branch inside the kernel was sometimes taken");
    add_note(timing, rig->adds_slot, "the timed loop has one more micro-op, to count");
    add_note(timing, rig->counter < 0, "the timed loop counts in memory, as no register is free");
    add_note(timing, rig->copies > 1, "the copies were timed in a loop, which spares the decoders");
    return 0;
}

static int time_rig(struct rig *rig, struct timing *timing, struct error *error)
{
    struct child_job *job =
        mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job == MAP_FAILED)
        return error_no_memory(error);
    int status = time_with(rig, FILL_REALS, job, error);
    for (enum child_fill fill = FILL_ONES; status && job->end != END_TOO_SLOW && fill < CHILD_FILLS;
         fill++)
        status = time_with(rig, fill, job, &(struct error){0});
    if (!status)
        status = conclude(job, timing, error);
    munmap(job, sizeof *job);
    return status;
}

int timing_measure(const struct kernel *kernel, bool is_unrolled, struct timing *timing,
                   struct error *error)
{
    struct rig rig;
    int status = rig_plan(kernel, is_unrolled, &rig, error) ?: time_rig(&rig, timing, error);
    array_free(&rig.body);
    return status;
}
