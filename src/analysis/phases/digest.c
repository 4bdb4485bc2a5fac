#include "analysis/phases/digest.h"

static void add_all(struct sparse *sums, const struct sparse *added)
{
    for (size_t i = 0; i < added->used_count; i++)
        sparse_add(sums, added->used.items[i], added->counts.items[added->used.items[i]]);
}

static size_t first_leaf_from(const struct phases_digest *digest, uint64_t key)
{
    size_t low = 0, high = digest->phases->history.leaf_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (digest->history[middle].first_key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_phase(struct phases_digest *digest, int32_t phase)
{
    const struct phases *phases = digest->phases;
    size_t end = first_leaf_from(digest, history_key(phase + 1, 0));
    for (size_t at = first_leaf_from(digest, history_key(phase, 0)); at < end; at++) {
        const uint64_t *runs = digest->history[at].items;
        for (uint32_t i = 0; i <= phases->history.key_mask; i++)
            if (runs[i])
                sparse_add(&digest->runs, (uint32_t)digest->history[at].first_key + i, runs[i]);
    }
    if (phase == phases->detector.phase)
        add_all(&digest->runs, &phases->stay);
}

void phases_digest_load(struct phases_digest *digest, int32_t phase)
{
    sparse_clear(&digest->runs);
    add_phase(digest, phase);
}

void phases_digest_sum_blocks(struct phases_digest *digest, struct sparse *sums)
{
    sparse_clear(sums);
    basic_blocks_spread(digest->code, &digest->runs, digest->blocks.of_instructions.items, sums);
    sparse_clear(&digest->runs);
}

static bool index_code(struct phases_digest *digest)
{
    struct sparse *in_all = &digest->sums, *in_phases = &digest->other_sums;
    for (uint32_t phase = 0; phase < digest->phases->detector.phase_count; phase++)
        add_phase(digest, phase);
    basic_blocks_spread(digest->code, &digest->runs, NULL, in_phases);
    add_phase(digest, NO_PHASE);
    basic_blocks_spread(digest->code, &digest->runs, NULL, in_all);
    sparse_clear(&digest->runs);
    if (!basic_blocks_find(&digest->blocks, digest->code, in_all, &digest->budget))
        return false;
    for (size_t i = 0; i < in_all->used_count; i++) {
        uint32_t instruction = in_all->used.items[i];
        digest->code_index.items[instruction] = digest->phase_code.count;
        if (in_phases->counts.items[instruction] && !array_push(&digest->phase_code, instruction))
            return false;
    }
    return true;
}

bool phases_digest_init(struct phases_digest *digest, const struct phases *phases)
{
    *digest = (struct phases_digest){
        .phases = phases,
        .code = phases->context->code,
        .budget.limit = SIZE_MAX,
        .history = address_map_sorted_leaves(&phases->history),
    };
    struct budget *budget = &digest->budget;
    size_t instructions = phases->sizes.instructions;
    return digest->history && sparse_reserve(&digest->runs, budget, phases->sizes.blocks) &&
           sparse_reserve(&digest->sums, budget, instructions) &&
           sparse_reserve(&digest->other_sums, budget, instructions) &&
           table_reserve(budget, &digest->code_index, instructions) && index_code(digest);
}

void phases_digest_free(struct phases_digest *digest)
{
    free(digest->history);
    array_free(&digest->phase_code);
    table_free(&digest->budget, &digest->blocks.of_instructions);
    table_free(&digest->budget, &digest->code_index);
    sparse_free(&digest->runs, &digest->budget);
    sparse_free(&digest->sums, &digest->budget);
    sparse_free(&digest->other_sums, &digest->budget);
}
