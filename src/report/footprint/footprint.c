/* Processes share no bytes here, so their groups of bytes are simply put together. */
#include "report/footprint/footprint.h"

#include "profile/packed.h"
#include "profile/tables_footprint.h"
#include "report/places.h"

enum { CURVE_STEPS = 1000 }; /* the curve skips a point that is under a step above the last */

static const unsigned percents[] = {10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100};

/* The hottest `bytes`, and the accesses of a byte that they take. */
struct cover {
    uint64_t bytes, accesses;
};

struct results {
    const struct content *content;
    struct cover total;
    ARRAY(struct byte_group) groups; /* the hottest first, once loaded */
    size_t merged_count;
    ARRAY(struct cover) curve;
    struct place_sums functions;
};

static const struct results *results_of(const struct content *content)
{
    return section_state(content, &footprint_section);
}

const struct byte_group *footprint_groups(const struct content *content, size_t *count)
{
    *count = results_of(content)->groups.count;
    return results_of(content)->groups.items;
}

uint64_t footprint_of_function(const struct content *content, int32_t function)
{
    const uint64_t *bytes = place_sums_of_function(&results_of(content)->functions, function);
    return bytes ? *bytes : 0;
}

static int compare_groups(const void *left, const void *right)
{
    const struct byte_group *a = left, *b = right;
    return COMPARE(b->accesses, a->accesses);
}

static void merge_groups(struct results *results)
{
    array_sort(&results->groups, compare_groups);
    size_t kept = 0;
    ARRAY_EACH (group, &results->groups) {
        if (kept && results->groups.items[kept - 1].accesses == group->accesses)
            results->groups.items[kept - 1].bytes += group->bytes;
        else
            results->groups.items[kept++] = *group;
    }
    results->groups.count = results->merged_count = kept;
}

static int add_groups(struct results *results, const packed_values *values, uint64_t unique_bytes,
                      struct error *error)
{
    struct cover *total = &results->total;
    uint64_t bytes_before = total->bytes, accesses;
    struct byte_group group = {0};
    bool is_sound = values->count % 2 == 0;
    for (size_t i = 0; is_sound && i < values->count; i += 2) {
        group = (struct byte_group){group.accesses + values->items[i], values->items[i + 1]};
        is_sound = !__builtin_mul_overflow(group.accesses, group.bytes, &accesses) && accesses &&
                   !__builtin_add_overflow(total->accesses, accesses, &total->accesses);
        total->bytes += group.bytes;
        if (!array_push(&results->groups, group))
            return error_no_memory(error);
    }
    if (!is_sound || total->bytes - bytes_before != unique_bytes)
        return section_damaged(results->content, "its footprint does not add up", error);
    return 0;
}

static int take_process(void *context, const void *untyped, struct error *error)
{
    const struct footprint *row = untyped;
    packed_values values = {0};
    int result = packed_unpack(row->byte_groups, 2 * FOOTPRINT_MOST_GROUPS, &values, error);
    if (result == 0)
        result = add_groups(context, &values, row->unique_bytes, error);
    array_free(&values);
    struct results *results = context;
    if (results->groups.count > 2 * results->merged_count)
        merge_groups(results); /* or a thousand ranks would take a thousand times the room */
    return result;
}

static int take_function(void *context, const void *untyped, struct error *error)
{
    struct results *results = context;
    const struct footprint_function *row = untyped;
    return place_sums_add(&results->functions, results->content, row->instruction,
                          &row->unique_bytes, error);
}

static bool make_curve(struct results *results)
{
    struct cover point = {0};
    uint64_t last = 0, all = results->total.accesses;
    ARRAY_EACH (group, &results->groups) {
        point.bytes += group->bytes;
        point.accesses += group->bytes * group->accesses;
        if (point.accesses - last <= all / CURVE_STEPS && point.accesses < all)
            continue;
        if (!array_push(&results->curve, point))
            return false;
        last = point.accesses;
    }
    return true;
}

static int load(const struct content *content, void *state, struct error *error)
{
    struct results *results = state;
    results->content = content;
    results->functions = (struct place_sums){.grain = PER_FUNCTION, .width = 1};
    if (section_read(content, &footprint_section, &footprints_table, OF_ALL_PROCESSES, take_process,
                     results, error) ||
        section_read(content, &footprint_section, &footprint_functions_table, OF_ALL_PROCESSES,
                     take_function, results, error))
        return -1;
    merge_groups(results);
    return make_curve(results) ? 0 : error_no_memory(error);
}

static void release(void *state)
{
    struct results *results = state;
    array_free(&results->groups);
    array_free(&results->curve);
    place_sums_free(&results->functions);
}

/* The fewest bytes that take at least this share of the accesses. */
static uint64_t bytes_for(const struct results *results, unsigned percent)
{
    uint64_t wanted = ((unsigned __int128)results->total.accesses * percent + 99) / 100, bytes = 0;
    ARRAY_EACH (group, &results->groups) {
        if (wanted <= group->accesses * group->bytes)
            return bytes + (wanted - 1) / group->accesses + 1;
        wanted -= group->accesses * group->bytes;
        bytes += group->bytes;
    }
    return bytes;
}

static void describe_totals(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    row_count(row, results_of(content)->total.bytes);
    row_count(row, results_of(content)->total.accesses);
}

static size_t count_shares(const struct content *content)
{
    (void)content;
    return LENGTH_OF(percents);
}

static void describe_share(const struct content *content, size_t index, struct row *row)
{
    uint64_t bytes = bytes_for(results_of(content), percents[index]);
    row_count(row, percents[index]);
    row_format(row, "%u%%", percents[index]);
    row_count(row, bytes);
    row_share(row, bytes, results_of(content)->total.bytes);
}

/* The default text has room for a few. */
static bool stand_share(const struct content *content, struct standing *standing)
{
    unsigned percent = percents[standing->row];
    return content->options->format != REPORT_TEXT || content->options->views.count ||
           percent == 50 || percent >= 80;
}

static size_t count_points(const struct content *content)
{
    return results_of(content)->curve.count;
}

static void describe_point(const struct content *content, size_t index, struct row *row)
{
    const struct results *results = results_of(content);
    row_count(row, results->curve.items[index].bytes);
    row_count(row, results->curve.items[index].accesses);
    row_share(row, results->curve.items[index].accesses, results->total.accesses);
}

static size_t count_functions(const struct content *content)
{
    return results_of(content)->functions.instructions.count;
}

static void describe_function(const struct content *content, size_t index, struct row *row)
{
    const struct results *results = results_of(content);
    uint64_t bytes = *place_sums_row(&results->functions, index);
    row_function(row, content, results->functions.instructions.items[index]);
    row_count(row, bytes);
    row_share(row, bytes, results->total.bytes);
}

static bool stand_function(const struct content *content, struct standing *standing)
{
    return place_sums_stand(&results_of(content)->functions, content, 0, standing);
}

static const struct view coverage_view = {
    "footprint_coverage",
    "Footprint: the hottest bytes",
    (const struct view_column[]){{"percent", NULL, SHOW_PLAIN, NULL},
                                 {NULL, "of the accesses", SHOW_PLAIN, NULL},
                                 {"bytes", "fall on", SHOW_SIZE, NULL},
                                 {NULL, "of all bytes", SHOW_PERCENT, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = count_shares,
    .describe = describe_share,
    .stand = stand_share,
    .key = "coverage",
    .in_overview = true,
};

static const struct view totals_view = {
    "footprint_totals",
    "Footprint",
    (const struct view_column[]){{"unique_bytes", "unique bytes", SHOW_SIZE, NULL},
                                 {"bytes_accessed", "bytes accessed", SHOW_BYTES, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .describe = describe_totals,
    .layout = LAYOUT_FIELDS,
};

static const struct view curve_view = {
    "footprint_curve",
    "Footprint: the curve",
    (const struct view_column[]){{"bytes", "hottest", SHOW_SIZE, NULL},
                                 {"bytes_accessed", "accessed", SHOW_BYTES, NULL},
                                 {"share", "share", SHOW_PERCENT, NULL},
                                 {0}},
    .order = ORDER_SERIES,
    .row_count = count_points,
    .describe = describe_point,
    .key = "curve",
    .only = IN_JSON | IN_CSV,
};

static const struct view functions_view = {
    "footprint_functions",
    "Footprint by function",
    (const struct view_column[]){FUNCTION_COLUMNS,
                                 {"unique_bytes", "unique bytes", SHOW_SIZE, NULL},
                                 {NULL, "of all", SHOW_PERCENT, NULL},
                                 {0}},
    .row_count = count_functions,
    .describe = describe_function,
    .stand = stand_function,
    .key = "functions",
    .in_overview = true,
};

/* Beside counters, the figure would mislead if it were not of the same work. */
static bool matches_counters(const struct content *content, bool is_total)
{
    const struct filter *filter = &content->options->filter;
    return !filter->regions.count && !filter->threads.count &&
           !(is_total && (filter->functions.count || filter->modules.count));
}

static void add_unique_bytes(const struct content *content, int32_t function, struct row *row)
{
    const struct results *results = results_of(content);
    const uint64_t *bytes = function == PROFILE_NONE
                                ? &results->total.bytes
                                : place_sums_of_function(&results->functions, function);
    if (matches_counters(content, function == PROFILE_NONE))
        row_count(row, bytes ? *bytes : 0);
    else
        row_absent(row);
}

static void summarize(const struct content *content, FILE *out)
{
    const struct results *results = results_of(content);
    fprintf(out, "footprint: %s; half of the accesses fall on %s\n",
            figure_size(results->total.bytes).text, figure_size(bytes_for(results, 50)).text);
}

const struct section footprint_section = {
    .analysis = "footprint",
    .name = "footprint",
    .views = (const struct view *const[]){&totals_view, &coverage_view, &functions_view,
                                          &curve_view, NULL},
    .csv_view = &coverage_view,
    .totals = {(const struct view_column[]){{"unique_bytes", "unique bytes", SHOW_SIZE, NULL}, {0}},
               add_unique_bytes},
    .functions = {(const struct view_column[]){{"unique_bytes", NULL, SHOW_SIZE, NULL}, {0}},
                  add_unique_bytes},
    .state_size = sizeof(struct results),
    .load = load,
    .release = release,
    .summarize = summarize,
};
