/* The analyses of a whole run: a drain for each image that is alive, and the findings of the rest.
 */
#pragma once

#include "supervise/drain/drain.h"
#include "supervise/image.h"

/* All zeros is a run with none. */
struct analyses {
    struct drain_setup setup;
    bool are_chosen;
    ARRAY(struct process_findings) findings;
};

/* The arguments must outlast the analyses. */
int analyses_open(struct analyses *analyses, const struct choice *choice, bool saves_trace,
                  struct scope *scope, struct modules *modules, struct error *error);
int analyses_open_trace(struct analyses *analyses, const char *path, struct error *error);
/* After the images are destroyed. */
void analyses_close(struct analyses *analyses);

static inline bool analyses_watch_allocators(const struct analyses *analyses)
{
    return analyses->are_chosen && choice_needs(analyses->setup.choice) & NEEDS_NOTICES;
}

/* If this fails, the image is only counted, and a note says so. */
void analyses_start(struct analyses *analyses, struct history *history, struct image *image,
                    bool starts_in_region);
/* Adds the image's findings. Its log must have been read. With `is_final` its drain ends. */
int analyses_collect(struct analyses *analyses, struct history *history, struct image *image,
                     bool is_final, struct error *error);
/* Drops all but the first findings, such as the provisional ones of a snapshot. */
void analyses_truncate(struct analyses *analyses, size_t count);
/* Puts the saved trace in place, once all drains have ended. */
int analyses_commit_trace(struct analyses *analyses, struct error *error);
