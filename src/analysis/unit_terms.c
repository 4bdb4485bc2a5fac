/* A unit's blocks get the meanings that the engine's would have, so that the same code makes rows
 * of both. The false side of a branch is its target, and is taken as often as the true side is not.
 */
#include "analysis/unit_terms.h"

struct maker {
    struct unit_terms *terms;
    struct counts *counts;
    const struct unit *unit;
    uint64_t module;
    bool has_failed;
};

static int32_t define(struct maker *maker, struct meaning meaning, const void *bytes)
{
    int32_t number = counts_define(maker->counts, meaning, bytes);
    maker->has_failed |= number < 0;
    return number;
}

static void add_term(struct maker *maker, uint32_t counter, int32_t meaning, uint64_t factor)
{
    maker->has_failed |=
        !array_push(&maker->terms->all, (struct unit_term){counter, meaning, factor});
}

static struct place place_of(const struct maker *maker, uint32_t block)
{
    return (struct place){maker->module, unit_block_address(maker->unit, block)};
}

static const struct ir_unit_edge *edges_of(const struct maker *maker,
                                           const struct ir_unit_block *block)
{
    return UNIT_TABLE(maker->unit, IR_UNIT_EDGES, struct ir_unit_edge) + block->first_edge;
}

static void add_edge(struct maker *maker, const struct ir_unit_block *block, uint32_t index,
                     struct meaning meaning)
{
    const struct ir_unit_edge *edges = edges_of(maker, block);
    int32_t number = define(maker, meaning, NULL);
    if (edges[index].counter != IR_UNIT_NONE) {
        add_term(maker, edges[index].counter, number, 1);
        return;
    }
    add_term(maker, block->counter, number, 1);
    for (uint32_t other = 0; other < block->edge_count; other++)
        if (other != index)
            add_term(maker, edges[other].counter, number, UINT64_MAX);
}

static void add_edges(struct maker *maker, const struct ir_unit_block *block, int32_t runs)
{
    const struct ir_unit_edge *edges = edges_of(maker, block);
    uint32_t count = block->end == IR_END_CUT || block->end == IR_END_CALL ? 0 : block->edge_count;
    if (block->end == IR_END_BRANCH) {
        count = 1;
        add_edge(maker, block, 0,
                 (struct meaning){.type = RECORD_BLOCK,
                                  .place = place_of(maker, edges[0].target),
                                  .block = runs});
    }
    for (uint32_t i = 0; i < count; i++)
        add_edge(maker, block, i,
                 (struct meaning){.type = RECORD_EDGE,
                                  .target = place_of(maker, edges[i].target),
                                  .block = runs});
}

static void add_sums(struct maker *maker, const struct ir_unit_block *block, int32_t runs)
{
    const struct unit *unit = maker->unit;
    const struct ir_unit_sum *sums =
        UNIT_TABLE(unit, IR_UNIT_SUMS, struct ir_unit_sum) + block->first_sum;
    for (const struct ir_unit_sum *sum = sums; sum < sums + block->sum_count; sum++) {
        uint32_t at = unit->offsets[block->first_instruction + sum->instruction];
        struct meaning units = {
            .type = RECORD_UNITS, .block = runs, .detail = (int32_t)(at - block->first_byte)};
        add_term(maker, sum->counter, define(maker, units, NULL), sum->factor);
    }
}

static void add_block(struct maker *maker, uint32_t number)
{
    const struct ir_unit_block *block = unit_block(maker->unit, number);
    struct meaning meaning = {.type = RECORD_BLOCK,
                              .place = place_of(maker, number),
                              .block = NO_MEANING,
                              .size = block->code_bytes};
    if (block->end == IR_END_BRANCH)
        meaning.target = place_of(maker, edges_of(maker, block)[1].target);
    int32_t runs =
        define(maker, meaning, unit_instruction_bytes(maker->unit, block->first_instruction));
    add_term(maker, block->counter, runs, 1);
    add_edges(maker, block, runs);
    add_sums(maker, block, runs);
}

static int by_counter(const void *left, const void *right)
{
    const struct unit_term *a = left, *b = right;
    return COMPARE(a->counter, b->counter);
}

bool unit_terms_make(struct unit_terms *terms, struct counts *counts, const struct unit *unit,
                     uint64_t module)
{
    struct maker maker = {terms, counts, unit, module, false};
    uint32_t counters = unit->description->counter_count;
    for (uint32_t i = 0; i < unit_count(unit, IR_UNIT_BLOCKS) && !maker.has_failed; i++)
        add_block(&maker, i);
    if (maker.has_failed || !(terms->firsts = calloc(counters + (size_t)1, sizeof(uint32_t)))) {
        unit_terms_free(terms);
        return false;
    }
    array_sort(&terms->all, by_counter);
    ARRAY_EACH (term, &terms->all)
        terms->firsts[term->counter + 1]++;
    for (uint32_t i = 0; i < counters; i++)
        terms->firsts[i + 1] += terms->firsts[i];
    return true;
}

void unit_terms_free(struct unit_terms *terms)
{
    array_free(&terms->all);
    free(terms->firsts);
    terms->firsts = NULL;
}
