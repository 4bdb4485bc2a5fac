#include "verdict/machine/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const machine_level_names[MACHINE_LEVELS] = {"L1", "L2", "L3", "memory"};

/* Round figures for a server core of the early 2020s. docs/calibrate.md lists them. */
static const struct machine defaults = {
    .clock = 3e9,
    .threads = 64,
    .flops = {48e9},
    .levels = {
        [MACHINE_L1] = {.bandwidth = {288e9}, .read_share = {0.67}, .latency = {1.5e-9}},
        [MACHINE_L2] =
            {.bandwidth = {120e9}, .read_share = {0.67}, .latency = {5e-9}, .random_line = {1e-9}},
        [MACHINE_L3] =
            {.bandwidth = {60e9}, .read_share = {0.67}, .latency = {20e-9}, .random_line = {2e-9}},
        [MACHINE_MEMORY] = {.bandwidth = {24e9, 100e9},
                            .read_share = {0.67},
                            .latency = {100e-9},
                            .random_line = {10e-9}},
    }};

static bool complete_number(double *number, double otherwise)
{
    if (*number)
        return false;
    *number = otherwise;
    return true;
}

static bool complete_time(struct machine_rate *time, double otherwise)
{
    bool is_default = complete_number(&time->one, otherwise);
    complete_number(&time->all, time->one);
    return is_default;
}

static bool complete_rate(struct machine_rate *rate, struct machine_rate otherwise, double threads)
{
    bool is_default = complete_number(&rate->one, otherwise.one);
    double limit = otherwise.all ? fmax(otherwise.all, rate->one) : INFINITY;
    complete_number(&rate->all, fmin(rate->one * threads, limit));
    return is_default;
}

static bool complete_level(struct machine *machine, enum machine_level at)
{
    struct machine_store *level = &machine->levels[at];
    const struct machine_store *usual = &defaults.levels[at];
    /* A bandwidth that is stated alone holds for any mix of reads and writes. */
    complete_time(&level->read_share, level->bandwidth.one ? 1 : usual->read_share.one);
    bool is_partial = complete_rate(&level->bandwidth, usual->bandwidth, machine->threads);
    is_partial |= complete_time(&level->latency, usual->latency.one);
    if (at != MACHINE_L1)
        is_partial |= complete_time(&level->random_line, usual->random_line.one);
    return is_partial;
}

bool machine_complete(struct machine *machine)
{
    bool is_partial = complete_number(&machine->clock, defaults.clock);
    is_partial |= complete_number(&machine->threads, defaults.threads);
    is_partial |= complete_rate(&machine->flops, defaults.flops, machine->threads);
    for (enum machine_level at = 0; at < MACHINE_LEVELS; at++)
        is_partial |= complete_level(machine, at);
    return is_partial;
}

void machine_defaults(struct machine *machine)
{
    *machine = (struct machine){0};
    machine_complete(machine);
}

int machine_choose(const char *path, const char *profile_cpu, struct machine *machine,
                   struct error *error)
{
    const char *usual = getenv("SONDE_MACHINE");
    machine_defaults(machine);
    if (!path && !(usual && *usual))
        return 0;
    struct error cause;
    if (machine_read(path ?: usual, machine, &cause))
        return error_set(error, "%s%s", cause.message, path ? "" : " (from $SONDE_MACHINE)");
    if (!*machine->cpu || !profile_cpu || !*profile_cpu || strcmp(machine->cpu, profile_cpu) == 0)
        return 0;
    if (!path)
        machine_defaults(machine);
    snprintf(machine->remark, sizeof machine->remark, "%s, %.150s",
             path ? "the profile is from another CPU"
                  : "$SONDE_MACHINE is not for the profile's CPU",
             profile_cpu);
    return 0;
}

void machine_describe(const struct machine *machine, char *text, size_t size)
{
    const char *rest = !*machine->path       ? "; 'sonde calibrate' measures yours"
                       : machine->is_partial ? "; defaults for what it omits"
                                             : "";
    snprintf(text, size, "%s (%s%s%.3g GHz, %.3g GB/s from memory%s)%s%s",
             *machine->path ? machine->path : "the default machine", machine->cpu,
             *machine->cpu ? ", " : "", machine->clock / 1e9,
             machine->levels[MACHINE_MEMORY].bandwidth.one / 1e9, rest,
             *machine->remark ? "; " : "", machine->remark);
}

double machine_rate_of(const struct machine *machine, struct machine_rate rate, double threads)
{
    return fmin(rate.one * fmin(fmax(threads, 1), machine->threads), fmax(rate.one, rate.all));
}

double machine_between(const struct machine *machine, struct machine_rate figure, double threads)
{
    if (threads <= 1 || machine->threads <= 1)
        return figure.one;
    return figure.one + (figure.all - figure.one) * fmin(1, (threads - 1) / (machine->threads - 1));
}
