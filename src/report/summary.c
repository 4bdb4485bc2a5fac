/* The few lines that follow a run or a merge. */
#include <string.h>

#include "report/printable.h"
#include "report/sections.h"

enum { TOP_FUNCTIONS = 3, NAME_WIDTH = 36, LINE_WIDTH = 100 };

struct leader {
    uint64_t instructions;
    const char *name;
};

static void put_totals(const struct tally *tally, FILE *out)
{
    static const struct {
        enum counter counter;
        const char *unit, *word;
    } parts[] = {{COUNTER_INSTRUCTIONS, "", "instructions"},
                 {COUNTER_FLOPS, "", "flops"},
                 {COUNTER_BYTES_LOADED, "B", "loaded"},
                 {COUNTER_BYTES_STORED, "B", "stored"}};
    const char *before = " ";
    for (size_t i = 0; i < LENGTH_OF(parts); i++) {
        if (tally->lacks[parts[i].counter])
            continue;
        fprintf(out, "%s%s %s", before,
                figure_scaled(tally->total.values[parts[i].counter], parts[i].unit).text,
                parts[i].word);
        before = ", ";
    }
}

static void put_headline(const struct content *content, FILE *out)
{
    const struct profile *profile = content->profile;
    fputs(profile_is_ir(profile) ? "sonde: LLVM IR:" : "sonde:", out);
    put_totals(&content->tally, out);
    if (content->balance.rank_count > 1)
        fprintf(out, " over %zu ranks", content->balance.rank_count);
    else if (profile->runs.count > 1)
        fprintf(out, " over %zu runs", profile->runs.count);
    else if (profile->runs.count == 1 && !content_is_traced(content, 0))
        fprintf(out, " in %s", figure_seconds(profile->runs.items[0].wall_seconds).text);
    if (profile->runs.count == 1 && profile->processes.count > 1)
        fprintf(out, " (%zu processes)", profile->processes.count);
    else if (profile->runs.count == 1 && profile->threads.count > 1)
        fprintf(out, " (%zu threads)", profile->threads.count);
    fputc('\n', out);
}

static void put_work(const struct tally *tally, FILE *out)
{
    if (!tally_has_runtime(tally) || tally->lacks[COUNTER_INSTRUCTIONS])
        return;
    fputs("sonde: instructions", out);
    for (enum work work = 0; work < WORK_COUNT; work++) {
        uint64_t count = tally->by_work[work].values[COUNTER_INSTRUCTIONS];
        if (count || work == WORK_OWN)
            fprintf(out, "%s %s %s (%s)", work == WORK_OWN ? ":" : ",", work_label(work),
                    figure_scaled(count, "").text,
                    figure_share(count, tally->total.values[COUNTER_INSTRUCTIONS]).text);
    }
    fputc('\n', out);
}

static bool leads(struct leader a, struct leader b)
{
    return a.instructions > b.instructions ||
           (a.instructions && a.instructions == b.instructions && strcmp(a.name, b.name) < 0);
}

static bool find_leaders(const struct tally *tally, struct leader leaders[TOP_FUNCTIONS])
{
    const struct profile *profile = tally->profile;
    uint64_t *counts = calloc(profile->functions.count + 1, sizeof *counts);
    if (!counts)
        return false;
    for (size_t i = 0; i < profile->blocks.count; i++)
        counts[profile->blocks.items[i].function] +=
            tally->blocks[i].executions * profile->blocks.items[i].instruction_count;
    for (size_t i = 0; tally->traced.sums && i < profile->instructions.count; i++)
        counts[profile->instructions.items[i].function] +=
            tally->traced.sums[i].values[COUNTER_INSTRUCTIONS];
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct leader candidate = {counts[i], profile->functions.items[i].name};
        for (int place = 0; tally->function_work[i] == WORK_OWN && place < TOP_FUNCTIONS; place++) {
            struct leader holder = leaders[place];
            if (leads(candidate, holder)) {
                leaders[place] = candidate;
                candidate = holder;
            }
        }
    }
    free(counts);
    return true;
}

static bool put_top_functions(const struct tally *tally, FILE *out)
{
    struct leader leaders[TOP_FUNCTIONS] = {0};
    if (!tally->lacks[COUNTER_INSTRUCTIONS] && !find_leaders(tally, leaders))
        return false;
    uint64_t all = tally->total.values[COUNTER_INSTRUCTIONS];
    size_t width = 0;
    for (int place = 0; place < TOP_FUNCTIONS && leaders[place].name; place++) {
        char *name = printable(leaders[place].name);
        if (!name)
            return false;
        shorten_name(name, NAME_WIDTH);
        const char *before = place ? ", " : "sonde: top: ";
        struct figure share = figure_share(leaders[place].instructions, all);
        width += strlen(before) + printable_width(name) + 1 + strlen(share.text);
        if (width <= LINE_WIDTH)
            fprintf(out, "%s%s %s", before, name, share.text);
        free(name);
    }
    fputs(leaders[0].name ? "\n" : "", out);
    return true;
}

static void put_spread(const char *label, const struct spread *spread, size_t ranks, FILE *out)
{
    if (!spread->sum)
        return;
    fprintf(out, "sonde: %s: min %s (rank %d), mean %s, max %s (rank %d), imbalance %.2f\n", label,
            figure_scaled(spread->min, "").text, spread->min_rank,
            figure_scaled(spread_mean(spread, ranks), "").text, figure_scaled(spread->max, "").text,
            spread->max_rank, spread_imbalance(spread, ranks));
}

static void put_balance(const struct content *content, FILE *out)
{
    const struct balance *balance = &content->balance;
    size_t ranks = balance->rank_count;
    if (content->tally.lacks[COUNTER_INSTRUCTIONS])
        return;
    put_spread("instructions", &balance->all.of[COUNTER_INSTRUCTIONS], ranks, out);
    if (tally_has_runtime(&content->tally))
        put_spread("own instructions", &balance->own.of[COUNTER_INSTRUCTIONS], ranks, out);
    if (!content->tally.lacks[COUNTER_FLOPS])
        put_spread("flops", &balance->all.of[COUNTER_FLOPS], ranks, out);
}

static bool put_hint(const char *path, FILE *out)
{
    char *word = printable_shell_word(path);
    if (!word)
        return false;
    fprintf(out, "sonde: for more: sonde report %s", *path == '-' ? "-- " : "");
    printable_put(word, out);
    fputc('\n', out);
    free(word);
    return true;
}

static bool put_section(const struct content *content, const struct section *section, FILE *out)
{
    char *text = NULL;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        return false;
    section->summarize(content, buffer);
    bool made = fclose(buffer) == 0 && text;
    if (made && size) {
        text[size - 1] = '\0'; /* any other line break is in a name, and is escaped */
        fputs("sonde: ", out);
        printable_put(text, out);
        fprintf(out, "%s\n", sections_mark_text(content, section->views[0]).text);
    }
    free(text);
    return made;
}

static bool put_summary(const struct content *content, FILE *out)
{
    put_headline(content, out);
    put_work(&content->tally, out);
    if (content->balance.rank_count > 1)
        put_balance(content, out);
    else if (!put_top_functions(&content->tally, out))
        return false;
    ARRAY_EACH (coverage, &content->coverages)
        if (coverage->section->summarize && !put_section(content, coverage->section, out))
            return false;
    content_put_warnings(content, out);
    return put_hint(content->path, out);
}

/* One write, so that the summaries of ranks that share a terminal do not mix. */
static bool put_at_once(const struct content *content, FILE *out)
{
    char *text = NULL;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        return false;
    bool made = put_summary(content, buffer);
    made = fclose(buffer) == 0 && made && text;
    if (made)
        fwrite(text, 1, size, out);
    free(text);
    return made;
}

static int summarize(const char *path, unsigned needs, FILE *out, struct error *error)
{
    static const struct report_options defaults;
    struct content content;
    int result = content_open(&content, path, &defaults, error);
    if (result == 0)
        result = content_compute(&content, needs, error);
    if (result == 0 && !put_at_once(&content, out))
        result = error_no_memory(error);
    content_close(&content);
    return result;
}

int report_summary(const char *profile_path, FILE *out, struct error *error)
{
    return summarize(profile_path, 0, out, error);
}

int report_ranks_summary(const char *profile_path, FILE *out, struct error *error)
{
    return summarize(profile_path, NEEDS(BY_RANK), out, error);
}
