/* The rows of `Functions` and `Called functions`. */
#include <string.h>

#include "profile/tables_call_paths.h"
#include "report/byfl/model.h"
#include "report/call_paths/call_paths.h"
#include "report/footprint/footprint.h"

static struct byfl_part part_of(const struct profile *profile, int32_t function, int32_t caller)
{
    const struct profile_function *of = &profile->functions.items[function];
    return (struct byfl_part){function, caller, of->symbol ?: of->name, .name = of->name};
}

static bool count_ir_functions(struct byfl_model *model)
{
    for (size_t i = 0; i < model->profile->blocks.count; i++) {
        struct byfl_part *part = &model->parts.items[model->profile->blocks.items[i].function];
        struct ir_walk walk = {.tally = &model->content->tally, .block = (int32_t)i};
        while (ir_walk_next(&walk))
            if (!byfl_work_add_ir(&part->work, &walk.instruction, walk.runs))
                return false;
    }
    return true;
}

/* There is a part for each of the profile's functions. */
static bool count_functions(struct byfl_model *model)
{
    const struct breakdown *functions = &model->content->breakdowns[BY_FUNCTION];
    model->has_part_bytes = model->flags & BYFL_UNIQUE_BYTES;
    for (size_t i = 0; i < model->profile->functions.count; i++)
        if (!array_push(&model->parts, part_of(model->profile, (int32_t)i, PROFILE_NONE)))
            return false;
    for (size_t row = 0; row < functions->rows.count; row++) {
        struct byfl_part *part = &model->parts.items[functions->rows.items[row].subject];
        struct counters counters;
        breakdown_counters(functions, row, &counters);
        part->invocations = breakdown_calls(functions, row);
        if (model->has_part_bytes)
            part->unique_bytes = footprint_of_function(model->content, part->function);
        if (!profile_is_ir(model->profile) && !byfl_work_add_machine(&part->work, &counters))
            return false;
    }
    return !profile_is_ir(model->profile) || count_ir_functions(model);
}

struct stack_loader {
    struct byfl_model *model;
    struct intern keys;
    ARRAY(int32_t) parts_of_rows;
    struct process_rows {
        size_t first, count; /* in `parts_of_rows` */
    } * processes;
    bool has_pieces, lacks_code;
};

static int find_part(const struct stack_loader *loader, int32_t process, uint32_t row,
                     int32_t *part, struct error *error)
{
    if (row >= loader->processes[process].count)
        return section_damaged(loader->model->content, "it refers to a missing call path", error);
    *part = loader->parts_of_rows.items[loader->processes[process].first + row];
    return 0;
}

static struct byfl_part part_of_path(const struct profile *profile, const struct call_path_row *row,
                                     int32_t caller)
{
    if (row->instruction != PROFILE_NONE)
        return part_of(profile, profile->instructions.items[row->instruction].function, caller);
    bool is_cut = row->kind == CALL_PATH_OVER_LIMIT;
    return (struct byfl_part){PROFILE_NONE, caller, is_cut ? "*PAST_LIMIT*" : "*UNKNOWN*",
                              .name = is_cut ? "(past the limit)" : "(unknown callers)"};
}

static int take_path(void *context, const void *untyped, struct error *error)
{
    struct stack_loader *loader = context;
    struct byfl_model *model = loader->model;
    const struct call_path_row *row = untyped;
    int32_t caller = PROFILE_NONE;
    if (row->parent != PROFILE_NONE && find_part(loader, row->process, row->parent, &caller, error))
        return -1;
    struct byfl_part part = part_of_path(model->profile, row, caller);
    const int32_t key[] = {part.function, caller, row->kind};
    int32_t number = intern_add(&loader->keys, key, sizeof key);
    if (loader->processes[row->process].count++ == 0)
        loader->processes[row->process].first = loader->parts_of_rows.count;
    if (number < 0 || !array_push(&loader->parts_of_rows, number) ||
        ((size_t)number == model->parts.count && !array_push(&model->parts, part)))
        return error_no_memory(error);
    model->parts.items[number].invocations += row->calls;
    return 0;
}

static int take_piece(void *context, const void *untyped, struct error *error)
{
    struct stack_loader *loader = context;
    struct byfl_model *model = loader->model;
    const struct code_piece_row *row = untyped;
    struct indexed_piece piece = code_index_piece(&model->index, row->instruction, row->length);
    int32_t part = 0;
    loader->has_pieces = true;
    loader->lacks_code |= !piece.is_known;
    if (find_part(loader, row->process, row->owner, &part, error))
        return -1;
    return code_index_add(&model->index, &piece, row->amount, row->taken,
                          &model->parts.items[part].work)
               ? 0
               : error_no_memory(error);
}

static int take_bytes(void *context, const void *untyped, struct error *error)
{
    struct stack_loader *loader = context;
    const struct path_footprint_row *row = untyped;
    int32_t part = 0;
    if (find_part(loader, row->process, row->path, &part, error))
        return -1;
    loader->model->parts.items[part].unique_bytes += row->unique_bytes;
    loader->model->has_part_bytes = true;
    return 0;
}

static int read_paths(struct stack_loader *loader, const struct table *table, finding_visitor *take,
                      struct error *error)
{
    return section_read(loader->model->content, &call_paths_section, table, OF_ALL_PROCESSES, take,
                        loader, error);
}

/* Leaves no parts, and clears the flag, if the paths have no pieces. */
static int count_stacks(struct byfl_model *model, struct error *error)
{
    struct stack_loader loader = {
        model, .processes = calloc(model->profile->processes.count, sizeof *loader.processes)};
    bool failed = (!loader.processes && error_no_memory(error)) ||
                  read_paths(&loader, &call_paths_table, take_path, error) ||
                  read_paths(&loader, &path_pieces_table, take_piece, error) ||
                  read_paths(&loader, &path_footprints_table, take_bytes, error) ||
                  (loader.lacks_code &&
                   section_note(model->content, error,
                                "The profile lacks some of the code that ran, and the call stacks "
                                "count nothing for that."));
    if (loader.has_pieces) {
        code_index_find_unknown(model->profile, model->is_unknown_by_part);
        model->has_part_bytes |= model->is_byfl_mode && model->flags & BYFL_UNIQUE_BYTES;
    } else {
        model->parts.count = 0;
        model->flags &= ~BYFL_CALL_STACK;
    }
    intern_free(&loader.keys);
    array_free(&loader.parts_of_rows);
    free(loader.processes);
    return failed ? -1 : 0;
}

static int compare_parts(const void *left, const void *right, void *context)
{
    const struct byfl_part *parts = context;
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    for (; a != b && a != PROFILE_NONE && b != PROFILE_NONE;
         a = parts[a].caller, b = parts[b].caller) {
        int order = strcmp(parts[a].symbol, parts[b].symbol);
        if (order)
            return order;
    }
    return COMPARE(a != PROFILE_NONE, b != PROFILE_NONE)
               ?: COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

int byfl_load_parts(struct byfl_model *model, struct error *error)
{
    static const struct ir_classic nothing;
    if (model->flags & BYFL_CALL_STACK && count_stacks(model, error))
        return -1;
    if (!(model->flags & BYFL_CALL_STACK) && !count_functions(model))
        return error_no_memory(error);
    ARRAY_EACH (part, &model->parts)
        if (memcmp(&part->work.counts, &nothing, sizeof nothing) != 0 &&
            !array_push(&model->part_order, (int32_t)(part - model->parts.items)))
            return error_no_memory(error);
    if (model->part_order.count)
        qsort_r(model->part_order.items, model->part_order.count, sizeof(int32_t), compare_parts,
                model->parts.items);
    return 0;
}

/* The IR counts also list the intrinsics that stand for arithmetic, which are no calls here. */
static bool add_ir_callee(struct byfl_model *model, const struct ir_callee_row *row)
{
    const struct byfl_kinds *kinds = model->program.work.kinds;
    char *key;
    int size = asprintf(&key, "%c%s", row->is_invoke, row->symbol);
    if (size < 0)
        return false;
    bool is_call = intern_find(&kinds->callee_keys, key, size) >= 0;
    free(key);
    struct byfl_callee callee = {row->symbol[0] ? row->symbol : "*UNNAMED*", row->function,
                                 row->is_instrumented, row->is_invoke, row->count};
    return !is_call || (array_push(&model->callees, callee) &&
                        (!row->is_instrumented ||
                         intern_add(&model->instrumented, row->symbol, size - 1) >= 0));
}

static int compare_callees(const void *left, const void *right)
{
    const struct byfl_callee *a = left, *b = right;
    return COMPARE(b->count, a->count)
               ?: strcmp(a->symbol, b->symbol)
                      ?: COMPARE(a->is_invoke, b->is_invoke) ?: COMPARE(a->function, b->function);
}

int byfl_load_callees(struct byfl_model *model, struct error *error)
{
    const struct breakdown *functions = &model->content->breakdowns[BY_FUNCTION];
    ARRAY_EACH (row, &model->ir.callees)
        if (!add_ir_callee(model, row))
            return error_no_memory(error);
    for (size_t row = 0; !profile_is_ir(model->profile) && row < functions->rows.count; row++) {
        struct byfl_part part =
            part_of(model->profile, functions->rows.items[row].subject, PROFILE_NONE);
        struct byfl_callee callee = {part.symbol, part.function, true, false,
                                     breakdown_calls(functions, row)};
        if (callee.count && !array_push(&model->callees, callee))
            return error_no_memory(error);
    }
    array_sort(&model->callees, compare_callees);
    return 0;
}

uint64_t byfl_inferred_returns(const struct byfl_model *model, const struct byfl_scope *scope)
{
    const struct byfl_kinds *kinds = scope->work.kinds;
    uint64_t returns = 0;
    for (size_t i = 0, size; i < kinds->callees.count; i++) {
        const char *key = intern_key(&kinds->callee_keys, (int32_t)i, &size);
        if (intern_find(&model->instrumented, key + 1, size - 1) < 0)
            returns += kinds->callees.items[i];
    }
    return returns;
}
