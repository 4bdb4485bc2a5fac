#include "report/call_paths/call_paths.h"

#include <string.h>

#include "report/call_paths/merged_paths.h"

/* clang-format off */
#define COUNT_COLUMNS                                                                              \
    {"calls", NULL, SHOW_COUNT, NULL},                                                             \
    {"instructions", NULL, SHOW_COUNT, NULL},                                                      \
    {"flops", NULL, SHOW_COUNT, NULL},                                                             \
    {"loads", NULL, SHOW_COUNT, NULL},                                                             \
    {"stores", NULL, SHOW_COUNT, NULL},                                                            \
    {"bytes_loaded", NULL, SHOW_BYTES, NULL},                                                      \
    {"bytes_stored", NULL, SHOW_BYTES, NULL},                                                      \
    {"inclusive_calls", NULL, SHOW_COUNT, NULL},                                                   \
    {"inclusive_instructions", "instr", SHOW_COUNT, NULL},                                         \
    {"inclusive_flops", "flops", SHOW_COUNT, NULL},                                                \
    {"inclusive_loads", NULL, SHOW_COUNT, NULL},                                                   \
    {"inclusive_stores", NULL, SHOW_COUNT, NULL},                                                  \
    {"inclusive_bytes_loaded", "loaded", SHOW_BYTES, NULL},                                        \
    {"inclusive_bytes_stored", "stored", SHOW_BYTES, NULL}
#define PATH_COLUMNS                                                                               \
    {"id", NULL, SHOW_ID, NULL},                                                                   \
    {"parent", NULL, SHOW_ID, NULL},                                                               \
    {"depth", NULL, SHOW_PLAIN, NULL},                                                             \
    {"function", NULL, SHOW_NAME, NULL},                                                           \
    {"module", NULL, SHOW_MODULE, NULL},                                                           \
    {"reentry", NULL, SHOW_FLAG, NULL},                                                            \
    COUNT_COLUMNS
/* clang-format on */

static const struct merged_paths *merged_of(const struct content *content)
{
    return section_state(content, &call_paths_section);
}

static void row_calls(struct row *row, const struct content *content, uint64_t calls)
{
    if (content->tally.lacks_calls)
        row_absent(row);
    else
        row_count(row, calls);
}

static void row_counts(struct row *row, const struct content *content,
                       const struct path_counts *counts)
{
    row_calls(row, content, counts->own[PATH_CALLS]);
    row_work(row, content, counts->own);
    row_calls(row, content, counts->inclusive[PATH_CALLS]);
    row_work(row, content, counts->inclusive);
}

static const char *module_of(const struct content *content, int32_t function)
{
    const struct profile *profile = content->profile;
    return function == PROFILE_NONE
               ? NULL
               : profile->modules.items[profile->functions.items[function].module].path;
}

/* The names from the root down, with semicolons between them. */
static void row_whole_path(struct row *row, const struct content *content, int32_t index)
{
    const struct merged_path *paths = merged_of(content)->paths.items;
    size_t size = 1;
    for (int32_t at = index; at != PROFILE_NONE; at = paths[at].parent)
        size += strlen(merged_path_name(content, &paths[at])) + 1;
    char *text = calloc(1, size);
    row->failed |= !text;
    if (!text)
        return;
    char *start = text + size - 1;
    for (int32_t at = index; at != PROFILE_NONE; at = paths[at].parent) {
        const char *name = merged_path_name(content, &paths[at]);
        for (size_t left = strlen(name); left > 0; left--)
            *--start = name[left - 1];
        *--start = ';';
    }
    row_format(row, "%s", text + 1);
    free(text);
}

static const struct view_column *path_columns(const struct content *content)
{
    static const struct view_column usual[] = {PATH_COLUMNS, {0}};
    static const struct view_column in_csv[] = {PATH_COLUMNS, {"path", NULL, SHOW_WORD, NULL}, {0}};
    return content->options->format == REPORT_CSV ? in_csv : usual;
}

static size_t count_paths(const struct content *content)
{
    return merged_of(content)->paths.count;
}

static void describe_path(const struct content *content, size_t index, struct row *row)
{
    const struct merged_path *path = &merged_of(content)->paths.items[index];
    row_count(row, index);
    row_id(row, path->parent);
    row_count(row, path->depth);
    row_text(row, merged_path_name(content, path));
    row_text(row, module_of(content, path->function));
    row_count(row, path->kind == CALL_PATH_REENTRY);
    row_counts(row, content, &path->counts);
    if (content->options->format == REPORT_CSV)
        row_whole_path(row, content, (int32_t)index);
}

/* Ties stay in the tree's order, so that a cut list has the callers of all its paths. */
static bool stand_path(const struct content *content, struct standing *standing)
{
    const struct merged_paths *merged = merged_of(content);
    const struct merged_path *path = &merged->paths.items[standing->row];
    standing->weight = path->counts.inclusive[merged->weight];
    if (view_is_sorted_by(content, "name"))
        standing->name = merged_path_name(content, path);
    return path->is_selected;
}

static bool put_tree(const struct content *content, size_t top, FILE *out)
{
    return merged_paths_put_tree(merged_of(content), content, top, out);
}

static const struct view view_paths = {
    .name = "call_paths",
    .title = "Call paths, callees included",
    .key = "paths",
    .columns_for = path_columns,
    .order = ORDER_NATURAL,
    .row_count = count_paths,
    .describe = describe_path,
    .stand = stand_path,
    .in_overview = true,
    .put_text = put_tree,
};

static size_t count_functions(const struct content *content)
{
    return merged_of(content)->functions.count;
}

static void describe_function(const struct content *content, size_t index, struct row *row)
{
    const struct merged_paths *merged = merged_of(content);
    const struct path_function *function = &merged->functions.items[index];
    const struct path_counts *counts = &function->counts;
    row_text(row, content->profile->functions.items[function->function].name);
    row_text(row, module_of(content, function->function));
    row_share(row, counts->inclusive[merged->weight], merged->total[merged->weight]);
    row_share(row, counts->own[merged->weight], merged->total[merged->weight]);
    row_counts(row, content, counts);
    row_calls(row, content, counts->own[PATH_CALLS]);
}

static bool stand_function(const struct content *content, struct standing *standing)
{
    const struct merged_paths *merged = merged_of(content);
    const struct path_function *function = &merged->functions.items[standing->row];
    standing->weight = function->counts.inclusive[merged->weight];
    standing->name = content->profile->functions.items[function->function].name;
    return content->tally.selection.functions[function->function];
}

static const struct view view_inclusive = {
    .name = "call_paths_functions",
    .title = "Functions, callees included",
    .key = "functions",
    .columns = (const struct view_column[]){{"function", "function", SHOW_NAME, NULL},
                                            {"module", "module", SHOW_MODULE, NULL},
                                            {NULL, "share", SHOW_PERCENT, NULL},
                                            {NULL, "self", SHOW_PERCENT, NULL},
                                            COUNT_COLUMNS,
                                            {NULL, "calls", SHOW_COUNT, NULL},
                                            {0}},
    .row_count = count_functions,
    .describe = describe_function,
    .stand = stand_function,
};

static int note_gaps(const struct content *content, const struct merged_paths *merged,
                     struct error *error)
{
    ARRAY_EACH (path, &merged->paths) {
        struct figure share = figure_share(path->counts.inclusive[COUNTER_INSTRUCTIONS],
                                           merged->total[COUNTER_INSTRUCTIONS]);
        if (path->kind == CALL_PATH_OVER_LIMIT &&
            section_note(
                content, error,
                "Call paths were too many (see --max-paths) or too deep: %s of the "
                "instructions are listed by function only, under \"(past the limit)\", and "
                "inclusive counts are lower bounds.",
                share.text))
            return -1;
        if (path->kind == CALL_PATH_UNKNOWN_CALLERS &&
            section_note(
                content, error,
                "The outer callers of %s of the instructions are unknown, as after a fork, "
                "in a slice or on a coroutine's stack; their inclusive counts lack that work.",
                share.text))
            return -1;
    }
    return 0;
}

static int load(const struct content *content, void *state, struct error *error)
{
    return merged_paths_load(state, content, &call_paths_section, error)
               ? -1
               : note_gaps(content, state, error);
}

static void release(void *state)
{
    merged_paths_free(state);
}

static void summarize(const struct content *content, FILE *out)
{
    const struct merged_paths *merged = merged_of(content);
    fprintf(out, "call paths: %s, through %s function%s\n", figure_exact(merged->paths.count).text,
            figure_exact(merged->functions.count).text, merged->functions.count == 1 ? "" : "s");
}

const struct section call_paths_section = {
    .analysis = "call-paths",
    .name = "call_paths",
    .views = (const struct view *const[]){&view_paths, &view_inclusive, NULL},
    .state_size = sizeof(struct merged_paths),
    .load = load,
    .release = release,
    .summarize = summarize,
};
