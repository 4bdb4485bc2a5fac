#include "trial.h"

int trial_set_up(void **state)
{
    struct trial *trial = *state = calloc(1, sizeof *trial);
    draft_example(&trial->draft);
    return 0;
}

int trial_tear_down(void **state)
{
    struct trial *trial = *state;
    draft_free(&trial->draft);
    array_free(&trial->options.views);
    array_free(&trial->options.region_times);
    filter_free(&trial->options.filter);
    free(trial->out);
    free(trial->aside);
    free(trial);
    return 0;
}

static FILE *capture(char **text, size_t *size)
{
    free(*text);
    FILE *stream = open_memstream(text, size);
    assert_non_null(stream);
    return stream;
}

int trial_try(struct trial *trial, enum report_format format, const char *view)
{
    draft_write(&trial->draft);
    trial->options.format = format;
    trial->options.views.count = 0;
    if (view)
        ADD(&trial->options.views, view);
    size_t sizes[2];
    FILE *out = capture(&trial->out, &sizes[0]), *aside = capture(&trial->aside, &sizes[1]);
    int result = report_write(trial->draft.path, &trial->options, out, aside, &trial->error);
    fclose(out);
    fclose(aside);
    return result;
}

const char *trial_report(struct trial *trial, enum report_format format, const char *view)
{
    if (trial_try(trial, format, view))
        fail_msg("%s", trial->error.message);
    return trial->out;
}

const char *trial_summary(struct trial *trial,
                          int (*summarize)(const char *, FILE *, struct error *))
{
    draft_write(&trial->draft);
    size_t size;
    FILE *out = capture(&trial->out, &size);
    assert_int_equal(summarize(trial->draft.path, out, &trial->error), 0);
    fclose(out);
    return trial->out;
}

void trial_name_everything(struct trial *trial, const char *name)
{
    struct profile *profile = &trial->draft.profile;
    struct profile_run *run = profile->runs.items;
    ADD(&run->notes, strdup(name));
    ADD(&run->options, strdup(name));
    draft_rename(&run->command.items[0], name);
    draft_rename(&run->host_name, name);
    draft_rename(&run->cpu_model, name);
    draft_rename(&profile->processes.items[0].program, name);
    draft_rename(&profile->regions.items[0].name, name);
    draft_rename(&profile->modules.items[0].path, name);
    draft_rename(&profile->files.items[0].path, name);
    draft_rename(&profile->functions.items[KERNEL].name, name);
    draft_rename(&profile->locations.items[3].inlined, name);
}

void assert_no_controls(const char *text)
{
    assert_null(strstr(text, "\xc2\x9b"));
    for (; *text; text++)
        if (strncmp(text, "\r\n", 2) != 0 && *text != '\n')
            assert_true((unsigned char)*text >= ' ' && *text != 0x7f);
}

json_t *report_json(struct trial *trial, const char *view)
{
    json_error_t error;
    json_t *root =
        json_loads(trial_report(trial, REPORT_JSON, view), JSON_REJECT_DUPLICATES, &error);
    if (!root)
        fail_msg("line %d: %s", error.line, error.text);
    return root;
}

json_t *find(json_t *value, const char *path)
{
    while (value && *path) {
        size_t length = strcspn(path, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(path, NULL, 10))
                                     : json_object_getn(value, path, length);
        path += length + (path[length] == '.');
    }
    return value;
}

void assert_at(json_t *root, const char *path, const char *expected)
{
    char *text = json_dumps(find(root, path), JSON_ENCODE_ANY | JSON_COMPACT);
    for (char *quote = text; quote && (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(text ?: "absent", expected);
    free(text);
}
