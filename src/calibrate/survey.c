#include "calibrate/survey.h"

#include "analysis/budget.h"
#include "supervise/host.h"
#include "throughput/model/host.h"

#include <hwloc.h>
#include <string.h>

enum { PAST_THE_CACHES = 8 /* times their size */ };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void take_caches(const struct profile_run *run, struct calibrate_survey *survey)
{
    ARRAY_EACH (cache, &run->caches) {
        if (strcmp(cache->kind, "instruction") == 0 || cache->level > MACHINE_L3 + 1 ||
            cache->bytes < 4096)
            continue;
        survey->cache_bytes[cache->level - 1] = cache->bytes;
        survey->l3_shared_by = cache->shared_by > 0 ? cache->shared_by : 1;
    }
    survey->are_caches_guessed =
        !survey->cache_bytes[MACHINE_L1] || !survey->cache_bytes[MACHINE_L2];
    if (survey->are_caches_guessed) {
        memcpy(survey->cache_bytes, (size_t[]){32 << 10, 1 << 20, 32 << 20},
               sizeof survey->cache_bytes);
        survey->l3_shared_by = survey->cpus.count;
    }
}

/* Adds the CPUs that are the `rank`th of those allowed in their cores. */
static bool add_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, size_t rank,
                     size_t most, struct calibrate_survey *survey)
{
    hwloc_obj_t unit = NULL, last = NULL;
    for (size_t before = 0;
         survey->cpus.count < most &&
         (unit = hwloc_get_next_obj_inside_cpuset_by_type(topology, allowed, HWLOC_OBJ_PU, unit));
         last = unit) {
        before = last && last->parent == unit->parent && unit->parent->type == HWLOC_OBJ_CORE
                     ? before + 1
                     : 0;
        if (before != rank)
            continue;
        survey->core_threads = rank + 1;
        if (!array_push(&survey->cpus, (int)unit->os_index))
            return false;
    }
    return true;
}

static int find_cpus(size_t most, struct calibrate_survey *survey, struct error *error)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology))
        return error_no_memory(error);
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    bool is_known = allowed && !hwloc_topology_load(topology) &&
                    !hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD);
    for (size_t rank = 0; is_known && survey->core_threads == rank; rank++)
        is_known = add_cpus(topology, allowed, rank, most, survey);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
    return is_known && survey->cpus.count
               ? 0
               : error_set(error, "cannot find out which CPUs may be used");
}

int calibrate_survey(size_t most_threads, struct calibrate_survey *survey, struct machine *machine,
                     struct error *error)
{
    struct profile_run run = {0};
    struct host_model model;
    *survey = (struct calibrate_survey){.memory_limit = budget_default_limit()};
    int status = find_cpus(most_threads ?: SIZE_MAX, survey, error)
                     ?: host_describe(&run) ? 0
                                            : error_no_memory(error);
    if (!status) {
        take_caches(&run, survey);
        snprintf(machine->cpu, sizeof machine->cpu, "%s", run.cpu_model);
    }
    if (host_model_detect(&model) && model.exact)
        snprintf(machine->arch, sizeof machine->arch, "%s", model.name);
    profile_run_free(&run);
    return status;
}

static size_t power_up_to(size_t bytes)
{
    return bytes > 4096 ? (size_t)1 << (63 - __builtin_clzll(bytes)) : 4096;
}

static size_t power_from(size_t bytes)
{
    return power_up_to(2 * bytes - 1);
}

/* Each thread's part of a cache. */
static size_t part_of(const struct calibrate_survey *survey, enum machine_level level,
                      size_t threads)
{
    size_t sharers = level == MACHINE_L3 ? survey->l3_shared_by : survey->core_threads;
    return survey->cache_bytes[level] / (least(threads, sharers) ?: 1);
}

static size_t wanted_for_memory(const struct calibrate_survey *survey, size_t threads)
{
    enum { ENOUGH = 1 << 30 };
    size_t caches = part_of(survey, MACHINE_L3, threads) ?: part_of(survey, MACHINE_L2, threads);
    return least(power_from(PAST_THE_CACHES * caches), ENOUGH);
}

size_t calibrate_buffer_bytes(const struct calibrate_survey *survey, enum machine_level level,
                              size_t threads)
{
    if (level == MACHINE_MEMORY) /* two teams exist at once */
        return least(wanted_for_memory(survey, threads),
                     power_up_to(survey->memory_limit / 2 / threads));
    size_t half = power_up_to(part_of(survey, level, threads) / 2);
    if (level == MACHINE_L1)
        return half;
    /* Just well past the level before, since a part of this one may be others'. */
    size_t before = part_of(survey, level - 1, threads);
    size_t bytes = least(power_from(4 * before), half < 2 * before ? power_from(2 * before) : half);
    return least(bytes, calibrate_buffer_bytes(survey, MACHINE_MEMORY, threads));
}

bool calibrate_lacks_memory(const struct calibrate_survey *survey)
{
    size_t all = survey->cpus.count;
    return calibrate_buffer_bytes(survey, MACHINE_MEMORY, 1) < wanted_for_memory(survey, 1) ||
           calibrate_buffer_bytes(survey, MACHINE_MEMORY, all) < wanted_for_memory(survey, all);
}
