/* Event streams for the tests of analyses: random or built by hand, given to an analysis in pieces
 * and to its naive twin as a plain list. Link with test_kit. Whatever goes wrong fails the test.
 *
 *     struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed});
 *     struct kit_run *run = kit_start(&some_analysis, &(struct kit_setup){.settings = &settings});
 *     kit_feed(run, stream);
 *     ARRAY_EACH (item, kit_items(stream))
 *         twin_take(&twin, item);
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/analysis.h"
#include "base/array.h"

struct kit_stream;

/* Streams by hand. One begins in thread 0, at time 0. Code is in the anonymous module, at an offset
 * equal to its address. */

struct kit_stream *kit_create(void);
void kit_destroy(struct kit_stream *stream);

/* `count` new instructions in a row, of `length` bytes each. Functions are numbered densely, and a
 * function's first instruction is its entry. */
uint32_t kit_block(struct kit_stream *stream, uint64_t address, uint32_t count, uint8_t length,
                   uint32_t function, enum isa_flow flow);
/* A block of some of another's instructions, from its `first`th, counting from 0. */
uint32_t kit_part_of_block(struct kit_stream *stream, uint32_t block, uint32_t first,
                           uint32_t count);
/* The block's `place`th instruction, counting from 1, and a site of it. */
uint32_t kit_instruction(const struct kit_stream *stream, uint32_t block, uint32_t place);
uint32_t kit_site(struct kit_stream *stream, uint32_t block, uint32_t place, bool is_store);

/* Accesses and extras of a block's run come first, in order, and then its kit_step(). */
void kit_access(struct kit_stream *stream, uint32_t block, uint32_t place, uint64_t address,
                uint32_t shape);
/* `active` has a bit for each byte from the address on, and is not 0. `flags` go in the shape. */
void kit_masked_access(struct kit_stream *stream, uint32_t block, uint32_t place, uint64_t address,
                       uint64_t active, uint32_t flags);
void kit_extra(struct kit_stream *stream, uint32_t place, struct trace_work work);
void kit_step(struct kit_stream *stream, uint32_t block);
/* One instruction with one access. It is always the same instruction, at 0x1000 in function 0. */
void kit_touch(struct kit_stream *stream, uint64_t address, uint32_t shape);

/* These follow the last step. The notice's time is filled in. */
void kit_transfer(struct kit_stream *stream, enum transfer_kind kind, uint32_t instruction,
                  uint64_t sp);
void kit_notice(struct kit_stream *stream, struct trace_notice notice);

/* A loop piece. With TRACE_NONE for the block it is a `rep`, whose step should follow. */
void kit_loop(struct kit_stream *stream, uint32_t block, uint32_t iterations,
              const struct trace_lane *lanes, uint32_t lane_count);
/* Ends the present stretch. */
void kit_cut(struct kit_stream *stream);

void kit_thread(struct kit_stream *stream, uint32_t thread);
void kit_end_thread(struct kit_stream *stream);
void kit_slice(struct kit_stream *stream, uint64_t time);
void kit_interval(struct kit_stream *stream, int32_t phase);

/* Random streams. Each seed has a character of its own: few lines or many, loops or none. */

enum kit_feature {
    KIT_LOOPS = 1 << 0,
    KIT_REPS = 1 << 1,
    KIT_THREADS = 1 << 2,
    KIT_MASKS = 1 << 3, /* with and without holes */
    KIT_NON_TEMPORAL = 1 << 4,
    KIT_LARGE_ACCESSES = 1 << 5, /* of more than 64 bytes */
    KIT_EDGE_ADDRESSES = 1 << 6, /* near 0 and near 2^64, and huge strides */
    KIT_LATE_START = 1 << 7,     /* a slice, so that time passes 2^32 */
    KIT_CALLS = 1 << 8,          /* calls, returns and tail calls, all well-formed */
};

struct kit_recipe {
    uint64_t seed;
    unsigned without;    /* enum kit_feature */
    uint32_t length;     /* instructions plus accesses, roughly; 0 is 20,000 */
    uint64_t data_bytes; /* of each of the few areas that are accessed; 0 goes by the seed */
    uint32_t interval;   /* if set, EVENT_INTERVAL comes after every so many instructions or more */
};

struct kit_stream *kit_random(const struct kit_recipe *recipe);

/* The generator behind it. Any state will do as a seed. */
uint64_t kit_next(uint64_t *state);
uint64_t kit_below(uint64_t *state, uint64_t limit);

/* The plain list. An instruction's accesses and extras come before it; its notices and transfers
 * after it. */

enum kit_item_kind {
    ITEM_ACCESS,
    ITEM_EXTRA,
    ITEM_INSTRUCTION,
    ITEM_NOTICE,
    ITEM_TRANSFER,
    ITEM_EVENT,
};

struct kit_item {
    enum kit_item_kind kind;
    uint32_t thread;
    uint64_t time;
    uint32_t piece;       /* the number of the piece or event that holds it */
    uint32_t instruction; /* of an access, an instruction or a transfer */
    union {
        struct { /* an access */
            uint64_t address;
            uint64_t active; /* only with SHAPE_HOLES */
            uint32_t shape, site;
            uint32_t index; /* in its stretch; in a loop, iteration * lane_count + lane */
        };
        struct { /* an instruction */
            uint32_t block;
            uint32_t place; /* in the block, from 1 */
        };
        struct trace_work extra;
        struct trace_notice notice;
        struct trace_transfer transfer;
        struct trace_event event;
    };
};

typedef ARRAY(struct kit_item) kit_item_list;

/* These last until the stream is added to. */
const kit_item_list *kit_items(struct kit_stream *stream);
const struct trace_code *kit_code(const struct kit_stream *stream);
struct trace_sizes kit_sizes(const struct kit_stream *stream);
uint64_t kit_time(const struct kit_stream *stream);
size_t kit_piece_count(struct kit_stream *stream);

/* Whether the access touches the byte at this offset, which is below its size. */
static inline bool kit_byte_is_active(const struct kit_item *access, uint32_t offset)
{
    return !(access->shape & SHAPE_HOLES) || (access->active >> offset & 1);
}

/* Running an analysis. */

struct kit_setup {
    const void *settings; /* NULL for the defaults. They are copied, and then settled. */
    struct analysis_common common;
    size_t memory_limit; /* 0 for none */
    bool has_phases;
    bool expands_loops; /* as if the analysis had no take_loop */
    /* For an analysis that follows another: takes each piece just before it. */
    struct kit_run *leader;
};

struct kit_run;

struct kit_run *kit_start(const struct analysis *analysis, const struct kit_setup *setup);
/* Also checks that the whole budget was given back. Stop a follower before its leader. */
void kit_stop(struct kit_run *run);
void *kit_state(const struct kit_run *run);

/* Gives the pieces that the run has not had yet: all, or those before number `end`. The code tables
 * grow and move on the way. False if the analysis ran out of memory. */
bool kit_feed(struct kit_run *run, struct kit_stream *stream);
bool kit_feed_until(struct kit_run *run, struct kit_stream *stream, size_t end);

/* What the analysis has found so far. This lasts until the run is collected again or stopped. */
const struct findings *kit_collect(struct kit_run *run);
/* A table's rows from the last kit_collect(), as an array that lasts as long. */
const void *kit_rows(struct kit_run *run, const struct table *table, size_t *count);
/* The same for a table that must have exactly one row. */
const void *kit_only_row(struct kit_run *run, const struct table *table);
/* Whether the last kit_collect() was marked as an estimate, or has a note with these words. */
bool kit_is_estimate(const struct kit_run *run);
bool kit_has_note(const struct kit_run *run, const char *words);
