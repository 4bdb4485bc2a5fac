/*
 * In a sample all threads work until one deadline, and their work is divided by the time from the
 * common start to the last one's end. So a thread that was late or interrupted can only make a
 * sample worse, never better, and the best of many is the machine's.
 */
#include "calibrate/team.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "base/clock.h"

static const double SAMPLE_SECONDS = 250e-6;

/* The work between two looks at the time. */
enum { STEP_ROUNDS = 2000, STEP_BYTES = 1 << 20, STEP_LOADS = 4096, STACK_BYTES = 1 << 20 };

struct member {
    struct calibrate_team *team;
    pthread_t thread;
    char *buffer;
    uint64_t position; /* bytes into the buffer, or loads into the scatter */
    void *line;        /* of the chase */
    double work, end;  /* of the last sample */
} __attribute__((aligned(128)));

struct calibrate_team {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned tasks_given, tasks_done;
    const struct calibrate_task *task; /* NULL tells the threads to end */

    atomic_size_t arrived, meetings;
    double start, best;

    size_t count, started, buffer_bytes;
    struct member *members;
};

static double sweep(struct member *member, void (*kernel)(char *, size_t), size_t bytes)
{
    size_t done = 0;
    while (done < STEP_BYTES) {
        size_t part = bytes - member->position < STEP_BYTES ? bytes - member->position : STEP_BYTES;
        kernel(member->buffer + member->position, part);
        member->position = member->position + part == bytes ? 0 : member->position + part;
        done += part;
    }
    return done;
}

static double step(struct member *member, const struct calibrate_task *task)
{
    switch (task->job) {
    case JOB_CLOCK:
        return calibrate_add_chain(STEP_ROUNDS);
    case JOB_COMPUTE:
        return task->kernels->compute(STEP_ROUNDS);
    case JOB_READ:
        return sweep(member, task->kernels->read, task->bytes);
    case JOB_UPDATE:
        return sweep(member, task->kernels->update, task->bytes);
    case JOB_CHASE:
        member->line = calibrate_chase(member->line, STEP_LOADS);
        return STEP_LOADS;
    default:
        calibrate_scatter(member->buffer, task->bytes, member->position, STEP_LOADS);
        member->position += STEP_LOADS;
        return STEP_LOADS;
    }
}

static void close_sample(struct calibrate_team *team)
{
    double work = 0, end = 0;
    for (struct member *member = team->members; member < team->members + team->count; member++) {
        work += member->work;
        end = fmax(end, member->end);
    }
    if (work)
        team->best = fmax(team->best, work / (end - team->start));
    team->start = seconds_now();
}

/* Waking a thread can take as long as a sample, so they spin. The last to come closes the sample.
 */
static void meet(struct calibrate_team *team)
{
    size_t meeting = team->meetings;
    if (++team->arrived == team->count) {
        close_sample(team);
        team->arrived = 0;
        team->meetings++;
    }
    while (team->meetings == meeting)
        continue;
}

static void prepare(struct member *member, const struct calibrate_task *task)
{
    member->position = 0;
    member->work = 0;
    if (task->job == JOB_CHASE) {
        calibrate_link(member->buffer, task->bytes);
        member->line = member->buffer;
    }
    for (double work = 0; work < task->warm_work;)
        work += step(member, task);
}

static void take_samples(struct member *member, const struct calibrate_task *task)
{
    struct calibrate_team *team = member->team;
    prepare(member, task);
    for (unsigned sample = 0; sample < task->samples; sample++) {
        meet(team);
        double deadline = team->start + SAMPLE_SECONDS, work = 0, end;
        do
            work += step(member, task);
        while ((end = seconds_now()) < deadline || work < task->least_work);
        member->work = work;
        member->end = end;
    }
    meet(team);
}

static const struct calibrate_task *next_task(struct calibrate_team *team, unsigned seen)
{
    pthread_mutex_lock(&team->lock);
    if (seen && ++team->tasks_done == team->count)
        pthread_cond_broadcast(&team->changed);
    while (team->tasks_given == seen)
        pthread_cond_wait(&team->changed, &team->lock);
    const struct calibrate_task *task = team->task;
    pthread_mutex_unlock(&team->lock);
    return task;
}

static void *serve(void *argument)
{
    struct member *member = argument;
    /* The first touch puts the pages near this CPU. */
    memset(member->buffer, 1, member->team->buffer_bytes);
    const struct calibrate_task *task;
    for (unsigned seen = 0; (task = next_task(member->team, seen)); seen++)
        take_samples(member, task);
    return NULL;
}

static void give_task(struct calibrate_team *team, const struct calibrate_task *task)
{
    pthread_mutex_lock(&team->lock);
    team->task = task;
    team->best = 0;
    team->tasks_done = 0;
    team->tasks_given++;
    pthread_cond_broadcast(&team->changed);
    while (task && team->tasks_done < team->count)
        pthread_cond_wait(&team->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

double calibrate_team_run(struct calibrate_team *team, const struct calibrate_task *task)
{
    give_task(team, task);
    return team->best;
}

/* Returns an errno value. */
static int start_thread(struct member *member, int cpu)
{
    pthread_attr_t attributes;
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    if (!set)
        return ENOMEM;
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int cause = pthread_attr_setaffinity_np(&attributes, size, set)
                    ?: pthread_create(&member->thread, &attributes, serve, member);
    pthread_attr_destroy(&attributes);
    CPU_FREE(set);
    return cause;
}

static int add_member(struct calibrate_team *team, int cpu, struct error *error)
{
    struct member *member = &team->members[team->started];
    /* With the system's usual pages, as a program's arrays have. */
    char *buffer =
        mmap(NULL, team->buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return error_system(error, errno, "cannot map %zu MiB to measure with",
                            team->buffer_bytes >> 20);
    *member = (struct member){.team = team, .buffer = buffer};
    int cause = start_thread(member, cpu);
    if (cause) {
        munmap(buffer, team->buffer_bytes);
        return error_system(error, cause, "cannot start a thread on CPU %d", cpu);
    }
    team->started++;
    return 0;
}

int calibrate_team_start(const int *cpus, size_t count, size_t buffer_bytes,
                         struct calibrate_team **result, struct error *error)
{
    struct calibrate_team *team = *result = malloc(sizeof *team);
    if (!team)
        return error_no_memory(error);
    *team = (struct calibrate_team){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .count = count,
        .buffer_bytes = buffer_bytes,
        .members = aligned_alloc(_Alignof(struct member), count * sizeof *team->members)};
    if (!team->members)
        return error_no_memory(error);
    for (size_t at = 0; at < count; at++)
        if (add_member(team, cpus[at], error))
            return -1;
    return 0;
}

void calibrate_team_stop(struct calibrate_team *team)
{
    if (!team)
        return;
    give_task(team, NULL);
    for (size_t at = 0; at < team->started; at++) {
        pthread_join(team->members[at].thread, NULL);
        munmap(team->members[at].buffer, team->buffer_bytes);
    }
    free(team->members);
    free(team);
}
