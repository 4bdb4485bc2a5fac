#include "analysis/call_paths/path_tree.h"
#include "analysis/choice.h"

static int take_max_paths(void *settings, const char *text, struct error *error)
{
    return option_count(text, 1, PATH_MOST_NODES,
                        &((struct call_paths_settings *)settings)->max_paths, error);
}

static int take_blocks(void *settings, const char *text, struct error *error)
{
    (void)text, (void)error;
    ((struct call_paths_settings *)settings)->keeps_blocks = true;
    return 0;
}

static int take_footprint(void *settings, const char *text, struct error *error)
{
    ((struct call_paths_settings *)settings)->keeps_bytes = true;
    return take_blocks(settings, text, error);
}

const struct analysis_option call_paths_options[] = {
    {"max-paths", "N", "paths that are told apart in a process [1,000,000]", take_max_paths},
    {"path-blocks", NULL, "keep every counter by path, for Byfl's tables [off]", take_blocks},
    {"path-footprint", NULL, "and each path's unique bytes [off]", take_footprint},
    {0},
};

unsigned call_paths_further_needs(const void *settings)
{
    return ((const struct call_paths_settings *)settings)->keeps_bytes ? NEEDS_ACCESSES : 0;
}
