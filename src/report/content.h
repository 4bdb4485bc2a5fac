/* Everything that a report says, worked out before any of it is written. */
#pragma once

#include "report/figure.h"
#include "report/region_times.h"
#include "report/report.h"
#include "tally/balance.h"
#include "tally/feeds.h"
#include "tally/ratios.h"
#include "tally/regions.h"

/* The optional parts of the content, as bits. */
#define NEEDS(breakdown_kind) (1u << (breakdown_kind))
enum {
    NEEDS_REGIONS = NEEDS(BREAKDOWN_KINDS),
    NEEDS_FEEDS = NEEDS_REGIONS << 1,
    NEEDS_EDGES = NEEDS_FEEDS << 1,
    NEEDS_FUNCTION_BALANCE = NEEDS_EDGES << 1, /* together with NEEDS(BY_RANK) */
    NEEDS_LOOPS = NEEDS_FUNCTION_BALANCE << 1, /* report/loops/loops.h */
    NEEDS_IR = 1 << 29,                        /* report/ir/ir.h */
    NEEDS_NO_SECTIONS = 1 << 30,               /* the counters alone */
};

struct coverage;
struct ir_content;
struct shown_loops;

struct content {
    const char *path;
    const struct report_options *options;
    struct profile_reader *reader;
    const struct profile *profile;

    /* For each run, the process whose ending is the run's: its first, followed through exec.
     * PROFILE_NONE if it has no process. */
    int32_t *last_programs;
    bool is_snapshot;
    uint64_t instructions_left_out;
    profile_strings notes; /* sentences on whatever makes the figures less than the whole story */

    struct tally tally;
    struct ratio ratios[MAX_RATIOS];
    size_t ratio_count;
    struct breakdown breakdowns[BREAKDOWN_KINDS];
    struct balance balance; /* comes with NEEDS(BY_RANK) */
    struct regions regions;
    struct region_times times;
    feed_rows feeds;
    struct ir_content *ir;
    ARRAY(struct coverage) coverages; /* of the sections that are present */
    struct shown_loops *loops;
};

/* Opens the profile, so that the caller can see what is worth computing. `content` must be closed
 * even after a failure. */
int content_open(struct content *content, const char *path, const struct report_options *options,
                 struct error *error);
int content_compute(struct content *content, unsigned needs, struct error *error);
void content_close(struct content *content);

/* Whether the run analysed a trace, so that its host, time and exit status are not a program's. */
bool content_is_traced(const struct content *content, int32_t run);

/* If any run did not exit with 0, says so after `prefix`, without a line end, and returns true. */
bool content_put_failures(const struct content *content, const char *prefix, FILE *out);

/* Writes a line starting "sonde: " for runs that did not exit with 0, and one for each note. */
void content_put_warnings(const struct content *content, FILE *out);
