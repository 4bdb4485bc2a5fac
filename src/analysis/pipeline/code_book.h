/* Numbers a process's instructions, sites, blocks and functions, and keeps the tables that analyses
 * read. Only the source's thread calls these. */
#pragma once

#include "analysis/resolver.h"
#include "base/intern.h"
#include "stream/trace.h"

/* What only the pipeline knows of an instruction. */
struct book_entry {
    struct trace_work work;
    uint32_t sites[2]; /* of its loads and its stores, or TRACE_NONE */
    bool is_in_scope;
};

/* A block in two parts. */
struct split {
    uint32_t whole, first, second;
};

/* Set the first group of fields; the rest starts as zeros. */
struct code_book {
    struct trace_code *code;   /* is kept up to date */
    struct resolver *resolver; /* NULL if all code is in scope, and one function */
    bool wants_functions;
    void (*before_move)(void *context); /* must stop other threads from reading `code` */
    void *context;

    bool has_grown;     /* for the owner to clear */
    struct error error; /* why a call returned TRACE_NONE */

    ARRAY(struct trace_instruction) instructions;
    ARRAY(struct trace_site) sites;
    ARRAY(struct trace_block) blocks;
    ARRAY(struct trace_work) block_work;
    ARRAY(uint32_t) members, function_instructions;
    ARRAY(struct book_entry) entries;
    ARRAY(struct split) splits; /* the last that was made before each member; or zeros */
    struct intern instruction_keys, function_keys, block_keys;
};

void code_book_free(struct code_book *book);
struct trace_sizes code_book_sizes(const struct code_book *book);

/* After one of these has returned TRACE_NONE, the tables can be read but must not be added to. */
uint32_t code_book_instruction(struct code_book *book, const struct trace_instruction *instruction,
                               const struct trace_work *work);
uint32_t code_book_site(struct code_book *book, uint32_t instruction, bool is_store);
uint32_t code_book_block(struct code_book *book, const uint32_t *instructions, uint32_t count);
/* Splits a block after its first `count` instructions. NULL if memory ran out. */
const struct split *code_book_split(struct code_book *book, uint32_t block, uint32_t count);
