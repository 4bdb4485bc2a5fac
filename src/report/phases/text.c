/* What the text report and the summary say of phases, besides tables. */
#include "report/phases/shown.h"
#include "report/plot.h"

static const char marks[] = "0123456789abcdefghijklmnopqrstuvwxyz";
enum { MARKED_PHASES = sizeof marks - 1, DIGITS = 10 };

static struct plot_point stay_point(const void *context, size_t index)
{
    const struct shown_phases *shown = context;
    const struct label_stay *stay = &shown->stays.items[index];
    struct plot_point point = {(double)stay->end * (double)shown->series.labels_every, .mark = '.'};
    if (stay->phase >= MARKED_PHASES)
        point.mark = '+';
    else if (stay->phase != NO_PHASE)
        point.mark = marks[stay->phase];
    return point;
}

static void put_strip(const struct content *content, const struct shown_phases *shown, FILE *out)
{
    const char *legend = shown->count > MARKED_PHASES
                             ? "phase over time (. is none, a to z are 10 to 35, + is any other)"
                         : shown->count > DIGITS
                             ? "phase over time (. is none, a to z are 10 to 35)"
                             : "phase over time (. is none)";
    struct plot plot = {"intervals",      legend,
                        SHOW_COUNT,       .count = shown->stays.count,
                        .context = shown, .point = stay_point};
    plot_strip(content, &plot, out);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static bool put_coverage(const struct content *content, const struct shown_phases *shown, FILE *out)
{
    const struct phase_series_row *series = &shown->series;
    struct figure length = figure_exact(series->interval);
    if (!series->intervals)
        return section_put_text(
            content, out,
            "The run is shorter than one interval of %s %s. Try a shorter --interval.", length.text,
            phases_unit(shown));
    return section_put_text(
        content, out,
        "%zu phase%s in %s of %s interval%s of %s %s. The last %s instruction%s in no interval.",
        shown->count, plural(shown->count),
        figure_share(shown->labelled_intervals, series->intervals).text,
        figure_exact(series->intervals).text, plural(series->intervals), length.text,
        phases_unit(shown), figure_exact(series->left_over).text,
        series->left_over == 1 ? " is" : "s are");
}

bool phases_put_overview(const struct content *content, size_t top, FILE *out)
{
    const struct shown_phases *shown = phases_shown(content);
    if (!put_coverage(content, shown, out))
        return false;
    if (!shown->count)
        return true;
    fputc('\n', out);
    put_strip(content, shown, out);
    fputc('\n', out);
    return section_put_table(content, &phases_view_list, top, out);
}

static const struct shown_phase *longest_phase(const struct shown_phases *shown)
{
    const struct shown_phase *longest = shown_phase(shown, 0);
    for (size_t phase = 1; phase < shown->count; phase++)
        if (shown_phase(shown, phase)->row.intervals > longest->row.intervals)
            longest = shown_phase(shown, phase);
    return longest;
}

void phases_summarize(const struct content *content, FILE *out)
{
    const struct shown_phases *shown = phases_shown(content);
    uint64_t intervals = shown->series.intervals;
    if (!shown->is_found)
        return;
    if (!intervals) {
        fputs("no phases: less than one interval was analysed\n", out);
        return;
    }
    fprintf(out, "%zu phase%s in %s interval%s", shown->count, plural(shown->count),
            figure_exact(intervals).text, plural(intervals));
    const struct shown_phase *longest = shown->count ? longest_phase(shown) : NULL;
    if (longest && longest->function_count)
        fprintf(out, "; the longest has %s, mostly in %.40s",
                figure_share(longest->row.intervals, intervals).text,
                phase_function_name(content, &shown->functions.items[longest->first_function]));
    fputc('\n', out);
}
