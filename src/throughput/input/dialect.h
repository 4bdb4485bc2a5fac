/* The ways in which people and compilers spell assembly, and how GNU as wants it. */
#pragma once

#include "throughput/input/input.h"

#include <stdio.h>

#define BLANKS " \t"

/* The file as UTF-8 from malloc, with no byte order mark. Fails if it is no text. */
int text_from_bytes(const void *data, size_t size, const char *name, char **text,
                    struct error *error);
/* The length of the line, which LF, CR LF or CR ends; `next` is where the one after starts. */
size_t text_line_length(const char *line, const char **next);
/* Ends the first line of `rest` and moves on, with odd blanks made plain. NULL at the end. */
char *text_cut_line(char **rest);
/* Drops the blanks at both ends, and makes each run of them one space. */
char *text_squeeze(char *text);

size_t symbol_length(const char *text);
/* Whether the word is among those of the list, in any case. Each of those ends with a space. */
bool is_word_in(const char *word, size_t length, const char *list);

/* How many registers of each kind the text names before its first directive of syntax. */
struct dialect_votes {
    size_t att, intel, a64;
    bool has_directive;
};

struct dialect_votes dialect_vote(const char *text);

enum dialect { DIALECT_ATT, DIALECT_INTEL, DIALECT_A64 };

/* Writes a squeezed statement as GNU as takes it, with the same meaning for a prediction. */
void dialect_translate(enum dialect dialect, const char *statement, FILE *out);
