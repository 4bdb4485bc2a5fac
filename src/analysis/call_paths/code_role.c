#include "analysis/call_paths/code_role.h"

#include <string.h>

struct question {
    uint64_t offset;
    enum code_role role;
    struct error error;
};

static enum code_role role_of_piece(const struct symbols_function *piece)
{
    const char *mark = strrchr(piece->name, '@');
    if (mark && strcmp(mark, "@plt") == 0)
        return strcmp(piece->name, "_dl_runtime_resolve@plt") == 0 ? ROLE_BINDER_STUB : ROLE_STUB;
    if (piece->part == SYMBOLS_OPENMP_BODY)
        return ROLE_OPENMP_BODY;
    return piece->is_split_body ? ROLE_SPLIT_BODY : ROLE_PLAIN;
}

static int answer(void *context, struct symbols *symbols, const char *path)
{
    (void)path;
    struct question *question = context;
    struct symbols_function piece;
    uint64_t address;
    if (symbols_address_of_offset(symbols, question->offset, &address) &&
        symbols_function_at(symbols, address, &piece, &question->error) == 0)
        question->role = role_of_piece(&piece);
    return 0;
}

enum code_role code_role_of(const struct analysis_context *context, uint32_t instruction)
{
    struct place place = context->code->instructions[instruction].place;
    struct question question = {.offset = place.offset, .role = ROLE_PLAIN};
    if (context->resolver)
        resolver_with_symbols(context->resolver, place.module, answer, &question, &question.error);
    return question.role;
}
