#include "engine/zone.h"

#include <string.h>
#include <sys/mman.h>

#include "engine/engine.h"

enum { LANE_STEP = 64 * KIB, FIRST_BUCKETS = 256 };

bool zone_try_map(void *address, size_t bytes)
{
    return ZONE_SYS(SYS_mmap, address, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == (long)address;
}

void zone_map(void *address, size_t bytes)
{
    if (!zone_try_map(address, bytes))
        engine_stop("the engine ran out of memory");
}

void zone_unmap(void *address, size_t bytes)
{
    sys(SYS_munmap, address, bytes);
}

void *zone_take_lane(void)
{
    static uint64_t taken;
    /* Staggered, or the lanes' first items would all compete for one cache set. */
    uint64_t lane = ZONE_MIDDLE + taken * (ZONE_LANE_BYTES + PAGE);
    taken++;
    if (lane + ZONE_LANE_BYTES > ZONE_END)
        engine_stop("internal error: no lane is left");
    return (void *)lane;
}

void *lane_extend(struct lane *lane, size_t bytes)
{
    if (!lane->base)
        lane->base = zone_take_lane();
    if (lane->used + bytes > lane->mapped) {
        size_t wanted = round_up(lane->used + bytes + lane->mapped / 4, LANE_STEP);
        if (wanted > ZONE_LANE_BYTES)
            engine_stop("the program has run more code than the engine's tables hold");
        zone_map(lane->base + lane->mapped, wanted - lane->mapped);
        lane->mapped = wanted;
    }
    lane->used += bytes;
    return lane->base + lane->used - bytes;
}

struct table_entry {
    uint64_t key, subkey, value;
    struct table_entry *next;
};

static struct table_entry **bucket_of(const struct table *table, uint64_t key, uint64_t subkey)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (key + subkey * golden_ratio) * golden_ratio >> 32;
    size_t count = LANE_COUNT(table->buckets, struct table_entry *);
    return LANE_ITEMS(table->buckets, struct table_entry *) + (hash & (count - 1));
}

static struct table_entry *find_entry(const struct table *table, uint64_t key, uint64_t subkey)
{
    struct table_entry *entry = table->buckets.used ? *bucket_of(table, key, subkey) : NULL;
    while (entry && (entry->key != key || entry->subkey != subkey))
        entry = entry->next;
    return entry;
}

static void chain_entry(struct table *table, struct table_entry *entry)
{
    struct table_entry **bucket = bucket_of(table, entry->key, entry->subkey);
    entry->next = *bucket;
    *bucket = entry;
}

static void double_buckets(struct table *table)
{
    size_t old_bytes = table->buckets.used;
    lane_extend(&table->buckets, old_bytes ? old_bytes : FIRST_BUCKETS * sizeof(void *));
    memset(table->buckets.base, 0, old_bytes);
    for (size_t i = 0; i < LANE_COUNT(table->entries, struct table_entry); i++)
        chain_entry(table, LANE_ITEMS(table->entries, struct table_entry) + i);
}

uint64_t table_get(const struct table *table, uint64_t key, uint64_t subkey)
{
    struct table_entry *entry = find_entry(table, key, subkey);
    return entry ? entry->value : 0;
}

uint64_t *table_slot(struct table *table, uint64_t key, uint64_t subkey)
{
    struct table_entry *entry = find_entry(table, key, subkey);
    if (!entry) {
        if (LANE_COUNT(table->entries, struct table_entry) == LANE_COUNT(table->buckets, void *))
            double_buckets(table);
        entry = LANE_PUSH(table->entries, struct table_entry);
        *entry = (struct table_entry){.key = key, .subkey = subkey};
        chain_entry(table, entry);
    }
    return &entry->value;
}
