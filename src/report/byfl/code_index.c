#include "report/byfl/code_index.h"

#include "isa/ir_plan.h"
#include "isa/x86_sites.h"

static int compare_place(const struct profile_block *block, int32_t function, uint64_t address)
{
    return COMPARE(block->function, function) ?: COMPARE(block->address, address);
}

static int compare_blocks(const void *left, const void *right, void *blocks)
{
    const struct profile_block *all = blocks, *b = &all[*(const int32_t *)right];
    return compare_place(&all[*(const int32_t *)left], b->function, b->address);
}

bool code_index_make(struct code_index *index, const struct tally *tally)
{
    index->tally = tally;
    for (size_t block = 0; block < tally->profile->blocks.count; block++)
        if (!array_push(&index->blocks, (int32_t)block))
            return false;
    if (index->blocks.count)
        qsort_r(index->blocks.items, index->blocks.count, sizeof(int32_t), compare_blocks,
                tally->profile->blocks.items);
    return true;
}

void code_index_free(struct code_index *index)
{
    array_free(&index->blocks);
}

static const struct facts *facts_at(const struct code_index *index, struct code_spot spot)
{
    const struct code *code = &index->tally->code;
    return code_facts(code, code->block_starts[index->blocks.items[spot.rank]] + spot.number);
}

/* Returns its length. `instruction` is filled in only for IR. */
static size_t decode(const struct code_index *index, struct code_spot spot,
                     struct ir_instruction *instruction)
{
    const struct profile_block *block = code_spot_block(index, spot);
    return profile_is_ir(index->tally->profile)
               ? ir_decode(block->bytes + spot.offset, block->size - spot.offset, instruction)
               : facts_at(index, spot)->length;
}

static bool step_over(const struct code_index *index, struct code_spot *spot, size_t length)
{
    const struct profile_block *block = code_spot_block(index, *spot);
    spot->offset += length;
    if (++spot->number < block->instruction_count)
        return true;
    *spot = (struct code_spot){spot->rank + 1, 0, 0};
    return spot->rank < index->blocks.count &&
           compare_place(code_spot_block(index, *spot), block->function,
                         block->address + block->size) == 0;
}

bool code_index_next(const struct code_index *index, struct code_spot *spot)
{
    struct ir_instruction unused;
    return step_over(index, spot, decode(index, *spot, &unused));
}

bool code_index_find(const struct code_index *index, int32_t instruction, struct code_spot *spot)
{
    const struct profile_instruction *wanted =
        &index->tally->profile->instructions.items[instruction];
    size_t low = 0, high = index->blocks.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct profile_block *block =
            code_spot_block(index, (struct code_spot){middle, 0, 0});
        if (compare_place(block, wanted->function, wanted->address) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    *spot = (struct code_spot){low - 1, 0, 0};
    const struct profile_block *block = low ? code_spot_block(index, *spot) : NULL;
    if (!block || block->function != wanted->function)
        return false;
    while (block->address + spot->offset < wanted->address)
        if (!code_index_next(index, spot) || spot->rank != low - 1)
            return false;
    return block->address + spot->offset == wanted->address;
}

struct indexed_piece code_index_piece(const struct code_index *index, int32_t instruction,
                                      uint32_t length)
{
    struct indexed_piece piece = {.length = length};
    piece.is_known = code_index_find(index, instruction, &piece.first);
    struct code_spot spot = piece.first;
    for (uint32_t i = 1; piece.is_known && i < length; i++)
        piece.is_known = code_index_next(index, &spot);
    return piece;
}

static bool add_ir(const struct code_index *index, struct code_spot spot, uint32_t count,
                   struct ir_runs runs, struct byfl_work *work)
{
    for (struct ir_instruction instruction; count--;) {
        step_over(index, &spot, decode(index, spot, &instruction));
        if (!byfl_work_add_ir(work, &instruction, runs))
            return false;
    }
    return true;
}

static bool add_machine(const struct code_index *index, struct code_spot spot, uint32_t count,
                        struct ir_runs runs, struct byfl_work *work)
{
    struct counters counters = {0};
    for (; count--; code_index_next(index, &spot))
        facts_add(facts_at(index, spot), runs.executions, runs.units, runs.taken, &counters);
    return byfl_work_add_machine(work, &counters);
}

bool code_index_add(const struct code_index *index, const struct indexed_piece *piece,
                    uint64_t amount, uint64_t taken, struct byfl_work *work)
{
    struct ir_runs runs = piece->length ? (struct ir_runs){.executions = amount, .taken = taken}
                                        : (struct ir_runs){.units = amount};
    return !piece->is_known || (profile_is_ir(index->tally->profile) ? add_ir : add_machine)(
                                   index, piece->first, piece->length ?: 1, runs, work);
}

const struct profile_location *code_index_location(const struct code_index *index,
                                                   struct code_spot spot)
{
    const struct profile *profile = index->tally->profile;
    const struct profile_block *block = code_spot_block(index, spot);
    for (uint32_t i = spot.number; i < block->instruction_count; i++)
        if (block->locations[i] != PROFILE_NONE &&
            profile->locations.items[block->locations[i]].line)
            return &profile->locations.items[block->locations[i]];
    return NULL;
}

bool code_index_has_constant_address(const struct code_index *index, struct code_spot spot,
                                     bool is_store)
{
    const struct profile_block *block = code_spot_block(index, spot);
    if (profile_is_ir(index->tally->profile)) {
        struct ir_instruction instruction;
        decode(index, spot, &instruction);
        struct ir_plan plan = ir_plan(&instruction);
        unsigned operand = is_store ? plan.store_address : plan.load_address;
        return operand < IR_MAX_OPERANDS &&
               instruction.operands[operand].source == IR_FROM_CONSTANT;
    }
    struct x86_instruction instruction;
    struct x86_site sites[X86_MAX_SITES];
    if (ZYAN_FAILED(
            x86_decode(block->bytes + spot.offset, block->size - spot.offset, &instruction)))
        return false;
    for (size_t i = 0, count = x86_sites(&instruction, sites); i < count; i++)
        if (sites[i].is_store == is_store)
            return sites[i].form == X86_SITE_PLAIN && !sites[i].index && !sites[i].uses_fs &&
                   (!sites[i].base || sites[i].base == ZYDIS_REGISTER_RIP);
    return false;
}

void code_index_find_unknown(const struct profile *profile, bool is_unknown[CLASSIC_COUNT])
{
    for (int i = CLASSIC_MEMSET_CALLS; i <= CLASSIC_MEMCPY_BYTES; i++)
        is_unknown[i] |= !profile_is_ir(profile);
}
