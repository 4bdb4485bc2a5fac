/* Classes and ranks of sites, and which of them keep their tapes.
 *
 * One pass cannot know which sites will end up busiest, so every site records from its start. If
 * that takes too much memory, the sites that are not near the top lose their tapes, the largest
 * first; one that comes near the top later starts a new tape. */
#include "analysis/patterns/state.h"

enum {
    MOST_COPIES = 64,        /* of an access in an unrolled loop */
    MOST_TIME_PER_COPY = 64, /* instructions */
    TAPE_ALLOWANCE = 96 << 20,
    BUDGET_PER_ALLOWANCE = 8,
};

/* How many copies of a strided access would leave no gaps between them, or 0. */
static uint64_t copies_needed(const struct ranked_site *site)
{
    uint64_t step = stride_magnitude(strides_usual_move(&site->record->strides));
    uint64_t copies = step / site->record->element_bytes;
    bool could_be = site->kind == PATTERN_STRIDED && step % site->record->element_bytes == 0;
    return could_be && copies > 1 && copies <= MOST_COPIES ? copies : 0;
}

static int compare_walks(const struct ranked_site *a, const struct ranked_site *b)
{
    if (a->is_store != b->is_store)
        return COMPARE(a->is_store, b->is_store);
    if (a->record->element_bytes != b->record->element_bytes)
        return COMPARE(a->record->element_bytes, b->record->element_bytes);
    return COMPARE(strides_usual_move(&a->record->strides),
                   strides_usual_move(&b->record->strides));
}

static int compare_starts(const void *left, const void *right)
{
    const struct ranked_site *a = *(struct ranked_site *const *)left,
                             *b = *(struct ranked_site *const *)right;
    int order = compare_walks(a, b);
    if (!order)
        order = COMPARE(a->record->first_addresses[0], b->record->first_addresses[0]);
    return order ? order : COMPARE(a->record->first_time, b->record->first_time);
}

static bool are_neighbours(const struct ranked_site *a, const struct ranked_site *b,
                           uint64_t copies)
{
    const struct site_record *low = a->record, *high = b->record;
    return compare_walks(a, b) == 0 &&
           high->first_addresses[0] - low->first_addresses[0] == low->element_bytes &&
           stride_magnitude((int64_t)(high->first_time - low->first_time)) <=
               copies * MOST_TIME_PER_COPY &&
           stride_magnitude((int64_t)(high->accesses - low->accesses)) <= 1 + low->accesses / 8;
}

/* Several loops may start at one address, so a neighbour is among the next few sites. */
static size_t find_neighbour(struct ranked_site *const *sites, size_t count, size_t of,
                             uint64_t copies)
{
    for (size_t at = of + 1; at < count && at <= of + MOST_COPIES; at++)
        if (are_neighbours(sites[of], sites[at], copies))
            return at;
    return 0;
}

static void mark_copies(struct ranked_site *const *sites, size_t count, size_t first)
{
    size_t chain[MOST_COPIES] = {first}, copies = copies_needed(sites[first]);
    for (size_t link = 1; link < copies; link++)
        if (!(chain[link] = find_neighbour(sites, count, chain[link - 1], copies)))
            return;
    for (size_t link = 0; link < copies; link++)
        sites[chain[link]]->is_unrolled = true;
}

/* Each copy of an access in an unrolled loop is strided, but together they are contiguous. */
static bool find_unrolled(ranked_sites *sites)
{
    ARRAY(struct ranked_site *) strided = {0};
    bool is_listed = true;
    ARRAY_EACH (site, sites)
        is_listed = is_listed && (!copies_needed(site) || array_push(&strided, site));
    array_sort(&strided, compare_starts);
    for (size_t first = 0; first < strided.count; first++)
        mark_copies(strided.items, strided.count, first);
    ARRAY_EACH (site, sites)
        site->kind = site->is_unrolled ? PATTERN_CONTIGUOUS : site->kind;
    array_free(&strided);
    return is_listed;
}

static int compare_accesses(const void *left, const void *right)
{
    const struct ranked_site *a = left, *b = right;
    if (a->record->accesses != b->record->accesses)
        return COMPARE(b->record->accesses, a->record->accesses);
    if (a->record->first_time != b->record->first_time)
        return COMPARE(a->record->first_time, b->record->first_time);
    return a->is_store != b->is_store ? COMPARE(a->is_store, b->is_store)
                                      : COMPARE(a->site, b->site);
}

bool patterns_rank(const struct patterns *patterns, ranked_sites *sites)
{
    for (uint32_t site = 0; site < patterns->site_count; site++) {
        const struct site_record *record = &patterns->records.items[site];
        if (patterns->fronts.items[site].key &&
            !array_push(sites,
                        (struct ranked_site){.site = site,
                                             .kind = strides_class(&record->strides),
                                             .is_store = patterns->code->sites[site].is_store,
                                             .record = record}))
            return false;
    }
    if (!find_unrolled(sites))
        return false;
    array_sort(sites, compare_accesses);
    uint32_t ranks[PATTERN_CLASSES][2] = {0};
    ARRAY_EACH (site, sites)
        site->rank = ranks[site->kind][site->is_store]++;
    return true;
}

static bool is_near_top(const struct patterns *patterns, const struct ranked_site *site)
{
    return pattern_is_ranked(site->kind) && site->rank < 2 * patterns->settings.site_limit;
}

static int compare_tapes(const void *left, const void *right)
{
    const struct ranked_site *a = left, *b = right;
    int order = COMPARE(b->record->tape.size, a->record->tape.size);
    return order ? order : compare_accesses(right, left);
}

static void drop_tapes(struct patterns *patterns, ranked_sites *sites, size_t allowance)
{
    size_t bytes = 0;
    ARRAY_EACH (site, sites)
        bytes += is_near_top(patterns, site) ? 0 : site->record->tape.size;
    if (bytes <= allowance)
        return;
    array_sort(sites, compare_tapes);
    ARRAY_EACH (site, sites) {
        if (bytes > allowance / 2 && !is_near_top(patterns, site)) {
            bytes -= site->record->tape.size;
            tape_free(&patterns->records.items[site->site].tape, patterns->budget);
        }
    }
}

static bool needs_review(const struct patterns *patterns, size_t allowance)
{
    size_t bytes = 0;
    for (uint32_t site = 0; site < patterns->site_count; site++) {
        if (!patterns->fronts.items[site].key)
            continue;
        const struct tape *tape = &patterns->records.items[site].tape;
        bytes += tape->size;
        if (!tape->length || bytes > allowance)
            return true;
    }
    return false;
}

void patterns_review_tapes(struct patterns *patterns)
{
    size_t allowance = patterns->budget->limit / BUDGET_PER_ALLOWANCE;
    allowance = allowance < TAPE_ALLOWANCE ? allowance : TAPE_ALLOWANCE;
    ranked_sites sites = {0};
    if (patterns->settings.site_limit && needs_review(patterns, allowance) &&
        patterns_rank(patterns, &sites)) {
        drop_tapes(patterns, &sites, allowance);
        ARRAY_EACH (site, &sites)
            if (!site->record->tape.length && is_near_top(patterns, site))
                patterns_start_tape(patterns, site->site);
    }
    array_free(&sites);
}
