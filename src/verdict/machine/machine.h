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

/* A figure for one thread alone, and for when all the machine's `threads` run. A rate is then that
 * of all together, and a time that which each sees. */
struct machine_rate {
    double one, all;
};

struct machine_store {
    double bytes;                    /* that a program can use; 0 if not stated, and for memory */
    double shared_by;                /* threads that share those bytes; 0 for all */
    struct machine_rate bandwidth;   /* bytes a second that cross to this level and back */
    struct machine_rate read_share;  /* the part of that which loads reach alone */
    struct machine_rate latency;     /* of a load whose address depends on the load before */
    struct machine_rate random_line; /* for each of many independent loads from random lines */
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
/* Gives a value to each figure that is 0, and says whether that took a default. */
bool machine_complete(struct machine *machine);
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
/* A time or a share when so many threads run: in proportion between `one` and `all`. */
double machine_between(const struct machine *machine, struct machine_rate figure, double threads);

/* Writes the figures that are not 0, as a file for machine_read. */
void machine_write(const struct machine *machine, FILE *out);
