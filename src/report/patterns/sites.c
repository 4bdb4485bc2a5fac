#include "report/patterns/sites.h"

#include <string.h>

struct site_name {
    int32_t process;
    uint32_t site;
};

struct kept_part {
    uint64_t skipped, length;
};

struct loader {
    const struct content *content;
    struct shown_patterns *shown;
    struct intern sequence_names, site_names, site_keys, bin_keys;
    ARRAY(struct kept_part) kept_parts; /* by sequence */
    ARRAY(int32_t) shown_sites;         /* by site name; PROFILE_NONE if it is filtered out */
    struct site_name next_name;
};

static int add_up(const struct loader *loader, uint64_t *sum, uint64_t count, struct error *error)
{
    if (__builtin_add_overflow(*sum, count, sum))
        return section_damaged(loader->content, "its patterns have too many accesses", error);
    return 0;
}

static int take_process(void *context, const void *found, struct error *error)
{
    const struct pattern_process *row = found;
    struct loader *loader = context;
    struct shown_patterns *shown = loader->shown;
    shown->site_limit = row->site_limit > shown->site_limit ? row->site_limit : shown->site_limit;
    shown->stack_accesses += row->stack_accesses;
    return add_up(loader, &shown->accesses, row->stack_accesses, error);
}

static int take_sequence(void *context, const void *found, struct error *error)
{
    const struct pattern_sequence *row = found;
    struct loader *loader = context;
    struct site_name name = {row->process, row->site};
    int32_t number = intern_add(&loader->sequence_names, &name, sizeof name);
    if (number >= 0 && (size_t)number < loader->kept_parts.count)
        return section_damaged(loader->content, "a site has two index sequences", error);
    if (number < 0 ||
        !array_push(&loader->kept_parts, (struct kept_part){row->skipped, row->length}))
        return error_no_memory(error);
    return 0;
}

static bool parse_indices(const char *text, size_t count, uint64_t *indices)
{
    for (size_t at = 0; text && at < count; at++) {
        char *end;
        if (text[0] != (at ? ',' : '[') || text[1] < '0' || text[1] > '9')
            return false;
        indices[at] = strtoull(text + 1, &end, 10);
        text = end;
    }
    return text && strcmp(text, "]") == 0;
}

static int offer_indices(const struct loader *loader, const struct pattern_site *row,
                         struct site_name name, struct index_source *best, struct error *error)
{
    int32_t sequence = intern_find(&loader->sequence_names, &name, sizeof name);
    struct kept_part part =
        sequence < 0 ? (struct kept_part){0} : loader->kept_parts.items[sequence];
    struct index_source offer = {
        name.process,
        name.site,
        row->accesses,
        part.skipped,
        part.length,
        .end_count = row->accesses < PATTERN_END_INDICES ? row->accesses : PATTERN_END_INDICES};
    if (part.skipped + part.length > row->accesses ||
        !parse_indices(row->first_indices, offer.end_count, offer.first) ||
        !parse_indices(row->last_indices, offer.end_count, offer.last))
        return section_damaged(loader->content, "a site's indices do not fit its accesses", error);
    if (!offer.kept == !best->kept ? offer.accesses > best->accesses : offer.kept > 0)
        *best = offer;
    return 0;
}

static struct shown_site *find_site(struct loader *loader, const struct pattern_site *row)
{
    uint32_t key[] = {row->instruction, row->is_store, row->kind, row->element_bytes};
    int32_t number = intern_add(&loader->site_keys, key, sizeof key);
    struct shown_site site = {row->instruction, row->kind, row->is_store,
                              .element_bytes = row->element_bytes};
    if (number < 0 ||
        ((size_t)number == loader->shown->sites.count && !array_push(&loader->shown->sites, site)))
        return NULL;
    loader->shown_sites.items[loader->shown_sites.count - 1] = number;
    return &loader->shown->sites.items[number];
}

static int take_site(void *context, const void *found, struct error *error)
{
    const struct pattern_site *row = found;
    struct loader *loader = context;
    if (row->process != loader->next_name.process)
        loader->next_name = (struct site_name){row->process, 0};
    struct site_name name = {row->process, loader->next_name.site++};
    if (intern_add(&loader->site_names, &name, sizeof name) < 0 ||
        !array_push(&loader->shown_sites, PROFILE_NONE))
        return error_no_memory(error);
    if (add_up(loader, &loader->shown->accesses, row->accesses, error))
        return -1;
    if (!section_selects_instruction(loader->content, row->instruction))
        return 0;
    struct shown_site *site = find_site(loader, row);
    if (!site)
        return error_no_memory(error);
    site->accesses += row->accesses;
    site->is_unrolled |= row->is_unrolled;
    return pattern_is_ranked(row->kind) ? offer_indices(loader, row, name, &site->indices, error)
                                        : 0;
}

static int take_stride(void *context, const void *found, struct error *error)
{
    const struct pattern_stride *row = found;
    struct loader *loader = context;
    struct shown_patterns *shown = loader->shown;
    struct site_name name = {row->process, row->site};
    int32_t named = intern_find(&loader->site_names, &name, sizeof name);
    if (named < 0 || row->least > row->most)
        return section_damaged(loader->content, "a bin of strides is impossible", error);
    int32_t site = loader->shown_sites.items[named];
    if (site == PROFILE_NONE)
        return 0;
    int64_t key[] = {site, row->least, row->most};
    int32_t number = intern_add(&loader->bin_keys, key, sizeof key);
    if (number < 0 ||
        ((size_t)number == shown->bins.count &&
         !array_push(&shown->bins, (struct stride_bin){site, row->least, row->most, 0})))
        return error_no_memory(error);
    shown->bins.items[number].count += row->count;
    return add_up(loader, &shown->sites.items[site].strides, row->count, error);
}

static int compare_bins(const void *left, const void *right)
{
    const struct stride_bin *a = left, *b = right;
    if (a->site != b->site)
        return COMPARE(a->site, b->site);
    return a->least != b->least ? COMPARE(a->least, b->least) : COMPARE(a->most, b->most);
}

static int compare_sites(const void *left, const void *right)
{
    const struct shown_site *a = *(const struct shown_site *const *)left;
    const struct shown_site *b = *(const struct shown_site *const *)right;
    return a->accesses != b->accesses ? COMPARE(b->accesses, a->accesses) : COMPARE(a, b);
}

static int arrange(struct shown_patterns *shown, struct error *error)
{
    array_sort(&shown->bins, compare_bins);
    ARRAY_EACH (bin, &shown->bins) {
        struct shown_site *site = &shown->sites.items[bin->site];
        if (!site->bin_count++)
            site->bins = bin;
    }
    ARRAY_EACH (site, &shown->sites)
        if (!array_push(&shown->all, site))
            return error_no_memory(error);
    array_sort(&shown->all, compare_sites);
    ARRAY_EACH (site, &shown->all)
        if (pattern_is_ranked((*site)->kind) && !array_push(&shown->ranked, *site))
            return error_no_memory(error);
    return 0;
}

static int read_rows(struct loader *loader, const struct table *table, finding_visitor *take,
                     struct error *error)
{
    return section_read(loader->content, &patterns_section, table, OF_ALL_PROCESSES, take, loader,
                        error);
}

int shown_patterns_load(const struct content *content, void *state, struct error *error)
{
    struct loader loader = {.content = content, .shown = state};
    bool has_failed = read_rows(&loader, &pattern_processes_table, take_process, error) ||
                      read_rows(&loader, &pattern_sequences_table, take_sequence, error) ||
                      read_rows(&loader, &pattern_sites_table, take_site, error) ||
                      read_rows(&loader, &pattern_strides_table, take_stride, error) ||
                      arrange(state, error);
    intern_free(&loader.sequence_names);
    intern_free(&loader.site_names);
    intern_free(&loader.site_keys);
    intern_free(&loader.bin_keys);
    array_free(&loader.kept_parts);
    array_free(&loader.shown_sites);
    return has_failed ? -1 : 0;
}

void shown_patterns_release(void *state)
{
    struct shown_patterns *shown = state;
    array_free(&shown->sites);
    array_free(&shown->all);
    array_free(&shown->ranked);
    array_free(&shown->bins);
}

const char *pattern_class_name(enum pattern_class kind)
{
    static const char *const names[] = {"constant", "contiguous", "strided", "irregular"};
    return names[kind];
}

const struct stride_bin *shown_site_usual_bin(const struct shown_site *site)
{
    const struct stride_bin *usual = NULL;
    uint64_t moves = site->strides;
    for (size_t at = 0; at < site->bin_count; at++) {
        const struct stride_bin *bin = &site->bins[at];
        if (!bin->least && !bin->most)
            moves -= bin->count;
        else if (bin->least == bin->most && (!usual || bin->count > usual->count))
            usual = bin;
    }
    return usual && usual->count > moves / 2 ? usual : NULL;
}
