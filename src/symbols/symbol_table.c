#include "symbols/symbol_table.h"

static struct symbol_table make_table(const struct elf_file *file, Elf_Data *entries,
                                      const Elf_Data *names)
{
    if (!entries || !names)
        return (struct symbol_table){0};
    struct symbol_table table = {
        .entries = entries,
        .count = entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT),
        .names = names->d_buf,
        .names_size = names->d_size,
    };
    while (table.names_size > 0 && table.names[table.names_size - 1] != '\0')
        table.names_size--;
    return table;
}

static struct symbol_table table_in_section(const struct elf_file *file, uint32_t type)
{
    const struct elf_section *section = elf_file_section_of_type(file, type);
    if (!section || section->header.sh_link >= file->sections.count)
        return (struct symbol_table){0};
    return make_table(file, elf_section_data(section),
                      elf_section_data(&file->sections.items[section->header.sh_link]));
}

static uint64_t dynamic_value(Elf_Data *dynamic, int64_t tag)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

/* The last symbol ends the chain that starts highest, and an odd word ends a chain. */
static uint64_t count_in_gnu_hash(const uint32_t *words, size_t word_count, size_t address_words)
{
    enum { BUCKET_COUNT, FIRST_SYMBOL, FILTER_SIZE, FILTER_SHIFT, HEADER_WORDS };
    if (word_count < HEADER_WORDS)
        return 0;
    uint64_t buckets = HEADER_WORDS + words[FILTER_SIZE] * address_words;
    uint64_t chains = buckets + words[BUCKET_COUNT], last = 0;
    for (uint64_t i = buckets; i < chains && i < word_count; i++)
        last = words[i] > last ? words[i] : last;
    if (last < words[FIRST_SYMBOL])
        return words[FIRST_SYMBOL];
    for (uint64_t i = chains + last - words[FIRST_SYMBOL]; i < word_count && !(words[i] & 1); i++)
        last++;
    return last + 1;
}

/* Nothing states the number of dynamic symbols, but either hash table implies it. */
static uint64_t count_dynamic_symbols(const struct elf_file *file, Elf_Data *dynamic)
{
    uint64_t gnu = dynamic_value(dynamic, DT_GNU_HASH), classic = dynamic_value(dynamic, DT_HASH);
    Elf_Data *hash = elf_file_data_at(file, gnu ? gnu : classic, UINT64_MAX, ELF_T_WORD);
    if (!hash || hash->d_size < 2 * sizeof(uint32_t))
        return 0;
    const uint32_t *words = hash->d_buf;
    size_t address_words = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT) / sizeof *words;
    return gnu ? count_in_gnu_hash(words, hash->d_size / sizeof *words, address_words) : words[1];
}

static struct symbol_table table_in_segment(const struct elf_file *file)
{
    const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_DYNAMIC);
    Elf_Data *dynamic =
        segment ? elf_file_data_at(file, segment->p_vaddr, segment->p_filesz, ELF_T_DYN) : NULL;
    if (!dynamic)
        return (struct symbol_table){0};
    size_t size =
        gelf_fsize(file->elf, ELF_T_SYM, count_dynamic_symbols(file, dynamic), EV_CURRENT);
    return make_table(file,
                      elf_file_data_at(file, dynamic_value(dynamic, DT_SYMTAB), size, ELF_T_SYM),
                      elf_file_data_at(file, dynamic_value(dynamic, DT_STRTAB),
                                       dynamic_value(dynamic, DT_STRSZ), ELF_T_BYTE));
}

struct symbol_table symbol_table_full(const struct elf_file *file)
{
    return table_in_section(file, SHT_SYMTAB);
}

struct symbol_table symbol_table_dynamic(const struct elf_file *file)
{
    return file->sections.count > 1 ? table_in_section(file, SHT_DYNSYM) : table_in_segment(file);
}

const char *symbol_table_get(const struct symbol_table *table, size_t index, GElf_Sym *entry)
{
    if (index >= table->count || !gelf_getsym(table->entries, (int)index, entry))
        return NULL;
    return entry->st_name < table->names_size ? table->names + entry->st_name : NULL;
}

bool symbol_is_code(const struct elf_file *file, const GElf_Sym *entry)
{
    struct range code;
    int type = GELF_ST_TYPE(entry->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS &&
           range_map_find(&file->code, entry->st_value, &code);
}
