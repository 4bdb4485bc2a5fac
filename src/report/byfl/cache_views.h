/* The three ways in which Byfl's text, tables and dump files show the sweep of --cache. */
#pragma once

#include "report/cache/state.h"

enum byfl_cache_view { BYFL_PRIVATE, BYFL_SHARED, BYFL_REMOTE, BYFL_CACHE_VIEWS };

static inline uint64_t byfl_cache_cold(const struct cache_report *report, enum byfl_cache_view view)
{
    return view == BYFL_PRIVATE ? report->sweep.private_cold : report->sweep.shared_cold;
}

static inline uint64_t byfl_cache_hits(const struct cache_depth_row *row, enum byfl_cache_view view)
{
    return view == BYFL_PRIVATE  ? row->private_hits
           : view == BYFL_SHARED ? row->shared_hits
                                 : row->remote_hits;
}

static inline uint64_t byfl_cache_accesses(const struct cache_report *report)
{
    return report->sweep_hits ? report->sweep.accesses : report->totals[SUM_ACCESSES];
}

static inline uint64_t byfl_cache_aligned(const struct cache_report *report)
{
    return report->totals[SUM_OPERATIONS] - report->totals[SUM_MISALIGNED];
}
