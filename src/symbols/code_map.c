#include "symbols/code_map.h"

#include <string.h>
#include <strings.h>

#include "symbols/plt.h"
#include "symbols/unwind_ranges.h"

static bool is_among(const char *word, const char *const list[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, list[i]) == 0)
            return true;
    return false;
}

static void note_source(struct code_map *map, const char *file)
{
    static const char *const fortran[] = {".f",   ".for", ".ftn", ".f77",
                                          ".f90", ".f95", ".f03", ".f08"};
    static const char *const start_up[] = {"crtstuff.c", "offloadstuff.c", "crtfastmath.c",
                                           "init.c",     "abi-note.c",     "elf-init.c"};
    const char *extension = strrchr(file, '.');
    if (!extension || strcmp(extension, ".o") == 0 || is_among(file, start_up, LENGTH_OF(start_up)))
        return;
    if (is_among(extension, fortran, LENGTH_OF(fortran)))
        map->has_fortran_sources = true;
    else
        map->has_other_sources = true;
}

/* Assemblers' own labels, and AArch64's marks between code and data. */
static bool is_internal_label(const char *text)
{
    return !text[0] || text[0] == '$' || (text[0] == '.' && text[1] == 'L');
}

/* Local symbols follow the entry for their source file. Global ones that the linker made local are
 * hidden, or follow an entry with no name. */
static bool add_table(struct code_map *map, const struct symbol_table *table)
{
    uint32_t source = WHOLE_PROGRAM;
    for (size_t i = 1; i < table->count; i++) {
        GElf_Sym entry;
        const char *text = symbol_table_get(table, i, &entry);
        if (text && GELF_ST_TYPE(entry.st_info) == STT_FILE) {
            source = text[0] ? i : WHOLE_PROGRAM;
            note_source(map, text);
        }
        if (!text || !symbol_is_code(map->file, &entry) || is_internal_label(text))
            continue;
        bool is_private = GELF_ST_BIND(entry.st_info) == STB_LOCAL &&
                          GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT;
        struct code_symbol symbol = {
            .address = entry.st_value,
            .size = entry.st_size,
            .text = text,
            .name = symbol_name_parse(text),
            .source = is_private ? source : WHOLE_PROGRAM,
            .index = i,
            .type = GELF_ST_TYPE(entry.st_info),
            .binding = GELF_ST_BIND(entry.st_info),
        };
        if (!array_push(&map->symbols, symbol))
            return false;
    }
    return true;
}

/* The alias with the least of this is the name that people know. The gravest fault comes first. */
static uint64_t obscurity(const struct code_symbol *symbol)
{
    size_t underscores = strspn(symbol->text, "_");
    const bool faults[] = {
        symbol->size == 0,
        symbol->type == STT_NOTYPE,
        symbol->name.is_clone,
        symbol->binding == STB_LOCAL,
        underscores > 1,
        underscores > 0,
        symbol->name.is_old_version,
        symbol->binding == STB_WEAK,
    };
    uint64_t score = 0;
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        score = score << 1 | faults[i];
    return score << 32 | (uint32_t)symbol->name.length;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct code_symbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    uint64_t first = obscurity(a), second = obscurity(b);
    return first != second ? COMPARE(first, second) : strcmp(a->text, b->text);
}

static struct routine gather_aliases(const struct code_map *map, size_t first)
{
    const struct code_symbol *symbols = map->symbols.items;
    struct routine routine = {.start = symbols[first].address, .first_symbol = first};
    uint64_t size = 0;
    for (size_t i = first; i < map->symbols.count && symbols[i].address == routine.start; i++) {
        size = symbols[i].size > size ? symbols[i].size : size;
        routine.is_resolver |= symbols[i].type == STT_GNU_IFUNC;
        routine.symbol_count++;
    }
    routine.end = size > UINT64_MAX - routine.start ? UINT64_MAX : routine.start + size;
    return routine;
}

static void narrow(struct range *range, const struct range_map *map, uint64_t address)
{
    struct range bounds;
    range_map_find(map, address, &bounds);
    range->start = bounds.start > range->start ? bounds.start : range->start;
    range->end = bounds.end < range->end ? bounds.end : range->end;
}

/* A symbol with no size reaches to the next symbol, unwind entry or section. */
static uint64_t end_of_label(const struct code_map *map, const struct routine *label)
{
    size_t next = label->first_symbol + label->symbol_count;
    struct range range = {.end = next < map->symbols.count ? map->symbols.items[next].address
                                                           : UINT64_MAX};
    narrow(&range, &map->unwound, label->start);
    narrow(&range, &map->file->code, label->start);
    return range.end;
}

static bool add_routine(struct code_map *map, struct routine routine)
{
    return range_map_add(&map->named, routine.start, routine.end, map->routines.count) &&
           array_push(&map->routines, routine);
}

static bool add_routines(struct code_map *map)
{
    uint64_t covered = 0;
    for (size_t first = 0; first < map->symbols.count;) {
        struct routine routine = gather_aliases(map, first);
        first += routine.symbol_count;
        if (routine.end == routine.start) {
            if (routine.start < covered)
                continue; /* a mere label inside a function */
            routine.end = end_of_label(map, &routine);
        }
        covered = routine.end > covered ? routine.end : covered;
        if (!add_routine(map, routine))
            return false;
    }
    return true;
}

static int compare_starts(const void *left, const void *right)
{
    const struct routine *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static const char *resolver_name(const struct code_map *map, size_t sorted_count, uint64_t address)
{
    const struct routine key = {.start = address}, *resolver = NULL;
    if (sorted_count > 0)
        resolver = bsearch(&key, map->routines.items, sorted_count, sizeof key, compare_starts);
    return resolver ? map->symbols.items[resolver->first_symbol].text : NULL;
}

static bool add_stub(struct code_map *map, const struct plt_stub *stub, const char *target)
{
    struct routine routine = {stub->start, stub->end, map->symbols.count, .symbol_count = 1};
    struct code_symbol symbol = {
        .address = stub->start,
        .text = target,
        .name.length = symbol_name_parse(target).length,
        .is_stub = true,
    };
    return array_push(&map->symbols, symbol) && add_routine(map, routine);
}

static bool add_stubs(struct code_map *map, const struct symbol_table *dynamic)
{
    plt_stubs stubs = {0};
    size_t sorted_count = map->routines.count;
    bool done = plt_read(map->file, dynamic, &stubs);
    ARRAY_EACH (stub, &stubs) {
        const char *target =
            stub->symbol ? stub->symbol : resolver_name(map, sorted_count, stub->resolver);
        done = done && (!target || add_stub(map, stub, target));
    }
    array_free(&stubs);
    return done;
}

bool code_map_build(struct code_map *map, const struct elf_file *file,
                    const struct symbol_table *full, const struct symbol_table *dynamic)
{
    map->file = file;
    /* The full table repeats the dynamic one, unless it has been stripped in part. */
    if (!add_table(map, full) || (full->count <= dynamic->count && !add_table(map, dynamic)))
        return false;
    array_sort(&map->symbols, compare_symbols);
    return unwind_ranges_read(file, &map->unwound) && add_routines(map) &&
           add_stubs(map, dynamic) && plt_add_tables(file, &map->linkage) &&
           range_map_finish(&map->named);
}

void code_map_free(struct code_map *map)
{
    array_free(&map->symbols);
    array_free(&map->routines);
    range_map_free(&map->named);
    range_map_free(&map->unwound);
    range_map_free(&map->linkage);
}

bool code_map_find(const struct code_map *map, uint64_t address, struct range *piece)
{
    if (range_map_find(&map->named, address, piece))
        return true;
    narrow(piece, &map->unwound, address);
    narrow(piece, &map->file->code, address);
    return false;
}
