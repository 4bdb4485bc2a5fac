/* The counts and reuse distances of the tags of bf_categorize_counters(). */
#include <string.h>

#include "report/byfl/block_rows.h"
#include "report/byfl/model.h"
#include "report/reuse/reuse.h"

struct tag_loader {
    struct byfl_model *model;
    const struct block_rows *rows;
    struct intern names; /* numbers the model's tags */
};

/* NULL if memory ran out. */
static struct byfl_scope *scope_named(struct tag_loader *loader, const char *name)
{
    int32_t number = intern_add(&loader->names, name, strlen(name));
    if (number < 0 ||
        ((size_t)number == loader->model->tags.count && !array_extend(&loader->model->tags, 1)))
        return NULL;
    struct byfl_scope *scope = &loader->model->tags.items[number];
    scope->tag = scope->tag ?: strdup(name);
    scope->work.kinds = scope->work.kinds ?: calloc(1, sizeof *scope->work.kinds);
    return scope->tag && scope->work.kinds ? scope : NULL;
}

static int take_piece(void *context, const void *untyped, struct error *error)
{
    struct tag_loader *loader = context;
    const struct code_piece_row *row = untyped;
    const struct block_process *process = &loader->rows->processes[row->process];
    if (row->owner >= process->tag_count)
        return section_damaged(loader->model->content, "it refers to a missing tag", error);
    struct byfl_scope *scope =
        scope_named(loader, loader->rows->tags[process->first_tag + row->owner].name);
    const struct code_index *index = &loader->model->index;
    struct indexed_piece piece = code_index_piece(index, row->instruction, row->length);
    return scope && code_index_add(index, &piece, row->amount, row->taken, &scope->work)
               ? 0
               : error_no_memory(error);
}

static int take_distance(void *context, const void *untyped, struct error *error)
{
    const struct tag_distance_row *row = untyped;
    struct byfl_scope *scope = scope_named(context, row->tag);
    if (!scope)
        return error_no_memory(error);
    if (row->distance >= 0)
        return histogram_add_one(&scope->histogram, row->distance, row->touches, error);
    scope->cold += row->touches;
    return 0;
}

static int compare_tags(const void *left, const void *right)
{
    const struct byfl_scope *a = left, *b = right;
    return strcmp(a->tag, b->tag);
}

int byfl_load_tags(struct byfl_model *model, struct error *error)
{
    const struct content *content = model->content;
    struct tag_loader loader = {model, .rows = section_state(content, &block_rows_section)};
    bool failed = section_read(content, &block_rows_section, &tag_pieces_table, OF_ALL_PROCESSES,
                               take_piece, &loader, error) ||
                  (model->flags & BYFL_REUSE_DIST &&
                   section_read(content, &reuse_section, &tag_distances_table, OF_ALL_PROCESSES,
                                take_distance, &loader, error));
    intern_free(&loader.names);
    if (!failed)
        array_sort(&model->tags, compare_tags);
    return failed ? -1 : 0;
}
