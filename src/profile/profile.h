/* A stored result. docs/profile-format.md defines each table and column.
 *
 * The tables that grow with the code are held in memory. The rows that grow with threads times
 * code are streamed, so that a profile of a thousand ranks needs no more memory than one.
 * A row refers to another by its index, or by PROFILE_NONE. A profile owns its strings and
 * bytes, all from malloc. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

/* A profile of machine code needs nothing of format 3, and is written so that older releases can
 * read it. */
enum { PROFILE_FORMAT_VERSION = 3, PROFILE_MACHINE_FORMAT_VERSION = 2, PROFILE_NONE = -1 };

typedef ARRAY(char *) profile_strings;

/* False if memory ran out. */
bool profile_strings_add(profile_strings *strings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool profile_strings_add_from(profile_strings *strings, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void profile_strings_free(profile_strings *strings);

struct profile_cache {
    int32_t level;
    char *kind; /* "data", "instruction" or "unified" */
    uint64_t bytes;
    int32_t line_bytes, ways; /* 0 if unknown */
    int32_t shared_by;        /* logical CPUs */
};

/* One `sonde run`. A merged profile has several. */
struct profile_run {
    int32_t rank; /* or PROFILE_NONE */
    char *sonde_version;
    profile_strings command, options;
    profile_strings notes; /* sentences on whatever is missing, cut short or unknown */
    char *directory;
    int64_t started; /* seconds since 1970 */
    double wall_seconds;
    bool is_snapshot;               /* written while the program still ran */
    uint64_t instructions_left_out; /* by regions, counting off, and include and exclude lists */
    char *host_name, *cpu_model;
    int32_t cpu_count;
    ARRAY(struct profile_cache) caches;
};

enum profile_ending {
    PROFILE_RUNNING, /* when the profile was written */
    PROFILE_EXITED,  /* `status` is the exit status */
    PROFILE_KILLED,  /* `status` is the signal, or 0 if it is unknown */
    PROFILE_EXEC,    /* replaced by another program */
    PROFILE_STOPPED, /* by Sonde, which could not go on; a note says why */
};

/* One program in one process: an exec starts a new row with the same pid. */
struct profile_process {
    int32_t run, parent; /* the row that forked it or that it replaced; always an earlier one */
    int32_t pid;
    char *program;
    enum profile_ending ending;
    int32_t status;
};

struct profile_thread {
    int32_t process, tid;
};

/* A path of open regions: `name` was opened while those of `parent` (an earlier row) were open. */
struct profile_region {
    int32_t parent;
    char *name;
};

struct profile_region_entry {
    int32_t process, region;
    uint64_t count; /* how often the path was reached by opening its last name */
};

struct profile_module {
    char *path;     /* or "[vdso]" or "[anonymous]" */
    char *build_id; /* or NULL */
    bool has_names, has_lines;
};

struct profile_file {
    char *path;
    int64_t bytes, modified; /* at the time of the run, or -1: a report can tell an edited source */
};

struct profile_function {
    int32_t module;
    uint64_t address;
    char *name, *symbol; /* symbol may be NULL */
    int32_t file, line;  /* PROFILE_NONE and 0 if unknown */
};

/* A translation unit that `sonde cc` compiled. */
struct profile_unit {
    int32_t module;
    char *source, *target, *llvm_version;
    char *options; /* those that affect counting, with blanks between them */
};

/* Another symbol by which IR code can call a function. */
struct profile_alias {
    int32_t function;
    char *symbol;
};

struct profile_location {
    int32_t file, line;
    char *inlined;  /* the inlined function that the line is in, or NULL */
    int32_t caller; /* where that was inlined: an earlier row, or PROFILE_NONE */
};

struct profile_block {
    int32_t function;
    uint64_t address; /* in the function's module */
    uint8_t *bytes;   /* x86-64 machine code, or IR (isa/ir_code.h) */
    uint32_t size, instruction_count;
    int32_t *locations; /* one for each instruction, each possibly PROFILE_NONE */
};

/* An instruction that a finding refers to. It may be in no block, and its function may be one that
 * was not counted. */
struct profile_instruction {
    int32_t function;
    uint64_t address; /* in the function's module */
    int32_t location; /* or PROFILE_NONE */
};

/* One analysis of the event stream in one process. Its findings are in tables of its own. */
struct profile_analysis {
    int32_t process;
    char *name;                    /* as its option, such as "working-set" */
    uint64_t start_time, end_time; /* it saw the times after the first, up to the second */
    bool is_estimate, is_slice;
    bool is_cut_short; /* memory ran out at `end_time` */
    uint32_t thread_count;
};

/* Bytes in a row of findings. `bytes` may be NULL if there are none. */
struct blob {
    const void *bytes;
    size_t size;
};

/* All zeros is an empty profile. */
struct profile {
    ARRAY(struct profile_run) runs;
    ARRAY(struct profile_process) processes;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_region) regions;
    ARRAY(struct profile_region_entry) region_entries;
    ARRAY(struct profile_module) modules;
    ARRAY(struct profile_file) files;
    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_location) locations;
    ARRAY(struct profile_block) blocks;
    ARRAY(struct profile_instruction) instructions;
    ARRAY(struct profile_analysis) analyses;
    ARRAY(struct profile_unit) units;
    ARRAY(struct profile_alias) aliases;
};

/* Whether it counts LLVM IR rather than machine instructions. No profile has both. */
static inline bool profile_is_ir(const struct profile *profile)
{
    return profile->units.count > 0;
}

/* "machine" or "ir". */
static inline const char *profile_level_key(const struct profile *profile)
{
    return profile_is_ir(profile) ? "ir" : "machine";
}

void profile_free(struct profile *profile);
void profile_run_free(struct profile_run *run);

/* In the streamed rows, `region` is PROFILE_NONE outside all regions. The fields before the
 * counts are a row's key, and no key appears twice. */

struct profile_execution {
    int32_t thread, region, block;
    uint64_t count;
    uint64_t taken; /* how often the block's conditional branch was taken */
    uint64_t calls; /* how many arrivals at the block were calls of its function */
};

/* Taken branches, jumps and calls. Returns and falling through have no rows. IR's terminators never
 * fall through: each way out of a br, switch or invoke has a row. */
struct profile_edge {
    int32_t thread, region, source, target;
    uint64_t count;
};

enum profile_sum_kind {
    PROFILE_UNITS,        /* elements of a rep, active lanes or bytes: isa/x86_shape.h, ir_plan.h */
    PROFILE_MEMSET_CALLS, /* these four sit on the call instruction */
    PROFILE_MEMSET_BYTES,
    PROFILE_MEMCPY_CALLS, /* memcpy and memmove */
    PROFILE_MEMCPY_BYTES,
};

/* A missing row means zero. A row may lack an execution row (a rep that faulted half way). */
struct profile_sum {
    int32_t thread, region, block, instruction; /* counted from 0 in the block */
    enum profile_sum_kind kind;
    uint64_t amount;
};

/* Takes streamed rows. A NULL member skips that table; a nonzero result stops the stream. */
struct profile_sink {
    void *context;
    int (*execution)(void *context, const struct profile_execution *row, struct error *error);
    int (*edge)(void *context, const struct profile_edge *row, struct error *error);
    int (*sum)(void *context, const struct profile_sum *row, struct error *error);
};
