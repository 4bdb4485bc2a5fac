/* Turns the records of instrumented code (ir/abi.h), and its messages (stream/ir_link.h), into the
 * pieces of the event stream. */
#pragma once

#include "stream/ir_link.h"
#include "supervise/drain/ir_frames.h"
#include "supervise/drain/records.h"

/* All zeros is a new thread. */
struct ir_thread {
    ir_frames frames;
    uint64_t iterations_read; /* of the loop in its next record */
};

struct ir_reader {
    struct ir_forms forms;
    struct record_reader *common; /* for what is counted, and where the slice starts */
    bool awaits_region;           /* the slice is an entry of a region, and has not begun */
};

/* Bytes past `end` may be read, up to the length of a record. */
int ir_records_read(struct ir_reader *reader, struct ir_thread *thread, const uint8_t *at,
                    const uint8_t *end, struct error *error);
int ir_records_take_object(struct ir_reader *reader, const struct message_ir_object *told,
                           struct error *error);
