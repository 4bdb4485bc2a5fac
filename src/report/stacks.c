#include "report/stacks.h"

#include <string.h>

#include "profile/stack_table.h"
#include "report/printable.h"

enum { NAME_WIDTH = 60 };

const struct view_column shown_frame_fields[] = {
    {"function", NULL, SHOW_NAME, NULL}, {"file", NULL, SHOW_PATH, NULL},
    {"line", NULL, SHOW_ID, NULL},       {"module", NULL, SHOW_MODULE, NULL},
    {"inlined", NULL, SHOW_FLAG, NULL},  {0},
};

bool shown_frames_add(shown_frames *frames, const struct content *content, int32_t instruction)
{
    const struct profile *profile = content->profile;
    const struct profile_instruction *at = &profile->instructions.items[instruction];
    const struct profile_function *function = &profile->functions.items[at->function];
    const char *module = profile->modules.items[function->module].path;
    for (int32_t next = at->location; next != PROFILE_NONE;) {
        const struct profile_location *location = &profile->locations.items[next];
        struct shown_frame frame = {location->inlined ? location->inlined : function->name, module,
                                    profile->files.items[location->file].path, location->line,
                                    location->inlined != NULL};
        if (!array_push(frames, frame))
            return false;
        if (!frame.is_inlined)
            return true;
        next = location->caller;
    }
    return array_push(frames, (struct shown_frame){.function = function->name, .module = module});
}

struct loader {
    struct stacks *stacks;
    const struct content *content;
};

static int take_frame(void *context, const void *untyped, struct error *error)
{
    const struct loader *loader = context;
    const struct stack_frame_row *row = untyped;
    struct stacks *stacks = loader->stacks;
    if (row->stack == stacks->stacks.count &&
        !array_push(&stacks->stacks,
                    (struct shown_stack){stacks->frames.count, 0, row->is_partial}))
        return error_no_memory(error);
    if ((size_t)row->stack + 1 != stacks->stacks.count)
        return section_damaged(loader->content, "its call stacks are out of order", error);
    if (row->instruction != PROFILE_NONE &&
        !shown_frames_add(&stacks->frames, loader->content, row->instruction))
        return error_no_memory(error);
    struct shown_stack *stack = &stacks->stacks.items[row->stack];
    stack->count = stacks->frames.count - stack->first;
    return 0;
}

int stacks_load(struct stacks *stacks, const struct content *content, const struct section *section,
                const struct table *table, struct error *error)
{
    struct loader loader = {stacks, content};
    return section_read(content, section, table, OF_SERIES_PROCESS, take_frame, &loader, error);
}

void stacks_free(struct stacks *stacks)
{
    array_free(&stacks->stacks);
    array_free(&stacks->frames);
}

void row_frames(struct row *row, const struct shown_frame *frames, size_t count)
{
    size_t list = row_begin_list(row);
    for (size_t i = 0; i < count; i++) {
        row_text(row, frames[i].function);
        row_text(row, frames[i].file);
        row_id(row, frames[i].line ? frames[i].line : -1);
        row_text(row, frames[i].module);
        row_count(row, frames[i].is_inlined);
    }
    row_end_list(row, list);
}

void row_stack(struct row *row, const struct stacks *stacks, int64_t number)
{
    const struct shown_stack *stack = number < 0 ? NULL : &stacks->stacks.items[number];
    if (stack && stack->count)
        row_frames(row, &stacks->frames.items[stack->first], stack->count);
    else
        row_frames(row, NULL, 0);
}

static bool put_frame(const struct shown_frame *frame, bool has_full_names, FILE *out)
{
    char *name = printable(frame->function);
    if (!name)
        return false;
    if (!has_full_names)
        shorten_name(name, NAME_WIDTH);
    fprintf(out, "    %s%s  ", name, frame->is_inlined ? " (inlined)" : "");
    free(name);
    const char *path = frame->file ? frame->file : frame->module;
    printable_put(has_full_names ? path : basename(path), out);
    if (frame->file && frame->line)
        fprintf(out, ":%d", frame->line);
    fputc('\n', out);
    return true;
}

bool stacks_put_text(const struct stacks *stacks, const struct content *content, size_t number,
                     size_t most, FILE *out)
{
    const struct shown_stack *stack = &stacks->stacks.items[number];
    for (size_t i = 0; i < stack->count && i < most; i++)
        if (!put_frame(&stacks->frames.items[stack->first + i], content->options->full_names, out))
            return false;
    if (stack->count > most)
        fprintf(out, "    ... and %zu more\n", stack->count - most);
    else if (stack->is_partial)
        fputs("    (outer callers unknown)\n", out);
    return true;
}
