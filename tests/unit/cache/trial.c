#include "trial.h"

#include <stdio.h>
#include <string.h>

static int parse(const char *options, struct cache_settings *settings, struct error *error)
{
    char copy[1024];
    snprintf(copy, sizeof copy, "%s", options);
    *settings = cache_default_settings;
    for (char *rest = *copy ? copy : NULL; rest;) {
        char *value = strsep(&rest, "|"), *name = strsep(&value, "=");
        const struct analysis_option *option = cache_options;
        while (strcmp(option->name, name) != 0)
            option++;
        if (option->take(settings, value, error))
            return -1;
    }
    return 0;
}

int trial_settle(const char *options, const struct analysis_common *common,
                 struct cache_settings *settings, struct error *error)
{
    return parse(options, settings, error) ? -1 : cache_settle(settings, common, error);
}

struct kit_run *trial_start(const char *options, struct kit_setup setup)
{
    struct cache_settings settings;
    struct error error;
    if (parse(options, &settings, &error))
        fail_msg("%s", error.message);
    setup.settings = &settings;
    return kit_start(&cache_analysis, &setup);
}

struct cache_site_row trial_totals(struct kit_run *run)
{
    struct cache_site_row sum = {0};
    size_t count;
    kit_collect(run);
    for (const struct cache_site_row *row = kit_rows(run, &cache_sites_table, &count); count--;
         row++) {
        sum.operations += row->operations;
        sum.misaligned += row->misaligned;
        sum.non_temporal += row->non_temporal;
        sum.non_temporal_bytes += row->non_temporal_bytes;
        sum.accesses += row->accesses;
        for (int i = 0; i < CACHE_MOST_LEVELS; i++) {
            sum.misses[i] += row->misses[i];
            sum.write_backs[i] += row->write_backs[i];
            sum.remote_hits[i] += row->remote_hits[i];
        }
    }
    return sum;
}
