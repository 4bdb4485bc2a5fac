#include "report/byfl/block_rows.h"

#include <string.h>

static uint64_t rows_of(const struct block_series_row *series)
{
    return series && series->kept_blocks ? (series->kept_blocks - 1) / series->merge + 1 : 0;
}

void block_cursor_free(struct block_cursor *cursor)
{
    if (cursor->is_open)
        packed_reader_free(&cursor->reader);
    cursor->is_open = false;
}

static int read_number(const struct block_rows *rows, struct block_cursor *cursor, uint64_t most,
                       uint64_t *value, struct error *error)
{
    int result = packed_next(&cursor->reader, value, error);
    if (result == 0 || (result > 0 && *value > most))
        return section_damaged(rows->content, "its rows of basic blocks make no sense", error);
    return result < 0 ? -1 : 0;
}

static void add_piece(const struct code_index *index, const struct row_piece *piece,
                      uint64_t amount, uint64_t taken, struct block_row *row)
{
    if (row->function == PROFILE_NONE && piece->code.length && piece->code.is_known) {
        row->function = code_spot_block(index, piece->code.first)->function;
        row->location = code_index_location(index, piece->code.first);
    }
    for (size_t i = 0; i < CLASSIC_COUNT; i++)
        row->counts.values[i] +=
            (amount - taken) * piece->once[false].values[i] + taken * piece->once[true].values[i];
}

static int read_piece(const struct block_rows *rows, struct block_cursor *cursor, bool wants_counts,
                      struct block_row *row, struct error *error)
{
    const struct block_process *process = &rows->processes[cursor->process];
    uint64_t number, amount, taken;
    if (read_number(rows, cursor, process->piece_count - 1, &number, error) ||
        read_number(rows, cursor, UINT64_MAX, &amount, error) ||
        read_number(rows, cursor, amount, &taken, error))
        return -1;
    if (wants_counts)
        add_piece(&rows->index, &rows->pieces.items[process->first_piece + number], amount, taken,
                  row);
    return 0;
}

static const struct block_process *find_process(const struct block_rows *rows,
                                                struct block_cursor *cursor)
{
    const struct block_process *process = &rows->processes[cursor->process];
    for (; !process->series || cursor->blocks_read == process->series->kept_blocks; process++) {
        block_cursor_free(cursor);
        cursor->process++;
        cursor->blocks_read = 0;
    }
    if (!cursor->is_open)
        cursor->reader = packed_read(process->series->series, UINT64_MAX);
    cursor->is_open = true;
    return process;
}

int block_rows_next(const struct block_rows *rows, struct block_cursor *cursor, bool wants_counts,
                    struct block_row *row, struct error *error)
{
    const struct block_process *process = find_process(rows, cursor);
    uint64_t left = process->series->kept_blocks - cursor->blocks_read, tag, count;
    if (read_number(rows, cursor, process->tag_count, &tag, error) ||
        read_number(rows, cursor, process->piece_count, &count, error))
        return -1;
    *row = (struct block_row){(int32_t)cursor->process, cursor->first_block,
                              left < process->series->merge ? left : process->series->merge,
                              tag ? rows->tags[process->first_tag + tag - 1].name : NULL,
                              .function = PROFILE_NONE};
    cursor->blocks_read += row->block_count;
    cursor->first_block += row->block_count;
    while (count--)
        if (read_piece(rows, cursor, wants_counts, row, error))
            return -1;
    return 0;
}

static bool count_once(const struct code_index *index, struct row_piece *piece, bool is_taken)
{
    struct byfl_work work = {0};
    bool has_memory = code_index_add(index, &piece->code, 1, is_taken, &work);
    piece->once[is_taken] = work.counts;
    byfl_work_free(&work);
    return has_memory;
}

static int take_piece(void *context, const void *untyped, struct error *error)
{
    struct block_rows *rows = context;
    const struct block_piece_row *row = untyped;
    struct block_process *process = &rows->processes[row->process];
    if (process->piece_count++ == 0)
        process->first_piece = rows->pieces.count;
    struct row_piece piece = {.code =
                                  code_index_piece(&rows->index, row->instruction, row->length)};
    return count_once(&rows->index, &piece, false) && count_once(&rows->index, &piece, true) &&
                   array_push(&rows->pieces, piece)
               ? 0
               : error_no_memory(error);
}

static int load_series(struct block_rows *rows, struct error *error)
{
    const struct content *content = rows->content;
    const struct block_series_row *series;
    size_t count, tag_count;
    if (profile_reader_finding_rows(content->reader, &block_series_table, (const void **)&series,
                                    &count, error) ||
        profile_reader_finding_rows(content->reader, &block_tags_table, (const void **)&rows->tags,
                                    &tag_count, error))
        return -1;
    for (size_t i = 0; i < tag_count; i++)
        if (rows->processes[rows->tags[i].process].tag_count++ == 0)
            rows->processes[rows->tags[i].process].first_tag = i;
    for (size_t i = 0; i < count; i++) {
        if (!section_coverage(content, &block_rows_section)->processes[series[i].process])
            continue;
        if (rows->processes[series[i].process].series || rows_of(&series[i]) > BLOCK_MOST_ROWS)
            return section_damaged(content, "its rows of basic blocks make no sense", error);
        rows->processes[series[i].process].series = &series[i];
        rows->row_count += rows_of(&series[i]);
        rows->is_merged |= series[i].merge > 1;
    }
    return 0;
}

static int check_rows(const struct block_rows *rows, struct error *error)
{
    struct block_cursor cursor = {0};
    struct block_row row;
    int result = 0;
    for (uint64_t i = 0; result == 0 && i < rows->row_count; i++)
        result = block_rows_next(rows, &cursor, false, &row, error);
    block_cursor_free(&cursor);
    ARRAY_EACH (piece, &rows->pieces)
        if (result == 0 && !piece->code.is_known)
            return section_note(rows->content, error,
                                "For --block-rows: the profile lacks some of the code that ran, "
                                "and its rows count nothing for that.");
    return result;
}

static const char *heading_of(enum ir_classic_counter counter)
{
    static const char *const headings[CLASSIC_COUNT] = {
        [CLASSIC_LOADS] = "loads",         [CLASSIC_STORES] = "stores",
        [CLASSIC_FLOPS] = "fp ops",        [CLASSIC_BYTES_LOADED] = "loaded",
        [CLASSIC_BYTES_STORED] = "stored", [CLASSIC_INSTRUCTIONS] = "instr"};
    return headings[counter];
}

static bool is_shown(const struct block_rows *rows, enum ir_classic_counter counter)
{
    return !rows->is_unknown[counter] && counter != CLASSIC_TERMINATORS;
}

static void choose_columns(struct block_rows *rows)
{
    static const struct view_column first[] = {
        {"process", NULL, SHOW_ID, NULL},   {"first_block", "block", SHOW_ID, NULL},
        {"blocks", NULL, SHOW_PLAIN, NULL}, {"tag", NULL, SHOW_WORD, NULL},
        {NULL, "line", SHOW_FILE, NULL},    {"function", "function", SHOW_NAME, NULL},
        {"file", NULL, SHOW_PATH, NULL},    {"line", NULL, SHOW_ID, NULL}};
    struct view_column *next = mempcpy(rows->columns, first, sizeof first);
    byfl_find_unknown(&rows->content->tally, rows->is_unknown);
    code_index_find_unknown(rows->content->profile, rows->is_unknown);
    for (enum ir_classic_counter i = 0; i < CLASSIC_COUNT; i++) {
        bool is_bytes = i == CLASSIC_BYTES_LOADED || i == CLASSIC_BYTES_STORED;
        if (is_shown(rows, i))
            *next++ = (struct view_column){ir_classic_key(i), heading_of(i),
                                           is_bytes ? SHOW_BYTES : SHOW_COUNT, NULL};
    }
}

static int load(const struct content *content, void *state, struct error *error)
{
    struct block_rows *rows = state;
    rows->content = content;
    rows->processes = calloc(content->profile->processes.count, sizeof *rows->processes);
    if (!rows->processes || !code_index_make(&rows->index, &content->tally))
        return error_no_memory(error);
    choose_columns(rows);
    if (section_read(content, &block_rows_section, &block_pieces_table, OF_ALL_PROCESSES,
                     take_piece, rows, error) ||
        load_series(rows, error))
        return -1;
    return check_rows(rows, error);
}

static void release(void *state)
{
    struct block_rows *rows = state;
    block_cursor_free(&rows->cursor);
    code_index_free(&rows->index);
    array_free(&rows->pieces);
    free(rows->processes);
}

static struct block_rows *rows_in(const struct content *content)
{
    return section_state(content, &block_rows_section);
}

static size_t count_rows(const struct content *content)
{
    return rows_in(content)->row_count;
}

static const struct view_column *columns_for(const struct content *content)
{
    return rows_in(content)->columns;
}

/* Rows are asked for in order, perhaps more than once. False if memory ran out. */
static bool seek(struct block_rows *rows, size_t index)
{
    struct error error;
    if (index + 1 < rows->rows_read) {
        block_cursor_free(&rows->cursor);
        rows->cursor = (struct block_cursor){0};
        rows->rows_read = 0;
    }
    for (; rows->rows_read <= index; rows->rows_read++)
        if (block_rows_next(rows, &rows->cursor, rows->rows_read == index, &rows->row, &error))
            return false;
    return true;
}

static void describe_place(const struct profile *profile, const struct block_row *of,
                           struct row *row)
{
    bool has_line = of->location && of->location->file != PROFILE_NONE;
    const char *file = has_line ? profile->files.items[of->location->file].path : NULL;
    if (has_line)
        row_format(row, "%s:%d", file, of->location->line);
    else
        row_empty(row);
    row_text(row,
             of->function == PROFILE_NONE ? NULL : profile->functions.items[of->function].name);
    row_text(row, file);
    row_id(row, has_line ? of->location->line : PROFILE_NONE);
}

static void describe(const struct content *content, size_t index, struct row *row)
{
    struct block_rows *rows = rows_in(content);
    row->failed |= !seek(rows, index);
    row_id(row, rows->row.process);
    row_count(row, rows->row.first_block);
    row_count(row, rows->row.block_count);
    row_text(row, rows->row.tag);
    describe_place(content->profile, &rows->row, row);
    for (enum ir_classic_counter i = 0; i < CLASSIC_COUNT; i++)
        if (is_shown(rows, i))
            row_count(row, rows->row.counts.values[i]);
}

static const struct view view_block_rows = {
    .name = "block_rows",
    .title = "Basic blocks, as they ran",
    .columns = (const struct view_column[]){{0}},
    .columns_for = columns_for,
    .order = ORDER_SERIES,
    .in_overview = true,
    .row_count = count_rows,
    .describe = describe,
};

const struct section block_rows_section = {
    .analysis = "block-rows",
    .name = "block_rows",
    .is_flat = true,
    .views = (const struct view *const[]){&view_block_rows, NULL},
    .depends_on_order = true,
    .state_size = sizeof(struct block_rows),
    .load = load,
    .release = release,
};
