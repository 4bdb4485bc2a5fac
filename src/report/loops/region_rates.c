/* The predicted time of each region, beside what a native run took. A body's time is shared among
 * regions as its instructions are. */
#include <string.h>

#include "report/loops/private.h"

/* A path of open regions. */
struct path_time {
    struct timed_region *named;       /* or NULL if the filters leave its name out */
    const struct timed_region *timed; /* the innermost around it that has a native time */
    double seconds, memory_bytes;     /* with the paths nested in it */
};

static bool list_regions(const struct content *content, struct shown_loops *loops,
                         struct intern *names)
{
    ARRAY_EACH (region, &content->regions.names) {
        if (!region->name)
            continue;
        const struct region_time *time = region_times_find(&content->times, region->name);
        struct timed_region added = {region, .native_seconds = time ? time->seconds : 0};
        if (intern_add(names, region->name, strlen(region->name)) < 0 ||
            !array_push(&loops->regions, added))
            return false;
    }
    return true;
}

static void name_paths(const struct profile *profile, const struct shown_loops *loops,
                       const struct intern *names, struct path_time *paths)
{
    ARRAY_EACH (region, &profile->regions) {
        struct path_time *path = &paths[region - profile->regions.items];
        int32_t number = intern_find(names, region->name, strlen(region->name));
        path->named = number < 0 ? NULL : &loops->regions.items[number];
        if (path->named && path->named->native_seconds)
            path->timed = path->named;
        else if (region->parent != PROFILE_NONE)
            path->timed = paths[region->parent].timed;
    }
}

static void share_out(const struct shown_loops *loops, const region_parts *parts,
                      struct path_time *paths)
{
    ARRAY_EACH (part, parts) {
        struct shown_loop *loop = &loops->all[part->body];
        double share = (double)part->instructions / (double)loop->body->instructions;
        if (!loop_is_timed(loop))
            continue;
        paths[part->region].seconds += share * loop->verdict.seconds;
        paths[part->region].memory_bytes += share * loop->verdict.bytes[MACHINE_MEMORY];
        if (share > 0.5) {
            loop->region = paths[part->region].timed;
            loop->seconds_in_region = share * loop->verdict.seconds;
        }
    }
}

static bool is_inside_own_name(const struct profile *profile, const struct path_time *paths,
                               size_t path)
{
    const struct profile_region *regions = profile->regions.items;
    for (int32_t above = regions[path].parent; above != PROFILE_NONE; above = regions[above].parent)
        if (paths[above].named == paths[path].named)
            return true;
    return false;
}

static void add_up_paths(const struct profile *profile, struct path_time *paths)
{
    for (size_t i = profile->regions.count; i--;) {
        int32_t parent = profile->regions.items[i].parent;
        if (parent != PROFILE_NONE) {
            paths[parent].seconds += paths[i].seconds;
            paths[parent].memory_bytes += paths[i].memory_bytes;
        }
        if (paths[i].named && !is_inside_own_name(profile, paths, i)) {
            paths[i].named->predicted_seconds += paths[i].seconds;
            paths[i].named->memory_bytes += paths[i].memory_bytes;
        }
    }
}

bool loops_time_regions(const struct content *content, struct shown_loops *loops,
                        const region_parts *parts)
{
    struct intern names = {0};
    struct path_time *paths = calloc(content->profile->regions.count + 1, sizeof *paths);
    bool has_room = paths && list_regions(content, loops, &names);
    if (has_room) {
        name_paths(content->profile, loops, &names, paths);
        share_out(loops, parts, paths);
        add_up_paths(content->profile, paths);
    }
    intern_free(&names);
    free(paths);
    return has_room;
}

static size_t count_regions(const struct content *content)
{
    return content->loops->regions.count;
}

static void row_positive(struct row *row, double amount, double divisor)
{
    if (amount > 0 && divisor > 0)
        row_real(row, amount / divisor);
    else
        row_empty(row);
}

static void describe_region(const struct content *content, size_t index, struct row *row)
{
    const struct timed_region *timed = &content->loops->regions.items[index];
    const uint64_t *counts = timed->region->inclusive.values;
    const double amounts[] = {(double)counts[COUNTER_FLOPS],
                              (double)counts[COUNTER_BYTES_LOADED] +
                                  (double)counts[COUNTER_BYTES_STORED],
                              timed->memory_bytes};
    row_text(row, timed->region->name);
    row_positive(row, timed->predicted_seconds, 1);
    row_positive(row, timed->native_seconds, 1);
    for (size_t i = 0; i < LENGTH_OF(amounts); i++) {
        row_positive(row, amounts[i], timed->predicted_seconds);
        row_positive(row, amounts[i], timed->native_seconds);
    }
}

static bool stand_region(const struct content *content, struct standing *standing)
{
    const struct timed_region *timed = &content->loops->regions.items[standing->row];
    standing->name = timed->region->name;
    standing->weight = timed->region->inclusive.values[view_sort_counter(content)];
    return true;
}

static bool has_regions(const struct content *content)
{
    return loops_are_judged(content) && content->loops->regions.count;
}

const struct view view_region_rates = {
    .name = "region_rates",
    .title = "Regions: predicted, and achieved in the native run",
    .columns =
        (const struct view_column[]){
            {"name", "region", SHOW_NAME, NULL},
            {"predicted_seconds", "predicted", SHOW_SECONDS, NULL},
            {"native_seconds", "native", SHOW_SECONDS, NULL},
            {"predicted_flops_per_second", "flop/s", SHOW_FLOP_RATE, NULL},
            {"achieved_flops_per_second", "achieved", SHOW_FLOP_RATE, NULL},
            {"predicted_bytes_per_second", "bytes/s", SHOW_BYTE_RATE, NULL},
            {"achieved_bytes_per_second", "achieved", SHOW_BYTE_RATE, NULL},
            {"predicted_memory_bytes_per_second", "memory/s", SHOW_BYTE_RATE, NULL},
            {"achieved_memory_bytes_per_second", "achieved", SHOW_BYTE_RATE, NULL},
            {0}},
    .needs = NEEDS_LOOPS,
    .row_count = count_regions,
    .describe = describe_region,
    .stand = stand_region,
    .is_present = has_regions,
};
