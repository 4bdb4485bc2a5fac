/* The tables that the program and each of its tags have. */
#include <ctype.h>
#include <string.h>

#include "report/byfl/sheet.h"

enum { TABLE_COVER_STEPS = 1000 };

static const char *table_name(struct sheet *sheet, const char *name, const struct byfl_scope *scope)
{
    return scope->tag ? sheet_format(sheet, "%s for tag %s", name, scope->tag) : name;
}

static void describe_footprint(struct sheet *sheet)
{
    const struct byfl_model *model = sheet->model;
    if (model->flags & BYFL_UNIQUE_BYTES)
        sheet_count(sheet, "Unique addresses loaded or stored", model->footprint.bytes);
    if (model->has_targets) {
        sheet_count(sheet, "Unique addresses from single-target loads and stores",
                    model->targets.single_bytes);
        sheet_count(sheet, "Unique addresses from multiple-target loads and stores",
                    model->targets.multiple_bytes);
    }
    if (model->flags & BYFL_MEM_FOOTPRINT)
        sheet_count(sheet, "Bytes needed to cover half of all dynamic loads and stores",
                    byfl_half_bytes(model));
}

static void put_counters(struct sheet *sheet, const struct byfl_scope *scope)
{
    static const enum ir_classic_counter routines[] = {CLASSIC_MEMSET_CALLS, CLASSIC_MEMCPY_CALLS,
                                                       CLASSIC_MEMSET_BYTES, CLASSIC_MEMCPY_BYTES};
    const struct byfl_model *model = sheet->model;
    const struct ir_classic *counts = &scope->work.counts;
    sheet_counters(sheet, counts, model->is_unknown, 0, CLASSIC_SWITCHES);
    if (!model->is_unknown[CLASSIC_RETURNS])
        sheet_count(sheet, "Observed function-return operations", counts->values[CLASSIC_RETURNS]);
    if (model->flags & BYFL_BY_FUNC && !model->is_unknown[CLASSIC_RETURNS])
        sheet_count(sheet, "Inferred function-return operations",
                    byfl_inferred_returns(model, scope));
    sheet_counters(sheet, counts, model->is_unknown, CLASSIC_OTHER_BRANCHES, CLASSIC_BYTES_STORED);
    if (!scope->tag)
        describe_footprint(sheet);
    if (model->flags & BYFL_REUSE_DIST) {
        sheet_count(sheet, "Median reuse distance", scope->median);
        sheet_count(sheet, "MAD reuse distance", scope->deviation);
    }
    for (size_t i = 0; i < LENGTH_OF(routines); i++)
        sheet_counters(sheet, counts, model->is_unknown, routines[i], routines[i]);
    if (model->flags & BYFL_VECTORS)
        sheet_counters(sheet, counts, model->is_unknown, CLASSIC_VECTOR_OPS,
                       CLASSIC_VECTOR_LANE_BITS);
    sheet_put_keys(sheet,
                   scope->tag ? sheet_format(sheet, "User-defined tag %s", scope->tag) : "Program");
}

static void put_types(struct sheet *sheet, const struct byfl_scope *scope)
{
    for (int i = 0; i < IR_TYPE_CLASSES; i++) {
        char name[IR_TYPE_CLASS_NAME_SIZE];
        ir_type_class_name(i, name);
        if (scope->work.kinds->by_type[i])
            sheet_count(sheet, sheet_format(sheet, "%c%s", toupper(name[0]), name + 1),
                        scope->work.kinds->by_type[i]);
    }
    sheet_put_keys(sheet, table_name(sheet, "Memory accesses by data type", scope));
}

static int compare_cells(const void *left, const void *right)
{
    const struct byfl_cell *a = left, *b = right;
    return COMPARE(b->count, a->count) ?: strcmp(a->name.bytes, b->name.bytes);
}

static void describe_machine_mix(struct sheet *sheet)
{
    const struct breakdown *opcodes = &sheet->model->content->breakdowns[BY_OPCODE];
    for (size_t row = 0; row < opcodes->rows.count; row++) {
        struct counters counters;
        breakdown_counters(opcodes, row, &counters);
        if (counters.values[COUNTER_INSTRUCTIONS])
            sheet_count(sheet, facts_opcode_name(opcodes->rows.items[row].subject),
                        counters.values[COUNTER_INSTRUCTIONS]);
    }
}

static void put_mix(struct sheet *sheet, const struct byfl_scope *scope)
{
    if (!profile_is_ir(sheet->model->profile))
        describe_machine_mix(sheet);
    for (enum ir_opcode opcode = 0; opcode < IR_OPCODE_COUNT; opcode++)
        if (scope->work.kinds->mix[opcode])
            sheet_count(sheet, ir_opcode_class_name(opcode), scope->work.kinds->mix[opcode]);
    array_sort(&sheet->cells, compare_cells);
    sheet_put_keys(sheet, table_name(sheet, "Instruction mix", scope));
}

struct dependency {
    const char *names[3]; /* the opcode and its two producers */
    bool has_more;
    uint64_t count;
};

typedef ARRAY(struct dependency) dependencies;

static bool list_dependencies(const struct byfl_model *model, const struct byfl_kinds *kinds,
                              dependencies *list)
{
    for (size_t i = 0; i < kinds->dependencies.count; i++) {
        const struct ir_dependency *key = intern_key(&kinds->dependency_keys, (int32_t)i, NULL);
        if (!array_push(list, (struct dependency){{ir_opcode_class_name(key->opcode),
                                                   ir_source_class_name(key->sources[0]),
                                                   ir_source_class_name(key->sources[1])},
                                                  key->has_more,
                                                  kinds->dependencies.items[i]}))
            return false;
    }
    for (size_t i = 0; !profile_is_ir(model->profile) && i < model->content->feeds.count; i++) {
        const struct feed_row *row = &model->content->feeds.items[i];
        struct dependency added = {{facts_opcode_name(row->feeds.opcode), "", ""},
                                   row->feeds.producer_count > 2,
                                   row->count};
        for (int producer = 0; producer < 2 && producer < row->feeds.producer_count; producer++)
            added.names[1 + producer] = facts_opcode_name(row->feeds.producers[producer]);
        if (!array_push(list, added))
            return false;
    }
    return true;
}

static int compare_keys(const void *left, const void *right)
{
    const struct dependency *a = left, *b = right;
    int order = 0;
    for (size_t i = 0; !order && i < LENGTH_OF(a->names); i++)
        order = strcmp(a->names[i], b->names[i]);
    return order ?: COMPARE(a->has_more, b->has_more);
}

static int compare_dependencies(const void *left, const void *right)
{
    const struct dependency *a = left, *b = right;
    return COMPARE(b->count, a->count) ?: compare_keys(a, b);
}

/* Machine code's rows may differ only in their later producers. */
static void merge_dependencies(dependencies *list)
{
    size_t kept = 0;
    array_sort(list, compare_keys);
    ARRAY_EACH (row, list) {
        if (kept && compare_keys(&list->items[kept - 1], row) == 0)
            list->items[kept - 1].count += row->count;
        else
            list->items[kept++] = *row;
    }
    list->count = kept;
    array_sort(list, compare_dependencies);
}

static void describe_dependency(struct sheet *sheet, const struct dependency *row)
{
    sheet_text(sheet, "Opcode", row->names[0]);
    sheet_text(sheet, "Dependency 1", row->names[1]);
    sheet_text(sheet, "Dependency 2", row->names[2]);
    sheet_flag(sheet, "More dependencies", row->has_more);
    sheet_count(sheet, "Tally", row->count);
}

static void put_dependencies(struct sheet *sheet, const struct byfl_scope *scope)
{
    dependencies list = {0};
    sheet_check(sheet, list_dependencies(sheet->model, scope->work.kinds, &list));
    merge_dependencies(&list);
    SHEET_PUT_ARRAY(sheet, "Instruction dependencies", &list, describe_dependency, .count = 0);
    array_free(&list);
}

static void describe_cover(struct sheet *sheet, const struct byfl_cover *cover)
{
    sheet_count(sheet, "Capacity in bytes", cover->bytes);
    sheet_count(sheet, "Maximum possible hit count", cover->accesses);
}

static void put_locality(struct sheet *sheet)
{
    describe_cover(sheet, &(struct byfl_cover){0});
    sheet_put_header(sheet, "Memory locality");
    for (const struct byfl_cover *cover = NULL;
         (cover = byfl_next_cover(sheet->model, cover, TABLE_COVER_STEPS));) {
        describe_cover(sheet, cover);
        sheet_put_row(sheet);
    }
    sheet_end_rows(sheet);
}

static void describe_distance(struct sheet *sheet, const struct histogram_entry *entry)
{
    sheet_count(sheet, "Distance in bytes", entry->distance);
    sheet_count(sheet, "Tally", entry->touches);
}

void byfl_put_scope_tables(struct sheet *sheet, const struct byfl_scope *scope)
{
    unsigned flags = sheet->model->flags;
    put_counters(sheet, scope);
    if (flags & BYFL_TYPES)
        put_types(sheet, scope);
    if (flags & BYFL_INST_MIX)
        put_mix(sheet, scope);
    if (flags & BYFL_INST_DEPS)
        put_dependencies(sheet, scope);
    if (flags & BYFL_MEM_FOOTPRINT && !scope->tag)
        put_locality(sheet);
    if (flags & BYFL_REUSE_DIST)
        SHEET_PUT_ARRAY(sheet, "Reuse distance", &scope->distances, describe_distance, 0, 0);
}
