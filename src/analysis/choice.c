#include "analysis/choice.h"

#include <string.h>

enum { LEAST_MEMORY_LIMIT = 1 << 10 };

static int index_of(const struct analysis *analysis)
{
    int index = 0;
    while (all_analyses[index] && all_analyses[index] != analysis)
        index++;
    return index;
}

static int choose(struct choice *choice, const struct analysis *analysis, struct error *error)
{
    for (; analysis; analysis = analysis->follows) {
        void **settings = &choice->settings[index_of(analysis)];
        if (*settings)
            continue;
        if (!(*settings = calloc(1, analysis->settings_size + 1)))
            return error_no_memory(error);
        if (analysis->default_settings)
            memcpy(*settings, analysis->default_settings, analysis->settings_size);
    }
    return 0;
}

/* The settings of the common options are the choice itself. */

static int take_all(void *choice, const char *text, struct error *error)
{
    (void)text;
    for (int index = 0; all_analyses[index]; index++)
        if (!all_analyses[index]->is_apart && choose(choice, all_analyses[index], error))
            return -1;
    return 0;
}

static int take_sample(void *choice, const char *text, struct error *error)
{
    (void)text, (void)error;
    ((struct choice *)choice)->common.samples = true;
    return 0;
}

static struct slice *slice_of(struct choice *choice)
{
    return &choice->slice;
}

static int take_skip(void *choice, const char *text, struct error *error)
{
    return option_count(text, 0, INT64_MAX, &slice_of(choice)->skip, error);
}

static int take_length(void *choice, const char *text, struct error *error)
{
    return option_count(text, 1, INT64_MAX, &slice_of(choice)->length, error);
}

static int take_region(void *choice, const char *text, struct error *error)
{
    if (!*text)
        return error_set(error, "takes a region's name");
    free(slice_of(choice)->region);
    return (slice_of(choice)->region = strdup(text)) ? 0 : error_no_memory(error);
}

static int take_entry(void *choice, const char *text, struct error *error)
{
    return option_count(text, 1, INT64_MAX, &slice_of(choice)->entry, error);
}

static int take_stop(void *choice, const char *text, struct error *error)
{
    (void)text, (void)error;
    slice_of(choice)->stops_program = true;
    return 0;
}

static int take_memory_limit(void *choice, const char *text, struct error *error)
{
    uint64_t bytes;
    if (option_size(text, LEAST_MEMORY_LIMIT, 1ULL << 60, &bytes, error))
        return -1;
    ((struct choice *)choice)->memory_limit = bytes;
    return 0;
}

static const struct analysis_option common_options[] = {
    {"all", NULL, "all the analyses", take_all},
    {"sample", NULL, "let --reuse estimate, which is faster; all else stays exact", take_sample},
    {"skip", "N", "start the analyses after N instructions of each process [0]", take_skip},
    {"length", "N", "end them N instructions later [at the end]", take_length},
    {"slice-region", "NAME", "analyse only one entry of this region", take_region},
    {"slice-entry", "K", "which entry that is [1]", take_entry},
    {"stop-after-slice", NULL, "end the run when the slice is over", take_stop},
    {"memory-limit", "SIZE", "cut the analyses short at this much memory [half of what there is]",
     take_memory_limit},
};

/* Options are numbered by analysis, each name before its settings, and the common ones last. */
struct numbered {
    int owner;                     /* -1 for a common option */
    struct analysis_option option; /* without `take` if it is an analysis's name */
};

static bool find_numbered(size_t number, struct numbered *found)
{
    for (int index = 0; all_analyses[index]; index++) {
        const struct analysis *analysis = all_analyses[index];
        *found = (struct numbered){index, {.name = analysis->name, .help = analysis->help}};
        if (number-- == 0)
            return true;
        for (const struct analysis_option *own = analysis->options; own && own->name; own++) {
            found->option = *own;
            if (number-- == 0)
                return true;
        }
    }
    if (number >= LENGTH_OF(common_options))
        return false;
    *found = (struct numbered){-1, common_options[number]};
    return true;
}

bool choice_option(size_t number, struct choice_option *option)
{
    struct numbered found;
    if (!find_numbered(number, &found))
        return false;
    *option = (struct choice_option){found.option.name, found.option.argument, found.option.help,
                                     .is_setting = found.owner >= 0 && found.option.take};
    return true;
}

static int apply(const struct analysis_option *option, void *settings, const char *text,
                 struct error *error)
{
    struct error cause;
    if (option->take(settings, text, &cause))
        return error_set(error, "--%s: %s", option->name, cause.message);
    return 0;
}

int choice_take(struct choice *choice, size_t option, const char *text, struct error *error)
{
    struct numbered found;
    if (!find_numbered(option, &found))
        return error_set(error, "there is no option number %zu", option);
    const char *name = found.option.name;
    if (!found.option.argument != !text)
        return error_set(error, "option '--%s' %s", name,
                         text ? "takes no value" : "needs a value");
    if (found.owner < 0)
        return apply(&found.option, choice, text, error);
    if (choose(choice, all_analyses[found.owner], error))
        return -1;
    return found.option.take ? apply(&found.option, choice->settings[found.owner], text, error) : 0;
}

int choice_take_named(struct choice *choice, const char *name, const char *text,
                      struct error *error)
{
    struct numbered found;
    for (size_t number = 0; find_numbered(number, &found); number++)
        if (strcmp(found.option.name, name) == 0)
            return choice_take(choice, number, text, error);
    return error_set(error, "unknown option '--%s'", name);
}

bool choice_needs_host(const struct choice *choice)
{
    for (int index = 0; all_analyses[index]; index++)
        if (choice->settings[index] && all_analyses[index]->needs_host)
            return true;
    return false;
}

static int settle_slice(struct slice *slice, bool has_consumer, struct error *error)
{
    if (slice->region && (slice->skip || slice->length))
        return error_set(
            error, "a slice is given by --skip and --length or by --slice-region, not by both");
    if (slice->entry && !slice->region)
        return error_set(error, "--slice-entry needs --slice-region");
    if (slice->stops_program && !slice->region && !slice->length)
        return error_set(error, "--stop-after-slice needs --length or --slice-region");
    if (!has_consumer && (slice->region || slice->skip || slice->length))
        return error_set(
            error,
            "a slice needs an analysis, such as --reuse; the counters always cover the whole run");
    if (slice->region && !slice->entry)
        slice->entry = 1;
    return 0;
}

int choice_settle(struct choice *choice, struct error *error)
{
    bool has_consumer = !choice_is_empty(choice) || choice->has_extra;
    if (choice->common.samples && choice_is_empty(choice))
        return error_set(
            error, "--sample needs an analysis, such as --reuse; the counters are always exact");
    if (settle_slice(&choice->slice, has_consumer, error))
        return -1;
    if (has_consumer && !choice->memory_limit)
        choice->memory_limit = budget_default_limit();
    for (int index = 0; all_analyses[index]; index++) {
        const struct analysis *analysis = all_analyses[index];
        struct error cause;
        if (choice->settings[index] && analysis->settle &&
            analysis->settle(choice->settings[index], &choice->common, &cause))
            return strncmp(cause.message, "--", 2) == 0
                       ? error_set(error, "%s", cause.message)
                       : error_set(error, "--%s: %s", analysis->name, cause.message);
    }
    return 0;
}

void choice_free(struct choice *choice)
{
    for (int index = 0; index < MAX_ANALYSES; index++)
        free(choice->settings[index]);
    free(choice->slice.region);
    profile_run_free(&choice->host);
    *choice = (struct choice){0};
}

bool choice_is_empty(const struct choice *choice)
{
    for (int index = 0; all_analyses[index]; index++)
        if (choice->settings[index])
            return false;
    return true;
}

unsigned choice_needs(const struct choice *choice)
{
    unsigned needs = 0;
    for (int index = 0; all_analyses[index]; index++)
        if (choice->settings[index])
            needs |= analysis_needs_with(all_analyses[index], choice->settings[index]);
    return needs;
}
