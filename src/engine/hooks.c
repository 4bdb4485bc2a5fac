#include "engine/hooks.h"

#include "engine/fragments.h"
#include "engine/mappings.h"

struct placed_hook {
    struct hook hook; /* first, so that a kept hook leads to the rest */
    uint64_t module;
    struct placed_hook *next; /* at the same place, since several patterns may name one function */
};

static struct lane hooks, resolvers;
static struct table hooks_by_place;

static uint64_t subkey(uint64_t module, enum stage stage)
{
    return module << 2 | stage;
}

static enum stage stage_of(const struct hook *hook)
{
    return hook->action == HOOK_MEMSET || hook->action == HOOK_MEMCPY ? STAGE_ROUTINE
                                                                      : STAGE_REGION;
}

static bool holds(const struct placed_hook *placed, struct place place)
{
    return placed->module == place.module && place.offset - placed->hook.offset < placed->hook.size;
}

static bool are_alike(const struct hook *a, const struct hook *b)
{
    return a->offset == b->offset && a->action == b->action && a->pattern == b->pattern;
}

static void add_resolver(uint64_t module, const struct hook *hook)
{
    const struct placed_hook *known = LANE_ITEMS(resolvers, struct placed_hook);
    for (size_t i = 0; i < LANE_COUNT(resolvers, struct placed_hook); i++)
        if (known[i].module == module && are_alike(&known[i].hook, hook))
            return;
    *LANE_PUSH(resolvers, struct placed_hook) = (struct placed_hook){*hook, module, NULL};
}

/* False if it was there already. */
static bool add_entry(uint64_t module, const struct hook *hook)
{
    struct placed_hook **link = (struct placed_hook **)table_slot(&hooks_by_place, hook->offset,
                                                                  subkey(module, stage_of(hook)));
    for (; *link; link = &(*link)->next)
        if (are_alike(&(*link)->hook, hook))
            return false;
    *link = LANE_PUSH(hooks, struct placed_hook);
    **link = (struct placed_hook){*hook, module, NULL};
    return true;
}

void hooks_add(uint64_t module, const struct hook *hook)
{
    if (hook->is_resolver)
        add_resolver(module, hook);
    else
        add_entry(module, hook);
}

const struct hook *hook_at(struct place place, enum stage stage)
{
    return (struct hook *)table_get(&hooks_by_place, place.offset, subkey(place.module, stage));
}

const struct hook *hook_after(const struct hook *hook)
{
    return (const struct hook *)((const struct placed_hook *)hook)->next;
}

enum stage hooks_next_stage(struct place place, enum stage stage)
{
    while (stage != STAGE_CODE && !hook_at(place, stage))
        stage++;
    return stage;
}

static bool is_in_routine(struct place place)
{
    const struct placed_hook *all = LANE_ITEMS(hooks, struct placed_hook);
    for (size_t i = 0; i < LANE_COUNT(hooks, struct placed_hook); i++)
        if (stage_of(&all[i].hook) == STAGE_ROUTINE && holds(&all[i], place))
            return true;
    return false;
}

bool hooks_continues_call(uint64_t source, uint64_t target)
{
    struct place place = place_of(target);
    enum stage stage = hooks_next_stage(place, STAGE_REGION);
    if (stage == STAGE_ROUTINE)
        return is_in_routine(place_of(source));
    return stage == STAGE_REGION && source - target < hook_at(place, stage)->size;
}

bool hooks_is_in_resolver(struct place place)
{
    for (size_t i = 0; i < LANE_COUNT(resolvers, struct placed_hook); i++)
        if (holds(LANE_ITEMS(resolvers, struct placed_hook) + i, place))
            return true;
    return false;
}

void hooks_resolved(struct place in_resolver, uint64_t chosen)
{
    struct place place = place_of(chosen);
    for (size_t i = 0; i < LANE_COUNT(resolvers, struct placed_hook); i++) {
        const struct placed_hook *resolver = LANE_ITEMS(resolvers, struct placed_hook) + i;
        struct hook hook = {.offset = place.offset,
                            .pattern = resolver->hook.pattern,
                            .action = resolver->hook.action};
        if (holds(resolver, in_resolver) && add_entry(place.module, &hook))
            fragments_discard_at(chosen);
    }
}
