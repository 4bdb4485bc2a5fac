/* The inside of a feed.
 *
 * Each version of the instruction at an address is a node, which holds all that the loop in
 * records.c needs, and also its counts for the thread that ran it last. When another thread comes,
 * they move to the process's tallies. So switching threads costs nothing by itself. */
#pragma once

#include "analysis/pipeline.h"
#include "base/intern.h"
#include "feed/binaries.h"
#include "feed/encoding.h"
#include "feed/feed.h"

enum { NO_ENCODING = -1, FLOW_OUTCOME = 0x30, FLOW_WAS_TAKEN = 0x10 };

struct node {
    uint64_t address;
    uint64_t guard;    /* guard_of() its records; 0 while another version stands in its place */
    struct node *next; /* what continues its block, or the feed's `nowhere` */
    uint32_t owner;    /* the thread that `counts` and the target's are of */
    uint32_t number;
    uint32_t quick_sites[2]; /* TRACE_NONE while an access needs more than being copied */
    uint32_t shapes[2];
    struct feed_counts counts;
    uint64_t target, target_count; /* the latest edge that leaves it */

    /* The block that last started here, and what that depended on. */
    uint32_t block, block_length, block_generation;

    uint32_t instruction; /* the pipeline's number */
    uint32_t function;
    int32_t encoding;
    struct place place;
    uint8_t length, flow; /* as in struct trace_instruction */
    bool knows_flow, is_in_scope, is_new;
    bool ends_block; /* for sure, or because it was once seen to jump */
    bool is_simple;  /* in scope, with no transfer to report */
};

/* The part of an instruction's record that must be the same in each run. */
static inline uint64_t guard_of(struct feed_record record)
{
    return record.size | (uint64_t)record.kind << 32 |
           (uint64_t)(record.flow & ~FLOW_OUTCOME) << 48;
}

/* Nothing in the stream wraps around the address space. */
static inline uint32_t clipped_size(uint64_t address, uint32_t size)
{
    return size && size - 1 > ~address ? (uint32_t)~address + 1 : size;
}

static inline uint32_t shape_of_traits(uint16_t traits)
{
    _Static_assert(FEED_LANE * SHAPE_STACK == SHAPE_LANE && FEED_STACK == 1, "they are in step");
    return (traits & (FEED_STACK | FEED_LANE)) * SHAPE_STACK;
}

struct node_tally {
    uint32_t thread, node;
    struct feed_counts counts;
};

/* A taken branch, jump or call. */
struct node_edge {
    uint32_t thread, node;
    uint64_t target, count;
};

struct process {
    int32_t pid;
    struct pipeline *pipeline;
    struct draft *draft;
    unsigned needs;
    size_t announced_code; /* of the binaries */

    ARRAY(struct node *) nodes;
    struct intern node_keys;
    struct node **latest; /* a hash table by address; at most half full */
    unsigned latest_bits;
    uint32_t generation; /* rises when a block may have got other members */

    ARRAY(struct node_tally) tallies;
    ARRAY(struct node_edge) edges;
    struct intern tally_keys, edge_keys;
};

/* An instruction that has run, while it is not known where it led. */
struct departure {
    struct node *node; /* or NULL */
    uint16_t flow;     /* as it was fed */
};

enum { KEPT_INTERRUPTIONS = 8 };

struct thread {
    int32_t tid;
    uint32_t process;
    struct node *owner; /* what its accesses belong to, or NULL */
    struct departure departure;
    /* A ring, since a handler need not return. */
    struct departure interrupted[KEPT_INTERRUPTIONS];
    unsigned signal_depth;
};

/* The present thread's instructions that are in no step yet. */
struct open_block {
    struct node *first, *last; /* `last` is `nowhere` if there is none */
    uint32_t length;
    uint16_t last_flow;
    uint64_t sp; /* after `last`, if it is a call or return that has shown that */
};

struct source_line {
    char *file;
    int32_t line;
};

/* What feed_reset() forgets. All zeros is the start. */
struct feed_history {
    ARRAY(struct process *) processes;
    ARRAY(struct thread) threads;
    struct intern process_keys, thread_keys;
    ARRAY(uint32_t) threads_by_key; /* TRACE_NONE after the thread's end */
    struct intern notes;
    size_t node_count;
    uint64_t time; /* without the open block */
    bool is_cut_short, has_failed;
    struct error failure;

    /* The present thread. It gets its row and its process with its first record. */
    int32_t pid, tid;
    struct process *process; /* NULL until then */
    uint32_t thread;
    struct open_block open;
    bool has_foreseen; /* the listener knows of the interval that the open block ends */
};

struct feed {
    struct feed_setup setup;
    struct scope whole_scope;
    unsigned gaps;
    struct budget budget;
    size_t most_nodes;
    struct modules *modules;
    struct resolver *resolver;
    struct binaries binaries;
    struct node nowhere; /* matches no record */

    struct intern encoding_keys;      /* by bytes */
    ARRAY(struct encoding) encodings; /* with a length of 0 for bytes that are no instruction */
    struct intern encoded_keys;       /* by process id and address */
    ARRAY(int32_t) encoded;
    struct intern line_keys; /* by address */
    ARRAY(struct source_line) lines;

    struct feed_history fed;
};

static inline bool feed_has_accesses(const struct feed *feed)
{
    return !(feed->gaps & FEED_LACKS_ACCESSES);
}

static inline struct thread *feed_present_thread(const struct feed *feed)
{
    return &feed->fed.threads.items[feed->fed.thread];
}

static inline const struct encoding *node_encoding(const struct feed *feed, const struct node *node)
{
    return node->encoding == NO_ENCODING ? NULL : &feed->encodings.items[node->encoding];
}

/* Where the latest node at the address is in the table, or would be. */
static inline struct node **node_slot(const struct process *process, uint64_t address)
{
    size_t mask = ((size_t)1 << process->latest_bits) - 1;
    size_t slot = address * 0x9e3779b97f4a7c15 >> (64 - process->latest_bits);
    while (process->latest[slot] && process->latest[slot]->address != address)
        slot = (slot + 1) & mask;
    return &process->latest[slot];
}

/* Those that return a bool or a pointer have called feed_fail() if it is false or NULL. */

/* feed.c */
bool feed_fail(struct feed *feed, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define feed_no_memory(feed) feed_fail(feed, "out of memory")
/* 0, or -1 with the failure. */
int feed_status(const struct feed *feed, struct error *error);

/* threads.c */
bool feed_start_thread(struct feed *feed);
void feed_free_process(struct process *process);

/* nodes.c: the node for an instruction's record, which becomes the present thread's. */
struct node *node_find(struct feed *feed, struct feed_record record);
bool nodes_create(struct process *process);
void nodes_free(struct process *process);
void feed_forget_encodings(struct feed *feed);

/* tallies.c */
bool node_adopt(struct feed *feed, struct node *node);
bool node_add_edge(struct feed *feed, struct node *node, uint64_t target);
/* Moves all that the process's nodes have counted to its tallies and edges. */
bool tallies_gather(struct feed *feed, struct process *process);

/* steps.c */
void steps_close_block(struct feed *feed);
/* Leaves only its last instruction in the open block, and flushes the draft. */
void steps_flush_all_but_last(struct feed *feed);
/* The present thread goes on at the address. */
bool steps_arrive(struct feed *feed, uint64_t address);
void steps_add_transfer(struct feed *feed, enum transfer_kind kind, const struct node *node,
                        uint64_t sp);
bool steps_take_instruction(struct feed *feed, struct feed_record record);
bool steps_take_owner(struct feed *feed, struct feed_record record);
/* How long the open block must get for the listener to be called; UINT64_MAX if never. */
uint64_t steps_until_interval(const struct feed *feed);

/* accesses.c */
bool accesses_take(struct feed *feed, struct feed_record record);
/* How full the draft's list may get without accesses_take(). */
uint32_t accesses_quick_limit(const struct feed *feed);

enum { MAX_BLOCK_LENGTH = 256 };
