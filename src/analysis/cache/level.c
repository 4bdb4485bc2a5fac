#include "analysis/cache/level.h"

#include <string.h>

static bool allocate_tags(struct cache_level *level, struct budget *budget)
{
    level->bytes =
        level->sets * (level->is_short ? cache_short_stride(level->ways) * sizeof(uint32_t)
                                       : level->ways * sizeof(uint64_t));
    level->tags = budget_take(budget, level->bytes);
    return level->tags;
}

bool cache_level_create(struct cache_level *level, const struct cache_geometry *geometry,
                        bool is_short, struct budget *budget)
{
    uint32_t sets = geometry->sets;
    *level = (struct cache_level){
        .sets = sets,
        .ways = geometry->ways,
        .reciprocal = sets & (sets - 1) ? UINT64_MAX / sets : 0,
        .is_short = is_short,
    };
    return allocate_tags(level, budget);
}

void cache_level_free(struct cache_level *level, struct budget *budget)
{
    budget_give_back(budget, level->tags, level->bytes);
    *level = (struct cache_level){0};
}

static uint64_t full_tag(uint64_t line)
{
    return (line + 1) << 1;
}

bool cache_level_widen(struct cache_level *level, const struct short_names *names,
                       struct budget *budget)
{
    if (!level->is_short)
        return true;
    struct cache_level wide = *level;
    wide.is_short = false;
    if (!allocate_tags(&wide, budget))
        return false;
    const uint32_t *from = level->tags;
    uint64_t *to = wide.tags;
    for (size_t set = 0; set < level->sets; set++, from += cache_short_stride(level->ways))
        for (size_t way = 0; way < level->ways && from[way]; way++)
            to[set * level->ways + way] =
                full_tag(short_names_line(names, from[way])) | (from[way] & TOUCH_WRITES);
    cache_level_free(level, budget);
    *level = wide;
    return true;
}

/* Moves the tag to the front, in the same pass that looks for it. Returns the old tag, or 0. */
static uint64_t fetch(uint64_t *set, size_t ways, uint64_t tag)
{
    uint64_t moving = tag;
    for (size_t way = 0; way < ways; way++) {
        uint64_t old = set[way];
        set[way] = moving;
        if ((old ^ tag) <= TOUCH_WRITES) {
            set[0] |= old;
            return old;
        }
        moving = old;
    }
    return 0;
}

/* Makes the line dirty, or removes it, if it is there. Returns the old tag of a line that
 * stays, or 0. */
static uint64_t amend(uint64_t *set, size_t ways, uint64_t tag, bool removes)
{
    for (size_t way = 0; way < ways; way++) {
        uint64_t old = set[way];
        if ((old ^ tag) > TOUCH_WRITES)
            continue;
        set[way] |= tag;
        if (!removes)
            return old;
        memmove(set + way, set + way + 1, (ways - 1 - way) * sizeof *set);
        set[ways - 1] = 0;
        break;
    }
    return 0;
}

void cache_level_take(const struct cache_level *given, struct cache_touches *touches,
                      const uint64_t *keys)
{
    const struct cache_level level = *given;
    uint64_t *sets = level.tags;
    size_t kept = 0;
    for (size_t i = 0, count = touches->count; i < count; i++) {
        uint32_t tag = touches->tags[i], origin = touches->origins[i];
        uint32_t later = touches->tags[i + CACHE_LOOKAHEAD < count ? i + CACHE_LOOKAHEAD : i];
        __builtin_prefetch(sets +
                           cache_set_of(&level, cache_key_line(keys[later >> 1])) * level.ways);
        uint64_t line = cache_key_line(keys[tag >> 1]),
                 full = full_tag(line) | (tag & TOUCH_WRITES);
        uint64_t *set = sets + cache_set_of(&level, line) * level.ways;
        uint64_t old = origin & TOUCH_FETCHES_NOTHING
                           ? amend(set, level.ways, full, origin & TOUCH_BYPASSES)
                           : fetch(set, level.ways, full);
        touches->tags[kept] = tag &= ~(old & TOUCH_WRITES);
        touches->origins[kept] = origin |= old ? TOUCH_FOUND : 0;
        kept += (tag & TOUCH_WRITES) || !(origin & TOUCH_FOUND);
    }
    touches->count = kept;
}
