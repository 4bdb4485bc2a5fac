#include "engine/hooks.h"

#include "engine/fragments.h"
#include "engine/mappings.h"

struct resolver {
    uint64_t module;
    struct hook hook;
};

static struct lane hooks, resolvers;
static struct table hooks_by_place;

static uint64_t subkey(uint64_t module, enum stage stage)
{
    return module << 2 | stage;
}

static enum stage stage_of(const struct hook *hook)
{
    return hook->action == HOOK_REGION ? STAGE_REGION : STAGE_ROUTINE;
}

static bool holds(const struct resolver *resolver, struct place place)
{
    return resolver->module == place.module &&
           place.offset - resolver->hook.offset < resolver->hook.size;
}

static void add_resolver(uint64_t module, const struct hook *hook)
{
    const struct resolver *known = LANE_ITEMS(resolvers, struct resolver);
    for (size_t i = 0; i < LANE_COUNT(resolvers, struct resolver); i++)
        if (known[i].module == module && known[i].hook.offset == hook->offset &&
            known[i].hook.action == hook->action)
            return;
    *LANE_PUSH(resolvers, struct resolver) = (struct resolver){module, *hook};
}

void hooks_add(uint64_t module, const struct hook *hook)
{
    if (hook->is_resolver) {
        add_resolver(module, hook);
        return;
    }
    uint64_t *slot = table_slot(&hooks_by_place, hook->offset, subkey(module, stage_of(hook)));
    if (!*slot) {
        struct hook *kept = LANE_PUSH(hooks, struct hook);
        *kept = *hook;
        *slot = (uint64_t)kept;
    }
}

const struct hook *hook_at(struct place place, enum stage stage)
{
    return (struct hook *)table_get(&hooks_by_place, place.offset, subkey(place.module, stage));
}

enum stage hooks_next_stage(struct place place, enum stage stage)
{
    while (stage != STAGE_CODE && !hook_at(place, stage))
        stage++;
    return stage;
}

bool hooks_is_own_loop(uint64_t source, uint64_t target)
{
    if (source < target)
        return false;
    struct place place = place_of(target);
    const struct hook *hook = hook_at(place, hooks_next_stage(place, STAGE_REGION));
    return hook && source - target < hook->size;
}

bool hooks_is_in_resolver(struct place place)
{
    for (size_t i = 0; i < LANE_COUNT(resolvers, struct resolver); i++)
        if (holds(LANE_ITEMS(resolvers, struct resolver) + i, place))
            return true;
    return false;
}

void hooks_resolved(struct place in_resolver, uint64_t chosen)
{
    struct place place = place_of(chosen);
    for (size_t i = 0; i < LANE_COUNT(resolvers, struct resolver); i++) {
        const struct resolver *resolver = LANE_ITEMS(resolvers, struct resolver) + i;
        if (!holds(resolver, in_resolver) || hook_at(place, stage_of(&resolver->hook)))
            continue;
        hooks_add(place.module, &(struct hook){.offset = place.offset,
                                               .pattern = resolver->hook.pattern,
                                               .action = resolver->hook.action});
        fragments_discard_at(chosen);
    }
}
