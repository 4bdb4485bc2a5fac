/* Lines and numbers, for the text formats. Blanks around a line, empty lines, lines that start with
 * '#' and a byte-order mark are dropped. A line ends with LF, CR LF or CR. */
#pragma once

#include "import/reader.h"

struct text_line {
    const uint8_t *at, *end; /* parsing moves `at` */
    const uint8_t *start;
    uint64_t number;
    bool is_unfinished; /* the data ends within it */
};

/* Calls `take` with each line, until it fails. */
int text_read(struct reader *reader, struct input *input,
              int (*take)(struct reader *reader, struct text_line *line, void *context),
              void *context);
/* For `take`: fails, and text_read() adds the position and the line's text. */
#define text_refuse(reader, ...) (error_format((reader)->error, 0, __VA_ARGS__), TEXT_REFUSED)
enum { TEXT_REFUSED = -2 };

/* Whether one of the first few lines passes the test. Reading then names those that do not. */
bool text_has_line(const struct input *input, bool (*test)(struct text_line *line));

void text_skip_blanks(struct text_line *line);
/* With or without 0x. False if there is no digit, or more than 64 bits. */
bool text_take_hex(struct text_line *line, uint64_t *value);
bool text_take_decimal(struct text_line *line, uint32_t *value);

static inline bool text_take(struct text_line *line, uint8_t expected)
{
    bool is_there = line->at < line->end && *line->at == expected;
    line->at += is_there;
    return is_there;
}
