/* Given a file, libdw inflates all its debug sections with zlib before it answers anything. So we
 * build a small ELF file in memory, of the needed sections only and inflated by libdeflate, and
 * give libdw that. It also keeps libdw from opening a dwz file without checking its build id. */
#include "symbols/dwarf_image.h"

#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/newer_linux.h"

static const char *const needed[] = {
    "info", "abbrev",      "aranges", "line",   "line_str",
    "str",  "str_offsets", "addr",    "ranges", "rnglists",
};

enum {
    NAMES_SECTION = 1,
    FIRST_DEBUG_SECTION = 2,
    /* A larger plain section is mapped, so that only the units in use take time and memory. */
    LARGEST_COPIED = 16 << 20,
    /* A section that claims to inflate by more is damaged. */
    LARGEST_RATIO = 2048,
    /* Zeros follow each section, to end a string that damage left open. */
    TERMINATOR_SIZE = 8,

};

/* The values of ch_type. */
enum packing { PLAIN = 0, ZLIB = 1, ZSTANDARD = 2 };

struct source {
    enum packing packing;
    uint64_t offset, stored_size; /* in the file */
    uint64_t place, size;         /* in the image */
};

struct image_headers {
    Elf64_Ehdr file;
    Elf64_Shdr sections[FIRST_DEBUG_SECTION + LENGTH_OF(needed)];
    char names[FIRST_DEBUG_SECTION + LENGTH_OF(needed)][sizeof ".debug_str_offsets"];
};

static const struct elf_section *find_section(const struct elf_file *file, const char *kind)
{
    char name[32];
    snprintf(name, sizeof name, ".debug_%s", kind);
    const struct elf_section *section = elf_file_section(file, name);
    snprintf(name, sizeof name, ".zdebug_%s", kind);
    return section ? section : elf_file_section(file, name);
}

static bool take_header(const struct elf_file *file, struct source *source, void *header,
                        size_t size)
{
    if (source->stored_size <= size || !elf_file_read(file, source->offset, header, size))
        return false;
    source->offset += size;
    source->stored_size -= size;
    return true;
}

static bool describe(const struct elf_file *file, const struct elf_section *section,
                     struct source *source)
{
    source->offset = section->header.sh_offset;
    source->size = source->stored_size = section->header.sh_size;
    if (section->header.sh_flags & SHF_COMPRESSED) {
        Elf64_Chdr header;
        if (!take_header(file, source, &header, sizeof header) ||
            (header.ch_type != ZLIB && header.ch_type != ZSTANDARD))
            return false;
        source->packing = header.ch_type;
        source->size = header.ch_size;
    } else if (section->name[1] == 'z') {
        struct __attribute__((packed)) {
            char magic[4];
            uint64_t big_endian_size;
        } header;
        if (!take_header(file, source, &header, sizeof header))
            return false;
        source->packing = ZLIB;
        source->size = be64toh(header.big_endian_size);
    }
    return source->size / LARGEST_RATIO <= source->stored_size;
}

static bool is_mapped(const struct source *source)
{
    return source->packing == PLAIN && source->size > LARGEST_COPIED;
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Returns the size of the image. A section's packed bytes are read to just after it, where the next
 * sections will go, because touching fresh memory costs more than the reading. */
static size_t lay_out(const struct elf_file *file, struct source sources[])
{
    uint64_t page = getpagesize(), end = sizeof(struct image_headers), size = 0;
    for (size_t i = 0; i < LENGTH_OF(needed); i++) {
        struct source *source = &sources[i];
        const struct elf_section *section = find_section(file, needed[i]);
        if (!section || !describe(file, section, source))
            *source = (struct source){0};
        source->place = round_up(end, page) + (is_mapped(source) ? source->offset % page : 0);
        end = source->place + source->size + TERMINATOR_SIZE;
        uint64_t reach = end + (source->packing == PLAIN ? 0 : source->stored_size);
        size = reach > size ? reach : size;
    }
    return round_up(size, page);
}

static bool unpack(const struct source *source, const void *packed, void *target)
{
    if (source->packing == ZSTANDARD)
        return ZSTD_decompress(target, source->size, packed, source->stored_size) == source->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done =
        inflater && libdeflate_zlib_decompress(inflater, packed, source->stored_size, target,
                                               source->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

/* One call in place of a fault for every page. Huge pages would be quicker still, but in a virtual
 * machine they now and then stall for 30 ms. */
static void prefault(void *start, size_t size)
{
    madvise(start, size, MADV_POPULATE_WRITE);
}

static bool fill(const struct elf_file *file, const struct source *source, uint8_t *target)
{
    if (is_mapped(source)) {
        size_t lead = source->offset % getpagesize();
        return mmap(target - lead, source->size + lead, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_FIXED, file->fd,
                    (off_t)(source->offset - lead)) != MAP_FAILED;
    }
    prefault(target, source->size);
    if (source->packing == PLAIN)
        return elf_file_read(file, source->offset, target, source->size);
    uint8_t *packed = target + source->size;
    return elf_file_read(file, source->offset, packed, source->stored_size) &&
           unpack(source, packed, target);
}

/* The linker leaves the lines of discarded functions at address 0. libdw sorts all rows together,
 * so a long dead function would lend its lines to the first live ones. Moves it out of reach. */
static void banish_dead_lines(uint8_t *lines, size_t size)
{
    static const uint8_t set_address_zero[11] = {0, 9, 2}; /* extended opcode, length, operation */
    const uint8_t *end = lines + size;
    while ((lines = memmem(lines, end - lines, set_address_zero, sizeof set_address_zero))) {
        lines += sizeof set_address_zero;
        lines[-1] = 0x7f;
    }
}

static void add_section(struct image_headers *headers, const char *prefix, const char *name,
                        Elf64_Shdr section)
{
    size_t index = headers->file.e_shnum++;
    snprintf(headers->names[index], sizeof headers->names[index], "%s%s", prefix, name);
    section.sh_name = index * sizeof headers->names[index];
    headers->sections[index] = section;
}

static void start_headers(struct image_headers *headers, const struct elf_file *file)
{
    headers->file = (Elf64_Ehdr){
        .e_type = ET_DYN,
        .e_machine = file->header.e_machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shoff = offsetof(struct image_headers, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = NAMES_SECTION,
        .e_shstrndx = NAMES_SECTION,
    };
    memcpy(headers->file.e_ident, file->header.e_ident, EI_NIDENT);
    add_section(headers, ".", "shstrtab",
                (Elf64_Shdr){.sh_type = SHT_STRTAB,
                             .sh_offset = offsetof(struct image_headers, names),
                             .sh_size = sizeof headers->names});
}

static void build(uint8_t *bytes, const struct elf_file *file, const struct source sources[])
{
    struct image_headers *headers = (struct image_headers *)bytes;
    start_headers(headers, file);
    for (size_t i = 0; i < LENGTH_OF(needed); i++) {
        const struct source *source = &sources[i];
        if (source->size == 0 || !fill(file, source, bytes + source->place))
            continue;
        memset(bytes + source->place + source->size, 0, TERMINATOR_SIZE);
        if (strcmp(needed[i], "line") == 0)
            banish_dead_lines(bytes + source->place, source->size);
        add_section(headers, ".debug_", needed[i],
                    (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                 .sh_offset = source->place,
                                 .sh_size = source->size});
    }
}

bool dwarf_image_has_lines(const struct elf_file *file)
{
    return find_section(file, "info") && find_section(file, "line");
}

uint64_t dwarf_image_packed_bytes(const struct elf_file *file)
{
    struct source sources[LENGTH_OF(needed)] = {0};
    uint64_t bytes = 0;
    lay_out(file, sources);
    for (size_t i = 0; i < LENGTH_OF(needed); i++)
        bytes += sources[i].packing == PLAIN ? 0 : sources[i].stored_size;
    return bytes;
}

bool dwarf_image_open(struct dwarf_image *image, const struct elf_file *file)
{
    if (file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    struct source sources[LENGTH_OF(needed)] = {0};
    size_t size = lay_out(file, sources);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return false;

    *image = (struct dwarf_image){.bytes = bytes, .size = size};
    build(bytes, file, sources);
    image->elf = elf_memory(bytes, size);
    image->dwarf = image->elf ? dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) : NULL;
    if (!image->dwarf)
        dwarf_image_close(image);
    return image->dwarf;
}

void dwarf_image_close(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    if (image->bytes)
        munmap(image->bytes, image->size);
    *image = (struct dwarf_image){0};
}
