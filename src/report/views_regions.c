/* The views by region. */
#include <string.h>

#include "report/view.h"

#define OUTSIDE "(outside)"

static void fill(const struct region_row *region, struct row *row)
{
    row->counters = region->inclusive;
    row->second = region->exclusive;
}

static void add_entries(struct row *row, const struct region_row *region)
{
    if (region->name)
        row_count(row, region->entries);
    else
        row_empty(row);
}

static void add_native_time(struct row *row, const struct region_time *time,
                            const struct counters *counters)
{
    enum { CELLS = 4 };
    if (!time) {
        for (int i = 0; i < CELLS; i++)
            row_empty(row);
        return;
    }
    const uint64_t *values = counters->values;
    double bytes = (double)values[COUNTER_BYTES_LOADED] + (double)values[COUNTER_BYTES_STORED];
    row_count(row, time->entries);
    row_real(row, time->seconds);
    row_real(row, (double)values[COUNTER_FLOPS] / time->seconds);
    row_real(row, bytes / time->seconds);
}

static size_t count_names(const struct content *content)
{
    return content->regions.names.count;
}

static void fill_name(const struct content *content, size_t index, struct row *row)
{
    fill(&content->regions.names.items[index], row);
}

static void describe_name(const struct content *content, size_t index, struct row *row)
{
    const struct region_row *region = &content->regions.names.items[index];
    row_text(row, region->name);
    row_text(row, region->name ?: OUTSIDE);
    add_entries(row, region);
    add_native_time(row, region->name ? region_times_find(&content->times, region->name) : NULL,
                    &region->inclusive);
}

static bool stand_name(const struct content *content, struct standing *standing)
{
    standing->name = content->regions.names.items[standing->row].name ?: OUTSIDE;
    return true;
}

const struct view view_regions = {
    "regions",
    "Regions (with those nested in them)",
    (const struct view_column[]){{"name", NULL, SHOW_NAME, NULL},
                                 {NULL, "region", SHOW_NAME, NULL},
                                 {"entries", "entries", SHOW_COUNT, NULL},
                                 {"native_entries", NULL, SHOW_COUNT, NULL},
                                 {"native_seconds", "native", SHOW_SECONDS, NULL},
                                 {"flops_per_second", "flop/s", SHOW_FLOP_RATE, NULL},
                                 {"bytes_per_second", "bytes/s", SHOW_BYTE_RATE, NULL},
                                 {0}},
    NEEDS_REGIONS,
    .has_counters = true,
    .second_key = "exclusive",
    .overlaps = true,
    .row_count = count_names,
    .counters = fill_name,
    .describe = describe_name,
    .stand = stand_name,
};

static size_t count_paths(const struct content *content)
{
    return content->regions.paths.count;
}

static void fill_path(const struct content *content, size_t index, struct row *row)
{
    fill(&content->regions.paths.items[index], row);
}

/* "outer/inner", written from the end. */
static void add_path(struct row *row, const struct profile_region *regions, int32_t last)
{
    size_t size = 0;
    for (int32_t at = last; at != PROFILE_NONE; at = regions[at].parent)
        size += strlen(regions[at].name) + 1;
    char *path = size ? malloc(size) : NULL;
    if (!path) {
        row->failed |= size > 0;
        row_empty(row);
        row_text(row, OUTSIDE);
        return;
    }
    for (int32_t at = last; at != PROFILE_NONE; at = regions[at].parent) {
        size_t length = strlen(regions[at].name);
        size -= length + 1;
        *(char *)mempcpy(path + size, regions[at].name, length) = at == last ? '\0' : '/';
    }
    row_format(row, "%s", path);
    row_format(row, "%s", path);
    free(path);
}

static void describe_path(const struct content *content, size_t index, struct row *row)
{
    const struct region_row *region = &content->regions.paths.items[index];
    const struct profile_region *regions = content->profile->regions.items;
    row_id(row, region->path);
    row_id(row, region->name ? regions[region->path].parent : PROFILE_NONE);
    row_text(row, region->name);
    add_path(row, regions, region->path);
    add_entries(row, region);
}

static bool stand_path(const struct content *content, struct standing *standing)
{
    standing->name = content->regions.paths.items[standing->row].name ?: OUTSIDE;
    return true;
}

const struct view view_region_paths = {
    "region_paths",
    "Regions, by nesting",
    (const struct view_column[]){{"id", NULL, SHOW_ID, NULL},
                                 {"parent", NULL, SHOW_ID, NULL},
                                 {"name", NULL, SHOW_NAME, NULL},
                                 {"path", NULL, SHOW_PATH, NULL},
                                 {NULL, "path", SHOW_PATH, NULL},
                                 {"entries", "entries", SHOW_COUNT, NULL},
                                 {0}},
    NEEDS_REGIONS,
    ORDER_NATURAL,
    .has_counters = true,
    .second_key = "exclusive",
    .overlaps = true,
    .row_count = count_paths,
    .counters = fill_path,
    .describe = describe_path,
    .stand = stand_path,
};
