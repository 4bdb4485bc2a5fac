/* Which rows of a profile count. */
#pragma once

#include "profile/profile.h"

struct filter_range {
    int32_t first, last;
};

typedef ARRAY(const char *) filter_patterns;
typedef ARRAY(struct filter_range) filter_ranges;

/* A row must match one item of every list that is not empty. All zeros lets everything through.
 * Threads and processes go by their index in the profile. */
struct filter {
    filter_patterns regions, functions, modules;
    filter_ranges threads, processes, ranks;
};

bool filter_is_empty(const struct filter *filter);
void filter_free(struct filter *filter);

/* A filter applied to one profile. */
struct selection {
    bool *threads, *functions;
    bool *processes; /* those with a thread that is let through; without such filters, all */
    bool *regions;   /* by index plus one; the first stands for "outside all regions" */
};

/* Fails if any item of the filter matches nothing. */
int selection_make(const struct profile *profile, const struct filter *filter,
                   struct selection *selection, struct error *error);
void selection_free(struct selection *selection);

static inline int32_t rank_of_thread(const struct profile *profile, int32_t thread)
{
    int32_t process = profile->threads.items[thread].process;
    return profile->runs.items[profile->processes.items[process].run].rank;
}
