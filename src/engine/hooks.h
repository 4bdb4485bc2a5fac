/* The functions whose entries the engine watches, as the supervisor found them by name: memset and
 * memcpy, allocators, and those that the user made regions. They are kept by place, so they outlast
 * dlclose. */
#pragma once

#include "engine/thread.h"
#include "stream/channel.h"
#include "stream/segment.h"

void hooks_add(uint64_t module, const struct hook *hook);

/* The first hook that acts in that stage at the place, and the one after it; or NULL. */
const struct hook *hook_at(struct place place, enum stage stage);
const struct hook *hook_after(const struct hook *hook);
/* The first stage, from `stage` on, that has work to do at the place. */
enum stage hooks_next_stage(struct place place, enum stage stage);
/* Whether a branch at `source` reaches a watched function's entry without calling it anew: it is a
 * loop in that function, or one routine handing on to another, as memcpy may to memmove. */
bool hooks_continues_call(uint64_t source, uint64_t target);

/* An indirect function's resolver picks one of several versions, which have no public names. So
 * the engine watches the resolver return, and hooks the address that it chose. */
bool hooks_is_in_resolver(struct place place);
void hooks_resolved(struct place in_resolver, uint64_t chosen);
