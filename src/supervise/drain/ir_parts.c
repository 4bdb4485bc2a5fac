#include "supervise/drain/ir_parts.h"

#include "supervise/drain/parts.h"

enum { PIECE_BYTES = 32 << 10, MOST_MASKED_BYTES = 64 };
/* No machine has so much memory. */
#define IMPOSSIBLE_BYTES (UINT64_C(1) << 44)

struct pass {
    const struct ir_forms *forms;
    const struct ir_form *form;
    const uint8_t *record;
    struct draft *draft;
    uint32_t stepped; /* instructions that are in the draft's steps already */
    const struct ir_part *part;
    const struct ir_unit_site *site;
};

static void step_up_to(struct pass *pass, uint32_t end)
{
    const struct ir_form *form = pass->form;
    uint32_t count = end - pass->stepped;
    if (!count)
        return;
    const uint32_t *members = pass->forms->members.items + form->first_member + pass->stepped;
    uint32_t block = count == form->instruction_count
                         ? form->block
                         : pipeline_block(pass->forms->pipeline, members, count);
    pass->stepped = end;
    if (block == TRACE_NONE)
        return;
    pass->draft->time += count;
    pass->draft->steps[pass->draft->step_count++] = (struct trace_step){block, pass->draft->time};
}

/* Returns the part's time in a draft with room for one more of anything. If the block has to be cut
 * for that, the part's instruction is the one under way. */
static uint32_t time_with_room(struct pass *pass)
{
    const struct draft *draft = pass->draft;
    if (draft->access_count >= DRAFT_FULL + DRAFT_BURST - 1 ||
        draft->hole_count >= 2 * DRAFT_RARE_FULL - 1 ||
        draft->extra_count >= 2 * DRAFT_RARE_FULL - 1 ||
        draft->notice_count >= 2 * DRAFT_RARE_FULL - 1) {
        step_up_to(pass, pass->site->instruction);
        pipeline_flush(pass->forms->pipeline);
    }
    return draft->time + pass->part->time - pass->stepped;
}

static uint64_t word(const struct pass *pass, uint32_t number)
{
    return number ? ir_word_at(pass->record, ir_word_offset(number)) : 0;
}

static uint64_t address_of(const struct pass *pass)
{
    return word(pass, pass->site->word) + pass->site->displacement;
}

static uint64_t size_of(const struct pass *pass)
{
    return pass->site->bytes * (pass->site->detail ? word(pass, pass->site->detail) : 1);
}

static void add_access(struct pass *pass, uint64_t address, uint32_t shape)
{
    uint32_t time = time_with_room(pass);
    draft_add_access(pass->draft, address, (pass->part->shape & ~SHAPE_SIZE) | shape,
                     pass->part->site, time);
}

/* What is too long for one access is cut where no line or page is. */
static bool add_range(struct pass *pass, uint64_t address, uint64_t bytes)
{
    if (bytes >= IMPOSSIBLE_BYTES || address + bytes < address)
        return false;
    bool is_whole = bytes <= SHAPE_SIZE;
    for (uint32_t flags = 0; bytes; flags = SHAPE_CONTINUED) {
        uint64_t piece = PIECE_BYTES - address % PIECE_BYTES;
        piece = is_whole || bytes < piece ? bytes : piece;
        add_access(pass, address, flags | piece);
        address += piece;
        bytes -= piece;
    }
    return true;
}

/* Bit n of `active` stands for the byte at the address plus n. */
static void add_active_bytes(struct pass *pass, uint64_t address, uint64_t active, uint32_t flags)
{
    int first = __builtin_ctzll(active), bytes = 64 - __builtin_clzll(active) - first;
    bool has_holes = __builtin_popcountll(active) < bytes;
    add_access(pass, address + first, flags | SHAPE_MASKED | (has_holes ? SHAPE_HOLES : 0) | bytes);
    if (has_holes)
        pass->draft->holes[pass->draft->hole_count++] =
            (struct trace_holes){active >> first, pass->draft->access_count - 1};
}

/* The lanes follow the word with their number, in `lane_bytes` each. NULL if they do not fit. */
static const uint8_t *lanes_of(const struct pass *pass, size_t lane_bytes, uint64_t *count)
{
    uint32_t offset = ir_word_offset(pass->site->detail + 1);
    *count = word(pass, pass->site->detail);
    return *count <= (pass->form->record_bytes - offset) / lane_bytes &&
                   pass->site->bytes <= MOST_MASKED_BYTES
               ? pass->record + offset
               : NULL;
}

static bool add_masked(struct pass *pass)
{
    uint64_t count, bytes = pass->site->bytes, start = 0, active = 0;
    const uint8_t *is_active = lanes_of(pass, 1, &count);
    uint32_t flags = 0;
    for (uint64_t lane = 0; is_active && bytes && lane < count; lane++) {
        if (!is_active[lane])
            continue;
        if (active && (lane + 1) * bytes > start + MOST_MASKED_BYTES) {
            add_active_bytes(pass, address_of(pass) + start, active, flags);
            flags = SHAPE_CONTINUED;
            active = 0;
        }
        start = active ? start : lane * bytes;
        active |= UINT64_MAX >> (MOST_MASKED_BYTES - bytes) << (lane * bytes - start);
    }
    if (active)
        add_active_bytes(pass, address_of(pass) + start, active, flags);
    return is_active;
}

static bool add_gather(struct pass *pass)
{
    uint64_t count;
    const uint8_t *addresses = lanes_of(pass, sizeof(uint64_t), &count);
    for (uint64_t lane = 0; addresses && lane < count; lane++) {
        uint64_t address = ir_word_at(addresses, lane * sizeof address);
        if (address && !add_range(pass, address, pass->site->bytes))
            return false;
    }
    return addresses;
}

static void add_units(struct pass *pass)
{
    uint32_t time = time_with_room(pass);
    struct trace_extra *extra = &pass->draft->extras[pass->draft->extra_count++];
    *extra = (struct trace_extra){.time = time, .units = size_of(pass)};
    trace_work_add(&extra->work, &pass->forms->unit_works.items[pass->part->unit_work],
                   extra->units);
}

static void add_local(struct pass *pass)
{
    const struct ir_forms *forms = pass->forms;
    uint32_t instruction = forms->members.items[pass->form->first_member + pass->site->instruction];
    const struct trace_remarks *remarks =
        pipeline_code(forms->pipeline)->instructions[instruction].remarks;
    uint32_t time = time_with_room(pass);
    pass->draft->notices[pass->draft->notice_count++] =
        (struct trace_notice){.address = address_of(pass),
                              .bytes = size_of(pass),
                              .time = time,
                              .kind = NOTICE_LOCAL,
                              .instruction = instruction,
                              .text = remarks ? remarks->variable : NULL};
}

static bool add_part(struct pass *pass)
{
    unsigned needs = pass->forms->needs;
    switch (pass->site->form) {
    case IR_SITE_ALLOCA:
        if (needs & NEEDS_LOCALS)
            add_local(pass);
        return true;
    case IR_SITE_UNITS:
        if (needs & NEEDS_WORK)
            add_units(pass);
        return true;
    case IR_SITE_MASKED:
        return !(needs & NEEDS_ACCESSES) || add_masked(pass);
    case IR_SITE_GATHER:
        return !(needs & NEEDS_ACCESSES) || add_gather(pass);
    default:
        return !(needs & NEEDS_ACCESSES) || add_range(pass, address_of(pass), size_of(pass));
    }
}

bool ir_parts_add(const struct ir_forms *forms, const struct ir_form *form, const uint8_t *record)
{
    struct pass pass = {
        forms, form, record, pipeline_draft(forms->pipeline), 0, NULL, ir_forms_sites(forms, form)};
    bool is_sound = true;
    for (uint32_t i = 0; i < form->part_count && is_sound; i++, pass.site++) {
        pass.part = &forms->parts.items[form->first_part + i];
        is_sound = add_part(&pass);
    }
    step_up_to(&pass, form->instruction_count);
    return is_sound;
}
