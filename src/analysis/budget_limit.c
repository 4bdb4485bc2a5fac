/* How much memory this process may have. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/budget.h"

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) ? SIZE_MAX : limit.rlim_cur;
}

/* A missing file, or the word "max", is no limit. */
static size_t limit_in_file(const char *root, const char *group, const char *name)
{
    char path[PATH_MAX], text[32];
    if (snprintf(path, sizeof path, "%s%s/%s", root, group, name) >= (int)sizeof path)
        return SIZE_MAX;
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX;
}

/* Batch systems set the limit on the job, some levels above the process's own group. */
static size_t limit_of_ancestors(const char *root, char *group, const char *name)
{
    size_t limit = limit_in_file(root, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = least(limit, limit_in_file(root, group, name));
    }
    return limit;
}

static size_t control_group_limit(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return SIZE_MAX;
    size_t limit = SIZE_MAX;
    for (char line[PATH_MAX], *found; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "0::", 3) == 0)
            limit = least(limit, limit_of_ancestors("/sys/fs/cgroup", line + 3, "memory.max"));
        else if ((found = strstr(line, ":memory:")))
            limit =
                least(limit, limit_of_ancestors("/sys/fs/cgroup/memory", strchr(found + 1, ':') + 1,
                                                "memory.limit_in_bytes"));
    }
    fclose(file);
    return limit;
}

size_t budget_default_limit(void)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    size_t process = least(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
    return least(least(machine, process), control_group_limit()) / 2;
}
