/* The section, and its views of the whole program. */
#include "report/plot.h"
#include "report/reuse/results.h"

static uint64_t cold_of(const struct reuse_results *results)
{
    return results->totals.buckets[REUSE_COLD_BUCKET];
}

static void describe_summary(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    const struct reuse_results *results = reuse_results_of(content);
    if (results->is_empty) {
        row_absent(row);
        row_absent(row);
    } else {
        row_count(row, results->setting.line_bytes);
        row_text(row, reuse_access_names[results->setting.accesses]);
    }
    row_count(row, results->totals.touches);
    row_count(row, cold_of(results));
    const uint64_t middles[] = {results->median, results->deviation};
    for (size_t i = 0; i < LENGTH_OF(middles); i++) {
        if (results->has_some_threads)
            row_absent(row);
        else if (results->has_median)
            row_count(row, middles[i]);
        else
            row_empty(row);
    }
    row_count(row, results->cache_bytes);
}

static struct figure lines_and_bytes(const struct reuse_results *results, uint64_t lines)
{
    const double bytes = (double)lines * results->setting.line_bytes;
    const char *plural = lines == 1 ? "" : "s";
    if (results->setting.line_bytes == 1)
        return figure_format("%s byte%s", figure_exact(lines).text, plural);
    return lines ? figure_format("%s line%s (%s)", figure_exact(lines).text, plural,
                                 figure_size(bytes).text)
                 : figure_format("0 lines");
}

static bool put_median(const struct content *content, const struct reuse_results *results,
                       FILE *out)
{
    if (results->has_some_threads || !results->totals.touches)
        return true;
    if (!results->has_median)
        return section_put_text(
            content, out, "The median distance is infinite: at least half are first touches.");
    return section_put_text(content, out, "The median distance is %s, with a MAD of %s.",
                            lines_and_bytes(results, results->median).text,
                            figure_exact(results->deviation).text);
}

static bool put_summary(const struct content *content, size_t top, FILE *out)
{
    (void)top;
    static const char *const kinds[] = {"Loads and stores", "Loads", "Stores"};
    const struct reuse_results *results = reuse_results_of(content);
    return section_put_text(
               content, out, "%s made %s touches of %s%s.%s", kinds[results->setting.accesses],
               figure_exact(results->totals.touches).text,
               lines_and_bytes(results, cold_of(results)).text,
               results->setting.line_bytes == 1
                   ? ""
                   : figure_format(", at %s a line", figure_size(results->setting.line_bytes).text)
                         .text,
               results->threads.count > 1 ? " Threads are measured apart and summed." : "") &&
           put_median(content, results, out);
}

static const struct view view_summary = {
    "reuse_summary",
    "Reuse distance",
    (const struct view_column[]){{"line_bytes", NULL, SHOW_SIZE, NULL},
                                 {"accesses", NULL, SHOW_WORD, NULL},
                                 {"touches", NULL, SHOW_COUNT, NULL},
                                 {"cold", NULL, SHOW_COUNT, NULL},
                                 {"median", NULL, SHOW_COUNT, NULL},
                                 {"mad", NULL, SHOW_COUNT, NULL},
                                 {"cache_bytes", NULL, SHOW_SIZE, NULL},
                                 {0}},
    .layout = LAYOUT_FIELDS,
    .describe = describe_summary,
    .put_text = put_summary,
    .in_overview = true,
};

static double miss_ratio(const struct reuse_results *results, unsigned size)
{
    const uint64_t misses = reuse_misses(results->totals.buckets, size);
    return misses < results->totals.touches ? (double)misses / results->totals.touches : misses > 0;
}

static struct plot_point curve_point(const void *context, size_t size)
{
    const struct reuse_results *results = context;
    return (struct plot_point){results->setting.line_bytes << size, miss_ratio(results, size), 0};
}

static size_t count_sizes(const struct content *content)
{
    return reuse_results_of(content)->is_empty ? 0 : reuse_results_of(content)->sizes;
}

static void describe_size(const struct content *content, size_t size, struct row *row)
{
    const struct reuse_results *results = reuse_results_of(content);
    const uint64_t misses = reuse_misses(results->totals.buckets, size);
    row_count(row, results->setting.line_bytes << size);
    row_count(row, misses);
    row_miss_ratio(row, misses, results->totals.touches);
}

/* The overview leaves out the sizes that change little. */
static bool stand_size(const struct content *content, struct standing *standing)
{
    const struct reuse_results *results = reuse_results_of(content);
    const unsigned size = standing->row;
    return content->options->format != REPORT_TEXT || content->options->views.count || size == 0 ||
           size + 1 == results->sizes ||
           miss_ratio(results, size) < 0.9 * miss_ratio(results, size - 1);
}

static const struct view view_curve;

static bool put_curve(const struct content *content, size_t top, FILE *out)
{
    const struct reuse_results *results = reuse_results_of(content);
    if (!results->totals.touches)
        return section_put_text(content, out, "Nothing was touched.");
    plot_curve(content,
               &(struct plot){"cache size", "miss ratio", SHOW_SIZE, SHOW_PERCENT,
                              .count = results->sizes, .context = results, .point = curve_point},
               out);
    return (content->options->views.count ||
            section_put_text(
                content, out,
                "Where misses fall by a tenth or more (--by reuse_curve has all sizes):")) &&
           section_put_table(content, &view_curve, top, out);
}

static const struct view view_curve = {
    "reuse_curve",
    "Reuse: misses of a fully associative LRU cache",
    (const struct view_column[]){{"bytes", "size", SHOW_SIZE, NULL},
                                 {"misses", "misses", SHOW_COUNT, NULL},
                                 {"miss_ratio", "miss ratio", SHOW_PERCENT, NULL},
                                 {0}},
    .key = "curve",
    .order = ORDER_FIXED,
    .row_count = count_sizes,
    .describe = describe_size,
    .stand = stand_size,
    .put_text = put_curve,
    .in_overview = true,
};

static size_t count_buckets(const struct content *content)
{
    size_t count = REUSE_COLD_BUCKET;
    while (count > 0 && reuse_results_of(content)->totals.buckets[count - 1] == 0)
        count--;
    return count;
}

static void describe_bucket(const struct content *content, size_t bucket, struct row *row)
{
    const struct reuse_totals *totals = &reuse_results_of(content)->totals;
    row_count(row, UINT64_C(1) << bucket >> 1);
    row_count(row, (UINT64_C(1) << bucket) - 1);
    row_count(row, totals->buckets[bucket]);
    row_share(row, totals->buckets[bucket], reuse_bucket_sum(totals->buckets));
}

static const struct view view_histogram = {
    "reuse_histogram",
    "Reuse: distances in lines, without first touches",
    (const struct view_column[]){{"from", "from", SHOW_ID, NULL},
                                 {"to", "to", SHOW_ID, NULL},
                                 {"touches", "touches", SHOW_COUNT, NULL},
                                 {NULL, "share", SHOW_PERCENT, NULL},
                                 {0}},
    .key = "histogram",
    .order = ORDER_FIXED,
    .row_count = count_buckets,
    .describe = describe_bucket,
};

static size_t count_distances(const struct content *content)
{
    return reuse_results_of(content)->distances.count;
}

static void describe_distance(const struct content *content, size_t index, struct row *row)
{
    const struct histogram_entry *entry = &reuse_results_of(content)->distances.items[index];
    row_count(row, entry->distance);
    row_count(row, entry->touches);
}

static bool has_distances(const struct content *content)
{
    return reuse_wants_distances(content) && !reuse_results_of(content)->has_some_threads;
}

static const struct view view_distances = {
    "reuse_distances",
    "Reuse: every distance",
    (const struct view_column[]){
        {"distance", "distance", SHOW_ID, NULL}, {"touches", "touches", SHOW_COUNT, NULL}, {0}},
    .key = "distances",
    .order = ORDER_SERIES,
    .row_count = count_distances,
    .describe = describe_distance,
    .is_present = has_distances,
};

static void summarize(const struct content *content, FILE *out)
{
    const struct reuse_results *results = reuse_results_of(content);
    fprintf(out, "reuse: median distance %s",
            results->has_median ? lines_and_bytes(results, results->median).text : "infinite");
    const unsigned first = __builtin_ctzll(results->cache_bytes / results->setting.line_bytes);
    for (unsigned size = first; results->totals.touches && size <= first + 10; size += 5) {
        fprintf(out, "%s %s at %s", size == first ? "; misses" : ",",
                figure_percent(miss_ratio(results, size)).text,
                figure_size(results->setting.line_bytes << size).text);
        if (size + 1 >= results->sizes)
            break;
    }
    fputc('\n', out);
}

const struct section reuse_section = {
    .analysis = "reuse",
    .name = "reuse",
    .views =
        (const struct view *const[]){&view_summary, &view_curve, &view_histogram, &view_distances,
                                     &view_reuse_functions, &view_reuse_lines, &view_reuse_sites,
                                     &view_reuse_threads, &view_reuse_phases, NULL},
    .csv_view = &view_curve,
    .follows_threads = true,
    .state_size = sizeof(struct reuse_results),
    .load = reuse_results_load,
    .release = reuse_results_release,
    .summarize = summarize,
};
