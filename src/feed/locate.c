/* Finds where a position-independent binary was loaded, from the encodings of code that is in none.
 *
 * A file moves by whole pages. So an instruction can be at only one place in each of its pages, and
 * votes for each shift at which the bytes agree. The winner stands if nearly all the instructions
 * that it puts in the binary agree with it. */
#include <string.h>

#include "feed/results.h"

enum { VOTER_BYTES = 4, LEAST_AGREEING_BYTES = 32, MOST_COMPARISONS = 1 << 27 };

struct ballot {
    struct intern shifts;
    ARRAY(uint64_t) votes;
    uint64_t winner, winner_votes;
};

static bool holds(const struct binary_code *code, uint64_t offset, const struct encoding *encoding)
{
    return encoding->length <= code->size - offset &&
           memcmp(code->bytes + offset, encoding->bytes, encoding->length) == 0;
}

struct binary_fit feed_fit_binary(const struct feed *feed, size_t binary, uint64_t shift)
{
    struct binary_fit fit = {0};
    ARRAY_EACH (process, &feed->fed.processes) {
        ARRAY_EACH (node, &(*process)->nodes) {
            const struct encoding *encoding = node_encoding(feed, *node);
            uint64_t address = (*node)->address - shift;
            const struct binary_code *code = binaries_code_at(&feed->binaries, binary, address);
            fit.inside += code != NULL;
            if (!code || !encoding)
                continue;
            bool agrees = holds(code, address - code->address, encoding);
            fit.compared++;
            fit.different += !agrees;
            fit.agreeing_bytes += agrees ? encoding->length : 0;
        }
    }
    return fit;
}

/* If memory runs out, a vote is lost; the winner is checked in any case. */
static void vote(struct ballot *ballot, uint64_t shift)
{
    if (ballot->votes.count == intern_count(&ballot->shifts) && !array_push(&ballot->votes, 0))
        return;
    int32_t number = intern_add(&ballot->shifts, &shift, sizeof shift);
    if (number >= 0 && ++ballot->votes.items[number] > ballot->winner_votes) {
        ballot->winner_votes++;
        ballot->winner = shift;
    }
}

static void poll_node(const struct feed *feed, const struct node *node,
                      const struct binary_code *code, struct ballot *ballot)
{
    const struct encoding *encoding = node_encoding(feed, node);
    if (!encoding || encoding->length < VOTER_BYTES || node->place.module != ANONYMOUS_MODULE)
        return;
    for (uint64_t offset = (node->address - code->address) % BINARY_PAGE; offset < code->size;
         offset += BINARY_PAGE)
        if (code->bytes[offset] == encoding->bytes[0] && holds(code, offset, encoding))
            vote(ballot, node->address - (code->address + offset));
}

static void poll_all(const struct feed *feed, const struct binary_code *code, struct ballot *ballot)
{
    size_t stride = 1 + feed->fed.node_count * (code->size / BINARY_PAGE) / MOST_COMPARISONS;
    ARRAY_EACH (process, &feed->fed.processes)
        for (size_t i = 0; i < (*process)->nodes.count; i += stride)
            poll_node(feed, (*process)->nodes.items[i], code, ballot);
}

bool feed_find_load_address(const struct feed *feed, size_t index, uint64_t *load_address)
{
    const struct binary *binary = &feed->binaries.all.items[index];
    struct ballot ballot = {0};
    ARRAY_EACH (code, &feed->binaries.code)
        if (code->binary == index && binary->may_be_elsewhere)
            poll_all(feed, code, &ballot);
    intern_free(&ballot.shifts);
    array_free(&ballot.votes);
    if (!ballot.winner_votes || feed_fit_binary(feed, index, 0).inside)
        return false;
    struct binary_fit fit = feed_fit_binary(feed, index, ballot.winner);
    *load_address = binary->lowest_page + ballot.winner;
    return fit.agreeing_bytes >= LEAST_AGREEING_BYTES && fit.different <= fit.compared / 100;
}
