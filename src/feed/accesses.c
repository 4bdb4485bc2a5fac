/* Counts an access and adds it to the draft. This is the whole of it; records.c has a shortcut. */
#include "feed/state.h"

enum { MOST_ACCESSES = DRAFT_FULL + DRAFT_BURST - 1, MOST_EXTRAS = 2 * DRAFT_RARE_FULL - 1 };
enum { MOST_MASKED_BYTES = 64 };

static uint64_t until_interval(const struct feed *feed)
{
    bool counts_accesses = false;
    uint64_t left = feed->setup.on_interval
                        ? pipeline_interval_left(feed->fed.process->pipeline, &counts_accesses)
                        : 0;
    return counts_accesses ? left : UINT64_MAX;
}

uint32_t accesses_quick_limit(const struct feed *feed)
{
    uint64_t left = until_interval(feed), count = feed->fed.process->draft->access_count;
    return left < MOST_ACCESSES - count ? count + left - (left > 0) : MOST_ACCESSES - 1;
}

/* Between blocks, that is an instruction which has no run of its own. Its accesses get the time of
 * the next, like those of one that faults. */
static struct node *find_owner(struct feed *feed)
{
    if (feed->fed.open.length)
        return feed->fed.open.last;
    if (!feed_present_thread(feed)->owner &&
        !steps_take_owner(feed, (struct feed_record){.kind = FEED_OWNER}))
        return NULL;
    struct node *node = feed_present_thread(feed)->owner;
    return node_adopt(feed, node) ? node : NULL;
}

static void watch_stack(struct feed *feed, const struct node *node, struct feed_record record)
{
    const struct encoding *encoding = node_encoding(feed, node);
    if (node != feed->fed.open.last)
        return;
    if (node->flow == FLOW_RETURN && record.kind == FEED_LOAD)
        feed->fed.open.sp = record.address + record.size + (encoding ? encoding->popped : 0);
    else if ((node->flow == FLOW_CALL || node->flow == FLOW_INDIRECT_CALL) &&
             record.kind == FEED_STORE)
        feed->fed.open.sp = record.address;
}

/* Whether its block's work leaves its accesses out. */
static bool needs_extras(const struct feed *feed, const struct node *node)
{
    const struct encoding *encoding = node_encoding(feed, node);
    return (feed->fed.process->needs & NEEDS_WORK) && (!encoding || encoding->has_units);
}

static void add_extra(struct draft *draft, const struct encoding *encoding,
                      struct feed_record record, uint32_t time)
{
    if (!draft->extra_count || draft->extras[draft->extra_count - 1].time != time)
        draft->extras[draft->extra_count++] = (struct trace_extra){.time = time};
    struct trace_work *work = &draft->extras[draft->extra_count - 1].work;
    if (record.kind == FEED_STORE) {
        work->stores++;
        work->bytes_stored += record.size;
    } else {
        work->loads++;
        work->bytes_loaded += record.size;
        work->flops += encoding ? encoding_flops_of_load(encoding, record.size) : 0;
    }
}

static void add_access(const struct feed *feed, struct node *node, struct feed_record record,
                       uint32_t time)
{
    struct draft *draft = feed->fed.process->draft;
    uint32_t site = pipeline_site(feed->fed.process->pipeline, node->instruction, record.kind);
    uint32_t flags = node->shapes[record.kind] | shape_of_traits(record.traits);
    if (site == TRACE_NONE)
        return;
    if (node->is_simple && !needs_extras(feed, node) && !(flags & SHAPE_MASKED))
        node->quick_sites[record.kind] = site;
    if (record.size > MOST_MASKED_BYTES)
        flags &= ~SHAPE_MASKED;
    draft->addresses[draft->access_count] = record.address;
    draft->shapes[draft->access_count] = flags | clipped_size(record.address, record.size);
    draft->sites[draft->access_count] = site;
    draft->times[draft->access_count++] = time;
}

static bool must_flush(const struct feed *feed)
{
    const struct draft *draft = feed->fed.process->draft;
    if (!feed->fed.open.length && draft_is_full(draft))
        return true;
    return draft->access_count >= MOST_ACCESSES || draft->extra_count >= MOST_EXTRAS ||
           until_interval(feed) == 0;
}

bool accesses_take(struct feed *feed, struct feed_record record)
{
    if (!feed_has_accesses(feed))
        return true;
    struct node *node = find_owner(feed);
    if (!node)
        return false;
    node->counts.accesses[record.kind]++;
    node->counts.bytes[record.kind] += record.size;
    watch_stack(feed, node, record);
    if (!node->is_in_scope)
        return true;
    struct draft *draft = feed->fed.process->draft;
    uint32_t time = draft->time + (feed->fed.open.length ? feed->fed.open.length : 1);
    if (needs_extras(feed, node))
        add_extra(draft, node_encoding(feed, node), record, time);
    if (record.size)
        add_access(feed, node, record, time);
    if (must_flush(feed))
        steps_flush_all_but_last(feed);
    return true;
}
