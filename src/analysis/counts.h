/* The counters of a whole run, gathered from all its threads and processes.
 *
 * Each process numbers its counters in its own way, so they are kept here by meaning: the same
 * block of the same library has one meaning in a thousand children. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"
#include "stream/segment.h"

enum { NO_MEANING = -1 };

/* A record that defines a counter (stream/segment.h), with run-wide numbers in it. */
struct meaning {
    struct place place;  /* a block's start, or the entry of a routine or function */
    struct place target; /* where a block or edge leads, or where a routine returns */
    int32_t type;        /* enum record_type */
    int32_t block;       /* the meaning of the block that it refers to, or NO_MEANING */
    int32_t detail;      /* an offset in that block, a routine or a region */
    uint32_t size;       /* of a block's bytes, which follow */
};

/* What one thread counted in one region state. */
struct batch {
    int32_t thread, region;
    bool is_off;
    size_t start, end; /* in `packed` */
};

/* All zeros is empty. */
struct counts {
    struct intern meanings;
    ARRAY(struct batch) batches; /* those of one thread are adjacent */
    ARRAY(uint8_t) packed;       /* about three bytes a counter, for runs with very many children */
    int32_t last_meaning;
};

void counts_free(struct counts *counts);

/* Returns the meaning's number, or -1 if memory ran out. */
int32_t counts_define(struct counts *counts, struct meaning meaning, const void *bytes);

static inline const struct meaning *counts_meaning(const struct counts *counts, int32_t number)
{
    return intern_key(&counts->meanings, number, NULL);
}

static inline const uint8_t *meaning_bytes(const struct meaning *block)
{
    return (const uint8_t *)(block + 1);
}

/* False if memory ran out. A meaning may be added to a batch more than once. */
bool counts_begin_batch(struct counts *counts, int32_t thread, int32_t region, bool is_off);
bool counts_add(struct counts *counts, int32_t meaning, uint64_t amount);
/* Drops all but the first batches, such as the provisional ones of a snapshot. */
void counts_truncate(struct counts *counts, size_t batch_count);

struct batch_reader {
    const uint8_t *at, *end;
    int32_t meaning;
    uint64_t amount;
};

struct batch_reader batch_read(const struct counts *counts, const struct batch *batch);
bool batch_next(struct batch_reader *reader);
