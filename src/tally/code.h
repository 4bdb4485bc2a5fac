/* A profile's machine code, decoded once. Instructions are numbered through all blocks. */
#pragma once

#include "isa/facts.h"
#include "profile/profile.h"

struct code_instruction {
    int32_t block;
    int32_t facts; /* in code.facts */
};

struct code {
    ARRAY(struct code_instruction) instructions;
    ARRAY(struct facts) facts; /* the distinct ones: hundreds, whatever the size of the program */
    size_t *block_starts;      /* each block's first instruction, and then the number of them all */
};

/* `path` is for messages. Fails if a block's bytes are not what its other fields say. */
int code_decode(const struct profile *profile, const char *path, struct code *code,
                struct error *error);
void code_free(struct code *code);

static inline const struct facts *code_facts(const struct code *code, size_t instruction)
{
    return &code->facts.items[code->instructions.items[instruction].facts];
}

static inline bool code_ends_in_branch(const struct code *code, int32_t block)
{
    return code_facts(code, code->block_starts[block + 1] - 1)->flow == FLOW_BRANCH;
}
