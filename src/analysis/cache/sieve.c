#include "analysis/cache/sieve.h"

static size_t add_accesses(struct cache_sieve *sieve, const struct trace_stretch *stretch,
                           size_t at, size_t end)
{
    struct cache_candidates *candidates = &sieve->candidates;
    const unsigned line_bits = sieve->line_bits;
    const uint64_t *addresses = stretch->addresses;
    const uint32_t *shapes = stretch->shapes;
    size_t count = candidates->count;
    for (; at < end; at++, count++) {
        uint64_t address = addresses[at], line = address >> line_bits;
        if ((address + (shapes[at] & CACHE_ODD_SIZE) - 1) >> line_bits != line)
            break;
        candidates->keys[count] = 2 * line + !!(shapes[at] & SHAPE_STORE);
        candidates->origins[count] = at << TOUCH_SLOT_SHIFT;
    }
    candidates->count = count;
    return at;
}

static void add_iterations(struct cache_sieve *sieve, const struct cache_probes *probes,
                           const uint32_t *iterations, size_t count)
{
    struct cache_candidates *candidates = &sieve->candidates;
    const unsigned line_bits = sieve->line_bits;
    for (size_t p = 0, width = probes->count; p < width; p++) {
        uint64_t address = probes->addresses[p], stride = probes->strides[p];
        uint64_t flags = probes->key_flags[p];
        uint32_t origin = probes->origins[p];
        for (size_t i = 0, to = candidates->count + p; i < count; i++, to += width) {
            candidates->keys[to] = (address + iterations[i] * stride) >> line_bits << 1 | flags;
            candidates->origins[to] = origin | iterations[i] << TOUCH_ITERATION_SHIFT;
        }
    }
    candidates->count += count * probes->count;
}

static void pick(struct cache_sieve *sieve, cache_picks picks)
{
    uint64_t before[CACHE_BATCH_ROOM];
    const uint64_t *keys = sieve->candidates.keys;
    cache_sieve_exchange(sieve, before);
    for (size_t first = 0, count = sieve->candidates.count; first < count; first += 64) {
        uint64_t bits = 0;
        for (size_t i = count < first + 64 ? count : first + 64; i-- > first;)
            bits = 2 * bits + ((keys[i] | (before[i] & TOUCH_WRITES)) != before[i]);
        picks[first / 64] = bits;
    }
}

const struct cache_sieve_code cache_portable_sieve = {add_accesses, add_iterations, pick};
