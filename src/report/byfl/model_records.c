/* The rows of `Data-structure accesses`: from --object-records, or else from the usual objects. */
#include <string.h>

#include "report/byfl/model.h"
#include "report/objects/merged_objects.h"
#include "report/objects/objects.h"

struct record_loader {
    struct byfl_model *model;
    struct intern keys; /* numbers the model's rows */
};

static bool add_record(struct byfl_model *model, struct object_record_row row)
{
    model->has_data_tags |= row.tag != NULL;
    return byfl_model_keep(model, &row.origin) && byfl_model_keep(model, &row.tag) &&
           byfl_model_keep(model, &row.symbol) && byfl_model_keep(model, &row.variable) &&
           byfl_model_keep(model, &row.file) && array_push(&model->records, row);
}

/* -1 if memory ran out. A process's own globals are all different, whatever their names. */
static int32_t number_record(struct record_loader *loader, const struct object_record_row *row)
{
    for (unsigned repeat = 0;; repeat++) {
        char *key;
        int size = asprintf(&key, "%u %d %d %u%c%s%c%s%c%s%c%s", repeat, row->kind,
                            row->instruction, row->line, 0, row->origin ?: "", 0, row->tag ?: "", 0,
                            row->symbol ?: "", 0, row->file ?: "");
        if (size < 0)
            return -1;
        int32_t number = intern_add(&loader->keys, key, size);
        free(key);
        if (number < 0 || (size_t)number == loader->model->records.count ||
            row->instruction != PROFILE_NONE ||
            loader->model->records.items[number].process != row->process)
            return number;
    }
}

/* The times stay those of the first process. */
static int take_record(void *context, const void *untyped, struct error *error)
{
    struct record_loader *loader = context;
    const struct object_record_row *row = untyped;
    int32_t number = number_record(loader, row);
    if (number < 0 || (size_t)number == loader->model->records.count)
        return number >= 0 && add_record(loader->model, *row) ? 0 : error_no_memory(error);
    struct object_record_row *sum = &loader->model->records.items[number];
    if (sum->process == row->process) {
        sum->first_access =
            row->first_access < sum->first_access ? row->first_access : sum->first_access;
        sum->last_access =
            row->last_access > sum->last_access ? row->last_access : sum->last_access;
    }
    if (row->instruction == PROFILE_NONE)
        sum->process = row->process;
    sum->allocations += row->allocations;
    sum->bytes_allocated += row->bytes_allocated;
    if (row->peak_live_bytes > sum->peak_live_bytes)
        sum->peak_live_bytes = row->peak_live_bytes;
    sum->bytes_loaded += row->bytes_loaded;
    sum->bytes_stored += row->bytes_stored;
    sum->loads += row->loads;
    sum->stores += row->stores;
    return 0;
}

static uint64_t time_or(int64_t time, uint64_t otherwise)
{
    return time == OBJECT_NEVER ? otherwise : (uint64_t)time;
}

static struct object_record_row record_of(const struct merged_object *object, uint64_t end_time)
{
    bool is_global = object->kind == OBJECT_GLOBAL, is_tag = object->kind == OBJECT_TAG;
    return (struct object_record_row){.kind = object->kind,
                                      .instruction = object->instruction,
                                      .origin = object->kind == OBJECT_STACK ? "stack"
                                                : is_global                  ? ".data"
                                                : is_tag                     ? NULL
                                                                             : object->name,
                                      .tag = is_tag ? object->name : NULL,
                                      .symbol = is_global ? object->name : NULL,
                                      .variable = is_global ? object->name : NULL,
                                      .allocations = object->size.allocations,
                                      .bytes_allocated = object->size.bytes_allocated,
                                      .peak_live_bytes = object->size.peak_live_bytes,
                                      .first_allocation = time_or(object->life.first_allocation, 0),
                                      .first_access = time_or(object->life.first_access, 0),
                                      .last_access = time_or(object->life.last_access, 0),
                                      .last_release = time_or(object->life.last_release, end_time),
                                      .bytes_loaded = object->traffic[TRAFFIC_BYTES_LOADED],
                                      .bytes_stored = object->traffic[TRAFFIC_BYTES_STORED],
                                      .loads = object->traffic[TRAFFIC_LOADS],
                                      .stores = object->traffic[TRAFFIC_STORES]};
}

static bool load_objects(struct byfl_model *model)
{
    const struct coverage *coverage = section_coverage(model->content, &objects_section);
    const struct merged_objects *merged = coverage->state;
    ARRAY_EACH (object, &merged->objects) {
        struct object_record_row row = record_of(object, coverage->end_time);
        if ((row.loads || row.stores) && !add_record(model, row))
            return false;
    }
    return true;
}

static int compare_records(const void *left, const void *right)
{
    const struct object_record_row *a = left, *b = right;
    return COMPARE(b->bytes_loaded + b->bytes_stored, a->bytes_loaded + a->bytes_stored)
               ?: COMPARE(a->first_access, b->first_access);
}

int byfl_load_records(struct byfl_model *model, struct error *error)
{
    struct record_loader loader = {.model = model};
    int result = section_read(model->content, &objects_section, &object_records_table,
                              OF_ALL_PROCESSES, take_record, &loader, error);
    intern_free(&loader.keys);
    if (result == 0 && !model->records.count && !load_objects(model))
        return error_no_memory(error);
    array_sort(&model->records, compare_records);
    if (result == 0 && section_coverage(model->content, &objects_section)->process_count > 1)
        return section_note(model->content, error,
                            "Data structures are summed over the processes, but have the times of "
                            "one. What a forked child inherits from the heap is unknown there.");
    return result;
}
