#include "analysis/code_tables.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/unit_tables.h"
#include "isa/ir_code.h"

/* A system library that ran fewer instructions than this only started up. */
enum { WORTH_SYSTEM_LINES = 1000000 };

struct ranked {
    struct place place;
    int32_t instruction; /* in the block map, or among the named places */
    bool is_named;
};

struct known_function {
    int32_t row; /* PROFILE_NONE until it is needed */
    bool is_in_scope;
};

/* What symbols say of one instruction. */
struct description {
    uint64_t address;
    int32_t function, location;
    bool is_entry, is_openmp_body, is_split_body;
};

struct filler {
    struct profile *profile;
    struct block_map *map;
    struct named_code *named;
    struct scope *scope;
    struct error *error;
    ARRAY(struct ranked) order;
    ARRAY(uint64_t) module_instructions;
    ARRAY(int32_t) module_rows;             /* plus one */
    ARRAY(struct description) descriptions; /* by instruction */
    struct intern function_keys, file_keys, inlined_keys, location_keys;
    ARRAY(struct known_function) functions; /* by key */

    /* The module at hand. */
    size_t module;
    const char *module_path;
    int32_t module_row; /* PROFILE_NONE until it has a function */
    struct symbols *symbols;

    /* The piece of a function at hand. */
    struct symbols_function piece;
    int32_t function; /* its key */
    bool has_block;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->place.module != b->place.module)
        return COMPARE(a->place.module, b->place.module);
    if (a->place.offset != b->place.offset)
        return COMPARE(a->place.offset, b->place.offset);
    if (a->is_named != b->is_named)
        return COMPARE(a->is_named, b->is_named);
    return COMPARE(a->instruction, b->instruction);
}

/* Copies a string that may be NULL. False if memory ran out. */
static bool copy_text(char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

static bool add_module_row(struct filler *filler)
{
    struct profile_module *row = array_extend(&filler->profile->modules, 1);
    if (!row)
        return false;
    struct symbols *symbols = filler->symbols;
    filler->module_row = (int32_t)filler->profile->modules.count - 1;
    filler->module_rows.items[filler->module] = filler->module_row + 1;
    row->has_names = symbols && symbols_has_names(symbols);
    row->has_lines = symbols && symbols_has_lines(symbols);
    return copy_text(&row->path, filler->module_path) &&
           copy_text(&row->build_id, symbols ? symbols_build_id(symbols) : NULL);
}

static bool find_file(struct filler *filler, const char *path, int32_t *number)
{
    *number = PROFILE_NONE;
    if (!path)
        return true;
    *number = intern_add(&filler->file_keys, path, strlen(path));
    if (*number != (int32_t)filler->profile->files.count)
        return *number >= 0;
    struct profile_file *row = array_extend(&filler->profile->files, 1);
    if (!row)
        return false;
    struct stat status;
    bool exists = path[0] == '/' && stat(path, &status) == 0;
    row->bytes = exists ? status.st_size : -1;
    row->modified = exists ? status.st_mtime : -1;
    return copy_text(&row->path, path);
}

static bool add_function_row(struct filler *filler)
{
    const struct symbols_function *function = &filler->piece;
    filler->functions.items[filler->function].row = (int32_t)filler->profile->functions.count;
    struct profile_function *row = array_extend(&filler->profile->functions, 1);
    if (!row || (filler->module_row == PROFILE_NONE && !add_module_row(filler)))
        return false;
    row->module = filler->module_row;
    row->address = function->address;
    row->line = (int32_t)function->line;
    return copy_text(&row->name, function->name) && copy_text(&row->symbol, function->symbol) &&
           find_file(filler, function->file, &row->file);
}

static int enter_piece(struct filler *filler, uint64_t address)
{
    struct symbols_function *piece = &filler->piece;
    const char *slash = strrchr(filler->module_path, '/');
    *piece = (struct symbols_function){.end = UINT64_MAX,
                                       .name = slash ? slash + 1 : filler->module_path};
    if (filler->symbols && symbols_function_at(filler->symbols, address, piece, filler->error))
        return -1;
    struct place key = {filler->module, piece->address};
    filler->function = intern_add(&filler->function_keys, &key, sizeof key);
    filler->has_block = false;
    if (filler->function != (int32_t)filler->functions.count)
        return filler->function < 0 ? error_no_memory(filler->error) : 0;
    struct known_function known = {PROFILE_NONE, scope_has_code(filler->scope, filler->module_path,
                                                                piece->name, piece->symbol)};
    return array_push(&filler->functions, known) ? 0 : error_no_memory(filler->error);
}

static bool find_frame(struct filler *filler, const struct symbols_frame *frame, int32_t *location)
{
    struct {
        int32_t file, line, caller, inlined;
    } key = {0, (int32_t)frame->line, *location, PROFILE_NONE};
    if (frame->inlined && (key.inlined = intern_add(&filler->inlined_keys, frame->inlined,
                                                    strlen(frame->inlined))) < 0)
        return false;
    if (!find_file(filler, frame->file, &key.file))
        return false;
    *location = intern_add(&filler->location_keys, &key, sizeof key);
    if (*location != (int32_t)filler->profile->locations.count)
        return *location >= 0;
    struct profile_location *row = array_extend(&filler->profile->locations, 1);
    if (!row)
        return false;
    *row = (struct profile_location){.file = key.file, .line = key.line, .caller = key.caller};
    return copy_text(&row->inlined, frame->inlined);
}

/* Also gives the function at hand a row, if it has none. */
static int find_location(struct filler *filler, uint64_t address, int32_t *location)
{
    struct symbols_frame frames[SYMBOLS_MAX_FRAMES];
    *location = PROFILE_NONE;
    if (filler->functions.items[filler->function].row == PROFILE_NONE && !add_function_row(filler))
        return error_no_memory(filler->error);
    if (!filler->symbols)
        return 0;
    int count = symbols_frames_at(filler->symbols, address, frames, filler->error);
    for (int i = count - 1; i >= 0; i--)
        if (frames[i].file && !find_frame(filler, &frames[i], location))
            return error_no_memory(filler->error);
    return count < 0 ? -1 : 0;
}

static int note_lost_symbols(struct filler *filler)
{
    if (profile_strings_add(&filler->profile->runs.items[0].notes,
                            "%s was overwritten or deleted during the run, so it has no symbols",
                            filler->module_path))
        return 0;
    return error_no_memory(filler->error);
}

static int open_module(struct filler *filler, struct modules *modules, size_t module)
{
    filler->module = module;
    filler->module_path = modules_path(modules, module);
    filler->module_row = PROFILE_NONE;
    bool wants_lines = filler->scope->wants_all_lines ||
                       filler->module_instructions.items[module] >= WORTH_SYSTEM_LINES;
    if (modules_load(modules, module, wants_lines, &filler->symbols, filler->error))
        return -1;
    return filler->symbols || module == ANONYMOUS_MODULE ? 0 : note_lost_symbols(filler);
}

/* Also ends blocks where one function runs on into the next. */
static int describe_counted(struct filler *filler, int32_t instruction, uint64_t address)
{
    const struct symbols_function *piece = &filler->piece;
    int32_t spot = filler->map->instructions.items[instruction].spot;
    filler->map->spots.items[spot].starts_block |= !filler->has_block;
    filler->has_block = true;
    struct description *description = &filler->descriptions.items[instruction];
    *description = (struct description){.address = address,
                                        .function = filler->function,
                                        .location = PROFILE_NONE,
                                        .is_entry = piece->part == SYMBOLS_WHOLE &&
                                                    (address == piece->start || !filler->symbols),
                                        .is_openmp_body = piece->part == SYMBOLS_OPENMP_BODY,
                                        .is_split_body = piece->is_split_body};
    if (!filler->functions.items[filler->function].is_in_scope)
        return 0;
    return find_location(filler, address, &description->location);
}

static int describe_named(struct filler *filler, int32_t number, uint64_t address)
{
    struct profile_instruction row = {.address = address};
    if (find_location(filler, address, &row.location))
        return -1;
    row.function = filler->functions.items[filler->function].row;
    filler->named->rows.items[number] = (int32_t)filler->profile->instructions.count;
    return array_push(&filler->profile->instructions, row) ? 0 : error_no_memory(filler->error);
}

static int describe_instructions(struct filler *filler, struct modules *modules)
{
    ARRAY_EACH (ranked, &filler->order) {
        bool is_new_module =
            ranked == filler->order.items || ranked->place.module != filler->module;
        if (is_new_module && open_module(filler, modules, ranked->place.module))
            return -1;
        uint64_t address = ranked->place.offset;
        if (filler->symbols)
            symbols_address_of_offset(filler->symbols, ranked->place.offset, &address);
        if ((is_new_module || address < filler->piece.start || address >= filler->piece.end) &&
            enter_piece(filler, address))
            return -1;
        if (ranked->is_named ? describe_named(filler, ranked->instruction, address)
                             : describe_counted(filler, ranked->instruction, address))
            return -1;
    }
    return 0;
}

static bool add_block_row(struct filler *filler, const struct code_block *block, int32_t function)
{
    struct profile_block *row = array_extend(&filler->profile->blocks, 1);
    if (!row)
        return false;
    *row = (struct profile_block){.function = function,
                                  .address = filler->descriptions.items[block->first].address,
                                  .bytes = malloc(block->size),
                                  .instruction_count = block->instruction_count,
                                  .locations = calloc(block->instruction_count, sizeof(int32_t))};
    if (!row->bytes || !row->locations)
        return false;
    const struct code_instruction *all = filler->map->instructions.items, *at = all + block->first;
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        if (i > 0)
            at = block_map_next(filler->map, at);
        memcpy(row->bytes + row->size, at->bytes, at->length);
        row->size += at->length;
        row->locations[i] = filler->descriptions.items[at - all].location;
    }
    return true;
}

static int add_blocks(struct filler *filler, block_roles *roles)
{
    if (!array_extend(roles, filler->map->blocks.count))
        return error_no_memory(filler->error);
    ARRAY_EACH (ranked, &filler->order) {
        if (ranked->is_named)
            continue;
        const struct code_instruction *first =
            &filler->map->instructions.items[ranked->instruction];
        const struct description *description = &filler->descriptions.items[ranked->instruction];
        if (first->index != 0)
            continue;
        const struct known_function *known = &filler->functions.items[description->function];
        int32_t function = known->is_in_scope ? known->row : PROFILE_NONE;
        roles->items[first->block] = (struct block_role){
            .row = function == PROFILE_NONE ? PROFILE_NONE : (int32_t)filler->profile->blocks.count,
            .function = description->function,
            .is_entry = description->is_entry,
            .is_openmp_body = description->is_openmp_body,
            .is_split_body = description->is_split_body,
            .is_ir = ir_is_marked(first->bytes, first->length)};
        if (function != PROFILE_NONE &&
            !add_block_row(filler, &filler->map->blocks.items[first->block], function))
            return error_no_memory(filler->error);
    }
    return 0;
}

static int rank_instructions(struct filler *filler, size_t module_count)
{
    size_t count = filler->map->instructions.count, named = intern_count(&filler->named->places);
    if (!array_extend(&filler->order, count + named) ||
        !array_extend(&filler->descriptions, count) || !array_extend(&filler->named->rows, named))
        return error_no_memory(filler->error);
    for (int32_t i = 0; i < (int32_t)count; i++)
        filler->order.items[i] = (struct ranked){
            block_map_place(filler->map, filler->map->instructions.items[i].spot), i, false};
    for (int32_t i = 0; i < (int32_t)named; i++)
        filler->order.items[count + i] = (struct ranked){
            *(const struct place *)intern_key(&filler->named->places, i, NULL), i, true};
    ARRAY_EACH (ranked, &filler->order)
        if (ranked->place.module >= module_count)
            return error_set(filler->error,
                             "the program has overwritten Sonde's record of its code");
    array_sort(&filler->order, compare_ranked);
    return 0;
}

static int weigh_modules(struct filler *filler, const struct counts *counts, size_t module_count)
{
    if (!array_extend(&filler->module_instructions, module_count) ||
        !array_extend(&filler->module_rows, module_count))
        return error_no_memory(filler->error);
    ARRAY_EACH (batch, &counts->batches) {
        for (struct batch_reader entry = batch_read(counts, batch); batch_next(&entry);) {
            uint32_t length = filler->map->spans.items[entry.meaning].count;
            if (length)
                filler->module_instructions
                    .items[counts_meaning(counts, entry.meaning)->place.module] +=
                    entry.amount * length;
        }
    }
    return 0;
}

/* Units have rows even if none of their code was counted. */
static int add_units(struct filler *filler, struct modules *modules)
{
    for (size_t module = 0; module < modules_count(modules); module++) {
        if (!modules_units(modules, module))
            continue;
        if (open_module(filler, modules, module))
            return -1;
        if (!filler->module_rows.items[module] && !add_module_row(filler))
            return error_no_memory(filler->error);
        if (unit_tables_add(filler->profile, filler->module_rows.items[module] - 1, filler->symbols,
                            filler->error))
            return -1;
    }
    return unit_tables_link_calls(filler->map, modules, filler->error);
}

int code_tables_fill(struct profile *profile, block_roles *roles, struct block_map *map,
                     const struct counts *counts, struct named_code *named, struct modules *modules,
                     struct scope *scope, struct error *error)
{
    struct filler filler = {
        .profile = profile, .map = map, .named = named, .scope = scope, .error = error};
    bool has_failed = rank_instructions(&filler, modules_count(modules)) ||
                      weigh_modules(&filler, counts, modules_count(modules)) ||
                      describe_instructions(&filler, modules) ||
                      block_map_form_blocks(map, error) || add_blocks(&filler, roles) ||
                      add_units(&filler, modules);
    array_free(&filler.order);
    array_free(&filler.module_instructions);
    array_free(&filler.module_rows);
    array_free(&filler.descriptions);
    array_free(&filler.functions);
    intern_free(&filler.function_keys);
    intern_free(&filler.file_keys);
    intern_free(&filler.inlined_keys);
    intern_free(&filler.location_keys);
    return has_failed ? -1 : 0;
}
