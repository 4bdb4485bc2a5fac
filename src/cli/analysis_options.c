#include "cli/analysis_options.h"

#include <string.h>

#include "supervise/host.h"

enum { HELP_COLUMN = 31, HELP_WIDTH = 100, MOST_NAME_BYTES = 32 };

/* The abbreviations of all other options were in use before these came. */
static const char *const latest_names[] = {
    "block-rows",  "footprint-sites", "max-block-rows", "merge-blocks", "object-records",
    "path-blocks", "path-footprint",  "reuse-shared",   "reuse-window", "word-strides"};

static bool is_latest(const char *name)
{
    for (size_t at = 0; at < LENGTH_OF(latest_names); at++)
        if (strcmp(name, latest_names[at]) == 0)
            return true;
    return false;
}

static size_t count_starting_with(const struct option *options, size_t count, const char *prefix,
                                  size_t length)
{
    size_t found = 0;
    for (size_t at = 0; at < count; at++)
        found += strncmp(options[at].name, prefix, length) == 0;
    return found;
}

static bool has_name(const struct option *options, size_t count, const char *name)
{
    return count_starting_with(options, count, name, strlen(name) + 1);
}

/* Gives each abbreviation that later options have made ambiguous an entry of its own, since an
 * exact match wins. The entries go after the first `*end`, and `names` has room for one name for
 * each entry. */
static void keep_abbreviations(struct option *options, size_t count, size_t released_count,
                               size_t *end, char (*names)[MOST_NAME_BYTES])
{
    for (const struct option *old = options; old < options + released_count && old->name; old++) {
        for (size_t length = 1; length < strlen(old->name) && length < MOST_NAME_BYTES; length++) {
            char *name = names[*end];
            snprintf(name, MOST_NAME_BYTES, "%.*s", (int)length, old->name);
            if (count_starting_with(options, released_count, name, length) == 1 &&
                count_starting_with(options, count, name, length) > 1 &&
                !has_name(options, *end, name))
                options[(*end)++] = (struct option){name, old->has_arg, old->flag, old->val};
        }
    }
}

/* Returns the new count. */
static size_t add_analyses(struct option *options, size_t count, bool latest)
{
    struct choice_option option;
    for (int number = 0; choice_option(number, &option); number++)
        if (is_latest(option.name) == latest)
            options[count++] =
                (struct option){option.name, option.argument ? required_argument : no_argument,
                                NULL, ANALYSIS_OPTION_FIRST + number};
    return count;
}

struct option *analysis_options_join(const struct option *own, size_t released_count)
{
    struct choice_option option;
    size_t own_count = 0, room = 1;
    for (; own[own_count].name; own_count++)
        room += strlen(own[own_count].name);
    for (size_t number = 0; choice_option(number, &option); number++)
        room += strlen(option.name);
    struct option *options = calloc(room, sizeof *options + MOST_NAME_BYTES);
    if (!options)
        return NULL;
    memcpy(options, own, own_count * sizeof *own);
    size_t earlier_count = add_analyses(options, own_count, false);
    size_t count = add_analyses(options, earlier_count, true), end = count;
    keep_abbreviations(options, count, released_count, &end, (void *)(options + room));
    keep_abbreviations(options, count, earlier_count, &end, (void *)(options + room));
    return options;
}

int analysis_options_take(struct choice *choice, int option, struct error *error)
{
    return choice_take(choice, option - ANALYSIS_OPTION_FIRST, optarg, error);
}

int analysis_options_settle(struct choice *choice, struct error *error)
{
    if (choice_needs_host(choice)) {
        if (!host_describe(&choice->host))
            return error_no_memory(error);
        choice->common.caches = choice->host.caches.items;
        choice->common.cache_count = choice->host.caches.count;
    }
    return choice_settle(choice, error);
}

static void print_wrapped(FILE *out, int column, const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + length > HELP_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
                          length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

void analysis_options_print_help(FILE *out)
{
    fputs("Analyses (a setting also chooses its analysis):\n", out);
    struct choice_option option;
    for (size_t number = 0; choice_option(number, &option); number++) {
        int column = fprintf(out, "%*s--%s%s%s", option.is_setting ? 8 : 6, "", option.name,
                             option.argument ? " " : "", option.argument ? option.argument : "");
        if (column >= HELP_COLUMN) {
            fputc('\n', out);
            column = 0;
        }
        print_wrapped(out, column, option.help);
    }
    fputs("A count may be written 2500000, 2.5M or 25e5, and a size 32768, 32K or 32KiB.\n", out);
}
