/* Turns the options and the host's description into sets and ways, or refuses them. */
#include <inttypes.h>
#include <string.h>

#include "analysis/cache/settings.h"

enum { USUAL_LINE_BYTES = 64, MOST_LINES = 1 << 28, MOST_SWEEP_LINES = 1 << 26 };

static const struct cache_geometry default_levels[] = {
    {.bytes = 32 << 10, .ways = 8},
    {.bytes = 1 << 20, .ways = 16},
    {.bytes = 32 << 20, .ways = 16, .is_shared = true},
};

static const struct profile_cache *host_level(const struct analysis_common *common, int level)
{
    for (size_t i = 0; i < common->cache_count; i++) {
        const struct profile_cache *cache = &common->caches[i];
        if (cache->level == level && cache->bytes && strcmp(cache->kind, "instruction") != 0)
            return cache;
    }
    return NULL;
}

static bool is_usable_line(int32_t bytes)
{
    return bytes >= 4 && bytes <= CACHE_MOST_LINE_BYTES && !(bytes & (bytes - 1));
}

/* A level is shared if more CPUs have it than have the first. The last is in any case, as a small
 * virtual machine hides that. */
static void copy_host(struct cache_settings *settings, const struct analysis_common *common)
{
    const struct profile_cache *first = host_level(common, 1), *cache;
    if (!settings->line_bytes && is_usable_line(first->line_bytes))
        settings->line_bytes = first->line_bytes;
    bool is_shared = false;
    for (int n = 1; n <= CACHE_MOST_LEVELS && (cache = host_level(common, n)); n++) {
        bool has_ways = cache->ways > 0 && cache->ways <= CACHE_MOST_WAYS;
        is_shared |= cache->shared_by > first->shared_by || (n > 1 && !host_level(common, n + 1));
        settings->guesses_ways |= !has_ways;
        settings->levels[settings->level_count++] = (struct cache_geometry){
            .bytes = cache->bytes,
            .ways = has_ways ? (uint32_t)cache->ways : default_levels[n > 1].ways,
            .is_shared = is_shared,
        };
    }
}

static void choose_levels(struct cache_settings *settings, const struct analysis_common *common)
{
    if (settings->level_count) {
        settings->source = CACHE_OF_USER;
    } else if (host_level(common, 1)) {
        settings->source = CACHE_OF_HOST;
        copy_host(settings, common);
    } else {
        settings->source = CACHE_BY_DEFAULT;
        settings->level_count = LENGTH_OF(default_levels);
        memcpy(settings->levels, default_levels, sizeof default_levels);
    }
    if (!settings->line_bytes)
        settings->line_bytes = USUAL_LINE_BYTES;
}

/* The host's sizes need not divide evenly, since its ways may be a guess. */
static int count_sets(struct cache_settings *settings, unsigned index, struct error *error)
{
    struct cache_geometry *level = &settings->levels[index];
    uint64_t lines = level->bytes / settings->line_bytes;
    if (lines > MOST_LINES)
        return error_set(error, "cache level %u has %" PRIu64 " lines, and the limit is %d",
                         index + 1, lines, MOST_LINES);
    if (!level->ways && lines > CACHE_MOST_WAYS)
        return error_set(error,
                         "cache level %u would have %" PRIu64 " ways, and the limit is %d; "
                         "--reuse gives the misses of larger fully associative caches",
                         index + 1, lines, CACHE_MOST_WAYS);
    if (!level->ways)
        level->ways = lines ? lines : 1;
    level->sets = lines / level->ways;
    bool is_even = (uint64_t)level->sets * level->ways * settings->line_bytes == level->bytes;
    if (!level->sets || (!is_even && settings->source == CACHE_OF_USER))
        return error_set(error,
                         "cache level %u is impossible: %" PRIu64 " bytes are not a multiple of "
                         "%u ways times %u bytes a line",
                         index + 1, level->bytes, level->ways, settings->line_bytes);
    return 0;
}

static int divide_shared_levels(struct cache_settings *settings, struct error *error)
{
    if (settings->share > 1 && !settings->levels[settings->level_count - 1].is_shared)
        return error_set(error, "--share needs a shared cache level, and there is none");
    for (unsigned i = 0; i < settings->level_count; i++) {
        struct cache_geometry *level = &settings->levels[i];
        if (level->is_shared && level->sets < settings->share)
            return error_set(error, "--share %u is more than the %u sets of cache level %u",
                             settings->share, level->sets, i + 1);
        level->sets /= level->is_shared ? settings->share : 1;
    }
    return 0;
}

int cache_settle(void *context, const struct analysis_common *common, struct error *error)
{
    struct cache_settings *settings = context;
    choose_levels(settings, common);
    for (unsigned i = 0; i < settings->level_count; i++)
        if (count_sets(settings, i, error))
            return -1;
    if (divide_shared_levels(settings, error))
        return -1;
    if (!settings->sweeps_all_ways &&
        (uint64_t)settings->sweep_ways << settings->sweep_set_bits > MOST_SWEEP_LINES)
        return error_set(error, "the sweep is too large: --sweep-ways times 2^S may be at most %d",
                         MOST_SWEEP_LINES);
    return 0;
}
