/* A pipeline's life, and the source's descriptions of code. */
#include <string.h>

#include "analysis/pipeline/state.h"

enum { ROOM = STRETCH_MAX + TRACE_OVERREAD, RARE_ROOM = 2 * DRAFT_RARE_FULL + TRACE_OVERREAD };

struct draft_lists {
    _Alignas(64) uint64_t addresses[ROOM];
    uint32_t shapes[ROOM], sites[ROOM], times[ROOM];
    struct trace_step steps[ROOM];
    struct trace_transfer transfers[ROOM];
    struct trace_holes holes[RARE_ROOM];
    struct trace_extra extras[RARE_ROOM];
    struct trace_notice notices[RARE_ROOM];
};

static struct draft empty_draft(struct draft_lists *lists)
{
    return (struct draft){
        .addresses = lists->addresses,
        .shapes = lists->shapes,
        .sites = lists->sites,
        .times = lists->times,
        .steps = lists->steps,
        .transfers = lists->transfers,
        .holes = lists->holes,
        .extras = lists->extras,
        .notices = lists->notices,
    };
}

static void drain(void *crew)
{
    crew_drain(crew);
}

static void open_book(struct pipeline *pipeline)
{
    struct code_book *book = &pipeline->book;
    struct resolver *resolver = pipeline->setup.resolver;
    book->code = &pipeline->crew.code;
    book->wants_functions = pipeline->crew.needs & NEEDS_FUNCTIONS;
    if (resolver && (book->wants_functions || resolver_filters(resolver)))
        book->resolver = resolver;
    book->before_move = drain;
    book->context = &pipeline->crew;
}

struct pipeline *pipeline_create(const struct pipeline_setup *setup)
{
    struct pipeline *pipeline = aligned_alloc(_Alignof(struct pipeline), sizeof *pipeline);
    struct draft_lists *lists = aligned_alloc(_Alignof(struct draft_lists), sizeof *lists);
    if (!pipeline || !lists) {
        free(pipeline);
        free(lists);
        return NULL;
    }
    *pipeline = (struct pipeline){.setup = *setup, .lists = lists, .draft = empty_draft(lists)};
    crew_init(&pipeline->crew, setup);
    open_book(pipeline);
    route_init(pipeline);
    return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    crew_free(&pipeline->crew);
    code_book_free(&pipeline->book);
    ARRAY_EACH (text, &pipeline->texts)
        free(*text);
    array_free(&pipeline->texts);
    intern_free(&pipeline->text_keys);
    array_free(&pipeline->thread_names);
    array_free(&pipeline->thread_of_name);
    intern_free(&pipeline->name_keys);
    free(pipeline->lists);
    free(pipeline);
}

unsigned pipeline_needs(const struct pipeline *pipeline)
{
    return pipeline->crew.needs;
}

static uint32_t checked(struct pipeline *pipeline, uint32_t number)
{
    if (number == TRACE_NONE)
        route_fail(pipeline);
    return number;
}

uint32_t pipeline_instruction(struct pipeline *pipeline,
                              const struct trace_instruction *instruction,
                              const struct trace_work *work)
{
    static const struct trace_work none;
    if (pipeline->has_failed)
        return TRACE_NONE;
    return checked(pipeline,
                   code_book_instruction(&pipeline->book, instruction, work ? work : &none));
}

uint32_t pipeline_site(struct pipeline *pipeline, uint32_t instruction, bool is_store)
{
    if (pipeline->has_failed)
        return TRACE_NONE;
    return checked(pipeline, code_book_site(&pipeline->book, instruction, is_store));
}

uint32_t pipeline_block(struct pipeline *pipeline, const uint32_t *instructions, uint32_t count)
{
    if (pipeline->has_failed)
        return TRACE_NONE;
    return checked(pipeline, code_book_block(&pipeline->book, instructions, count));
}

const char *pipeline_text(struct pipeline *pipeline, const char *text)
{
    size_t length = strlen(text);
    int32_t number = intern_find(&pipeline->text_keys, text, length);
    if (number >= 0)
        return pipeline->texts.items[number];
    char *copy = strdup(text);
    if (copy && array_push(&pipeline->texts, copy)) {
        if (intern_add(&pipeline->text_keys, text, length) >= 0)
            return copy;
        pipeline->texts.count--;
    }
    free(copy);
    return NULL;
}

const struct trace_code *pipeline_code(const struct pipeline *pipeline)
{
    return &pipeline->crew.code;
}

bool pipeline_is_in_scope(const struct pipeline *pipeline, uint32_t instruction)
{
    return instruction != TRACE_NONE && pipeline->book.entries.items[instruction].is_in_scope;
}

struct draft *pipeline_draft(struct pipeline *pipeline)
{
    return &pipeline->draft;
}

bool pipeline_is_done(const struct pipeline *pipeline)
{
    return pipeline->stage == AFTER_SLICE || !crew_is_live(&pipeline->crew);
}

uint64_t pipeline_time(const struct pipeline *pipeline)
{
    return pipeline->time + pipeline->draft.time;
}
