/* A block is described to the pipeline when its first record comes, since most never run.
 *
 * IR has no addresses, but analyses of code pages and phases want some. So each instruction is
 * given four bytes, unit after unit, in a range where no data can be. */
#include "supervise/drain/ir_forms.h"

#include "ir/abi.h"
#include "isa/facts.h"
#include "supervise/drain/forms.h"
#include "symbols/units.h"

#define CODE_ORIGIN (UINT64_C(1) << 62)
enum { INSTRUCTION_BYTES = 4, MOST_USUAL_PARTS = 256 };

void ir_forms_free(struct ir_forms *forms)
{
    ARRAY_EACH (remarks, &forms->remarks)
        free(*remarks);
    array_free(&forms->remarks);
    array_free(&forms->units);
    array_free(&forms->all);
    array_free(&forms->parts);
    array_free(&forms->members);
    array_free(&forms->unit_works);
}

struct search {
    uint64_t address;
    const struct unit *found;
};

static int find_unit(void *context, struct symbols *symbols, const char *path)
{
    struct search *search = context;
    (void)path;
    if (symbols_units(symbols))
        search->found = units_find(symbols_units(symbols), search->address);
    return 0;
}

int ir_forms_add_unit(struct ir_forms *forms, struct place description, struct error *error)
{
    struct search search = {description.offset, NULL};
    if (resolver_with_symbols(forms->resolver, description.module, find_unit, &search, error))
        return -1;
    const struct unit *unit = search.found;
    if (!unit)
        return error_set(error, "a part of its code could not be shown to Sonde");
    struct ir_stream_unit added = {unit, description.module, CODE_ORIGIN + forms->code_bytes,
                                   forms->all.count};
    for (uint32_t i = 0; i < unit_count(unit, IR_UNIT_BLOCKS); i++)
        if (!array_push(&forms->all,
                        (struct ir_form){.unit = forms->units.count, .object = IR_UNIT_NONE}))
            return error_no_memory(error);
    const struct ir_unit_object *objects = UNIT_TABLE(unit, IR_UNIT_OBJECTS, struct ir_unit_object);
    for (uint32_t i = 0; i < unit_count(unit, IR_UNIT_OBJECTS); i++)
        if (objects[i].kind >= IR_OBJECT_ALLOCATE)
            forms->all.items[added.first_block + objects[i].block].object = i;
    forms->code_bytes +=
        (uint64_t)unit_count(unit, IR_UNIT_INSTRUCTION_LOCATIONS) * INSTRUCTION_BYTES;
    return array_push(&forms->units, added) ? 0 : error_no_memory(error);
}

/* A block that is being described. */
struct definition {
    struct ir_forms *forms;
    struct ir_form *form;
    const struct ir_stream_unit *home;
    const struct unit *unit;
    const struct ir_unit_block *block;
    const struct ir_unit_site *site, *sites_end; /* those still to come */
};

static uint64_t address_of(const struct definition *definition, uint32_t instruction)
{
    return definition->home->code_address + (uint64_t)instruction * INSTRUCTION_BYTES;
}

static void remark_on_object(const struct unit *unit, uint32_t number,
                             struct trace_remarks *remarks)
{
    const struct ir_unit_object *object =
        &UNIT_TABLE(unit, IR_UNIT_OBJECTS, struct ir_unit_object)[number];
    remarks->variable = unit_text_or_null(unit, object->name);
    if (object->kind == IR_OBJECT_STACK) {
        remarks->file = unit_text_or_null(unit, object->file);
        remarks->line = object->line;
    }
}

static void remark_on_access(const struct unit *unit, const struct ir_unit_site *site,
                             struct trace_remarks *remarks)
{
    remarks->text = unit_text_or_null(unit, site->text);
    remarks->sides[(site->flags & IR_SITE_IS_STORE) != 0] = (struct trace_side){
        unit_text_or_null(unit, site->symbol), site->flags & IR_SITE_IS_CONSTANT};
}

static bool says_nothing(const struct trace_remarks *remarks)
{
    for (size_t i = 0; i < LENGTH_OF(remarks->sides); i++)
        if (remarks->sides[i].global || remarks->sides[i].is_constant_address)
            return false;
    return !remarks->text && !remarks->variable;
}

static bool add_remarks(struct definition *definition, uint32_t index,
                        struct trace_instruction *instruction)
{
    const struct unit *unit = definition->unit;
    struct trace_remarks remarks = {0};
    uint32_t object =
        index + 1 == definition->block->instruction_count ? definition->form->object : IR_UNIT_NONE;
    for (const struct ir_unit_site *site = definition->site;
         site < definition->sites_end && site->instruction == index; site++) {
        object = site->object == IR_UNIT_NONE ? object : site->object;
        if (site->form < IR_SITE_ALLOCA)
            remark_on_access(unit, site, &remarks);
    }
    if (object != IR_UNIT_NONE)
        remark_on_object(unit, object, &remarks);
    if (says_nothing(&remarks))
        return true;
    struct trace_remarks *kept = malloc(sizeof *kept);
    if (!kept || !array_push(&definition->forms->remarks, kept)) {
        free(kept);
        return false;
    }
    *kept = remarks;
    instruction->remarks = kept;
    return true;
}

static uint32_t shape_of(const struct ir_unit_site *site)
{
    return (site->flags & IR_SITE_IS_STORE ? SHAPE_STORE : 0) |
           (site->flags & IR_SITE_IS_NON_TEMPORAL ? SHAPE_NON_TEMPORAL : 0) |
           (site->flags & IR_SITE_IS_STACK ? SHAPE_STACK : 0) |
           (site->form == IR_SITE_GATHER ? SHAPE_LANE : 0);
}

static bool add_part(struct definition *definition, uint32_t instruction, const struct facts *facts)
{
    struct ir_forms *forms = definition->forms;
    const struct ir_unit_site *site = definition->site++;
    struct ir_part part = {
        site->displacement,         shape_of(site),         TRACE_NONE, site->instruction + 1,
        ir_word_offset(site->word), forms->unit_works.count};
    bool is_plain =
        (site->form == IR_SITE_PLAIN || (site->form == IR_SITE_RANGE && !site->detail)) &&
        site->word && site->bytes && site->bytes <= SHAPE_SIZE;
    part.shape |= is_plain ? site->bytes : 0;
    definition->form->is_usual &= is_plain;
    if (site->form < IR_SITE_ALLOCA &&
        (part.site = pipeline_site(forms->pipeline, instruction, part.shape & SHAPE_STORE)) ==
            TRACE_NONE)
        return false;
    return (site->form != IR_SITE_UNITS ||
            array_push(&forms->unit_works, forms_work_of(facts, 0, 1))) &&
           array_push(&forms->parts, part);
}

static bool add_instruction(struct definition *definition, uint32_t index)
{
    const struct unit *unit = definition->unit;
    const struct ir_unit_block *block = definition->block;
    uint32_t at = block->first_instruction + index;
    bool is_last = index + 1 == block->instruction_count;
    struct facts facts = {0};
    facts_decode(unit_instruction_bytes(unit, at), unit->offsets[at + 1] - unit->offsets[at],
                 &facts);
    struct trace_instruction instruction = {
        .address = address_of(definition, at),
        .place = {definition->home->module, unit_instruction_address(unit, at)},
        .length = INSTRUCTION_BYTES,
        .flow = facts.flow,
        .is_inner_call = is_last && block->end == IR_END_CALL && facts.flow != FLOW_NEXT};
    if (is_last && block->end == IR_END_BRANCH) {
        uint32_t target =
            UNIT_TABLE(unit, IR_UNIT_EDGES, struct ir_unit_edge)[block->first_edge + 1].target;
        instruction.taken_address =
            address_of(definition, unit_block(unit, target)->first_instruction);
    }
    if (!add_remarks(definition, index, &instruction))
        return false;
    struct trace_work work = forms_work_of(&facts, 1, 0);
    uint32_t number = pipeline_instruction(definition->forms->pipeline, &instruction, &work);
    if (number == TRACE_NONE || !array_push(&definition->forms->members, number))
        return false;
    while (definition->site < definition->sites_end && definition->site->instruction == index)
        if (!add_part(definition, number, &facts))
            return false;
    definition->form->last_instruction = number;
    return true;
}

static uint8_t frame_roles_of(const struct unit *unit, const struct ir_unit_block *block)
{
    bool is_entry = block == unit_block(unit, unit_function(unit, block->function)->first_block);
    bool resumes = block->flags & (IR_BLOCK_AFTER_CALL | IR_BLOCK_IS_LANDING);
    bool calls = block->end == IR_END_CALL || block->end == IR_END_INVOKE;
    bool leaves = block->end == IR_END_RETURN || block->end == IR_END_TAIL_CALL;
    return (block->frame_word && is_entry ? FRAME_ENTERS : 0) |
           (block->frame_word && resumes ? FRAME_RESUMES : 0) | (calls ? FRAME_CALLS : 0) |
           (leaves ? FRAME_LEAVES : 0);
}

static const struct ir_unit_block *block_of(const struct ir_forms *forms,
                                            const struct ir_form *form)
{
    const struct ir_stream_unit *home = &forms->units.items[form->unit];
    return unit_block(home->unit, form - forms->all.items - home->first_block);
}

const struct ir_unit_site *ir_forms_sites(const struct ir_forms *forms, const struct ir_form *form)
{
    return UNIT_TABLE(forms->units.items[form->unit].unit, IR_UNIT_SITES, struct ir_unit_site) +
           block_of(forms, form)->first_site;
}

static bool define(struct ir_forms *forms, struct ir_form *form)
{
    const struct ir_stream_unit *home = &forms->units.items[form->unit];
    const struct ir_unit_block *block = block_of(forms, form);
    const struct ir_unit_site *sites = ir_forms_sites(forms, form);
    struct definition definition = {
        forms, form, home, home->unit, block, sites, sites + block->site_count};
    form->instruction_count = block->instruction_count;
    form->first_member = forms->members.count;
    form->first_part = forms->parts.count;
    form->part_count = block->site_count;
    form->is_usual = block->site_count <= MOST_USUAL_PARTS;
    for (uint32_t i = 0; i < block->instruction_count; i++)
        if (!add_instruction(&definition, i))
            return false;
    form->block = pipeline_block(forms->pipeline, forms->members.items + form->first_member,
                                 block->instruction_count);
    form->is_in_scope = pipeline_is_in_scope(forms->pipeline, form->last_instruction);
    form->frame_roles = forms->needs & NEEDS_TRANSFERS ? frame_roles_of(home->unit, block) : 0;
    form->frame_offset = ir_word_offset(block->frame_word);
    form->record_bytes = ir_word_offset(block->word_count + 1);
    return form->block != TRACE_NONE;
}

const struct ir_form *ir_forms_get(struct ir_forms *forms, uint32_t block, struct error *error)
{
    struct ir_form *form = block < forms->all.count ? &forms->all.items[block] : NULL;
    if (!form || (!form->record_bytes && block_of(forms, form)->word_count > SONDE_IR_MAX_WORDS)) {
        (void)shared_file_is_damaged(error);
        return NULL;
    }
    if (form->record_bytes || define(forms, form))
        return form;
    (void)error_no_memory(error);
    return NULL;
}
