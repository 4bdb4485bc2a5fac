#include "report/byfl/convert/convert.h"

#include <string.h>

/* A sink that passes the chosen tables on to another. */
struct chooser {
    const struct byfl_conversion *conversion;
    const struct byfl_sink *sink;
    bool *was_found; /* for each that is included */
    bool is_chosen;
};

static bool is_named(const struct byfl_table *table, const char *name)
{
    return strlen(name) == table->name.size && strcmp(name, table->name.bytes) == 0;
}

static int begin_table(void *context, const struct byfl_table *table, struct error *error)
{
    struct chooser *chooser = context;
    const struct byfl_conversion *conversion = chooser->conversion;
    chooser->is_chosen = conversion->included.count == 0;
    for (size_t i = 0; i < conversion->included.count; i++)
        if (is_named(table, conversion->included.items[i]))
            chooser->is_chosen = chooser->was_found[i] = true;
    ARRAY_EACH (name, &conversion->excluded)
        chooser->is_chosen &= !is_named(table, *name);
    return chooser->is_chosen ? chooser->sink->begin_table(chooser->sink->context, table, error)
                              : 0;
}

static int take_row(void *context, const struct byfl_table *table, struct error *error)
{
    const struct chooser *chooser = context;
    return chooser->is_chosen ? chooser->sink->take_row(chooser->sink->context, table, error) : 0;
}

static int end_table(void *context, const struct byfl_table *table, struct error *error)
{
    const struct chooser *chooser = context;
    return chooser->is_chosen ? chooser->sink->end_table(chooser->sink->context, table, error) : 0;
}

int byfl_source_read(const struct byfl_source *source, const struct byfl_sink *sink,
                     struct error *error)
{
    const struct byfl_conversion *conversion = source->conversion;
    struct chooser chooser = {conversion, sink,
                              .was_found = calloc(conversion->included.count + 1, sizeof(bool))};
    if (!chooser.was_found)
        return error_no_memory(error);
    int result = byfl_read(source->in, source->path,
                           &(struct byfl_sink){&chooser, begin_table, take_row, end_table}, error);
    for (size_t i = 0; result == 0 && i < conversion->included.count; i++)
        if (!chooser.was_found[i])
            result = error_set(error, "'%s' has no table '%s'; -C -D lists its tables",
                               source->path, conversion->included.items[i]);
    free(chooser.was_found);
    return result;
}

char *byfl_safe_text(struct byfl_string string, char *(*make_safe)(const char *text))
{
    static const char zero[] = "\\x00";
    char *plain = malloc(string.size * strlen(zero) + 1), *end = plain;
    if (!plain)
        return NULL;
    for (size_t i = 0; i < string.size; i++)
        end = string.bytes[i] ? mempcpy(end, &string.bytes[i], 1) : stpcpy(end, zero);
    *end = '\0';
    char *safe = make_safe(plain);
    free(plain);
    return safe;
}

int byfl_convert(FILE *in, const char *path, const struct byfl_conversion *conversion, FILE *out,
                 struct error *error)
{
    const struct byfl_source source = {in, path, conversion};
    switch (conversion->target) {
    case BYFL_TO_JSON:
        return byfl_to_json(&source, out, error);
    case BYFL_TO_SQLITE:
        return byfl_to_sqlite(&source, fileno(out), error);
    default:
        return byfl_to_csv(&source, out, error);
    }
}
