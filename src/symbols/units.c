/* As in machine code, a compiler's clones and OpenMP bodies are folded into their function, and so
 * are the variants of a constructor or destructor. All of these lie in that function's own unit. */
#include "symbols/units.h"

#include <stdio.h>
#include <string.h>

#include "symbols/readable_name.h"
#include "symbols/symbol_name.h"

/* The number of units that start at the address or below. */
static size_t count_up_to(const struct units *units, uint64_t address)
{
    size_t low = 0, high = units->all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (units->all.items[middle]->unit.address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct known_unit *find(const struct units *units, uint64_t address)
{
    size_t count = count_up_to(units, address);
    struct known_unit *known = count ? units->all.items[count - 1] : NULL;
    return known && address - known->unit.address < known->unit.description->bytes ? known : NULL;
}

const struct unit *units_find(const struct units *units, uint64_t address)
{
    const struct known_unit *known = find(units, address);
    return known ? &known->unit : NULL;
}

static bool add_globals(struct units *units, const struct unit *unit, const uint64_t *addresses,
                        uint64_t bias)
{
    const struct ir_unit_object *objects = UNIT_TABLE(unit, IR_UNIT_OBJECTS, struct ir_unit_object);
    range_map_free(&units->variables);
    for (uint32_t i = 0; i < unit->description->global_count; i++) {
        struct unit_global global = {addresses[i] - bias,
                                     objects[i].bytes,
                                     unit_text(unit, objects[i].name),
                                     unit_text_or_null(unit, objects[i].origin),
                                     unit_text_or_null(unit, objects[i].file),
                                     objects[i].line};
        /* The compiler's own constants, such as .str.1, are left to their section. */
        if (addresses[i] && *global.symbol && *global.symbol != '.' &&
            !array_push(&units->globals, global))
            return false;
    }
    return true;
}

bool units_add(struct units *units, struct unit *unit, const uint64_t *globals, uint64_t bias)
{
    if (find(units, unit->address))
        return true;
    size_t at = count_up_to(units, unit->address);
    struct known_unit *known = calloc(1, sizeof *known);
    if (!known || !array_extend(&units->all, 1)) {
        free(known);
        return false;
    }
    memmove(units->all.items + at + 1, units->all.items + at,
            (units->all.count - 1 - at) * sizeof *units->all.items);
    units->all.items[at] = known;
    known->unit = *unit;
    *unit = (struct unit){0};
    return add_globals(units, &known->unit, globals, bias);
}

void units_free(struct units *units)
{
    ARRAY_EACH (known, &units->all) {
        unit_free(&(*known)->unit);
        free((*known)->heads);
        free(*known);
    }
    array_free(&units->all);
    array_free(&units->globals);
    range_map_free(&units->variables);
    string_pool_free(&units->names);
    intern_free(&units->named_symbols);
    array_free(&units->symbol_names);
}

/* flang's bodies end in "..omp_par". A number is no clone's mark: LLVM adds it to a namesake. */
static struct symbol_name parse(const char *symbol)
{
    const char *body = strstr(symbol, "..omp_par");
    if (body && body > symbol)
        return (struct symbol_name){.length = body - symbol, .is_clone = true, .is_openmp = true};
    struct symbol_name name = symbol_name_parse(symbol);
    name.is_clone &= !name.is_unclaimed;
    return name;
}

static bool is_fortran(const struct unit *unit)
{
    const char *source = unit_text(unit, unit->description->source), *dot = strrchr(source, '.');
    return strcmp(source, "FIRModule") == 0 || (dot && (dot[1] == 'f' || dot[1] == 'F'));
}

/* Demangling is slow, and every inlined line asks. */
static const char *name_of(struct units *units, const struct unit *unit, const char *symbol)
{
    size_t length = parse(symbol).length;
    int32_t number = intern_find(&units->named_symbols, symbol, length);
    if (number >= 0)
        return units->symbol_names.items[number];
    const char *name =
        string_pool_take(&units->names, readable_name(symbol, length, is_fortran(unit)));
    if (!name || !array_push(&units->symbol_names, name))
        return NULL;
    if (intern_add(&units->named_symbols, symbol, length) >= 0)
        return name;
    units->symbol_names.count--;
    return NULL;
}

/* The number of the function's family, or -1. */
static int32_t family_of(struct units *units, const struct unit *unit, uint32_t function,
                         struct intern *families)
{
    const char *symbol = unit_text(unit, unit_function(unit, function)->name);
    struct symbol_name name = parse(symbol);
    size_t length = name.is_clone ? name.length : strlen(symbol);
    char *key = strndup(symbol, length), *longer = NULL;
    /* Only demangling can make sure that two symbols are variants. */
    if (key && symbol_unify_variants(key, length)) {
        const char *readable = name_of(units, unit, symbol);
        if (!readable || asprintf(&longer, "%s %s", key, readable) < 0)
            longer = NULL;
        free(key);
        key = longer;
    }
    int32_t family = key ? intern_add(families, key, strlen(key)) : -1;
    free(key);
    return family;
}

static bool is_clone(const struct unit *unit, uint32_t function)
{
    return parse(unit_text(unit, unit_function(unit, function)->name)).is_clone;
}

/* A family's head is its first original, or else its first clone. */
static bool find_heads(struct units *units, struct known_unit *known)
{
    const struct unit *unit = &known->unit;
    uint32_t count = unit_count(unit, IR_UNIT_FUNCTIONS), done = 0;
    uint32_t *heads = calloc(count, sizeof *heads), *firsts = calloc(count, sizeof *firsts);
    struct intern families = {0};
    for (; heads && firsts && done < count; done++) {
        size_t before = intern_count(&families);
        int32_t family = family_of(units, unit, done, &families);
        if (family < 0)
            break;
        heads[done] = family;
        if ((size_t)family == before || (is_clone(unit, firsts[family]) && !is_clone(unit, done)))
            firsts[family] = done;
    }
    for (uint32_t i = 0; i < done; i++)
        heads[i] = firsts[heads[i]];
    intern_free(&families);
    free(firsts);
    if (done == count)
        known->heads = heads;
    else
        free(heads);
    return known->heads;
}

static uint64_t end_of_function(const struct unit *unit, uint32_t number)
{
    return number + 1 < unit_count(unit, IR_UNIT_FUNCTIONS)
               ? unit_function_address(unit, number + 1)
               : unit_instruction_address(unit, unit_count(unit, IR_UNIT_INSTRUCTION_LOCATIONS));
}

int units_function_at(struct units *units, uint64_t address, struct symbols_function *function)
{
    struct known_unit *known = find(units, address);
    uint32_t instruction = known ? unit_instruction_at(&known->unit, address) : IR_UNIT_NONE;
    if (instruction == IR_UNIT_NONE)
        return 0;
    if (!known->heads && !find_heads(units, known))
        return -1;
    const struct unit *unit = &known->unit;
    uint32_t number = unit_block_of_instruction(unit, instruction)->function;
    const struct ir_unit_function *head = unit_function(unit, known->heads[number]);
    struct symbol_name own = parse(unit_text(unit, unit_function(unit, number)->name));
    const char *symbol = unit_text(unit, head->name);
    *function = (struct symbols_function){
        .start = unit_function_address(unit, number),
        .end = end_of_function(unit, number),
        .part = own.is_openmp && own.is_clone ? SYMBOLS_OPENMP_BODY
                : own.is_cold                 ? SYMBOLS_COLD_PART
                                              : SYMBOLS_WHOLE,
        .address = unit_function_address(unit, known->heads[number]),
        .name = name_of(units, unit, symbol),
        .symbol = string_pool_take(&units->names, strndup(symbol, parse(symbol).length)),
        .file = unit_text_or_null(unit, head->file),
        .line = head->line};
    return function->name && function->symbol ? 1 : -1;
}

/* Of very deep inlining, the outermost line is kept. */
int units_frames_at(struct units *units, uint64_t address,
                    struct symbols_frame frames[SYMBOLS_MAX_FRAMES])
{
    const struct unit *unit = units_find(units, address);
    uint32_t instruction = unit ? unit_instruction_at(unit, address) : IR_UNIT_NONE;
    if (instruction == IR_UNIT_NONE)
        return 0;
    int count = 0;
    for (uint32_t at = UNIT_TABLE(unit, IR_UNIT_INSTRUCTION_LOCATIONS, uint32_t)[instruction];
         at != IR_UNIT_NONE;) {
        const struct ir_unit_location *location =
            UNIT_TABLE(unit, IR_UNIT_LOCATIONS, struct ir_unit_location) + at;
        count += count < SYMBOLS_MAX_FRAMES;
        struct symbols_frame *frame = &frames[count - 1];
        *frame =
            (struct symbols_frame){unit_text_or_null(unit, location->file), location->line, NULL};
        at = location->caller;
        if (at != IR_UNIT_NONE &&
            !(frame->inlined = name_of(units, unit, unit_text(unit, location->function))))
            return -1;
    }
    return count;
}

static bool map_variables(struct units *units)
{
    ARRAY_EACH (global, &units->globals)
        if (global->address + global->bytes > global->address &&
            !range_map_add(&units->variables, global->address, global->address + global->bytes,
                           global - units->globals.items))
            return false;
    return range_map_finish(&units->variables);
}

int units_data_at(struct units *units, uint64_t address, struct symbols_data *data)
{
    struct range piece;
    if (!units->variables.ranges.count && !map_variables(units)) {
        range_map_free(&units->variables);
        return -1;
    }
    if (!range_map_find(&units->variables, address, &piece)) {
        data->start = piece.start > data->start ? piece.start : data->start;
        data->end = piece.end < data->end ? piece.end : data->end;
        return 0;
    }
    const struct unit_global *global = &units->globals.items[piece.value];
    char *name = readable_name(global->symbol, strlen(global->symbol), false);
    *data = (struct symbols_data){piece.start,
                                  piece.end,
                                  global->address,
                                  global->bytes,
                                  string_pool_take(&units->names, name),
                                  true};
    return data->name ? 1 : -1;
}

const struct unit_global *units_global_at(const struct units *units, uint64_t address)
{
    struct range piece;
    return range_map_find(&units->variables, address, &piece) ? &units->globals.items[piece.value]
                                                              : NULL;
}

bool units_have_lines(const struct units *units)
{
    ARRAY_EACH (known, &units->all)
        if (unit_count(&(*known)->unit, IR_UNIT_LOCATIONS))
            return true;
    return false;
}
