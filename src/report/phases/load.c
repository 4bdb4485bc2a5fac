/* Reads the phases of the series process, and checks that their numbers agree. */
#include <string.h>

#include "profile/packed.h"
#include "report/phases/shown.h"

enum { MOST_TRACE_LABELS = 1 << 24, RARE_SATURATION = 100 /* one interval in so many */ };

struct loader {
    const struct content *content;
    struct shown_phases *shown;
    phase_code code;
    int32_t last_label; /* the highest */
};

static int damaged(const struct loader *loader, struct error *error)
{
    return section_damaged(loader->content, "its phases contradict each other", error);
}

static int add_stays(struct loader *loader, const packed_values *values, struct error *error)
{
    struct shown_phases *shown = loader->shown;
    uint64_t end = 0, intervals = shown->series.intervals, every = shown->series.labels_every;
    uint64_t kept = intervals / every + (intervals % every != 0);
    for (size_t i = 0; i + 1 < values->count; i += 2) {
        uint64_t tag = values->items[i], length = values->items[i + 1];
        if (tag > PHASES_MOST || length == 0 || length > kept - end)
            return damaged(loader, error);
        struct label_stay stay = {end += length, (int32_t)tag - 1};
        if (!array_push(&shown->stays, stay))
            return error_no_memory(error);
        if (stay.phase > loader->last_label)
            loader->last_label = stay.phase;
    }
    while (kept / shown->trace_step > MOST_TRACE_LABELS)
        shown->trace_step *= 2;
    return end == kept ? 0 : damaged(loader, error);
}

static int take_series(void *context, const void *found, struct error *error)
{
    struct loader *loader = context;
    const struct phase_series_row *row = found;
    if (loader->shown->is_found || row->intervals > INT64_MAX / row->interval)
        return damaged(loader, error);
    loader->shown->is_found = true;
    loader->shown->series = *row;
    loader->shown->series.labels = (struct blob){0};
    packed_values values = {0};
    int result = packed_unpack(row->labels, 2 * PHASES_MOST_LABEL_RUNS, &values, error)
                     ?: add_stays(loader, &values, error);
    array_free(&values);
    return result;
}

static int take_vectors(void *context, const void *found, struct error *error)
{
    struct loader *loader = context;
    const struct phase_vectors_row *row = found;
    loader->shown->vector_span = row->span;
    loader->shown->vector_count = row->count;
    return row->count == loader->shown->series.intervals / row->span ? 0 : damaged(loader, error);
}

static int take_code(void *context, const void *found, struct error *error)
{
    struct loader *loader = context;
    const struct phase_code_row *row = found;
    return array_push(&loader->code, row->instruction) ? 0 : error_no_memory(error);
}

static int take_phase(void *context, const void *found, struct error *error)
{
    struct loader *loader = context;
    struct shown_phases *shown = loader->shown;
    const struct phase_row *row = found;
    if (row->phase + 1 != (int32_t)shown->phases.count ||
        row->intervals > shown->series.intervals - shown->labelled_intervals ||
        row->representative >= (int64_t)shown->series.intervals ||
        row->representative_vector >= (int64_t)shown->vector_count ||
        row->vectors > shown->vector_count)
        return damaged(loader, error);
    struct shown_phase *phase = array_extend(&shown->phases, 1);
    if (!phase)
        return error_no_memory(error);
    phase->row = *row;
    phase->row.executions = (struct blob){0};
    if (row->phase == NO_PHASE)
        return 0;
    shown->count++;
    shown->labelled_intervals += row->intervals;
    return phases_add_functions(shown, loader->content, &loader->code, row->executions, error);
}

int phases_read(const struct content *content, const struct phases_reading *reading, void *context,
                struct error *error)
{
    for (; reading->table; reading++)
        if (section_read(content, &phases_section, reading->table, OF_SERIES_PROCESS, reading->take,
                         context, error))
            return -1;
    return 0;
}

static int read_tables(struct loader *loader, struct error *error)
{
    static const struct phases_reading readings[] = {
        {&phase_series_table, take_series},
        {&phase_vectors_table, take_vectors},
        {&phase_code_table, take_code},
        {&phases_table, take_phase},
        {0},
    };
    if (phases_read(loader->content, readings, loader, error))
        return -1;
    struct shown_phases *shown = loader->shown;
    if (!shown->phases.count &&
        !array_push(&shown->phases, (struct shown_phase){.row = {.phase = NO_PHASE}}))
        return error_no_memory(error);
    bool adds_up = shown->series.intervals - shown->labelled_intervals ==
                   shown_phase(shown, NO_PHASE)->row.intervals;
    return adds_up && loader->last_label < (int32_t)shown->count ? 0 : damaged(loader, error);
}

static int note_labels(const struct content *content, const struct shown_phases *shown,
                       struct error *error)
{
    const struct phase_series_row *series = &shown->series;
    uint64_t every =
        series->labels_every * (content->options->format == REPORT_JSON ? shown->trace_step : 1);
    if (series->saturated_intervals > series->intervals / RARE_SATURATION &&
        section_note(
            content, error,
            "Signatures saturated in %s of %s intervals, so different code may look like "
            "one phase. Raise --signature-bits (now %u) or --drop-bits, or shorten --interval.",
            figure_exact(series->saturated_intervals).text, figure_exact(series->intervals).text,
            series->signature_bits))
        return -1;
    if (series->refused_intervals &&
        section_note(content, error,
                     "The limit of %d phases was reached, so %s stable intervals have no label. "
                     "Raise --interval, --stable-min or --threshold.",
                     PHASES_MOST, figure_exact(series->refused_intervals).text))
        return -1;
    if (every > 1)
        return section_note(content, error,
                            "The series of phase labels is coarsened to one interval in %s. Each "
                            "phase's figures are still exact.",
                            figure_exact(every).text);
    return 0;
}

static int note_bbv(const struct content *content, const struct shown_phases *shown,
                    struct error *error)
{
    if (shown->vector_span > 1 &&
        section_note(
            content, error,
            "The vectors are coarsened: each covers %s %s (%s intervals), and the simulation "
            "points count in those. Raise --max-vectors or --interval to avoid that.",
            figure_exact(shown->vector_span * shown->series.interval).text, phases_unit(shown),
            figure_exact(shown->vector_span).text))
        return -1;
    if (shown->series.counts_accesses &&
        section_note(content, error, "These intervals count accesses; gem5's count instructions."))
        return -1;
    if (!shown->vector_count)
        return section_note(content, error,
                            "The run is shorter than an interval, so there are no vectors.");
    return shown->count ? 0
                        : section_note(content, error,
                                       "No phase was found, so there are no simulation points.");
}

int phases_load(const struct content *content, void *state, struct error *error)
{
    struct shown_phases *shown = state;
    shown->trace_step = shown->vector_span = shown->series.labels_every = 1;
    struct loader loader = {content, shown, .last_label = NO_PHASE};
    int result = read_tables(&loader, error);
    array_free(&loader.code);
    if (result || phases_load_memory(shown, content, error) || note_labels(content, shown, error))
        return -1;
    const char *format = content->options->format_name;
    return format && strcmp(format, "bbv") == 0 ? note_bbv(content, shown, error) : 0;
}

void phases_release(void *state)
{
    struct shown_phases *shown = state;
    array_free(&shown->stays);
    array_free(&shown->phases);
    array_free(&shown->functions);
    free(shown->memory);
}
