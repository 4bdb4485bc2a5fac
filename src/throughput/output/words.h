/* What all the formats say alike. */
#pragma once

#include "throughput/output/output.h"

enum { LOOP_TEXT_SIZE = 256, LOOP_SENTENCE_SIZE = 1200, LOOP_MAX_WARNINGS = 16 };

struct loop_mark {
    enum prediction_mark bit;
    char letter;   /* in the table */
    bool is_doubt; /* it qualifies the row's figures, so every table shows it */
    const char *name, *meaning;
};

/* Ends with a `bit` of 0. */
extern const struct loop_mark loop_marks[];

struct loop_warnings {
    size_t count;
    char items[LOOP_MAX_WARNINGS][LOOP_SENTENCE_SIZE];
};

/* Whatever is unknown, assumed or approximate, as sentences. */
void loop_find_warnings(const struct loop_view *view, struct loop_warnings *warnings);

/* "port pressure on 0 and 1": completes "limited by". */
void loop_describe_bottleneck(const struct loop_view *view, char text[LOOP_SENTENCE_SIZE]);

/* The user's text, or else the disassembly, which is put in `buffer`. */
const char *loop_row_text(const struct loop_view *view, size_t index, char buffer[LOOP_TEXT_SIZE]);
/* 0 if the input has no lines. */
uint32_t loop_row_line(const struct loop_view *view, size_t index);
/* The row's line, or else its address, as text in `buffer`. */
const char *loop_row_place(const struct loop_view *view, size_t index, char buffer[LOOP_TEXT_SIZE]);
/* "lines 8-18" or "0x40-0x5c", in `buffer`. */
const char *loop_region_place(const struct loop_view *view, char buffer[LOOP_TEXT_SIZE]);

/* Clean text in double quotes, as JSON, YAML and DOT all read it. */
void loop_put_quoted(const char *text, FILE *out);
/* To four decimals at most, and always with a point, whatever the locale. */
void loop_put_number(double value, FILE *out);
void loop_put_integer(uint64_t value, FILE *out);
