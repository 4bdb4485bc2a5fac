#include "tally/work.h"

#include <fnmatch.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *key, *label;
    const char *const *modules;  /* wildcards for a file's name */
    const char *const *prefixes; /* of functions' names */
} kinds[WORK_COUNT] = {
    [WORK_OWN] = {"own", "own work", NULL, NULL},
    /* libmpir is a library of large integers. */
    [WORK_MPI] = {"mpi", "MPI run-time",
                  LIST("libmpi[!r]*", "libopen-pal*", "libopen-rte*", "libprrte*", "mca_*",
                       "libmca_*", "libuc[cmpst][._-]*", "libfabric*", "lib*-fi.so*", "libpsm*",
                       "libpmi*", "libhcoll*", "libibverbs*", "librdmacm*", "libmlx[45]*",
                       "libefa[.-]*", "libcxi[.-]*", "libxpmem*"),
                  LIST("MPI_", "PMPI_", "pmpi_", "MPIR_", "MPII_", "MPIC_", "MPID_", "MPIDI_",
                       "MPIDU_", "MPL_", "ompi_", "opal_", "orte_", "mca_", "ucp_", "ucs_", "uct_",
                       "ofi_", "psm2_", "PMI_", "PMIx_", "pmix_")},
    [WORK_OPENMP] = {"openmp", "OpenMP run-time",
                     LIST("libgomp[.-]*", "libomp[.-]*", "libomp5*", "libiomp5*", "libnvomp*",
                          "libcraymp*"),
                     LIST("GOMP_", "gomp_", "__kmp", "kmp_", "omp_get_", "omp_set_")},
};

const char *work_key(enum work work)
{
    return kinds[work].key;
}

const char *work_label(enum work work)
{
    return kinds[work].label;
}

static enum work work_of_module(const char *path)
{
    for (enum work work = WORK_MPI; work < WORK_COUNT; work++)
        for (const char *const *pattern = kinds[work].modules; *pattern; pattern++)
            if (fnmatch(*pattern, basename(path), 0) == 0)
                return work;
    return WORK_OWN;
}

/* Names are weaker evidence than modules, so they count only for a run-time that has no module. */
static enum work work_of_name(const char *name, const bool has_module[WORK_COUNT])
{
    for (enum work work = WORK_MPI; work < WORK_COUNT; work++) {
        if (has_module[work])
            continue;
        for (const char *const *prefix = kinds[work].prefixes; *prefix; prefix++)
            if (**prefix == *name && strncmp(name, *prefix, strlen(*prefix)) == 0)
                return work;
    }
    return WORK_OWN;
}

enum work *work_classify(const struct profile *profile)
{
    enum work *modules = calloc(profile->modules.count + 1, sizeof *modules);
    if (!modules)
        return NULL;
    bool has_module[WORK_COUNT] = {0};
    for (size_t i = 0; i < profile->modules.count; i++) {
        modules[i] = work_of_module(profile->modules.items[i].path);
        has_module[modules[i]] = true;
    }
    enum work *functions = calloc(profile->functions.count + 1, sizeof *functions);
    for (size_t i = 0; functions && i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        functions[i] = modules[function->module];
        if (functions[i] == WORK_OWN)
            functions[i] = work_of_name(function->name, has_module);
    }
    free(modules);
    return functions;
}
