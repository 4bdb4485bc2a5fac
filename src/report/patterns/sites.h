/* The access sites of the covered processes. Those of one instruction are added up if they have the
 * same direction, class and element size. */
#pragma once

#include "profile/tables_patterns.h"
#include "report/patterns/patterns.h"

struct stride_bin {
    uint32_t site; /* among those shown */
    int64_t least, most;
    uint64_t count;
};

/* Indices do not add up, so they are those of one process: the busiest that kept a sequence. */
struct index_source {
    int32_t process;
    uint32_t site;
    uint64_t accesses;
    uint64_t skipped, kept;
    size_t end_count;
    uint64_t first[PATTERN_END_INDICES], last[PATTERN_END_INDICES];
};

struct shown_site {
    int32_t instruction;
    enum pattern_class kind;
    bool is_store, is_unrolled;
    uint32_t element_bytes;
    uint64_t accesses, strides;
    const struct stride_bin *bins; /* by rising stride */
    size_t bin_count;
    struct index_source indices;
};

struct shown_patterns {
    ARRAY(struct shown_site) sites;
    ARRAY(const struct shown_site *) all, ranked; /* by falling accesses */
    ARRAY(struct stride_bin) bins;
    uint64_t accesses; /* all, whatever the filters on code */
    uint64_t stack_accesses;
    uint32_t site_limit;
};

int shown_patterns_load(const struct content *content, void *state, struct error *error);
void shown_patterns_release(void *state);

static inline const struct shown_patterns *shown_patterns(const struct content *content)
{
    return section_state(content, &patterns_section);
}

const char *pattern_class_name(enum pattern_class kind);
/* The bin of the one stride other than 0 that makes up most of those, or NULL. */
const struct stride_bin *shown_site_usual_bin(const struct shown_site *site);
