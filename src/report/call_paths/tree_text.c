/* The call tree as text. */
#include <string.h>

#include "report/call_paths/merged_paths.h"
#include "report/printable.h"
#include "report/text.h"

enum {
    LINES_PER_TOP = 2, /* a tree spends lines on callers that do nothing themselves */
    NEGLIGIBLE = 1000, /* without --top, paths below this fraction are not shown */
    TREE_WIDTH = 48,
    DEEPEST_INDENT = 12,
};

struct line {
    uint64_t weight;
    size_t path;
};

typedef ARRAY(struct line) line_list;

static int compare_paths(const void *left, const void *right)
{
    return COMPARE(((const struct line *)left)->path, ((const struct line *)right)->path);
}

static int compare_weights(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: compare_paths(a, b);
}

/* Stubs and the C library's start only pass control on, so their callees take their place. */
static bool is_skipped(const struct merged_paths *merged, const struct content *content,
                       size_t index)
{
    const struct merged_path *path = &merged->paths.items[index];
    const char *name = merged_path_name(content, path), *mark = strrchr(name, '@');
    return path->counts.own[merged->weight] <= merged->total[merged->weight] / 20 &&
           path->counts.own[merged->weight] < path->counts.inclusive[merged->weight] &&
           ((mark && strcmp(mark, "@plt") == 0) || strcmp(name, "_start") == 0 ||
            strcmp(name, "_dl_start_user") == 0 ||
            strncmp(name, "__libc_start_", strlen("__libc_start_")) == 0);
}

/* Returns how many paths are left out, or -1 if memory ran out. */
static int64_t choose_lines(const struct merged_paths *merged, const struct content *content,
                            size_t top, line_list *lines)
{
    uint64_t least = content->options->top || !filter_is_empty(&content->options->filter)
                         ? 0
                         : merged->total[merged->weight] / NEGLIGIBLE;
    int64_t count = 0;
    for (size_t i = 0; i < merged->paths.count; i++) {
        struct line line = {merged->paths.items[i].counts.inclusive[merged->weight], i};
        if (!merged->paths.items[i].is_selected || is_skipped(merged, content, i))
            continue;
        count++;
        if (line.weight >= least && !array_push(lines, line))
            return -1;
    }
    array_sort(lines, compare_weights);
    size_t most = content->options->top ? top : LINES_PER_TOP * top;
    lines->count = lines->count < most ? lines->count : most;
    array_sort(lines, compare_paths);
    return count - (int64_t)lines->count;
}

static void add_name(struct grid *grid, const struct merged_paths *merged,
                     const struct content *content, const struct merged_path *path)
{
    int depth = 0;
    for (int32_t at = path->parent; at != PROFILE_NONE; at = merged->paths.items[at].parent)
        depth += !is_skipped(merged, content, at);
    bool is_full = content->options->full_names, is_deep = depth > DEEPEST_INDENT && !is_full;
    struct figure level = is_deep ? figure_format("[%d] ", depth) : (struct figure){""};
    int indent = 2 * (is_deep ? DEEPEST_INDENT : depth);
    const char *mark = path->kind == CALL_PATH_REENTRY ? " (again)" : "";
    char *name = printable(merged_path_name(content, path)), *text;
    if (name && !is_full)
        shorten_name(name, TREE_WIDTH - indent - strlen(level.text) - strlen(mark));
    if (name && asprintf(&text, "%*s%s%s%s", indent, "", level.text, name, mark) >= 0) {
        grid_cell(grid, text);
        free(text);
    } else {
        grid->failed = true;
    }
    free(name);
}

static void add_count(struct grid *grid, const struct content *content, uint64_t count,
                      const char *unit, bool is_shown)
{
    struct figure figure = content->options->exact || count == 0
                               ? figure_exact(count)
                               : figure_scaled((double)count, unit);
    grid_cell(grid, is_shown ? figure.text : "");
}

static void add_line(struct grid *grid, const struct merged_paths *merged,
                     const struct content *content, const struct merged_path *path)
{
    const uint64_t *inclusive = path->counts.inclusive, *total = merged->total;
    const bool *lacks = content->tally.lacks;
    int weight = merged->weight;
    const char *unit = weight == COUNTER_BYTES_LOADED || weight == COUNTER_BYTES_STORED ? "B" : "";
    add_count(grid, content, inclusive[weight], unit, true);
    grid_cell(grid, figure_share(inclusive[weight], total[weight]).text);
    add_count(grid, content, path->counts.own[weight], unit, true);
    add_count(grid, content, inclusive[COUNTER_FLOPS], "",
              weight != COUNTER_FLOPS && total[COUNTER_FLOPS] && !lacks[COUNTER_FLOPS]);
    add_count(grid, content, inclusive[COUNTER_BYTES_LOADED] + inclusive[COUNTER_BYTES_STORED], "B",
              !lacks[COUNTER_BYTES_LOADED]);
    add_count(grid, content, path->counts.own[PATH_CALLS], "",
              weight != PATH_CALLS && path->function != PROFILE_NONE &&
                  !content->tally.lacks_calls);
    add_name(grid, merged, content, path);
}

bool merged_paths_put_tree(const struct merged_paths *merged, const struct content *content,
                           size_t top, FILE *out)
{
    static const char *const weights[PATH_COUNTS] = {"instr",  "flops",  "loads", "stores",
                                                     "loaded", "stored", "calls"};
    const char *const headings[] = {
        weights[merged->weight], "share", "self", "flops", "bytes", "calls"};
    line_list lines = {0};
    int64_t left_out = choose_lines(merged, content, top, &lines);
    struct grid grid = {.failed = left_out < 0};
    for (size_t i = 0; i < LENGTH_OF(headings); i++)
        grid_column(&grid, headings[i], FIT_NUMBER);
    grid_column(&grid, "path", FIT_WORD);
    ARRAY_EACH (line, &lines)
        add_line(&grid, merged, content, &merged->paths.items[line->path]);
    for (size_t i = 0; left_out > 0 && i < LENGTH_OF(headings); i++)
        grid_cell(&grid, "");
    if (left_out > 0)
        grid_cell(&grid, figure_format("(%s more)", figure_exact(left_out).text).text);
    fputs(lines.count ? "" : "  (none)\n", out);
    array_free(&lines);
    return grid_finish(&grid, false, out);
}
