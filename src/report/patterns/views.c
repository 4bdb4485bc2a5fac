#include "report/patterns/details.h"
#include "report/patterns/sequences.h"
#include "report/places.h"

static const struct view_column bin_fields[] = {
    {"least_bytes", NULL, SHOW_PLAIN, NULL},
    {"most_bytes", NULL, SHOW_PLAIN, NULL},
    {"count", NULL, SHOW_COUNT, NULL},
    {0},
};

static const struct view_column index_fields[] = {{"index", NULL, SHOW_PLAIN, NULL}, {0}};

/* clang-format off */
#define SITE_COLUMNS                                                                               \
    {"accesses", "accesses", SHOW_COUNT, NULL},                                                    \
    {"share", "share", SHOW_PERCENT, NULL},                                                        \
    {"element_bytes", "element", SHOW_SIZE, NULL},                                                 \
    {"stride_bytes", NULL, SHOW_PLAIN, NULL},                                                      \
    {"stride", NULL, SHOW_REAL, NULL},                                                             \
    {"access", "access", SHOW_WORD, NULL},                                                         \
    {"kind", NULL, SHOW_WORD, NULL},                                                               \
    {NULL, "pattern", SHOW_WORD, NULL},                                                            \
    INSTRUCTION_COLUMNS,                                                                           \
    {"histogram", NULL, SHOW_LIST, bin_fields}
/* clang-format on */

static const struct view_column site_columns[] = {
    SITE_COLUMNS,
    {"unrolled", NULL, SHOW_FLAG, NULL},
    {0},
};

static const struct view_column ranked_columns[] = {
    SITE_COLUMNS,
    {"process", NULL, SHOW_ID, NULL},
    {"first_indices", NULL, SHOW_LIST, index_fields},
    {"last_indices", NULL, SHOW_LIST, index_fields},
    {"indices_kept", NULL, SHOW_COUNT, NULL},
    {"indices_skipped", NULL, SHOW_COUNT, NULL},
    {"indices_cut", NULL, SHOW_FLAG, NULL},
    {0},
};

static void row_stride(struct row *row, const struct shown_site *site)
{
    const struct stride_bin *usual = shown_site_usual_bin(site);
    if (usual && site->kind != PATTERN_CONSTANT) {
        row_signed(row, usual->least);
        row_real(row, (double)usual->least / site->element_bytes);
    } else {
        row_empty(row);
        row_empty(row);
    }
}

static void row_bin(struct row *row, const struct stride_bin *bin)
{
    row_signed(row, bin->least);
    row_signed(row, bin->most);
    row_count(row, bin->count);
}

static void row_histogram(struct row *row, const struct shown_site *site)
{
    size_t list = row_begin_list(row);
    for (size_t at = 0; at < site->bin_count; at++)
        row_bin(row, &site->bins[at]);
    row_end_list(row, list);
}

static void row_site(struct row *row, const struct content *content, const struct shown_site *site)
{
    row_count(row, site->accesses);
    row_share(row, site->accesses, shown_patterns(content)->accesses);
    row_count(row, site->element_bytes);
    row_stride(row, site);
    row_text(row, site->is_store ? "store" : "load");
    row_text(row, pattern_class_name(site->kind));
    row_format(row, "%s", pattern_in_words(site).text);
    row_instruction(row, content, site->instruction);
    row_histogram(row, site);
}

static void row_indices(struct row *row, const uint64_t *indices, size_t count)
{
    size_t list = row_begin_list(row);
    for (size_t at = 0; at < count; at++)
        row_count(row, indices[at]);
    row_end_list(row, list);
}

static size_t count_ranked(const struct content *content)
{
    return shown_patterns(content)->ranked.count;
}

static void describe_ranked(const struct content *content, size_t index, struct row *row)
{
    const struct shown_site *site = shown_patterns(content)->ranked.items[index];
    const struct index_source *source = &site->indices;
    row_site(row, content, site);
    row_id(row, source->process);
    row_indices(row, source->first, source->end_count);
    row_indices(row, source->last, source->end_count);
    row_count(row, source->kept);
    row_count(row, source->skipped);
    row_count(row, source->kept < source->accesses);
}

static size_t count_sites(const struct content *content)
{
    return shown_patterns(content)->all.count;
}

static void describe_site(const struct content *content, size_t index, struct row *row)
{
    const struct shown_site *site = shown_patterns(content)->all.items[index];
    row_site(row, content, site);
    row_count(row, site->is_unrolled);
}

static const struct view_column stride_columns[] = {
    {"access", NULL, SHOW_WORD, NULL},        {"kind", NULL, SHOW_WORD, NULL},
    {"element_bytes", NULL, SHOW_SIZE, NULL}, INSTRUCTION_COLUMNS,
    {"least_bytes", NULL, SHOW_PLAIN, NULL},  {"most_bytes", NULL, SHOW_PLAIN, NULL},
    {"count", NULL, SHOW_COUNT, NULL},        {0},
};

static size_t count_bins(const struct content *content)
{
    return shown_patterns(content)->bins.count;
}

static void describe_bin(const struct content *content, size_t index, struct row *row)
{
    const struct stride_bin *bin = &shown_patterns(content)->bins.items[index];
    const struct shown_site *site = &shown_patterns(content)->sites.items[bin->site];
    row_text(row, site->is_store ? "store" : "load");
    row_text(row, pattern_class_name(site->kind));
    row_count(row, site->element_bytes);
    row_instruction(row, content, site->instruction);
    row_bin(row, bin);
}

static const struct view_column class_columns[] = {
    {"kind", "class", SHOW_WORD, NULL},
    {"accesses", "accesses", SHOW_COUNT, NULL},
    {"share", "share", SHOW_PERCENT, NULL},
    {"sites", "sites", SHOW_COUNT, NULL},
    {0},
};

/* The stack's accesses have no sites, so a filter on code cannot apply to them. */
static size_t count_classes(const struct content *content)
{
    return PATTERN_CLASSES + section_selects_instruction(content, PROFILE_NONE);
}

static void describe_class(const struct content *content, size_t index, struct row *row)
{
    const struct shown_patterns *shown = shown_patterns(content);
    bool is_stack = index == PATTERN_CLASSES;
    uint64_t accesses = is_stack ? shown->stack_accesses : 0, sites = 0;
    ARRAY_EACH (site, &shown->sites) {
        accesses += site->kind == index ? site->accesses : 0;
        sites += site->kind == index;
    }
    row_text(row, is_stack ? "stack" : pattern_class_name(index));
    row_count(row, accesses);
    row_share(row, accesses, shown->accesses);
    if (is_stack)
        row_empty(row);
    else
        row_count(row, sites);
}

static const struct view classes_view = {
    .name = "patterns_classes",
    .key = "pattern_classes",
    .title = "Accesses by pattern",
    .columns = class_columns,
    .order = ORDER_FIXED,
    .row_count = count_classes,
    .describe = describe_class,
    .in_overview = true,
};

static const struct view ranked_view = {
    .name = "patterns_ranked",
    .key = "patterns",
    .title = "Strided and irregular sites (strides in elements)",
    .columns = ranked_columns,
    .order = ORDER_SERIES,
    .row_count = count_ranked,
    .describe = describe_ranked,
    .in_overview = true,
};

static const struct view details_view = {
    .name = "patterns_strides",
    .title = "Strides and indices of strided and irregular sites",
    .columns = stride_columns,
    .order = ORDER_SERIES,
    .row_count = count_bins,
    .describe = describe_bin,
    .only = IN_TEXT | IN_CSV,
    .put_text = patterns_put_details,
};

static const struct view sites_view = {
    .name = "patterns_sites",
    .key = "pattern_sites",
    .title = "All access sites (strides in elements)",
    .columns = site_columns,
    .order = ORDER_SERIES,
    .row_count = count_sites,
    .describe = describe_site,
};

static void summarize(const struct content *content, FILE *out)
{
    const struct shown_patterns *shown = shown_patterns(content);
    uint64_t accesses[PATTERN_CLASSES] = {0};
    ARRAY_EACH (site, &shown->sites)
        accesses[site->kind] += site->accesses;
    if (!shown->accesses) {
        fputs("patterns: no accesses\n", out);
        return;
    }
    fprintf(out, "patterns: %s of accesses are strided, %s irregular",
            figure_share(accesses[PATTERN_STRIDED], shown->accesses).text,
            figure_share(accesses[PATTERN_IRREGULAR], shown->accesses).text);
    char *place = shown->ranked.count ? patterns_place(content, shown->ranked.items[0]) : NULL;
    if (place)
        fprintf(out, "; most at %s", place);
    free(place);
    fputc('\n', out);
}

const struct section patterns_section = {
    .analysis = "patterns",
    .name = "patterns",
    .is_flat = true,
    .views =
        (const struct view *const[]){&classes_view, &ranked_view, &details_view, &sites_view, NULL},
    .csv_view = &ranked_view,
    .formats = (const struct section_format[]){{"spatter", false, spatter_write},
                                               {"gs-patterns", true, gs_patterns_write},
                                               {0}},
    .depends_on_order = true,
    .state_size = sizeof(struct shown_patterns),
    .load = shown_patterns_load,
    .release = shown_patterns_release,
    .summarize = summarize,
};
