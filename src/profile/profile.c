#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>

bool profile_strings_add_from(profile_strings *strings, const char *format, va_list arguments)
{
    char *string;
    if (vasprintf(&string, format, arguments) < 0)
        return false;
    if (array_push(strings, string))
        return true;
    free(string);
    return false;
}

bool profile_strings_add(profile_strings *strings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool is_added = profile_strings_add_from(strings, format, arguments);
    va_end(arguments);
    return is_added;
}

void profile_strings_free(profile_strings *strings)
{
    ARRAY_EACH (string, strings)
        free(*string);
    array_free(strings);
}

void profile_run_free(struct profile_run *run)
{
    free(run->sonde_version);
    profile_strings_free(&run->command);
    profile_strings_free(&run->options);
    profile_strings_free(&run->notes);
    free(run->directory);
    free(run->host_name);
    free(run->cpu_model);
    ARRAY_EACH (cache, &run->caches)
        free(cache->kind);
    array_free(&run->caches);
}

static void free_code(struct profile *profile)
{
    ARRAY_EACH (module, &profile->modules) {
        free(module->path);
        free(module->build_id);
    }
    ARRAY_EACH (file, &profile->files)
        free(file->path);
    ARRAY_EACH (function, &profile->functions) {
        free(function->name);
        free(function->symbol);
    }
    ARRAY_EACH (location, &profile->locations)
        free(location->inlined);
    ARRAY_EACH (block, &profile->blocks) {
        free(block->bytes);
        free(block->locations);
    }
    array_free(&profile->modules);
    array_free(&profile->files);
    array_free(&profile->functions);
    array_free(&profile->locations);
    array_free(&profile->blocks);
    array_free(&profile->instructions);
}

static void free_units(struct profile *profile)
{
    ARRAY_EACH (unit, &profile->units) {
        free(unit->source);
        free(unit->target);
        free(unit->llvm_version);
        free(unit->options);
    }
    ARRAY_EACH (alias, &profile->aliases)
        free(alias->symbol);
    array_free(&profile->units);
    array_free(&profile->aliases);
}

void profile_free(struct profile *profile)
{
    ARRAY_EACH (run, &profile->runs)
        profile_run_free(run);
    ARRAY_EACH (process, &profile->processes)
        free(process->program);
    ARRAY_EACH (region, &profile->regions)
        free(region->name);
    ARRAY_EACH (analysis, &profile->analyses)
        free(analysis->name);
    array_free(&profile->analyses);
    array_free(&profile->runs);
    array_free(&profile->processes);
    array_free(&profile->threads);
    array_free(&profile->regions);
    array_free(&profile->region_entries);
    free_code(profile);
    free_units(profile);
}
