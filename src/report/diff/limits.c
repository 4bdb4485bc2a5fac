/* Thresholds. A gate that cannot judge must not pass, so every doubt here is an error. */
#include <inttypes.h>
#include <string.h>

#include "report/diff/comparison.h"

typedef unsigned __int128 wide;

static bool is_more_than_share(uint64_t amount, uint64_t share, uint64_t whole)
{
    return (wide)amount * DIFF_WHOLE > (wide)share * whole;
}

/* For calls and iterations, which the totals lack, that of all rows. */
static uint64_t total_in_a(const struct comparison *comparison, enum diff_scope scope,
                           size_t measure)
{
    uint64_t total = 0;
    ARRAY_EACH (row, &comparison->rows[comparison->counters[measure] < 0 ? scope : DIFF_TOTALS])
        total += diff_values(comparison, row, SIDE_A)[measure];
    return total;
}

static int apply_limit(struct comparison *comparison, const struct diff_limit *limit,
                       struct error *error)
{
    const struct diff_options *options = comparison->options;
    size_t measure = diff_find_measure(comparison, limit->key);
    if (!diff_knows(comparison, limit->scope, measure))
        return error_set(error, "cannot apply a threshold to %s%s, which a trace did not tell",
                         limit->key, limit->scope == DIFF_LOOPS ? " of loops" : "");
    uint64_t total = total_in_a(comparison, limit->scope, measure);
    bool has_floor = limit->is_relative && limit->scope != DIFF_TOTALS;
    ARRAY_EACH (row, &comparison->rows[limit->scope]) {
        uint64_t a = diff_values(comparison, row, SIDE_A)[measure];
        uint64_t change = diff_distance(comparison, row, measure);
        bool has_grown = diff_values(comparison, row, SIDE_B)[measure] > a;
        bool is_over = limit->is_relative ? is_more_than_share(change, limit->amount, a)
                                          : change > limit->amount;
        if (!is_over || !(has_grown || options->limits_decreases) ||
            (has_floor && !is_more_than_share(change, options->ignored_share, total)))
            continue;
        if (!array_push(&comparison->breaches, (struct diff_breach){limit, row, measure}))
            return error_no_memory(error);
    }
    return 0;
}

static bool has_ended_like(const struct profile_process *process, const struct content *other,
                           size_t run)
{
    int32_t last = run < other->profile->runs.count ? other->last_programs[run] : PROFILE_NONE;
    const struct profile_process *twin =
        last == PROFILE_NONE ? NULL : &other->profile->processes.items[last];
    return twin && twin->ending == process->ending && twin->status == process->status;
}

/* A program that broke off early has done less work, and would pass any threshold. */
static int check_complete(const struct content *content, const struct content *other,
                          struct error *error)
{
    const struct profile *profile = content->profile;
    if (content->is_snapshot)
        return error_set(error, "cannot apply thresholds: %s is a snapshot of an unfinished run",
                         content->path);
    for (size_t run = 0; run < profile->runs.count; run++) {
        int32_t last = content->last_programs[run];
        if (last == PROFILE_NONE || content_is_traced(content, (int32_t)run))
            continue;
        const struct profile_process *process = &profile->processes.items[last];
        bool has_succeeded = process->ending == PROFILE_EXITED && process->status == 0;
        if (!has_succeeded && !has_ended_like(process, other, run))
            return error_set(error,
                             "cannot apply thresholds: the program of %s did not exit with 0, and "
                             "that of %s ended otherwise",
                             content->path, other->path);
    }
    return 0;
}

int diff_apply_limits(struct comparison *comparison, struct error *error)
{
    const struct content *contents = comparison->contents;
    if (!comparison->options->limits.count)
        return 0;
    if (check_complete(&contents[SIDE_A], &contents[SIDE_B], error) ||
        check_complete(&contents[SIDE_B], &contents[SIDE_A], error))
        return -1;
    ARRAY_EACH (limit, &comparison->options->limits)
        if (apply_limit(comparison, limit, error))
            return -1;
    return 0;
}

struct figure diff_relative_change(uint64_t a, uint64_t b)
{
    if (a == b || a == 0)
        return figure_format(a == b ? "0%%" : "new");
    double percent = 100 * (b > a ? (double)(b - a) : -(double)(a - b)) / (double)a;
    if (percent > -0.05 && percent < 0.05)
        return figure_format("%c<0.1%%", b > a ? '+' : '-');
    if (percent < -99.9 && b > 0)
        return figure_format("-99.9%%");
    return figure_format(percent > 999 || b == 0 ? "%+.0f%%" : "%+.1f%%", percent);
}

bool diff_describe_breach(const struct comparison *comparison, const struct diff_breach *breach,
                          profile_strings *sentences)
{
    const struct diff_limit *limit = breach->limit;
    const struct diff_side *side = diff_naming_side(breach->row);
    uint64_t a = diff_values(comparison, breach->row, SIDE_A)[breach->measure];
    uint64_t b = diff_values(comparison, breach->row, SIDE_B)[breach->measure];
    struct figure place = {""};
    if (limit->scope == DIFF_LOOPS)
        place = side->file ? figure_format("the loop at line %d of ", side->line)
                           : figure_format("the loop at 0x%" PRIx64 " in ", side->address);
    struct figure allowed =
        limit->is_relative ? figure_format("%.10g%%", 100.0 * (double)limit->amount / DIFF_WHOLE)
                           : figure_exact(limit->amount);
    return profile_strings_add(
        sentences, "%s of %s%s went from %s to %s (%s), past the threshold of %s", limit->key,
        place.text, breach->row->function ?: "the whole program", figure_exact(a).text,
        figure_exact(b).text, diff_relative_change(a, b).text, allowed.text);
}
