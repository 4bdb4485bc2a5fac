#include "analysis/objects/globals.h"

struct span_question {
    const struct trace_notice *notice;
    struct span *span;
    bool is_answered;
};

static int answer_span(void *context, struct symbols *symbols, const char *path)
{
    (void)path;
    struct span_question *question = context;
    const struct trace_notice *notice = question->notice;
    uint64_t start, end, address;
    if (!symbols_extent(symbols, &start, &end) ||
        !symbols_address_of_mapping(symbols, notice->other, notice->bytes, &address))
        return 0;
    uint64_t bias = notice->address - address;
    *question->span = (struct span){start + bias, end - 1 + bias, .kind = OBJECT_GLOBAL,
                                    .bias = bias, .module = notice->module};
    question->is_answered = question->span->first <= question->span->last;
    return 0;
}

bool globals_span_of(struct resolver *resolver, const struct trace_notice *notice,
                     struct span *span)
{
    struct span_question question = {notice, span, false};
    struct error ignored;
    if (resolver)
        resolver_with_symbols(resolver, notice->module, answer_span, &question, &ignored);
    return question.is_answered;
}

struct object_question {
    struct catalog *catalog;
    uint64_t address;
    struct span_answer *answer;
    uint32_t object;
    struct error error;
};

static int answer_object(void *context, struct symbols *symbols, const char *path)
{
    struct object_question *question = context;
    struct span_answer *answer = question->answer;
    uint64_t bias = answer->span.bias;
    struct symbols_data data;
    if (symbols_data_at(symbols, question->address - bias, &data, &question->error))
        return -1;
    if (data.start > answer->first - bias)
        answer->first = data.start + bias;
    if (data.end - 1 < answer->last - bias)
        answer->last = data.end - 1 + bias;
    struct object_name name = {data.is_variable ? OBJECT_GLOBAL : OBJECT_SECTION, TRACE_NONE,
                               data.address, data.name, path};
    question->object = catalog_find(question->catalog, &name);
    if (question->object == NO_OBJECT || !data.name)
        return 0;
    struct object *object = &question->catalog->objects.items[question->object];
    object->size = (struct object_size){1, 0, data.size, data.size, data.size};
    object->module_number = answer->span.module;
    return 0;
}

uint32_t globals_at(struct resolver *resolver, struct catalog *catalog, uint64_t address,
                    struct span_answer *answer)
{
    struct object_question question = {catalog, address, answer, .object = UNOWNED_OBJECT};
    if (resolver_with_symbols(resolver, answer->span.module, answer_object, &question,
                              &question.error))
        return NO_OBJECT;
    return question.object;
}
