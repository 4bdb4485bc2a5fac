/* Reads what ibench and asmbench print. */
#include "throughput/overlay/import.h"

#include "throughput/overlay/user_text.h"

#include <string.h>

/* `rest` follows the colon: a number, and then anything. */
static int add_result(struct import *import, struct import_result result, char *rest,
                      struct error *error)
{
    const char *word = strtok_r(rest, " \t(", &rest);
    if (!word || !user_text_cycles(word, &result.cycles))
        return error_set(error, "expected cycles from 0 to %d after the colon, not '%.60s'",
                         USER_MAX_CYCLES, word ? word : "");
    if (import->results.count == (size_t)OVERLAY_MAX_FORMS * OVERLAY_FIELDS)
        return error_set(error, "more than %d results", OVERLAY_MAX_FORMS * OVERLAY_FIELDS);
    return array_push(&import->results, result) ? 0 : error_no_memory(error);
}

static bool cut_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    if (length <= cut || strcasecmp(name + length - cut, suffix) != 0)
        return false;
    name[length - cut] = '\0';
    return true;
}

/* Ends the line at its colon, and returns what follows that, or NULL. */
static char *split_at_colon(char *line)
{
    char *colon = strchr(line, ':'), *end = colon;
    if (!colon)
        return NULL;
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    return colon + 1;
}

static int read_ibench_line(struct import *import, char *line, enum uarch_isa isa,
                            struct import_result *result, struct error *error)
{
    if (strncasecmp(line, "Using frequency", strlen("Using frequency")) == 0)
        return 0;
    char *rest = split_at_colon(line);
    if (!rest)
        return error_set(error, "expected ibench's NAME: CYCLES");
    result->field = cut_suffix(line, "-TP") ? OVERLAY_THROUGHPUT : OVERLAY_LATENCY;
    if (result->field == OVERLAY_LATENCY && !cut_suffix(line, "-LT"))
        cut_suffix(line, "-LAT");
    if (shape_parse_name(isa, line, &result->pattern, error))
        return -1;
    return add_result(import, *result, rest, error);
}

/* `result->field` is what comes next, and OVERLAY_FIELDS stands for a name. */
static int read_asmbench_line(struct import *import, char *line, enum uarch_isa isa,
                              struct import_result *result, struct error *error)
{
    char *rest = split_at_colon(line);
    if (result->field == OVERLAY_FIELDS) {
        result->field = OVERLAY_LATENCY;
        return rest ? error_set(error, "expected the name of a form, alone on its line")
                    : shape_parse_name(isa, line, &result->pattern, error);
    }
    if (!rest || strcasecmp(line, overlay_field_names[result->field]) != 0)
        return error_set(error, "expected asmbench's '%s: N cycle'",
                         result->field == OVERLAY_LATENCY ? "Latency" : "Throughput");
    int status = add_result(import, *result, rest, error);
    result->field++;
    return status;
}

int import_read(struct import *import, const char *path, bool is_asmbench, enum uarch_isa isa,
                struct error *error)
{
    struct user_text text;
    struct import_result result = {.field = OVERLAY_FIELDS};
    int status = user_text_read(path, &text, error);
    import->name = text.name;
    for (char *line; !status && (line = user_text_line(&text));) {
        result.line = text.line;
        if ((is_asmbench ? read_asmbench_line : read_ibench_line)(import, line, isa, &result,
                                                                  error))
            status = user_text_blame(text.name, text.line, error);
    }
    array_free(&text.bytes);
    if (!status && is_asmbench && result.field != OVERLAY_FIELDS)
        return error_set(error, "%s:%u: the file ends before the %s", text.name, text.line,
                         overlay_field_names[result.field]);
    if (!status && !import->results.count)
        return error_set(error, "%s has no results", text.name);
    return status;
}
