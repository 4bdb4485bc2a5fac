#include "report/source_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { TAB_WIDTH = 4 };

/* Looks before it opens, since merely opening a device or a FIFO can act on it or block. */
static int open_regular(const char *path, struct stat *status, int *cause)
{
    *cause = stat(path, status) ? errno : 0;
    if (*cause || !S_ISREG(status->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        *cause = errno;
    return fd;
}

static bool try_path(struct source_file *source, const struct profile_file *file,
                     const char *prefix, const char *ending)
{
    char *path;
    if (asprintf(&path, "%s%s%s", prefix, *prefix ? "/" : "", ending) < 0) {
        source->cause = ENOMEM;
        return false;
    }
    struct stat status;
    int fd = open_regular(path, &status, &source->cause);
    if (fd >= 0 && !(source->stream = fdopen(fd, "r"))) {
        source->cause = errno;
        close(fd);
    }
    if (!source->stream) {
        free(path);
        return false;
    }
    source->path = path;
    source->size_differs = file->bytes >= 0 && file->bytes != status.st_size;
    source->time_differs = file->modified >= 0 && file->modified != status.st_mtime;
    return true;
}

void source_file_open(struct source_file *source, const struct profile_file *file,
                      const char *directory)
{
    *source = (struct source_file){0};
    for (const char *ending = file->path; directory && ending; ending = strchr(ending, '/')) {
        ending += strspn(ending, "/");
        if (try_path(source, file, directory, ending))
            return;
    }
    try_path(source, file, "", file->path);
}

static bool expand_tabs(struct source_file *source, const char *text, size_t length)
{
    size_t capacity = TAB_WIDTH * length + 1, column = 0;
    char *line = malloc(capacity);
    if (!line)
        return false;
    for (size_t i = 0; i < length; i++) {
        size_t width = text[i] == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
        memset(line + column, text[i] == '\t' ? ' ' : text[i], width);
        column += width;
    }
    line[column] = '\0';
    free(source->line);
    source->line = line;
    source->capacity = capacity;
    return true;
}

const char *source_file_line(struct source_file *source, size_t number)
{
    if (number <= source->lines_read)
        return NULL;
    for (; source->lines_read < number; source->lines_read++)
        if (getline(&source->line, &source->capacity, source->stream) < 0)
            return NULL;
    const char *text = source->line;
    if (number == 1 && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        length--;
    return expand_tabs(source, text, length) ? source->line : NULL;
}

void source_file_close(struct source_file *source)
{
    if (source->stream)
        fclose(source->stream);
    free(source->path);
    free(source->line);
}
