#include "supervise/drain/records.h"

#include "supervise/drain/loops.h"
#include "supervise/drain/parts.h"

/* One pass through a block, or through the first of its instructions. */
struct pass {
    const struct form *form;
    const uint64_t *words;
    size_t instruction_count;
    const struct message_cut *cut; /* or NULL */
    const struct loop_view *loop;  /* or NULL */
    uint64_t iteration;
};

/* Adds the accesses of the instructions from `first` up to `end`. */
static void add_accesses(struct record_reader *reader, const struct pass *pass, size_t first,
                         size_t end, const struct message_cut *cut)
{
    const struct form *form = pass->form;
    struct record_view record = {&reader->forms, pass->words, reader->state_bytes, cut};
    struct draft *draft = draft_with_room(reader->forms.pipeline);
    for (size_t i = 0; i < form->part_count; i++) {
        const struct form_part *part = &reader->forms.parts.items[form->first_part + i];
        uint32_t time = draft->time + part->part.instruction - first + 1;
        if (part->part.instruction < first || part->part.instruction >= end)
            continue;
        if (part->part.form == PART_REPEATED) {
            parts_repeat(&record, part, form->part_count - i);
            return;
        }
        if (pass->loop)
            draft_add_access(draft, loop_address(pass->loop, i, pass->iteration), part->part.shape,
                             part->site, time);
        else
            part_expand(&record, part, draft, time);
    }
}

static size_t end_of_function(const struct pipeline *pipeline, const uint32_t *members,
                              size_t first, size_t count)
{
    const struct trace_instruction *all = pipeline_code(pipeline)->instructions;
    size_t end = first + 1;
    while (end < count && all[members[end]].function == all[members[first]].function)
        end++;
    return end;
}

/* Gives each function in the pass a step of its own. */
static void add_pass(struct record_reader *reader, const struct pass *pass)
{
    struct pipeline *pipeline = reader->forms.pipeline;
    const struct form *form = pass->form;
    const uint32_t *members = reader->forms.instructions.items + form->first_instruction;
    size_t count = pass->instruction_count;
    bool is_whole = count == form->instruction_count && form->block != TRACE_NONE;
    for (size_t first = 0, end; first < count; first = end) {
        end = is_whole ? count : end_of_function(pipeline, members, first, count);
        uint32_t block =
            is_whole ? form->block : pipeline_block(pipeline, members + first, end - first);
        if (block == TRACE_NONE || !pipeline_is_in_scope(pipeline, members[first]))
            continue;
        add_accesses(reader, pass, first, end, NULL);
        struct draft *draft = pipeline_draft(pipeline);
        draft->time += end - first;
        draft->steps[draft->step_count++] = (struct trace_step){block, draft->time};
    }
    if (pass->cut && pass->cut->has_begun && !pass->loop &&
        pipeline_is_in_scope(pipeline, members[count]))
        add_accesses(reader, pass, count, count + 1, pass->cut);
}

/* `last` is the pass after the whole iterations, and may be empty. */
static void add_loop(struct record_reader *reader, struct pass last)
{
    const struct form *form = last.form;
    struct loop_view loop;
    struct pass whole = {form, last.words, form->instruction_count, NULL, &loop, 0};
    loop_view_init(&loop, &reader->forms, form, last.words);
    last.loop = &loop;
    last.iteration = loop.iterations;
    if (form->block != TRACE_NONE)
        loop_add(&loop);
    for (; form->block == TRACE_NONE && whole.iteration < last.iteration; whole.iteration++)
        add_pass(reader, &whole);
    if (last.instruction_count)
        add_pass(reader, &last);
}

/* The pipeline finds the very start of the slice in the record that holds it. */
bool records_reach_slice(struct record_reader *reader, uint64_t instructions, bool is_shown)
{
    if (reader->skipped + instructions <= reader->skip) {
        reader->skipped += instructions;
        return false;
    }
    pipeline_skip(reader->forms.pipeline,
                  is_shown || reader->skipped > reader->skip ? reader->skipped : reader->skip);
    reader->is_before_slice = false;
    return true;
}

static uint64_t instructions_in(const struct pass *pass)
{
    return pass->instruction_count +
           loop_iterations(pass->form, pass->words) * pass->form->instruction_count;
}

static void take_pass(struct record_reader *reader, const struct pass *pass)
{
    const struct form *form = pass->form;
    bool is_shown = reader->is_counting && form->is_in_scope;
    if (reader->is_before_slice && !records_reach_slice(reader, instructions_in(pass), is_shown))
        is_shown = false;
    if (is_shown && form->is_loop)
        add_loop(reader, *pass);
    else if (is_shown)
        add_pass(reader, pass);
    if (form->transfer.word && !pass->cut) {
        struct draft *draft = draft_with_room(reader->forms.pipeline);
        draft->transfers[draft->transfer_count++] =
            transfer_in(&form->transfer, pass->words, draft->time);
    }
}

/* A record that was cut has the words of one more iteration. */
static const struct form *form_of(const struct forms *forms, const uint64_t *at,
                                  const uint64_t *end, bool is_cut, size_t *length)
{
    uint64_t header = *at;
    if (RECORD_NUMBER(header) >= forms->all.count)
        return NULL;
    const struct form *form = &forms->all.items[RECORD_NUMBER(header)];
    *length = RECORD_WORDS(header) - (is_cut ? 0 : form->listed_words);
    if (form->header != header || *length > (size_t)(end - at))
        return NULL;
    uint64_t listed = form->listed_words ? at[LOOP_LAST_COUNT] - at[LOOP_FIRST_COUNT] : 0;
    if (listed > end - at - *length)
        return NULL;
    *length += listed;
    return form;
}

size_t records_length(const struct record_reader *reader, const uint64_t *at, const uint64_t *end)
{
    size_t length;
    return form_of(&reader->forms, at, end, false, &length) ? length : 0;
}

int records_read(struct record_reader *reader, const uint64_t *at, const uint64_t *end,
                 struct error *error)
{
    const struct forms *forms = &reader->forms;
    while (at < end) {
        size_t length;
        const struct form *form = form_of(forms, at, end, false, &length);
        if (!form)
            return shared_file_is_damaged(error);
        if (forms->quick[RECORD_NUMBER(form->header)].header == NOT_USUAL || !reader->is_counting ||
            reader->is_before_slice) {
            struct pass pass = {form, at,   form->is_loop ? 0 : form->instruction_count,
                                NULL, NULL, 0};
            take_pass(reader, &pass);
            at += length;
        } else {
            at = reader->read_usual(forms, at, end, draft_with_room(forms->pipeline));
        }
    }
    return at == end ? 0 : shared_file_is_damaged(error);
}

int records_read_cut(struct record_reader *reader, const void *body, size_t size,
                     struct error *error)
{
    const struct message_cut *cut = body;
    const uint64_t *words = (const uint64_t *)(cut + 1);
    size_t length;
    const struct form *form =
        size > sizeof *cut ? form_of(&reader->forms, words,
                                     words + (size - sizeof *cut) / sizeof *words, true, &length)
                           : NULL;
    if (!form)
        return shared_file_is_damaged(error);
    const struct trace_instruction *all = pipeline_code(reader->forms.pipeline)->instructions;
    const uint32_t *members = reader->forms.instructions.items + form->first_instruction;
    struct pass pass = {.form = form, .words = words, .cut = cut};
    while (pass.instruction_count + 1 < form->instruction_count &&
           all[members[pass.instruction_count]].address - all[members[0]].address < cut->code_bytes)
        pass.instruction_count++;
    take_pass(reader, &pass);
    return 0;
}
