/* Misses and traffic by function, line and instruction. */
#include "report/cache/state.h"

static const struct view_column function_columns[] = {FUNCTION_COLUMNS, {0}};
static const struct view_column line_columns[] = {LINE_COLUMNS, {0}};
static const struct view_column instruction_columns[] = {INSTRUCTION_COLUMNS, {0}};

static const struct view_column common_columns[] = {
    {"operations", NULL, SHOW_COUNT, NULL},
    {"misaligned", NULL, SHOW_COUNT, NULL},
    {"non_temporal_stores", NULL, SHOW_COUNT, NULL},
    {"non_temporal_bytes", NULL, SHOW_BYTES, NULL},
    {"accesses", "accesses", SHOW_COUNT, NULL},
    {NULL, "L1 miss", SHOW_PERCENT, NULL},
    {0},
};

/* clang-format off */
#define LEVEL_COLUMNS(n)                                                                           \
    {{"l" #n "_misses", NULL, SHOW_COUNT, NULL},                                                   \
     {"l" #n "_write_backs", NULL, SHOW_COUNT, NULL},                                              \
     {"l" #n "_remote_hits", NULL, SHOW_COUNT, NULL},                                              \
     {"l" #n "_bytes_read", NULL, SHOW_BYTES, NULL},                                               \
     {"l" #n "_bytes_written", NULL, SHOW_BYTES, NULL},                                            \
     {0}}
/* clang-format on */

enum { COLUMNS_PER_LEVEL = 5 };
static const struct view_column level_columns[CACHE_MOST_LEVELS][COLUMNS_PER_LEVEL + 1] = {
    LEVEL_COLUMNS(1), LEVEL_COLUMNS(2), LEVEL_COLUMNS(3), LEVEL_COLUMNS(4)};
static const enum cache_sum level_sums[COLUMNS_PER_LEVEL] = {
    SUM_MISSES, SUM_WRITE_BACKS, SUM_REMOTE_HITS, SUM_BYTES_READ, SUM_BYTES_WRITTEN};

/* Text has one column for all the bytes that cross from a level to the next. */
static const char *const to_next_level[CACHE_MOST_LEVELS] = {"L1-L2", "L2-L3", "L3-L4"};
static const char *const to_memory[CACHE_MOST_LEVELS] = {"L1-mem", "L2-mem", "L3-mem", "L4-mem"};

static struct view_column *append(struct view_column *end, const struct view_column *columns)
{
    while (is_column(columns))
        *end++ = *columns++;
    return end;
}

void cache_choose_columns(struct cache_report *report)
{
    static const struct view_column *const heads[CACHE_GRAINS] = {function_columns, line_columns,
                                                                  instruction_columns};
    unsigned count = report->setup.level_count;
    for (size_t grain = 0; grain < CACHE_GRAINS; grain++) {
        struct view_column *end =
            append(append(report->columns[grain], heads[grain]), common_columns);
        for (unsigned i = 0; i < count; i++) {
            end = append(end, level_columns[i]);
            *end++ = (struct view_column){
                .heading = i + 1 < count ? to_next_level[i] : to_memory[i], .type = SHOW_BYTES};
        }
    }
}

static void describe(const struct content *content, enum place_grain grain, size_t index,
                     struct row *row)
{
    static void (*const heads[CACHE_GRAINS])(struct row *, const struct content *,
                                             int32_t) = {row_function, row_line, row_instruction};
    const struct cache_report *report = cache_report_of(content);
    const uint64_t *sums = place_sums_row(&report->places[grain], index);
    heads[grain](row, content, report->places[grain].instructions.items[index]);
    for (int sum = SUM_OPERATIONS; sum <= SUM_ACCESSES; sum++)
        row_count(row, sums[sum]);
    row_share(row, cache_capped(sums[SUM_MISSES], sums[SUM_ACCESSES]), sums[SUM_ACCESSES]);
    for (unsigned i = 0; i < report->setup.level_count; i++) {
        for (size_t column = 0; column < COLUMNS_PER_LEVEL; column++)
            row_count(row, sums[level_sums[column] + i]);
        row_count(row, sums[SUM_BYTES + i]);
    }
}

/* A view's functions are not told which view it is, so each grain needs its own. */
#define PLACE_VIEW(places_key, grain, ...)                                                         \
    static size_t count_##places_key(const struct content *content)                                \
    {                                                                                              \
        return cache_report_of(content)->places[grain].instructions.count;                         \
    }                                                                                              \
    static const struct view_column *columns_of_##places_key(const struct content *content)        \
    {                                                                                              \
        return cache_report_of(content)->columns[grain];                                           \
    }                                                                                              \
    static void describe_##places_key(const struct content *content, size_t at, struct row *row)   \
    {                                                                                              \
        describe(content, grain, at, row);                                                         \
    }                                                                                              \
    static bool stand_##places_key(const struct content *content, struct standing *standing)       \
    {                                                                                              \
        return place_sums_stand(&cache_report_of(content)->places[grain], content, SUM_WEIGHT,     \
                                standing);                                                         \
    }                                                                                              \
    const struct view cache_view_##places_key = {.name = "cache_" #places_key,                     \
                                                 .key = #places_key,                               \
                                                 .row_count = count_##places_key,                  \
                                                 .columns_for = columns_of_##places_key,           \
                                                 .describe = describe_##places_key,                \
                                                 .stand = stand_##places_key,                      \
                                                 __VA_ARGS__}

PLACE_VIEW(functions, PER_FUNCTION, .title = "Cache traffic by function", .in_overview = true);
PLACE_VIEW(lines, PER_LINE, .title = "Cache traffic by line", .in_overview = true);
PLACE_VIEW(instructions, PER_INSTRUCTION, .title = "Cache traffic by instruction");
