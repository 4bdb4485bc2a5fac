/* Each set keeps a log of the lines that it has seen, in which only a line's last entry is live. A
 * line's depth is the number of live entries after its own. A Fenwick tree over the dead ones gives
 * that in logarithmic time. A full log is rewritten without the dead entries, at twice its live
 * size or more. */
#include "analysis/cache/deep_sets.h"

#include <string.h>

enum { LEAST_CAPACITY = 8, MOST_CAPACITY = 1 << 30 };
#define DEAD UINT32_MAX

struct deep_set {
    uint32_t *log; /* lines' numbers; and then as many nodes of the tree */
    uint32_t capacity, count, dead;
};

static size_t log_bytes(uint32_t capacity)
{
    return 2 * sizeof(uint32_t) * capacity;
}

void deep_sets_free(struct deep_sets *deep)
{
    for (size_t i = 0; i < deep->sets.capacity; i++)
        budget_give_back(deep->budget, deep->sets.items[i].log,
                         log_bytes(deep->sets.items[i].capacity));
    table_free(deep->budget, &deep->sets);
    table_free(deep->budget, &deep->places);
    *deep = (struct deep_sets){deep->budget, .set_bits = deep->set_bits};
}

bool deep_sets_copy(struct deep_sets *to, const struct deep_sets *from)
{
    if (!table_reserve(to->budget, &to->sets, from->sets.capacity) ||
        !table_reserve(to->budget, &to->places, from->places.capacity))
        return false;
    for (size_t i = 0; i < from->places.capacity; i++)
        to->places.items[i] = from->places.items[i];
    for (size_t i = 0; i < from->sets.capacity; i++) {
        struct deep_set set = from->sets.items[i];
        if (set.log && !(set.log = budget_take(to->budget, log_bytes(set.capacity))))
            return false;
        if (set.log)
            memcpy(set.log, from->sets.items[i].log, log_bytes(set.capacity));
        to->sets.items[i] = set;
    }
    return true;
}

static uint32_t *place_of(const struct deep_sets *deep, uint32_t number, unsigned bits)
{
    return &deep->places.items[(size_t)number * deep->set_bits + bits];
}

/* Returns the entry's depth. */
static uint32_t kill_entry(struct deep_set *set, uint32_t place)
{
    uint32_t *tree = set->log + set->capacity - 1, dead_before = 0; /* its nodes count from 1 */
    for (uint32_t node = place; node; node &= node - 1)
        dead_before += tree[node];
    for (uint32_t node = place + 1; node <= set->capacity; node += node & -node)
        tree[node]++;
    set->log[place] = DEAD;
    return set->count - 1 - place - (set->dead++ - dead_before);
}

static bool make_room(struct deep_sets *deep, struct deep_set *set, unsigned bits)
{
    struct deep_set old = *set, new = {old.log, old.capacity, 0, 0};
    if (2 * old.dead < old.capacity || !old.log) {
        new.capacity = old.log ? 2 * old.capacity : LEAST_CAPACITY;
        if (new.capacity > MOST_CAPACITY ||
            !(new.log = budget_take(deep->budget, log_bytes(new.capacity))))
            return false;
    }
    for (uint32_t i = 0; old.log && i < old.count; i++) {
        if (old.log[i] == DEAD)
            continue;
        *place_of(deep, old.log[i], bits) = new.count;
        new.log[new.count++] = old.log[i];
    }
    memset(new.log + new.capacity, 0, log_bytes(new.capacity) / 2);
    if (new.log != old.log)
        budget_give_back(deep->budget, old.log, log_bytes(old.capacity));
    *set = new;
    return true;
}

bool deep_sets_touch(struct deep_sets *deep, uint64_t line, uint32_t number, bool is_cold,
                     uint32_t depths[CACHE_MOST_SET_BITS], unsigned *first_bits)
{
    if (!table_reserve(deep->budget, &deep->sets, (size_t)1 << deep->set_bits) ||
        !table_reserve(deep->budget, &deep->places, ((size_t)number + 1) * deep->set_bits))
        return false;
    unsigned bits = 0;
    for (; bits < deep->set_bits; bits++) {
        uint64_t sets = UINT64_C(1) << bits;
        struct deep_set *set = &deep->sets.items[sets + (line & (sets - 1))];
        uint32_t *place = place_of(deep, number, bits);
        if (!is_cold && *place + 1 == set->count)
            break;
        if (!is_cold)
            depths[bits] = kill_entry(set, *place);
        if (set->count == set->capacity && !make_room(deep, set, bits))
            return false;
        *place = set->count;
        set->log[set->count++] = number;
    }
    *first_bits = bits;
    return true;
}
