/* A call names its callee by symbol. Of all functions with that symbol, the linkers chose one, and
 * only that one has run. Should several have, the one nearest to the caller is taken. */
#include "analysis/unit_tables.h"

#include <string.h>

#include "symbols/units.h"

#define ANYWHERE UINT64_MAX

struct linker {
    struct block_map *map;
    struct intern symbols, keys;
    ARRAY(int32_t) entries; /* a spot for each key */
};

/* A symbol as it is seen from one unit, one module, or anywhere. */
struct key {
    uint64_t symbol;
    struct place unit;
};

static struct key widened(struct key key, int steps)
{
    key.unit.offset = steps >= 1 ? ANYWHERE : key.unit.offset;
    key.unit.module = steps >= 2 ? ANYWHERE : key.unit.module;
    return key;
}

static bool define(struct linker *linker, size_t module, const struct unit *unit, uint32_t name,
                   uint32_t function)
{
    const struct code_spot *spot =
        block_map_spot(linker->map, (struct place){module, unit_function_address(unit, function)});
    if (!spot || spot->instruction == CODE_NONE)
        return true;
    const char *text = unit_text(unit, name);
    int32_t symbol = intern_add(&linker->symbols, text, strlen(text));
    bool is_local = unit_function(unit, function)->flags & IR_FUNCTION_IS_LOCAL &&
                    name == unit_function(unit, function)->name;
    for (int steps = 0; symbol >= 0 && steps <= (is_local ? 0 : 2); steps++) {
        struct key key = widened((struct key){symbol, {module, unit->address}}, steps);
        int32_t number = intern_add(&linker->keys, &key, sizeof key);
        if (number < 0 || (number == (int32_t)linker->entries.count &&
                           !array_push(&linker->entries, spot - linker->map->spots.items)))
            return false;
    }
    return symbol >= 0;
}

static bool define_all(struct linker *linker, size_t module, const struct unit *unit)
{
    for (uint32_t i = 0; i < unit_count(unit, IR_UNIT_FUNCTIONS); i++)
        if (!define(linker, module, unit, unit_function(unit, i)->name, i))
            return false;
    UNIT_EACH (alias, unit, IR_UNIT_ALIASES, struct ir_unit_alias)
        if (!define(linker, module, unit, alias->name, alias->function))
            return false;
    return true;
}

static const struct place *entry_of(const struct linker *linker, struct place unit,
                                    const char *callee)
{
    int32_t symbol = intern_find(&linker->symbols, callee, strlen(callee));
    for (int steps = 0; symbol >= 0 && steps <= 2; steps++) {
        struct key key = widened((struct key){symbol, unit}, steps);
        int32_t number = intern_find(&linker->keys, &key, sizeof key);
        if (number >= 0 && linker->entries.items)
            return intern_key(&linker->map->places, linker->entries.items[number], NULL);
    }
    return NULL;
}

static bool link_all(struct linker *linker, size_t module, const struct unit *unit)
{
    UNIT_EACH (block, unit, IR_UNIT_BLOCKS, struct ir_unit_block) {
        uint32_t last = block->first_instruction + block->instruction_count - 1;
        const struct code_spot *spot =
            *unit_text(unit, block->callee)
                ? block_map_spot(linker->map,
                                 (struct place){module, unit_instruction_address(unit, last)})
                : NULL;
        const struct place *entry = spot && spot->instruction != CODE_NONE
                                        ? entry_of(linker, (struct place){module, unit->address},
                                                   unit_text(unit, block->callee))
                                        : NULL;
        if (entry)
            linker->map->instructions.items[spot->instruction].target = entry;
    }
    return true;
}

static bool visit_units(struct linker *linker, struct modules *modules,
                        bool (*visit)(struct linker *, size_t module, const struct unit *))
{
    for (size_t module = 0; module < modules_count(modules); module++) {
        const struct units *units = modules_units(modules, module);
        for (size_t i = 0; units && i < units->all.count; i++)
            if (!visit(linker, module, &units->all.items[i]->unit))
                return false;
    }
    return true;
}

int unit_tables_link_calls(struct block_map *map, struct modules *modules, struct error *error)
{
    struct linker linker = {.map = map};
    bool is_linked =
        visit_units(&linker, modules, define_all) && visit_units(&linker, modules, link_all);
    intern_free(&linker.symbols);
    intern_free(&linker.keys);
    array_free(&linker.entries);
    return is_linked ? 0 : error_no_memory(error);
}

static bool add_unit_row(struct profile *profile, int32_t module_row, const struct unit *unit)
{
    const struct ir_unit *header = unit->description;
    struct profile_unit *row = array_extend(&profile->units, 1);
    if (!row)
        return false;
    *row = (struct profile_unit){module_row, strdup(unit_text(unit, header->source)),
                                 strdup(unit_text(unit, header->target)),
                                 strdup(unit_text(unit, header->llvm_version)), unit_options(unit)};
    return row->source && row->target && row->llvm_version && row->options;
}

struct aliaser {
    struct profile *profile;
    struct units *units;
    struct intern addresses; /* of the module's function rows */
    ARRAY(int32_t) rows;
};

static bool add_alias(struct aliaser *aliaser, const struct known_unit *known, uint32_t name,
                      uint32_t function)
{
    uint64_t head = unit_function_address(&known->unit, known->heads[function]);
    int32_t number = intern_find(&aliaser->addresses, &head, sizeof head);
    const char *symbol = unit_text(&known->unit, name);
    if (number < 0 || !aliaser->rows.items)
        return true;
    int32_t row = aliaser->rows.items[number];
    if (strcmp(aliaser->profile->functions.items[row].symbol, symbol) == 0)
        return true;
    struct profile_alias *alias = array_extend(&aliaser->profile->aliases, 1);
    if (alias)
        *alias = (struct profile_alias){row, strdup(symbol)};
    return alias && alias->symbol;
}

/* A unit has no heads if none of its functions has a row. */
static bool add_aliases(struct aliaser *aliaser, const struct known_unit *known)
{
    const struct unit *unit = &known->unit;
    if (!known->heads)
        return true;
    for (uint32_t i = 0; i < unit_count(unit, IR_UNIT_FUNCTIONS); i++)
        if (!add_alias(aliaser, known, unit_function(unit, i)->name, i))
            return false;
    UNIT_EACH (alias, unit, IR_UNIT_ALIASES, struct ir_unit_alias)
        if (!add_alias(aliaser, known, alias->name, alias->function))
            return false;
    return true;
}

int unit_tables_add(struct profile *profile, int32_t module_row, struct symbols *symbols,
                    struct error *error)
{
    struct aliaser aliaser = {.profile = profile, .units = symbols_units(symbols)};
    bool is_added = true;
    ARRAY_EACH (function, &profile->functions)
        if (is_added && function->module == module_row)
            is_added =
                array_push(&aliaser.rows, function - profile->functions.items) &&
                intern_add(&aliaser.addresses, &function->address, sizeof function->address) >= 0;
    ARRAY_EACH (known, &aliaser.units->all)
        is_added = is_added && add_unit_row(profile, module_row, &(*known)->unit) &&
                   add_aliases(&aliaser, *known);
    intern_free(&aliaser.addresses);
    array_free(&aliaser.rows);
    return is_added ? 0 : error_no_memory(error);
}
