/* From an address in one ELF file to its function, inlined frames and source line.
 *
 * Addresses are the file's own (what objdump prints), whatever the load address was. Strings that
 * are handed out live until symbols_close(). One thread at a time may use a handle; different
 * handles are independent. Damaged symbols or debug information give less detail, not an error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct symbols;

/* Reads only the headers. `fd` stays the caller's and must stay open. `path` serves to find
 * separate debug files; the file itself may have been deleted. Fails if it is not ELF. */
int symbols_open(int fd, const char *path, struct symbols **opened, struct error *error);
/* For a module whose code is instrumented: units (symbols/units.h) describe that, and offsets are
 * addresses. The file serves only for its build id and its data, and need not exist. */
int symbols_open_units(const char *path, struct symbols **opened, struct error *error);
void symbols_close(struct symbols *symbols);

/* Makes symbols_load() look for debug files in `folder`, which must outlast that call, instead of
 * /usr/lib/debug. */
void symbols_set_debug_root(struct symbols *symbols, const char *folder);

/* In hexadecimal, or NULL. */
const char *symbols_build_id(const struct symbols *symbols);

/* Convert through the loadable segments. False if none holds the place. */
bool symbols_address_of_offset(const struct symbols *symbols, uint64_t offset, uint64_t *address);
bool symbols_offset_of_address(const struct symbols *symbols, uint64_t address, uint64_t *offset);

struct symbols_definition {
    uint64_t address, size;
    bool is_resolver; /* a GNU indirect function: this code returns the real address */
};

typedef int symbols_visitor(void *context, const struct symbols_definition *definition);

/* Visits the functions whose symbol is exactly `symbol`, in any version, in the file's own
 * tables. Quick: needs no symbols_load() and opens no debug file. A visitor's nonzero result stops
 * the visit and is returned; so is -1 if memory runs out. */
int symbols_find_symbol(struct symbols *symbols, const char *symbol, symbols_visitor *visit,
                        void *context);

/* False for a stripped static program, in which that can find nothing. */
bool symbols_has_own_table(struct symbols *symbols);

/* The slow step, which all that follows needs: sorts the symbols and opens the debug
 * information. Does nothing the second time. */
int symbols_load(struct symbols *symbols, struct error *error);

/* Distributions compress their debug files, and inflating libc's takes longer than a short program
 * runs. After the first of these calls, a load takes only the names from a file under the debug
 * root. The second loads such a file's lines after all. */
void symbols_defer_system_lines(struct symbols *symbols);
int symbols_load_system_lines(struct symbols *symbols, struct error *error);

/* Whether there is a full symbol table (not only the exported names), and a line table. */
bool symbols_has_names(const struct symbols *symbols);
bool symbols_has_lines(const struct symbols *symbols);

enum symbols_part {
    SYMBOLS_WHOLE,       /* a function or a clone of it: entering at `start` is a call */
    SYMBOLS_COLD_PART,   /* f.cold */
    SYMBOLS_OPENMP_BODY, /* a parallel region or task that the compiler moved out of f */
};

struct symbols_function {
    uint64_t start, end; /* the piece of code around the address; never empty */
    enum symbols_part part;
    bool is_split_body; /* f.part.0: the rest of f, called once its first tests have passed */
    /* The rest describes the function that the piece is folded into. */
    uint64_t address;   /* the same for all its pieces, and different for different functions */
    const char *name;   /* as people write it; "gzip+0x4a30" if it has no symbol */
    const char *symbol; /* as in the file, without a clone's suffix; NULL if none */
    const char *file;   /* where it is defined, or NULL */
    uint32_t line;      /* or 0 */
};

/* Finds a function for any address. Fails only if memory runs out. */
int symbols_function_at(struct symbols *symbols, uint64_t address,
                        struct symbols_function *function, struct error *error);

/* Whether a user's `pattern` (a shell wildcard) names the function: by its name, its name without
 * parameters, template arguments or scope, or its symbol. */
bool symbols_name_matches(const char *pattern, const char *name, const char *symbol_or_null);

/* Visits each SYMBOLS_WHOLE piece of the functions that `pattern` names, aliases included. */
int symbols_find_function(struct symbols *symbols, const char *pattern, symbols_visitor *visit,
                          void *context);

struct symbols_frame {
    const char *file; /* absolute where the debug information allows */
    uint32_t line;
    const char *inlined; /* the inlined function that the line is in; NULL in the last frame */
};

enum { SYMBOLS_MAX_FRAMES = 64 };

/* Fills in the instruction's line, then the line of each call that it was inlined through, and
 * returns how many: 0 if the line is unknown, -1 if memory ran out. Fastest when addresses rise. */
int symbols_frames_at(struct symbols *symbols, uint64_t address,
                      struct symbols_frame frames[SYMBOLS_MAX_FRAMES], struct error *error);

/* Where a mapping of the file's code starts. It starts on a page, and so perhaps before its
 * segment. False if it holds no code. Needs no load. */
bool symbols_address_of_mapping(const struct symbols *symbols, uint64_t offset, uint64_t bytes,
                                uint64_t *address);
/* The addresses that the loadable segments span. False if there are none. Needs no load. */
bool symbols_extent(const struct symbols *symbols, uint64_t *start, uint64_t *end);

struct symbols_data {
    uint64_t start, end; /* the same answer holds here */
    /* The variable, or else the section. Outside both, these are all zeros. */
    uint64_t address, size;
    const char *name; /* as people write it */
    bool is_variable;
};

/* Finds what the data at any address is part of. Fails only if memory runs out. */
int symbols_data_at(struct symbols *symbols, uint64_t address, struct symbols_data *data,
                    struct error *error);
