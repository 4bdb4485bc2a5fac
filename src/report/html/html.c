/* Writes the page, with the data in its middle. */
#include "report/html/html.h"

#include <string.h>

#include "report/html/data.h"
#include "report/text.h"

/* embed.cmake makes these of page/ and Chart.js. */
extern const char html_page_start[], html_page_end[];

struct head {
    struct html_data *data;
    json_t *entries, *notes;
};

static bool take_head_entry(void *context, const char *label, const char *text)
{
    const struct head *head = context;
    if (strcmp(label, TEXT_NOTE_LABEL) == 0)
        html_push(head->data, head->notes, html_text(text));
    else
        html_push(head->data, head->entries, json_pack("[so]", label, html_text(text)));
    return true;
}

static void add_head(struct html_data *data, json_t *root)
{
    const struct profile *profile = data->content->profile;
    struct head head = {data, json_array(), json_array()};
    data->failed |= !text_each_head_entry(data->content, take_head_entry, &head);
    const profile_strings *command = profile->runs.count ? &profile->runs.items->command : NULL;
    html_set(data, root, "version", json_string(SONDE_VERSION));
    html_set(
        data, root, "program",
        html_text(basename(command && command->count ? *command->items : data->content->path)));
    html_set(data, root, "head", head.entries);
    html_set(data, root, "notes", head.notes);
}

static json_t *counters_value(struct html_data *data)
{
    const struct tally *tally = &data->content->tally;
    json_t *counters = json_array();
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (!tally->lacks[counter] && tally->total.values[counter])
            html_push(data, counters,
                      json_pack("[sso]", counter_group_label(counter_group(counter)),
                                counter_label(counter), html_count(tally->total.values[counter])));
    return counters;
}

static json_t *ratios_value(struct html_data *data)
{
    json_t *ratios = json_object();
    for (size_t i = 0; i < data->content->ratio_count; i++) {
        const struct ratio *ratio = &data->content->ratios[i];
        html_set(data, ratios, ratio->key,
                 json_pack("[so]", ratio->label, html_real(ratio->value)));
    }
    return ratios;
}

static bool has_run(const struct profile *profile, const struct section *section)
{
    ARRAY_EACH (analysis, &profile->analyses)
        if (strcmp(analysis->name, section->analysis) == 0)
            return true;
    return false;
}

static json_t *analysis_value(const struct content *content, const struct section *section)
{
    const struct coverage *coverage = section_coverage(content, section);
    if (!coverage)
        return json_pack("{ss}", "state",
                         has_run(content->profile, section) ? "filtered" : "absent");
    return json_pack("{ss ss si so so}", "state", "present", "marks",
                     sections_mark_text(content, *section->views).text, "process",
                     coverage->process, "start", html_count(coverage->start_time), "end",
                     html_count(coverage->end_time));
}

static json_t *analyses_value(struct html_data *data)
{
    json_t *analyses = json_object();
    EACH_SECTION (section)
        html_set(data, analyses, (*section)->analysis, analysis_value(data->content, *section));
    return analyses;
}

static json_t *all_data(struct html_data *data)
{
    json_t *root = json_object();
    add_head(data, root);
    html_set(data, root, "leading", json_string(counter_key(view_sort_counter(data->content))));
    html_set(data, root, "counters", counters_value(data));
    html_set(data, root, "ratios", ratios_value(data));
    html_set(data, root, "analyses", analyses_value(data));
    html_set(data, root, "tables", html_tables(data));
    html_set(data, root, "working_set", html_working_set(data));
    html_set(data, root, "phases", html_phases(data));
    html_set(data, root, "loops", html_loops(data));
    html_set(data, root, "words", html_words(data));
    return root;
}

/* Only a '<' could end the script element or open a comment in it, and only strings hold one. */
static int put_escaped(const char *json, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            putc_unlocked(json[i], out);
    }
    return 0;
}

static int write_page(const struct content *content, FILE *out, struct error *error)
{
    struct html_data data = {.content = content};
    json_t *root = all_data(&data);
    if (!data.failed) {
        fputs(html_page_start, out);
        data.failed = json_dump_callback(
            root, put_escaped, out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
        fputs(html_page_end, out);
    }
    json_decref(root);
    intern_free(&data.words);
    return data.failed ? error_no_memory(error) : 0;
}

const struct whole_format html_format = {
    "html",
    NEEDS(BY_MODULE) | NEEDS(BY_FUNCTION) | NEEDS(BY_LOCATION) | NEEDS(BY_OPCODE) |
        NEEDS(BY_THREAD) | NEEDS(BY_PROCESS) | NEEDS(BY_RANK) | NEEDS_FUNCTION_BALANCE |
        NEEDS_REGIONS | NEEDS_LOOPS | NEEDS_IR,
    .holds_notes = true,
    .write = write_page,
};
