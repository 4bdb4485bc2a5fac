/* What instrumented code and the run time expect of each other. Targets are 64-bit, little-endian.
 *
 * A function has two bodies: one counts, and the other counts and writes records. It starts so:
 *
 *     while ((counters = sonde_ir_thread.counting + unit.counters) <= 0) {
 *         if (sonde_ir_thread.tracing + unit.counters > 0)
 *             return the_traced_body(...);
 *         sonde_ir_enter(&unit);
 *     }
 *
 * Each term is 0 until it is ready, and then has SONDE_IR_READY added, so a sum is positive just if
 * both are ready. It is then the address of this thread's first counter for the unit.
 *
 * A function keeps that address, and that of the ring, until it returns. So both must stay valid
 * while the thread lives, and a forked child must map its own memory at the same addresses. No
 * counter's value, and no cursor, is kept across a call.
 *
 * A few functions cannot have two bodies: variadic ones, say. They have only the traced one, so a
 * thread that only counts needs a ring too: any scratch memory, which sonde_ir_make_room rewinds.
 * These call sonde_ir_notice in any case. */
#pragma once

#include <stdint.h>

#include "stream/ir_unit.h"

#define SONDE_IR_READY (UINT64_C(1) << 63)

/* One in each object file, writable. */
struct sonde_ir_unit {
    uint64_t counters;    /* the byte offset of its counters among a thread's, plus READY */
    uint32_t first_block; /* the number of its block 0 in records; set this before `counters` */
    uint32_t version;     /* IR_UNIT_VERSION */
    const struct ir_unit *description;
    const void *const *globals; /* the address of each */
    const char *supervisor;     /* the path of `sonde`; may be empty */
    uint64_t spare[4];          /* zeros, for the run time */
};

/* A block writes its record just before its last instruction, through the functions below:
 *
 *     if (ring->cursor >= ring->limit)
 *         sonde_ir_make_room();
 *     write at ring->cursor; then raise that, with release order
 *
 * A record is a 32-bit header, the block's number, and then the block's `word_count` words of 64
 * bits. It is aligned to 4 bytes. A signal may strike in mid-record: see sonde_ir_sigaction. */
struct sonde_ir_ring {
    char *cursor;
    char *limit;    /* SONDE_IR_MAX_RECORD_BYTES must fit at any cursor below it */
    char *loop_end; /* if above the cursor: the end of the record of a loop that is under way */
};

/* A loop of one block whose words all move by constant steps has one record for all iterations: the
 * header with this bit, the number of iterations, the block's words in the first iteration, and
 * then each word's step. The number is stored in every iteration, and the cursor is raised at the
 * end. Such a block has only IR_SITE_PLAIN sites. */
#define SONDE_IR_LOOP (UINT32_C(1) << 31)

enum { SONDE_IR_MAX_WORDS = 1000, SONDE_IR_MAX_RECORD_BYTES = 8192 };

struct sonde_ir_thread {
    /* The address of the thread's counters plus READY is in one of these, and the other is 0. */
    uint64_t counting, tracing;
    struct sonde_ir_ring *ring;
};

/* Not initial-exec: that would put all of a library's thread-local data in the loader's small
 * reserve, and dlopen would fail. */
extern __thread struct sonde_ir_thread sonde_ir_thread __attribute__((visibility("hidden")));

/* Whether a counter is raised by one instruction, so that no signal can come in between. */
#ifdef __x86_64__
#define SONDE_IR_ADDS_AT_ONCE 1
#else
#define SONDE_IR_ADDS_AT_ONCE 0
#endif

/* All are hidden symbols, as is the variable above. None may throw or change errno. */

/* Makes the unit and the calling thread ready, if they are not. Each unit's constructor calls it
 * too, with priority 1. */
void sonde_ir_enter(struct sonde_ir_unit *unit);

/* Likewise, and gives the address of the thread's counters for the unit. */
uint64_t *sonde_ir_counters(struct sonde_ir_unit *unit);

/* A tag is a block's number in its unit, and its counter's. */
#define SONDE_IR_TAG(block, counter) ((uint64_t)(counter) << 32 | (block))
#define SONDE_IR_TAG_COUNTER(tag) ((tag) >> 32)
#define SONDE_IR_RECORD_BYTES(words) (sizeof(uint32_t) + (words) * sizeof(uint64_t))

/* Gives the place for a record. When its words are there, the second completes it, and counts the
 * block. The others do all that for the words that fit in registers. */
char *sonde_ir_reserve(void);
void sonde_ir_finish(struct sonde_ir_unit *unit, uint64_t tag, char *record, uint64_t bytes);
enum { SONDE_IR_SHORT_RECORD_WORDS = 4 };
void sonde_ir_record0(struct sonde_ir_unit *unit, uint64_t tag);
void sonde_ir_record1(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a);
void sonde_ir_record2(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b);
void sonde_ir_record3(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b, uint64_t c);
void sonde_ir_record4(struct sonde_ir_unit *unit, uint64_t tag, uint64_t a, uint64_t b, uint64_t c,
                      uint64_t d);

/* Returns with the cursor of sonde_ir_thread.ring below its limit. */
void sonde_ir_make_room(void);

/* Reports the call that is the unit's object number `object`. A release or an unmapping is reported
 * just before the call, after its block's record; the others when the call has returned, even if it
 * failed: `address` is then 0 or MAP_FAILED. For a resize `old` is the old address, perhaps 0, and
 * `old_bytes` is mremap's old size. */
void sonde_ir_notice(struct sonde_ir_unit *unit, uint32_t object, uint64_t address, uint64_t bytes,
                     uint64_t old, uint64_t old_bytes);

/* With IR_UNIT_POLLS each block calls this just before its last instruction, and only then raises
 * its counters and writes its record. It asks bf_categorize_counters, which is not instrumented,
 * though what that calls may be. */
void sonde_ir_poll(void);

/* Stands in for every call of prctl in a unit, and for the system call in sonde/region.h. It
 * answers SONDE_PRCTL, and passes the rest on. Only the latter may change errno. */
int sonde_ir_prctl(int option, unsigned long request, unsigned long name, unsigned long length,
                   unsigned long range);

/* Called just before _exit and _Exit. */
void sonde_ir_exiting(int status);

/* Called just before a function of the exec family, and when that has returned. `path` is NULL for
 * fexecve. */
void sonde_ir_exec_begins(const char *path);
void sonde_ir_exec_failed(void);

/* These go around a call that may make a child without fork's handlers: `syscall`, with its first
 * two arguments, or _Fork, with SONDE_IR_CLONE and no flags. The second takes the first's result.
 * With 0 it follows a system call in inline assembly. */
enum { SONDE_IR_CLONE = -1 };
int sonde_ir_fork_begins(long number, uint64_t argument);
void sonde_ir_fork_ends(int has_begun);
/* Stands in for clone, and may change errno as that does. */
int sonde_ir_clone(int (*function)(void *), void *stack, int flags, void *argument, int *parent_tid,
                   void *storage, int *child_tid);

/* These stand in for the functions that set a signal's handler, wherever a unit names them: the
 * second for signal and bsd_signal, the third for sysv_signal and __sysv_signal. They may change
 * errno as those do. While records are written, they keep a handler's from spoiling the record that
 * it interrupts. */
struct sigaction;
typedef void sonde_ir_handler(int number);
int sonde_ir_sigaction(int number, const struct sigaction *action, struct sigaction *old);
sonde_ir_handler *sonde_ir_signal(int number, sonde_ir_handler *handler);
sonde_ir_handler *sonde_ir_sysv_signal(int number, sonde_ir_handler *handler);

/* A function that has the type of a handler calls this before it goes to its traced body. If the
 * kernel has called it, some other code has installed it. Then this runs that body, shielded in the
 * same way, and returns true. */
int sonde_ir_divert(const void *return_address, sonde_ir_handler *traced, int number,
                    void *information, void *context);
/* Says that a handler has got past all that, and has written over a record. */
void sonde_ir_spoilt(void);
