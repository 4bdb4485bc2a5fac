/* A source for the analyses that is told what ran, one instruction or access at a time: by a
 * trace's reader, or by a simulator. It counts all of it, and writes a whole profile.
 *
 * An instruction comes first, and then its accesses. Only addresses are required. Whatever else is
 * given makes the profile say more, and what is not given is absent from it.
 *
 * Calls on one feed come one at a time. After memory has run out, all but feed_reset() fail. */
#pragma once

#include "analysis/choice.h"
#include "analysis/scope.h"

struct feed;

enum feed_kind {
    FEED_LOAD,
    FEED_STORE,
    FEED_INSTRUCTION, /* once for a `rep`, which the accesses of all its elements follow */
    FEED_OWNER,       /* the instruction whose accesses follow, without counting as a run of it */
};

/* What kind of instruction it is. An x86-64 encoding overrides all but the way a branch went. */
enum feed_flow {
    FEED_FLOW_UNKNOWN,
    FEED_FLOW_NEXT,
    FEED_FLOW_BRANCH, /* conditional; the next address tells which way it went */
    FEED_FLOW_JUMP,
    FEED_FLOW_INDIRECT_JUMP,
    FEED_FLOW_CALL,
    FEED_FLOW_INDIRECT_CALL,
    FEED_FLOW_RETURN,
    FEED_FLOW_SYSTEM,
    FEED_FLOW_COUNT,
    FEED_FLOW_BRANCH_TAKEN = FEED_FLOW_BRANCH | 0x10,
    FEED_FLOW_BRANCH_NOT_TAKEN = FEED_FLOW_BRANCH | 0x20,
};

/* What a source may know of an access. An encoding tells the same. */
enum feed_traits {
    FEED_STACK = 1, /* it goes through the stack pointer */
    FEED_LANE = 2,  /* of a gather or scatter */
};

enum { FEED_MAX_SIZE = 65535, FEED_MAX_LENGTH = 255 };

/* An access of size 0 is counted, and touches nothing. One that comes before any instruction of its
 * thread belongs to an instruction at address 0. */
struct feed_record {
    uint64_t address;
    uint32_t size; /* an access's bytes; an instruction's length, or 0 if that is unknown */
    uint16_t kind; /* enum feed_kind */
    union {
        uint16_t flow;   /* enum feed_flow */
        uint16_t traits; /* enum feed_traits */
    };
};

/* What the source leaves out, so that the profile has it as absent rather than as zero. */
enum feed_gaps {
    FEED_LACKS_ACCESSES = 1,     /* any that come all the same are ignored */
    FEED_LACKS_INSTRUCTIONS = 2, /* it shows only those that access memory */
};

struct feed_setup {
    const struct choice *choice; /* settled; it must outlast the feed */
    struct scope *scope;         /* likewise; NULL selects everything */
    unsigned workers;            /* as in struct pipeline_setup; ignored with `on_interval` */

    /* Called after every interval of --phases, inside the very call that completes it: that of its
     * last instruction, or of its last access if it counts those. It must not call the feed, but
     * for feed_time(). May be NULL. */
    void (*on_interval)(void *context, int32_t phase);
    void *interval_context;
    /* One more consumer in each process, as in struct pipeline_setup. May be NULL. */
    const struct analysis *extra;
    const void *extra_settings;
};

int feed_create(const struct feed_setup *setup, struct feed **created, struct error *error);
void feed_destroy(struct feed *feed);
/* Forgets all that was fed, with its notes. The setup, gaps, binaries, encodings and lines stay. */
void feed_reset(struct feed *feed);

/* Says what is missing (enum feed_gaps). Only before the first record. */
void feed_set_gaps(struct feed *feed, unsigned gaps);

/* An ELF file that gives symbols to the code of every process. `load_address` is where its lowest
 * segment starts in memory, as in the first of its lines in /proc/PID/maps. It applies to addresses
 * that have not been fed yet. If no instruction falls in a binary, the profile's notes say so. */
#define FEED_AS_LINKED UINT64_MAX
int feed_add_binary(struct feed *feed, const char *path, uint64_t load_address,
                    struct error *error);
/* For a position-independent binary that was added FEED_AS_LINKED and holds no instruction there:
 * where the encodings that were fed show it to be. Binaries count from 0. False if they do not. */
bool feed_find_load_address(const struct feed *feed, size_t index, uint64_t *load_address);
/* From now on, the present process has this x86-64 instruction at the address. Giving the same
 * again is cheap. Bytes that are no instruction of that length count as no encoding. */
int feed_set_encoding(struct feed *feed, uint64_t address, const uint8_t *bytes, size_t length,
                      struct error *error);
/* The source line of an instruction with neither a binary nor an encoding. The first one stays. */
int feed_set_line(struct feed *feed, uint64_t address, const char *file, int32_t line,
                  struct error *error);

/* Fails for a record of no known kind or flow, or that is too large; those before it have been
 * taken. */
int feed_records(struct feed *feed, const struct feed_record *records, size_t count,
                 struct error *error);

static inline int feed_one(struct feed *feed, struct feed_record record, struct error *error)
{
    return feed_records(feed, &record, 1, error);
}

/* What follows is this thread's. Until the first call it is thread 0 of process 0. Switch between
 * instructions, or the accesses that follow are one instruction late. */
int feed_switch_thread(struct feed *feed, int32_t pid, int32_t tid, struct error *error);
/* The present thread has ended. If its id comes again, that is a new thread. */
int feed_end_thread(struct feed *feed, struct error *error);
/* A handler is entered. `resume_address` is the instruction that would have come next, or 0. */
int feed_enter_signal(struct feed *feed, uint64_t resume_address, struct error *error);
int feed_leave_signal(struct feed *feed, struct error *error);

/* A sentence for the run's notes. The same one is kept only once. */
int feed_note(struct feed *feed, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The input broke off: the processes are marked as stopped. Say why in a note. */
void feed_mark_cut_short(struct feed *feed);

/* The instructions fed so far, over all processes. */
uint64_t feed_time(const struct feed *feed);
/* Whether the choice's slice is over in every process so far, and asks to stop then. */
bool feed_wants_no_more(const struct feed *feed);

/* After feed_finish(): adds its notes on binaries that do not fit. False if memory ran out. */
bool feed_doubt_binaries(const struct feed *feed, profile_strings *notes);

/* Writes the profile of all that was fed. It can be called again, and more may be fed in between;
 * that starts with an instruction. `run` describes the run as for a profile, and is only read; the
 * feed adds its notes to a copy. `program` names each process. */
int feed_finish(struct feed *feed, const char *path, const struct profile_run *run,
                const char *program, struct error *error);
