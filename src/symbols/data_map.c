#include "symbols/data_map.h"

#include <string.h>

#include "symbols/readable_name.h"

static bool is_variable(const struct elf_file *file, const GElf_Sym *entry)
{
    struct range code;
    int type = GELF_ST_TYPE(entry->st_info);
    return entry->st_size && entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS &&
           (type == STT_OBJECT || type == STT_COMMON ||
            (type == STT_NOTYPE && !range_map_find(&file->code, entry->st_value, &code)));
}

static bool add_table(struct data_map *map, const struct symbol_table *table)
{
    for (size_t i = 1; i < table->count; i++) {
        GElf_Sym entry;
        const char *text = symbol_table_get(table, i, &entry);
        if (!text || !text[0] || !is_variable(map->file, &entry))
            continue;
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        struct data_symbol symbol = {entry.st_value, entry.st_size, text,
                                     (uint32_t)is_local << 31 | (uint32_t)strspn(text, "_")};
        if (!array_push(&map->symbols, symbol))
            return false;
    }
    return true;
}

/* Of symbols that start together, the last one wins: the smallest, and then the plainest. */
static int compare_symbols(const void *left, const void *right)
{
    const struct data_symbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->size != b->size)
        return COMPARE(b->size, a->size);
    return a->obscurity != b->obscurity ? COMPARE(b->obscurity, a->obscurity)
                                        : strcmp(b->text, a->text);
}

static bool add_variables(struct data_map *map)
{
    array_sort(&map->symbols, compare_symbols);
    ARRAY_EACH (symbol, &map->symbols)
        if (!range_map_add(&map->variables, symbol->address, symbol->address + symbol->size,
                           symbol - map->symbols.items))
            return false;
    return range_map_finish(&map->variables);
}

/* .tbss has an address, but takes no room there. */
static bool add_sections(struct data_map *map)
{
    ARRAY_EACH (section, &map->file->sections) {
        const GElf_Shdr *header = &section->header;
        bool takes_room = !(header->sh_flags & SHF_TLS) || header->sh_type != SHT_NOBITS;
        if ((header->sh_flags & SHF_ALLOC) && takes_room && section->name[0] &&
            !range_map_add(&map->sections, header->sh_addr, header->sh_addr + header->sh_size,
                           section - map->file->sections.items))
            return false;
    }
    return range_map_finish(&map->sections);
}

bool data_map_build(struct data_map *map, const struct elf_file *file,
                    const struct symbol_table *full, const struct symbol_table *dynamic)
{
    map->file = file;
    if (add_table(map, full) && add_table(map, dynamic) && add_variables(map) && add_sections(map))
        return true;
    data_map_free(map);
    return false;
}

void data_map_free(struct data_map *map)
{
    array_free(&map->symbols);
    range_map_free(&map->variables);
    range_map_free(&map->sections);
    map->file = NULL;
}

static void describe_section(const struct data_map *map, uint64_t address,
                             struct symbols_data *data)
{
    struct range piece;
    if (range_map_find(&map->sections, address, &piece)) {
        const struct elf_section *section = &map->file->sections.items[piece.value];
        data->address = section->header.sh_addr;
        data->size = section->header.sh_size;
        data->name = section->name;
    }
    data->start = piece.start > data->start ? piece.start : data->start;
    data->end = piece.end < data->end ? piece.end : data->end;
}

bool data_map_find(const struct data_map *map, uint64_t address, struct string_pool *strings,
                   struct symbols_data *data)
{
    struct range piece;
    bool is_variable = range_map_find(&map->variables, address, &piece);
    *data = (struct symbols_data){piece.start, piece.end, .is_variable = is_variable};
    if (!is_variable) {
        describe_section(map, address, data);
        return true;
    }
    const struct data_symbol *symbol = &map->symbols.items[piece.value];
    data->address = symbol->address;
    data->size = symbol->size;
    data->name =
        string_pool_take(strings, readable_name(symbol->text, strcspn(symbol->text, "@"), false));
    return data->name;
}
