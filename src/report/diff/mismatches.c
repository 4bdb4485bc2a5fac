/* Notes on whatever makes two profiles less than comparable. */
#include <string.h>

#include "report/diff/comparison.h"

static const char *const side_names[] = {"A", "B"};

static bool note_endings(struct comparison *comparison, int side)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    bool has_failed = content_put_failures(&comparison->contents[side], "", out);
    bool added = fclose(out) == 0 &&
                 (!has_failed ||
                  profile_strings_add(&comparison->notes, "In %s, %s.", side_names[side], text));
    free(text);
    return added;
}

static bool note_own_notes(struct comparison *comparison, int side)
{
    ARRAY_EACH (note, &comparison->contents[side].notes)
        if (!profile_strings_add(&comparison->notes, "%s: %s", side_names[side], *note))
            return false;
    return note_endings(comparison, side);
}

static bool differ_from(const profile_strings *a, const profile_strings *b, size_t first)
{
    for (size_t at = first; at < a->count || at < b->count; at++)
        if (at >= a->count || at >= b->count || strcmp(a->items[at], b->items[at]) != 0)
            return true;
    return false;
}

/* Whether less than half of either profile's work is in functions that both have. */
static bool have_little_in_common(const struct comparison *comparison)
{
    size_t measure = diff_knows(comparison, DIFF_TOTALS, COUNTER_INSTRUCTIONS)
                         ? COUNTER_INSTRUCTIONS
                         : COUNTER_LOADS;
    for (int side = 0; side < SIDES; side++) {
        uint64_t alone = 0;
        ARRAY_EACH (row, &comparison->rows[DIFF_FUNCTIONS])
            alone += row->sides[!side].is_present ? 0 : diff_values(comparison, row, side)[measure];
        if (alone > diff_values(comparison, comparison->rows[DIFF_TOTALS].items, side)[measure] / 2)
            return true;
    }
    return false;
}

static bool note_if(struct comparison *comparison, bool condition, const char *sentence)
{
    return !condition || profile_strings_add(&comparison->notes, "%s", sentence);
}

static bool note_count(struct comparison *comparison, const char *things, size_t a, size_t b)
{
    return a == b ||
           profile_strings_add(&comparison->notes, "The number of %s differs: %zu in A, %zu in B.",
                               things, a, b);
}

static bool note_first_runs(struct comparison *comparison, const struct profile_run *a,
                            const struct profile_run *b)
{
    bool is_machine_code = !profile_is_ir(comparison->contents[SIDE_A].profile);
    return note_if(comparison, differ_from(&a->command, &b->command, 1),
                   "The programs had different arguments.") &&
           note_if(
               comparison, is_machine_code && strcmp(a->cpu_model, b->cpu_model) != 0,
               "The runs were on different CPUs, for which libraries may choose different code.");
}

int diff_note_mismatches(struct comparison *comparison, struct error *error)
{
    const struct profile *a = comparison->contents[SIDE_A].profile;
    const struct profile *b = comparison->contents[SIDE_B].profile;
    bool added =
        note_if(comparison, profile_is_ir(a) != profile_is_ir(b),
                "One profile counts LLVM IR and the other machine code. Only flops mean the same "
                "in both, and IR leaves out the libraries that were not instrumented.") &&
        note_if(comparison, have_little_in_common(comparison),
                "Most of the work is in functions that only one profile has. Are these different "
                "programs, or was code renamed, inlined or stripped?") &&
        (!a->runs.count || !b->runs.count ||
         note_first_runs(comparison, a->runs.items, b->runs.items)) &&
        note_count(comparison, "runs or ranks", a->runs.count, b->runs.count) &&
        (a->runs.count != b->runs.count ||
         note_count(comparison, "threads", a->threads.count, b->threads.count)) &&
        note_if(comparison, !comparison->has_loops,
                "Loops are not compared, since a trace did not show its code.") &&
        note_own_notes(comparison, SIDE_A) && note_own_notes(comparison, SIDE_B);
    return added ? 0 : error_no_memory(error);
}
