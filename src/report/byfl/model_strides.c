/* The rows of `Strided accesses`: from --word-strides, or else from the histograms of --patterns.
 */
#include "report/byfl/model.h"
#include "report/footprint/footprint.h"
#include "report/patterns/sites.h"

struct stride_loader {
    struct byfl_model *model;
    struct intern keys; /* numbers the model's rows */
    bool has_ranges;    /* that may hide strides of a bin */
};

struct site_key {
    int32_t instruction, is_store;
};

/* A site's word is that of the first process that has it. */
static bool add_site(struct stride_loader *loader, const struct word_stride_row *row)
{
    struct byfl_model *model = loader->model;
    struct site_key key = {row->instruction, row->is_store};
    int32_t number = intern_add(&loader->keys, &key, sizeof key);
    if (number < 0)
        return false;
    if ((size_t)number == model->strides.count) {
        struct byfl_stride added = {*row, 0};
        return byfl_model_keep(model, &added.row.text) &&
               byfl_model_keep(model, &added.row.variable) && array_push(&model->strides, added);
    }
    struct word_stride_row *sum = &model->strides.items[number].row;
    sum->accesses += row->accesses;
    sum->backward += row->backward;
    for (int bin = 0; bin < WORD_STRIDE_BINS; bin++)
        sum->bins[bin] += row->bins[bin];
    return true;
}

static int take_site(void *loader, const void *row, struct error *error)
{
    return add_site(loader, row) ? 0 : error_no_memory(error);
}

static uint64_t magnitude(int64_t stride)
{
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

static bool add_histogram(struct stride_loader *loader, const struct shown_site *site)
{
    struct word_stride_row row = {.instruction = site->instruction,
                                  .is_store = site->is_store,
                                  .word_bytes = site->element_bytes,
                                  .accesses = site->accesses};
    for (size_t i = 0; i < site->bin_count; i++) {
        const struct stride_bin *bin = &site->bins[i];
        bool is_exact = bin->least == bin->most;
        row.bins[is_exact ? word_stride_bin(magnitude(bin->least), row.word_bytes)
                          : WORD_STRIDE_OTHER] += bin->count;
        row.backward += bin->most < 0 ? bin->count : 0;
        loader->has_ranges |= !is_exact;
    }
    return add_site(loader, &row);
}

static int load_histograms(struct stride_loader *loader, struct error *error)
{
    const struct content *content = loader->model->content;
    ARRAY_EACH (site, &shown_patterns(content)->all)
        if (!add_histogram(loader, *site))
            return error_no_memory(error);
    if (!loader->model->strides.count)
        return 0;
    return section_note(
        content, error, "Without --word-strides, Byfl's strides leave out the stack%s.",
        loader->has_ranges ? ", and a site's rarer strides count as other strides" : "");
}

static int take_bytes(void *context, const void *untyped, struct error *error)
{
    (void)error;
    struct stride_loader *loader = context;
    const struct footprint_site_row *row = untyped;
    struct site_key key = {row->instruction, row->is_store};
    int32_t number = intern_find(&loader->keys, &key, sizeof key);
    if (number >= 0)
        loader->model->strides.items[number].unique_bytes += row->unique_bytes;
    return 0;
}

static int compare_strides(const void *left, const void *right, void *instructions)
{
    const struct word_stride_row *a = left, *b = right;
    const struct profile_instruction *all = instructions, *x = &all[a->instruction],
                                     *y = &all[b->instruction];
    return COMPARE(b->accesses, a->accesses)
               ?: COMPARE(x->function, y->function)
                      ?: COMPARE(x->address, y->address) ?: COMPARE(a->is_store, b->is_store);
}

int byfl_load_strides(struct byfl_model *model, struct error *error)
{
    const struct content *content = model->content;
    struct stride_loader loader = {.model = model};
    bool failed =
        section_read(content, &patterns_section, &word_strides_table, OF_ALL_PROCESSES, take_site,
                     &loader, error) ||
        (!model->strides.count && load_histograms(&loader, error)) ||
        (model->has_targets && section_read(content, &footprint_section, &footprint_sites_table,
                                            OF_ALL_PROCESSES, take_bytes, &loader, error));
    intern_free(&loader.keys);
    if (model->strides.count)
        qsort_r(model->strides.items, model->strides.count, sizeof *model->strides.items,
                compare_strides, model->profile->instructions.items);
    return failed ? -1 : 0;
}
