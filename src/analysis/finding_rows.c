#include "analysis/finding_rows.h"

#include <string.h>

/* A thousand children could each have a note with figures of its own. */
enum { MOST_NOTES = 50 };

int finding_rows_name_code(const struct process_findings *findings, size_t count,
                           struct named_code *named, struct error *error)
{
    finding_places places = {0};
    int result = 0;
    for (size_t at = 0; at < count && !result; at++) {
        result = findings_list_places(findings[at].findings, &places, error);
        for (size_t place = 0; place < places.count && !result; place++)
            if (intern_add(&named->places, &places.items[place], sizeof(struct place)) < 0)
                result = error_no_memory(error);
    }
    array_free(&places);
    return result;
}

static int write_process(const struct process_findings *findings, const struct named_code *named,
                         struct profile *profile, struct profile_writer *writer,
                         struct error *error)
{
    finding_places places = {0};
    int result = findings_list_places(findings->findings, &places, error);
    int32_t *rows = calloc(places.count + 1, sizeof *rows);
    if (!rows)
        result = error_no_memory(error);
    for (size_t at = 0; at < places.count && !result; at++)
        rows[at] =
            named->rows.items[intern_find(&named->places, &places.items[at], sizeof(struct place))];
    if (!result)
        result = findings_store(findings, rows, profile, writer, error);
    free(rows);
    array_free(&places);
    return result;
}

static bool add_new_notes(const profile_strings *notes, struct intern *seen, profile_strings *kept)
{
    ARRAY_EACH (note, notes) {
        size_t known = intern_count(seen);
        int32_t number = intern_add(seen, *note, strlen(*note));
        if (number < 0 || ((size_t)number == known && number < MOST_NOTES &&
                           !profile_strings_add(kept, "%s", *note)))
            return false;
    }
    return true;
}

static bool add_notes(const struct process_findings *findings, size_t count, profile_strings *kept)
{
    struct intern seen = {0};
    bool is_added = true;
    for (size_t at = 0; at < count && is_added; at++)
        is_added = add_new_notes(findings_notes(findings[at].findings), &seen, kept);
    if (is_added && intern_count(&seen) > MOST_NOTES)
        is_added = profile_strings_add(kept, "%zu more notes of the analyses are left out.",
                                       intern_count(&seen) - MOST_NOTES);
    intern_free(&seen);
    return is_added;
}

static int compare_processes(const void *left, const void *right)
{
    const struct process_findings *a = left, *b = right;
    return COMPARE(a->process, b->process);
}

int finding_rows_write(const struct process_findings *findings, size_t count,
                       const struct named_code *named, struct profile *profile,
                       struct profile_writer *writer, struct error *error)
{
    if (!count)
        return 0;
    struct process_findings *sorted = calloc(count, sizeof *sorted);
    if (!sorted)
        return error_no_memory(error);
    qsort(memcpy(sorted, findings, count * sizeof *sorted), count, sizeof *sorted,
          compare_processes);
    int result =
        add_notes(sorted, count, &profile->runs.items[0].notes) ? 0 : error_no_memory(error);
    for (size_t at = 0; at < count && !result; at++)
        result = write_process(&sorted[at], named, profile, writer, error);
    free(sorted);
    return result;
}
