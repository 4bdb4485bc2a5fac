/* Command lines, and the response files that stand for parts of them. */
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "base/error.h"

enum { WORDS_MAX_FILE_BYTES = 256 << 20, WORDS_MAX_NESTING = 32 };

/* Owns its strings. All zeros is empty. Running out of memory is remembered, so that a command can
 * be put together without a check for each word. */
struct words {
    ARRAY(char *) list;
    bool failed;
};

void words_add(struct words *words, const char *word);
void words_format(struct words *words, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds any number of words. */
#define WORDS_ADD(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
void words_add_all(struct words *words, const char *const *added);
/* Adds those of `other` from `first` up to, but without, `end`. */
void words_add_range(struct words *words, const struct words *other, size_t first, size_t end);
void words_free(struct words *words);

/* The position of the first word that equals `word`, or the number of words. */
size_t words_find(const struct words *words, const char *word);
bool words_have(const struct words *words, const char *word);
bool words_have_prefix(const struct words *words, const char *prefix);
/* The word after the last `option`, or NULL. */
const char *words_value(const struct words *words, const char *option);

bool word_begins(const char *word, const char *prefix);

/* Splits `text` at blanks, with quotes and backslashes as in a response file. If `is_one_line`, it
 * stops after the first line end outside quotes. Returns where it stopped. */
const char *words_split(struct words *words, const char *text, bool is_one_line);
/* Writes the words from `first` on, each after a blank and in quotes, and ends the line. */
void words_put(const struct words *words, size_t first, FILE *out);

/* A whole text file without its byte order mark, to be freed. */
int words_read_text(const char *path, char **text, struct error *error);

/* Replaces each @FILE by the file's words. As in clang, one that names no file stays as it is. */
int words_expand(struct words *words, struct error *error);
