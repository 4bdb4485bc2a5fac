/* The stream cuts a basic block of IR at each call, and the callee's blocks come in between. So
 * each thread has a stack of unfinished blocks, with the pieces that they have run so far. A block
 * is counted when its terminator has run; after a conditional branch, only when the next step tells
 * which way that went. One that an exception or longjmp has abandoned is counted when a block below
 * it goes on, or at the end. */
#include "analysis/block_rows/block_rows.h"

#include <string.h>

#include "analysis/block_rows/series.h"
#include "analysis/choice.h"
#include "base/intern.h"
#include "profile/tables_details.h"

enum { RESUME_LEAF_BITS = 8 };

struct part {
    uint64_t amount;
    uint32_t piece;
};

struct open_block {
    uint64_t resume;   /* the address at which it goes on */
    size_t first_part; /* the last of its parts is a run, not units */
    uint32_t tag;      /* the thread's, at that run */
};

struct thread_state {
    TABLE(struct open_block) blocks;
    TABLE(struct part) parts;
    size_t block_count, part_count;
    uint64_t early_units; /* of the first instruction of the step to come */
    uint32_t branch;      /* the top block ended in this one's branch; plus one, or 0 */
    uint32_t tag;         /* plus one, or 0 */
};

struct block_rows {
    struct analysis_context context;
    struct code_pieces pieces; /* its owners are the tags */
    struct block_series series;
    struct intern tags;
    struct address_map resumes; /* true for each address at which a block has had to go on */
    TABLE(struct thread_state) threads;
    uint32_t thread;
};

/* Where finished blocks go. While collecting, that must leave the state as it is. */
struct destination {
    struct block_series *series;
    struct code_pieces *tagged;
};

static bool count_top_block(struct destination to, struct thread_state *thread, bool is_taken)
{
    struct open_block block = thread->blocks.items[--thread->block_count];
    uint32_t tag = block.tag;
    size_t first = block.first_part, end = thread->part_count;
    bool has_memory = true;
    thread->part_count = first;
    thread->branch = 0;
    for (size_t i = first; i < end; i++) {
        struct part part = thread->parts.items[i];
        bool takes = is_taken && i + 1 == end;
        block_series_add(to.series, part.piece, part.amount, takes);
        struct piece_amount *sum = tag ? code_pieces_amount(to.tagged, tag - 1, part.piece) : NULL;
        if (sum)
            *sum = (struct piece_amount){sum->amount + part.amount, sum->taken + takes};
        has_memory &= sum || !tag;
    }
    return block_series_end_block(to.series, tag) && has_memory;
}

static bool count_down_to(struct destination to, struct thread_state *thread, size_t depth)
{
    while (thread->block_count > depth)
        if (!count_top_block(to, thread, false))
            return false;
    return true;
}

static struct destination own_destination(struct block_rows *rows)
{
    return (struct destination){&rows->series, &rows->pieces};
}

/* Leaves the block that goes on at the address on top, or else a new one. */
static bool open_block(struct block_rows *rows, struct thread_state *thread, uint64_t address)
{
    const bool *is_resume = thread->block_count ? address_map_find(&rows->resumes, address) : NULL;
    for (size_t depth = thread->block_count; is_resume && *is_resume && depth > 0; depth--)
        if (thread->blocks.items[depth - 1].resume == address)
            return count_down_to(own_destination(rows), thread, depth);
    if (!table_reserve(rows->context.budget, &thread->blocks, thread->block_count + 1))
        return false;
    thread->blocks.items[thread->block_count++] =
        (struct open_block){.first_part = thread->part_count};
    return true;
}

static void add_part(struct thread_state *thread, uint32_t piece, uint64_t amount)
{
    if (amount)
        thread->parts.items[thread->part_count++] = (struct part){amount, piece};
}

static bool close_step(struct block_rows *rows, struct thread_state *thread, uint32_t number)
{
    const struct trace_block *block = &rows->context.code->blocks[number];
    thread->blocks.items[thread->block_count - 1].tag = thread->tag;
    if (block->flow == FLOW_BRANCH) {
        thread->branch = number + 1;
        return true;
    }
    if (block->flow != FLOW_NEXT &&
        !trace_last_instruction(rows->context.code, number)->is_inner_call)
        return count_top_block(own_destination(rows), thread, false);
    uint64_t resume = block->address + block->bytes;
    bool *is_resume = address_map_get(&rows->resumes, resume);
    thread->blocks.items[thread->block_count - 1].resume = resume;
    return is_resume && (*is_resume = true);
}

static bool take_step(struct block_rows *rows, struct trace_step step,
                      const struct trace_extra *extras, size_t extra_count)
{
    const struct trace_code *code = rows->context.code;
    struct thread_state *thread = &rows->threads.items[rows->thread];
    if (thread->branch && !count_top_block(own_destination(rows), thread,
                                           trace_is_taken(code, thread->branch - 1, step.block)))
        return false;
    if (!table_reserve(rows->context.budget, &thread->parts,
                       thread->part_count + extra_count + 2) ||
        !open_block(rows, thread, code->blocks[step.block].address))
        return false;
    uint32_t piece = code_pieces_of_block(&rows->pieces, step.block);
    if (thread->early_units)
        add_part(thread, code_pieces_of_units(&rows->pieces, step, 0), thread->early_units);
    thread->early_units = 0;
    for (size_t i = 0; i < extra_count; i++)
        add_part(thread, code_pieces_of_units(&rows->pieces, step, extras[i].time),
                 extras[i].units);
    add_part(thread, piece, 1);
    return close_step(rows, thread, step.block);
}

/* Takes the notices from `*next` on that come before `time`. */
static bool take_notices(struct block_rows *rows, const struct trace_stretch *stretch,
                         uint32_t *next, uint32_t time)
{
    for (; *next < stretch->notice_count && stretch->notices[*next].time < time; ++*next) {
        const struct trace_notice *notice = &stretch->notices[*next];
        if (notice->kind != NOTICE_CATEGORY)
            continue;
        int32_t tag =
            notice->text ? intern_add(&rows->tags, notice->text, strlen(notice->text)) : -1;
        if (notice->text && tag < 0)
            return false;
        rows->threads.items[rows->thread].tag = tag + 1;
    }
    return true;
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct block_rows *rows = state;
    uint32_t notice = 0, extra = 0;
    for (uint32_t i = 0; i < stretch->step_count; i++) {
        struct trace_step step = stretch->steps[i];
        uint32_t first = extra;
        while (extra < stretch->extra_count && stretch->extras[extra].time <= step.time)
            extra++;
        if (!take_notices(rows, stretch, &notice, step.time) ||
            !take_step(rows, step, extra > first ? &stretch->extras[first] : NULL, extra - first))
            return false;
    }
    for (; extra < stretch->extra_count; extra++)
        rows->threads.items[rows->thread].early_units += stretch->extras[extra].units;
    return take_notices(rows, stretch, &notice, UINT32_MAX);
}

static void free_thread(struct budget *budget, struct thread_state *thread)
{
    table_free(budget, &thread->blocks);
    table_free(budget, &thread->parts);
    *thread = (struct thread_state){0};
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct block_rows *rows = state;
    if (event->kind == EVENT_THREAD_END) {
        if (!count_down_to(own_destination(rows), &rows->threads.items[rows->thread], 0))
            return false;
        free_thread(rows->context.budget, &rows->threads.items[rows->thread]);
    } else if (event->kind == EVENT_THREAD) {
        if (!table_reserve(rows->context.budget, &rows->threads, (size_t)event->thread + 1))
            return false;
        rows->thread = event->thread;
    }
    return true;
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct block_rows *rows = state;
    return code_pieces_grow(&rows->pieces, sizes) &&
           block_series_grow(&rows->series, (size_t)sizes->blocks + sizes->instructions);
}

static int store_names(const struct block_rows *rows, struct findings *findings,
                       struct error *error)
{
    for (uint32_t i = 0; i < rows->pieces.count; i++) {
        struct code_piece piece = rows->pieces.list.items[i];
        struct block_piece_row row = {0, (int32_t)piece.instruction, piece.length};
        if (findings_add(findings, &block_pieces_table, &row, error))
            return -1;
    }
    for (size_t i = 0; i < intern_count(&rows->tags); i++) {
        struct block_tag_row row = {0, intern_key(&rows->tags, (int32_t)i, NULL)};
        if (findings_add(findings, &block_tags_table, &row, error))
            return -1;
    }
    return 0;
}

static int collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    const struct block_rows *rows = state;
    struct budget unlimited = {.limit = SIZE_MAX};
    struct block_series series = {.budget = &unlimited};
    struct code_pieces unfinished = rows->pieces;
    unfinished.amounts = (struct address_map){0};
    code_pieces_init(&unfinished, &(struct analysis_context){.budget = &unlimited});
    bool has_memory = block_series_copy(&series, &rows->series);
    for (size_t i = 0; has_memory && i < rows->threads.capacity; i++) {
        struct thread_state thread = rows->threads.items[i];
        has_memory = count_down_to((struct destination){&series, &unfinished}, &thread, 0);
    }
    bool failed = (!has_memory && error_no_memory(error)) || store_names(rows, findings, error) ||
                  block_series_store(&series, findings, error) ||
                  code_pieces_store(&rows->pieces, NULL, &tag_pieces_table, findings, error) ||
                  code_pieces_store(&unfinished, NULL, &tag_pieces_table, findings, error);
    address_map_free(&unfinished.amounts);
    block_series_free(&series);
    return failed ? -1 : 0;
}

static void destroy(void *state)
{
    struct block_rows *rows = state;
    struct budget *budget = rows->context.budget;
    for (size_t i = 0; i < rows->threads.capacity; i++)
        free_thread(budget, &rows->threads.items[i]);
    table_free(budget, &rows->threads);
    address_map_free(&rows->resumes);
    intern_free(&rows->tags);
    block_series_free(&rows->series);
    code_pieces_free(&rows->pieces);
    budget_give_back(budget, rows, sizeof *rows);
}

static void *create(const struct analysis_context *context)
{
    struct block_rows *rows = budget_take(context->budget, sizeof *rows);
    if (!rows)
        return NULL;
    rows->context = *context;
    rows->series.settings = *(const struct block_rows_settings *)context->settings;
    rows->series.budget = context->budget;
    code_pieces_init(&rows->pieces, &rows->context);
    address_map_init(&rows->resumes, context->budget, sizeof(bool), RESUME_LEAF_BITS);
    if (table_reserve(context->budget, &rows->threads, 1))
        return rows;
    destroy(rows);
    return NULL;
}

static int take_merge(void *settings, const char *text, struct error *error)
{
    return option_count(text, 1, INT64_MAX, &((struct block_rows_settings *)settings)->merge,
                        error);
}

static int take_max_rows(void *settings, const char *text, struct error *error)
{
    return option_count(text, 1, BLOCK_MOST_ROWS,
                        &((struct block_rows_settings *)settings)->max_rows, error);
}

static const struct analysis_option options[] = {
    {"merge-blocks", "N", "make one row of N blocks [1]", take_merge},
    {"max-block-rows", "N", "keep the first N rows of a process [10,000,000]", take_max_rows},
    {0},
};

const struct analysis block_rows_analysis = {
    .name = "block-rows",
    .help = "the counts of each basic block that runs, in order; not part of --all",
    .options = options,
    .settings_size = sizeof(struct block_rows_settings),
    .default_settings = &(const struct block_rows_settings){.merge = 1, .max_rows = 10000000},
    .needs = NEEDS_WORK | NEEDS_NOTICES,
    .is_apart = true,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_event = take_event,
    .collect = collect,
};
