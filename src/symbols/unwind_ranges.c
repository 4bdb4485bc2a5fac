/* libdw splits the table into entries, but leaves the addresses in them encoded. */
#include "symbols/unwind_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

struct cursor {
    const uint8_t *next, *end;
    uint64_t address; /* of `next`, once loaded */
};

/* 0 for the formats of varying size, which no linker uses here. */
static size_t encoded_size(uint8_t encoding)
{
    switch (encoding & FORMAT_BITS & ~DW_EH_PE_signed) {
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static bool read_encoded(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
    size_t size = encoded_size(encoding);
    if (size == 0 || cursor->end - cursor->next < (ptrdiff_t)size)
        return false;
    *value = 0;
    memcpy(value, cursor->next, size);
    uint64_t sign = (encoding & DW_EH_PE_signed) ? UINT64_C(1) << (8 * size - 1) : 0;
    *value = (*value ^ sign) - sign;
    if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
        *value += cursor->address;
    cursor->next += size;
    cursor->address += size;
    return true;
}

/* Each letter of the augmentation string announces some data; that of 'R' is the encoding. */
static uint8_t address_encoding(const Dwarf_CIE *common)
{
    size_t place = 0;
    for (const char *letter = common->augmentation;
         *letter && common->augmentation_data && place < common->augmentation_data_size; letter++) {
        if (*letter == 'R')
            return common->augmentation_data[place];
        if (*letter == 'P')
            place += 1 + encoded_size(common->augmentation_data[place]);
        place += *letter == 'L';
    }
    return DW_EH_PE_absptr;
}

static Elf_Data *find_table(const struct elf_file *file, uint64_t *address)
{
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (section) {
        *address = section->header.sh_addr;
        return elf_section_data(section);
    }
    enum { ENCODING_BYTE = 1, POINTER_BYTE = 4, HEADER_SIZE = 12 };
    const GElf_Phdr *index = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
    Elf_Data *header =
        index ? elf_file_data_at(file, index->p_vaddr, HEADER_SIZE, ELF_T_BYTE) : NULL;
    if (!header || header->d_size < HEADER_SIZE)
        return NULL;
    const uint8_t *bytes = header->d_buf;
    struct cursor cursor = {bytes + POINTER_BYTE, bytes + HEADER_SIZE,
                            index->p_vaddr + POINTER_BYTE};
    return read_encoded(&cursor, bytes[ENCODING_BYTE], address)
               ? elf_file_data_at(file, *address, UINT64_MAX, ELF_T_BYTE)
               : NULL;
}

static bool read_entry(const struct elf_file *file, Elf_Data *table, Dwarf_Off offset,
                       Dwarf_Off *next, Dwarf_CFI_Entry *entry)
{
    return offset < table->d_size &&
           dwarf_next_cfi(file->header.e_ident, table, true, offset, next, entry) == 0;
}

bool unwind_ranges_read(const struct elf_file *file, struct range_map *map)
{
    uint64_t address;
    Elf_Data *table = find_table(file, &address);
    Dwarf_CFI_Entry entry, common;
    Dwarf_Off next = 0, ignored;
    while (table && read_entry(file, table, next, &next, &entry)) {
        if (dwarf_cfi_cie_p(&entry) ||
            !read_entry(file, table, entry.fde.CIE_pointer, &ignored, &common) ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint8_t encoding = address_encoding(&common.cie);
        struct cursor cursor = {entry.fde.start, entry.fde.end,
                                address + (entry.fde.start - (const uint8_t *)table->d_buf)};
        uint64_t start, size;
        if (read_encoded(&cursor, encoding, &start) &&
            read_encoded(&cursor, encoding & FORMAT_BITS, &size) && start != 0 &&
            !range_map_add(map, start, start + size, 0))
            return false;
    }
    return range_map_finish(map);
}
