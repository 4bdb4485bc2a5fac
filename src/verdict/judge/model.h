/* What the files of the judge share: the steps from evidence to time, which the words retrace. */
#pragma once

#include "verdict/judge/judge.h"

enum { JUDGE_PAGE_BYTES = 4096 };

/* How a site's misses reach the memory system. */
enum judge_motion {
    MOTION_STREAM,    /* the prefetchers run ahead, so bandwidth counts */
    MOTION_STRIDED,   /* too far apart for them; independent misses overlap */
    MOTION_IRREGULAR, /* likewise */
    MOTION_CHASE,     /* each waits for the one before */
    JUDGE_MOTIONS,
};

/* One loop on one machine. Seconds are summed over its threads. */
struct judge_case {
    const struct machine *machine;
    const struct judge_evidence *evidence;
    double threads, line_bytes;
    double trips;     /* iterations for each entry; 0 outside loops */
    double footprint; /* the size of the objects that it reads past L2, or 0 if that is unknown */
    double scattered_footprint; /* the part of that which it does not stream */
    bool is_footprint_loose;    /* an object has several blocks, of which it may use only some */
    double swept_bytes;         /* all that it reads past L2 */

    /* Lines that each level is asked for, and that are written back to it. */
    double lines[JUDGE_MOTIONS][MACHINE_LEVELS], written[MACHINE_LEVELS];
    double non_temporal_bytes;
    double crowded_lines; /* that prefetched ones push out of L1 */

    double line_seconds[JUDGE_MOTIONS][MACHINE_LEVELS]; /* for one that the level serves */
    double motion_seconds[JUDGE_MOTIONS], level_seconds[MACHINE_LEVELS];
    double data_seconds; /* their sum, with the write-backs */
    double core_seconds, unchained_seconds, seconds;
    double string_seconds;       /* the part of `core_seconds` for the elements of `rep` */
    enum prediction_limit limit; /* of the core */
    bool are_stores_split;
    double split_share; /* of the loads or stores, if those that cross lines set the limit */
};

/* Fills in all of the case. */
void judge_weigh(const struct machine *machine, const struct judge_evidence *evidence,
                 struct judge_case *loop);

/* From cycles of the predicted paths, which stand for all of the loop's instructions. */
double judge_seconds_of(const struct judge_case *loop, double cycles);
static inline bool judge_is_string_bound(const struct judge_case *loop)
{
    return loop->string_seconds > loop->core_seconds / 2;
}

/* Of the lines that a level is asked for, those that it does not pass on. */
double judge_served(const double lines[MACHINE_LEVELS], enum machine_level level);

/* Fills in the footprint, the lines and the write-backs. */
void judge_count_traffic(struct judge_case *loop);
enum judge_motion judge_motion_of(const struct judge_case *loop, const struct judge_site *site);
/* The lines that a site asks of each level past L1. */
void judge_lines_of(const struct judge_case *loop, const struct judge_site *site,
                    double lines[MACHINE_LEVELS]);
bool judge_has_curve(const struct judge_case *loop, const struct judge_site *site);
/* By its reuse distances, in a fully associative cache. */
double judge_misses_at(const struct judge_case *loop, const struct judge_site *site, double bytes);
/* As the machine states it, or as --cache modelled it, or as is usual. */
double judge_cache_bytes(const struct judge_case *loop, enum machine_level level);
/* Whether the machine's size for L1 or L2 is far from the one that --cache modelled. */
bool judge_cache_differs(const struct judge_case *loop, enum machine_level level);

bool judge_loads_have(const struct judge_loads *loads, uint64_t address);

/* What the words are about. */
struct judge_subject {
    struct judge_case loop;
    const struct judge_verdict *verdict;
    enum machine_level level;      /* of the bound; MACHINE_L1 if that is the core */
    enum machine_level site_level; /* that takes most of the time of `site` */
    enum judge_motion motion;      /* that takes most time */
    const struct judge_site
        *site; /* of that motion, the one that takes most; NULL if none misses */
};

/* Whether that site has a stride which leaves most of each line unused. */
bool judge_skips_bytes(const struct judge_subject *subject);

void judge_advise(const struct judge_subject *subject, struct judge_words *words);
void judge_find_caveats(const struct judge_subject *subject, struct judge_words *words);

/* Text that does not fit is cut. */
void judge_append(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define JUDGE_APPEND(array, ...) judge_append(array, sizeof(array), __VA_ARGS__)

/* Adds to a list of JUDGE_MAX_ADVICE remarks, if there is room. */
void judge_remark(struct judge_remark *list, size_t *count, const char *key, const char *format,
                  ...) __attribute__((format(printf, 4, 5)));

struct judge_text {
    char text[32];
};

/* "2.7", "48", "1200" */
struct judge_text judge_number(double value);
/* "1.6 MB" */
struct judge_text judge_bytes(double bytes);
/* "61%", "0.4%" */
struct judge_text judge_percent(double fraction);
