/* The layouts vary with the linker and its options, but every stub begins at a multiple of eight
 * bytes with a jump through a slot, and the relocation of that slot says where it leads. */
#include "symbols/plt.h"

#include <string.h>

enum { STUB_ALIGNMENT = 8, LONGEST_STUB = 16 };

static const char *const tables[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"};

typedef ARRAY(GElf_Rela) relocations;

static int compare_slots(const void *left, const void *right)
{
    const GElf_Rela *a = left, *b = right;
    return COMPARE(a->r_offset, b->r_offset);
}

static bool read_slots(const struct elf_file *file, relocations *slots)
{
    for (size_t s = 0; s < file->sections.count; s++) {
        const struct elf_section *section = &file->sections.items[s];
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_section_data(section);
        GElf_Rela slot;
        for (int i = 0; data && gelf_getrela(data, i, &slot); i++) {
            uint64_t type = GELF_R_TYPE(slot.r_info);
            if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
                 type == R_X86_64_IRELATIVE) &&
                !array_push(slots, slot))
                return false;
        }
    }
    array_sort(slots, compare_slots);
    return true;
}

/* Decodes [endbr64] [bnd] jmp *slot(%rip). */
static bool decode_jump(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, bnd = 0xf2, jump[] = {0xff, 0x25};
    int32_t distance;
    if (size < STUB_ALIGNMENT)
        return false;
    size_t place = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    place += code[place] == bnd;
    size_t end = place + sizeof jump + sizeof distance;
    if (end > size || memcmp(code + place, jump, sizeof jump) != 0)
        return false;
    memcpy(&distance, code + place + sizeof jump, sizeof distance);
    *slot = address + end + distance;
    return true;
}

static bool find_target(const relocations *slots, const struct symbol_table *dynamic,
                        uint64_t address, struct plt_stub *stub)
{
    GElf_Sym entry;
    const GElf_Rela key = {.r_offset = address};
    const GElf_Rela *slot = bsearch(&key, slots->items, slots->count, sizeof key, compare_slots);
    if (!slot)
        return false;
    if (GELF_R_TYPE(slot->r_info) == R_X86_64_IRELATIVE)
        stub->resolver = slot->r_addend;
    else
        stub->symbol = symbol_table_get(dynamic, GELF_R_SYM(slot->r_info), &entry);
    return stub->resolver || stub->symbol;
}

/* A table for lazy binding starts with `push slot(%rip)`, and a jump to the dynamic loader. */
static bool add_lazy_binder(const struct elf_section *section, const Elf_Data *data,
                            plt_stubs *stubs)
{
    static const uint8_t push[] = {0xff, 0x35};
    uint64_t start = section->header.sh_addr;
    struct plt_stub stub = {
        .start = start, .end = start + LONGEST_STUB, .symbol = "_dl_runtime_resolve"};
    return data->d_size < LONGEST_STUB || memcmp(data->d_buf, push, sizeof push) != 0 ||
           array_push(stubs, stub);
}

static bool read_stubs(const struct elf_section *section, const relocations *slots,
                       const struct symbol_table *dynamic, plt_stubs *stubs)
{
    const Elf_Data *data = elf_section_data(section);
    if (data && !add_lazy_binder(section, data, stubs))
        return false;
    size_t first = stubs->count;
    for (size_t place = 0; data && place < data->d_size; place += STUB_ALIGNMENT) {
        size_t left = data->d_size - place;
        uint64_t start = section->header.sh_addr + place, slot;
        struct plt_stub stub = {.start = start,
                                .end = start + (left < LONGEST_STUB ? left : LONGEST_STUB)};
        if (!decode_jump((const uint8_t *)data->d_buf + place, left, start, &slot))
            continue;
        if (stubs->count > first && stubs->items[stubs->count - 1].end > start)
            stubs->items[stubs->count - 1].end = start;
        if (find_target(slots, dynamic, slot, &stub) && !array_push(stubs, stub))
            return false;
    }
    return true;
}

bool plt_read(const struct elf_file *file, const struct symbol_table *dynamic, plt_stubs *stubs)
{
    if (file->header.e_machine != EM_X86_64)
        return true;
    relocations slots = {0};
    bool done = read_slots(file, &slots);
    for (size_t i = 0; done && slots.count > 0 && i < LENGTH_OF(tables); i++)
        done = read_stubs(elf_file_section(file, tables[i]), &slots, dynamic, stubs);
    array_free(&slots);
    return done;
}

bool plt_add_tables(const struct elf_file *file, struct range_map *map)
{
    for (size_t i = 0; i < LENGTH_OF(tables); i++) {
        const struct elf_section *table = elf_file_section(file, tables[i]);
        if (table && !range_map_add(map, table->header.sh_addr,
                                    table->header.sh_addr + table->header.sh_size, 0))
            return false;
    }
    return range_map_finish(map);
}
