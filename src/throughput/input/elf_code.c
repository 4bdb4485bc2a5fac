#include "throughput/input/elf_code.h"

#include <string.h>

struct symbol_table {
    Elf_Data *entries, *large_indices;
    size_t names;
};

static bool add_section(struct elf_code *code, Elf_Scn *handle, size_t names, bool *is_damaged)
{
    GElf_Shdr header;
    struct code_section *section = array_extend(&code->sections, 1);
    if (!section)
        return false;
    if (!gelf_getshdr(handle, &header) || header.sh_type != SHT_PROGBITS ||
        !(header.sh_flags & SHF_EXECINSTR) || !header.sh_size)
        return true;
    const char *name = elf_strptr(code->elf, names, header.sh_name);
    if (name && strncmp(name, ".plt", 4) == 0)
        return true;
    const Elf_Data *data = elf_rawdata(handle, NULL);
    *is_damaged |= !data;
    if (!data)
        return true;
    *section = (struct code_section){data->d_buf, NULL, header.sh_addr, data->d_size};
    if (code->is_object && (section->relocated = malloc(section->size)))
        section->bytes = memcpy(section->relocated, data->d_buf, section->size);
    return !code->is_object || section->relocated;
}

static Elf_Scn *next_section_of_type(Elf *elf, Elf_Scn *handle, uint32_t type, GElf_Shdr *header)
{
    while ((handle = elf_nextscn(elf, handle)))
        if (gelf_getshdr(handle, header) && header->sh_type == type)
            break;
    return handle;
}

static struct symbol_table find_symbol_table(Elf *elf)
{
    GElf_Shdr header = {0}, other;
    Elf_Scn *table = next_section_of_type(elf, NULL, SHT_SYMTAB, &header);
    if (!table)
        table = next_section_of_type(elf, NULL, SHT_DYNSYM, &header);
    Elf_Scn *indices = next_section_of_type(elf, NULL, SHT_SYMTAB_SHNDX, &other);
    return (struct symbol_table){elf_getdata(table, NULL), elf_getdata(indices, NULL),
                                 header.sh_link};
}

/* `section` is 0 for a symbol that lies in none. */
static bool read_symbol(const struct symbol_table *table, size_t index, GElf_Sym *symbol,
                        size_t *section)
{
    Elf32_Word large = 0;
    if (!gelf_getsymshndx(table->entries, table->large_indices, index, symbol, &large))
        return false;
    *section = symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : large;
    return true;
}

static int compare_symbols(const void *one, const void *other)
{
    const struct code_symbol *a = one, *b = other;
    if (a->section != b->section)
        return COMPARE(a->section, b->section);
    if (a->offset != b->offset)
        return COMPARE(a->offset, b->offset);
    int underscores = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    return underscores ? underscores : strcmp(a->name, b->name);
}

static bool add_symbols(struct elf_code *code, const struct symbol_table *table)
{
    GElf_Sym entry;
    for (size_t at = 1, index; read_symbol(table, at, &entry, &index); at++) {
        const char *name = elf_strptr(code->elf, table->names, entry.st_name);
        if (!name || !*name || index >= code->sections.count || !code->sections.items[index].bytes)
            continue;
        const struct code_section *section = &code->sections.items[index];
        unsigned type = GELF_ST_TYPE(entry.st_info);
        struct code_symbol symbol = {name, index, entry.st_value, entry.st_size,
                                     type == STT_FUNC || type == STT_GNU_IFUNC ||
                                         GELF_ST_BIND(entry.st_info) != STB_LOCAL};
        symbol.offset -= code->is_object ? 0 : section->address;
        if (symbol.offset <= section->size && !array_push(&code->symbols, symbol))
            return false;
    }
    array_sort(&code->symbols, compare_symbols);
    return true;
}

/* Far from the code, 1 MiB and a little apart so that their low bits differ too, within 2 GiB. */
static uint64_t invented_address(size_t number)
{
    return 0x10000000 + number * 0x100140 % 0x60000000;
}

static uint32_t with_field(uint32_t word, unsigned low, unsigned width, uint64_t value)
{
    uint32_t mask = ((1u << width) - 1) << low;
    return (word & ~mask) | (value << low & mask);
}

static uint32_t with_branch(uint32_t word, unsigned low, unsigned width, int64_t distance)
{
    int64_t reach = (int64_t)1 << (width + 1);
    return with_field(word, low, width,
                      (distance >= -reach && distance < reach ? distance : reach - 4) / 4);
}

static uint32_t relocated_a64(uint32_t word, unsigned type, uint64_t value, uint64_t place)
{
    switch (type) {
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
        return with_branch(word, 0, 26, value - place);
    case R_AARCH64_CONDBR19:
        return with_branch(word, 5, 19, value - place);
    case R_AARCH64_TSTBR14:
        return with_branch(word, 5, 14, value - place);
    case R_AARCH64_ADR_PREL_PG_HI21:
    case R_AARCH64_ADR_GOT_PAGE:
        value = (value >> 12) - (place >> 12);
        return with_field(with_field(word, 29, 2, value), 5, 19, value >> 2);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
        return with_field(word, 10, 12, value);
    case R_AARCH64_LDST16_ABS_LO12_NC:
        return with_field(word, 10, 11, value >> 1);
    case R_AARCH64_LDST32_ABS_LO12_NC:
        return with_field(word, 10, 10, value >> 2);
    case R_AARCH64_LDST64_ABS_LO12_NC:
    case R_AARCH64_LD64_GOT_LO12_NC:
        return with_field(word, 10, 9, value >> 3);
    case R_AARCH64_LDST128_ABS_LO12_NC:
        return with_field(word, 10, 8, value >> 4);
    default:
        return word;
    }
}

static uint32_t relocated_x86(uint32_t word, unsigned type, uint64_t value, uint64_t place)
{
    enum { TO_TABLE_ENTRY = 0x80000 }; /* a variable's entry in the GOT is not the variable */
    switch (type) {
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
        return value - place;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_GOTTPOFF:
        return value + TO_TABLE_ENTRY - place;
    case R_X86_64_32:
    case R_X86_64_32S:
    case R_X86_64_64:
    case R_X86_64_TPOFF32:
    case R_X86_64_DTPOFF32:
        return value;
    default:
        return word;
    }
}

static void relocate(struct elf_code *code, const struct symbol_table *table, size_t index,
                     const GElf_Rela *entry)
{
    const struct code_section *section = &code->sections.items[index];
    GElf_Sym symbol;
    uint32_t word;
    size_t home, number = GELF_R_SYM(entry->r_info);
    if (section->size < sizeof word || entry->r_offset > section->size - sizeof word ||
        !read_symbol(table, number, &symbol, &home))
        return;
    uint64_t value = (home ? symbol.st_value : 0) + entry->r_addend;
    if (home != index)
        value += invented_address(home ? home : code->sections.count + number);
    memcpy(&word, section->relocated + entry->r_offset, sizeof word);
    word = (code->isa == UARCH_X86 ? relocated_x86 : relocated_a64)(
        word, GELF_R_TYPE(entry->r_info), value, entry->r_offset);
    memcpy(section->relocated + entry->r_offset, &word, sizeof word);
}

static void relocate_all(struct elf_code *code, const struct symbol_table *table)
{
    GElf_Shdr header;
    GElf_Rela entry;
    for (Elf_Scn *at = NULL; (at = next_section_of_type(code->elf, at, SHT_RELA, &header));) {
        if (header.sh_info >= code->sections.count ||
            !code->sections.items[header.sh_info].relocated)
            continue;
        Elf_Data *entries = elf_getdata(at, NULL);
        for (int index = 0; gelf_getrela(entries, index, &entry); index++)
            relocate(code, table, header.sh_info, &entry);
    }
}

static int read_sections(struct elf_code *code, const char *name, struct error *error)
{
    size_t count = 0, names = 0;
    bool is_damaged = elf_getshdrnum(code->elf, &count) || elf_getshdrstrndx(code->elf, &names);
    for (size_t at = 0; at < count; at++)
        if (!add_section(code, elf_getscn(code->elf, at), names, &is_damaged))
            return error_no_memory(error);
    if (is_damaged || !count)
        return error_set(error, "%s is cut short or damaged, or has no section headers", name);
    struct symbol_table table = find_symbol_table(code->elf);
    relocate_all(code, &table);
    return add_symbols(code, &table) ? 0 : error_no_memory(error);
}

int elf_code_open(struct elf_code *code, const void *data, size_t size, const char *name,
                  struct error *error)
{
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    code->elf = elf_memory((char *)data, size);
    if (!code->elf || !gelf_getehdr(code->elf, &header))
        return error_set(error, "%s is cut short or damaged: it has no valid ELF header", name);
    if ((header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64) ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(error, "%s is for neither x86-64 nor little-endian AArch64", name);
    code->isa = header.e_machine == EM_X86_64 ? UARCH_X86 : UARCH_A64;
    code->is_object = header.e_type == ET_REL;
    return read_sections(code, name, error);
}

void elf_code_close(struct elf_code *code)
{
    ARRAY_EACH (section, &code->sections)
        free(section->relocated);
    array_free(&code->sections);
    array_free(&code->symbols);
    elf_end(code->elf);
    code->elf = NULL;
}
