/* Lines and words. */
#include "throughput/input/dialect.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>

/* Windows PowerShell writes UTF-16 when output is redirected. */
static char *from_utf16(const void *data, size_t size, size_t *length)
{
    size_t room = size * 2;
    char *from = (char *)data, *text = calloc(room + 1, 1), *to = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return text;
    if (text && iconv(converter, &from, &size, &to, &room) != (size_t)-1)
        *length = to - text;
    iconv_close(converter);
    return text;
}

static char *terminated_copy(const char *bytes, size_t length)
{
    char *text = calloc(length + 1, 1);
    return text && length ? memcpy(text, bytes, length) : text;
}

/* Clang leaves a few in its comments. False if there are too many for a text. */
static bool blank_zero_bytes(char *text, size_t length)
{
    size_t count = 0;
    for (char *at = text; (at = memchr(at, '\0', text + length - at)); count++)
        *at = ' ';
    return count <= length / 32;
}

int text_from_bytes(const void *data, size_t size, const char *name, char **text,
                    struct error *error)
{
    if (size > LOOP_MAX_TEXT_BYTES)
        return error_set(error, "%s is no ELF file, and has more than %d MiB", name,
                         LOOP_MAX_TEXT_BYTES >> 20);
    size_t mark = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, length = size - mark;
    if (size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
        *text = from_utf16(data, size, &length);
    else
        *text = terminated_copy(size ? (const char *)data + mark : "", length);
    if (!*text)
        return error_no_memory(error);
    if (blank_zero_bytes(*text, length))
        return 0;
    free(*text);
    return error_set(error, "%s is neither text nor an ELF file; for raw machine code use --binary",
                     name);
}

size_t text_line_length(const char *line, const char **next)
{
    size_t length = strcspn(line, "\r\n"), returns = strspn(line + length, "\r");
    *next = line + length + (line[length + returns] == '\n' ? returns + 1 : returns > 0);
    return length;
}

char *text_cut_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    line[text_line_length(line, (const char **)rest)] = '\0';
    for (char *at = line; *at; at++) {
        if (at[0] == '\xc2' && at[1] == '\xa0') /* what a browser makes of an indentation */
            at[0] = at[1] = ' ';
        else if ((unsigned char)*at < ' ' && *at != '\t')
            *at = ' ';
    }
    return line;
}

char *text_squeeze(char *text)
{
    char *to = text;
    for (const char *from = text + strspn(text, BLANKS); *from;) {
        size_t blanks = *from == ' ' || *from == '\t' ? strspn(from, BLANKS) : 0;
        if (!blanks)
            *to++ = *from++;
        else if (*(from += blanks))
            *to++ = ' ';
    }
    *to = '\0';
    return text;
}

size_t symbol_length(const char *text)
{
    const char *at = text;
    while (isalnum((unsigned char)*at) || *at & 0x80 || (*at && strchr("_.$@?", *at)))
        at++;
    return at - text;
}

bool is_word_in(const char *word, size_t length, const char *list)
{
    for (const char *end; (end = strchr(list, ' ')); list = end + 1)
        if ((size_t)(end - list) == length && strncasecmp(word, list, length) == 0)
            return true;
    return false;
}
