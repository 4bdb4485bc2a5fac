/* --footprint-sites: the unique bytes of each access site. These are the usual counters, with sites
 * for owners in place of functions. */
#pragma once

#include "analysis/analysis.h"

struct site_bytes;

/* NULL, and below false, if memory ran out. `context` is copied. */
struct site_bytes *site_bytes_create(const struct analysis_context *context);
/* Accepts NULL. */
void site_bytes_destroy(struct site_bytes *sites);
bool site_bytes_grow(struct site_bytes *sites, uint32_t site_count);
bool site_bytes_take_stretch(void *sites, const struct trace_stretch *stretch);
int site_bytes_store(const struct site_bytes *sites, struct findings *findings,
                     struct error *error);
