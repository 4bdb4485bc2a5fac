#include <string.h>

#include "report/diff/comparison.h"
#include "report/printable.h"

const char *diff_measure_key(const struct comparison *comparison, size_t measure)
{
    if (comparison->counters[measure] >= 0)
        return counter_key(comparison->counters[measure]);
    return measure == MEASURE_CALLS ? "calls" : "iterations";
}

size_t diff_find_measure(const struct comparison *comparison, const char *key)
{
    size_t measure = 0;
    while (measure < comparison->measure_count &&
           strcmp(diff_measure_key(comparison, measure), key) != 0)
        measure++;
    return measure;
}

bool diff_knows(const struct comparison *comparison, enum diff_scope scope, size_t measure)
{
    const struct tally *a = &comparison->contents[SIDE_A].tally;
    const struct tally *b = &comparison->contents[SIDE_B].tally;
    int counter = comparison->counters[measure];
    if (scope == DIFF_LOOPS && !comparison->has_loops)
        return false;
    if (counter >= 0)
        return !a->lacks[counter] && !b->lacks[counter];
    if (measure == MEASURE_ITERATIONS)
        return scope == DIFF_LOOPS;
    return scope == DIFF_FUNCTIONS && !a->lacks_calls && !b->lacks_calls;
}

static int check_key(const char *key, struct error *error)
{
    if (counter_find(key) < 0 && strcmp(key, "calls") != 0 && strcmp(key, "iterations") != 0)
        return error_set(error,
                         "there is no counter '%s'; try instructions, flops, loads, stores, "
                         "bytes_loaded or bytes_stored",
                         key);
    return 0;
}

int diff_check_options(const struct diff_options *options, struct error *error)
{
    if (options->limits.count > DIFF_MAX_LIMITS)
        return error_set(error, "there are more than %d thresholds", DIFF_MAX_LIMITS);
    ARRAY_EACH (limit, &options->limits) {
        if (check_key(limit->key, error))
            return -1;
        if (strcmp(limit->key, "calls") == 0 && limit->scope != DIFF_FUNCTIONS)
            return error_set(error, "only functions have calls; use --function-threshold");
        if (strcmp(limit->key, "iterations") == 0 && limit->scope != DIFF_LOOPS)
            return error_set(error, "only loops have iterations; use --loop-threshold");
    }
    return options->report.sort ? check_key(options->report.sort, error) : 0;
}

static size_t add_measure(struct comparison *comparison, const char *key)
{
    size_t measure = diff_find_measure(comparison, key);
    if (measure == comparison->measure_count)
        comparison->counters[comparison->measure_count++] = counter_find(key);
    return measure;
}

static void choose_measures(struct comparison *comparison)
{
    const struct diff_options *options = comparison->options;
    for (int measure = 0; measure < USUAL_MEASURES; measure++)
        comparison->counters[measure] = measure < MAIN_COUNTERS ? measure : -1;
    comparison->measure_count = USUAL_MEASURES;
    ARRAY_EACH (limit, &options->limits)
        add_measure(comparison, limit->key);
    if (options->report.sort)
        comparison->sort_measure = add_measure(comparison, options->report.sort);
}

static int check_levels(const struct comparison *comparison, struct error *error)
{
    const struct content *a = &comparison->contents[SIDE_A], *b = &comparison->contents[SIDE_B];
    const char *level_a = profile_level_key(a->profile), *level_b = profile_level_key(b->profile);
    if (strcmp(level_a, level_b) == 0 || comparison->options->mixes_levels)
        return 0;
    bool a_is_ir = profile_is_ir(a->profile);
    return error_set(error,
                     "%s counts LLVM IR and %s counts machine code, so only their flops mean the "
                     "same; give --mix-levels to compare them all the same",
                     (a_is_ir ? a : b)->path, (a_is_ir ? b : a)->path);
}

static int compute_side(struct content *content, struct error *error)
{
    struct error cause;
    if (content_compute(content, NEEDS(BY_FUNCTION) | NEEDS_EDGES | NEEDS_NO_SECTIONS, &cause) == 0)
        return 0;
    /* A filter's message does not say which profile it is about. */
    if (strstr(cause.message, content->path))
        return error_set(error, "%s", cause.message);
    return error_set(error, "%s: %s", content->path, cause.message);
}

static int compare(struct comparison *comparison, const char *const paths[SIDES],
                   struct error *error)
{
    struct content *contents = comparison->contents;
    if (content_open(&contents[SIDE_A], paths[SIDE_A], &comparison->options->report, error) ||
        content_open(&contents[SIDE_B], paths[SIDE_B], &comparison->options->report, error) ||
        check_levels(comparison, error) || compute_side(&contents[SIDE_A], error) ||
        compute_side(&contents[SIDE_B], error))
        return -1;
    comparison->has_loops =
        !contents[SIDE_A].tally.lacks_code && !contents[SIDE_B].tally.lacks_code;
    choose_measures(comparison);
    if (diff_match(comparison, error) || diff_note_mismatches(comparison, error))
        return -1;
    return diff_apply_limits(comparison, error);
}

static void put_aside(const char *label, const profile_strings *sentences, FILE *aside)
{
    ARRAY_EACH (sentence, sentences) {
        fprintf(aside, "sonde: %s", label);
        printable_put(*sentence, aside);
        fputc('\n', aside);
    }
}

/* A build's log should say why it failed, wherever the comparison went. */
static bool put_breaches(const struct comparison *comparison, FILE *aside)
{
    enum { MOST_SHOWN = 20 };
    size_t count = comparison->breaches.count;
    profile_strings sentences = {0};
    bool added = true;
    for (size_t at = 0; added && at < count && at < MOST_SHOWN; at++)
        added = diff_describe_breach(comparison, &comparison->breaches.items[at], &sentences);
    put_aside("", &sentences, aside);
    if (count > MOST_SHOWN)
        fprintf(aside, "sonde: and %zu more; --format json lists all\n", count - MOST_SHOWN);
    profile_strings_free(&sentences);
    return added;
}

static bool put(const struct comparison *comparison, FILE *out, FILE *aside)
{
    enum report_format format = comparison->options->report.format;
    bool written = format == REPORT_JSON  ? diff_put_json(comparison, out)
                   : format == REPORT_CSV ? diff_put_csv(comparison, out)
                                          : diff_put_text(comparison, out);
    fflush(out);
    if (format == REPORT_CSV)
        put_aside("note: ", &comparison->notes, aside);
    return written && put_breaches(comparison, aside);
}

int diff_write(const char *const paths[2], const struct diff_options *options, FILE *out,
               FILE *aside, bool *is_over_limit, struct error *error)
{
    struct comparison comparison = {.options = options};
    int result = compare(&comparison, paths, error);
    if (result == 0 && !put(&comparison, out, aside))
        result = error_no_memory(error);
    *is_over_limit = comparison.breaches.count > 0;
    for (int scope = 0; scope < DIFF_SCOPES; scope++)
        array_free(&comparison.rows[scope]);
    array_free(&comparison.values);
    array_free(&comparison.breaches);
    profile_strings_free(&comparison.notes);
    for (int side = 0; side < SIDES; side++)
        if (comparison.contents[side].options)
            content_close(&comparison.contents[side]);
    return result;
}
