/* The tables of blocks, functions and vector operations. */
#include <string.h>

#include "report/byfl/block_rows.h"
#include "report/byfl/sheet.h"
#include "symbols/readable_name.h"

static void describe_row(struct sheet *sheet, const struct block_rows *rows,
                         const struct block_row *row)
{
    if (rows->is_merged) {
        sheet_count(sheet, "Beginning basic block number", row->first_block);
        sheet_count(sheet, "Ending basic block number", row->first_block + row->block_count - 1);
    } else {
        sheet_count(sheet, "Basic block number", row->first_block);
        sheet_text(sheet, "Tag", row->tag);
        sheet_function(sheet, row->function);
        sheet_location(sheet, row->location);
    }
    sheet_counters(sheet, &row->counts, rows->is_unknown, 0, CLASSIC_MEMCPY_BYTES);
}

static void put_executed_blocks(struct sheet *sheet)
{
    const struct block_rows *rows = section_state(sheet->model->content, &block_rows_section);
    struct block_cursor cursor = {0};
    struct block_row row = {.function = PROFILE_NONE};
    describe_row(sheet, rows, &row);
    sheet_put_header(sheet, "Basic blocks");
    for (uint64_t i = 0; i < rows->row_count && !sheet->has_failed; i++) {
        sheet->has_failed = block_rows_next(rows, &cursor, true, &row, sheet->error);
        describe_row(sheet, rows, &row);
        sheet_put_row(sheet);
    }
    sheet_end_rows(sheet);
    block_cursor_free(&cursor);
}

struct basic_block {
    uint64_t executions, instructions;
    size_t rank;
    int32_t function;
    const struct profile_location *location;
};

typedef ARRAY(struct basic_block) basic_blocks;

/* The profile cuts a basic block of IR at each call. */
static bool list_blocks(const struct byfl_model *model, basic_blocks *list)
{
    struct basic_block *last = NULL;
    for (struct code_spot spot = {0}; spot.rank < model->index.blocks.count; spot.rank++) {
        const struct profile_block *block = code_spot_block(&model->index, spot);
        uint64_t executions =
            model->content->tally.blocks[model->index.blocks.items[spot.rank]].executions;
        if (!last || last->function != block->function || !profile_is_ir(model->profile) ||
            ir_counts_starts_basic_block(block)) {
            if (executions && !array_push(list, (struct basic_block){executions, 0, spot.rank,
                                                                     block->function, NULL}))
                return false;
            last = executions ? &list->items[list->count - 1] : NULL;
        }
        if (last) {
            last->instructions += block->instruction_count;
            last->location = last->location ?: code_index_location(&model->index, spot);
        }
    }
    return true;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct basic_block *a = left, *b = right;
    return COMPARE(b->executions, a->executions)
               ?: COMPARE(b->instructions, a->instructions) ?: COMPARE(a->rank, b->rank);
}

static void describe_block(struct sheet *sheet, const struct basic_block *block)
{
    sheet_count(sheet, "Invocations", block->executions);
    sheet_count(sheet, "Instructions", block->instructions);
    sheet_function(sheet, block->function);
    sheet_location(sheet, block->location);
}

void byfl_put_block_tables(struct sheet *sheet)
{
    if (sheet->model->has_rows)
        put_executed_blocks(sheet);
    basic_blocks list = {0};
    if (sheet->model->flags & BYFL_EVERY_BB &&
        sheet_check(sheet, list_blocks(sheet->model, &list))) {
        array_sort(&list, compare_blocks);
        SHEET_PUT_ARRAY(sheet, "Basic-block accesses", &list, describe_block,
                        .function = PROFILE_NONE);
    }
    array_free(&list);
}

/* Callee first. What no string of the file can hold is not built. */
static const char *join_stack(struct sheet *sheet, const struct byfl_part *part, bool is_mangled)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (const char *joint = ""; out && part && ftell(out) <= BYFL_MOST_STRING_BYTES;) {
        fprintf(out, "%s%s", joint, (is_mangled ? part->symbol : part->name) ?: "");
        joint = is_mangled ? " " : " # ";
        part = part->caller == PROFILE_NONE ? NULL : &sheet->model->parts.items[part->caller];
    }
    sheet_check(sheet, out && fclose(out) == 0);
    return sheet_own(sheet, text);
}

static void describe_name(struct sheet *sheet, const struct byfl_part *part)
{
    if (sheet->model->flags & BYFL_CALL_STACK) {
        sheet_text(sheet, "Mangled call stack", join_stack(sheet, part, true));
        sheet_text(sheet, "Demangled call stack", join_stack(sheet, part, false));
    } else {
        sheet_function(sheet, part->function);
    }
}

static void describe_definition(struct sheet *sheet, int32_t function, bool is_leaf)
{
    const struct profile_function *of =
        function == PROFILE_NONE ? NULL : &sheet->model->profile->functions.items[function];
    sheet_text(sheet, is_leaf ? "Leaf file name" : "File name",
               of ? sheet_file(sheet, of->file) : NULL);
    sheet_count(sheet, is_leaf ? "Leaf line number" : "Line number", of ? of->line : 0);
}

static const struct byfl_part no_part = {.function = PROFILE_NONE, .caller = PROFILE_NONE};

static void describe_part(struct sheet *sheet, const int32_t *number)
{
    const struct byfl_model *model = sheet->model;
    const struct byfl_part *part = *number < 0 ? &no_part : &model->parts.items[*number];
    sheet_counters(sheet, &part->work.counts, model->is_unknown_by_part, 0, CLASSIC_MEMCPY_BYTES);
    if (model->has_part_bytes)
        sheet_count(sheet, "Unique bytes", part->unique_bytes);
    if (!model->content->tally.lacks_calls)
        sheet_count(sheet, "Invocations", part->invocations);
    describe_name(sheet, part);
    describe_definition(sheet, part->function, model->flags & BYFL_CALL_STACK);
}

static void describe_callee(struct sheet *sheet, const struct byfl_callee *callee)
{
    const struct byfl_model *model = sheet->model;
    sheet_count(sheet, "Invocations", callee->count);
    sheet_flag(sheet, "Byfl instrumented", callee->is_instrumented);
    sheet_flag(sheet, "Exception throwing", callee->is_invoke);
    sheet_text(sheet, "Mangled function name", callee->symbol);
    sheet_text(
        sheet, "Demangled function name",
        callee->function != PROFILE_NONE
            ? model->profile->functions.items[callee->function].name
            : sheet_own(sheet, readable_name(callee->symbol, strlen(callee->symbol), false)));
    if (!(model->flags & BYFL_CALL_STACK))
        describe_definition(sheet, callee->function, false);
}

struct vector_row {
    struct byfl_vector vector;
    const struct byfl_part *part;
    size_t rank;
};

typedef ARRAY(struct vector_row) vector_rows;

static bool list_vectors(const struct byfl_work *work, const struct byfl_part *part,
                         vector_rows *rows)
{
    ARRAY_EACH (vector, &work->vectors)
        if (!array_push(rows, (struct vector_row){*vector, part, rows->count}))
            return false;
    return true;
}

static int compare_vectors(const void *left, const void *right)
{
    const struct vector_row *a = left, *b = right;
    return COMPARE(b->vector.count, a->vector.count) ?: COMPARE(a->rank, b->rank);
}

static void describe_vector(struct sheet *sheet, const struct vector_row *row)
{
    sheet_count(sheet, "Elements per vector", row->vector.shape.lanes);
    sheet_count(sheet, "Bits per element", row->vector.shape.lane_bits);
    sheet_flag(sheet, "Floating point", row->vector.shape.is_fp);
    sheet_count(sheet, "Tally", row->vector.count);
    if (sheet->model->flags & BYFL_BY_FUNC)
        describe_name(sheet, row->part);
}

static void put_vectors(struct sheet *sheet)
{
    const struct byfl_model *model = sheet->model;
    vector_rows rows = {0};
    if (!(model->flags & BYFL_BY_FUNC))
        sheet_check(sheet, list_vectors(&model->program.work, NULL, &rows));
    ARRAY_EACH (number, &model->part_order) {
        const struct byfl_part *part = &model->parts.items[*number];
        sheet_check(sheet, list_vectors(&part->work, part, &rows));
    }
    array_sort(&rows, compare_vectors);
    SHEET_PUT_ARRAY(sheet, "Vector operations", &rows, describe_vector, .part = &no_part);
    array_free(&rows);
}

void byfl_put_function_tables(struct sheet *sheet)
{
    const struct byfl_model *model = sheet->model;
    if (model->flags & BYFL_BY_FUNC)
        SHEET_PUT_ARRAY(sheet, "Functions", &model->part_order, describe_part, PROFILE_NONE);
    if (model->flags & BYFL_BY_FUNC && !model->content->tally.lacks_calls)
        SHEET_PUT_ARRAY(sheet, "Called functions", &model->callees, describe_callee, .symbol = "",
                        .function = PROFILE_NONE);
    if (model->flags & BYFL_VECTORS)
        put_vectors(sheet);
}
