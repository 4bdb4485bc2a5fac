/* The parts of the text report that are plots and sentences. */
#include <math.h>
#include <string.h>

#include "report/places.h"
#include "report/plot.h"
#include "report/printable.h"
#include "report/working_set/results.h"

enum { CODE_PLOT_HEIGHT = 4, OVERVIEW_PEAKS = 3, OVERVIEW_FRAMES = 6, NAME_WIDTH = 60 };

static struct figure size_of(const struct working_set_results *results, double pages)
{
    return figure_size(pages * results->setup->page_bytes);
}

struct curve {
    const struct working_set_results *results;
    enum page_kind kind;
    char *marks; /* for each sample */
};

static struct plot_point point_of(const void *context, size_t index)
{
    const struct curve *curve = context;
    const struct shown_sample *sample = &curve->results->samples.items[index];
    return (struct plot_point){
        sample->time, (double)sample->pages[curve->kind] * curve->results->setup->page_bytes,
        curve->marks[index]};
}

/* A peak that starts between two stored samples is marked at the later. */
static void mark_peaks(const struct curve *curve)
{
    const struct working_set_results *results = curve->results;
    size_t index = 0;
    ARRAY_EACH (peak, &results->peaks) {
        while (index + 1 < results->samples.count &&
               results->samples.items[index].time < peak->time)
            index++;
        if (peak->kind == curve->kind && peak->sign)
            curve->marks[index] = peak->sign > 0 ? '^' : 'v';
    }
}

static bool put_plot(const struct content *content, enum page_kind kind, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    struct curve curve = {results, kind, calloc(results->samples.count, 1)};
    if (!curve.marks)
        return false;
    mark_peaks(&curve);
    fputc('\n', out);
    plot_series(content,
                &(struct plot){"instructions", page_kind_name(kind), SHOW_COUNT, SHOW_SIZE,
                               kind == CODE_PAGES ? CODE_PLOT_HEIGHT : 0, results->samples.count,
                               &curve, point_of},
                out);
    free(curve.marks);
    return true;
}

bool working_set_put_overview(const struct content *content, size_t top, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    const struct working_set_setup *setup = results->setup;
    uint64_t count = results->summary.of->sample_count;
    if (count == 0)
        return section_put_text(content, out, "No instructions were analysed.");
    if (!section_put_text(content, out,
                          "Pages of %s touched in the last %s instructions, sampled every %s (%s "
                          "sample%s).",
                          figure_size(setup->page_bytes).text, figure_exact(setup->tau).text,
                          figure_exact(setup->every).text, figure_exact(count).text,
                          count == 1 ? "" : "s") ||
        !section_put_table(content, &working_set_statistics_view, top, out))
        return false;
    return results->samples.count < 2 ||
           (put_plot(content, DATA_PAGES, out) && put_plot(content, CODE_PAGES, out));
}

static size_t frames_shown(const struct content *content)
{
    return content->options->views.count ? SIZE_MAX : OVERVIEW_FRAMES;
}

static struct figure in_thread(const struct content *content, int32_t thread)
{
    const struct profile *profile = content->profile;
    return profile->threads.count > profile->processes.count
               ? figure_format(", in thread %d", thread)
               : (struct figure){""};
}

static bool put_source(const struct content *content, const struct working_set_peak *peak,
                       FILE *out)
{
    struct code_place place = place_of(content, peak->source);
    char *name = printable(place.inlined ?: place.function_name);
    if (!name)
        return false;
    if (!content->options->full_names)
        shorten_name(name, NAME_WIDTH);
    fprintf(out, "    (%s of it came in through %s",
            size_of(working_set_of(content), peak->source_pages).text, name);
    free(name);
    if (place.file) {
        fputs(", ", out);
        printable_put(basename(place.file), out);
        fprintf(out, ":%d", place.line);
    }
    fputs(")\n", out);
    return true;
}

static bool put_peak(const struct content *content, const struct working_set_peak *peak, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    bool has_source = peak->sign > 0 && peak->kind == DATA_PAGES && peak->source_pages;
    return section_put_text(content, out, "At instruction %s, %s %s from %s to %s%s:",
                            figure_exact(peak->time).text, page_kind_name(peak->kind),
                            peak->sign > 0 ? "rose" : "fell", size_of(results, peak->level).text,
                            size_of(results, peak->pages).text,
                            in_thread(content, peak->thread).text) &&
           stacks_put_text(&results->stacks, content, peak->stack, frames_shown(content), out) &&
           (!has_source || put_source(content, peak, out));
}

static int compare_heights(const void *left, const void *right)
{
    const struct working_set_peak *a = *(const struct working_set_peak *const *)left;
    const struct working_set_peak *b = *(const struct working_set_peak *const *)right;
    return COMPARE(fabs(b->pages - b->level), fabs(a->pages - a->level)) ?: COMPARE(a, b);
}

static bool put_no_peaks(const struct content *content, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    if (results->summary.of->sample_count == 0)
        return section_put_text(content, out, "None.");
    if (results->summary.of->sample_count > results->setup->peak_window)
        return section_put_text(content, out, "None; a smaller --peak-threshold finds more.");
    return section_put_text(content, out,
                            "None, as the detector first needs %s samples; try a smaller --every.",
                            figure_exact(results->setup->peak_window).text);
}

bool working_set_put_peaks(const struct content *content, size_t top, FILE *out)
{
    ARRAY(const struct working_set_peak *) starts = {0};
    bool written = true;
    ARRAY_EACH (peak, &working_set_of(content)->peaks)
        written = written && (!peak->sign || array_push(&starts, peak));
    array_sort(&starts, compare_heights);
    if (!content->options->views.count && !content->options->top)
        top = OVERVIEW_PEAKS;
    for (size_t i = 0; written && i < starts.count && i < top; i++)
        written = put_peak(content, starts.items[i], out);
    if (starts.count > top)
        fprintf(out, "  ... and %s smaller\n", figure_exact(starts.count - top).text);
    written = written && (starts.count || put_no_peaks(content, out));
    array_free(&starts);
    return written;
}

bool working_set_put_stacks(const struct content *content, size_t top, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    for (size_t i = 0; i < results->stacks_at.count && i < top; i++) {
        const struct working_set_stack_at *at = &results->stacks_at.items[i];
        fprintf(out, "  At instruction %s%s:\n", figure_exact(at->time).text,
                in_thread(content, at->thread).text);
        if (!stacks_put_text(&results->stacks, content, at->stack, frames_shown(content), out))
            return false;
    }
    if (results->stacks_at.count > top)
        fprintf(out, "  ... and %zu more\n", results->stacks_at.count - top);
    return true;
}

void working_set_summarize(const struct content *content, FILE *out)
{
    const struct working_set_results *results = working_set_of(content);
    const struct working_set_series *code = &results->summary.of[CODE_PAGES];
    const struct working_set_series *data = &results->summary.of[DATA_PAGES];
    if (results->has_series && data->sample_count)
        fprintf(out, "working set: data mean %s, peak %s; code mean %s, peak %s\n",
                size_of(results, data->mean).text, size_of(results, data->peak).text,
                size_of(results, code->mean).text, size_of(results, code->peak).text);
}
