/* What the files of --patterns share. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/patterns/patterns.h"
#include "analysis/patterns/stack_span.h"
#include "analysis/patterns/strides.h"
#include "analysis/patterns/tape.h"
#include "analysis/patterns/word_strides.h"

/* A site's queue has the last addresses that are in its record, and then those that wait. */
enum { BLOCK = 32, QUEUE = PATTERN_END_INDICES + BLOCK, SIFT_WIDTH = 64 };

/* What every access of a site looks at. */
struct site_front {
    uint64_t key;       /* the last access's thread and size; 0 before the first */
    uint32_t next, end; /* in `queues` */
};

struct site_record {
    struct strides strides;
    struct tape tape;
    uint64_t accesses, lowest_address;
    uint64_t first_addresses[PATTERN_END_INDICES], first_time;
    uint64_t tape_address, tape_skipped; /* where the tape starts */
    uint32_t element_bytes;
};

struct patterns_thread {
    struct stack_span stack;
    struct address_map places; /* where it was in each site that another thread has used since */
    bool has_ended;
};

struct patterns {
    struct patterns_settings settings;
    const struct trace_code *code;
    struct budget *budget;
    bool is_tuned, is_out_of_memory;

    uint32_t site_count, thread;
    TABLE(struct site_front) fronts;
    TABLE(uint64_t) queues;
    TABLE(struct site_record) records;
    TABLE(struct patterns_thread) threads;
    struct word_strides words;
    uint64_t stack_accesses;
    uint64_t review_time; /* the tapes are reviewed before the first access after it */
};

static inline uint64_t patterns_key(const struct patterns *patterns, uint32_t shape)
{
    return (uint64_t)patterns->thread << 32 | shape_size(shape);
}

static inline uint64_t *patterns_waiting(const struct patterns *patterns, uint32_t site)
{
    return patterns->queues.items + (size_t)site * QUEUE + PATTERN_END_INDICES;
}

/* sites.c */

/* Moves waiting addresses into the record. */
void patterns_drain(struct patterns *patterns, uint32_t site);
void patterns_drain_all(struct patterns *patterns);
void patterns_take_access(struct patterns *patterns, uint32_t site, uint64_t address,
                          uint32_t shape, uint64_t time);
/* `count` more accesses like the last, each `stride` further on. */
void patterns_take_run(struct patterns *patterns, uint32_t site, int64_t stride, uint32_t count);
void patterns_start_tape(struct patterns *patterns, uint32_t site);
bool patterns_enter_thread(struct patterns *patterns, uint32_t thread);

/* ranking.c */

/* A site that has been used, and its class so far. */
struct ranked_site {
    uint32_t site;
    enum pattern_class kind;
    bool is_store, is_unrolled;
    uint32_t rank; /* from 0, among the loads or stores of its class */
    const struct site_record *record;
};

typedef ARRAY(struct ranked_site) ranked_sites;

/* Lists the sites by falling accesses. They must have been drained. False if malloc fails. */
bool patterns_rank(const struct patterns *patterns, ranked_sites *sites);
/* Keeps the tapes' memory within bounds. The sites must have been drained. */
void patterns_review_tapes(struct patterns *patterns);

int patterns_collect(void *state, uint64_t time, struct findings *findings, struct error *error);
