/* How the run time of an instrumented program (ir/runtime/) and its supervisor talk.
 *
 * The run time starts `sonde supervise FD`. On that stream socket it sends a greeting and reads a
 * welcome. From then on it acts as an engine does: see channel.h, segment.h and rings.h. */
#pragma once

#include <stddef.h>

#include "stream/channel.h"
#include "stream/rings.h"

/* Programs keep the run time that they were linked with, so raise this with any change to this file
 * or to those three. */
enum { IR_LINK_VERSION = 1 };
_Static_assert(sizeof(struct request) == 4144 && offsetof(struct rings_header, life) == 648 &&
                   RECORD_IR_UNIT == 20 && MESSAGE_IR_UNIT == 9,
               "a change of these needs a new IR_LINK_VERSION");

#define IR_SUPERVISOR_COMMAND "supervise"
/* Set for the supervisor alone, lest an instrumented library in it start another. */
#define IR_SUPERVISOR_MARK "SONDE_IS_SUPERVISOR"

enum { IR_FAILED = 125, IR_FAILED_IN_BYFL_MODE = 1 }; /* exit statuses */

/* The first unit's description follows, and then the program's arguments, each ending in a zero
 * byte, up to the end of the stream. */
struct ir_greeting {
    uint32_t version; /* first in every version */
    int32_t pid;
    uint64_t unit_bytes;
};

enum ir_verdict {
    IR_EXITS,     /* with the status `value`; the supervisor has said why */
    IR_UNSTARTED, /* from the child that could not become a supervisor: `value` is its errno */
    IR_RUNS_UNCOUNTED,
    IR_RUNS_COUNTED,
};

struct ir_welcome {
    int32_t verdict, value; /* first in every version */
    struct channel_key key;
    int32_t root_pid; /* the process whose end ends the run */
    int32_t parent_image, parent_pid;
    bool is_analysed, follows_children, starts_with_counting_off, is_byfl;
};

/* REQUEST_JOIN comes from a new supervisor, and needs no token. It asks whether process `pid`, of
 * rank `value`, belongs to the run. `program` has the values of $SONDE_OUTPUT and, from its middle
 * on, $SONDE_OPTIONS. The answer is a welcome, or a hang-up.
 *
 * REQUEST_UNIT comes with a file that holds this, the unit's description, and the address of each
 * of its globals. `program` is the path of its executable or library. */
struct ir_parcel {
    uint64_t address, bias; /* of the description; what loading has added to the module's */
    uint32_t has_categorizer, unused;
};

/* REQUEST_FINISH comes from the root as it exits with status `value`, and may come with its
 * standard output. This answers both requests. */
struct ir_answer {
    int32_t module;      /* of the unit */
    int32_t is_failure;  /* the process is to print the message and exit */
    uint64_t start, end; /* of the module, as in its file */
    char message[1024];
};

/* The next so many block numbers of records (ir/abi.h) are this unit's. Units count from 0. */
struct message_ir_unit {
    struct place description;
};

/* The arguments of sonde_ir_notice. */
struct message_ir_object {
    uint32_t unit, object;
    uint64_t address, bytes, old, old_bytes;
};

/* A signal's handler has returned into a loop. The thread's next record is that loop's once more,
 * and so many of its iterations have been read already. */
struct message_ir_resume {
    uint64_t iterations;
};
