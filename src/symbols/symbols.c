#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/data_map.h"
#include "symbols/debug_file.h"
#include "symbols/dwarf_image.h"
#include "symbols/functions.h"
#include "symbols/units.h"

/* So little takes about a millisecond to inflate. */
enum { QUICK_PACKED_BYTES = 100 << 10 };

struct symbols {
    struct elf_file file;
    const char *path, *debug_root;
    struct string_pool strings;
    bool defers_system_lines, has_deferred_lines;
    bool has_tables;
    struct symbol_table full, dynamic; /* the file's own */
    bool is_instrumented;
    struct units units;

    /* From symbols_load(). */
    struct debug_file separate;
    bool has_names;
    struct symbol_table names; /* the fullest table */
    struct data_map data;      /* built when it is first asked */
    struct code_map map;
    struct debug_info *debug;
    struct functions *functions;
};

static struct symbols *create(const char *path)
{
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols || !(symbols->path = string_pool_take(&symbols->strings, strdup(path)))) {
        symbols_close(symbols);
        return NULL;
    }
    symbols->debug_root = "/usr/lib/debug";
    return symbols;
}

int symbols_open_units(const char *path, struct symbols **opened, struct error *error)
{
    if (!(*opened = create(path)))
        return error_no_memory(error);
    (*opened)->is_instrumented = true;
    elf_file_open_path(&(*opened)->file, path);
    return 0;
}

struct units *symbols_units(struct symbols *symbols)
{
    return symbols->is_instrumented ? &symbols->units : NULL;
}

int symbols_open(int fd, const char *path, struct symbols **opened, struct error *error)
{
    struct symbols *symbols = create(path);
    *opened = NULL;
    if (!symbols)
        return error_no_memory(error);
    if (elf_file_open(&symbols->file, fd, path, error) < 0) {
        symbols_close(symbols);
        return -1;
    }
    *opened = symbols;
    return 0;
}

static void unload(struct symbols *symbols)
{
    functions_free(symbols->functions);
    symbols->functions = NULL;
    debug_info_close(symbols->debug);
    symbols->debug = NULL;
    code_map_free(&symbols->map);
    data_map_free(&symbols->data);
    elf_file_close(&symbols->separate.elf);
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    unload(symbols);
    elf_file_close(&symbols->file);
    units_free(&symbols->units);
    string_pool_free(&symbols->strings);
    free(symbols);
}

void symbols_set_debug_root(struct symbols *symbols, const char *folder)
{
    symbols->debug_root = folder;
}

const char *symbols_build_id(const struct symbols *symbols)
{
    return symbols->file.build_id[0] ? symbols->file.build_id : NULL;
}

bool symbols_address_of_offset(const struct symbols *symbols, uint64_t offset, uint64_t *address)
{
    if (symbols->is_instrumented) {
        *address = offset;
        return true;
    }
    for (size_t i = 0; i < symbols->file.segments.count; i++) {
        const GElf_Phdr *segment = &symbols->file.segments.items[i];
        if (segment->p_type == PT_LOAD && offset >= segment->p_offset &&
            offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

bool symbols_offset_of_address(const struct symbols *symbols, uint64_t address, uint64_t *offset)
{
    const GElf_Phdr *segment = elf_file_segment_at(&symbols->file, address);
    if (segment)
        *offset = segment->p_offset + (address - segment->p_vaddr);
    return segment;
}

static void read_tables(struct symbols *symbols)
{
    if (symbols->has_tables)
        return;
    symbols->full = symbol_table_full(&symbols->file);
    symbols->dynamic = symbol_table_dynamic(&symbols->file);
    symbols->has_tables = true;
}

struct symbol_search {
    const struct elf_file *file;
    const char *symbol;
    symbols_visitor *visit;
    void *context;
    struct intern visited; /* addresses: versions may share one, and the tables overlap */
};

static int search_table(struct symbol_search *search, const struct symbol_table *table)
{
    size_t length = strlen(search->symbol);
    int result = 0;
    for (size_t i = 1; result == 0 && i < table->count; i++) {
        GElf_Sym entry;
        const char *text = symbol_table_get(table, i, &entry);
        if (!text || strncmp(text, search->symbol, length) != 0 ||
            (text[length] && text[length] != '@') || !symbol_is_code(search->file, &entry))
            continue;
        size_t known = intern_count(&search->visited);
        if (intern_add(&search->visited, &entry.st_value, sizeof entry.st_value) < 0)
            return -1;
        struct symbols_definition definition = {entry.st_value, entry.st_size,
                                                GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC};
        if (intern_count(&search->visited) > known)
            result = search->visit(search->context, &definition);
    }
    return result;
}

int symbols_find_symbol(struct symbols *symbols, const char *symbol, symbols_visitor *visit,
                        void *context)
{
    struct symbol_search search = {&symbols->file, symbol, visit, .context = context};
    read_tables(symbols);
    int result = search_table(&search, &symbols->dynamic);
    if (result == 0)
        result = search_table(&search, &symbols->full);
    intern_free(&search.visited);
    return result;
}

bool symbols_has_own_table(struct symbols *symbols)
{
    read_tables(symbols);
    return symbols->full.count > 1 || symbols->dynamic.count > 1;
}

static bool is_under(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

static bool load(struct symbols *symbols)
{
    const struct elf_file *file = &symbols->file;
    struct debug_file *separate = &symbols->separate;
    read_tables(symbols);
    struct symbol_table names = symbols->full;
    bool has_own_lines = dwarf_image_has_lines(file);
    bool has_separate = (!has_own_lines || names.count == 0) &&
                        debug_file_find(file, symbols->path, symbols->debug_root, separate);
    if (has_separate) {
        struct symbol_table theirs = symbol_table_full(&separate->elf);
        names = theirs.count > names.count ? theirs : names;
    }
    symbols->names = names;
    symbols->has_names = names.count > 1;
    bool lines_apart = has_separate && !has_own_lines;
    symbols->has_deferred_lines = lines_apart && symbols->defers_system_lines &&
                                  is_under(separate->path, symbols->debug_root) &&
                                  dwarf_image_packed_bytes(&separate->elf) > QUICK_PACKED_BYTES;
    lines_apart &= !symbols->has_deferred_lines;
    symbols->debug = debug_info_open(lines_apart ? &separate->elf : file,
                                     lines_apart ? separate->path : symbols->path,
                                     symbols->debug_root, &file->code, &symbols->strings);
    if (symbols->debug && code_map_build(&symbols->map, file, &names, &symbols->dynamic))
        symbols->functions = functions_new(&symbols->map, symbols->debug, &symbols->strings);
    return symbols->functions;
}

int symbols_load(struct symbols *symbols, struct error *error)
{
    if (symbols->functions || symbols->is_instrumented || load(symbols))
        return 0;
    unload(symbols);
    return error_no_memory(error);
}

void symbols_defer_system_lines(struct symbols *symbols)
{
    symbols->defers_system_lines = true;
}

int symbols_load_system_lines(struct symbols *symbols, struct error *error)
{
    symbols->defers_system_lines = false;
    if (symbols->has_deferred_lines)
        unload(symbols);
    return symbols_load(symbols, error);
}

bool symbols_has_names(const struct symbols *symbols)
{
    return symbols->has_names || symbols->is_instrumented;
}

bool symbols_has_lines(const struct symbols *symbols)
{
    return symbols->debug ? debug_info_has_lines(symbols->debug)
                          : units_have_lines(&symbols->units);
}

static bool describe_nameless(struct symbols *symbols, struct symbols_function *function)
{
    function->address = function->start;
    function->name = string_pool_format(&symbols->strings, "%s+0x%" PRIx64, basename(symbols->path),
                                        function->start);
    return function->name;
}

static bool describe_named(struct symbols *symbols, uint32_t routine,
                           struct symbols_function *function)
{
    if (!functions_describe(symbols->functions, routine, function))
        return false;
    /* Where a routine resumes after another that lies inside it, no call enters. */
    if (function->start != symbols->map.routines.items[routine].start)
        function->part = SYMBOLS_COLD_PART;
    return !debug_info_ran_out_of_memory(symbols->debug);
}

static bool describe_instrumented(struct symbols *symbols, uint64_t address,
                                  struct symbols_function *function)
{
    *function = (struct symbols_function){.start = address, .end = address + 1};
    int found = units_function_at(&symbols->units, address, function);
    return found ? found > 0 : describe_nameless(symbols, function);
}

int symbols_function_at(struct symbols *symbols, uint64_t address,
                        struct symbols_function *function, struct error *error)
{
    if (symbols->is_instrumented)
        return describe_instrumented(symbols, address, function) ? 0 : error_no_memory(error);
    if (symbols_load(symbols, error) < 0)
        return -1;
    struct range piece;
    bool is_named = code_map_find(&symbols->map, address, &piece);
    if (piece.start == piece.end)
        piece.start--; /* the gap above a piece that ends at the very last address */
    *function = (struct symbols_function){.start = piece.start, .end = piece.end};
    if (is_named ? describe_named(symbols, piece.value, function)
                 : describe_nameless(symbols, function))
        return 0;
    return error_no_memory(error);
}

/* A function with no symbol is found by the exact name that it was given. */
static int find_nameless(struct symbols *symbols, const char *name, symbols_visitor *visit,
                         void *context)
{
    struct range piece;
    const char *plus = strrchr(name, '+');
    if (!plus || code_map_find(&symbols->map, strtoull(plus + 1, NULL, 16), &piece))
        return 0;
    struct symbols_function function = {.start = piece.start};
    if (!describe_nameless(symbols, &function))
        return -1;
    struct symbols_definition definition = {.address = piece.start,
                                            .size = piece.end - piece.start};
    return strcmp(function.name, name) == 0 ? visit(context, &definition) : 0;
}

int symbols_find_function(struct symbols *symbols, const char *pattern, symbols_visitor *visit,
                          void *context)
{
    struct error ignored;
    if (symbols_load(symbols, &ignored) < 0)
        return -1;
    int result = functions_find(symbols->functions, pattern, visit, context);
    return result != 0 ? result : find_nameless(symbols, pattern, visit, context);
}

int symbols_frames_at(struct symbols *symbols, uint64_t address,
                      struct symbols_frame frames[SYMBOLS_MAX_FRAMES], struct error *error)
{
    if (symbols_load(symbols, error) < 0)
        return -1;
    if (symbols->is_instrumented) {
        int count = units_frames_at(&symbols->units, address, frames);
        return count < 0 ? error_no_memory(error) : count;
    }
    /* Stubs have no lines, and looking in vain would read the head of every compile unit. */
    struct range table;
    if (range_map_find(&symbols->map.linkage, address, &table))
        return 0;
    int count = debug_info_frames_at(symbols->debug, address, frames);
    return debug_info_ran_out_of_memory(symbols->debug) ? error_no_memory(error) : count;
}

bool symbols_address_of_mapping(const struct symbols *symbols, uint64_t offset, uint64_t bytes,
                                uint64_t *address)
{
    if (symbols->is_instrumented)
        return symbols_address_of_offset(symbols, offset, address);
    ARRAY_EACH (segment, &symbols->file.segments) {
        bool overlaps = offset < segment->p_offset ? segment->p_offset - offset < bytes
                                                   : offset - segment->p_offset < segment->p_filesz;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && overlaps) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

bool symbols_extent(const struct symbols *symbols, uint64_t *start, uint64_t *end)
{
    *start = UINT64_MAX;
    *end = 0;
    ARRAY_EACH (segment, &symbols->file.segments) {
        uint64_t segment_end = segment->p_vaddr + segment->p_memsz;
        if (segment->p_type != PT_LOAD || segment_end <= segment->p_vaddr)
            continue;
        *start = segment->p_vaddr < *start ? segment->p_vaddr : *start;
        *end = segment_end > *end ? segment_end : *end;
    }
    return *start < *end;
}

int symbols_data_at(struct symbols *symbols, uint64_t address, struct symbols_data *data,
                    struct error *error)
{
    if (symbols_load(symbols, error) < 0)
        return -1;
    if (symbols->is_instrumented) {
        read_tables(symbols);
        symbols->names = symbols->full;
    }
    if ((symbols->data.file ||
         data_map_build(&symbols->data, &symbols->file, &symbols->names, &symbols->dynamic)) &&
        data_map_find(&symbols->data, address, &symbols->strings, data) &&
        units_data_at(&symbols->units, address, data) >= 0)
        return 0;
    return error_no_memory(error);
}
