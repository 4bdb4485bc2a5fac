/* Runs --cache on a test stream, with options as a user writes them. */
#pragma once

#include "analysis/cache/cache.h"
#include "analysis/cache/settings.h"
#include "kit/kit.h"

/* `options` is like "cache-levels=32K:8|share=2". Returns what parsing and settling return. */
int trial_settle(const char *options, const struct analysis_common *common,
                 struct cache_settings *settings, struct error *error);
/* `setup.settings` is ignored. */
struct kit_run *trial_start(const char *options, struct kit_setup setup);
/* Collects, and adds up all sites. */
struct cache_site_row trial_totals(struct kit_run *run);
