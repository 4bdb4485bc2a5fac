/* --cache-sweep: how deep in its set each line is found, with 1, 2, 4... sets. */
#pragma once

#include "analysis/cache/settings.h"

struct cache_sweep;

/* NULL, and below false, if memory ran out. */
struct cache_sweep *cache_sweep_create(const struct cache_settings *settings, struct budget *budget,
                                       bool is_tuned);
/* Accepts NULL. */
void cache_sweep_destroy(struct cache_sweep *sweep);

bool cache_sweep_take_stretch(void *sweep, const struct trace_stretch *stretch);
bool cache_sweep_take_event(struct cache_sweep *sweep, const struct trace_event *event);
int cache_sweep_collect(struct cache_sweep *sweep, struct findings *findings, struct error *error);
