#include "supervise/drain/forms.h"

#include <string.h>

#include "isa/x86_shape.h"

/* A message that is known to hold all that it claims. */
struct definition {
    const struct message_block *block;
    const struct part *parts;
    const struct term *terms;
    const uint8_t *code;
    uint32_t unit_works[FORM_MAX_INSTRUCTIONS];
};

void forms_free(struct forms *forms)
{
    array_free(&forms->all);
    free(forms->quick);
    array_free(&forms->groups);
    array_free(&forms->instructions);
    array_free(&forms->parts);
    array_free(&forms->terms);
    array_free(&forms->unit_works);
}

struct trace_work forms_work_of(const struct facts *facts, uint64_t executions, uint64_t units)
{
    return (struct trace_work){facts_count(facts, executions, units, 0, COUNTER_FLOPS),
                               facts_count(facts, executions, units, 0, COUNTER_LOADS),
                               facts_count(facts, executions, units, 0, COUNTER_STORES),
                               facts_count(facts, executions, units, 0, COUNTER_BYTES_LOADED),
                               facts_count(facts, executions, units, 0, COUNTER_BYTES_STORED)};
}

/* Unit work number 0 is none. */
static bool weigh(struct forms *forms, const struct trace_instruction *instruction,
                  struct trace_work *work, uint32_t *unit_work)
{
    struct facts facts;
    if (!(forms->needs & NEEDS_WORK) ||
        !facts_decode(instruction->bytes, instruction->length, &facts))
        return true;
    struct trace_work unit = forms_work_of(&facts, 0, 1);
    *work = forms_work_of(&facts, 1, 0);
    if (!unit.flops && !unit.bytes_loaded && !unit.bytes_stored)
        return true;
    *unit_work = forms->unit_works.count;
    return array_push(&forms->unit_works, unit);
}

static int add_instructions(struct forms *forms, struct form *form, struct definition *definition,
                            struct error *error)
{
    const struct message_block *block = definition->block;
    for (size_t at = 0; at < block->code_bytes; form->instruction_count++) {
        struct trace_instruction instruction = {
            .address = block->address + at,
            .place = {block->place.module, block->place.offset + at},
            .has_bytes = true};
        struct trace_work work = {0};
        enum isa_flow flow;
        if (form->instruction_count == FORM_MAX_INSTRUCTIONS ||
            !x86_outline(definition->code + at, block->code_bytes - at, &instruction.length, &flow))
            return shared_file_is_damaged(error);
        instruction.flow = flow;
        memcpy(instruction.bytes, definition->code + at, instruction.length);
        at += instruction.length;
        if (!weigh(forms, &instruction, &work, &definition->unit_works[form->instruction_count]))
            return error_no_memory(error);
        uint32_t number = pipeline_instruction(forms->pipeline, &instruction, &work);
        if (number == TRACE_NONE || !array_push(&forms->instructions, number))
            return error_no_memory(error);
        form->is_in_scope |= pipeline_is_in_scope(forms->pipeline, number);
    }
    return form->instruction_count ? 0 : shared_file_is_damaged(error);
}

static bool is_sound(const struct part *part, const struct form *form)
{
    size_t words = RECORD_WORDS(form->header), detail_words = 1;
    if (part->form == PART_REPEATED)
        detail_words = 3;
    else if (part->form == PART_GATHER)
        detail_words += (size_t)part->lanes * part->index_bytes / sizeof(uint64_t);
    return part->instruction < form->instruction_count && part->form <= PART_LANES &&
           (!form->is_loop || (part->form == PART_PLAIN && !part->segment && !part->is_32_bit)) &&
           part->word < words && part->segment < words && part->detail + detail_words <= words &&
           (part->form == PART_LANES || shape_size(part->shape)) &&
           (part->lanes || (part->form != PART_MASKED && part->form != PART_PACKED));
}

static int add_parts(struct forms *forms, const struct form *form,
                     const struct definition *definition, struct error *error)
{
    for (size_t i = 0; i < form->part_count; i++) {
        struct form_part added = {.part = definition->parts[i], .site = TRACE_NONE};
        if (!is_sound(&added.part, form))
            return shared_file_is_damaged(error);
        uint32_t instruction =
            forms->instructions.items[form->first_instruction + added.part.instruction];
        added.unit_work = definition->unit_works[added.part.instruction];
        if (added.part.form != PART_LANES &&
            (added.site = pipeline_site(forms->pipeline, instruction,
                                        added.part.shape & SHAPE_STORE)) == TRACE_NONE)
            return error_no_memory(error);
        if (!array_push(&forms->parts, added))
            return error_no_memory(error);
    }
    for (const struct term *term = definition->terms; term < definition->terms + form->term_count;
         term++) {
        if (term->part >= form->part_count || term->word >= RECORD_WORDS(form->header))
            return shared_file_is_damaged(error);
        if (!array_push(&forms->terms, *term))
            return error_no_memory(error);
    }
    return 0;
}

static struct form_transfer transfer_of(const struct forms *forms, uint32_t last,
                                        const struct message_block *block)
{
    enum isa_flow flow = pipeline_code(forms->pipeline)->instructions[last].flow;
    return (struct form_transfer){.instruction = last,
                                  .displacement = (int32_t)block->sp_displacement,
                                  .word = forms->needs & NEEDS_TRANSFERS ? block->sp_word : 0,
                                  .kind = flow == FLOW_RETURN          ? TRANSFER_RETURN
                                          : flow == FLOW_INDIRECT_JUMP ? TRANSFER_JUMP
                                                                       : TRANSFER_CALL};
}

static bool add_block(struct forms *forms, struct form *form, const struct message_block *block)
{
    const uint32_t *members = forms->instructions.items + form->first_instruction;
    const struct trace_instruction *all = pipeline_code(forms->pipeline)->instructions;
    form->transfer = transfer_of(forms, members[form->instruction_count - 1], block);
    form->block = TRACE_NONE;
    for (size_t i = 1; i < form->instruction_count; i++)
        if (all[members[i]].function != all[members[0]].function)
            return true;
    form->block = pipeline_block(forms->pipeline, members, form->instruction_count);
    return form->block != TRACE_NONE;
}

static bool is_plain(const struct form *form, const struct form_part *parts)
{
    for (size_t i = 0; i < form->part_count; i++)
        if (parts[i].part.form != PART_PLAIN || parts[i].part.segment || parts[i].part.is_32_bit)
            return false;
    return form->is_in_scope && form->block != TRACE_NONE;
}

static bool make_room_for_quick_form(struct forms *forms)
{
    if (forms->all.count < forms->quick_capacity)
        return true;
    size_t capacity = 2 * forms->quick_capacity + 256;
    struct quick_form *grown = aligned_alloc(_Alignof(struct quick_form), capacity * sizeof *grown);
    if (!grown)
        return false;
    if (forms->quick)
        memcpy(grown, forms->quick, forms->quick_capacity * sizeof *grown);
    free(forms->quick);
    forms->quick = grown;
    forms->quick_capacity = capacity;
    return true;
}

/* A loop's addresses are found otherwise, so all its groups but the last are full. */
static size_t fill_group(struct access_group *group, const struct form *form,
                         const struct form_part *parts, size_t count)
{
    uint8_t least = UINT8_MAX, most = 0;
    for (; group->count < count && group->count < GROUP_ACCESSES; group->count++) {
        uint8_t word = form->is_loop ? 0 : parts[group->count].part.word;
        least = word < least ? word : least;
        most = word > most ? word : most;
        if (most - least >= GROUP_ACCESSES)
            break;
        group->first_word = least;
    }
    for (size_t i = 0; i < group->count; i++) {
        const struct part *part = &parts[i].part;
        /* Word 0 is the header, which is known, so a fixed address needs no case of its own. */
        group->displacements[i] = part->displacement - (part->word ? 0 : form->header);
        group->shapes[i] = part->shape;
        group->sites[i] = parts[i].site;
        group->times[i] = part->instruction + 1;
        group->halves[2 * i] = 2 * (part->word - group->first_word);
        group->halves[2 * i + 1] = group->halves[2 * i] + 1;
    }
    return group->count;
}

static bool add_quick_form(struct forms *forms, const struct form *form)
{
    if (!make_room_for_quick_form(forms))
        return false;
    struct quick_form *quick = &forms->quick[forms->all.count];
    const struct form_part *parts = form->part_count ? forms->parts.items + form->first_part : NULL;
    *quick = (struct quick_form){.header = NOT_USUAL};
    if (!is_plain(form, parts))
        return true;
    *quick = (struct quick_form){.header = form->is_loop ? NOT_USUAL : form->header,
                                 .block = form->block,
                                 .instruction_count = form->instruction_count,
                                 .other_groups = forms->groups.count,
                                 .transfer = form->transfer};
    for (size_t done = 0; done < form->part_count;) {
        struct access_group *group = done ? array_extend(&forms->groups, 1) : &quick->first;
        if (!group)
            return false;
        quick->other_group_count += done != 0;
        done += fill_group(group, form, parts + done, form->part_count - done);
    }
    return true;
}

static bool read_definition(const struct message_block *block, size_t size,
                            struct definition *definition)
{
    if (size < sizeof *block || block->part_count > BLOCK_MAX_PARTS ||
        block->sp_word >= block->word_count ||
        (block->is_loop && (block->part_count > LOOP_MAX_LANES ||
                            block->word_count - block->listed_words <= LOOP_LAST_COUNT)) ||
        (block->listed_words && !block->is_loop) ||
        size - sizeof *block < block->part_count * sizeof(struct part) +
                                   block->term_count * sizeof(struct term) + block->code_bytes)
        return false;
    definition->block = block;
    definition->parts = (const struct part *)(block + 1);
    definition->terms = (const struct term *)(definition->parts + block->part_count);
    definition->code = (const uint8_t *)(definition->terms + block->term_count);
    return true;
}

int forms_define(struct forms *forms, const void *body, size_t size, struct error *error)
{
    struct definition definition = {0};
    if (!read_definition(body, size, &definition) || forms->all.count == RECORD_MAX_BLOCKS)
        return shared_file_is_damaged(error);
    const struct message_block *block = definition.block;
    struct form form = {.header = RECORD_HEADER(forms->all.count, block->word_count),
                        .first_instruction = forms->instructions.count,
                        .first_part = forms->parts.count,
                        .first_term = forms->terms.count,
                        .part_count = block->part_count,
                        .term_count = block->term_count,
                        .listed_words = block->listed_words,
                        .is_loop = block->is_loop};
    if (!forms->unit_works.count && !array_extend(&forms->unit_works, 1))
        return error_no_memory(error);
    if (add_instructions(forms, &form, &definition, error) ||
        add_parts(forms, &form, &definition, error))
        return -1;
    return add_block(forms, &form, block) && add_quick_form(forms, &form) &&
                   array_push(&forms->all, form)
               ? 0
               : error_no_memory(error);
}
