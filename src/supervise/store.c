#include "supervise/store.h"

#include "analysis/count_rows.h"
#include "profile/writer.h"

static int collect_images(struct server *server, bool is_final, struct error *error)
{
    ARRAY_EACH (image, &server->images)
        if (analyses_collect(&server->analyses, &server->harvest.history, *image, is_final,
                             error) ||
            image_collect_all(&server->harvest, *image, error))
            return -1;
    return 0;
}

static int write_profile(struct profile_writer *writer, struct profile *profile,
                         struct server *server, struct error *error)
{
    struct profile_run *run = &profile->runs.items[0];
    if (collect_images(server, !run->is_snapshot, error))
        return -1;
    if (!history_copy_notes(&server->harvest.history, run->is_snapshot, &run->notes))
        return error_no_memory(error);
    modules_lock(server->modules);
    int result = count_rows_store(&server->harvest.counts, server->analyses.findings.items,
                                  server->analyses.findings.count, server->modules, server->scope,
                                  profile, writer, error);
    modules_unlock(server->modules);
    if (result)
        return -1;
    if (!run->is_snapshot && !scope_note_unmatched(server->scope, &run->notes))
        return error_no_memory(error);
    return profile_writer_commit(writer, profile, error);
}

int store_profile(const char *path, const struct profile_run *run, struct server *server,
                  struct error *error)
{
    /* The tables that the run keeps are lent to this profile, and taken back before it is freed. */
    const struct profile *kept = &server->harvest.history.profile, empty = {0};
    struct profile_run lent_run = *run;
    struct profile profile = {.runs = {&lent_run, 1, 1},
                              .processes = kept->processes,
                              .threads = kept->threads,
                              .regions = kept->regions};
    size_t final_batches = server->harvest.counts.batches.count;
    size_t final_findings = server->analyses.findings.count;

    struct profile_writer *writer = NULL;
    int result = profile_writer_open(path, &writer, error);
    if (result == 0)
        result = write_profile(writer, &profile, server, error);
    profile_writer_close(writer);

    counts_truncate(&server->harvest.counts, final_batches);
    analyses_truncate(&server->analyses, final_findings);
    profile_strings_free(&lent_run.notes);
    profile.runs = empty.runs;
    profile.processes = empty.processes;
    profile.threads = empty.threads;
    profile.regions = empty.regions;
    profile_free(&profile);
    return result;
}
