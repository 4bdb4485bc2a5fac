/* What --call-paths stores. docs/call-paths.md defines the columns. */
#pragma once

#include "profile/finding_table.h"

enum call_path_kind {
    CALL_PATH_FUNCTION,
    CALL_PATH_REENTRY, /* the function is further up the path too */
    /* These two have no function, and stand above other paths. */
    CALL_PATH_UNKNOWN_CALLERS,
    CALL_PATH_OVER_LIMIT,
};

/* The last function of a path, and its exclusive counts there. */
struct call_path_row {
    int32_t process;
    int32_t parent;      /* an earlier row, counted from 0 in the process; or -1 */
    int32_t instruction; /* any of the function's */
    enum call_path_kind kind;
    uint64_t calls, instructions, flops, loads, stores, bytes_loaded, bytes_stored;
};

extern const struct table call_paths_table;
extern const struct table *const call_paths_tables[];
