#include "tally/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/symbols.h"

bool filter_is_empty(const struct filter *filter)
{
    return !(filter->regions.count || filter->functions.count || filter->modules.count ||
             filter->threads.count || filter->processes.count || filter->ranks.count);
}

void filter_free(struct filter *filter)
{
    array_free(&filter->regions);
    array_free(&filter->functions);
    array_free(&filter->modules);
    array_free(&filter->threads);
    array_free(&filter->processes);
    array_free(&filter->ranks);
}

/* A name such as "[vdso]" or "operator[]" must match itself, although it looks like a wildcard. */
static bool text_matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

static bool region_matches(const struct profile *profile, const char *pattern, size_t slot)
{
    return slot > 0 && text_matches(pattern, profile->regions.items[slot - 1].name);
}

static bool function_matches(const struct profile *profile, const char *pattern, size_t index)
{
    const struct profile_function *function = &profile->functions.items[index];
    return strcmp(pattern, function->name) == 0 ||
           symbols_name_matches(pattern, function->name, function->symbol);
}

static bool module_matches(const struct profile *profile, const char *pattern, size_t function)
{
    const char *path = profile->modules.items[profile->functions.items[function].module].path;
    return text_matches(pattern, path) || text_matches(pattern, basename(path));
}

static int32_t thread_itself(const struct profile *profile, int32_t thread)
{
    (void)profile;
    return thread;
}

static int32_t process_of_thread(const struct profile *profile, int32_t thread)
{
    return profile->threads.items[thread].process;
}

typedef bool matcher(const struct profile *profile, const char *pattern, size_t index);

/* Clears each of `count` flags that no pattern matches. */
static int narrow_by_name(const struct profile *profile, const filter_patterns *patterns,
                          matcher *matches, const char *noun, bool *selected, size_t count,
                          struct error *error)
{
    ARRAY_EACH (pattern, patterns) {
        size_t index = 0;
        while (index < count && !matches(profile, *pattern, index))
            index++;
        if (index == count)
            return error_set(error, "no %s in the profile matches '%s'", noun, *pattern);
    }
    for (size_t index = 0; patterns->count && index < count; index++) {
        bool matched = false;
        ARRAY_EACH (pattern, patterns)
            matched = matched || matches(profile, *pattern, index);
        selected[index] &= matched;
    }
    return 0;
}

static bool in_range(const struct filter_range *range, int32_t number)
{
    return number >= range->first && number <= range->last;
}

static int no_such_number(const char *noun, const struct filter_range *range, struct error *error)
{
    if (range->first == range->last)
        return error_set(error, "the profile has no %s %d", noun, range->first);
    return error_set(error, "the profile has no %s from %d to %d", noun, range->first, range->last);
}

static int narrow_threads(const struct profile *profile, const filter_ranges *ranges,
                          int32_t (*number_of)(const struct profile *, int32_t), const char *noun,
                          bool *selected, struct error *error)
{
    size_t count = profile->threads.count;
    ARRAY_EACH (range, ranges) {
        size_t thread = 0;
        while (thread < count && !in_range(range, number_of(profile, thread)))
            thread++;
        if (thread == count)
            return no_such_number(noun, range, error);
    }
    for (size_t thread = 0; ranges->count && thread < count; thread++) {
        bool matched = false;
        ARRAY_EACH (range, ranges)
            matched = matched || in_range(range, number_of(profile, thread));
        selected[thread] &= matched;
    }
    return 0;
}

static bool *all_true(size_t count)
{
    bool *flags = malloc(count + 1);
    return flags ? memset(flags, true, count + 1) : NULL;
}

static void narrow_processes(const struct profile *profile, const struct filter *filter,
                             struct selection *selection)
{
    if (!filter->threads.count && !filter->processes.count && !filter->ranks.count)
        return;
    memset(selection->processes, false, profile->processes.count);
    for (size_t i = 0; i < profile->threads.count; i++)
        selection->processes[profile->threads.items[i].process] |= selection->threads[i];
}

int selection_make(const struct profile *profile, const struct filter *filter,
                   struct selection *selection, struct error *error)
{
    bool *threads = selection->threads = all_true(profile->threads.count);
    bool *functions = selection->functions = all_true(profile->functions.count);
    bool *regions = selection->regions = all_true(profile->regions.count);
    selection->processes = all_true(profile->processes.count);
    if (!threads || !functions || !regions || !selection->processes)
        return error_no_memory(error);
    if (narrow_by_name(profile, &filter->regions, region_matches, "region", regions,
                       profile->regions.count + 1, error) ||
        narrow_by_name(profile, &filter->functions, function_matches, "function", functions,
                       profile->functions.count, error) ||
        narrow_by_name(profile, &filter->modules, module_matches, "module", functions,
                       profile->functions.count, error) ||
        narrow_threads(profile, &filter->threads, thread_itself, "thread number", threads, error) ||
        narrow_threads(profile, &filter->processes, process_of_thread, "process number", threads,
                       error) ||
        narrow_threads(profile, &filter->ranks, rank_of_thread, "rank", threads, error))
        return -1;
    narrow_processes(profile, filter, selection);
    /* A region takes in those nested in it. */
    for (size_t i = 0; i < profile->regions.count; i++)
        regions[i + 1] |= regions[profile->regions.items[i].parent + 1];
    return 0;
}

void selection_free(struct selection *selection)
{
    free(selection->threads);
    free(selection->processes);
    free(selection->functions);
    free(selection->regions);
}
