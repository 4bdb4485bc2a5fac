/* The call paths of all the processes that a report covers, as one tree. */
#pragma once

#include "profile/tables_call_paths.h"
#include "report/section.h"

/* The main counters, and then calls. */
enum { PATH_CALLS = MAIN_COUNTERS, PATH_COUNTS };

struct path_counts {
    uint64_t own[PATH_COUNTS], inclusive[PATH_COUNTS];
};

struct merged_path {
    int32_t parent;   /* or PROFILE_NONE */
    int32_t function; /* the profile's; PROFILE_NONE for the kinds that have none */
    enum call_path_kind kind;
    uint32_t depth;
    bool is_selected; /* it leads to or through a function that the filters let through */
    struct path_counts counts;
};

struct path_function {
    int32_t function;
    struct path_counts counts;
};

struct merged_paths {
    /* Each comes before its callees, and those by falling weight. */
    ARRAY(struct merged_path) paths;
    ARRAY(struct path_function) functions;
    uint64_t total[PATH_COUNTS];
    int weight; /* the count that paths are ranked by */
};

int merged_paths_load(struct merged_paths *merged, const struct content *content,
                      const struct section *section, struct error *error);
void merged_paths_free(struct merged_paths *merged);

const char *merged_path_name(const struct content *content, const struct merged_path *path);

/* The `top` heaviest paths as an indented tree. False if memory ran out. */
bool merged_paths_put_tree(const struct merged_paths *merged, const struct content *content,
                           size_t top, FILE *out);
