#include "cli/run_job.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "cli/cli.h"

/* mpirun's variables come first: inside an allocation, Slurm's describe mpirun's own daemons. */
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                             "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};

static void find_job_id(struct job *job, int parent)
{
    const char *slurm = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    const char *launcher = getenv("PMIX_NAMESPACE");
    if (slurm && (step || !launcher))
        snprintf(job->id, sizeof job->id, "%s%s%s", slurm, step ? "-" : "", step ? step : "");
    else if (launcher)
        snprintf(job->id, sizeof job->id, "%s", launcher);
    else /* the launcher's process, which the ranks on a node share */
        snprintf(job->id, sizeof job->id, "%d", parent);
    for (char *at = job->id; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '-';
}

struct job job_from_environment(int parent)
{
    struct job job = {.rank = -1};
    for (size_t i = 0; i < LENGTH_OF(rank_variables) && job.rank < 0; i++) {
        const char *text = getenv(rank_variables[i]);
        uint64_t rank;
        if (text && cli_parse_number(text, 0, INT32_MAX, &rank))
            job.rank = (int32_t)rank;
    }
    find_job_id(&job, parent);
    return job;
}

static bool read_rank(const char **at, long *rank)
{
    char *end;
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return false;
    errno = 0;
    *rank = strtol(*at, &end, 10);
    *at = end + strspn(end, " ");
    return errno == 0;
}

bool job_rank_is_listed(const char *list, int32_t rank, bool *is_listed)
{
    *is_listed = false;
    for (const char *at = list;; at++) {
        long first, last;
        if (!read_rank(&at, &first))
            return false;
        last = first;
        if (*at == '-' && (at++, !read_rank(&at, &last) || last < first))
            return false;
        *is_listed |= rank >= first && rank <= last;
        if (*at != ',')
            return !*at;
    }
}

static bool expand_default(const struct output_name *name, int pid, char path[PATH_MAX])
{
    enum { LONGEST_STEM = 128 };
    const char *slash = strrchr(name->program, '/'), *stem = slash ? slash + 1 : name->program;
    if (name->job.rank < 0)
        snprintf(path, PATH_MAX, "%.*s.%d.sonde", LONGEST_STEM, stem, pid);
    else
        snprintf(path, PATH_MAX, "%.*s.%s.%d.sonde", LONGEST_STEM, stem, name->job.id,
                 name->job.rank);
    return true;
}

bool output_name_expand(const struct output_name *name, int pid, char path[PATH_MAX])
{
    enum { NUMBER_ROOM = 12 };
    if (!name->pattern)
        return expand_default(name, pid, path);
    size_t length = 0;
    for (const char *at = name->pattern; *at; at++) {
        if (length + NUMBER_ROOM >= PATH_MAX)
            return false;
        if (*at != '%' || *++at == '%')
            path[length++] = *at;
        else if (*at == 'p' || *at == 'r')
            length += snprintf(path + length, NUMBER_ROOM, "%d",
                               *at == 'p'           ? pid
                               : name->job.rank < 0 ? 0
                                                    : name->job.rank);
        else
            return false;
    }
    path[length] = '\0';
    return length > 0;
}
