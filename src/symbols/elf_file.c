#include "symbols/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_segments(struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (!array_push(&file->segments, segment))
            return false;
    return true;
}

static bool read_sections(struct elf_file *file)
{
    size_t count, names;
    if (elf_getshdrnum(file->elf, &count) < 0 || elf_getshdrstrndx(file->elf, &names) < 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        struct elf_section section = {.handle = elf_getscn(file->elf, i)};
        if (!gelf_getshdr(section.handle, &section.header))
            break;
        const char *name = elf_strptr(file->elf, names, section.header.sh_name);
        section.name = name ? name : "";
        if (!array_push(&file->sections, section))
            return false;
    }
    return true;
}

static bool find_code(struct elf_file *file)
{
    ARRAY_EACH (section, &file->sections) {
        const GElf_Shdr *header = &section->header;
        if ((header->sh_flags & SHF_EXECINSTR) &&
            !range_map_add(&file->code, header->sh_addr, header->sh_addr + header->sh_size, 0))
            return false;
    }
    if (file->code.ranges.count > 0)
        return range_map_finish(&file->code);
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            !range_map_add(&file->code, segment->p_vaddr, segment->p_vaddr + segment->p_memsz, 0))
            return false;
    return range_map_finish(&file->code);
}

void format_build_id(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < size && size <= BUILD_ID_TEXT_SIZE / 2; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

static void look_for_build_id(struct elf_file *file, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t next = 0, name, contents;
    while (notes && (next = gelf_getnote(notes, next, &note, &name, &contents)) > 0) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            format_build_id(bytes + contents, note.n_descsz, file->build_id);
    }
}

/* Sections come first, because the segments of a separate debug file describe another file. */
static void find_build_id(struct elf_file *file)
{
    ARRAY_EACH (section, &file->sections)
        if (!file->build_id[0] && section->header.sh_type == SHT_NOTE)
            look_for_build_id(file, elf_section_data(section));
    ARRAY_EACH (segment, &file->segments)
        if (!file->build_id[0] && segment->p_type == PT_NOTE)
            look_for_build_id(file,
                              elf_file_data_at(file, segment->p_vaddr, segment->p_filesz,
                                               segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
}

int elf_file_open(struct elf_file *file, int fd, const char *path, struct error *error)
{
    struct stat status;
    *file = (struct elf_file){.fd = fd};
    if (fstat(fd, &status) < 0)
        return error_system(error, errno, "cannot read symbols of %s", path);
    file->size = status.st_size;
    elf_version(EV_CURRENT);
    if (S_ISREG(status.st_mode))
        file->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
        elf_file_close(file);
        return error_set(error, "cannot read symbols of %s: not an ELF file", path);
    }
    if (!read_segments(file) || !read_sections(file) || !find_code(file)) {
        elf_file_close(file);
        return error_no_memory(error);
    }
    find_build_id(file);
    return 0;
}

bool elf_file_open_path(struct elf_file *file, const char *path)
{
    struct error ignored;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hold us up */
    if (fd < 0)
        return false;
    if (elf_file_open(file, fd, path, &ignored) < 0) {
        close(fd);
        return false;
    }
    file->owns_fd = true;
    return true;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->owns_fd)
        close(file->fd);
    array_free(&file->segments);
    array_free(&file->sections);
    range_map_free(&file->code);
    *file = (struct elf_file){0};
}

static bool has_contents(const struct elf_file *file, const GElf_Shdr *header)
{
    return header->sh_type != SHT_NOBITS && header->sh_size > 0 && header->sh_size <= file->size &&
           header->sh_offset <= file->size - header->sh_size;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (strcmp(section->name, name) == 0 && has_contents(file, &section->header))
            return section;
    }
    return NULL;
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (section->header.sh_type == type && has_contents(file, &section->header))
            return section;
    }
    return NULL;
}

Elf_Data *elf_section_data(const struct elf_section *section_or_null)
{
    Elf_Data *data = section_or_null ? elf_getdata(section_or_null->handle, NULL) : NULL;
    return data && data->d_buf ? data : NULL;
}

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        if (segment->p_type == type)
            return segment;
    }
    return NULL;
}

const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
            address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

Elf_Data *elf_file_data_at(const struct elf_file *file, uint64_t address, uint64_t size,
                           Elf_Type type)
{
    const GElf_Phdr *segment = elf_file_segment_at(file, address);
    if (!segment || size == 0)
        return NULL;
    uint64_t skipped = address - segment->p_vaddr;
    if (size > segment->p_filesz - skipped)
        size = segment->p_filesz - skipped;
    return elf_getdata_rawchunk(file->elf, (int64_t)(segment->p_offset + skipped), size, type);
}
