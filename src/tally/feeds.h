/* Which opcodes feed which, within basic blocks. */
#pragma once

#include "tally/tally.h"

struct feed_row {
    struct feeds feeds;
    uint64_t count;
};

typedef ARRAY(struct feed_row) feed_rows;

/* A row for each opcode and list of producers, also the empty one, so that the counts add up to
 * the instructions. `rows` starts empty. */
int feeds_make(const struct tally *tally, feed_rows *rows, struct error *error);
