/* From the source's names for threads to the stream's numbers. */
#include "analysis/pipeline/state.h"

/* A name that comes back after its thread has ended is a new thread's. */
static uint32_t number_thread(struct pipeline *pipeline, uint32_t name)
{
    int32_t key = intern_add(&pipeline->name_keys, &name, sizeof name);
    if (key < 0 || ((size_t)key == pipeline->thread_of_name.count &&
                    !array_push(&pipeline->thread_of_name, TRACE_NONE)))
        return TRACE_NONE;
    uint32_t *number = &pipeline->thread_of_name.items[key];
    if (*number == TRACE_NONE && array_push(&pipeline->thread_names, name))
        *number = pipeline->thread_names.count - 1;
    return *number;
}

static void enter_thread(struct pipeline *pipeline, uint32_t name)
{
    if (pipeline->stage == AFTER_SLICE)
        return;
    uint32_t number = number_thread(pipeline, name);
    if (number == TRACE_NONE) {
        (void)error_no_memory(&pipeline->book.error);
        route_fail(pipeline);
        return;
    }
    pipeline->thread = number;
    pipeline->has_thread = true;
    route_update_boundary(pipeline);
    route_event(pipeline, EVENT_THREAD, -1);
}

static uint32_t present_name(const struct pipeline *pipeline)
{
    return pipeline->thread_names.count ? pipeline->thread_names.items[pipeline->thread] : 0;
}

void threads_ensure_one(struct pipeline *pipeline)
{
    if (!pipeline->has_thread)
        enter_thread(pipeline, present_name(pipeline));
}

void pipeline_switch_thread(struct pipeline *pipeline, uint32_t thread)
{
    pipeline_flush(pipeline);
    if (!pipeline->has_thread || present_name(pipeline) != thread)
        enter_thread(pipeline, thread);
}

void pipeline_end_thread(struct pipeline *pipeline)
{
    pipeline_flush(pipeline);
    if (!pipeline->has_thread || pipeline->stage == AFTER_SLICE)
        return;
    route_event(pipeline, EVENT_THREAD_END, -1);
    uint32_t name = present_name(pipeline);
    pipeline->thread_of_name.items[intern_find(&pipeline->name_keys, &name, sizeof name)] =
        TRACE_NONE;
    pipeline->has_thread = false;
    route_update_boundary(pipeline);
}
