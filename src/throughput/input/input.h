/*
 * From a user's file to the regions of code to predict. The file may be assembly, a disassembler's
 * listing, ELF, or machine code, raw or in hexadecimal; docs/loop.md has the rules.
 *
 *     loop_input_read(data, size, &request, &input, &error);
 *     ARRAY_EACH(region, &input.regions)
 *         loop_region_decode(region, uarch, &kernel, &error);
 *     loop_input_free(&input);
 */
#pragma once

#include "throughput/kernel.h"

enum { LOOP_MAX_TEXT_BYTES = 256 << 20, LOOP_MAX_FILE_BYTES = 2047 << 20 };

enum loop_syntax { SYNTAX_GUESSED, SYNTAX_ATT, SYNTAX_INTEL };

/* All zeros but the name will do. */
struct loop_request {
    const char *name;          /* of the file, for messages */
    const struct uarch *uarch; /* the code must be of its ISA; NULL to tell the ISA from the code */
    enum loop_syntax syntax;
    bool is_binary;       /* what is not ELF is raw machine code */
    const char *lines;    /* "1,2,8-18,20:24" */
    const char *function; /* a name or a shell wildcard */
};

enum loop_format { FORMAT_ASSEMBLY, FORMAT_LISTING, FORMAT_ELF, FORMAT_BYTES };

/* One instruction. */
struct loop_row {
    uint64_t address, target;
    const char *text; /* as the user wrote it, or NULL */
    uint32_t line;    /* from 1; 0 if the file has no lines */
    uint8_t size;
    uint8_t flow;   /* enum isa_flow */
    bool is_bad;    /* it is no instruction, and `text` says why; a region has no such row */
    bool is_marker; /* nor such a one */
    bool is_intel;  /* the syntax at its line */
    uint8_t bytes[15];
};

enum loop_choice { CHOSEN_WHOLE, CHOSEN_LOOP, CHOSEN_MARKERS, CHOSEN_LINES, CHOSEN_HEX_LINE };

struct loop_region {
    enum loop_choice choice;
    const char *function; /* or NULL */
    const char *name;     /* what follows LLVM-MCA-BEGIN, or NULL */
    const char *fault;    /* why it cannot be decoded, or NULL */
    uint32_t first_line, last_line;
    uint32_t label_line; /* of its label, or `first_line`; 0 if its ends share lines with others */
    uint32_t stray_line; /* the first line inside it that is no part of a listing, or 0 */
    bool is_unrelocated; /* from a listing of an object, in which each variable's address is 0 */
    ARRAY(struct loop_row) rows;
};

/* All its text has passed loop_clean_text. */
struct loop_input {
    const char *name;
    enum loop_format format;
    enum uarch_isa isa;
    const char *warning; /* of a fault outside the regions that may hide a loop, or NULL */
    ARRAY(struct loop_region) regions; /* at least one */
    ARRAY(char *) strings;             /* private */
};

/* Runs binutils' assembler if the file is assembly. Free `input` whatever the result. */
int loop_input_read(const void *data, size_t size, const struct loop_request *request,
                    struct loop_input *input, struct error *error);
void loop_input_free(struct loop_input *input);

/* Replaces the kernel's instructions by those of the region, one for each row. */
int loop_region_decode(const struct loop_region *region, const struct uarch *uarch,
                       struct kernel *kernel, struct error *error);

struct loop_bytes {
    uint8_t *items;
    size_t count, capacity;
};

/* Reads a whole file, or standard input if `path` is "-". Free the bytes with array_free. */
int loop_read_file(const char *path, struct loop_bytes *bytes, struct error *error);

/* Replaces `bytes` by what "4801d8", "48 01 D8", "0x48, 0x01, 0xd8" or "\x48\x01\xd8" spells. */
int loop_parse_hex(const char *text, size_t length, struct loop_bytes *bytes, struct error *error);

/* Fails if `lines` is not a list such as "1,2,8-18,20:24". */
int loop_check_lines(const char *lines, struct error *error);

/* Makes text harmless in a terminal and valid in JSON, with '?' for whatever is not. */
void loop_clean_text(char *text);

/* Appends a copy of the text from which `input` was read, with markers around its regions. */
int loop_insert_markers(const void *data, size_t size, const struct loop_input *input,
                        struct loop_bytes *marked, struct error *error);
