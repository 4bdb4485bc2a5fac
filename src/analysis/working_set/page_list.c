/* The list of pages, packed. If there are too many, it has those with the most accesses. */
#include "analysis/working_set/state.h"
#include "profile/packed.h"

/* Pages with more accesses are listed, and so many with just as many. */
struct cutoff {
    uint64_t accesses, ties;
};

#define EACH_PAGE(page, leaves, map)                                                               \
    for (const struct address_leaf *leaf = (leaves); leaf < (leaves) + (map)->leaf_count; leaf++)  \
        for (const struct page *first = leaf->items, *(page) = first;                              \
             (page) <= first + (map)->key_mask; (page)++)

static uint64_t count_above(const struct address_map *map, uint64_t accesses)
{
    uint64_t count = 0;
    EACH_PAGE (page, map->leaves.items, map) {
        count += page->accesses > accesses;
    }
    return count;
}

/* Bisects, so as to need no memory however many pages there are. */
static struct cutoff find_cutoff(const struct address_map *map,
                                 const struct working_set_pages *totals)
{
    if (totals->address_count <= WORKING_SET_MOST_LISTED)
        return (struct cutoff){0, 0};
    uint64_t low = 1, high = totals->accesses / WORKING_SET_MOST_LISTED;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (count_above(map, middle) > WORKING_SET_MOST_LISTED)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct cutoff){low, WORKING_SET_MOST_LISTED - count_above(map, low)};
}

static bool is_listed(struct cutoff *cutoff, const struct page *page)
{
    if (page->accesses != cutoff->accesses || !cutoff->ties)
        return page->accesses > cutoff->accesses;
    cutoff->ties--;
    return true;
}

/* `places` numbers the instructions. */
static bool pack_pages(struct packed *list, const struct address_map *map, struct cutoff cutoff,
                       struct intern *places)
{
    struct address_leaf *leaves = address_map_sorted_leaves(map);
    if (!leaves)
        return false;
    bool is_packed = true;
    uint64_t last_number = 0, last_time = 0;
    EACH_PAGE (page, leaves, map) {
        if (!is_packed || !is_listed(&cutoff, page))
            continue;
        uint64_t number = leaf->first_key + (page - first);
        int32_t place = intern_add(places, &page->instruction, sizeof page->instruction);
        is_packed = place >= 0 && packed_add(list, number - last_number) &&
                    packed_add(list, page->accesses) &&
                    packed_add_signed(list, page->last_time - last_time) &&
                    packed_add(list, page->lives) && packed_add(list, place);
        last_number = number;
        last_time = page->last_time;
    }
    free(leaves);
    return is_packed;
}

static int add_list(const struct address_map *map, enum page_kind kind, struct intern *places,
                    struct findings *findings, struct error *error)
{
    struct working_set_pages row = {.kind = kind};
    EACH_PAGE (page, map->leaves.items, map) {
        row.address_count += page->accesses != 0;
        row.accesses += page->accesses;
    }
    struct packed list = {0};
    int result =
        pack_pages(&list, map, find_cutoff(map, &row), places) && packed_blob(&list, &row.list)
            ? findings_add(findings, &working_set_pages_table, &row, error)
            : error_no_memory(error);
    packed_free(&list);
    return result;
}

/* `runs` goes by the instruction. */
static void offer_instruction(const struct working_set *set, const uint64_t *runs, uint32_t number)
{
    const struct trace_instruction *instruction = &set->code->instructions[number];
    for (unsigned offset = 0; offset == 0 || offset < instruction->length; offset++) {
        struct page *page = address_map_find(&set->process.tables[CODE_PAGES].pages,
                                             (instruction->address + offset) >> set->page_bits);
        if (page && page->accesses &&
            (COMPARE(runs[number], runs[page->instruction]) ?: COMPARE(page->instruction, number)) >
                0)
            page->instruction = number;
    }
}

/* Gives each code page the instruction that ran most often on it. False if memory ran out. */
static bool locate_code_pages(const struct working_set *set)
{
    size_t count = set->credits[CODE_PAGES].capacity; /* no fewer than the instructions */
    uint64_t *runs = calloc(count + 1, sizeof *runs);
    if (!runs)
        return false;
    for (uint32_t block = 0; block < set->block_count; block++)
        for (uint32_t i = 0; i < set->blocks.items[block].instruction_count; i++)
            runs[block_member(set->code, block, i)] += set->blocks.items[block].runs;
    for (size_t i = 0; i < count; i++)
        if (runs[i])
            offer_instruction(set, runs, i);
    free(runs);
    return true;
}

int working_set_list_pages(const struct working_set *set, struct findings *findings,
                           struct error *error)
{
    struct intern places = {0};
    int result = locate_code_pages(set) ? 0 : error_no_memory(error);
    for (int kind = 0; kind < PAGE_KINDS && result == 0; kind++)
        result = add_list(&set->process.tables[kind].pages, kind, &places, findings, error);
    for (size_t i = 0; i < intern_count(&places) && result == 0; i++) {
        struct working_set_place row = {0, *(const int32_t *)intern_key(&places, i, NULL)};
        result = findings_add(findings, &working_set_places_table, &row, error);
    }
    intern_free(&places);
    return result;
}
