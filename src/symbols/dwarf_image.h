/* A libdw handle on just those debug sections that lines and scopes need. All zeros is closed. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

struct dwarf_image {
    Dwarf *dwarf;
    Elf *elf;
    uint8_t *bytes;
    size_t size;
};

bool dwarf_image_has_lines(const struct elf_file *file);
/* How much would have to be inflated. */
uint64_t dwarf_image_packed_bytes(const struct elf_file *file);
/* False if the file has no usable debug information. The image does not need `file` afterwards. */
bool dwarf_image_open(struct dwarf_image *image, const struct elf_file *file);
void dwarf_image_close(struct dwarf_image *image);
