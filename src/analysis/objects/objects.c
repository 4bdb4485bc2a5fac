#include "analysis/objects/objects.h"

#include <inttypes.h>

#include "analysis/cache/cache.h"
#include "analysis/objects/helpers.h"
#include "analysis/objects/records.h"
#include "analysis/objects/traffic.h"

_Static_assert((int)OBJECT_MOST_LEVELS == (int)CACHE_MOST_LEVELS, "a column for each level");

struct objects_settings {
    bool has_records;
};

struct objects {
    struct traffic traffic;
    struct analysis_context context;
    struct call_stacks stacks;
    struct helpers helpers;
    struct layout layout;
    struct records records;
};

static void destroy(void *state)
{
    struct objects *objects = state;
    traffic_free(&objects->traffic);
    records_free(&objects->records);
    call_stacks_free(&objects->stacks);
    helpers_free(&objects->helpers);
    layout_free(&objects->layout);
    budget_give_back(objects->context.budget, objects, sizeof *objects);
}

static void *create(const struct analysis_context *context)
{
    struct objects *objects = budget_take(context->budget, sizeof *objects);
    if (!objects)
        return NULL;
    objects->context = *context;
    objects->stacks.budget = context->budget;
    objects->helpers.context = &objects->context;
    objects->traffic.layout = objects->records.layout = &objects->layout;
    objects->layout.has_records = ((const struct objects_settings *)context->settings)->has_records;
    if (!layout_start(&objects->layout, context->budget, context->resolver) ||
        !traffic_start(&objects->traffic)) {
        destroy(objects);
        return NULL;
    }
    cache_keep_misses(context->leader);
    return objects;
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    return traffic_grow(&((struct objects *)state)->traffic, sizes->sites);
}

static bool take_records(struct objects *objects, const struct trace_stretch *stretch,
                         uint32_t time)
{
    return !objects->layout.has_records || records_take_stretch(&objects->records, stretch, time);
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct objects *objects = state;
    struct cache_misses misses = cache_last_misses(objects->context.leader);
    struct traffic_progress done = {0};
    uint32_t transfer = 0;
    for (uint32_t i = 0; i < stretch->notice_count; i++) {
        struct trace_notice notice = stretch->notices[i];
        if (!traffic_take_stretch(&objects->traffic, stretch, &misses, &done, notice.time) ||
            !take_records(objects, stretch, notice.time) ||
            !call_stacks_advance(&objects->stacks, stretch, &transfer, notice.time) ||
            (notice.kind != NOTICE_LOCAL &&
             !helpers_find_site(&objects->helpers, &objects->stacks.running,
                                &notice.instruction)) ||
            !layout_take_notice(&objects->layout, &notice, stretch->origin + notice.time))
            return false;
    }
    return traffic_take_stretch(&objects->traffic, stretch, &misses, &done, UINT32_MAX) &&
           take_records(objects, stretch, UINT32_MAX) &&
           call_stacks_advance(&objects->stacks, stretch, &transfer, UINT32_MAX);
}

static bool take_loop(void *state, const struct trace_loop *loop)
{
    struct objects *objects = state;
    return traffic_take_loop(&objects->traffic, loop, cache_last_misses(objects->context.leader)) &&
           (!objects->layout.has_records ||
            loop_expand(loop, &objects->records, records_take_whole));
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct objects *objects = state;
    return layout_take_event(&objects->layout, event) &&
           call_stacks_take_event(&objects->stacks, event);
}

/* What collecting adds to an object. */
struct outcome {
    uint64_t last_access; /* or 0 */
    uint32_t row;
};

static struct object_row row_of(const struct catalog *catalog, const struct object *object,
                                const struct outcome *outcome)
{
    bool is_tagged = object->tag >= 0;
    return (struct object_row){
        .kind = is_tagged ? OBJECT_TAG : object->kind,
        .name = catalog_text(catalog, is_tagged ? object->tag : object->name),
        .instruction = (int32_t)object->instruction,
        .module = catalog_text(catalog, object->module),
        .address = object->address,
        .allocations = object->size.allocations,
        .resizes = object->size.resizes,
        .bytes_allocated = object->size.bytes_allocated,
        .peak_live_bytes = object->size.peak_live_bytes,
        .live_bytes = object->size.live_bytes,
        .first_allocation = object->life.first_allocation,
        .first_access = object->life.first_access,
        .last_access = outcome->last_access ? (int64_t)outcome->last_access : OBJECT_NEVER,
        .last_release = object->life.last_release};
}

/* Leaves out what was neither allocated nor accessed. */
static int store_objects(const struct catalog *catalog, struct outcome *outcomes,
                         struct findings *findings, struct error *error)
{
    for (uint32_t i = UNOWNED_OBJECT, row_count = 0; i < catalog->count; i++) {
        struct object_row row = row_of(catalog, &catalog->objects.items[i], &outcomes[i]);
        if (row.first_allocation == OBJECT_NEVER && row.last_access == OBJECT_NEVER)
            continue;
        outcomes[i].row = row_count++;
        if (findings_add(findings, &objects_table, &row, error))
            return -1;
    }
    return 0;
}

static int store_traffic(const struct objects *objects, const struct outcome *outcomes,
                         struct findings *findings, struct error *error)
{
    const struct traffic *traffic = &objects->traffic;
    for (size_t i = 0; i < traffic->capacity; i++) {
        const struct traffic_pair *pair = &traffic->pairs[i];
        if (!pair->accesses && !pair->bytes)
            continue;
        const struct trace_site *site = &objects->context.code->sites[traffic_site(pair)];
        const uint64_t *by_depth = traffic->misses[i].by_depth;
        struct object_traffic_row row = {.object = outcomes[traffic_object(pair)].row,
                                         .instruction = (int32_t)site->instruction,
                                         .is_store = site->is_store,
                                         .accesses = pair->accesses,
                                         .bytes = pair->bytes,
                                         .l4_misses = by_depth[3]};
        row.l3_misses = row.l4_misses + by_depth[2];
        row.l2_misses = row.l3_misses + by_depth[1];
        row.l1_misses = row.l2_misses + by_depth[0];
        if (findings_add(findings, &object_traffic_table, &row, error))
            return -1;
    }
    return 0;
}

static int store_settings(const struct objects *objects, struct findings *findings,
                          struct error *error)
{
    if (objects->layout.lost_tag_count &&
        findings_note(findings, error,
                      "%" PRIu64 " of the data tags had no effect: outside a known heap block, "
                      "mapping or global variable, a tag needs a size.",
                      objects->layout.lost_tag_count))
        return -1;
    struct object_setting_row row = {.cache_levels = cache_level_count(objects->context.leader)};
    return findings_add(findings, &object_settings_table, &row, error);
}

static int collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    const struct objects *objects = state;
    struct outcome *outcomes = calloc(objects->layout.catalog.count, sizeof *outcomes);
    if (!outcomes)
        return error_no_memory(error);
    for (size_t i = 0; i < objects->traffic.capacity; i++) {
        const struct traffic_pair *pair = &objects->traffic.pairs[i];
        struct outcome *outcome = &outcomes[traffic_object(pair)];
        if (pair->last_time > outcome->last_access)
            outcome->last_access = pair->last_time;
    }
    bool has_failed = store_settings(objects, findings, error) ||
                      store_objects(&objects->layout.catalog, outcomes, findings, error) ||
                      store_traffic(objects, outcomes, findings, error) ||
                      records_store(&objects->records, &objects->context, findings, error);
    free(outcomes);
    return has_failed ? -1 : 0;
}

static int take_records_option(void *settings, const char *text, struct error *error)
{
    (void)text, (void)error;
    ((struct objects_settings *)settings)->has_records = true;
    return 0;
}

static unsigned further_needs(const void *settings)
{
    return ((const struct objects_settings *)settings)->has_records ? NEEDS_LOCALS : 0;
}

static const struct analysis_option options[] = {
    {"object-records", NULL, "also keep the records of Byfl's table [off]", take_records_option},
    {0},
};

const struct analysis objects_analysis = {
    .name = "objects",
    .help = "traffic, misses, size and lifetime by data object; implies --cache",
    .options = options,
    .settings_size = sizeof(struct objects_settings),
    .default_settings = &(const struct objects_settings){0},
    .needs = NEEDS_ACCESSES | NEEDS_NOTICES | NEEDS_TRANSFERS,
    .further_needs = further_needs,
    .follows = &cache_analysis,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .take_event = take_event,
    .collect = collect,
};
