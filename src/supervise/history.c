#include "supervise/history.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum { MAX_NOTES = 50 };

void history_free(struct history *history)
{
    profile_free(&history->profile);
    ARRAY_EACH (state, &history->states)
        free(state->exec_text);
    array_free(&history->states);
    array_free(&history->latest_processes);
    intern_free(&history->region_keys);
    intern_free(&history->process_keys);
    intern_free(&history->notes);
}

static int32_t out_of_memory(struct history *history)
{
    history->is_out_of_memory = true;
    return PROFILE_NONE;
}

int32_t history_add_process(struct history *history, int32_t image, int32_t pid, int32_t parent,
                            const char *program)
{
    int32_t key[] = {image, pid}, number = intern_add(&history->process_keys, key, sizeof key);
    struct profile_process row = {.parent = parent, .pid = pid, .program = strdup(program)};
    struct process_state state = {.last_exit_status = NO_EXIT_STATUS, .exec_region = PROFILE_NONE};
    if (number < 0 || !row.program ||
        (number == (int32_t)history->latest_processes.count &&
         !array_push(&history->latest_processes, PROFILE_NONE)) ||
        !array_push(&history->states, state) || !array_push(&history->profile.processes, row)) {
        free(row.program);
        return out_of_memory(history);
    }
    return history->latest_processes.items[number] = (int32_t)history->profile.processes.count - 1;
}

int32_t history_find_process(const struct history *history, int32_t image, int32_t pid)
{
    int32_t key[] = {image, pid}, number = intern_find(&history->process_keys, key, sizeof key);
    return number < 0 || number >= (int32_t)history->latest_processes.count
               ? PROFILE_NONE
               : history->latest_processes.items[number];
}

int32_t history_add_thread(struct history *history, int32_t process, int32_t tid)
{
    if (!array_push(&history->profile.threads, (struct profile_thread){process, tid}))
        return out_of_memory(history);
    history->states.items[process].live_threads++;
    return (int32_t)history->profile.threads.count - 1;
}

int32_t history_region(struct history *history, int32_t parent, const char *name)
{
    /* A program can open a name that it has inherited, open, across an exec. */
    const struct profile_region *regions = history->profile.regions.items;
    for (int32_t outer = parent; outer != PROFILE_NONE; outer = regions[outer].parent)
        if (strcmp(regions[outer].name, name) == 0)
            return parent;

    char *key;
    int size = asprintf(&key, "%" PRId32 " %s", parent, name);
    if (size < 0)
        return out_of_memory(history);
    int32_t number = intern_add(&history->region_keys, key, size);
    free(key);
    if (number != (int32_t)history->profile.regions.count)
        return number < 0 || history->is_out_of_memory ? out_of_memory(history) : number;
    struct profile_region row = {parent, strdup(name)};
    if (row.name && array_push(&history->profile.regions, row))
        return number;
    free(row.name);
    return out_of_memory(history);
}

void history_note(struct history *history, const char *text)
{
    if (intern_count(&history->notes) == MAX_NOTES)
        history->dropped_notes += intern_find(&history->notes, text, strlen(text)) < 0;
    else if (intern_add(&history->notes, text, strlen(text)) < 0)
        out_of_memory(history);
}

static void set_ending(struct profile_process *row, enum profile_ending ending, int32_t status)
{
    /* When two threads end the process at once, the first usually wins. */
    if (row->ending != PROFILE_RUNNING)
        return;
    row->ending = ending;
    row->status = status;
}

static void note_stop(struct history *history, struct profile_process *row, const char *reason)
{
    char note[sizeof history->stop_reason];
    snprintf(note, sizeof note, "stopped %s: %s", row->program, reason);
    if (!history->stop_reason[0])
        memcpy(history->stop_reason, note, sizeof note);
    history_note(history, note);
    set_ending(row, PROFILE_STOPPED, 0);
}

void history_event(struct history *history, int32_t process, enum record_type type, int32_t value,
                   int32_t region, const char *text)
{
    struct profile_process *row = &history->profile.processes.items[process];
    struct process_state *state = &history->states.items[process];
    switch (type) {
    case RECORD_THREAD_END:
        state->live_threads--;
        state->last_exit_status = value;
        break;
    case RECORD_EXIT:
    case RECORD_KILLED:
        set_ending(row, type == RECORD_EXIT ? PROFILE_EXITED : PROFILE_KILLED, value);
        break;
    case RECORD_STOPPED:
        note_stop(history, row, text);
        break;
    case RECORD_EXEC:
    case RECORD_EXEC_UNFOLLOWED:
        free(state->exec_text);
        if (!(state->exec_text = strdup(text)))
            out_of_memory(history);
        state->exec = type == RECORD_EXEC ? EXEC_FOLLOWED : EXEC_UNFOLLOWED;
        state->exec_region = region;
        break;
    case RECORD_EXEC_FAILED:
        state->exec = NO_EXEC;
        break;
    default:
        break;
    }
}

void history_process_gone(struct history *history, int32_t process)
{
    struct profile_process *row = &history->profile.processes.items[process];
    struct process_state *state = &history->states.items[process];
    if (row->ending != PROFILE_RUNNING)
        return;
    if (state->exec != NO_EXEC) {
        set_ending(row, PROFILE_EXEC, 0);
        if (state->exec == EXEC_UNFOLLOWED && state->exec_text && state->exec_text[0])
            history_note(history, state->exec_text);
    } else if (!state->live_threads && state->last_exit_status != NO_EXIT_STATUS) {
        set_ending(row, PROFILE_EXITED, state->last_exit_status);
    } else {
        set_ending(row, PROFILE_KILLED, 0);
        state->ended_unseen = true;
    }
}

void history_program_ended(struct history *history, int wait_status)
{
    struct profile_process *rows = history->profile.processes.items;
    int32_t last = 0;
    for (int32_t i = 1; i < (int32_t)history->profile.processes.count; i++)
        if (rows[i].parent == last && rows[i].pid == rows[last].pid)
            last = i;
    history_process_gone(history, last);
    if (rows[last].ending == PROFILE_EXEC || rows[last].ending == PROFILE_STOPPED)
        return;
    rows[last].ending = WIFEXITED(wait_status) ? PROFILE_EXITED : PROFILE_KILLED;
    rows[last].status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : WTERMSIG(wait_status);
}

static bool add_count_note(profile_strings *notes, const char *what, uint64_t count)
{
    return !count || profile_strings_add(notes, "%s: %" PRIu64, what, count);
}

bool history_copy_notes(const struct history *history, bool is_snapshot, profile_strings *notes)
{
    uint64_t running = 0, unseen = 0, unarrived = 0;
    for (size_t i = 0; i < history->profile.processes.count; i++) {
        enum profile_ending ending = history->profile.processes.items[i].ending;
        running += ending == PROFILE_RUNNING && !is_snapshot;
        unarrived += ending == PROFILE_EXEC && history->states.items[i].exec == EXEC_FOLLOWED;
        unseen += history->states.items[i].ended_unseen;
    }
    for (int32_t i = 0; i < (int32_t)intern_count(&history->notes); i++)
        if (!profile_strings_add(notes, "%s", (const char *)intern_key(&history->notes, i, NULL)))
            return false;
    return add_count_note(notes, "further notes, not kept", history->dropped_notes) &&
           add_count_note(notes, "processes that outlived the program, counted only until it ended",
                          running) &&
           add_count_note(notes,
                          "processes killed without warning, in which each thread's last block "
                          "may be miscounted",
                          unseen) &&
           add_count_note(notes, "programs that were executed but had not begun to be counted",
                          is_snapshot ? 0 : unarrived) &&
           add_count_note(notes, "children that could not reach Sonde and were not counted",
                          history->lost_children) &&
           add_count_note(notes, "libraries that Sonde could not open, counted as [anonymous]",
                          history->lost_modules);
}
