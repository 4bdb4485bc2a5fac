#include "supervise/hook_lists.h"

#include "stream/allocators.h"

static const struct {
    const char *symbol;
    enum hook_action action;
} routines[] = {{"memset", HOOK_MEMSET}, {"memcpy", HOOK_MEMCPY}, {"memmove", HOOK_MEMCPY}};

struct search {
    hook_list *hooks;
    struct symbols *symbols;
    enum hook_action action;
    uint16_t pattern;
};

static int add_hook(void *context, const struct symbols_definition *definition)
{
    const struct search *search = context;
    struct hook hook = {.size = definition->size,
                        .pattern = search->pattern,
                        .action = search->action,
                        .is_resolver = definition->is_resolver};
    if (!symbols_offset_of_address(search->symbols, definition->address, &hook.offset))
        return 0;
    return array_push(search->hooks, hook) ? 0 : -1;
}

int hook_list_find(hook_list *hooks, struct modules *modules, size_t module,
                   pattern_list *function_regions, bool watches_allocators, struct error *error)
{
    struct search search = {.hooks = hooks, .symbols = modules_symbols(modules, module)};
    for (size_t i = 0; i < LENGTH_OF(routines); i++) {
        search.action = routines[i].action;
        if (symbols_find_symbol(search.symbols, routines[i].symbol, add_hook, &search))
            return error_no_memory(error);
    }
    search.action = HOOK_ALLOCATOR;
    for (search.pattern = 0; watches_allocators && search.pattern < allocator_count;
         search.pattern++)
        if (symbols_find_symbol(search.symbols, allocators[search.pattern].symbol, add_hook,
                                &search))
            return error_no_memory(error);
    if (function_regions->count && symbols_load(search.symbols, error))
        return -1;
    search.action = HOOK_REGION;
    ARRAY_EACH (pattern, function_regions) {
        size_t before = hooks->count;
        search.pattern = pattern - function_regions->items;
        if (symbols_find_function(search.symbols, pattern->text, add_hook, &search))
            return error_no_memory(error);
        pattern->has_matched |= hooks->count > before;
        if (hooks->count > REPLY_MAX_HOOKS)
            return error_set(error, "\"%s\" makes more than %d functions of %s regions",
                             pattern->text, REPLY_MAX_HOOKS, modules_path(modules, module));
    }
    return 0;
}
