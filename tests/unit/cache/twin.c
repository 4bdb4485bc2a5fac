#include "twin.h"

#include <string.h>

void twin_lines_of(const struct kit_item *access, uint32_t line_bytes, twin_line_list *lines)
{
    lines->count = 0;
    for (uint32_t byte = 0; byte < shape_size(access->shape); byte++) {
        uint64_t line = (access->address + byte) / line_bytes;
        if (kit_byte_is_active(access, byte) &&
            (!lines->count || lines->items[lines->count - 1] != line))
            assert_true(array_push(lines, line));
    }
}

static struct twin_way *set_of(struct twin *twin, uint32_t thread, unsigned level, uint64_t line)
{
    const struct cache_geometry *geometry = &twin->settings.levels[level];
    struct twin_way **ways = &twin->ways[geometry->is_shared ? 0 : thread][level];
    if (!*ways)
        *ways = calloc((size_t)geometry->sets * geometry->ways, sizeof **ways);
    assert_non_null(*ways);
    return *ways + line % geometry->sets * geometry->ways;
}

static struct twin_way *find(struct twin *twin, uint32_t thread, unsigned level, uint64_t line)
{
    struct twin_way *set = set_of(twin, thread, level, line);
    for (uint32_t way = 0; way < twin->settings.levels[level].ways; way++)
        if (set[way].stamp && set[way].line == line)
            return &set[way];
    return NULL;
}

static void bring_in(struct twin *twin, uint32_t thread, unsigned level, uint64_t line)
{
    struct twin_way *set = set_of(twin, thread, level, line), *oldest = set;
    for (uint32_t way = 0; way < twin->settings.levels[level].ways; way++)
        if (set[way].stamp < oldest->stamp)
            oldest = &set[way];
    *oldest = (struct twin_way){line, ++twin->clock, false};
}

/* Returns whether another thread touched the line last. */
static bool take_over(struct twin *twin, uint32_t thread, uint64_t line)
{
    int32_t number = intern_add(&twin->lines, &line, sizeof line);
    if ((size_t)number == twin->last_threads.count)
        assert_true(array_push(&twin->last_threads, thread));
    bool is_remote = twin->last_threads.items[number] != thread;
    twin->last_threads.items[number] = thread;
    return is_remote;
}

/* Returns how many levels missed. */
static unsigned fetch(struct twin *twin, const struct kit_item *access, uint64_t line,
                      bool is_remote)
{
    struct cache_site_row *site = &twin->sites[access->site];
    unsigned level = 0;
    for (; level < twin->settings.level_count; level++) {
        struct twin_way *way = find(twin, access->thread, level, line);
        if (way) {
            way->stamp = ++twin->clock;
            site->remote_hits[level] += is_remote;
            break;
        }
        bring_in(twin, access->thread, level, line);
        site->misses[level]++;
        twin->interval[level].misses++;
    }
    return level;
}

static void make_dirty(struct twin *twin, const struct kit_item *access, uint64_t line)
{
    for (unsigned level = 0; level < twin->settings.level_count; level++) {
        struct twin_way *way = find(twin, access->thread, level, line);
        if (way && way->is_dirty)
            return;
        if (way)
            way->is_dirty = true;
        twin->sites[access->site].write_backs[level]++;
        twin->interval[level].write_backs++;
    }
}

static void touch(struct twin *twin, const struct kit_item *access, uint64_t line)
{
    uint64_t start = line * twin->settings.line_bytes;
    bool is_remote = take_over(twin, access->thread, line);
    if (access->shape & SHAPE_NON_TEMPORAL) {
        for (unsigned level = 0; level < twin->settings.level_count; level++) {
            struct twin_way *way = find(twin, access->thread, level, line);
            if (way)
                way->stamp = 0;
        }
        return;
    }
    struct cache_miss miss = {start > access->address ? start : access->address, access->index,
                              fetch(twin, access, line, is_remote)};
    if (miss.levels)
        assert_true(array_push(&twin->misses, (struct twin_miss){access->piece, miss}));
    if (access->shape & SHAPE_STORE)
        make_dirty(twin, access, line);
}

static void count_access(struct twin *twin, const struct kit_item *access, uint64_t lines)
{
    struct cache_site_row *site = &twin->sites[access->site];
    uint32_t size = shape_size(access->shape), line_bytes = twin->settings.line_bytes;
    site->instruction = (int32_t)access->instruction;
    site->is_store = access->shape & SHAPE_STORE;
    site->operations++;
    site->misaligned += lines > (size + line_bytes - 1) / line_bytes;
    if (access->shape & SHAPE_NON_TEMPORAL) {
        site->non_temporal++;
        for (uint32_t byte = 0; byte < size; byte++)
            site->non_temporal_bytes += kit_byte_is_active(access, byte);
    } else {
        site->accesses += lines;
        twin->interval[0].accesses += lines;
    }
}

static void end_interval(struct twin *twin, int32_t phase)
{
    for (unsigned level = 0; level < twin->settings.level_count; level++) {
        struct cache_phase_row *sum = &twin->phases[phase + 1][level];
        sum->accesses += level ? twin->interval[level - 1].misses : twin->interval[0].accesses;
        sum->misses += twin->interval[level].misses;
        sum->write_backs += twin->interval[level].write_backs;
    }
    memset(twin->interval, 0, sizeof twin->interval);
}

void twin_run(struct twin *twin, const struct cache_settings *settings, struct kit_stream *stream)
{
    *twin = (struct twin){.settings = *settings};
    twin->sites = calloc(kit_sizes(stream).sites + 1, sizeof *twin->sites);
    assert_non_null(twin->sites);
    twin_line_list lines = {0};
    ARRAY_EACH (item, kit_items(stream)) {
        if (item->kind == ITEM_EVENT && item->event.kind == EVENT_INTERVAL)
            end_interval(twin, item->event.phase);
        if (item->kind != ITEM_ACCESS)
            continue;
        twin_lines_of(item, settings->line_bytes, &lines);
        count_access(twin, item, lines.count);
        ARRAY_EACH (line, &lines)
            touch(twin, item, *line);
    }
    array_free(&lines);
}

void twin_free(struct twin *twin)
{
    for (int thread = 0; thread < TWIN_THREADS; thread++)
        for (int level = 0; level < CACHE_MOST_LEVELS; level++)
            free(twin->ways[thread][level]);
    intern_free(&twin->lines);
    array_free(&twin->last_threads);
    array_free(&twin->misses);
    free(twin->sites);
}
