/*
 * The statements that go to the assembler. They are the user's labels, instructions and macros, all
 * in one section, so that the order of addresses is that of lines. Whatever else a compiler writes
 * (data, alignment, debug information) has no bearing on a loop and is left out.
 */
#pragma once

#include "throughput/input/dialect.h"
#include "throughput/input/listing.h"

enum statement_kind {
    STATEMENT_LABEL,
    STATEMENT_INSTRUCTION, /* or a macro, or a whole .rept */
    STATEMENT_DATA,        /* in code, where it may spell instructions */
    STATEMENT_SETTING,     /* it makes no bytes of its own */
};

struct statement {
    enum statement_kind kind;
    enum dialect dialect;
    enum label_kind label_kind;
    uint32_t line;
    uint32_t head;     /* the statement that opens the outermost block around it, or itself */
    char *text;        /* what to show: an instruction, or a label's name; NULL for neither */
    const char *code;  /* what to assemble, without a label's colon; NULL for nothing */
    const char *fault; /* why it cannot be assembled */
    bool is_placed;
    uint64_t start, end; /* of its bytes */
};

struct source {
    struct listing *listing;
    enum dialect first_dialect;
    ARRAY(struct statement) statements;
};

/* Chooses the ISA and the first dialect. */
int source_start(struct source *source, struct listing *listing, const char *text,
                 struct error *error);
/* Adds the rows and labels to the listing. A statement that is refused gives a bad row. */
int source_assemble(struct source *source, struct error *error);
