/* The instrumented units of one module, which answer for its functions and lines in place of its
 * symbols and debug information. */
#pragma once

#include "symbols/range_map.h"
#include "symbols/string_pool.h"
#include "symbols/symbols.h"
#include "symbols/unit.h"

struct known_unit {
    struct unit unit; /* stays in place until the units are freed */
    uint32_t *heads;  /* for each function, the one that it is folded into; once that is asked */
};

struct unit_global {
    uint64_t address, bytes;
    const char *symbol;
    const char *section, *file; /* or NULL */
    uint32_t line;
};

/* All zeros is empty. */
struct units {
    ARRAY(struct known_unit *) all; /* by address */
    ARRAY(struct unit_global) globals;
    struct range_map variables; /* of those; empty until it is asked, and after a change */
    struct string_pool names;
    struct intern named_symbols;
    ARRAY(const char *) symbol_names; /* for those */
};

/* NULL unless the handle is from symbols_open_units(). */
struct units *symbols_units(struct symbols *symbols);

/* Takes over the unit, unless there is one at its address already. `globals` has the addresses of
 * its globals, `bias` above the module's own. False if memory ran out. */
bool units_add(struct units *units, struct unit *unit, const uint64_t *globals, uint64_t bias);
/* The unit whose description holds the address, or NULL. */
const struct unit *units_find(const struct units *units, uint64_t address);
void units_free(struct units *units);

/* As their namesakes in symbols.h. These return 0 if they have no answer, or -1 if memory ran out.
 */
int units_function_at(struct units *units, uint64_t address, struct symbols_function *function);
int units_frames_at(struct units *units, uint64_t address,
                    struct symbols_frame frames[SYMBOLS_MAX_FRAMES]);
/* Narrows what the module's own symbols say, and overrules them where a unit has a variable. */
int units_data_at(struct units *units, uint64_t address, struct symbols_data *data);
/* The variable that units_data_at() has found at the address, or NULL. */
const struct unit_global *units_global_at(const struct units *units, uint64_t address);
bool units_have_lines(const struct units *units);
