/* Instructions in the order of the file, whatever its format, and the ways to choose among them. */
#pragma once

#include "throughput/input/input.h"

#include <stdint.h>

#define NO_ROW UINT32_MAX

enum label_kind { LABEL_LOCAL, LABEL_NAMED, LABEL_FUNCTION };

struct listing_label {
    const char *name;
    uint32_t row, line;
    enum label_kind kind;
};

enum marker_family { MARKER_BYTES, MARKER_OSACA, MARKER_MCA };

struct listing_marker {
    enum marker_family family;
    bool opens;
    const char *name; /* or NULL */
    uint32_t line;
    uint32_t row; /* the first inside if it opens, the first after if it closes */
};

struct listing {
    const struct loop_request *request;
    struct loop_input *input; /* takes the regions and the strings */
    uint32_t line_count;

    ARRAY(struct loop_row) rows;
    ARRAY(uint32_t) targets;               /* for each row, where it jumps to, or NO_ROW */
    ARRAY(struct listing_label) labels;    /* by row */
    ARRAY(struct listing_label) functions; /* likewise */
    ARRAY(struct listing_marker) comments; /* by line, and without their rows */
    ARRAY(uint32_t) stray_lines;
};

struct row_range {
    uint32_t first, end;
};

/* Building. */

/* Gives the input a string from malloc to free. NULL if the string is, or memory runs out. */
char *listing_keep(struct listing *listing, char *string);
/* Adds a row for the first instruction in `bytes`, or a bad one. NULL if memory runs out. */
struct loop_row *listing_add_row(struct listing *listing, const uint8_t *bytes, size_t size,
                                 uint64_t address);
int listing_add_code(struct listing *listing, const uint8_t *bytes, size_t size, uint64_t address,
                     struct error *error);
/* Notes a marker, if the comment is one. It keeps and may change the text. */
int listing_add_comment(struct listing *listing, char *comment, uint32_t line, struct error *error);
/* After the last row: finds the targets and the functions. */
int listing_finish(struct listing *listing, struct error *error);
void listing_clear(struct listing *listing);
void listing_release(struct listing *listing);
/* Takes `isa` as the input's, unless the request wants the other. */
int listing_set_isa(struct listing *listing, enum uarch_isa isa, struct error *error);

/* Readers. The first two keep and change `text`. */

int listing_read_assembly(struct listing *listing, char *text, struct error *error);
bool is_disassembly(const char *text);
int listing_read_disassembly(struct listing *listing, char *text, struct error *error);
/* This one also chooses the regions, so as never to hold all of a large library. */
int listing_search_elf(struct listing *listing, const void *data, size_t size, struct error *error);

/* Choosing. Each adds to the input's regions what it finds, which may be nothing. */

int listing_choose_marked(struct listing *listing, struct row_range range, struct error *error);
int listing_choose_loops(struct listing *listing, struct row_range range, struct error *error);
int listing_choose_whole(struct listing *listing, struct row_range range, struct error *error);
int listing_choose_lines(struct listing *listing, struct error *error);

typedef int listing_chooser(struct listing *listing, struct row_range range, struct error *error);

/* Sets `is_marker`. */
void listing_flag_markers(struct listing *listing);
/* False only if the code has no byte marker. */
bool may_hold_marker(enum uarch_isa isa, const uint8_t *bytes, size_t size);

/* Takes the rows of the range but markers; with `wanted`, only those whose entry in it is true. */
struct loop_region *listing_add_region(struct listing *listing, enum loop_choice choice,
                                       struct row_range range, const bool *wanted_or_null,
                                       struct error *error);

/* The first row at or after the line. */
uint32_t listing_row_at_line(const struct listing *listing, uint32_t line);
/* Sets the error to "FILE:LINE: MESSAGE", or with the address if the line is 0. */
int listing_fail(const struct listing *listing, uint32_t line, uint64_t address,
                 const char *message, struct error *error);
/* Whether the request's `function` names the symbol. */
bool listing_wants_symbol(const struct listing *listing, const char *symbol);
