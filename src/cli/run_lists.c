#include "cli/run_lists.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAMES = 10000, MAX_FILE_BYTES = 4 << 20 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct reader {
    pattern_list *list; /* may hold names from an earlier option */
    bool has_name;
};

static int add_name(struct reader *reader, const char *start, const char *end, struct error *error)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (end - start >= 2 && *start == '"' && end[-1] == '"') {
        start++;
        end--;
    }
    if (start == end)
        return 0;
    reader->has_name = true;
    if (reader->list->count == MAX_NAMES)
        return error_set(error, "a list may have at most %d names", MAX_NAMES);
    return scope_add(reader->list, start, end - start) ? 0 : error_no_memory(error);
}

/* A comma among C++ parameters or template arguments does not separate names. */
static int add_line(struct reader *reader, const char *line, struct error *error)
{
    int depth = 0;
    for (const char *start = line, *at = line;; at++) {
        depth += (*at == '(' || *at == '<') - (depth > 0 && (*at == ')' || *at == '>'));
        if (*at && (depth > 0 || !strchr(",;\t", *at)))
            continue;
        if (add_name(reader, start, at, error))
            return -1;
        if (!*at)
            return 0;
        start = at + 1;
    }
}

/* The # in a C++ name such as {lambda()#1} follows no blank. */
static void cut_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#')); at++)
        if (at == line || isspace((unsigned char)at[-1])) {
            *at = '\0';
            return;
        }
}

static int add_text(struct reader *reader, const char *path, char *text, size_t size,
                    struct error *error)
{
    if (size > MAX_FILE_BYTES)
        return error_set(error, "%s is larger than the %d MiB that a list may have", path,
                         MAX_FILE_BYTES >> 20);
    text[size] = '\0';
    if (strlen(text) < size)
        return error_set(error, "%s: byte %zu is zero; save the list as UTF-8 text", path,
                         strlen(text) + 1);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    for (char *line; (line = strsep(&text, "\r\n"));) {
        cut_comment(line);
        if (add_line(reader, line, error))
            return -1;
    }
    return 0;
}

static int add_file(struct reader *reader, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_system(error, errno, "cannot read the list %s", path);
    char *text = malloc(MAX_FILE_BYTES + 1);
    size_t size = text ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
    int result = !text || ferror(file) ? error_system(error, errno, "cannot read the list %s", path)
                                       : add_text(reader, path, text, size, error);
    free(text);
    fclose(file);
    return result;
}

int run_list_add(pattern_list *list, const char *text, struct error *error)
{
    struct reader reader = {.list = list};
    if (text[0] == '@' ? add_file(&reader, text + 1, error) : add_line(&reader, text, error))
        return -1;
    return reader.has_name ? 0 : error_set(error, "the list \"%s\" holds no name", text);
}
