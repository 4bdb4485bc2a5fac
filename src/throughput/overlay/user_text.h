/* The text files that users give: models, overlays and results. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum { USER_MAX_BYTES = 64 << 20, USER_MAX_CYCLES = 100000 };

struct user_text {
    const char *name;
    ARRAY(char) bytes; /* followed by a zero */
    size_t offset;     /* of the next line */
    unsigned line;     /* the last that was given, from 1 */
};

/* "-" is standard input. Free `text->bytes` whatever the result. */
int user_text_read(const char *path, struct user_text *text, struct error *error);
/* The next line that is not empty, without blanks around it or a comment after '#'; or NULL. */
char *user_text_line(struct user_text *text);
/* Puts the file and the line before the error's message. Returns -1. */
int user_text_blame(const char *name, unsigned line, struct error *error);
/* Accepts a whole decimal number from 0 to USER_MAX_CYCLES. */
bool user_text_cycles(const char *word, double *cycles);
/* Makes the folder and those above it. */
int user_make_folder(const char *path, unsigned mode, struct error *error);
