#include "driver/request.h"

#include <string.h>

static const char blanks[] = " \t\r\n";

struct selection_list {
    struct words *words;
    const char *option; /* "include" or "exclude" */
};

static void add_name(const struct selection_list *list, const char *name, size_t length)
{
    if (strspn(name, blanks) < length)
        words_format(list->words, "--%s=%.*s", list->option, (int)length, name);
}

static int add_file_of_names(const struct selection_list *list, const char *path, size_t length,
                             struct error *error)
{
    while (length && strchr(blanks, path[length - 1]))
        length--;
    char *trimmed = strndup(path, length), *text = NULL;
    int result = trimmed ? words_read_text(trimmed, &text, error) : error_no_memory(error);
    for (const char *line = text; line && *line; line += strspn(line, blanks)) {
        size_t line_length = strcspn(line, "\r\n");
        add_name(list, line, line_length);
        line += line_length;
    }
    free(trimmed);
    free(text);
    return result;
}

/* Commas between a function's parameters or a template's arguments are part of its name. */
static size_t name_length(const char *name)
{
    size_t length = 0;
    for (int depth = 0; name[length] && (name[length] != ',' || depth > 0); length++) {
        if (word_begins(name + length, "operator"))
            length += strlen("operator") + strspn(name + length + strlen("operator"), " <>=-") - 1;
        else
            depth += !!strchr("(<", name[length]) - !!strchr(")>", name[length]);
    }
    return length;
}

static int add_names(const struct selection_list *list, const char *names, struct error *error)
{
    size_t count_before = list->words->list.count;
    while (*(names += strspn(names, " \t,"))) {
        size_t length = name_length(names);
        if (*names != '@')
            add_name(list, names, length);
        else if (add_file_of_names(list, names + 1, length - 1, error))
            return -1;
        names += length;
    }
    if (list->words->list.count == count_before && !list->words->failed)
        return error_set(error, "-bf-%s names no function", list->option);
    return 0;
}

static int take_byfl_option(struct cc_request *request, const char *word, struct error *error)
{
    struct byfl_options *options = &request->byfl;
    const char *included = options->include, *excluded = options->exclude;
    request->is_byfl = true;
    if (byfl_options_take(options, word, error))
        return -1;
    words_format(&request->for_instrumenter, "--option=%s", word + word_begins(word, "--"));
    if (options->include != included)
        return add_names(&(struct selection_list){&request->for_instrumenter, "include"},
                         options->include, error);
    if (options->exclude != excluded)
        return add_names(&(struct selection_list){&request->for_instrumenter, "exclude"},
                         options->exclude, error);
    return 0;
}

static int take_word(struct cc_request *request, const char *word, struct error *error)
{
    if (byfl_is_option(word))
        return take_byfl_option(request, word, error);
    /* The compiler's plan is read as text, in which such a word would look like a command. */
    if (strstr(word, "\n \""))
        return error_set(error, "an argument has a line that begins with a blank and a quote: %s",
                         word);
    if (strcmp(word, "--before-vectorization") == 0 || strcmp(word, "--before-vectorisation") == 0)
        request->is_before_vectorization = true;
    else
        words_add(&request->arguments, word);
    return 0;
}

int cc_request_read(struct cc_request *request, char **arguments, struct error *error)
{
    const char *usual_options = getenv(request->is_byfl ? "BF_OPTS" : "SONDE_CC_OPTIONS");
    if (usual_options)
        words_split(&request->all, usual_options, false);
    words_add_all(&request->all, (const char *const *)arguments);
    if (words_expand(&request->all, error))
        return -1;
    request->byfl = BYFL_DEFAULT_OPTIONS;
    ARRAY_EACH (word, &request->all.list)
        if (take_word(request, *word, error))
            return -1;
    if (request->arguments.failed || request->for_instrumenter.failed)
        return error_no_memory(error);
    return byfl_options_check(&request->byfl, error);
}

void cc_request_free(struct cc_request *request)
{
    words_free(&request->arguments);
    words_free(&request->for_instrumenter);
    words_free(&request->all);
}
