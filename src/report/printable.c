#include "report/printable.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"

#define DOTS "..."
enum { DOTS_WIDTH = sizeof DOTS - 1, INVALID = -1 };

struct range {
    int32_t first, last;
};

/* With line separators and the marks that reorder text. */
static const struct range controls[] = {
    {0, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
/* The common cases only: wcwidth() would depend on the locale. */
static const struct range zero_width[] = {
    {0x300, 0x36f}, {0x200b, 0x200f}, {0xfe00, 0xfe0f}, {0xfeff, 0xfeff}};
static const struct range double_width[] = {
    {0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},   {0xf900, 0xfaff},
    {0xff00, 0xff60}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd},
};

static bool is_among(int32_t character, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (character >= ranges[i].first && character <= ranges[i].last)
            return true;
    return false;
}

/* Steps over one character, or over one byte if the result is INVALID. */
static int32_t next_character(const char **text)
{
    static const int32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return INVALID;
    int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    int32_t character = bytes[0] & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return INVALID;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < smallest[length] || character > 0x10ffff || is_surrogate)
        return INVALID;
    *text += length - 1;
    return character;
}

static char *escape(const char *text, size_t control_ranges)
{
    char *result = malloc(strlen("\\xNN") * strlen(text) + 1), *end = result;
    if (!result)
        return NULL;
    while (*text) {
        const char *byte = text;
        int32_t character = next_character(&text);
        if (character != INVALID && !is_among(character, controls, control_ranges))
            end = mempcpy(end, byte, text - byte);
        else
            for (; byte < text; byte++)
                end += sprintf(end, "\\x%02x", (unsigned char)*byte);
    }
    *end = '\0';
    return result;
}

char *printable(const char *text)
{
    return escape(text, LENGTH_OF(controls));
}

char *printable_utf8(const char *text)
{
    return escape(text, 0);
}

void printable_put(const char *text, FILE *out)
{
    char *safe = printable(text);
    fputs(safe ? safe : "(out of memory)", out);
    free(safe);
}

char *printable_shell_word(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,/:@%";
    if (*word && !word[strspn(word, plain)])
        return strdup(word);
    char *result = malloc(strlen("'\\''") * strlen(word) + sizeof "''"), *end = result;
    if (!result)
        return NULL;
    *end++ = '\'';
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    stpcpy(end, "'");
    return result;
}

static size_t next_width(const char **text)
{
    int32_t character = next_character(text);
    if (is_among(character, zero_width, LENGTH_OF(zero_width)))
        return 0;
    return is_among(character, double_width, LENGTH_OF(double_width)) ? 2 : 1;
}

size_t printable_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += next_width(&text);
    return width;
}

size_t printable_break(const char *text, size_t width)
{
    size_t used = 0, after_word = 0;
    for (const char *at = text; *at;) {
        size_t length = at - text;
        if (*at == ' ' && 2 * used > width && at[-1] != ' ')
            after_word = length;
        if ((used += next_width(&at)) > width)
            return after_word ?: length;
    }
    return strlen(text);
}

/* The text must be longer than what replaces it. */
static void replace(char *start, const char *end, const char *replacement)
{
    memmove(mempcpy(start, replacement, strlen(replacement)), end, strlen(end) + 1);
}

/* Keeps at most `head` columns of the beginning, and of the end whatever else fits. */
static void elide(char *text, size_t width, size_t head)
{
    size_t left = printable_width(text), kept = 0;
    if (left <= width)
        return;
    const char *cut = text;
    for (const char *next = cut; (kept += next_width(&next)) <= head;)
        cut = next;
    const char *tail = text;
    while (left > width - DOTS_WIDTH - head)
        left -= next_width(&tail);
    replace(text + (cut - text), tail, DOTS);
}

void shorten_end(char *text, size_t width)
{
    elide(text, width, width - DOTS_WIDTH);
}

void shorten_path(char *text, size_t width)
{
    elide(text, width, 0);
}

static bool follows_operator(const char *text, const char *at)
{
    while (at > text && strchr("<>=-", at[-1]))
        at--;
    size_t length = strlen("operator");
    return (size_t)(at - text) >= length && strncmp(at - length, "operator", length) == 0;
}

/* Puts dots for what is inside each outermost pair of brackets, where that is shorter. */
static void collapse(char *text, char open, char close)
{
    char *inside = NULL;
    size_t depth = 0;
    for (char *at = text; *at; at++) {
        if ((*at != open && *at != close) || (open == '<' && follows_operator(text, at)))
            continue;
        if (*at == open && depth++ == 0) {
            inside = at + 1;
        } else if (*at == close && depth > 0 && --depth == 0 && at - inside > DOTS_WIDTH) {
            replace(inside, at, DOTS);
            at = inside + DOTS_WIDTH;
        }
    }
}

static void drop_all(char *text, const char *dropped)
{
    while ((text = strstr(text, dropped)))
        replace(text, text + strlen(dropped), "");
}

static bool drop_outermost_scope(char *text)
{
    const char *separator = strstr(text, "::");
    if (!separator || !separator[2])
        return false;
    replace(text, separator + 2, "");
    return true;
}

void shorten_name(char *text, size_t width)
{
    if (printable_width(text) > width)
        collapse(text, '(', ')');
    if (printable_width(text) > width)
        collapse(text, '<', '>');
    if (printable_width(text) > width) {
        drop_all(text, " const");
        drop_all(text, "(" DOTS ")");
    }
    if (printable_width(text) > width)
        drop_all(text, "<" DOTS ">");
    while (printable_width(text) > width && drop_outermost_scope(text))
        ;
    elide(text, width, (width - DOTS_WIDTH) / 2);
}
