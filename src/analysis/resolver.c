#include "analysis/resolver.h"

#include <string.h>

struct resolver {
    struct modules *modules;
    struct scope *scope;
};

struct resolver *resolver_create(struct modules *modules, struct scope *scope)
{
    struct resolver *resolver = malloc(sizeof *resolver);
    if (resolver)
        *resolver = (struct resolver){modules, scope};
    return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
    free(resolver);
}

bool resolver_filters(const struct resolver *resolver)
{
    const struct scope *scope = resolver->scope;
    return scope->include_functions.count || scope->exclude_functions.count ||
           scope->include_modules.count || scope->exclude_modules.count;
}

static int load(struct resolver *resolver, size_t module, struct symbols **symbols,
                struct error *error)
{
    if (module >= modules_count(resolver->modules))
        return error_set(error, "there is no module %zu", module);
    return modules_load(resolver->modules, module, false, symbols, error);
}

/* Code without symbols is one function, named after its module. */
static int describe(struct resolver *resolver, struct place place, struct resolved_code *code,
                    struct error *error)
{
    struct symbols *symbols;
    if (load(resolver, place.module, &symbols, error))
        return -1;
    const char *path = modules_path(resolver->modules, place.module), *slash = strrchr(path, '/');
    struct symbols_function function = {.end = UINT64_MAX, .name = slash ? slash + 1 : path};
    uint64_t address = place.offset;
    if (symbols) {
        symbols_address_of_offset(symbols, place.offset, &address);
        if (symbols_function_at(symbols, address, &function, error))
            return -1;
    }
    *code = (struct resolved_code){
        .function = {place.module, function.address},
        .is_entry = symbols && function.part == SYMBOLS_WHOLE && address == function.start,
        .is_in_scope = scope_has_code(resolver->scope, path, function.name, function.symbol)};
    if (__builtin_add_overflow(place.offset, function.end - address, &code->end))
        code->end = UINT64_MAX;
    return 0;
}

int resolver_code_at(struct resolver *resolver, struct place place, struct resolved_code *code,
                     struct error *error)
{
    modules_lock(resolver->modules);
    int result = describe(resolver, place, code, error);
    modules_unlock(resolver->modules);
    return result;
}

int resolver_with_symbols(struct resolver *resolver, size_t module,
                          int (*use)(void *context, struct symbols *symbols, const char *path),
                          void *context, struct error *error)
{
    struct symbols *symbols;
    modules_lock(resolver->modules);
    int result = load(resolver, module, &symbols, error);
    if (result == 0 && symbols)
        result = use(context, symbols, modules_path(resolver->modules, module));
    modules_unlock(resolver->modules);
    return result;
}
