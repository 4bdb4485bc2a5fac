#include "supervise/store.h"

#include "analysis/count_rows.h"
#include "profile/writer.h"

static int write_profile(struct profile_writer *writer, struct profile *profile,
                         struct server *server, struct error *error)
{
    struct profile_run *run = &profile->runs.items[0];
    struct profile_sink sink = profile_writer_sink(writer);
    ARRAY_EACH (image, &server->images)
        if (image_collect_all(&server->harvest, *image, error))
            return -1;
    if (!history_copy_notes(&server->harvest.history, run->is_snapshot, &run->notes))
        return error_no_memory(error);
    if (count_rows_write(&server->harvest.counts, server->modules, server->scope, profile, &sink,
                         error))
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

    struct profile_writer *writer = NULL;
    int result = profile_writer_open(path, &writer, error);
    if (result == 0)
        result = write_profile(writer, &profile, server, error);
    profile_writer_close(writer);

    counts_truncate(&server->harvest.counts, final_batches);
    profile_strings_free(&lent_run.notes);
    profile.runs = empty.runs;
    profile.processes = empty.processes;
    profile.threads = empty.threads;
    profile.regions = empty.regions;
    profile_free(&profile);
    return result;
}
