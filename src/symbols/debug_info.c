#include "symbols/debug_info.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/debug_file.h"
#include "symbols/dwarf_image.h"
#include "symbols/readable_name.h"
#include "symbols/scopes.h"
#include "symbols/source_path.h"
#include "symbols/symbol_name.h"

struct unit {
    Dwarf_Die die;  /* has the line table */
    Dwarf_Die tree; /* has the functions: the same entry, or the one in a .dwo file */
    struct scopes scopes;
};

struct debug_info {
    struct dwarf_image image, common_image;
    const struct range_map *code;
    struct string_pool *strings;
    bool out_of_memory;

    /* The units by address, from .debug_aranges and from the units themselves. See unit_key(). */
    struct range_map listed, scanned;
    bool has_scanned;
    struct intern unit_keys;
    ARRAY(struct unit *) units;
    struct unit *recent_unit;
    struct range recent_range;

    struct intern file_names; /* keyed by the address of libdw's string */
    ARRAY(const char *) paths;
};

/* Turns the offset of a unit's entry into a range's value, and back. Many units may claim the one
 * copy of an inline function that the linker kept, and it came from the first. */
static uint64_t unit_key(uint64_t offset)
{
    return ~offset;
}

static bool list_units(struct debug_info *info)
{
    Dwarf_Aranges *table;
    size_t count;
    if (dwarf_getaranges(info->image.dwarf, &table, &count) != 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word length;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &length, &offset) == 0 &&
            !add_live_range(&info->listed, info->code,
                            (struct range){start, start + length, unit_key(offset)}))
            return false;
    }
    return range_map_finish(&info->listed);
}

/* clang lists nothing in .debug_aranges, and its objects may be linked with others that do. */
static bool scan_units(struct debug_info *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    info->has_scanned = true;
    while (dwarf_get_units(info->image.dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        if (die.addr &&
            !add_live_ranges(&info->scanned, info->code, &die, unit_key(dwarf_dieoffset(&die))))
            return false;
    return range_map_finish(&info->scanned);
}

static bool read_unit(struct debug_info *info, uint64_t offset, struct unit *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (!dwarf_offdie(info->image.dwarf, offset, &unit->die))
        return true;
    bool is_split = dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    unit->tree = is_split ? split : unit->die;
    return scopes_read(&unit->scopes, &unit->tree, info->code);
}

static struct unit *unit_with_key(struct debug_info *info, uint64_t key)
{
    int32_t number = intern_find(&info->unit_keys, &key, sizeof key);
    if (number >= 0)
        return info->units.items[number];
    struct unit *unit = calloc(1, sizeof *unit);
    if (!unit || !array_push(&info->units, unit)) {
        free(unit);
        info->out_of_memory = true;
        return NULL;
    }
    if (intern_add(&info->unit_keys, &key, sizeof key) < 0 || !read_unit(info, unit_key(key), unit))
        info->out_of_memory = true;
    return unit;
}

static struct unit *unit_at(struct debug_info *info, uint64_t address)
{
    if (!info->image.dwarf || info->out_of_memory)
        return NULL;
    if (address >= info->recent_range.start && address < info->recent_range.end)
        return info->recent_unit;
    struct range range;
    if (!range_map_find(&info->listed, address, &range)) {
        if (!info->has_scanned && !scan_units(info))
            info->out_of_memory = true;
        struct range gap = range;
        if (!range_map_find(&info->scanned, address, &range))
            return NULL;
        range.start = range.start > gap.start ? range.start : gap.start;
        range.end = range.end < gap.end ? range.end : gap.end;
    }
    struct unit *unit = unit_with_key(info, range.value);
    info->recent_unit = unit && unit->die.cu ? unit : NULL;
    info->recent_range = range;
    return info->recent_unit;
}

static const char *keep(struct debug_info *info, char *string)
{
    const char *kept = string_pool_take(info->strings, string);
    info->out_of_memory |= !kept;
    return kept;
}

static const char *text_of(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute_name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute_name, &attribute), &number) == 0
               ? (uint32_t)number
               : 0;
}

static const char *path_of(struct debug_info *info, Dwarf_Die *unit_die, const char *file_name)
{
    if (!file_name || info->out_of_memory)
        return NULL;
    int32_t number = intern_add(&info->file_names, &file_name, sizeof file_name);
    if (number == (int32_t)info->paths.count) {
        const char *path = keep(info, source_path(text_of(unit_die, DW_AT_comp_dir), file_name));
        if (!array_push(&info->paths, path))
            number = -1;
    }
    info->out_of_memory |= number < 0;
    return number < 0 ? NULL : info->paths.items[number];
}

/* With LTO or dwz, an attribute may be inherited from another unit, which has its own files. */
static bool find_home(struct unit *unit, Dwarf_Attribute *attribute, Dwarf_Die *home)
{
    *home = unit->die;
    return attribute->cu == unit->tree.cu ||
           dwarf_cu_die(attribute->cu, home, NULL, NULL, NULL, NULL, NULL, NULL);
}

static const char *file_of(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
                           unsigned attribute_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die home;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute_name, &attribute), &index) != 0 ||
        !find_home(unit, &attribute, &home) || dwarf_getsrcfiles(&home, &files, NULL) != 0)
        return NULL;
    const char *name = dwarf_filesrc(files, index, NULL, NULL);
    return name && strcmp(name, "???") != 0 ? path_of(info, &home, name) : NULL;
}

static enum language language_of(struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Attribute name;
    Dwarf_Die home = unit->tree;
    if (dwarf_attr_integrate(die, DW_AT_name, &name))
        dwarf_cu_die(name.cu, &home, NULL, NULL, NULL, NULL, NULL, NULL);
    int language = dwarf_srclang(&home);
    switch (language > 0 ? language : dwarf_srclang(&unit->tree)) {
    case -1:
        return LANGUAGE_UNKNOWN;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
        return LANGUAGE_FORTRAN;
    default:
        return LANGUAGE_OTHER;
    }
}

static const char *linkage_name_of(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);
    return name ? name : text_of(die, DW_AT_MIPS_linkage_name);
}

static struct source_function describe_function(struct debug_info *info, struct unit *unit,
                                                Dwarf_Die *die)
{
    return (struct source_function){
        .name = text_of(die, DW_AT_name),
        .linkage_name = linkage_name_of(die),
        .file = file_of(info, unit, die, DW_AT_decl_file),
        .line = number_of(die, DW_AT_decl_line),
        .language = language_of(unit, die),
    };
}

static bool line_at(struct debug_info *info, struct unit *unit, uint64_t address,
                    struct symbols_frame *frame)
{
    int number;
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    if (!row || dwarf_lineno(row, &number) != 0 || number <= 0)
        return false;
    *frame = (struct symbols_frame){
        .file = path_of(info, &unit->die, dwarf_linesrc(row, NULL, NULL)), .line = number};
    return frame->file;
}

struct source_function debug_info_function_at(struct debug_info *info, uint64_t address)
{
    struct source_function function = {0};
    struct unit *unit = unit_at(info, address);
    if (!unit)
        return function;
    struct scope *scope = scopes_innermost(&unit->scopes, address);
    while (scope && scope->caller != NO_SCOPE)
        scope = scopes_caller(&unit->scopes, scope);
    if (scope)
        function = describe_function(info, unit, &scope->die);
    /* Assembly, and functions that the compiler made up, have lines but no definition. */
    struct symbols_frame first;
    if ((!function.file || !function.line) && line_at(info, unit, address, &first)) {
        function.file = first.file;
        function.line = first.line;
    }
    return function;
}

static bool is_openmp_body(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_name);
    name = name ? name : linkage_name_of(die);
    return name && symbol_name_parse(name).is_openmp;
}

struct source_function debug_info_author_of(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at(info, address);
    struct scope *scope = unit ? scopes_innermost(&unit->scopes, address) : NULL;
    while (scope && is_openmp_body(&scope->die))
        scope = scopes_caller(&unit->scopes, scope);
    return scope ? describe_function(info, unit, &scope->die) : (struct source_function){0};
}

struct source_function debug_info_abstract_function(struct debug_info *info, uint64_t address,
                                                    const char *symbol)
{
    struct unit *unit = unit_at(info, address);
    if (!unit)
        return (struct source_function){0};
    ARRAY_EACH (die, &unit->scopes.abstract) {
        const char *name = linkage_name_of(die);
        if (name ? strcmp(name, symbol) == 0 : symbol_spells(symbol, text_of(die, DW_AT_name)))
            return describe_function(info, unit, die);
    }
    return (struct source_function){0};
}

/* Leaves the name NULL for an inlined OpenMP body, which the user never wrote as a call. */
static void describe_call(struct debug_info *info, struct unit *unit, struct scope *scope)
{
    scope->is_described = true;
    if (is_openmp_body(&scope->die))
        return;
    const char *name = text_of(&scope->die, DW_AT_name), *symbol = linkage_name_of(&scope->die);
    if (symbol && (!name || is_mangled(symbol)))
        name = keep(info, readable_name(symbol, symbol_name_parse(symbol).length, false));
    scope->name = name ? name : "?";
    const char *file = file_of(info, unit, &scope->die, DW_AT_call_file);
    scope->call_file = file ? file : "?";
    scope->call_line = number_of(&scope->die, DW_AT_call_line);
}

int debug_info_frames_at(struct debug_info *info, uint64_t address,
                         struct symbols_frame frames[SYMBOLS_MAX_FRAMES])
{
    struct unit *unit = unit_at(info, address);
    if (!unit || !line_at(info, unit, address, &frames[0]))
        return 0;
    int count = 1;
    for (struct scope *scope = scopes_innermost(&unit->scopes, address);
         scope && scope->caller != NO_SCOPE; scope = scopes_caller(&unit->scopes, scope)) {
        if (!scope->is_described)
            describe_call(info, unit, scope);
        if (!scope->name)
            continue;
        /* When there are too many, the last frame is still that of the real function. */
        if (count < SYMBOLS_MAX_FRAMES)
            frames[count++ - 1].inlined = scope->name;
        frames[count - 1] = (struct symbols_frame){scope->call_file, scope->call_line, NULL};
    }
    return count;
}

static void attach_common_file(struct debug_info *info, const struct elf_file *file,
                               const char *path, const char *root)
{
    struct debug_file common;
    if (!debug_file_find_common(file, path, root, &common))
        return;
    if (dwarf_image_open(&info->common_image, &common.elf))
        dwarf_setalt(info->image.dwarf, info->common_image.dwarf);
    elf_file_close(&common.elf);
}

struct debug_info *debug_info_open(const struct elf_file *file, const char *path, const char *root,
                                   const struct range_map *code, struct string_pool *strings)
{
    struct debug_info *info = calloc(1, sizeof *info);
    if (!info)
        return NULL;
    info->code = code;
    info->strings = strings;
    if (!dwarf_image_has_lines(file) || !dwarf_image_open(&info->image, file))
        return info;
    attach_common_file(info, file, path, root);
    if (list_units(info))
        return info;
    debug_info_close(info);
    return NULL;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    ARRAY_EACH (unit, &info->units) {
        scopes_free(&(*unit)->scopes);
        free(*unit);
    }
    array_free(&info->units);
    array_free(&info->paths);
    intern_free(&info->unit_keys);
    intern_free(&info->file_names);
    range_map_free(&info->listed);
    range_map_free(&info->scanned);
    dwarf_image_close(&info->image);
    dwarf_image_close(&info->common_image);
    free(info);
}

bool debug_info_has_lines(const struct debug_info *info)
{
    return info->image.dwarf;
}

bool debug_info_ran_out_of_memory(const struct debug_info *info)
{
    return info->out_of_memory;
}
