/* What the files of --patterns share. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/patterns/patterns.h"
#include "analysis/patterns/stack_span.h"
#include "analysis/patterns/strides.h"
#include "analysis/patterns/tape.h"

struct stride_run {
    int64_t stride;
    uint64_t count;
};

/* All that an access needs if it goes on with its site's run. */
struct site_front {
    struct stride_run run; /* not yet in the record */
    uint64_t address;      /* the last */
    uint64_t key;          /* the last access's thread, size and mask flag; 0 before the first */
};

/* A site up to the end of its last run. */
struct site_record {
    _Alignas(64) struct strides strides;
    struct tape tape;
    uint64_t accesses, address, lowest_address;
    uint32_t reach;     /* of a near move */
    uint32_t run_count; /* modulo 2^32 */
    struct stride_run last_runs[PATTERN_END_INDICES];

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
    bool is_out_of_memory;

    uint32_t site_count, thread;
    TABLE(struct site_front) fronts;
    TABLE(struct site_record) records;
    TABLE(struct patterns_thread) threads;
    uint64_t stack_accesses;
    uint64_t review_time; /* the tapes are reviewed before the first access after it */
};

/* Moves every site's run into its record. */
void patterns_end_runs(struct patterns *patterns);

/* A site that has been used, and its class so far. */
struct ranked_site {
    uint32_t site;
    enum pattern_class kind;
    bool is_store, is_unrolled;
    uint32_t rank; /* from 0, among the loads or stores of its class */
    const struct site_record *record;
};

typedef ARRAY(struct ranked_site) ranked_sites;

/* Lists the sites by falling accesses. Their runs must have been ended. False if malloc fails. */
bool patterns_rank(const struct patterns *patterns, ranked_sites *sites);
/* Keeps the tapes' memory within bounds. The runs must have been ended. */
void patterns_review_tapes(struct patterns *patterns);
void patterns_start_tape(const struct patterns *patterns, struct site_record *record);

int patterns_collect(void *state, uint64_t time, struct findings *findings, struct error *error);
