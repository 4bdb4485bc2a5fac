#include "profile/unify.h"

#include <string.h>

/* Running out of memory is noted in the unifier, and ends the work after the present row. */
static void *checked(struct unifier *unifier, void *allocated)
{
    unifier->is_out_of_memory |= !allocated;
    return allocated;
}

static char *copy_text(struct unifier *unifier, const char *text_or_null)
{
    return text_or_null ? checked(unifier, strdup(text_or_null)) : NULL;
}

static void key_bytes(struct unifier *unifier, const void *bytes, size_t size)
{
    char *room = checked(unifier, array_extend(&unifier->key, size));
    if (room)
        memcpy(room, bytes, size);
}

static void key_number(struct unifier *unifier, int64_t number)
{
    key_bytes(unifier, &number, sizeof number);
}

static void key_text(struct unifier *unifier, const char *text_or_null)
{
    key_number(unifier, text_or_null != NULL);
    if (text_or_null)
        key_bytes(unifier, text_or_null, strlen(text_or_null) + 1);
}

/* Gives the input's next row the number of the key just built. Returns that number, or -1. */
static int32_t number_key(struct unifier *unifier, struct unified_table *table)
{
    int32_t number = intern_add(&table->keys, unifier->key.items, unifier->key.count);
    unifier->key.count = 0;
    if (number < 0 || !array_push(&table->of_input, number))
        unifier->is_out_of_memory = true;
    return unifier->is_out_of_memory ? -1 : number;
}

/* The merged row for the key just built: zeroed if the key is new, NULL if memory ran out. */
#define MERGED_ROW(unifier, table)                                                                 \
    ({                                                                                             \
        int32_t number = number_key(unifier, &(unifier)->table);                                   \
        if ((size_t)number == (unifier)->merged->table.count)                                      \
            checked(unifier, array_extend(&(unifier)->merged->table, 1));                          \
        (unifier)->is_out_of_memory ? NULL : &(unifier)->merged->table.items[number];              \
    })

static void unify_region(struct unifier *unifier, struct profile_region region)
{
    region.parent = unified_index(&unifier->regions, region.parent);
    key_number(unifier, region.parent);
    key_text(unifier, region.name);
    struct profile_region *merged = MERGED_ROW(unifier, regions);
    if (merged && !merged->name)
        *merged = (struct profile_region){region.parent, copy_text(unifier, region.name)};
}

static void unify_module(struct unifier *unifier, struct profile_module module)
{
    key_text(unifier, module.build_id);
    key_text(unifier, module.build_id ? NULL : module.path);
    struct profile_module *merged = MERGED_ROW(unifier, modules);
    if (!merged)
        return;
    if (!merged->path) {
        merged->path = copy_text(unifier, module.path);
        merged->build_id = copy_text(unifier, module.build_id);
    }
    merged->has_names |= module.has_names;
    merged->has_lines |= module.has_lines;
}

static void unify_file(struct unifier *unifier, struct profile_file file)
{
    key_text(unifier, file.path);
    struct profile_file *merged = MERGED_ROW(unifier, files);
    if (!merged)
        return;
    if (!merged->path)
        *merged = (struct profile_file){copy_text(unifier, file.path), -1, -1};
    /* The oldest state is kept, so that an edit between two runs shows as an edit. */
    if (file.bytes >= 0 && (merged->bytes < 0 || file.modified < merged->modified)) {
        merged->bytes = file.bytes;
        merged->modified = file.modified;
    }
}

static void unify_function(struct unifier *unifier, struct profile_function function)
{
    function.module = unified_index(&unifier->modules, function.module);
    function.file = unified_index(&unifier->files, function.file);
    key_number(unifier, function.module);
    key_number(unifier, (int64_t)function.address);
    /* Without a symbol, the name is made from the module's path, which may differ. */
    key_text(unifier, function.symbol);
    key_text(unifier,
             unifier->merged->modules.items[function.module].build_id ? NULL : function.name);
    struct profile_function *merged = MERGED_ROW(unifier, functions);
    if (!merged)
        return;
    if (!merged->name) {
        *merged = function;
        merged->name = copy_text(unifier, function.name);
        merged->symbol = copy_text(unifier, function.symbol);
    } else if (merged->file == PROFILE_NONE) {
        merged->file = function.file;
        merged->line = function.line;
    }
}

static void unify_location(struct unifier *unifier, struct profile_location location)
{
    location.file = unified_index(&unifier->files, location.file);
    location.caller = unified_index(&unifier->locations, location.caller);
    key_number(unifier, location.file);
    key_number(unifier, location.line);
    key_number(unifier, location.caller);
    key_text(unifier, location.inlined);
    struct profile_location *merged = MERGED_ROW(unifier, locations);
    if (!merged)
        return;
    location.inlined = merged->inlined ? merged->inlined : copy_text(unifier, location.inlined);
    *merged = location;
}

static void copy_code(struct unifier *unifier, struct profile_block *merged,
                      const struct profile_block *block)
{
    *merged = *block;
    merged->bytes = checked(unifier, malloc(block->size));
    merged->locations = checked(unifier, calloc(block->instruction_count, sizeof(int32_t)));
    if (merged->bytes)
        memcpy(merged->bytes, block->bytes, block->size);
    checked(unifier, array_extend(&unifier->block_detail, 1));
}

/* Hosts may differ in the debug files they have; the best informed input describes the code. */
static bool knows_more(const struct profile_module *module, uint8_t *best_detail)
{
    uint8_t detail = 1 + module->has_names + 2 * module->has_lines;
    if (detail <= *best_detail)
        return false;
    *best_detail = detail;
    return true;
}

static void describe_block(struct unifier *unifier, struct profile_block *merged,
                           const struct profile_block *block, const struct profile_module *module)
{
    if (!knows_more(module, &unifier->block_detail.items[merged - unifier->merged->blocks.items]))
        return;
    merged->function = unified_index(&unifier->functions, block->function);
    for (uint32_t at = 0; at < block->instruction_count; at++)
        merged->locations[at] = unified_index(&unifier->locations, block->locations[at]);
}

static void unify_block(struct unifier *unifier, const struct profile *input,
                        const struct profile_block *block)
{
    int32_t module_index = input->functions.items[block->function].module;
    const struct profile_module *module = &input->modules.items[module_index];
    key_number(unifier, unified_index(&unifier->modules, module_index));
    /* One path may have held different builds, with the same code in different functions. */
    if (!module->build_id)
        key_number(unifier, unified_index(&unifier->functions, block->function));
    key_number(unifier, (int64_t)block->address);
    key_number(unifier, block->instruction_count);
    key_bytes(unifier, block->bytes, block->size);
    struct profile_block *merged = MERGED_ROW(unifier, blocks);
    if (merged && !merged->bytes)
        copy_code(unifier, merged, block);
    if (merged && !unifier->is_out_of_memory)
        describe_block(unifier, merged, block, module);
}

static void unify_instruction(struct unifier *unifier, const struct profile *input,
                              struct profile_instruction instruction)
{
    int32_t module_index = input->functions.items[instruction.function].module;
    const struct profile_module *module = &input->modules.items[module_index];
    instruction.function = unified_index(&unifier->functions, instruction.function);
    instruction.location = unified_index(&unifier->locations, instruction.location);
    key_number(unifier, unified_index(&unifier->modules, module_index));
    key_number(unifier, (int64_t)instruction.address);
    if (!module->build_id) {
        key_number(unifier, instruction.function);
        key_number(unifier, instruction.location);
    }
    struct profile_instruction *merged = MERGED_ROW(unifier, instructions);
    if (!merged)
        return;
    size_t row = merged - unifier->merged->instructions.items;
    if ((row < unifier->instruction_detail.count ||
         checked(unifier, array_extend(&unifier->instruction_detail, 1))) &&
        knows_more(module, &unifier->instruction_detail.items[row]))
        *merged = instruction;
}

static void unify_unit(struct unifier *unifier, struct profile_unit unit)
{
    unit.module = unified_index(&unifier->modules, unit.module);
    key_number(unifier, unit.module);
    key_text(unifier, unit.source);
    key_text(unifier, unit.target);
    key_text(unifier, unit.llvm_version);
    key_text(unifier, unit.options);
    struct profile_unit *merged = MERGED_ROW(unifier, units);
    if (merged && !merged->source)
        *merged = (struct profile_unit){
            unit.module, copy_text(unifier, unit.source), copy_text(unifier, unit.target),
            copy_text(unifier, unit.llvm_version), copy_text(unifier, unit.options)};
}

static void unify_alias(struct unifier *unifier, struct profile_alias alias)
{
    alias.function = unified_index(&unifier->functions, alias.function);
    key_number(unifier, alias.function);
    key_text(unifier, alias.symbol);
    struct profile_alias *merged = MERGED_ROW(unifier, aliases);
    if (merged && !merged->symbol)
        *merged = (struct profile_alias){alias.function, copy_text(unifier, alias.symbol)};
}

int unifier_add(struct unifier *unifier, const struct profile *input, struct error *error)
{
    unifier->regions.of_input.count = unifier->modules.of_input.count = 0;
    unifier->files.of_input.count = unifier->functions.of_input.count = 0;
    unifier->locations.of_input.count = unifier->blocks.of_input.count = 0;
    unifier->instructions.of_input.count = 0;
    unifier->units.of_input.count = unifier->aliases.of_input.count = 0;
    for (size_t at = 0; at < input->regions.count && !unifier->is_out_of_memory; at++)
        unify_region(unifier, input->regions.items[at]);
    for (size_t at = 0; at < input->modules.count && !unifier->is_out_of_memory; at++)
        unify_module(unifier, input->modules.items[at]);
    for (size_t at = 0; at < input->files.count && !unifier->is_out_of_memory; at++)
        unify_file(unifier, input->files.items[at]);
    for (size_t at = 0; at < input->functions.count && !unifier->is_out_of_memory; at++)
        unify_function(unifier, input->functions.items[at]);
    for (size_t at = 0; at < input->locations.count && !unifier->is_out_of_memory; at++)
        unify_location(unifier, input->locations.items[at]);
    for (size_t at = 0; at < input->blocks.count && !unifier->is_out_of_memory; at++)
        unify_block(unifier, input, &input->blocks.items[at]);
    for (size_t at = 0; at < input->instructions.count && !unifier->is_out_of_memory; at++)
        unify_instruction(unifier, input, input->instructions.items[at]);
    for (size_t at = 0; at < input->units.count && !unifier->is_out_of_memory; at++)
        unify_unit(unifier, input->units.items[at]);
    for (size_t at = 0; at < input->aliases.count && !unifier->is_out_of_memory; at++)
        unify_alias(unifier, input->aliases.items[at]);
    return unifier->is_out_of_memory ? error_no_memory(error) : 0;
}

void unifier_free(struct unifier *unifier)
{
    struct unified_table *tables[] = {
        &unifier->regions,      &unifier->modules,   &unifier->files,
        &unifier->functions,    &unifier->locations, &unifier->blocks,
        &unifier->instructions, &unifier->units,     &unifier->aliases};
    for (size_t at = 0; at < LENGTH_OF(tables); at++) {
        intern_free(&tables[at]->keys);
        array_free(&tables[at]->of_input);
    }
    array_free(&unifier->block_detail);
    array_free(&unifier->instruction_detail);
    array_free(&unifier->key);
}
