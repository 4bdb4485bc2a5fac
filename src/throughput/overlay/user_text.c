#include "throughput/overlay/user_text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int read_stream(FILE *in, struct user_text *text, struct error *error)
{
    enum { CHUNK = 1 << 16 };
    for (size_t got = CHUNK; got == CHUNK;) {
        char *room = array_extend(&text->bytes, CHUNK);
        if (!room)
            return error_no_memory(error);
        got = fread(room, 1, CHUNK, in);
        text->bytes.count -= CHUNK - got;
        if (text->bytes.count > USER_MAX_BYTES)
            return error_set(error, "%s is larger than %d MiB", text->name, USER_MAX_BYTES >> 20);
        if (memchr(room, '\0', got))
            return error_set(error, "%s is not text in UTF-8: it has a zero byte", text->name);
    }
    return ferror(in) ? error_system(error, errno, "cannot read %s", text->name) : 0;
}

int user_text_read(const char *path, struct user_text *text, struct error *error)
{
    bool is_piped = strcmp(path, "-") == 0;
    *text = (struct user_text){.name = is_piped ? "standard input" : path};
    FILE *in = is_piped ? stdin : fopen(path, "re");
    if (!in)
        return error_system(error, errno, "cannot open %s", path);
    int result = read_stream(in, text, error);
    if (!is_piped)
        fclose(in);
    if (!result && strncmp(text->bytes.items, "\xef\xbb\xbf", 3) == 0)
        text->offset = 3;
    return result;
}

char *user_text_line(struct user_text *text)
{
    while (text->offset < text->bytes.count) {
        char *line = text->bytes.items + text->offset;
        size_t length = strcspn(line, "\r\n");
        text->offset += length + 1 + (line[length] == '\r' && line[length + 1] == '\n');
        text->line++;
        length = strcspn(line, "#\r\n");
        while (length && (line[length - 1] == ' ' || line[length - 1] == '\t'))
            length--;
        line[length] = '\0';
        if (length)
            return line + strspn(line, " \t");
    }
    return NULL;
}

int user_text_blame(const char *name, unsigned line, struct error *error)
{
    struct error cause = *error;
    return error_set(error, "%s:%u: %s", name, line, cause.message);
}

bool user_text_cycles(const char *word, double *cycles)
{
    char *end;
    *cycles = strtod(word, &end);
    return *word && !*end && !word[strspn(word, "0123456789.eE+-")] && *cycles >= 0 &&
           *cycles <= USER_MAX_CYCLES;
}

int user_make_folder(const char *path, unsigned mode, struct error *error)
{
    char part[PATH_MAX];
    size_t length = strlen(path);
    if (!length || length >= sizeof part)
        return error_system(error, length ? ENAMETOOLONG : ENOENT, "cannot make '%.200s'", path);
    for (size_t at = 1; at <= length; at++) {
        if (path[at] && path[at] != '/')
            continue;
        *(char *)mempcpy(part, path, at) = '\0';
        if (mkdir(part, mode) && errno != EEXIST)
            return error_system(error, errno, "cannot make the folder %s", part);
    }
    return 0;
}
