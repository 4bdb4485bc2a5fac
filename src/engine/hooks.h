/* The functions whose entries the engine watches, as the supervisor found them by name: memset and
 * memcpy, and those that the user made regions. They are kept by place, so they outlast dlclose. */
#pragma once

#include "engine/thread.h"
#include "stream/channel.h"
#include "stream/segment.h"

void hooks_add(uint64_t module, const struct hook *hook);

/* The hook that acts in that stage at the place, or NULL. */
const struct hook *hook_at(struct place place, enum stage stage);
/* The first stage, from `stage` on, that has work to do at the place. */
enum stage hooks_next_stage(struct place place, enum stage stage);
/* Whether a branch at `source` that goes to `target` is only a loop in a watched function. */
bool hooks_is_own_loop(uint64_t source, uint64_t target);

/* An indirect function's resolver picks one of several versions, which have no public names. So
 * the engine watches the resolver return, and hooks the address that it chose. */
bool hooks_is_in_resolver(struct place place);
void hooks_resolved(struct place in_resolver, uint64_t chosen);
