/* Joins the findings of --cache, --reuse, --patterns and --objects at each access site, and gives
 * every body its sites and objects. */
#include <math.h>

#include "report/cache/state.h"
#include "report/loops/private.h"
#include "report/objects/merged_objects.h"
#include "report/objects/objects.h"
#include "report/patterns/sites.h"
#include "report/reuse/results.h"

/* The first accesses of a slice all miss, so a few must not stand for many. */
enum { LEAST_SAMPLE = 10000, MOST_STRETCH = 10 };

struct site {
    int32_t body;
    size_t number; /* among the curves */
    struct judge_site found;
    uint64_t touches;                           /* by --reuse */
    uint64_t pattern_accesses, object_accesses; /* of the class and the object that it has */
};

struct use {
    int32_t body, object;
    struct loop_object shown;
};

struct join {
    const struct content *content;
    struct shown_loops *loops;
    const struct cache_report *cache; /* these three are NULL if they have no part */
    const struct reuse_results *reuse;
    const struct merged_objects *objects;
    struct intern site_numbers, use_numbers;
    ARRAY(struct site) sites;
    ARRAY(uint64_t) curves;
    ARRAY(struct use) uses;
    bool failed; /* memory ran out */
};

/* NULL if the instruction is in no body, or memory ran out. Valid until the next call. */
static struct site *find_site(struct join *join, int32_t instruction, bool is_store)
{
    if (instruction == PROFILE_NONE)
        return NULL;
    const struct loop_forest *forest = &join->loops->forest;
    const struct profile_instruction *at = &join->content->profile->instructions.items[instruction];
    int32_t node = flow_graph_find(&forest->graph, at->function, at->address);
    if (node == PROFILE_NONE)
        return NULL;
    uint64_t key[] = {at->address, 2 * (uint64_t)node + is_store};
    int32_t number = intern_add(&join->site_numbers, key, sizeof key);
    struct site added = {forest->body_of_node[node], join->sites.count,
                         .found = {.address = at->address, .is_store = is_store}};
    join->failed |=
        number < 0 || ((size_t)number == join->sites.count &&
                       (!array_push(&join->sites, added) ||
                        (join->reuse && !array_extend(&join->curves, join->reuse->sizes))));
    return join->failed ? NULL : &join->sites.items[number];
}

/* The sections have read the same rows, and have checked them and their sums. */

static int take_cache_site(void *context, const void *untyped, struct error *error)
{
    (void)error;
    struct join *join = context;
    const struct cache_site_row *row = untyped;
    struct site *site = join->cache->processes[row->process]
                            ? find_site(join, row->instruction, row->is_store)
                            : NULL;
    if (!site)
        return 0;
    site->found.accesses += row->operations;
    site->found.misaligned += row->misaligned;
    site->found.non_temporal_bytes += row->non_temporal_bytes;
    for (unsigned level = 0; level < join->cache->setup.level_count; level++) {
        site->found.misses[level] += row->misses[level];
        site->found.write_backs[level] += row->write_backs[level];
    }
    return 0;
}

static int take_reuse_site(void *context, const void *untyped, struct error *error)
{
    (void)error;
    struct join *join = context;
    const struct reuse_site *row = untyped;
    uint64_t buckets[REUSE_BUCKETS];
    if (!join->reuse->processes[row->process] || !reuse_buckets_decode(row->buckets, buckets))
        return 0;
    struct site *site = find_site(join, row->instruction, row->is_store);
    if (!site)
        return 0;
    site->touches += reuse_bucket_sum(buckets);
    for (unsigned size = 0; size < join->reuse->sizes; size++)
        join->curves.items[site->number * join->reuse->sizes + size] += reuse_misses(buckets, size);
    return 0;
}

static void take_pattern(struct join *join, const struct shown_site *shown)
{
    struct site *site = find_site(join, shown->instruction, shown->is_store);
    if (!site)
        return;
    join->loops->all[site->body].pattern_accesses[shown->kind] += shown->accesses;
    if (shown->accesses <= site->pattern_accesses)
        return;
    const struct stride_bin *usual = shown_site_usual_bin(shown);
    site->pattern_accesses = shown->accesses;
    site->found.pattern = JUDGE_CONSTANT + (shown->kind - PATTERN_CONSTANT);
    site->found.stride_bytes = usual ? usual->least : 0;
    site->found.element_bytes = shown->element_bytes;
}

static struct loop_object *find_use(struct join *join, int32_t body, int32_t number)
{
    const struct merged_object *object = &join->objects->objects.items[number];
    profile_strings *strings = &join->loops->strings;
    int32_t key[] = {body, number};
    int32_t use = intern_add(&join->use_numbers, key, sizeof key);
    if (use >= 0 && (size_t)use < join->uses.count)
        return &join->uses.items[use].shown;
    char *name = use < 0 ? NULL : objects_label(join->content, object);
    if (!name || !array_push(strings, name)) {
        free(name);
        return NULL;
    }
    struct use added = {
        body, number, {name, objects_kind_name(object), .size = object->size.peak_live_bytes}};
    return array_push(&join->uses, added) ? &join->uses.items[use].shown : NULL;
}

static int take_traffic(void *context, const void *untyped, struct error *error)
{
    struct join *join = context;
    const struct object_traffic_row *row = untyped;
    struct site *site = find_site(join, row->instruction, row->is_store);
    if (!site)
        return 0;
    int32_t number = merged_object_of_row(join->objects, row);
    struct loop_object *use = find_use(join, site->body, number);
    if (!use)
        return error_no_memory(error);
    use->accesses += row->accesses;
    use->bytes += row->bytes;
    use->l1_misses += row->l1_misses;
    if (row->accesses <= site->object_accesses)
        return 0;
    enum object_kind kind = join->objects->objects.items[number].kind;
    site->object_accesses = row->accesses;
    site->found.object = kind == OBJECT_NONE || kind == OBJECT_STACK ? NULL : use->name;
    site->found.object_id = number;
    site->found.object_blocks = join->objects->objects.items[number].size.allocations /
                                join->content->profile->processes.count;
    site->found.object_bytes = site->found.object ? use->size : 0;
    return 0;
}

static int read_table(struct join *join, const struct section *section, const struct table *table,
                      finding_visitor *take, struct error *error)
{
    return section_read(join->content, section, table, OF_ALL_PROCESSES, take, join, error);
}

static int read_findings(struct join *join, struct error *error)
{
    if ((join->cache &&
         read_table(join, &cache_section, &cache_sites_table, take_cache_site, error)) ||
        (join->reuse &&
         read_table(join, &reuse_section, &reuse_sites_table, take_reuse_site, error)) ||
        (join->objects &&
         read_table(join, &objects_section, &object_traffic_table, take_traffic, error)))
        return -1;
    if (join->loops->has_patterns)
        ARRAY_EACH (site, &shown_patterns(join->content)->sites)
            take_pattern(join, site);
    return join->failed ? error_no_memory(error) : 0;
}

/* Whether the analysis saw just what the counters show. `taken` are the processes that it uses. */
static bool matches_counters(const struct content *content, const struct section *section,
                             const bool *taken)
{
    const struct coverage *coverage = section_coverage(content, section);
    const struct filter *filter = &content->options->filter;
    for (size_t i = 0; i < content->profile->processes.count; i++)
        if (content->tally.selection.processes[i] && !taken[i])
            return false;
    return !coverage->is_slice && !coverage->is_cut_short && !filter->regions.count &&
           !filter->threads.count && !content->instructions_left_out;
}

static void scale(uint64_t *counts, size_t count, double factor)
{
    for (size_t i = 0; factor != 1 && i < count; i++)
        counts[i] = (uint64_t)fmin(round((double)counts[i] * factor), 0x1p63);
}

/* What to multiply an analysis's counts by; 0 if it saw too few of the body's accesses. */
static double factor_for(struct shown_loop *loop, bool matches, uint64_t seen)
{
    double counted = (double)loop->evidence.loads + (double)loop->evidence.stores;
    if (matches || counted == (double)seen)
        return 1;
    if (!seen || (seen < LEAST_SAMPLE && counted > MOST_STRETCH * (double)seen))
        return 0;
    loop->evidence.is_scaled = true;
    loop->analysed_share = (double)seen / (counted ?: 1);
    return counted / (double)seen;
}

static void add_cache(const struct join *join, struct shown_loop *loop, double factor)
{
    const struct cache_setup *setup = &join->cache->setup;
    loop->evidence.cache_count = factor ? setup->level_count : 0;
    loop->evidence.line_bytes = setup->model.line_bytes;
    for (unsigned level = 0; level < setup->level_count; level++)
        loop->evidence.cache_bytes[level] = (uint64_t)setup->levels[level].sets *
                                            setup->levels[level].ways * setup->model.line_bytes;
}

static struct judge_site finish_site(const struct join *join, const struct shown_loop *loop,
                                     struct site site, double cache_factor, double reuse_factor)
{
    scale(&site.found.accesses, 1, cache_factor);
    scale(&site.found.misaligned, 1, cache_factor);
    scale(&site.found.non_temporal_bytes, 1, cache_factor);
    scale(site.found.misses, JUDGE_MAX_CACHES, cache_factor);
    scale(site.found.write_backs, JUDGE_MAX_CACHES, cache_factor);
    if (join->reuse && reuse_factor) {
        uint64_t *curve = &join->curves.items[site.number * join->reuse->sizes];
        scale(curve, join->reuse->sizes, reuse_factor);
        scale(&site.touches, 1, reuse_factor);
        site.found.curve = curve;
        site.found.curve_length = join->reuse->sizes;
    }
    if (!loop->evidence.cache_count)
        site.found.accesses = site.touches ?: site.pattern_accesses ?: site.object_accesses;
    return site.found;
}

static void give_sites(const struct join *join)
{
    const struct content *content = join->content;
    struct shown_loops *loops = join->loops;
    bool cache_matches =
        join->cache && matches_counters(content, &cache_section, join->cache->processes);
    bool reuse_matches =
        join->reuse && matches_counters(content, &reuse_section, join->reuse->processes);
    const struct site *sites = join->sites.items;
    for (size_t body = 0, first = 0, end = 0; body < loops->forest.bodies.count;
         body++, first = end) {
        struct shown_loop *loop = &loops->all[body];
        uint64_t operations = 0, touches = 0;
        for (; end < join->sites.count && (size_t)sites[end].body == body; end++) {
            operations += sites[end].found.accesses;
            touches += sites[end].touches;
        }
        double cache_factor = join->cache ? factor_for(loop, cache_matches, operations) : 0;
        double reuse_factor = join->reuse ? factor_for(loop, reuse_matches, touches) : 0;
        if (join->cache)
            add_cache(join, loop, cache_factor);
        if (join->reuse && reuse_factor)
            loop->evidence.reuse_line_bytes = join->reuse->setting.line_bytes;
        for (size_t i = first; i < end; i++)
            loops->sites.items[i] = finish_site(join, loop, sites[i], cache_factor, reuse_factor);
        loop->evidence.sites = first < end ? &loops->sites.items[first] : NULL;
        loop->evidence.site_count = end - first;
    }
}

static void give_objects(const struct join *join)
{
    for (size_t i = 0; i < join->uses.count; i++) {
        struct shown_loop *loop = &join->loops->all[join->uses.items[i].body];
        join->loops->objects.items[i] = join->uses.items[i].shown;
        if (loop->object_count++ == 0)
            loop->objects = &join->loops->objects.items[i];
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return COMPARE(a->body, b->body)
               ?: COMPARE(a->found.address, b->found.address)
                  ?: COMPARE(a->found.is_store, b->found.is_store);
}

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    return COMPARE(a->body, b->body)
               ?: COMPARE(b->shown.bytes, a->shown.bytes) ?: COMPARE(a->object, b->object);
}

static bool hand_out(struct join *join)
{
    if ((join->sites.count && !array_extend(&join->loops->sites, join->sites.count)) ||
        (join->uses.count && !array_extend(&join->loops->objects, join->uses.count)))
        return false;
    array_sort(&join->sites, compare_sites);
    array_sort(&join->uses, compare_uses);
    give_sites(join);
    give_objects(join);
    return true;
}

static const void *state_if_present(const struct content *content, const struct section *section)
{
    return section_coverage(content, section) ? section_state(content, section) : NULL;
}

bool shown_loops_use(const struct section *section)
{
    return section == &cache_section || section == &reuse_section || section == &objects_section ||
           section == &patterns_section;
}

int loops_join_analyses(const struct content *content, struct shown_loops *loops,
                        struct error *error)
{
    struct join join = {content, loops, state_if_present(content, &cache_section),
                        state_if_present(content, &reuse_section),
                        .objects = state_if_present(content, &objects_section)};
    if (join.cache && !join.cache->setup.level_count)
        join.cache = NULL;
    if (join.reuse && (!join.reuse->sizes || join.reuse->setting.accesses != REUSE_BOTH))
        join.reuse = NULL;
    loops->has_cache = join.cache;
    loops->has_reuse = join.reuse;
    loops->has_objects = join.objects;
    loops->has_patterns = section_coverage(content, &patterns_section);
    int result = read_findings(&join, error);
    if (result == 0 && !hand_out(&join))
        result = error_no_memory(error);
    loops->curves = join.curves.items;
    intern_free(&join.site_numbers);
    intern_free(&join.use_numbers);
    array_free(&join.sites);
    array_free(&join.uses);
    return result;
}
