/* libsonde: Sonde's analyses for a simulator, or for anything else that knows what a program ran.
 * C99 and later, and C++. Link with `pkg-config --cflags --libs sonde`, or CMake's sonde::sonde.
 *
 *     struct sonde_analyzer *analyzer = sonde_analyzer_new();
 *     sonde_set_option(analyzer, "phases", NULL);
 *     sonde_add_listener(analyzer, on_interval, &model);
 *     for (...) {
 *         sonde_feed_instruction(analyzer, pc, length);
 *         sonde_feed_load(analyzer, address, 8);
 *     }
 *     sonde_write_profile(analyzer, "run.sonde");
 *     sonde_analyzer_free(analyzer);
 *
 * A call that returns int gives SONDE_OK, or SONDE_FAILED and a message in its handle. The library
 * has no global state, starts no thread, prints nothing and never exits. Calls on one handle must
 * come one at a time; different handles are independent. Strings are copied. */
#ifndef SONDE_SONDE_H
#define SONDE_SONDE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum sonde_status {
    SONDE_FAILED = -1,
    SONDE_OK = 0,
    SONDE_ABSENT = 1 /* only from the calls that look a value up in a profile */
};

/* Of the library that is loaded, such as "0.1.0". */
const char *sonde_version(void);

/* Setting up */

struct sonde_analyzer;

/* With counters only, until options choose analyses. NULL if memory ran out. */
struct sonde_analyzer *sonde_analyzer_new(void);
/* Accepts NULL. Not from a listener. */
void sonde_analyzer_free(struct sonde_analyzer *analyzer);
/* Why the last call failed that did, or "". Valid until the next call. */
const char *sonde_analyzer_error(const struct sonde_analyzer *analyzer);

/* An option of `sonde analyze` that chooses or sets an analysis, with or without its dashes, such
 * as
 * ("reuse", NULL) or ("interval", "100k"). Only before the start. */
int sonde_set_option(struct sonde_analyzer *analyzer, const char *name, const char *value);

enum sonde_gap {
    SONDE_NO_ACCESSES = 1,                /* only instructions will be fed */
    SONDE_ONLY_ACCESSING_INSTRUCTIONS = 2 /* those without accesses will be left out */
};

/* Makes what cannot be counted absent from the results, rather than zero or too low. `gaps` is 0 or
 * one of enum sonde_gap. Only before the start. */
int sonde_set_gaps(struct sonde_analyzer *analyzer, unsigned gaps);

/* Checks the options together, and fixes them. Each call below that needs it starts by itself. */
int sonde_start(struct sonde_analyzer *analyzer);

#define SONDE_AS_LINKED UINT64_MAX

/* Names functions and lines from an ELF file, for addresses not yet fed. `load_address` is where
 * its lowest segment starts in memory, or SONDE_AS_LINKED. */
int sonde_add_binary(struct sonde_analyzer *analyzer, const char *path, uint64_t load_address);

/* Feeding: an instruction, and then its loads and stores */

/* `length` is at most 255, and 0 if it is unknown. An access has at most 65,535 bytes. */
int sonde_feed_instruction(struct sonde_analyzer *analyzer, uint64_t address, uint32_t length);
int sonde_feed_load(struct sonde_analyzer *analyzer, uint64_t address, uint32_t bytes);
int sonde_feed_store(struct sonde_analyzer *analyzer, uint64_t address, uint32_t bytes);

enum sonde_kind { SONDE_LOAD = 0, SONDE_STORE = 1, SONDE_INSTRUCTION = 2 };

/* If every instruction has one of these, branches and calls are counted. */
enum sonde_flow {
    SONDE_FLOW_UNKNOWN = 0,
    SONDE_FLOW_NEXT = 1,
    SONDE_FLOW_BRANCH = 2, /* conditional; the next address tells which way it went */
    SONDE_FLOW_BRANCH_TAKEN = 3,
    SONDE_FLOW_BRANCH_NOT_TAKEN = 4,
    SONDE_FLOW_JUMP = 5,
    SONDE_FLOW_INDIRECT_JUMP = 6,
    SONDE_FLOW_CALL = 7,
    SONDE_FLOW_INDIRECT_CALL = 8,
    SONDE_FLOW_RETURN = 9,
    SONDE_FLOW_SYSTEM_CALL = 10
};

struct sonde_record {
    uint64_t address;
    uint32_t size; /* an access's bytes, or an instruction's length */
    uint16_t kind; /* enum sonde_kind */
    uint16_t flow; /* enum sonde_flow; 0 for an access */
};

/* The same as feeding them singly, but faster. At a bad record, those before it have been taken. */
int sonde_feed(struct sonde_analyzer *analyzer, const struct sonde_record *records, size_t count);

/* From now on, the present process has this x86-64 instruction at the address. This gives flops and
 * the instruction mix. Giving the same again is cheap. */
int sonde_set_encoding(struct sonde_analyzer *analyzer, uint64_t address, const void *bytes,
                       size_t length);
/* What follows is this thread's, and begins with an instruction. At first both ids are 0. */
int sonde_switch_thread(struct sonde_analyzer *analyzer, int32_t process_id, int32_t thread_id);

/* Phase listeners */

/* `phase` counts from 0, and is -1 for an interval in no known phase. */
typedef void sonde_listener(void *context, int32_t phase);

/* With the option "phases", listeners are called after every interval, in the order in which they
 * were added, from inside the call that feeds the interval's end. They may add and remove
 * listeners, but make no other call on the analyzer. One that is added then is first called next
 * time. */
int sonde_add_listener(struct sonde_analyzer *analyzer, sonde_listener *listener, void *context);
/* Removes the earliest that was added with these two, and fails if there is none. */
int sonde_remove_listener(struct sonde_analyzer *analyzer, sonde_listener *listener, void *context);
void sonde_remove_all_listeners(struct sonde_analyzer *analyzer);

/* Results */

struct sonde_profile;

/* Forgets all that was fed. Options, gaps, listeners, binaries and encodings stay. */
int sonde_reset(struct sonde_analyzer *analyzer);

/* These two give the results of all that was fed. They can be called any number of times, and more
 * can be fed in between, beginning with an instruction. */

/* The profile is the caller's to close, and may outlast the analyzer. It is NULL after a failure.
 */
int sonde_finish(struct sonde_analyzer *analyzer, struct sonde_profile **profile);
/* A file for `sonde report`. It appears whole or not at all. */
int sonde_write_profile(struct sonde_analyzer *analyzer, const char *path);

/* Opens any of Sonde's profiles. Close it even after a failure, when it holds the message. */
int sonde_profile_open(const char *path, struct sonde_profile **profile);
/* Accepts NULL. */
void sonde_profile_close(struct sonde_profile *profile);
/* As sonde_analyzer_error(). For NULL, which is what a lack of memory opens, it says so. */
const char *sonde_profile_error(const struct sonde_profile *profile);

/* These look up a value of `sonde report --format json` by a path such as "totals.loads",
 * "phases.trace[7]" or "functions[0].name". They give SONDE_ABSENT if there is none or it is null,
 * and fail if it is of another type. Only SONDE_OK sets the result. */

/* A flag is 0 or 1. */
int sonde_profile_integer(struct sonde_profile *profile, const char *path, int64_t *value);
/* Takes integers too. */
int sonde_profile_real(struct sonde_profile *profile, const char *path, double *value);
/* UTF-8, which lasts as long as the profile. */
int sonde_profile_text(struct sonde_profile *profile, const char *path, const char **value);
/* Of an array. */
int sonde_profile_length(struct sonde_profile *profile, const char *path, size_t *length);

/* Writes what `sonde report --format FORMAT --by VIEWS` does. Either may be NULL, for its default.
 * The notes that go with CSV and other tools' formats are not written: look up "notes". */
int sonde_profile_report(struct sonde_profile *profile, const char *format, const char *views,
                         FILE *out);

#ifdef __cplusplus
}
#endif

#endif
