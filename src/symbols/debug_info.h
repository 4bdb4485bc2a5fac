/* Answers from DWARF. A compile unit is read when an address in it is first asked for. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/string_pool.h"
#include "symbols/symbols.h"

struct debug_info;

enum language { LANGUAGE_UNKNOWN, LANGUAGE_FORTRAN, LANGUAGE_OTHER };

/* A function as its source has it. What is unknown is NULL or 0. */
struct source_function {
    const char *name, *linkage_name, *file;
    uint32_t line;
    enum language language;
};

/* Knows nothing if `file` has no usable DWARF; NULL if memory runs out. Keeps `code`, the live
 * addresses, and `strings`. `root` is the system's folder of debug files. */
struct debug_info *debug_info_open(const struct elf_file *file, const char *path, const char *root,
                                   const struct range_map *code, struct string_pool *strings);
void debug_info_close(struct debug_info *info);

bool debug_info_has_lines(const struct debug_info *info);
/* Whether any answer so far may have been cut short for want of memory. */
bool debug_info_ran_out_of_memory(const struct debug_info *info);

/* The function whose code holds `address`. */
struct source_function debug_info_function_at(struct debug_info *info, uint64_t address);
/* The function that the code at `address` was written in, which may have been inlined. */
struct source_function debug_info_author_of(struct debug_info *info, uint64_t address);
/* The function with this symbol but no code of its own, in the compile unit around `address`. */
struct source_function debug_info_abstract_function(struct debug_info *info, uint64_t address,
                                                    const char *symbol);

/* As symbols_frames_at(), but never negative. */
int debug_info_frames_at(struct debug_info *info, uint64_t address,
                         struct symbols_frame frames[SYMBOLS_MAX_FRAMES]);
