/* The tables of data structures, strides and caches. */
#include <string.h>

#include "report/byfl/cache_views.h"
#include "report/byfl/sheet.h"
#include "report/places.h"
#include "symbols/readable_name.h"

static const char *demangled(struct sheet *sheet, const char *symbol)
{
    return symbol ? sheet_own(sheet, readable_name(symbol, strlen(symbol), false)) : NULL;
}

static const char *subject_of(struct sheet *sheet, const struct object_record_row *record)
{
    if (record->kind == OBJECT_NONE)
        return "Unknown data structure";
    if (record->kind == OBJECT_SECTION)
        return sheet_format(sheet, "Unnamed data in section %s", record->origin ?: "");
    if (record->kind == OBJECT_STACK && record->instruction == PROFILE_NONE)
        return "The stacks of all threads";
    return record->variable ? sheet_format(sheet, "Variable %s", demangled(sheet, record->variable))
                            : "Unnamed data structure";
}

static const char *description_of(struct sheet *sheet, const struct object_record_row *record,
                                  const struct code_place *place)
{
    const char *text = subject_of(sheet, record);
    if (record->tag)
        text = sheet_format(sheet, "%s with tag \"%s\"", text, record->tag);
    if (place->function != PROFILE_NONE)
        text = sheet_format(sheet, "%s %s in %s", text,
                            record->kind == OBJECT_NONE ? "accessed" : "allocated",
                            place->function_name);
    else if (place->file)
        text = sheet_format(sheet, "%s declared", text);
    return place->file ? sheet_format(sheet, "%s at %s:%d", text, place->file, place->line) : text;
}

static void describe_traffic(struct sheet *sheet, const struct object_record_row *record)
{
    sheet_count(sheet, "Number of allocations", record->allocations);
    sheet_count(sheet, "Total bytes allocated", record->bytes_allocated);
    sheet_count(sheet, "Maximum memory footprint", record->peak_live_bytes);
    sheet_count(sheet, "First allocation time", record->first_allocation);
    sheet_count(sheet, "First access time", record->first_access);
    sheet_count(sheet, "Last access time", record->last_access);
    sheet_count(sheet, "Last deallocation time", record->last_release);
    sheet_count(sheet, "Bytes loaded", record->bytes_loaded);
    sheet_count(sheet, "Bytes stored", record->bytes_stored);
    sheet_count(sheet, "Load operations", record->loads);
    sheet_count(sheet, "Store operations", record->stores);
}

static struct code_place place_of_record(struct sheet *sheet,
                                         const struct object_record_row *record)
{
    const struct profile *profile = sheet->model->profile;
    struct code_place place = place_of(sheet->model->content, record->instruction);
    if (record->file) {
        place.file = record->file;
        place.line = (int32_t)record->line;
    } else if (place.file) {
        const struct profile_location *location = place_naming_location(
            profile, profile->instructions.items[record->instruction].location);
        place.file = sheet_file(sheet, location->file);
        place.line = location->line;
    }
    return place;
}

static void describe_record(struct sheet *sheet, const struct object_record_row *record)
{
    struct code_place place = place_of_record(sheet, record);
    describe_traffic(sheet, record);
    sheet_flag(sheet, "Known allocation point", record->kind != OBJECT_NONE);
    sheet_text(sheet, "Mangled origin", record->origin);
    sheet_text(sheet, "Demangled origin",
               record->kind == OBJECT_HEAP ? demangled(sheet, record->origin) : record->origin);
    if (sheet->model->has_data_tags)
        sheet_text(sheet, "Tag", record->tag);
    sheet_text(sheet, "Mangled variable name", record->symbol);
    sheet_text(sheet, "Demangled variable name", demangled(sheet, record->variable));
    sheet_function(sheet, place.function);
    sheet_line(sheet, place.file, place.line);
    sheet_text(sheet, "Description", description_of(sheet, record, &place));
}

/* Takes from the profile's code what the compiler has not told. */
static struct word_stride_row completed(struct sheet *sheet, struct word_stride_row site)
{
    const struct code_index *index = &sheet->model->index;
    struct code_spot spot;
    if (site.text || site.instruction == PROFILE_NONE ||
        !code_index_find(index, site.instruction, &spot))
        return site;
    const struct profile_block *block = code_spot_block(index, spot);
    char text[FACTS_TEXT_SIZE];
    facts_disassemble(block->bytes + spot.offset, block->size - spot.offset,
                      block->address + spot.offset, text);
    site.text = sheet_format(sheet, "%s", text);
    site.is_constant_address |= code_index_has_constant_address(index, spot, site.is_store);
    return site;
}

static void describe_stride(struct sheet *sheet, const struct byfl_stride *stride)
{
    static const char *const bins[WORD_STRIDE_BINS] = {
        "0 word strides",  "1 word strides",  "2 word strides",  "4 word strides", "8 word strides",
        "16 word strides", "32 word strides", "64 word strides", "Other strides"};
    const struct word_stride_row row = completed(sheet, stride->row), *site = &row;
    struct code_place place = place_of(sheet->model->content, site->instruction);
    sheet_text(sheet, "Instruction", site->text);
    sheet_count(sheet, "Word size", site->word_bytes);
    sheet_flag(sheet, "Load", !site->is_store);
    sheet_text(sheet, "Demangled symbol reference", demangled(sheet, site->variable));
    sheet_function(sheet, place.function);
    sheet_line(sheet, place.file, place.line);
    sheet_flag(sheet, "Constant address", site->is_constant_address);
    for (int bin = 0; bin < WORD_STRIDE_BINS; bin++)
        sheet_count(sheet, bins[bin], site->bins[bin]);
    sheet_count(sheet, "Total backward strides", site->backward);
    if (sheet->model->has_targets)
        sheet_count(sheet, "Unique bytes", stride->unique_bytes);
}

void byfl_put_data_tables(struct sheet *sheet)
{
    const struct byfl_model *model = sheet->model;
    if (model->flags & BYFL_DATA_STRUCTS)
        SHEET_PUT_ARRAY(sheet, "Data-structure accesses", &model->records, describe_record,
                        .instruction = PROFILE_NONE);
    if (model->flags & BYFL_STRIDES)
        SHEET_PUT_ARRAY(sheet, "Strided accesses", &model->strides, describe_stride,
                        .row.instruction = PROFILE_NONE);
}

static void describe_depth(struct sheet *sheet, const struct cache_depth_row *row, uint64_t hits)
{
    sheet_count(sheet, "Set size", UINT64_C(1) << row->set_bits);
    sheet_count(sheet, "LRU search distance", row->depth);
    sheet_count(sheet, "Tally", hits);
}

static void put_cache_view(struct sheet *sheet, const struct cache_report *report,
                           enum byfl_cache_view view)
{
    static const char *const names[BYFL_CACHE_VIEWS][2] = {
        {"Private cache summary", "Private cache model data"},
        {"Shared cache summary", "Shared cache model data"},
        {"Remote shared cache summary", "Remote shared cache model data"}};
    sheet_count(sheet, "Total cache accesses", report->sweep.accesses);
    sheet_count(sheet, "Cold misses", byfl_cache_cold(report, view));
    sheet_count(sheet, "Line size", report->setup.model.line_bytes);
    sheet_put_keys(sheet, names[view][0]);
    describe_depth(sheet, &(struct cache_depth_row){0}, 0);
    sheet_put_header(sheet, names[view][1]);
    ARRAY_EACH (row, &sheet->model->depths) {
        if (byfl_cache_hits(row, view)) {
            describe_depth(sheet, row, byfl_cache_hits(row, view));
            sheet_put_row(sheet);
        }
    }
    sheet_end_rows(sheet);
}

void byfl_put_cache_tables(struct sheet *sheet)
{
    if (!(sheet->model->flags & BYFL_CACHE_MODEL))
        return;
    const struct cache_report *report = cache_report_of(sheet->model->content);
    for (enum byfl_cache_view view = 0; report->sweep_hits && view < BYFL_CACHE_VIEWS; view++)
        put_cache_view(sheet, report, view);
    sheet_count(sheet, "Modeled line size (bytes)", report->setup.model.line_bytes);
    sheet_count(sheet, "Cache accesses", byfl_cache_accesses(report));
    sheet_count(sheet, "Aligned memory operations", byfl_cache_aligned(report));
    sheet_count(sheet, "Misaligned memory operations", report->totals[SUM_MISALIGNED]);
    sheet_put_keys(sheet, "Cache model");
}
