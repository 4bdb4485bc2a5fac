#include "analysis/call_paths/path_details.h"

#include "analysis/code_pieces.h"
#include "analysis/footprint/census.h"
#include "profile/tables_details.h"

struct thread_state {
    struct piece_amount *branch; /* of the last step, if it ended in a conditional branch */
    uint32_t block;              /* of that step */
    uint64_t early_units;        /* of the first instruction of the step to come */
};

struct path_details {
    const struct analysis_context *context;
    struct code_pieces pieces;
    struct byte_counts *bytes; /* its owners are paths; NULL without --path-footprint */
    TABLE(struct thread_state) threads;
    uint32_t thread;
    struct {
        uint32_t step, extra, access, hole;
    } next; /* in the stretch */
};

void path_details_destroy(struct path_details *details)
{
    if (!details)
        return;
    struct budget *budget = details->context->budget;
    if (details->bytes)
        byte_counts_free(details->bytes);
    budget_give_back(budget, details->bytes, sizeof *details->bytes);
    table_free(budget, &details->threads);
    code_pieces_free(&details->pieces);
    budget_give_back(budget, details, sizeof *details);
}

struct path_details *path_details_create(const struct analysis_context *context)
{
    const struct call_paths_settings *settings = context->settings;
    struct path_details *details = budget_take(context->budget, sizeof *details);
    if (!details)
        return NULL;
    details->context = context;
    code_pieces_init(&details->pieces, context);
    if (settings->keeps_bytes &&
        (details->bytes = budget_take(context->budget, sizeof *details->bytes)))
        byte_counts_init(details->bytes, context->budget);
    if ((details->bytes || !settings->keeps_bytes) &&
        table_reserve(context->budget, &details->threads, 1))
        return details;
    path_details_destroy(details);
    return NULL;
}

bool path_details_grow(struct path_details *details, const struct trace_sizes *sizes)
{
    return code_pieces_grow(&details->pieces, sizes);
}

bool path_details_take_event(struct path_details *details, const struct trace_event *event)
{
    if (event->kind != EVENT_THREAD)
        return true;
    if (!table_reserve(details->context->budget, &details->threads, (size_t)event->thread + 1))
        return false;
    details->thread = event->thread;
    return true;
}

static bool add_units(struct path_details *details, uint32_t path, struct trace_step step,
                      uint32_t time, uint64_t units)
{
    if (!units)
        return true;
    struct piece_amount *sum = code_pieces_amount(
        &details->pieces, path, code_pieces_of_units(&details->pieces, step, time));
    if (sum)
        sum->amount += units;
    return sum;
}

static bool take_step(struct path_details *details, const struct trace_stretch *stretch,
                      struct trace_step step, uint32_t path)
{
    const struct trace_code *code = details->context->code;
    struct thread_state *thread = &details->threads.items[details->thread];
    if (thread->branch)
        thread->branch->taken += trace_is_taken(code, thread->block, step.block);
    struct piece_amount *sum = code_pieces_amount(
        &details->pieces, path, code_pieces_of_block(&details->pieces, step.block));
    if (!sum || !add_units(details, path, step, 0, thread->early_units))
        return false;
    sum->amount++;
    *thread = (struct thread_state){code->blocks[step.block].flow == FLOW_BRANCH ? sum : NULL,
                                    step.block, 0};
    for (uint32_t *i = &details->next.extra;
         *i < stretch->extra_count && stretch->extras[*i].time <= step.time; ++*i)
        if (!add_units(details, path, step, stretch->extras[*i].time, stretch->extras[*i].units))
            return false;
    return true;
}

static bool take_accesses(struct path_details *details, const struct trace_stretch *stretch,
                          uint32_t time, uint32_t path)
{
    if (!details->bytes)
        return true;
    if (path >= MOST_OWNERS - FIRST_FUNCTION_OWNER)
        return false;
    for (uint32_t *i = &details->next.access;
         *i < stretch->access_count && stretch->times[*i] <= time; ++*i) {
        uint32_t shape = stretch->shapes[*i];
        details->bytes->accesses++;
        if (!byte_counts_add_access(
                details->bytes, FIRST_FUNCTION_OWNER + path, stretch->addresses[*i], shape,
                shape & SHAPE_HOLES ? stretch->holes[details->next.hole++].active : 0))
            return false;
    }
    return true;
}

bool path_details_take_steps(struct path_details *details, const struct trace_stretch *stretch,
                             uint32_t end, uint32_t path)
{
    for (; details->next.step < end; details->next.step++)
        if (!take_step(details, stretch, stretch->steps[details->next.step], path))
            return false;
    return take_accesses(details, stretch, stretch->steps[end - 1].time, path);
}

bool path_details_end_stretch(struct path_details *details, const struct trace_stretch *stretch,
                              uint32_t path)
{
    for (uint32_t i = details->next.extra; i < stretch->extra_count; i++)
        details->threads.items[details->thread].early_units += stretch->extras[i].units;
    bool has_memory = take_accesses(details, stretch, UINT32_MAX, path);
    details->next = (__typeof__(details->next)){0};
    return has_memory;
}

static int store_bytes(const struct byte_counts *bytes, const int32_t *rows,
                       struct findings *findings, struct error *error)
{
    struct byte_census census = {0};
    int result = byte_census_take(&census, bytes, NULL) ? 0 : error_no_memory(error);
    for (size_t path = 0; result == 0 && path < census.function_bytes.count; path++) {
        struct path_footprint_row row = {0, rows[path], census.function_bytes.items[path]};
        if (row.unique_bytes && rows[path] != PROFILE_NONE)
            result = findings_add(findings, &path_footprints_table, &row, error);
    }
    byte_census_free(&census);
    return result;
}

int path_details_store(const struct path_details *details, const int32_t *rows,
                       struct findings *findings, struct error *error)
{
    if (code_pieces_store(&details->pieces, rows, &path_pieces_table, findings, error))
        return -1;
    return details->bytes ? store_bytes(details->bytes, rows, findings, error) : 0;
}
