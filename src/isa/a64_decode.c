#include "isa/a64_tables.h"

#include <string.h>

/* N:immr:imms stands for a run of ones, rotated within an element, which is then repeated. */
static uint64_t expand_bitmask(uint32_t value)
{
    unsigned rotation = a64_bits(value, 11, 6), run = a64_bits(value, 5, 0);
    unsigned widths = a64_bits(value, 12, 12) << 6 | (~run & 63);
    if (widths < 2)
        return 0;
    unsigned width = 1U << (31 - __builtin_clz(widths)), ones = run % width + 1;
    if (ones == width)
        return 0;
    uint64_t mask = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        mask |= (uint64_t)((bit + rotation) % width < ones) << bit;
    return mask;
}

int64_t a64_number(const struct a64_field *piece, uint32_t word)
{
    uint32_t value = a64_gather(word, piece->mask);
    switch (piece->kind) {
    case A64_SIGNED:
    case A64_TARGET:
        return a64_signed(value, __builtin_popcount(piece->mask)) * piece->scale;
    case A64_BYTE_TARGET:
    case A64_PAGE_TARGET:
        return a64_signed(a64_bits(word, 23, 5) << 2 | a64_bits(word, 30, 29), 21) * piece->scale;
    case A64_BITMASK_32:
        return (uint32_t)expand_bitmask(value);
    case A64_BITMASK_64:
        return (int64_t)expand_bitmask(value);
    default:
        return (int64_t)value * piece->scale;
    }
}

static bool has_reserved_value(const struct a64_form *form, uint32_t word)
{
    const uint16_t *entries = A64_PART(uint16_t, entries);
    const struct a64_field *fields = A64_PART(struct a64_field, fields);
    for (unsigned i = 0; i < form->piece_count; i++) {
        const struct a64_field *piece = &fields[entries[form->pieces + i]];
        if (piece->kind == A64_LISTED &&
            entries[piece->table + a64_gather(word, piece->mask)] == A64_RESERVED)
            return true;
        if ((piece->kind == A64_BITMASK_32 || piece->kind == A64_BITMASK_64) &&
            !a64_number(piece, word))
            return true;
    }
    return false;
}

static const struct a64_form *find_form(uint32_t word)
{
    const uint16_t *entries = A64_PART(uint16_t, entries);
    const struct a64_form *forms = A64_PART(struct a64_form, forms);
    const uint32_t *bucket = &a64_built_in()->buckets[word >> A64_BUCKET_SHIFT];
    for (uint32_t i = bucket[0]; i < bucket[1]; i++) {
        const struct a64_form *form = &forms[entries[i]];
        if ((word & form->mask) == form->value && !has_reserved_value(form, word))
            return form;
    }
    return NULL;
}

static bool has_register(const struct a64_registers *set, uint8_t number)
{
    return memchr(set->items, number, set->count);
}

static void add_register(struct a64_registers *set, uint8_t number)
{
    if (set->count < A64_MAX_REGISTERS && !has_register(set, number))
        set->items[set->count++] = number;
}

static uint8_t register_at(uint16_t list, unsigned position)
{
    unsigned first = a64_bits(list, A64_COUNT_SHIFT - 1, 0);
    unsigned file_size = first < A64_P0 ? 32 : 16;
    unsigned step = position * (list >> A64_STRIDE_SHIFT);
    return first - first % file_size + (first + step) % file_size;
}

static void take_register(struct a64_instruction *instruction, enum a64_role role, uint8_t number)
{
    switch (role) {
    case A64_READ:
        add_register(&instruction->reads, number);
        break;
    case A64_WRITTEN:
        add_register(&instruction->writes, number);
        break;
    case A64_ACCUMULATOR: /* it comes last, and cannot be late if it is also a factor */
        if (!has_register(&instruction->reads, number))
            instruction->accumulator = number;
        add_register(&instruction->reads, number);
        break;
    case A64_BASE:
        instruction->access.base = number;
        break;
    case A64_INDEX:
        instruction->access.index = number;
        break;
    case A64_STEP:
        instruction->access.step_register = number;
        break;
    }
}

static void read_operands(struct a64_instruction *instruction)
{
    const uint16_t *entries = A64_PART(uint16_t, entries);
    const struct a64_field *fields = A64_PART(struct a64_field, fields);
    for (unsigned i = 0; i < instruction->form->operand_count; i++) {
        const struct a64_field *operand = &fields[entries[instruction->form->operands + i]];
        uint16_t list = entries[operand->table + a64_gather(instruction->word, operand->mask)];
        for (unsigned j = 0; j < a64_bits(list, A64_STRIDE_SHIFT - 1, A64_COUNT_SHIFT); j++)
            take_register(instruction, operand->kind, register_at(list, j));
    }
}

static struct a64_amount amount_of(int64_t count, bool is_scalable)
{
    return is_scalable ? (struct a64_amount){.predicates = (int32_t)count}
                       : (struct a64_amount){.bytes = count};
}

static void read_access(struct a64_instruction *instruction, const struct a64_field *number)
{
    const struct a64_form *form = instruction->form;
    struct a64_access *access = &instruction->access;
    int64_t value = a64_number(number, instruction->word);
    access->loads = form->traits & A64_LOADS;
    access->stores = form->traits & A64_STORES;
    access->scattered = form->traits & A64_SCATTERED;
    access->size = amount_of(form->size, form->traits & A64_SCALABLE);
    access->indexing = form->indexing;
    /* Outside SVE, bit 12 says whether an index is scaled. */
    bool is_sve = a64_bits(instruction->word, 28, 27) == 0;
    access->shift = is_sve || a64_bits(instruction->word, 12, 12) ? form->shift : 0;
    if (form->indexing != A64_POST_INDEXED)
        access->offset = amount_of(value * (form->offset_unit ?: 1), form->offset_unit);
    if (form->indexing != A64_OFFSET && access->step_register == A64_NO_REGISTER)
        access->step = number->mask ? value : form->size;
}

bool a64_decode(uint32_t word, struct a64_instruction *instruction)
{
    const struct a64_form *form = find_form(word);
    if (!form)
        return false;
    *instruction = (struct a64_instruction){
        .word = word,
        .opcode = A64_PART(char, strings) + form->opcode,
        .accumulator = A64_NO_REGISTER,
        .access = {.base = A64_NO_REGISTER,
                   .index = A64_NO_REGISTER,
                   .step_register = A64_NO_REGISTER},
        .flow = form->flow,
        .form = form,
    };
    read_operands(instruction);
    const struct a64_field *number = A64_PART(struct a64_field, fields) + form->number;
    if (form->flow == FLOW_NEXT)
        read_access(instruction, number);
    else
        instruction->target = a64_number(number, word);
    return true;
}
