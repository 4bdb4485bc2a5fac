#include "supervise/host.h"

#include <hwloc.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static bool add_cache(struct profile_run *run, const struct hwloc_obj *object)
{
    const struct hwloc_cache_attr_s *attributes = &object->attr->cache;
    struct profile_cache *cache = array_extend(&run->caches, 1);
    if (!cache)
        return false;
    *cache = (struct profile_cache){
        .level = (int32_t)attributes->depth,
        .kind = strdup(attributes->type == HWLOC_OBJ_CACHE_DATA          ? "data"
                       : attributes->type == HWLOC_OBJ_CACHE_INSTRUCTION ? "instruction"
                                                                         : "unified"),
        .bytes = attributes->size,
        .line_bytes = (int32_t)attributes->linesize,
        .ways = attributes->associativity > 0 ? attributes->associativity : 0,
        .shared_by = hwloc_bitmap_weight(object->complete_cpuset)};
    return cache->kind;
}

/* The caches are those above the first CPU. */
static bool describe_cpu(struct profile_run *run, hwloc_topology_t topology)
{
    const char *model = NULL;
    run->cpu_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    for (hwloc_obj_t at = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); at; at = at->parent) {
        if (hwloc_obj_type_is_cache(at->type) && !add_cache(run, at))
            return false;
        if (!model)
            model = hwloc_obj_get_info_by_name(at, "CPUModel");
    }
    return (run->cpu_model = strdup(model ? model : ""));
}

bool host_describe(struct profile_run *run)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, HOST_NAME_MAX);
    hwloc_topology_t topology;
    if (!(run->host_name = strdup(name)) || hwloc_topology_init(&topology))
        return false;
    /* The x86 component would move this thread to every CPU in turn, the program's among them. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_icache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    bool is_described = hwloc_topology_load(topology) ? (run->cpu_model = strdup("")) != NULL
                                                      : describe_cpu(run, topology);
    hwloc_topology_destroy(topology);
    return is_described;
}
