#include "driver/words.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static void take(struct words *words, char *word)
{
    if (word && array_push(&words->list, word))
        return;
    free(word);
    words->failed = true;
}

void words_add(struct words *words, const char *word)
{
    take(words, strdup(word));
}

void words_format(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *word;
    take(words, vasprintf(&word, format, arguments) < 0 ? NULL : word);
    va_end(arguments);
}

void words_add_all(struct words *words, const char *const *added)
{
    for (; *added; added++)
        words_add(words, *added);
}

void words_add_range(struct words *words, const struct words *other, size_t first, size_t end)
{
    words->failed |= other->failed;
    for (size_t at = first; at < end; at++)
        words_add(words, other->list.items[at]);
}

void words_free(struct words *words)
{
    ARRAY_EACH (word, &words->list)
        free(*word);
    array_free(&words->list);
    words->failed = false;
}

size_t words_find(const struct words *words, const char *word)
{
    size_t at = 0;
    while (at < words->list.count && strcmp(words->list.items[at], word) != 0)
        at++;
    return at;
}

bool words_have(const struct words *words, const char *word)
{
    return words_find(words, word) < words->list.count;
}

bool words_have_prefix(const struct words *words, const char *prefix)
{
    ARRAY_EACH (word, &words->list)
        if (word_begins(*word, prefix))
            return true;
    return false;
}

const char *words_value(const struct words *words, const char *option)
{
    for (size_t at = words->list.count; at >= 2; at--)
        if (strcmp(words->list.items[at - 2], option) == 0)
            return words->list.items[at - 1];
    return NULL;
}

bool word_begins(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0;
}

/* Copies one word without its quoting, unless `word` is NULL, and returns its end. */
static const char *unquote(const char *text, char *word)
{
    for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (quote ? *text == quote : *text == '"' || *text == '\'') {
            quote = (char)(quote ? 0 : *text);
            continue;
        }
        if (*text == '\\' && text[1])
            text++;
        if (word)
            *word++ = *text;
    }
    return text;
}

const char *words_split(struct words *words, const char *text, bool is_one_line)
{
    while (*text) {
        if (isspace((unsigned char)*text)) {
            if (*text++ == '\n' && is_one_line)
                break;
            continue;
        }
        const char *end = unquote(text, NULL);
        char *word = calloc(end - text + 1, 1);
        unquote(text, word);
        take(words, word);
        text = end;
    }
    return text;
}

void words_put(const struct words *words, size_t first, FILE *out)
{
    for (size_t at = first; at < words->list.count; at++) {
        fputs(" \"", out);
        for (const char *letter = words->list.items[at]; *letter; letter++)
            fprintf(out, "%s%c", strchr("\"\\$", *letter) ? "\\" : "", *letter);
        fputc('"', out);
    }
    fputc('\n', out);
}

typedef ARRAY(char) text_bytes;

static int read_bytes(FILE *file, const char *path, text_bytes *bytes, struct error *error)
{
    for (size_t got = BUFSIZ; got == BUFSIZ;) {
        char *room = array_extend(bytes, BUFSIZ + 1);
        if (!room)
            return error_no_memory(error);
        got = fread(room, 1, BUFSIZ, file);
        bytes->count -= BUFSIZ + 1 - got;
        if (memchr(room, 0, got))
            return error_set(error, "%s: byte %zu is zero; save the file as UTF-8 text", path,
                             strlen(bytes->items));
        if (bytes->count > WORDS_MAX_FILE_BYTES)
            return error_set(error, "%s is longer than %d MiB", path, WORDS_MAX_FILE_BYTES >> 20);
    }
    return ferror(file) ? error_system(error, errno, "cannot read %s", path) : 0;
}

int words_read_text(const char *path, char **text, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    if (!file)
        return error_system(error, errno, "cannot read %s", path);
    text_bytes bytes = {0};
    int result = read_bytes(file, path, &bytes, error);
    fclose(file);
    if (result == 0) {
        size_t skipped = word_begins(bytes.items, byte_order_mark) ? strlen(byte_order_mark) : 0;
        *text = strdup(bytes.items + skipped);
        result = *text ? 0 : error_no_memory(error);
    }
    array_free(&bytes);
    return result;
}

struct expansion {
    struct words words;
    size_t bytes_read; /* over all files, since one may name another many times */
};

static int expand(const struct words *words, int depth, struct expansion *expansion,
                  struct error *error);

static int expand_file(const char *path, int depth, struct expansion *expansion,
                       struct error *error)
{
    if (depth == WORDS_MAX_NESTING)
        return error_set(error, "%s: response files include themselves, or nest more than %d deep",
                         path, WORDS_MAX_NESTING);
    char *text;
    if (words_read_text(path, &text, error))
        return -1;
    struct words inner = {0};
    words_split(&inner, text, false);
    expansion->bytes_read += strlen(text) + BUFSIZ;
    free(text);
    int result = expansion->bytes_read > WORDS_MAX_FILE_BYTES
                     ? error_set(error, "%s: the response files come to more than %d MiB", path,
                                 WORDS_MAX_FILE_BYTES >> 20)
                     : expand(&inner, depth + 1, expansion, error);
    words_free(&inner);
    return result;
}

static int expand(const struct words *words, int depth, struct expansion *expansion,
                  struct error *error)
{
    ARRAY_EACH (word, &words->list) {
        if (**word != '@' || access(*word + 1, F_OK) != 0)
            words_add(&expansion->words, *word);
        else if (expand_file(*word + 1, depth, expansion, error))
            return -1;
    }
    return words->failed || expansion->words.failed ? error_no_memory(error) : 0;
}

int words_expand(struct words *words, struct error *error)
{
    struct expansion expansion = {0};
    int result = expand(words, 0, &expansion, error);
    words_free(words);
    *words = expansion.words;
    return result;
}
