/* Makes candidates of accesses, and picks those that can change something.
 *
 * A touch changes nothing if the last one in its set of the first level was of the same line,
 * unless it is a store and that was a load. The sieve remembers the last key for groups of those
 * sets. */
#pragma once

#include <stdbool.h>

#include "analysis/cache/batch.h"
#include "stream/trace.h"

enum { CACHE_MOST_GROUPS = 256, CACHE_MOST_PROBES = 256 };

struct cache_sieve {
    struct cache_candidates candidates;
    uint64_t latest[CACHE_MOST_GROUPS];
    uint32_t group_mask;
    unsigned line_bits;
};

/* One byte in each line that an iteration of a loop may touch. */
struct cache_probes {
    uint64_t addresses[CACHE_MOST_PROBES], strides[CACHE_MOST_PROBES];
    uint64_t key_flags[CACHE_MOST_PROBES];
    uint32_t origins[CACHE_MOST_PROBES];
    uint32_t count;
};

/* A bit for each candidate. */
typedef uint64_t cache_picks[CACHE_BATCH_ROOM / 64];

struct cache_sieve_code {
    /* Adds accesses from `at` up to `end`, or to the first that is odd: has holes, is non-temporal,
     * continues another or leaves its line. Returns where it stopped. */
    size_t (*add_accesses)(struct cache_sieve *sieve, const struct trace_stretch *stretch,
                           size_t at, size_t end);
    void (*add_iterations)(struct cache_sieve *sieve, const struct cache_probes *probes,
                           const uint32_t *iterations, size_t count);
    /* Bits past the candidates are rubbish. */
    void (*pick)(struct cache_sieve *sieve, cache_picks picks);
};

extern const struct cache_sieve_code cache_portable_sieve;
/* NULL if this processor cannot run it. */
const struct cache_sieve_code *cache_vector_sieve(void);

/* Either flag makes an access seem larger than any line. */
enum { CACHE_ODD_SIZE = SHAPE_SIZE | SHAPE_NON_TEMPORAL | SHAPE_HOLES | SHAPE_CONTINUED };

/* For each candidate, the key that was its group's latest. */
static inline void cache_sieve_exchange(struct cache_sieve *sieve, uint64_t *before)
{
    const uint64_t *keys = sieve->candidates.keys, doubled_mask = 2 * sieve->group_mask;
#pragma GCC unroll 4
    for (size_t i = 0, count = sieve->candidates.count; i < count; i++) {
        uint64_t key = keys[i];
        uint64_t *latest =
            (uint64_t *)((char *)sieve->latest + (key & doubled_mask) * (sizeof key / 2));
        before[i] = *latest;
        *latest = key;
    }
}
