/* Acts on the messages of one image's queue (stream/rings.h), and so feeds its pipeline. */
#pragma once

#include "supervise/drain/ir_records.h"

struct ring {
    struct ring_head *head; /* NULL before its thread starts and after it has ended */
    uint64_t offset, bytes, position;
    int32_t tid;
    bool is_left_out, has_had_turn;
    struct ir_thread ir;
};

/* All zeros, but for the first six, is the start of a stream. */
struct message_reader {
    int fd;
    struct rings_header *header;
    const struct scope *scope;
    const struct slice *slice;
    bool starts_in_region; /* one that is in scope was open at the exec */
    bool is_instrumented;

    struct record_reader records;
    struct ir_reader ir;
    ARRAY(struct ring) rings; /* by thread */
    const struct ring *present;
    uint32_t open_regions; /* that are in scope */
    bool is_off, is_slice_over;

    pthread_mutex_t tid_lock;
    ARRAY(int32_t) tids; /* in the order in which the pipeline met the threads */
};

void messages_begin(struct message_reader *reader, struct pipeline *pipeline,
                    struct resolver *resolver, bool avoids_tuning);
int messages_take(struct message_reader *reader, const struct message_header *message,
                  struct error *error);
/* Takes what has had no turn, if the queue still ends at `written`. */
int messages_take_last_records(struct message_reader *reader, uint64_t written,
                               struct error *error);
void messages_free(struct message_reader *reader);

/* Makes every running thread leave the cache once, and give itself a turn. */
void messages_ask_for_turns(const struct message_reader *reader);
/* Lets threads that wait for room go on for good. */
void messages_open_gates(const struct message_reader *reader);
/* For a thread as the pipeline numbers it. Safe on any thread. */
int32_t messages_thread_id(void *reader, uint32_t thread);

void gate_raise(struct gate *gate, uint64_t position);
