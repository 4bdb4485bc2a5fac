/* A page's sheets are added up at each fineness, and the coarse sums are then handed down to the
 * finer ones. A run of pages with the very same sheets is read once. */
#include "analysis/footprint/census.h"

#include <string.h>

#include "base/intern.h"

enum { SMALL_COUNTS = 4096 };

struct owned_sheet {
    uint64_t word; /* the sheet's only one, or where they are */
    uint32_t owner;
    uint16_t fineness;
    int16_t only_index; /* or -1 if it has all its words */
};

typedef ARRAY(struct owned_sheet) owned_sheets;

struct reader {
    struct byte_census *census;
    owned_sheets page, next_page;
    uint64_t repeats;                   /* of `page` */
    uint64_t sums[2 * SHEET_BYTES];     /* the n of one fineness begin at n; zeros between pages */
    uint64_t small_bytes[SMALL_COUNTS]; /* by count */
    struct intern large_counts;         /* numbers the census's groups */
};

static size_t counter_count(unsigned fineness)
{
    return (size_t)8 << fineness;
}

static uint64_t weight_of(uint32_t owner)
{
    uint64_t weight = 1;
    for (uint32_t digit = 0; owner < FIRST_FUNCTION_OWNER && digit < owner; digit++)
        weight *= COUNT_BASE;
    return weight;
}

/* Returns the bytes that it has counted at all. */
static uint64_t sum_sheet(struct reader *reader, const struct owned_sheet *sheet)
{
    bool has_words = sheet->only_index < 0;
    const uint64_t *words = has_words ? (const uint64_t *)(uintptr_t)sheet->word : &sheet->word;
    const uint64_t weight = weight_of(sheet->owner);
    uint64_t *sums = &reader->sums[counter_count(sheet->fineness)], used = 0;
    sums += has_words ? 0 : 8 * sheet->only_index;
    for (size_t i = 0; i < counter_count(has_words ? sheet->fineness : 0); i += 8) {
        for (size_t at = i; words[i / 8] && at < i + 8; at++) {
            uint8_t counter = ((const uint8_t *)words)[at];
            sums[at] += counter * weight;
            used += counter != 0;
        }
    }
    return used << (FINEST - sheet->fineness);
}

static bool add_to_function(struct byte_census *census, size_t function, uint64_t bytes)
{
    size_t known = census->function_bytes.count;
    if (function >= known && !array_extend(&census->function_bytes, function + 1 - known))
        return false;
    census->function_bytes.items[function] += bytes;
    return true;
}

static inline bool add_to_group(struct reader *reader, uint64_t accesses, uint64_t bytes)
{
    if (accesses < SMALL_COUNTS) {
        reader->small_bytes[accesses] += bytes;
        return true;
    }
    struct byte_census *census = reader->census;
    int32_t group = intern_add(&reader->large_counts, &accesses, sizeof accesses);
    if (group < 0 || ((size_t)group == census->groups.count &&
                      !array_push(&census->groups, (struct byte_group){accesses, 0})))
        return false;
    census->groups.items[group].bytes += bytes;
    return true;
}

static bool group_sums(struct reader *reader, unsigned fineness, uint64_t repeats)
{
    uint64_t *sums = reader->sums;
    size_t count = counter_count(fineness);
    for (size_t i = counter_count(1); i < 2 * count; i++)
        sums[i] += sums[i / 2];
    for (size_t first = count, end; first < 2 * count; first = end) {
        for (end = first + 1; end < 2 * count && sums[end] == sums[first];)
            end++;
        if (!add_to_group(reader, sums[first], ((end - first) << (FINEST - fineness)) * repeats))
            return false;
    }
    memset(sums, 0, 2 * count * sizeof *sums);
    return true;
}

/* A page's only sheet, of one word, needs no sums. */
static bool read_only_word(struct reader *reader, const struct owned_sheet *sheet)
{
    uint64_t bytes = reader->repeats << (FINEST - sheet->fineness), used = 0;
    for (uint64_t word = sheet->word; word; word >>= 8) {
        reader->small_bytes[(uint8_t)word] += bytes;
        used += (uint8_t)word ? bytes : 0;
    }
    return add_to_function(reader->census, sheet->owner - FIRST_FUNCTION_OWNER, used);
}

static bool read_page(struct reader *reader)
{
    if (reader->page.count == 1 && reader->page.items->only_index >= 0)
        return read_only_word(reader, reader->page.items);
    unsigned fineness = 0;
    ARRAY_EACH (sheet, &reader->page) {
        uint64_t bytes = sum_sheet(reader, sheet) * reader->repeats;
        if (sheet->owner >= FIRST_FUNCTION_OWNER &&
            !add_to_function(reader->census, sheet->owner - FIRST_FUNCTION_OWNER, bytes))
            return false;
        if (sheet->fineness > fineness)
            fineness = sheet->fineness;
    }
    return group_sums(reader, fineness, reader->repeats);
}

static bool take_next_page(struct reader *reader)
{
    owned_sheets page = reader->page, next = reader->next_page;
    if (next.count == 0)
        return true;
    if (next.count == page.count &&
        memcmp(next.items, page.items, page.count * sizeof *page.items) == 0) {
        reader->repeats++;
        return true;
    }
    if (!read_page(reader))
        return false;
    reader->page = next;
    reader->next_page = page;
    reader->repeats = 1;
    return true;
}

/* The leaves are those of one group of pages, one for each owner. */
static bool take_group(struct reader *reader, const struct address_leaf *leaves, size_t count)
{
    for (size_t page = 0; page < 1 << GROUP_PAGE_BITS; page++) {
        reader->next_page.count = 0;
        for (size_t i = 0; i < count; i++) {
            const struct sheet *sheet = (const struct sheet *)leaves[i].items + page;
            bool has_words = sheet_has_words(sheet);
            struct owned_sheet owned = {has_words ? (uintptr_t)sheet->words : sheet->only_word,
                                        leaves[i].first_key >> GROUP_PAGE_BITS, sheet->fineness,
                                        has_words ? -1 : sheet->only_index};
            if (owned.word && !array_push(&reader->next_page, owned))
                return false;
        }
        if (!take_next_page(reader))
            return false;
    }
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const struct byte_group *a = left, *b = right;
    return COMPARE(a->accesses, b->accesses);
}

static bool read_all(struct reader *reader, const struct address_leaf *leaves, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t group = leaves[first].first_key >> GROUP_SHIFT;
        for (end = first + 1; end < count && leaves[end].first_key >> GROUP_SHIFT == group;)
            end++;
        if (!take_group(reader, leaves + first, end - first))
            return false;
    }
    if (!read_page(reader))
        return false;
    for (uint64_t accesses = 1; accesses < SMALL_COUNTS; accesses++) {
        struct byte_group group = {accesses, reader->small_bytes[accesses]};
        if (group.bytes && !array_push(&reader->census->groups, group))
            return false;
    }
    array_sort(&reader->census->groups, compare_groups);
    return true;
}

/* Returns how many are kept. */
static size_t keep_chosen(struct address_leaf *leaves, size_t count, const bool *is_chosen)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t owner = leaves[i].first_key >> GROUP_PAGE_BITS;
        if (!is_chosen ||
            (owner >= FIRST_FUNCTION_OWNER && is_chosen[owner - FIRST_FUNCTION_OWNER]))
            leaves[kept++] = leaves[i];
    }
    return kept;
}

bool byte_census_take(struct byte_census *census, const struct byte_counts *counts,
                      const bool *is_chosen)
{
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return false;
    reader->census = census;
    struct address_leaf *leaves = address_map_sorted_leaves(&counts->sheets);
    bool is_read = leaves && read_all(reader, leaves,
                                      keep_chosen(leaves, counts->sheets.leaf_count, is_chosen));
    free(leaves);
    array_free(&reader->page);
    array_free(&reader->next_page);
    intern_free(&reader->large_counts);
    free(reader);
    return is_read;
}

void byte_census_free(struct byte_census *census)
{
    array_free(&census->function_bytes);
    array_free(&census->groups);
}
