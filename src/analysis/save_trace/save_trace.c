/* Puts the stream's lists back into one order, and follows its threads. */
#include "analysis/save_trace/save_trace.h"

#include "analysis/save_trace/saver.h"
#include "stream/drmemtrace.h"

struct cursor {
    const struct trace_stretch *stretch;
    uint32_t access, hole, transfer;
};

/* Takes all that comes before the instruction at `time` has completed. */
static void catch_up(struct saver *saver, struct saved_thread *thread, struct cursor *at,
                     uint32_t time)
{
    const struct trace_stretch *stretch = at->stretch;
    for (; at->transfer < stretch->transfer_count && stretch->transfers[at->transfer].time < time;
         at->transfer++)
        saver_take_transfer(saver, thread, stretch->transfers[at->transfer].kind);
    for (; at->access < stretch->access_count && stretch->times[at->access] <= time; at->access++) {
        struct held_access access = {stretch->addresses[at->access], stretch->shapes[at->access]};
        uint32_t instruction = saver->code->sites[stretch->sites[at->access]].instruction;
        if (access.shape & SHAPE_HOLES)
            saver_take_with_holes(saver, thread, instruction, access,
                                  stretch->holes[at->hole++].active);
        else
            saver_take_access(saver, thread, instruction, access);
    }
}

static void switch_to(struct saver *saver, struct saved_thread *thread)
{
    const struct save_trace_settings *settings = saver->settings;
    uint32_t number = thread - saver->threads.items;
    if (!thread->has_begun) {
        int32_t tid = settings->thread_id ? settings->thread_id(settings->context, number)
                                          : settings->pid + (int32_t)number;
        *thread =
            (struct saved_thread){trace_file_claim_id(saver->file, tid, true), .has_begun = true,
                                  .last = TRACE_NONE, .held = TRACE_NONE, .rep = TRACE_NONE};
    }
    trace_file_switch(saver->file, saver->pid, thread->tid);
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct saver *saver = state;
    struct saved_thread *thread = &saver->threads.items[saver->present];
    struct cursor at = {.stretch = stretch};
    if (!stretch->step_count && !stretch->access_count && !thread->has_begun)
        return true;
    trace_file_lock(saver->file);
    switch_to(saver, thread);
    for (const struct trace_step *step = stretch->steps;
         step < stretch->steps + stretch->step_count; step++) {
        const struct trace_block *block = &saver->code->blocks[step->block];
        for (uint32_t i = 0; i < block->instruction_count; i++) {
            catch_up(saver, thread, &at, step->time - block->instruction_count + 1 + i);
            saver_take_instruction(saver, thread, saver->code->members[block->first_member + i]);
        }
    }
    catch_up(saver, thread, &at, stretch->end + 1);
    return trace_file_unlock(saver->file);
}

static void end_thread(struct saver *saver, struct saved_thread *thread)
{
    if (!thread->has_begun)
        return;
    switch_to(saver, thread);
    saver_settle(saver, thread, UNKNOWN_ADDRESS);
    trace_file_put(saver->file, ENTRY_THREAD_EXIT, sizeof thread->tid, thread->tid);
    array_free(&thread->accesses);
    array_free(&thread->interrupted_reps);
    thread->has_begun = false;
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct saver *saver = state;
    if (event->kind != EVENT_THREAD && event->kind != EVENT_THREAD_END)
        return true;
    trace_file_lock(saver->file);
    if (event->kind == EVENT_THREAD_END)
        end_thread(saver, &saver->threads.items[saver->present]);
    else if (event->thread < saver->threads.count ||
             array_extend(&saver->threads, event->thread + 1 - saver->threads.count))
        saver->present = event->thread;
    else
        saver_check_memory(saver, false);
    return trace_file_unlock(saver->file);
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct saver *saver = state;
    if (sizes->instructions <= saver->instructions.count)
        return true;
    size_t added = sizes->instructions - saver->instructions.count;
    bool has_grown =
        array_extend(&saver->slots, added) && array_extend(&saver->instructions, added);
    trace_file_lock(saver->file);
    saver_check_memory(saver, has_grown);
    return trace_file_unlock(saver->file);
}

static void *create(const struct analysis_context *context)
{
    const struct save_trace_settings *settings = context->settings;
    struct saver *saver = calloc(1, sizeof *saver);
    trace_file_lock(settings->file);
    if (saver && array_extend(&saver->threads, 1)) {
        saver->settings = settings;
        saver->code = context->code;
        saver->file = settings->file;
        saver->pid = trace_file_claim_id(settings->file, settings->pid, false);
    } else {
        trace_file_fail(settings->file, "out of memory");
        free(saver);
        saver = NULL;
    }
    trace_file_unlock(settings->file);
    return saver;
}

static void destroy(void *state)
{
    struct saver *saver = state;
    trace_file_lock(saver->file);
    ARRAY_EACH (thread, &saver->threads)
        end_thread(saver, thread);
    trace_file_unlock(saver->file);
    array_free(&saver->threads);
    array_free(&saver->instructions);
    array_free(&saver->slots);
    intern_free(&saver->addresses);
    free(saver);
}

const struct analysis save_trace_analysis = {
    .name = "save-trace",
    .settings_size = sizeof(struct save_trace_settings),
    .needs = NEEDS_ACCESSES | NEEDS_TRANSFERS,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_event = take_event,
};
