/* Turns the records of a ring into the pieces of the event stream. Those that usual.h
 * leaves are taken part by part. */
#pragma once

#include "supervise/drain/usual.h"

struct record_reader {
    struct forms forms;
    usual_reader *read_usual;
    uint32_t state_bytes[RINGS_STATE_COMPONENTS];
    bool is_counting; /* the present region is in scope, and counting is on */
    /* Until the slice: how many instructions have run, and after how many it starts. */
    bool is_before_slice;
    uint64_t skipped, skip;
};

int records_read(struct record_reader *reader, const uint64_t *at, const uint64_t *end,
                 struct error *error);
/* Takes the body of a MESSAGE_CUT. */
int records_read_cut(struct record_reader *reader, const void *body, size_t size,
                     struct error *error);

/* Before the slice: whether it starts within the next so many instructions. */
bool records_reach_slice(struct record_reader *reader, uint64_t instructions, bool is_shown);

/* How many words the record at `at` has; 0 if it is no record, or goes on past `end`. */
size_t records_length(const struct record_reader *reader, const uint64_t *at, const uint64_t *end);
