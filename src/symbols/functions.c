/* Every routine has a head: the routine that stands for its whole function. Heads are found on
 * demand, so that only the compile units of code that ran are read.
 *
 * Symbols that are equal but for their suffixes form a family. A clone's head is its closest kin
 * there: the original in its own source file, else a global original, else the first clone beside
 * it, as the original is often gone. Symbols cannot always tell namesakes apart (a static f and a
 * global f; any two after LTO), so kin is refused if DWARF defines the two in different places.
 *
 * An OpenMP body whose symbol names no function is first traced to the code that refers to it. If
 * that code was inlined, the body joins the family of the inlined function. */
#include "symbols/functions.h"

#include <string.h>

#include "symbols/readable_name.h"
#include "symbols/references.h"

enum { NONE = -1, DEEPEST_SEARCH = 32 };

/* Of a symbol. */
struct membership {
    int32_t family, next, routine;
    bool may_be_variant; /* of a constructor or destructor */
};

/* Of a routine. */
struct record {
    int32_t head;
    bool has_source;
    struct source_function source;
    const char *name, *symbol;  /* of a head, once described */
    const char *adopted_symbol; /* of the function that an unclaimed body stands in for */
};

struct functions {
    const struct code_map *map;
    struct debug_info *debug;
    struct string_pool *strings;
    bool out_of_memory;

    struct record *records;
    struct membership *members;
    struct intern family_names;
    ARRAY(int32_t) first_members;

    bool has_references;
    references references;
    ARRAY(uint32_t) stand_ins; /* the routines with an adopted symbol */
};

enum kinship { ORIGINAL_BESIDE, GLOBAL_ORIGINAL, RENAMED_ORIGINAL, FELLOW_CLONE, STRANGER };

/* The number of the symbol's family, which is founded if need be; NONE if memory runs out. */
static int32_t family_of(struct functions *functions, const char *symbol, size_t length,
                         bool *may_be_variant)
{
    char *unified = NULL;
    if (strncmp(symbol, "_Z", 2) == 0) {
        if (!(unified = strndup(symbol, length)))
            return NONE;
        *may_be_variant = symbol_unify_variants(unified, length);
    }
    int32_t family = intern_add(&functions->family_names, unified ? unified : symbol, length);
    free(unified);
    if (family == (int32_t)functions->first_members.count &&
        !array_push(&functions->first_members, NONE))
        return NONE;
    return family;
}

/* Goes backwards, to leave each family in the order of its addresses. */
static bool form_families(struct functions *functions)
{
    const struct code_map *map = functions->map;
    for (size_t r = map->routines.count; r-- > 0;) {
        const struct routine *routine = &map->routines.items[r];
        functions->records[r].head = NONE;
        for (uint32_t i = routine->first_symbol + routine->symbol_count;
             i-- > routine->first_symbol;) {
            const struct code_symbol *symbol = &map->symbols.items[i];
            struct membership *member = &functions->members[i];
            member->routine = (int32_t)r;
            member->family =
                family_of(functions, symbol->text, symbol->name.length, &member->may_be_variant);
            if (member->family == NONE)
                return false;
            if (routine->is_resolver || symbol->is_stub)
                continue;
            member->next = functions->first_members.items[member->family];
            functions->first_members.items[member->family] = (int32_t)i;
        }
    }
    return true;
}

static const struct source_function *source_of(struct functions *functions, uint32_t routine)
{
    struct record *record = &functions->records[routine];
    if (!record->has_source && !code_map_symbol(functions->map, routine)->is_stub)
        record->source =
            debug_info_function_at(functions->debug, functions->map->routines.items[routine].start);
    record->has_source = true;
    return &record->source;
}

static bool are_defined_apart(const struct source_function *a, const struct source_function *b)
{
    return a->name && b->name && a->file && b->file &&
           (a->line != b->line || strcmp(basename(a->file), basename(b->file)) != 0);
}

static bool read_alike(struct functions *functions, const struct code_symbol *a,
                       const struct code_symbol *b)
{
    if (memcmp(a->text, b->text, a->name.length) == 0)
        return true;
    char *first = readable_name(a->text, a->name.length, false);
    char *second = readable_name(b->text, b->name.length, false);
    functions->out_of_memory |= !first || !second;
    bool alike = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return alike;
}

/* `strip --strip-debug` removes the names of source files, but no file has one symbol twice. */
static bool are_fellows(const struct code_symbol *clone, const struct code_symbol *other)
{
    if (clone == other || symbol_is_program_wide(clone->text, clone->name.length))
        return true;
    return clone->source == other->source && strcmp(clone->text, other->text) != 0;
}

static enum kinship kinship(const struct code_symbol *symbol, const struct code_symbol *other)
{
    bool same_serial = symbol->name.serial == other->name.serial;
    bool beside = symbol->source == other->source;
    if (!symbol->name.is_clone)
        return !other->name.is_clone && same_serial && beside ? ORIGINAL_BESIDE : STRANGER;
    if (other->name.is_clone)
        return same_serial && are_fellows(symbol, other) ? FELLOW_CLONE : STRANGER;
    if (!beside && other->source != WHOLE_PROGRAM)
        return STRANGER;
    if (same_serial)
        return beside ? ORIGINAL_BESIDE : GLOBAL_ORIGINAL;
    return symbol->name.serial == 0 ? RENAMED_ORIGINAL : STRANGER;
}

/* Lower is closer, and UINT64_MAX is no kin. Of originals that are otherwise equal, the nearest in
 * the symbol table is likeliest to share the clone's source file. Of clones, a whole copy makes a
 * better head than a part. */
static uint64_t distance(const struct code_symbol *symbol, const struct code_symbol *other)
{
    enum kinship kin = kinship(symbol, other);
    if (kin == STRANGER)
        return UINT64_MAX;
    uint64_t detail = other->name.is_cold * 2 + other->name.is_openmp;
    if (symbol->name.is_clone && !other->name.is_clone)
        detail = llabs((long long)symbol->index - other->index);
    return (uint64_t)kin << 32 | detail;
}

static bool is_refuted(struct functions *functions, uint32_t routine, int32_t member)
{
    const struct code_symbol *symbol = code_map_symbol(functions->map, routine);
    const struct code_symbol *other = &functions->map->symbols.items[member];
    uint32_t other_routine = functions->members[member].routine;
    if (!read_alike(functions, symbol, other))
        return true;
    /* A body is defined at its pragma. A mangled name leaves no doubt. */
    if (other_routine == routine || symbol->name.is_openmp || other->name.is_openmp ||
        symbol_is_program_wide(symbol->text, symbol->name.length))
        return false;
    return are_defined_apart(source_of(functions, routine), source_of(functions, other_routine));
}

/* The routine of the family that is closest to `symbol`, which stands for `routine`; or NONE. */
static int32_t closest_kin(struct functions *functions, uint32_t routine,
                           const struct code_symbol *symbol, int32_t family)
{
    int32_t closest = NONE;
    uint64_t least = UINT64_MAX;
    for (int32_t i = functions->first_members.items[family]; i != NONE;
         i = functions->members[i].next) {
        uint64_t found = distance(symbol, &functions->map->symbols.items[i]);
        if (found < least && (symbol != code_map_symbol(functions->map, routine) ||
                              !is_refuted(functions, routine, i))) {
            least = found;
            closest = functions->members[i].routine;
        }
    }
    return closest;
}

/* Makes a body the head of a function that exists only inlined, unless another already is. */
static int32_t stand_in(struct functions *functions, uint32_t body, const char *symbol,
                        const struct source_function *author)
{
    ARRAY_EACH (other, &functions->stand_ins) {
        const struct record *record = &functions->records[*other];
        if (strcmp(record->adopted_symbol, symbol) == 0 && record->source.file == author->file)
            return (int32_t)*other;
    }
    struct record *record = &functions->records[body];
    record->adopted_symbol = symbol;
    record->source = *author;
    record->has_source = true;
    functions->out_of_memory |= !array_push(&functions->stand_ins, body);
    return (int32_t)body;
}

static int32_t adopt(struct functions *functions, uint32_t body,
                     const struct source_function *author)
{
    struct code_symbol symbol = *code_map_symbol(functions->map, body);
    bool ignored;
    symbol.text = author->linkage_name ? author->linkage_name : author->name;
    symbol.name = (struct symbol_name){.length = strlen(symbol.text), .is_clone = true};
    int32_t family = family_of(functions, symbol.text, symbol.name.length, &ignored);
    functions->out_of_memory |= family == NONE;
    int32_t kin = family == NONE ? NONE : closest_kin(functions, body, &symbol, family);
    if (kin != NONE && !are_defined_apart(author, source_of(functions, kin)))
        return kin;
    return stand_in(functions, body, symbol.text, author);
}

/* Of several referrers, the others have most likely inlined the smallest. */
static const struct reference *best_reference(struct functions *functions, uint32_t body)
{
    if (!functions->has_references)
        functions->out_of_memory |= !references_find(functions->map, &functions->references);
    functions->has_references = true;
    size_t count;
    const struct reference *all = references_to(&functions->references, body, &count), *best = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct routine *referrer = &functions->map->routines.items[all[i].referrer];
        if (referrer->end - referrer->start < least) {
            least = referrer->end - referrer->start;
            best = &all[i];
        }
    }
    return best;
}

static int32_t parent_of_unclaimed(struct functions *functions, uint32_t body)
{
    const struct reference *reference = best_reference(functions, body);
    if (!reference)
        return NONE;
    struct source_function author = debug_info_author_of(functions->debug, reference->place);
    const struct source_function *host = source_of(functions, reference->referrer);
    bool was_inlined = author.name && host->name &&
                       (strcmp(author.name, host->name) != 0 || are_defined_apart(&author, host));
    return was_inlined ? adopt(functions, body, &author) : (int32_t)reference->referrer;
}

static int32_t parent_of(struct functions *functions, uint32_t routine)
{
    const struct code_symbol *symbol = code_map_symbol(functions->map, routine);
    const struct membership *member = &functions->members[symbol - functions->map->symbols.items];
    if (symbol->is_stub || functions->map->routines.items[routine].is_resolver)
        return NONE;
    if (symbol->name.is_unclaimed)
        return parent_of_unclaimed(functions, routine);
    if (!symbol->name.is_clone && !member->may_be_variant)
        return NONE;
    return closest_kin(functions, routine, symbol, member->family);
}

static uint32_t head_of(struct functions *functions, uint32_t routine, int depth)
{
    struct record *record = &functions->records[routine];
    if (record->head == NONE) {
        record->head = (int32_t)routine; /* for now, which also ends any cycle */
        int32_t parent = depth < DEEPEST_SEARCH ? parent_of(functions, routine) : NONE;
        if (parent != NONE)
            record->head = (int32_t)head_of(functions, parent, depth + 1);
    }
    return record->head;
}

/* From malloc. Looks at DWARF only for a name that Fortran may have changed. */
static char *name_of(struct functions *functions, uint32_t routine, const char *symbol,
                     size_t length)
{
    const struct code_map *map = functions->map;
    bool is_program = (length == 6 && memcmp(symbol, "MAIN__", 6) == 0) ||
                      (length == 7 && memcmp(symbol, "_QQmain", 7) == 0);
    if (!is_program && (length == 0 || symbol[length - 1] != '_'))
        return readable_name(symbol, length, false);
    const struct source_function *source = source_of(functions, routine);
    /* The source's own name is right even if it does end in an underscore. */
    if (source->language == LANGUAGE_FORTRAN && source->name && !is_mangled(symbol) &&
        !symbol_name_parse(source->name).is_openmp)
        return strdup(source->name);
    bool is_fortran = source->language == LANGUAGE_UNKNOWN
                          ? map->has_fortran_sources && !map->has_other_sources
                          : source->language == LANGUAGE_FORTRAN;
    return readable_name(symbol, length, is_fortran && !code_map_symbol(map, routine)->is_stub);
}

static void describe_head(struct functions *functions, uint32_t head)
{
    struct record *record = &functions->records[head];
    const struct routine *routine = &functions->map->routines.items[head];
    const struct code_symbol *symbol = code_map_symbol(functions->map, head);
    const char *text = record->adopted_symbol ? record->adopted_symbol : symbol->text;
    size_t length = record->adopted_symbol ? strlen(text) : symbol->name.length;
    const char *stub_mark = symbol->is_stub ? "@plt" : "";
    record->symbol = string_pool_format(functions->strings, "%.*s%s", (int)length, text, stub_mark);
    source_of(functions, head);
    if (record->symbol && symbol->name.is_openmp && !symbol->name.is_unclaimed) {
        struct source_function parent =
            debug_info_abstract_function(functions->debug, routine->start, record->symbol);
        if (parent.file)
            record->source = parent;
    }
    char *name = name_of(functions, head, text, length);
    if (name && record->symbol)
        record->name = string_pool_format(functions->strings, "%s%s", name,
                                          routine->is_resolver ? " (resolver)" : stub_mark);
    free(name);
}

static enum symbols_part part_of(const struct code_symbol *symbol)
{
    return symbol->name.is_cold     ? SYMBOLS_COLD_PART
           : symbol->name.is_openmp ? SYMBOLS_OPENMP_BODY
                                    : SYMBOLS_WHOLE;
}

bool functions_describe(struct functions *functions, uint32_t routine,
                        struct symbols_function *function)
{
    uint32_t head = head_of(functions, routine, 0);
    const struct record *record = &functions->records[head];
    if (!record->name)
        describe_head(functions, head);
    function->part = part_of(code_map_symbol(functions->map, routine));
    function->is_split_body = code_map_symbol(functions->map, routine)->name.is_split;
    function->address = functions->map->routines.items[head].start;
    function->name = record->name;
    function->symbol = record->symbol;
    function->file = record->source.file;
    function->line = record->source.line;
    return record->name && !functions->out_of_memory;
}

static bool alias_matches(struct functions *functions, uint32_t routine,
                          const struct code_symbol *alias, const char *pattern)
{
    char *symbol = strndup(alias->text, alias->name.length);
    char *name = name_of(functions, routine, alias->text, alias->name.length);
    functions->out_of_memory |= !symbol || !name;
    bool found = symbol && name && symbols_name_matches(pattern, name, symbol);
    free(symbol);
    free(name);
    return found;
}

static bool routine_matches(struct functions *functions, uint32_t routine, const char *pattern)
{
    const struct code_symbol *aliases = code_map_symbol(functions->map, routine);
    struct symbols_function function;
    if (aliases->is_stub)
        return strchr(pattern, '@') && functions_describe(functions, routine, &function) &&
               symbols_name_matches(pattern, function.name, function.symbol);
    for (uint32_t i = 0; i < functions->map->routines.items[routine].symbol_count; i++)
        if (alias_matches(functions, routine, &aliases[i], pattern))
            return true;
    return false;
}

/* Marks a routine and its clones, which may be named after any of its aliases. */
static void choose_function(struct functions *functions, uint32_t routine, bool chosen[])
{
    const struct routine *chosen_routine = &functions->map->routines.items[routine];
    chosen[routine] = true;
    for (uint32_t i = 0; i < chosen_routine->symbol_count; i++) {
        int32_t family = functions->members[chosen_routine->first_symbol + i].family;
        for (int32_t member = functions->first_members.items[family]; member != NONE;
             member = functions->members[member].next) {
            uint32_t other = functions->members[member].routine;
            if (!chosen[other] && head_of(functions, other, 0) == head_of(functions, routine, 0))
                chosen[other] = true;
        }
    }
}

int functions_find(struct functions *functions, const char *pattern, symbols_visitor *visit,
                   void *context)
{
    const struct code_map *map = functions->map;
    bool *chosen = calloc(map->routines.count + 1, sizeof *chosen);
    if (!chosen)
        return -1;
    for (size_t i = 0; i < map->routines.count; i++)
        if (!chosen[i] && routine_matches(functions, i, pattern))
            choose_function(functions, i, chosen);
    int result = functions->out_of_memory ? -1 : 0;
    for (size_t i = 0; result == 0 && i < map->routines.count; i++) {
        const struct routine *routine = &map->routines.items[i];
        if (chosen[i] && part_of(code_map_symbol(map, i)) == SYMBOLS_WHOLE)
            result = visit(context, &(struct symbols_definition){routine->start,
                                                                 routine->end - routine->start,
                                                                 routine->is_resolver});
    }
    free(chosen);
    return result;
}

struct functions *functions_new(const struct code_map *map, struct debug_info *debug,
                                struct string_pool *strings)
{
    struct functions *functions = malloc(sizeof *functions);
    if (!functions)
        return NULL;
    *functions = (struct functions){
        .map = map,
        .debug = debug,
        .strings = strings,
        .records = calloc(map->routines.count + 1, sizeof *functions->records),
        .members = calloc(map->symbols.count + 1, sizeof *functions->members),
    };
    if (functions->records && functions->members && form_families(functions))
        return functions;
    functions_free(functions);
    return NULL;
}

void functions_free(struct functions *functions)
{
    if (!functions)
        return;
    free(functions->records);
    free(functions->members);
    intern_free(&functions->family_names);
    array_free(&functions->first_members);
    array_free(&functions->references);
    array_free(&functions->stand_ins);
    free(functions);
}
