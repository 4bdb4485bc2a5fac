#include "report/notes.h"

#include <string.h>

/* The runs that have one note. */
struct holders {
    int32_t first, last;
    size_t count;
};

struct figure notes_run_name(const struct profile *profile, int32_t run)
{
    int32_t rank = profile->runs.items[run].rank;
    return rank == PROFILE_NONE ? figure_format("run %d", run) : figure_format("rank %d", rank);
}

static void add_holder(struct holders *holders, int32_t run)
{
    if (holders->count == 0)
        holders->first = run;
    holders->count += holders->count == 0 || holders->last != run;
    holders->last = run;
}

/* Says whose note it is, unless it is every run's. */
static bool add_note_of(struct content *content, const struct holders *holders, const char *text)
{
    if (holders->count == content->profile->runs.count)
        return profile_strings_add(&content->notes, "%s", text);
    struct figure name = notes_run_name(content->profile, holders->first);
    if (holders->count == 1)
        return profile_strings_add(&content->notes, "%s: %s", name.text, text);
    return profile_strings_add(&content->notes, "%s and %zu more: %s", name.text,
                               holders->count - 1, text);
}

static bool note_snapshots(struct content *content)
{
    struct holders holders = {0};
    ARRAY_EACH (run, &content->profile->runs)
        if (run->is_snapshot)
            add_holder(&holders, run - content->profile->runs.items);
    return !holders.count || add_note_of(content, &holders,
                                         "This is a snapshot, written while the program still ran; "
                                         "the counts are incomplete.");
}

static bool note_runs(struct content *content)
{
    struct intern texts = {0};
    ARRAY(struct holders) holders = {0};
    bool added = true;
    ARRAY_EACH (run, &content->profile->runs) {
        for (size_t i = 0; added && i < run->notes.count; i++) {
            int32_t index = intern_add(&texts, run->notes.items[i], strlen(run->notes.items[i]));
            added = index >= 0 && ((size_t)index < holders.count || array_extend(&holders, 1));
            if (added)
                add_holder(&holders.items[index], run - content->profile->runs.items);
        }
    }
    for (size_t i = 0; added && i < holders.count; i++)
        added = add_note_of(content, &holders.items[i], intern_key(&texts, i, NULL));
    intern_free(&texts);
    array_free(&holders);
    return added;
}

/* A rate is only as good as the likeness of the two runs, and entries are the one check on it. */
static bool note_region_times(struct content *content)
{
    const struct region_times *times = &content->times;
    if (!times->times.count)
        return true;
    bool *used = calloc(times->times.count, sizeof *used), added = used;
    ARRAY_EACH (region, &content->profile->regions) {
        const struct region_time *time = region_times_find(times, region->name);
        if (added && time)
            used[time - times->times.items] = true;
    }
    for (size_t i = 0; added && i < times->times.count; i++)
        if (!used[i])
            added = profile_strings_add(&content->notes,
                                        "Region '%s' has a native time but is not in the profile.",
                                        (const char *)intern_key(&times->names, i, NULL));
    free(used);
    ARRAY_EACH (row, &content->regions.names) {
        const struct region_time *time = row->name ? region_times_find(times, row->name) : NULL;
        if (added && time && time->entries != row->entries)
            added = profile_strings_add(
                &content->notes,
                "The entries of region '%s' differ (%s natively, %s here), so its "
                "rates may not be for the same work.",
                row->name, figure_exact(time->entries).text, figure_exact(row->entries).text);
    }
    return added;
}

static bool note_left_out(struct content *content)
{
    return !content->instructions_left_out ||
           profile_strings_add(&content->notes,
                               "%s instructions were left out on request when the program ran.",
                               figure_exact(content->instructions_left_out).text);
}

static bool note_tiles(struct content *content)
{
    ARRAY_EACH (facts, &content->tally.code.facts)
        if (facts_is_upper_bound(facts))
            return profile_strings_add(
                &content->notes, "AMX instructions are counted as if their tiles were full, so "
                                 "their operations and bytes are upper bounds.");
    return true;
}

static bool note_unknowns(struct content *content)
{
    const struct tally *tally = &content->tally;
    const char *unknown[4];
    size_t count = 0;
    if (tally->lacks[COUNTER_INSTRUCTIONS])
        unknown[count++] = "instruction counts";
    if (tally->lacks[COUNTER_LOADS])
        unknown[count++] = "accesses";
    if (tally->lacks[COUNTER_FLOPS])
        unknown[count++] = "flops";
    if (tally->lacks_calls)
        unknown[count++] = "calls";
    char list[64] = "";
    for (size_t i = 0; i < count; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s",
                 i == 0          ? ""
                 : i + 1 < count ? ", "
                                 : " or ",
                 unknown[i]);
    return !count ||
           profile_strings_add(&content->notes, "%s trace does not tell %s, so those are left out.",
                               content->profile->runs.count > 1 ? "A" : "The", list);
}

static bool note_unencoded(struct content *content)
{
    uint64_t count = content->tally.traced.total.values[COUNTER_INSTRUCTIONS];
    return !count || content->tally.lacks_code ||
           profile_strings_add(&content->notes,
                               "The trace has no encoding for %s of the instructions that ran, so "
                               "flops, operations, blocks and the mix leave those out.",
                               figure_exact(count).text);
}

bool notes_collect(struct content *content)
{
    return note_snapshots(content) && note_left_out(content) && note_runs(content) &&
           note_unknowns(content) && note_unencoded(content) && note_tiles(content) &&
           note_region_times(content);
}
