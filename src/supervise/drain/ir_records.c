#include "supervise/drain/ir_records.h"

#include "ir/abi.h"
#include "stream/allocators.h"
#include "supervise/drain/ir_parts.h"

enum { HEADER_BYTES = sizeof(uint32_t), MOST_LANES = 256 };
enum { FRAME_ARRIVES = FRAME_ENTERS | FRAME_RESUMES, FRAME_DEPARTS = FRAME_CALLS | FRAME_LEAVES };

static uint32_t header_at(const uint8_t *record)
{
    uint32_t header;
    memcpy(&header, record, sizeof header);
    return header;
}

static inline bool arrive(struct ir_thread *thread, const struct ir_form *form,
                          const uint8_t *record, struct draft *draft)
{
    return !(form->frame_roles & FRAME_ARRIVES) ||
           ir_frames_arrive(&thread->frames, form, ir_word_at(record, form->frame_offset), draft);
}

static inline void depart(struct ir_thread *thread, const struct ir_form *form, struct draft *draft)
{
    if (form->frame_roles & FRAME_DEPARTS)
        ir_frames_depart(&thread->frames, form, draft);
}

/* Takes records of usual blocks until the draft is full. Returns where it stopped, or NULL if
 * memory ran out. A loop's header is no block's number. */
static const uint8_t *read_usual(const struct ir_forms *forms, struct ir_thread *thread,
                                 const uint8_t *at, const uint8_t *end)
{
    struct draft *shared = draft_with_room(forms->pipeline);
    const struct draft draft = *shared;
    const struct ir_form *all = forms->all.items;
    const struct ir_part *parts = forms->parts.items;
    const size_t form_count = forms->all.count;
    const bool has_accesses = forms->needs & NEEDS_ACCESSES;
    uint32_t time = draft.time, accesses = draft.access_count, steps = draft.step_count;
    while (at < end && accesses < DRAFT_FULL && steps < DRAFT_FULL) {
        uint32_t header = header_at(at);
        if (header >= form_count || !all[header].is_usual || !all[header].is_in_scope)
            break;
        const struct ir_form *form = &all[header];
        if (form->frame_roles && shared->transfer_count >= DRAFT_FULL)
            break;
        if (!arrive(thread, form, at, shared))
            return NULL;
        for (uint32_t i = 0; has_accesses && i < form->part_count; i++, accesses++) {
            const struct ir_part *part = &parts[form->first_part + i];
            draft.addresses[accesses] = ir_word_at(at, part->offset) + part->displacement;
            draft.shapes[accesses] = part->shape;
            draft.sites[accesses] = part->site;
            draft.times[accesses] = time + part->time;
        }
        shared->time = time += form->instruction_count;
        draft.steps[steps++] = (struct trace_step){form->block, time};
        depart(thread, form, shared);
        at += form->record_bytes;
    }
    shared->access_count = accesses;
    shared->step_count = steps;
    return at;
}

/* A loop's record, seen as its first iteration's. */
struct loop {
    const uint8_t *first, *steps;
    uint64_t done, iterations;
};

static uint64_t word_in_iteration(const struct loop *loop, size_t offset, uint64_t iteration)
{
    return ir_word_at(loop->first, offset) + iteration * ir_word_at(loop->steps, offset);
}

static bool add_loop_slowly(const struct ir_forms *forms, const struct ir_form *form,
                            const struct loop *loop)
{
    uint8_t record[SONDE_IR_MAX_RECORD_BYTES];
    for (uint64_t i = loop->done; i < loop->iterations; i++) {
        for (size_t offset = HEADER_BYTES; offset < form->record_bytes; offset += sizeof i)
            memcpy(record + offset, &(uint64_t){word_in_iteration(loop, offset, i)}, sizeof i);
        draft_with_room(forms->pipeline);
        if (!ir_parts_add(forms, form, record))
            return false;
    }
    return true;
}

static bool add_loop(const struct ir_forms *forms, const struct ir_form *form,
                     const struct loop *loop)
{
    struct trace_lane lanes[MOST_LANES];
    uint32_t count = forms->needs & NEEDS_ACCESSES ? form->part_count : 0;
    if (!form->is_usual || count > MOST_LANES)
        return add_loop_slowly(forms, form, loop);
    for (uint32_t i = 0; i < count; i++) {
        const struct ir_part *part = &forms->parts.items[form->first_part + i];
        lanes[i] = (struct trace_lane){
            word_in_iteration(loop, part->offset, loop->done) + part->displacement,
            (int64_t)ir_word_at(loop->steps, part->offset), part->shape, part->site, part->time};
    }
    pipeline_loop(forms->pipeline, form->block, loop->iterations - loop->done, lanes, count, NULL);
    return true;
}

/* Whether so many instructions of the form belong in the stream. */
static bool is_shown(struct ir_reader *reader, const struct ir_form *form, uint64_t instructions)
{
    struct record_reader *common = reader->common;
    bool is_wanted = common->is_counting && form->is_in_scope;
    if (reader->awaits_region) {
        common->skipped += instructions;
        return false;
    }
    return (!common->is_before_slice || records_reach_slice(common, instructions, is_wanted)) &&
           is_wanted;
}

/* Takes any one record, and returns its end; or NULL. */
static const uint8_t *read_record(struct ir_reader *reader, struct ir_thread *thread,
                                  const uint8_t *at, struct error *error)
{
    struct ir_forms *forms = &reader->forms;
    bool is_loop = header_at(at) & SONDE_IR_LOOP;
    const struct ir_form *form = ir_forms_get(forms, header_at(at) & ~SONDE_IR_LOOP, error);
    if (!form)
        return NULL;
    struct loop loop = {at, at, 0, 1};
    if (is_loop) {
        loop = (struct loop){at + sizeof(uint64_t),
                             at + sizeof(uint64_t) + form->record_bytes - HEADER_BYTES,
                             thread->iterations_read, ir_word_at(at, HEADER_BYTES)};
        thread->iterations_read = 0;
    }
    if (!arrive(thread, form, loop.first, draft_with_room(forms->pipeline))) {
        (void)error_no_memory(error);
        return NULL;
    }
    if (loop.done < loop.iterations &&
        is_shown(reader, form, (loop.iterations - loop.done) * form->instruction_count) &&
        !(is_loop ? add_loop(forms, form, &loop) : ir_parts_add(forms, form, at))) {
        (void)shared_file_is_damaged(error);
        return NULL;
    }
    depart(thread, form, pipeline_draft(forms->pipeline));
    return loop.steps + form->record_bytes;
}

int ir_records_read(struct ir_reader *reader, struct ir_thread *thread, const uint8_t *at,
                    const uint8_t *end, struct error *error)
{
    const struct record_reader *common = reader->common;
    while (at < end) {
        if (common->is_counting && !common->is_before_slice &&
            !(at = read_usual(&reader->forms, thread, at, end)))
            return error_no_memory(error);
        if (at < end && !(at = read_record(reader, thread, at, error)))
            return -1;
    }
    return at == end ? 0 : shared_file_is_damaged(error);
}

static const char *allocator_name(const char *symbol)
{
    for (size_t i = 0; i < allocator_count; i++)
        if (strcmp(allocators[i].symbol, symbol) == 0)
            return allocators[i].name;
    return symbol;
}

/* False if the call did nothing. realloc to no bytes may release. */
static bool read_outcome(enum ir_object_kind kind, const struct message_ir_object *told,
                         struct trace_notice *notice)
{
    static const enum notice_kind kinds[] = {[IR_OBJECT_ALLOCATE] = NOTICE_ALLOCATE,
                                             [IR_OBJECT_RELEASE] = NOTICE_RELEASE,
                                             [IR_OBJECT_RESIZE] = NOTICE_RESIZE,
                                             [IR_OBJECT_MAP] = NOTICE_MAP,
                                             [IR_OBJECT_UNMAP] = NOTICE_UNMAP};
    *notice = (struct trace_notice){told->address, kind == IR_OBJECT_RELEASE ? 0 : told->bytes,
                                    .kind = kinds[kind]};
    if (kind == IR_OBJECT_RESIZE && !told->old)
        notice->kind = NOTICE_ALLOCATE;
    else if (kind == IR_OBJECT_RESIZE && !told->address && !told->bytes)
        *notice = (struct trace_notice){told->old, .kind = NOTICE_RELEASE};
    else if (kind == IR_OBJECT_RESIZE)
        notice->other = told->old;
    return notice->address && notice->address != UINT64_MAX;
}

int ir_records_take_object(struct ir_reader *reader, const struct message_ir_object *told,
                           struct error *error)
{
    struct ir_forms *forms = &reader->forms;
    const struct ir_stream_unit *home =
        told->unit < forms->units.count ? &forms->units.items[told->unit] : NULL;
    if (!home || told->object >= unit_count(home->unit, IR_UNIT_OBJECTS))
        return shared_file_is_damaged(error);
    const struct ir_unit_object *object =
        UNIT_TABLE(home->unit, IR_UNIT_OBJECTS, struct ir_unit_object) + told->object;
    struct trace_notice notice;
    if (object->kind < IR_OBJECT_ALLOCATE || !read_outcome(object->kind, told, &notice))
        return 0;
    const struct ir_form *form = ir_forms_get(forms, home->first_block + object->block, error);
    if (!form)
        return -1;
    struct draft *draft = draft_with_room(forms->pipeline);
    notice.time = draft->time;
    notice.instruction = forms->members.items[form->first_member + object->instruction];
    notice.text = allocator_name(unit_text(home->unit, object->origin));
    draft->notices[draft->notice_count++] = notice;
    return 0;
}
