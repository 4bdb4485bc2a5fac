#include "analysis/objects/records.h"

#include "profile/tables_details.h"
#include "symbols/units.h"

struct record_traffic {
    uint64_t first_access, last_access; /* 0 before the first */
    uint64_t accesses[2], bytes[2];     /* loads, then stores */
    uint64_t made;                      /* of a site's record */
};

void records_free(struct records *records)
{
    table_free(records->layout->catalog.budget, &records->of_objects);
    table_free(records->layout->catalog.budget, &records->of_sites);
}

static bool is_known(const struct object *object)
{
    return object->kind != OBJECT_NONE &&
           (object->kind != OBJECT_STACK || object->instruction != TRACE_NONE);
}

/* NULL if memory ran out. */
static struct record_traffic *traffic_of(struct records *records, uint32_t object, uint32_t site)
{
    struct catalog *catalog = &records->layout->catalog;
    if (object == NO_OBJECT)
        return NULL;
    if (is_known(&catalog->objects.items[object]))
        return table_reserve(catalog->budget, &records->of_objects, (size_t)object + 1)
                   ? &records->of_objects.items[object]
                   : NULL;
    if (!table_reserve(catalog->budget, &records->of_sites, (size_t)site + 1))
        return NULL;
    struct record_traffic *traffic = &records->of_sites.items[site];
    if (!traffic->made)
        traffic->made = ++catalog->events;
    return traffic;
}

static bool take_access(struct records *records, uint64_t address, uint32_t shape, uint32_t site,
                        uint64_t bytes)
{
    bool is_store = shape & SHAPE_STORE;
    bool continues = shape & SHAPE_CONTINUED && records->last_object != NO_OBJECT;
    if (!continues)
        records->last_object = layout_at(records->layout, address);
    struct record_traffic *traffic = traffic_of(records, records->last_object, site);
    if (!traffic)
        return false;
    traffic->bytes[is_store] += bytes;
    if (continues)
        return true;
    traffic->accesses[is_store]++;
    traffic->last_access = ++records->layout->catalog.events;
    if (!traffic->first_access)
        traffic->first_access = traffic->last_access;
    return true;
}

bool records_take_stretch(struct records *records, const struct trace_stretch *stretch,
                          uint32_t time)
{
    for (uint32_t *i = &records->next_access;
         *i < stretch->access_count && stretch->times[*i] <= time; ++*i) {
        uint32_t shape = stretch->shapes[*i], bytes = shape_size(shape);
        if (shape & SHAPE_HOLES)
            bytes = __builtin_popcountll(stretch->holes[records->next_hole++].active);
        if (!take_access(records, stretch->addresses[*i], shape, stretch->sites[*i], bytes))
            return false;
    }
    if (time == UINT32_MAX)
        records->next_access = records->next_hole = 0;
    return true;
}

bool records_take_whole(void *records, const struct trace_stretch *stretch)
{
    return records_take_stretch(records, stretch, UINT32_MAX);
}

static const struct trace_remarks *remarks_of(const struct trace_code *code, uint32_t instruction)
{
    static const struct trace_remarks none;
    return (instruction == TRACE_NONE ? NULL : code->instructions[instruction].remarks) ?: &none;
}

static struct object_record_row row_of(const struct records *records,
                                       const struct record_traffic *traffic)
{
    return (struct object_record_row){.first_allocation = traffic->made,
                                      .first_access = traffic->first_access,
                                      .last_access = traffic->last_access,
                                      .last_release = records->layout->catalog.events + 1,
                                      .bytes_loaded = traffic->bytes[false],
                                      .bytes_stored = traffic->bytes[true],
                                      .loads = traffic->accesses[false],
                                      .stores = traffic->accesses[true]};
}

struct global_question {
    uint64_t address;
    struct object_record_row *row;
    struct error *error;
};

/* Only instrumented code tells where a variable is declared. A unit's texts last. */
static int describe_global(void *context, struct symbols *symbols, const char *path)
{
    (void)path;
    struct global_question *question = context;
    struct object_record_row *row = question->row;
    struct symbols_data unused;
    if (symbols_data_at(symbols, question->address, &unused, question->error))
        return -1;
    const struct units *units = symbols_units(symbols);
    const struct unit_global *global = units ? units_global_at(units, question->address) : NULL;
    if (global) {
        row->symbol = global->symbol;
        row->origin = global->section ?: row->origin;
        row->file = global->file;
        row->line = global->line;
    }
    return 0;
}

static int store_object(const struct records *records, const struct analysis_context *context,
                        uint32_t number, struct findings *findings, struct error *error)
{
    const struct catalog *catalog = &records->layout->catalog;
    const struct object *object = &catalog->objects.items[number];
    struct object_record_row row = row_of(records, &records->of_objects.items[number]);
    row.kind = object->kind;
    row.instruction = (int32_t)object->instruction;
    row.origin = object->kind == OBJECT_STACK ? "stack" : catalog_text(catalog, object->name);
    row.tag = catalog_text(catalog, object->tag);
    const struct trace_remarks *remarks = remarks_of(context->code, object->instruction);
    row.symbol = row.variable = remarks->variable;
    row.file = remarks->file;
    row.line = remarks->line;
    row.allocations = object->size.allocations;
    row.bytes_allocated = object->size.bytes_allocated;
    row.peak_live_bytes = object->size.peak_live_bytes;
    row.first_allocation = object->first_event;
    row.last_release = object->release_event ?: row.last_release;
    if (object->kind == OBJECT_TAG) {
        row.tag = row.origin;
        row.origin = NULL;
    } else if (object->kind == OBJECT_GLOBAL) {
        row.symbol = row.variable = row.origin;
        row.origin = ".data";
        if (resolver_with_symbols(context->resolver, object->module_number, describe_global,
                                  &(struct global_question){object->address, &row, error}, error))
            return -1;
    }
    return findings_add(findings, &object_records_table, &row, error);
}

int records_store(const struct records *records, const struct analysis_context *context,
                  struct findings *findings, struct error *error)
{
    for (size_t i = 0; i < records->of_objects.capacity; i++)
        if (records->of_objects.items[i].first_access &&
            store_object(records, context, i, findings, error))
            return -1;
    for (size_t i = 0; i < records->of_sites.capacity; i++) {
        struct object_record_row row = row_of(records, &records->of_sites.items[i]);
        if (!row.first_access)
            continue;
        row.instruction = (int32_t)context->code->sites[i].instruction;
        row.origin = remarks_of(context->code, row.instruction)->text;
        if (findings_add(findings, &object_records_table, &row, error))
            return -1;
    }
    return 0;
}
