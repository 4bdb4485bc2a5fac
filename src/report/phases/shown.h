/* The phases of one process, as the section's files share them. */
#pragma once

#include "profile/tables_phases.h"
#include "report/phases/phases.h"

struct label_stay {
    uint64_t end; /* in labels that were kept */
    int32_t phase;
};

/* An inlined function is apart from the one that holds it. */
struct phase_function {
    int32_t phase;
    int32_t instruction; /* one of its own */
    uint64_t instructions;
};

struct shown_phase {
    struct phase_row row;                  /* without its blob */
    size_t first_function, function_count; /* the busiest first */
};

struct phase_memory;

struct shown_phases {
    bool is_found; /* memory may have run out before there was anything */
    struct phase_series_row series;
    uint64_t vector_span, vector_count;
    ARRAY(struct label_stay) stays;
    uint64_t trace_step; /* the trace shows one in so many of the labels that were kept */

    ARRAY(struct shown_phase) phases; /* by label plus 1 */
    size_t count;                     /* without NO_PHASE */
    uint64_t labelled_intervals;
    ARRAY(struct phase_function) functions;
    struct phase_memory *memory;
};

static inline const struct shown_phases *phases_shown(const struct content *content)
{
    return section_state(content, &phases_section);
}

static inline const struct shown_phase *shown_phase(const struct shown_phases *shown, int32_t phase)
{
    return &shown->phases.items[phase + 1];
}

static inline const char *phases_unit(const struct shown_phases *shown)
{
    return shown->series.counts_accesses ? "accesses" : "instructions";
}

/* load.c */
int phases_load(const struct content *content, void *state, struct error *error);
void phases_release(void *state);

struct phases_reading {
    const struct table *table;
    finding_visitor *take;
};

/* Reads the series process's rows of some tables. The list ends with all zeros. */
int phases_read(const struct content *content, const struct phases_reading *reading, void *context,
                struct error *error);

/* functions.c */
typedef ARRAY(int32_t) phase_code;
/* Adds the functions of the last of `shown->phases`. */
int phases_add_functions(struct shown_phases *shown, const struct content *content,
                         const phase_code *code, struct blob executions, struct error *error);
const char *phase_function_name(const struct content *content,
                                const struct phase_function *function);

/* memory.c: what other analyses found in each phase. */
int phases_load_memory(struct shown_phases *shown, const struct content *content,
                       struct error *error);
/* clang-format off */
#define PHASE_MEMORY_COLUMNS                                                                       \
    {"code_pages", "code pages", SHOW_COUNT, NULL},                                                \
    {"data_pages", "data pages", SHOW_COUNT, NULL},                                                \
    {"miss_ratio_32k", "miss 32K", SHOW_PERCENT, NULL},                                            \
    {"miss_ratio_1m", "miss 1M", SHOW_PERCENT, NULL},                                              \
    {"first_level_miss_ratio", "miss L1", SHOW_PERCENT, NULL},                                     \
    {"last_level_miss_ratio", "miss LL", SHOW_PERCENT, NULL}
/* clang-format on */
void row_phase_memory(struct row *row, const struct shown_phases *shown, int32_t phase);
bool phases_have_memory(const struct shown_phases *shown);

/* text.c */
bool phases_put_overview(const struct content *content, size_t top, FILE *out);
void phases_summarize(const struct content *content, FILE *out);

/* views.c */
extern const struct view phases_view_list;

/* series.c */
extern const struct view phases_view_stays, phases_view_trace;

/* bbv.c */
int phases_write_bbv(const struct content *content, FILE *out, struct report_files *files,
                     struct error *error);
