/* A phase's instructions by function. Each belongs to the innermost function that holds it, which
 * may be an inlined one. */
#include <string.h>

#include "profile/packed.h"
#include "report/phases/shown.h"
#include "report/places.h"

const char *phase_function_name(const struct content *content,
                                const struct phase_function *function)
{
    struct code_place place = place_of(content, function->instruction);
    return place.inlined ?: place.function_name;
}

struct summer {
    struct shown_phases *shown;
    const struct content *content;
    struct shown_phase *phase;
    struct intern inlined_names, keys;
    uint64_t total;
};

static struct phase_function *function_of(struct summer *summer, int32_t instruction)
{
    struct code_place place = place_of(summer->content, instruction);
    const char *inlined = place.inlined ?: "";
    const int32_t key[] = {place.function,
                           intern_add(&summer->inlined_names, inlined, strlen(inlined))};
    int32_t number = key[1] < 0 ? -1 : intern_add(&summer->keys, key, sizeof key);
    if (number < 0)
        return NULL;
    if ((size_t)number == summer->phase->function_count) {
        struct phase_function added = {summer->phase->row.phase, instruction, 0};
        if (!array_push(&summer->shown->functions, added))
            return NULL;
        summer->phase->function_count++;
    }
    return &summer->shown->functions.items[summer->phase->first_function + number];
}

static int damaged(const struct summer *summer, struct error *error)
{
    return section_damaged(summer->content, "a phase's instructions do not add up", error);
}

static int add_executions(struct summer *summer, int32_t instruction, uint64_t count,
                          struct error *error)
{
    if (__builtin_add_overflow(summer->total, count, &summer->total))
        return damaged(summer, error);
    if (!section_selects_instruction(summer->content, instruction))
        return 0;
    struct phase_function *function = function_of(summer, instruction);
    if (!function)
        return error_no_memory(error);
    function->instructions += count;
    return 0;
}

static int add_triples(struct summer *summer, const phase_code *code, const packed_values *values,
                       struct error *error)
{
    for (size_t i = 0, at = 0; i + 2 < values->count; i += 3) {
        uint64_t passed = values->items[i], length = values->items[i + 1];
        if (passed > code->count - at || length > code->count - at - passed)
            return damaged(summer, error);
        for (at += passed; length; length--)
            if (add_executions(summer, code->items[at++], values->items[i + 2], error))
                return -1;
    }
    return summer->total == summer->phase->row.instructions ? 0 : damaged(summer, error);
}

static int compare_functions(const void *left, const void *right, void *content)
{
    const struct phase_function *a = left, *b = right;
    return COMPARE(b->instructions, a->instructions)
               ?: strcmp(phase_function_name(content, a), phase_function_name(content, b))
                      ?: COMPARE(a->instruction, b->instruction);
}

int phases_add_functions(struct shown_phases *shown, const struct content *content,
                         const phase_code *code, struct blob executions, struct error *error)
{
    struct shown_phase *phase = &shown->phases.items[shown->phases.count - 1];
    struct summer summer = {shown, content, .phase = phase};
    packed_values values = {0};
    phase->first_function = shown->functions.count;
    int result = packed_unpack(executions, 3 * code->count, &values, error)
                     ?: add_triples(&summer, code, &values, error);
    if (phase->function_count)
        qsort_r(shown->functions.items + phase->first_function, phase->function_count,
                sizeof *shown->functions.items, compare_functions, (void *)content);
    array_free(&values);
    intern_free(&summer.inlined_names);
    intern_free(&summer.keys);
    return result;
}
