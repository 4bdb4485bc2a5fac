/* The tables of --phases, for all formats. */
#include "report/phases/shown.h"
#include "report/places.h"

static void describe_settings(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    const struct shown_phases *shown = phases_shown(content);
    const struct phase_series_row *series = &shown->series;
    row_count(row, series->interval);
    row_text(row, phases_unit(shown));
    row_count(row, series->stable_min);
    row_real(row, series->threshold);
    row_count(row, series->signature_bits);
    row_count(row, series->drop_bits);
    row_count(row, shown->count);
    row_count(row, series->intervals);
    row_count(row, series->intervals - shown->labelled_intervals);
    row_count(row, series->saturated_intervals);
    row_count(row, series->left_over);
    row_count(row, series->labels_every * shown->trace_step);
    row_count(row, shown->vector_span);
}

static bool is_found(const struct content *content)
{
    return phases_shown(content)->is_found;
}

static const struct view view_settings = {
    .name = "phases_settings",
    .title = "Phase detection",
    .columns =
        (const struct view_column[]){
            {"interval", "interval", SHOW_PLAIN, NULL},
            {"interval_unit", "counted in", SHOW_WORD, NULL},
            {"stable_min", "stable-min", SHOW_PLAIN, NULL},
            {"threshold", "threshold", SHOW_REAL, NULL},
            {"signature_bits", "signature-bits", SHOW_PLAIN, NULL},
            {"drop_bits", "drop-bits", SHOW_PLAIN, NULL},
            {"count", "phases", SHOW_PLAIN, NULL},
            {"total_intervals", "intervals", SHOW_PLAIN, NULL},
            {"unlabelled_intervals", "in no phase", SHOW_PLAIN, NULL},
            {"saturated_intervals", "saturated", SHOW_PLAIN, NULL},
            {"left_over", "instructions left over", SHOW_PLAIN, NULL},
            {"trace_every", NULL, SHOW_PLAIN, NULL},
            {"intervals_per_vector", "intervals per vector", SHOW_PLAIN, NULL},
            {0},
        },
    .order = ORDER_FIXED,
    .layout = LAYOUT_FIELDS,
    .describe = describe_settings,
    .is_present = is_found,
};

static void describe_counts(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    const struct shown_phases *shown = phases_shown(content);
    size_t list = row_begin_list(row);
    for (size_t phase = 0; phase < shown->count; phase++)
        row_count(row, shown_phase(shown, phase)->row.intervals);
    row_end_list(row, list);
    list = row_begin_list(row);
    for (size_t phase = 0; phase < shown->count; phase++)
        row_count(row, shown_phase(shown, phase)->row.entered);
    row_end_list(row, list);
}

static const struct view_column bare_count[] = {{"count", NULL, SHOW_COUNT, NULL}, {0}};

static const struct view view_counts = {
    .name = "phases_counts",
    .columns = (const struct view_column[]){{"intervals", NULL, SHOW_LIST, bare_count},
                                            {"entered", NULL, SHOW_LIST, bare_count},
                                            {0}},
    .order = ORDER_FIXED,
    .layout = LAYOUT_FIELDS,
    .only = IN_JSON,
    .describe = describe_counts,
};

/* The phases by their labels, and then the intervals that have none. */
static size_t count_phases(const struct content *content)
{
    const struct shown_phases *shown = phases_shown(content);
    return shown->count + (shown->labelled_intervals < shown->series.intervals);
}

static const struct shown_phase *phase_at(const struct shown_phases *shown, size_t index)
{
    return shown_phase(shown, index < shown->count ? (int32_t)index : NO_PHASE);
}

static bool stand_phase(const struct content *content, struct standing *standing)
{
    standing->weight = phase_at(phases_shown(content), standing->row)->row.intervals;
    return true;
}

static void describe_representative(const struct shown_phases *shown, const struct phase_row *phase,
                                    struct row *row)
{
    row_id(row, phase->representative);
    row_share(row, phase->intervals, phase->phase == NO_PHASE ? 0 : shown->labelled_intervals);
}

static void row_phase_work(struct row *row, const struct content *content,
                           const struct phase_row *phase)
{
    row_work(row, content,
             (const uint64_t[]){phase->instructions, phase->flops, phase->loads, phase->stores,
                                phase->bytes_loaded, phase->bytes_stored});
}

static void describe_main_function(const struct content *content, const struct shown_phase *phase,
                                   struct row *row)
{
    const struct shown_phases *shown = phases_shown(content);
    if (phase->function_count)
        row_text(row, phase_function_name(content, &shown->functions.items[phase->first_function]));
    else
        row_text(row, phase->row.phase == NO_PHASE && content->options->format == REPORT_TEXT
                          ? "(no phase)"
                          : NULL);
}

static void describe_phase(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phases *shown = phases_shown(content);
    const struct shown_phase *phase = phase_at(shown, index);
    const struct phase_row *own = &phase->row;
    row_signed(row, own->phase);
    row_count(row, own->intervals);
    row_share(row, own->intervals, shown->series.intervals);
    row_count(row, own->entered);
    row_phase_work(row, content, own);
    describe_representative(shown, own, row);
    row_phase_memory(row, shown, own->phase);
    describe_main_function(content, phase, row);
}

static const struct view view_list = {
    .name = "phases_list",
    .key = "list",
    .title = "Phases",
    .columns = (const struct view_column[]){{"phase", "phase", SHOW_ID, NULL},
                                            {"intervals", "intervals", SHOW_COUNT, NULL},
                                            {"share", "share", SHOW_PERCENT, NULL},
                                            {"entered", "entered", SHOW_COUNT, NULL},
                                            WORK_COLUMNS,
                                            {"representative", "representative", SHOW_PLAIN, NULL},
                                            {"weight", "weight", SHOW_PERCENT, NULL},
                                            PHASE_MEMORY_COLUMNS,
                                            {"function", "main function", SHOW_NAME, NULL},
                                            {0}},
    .order = ORDER_NATURAL,
    .only = IN_JSON | IN_CSV,
    .row_count = count_phases,
    .describe = describe_phase,
    .stand = stand_phase,
};

/* Text has the same in three narrower tables. */
#define TEXT_ROW_FOR_EACH_PHASE                                                                    \
    .order = ORDER_NATURAL, .only = IN_TEXT, .in_overview = true, .row_count = count_phases,       \
    .stand = stand_phase

static void describe_briefly(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phases *shown = phases_shown(content);
    const struct shown_phase *phase = phase_at(shown, index);
    row_signed(row, phase->row.phase);
    row_count(row, phase->row.intervals);
    row_share(row, phase->row.intervals, shown->series.intervals);
    row_count(row, phase->row.entered);
    describe_representative(shown, &phase->row, row);
    describe_main_function(content, phase, row);
}

const struct view phases_view_list = {
    .name = "phases_list",
    .title = "Phases",
    .columns = (const struct view_column[]){{NULL, "phase", SHOW_ID, NULL},
                                            {NULL, "intervals", SHOW_COUNT, NULL},
                                            {NULL, "share", SHOW_PERCENT, NULL},
                                            {NULL, "entered", SHOW_COUNT, NULL},
                                            {NULL, "representative", SHOW_PLAIN, NULL},
                                            {NULL, "weight", SHOW_PERCENT, NULL},
                                            {NULL, "main function", SHOW_NAME, NULL},
                                            {0}},
    TEXT_ROW_FOR_EACH_PHASE,
    .describe = describe_briefly,
    .is_present = is_found,
    .put_text = phases_put_overview,
};

static bool has_phases(const struct content *content)
{
    return phases_shown(content)->count > 0;
}

static void describe_work(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phase *phase = phase_at(phases_shown(content), index);
    row_signed(row, phase->row.phase);
    row_phase_work(row, content, &phase->row);
    describe_main_function(content, phase, row);
}

static const struct view view_phase_work = {
    .name = "phases_work",
    .title = "Work by phase",
    .columns = (const struct view_column[]){{NULL, "phase", SHOW_ID, NULL},
                                            WORK_COLUMNS,
                                            {NULL, "main function", SHOW_NAME, NULL},
                                            {0}},
    TEXT_ROW_FOR_EACH_PHASE,
    .describe = describe_work,
    .is_present = has_phases,
};

static bool has_memory(const struct content *content)
{
    return has_phases(content) && phases_have_memory(phases_shown(content));
}

static void describe_memory(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phase *phase = phase_at(phases_shown(content), index);
    row_signed(row, phase->row.phase);
    row_phase_memory(row, phases_shown(content), phase->row.phase);
    describe_main_function(content, phase, row);
}

static const struct view view_memory = {
    .name = "phases_memory",
    .title = "Memory by phase",
    .columns = (const struct view_column[]){{NULL, "phase", SHOW_ID, NULL},
                                            PHASE_MEMORY_COLUMNS,
                                            {NULL, "main function", SHOW_NAME, NULL},
                                            {0}},
    TEXT_ROW_FOR_EACH_PHASE,
    .describe = describe_memory,
    .is_present = has_memory,
};

static size_t count_functions(const struct content *content)
{
    return phases_shown(content)->functions.count;
}

static bool stand_function(const struct content *content, struct standing *standing)
{
    const struct phase_function *function = &phases_shown(content)->functions.items[standing->row];
    standing->weight = function->instructions;
    standing->name = phase_function_name(content, function);
    return true;
}

static void describe_function(const struct content *content, size_t index, struct row *row)
{
    const struct shown_phases *shown = phases_shown(content);
    const struct phase_function *function = &shown->functions.items[index];
    struct code_place place = place_of(content, function->instruction);
    row_signed(row, function->phase);
    row_count(row, function->instructions);
    row_share(row, function->instructions, shown_phase(shown, function->phase)->row.instructions);
    row_text(row, phase_function_name(content, function));
    row_text(row, place.inlined ? place.function_name : NULL);
    row_text(row, place.module);
}

static bool has_functions_to_show(const struct content *content)
{
    return content->options->format != REPORT_TEXT || has_phases(content);
}

static const struct view view_phase_functions = {
    .name = "phases_functions",
    .key = "functions",
    .title = "Functions by phase",
    .columns = (const struct view_column[]){{"phase", "phase", SHOW_ID, NULL},
                                            {"instructions", "instr", SHOW_COUNT, NULL},
                                            {"share", "of phase", SHOW_PERCENT, NULL},
                                            {"function", "function", SHOW_NAME, NULL},
                                            {"inlined_in", "inlined in", SHOW_NAME, NULL},
                                            {"module", "module", SHOW_MODULE, NULL},
                                            {0}},
    .order = ORDER_NATURAL,
    .in_overview = true,
    .row_count = count_functions,
    .describe = describe_function,
    .stand = stand_function,
    .is_present = has_functions_to_show,
};

const struct section phases_section = {
    .analysis = "phases",
    .name = "phases",
    .views =
        (const struct view *const[]){&phases_view_list, &view_settings, &view_counts, &view_list,
                                     &view_phase_work, &view_memory, &view_phase_functions,
                                     &phases_view_stays, &phases_view_trace, NULL},
    .csv_view = &view_list,
    .formats = (const struct section_format[]){{"bbv", true, phases_write_bbv}, {0}},
    .has_series = true,
    .depends_on_order = true,
    .state_size = sizeof(struct shown_phases),
    .load = phases_load,
    .release = phases_release,
    .summarize = phases_summarize,
};
