/* What happened in a run, apart from the counts: its processes, threads, regions and notes. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"
#include "stream/segment.h"

enum exec_state { NO_EXEC, EXEC_FOLLOWED, EXEC_UNFOLLOWED, EXEC_ARRIVED };

/* Beside each row of the profile's processes. */
struct process_state {
    uint32_t live_threads;
    int32_t last_exit_status; /* of a thread, or NO_EXIT_STATUS */
    enum exec_state exec;     /* the last one that it began and that has not failed */
    int32_t exec_region;      /* where it was then */
    bool exec_is_off;         /* and whether counting was off */
    char *exec_text;          /* the path, or for EXEC_UNFOLLOWED a note */
    bool ended_unseen;        /* by a signal that the engine could not catch */
};

/* All zeros is empty. After a failed allocation `is_out_of_memory` is set, and functions that
 * return a row return PROFILE_NONE. */
struct history {
    struct profile profile; /* with only processes, threads and regions */
    ARRAY(struct process_state) states;
    struct intern region_keys, process_keys, notes;
    ARRAY(int32_t) latest_processes; /* by key */
    uint64_t lost_children, lost_modules, dropped_notes;
    char stop_reason[512]; /* the first that an engine gave */
    bool is_out_of_memory;
};

void history_free(struct history *history);

/* A process is known by its pid and by the image whose segment it writes to. */
int32_t history_add_process(struct history *history, int32_t image, int32_t pid, int32_t parent,
                            const char *program);
int32_t history_find_process(const struct history *history, int32_t image, int32_t pid);
int32_t history_add_thread(struct history *history, int32_t process, int32_t tid);
/* The region that results from opening `name` inside `parent`. */
int32_t history_region(struct history *history, int32_t parent, const char *name);
void history_note(struct history *history, const char *text);

/* Takes one of the records that tell how a process ends. `region` is where it was then. */
void history_event(struct history *history, int32_t process, enum record_type type, int32_t value,
                   int32_t region, const char *text);
/* The process writes no more. If it has not said how it ended, this works it out. */
void history_process_gone(struct history *history, int32_t process);
/* The kernel's word on the last program of the first process. */
void history_program_ended(struct history *history, int wait_status);

/* Copies the notes, and adds those that sum up the processes. False if memory ran out. */
bool history_copy_notes(const struct history *history, bool is_snapshot, profile_strings *notes);
