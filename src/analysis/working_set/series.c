#include "analysis/working_set/series.h"

uint64_t page_series_first_kept(const struct page_series *series)
{
    return (series->first_number + series->stride - 1) & -series->stride;
}

void page_series_thin(struct page_series *series)
{
    while (series->kept_count > series->most_kept) {
        size_t kept = 0, first = page_series_first_kept(series) & series->stride ? 1 : 0;
        for (size_t i = first; i < series->kept_count; i += 2)
            series->kept.items[kept++] = series->kept.items[i];
        series->kept_count = kept;
        series->stride *= 2;
    }
}

static void add_moment(struct page_moments *moments, uint64_t time, uint64_t pages)
{
    moments->sum += pages;
    moments->sum_of_squares += (unsigned __int128)pages * pages;
    if (pages > moments->peak || !moments->peak_time) {
        moments->peak = pages;
        moments->peak_time = time;
    }
}

bool page_series_add(struct page_series *series, struct budget *budget, uint64_t time,
                     const struct page_sample *sample)
{
    if (((series->first_number + series->count) & (series->stride - 1)) == 0) {
        if (!table_reserve(budget, &series->kept, series->kept_count + 1))
            return false;
        series->kept.items[series->kept_count++] = *sample;
        page_series_thin(series);
    }
    series->count++;
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        add_moment(&series->moments[kind], time, sample->pages[kind]);
    return true;
}

/* Squares are taken about the mean's whole part, in integers, so that nothing cancels. */
static double variance(const struct page_moments *moments, uint64_t count)
{
    if (count < 2)
        return 0;
    unsigned __int128 whole = moments->sum / count, rest = moments->sum % count;
    unsigned __int128 squares = moments->sum_of_squares - whole * (moments->sum + rest);
    return ((long double)squares - (long double)(rest * rest) / count) / (count - 1);
}

void page_series_summarize(const struct page_series *series, uint64_t closing_pages,
                           struct working_set_series *row)
{
    const struct page_moments *periodic = &series->moments[row->kind];
    struct page_moments all = *periodic;
    if (row->closing_time)
        add_moment(&all, row->closing_time, closing_pages);
    row->mean = series->count ? (double)periodic->sum / series->count : (double)all.sum;
    row->variance = variance(periodic, series->count);
    row->peak = all.peak;
    row->peak_time = all.peak_time;
    row->sample_count = series->count + (row->closing_time != 0);
}
