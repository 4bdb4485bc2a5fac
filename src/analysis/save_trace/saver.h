/* Turns one process's instructions and accesses into records. Calls need the file's lock. */
#pragma once

#include "analysis/save_trace/save_trace.h"
#include "base/intern.h"

enum { UNKNOWN_ADDRESS = 0 };

struct known_instruction {
    bool is_examined;
    uint8_t accesses_per_element; /* 0 unless it is a `rep` */
    uint32_t slot;                /* the same for all that have been at its address */
};

/* What readers take to be at an address. */
struct code_slot {
    uint64_t era;
    uint32_t instruction;
};

struct held_access {
    uint64_t address;
    uint32_t shape;
};

struct saved_thread {
    int32_t tid;
    bool has_begun;
    uint32_t last; /* the instruction written last, or TRACE_NONE */

    uint32_t held; /* or TRACE_NONE */
    bool is_complete;
    ARRAY(struct held_access) accesses;

    uint32_t rep; /* under way, or TRACE_NONE */
    bool rep_has_counted;
    uint64_t rep_accesses;
    ARRAY(uint32_t) interrupted_reps;
};

struct saver {
    const struct save_trace_settings *settings;
    const struct trace_code *code;
    struct trace_file *file;
    int32_t pid;
    ARRAY(struct known_instruction) instructions;
    struct intern addresses;
    ARRAY(struct code_slot) slots;
    ARRAY(struct saved_thread) threads;
    uint32_t present;
};

void saver_check_memory(struct saver *saver, bool allocated);
void saver_settle(struct saver *saver, struct saved_thread *thread, uint64_t next);
void saver_take_access(struct saver *saver, struct saved_thread *thread, uint32_t instruction,
                       struct held_access access);
void saver_take_with_holes(struct saver *saver, struct saved_thread *thread, uint32_t instruction,
                           struct held_access access, uint64_t active);
void saver_take_instruction(struct saver *saver, struct saved_thread *thread, uint32_t instruction);
void saver_take_transfer(struct saver *saver, struct saved_thread *thread, enum transfer_kind kind);
