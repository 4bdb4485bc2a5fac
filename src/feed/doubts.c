/* Notes on input that does not fit together, or that tells less than the figures suggest. */
#include <inttypes.h>

#include "feed/results.h"

/* Runs of instructions that have something in common. */
struct occurrences {
    uint64_t runs, first_address;
    bool exists;
};

struct survey {
    struct occurrences unexplained, masked, without_flow;
    unsigned needs;
    uint64_t busiest_address, busiest_runs;
};

static void add_occurrences(struct occurrences *sum, const struct node *node, uint64_t runs)
{
    if (!sum->exists || node->address < sum->first_address)
        sum->first_address = node->address;
    sum->exists = true;
    sum->runs += runs;
}

static void survey_tally(const struct feed *feed, const struct node *node,
                         const struct feed_counts *counts, struct survey *survey)
{
    const struct encoding *encoding = node_encoding(feed, node);
    if (counts->runs > survey->busiest_runs) {
        survey->busiest_runs = counts->runs;
        survey->busiest_address = node->address;
    }
    if (!node->knows_flow && counts->runs)
        add_occurrences(&survey->without_flow, node, counts->runs);
    if (!encoding)
        return;
    if (encoding_hides_mask(encoding))
        add_occurrences(&survey->masked, node, counts->runs);
    else if (feed_has_accesses(feed) && !encoding_explains(encoding, counts))
        add_occurrences(&survey->unexplained, node, counts->runs);
}

static bool note_encodings(const struct survey *survey, profile_strings *notes)
{
    const struct occurrences *masked = &survey->masked, *unexplained = &survey->unexplained;
    if (masked->exists &&
        !profile_strings_add(notes,
                             "A trace does not show masks. The masked instructions that ran "
                             "(%" PRIu64 ") count every lane that may have been active.",
                             masked->runs))
        return false;
    return !unexplained->exists ||
           profile_strings_add(notes,
                               "Some instructions, such as the one at 0x%" PRIx64 ", have other "
                               "accesses than their encodings say (%" PRIu64 " runs). Loads, "
                               "stores and their bytes follow the accesses, but their breakdowns "
                               "by width and type follow the encodings.",
                               unexplained->first_address, unexplained->runs);
}

static bool note_needs(const struct survey *survey, profile_strings *notes)
{
    if ((survey->needs & NEEDS_TRANSFERS) && survey->without_flow.exists &&
        !profile_strings_add(notes, "The trace does not say which instructions are calls and "
                                    "returns, so call stacks lack their callers."))
        return false;
    return !(survey->needs & NEEDS_NOTICES) ||
           profile_strings_add(notes, "A trace does not show allocations, mappings or where the "
                                      "stack is, so only a binary's globals are known as objects.");
}

static bool note_binary(const struct feed *feed, size_t index, const struct survey *survey,
                        profile_strings *notes)
{
    const struct binary *binary = &feed->binaries.all.items[index];
    struct binary_fit fit = feed_fit_binary(feed, index, 0);
    uint64_t found;
    if (!fit.inside && feed_find_load_address(feed, index, &found))
        return profile_strings_add(notes,
                                   "No instruction of the trace falls in %s, so it gives no "
                                   "symbols; its code fits at the load address 0x%" PRIx64 ".",
                                   binary->path, found);
    if (!fit.inside && survey->busiest_runs)
        return profile_strings_add(
            notes,
            "No instruction of the trace falls in %s, so it gives no symbols: its code is at "
            "0x%" PRIx64 "-0x%" PRIx64 ", and the trace's busiest instruction at 0x%" PRIx64
            "; %s.",
            binary->path, binary->start, binary->end, survey->busiest_address,
            binary->may_be_elsewhere ? "it is position-independent, and needs its load address"
                                     : "check the file and its load address");
    return !fit.different ||
           profile_strings_add(notes,
                               "%" PRIu64 " of the trace's %" PRIu64 " instructions in %s differ "
                               "from that file, so its symbols may be wrong; check the file and "
                               "its load address.",
                               fit.different, fit.compared, binary->path);
}

static struct survey survey_all(const struct feed *feed)
{
    struct survey survey = {0};
    ARRAY_EACH (process, &feed->fed.processes) {
        survey.needs |= (*process)->needs;
        ARRAY_EACH (tally, &(*process)->tallies)
            survey_tally(feed, (*process)->nodes.items[tally->node], &tally->counts, &survey);
    }
    return survey;
}

bool feed_doubt_binaries(const struct feed *feed, profile_strings *notes)
{
    struct survey survey = survey_all(feed);
    for (size_t i = 0; i < feed->binaries.all.count; i++)
        if (!note_binary(feed, i, &survey, notes))
            return false;
    return true;
}

bool feed_add_doubts(const struct feed *feed, profile_strings *notes)
{
    struct survey survey = survey_all(feed);
    return feed_doubt_binaries(feed, notes) && note_encodings(&survey, notes) &&
           note_needs(&survey, notes);
}
