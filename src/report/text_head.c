/* The top of a text report. */
#include <string.h>

#include "report/ir/ir.h"
#include "report/printable.h"
#include "report/text.h"

enum { LABEL_WIDTH = 10, MAX_COMMAND_WIDTH = 3 * (PAGE_WIDTH - LABEL_WIDTH) - 30 };

/* An entry's text is gathered in a buffer, to be made printable and wrapped as a whole. */
typedef void entry_writer(const struct content *content, FILE *buffer);

static void put_wrapped(const char *label, char *text, FILE *out)
{
    fprintf(out, "%-*s", LABEL_WIDTH, label);
    size_t column = LABEL_WIDTH;
    for (char *word; (word = strsep(&text, " "));) {
        size_t width = printable_width(word);
        if (column > LABEL_WIDTH && column + 1 + width > PAGE_WIDTH) {
            fprintf(out, "\n%*s", LABEL_WIDTH, "");
            column = LABEL_WIDTH;
        }
        fprintf(out, "%s%s", column > LABEL_WIDTH ? " " : "", word);
        column += (column > LABEL_WIDTH) + width;
    }
    fputc('\n', out);
}

static bool put_text(const char *label, const char *text, size_t max_width, FILE *out)
{
    char *safe = printable(text);
    if (!safe)
        return false;
    shorten_end(safe, max_width);
    if (*safe)
        put_wrapped(label, safe, out);
    free(safe);
    return true;
}

static bool give_entry(const struct content *content, const char *label, entry_writer *write,
                       text_head_visitor *take, void *context)
{
    char *text = NULL;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        return false;
    write(content, buffer);
    bool written = fclose(buffer) == 0 && text && (!*text || take(context, label, text));
    free(text);
    return written;
}

static void write_words(const profile_strings *words, FILE *buffer)
{
    ARRAY_EACH (word, words) {
        char *quoted = printable_shell_word(*word);
        fprintf(buffer, "%s%s", word == words->items ? "" : " ", quoted ?: *word);
        free(quoted);
    }
}

static bool same_words(const profile_strings *a, const profile_strings *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

static void write_command(const struct content *content, FILE *buffer)
{
    const struct profile_run *first = content->profile->runs.items;
    bool differs = false;
    for (size_t i = 1; i < content->profile->runs.count; i++)
        differs |= !same_words(&first[i].command, &first->command);
    write_words(&first->command, buffer);
    fputs(differs ? " (and others)" : "", buffer);
}

static void write_options(const struct content *content, FILE *buffer)
{
    write_words(&content->profile->runs.items[0].options, buffer);
}

static void write_host(const struct content *content, FILE *buffer)
{
    const struct profile_run *first = NULL;
    bool differs = false;
    ARRAY_EACH (run, &content->profile->runs) {
        if (content_is_traced(content, run - content->profile->runs.items))
            continue;
        first = first ?: run;
        differs |= strcmp(run->host_name, first->host_name) != 0;
    }
    if (first)
        fprintf(buffer, "%s: %s, %d CPU%s%s", first->host_name, first->cpu_model, first->cpu_count,
                first->cpu_count == 1 ? "" : "s", differs ? " (and other hosts)" : "");
}

static void write_time(const struct content *content, FILE *buffer)
{
    const struct profile *profile = content->profile;
    double longest = 0;
    ARRAY_EACH (run, &profile->runs)
        longest = run->wall_seconds > longest ? run->wall_seconds : longest;
    fprintf(buffer, "%s under Sonde", figure_seconds(longest).text);
    if (profile->runs.count > 1)
        fprintf(buffer, " (the longest of %zu runs)", profile->runs.count);
    fprintf(buffer, ", from %s", figure_date(profile->runs.items[0].started).text);
}

static void write_ending(const struct content *content, FILE *buffer)
{
    if (!content_put_failures(content, "", buffer))
        fputs(content->profile->runs.count > 1 ? "all exited with status 0"
                                               : "the program exited with status 0",
              buffer);
}

static void write_patterns(const char *option, const filter_patterns *patterns, FILE *buffer)
{
    ARRAY_EACH (pattern, patterns)
        fprintf(buffer, " --%s %s", option, *pattern);
}

static void write_ranges(const char *option, const filter_ranges *ranges, FILE *buffer)
{
    ARRAY_EACH (range, ranges) {
        if (range == ranges->items)
            fprintf(buffer, " --%s ", option);
        fprintf(buffer, "%s%d", range == ranges->items ? "" : ",", range->first);
        if (range->last != range->first)
            fprintf(buffer, "-%d", range->last);
    }
}

static void write_filters(const struct content *content, FILE *buffer)
{
    const struct filter *filter = &content->options->filter;
    write_patterns("region", &filter->regions, buffer);
    write_patterns("function", &filter->functions, buffer);
    write_patterns("module", &filter->modules, buffer);
    write_ranges("thread", &filter->threads, buffer);
    write_ranges("process", &filter->processes, buffer);
    write_ranges("rank", &filter->ranks, buffer);
}

bool text_each_head_entry(const struct content *content, text_head_visitor *take, void *context)
{
    static const struct {
        const char *label, *label_for_traces;
        entry_writer *write;
    } entries[] = {{"Command", "Trace", write_command}, {"Options", "Options", write_options},
                   {"Level", NULL, ir_write_level},     {"Host", NULL, write_host},
                   {"Time", NULL, write_time},          {"Ending", NULL, write_ending},
                   {"Only", "Only", write_filters}};
    bool has_live_run = false, written = true;
    for (size_t run = 0; run < content->profile->runs.count; run++)
        has_live_run |= !content_is_traced(content, run);
    for (size_t i = 0; content->profile->runs.count && i < LENGTH_OF(entries); i++) {
        const char *label = has_live_run ? entries[i].label : entries[i].label_for_traces;
        written &= !label || give_entry(content, label, entries[i].write, take, context);
    }
    ARRAY_EACH (note, &content->notes)
        written &= take(context, TEXT_NOTE_LABEL, *note);
    return written;
}

struct head_writer {
    bool full_names;
    FILE *out;
};

static bool put_entry(void *context, const char *label, const char *text)
{
    const struct head_writer *writer = context;
    bool is_whole = writer->full_names || strcmp(label, TEXT_NOTE_LABEL) == 0;
    return put_text(label, text, is_whole ? SIZE_MAX : MAX_COMMAND_WIDTH, writer->out);
}

bool text_put_head(const struct content *content, FILE *out)
{
    return text_each_head_entry(content, put_entry,
                                &(struct head_writer){content->options->full_names, out});
}
