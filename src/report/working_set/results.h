/* The findings of --working-set, read and checked; and what the files of this folder share. */
#pragma once

#include "profile/tables_working_set.h"
#include "report/stacks.h"
#include "report/working_set/working_set.h"

/* The rows of a process or a thread, without their blobs. */
struct series_summary {
    struct working_set_series of[PAGE_KINDS];
};

typedef ARRAY(struct series_summary) series_summaries;

struct shown_sample {
    uint64_t time, pages[PAGE_KINDS];
};

struct listed_page {
    uint64_t address, accesses, last_time, lives;
    int32_t instruction;
    enum page_kind kind;
};

struct distances {
    uint64_t references, count;
    unsigned __int128 sum;
    uint64_t histogram[DISTANCE_BUCKETS];
};

struct working_set_results {
    struct working_set_setup *setups; /* for each of the profile's processes */
    series_summaries processes, threads;
    struct distances all_distances[PAGE_KINDS];

    /* The series that is shown: the chosen process's, unless --thread picks one of several. */
    bool has_series;
    const struct working_set_setup *setup;
    struct series_summary summary;
    ARRAY(struct shown_sample) samples;

    /* The rest is the chosen process's. */
    ARRAY(struct working_set_peak) peaks;
    ARRAY(struct working_set_stack_at) stacks_at;
    struct stacks stacks;
    struct distances distances[PAGE_KINDS];
    struct working_set_pages page_totals[PAGE_KINDS];
    ARRAY(struct listed_page) pages; /* code and then data, each by falling count */
    ARRAY(int32_t) places;
};

int working_set_load(const struct content *content, void *state, struct error *error);
void working_set_release(void *state);

static inline const struct working_set_results *working_set_of(const struct content *content)
{
    return section_state(content, &working_set_section);
}

static inline bool shows_whole_process(const struct working_set_results *results)
{
    return results->has_series && results->summary.of->thread == PROFILE_NONE;
}

static inline bool is_coarsened(const struct working_set_results *results)
{
    return results->samples.count < results->summary.of->sample_count;
}

static inline uint64_t pages_left_out(const struct working_set_results *results)
{
    return results->page_totals[CODE_PAGES].address_count +
           results->page_totals[DATA_PAGES].address_count - results->pages.count;
}

static inline const char *page_kind_name(enum page_kind kind)
{
    return kind == CODE_PAGES ? "code" : "data";
}

/* text.c */
bool working_set_put_overview(const struct content *content, size_t top, FILE *out);
bool working_set_put_peaks(const struct content *content, size_t top, FILE *out);
bool working_set_put_stacks(const struct content *content, size_t top, FILE *out);
void working_set_summarize(const struct content *content, FILE *out);

/* views*.c */
bool working_set_has_series(const struct content *content);
bool working_set_has_process(const struct content *content);
size_t working_set_count_kinds(const struct content *content);
extern const struct view working_set_statistics_view;
extern const struct view working_set_processes_view, working_set_threads_view;
extern const struct view working_set_locality_view, working_set_distances_view;

/* ws_format.c */
int working_set_write_ws(const struct content *content, FILE *out, struct report_files *files,
                         struct error *error);
