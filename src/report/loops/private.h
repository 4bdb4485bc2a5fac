/* What the files of this folder share. */
#pragma once

#include "base/intern.h"
#include "report/loops/loops.h"
#include "report/text.h"

/* A column that text does not show. */
/* clang-format off */
#define KEY(key, type) {key, NULL, SHOW_##type, NULL}
/* clang-format on */

/* target.c: sets the machine and the core. */
int loops_choose_target(const struct content *content, struct shown_loops *loops,
                        struct error *error);

/* spread.c: how the bodies' instructions are spread over threads and regions. */
struct region_part {
    int32_t region, body;
    uint64_t instructions;
};

typedef ARRAY(struct region_part) region_parts;

/* Sets each one's `evidence.threads`. */
int loops_measure_spread(struct shown_loops *loops, region_parts *parts, struct error *error);

/* region_rates.c: once the loops are judged. False if memory ran out. */
bool loops_time_regions(const struct content *content, struct shown_loops *loops,
                        const region_parts *parts);

/* sites.c: gives each body what the analyses found at its instructions. */
int loops_join_analyses(const struct content *content, struct shown_loops *loops,
                        struct error *error);

/* names.c. The results are printable and belong to `kept`; NULL if memory ran out. */
const char *loops_short_name(const struct content *content, const char *name,
                             profile_strings *kept);
/* "spmv.c:15", or "deflate at 0x4327". */
const char *loops_name_place(const struct content *content, const struct shown_loop *loop,
                             profile_strings *kept);

/* views.c */
size_t loops_count(const struct content *content);
bool loops_are_known(const struct content *content);
bool loops_are_judged(const struct content *content);

/* verdicts.c. These return false if memory ran out. */

/* The machine and the core, and the predicted time of it all. */
bool loops_put_target(const struct content *content, FILE *out);
/* The sentence, the main figures and the advice. */
bool loops_put_verdict(const struct content *content, const struct shown_loop *loop, FILE *out);
/* A wrapped paragraph, with `lead` before its first line and as many blanks before the others. */
bool loops_put_paragraph(const struct content *content, const char *lead, FILE *out,
                         const char *format, ...) __attribute__((format(printf, 4, 5)));

static inline struct shown_loop *loops_at_node(const struct shown_loops *loops, int32_t node)
{
    return &loops->all[loops->forest.body_of_node[node]];
}

/* Whether its time is part of the prediction. */
static inline bool loop_is_timed(const struct shown_loop *loop)
{
    return loop->is_judged && loop->work == WORK_OWN;
}
