#include "analysis/scope.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/symbols.h"

bool scope_add(pattern_list *list, const char *text, size_t length)
{
    ARRAY_EACH (known, list)
        if (strlen(known->text) == length && memcmp(known->text, text, length) == 0)
            return true;
    struct pattern pattern = {.text = strndup(text, length)};
    if (pattern.text && array_push(list, pattern))
        return true;
    free(pattern.text);
    return false;
}

static void free_list(pattern_list *list)
{
    ARRAY_EACH (pattern, list)
        free(pattern->text);
    array_free(list);
}

void scope_free(struct scope *scope)
{
    free_list(&scope->include_functions);
    free_list(&scope->exclude_functions);
    free_list(&scope->include_modules);
    free_list(&scope->exclude_modules);
    free_list(&scope->regions);
    free_list(&scope->function_regions);
}

static bool text_matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

/* By its path, its file name, or that without the version: libm.so.6 is also libm.so and libm. */
static bool module_matches(const char *pattern, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(pattern);
    return text_matches(pattern, path) || text_matches(pattern, name) ||
           (strncmp(pattern, name, length) == 0 && strstr(name, ".so") && name[length] == '.');
}

static bool any_module(pattern_list *list, const char *path)
{
    bool found = false;
    ARRAY_EACH (pattern, list)
        if (module_matches(pattern->text, path))
            found = pattern->has_matched = true;
    return found;
}

static bool any_function(pattern_list *list, const char *name, const char *symbol)
{
    bool found = false;
    ARRAY_EACH (pattern, list)
        if (symbols_name_matches(pattern->text, name, symbol))
            found = pattern->has_matched = true;
    return found;
}

bool scope_has_code(struct scope *scope, const char *module_path, const char *name,
                    const char *symbol)
{
    bool is_included = !scope->include_functions.count && !scope->include_modules.count;
    is_included |= any_function(&scope->include_functions, name, symbol);
    is_included |= any_module(&scope->include_modules, module_path);
    bool is_excluded = any_function(&scope->exclude_functions, name, symbol);
    is_excluded |= any_module(&scope->exclude_modules, module_path);
    return is_included && !is_excluded;
}

bool scope_names_region(const struct scope *scope, const char *name)
{
    ARRAY_EACH (pattern, &scope->regions)
        if (text_matches(pattern->text, name))
            return true;
    return false;
}

bool scope_has_region(struct scope *scope, const struct profile *profile, int32_t region)
{
    bool found = !scope->regions.count;
    for (; region != PROFILE_NONE; region = profile->regions.items[region].parent)
        ARRAY_EACH (pattern, &scope->regions)
            if (text_matches(pattern->text, profile->regions.items[region].name))
                found = pattern->has_matched = true;
    return found;
}

static bool note_list(const pattern_list *list, const char *what, profile_strings *notes)
{
    ARRAY_EACH (pattern, list)
        if (!pattern->has_matched &&
            !profile_strings_add(notes, "\"%s\" matches no %s", pattern->text, what))
            return false;
    return true;
}

bool scope_note_unmatched(const struct scope *scope, profile_strings *notes)
{
    return note_list(&scope->include_functions, "function that ran", notes) &&
           note_list(&scope->exclude_functions, "function that ran", notes) &&
           note_list(&scope->include_modules, "module that ran", notes) &&
           note_list(&scope->exclude_modules, "module that ran", notes) &&
           note_list(&scope->function_regions, "function that has a symbol", notes) &&
           note_list(&scope->regions, "region that was entered", notes);
}
