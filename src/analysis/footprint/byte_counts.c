#include "analysis/footprint/byte_counts.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "counters are read as words and as bytes");

enum {
    GROUP_LEAF_BITS = 6,
    CACHED_LEAVES = 4096,
    MOST_GROUPS = (1 << (64 - GROUP_SHIFT)) - 1,
    FIRST_SHARE_STEP = 16 << 20,
    /* If shared counters are copied back at more bytes an access than this, sharing costs too much
     * time. The step then doubles, until it is this part of the budget. */
    MOST_COPIED_PER_ACCESS = 256,
    BUDGET_SHARE = 8,
};

void byte_counts_init(struct byte_counts *counts, struct budget *budget)
{
    address_map_init(&counts->groups, budget, sizeof(uint32_t), GROUP_LEAF_BITS);
    address_map_init(&counts->sheets, budget, sizeof(struct sheet), GROUP_PAGE_BITS);
    counts->pool.budget = budget;
    counts->share_at = counts->share_step = FIRST_SHARE_STEP;
}

void byte_counts_free(struct byte_counts *counts)
{
    address_map_free(&counts->groups);
    address_map_free(&counts->sheets);
    sheet_pool_free(&counts->pool);
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The next pass waits for as much new memory as this one has read, so the cost stays linear. */
static void share_sheets(struct byte_counts *counts)
{
    struct sheet_pool *pool = &counts->pool;
    struct sheet_matcher matcher = {0};
    for (size_t i = 0; i < counts->sheets.leaf_count; i++)
        for (size_t page = 0; page < 1 << GROUP_PAGE_BITS; page++)
            sheet_share(pool, &matcher,
                        (struct sheet *)counts->sheets.leaves.items[i].items + page);
    memset(counts->hints, 0, sizeof counts->hints);
    if (pool->bytes_unshared / MOST_COPIED_PER_ACCESS > counts->accesses &&
        counts->share_step < pool->budget->limit / BUDGET_SHARE)
        counts->share_step *= 2;
    pool->bytes_unshared = counts->accesses = 0;
    size_t read =
        pool->bytes_in_use + (counts->sheets.leaf_count * sizeof(struct sheet) << GROUP_PAGE_BITS);
    counts->share_at = pool->bytes_in_use + larger(counts->share_step, read);
}

static uint64_t sheet_key(uint64_t group, uint64_t owner, uint64_t page)
{
    return group << GROUP_SHIFT | owner << GROUP_PAGE_BITS | page % (1 << GROUP_PAGE_BITS);
}

/* Each pass needs what the one before it has fetched. */
void byte_counts_prefetch(const struct byte_counts *counts, struct access_batch batch,
                          const uint32_t *chosen, size_t count)
{
    if (counts->sheets.leaf_count < CACHED_LEAVES)
        return;
    uint64_t keys[RAISE_BATCH];
    const struct sheet *sheets[RAISE_BATCH];
    for (size_t i = 0; i < count; i++) {
        uint64_t page = batch.addresses[chosen[i]] >> SHEET_BITS;
        const uint32_t *group = address_map_find(&counts->groups, page >> GROUP_PAGE_BITS);
        keys[i] = sheet_key(group ? *group : 0, batch.owners[batch.sites[chosen[i]]], page);
        __builtin_prefetch(&counts->sheets.slots[address_map_first_slot(&counts->sheets, keys[i])]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(sheets[i] = address_map_find(&counts->sheets, keys[i]));
    for (size_t i = 0; i < count; i++)
        if (sheets[i] && sheet_has_words(sheets[i]))
            __builtin_prefetch(
                (const uint8_t *)sheets[i]->words +
                (batch.addresses[chosen[i]] % SHEET_BYTES >> (FINEST - sheets[i]->fineness)));
}

static struct sheet *find_sheet(struct byte_counts *counts, uint32_t owner, uint64_t page)
{
    uint32_t *group = address_map_get(&counts->groups, page >> GROUP_PAGE_BITS);
    if (!group || (!*group && counts->group_count == MOST_GROUPS))
        return NULL;
    if (!*group)
        *group = ++counts->group_count;
    return address_map_get(&counts->sheets, sheet_key(*group, owner, page));
}

struct open_sheet {
    uint64_t *words; /* NULL if memory ran out */
    unsigned shift;
};

static struct open_sheet open_unhinted(struct byte_counts *counts, uint32_t owner, uint64_t page,
                                       unsigned fineness)
{
    struct sheet *sheet = find_sheet(counts, owner, page);
    if (!sheet || ((sheet->may_be_shared || sheet->is_sparse || sheet->fineness < fineness) &&
                   !sheet_prepare(&counts->pool, sheet, fineness)))
        return (struct open_sheet){0};
    struct open_sheet open = {sheet_words(sheet), FINEST - sheet->fineness};
    *sheet_hint_for(counts, owner, page) =
        (struct sheet_hint){SHEET_TAG((uint64_t)owner, page), (uintptr_t)open.words + open.shift};
    return open;
}

/* The sheet, with counters of whose width all the `bounds` are multiples. */
static inline struct open_sheet open_sheet(struct byte_counts *counts, uint32_t owner,
                                           uint64_t page, uint64_t bounds)
{
    const struct sheet_hint *hint = sheet_hint_for(counts, owner, page);
    unsigned shift = hint->sheet & HINT_SHIFT_MASK, most = __builtin_ctzll(bounds | 1 << FINEST);
    if (hint->tag == SHEET_TAG((uint64_t)owner, page) && shift <= most)
        return (struct open_sheet){(uint64_t *)(hint->sheet - shift), shift};
    return open_unhinted(counts, owner, page, FINEST - most);
}

/* `addend` has the same digit in each byte. Returns the words, ORed together. */
static inline uint64_t raise_counters(uint64_t *words, size_t first, size_t count, uint64_t addend)
{
    size_t last = first + count - 1, at = first / 8;
    uint64_t head = addend << (first % 8 * 8), tail = UINT64_MAX >> (56 - last % 8 * 8);
    if (at == last / 8)
        return words[at] += head & tail;
    uint64_t all = words[at] += head;
    while (++at < last / 8)
        all |= words[at] += addend;
    return all | (words[at] += addend & tail);
}

static bool add_in_page(struct byte_counts *counts, uint32_t owner, struct lane_span span,
                        uint64_t times);

static uint32_t next_digit(uint32_t owner)
{
    return owner < FIRST_FUNCTION_OWNER ? owner + 1 : 1;
}

/* Carries each run of full counters among those from `at` to before `end`. */
static bool carry(struct byte_counts *counts, uint32_t owner, uint64_t page,
                  struct open_sheet sheet, size_t at, size_t end)
{
    uint8_t *counters = (uint8_t *)sheet.words;
    for (; at < end; at++) {
        size_t first = at;
        while (at < end && counters[at] > COUNT_BASE)
            counters[at++] -= COUNT_BASE;
        struct lane_span run = {page << SHEET_BITS | first << sheet.shift, 0, 1,
                                (at - first) << sheet.shift};
        if (run.size && !add_in_page(counts, next_digit(owner), run, 1))
            return false;
    }
    return true;
}

/* The stride is 0 if there is one access. A digit is from 1 to 127, so that it always shows. */
static inline __attribute__((always_inline)) bool
add_digits(struct byte_counts *counts, uint32_t owner, struct lane_span span, uint64_t times)
{
    uint64_t page = span.address >> SHEET_BITS;
    struct open_sheet sheet =
        open_sheet(counts, owner, page, span.address | span.stride | span.size);
    if (!sheet.words)
        return false;
    uint64_t higher = (times - 1) / COUNT_BASE, digit = times - higher * COUNT_BASE, all = 0;
    size_t first = span.address % SHEET_BYTES >> sheet.shift, count = span.size >> sheet.shift;
    size_t step = span.stride >> sheet.shift, end = first + (span.count - 1) * step + count;
    if (count == 1 && span.count > 1)
        for (size_t at = first; at < end; at += step)
            all |= ((uint8_t *)sheet.words)[at] += digit;
    else
        for (size_t i = 0; i < span.count; i++)
            all |= raise_counters(sheet.words, first + i * step, count, digit * EACH_COUNTER);
    if (all & CARRY_BITS && !carry(counts, owner, page, sheet, first, end))
        return false;
    return !higher || add_in_page(counts, next_digit(owner), span, higher);
}

static bool add_in_page(struct byte_counts *counts, uint32_t owner, struct lane_span span,
                        uint64_t times)
{
    return add_digits(counts, owner, span, times);
}

/* Counts one access in a sheet that is empty or sparse, if the sheet can stay sparse. A page that
 * is touched in one place thus takes no room, until it gets hot. */
static bool add_sparsely(struct byte_counts *counts, uint32_t owner, uint64_t address,
                         uint64_t bytes, uint64_t times)
{
    uint64_t page = address >> SHEET_BITS;
    if (times > COUNT_BASE ||
        sheet_hint_for(counts, owner, page)->tag == SHEET_TAG((uint64_t)owner, page))
        return false;
    struct sheet *sheet = find_sheet(counts, owner, page);
    if (!sheet || (sheet->only_word && !sheet->is_sparse))
        return false;
    unsigned most = __builtin_ctzll(address | bytes | 1 << FINEST);
    unsigned shift = sheet->is_sparse ? (unsigned)FINEST - sheet->fineness : most;
    size_t first = address % SHEET_BYTES >> shift, count = bytes >> shift;
    if (shift > most || first % 8 + count > 8 ||
        (sheet->is_sparse && first / 8 != sheet->only_index))
        return false;
    uint64_t word = sheet->only_word + times * ones_in_word(first, count);
    if (word & CARRY_BITS)
        return false;
    *sheet = (struct sheet){.only_word = word,
                            .fineness = FINEST - shift,
                            .is_sparse = shift < FINEST,
                            .only_index = first / 8};
    return true;
}

static inline void share_if_due(struct byte_counts *counts)
{
    if (counts->pool.bytes_in_use > counts->share_at)
        share_sheets(counts);
}

bool byte_counts_add(struct byte_counts *counts, uint32_t owner, uint64_t address, uint64_t bytes,
                     uint64_t times)
{
    share_if_due(counts);
    bool is_in_page = bytes <= SHEET_BYTES - address % SHEET_BYTES;
    if (is_in_page && add_sparsely(counts, owner, address, bytes, times))
        return true;
    if (is_in_page && times == 1) /* the usual case, for which most of add_digits() falls away */
        return add_digits(counts, owner, (struct lane_span){address, 0, 1, bytes}, 1);
    while (bytes) {
        uint64_t room = SHEET_BYTES - address % SHEET_BYTES, part = bytes < room ? bytes : room;
        if (!add_in_page(counts, owner, (struct lane_span){address, 0, 1, part}, times))
            return false;
        address += part;
        bytes -= part;
    }
    return true;
}

/* Takes the accesses that lie wholly on the span's first page, or else one. Returns how many, or 0
 * if memory ran out. */
static uint32_t add_first_page(struct byte_counts *counts, uint32_t owner, struct lane_span span,
                               uint64_t times)
{
    uint64_t room = SHEET_BYTES - span.address % SHEET_BYTES;
    if (span.count == 1 || span.size > room || span.stride > room - span.size)
        return byte_counts_add(counts, owner, span.address, span.size, times);
    uint32_t fitting = (uint32_t)(room - span.size) / (uint32_t)span.stride + 1;
    if (span.count > fitting)
        span.count = fitting;
    share_if_due(counts);
    return add_in_page(counts, owner, span, times) ? span.count : 0;
}

bool byte_counts_add_span(struct byte_counts *counts, uint32_t owner, struct lane_span span,
                          uint64_t times)
{
    while (span.count) {
        uint32_t taken = add_first_page(counts, owner, span, times);
        if (!taken)
            return false;
        span.address += taken * span.stride;
        span.count -= taken;
    }
    return true;
}
