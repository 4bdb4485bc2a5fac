/* The views of the program as a whole. */
#include "report/sections.h"

static const struct view_column string_fields[] = {{"text", NULL, SHOW_WORD, NULL}, {0}};

static void add_strings(struct row *row, const profile_strings *strings)
{
    size_t list = row_begin_list(row);
    ARRAY_EACH (string, strings)
        row_text(row, *string);
    row_end_list(row, list);
}

void row_ending(struct row *row, const struct content *content, int32_t index)
{
    static const struct profile_process never_started = {.ending = PROFILE_STOPPED};
    static const char *const keys[] = {
        [PROFILE_RUNNING] = "running", [PROFILE_EXITED] = "exited",   [PROFILE_KILLED] = "killed",
        [PROFILE_EXEC] = "exec",       [PROFILE_STOPPED] = "stopped",
    };
    const struct profile_process *process =
        index == PROFILE_NONE ? &never_started : &content->profile->processes.items[index];
    if (process->ending == PROFILE_EXITED && traced_has_process(&content->tally.traced, index)) {
        for (int column = 0; column < 3; column++)
            row_absent(row);
        return;
    }
    bool has_status = process->ending == PROFILE_EXITED ||
                      (process->ending == PROFILE_KILLED && process->status != 0);
    row_text(row, keys[process->ending]);
    row_id(row, has_status ? process->status : PROFILE_NONE);
    if (has_status)
        row_format(row, "%s %d", process->ending == PROFILE_EXITED ? "exit" : "signal",
                   process->status);
    else
        row_text(row, keys[process->ending]);
}

static void add_caches(struct row *row, const struct profile_run *run)
{
    size_t list = row_begin_list(row);
    ARRAY_EACH (cache, &run->caches) {
        row_id(row, cache->level);
        row_text(row, cache->kind);
        row_count(row, cache->bytes);
        row_id(row, cache->line_bytes ?: PROFILE_NONE);
        row_id(row, cache->ways ?: PROFILE_NONE);
        row_id(row, cache->shared_by);
    }
    row_end_list(row, list);
}

static void add_host(struct row *row, const struct profile_run *run, bool is_traced)
{
    row_text(row, is_traced ? NULL : run->host_name);
    row_text(row, is_traced ? NULL : run->cpu_model);
    row_id(row, is_traced ? PROFILE_NONE : run->cpu_count);
}

static size_t count_runs(const struct content *content)
{
    return content->profile->runs.count;
}

static void describe_run(const struct content *content, size_t index, struct row *row)
{
    const struct profile_run *run = &content->profile->runs.items[index];
    row_count(row, index);
    row_id(row, run->rank);
    add_strings(row, &run->command);
    add_strings(row, &run->options);
    row_text(row, run->directory);
    row_format(row, "%s", figure_date(run->started).text);
    if (content_is_traced(content, index))
        row_absent(row);
    else
        row_real(row, run->wall_seconds);
    row_ending(row, content, content->last_programs[index]);
    row_count(row, run->is_snapshot);
    row_count(row, run->instructions_left_out);
    add_strings(row, &run->notes);
    add_host(row, run, content_is_traced(content, index));
    add_caches(row, run);
    row_text(row, run->sonde_version);
}

static const struct view_column cache_fields[] = {{"level", NULL, SHOW_ID, NULL},
                                                  {"kind", NULL, SHOW_WORD, NULL},
                                                  {"bytes", NULL, SHOW_COUNT, NULL},
                                                  {"line_bytes", NULL, SHOW_COUNT, NULL},
                                                  {"ways", NULL, SHOW_COUNT, NULL},
                                                  {"shared_by", NULL, SHOW_COUNT, NULL},
                                                  {0}};

const struct view view_runs = {
    "runs",
    "Runs",
    (const struct view_column[]){{"id", "run", SHOW_ID, NULL},
                                 {"rank", "rank", SHOW_ID, NULL},
                                 {"command", "command", SHOW_LIST, string_fields},
                                 {"options", NULL, SHOW_LIST, string_fields},
                                 {"directory", NULL, SHOW_PATH, NULL},
                                 {"started", "started", SHOW_WORD, NULL},
                                 {"wall_seconds", "wall time", SHOW_SECONDS, NULL},
                                 ENDING_COLUMNS,
                                 {"snapshot", NULL, SHOW_FLAG, NULL},
                                 {"instructions_left_out", NULL, SHOW_COUNT, NULL},
                                 {"notes", NULL, SHOW_LIST, string_fields},
                                 {"host", "host", SHOW_NAME, NULL},
                                 {"cpu_model", NULL, SHOW_NAME, NULL},
                                 {"cpu_count", NULL, SHOW_COUNT, NULL},
                                 {"caches", NULL, SHOW_LIST, cache_fields},
                                 {"sonde_version", NULL, SHOW_WORD, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = count_runs,
    .describe = describe_run,
};

static bool has_analyses(const struct content *content)
{
    return content->profile->analyses.count > 0;
}

static size_t count_analyses(const struct content *content)
{
    return content->profile->analyses.count;
}

static void describe_analysis(const struct content *content, size_t index, struct row *row)
{
    const struct profile_analysis *analysis = &content->profile->analyses.items[index];
    row_text(row, analysis->name);
    row_id(row, analysis->process);
    row_count(row, analysis->start_time);
    row_count(row, analysis->end_time);
    row_count(row, analysis->thread_count);
    row_count(row, analysis->is_estimate);
    row_count(row, analysis->is_slice);
    row_count(row, analysis->is_cut_short);
    row_count(row, sections_are_approximate(analysis));
}

static bool stand_analysis(const struct content *content, struct standing *standing)
{
    return content->tally.selection
        .processes[content->profile->analyses.items[standing->row].process];
}

const struct view view_analyses = {
    "analyses",
    "Analyses",
    (const struct view_column[]){{"name", "analysis", SHOW_WORD, NULL},
                                 {"process", "process", SHOW_ID, NULL},
                                 {"start", "after", SHOW_COUNT, NULL},
                                 {"end", "up to", SHOW_COUNT, NULL},
                                 {"threads", "threads", SHOW_COUNT, NULL},
                                 {"estimate", "estimate", SHOW_FLAG, NULL},
                                 {"slice", "slice", SHOW_FLAG, NULL},
                                 {"cut_short", "cut short", SHOW_FLAG, NULL},
                                 {"approximate", "approximate", SHOW_FLAG, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = count_analyses,
    .describe = describe_analysis,
    .stand = stand_analysis,
    .is_present = has_analyses,
};

static size_t count_one(const struct content *content)
{
    (void)content;
    return 1;
}

static void fill_total(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    row->counters = content->tally.total;
}

static const struct view_column no_columns[] = {{0}};

/* These two differ only in text, which lays them out itself. */
const struct view view_totals = {
    "totals",
    "Totals",
    no_columns,
    .order = ORDER_FIXED,
    .has_counters = true,
    .row_count = count_one,
    .counters = fill_total,
};
const struct view view_counters = {
    "counters",
    "Counters",
    no_columns,
    .order = ORDER_FIXED,
    .has_counters = true,
    .row_count = count_one,
    .counters = fill_total,
};

static size_t count_ratios(const struct content *content)
{
    return content->ratio_count;
}

static void describe_ratio(const struct content *content, size_t index, struct row *row)
{
    row_text(row, content->ratios[index].key);
    row_real(row, content->ratios[index].value);
}

const struct view view_ratios = {
    "ratios",
    "Ratios",
    (const struct view_column[]){
        {"ratio", NULL, SHOW_WORD, NULL}, {"value", NULL, SHOW_REAL, NULL}, {0}},
    .order = ORDER_FIXED,
    .is_keyed = true,
    .row_count = count_ratios,
    .describe = describe_ratio,
};

static size_t count_kinds_of_work(const struct content *content)
{
    (void)content;
    return WORK_COUNT;
}

static void fill_work(const struct content *content, size_t index, struct row *row)
{
    row->counters = content->tally.by_work[index];
}

static void describe_work(const struct content *content, size_t index, struct row *row)
{
    (void)content;
    row_text(row, work_key(index));
    row_text(row, work_label(index));
}

static bool stand_work(const struct content *content, struct standing *standing)
{
    return content->options->format != REPORT_TEXT || standing->row == WORK_OWN ||
           content->tally.by_work[standing->row].values[COUNTER_INSTRUCTIONS];
}

const struct view view_work = {
    "work",
    "Own work and run-times (which include spin-waiting)",
    (const struct view_column[]){
        {"work", NULL, SHOW_WORD, NULL}, {NULL, "work", SHOW_WORD, NULL}, {0}},
    .order = ORDER_FIXED,
    .has_counters = true,
    .is_keyed = true,
    .row_count = count_kinds_of_work,
    .counters = fill_work,
    .describe = describe_work,
    .stand = stand_work,
};
