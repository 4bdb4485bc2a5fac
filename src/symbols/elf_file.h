/* The headers of an ELF file. Contents are read, not mapped, so that a file which is truncated
 * later cannot raise SIGBUS. All zeros is a closed file. */
#pragma once

#include <gelf.h>

#include "base/error.h"
#include "symbols/range_map.h"

enum { BUILD_ID_TEXT_SIZE = 2 * 64 + 1 };

struct elf_section {
    const char *name;
    Elf_Scn *handle;
    GElf_Shdr header;
};

struct elf_file {
    Elf *elf;
    int fd;
    bool owns_fd;
    uint64_t size;
    GElf_Ehdr header;
    ARRAY(GElf_Phdr) segments;
    ARRAY(struct elf_section) sections; /* by index */
    struct range_map code;              /* the executable sections, or else segments */
    char build_id[BUILD_ID_TEXT_SIZE];  /* empty if there is none */
};

int elf_file_open(struct elf_file *file, int fd, const char *path, struct error *error);
/* False unless `path` is a regular ELF file. */
bool elf_file_open_path(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* These find only sections whose contents lie in the file, and return NULL otherwise. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
Elf_Data *elf_section_data(const struct elf_section *section_or_null);

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type);
/* The loadable segment whose part in the file holds `address`, or NULL. */
const GElf_Phdr *elf_file_segment_at(const struct elf_file *file, uint64_t address);

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *buffer, size_t size);
/* Up to `size` bytes at a load address, fewer if the segment ends. Kept until the file closes. */
Elf_Data *elf_file_data_at(const struct elf_file *file, uint64_t address, uint64_t size,
                           Elf_Type type);

/* Leaves `text` empty if the id is too long to be real. */
void format_build_id(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE]);
