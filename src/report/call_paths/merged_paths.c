#include "report/call_paths/merged_paths.h"

#include <string.h>

struct loader {
    struct merged_paths *merged;
    const struct content *content;
    struct intern keys;
    int32_t process;
    ARRAY(int32_t) paths_of_rows; /* of that process */
};

static void add_counts(uint64_t *sum, const uint64_t *counts)
{
    for (int i = 0; i < PATH_COUNTS; i++)
        sum[i] += counts[i];
}

static int32_t find_path(struct loader *loader, const struct call_path_row *row)
{
    struct merged_paths *merged = loader->merged;
    int32_t parent = row->parent < 0 ? PROFILE_NONE : loader->paths_of_rows.items[row->parent];
    int32_t function =
        row->instruction == PROFILE_NONE
            ? PROFILE_NONE
            : loader->content->profile->instructions.items[row->instruction].function;
    int32_t key[] = {parent, function, row->kind};
    int32_t number = intern_add(&loader->keys, key, sizeof key);
    struct merged_path path = {parent, function, row->kind,
                               .depth = parent < 0 ? 0 : merged->paths.items[parent].depth + 1};
    if (number < 0 || ((size_t)number == merged->paths.count && !array_push(&merged->paths, path)))
        return -1;
    return array_push(&loader->paths_of_rows, number) ? number : -1;
}

static int take_row(void *context, const void *untyped, struct error *error)
{
    struct loader *loader = context;
    const struct call_path_row *row = untyped;
    if (row->process != loader->process)
        loader->paths_of_rows.count = 0;
    loader->process = row->process;
    if (row->parent < -1 || row->parent >= (int64_t)loader->paths_of_rows.count ||
        (row->instruction == PROFILE_NONE) != (row->kind >= CALL_PATH_UNKNOWN_CALLERS))
        return section_damaged(loader->content, "its call paths make no tree", error);
    int32_t path = find_path(loader, row);
    if (path < 0)
        return error_no_memory(error);
    const uint64_t counts[PATH_COUNTS] = {row->instructions, row->flops,        row->loads,
                                          row->stores,       row->bytes_loaded, row->bytes_stored,
                                          row->calls};
    /* No other sum exceeds the total. */
    for (int i = 0; i < PATH_COUNTS; i++)
        if (__builtin_add_overflow(loader->merged->total[i], counts[i], &loader->merged->total[i]))
            return tally_overflow(&loader->content->tally, "the counts of call paths", error);
    add_counts(loader->merged->paths.items[path].counts.own, counts);
    return 0;
}

static void sum_and_select(struct merged_paths *merged, const struct content *content)
{
    struct merged_path *paths = merged->paths.items;
    ARRAY_EACH (path, &merged->paths)
        path->is_selected =
            (path->parent != PROFILE_NONE && paths[path->parent].is_selected) ||
            (path->function != PROFILE_NONE && content->tally.selection.functions[path->function]);
    for (size_t i = merged->paths.count; i-- > 0;) {
        add_counts(paths[i].counts.inclusive, paths[i].counts.own);
        if (paths[i].parent == PROFILE_NONE)
            continue;
        add_counts(paths[paths[i].parent].counts.inclusive, paths[i].counts.inclusive);
        paths[paths[i].parent].is_selected |= paths[i].is_selected;
    }
}

/* A path while the tree is put in order. */
struct seat {
    uint64_t weight;
    uint32_t depth;
    int32_t path;
};

struct subtree {
    int32_t size, place, next_place; /* the last is for its next callee */
};

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    return COMPARE(a->depth, b->depth) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->path, b->path);
}

/* Level by level and heaviest first, each path takes room for its subtree inside its parent's. */
static void put_in_order(struct merged_paths *merged, struct seat *seats, struct subtree *subtrees,
                         struct merged_path *ordered)
{
    const struct merged_path *paths = merged->paths.items;
    for (int32_t i = (int32_t)merged->paths.count; i-- > 0;) {
        seats[i] = (struct seat){paths[i].counts.inclusive[merged->weight], paths[i].depth, i};
        subtrees[i].size++;
        subtrees[paths[i].parent].size += subtrees[i].size;
    }
    qsort(seats, merged->paths.count, sizeof *seats, compare_seats);
    subtrees[PROFILE_NONE].place = PROFILE_NONE;
    for (size_t i = 0; i < merged->paths.count; i++) {
        const struct merged_path *path = &paths[seats[i].path];
        struct subtree *own = &subtrees[seats[i].path], *parent = &subtrees[path->parent];
        own->place = parent->next_place;
        own->next_place = own->place + 1;
        parent->next_place += own->size;
        ordered[own->place] = *path;
        ordered[own->place].parent = parent->place;
    }
}

static bool order(struct merged_paths *merged)
{
    size_t count = merged->paths.count;
    struct seat *seats = calloc(count + 1, sizeof *seats);
    struct subtree *subtrees = calloc(count + 1, sizeof *subtrees); /* the first is the root's */
    struct merged_path *ordered = calloc(count + 1, sizeof *ordered);
    bool has_room = seats && subtrees && ordered;
    if (has_room && count) {
        put_in_order(merged, seats, subtrees + 1, ordered);
        memcpy(merged->paths.items, ordered, count * sizeof *ordered);
    }
    free(seats);
    free(subtrees);
    free(ordered);
    return has_room;
}

/* A function's inclusive counts are those of its outermost places in the tree. */
static bool sum_functions(struct merged_paths *merged, size_t function_count)
{
    struct visit {
        int32_t row; /* plus one */
        int32_t outermost;
    } *visits = calloc(function_count + 1, sizeof *visits);
    ARRAY(int32_t) chain = {0}; /* the path at each depth */
    bool has_room = visits;
    for (int32_t i = 0; has_room && (size_t)i < merged->paths.count; i++) {
        const struct merged_path *path = &merged->paths.items[i];
        chain.count = path->depth;
        has_room = array_push(&chain, i);
        if (!has_room || path->function == PROFILE_NONE)
            continue;
        struct visit *visit = &visits[path->function];
        uint32_t depth = merged->paths.items[visit->outermost].depth;
        bool is_nested =
            visit->row && depth < path->depth && chain.items[depth] == visit->outermost;
        if (!visit->row &&
            !(has_room = array_push(&merged->functions,
                                    (struct path_function){.function = path->function})))
            continue;
        visit->row = visit->row ?: (int32_t)merged->functions.count;
        struct path_counts *sums = &merged->functions.items[visit->row - 1].counts;
        add_counts(sums->own, path->counts.own);
        if (!is_nested) {
            add_counts(sums->inclusive, path->counts.inclusive);
            visit->outermost = i;
        }
    }
    array_free(&chain);
    free(visits);
    return has_room;
}

int merged_paths_load(struct merged_paths *merged, const struct content *content,
                      const struct section *section, struct error *error)
{
    struct loader loader = {.merged = merged, .content = content};
    int result = section_read(content, section, &call_paths_table, OF_ALL_PROCESSES, take_row,
                              &loader, error);
    intern_free(&loader.keys);
    array_free(&loader.paths_of_rows);
    if (result)
        return -1;
    int counter = view_sort_counter(content);
    merged->weight = view_is_sorted_by(content, "calls") ? PATH_CALLS
                     : counter < MAIN_COUNTERS           ? counter
                                                         : COUNTER_INSTRUCTIONS;
    if (!merged->paths.items)
        return 0;
    sum_and_select(merged, content);
    if (!order(merged) || !sum_functions(merged, content->profile->functions.count))
        return error_no_memory(error);
    return 0;
}

void merged_paths_free(struct merged_paths *merged)
{
    array_free(&merged->paths);
    array_free(&merged->functions);
}

const char *merged_path_name(const struct content *content, const struct merged_path *path)
{
    if (path->function != PROFILE_NONE)
        return content->profile->functions.items[path->function].name;
    return path->kind == CALL_PATH_UNKNOWN_CALLERS ? "(unknown callers)" : "(past the limit)";
}
