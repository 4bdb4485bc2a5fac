/* The extent of each function according to .eh_frame, which survives stripping. */
#pragma once

#include "symbols/elf_file.h"

/* Fills in and finishes the map. False if memory runs out. */
bool unwind_ranges_read(const struct elf_file *file, struct range_map *map);
