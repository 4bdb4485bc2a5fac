#include "analysis/objects/helpers.h"

#include <string.h>

#include "profile/tables_objects.h"

enum { MOST_HELPERS = 64 };
enum verdict { UNDECIDED, HELPER, SITE, OUT_OF_MEMORY };

static bool is_helper_name(const char *name)
{
    static const char *const names[] = {"strdup",  "strndup",  "wcsdup",  "xmalloc",
                                        "xcalloc", "xrealloc", "xstrdup", "xmallocarray"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    /* The bodies of threads and of std::function are the program's own code. */
    return (strncmp(name, "std::", 5) == 0 || strncmp(name, "__gnu_cxx::", 11) == 0) &&
           !strstr(name, "::_M_run(") && !strstr(name, "::_M_invoke(");
}

struct question {
    uint64_t offset;
    enum verdict verdict;
    struct error error;
};

static int answer(void *context, struct symbols *symbols, const char *path)
{
    (void)path;
    struct question *question = context;
    struct symbols_function function;
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    uint64_t address;
    if (!symbols_address_of_offset(symbols, question->offset, &address))
        return 0;
    if (symbols_function_at(symbols, address, &function, &question->error))
        return -1;
    if (!is_helper_name(function.name))
        return 0;
    /* The program's code may have been inlined into a template of the library's. */
    int count = symbols_frames_at(symbols, address, frames, &question->error);
    for (int i = 0; i < count - 1; i++)
        if (frames[i].file && !is_system_header(frames[i].file))
            return 0;
    question->verdict = HELPER;
    return count < 0 ? -1 : 0;
}

static enum verdict verdict_on(struct helpers *helpers, uint32_t instruction)
{
    const struct analysis_context *context = helpers->context;
    if (!table_reserve(context->budget, &helpers->verdicts, (size_t)instruction + 1))
        return OUT_OF_MEMORY;
    uint8_t *verdict = &helpers->verdicts.items[instruction];
    if (*verdict == UNDECIDED) {
        struct place place = context->code->instructions[instruction].place;
        struct question question = {.offset = place.offset, .verdict = SITE};
        if (resolver_with_symbols(context->resolver, place.module, answer, &question,
                                  &question.error))
            return OUT_OF_MEMORY;
        *verdict = question.verdict;
    }
    return *verdict;
}

bool helpers_find_site(struct helpers *helpers, const struct call_stack *stack,
                       uint32_t *instruction)
{
    if (!helpers->context->resolver)
        return true;
    uint32_t caller = *instruction;
    for (uint32_t skipped = 0; caller != TRACE_NONE; skipped++) {
        enum verdict verdict = verdict_on(helpers, caller);
        if (verdict == SITE)
            *instruction = caller;
        if (verdict != HELPER || skipped == stack->depth || skipped == MOST_HELPERS)
            return verdict != OUT_OF_MEMORY;
        caller = stack->frames[stack->depth - 1 - skipped].instruction;
    }
    return true;
}

void helpers_free(struct helpers *helpers)
{
    table_free(helpers->context->budget, &helpers->verdicts);
}
