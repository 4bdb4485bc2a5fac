/* Each set keeps a log of the lines that it has seen, in which only a line's last entry is live. A
 * line's depth is the number of live entries after its own. The dead ones are bits in words, under
 * a Fenwick tree. A word gets its node only once it is full, so the time goes by the logarithm of
 * how far back the entry lies, and a near one needs no tree at all. A full log is rewritten without
 * the dead entries, at twice its live size or more. */
#include "analysis/cache/deep_sets.h"

#include <string.h>

#include "analysis/bit_tuning.h"

enum { LEAST_CAPACITY = 16, MOST_CAPACITY = 1 << 30, WORD = 64, AHEAD = 16 };

struct dead_word {
    uint64_t bits;
    uint32_t node; /* in the nth word, from 1: the dead in the `n & -n` words that end with it */
};

struct deep_set {
    uint32_t *log; /* lines' numbers; and then the words */
    uint32_t capacity, count, dead;
};

static size_t word_bytes(uint32_t capacity)
{
    return sizeof(struct dead_word) * (capacity / WORD + 1);
}

static size_t log_bytes(uint32_t capacity)
{
    return sizeof(uint32_t) * capacity + word_bytes(capacity);
}

static struct dead_word *words_of(const struct deep_set *set)
{
    return (struct dead_word *)(set->log + set->capacity);
}

void deep_sets_free(struct deep_sets *deep)
{
    for (size_t i = 0; i < deep->sets.capacity; i++)
        log_pool_give_back(&deep->logs, deep->budget, deep->sets.items[i].log,
                           log_bytes(deep->sets.items[i].capacity));
    log_pool_free(&deep->logs, deep->budget);
    table_free(deep->budget, &deep->sets);
    for (unsigned bits = 0; bits < deep->set_bits; bits++)
        table_free(deep->budget, &deep->places[bits]);
    *deep = (struct deep_sets){deep->budget, deep->set_bits, .is_tuned = deep->is_tuned};
}

bool deep_sets_copy(struct deep_sets *to, const struct deep_sets *from)
{
    to->line_count = from->line_count;
    for (unsigned bits = 0; bits < from->set_bits && from->places[bits].capacity; bits++) {
        if (!table_reserve(to->budget, &to->places[bits], from->places[bits].capacity))
            return false;
        memcpy(to->places[bits].items, from->places[bits].items,
               from->places[bits].capacity * sizeof(uint32_t));
    }
    if (!table_reserve(to->budget, &to->sets, from->sets.capacity))
        return false;
    for (size_t i = 0; i < from->sets.capacity; i++) {
        struct deep_set set = from->sets.items[i];
        if (set.log && !(set.log = log_pool_take(&to->logs, to->budget, log_bytes(set.capacity))))
            return false;
        if (set.log)
            memcpy(set.log, from->sets.items[i].log, log_bytes(set.capacity));
        to->sets.items[i] = set;
    }
    return true;
}

/* Adds a death to the nth word, and returns the dead in those after it, up to the `full`th. */
ALWAYS_INLINE uint32_t kill_in_tree(struct dead_word *words, uint32_t n, uint32_t full)
{
    uint32_t later = 0, high = full;
    for (; high > n; high &= high - 1)
        later += words[high - 1].node;
    for (uint32_t low = n; low > high; low &= low - 1)
        later -= words[low - 1].node;
    for (; n <= full; n += n & -n)
        words[n - 1].node++;
    return later;
}

/* Returns the entry's depth. */
ALWAYS_INLINE uint32_t kill_entry(struct deep_set *set, uint32_t place)
{
    struct dead_word *words = words_of(set);
    const uint32_t word = place / WORD, full = set->count / WORD;
    uint32_t later = __builtin_popcountll(words[word].bits >> place % WORD);
    words[word].bits |= UINT64_C(1) << place % WORD;
    if (word < full)
        later += __builtin_popcountll(words[full].bits) + kill_in_tree(words, word + 1, full);
    set->dead++;
    return set->count - 1 - place - later;
}

ALWAYS_INLINE void append(struct deep_set *set, uint32_t number)
{
    set->log[set->count++] = number;
    if (set->count % WORD)
        return;
    struct dead_word *words = words_of(set);
    const uint32_t n = set->count / WORD;
    uint32_t dead = __builtin_popcountll(words[n - 1].bits);
    for (uint32_t back = 1; back < (n & -n); back *= 2)
        dead += words[n - 1 - back].node;
    words[n - 1].node = dead;
}

static void drop_dead(struct deep_set *set, uint32_t *places)
{
    const struct dead_word *words = words_of(set);
    uint32_t kept = 0;
    while (kept + WORD <= set->count && !words[kept / WORD].bits)
        kept += WORD;
    for (uint32_t first = kept; first < set->count; first += WORD) {
        uint64_t live = ~words[first / WORD].bits;
        if (set->count - first < WORD)
            live &= (UINT64_C(1) << (set->count - first)) - 1;
        for (; live; live &= live - 1) {
            uint32_t number = set->log[kept] = set->log[first + __builtin_ctzll(live)];
            places[number] = kept++;
        }
    }
    set->count = kept;
    set->dead = 0;
}

static bool grow_log(struct deep_sets *deep, struct deep_set *set)
{
    uint32_t capacity = set->log ? 2 * set->capacity : LEAST_CAPACITY;
    uint32_t *log = capacity > MOST_CAPACITY
                        ? NULL
                        : log_pool_take(&deep->logs, deep->budget, log_bytes(capacity));
    if (!log)
        return false;
    if (set->log)
        memcpy(log, set->log, set->count * sizeof *log);
    log_pool_give_back(&deep->logs, deep->budget, set->log, log_bytes(set->capacity));
    set->log = log;
    set->capacity = capacity;
    return true;
}

static bool make_room(struct deep_sets *deep, struct deep_set *set, uint32_t *places)
{
    if (set->dead)
        drop_dead(set, places);
    if (2 * set->count >= set->capacity && !grow_log(deep, set))
        return false;
    memset(words_of(set), 0, word_bytes(set->capacity));
    return true;
}

/* With many sets, nearly every one misses the caches: first its head, then its log. */
ALWAYS_INLINE void fetch_ahead(const struct deep_set *sets, uint32_t mask, const uint32_t *places,
                               const struct deep_touch *touch)
{
    __builtin_prefetch(&sets[touch[2 * (size_t)AHEAD].low_bits & mask]);
    __builtin_prefetch(&places[touch[2 * (size_t)AHEAD].number]);
    const struct deep_set *set = &sets[touch[AHEAD].low_bits & mask];
    if (set->log) {
        __builtin_prefetch(set->log + set->count);
        __builtin_prefetch(words_of(set) + set->count / WORD);
        __builtin_prefetch(words_of(set) + places[touch[AHEAD].number] / WORD);
    }
}

ALWAYS_INLINE bool touch_all(struct deep_sets *deep, unsigned bits, struct deep_touch *touch,
                             const struct deep_touch *end)
{
    const uint32_t mask = (UINT32_C(1) << bits) - 1;
    struct deep_set *sets = deep->sets.items + mask + 1;
    uint32_t *places = deep->places[bits].items;
    for (; touch < end; touch++) {
        if (end - touch > 2 * (ptrdiff_t)AHEAD)
            fetch_ahead(sets, mask, places, touch);
        struct deep_set *set = &sets[touch->low_bits & mask];
        if (touch->depth != DEEP_COLD && places[touch->number] + 1 == set->count) {
            touch->depth = 0;
            continue;
        }
        if (touch->depth != DEEP_COLD)
            touch->depth = kill_entry(set, places[touch->number]);
        if (set->count == set->capacity && !make_room(deep, set, places))
            return false;
        places[touch->number] = set->count;
        append(set, touch->number);
    }
    return true;
}

WITH_BIT_INSTRUCTIONS static bool touch_tuned(struct deep_sets *deep, unsigned bits,
                                              struct deep_touch *touches, size_t count)
{
    return touch_all(deep, bits, touches, touches + count);
}

bool deep_sets_touch(struct deep_sets *deep, unsigned bits, struct deep_touch *touches,
                     size_t count)
{
    if (!table_reserve(deep->budget, &deep->sets, (size_t)1 << deep->set_bits) ||
        !table_reserve(deep->budget, &deep->places[bits], deep->line_count))
        return false;
    return deep->is_tuned ? touch_tuned(deep, bits, touches, count)
                          : touch_all(deep, bits, touches, touches + count);
}
