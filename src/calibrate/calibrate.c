/*
 * Every figure is measured once in each of several rounds, so that a burst of noise spoils a round
 * and not a figure. Rounds go on while some figure's best stands alone, within a limit of time.
 */
#include "calibrate/calibrate.h"

#include "calibrate/figures.h"
#include "calibrate/survey.h"
#include "calibrate/team.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { FEWEST_ROUNDS = 4, MOST_ROUNDS = 10, PATIENCE_SECONDS = 8, SAMPLES = 12, SWEEP_SAMPLES = 4 };
enum { ONE, ALL, TEAMS };

/* What one team has measured. */
struct trial {
    struct calibrate_team *team;
    size_t threads;
    struct calibrate_best flops, levels[MACHINE_LEVELS][JOB_SCATTER + 1];
};

struct session {
    struct calibrate_survey survey;
    const struct calibrate_kernels *kernels;
    size_t kernel_count;
    struct trial trials[TEAMS];
    size_t trial_count;
    struct calibrate_best clock;
    struct calibrate_sweep
        sweeps[CALIBRATE_MOST_SWEEPS]; /* between the buffers for L3 and memory */
    double sweep_rates[CALIBRATE_MOST_SWEEPS][MOST_ROUNDS];
    size_t sweep_count, rounds;
};

static bool has_level(const struct session *session, enum machine_level level)
{
    return level == MACHINE_MEMORY || session->survey.cache_bytes[level];
}

/* The widest vectors are not the fastest on every core. */
static double best_of_widths(const struct session *session, struct trial *trial,
                             struct calibrate_task task)
{
    double best = 0;
    for (size_t at = 0; at < session->kernel_count && at < 2; at++) {
        task.kernels = &session->kernels[at];
        best = fmax(best, calibrate_team_run(trial->team, &task));
    }
    return best;
}

static void measure_level(const struct session *session, struct trial *trial,
                          enum machine_level level)
{
    size_t bytes = calibrate_buffer_bytes(&session->survey, level, trial->threads);
    bool is_memory = level == MACHINE_MEMORY;
    for (enum calibrate_job job = JOB_READ; job <= JOB_SCATTER; job++) {
        struct calibrate_task task = {job, session->kernels, bytes, .samples = SAMPLES};
        if (job <= JOB_UPDATE) { /* The caches must fill with this job's lines, dirty or clean. */
            task.warm_work = is_memory ? bytes / 2.0 : bytes * 2.0;
            task.least_work = is_memory ? bytes / 16.0 : 0;
        } else if (!is_memory) {
            task.warm_work = (double)bytes / CALIBRATE_LINE;
        }
        double rate = level == MACHINE_L1 && job <= JOB_UPDATE
                          ? best_of_widths(session, trial, task)
                          : calibrate_team_run(trial->team, &task);
        calibrate_best_add(&trial->levels[level][job], rate);
    }
}

/* Whole passes, since a part of one may find more or less than its share in the cache. That share
 * moves with the neighbours, and a program gets the usual one, so the best round does not count. */
static void measure_sweeps(struct session *session)
{
    for (size_t at = 1; at + 1 < session->sweep_count; at++) {
        struct calibrate_sweep *sweep = &session->sweeps[at];
        struct calibrate_task task = {JOB_READ,         session->kernels, sweep->bytes,
                                      2 * sweep->bytes, sweep->bytes,     SWEEP_SAMPLES};
        session->sweep_rates[at][session->rounds] =
            calibrate_team_run(session->trials[ONE].team, &task);
        sweep->rate = calibrate_median(session->sweep_rates[at], session->rounds + 1);
    }
}

static void measure_round(struct session *session)
{
    struct calibrate_task clock = {JOB_CLOCK, .samples = SAMPLES},
                          flops = {JOB_COMPUTE, .samples = SAMPLES};
    calibrate_best_add(&session->clock, calibrate_team_run(session->trials[ONE].team, &clock));
    for (struct trial *trial = session->trials; trial < session->trials + session->trial_count;
         trial++) {
        calibrate_best_add(&trial->flops, best_of_widths(session, trial, flops));
        for (enum machine_level level = 0; level < MACHINE_LEVELS; level++)
            if (has_level(session, level))
                measure_level(session, trial, level);
    }
    measure_sweeps(session);
    session->rounds++;
}

/* In steps of a half and a third: 8, 12, 16, 24 ... up to twice the size of L3. */
static void plan_sweeps(struct session *session)
{
    const struct calibrate_survey *survey = &session->survey;
    size_t last = calibrate_buffer_bytes(survey, MACHINE_MEMORY, 1);
    size_t bytes = calibrate_buffer_bytes(survey, MACHINE_L3, 1);
    session->sweeps[session->sweep_count++].bytes = bytes;
    for (bytes *= 2; bytes <= 2 * survey->cache_bytes[MACHINE_L3] && 2 * bytes <= last &&
                     session->sweep_count + 1 < CALIBRATE_MOST_SWEEPS;
         bytes += bytes / (bytes % 3 ? 2 : 3))
        session->sweeps[session->sweep_count++].bytes = bytes;
    session->sweeps[session->sweep_count++].bytes = last;
}

static void name_if_lone(const struct calibrate_best *best, const char *name, char *names,
                         size_t size)
{
    size_t length = strlen(names);
    if (calibrate_best_is_lone(best) && !strstr(names, name))
        snprintf(names + length, size - length, "%s%s", length ? ", " : "", name);
}

/* False if there are none. */
static bool name_noisy_figures(const struct session *session, char *names, size_t size)
{
    names[0] = '\0';
    name_if_lone(&session->clock, "the clock", names, size);
    for (const struct trial *trial = session->trials;
         trial < session->trials + session->trial_count; trial++) {
        name_if_lone(&trial->flops, "flops", names, size);
        for (enum machine_level level = 0; level < MACHINE_LEVELS; level++)
            for (enum calibrate_job job = JOB_READ; job <= JOB_SCATTER; job++)
                name_if_lone(&trial->levels[level][job], machine_level_names[level], names, size);
    }
    return *names;
}

static void measure(struct session *session)
{
    char names[128];
    time_t start = time(NULL);
    while (session->rounds < MOST_ROUNDS) {
        bool is_late = time(NULL) - start >= PATIENCE_SECONDS;
        if (is_late ? session->rounds >= 2
                    : session->rounds >= FEWEST_ROUNDS &&
                          !name_noisy_figures(session, names, sizeof names))
            return;
        measure_round(session);
    }
}

static void set_figure(struct machine_rate *figure, size_t team, double value)
{
    *(team == ONE ? &figure->one : &figure->all) = value;
}

/* `speed` corrects the rates of sweeps. */
static void conclude_level(const struct trial *trial, size_t team, enum machine_level level,
                           double speed, struct machine_store *store)
{
    const struct calibrate_best *best = trial->levels[level];
    double bandwidth = fmax(best[JOB_READ].first, 2 * best[JOB_UPDATE].first);
    if (level == MACHINE_L1) /* Loads and stores have ports of their own, so their peaks add up. */
        bandwidth = best[JOB_READ].first + best[JOB_UPDATE].first;
    set_figure(&store->bandwidth, team, bandwidth * speed);
    set_figure(&store->latency, team, trial->threads / best[JOB_CHASE].first);
    if (level == MACHINE_L1) /* The core's model times its loads and stores. */
        return;
    set_figure(&store->read_share, team, best[JOB_READ].first / bandwidth);
    set_figure(&store->random_line, team, trial->threads / best[JOB_SCATTER].first);
}

/* Returns the rate of memory alone over that of the sweep which measured it. */
static double conclude_caches(struct session *session, struct machine *machine)
{
    const struct trial *one = &session->trials[ONE];
    for (enum machine_level level = 0; level < MACHINE_MEMORY; level++)
        machine->levels[level].bytes = session->survey.cache_bytes[level];
    if (!session->sweep_count)
        return 1;
    struct machine_store *l3 = &machine->levels[MACHINE_L3];
    double measured = one->levels[MACHINE_MEMORY][JOB_READ].first;
    session->sweeps[0].rate = one->levels[MACHINE_L3][JOB_READ].first;
    session->sweeps[session->sweep_count - 1].rate = measured;
    struct calibrate_sweep usable =
        calibrate_usable_cache(session->sweeps, session->sweep_count, l3->bytes);
    l3->bytes = usable.bytes;
    l3->shared_by = session->survey.l3_shared_by;
    return usable.rate / measured;
}

static void conclude(struct session *session, struct machine *machine)
{
    double memory_speed = conclude_caches(session, machine);
    machine->clock = session->clock.first;
    machine->threads = session->survey.cpus.count;
    for (size_t team = 0; team < session->trial_count; team++) {
        set_figure(&machine->flops, team, session->trials[team].flops.first);
        for (enum machine_level level = 0; level < MACHINE_LEVELS; level++)
            if (has_level(session, level))
                conclude_level(&session->trials[team], team, level,
                               level == MACHINE_MEMORY ? memory_speed : 1, &machine->levels[level]);
    }
}

#define DOUBT(result, ...)                                                                         \
    snprintf((result)->doubts[(result)->doubt_count++], sizeof *(result)->doubts, __VA_ARGS__)

static void find_doubts(const struct session *session, struct calibration *result)
{
    const struct machine_rate *flops = &result->machine.flops;
    double cores = result->machine.threads / session->survey.core_threads;
    char names[128];
    if (name_noisy_figures(session, names, sizeof names))
        DOUBT(result,
              "the host was too noisy for reliable figures of %s; try again when it is idle",
              names);
    if (flops->all && flops->all < 0.6 * cores * flops->one)
        DOUBT(result,
              "%.0f threads computed only %.1f times as fast as one: the CPUs are busy, share "
              "cores or are "
              "throttled",
              result->machine.threads, flops->all / flops->one);
    if (session->survey.are_caches_guessed)
        DOUBT(result, "the system does not describe its caches, so their sizes are guesses");
    if (calibrate_lacks_memory(&session->survey))
        DOUBT(result, "too little memory was allowed to leave the caches behind, so memory may "
                      "seem too fast");
}

static int start_teams(struct session *session, struct error *error)
{
    const struct calibrate_survey *survey = &session->survey;
    session->trial_count = survey->cpus.count > 1 ? TEAMS : 1;
    for (size_t team = 0; team < session->trial_count; team++) {
        struct trial *trial = &session->trials[team];
        trial->threads = team == ONE ? 1 : survey->cpus.count;
        size_t bytes = calibrate_buffer_bytes(survey, MACHINE_MEMORY, trial->threads);
        if (bytes < calibrate_buffer_bytes(survey, MACHINE_L1, trial->threads))
            return error_no_memory(error);
        if (calibrate_team_start(survey->cpus.items, trial->threads, bytes, &trial->team, error))
            return -1;
    }
    return 0;
}

int calibrate(size_t most_threads, struct calibration *result, struct error *error)
{
    struct session session = {0};
    *result = (struct calibration){0};
    session.kernel_count = calibrate_kernels_here(&session.kernels);
    int status = calibrate_survey(most_threads, &session.survey, &result->machine, error)
                     ?: start_teams(&session, error);
    if (!status) {
        if (has_level(&session, MACHINE_L3))
            plan_sweeps(&session);
        measure(&session);
        conclude(&session, &result->machine);
        find_doubts(&session, result);
    }
    for (size_t team = 0; team < TEAMS; team++)
        calibrate_team_stop(session.trials[team].team);
    array_free(&session.survey.cpus);
    return status;
}

void calibration_write(const struct calibration *calibration, FILE *out)
{
    fputs(
        "# A machine for 'sonde report --machine FILE', from sonde calibrate " SONDE_VERSION ".\n"
        "# Edit it freely: what is left out has a default. A pair is [one thread, all threads].\n",
        out);
    for (size_t at = 0; at < calibration->doubt_count; at++)
        fprintf(out, "# Warning: %s.\n", calibration->doubts[at]);
    fputc('\n', out);
    machine_write(&calibration->machine, out);
}
