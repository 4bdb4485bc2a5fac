/* Finds the files that hold debug information apart from the code. Only local folders are searched,
 * and a file is taken only if its build id or checksum proves that it belongs. */
#pragma once

#include <limits.h>

#include "symbols/elf_file.h"

struct debug_file {
    struct elf_file elf;
    char path[PATH_MAX];
};

/* By build id, then by .gnu_debuglink. `root` is where the system keeps debug files. */
bool debug_file_find(const struct elf_file *file, const char *path, const char *root,
                     struct debug_file *found);
/* The file into which dwz moved what `file` has in common with others. */
bool debug_file_find_common(const struct elf_file *file, const char *path, const char *root,
                            struct debug_file *found);
