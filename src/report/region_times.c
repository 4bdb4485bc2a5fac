#include "report/region_times.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct log {
    struct region_times *times;
    const char *path;
    size_t line_number, rows;
};

static const char *trim(const char *text, size_t *length)
{
    text += strspn(text, BLANKS);
    for (*length = strlen(text); *length && strchr(BLANKS, text[*length - 1]);)
        --*length;
    return text;
}

static int bad_field(const struct log *log, const char *field, const char *expected,
                     struct error *error)
{
    enum { MAX_SHOWN = 40 };
    size_t length = strcspn(field, BLANKS);
    return error_set(error, "%s:%zu: '%.*s' is not %s; a line is SECONDS, ENTRIES and NAME",
                     log->path, log->line_number, (int)(length < MAX_SHOWN ? length : MAX_SHOWN),
                     field, expected);
}

static const char *next_field(const char *field)
{
    field += strcspn(field, BLANKS);
    return field + strspn(field, BLANKS);
}

static bool is_made_of(const char *field, const char *characters)
{
    return *field && strspn(field, characters) == strcspn(field, BLANKS);
}

static bool parse_seconds(const char *field, double *seconds)
{
    char *end;
    *seconds = strtod(field, &end);
    return is_made_of(field, DIGITS ".eE+-") && strchr(BLANKS, *end) && isfinite(*seconds) &&
           *seconds >= 0;
}

static bool parse_entries(const char *field, uint64_t *entries)
{
    errno = 0;
    *entries = strtoull(field, NULL, 10);
    return is_made_of(field, DIGITS) && errno == 0;
}

/* Words above the first row are a title or a header. A row whose time is mistyped is neither. */
static bool is_heading(const struct log *log, const char *line)
{
    if (log->rows > 0 || strchr(DIGITS ".+-", *line))
        return false;
    bool has_tab = line[strcspn(line, BLANKS)] == '\t';
    const char *second = next_field(line);
    return !(is_made_of(second, DIGITS ".") && (has_tab || *next_field(second)));
}

/* A header that names the entries must put seconds before them and the name after them. */
static int check_heading(const struct log *log, const char *line, struct error *error)
{
    const char *entries = strcasestr(line, "entries"), *name = strcasestr(line, "name");
    if (!entries || !name)
        return 0;
    if (entries < name && strncasecmp(line, "sec", strlen("sec")) == 0)
        return 0;
    return error_set(error, "%s:%zu: the columns must be SECONDS, ENTRIES and NAME, in that order",
                     log->path, log->line_number);
}

static int add_row(struct log *log, const char *name, struct region_time row, struct error *error)
{
    struct region_times *times = log->times;
    size_t length;
    name = trim(name, &length);
    if (length == 0)
        return error_set(error, "%s:%zu: the region's name is missing", log->path,
                         log->line_number);
    if (memchr(name, '\t', length))
        return error_set(error, "%s:%zu: there are more than three columns", log->path,
                         log->line_number);
    int32_t index = intern_add(&times->names, name, length);
    if (index < 0 || ((size_t)index == times->times.count && !array_extend(&times->times, 1)))
        return error_no_memory(error);
    struct region_time *time = &times->times.items[index];
    if (row.seconds > time->seconds)
        time->seconds = row.seconds;
    if (__builtin_add_overflow(time->entries, row.entries, &time->entries))
        return error_set(error, "%s:%zu: too many entries", log->path, log->line_number);
    log->rows++;
    return 0;
}

static int read_line(struct log *log, const char *line, size_t length, struct error *error)
{
    if (strlen(line) != length)
        return error_set(error, "%s:%zu: this is not UTF-8 text", log->path, log->line_number);
    /* Not only on the first line, since logs may have been joined with cat. */
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line = trim(line, &length);
    if (memchr(line, '\r', length))
        return error_set(error, "%s:%zu: lines must end in LF or CR LF", log->path,
                         log->line_number);
    if (length == 0 || *line == '#')
        return 0;
    if (*line == '"')
        return error_set(error, "%s:%zu: fields must not be in quotes", log->path,
                         log->line_number);
    if (is_heading(log, line))
        return check_heading(log, line, error);
    struct region_time row;
    if (!parse_seconds(line, &row.seconds))
        return bad_field(log, line, "a number of seconds", error);
    const char *entries = next_field(line);
    if (!parse_entries(entries, &row.entries))
        return bad_field(log, entries, "a count of entries", error);
    return add_row(log, next_field(entries), row, error);
}

int region_times_read(struct region_times *times, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_system(error, errno, "cannot read '%s'", path);
    struct log log = {.times = times, .path = path};
    char *line = NULL;
    size_t capacity = 0;
    int result = 0;
    for (ssize_t length; result == 0 && (length = getline(&line, &capacity, file)) >= 0;) {
        log.line_number++;
        result = read_line(&log, line, length, error);
    }
    if (result == 0 && !feof(file))
        result = error_system(error, errno, "cannot read '%s'", path);
    if (result == 0 && log.rows == 0)
        result = error_set(error, "%s: no line has the form SECONDS, ENTRIES and NAME", path);
    free(line);
    fclose(file);
    return result;
}

const struct region_time *region_times_find(const struct region_times *times, const char *name)
{
    size_t length;
    name = trim(name, &length);
    int32_t index = intern_find(&times->names, name, length);
    return index < 0 ? NULL : &times->times.items[index];
}

void region_times_free(struct region_times *times)
{
    intern_free(&times->names);
    array_free(&times->times);
}
