/* The working set over time, thinned to what a screen can show, and its tallest peaks.
 *
 * A long series is cut into stretches. Each keeps the samples at which code and data are least and
 * greatest, so the line that is drawn reaches every height that the whole series does. */
#include <math.h>
#include <sys/param.h>

#include "report/html/data.h"
#include "report/working_set/results.h"

enum { STRETCHES = 1000, KEPT_IN_STRETCH = 2 * PAGE_KINDS, USUAL_PEAKS = 200 };

static int compare_indices(const void *left, const void *right)
{
    return COMPARE(*(const size_t *)left, *(const size_t *)right);
}

static void find_extremes(const struct shown_sample *samples, size_t first, size_t end,
                          size_t kept[KEPT_IN_STRETCH])
{
    for (size_t kind = 0; kind < PAGE_KINDS; kind++) {
        size_t least = first, greatest = first;
        for (size_t i = first; i < end; i++) {
            least = samples[i].pages[kind] < samples[least].pages[kind] ? i : least;
            greatest = samples[i].pages[kind] > samples[greatest].pages[kind] ? i : greatest;
        }
        kept[2 * kind] = least;
        kept[2 * kind + 1] = greatest;
    }
    qsort(kept, KEPT_IN_STRETCH, sizeof *kept, compare_indices);
}

static void add_sample(struct html_data *data, json_t *points, const struct shown_sample *sample)
{
    html_push(data, points,
              json_pack("[ooo]", html_count(sample->time), html_count(sample->pages[CODE_PAGES]),
                        html_count(sample->pages[DATA_PAGES])));
}

static json_t *thin_samples(struct html_data *data, const struct shown_sample *samples,
                            size_t count)
{
    json_t *points = json_array();
    size_t stretches = count <= (size_t)STRETCHES * KEPT_IN_STRETCH ? count : STRETCHES;
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        size_t kept[KEPT_IN_STRETCH];
        find_extremes(samples, count * stretch / stretches, count * (stretch + 1) / stretches,
                      kept);
        for (size_t i = 0; i < KEPT_IN_STRETCH; i++)
            if (i == 0 || kept[i] != kept[i - 1])
                add_sample(data, points, &samples[kept[i]]);
    }
    return points;
}

static int compare_heights(const void *left, const void *right, void *peaks)
{
    const struct working_set_peak *a = (struct working_set_peak *)peaks + *(const size_t *)left;
    const struct working_set_peak *b = (struct working_set_peak *)peaks + *(const size_t *)right;
    return COMPARE(fabs(b->pages - b->level), fabs(a->pages - a->level)) ?: COMPARE(a, b);
}

/* The view also has a row for the end of each peak. */
static json_t *tallest_peaks(struct html_data *data, const struct working_set_results *results)
{
    const struct view *view = html_find_view(data->content, "working_set_peaks");
    if (!view)
        return json_null();
    size_t *starts = calloc(results->peaks.count + 1, sizeof *starts), count = 0;
    if (!starts)
        return NULL;
    for (size_t i = 0; i < results->peaks.count; i++)
        if (results->peaks.items[i].sign)
            starts[count++] = i;
    qsort_r(starts, count, sizeof *starts, compare_heights, results->peaks.items);
    size_t shown = MIN(count, html_limit(data, USUAL_PEAKS));
    json_t *table = html_table(data, (struct html_table){view, shown, .indices = starts});
    html_set(data, table, "cut", html_count(count - shown));
    free(starts);
    return table;
}

json_t *html_working_set(struct html_data *data)
{
    const struct working_set_results *results = working_set_of(data->content);
    if (!results || !results->has_series)
        return json_null();
    return json_pack("{so so so}", "stored", html_count(results->samples.count), "samples",
                     thin_samples(data, results->samples.items, results->samples.count), "peaks",
                     tallest_peaks(data, results));
}
