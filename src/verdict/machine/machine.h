/*
 * The machine for which loops are judged: what `sonde calibrate` measured, what a user wrote, and
 * defaults for the rest. docs/calibrate.md defines the file. Units here are bytes and seconds.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

enum machine_level { MACHINE_L1, MACHINE_L2, MACHINE_L3, MACHINE_MEMORY, MACHINE_LEVELS };

extern const char *const machine_level_names[MACHINE_LEVELS]; /* "L1", "L2", "L3", "memory" */

/* A rate of one thread alone, and of all the machine's `threads` together. */
struct machine_rate {
    double one, all;
};

struct machine_store {
    double bytes;                  /* that a program can use; 0 if not stated, and for memory */
    struct machine_rate bandwidth; /* bytes a second that cross to this level and back */
    double latency;                /* of a load whose address depends on the load before */
    double random_line;            /* for each of many independent loads from random lines */
};

enum { MACHINE_TEXT_SIZE = 256 };

struct machine {
    char path[4096];              /* of its file; "" for the defaults */
    char cpu[MACHINE_TEXT_SIZE];  /* as the processor names itself, or "" */
    char arch[MACHINE_TEXT_SIZE]; /* the core's model, which serves if --arch is not given; or "" */
    char remark[MACHINE_TEXT_SIZE]; /* what a report should say of this choice of machine, or "" */
    bool is_partial;                /* a file that left some figures to the defaults */
    double clock;                   /* cycles a second */
    double threads;                 /* that the `all` rates are for */
    struct machine_rate flops;      /* the peak, in double precision; twice that in single */
    struct machine_store levels[MACHINE_LEVELS];
};

void machine_defaults(struct machine *machine);
int machine_read(const char *path, struct machine *machine, struct error *error);

/*
 * The machine of a report: the file at `path`; if that is NULL, the one that $SONDE_MACHINE names,
 * unless it is for another CPU than `profile_cpu`; otherwise the defaults.
 */
int machine_choose(const char *path, const char *profile_cpu, struct machine *machine,
                   struct error *error);

/* One line for a report, such as "zen4.yml (AMD EPYC, 3.7 GHz)". It includes the remark. */
void machine_describe(const struct machine *machine, char *text, size_t size);

/* What so many threads reach together: `one` each, until the machine is saturated. */
double machine_rate_of(const struct machine *machine, struct machine_rate rate, double threads);
