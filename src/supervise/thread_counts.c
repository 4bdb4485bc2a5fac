/* Reads a thread's counters and shares from its segment, and divides them among region states. */
#include <errno.h>
#include <unistd.h>

#include "supervise/image.h"

enum { CHUNK_BYTES = 32 << 10 };

typedef ARRAY(struct share) share_list;

struct collector {
    const struct image *image;
    uint32_t last_state;
    share_list shares;
    bool has_several_states;
};

/* Takes `count` items from a piece, the first of which is number `index` of the thread. */
typedef bool item_taker(struct collector *collector, const void *items, size_t index, size_t count);

static bool take_counters(struct collector *collector, const void *items, size_t index,
                          size_t count)
{
    const int64_t *values = items;
    for (size_t i = 0; i < count; i++)
        if (values[i] && !array_push(&collector->shares,
                                     (struct share){index + i, collector->last_state, values[i]}))
            return false;
    return true;
}

static bool take_shares(struct collector *collector, const void *items, size_t index, size_t count)
{
    (void)index;
    const struct share *shares = items;
    for (size_t i = 0; i < count && shares[i].counter != NO_COUNTER; i++) {
        struct share deducted = {shares[i].counter, collector->last_state,
                                 (int64_t) - (uint64_t)shares[i].amount};
        if (!array_push(&collector->shares, shares[i]) || !array_push(&collector->shares, deducted))
            return false;
        collector->has_several_states = true;
    }
    return true;
}

/* Skips the pages that were never written, which are most. */
static bool read_piece(struct collector *collector, const struct record_piece *piece, size_t start,
                       size_t item_bytes, item_taker *take)
{
    uint64_t chunk[CHUNK_BYTES / sizeof(uint64_t)];
    int fd = collector->image->fd;
    off_t end = piece->offset + piece->bytes;
    for (off_t at = piece->offset; at < end && (at = lseek(fd, at, SEEK_DATA)) >= 0 && at < end;) {
        ssize_t size = pread(fd, chunk, end - at < CHUNK_BYTES ? end - at : CHUNK_BYTES, at);
        if (size <= 0 ||
            !take(collector, chunk, (start + at - piece->offset) / item_bytes, size / item_bytes))
            return false;
        at += size;
    }
    return true;
}

static int by_counter(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->counter != b->counter ? COMPARE(a->counter, b->counter) : COMPARE(a->state, b->state);
}

static int by_state(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return a->state != b->state ? COMPARE(a->state, b->state) : COMPARE(a->counter, b->counter);
}

/* A signal can take back a count after another thread has credited it to a state. The debt that
 * this leaves in a later state is set against the counter's other shares. */
static void cancel_debts(struct share *first, struct share *end)
{
    int64_t debt = 0;
    for (struct share *share = first; share < end; share++) {
        if (share->amount < 0) {
            debt = (int64_t)((uint64_t)debt - share->amount);
            share->amount = 0;
        }
    }
    for (struct share *share = first; share < end && debt > 0; share++) {
        int64_t paid = share->amount < debt ? share->amount : debt;
        share->amount -= paid;
        debt -= paid;
    }
}

/* Leaves one share for each pair of a state and a counter, in that order. */
static void combine(share_list *shares)
{
    array_sort(shares, by_counter);
    struct share *kept = shares->items, *first_of_counter = kept;
    ARRAY_EACH (share, shares) {
        if (kept > shares->items && by_counter(share, kept - 1) == 0) {
            kept[-1].amount = (int64_t)((uint64_t)kept[-1].amount + share->amount);
            continue;
        }
        if (share->counter != first_of_counter->counter) {
            cancel_debts(first_of_counter, kept);
            first_of_counter = kept;
        }
        *kept++ = *share;
    }
    cancel_debts(first_of_counter, kept);
    shares->count = kept - shares->items;
    array_sort(shares, by_state);
}

static const struct image_unit *unit_before(const struct image *image, uint32_t counter)
{
    size_t low = 0, high = image->units.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(image->units.items[middle].first_counter <= counter ? &low : &high) = middle;
    }
    return &image->units.items[low];
}

static bool add_terms(struct harvest *harvest, const struct image *image, struct share share,
                      share_list *terms)
{
    const struct image_unit *near = unit_before(image, share.counter);
    struct harvest_unit *unit = &harvest->units.items[near->number];
    uint32_t counter = share.counter - near->first_counter;
    if (counter >= unit->unit->description->counter_count)
        return true;
    if (!unit->terms.firsts &&
        !unit_terms_make(&unit->terms, &harvest->counts, unit->unit, unit->description.module))
        return false;
    for (uint32_t i = unit->terms.firsts[counter]; i < unit->terms.firsts[counter + 1]; i++) {
        const struct unit_term *term = &unit->terms.all.items[i];
        if (!array_push(terms, (struct share){term->meaning + 1, share.state,
                                              (int64_t)(term->factor * share.amount)}))
            return false;
    }
    return true;
}

/* The counters of units are turned into what they stand for, before debts are settled: an edge that
 * follows from others can run into debt too. A share's `counter` is then its meaning plus one. */
static bool expand_units(struct harvest *harvest, struct collector *collector)
{
    const struct image *image = collector->image;
    share_list terms = {0};
    bool is_expanded = true;
    ARRAY_EACH (share, &collector->shares) {
        if (!is_expanded || share->counter >= image->meanings.count)
            continue;
        int32_t meaning = image->meanings.items[share->counter];
        is_expanded =
            meaning == NO_MEANING
                ? add_terms(harvest, image, *share, &terms)
                : array_push(&terms, (struct share){meaning + 1, share->state, share->amount});
    }
    array_free(&collector->shares);
    collector->shares = terms;
    return is_expanded;
}

static bool add_counter(struct counts *counts, int32_t number, uint64_t amount)
{
    const struct meaning *meaning = counts_meaning(counts, number);
    return counts_add(counts, number, amount) &&
           (meaning->type != RECORD_EDGE || counts_add(counts, meaning->block, amount));
}

/* A running thread may already use counters and regions that the log had not told of. */
static bool add_batches(struct counts *counts, const struct collector *collector, int32_t thread)
{
    const struct image *image = collector->image;
    const struct share *previous = NULL;
    bool has_meanings = image->units.count;
    ARRAY_EACH (share, &collector->shares) {
        uint32_t region = STATE_REGION(share->state);
        if (share->amount <= 0 || share->counter == NO_COUNTER || region >= image->regions.count ||
            (!has_meanings && (share->counter >= image->meanings.count ||
                               image->meanings.items[share->counter] == NO_MEANING)))
            continue;
        if ((!previous || previous->state != share->state) &&
            !counts_begin_batch(counts, thread, image->regions.items[region],
                                STATE_IS_OFF(share->state)))
            return false;
        if (!(has_meanings
                  ? counts_add(counts, (int32_t)share->counter - 1, share->amount)
                  : add_counter(counts, image->meanings.items[share->counter], share->amount)))
            return false;
        previous = share;
    }
    return true;
}

int image_collect_thread(struct harvest *harvest, const struct image *image,
                         const struct image_thread *thread, uint32_t state, struct error *error)
{
    if (thread->row == PROFILE_NONE)
        return 0;
    struct collector collector = {.image = image, .last_state = state};
    bool is_read = true;
    /* Shares first: counters that are read later can only be larger. */
    ARRAY_EACH (piece, &thread->share_pieces)
        is_read = is_read && read_piece(&collector, piece, 0, sizeof(struct share), take_shares);
    size_t start = 0;
    ARRAY_EACH (piece, &thread->counter_pieces) {
        is_read = is_read && read_piece(&collector, piece, start, sizeof(uint64_t), take_counters);
        start += piece->bytes;
    }
    is_read = is_read && (!image->units.count || expand_units(harvest, &collector));
    if (is_read && (collector.has_several_states || image->units.count))
        combine(&collector.shares);
    is_read = is_read && add_batches(&harvest->counts, &collector, thread->row);
    array_free(&collector.shares);
    return is_read ? 0 : error_system(error, errno, "cannot read the program's counters");
}

int image_collect_all(struct harvest *harvest, const struct image *image, struct error *error)
{
    ARRAY_EACH (thread, &image->threads)
        if (image_collect_thread(harvest, image, thread, image->header.state, error))
            return -1;
    return 0;
}
