/* The loop that takes records. It keeps what changes in registers, and has three shortcuts: for an
 * access, for the next instruction of a block, and for a known block after a known block. Whatever
 * they do not cover goes to steps.c and accesses.c, which would give the same result for all. */
#include <inttypes.h>

#include "feed/state.h"

struct cursor {
    struct node *first, *last;
    uint32_t time; /* of `last`, in the draft */
    uint32_t time_limit, access_count, access_limit;
    uint32_t thread;
    uint16_t last_flow;
};

static inline bool is_run_of(const struct node *node, struct feed_record record, uint32_t thread)
{
    return node->address == record.address && node->guard == guard_of(record) &&
           node->owner == thread;
}

static inline bool take_access(struct cursor *cursor, const struct draft *lists,
                               struct feed_record record)
{
    struct node *node = cursor->last;
    uint32_t site = node->quick_sites[record.kind], index = cursor->access_count;
    if (site == TRACE_NONE || record.size - 1 >= FEED_MAX_SIZE || index >= cursor->access_limit ||
        record.address > UINT64_MAX - FEED_MAX_SIZE)
        return false;
    lists->addresses[index] = record.address;
    lists->shapes[index] = node->shapes[record.kind] | shape_of_traits(record.traits) | record.size;
    lists->sites[index] = site;
    lists->times[index] = cursor->time;
    cursor->access_count++;
    node->counts.accesses[record.kind]++;
    node->counts.bytes[record.kind] += record.size;
    return true;
}

/* False, with nothing changed, if the edge is not the one that the node holds. */
static inline bool count_departure(struct node *node, uint16_t flow, uint64_t target)
{
    if (node->flow == FLOW_NEXT || node->flow == FLOW_RETURN)
        return true;
    bool is_branch = node->flow == FLOW_BRANCH;
    bool is_taken =
        flow & FLOW_OUTCOME ? flow & FLOW_WAS_TAKEN : target != node->address + node->length;
    bool has_edge = is_taken | !is_branch;
    if ((has_edge & (target != node->target)) || !node->length || node->flow == FLOW_SYSTEM)
        return false;
    node->target_count += has_edge;
    node->counts.taken += is_taken & is_branch;
    return true;
}

/* Ends the open block, if all is as it was before. Returns the record's node, or NULL. */
static inline struct node *change_block(struct cursor *cursor, struct process *process,
                                        struct feed_record record, uint32_t interval_limit)
{
    struct draft *draft = process->draft;
    struct node *first = cursor->first, *last = cursor->last;
    if (!last->ends_block || !last->is_simple ||
        first->block_length != cursor->time - draft->time ||
        first->block_generation != process->generation || cursor->time >= interval_limit ||
        cursor->access_count >= DRAFT_FULL || draft->step_count >= DRAFT_FULL - 1 ||
        draft->extra_count >= DRAFT_RARE_FULL)
        return NULL;
    struct node *node = *node_slot(process, record.address);
    if (!node || !is_run_of(node, record, cursor->thread) || !node->is_in_scope ||
        !count_departure(last, cursor->last_flow, record.address))
        return NULL;
    draft->steps[draft->step_count++] = (struct trace_step){first->block, cursor->time};
    draft->time = cursor->time;
    cursor->first = node;
    cursor->time_limit = cursor->time + MAX_BLOCK_LENGTH < interval_limit
                             ? cursor->time + MAX_BLOCK_LENGTH
                             : interval_limit;
    return node;
}

/* The time up to which no listener is due. */
static uint32_t interval_limit_of(const struct feed *feed)
{
    uint32_t time = feed->fed.process->draft->time;
    uint64_t left = steps_until_interval(feed);
    if (feed->fed.has_foreseen || !left)
        return 0;
    return left - 1 < UINT32_MAX - time ? time + (uint32_t)(left - 1) : UINT32_MAX;
}

/* Returns the first record that needs more care. There must be an open block. */
static const struct feed_record *take_usual(struct feed *feed, const struct feed_record *record,
                                            const struct feed_record *end)
{
    struct process *process = feed->fed.process;
    struct open_block *open = &feed->fed.open;
    const struct draft before = *process->draft;
    uint32_t interval_limit = interval_limit_of(feed), block_limit = before.time + MAX_BLOCK_LENGTH;
    struct cursor cursor = {
        .first = open->first,
        .last = open->last,
        .time = before.time + open->length,
        .time_limit = block_limit < interval_limit ? block_limit : interval_limit,
        .access_count = before.access_count,
        .access_limit = accesses_quick_limit(feed),
        .thread = feed->fed.thread,
        .last_flow = open->last_flow,
    };
    for (; record < end; record++) {
        if (record->kind <= FEED_STORE) {
            if (!take_access(&cursor, &before, *record))
                break;
            continue;
        }
        struct node *node = cursor.last->next;
        if ((!is_run_of(node, *record, cursor.thread) || cursor.time >= cursor.time_limit) &&
            !(node = change_block(&cursor, process, *record, interval_limit)))
            break;
        node->counts.runs++;
        cursor.last = node;
        cursor.last_flow = record->flow;
        cursor.time++;
    }
    process->draft->access_count = cursor.access_count;
    feed->fed.time += process->draft->time - before.time;
    *open = (struct open_block){cursor.first, cursor.last, cursor.time - process->draft->time,
                                cursor.last_flow, cursor.last == open->last ? open->sp : 0};
    return record;
}

static int check(struct feed_record record, struct error *error)
{
    if (record.kind > FEED_OWNER)
        return error_set(error, "a record has the unknown kind %u", record.kind);
    if (record.kind <= FEED_STORE && record.size > FEED_MAX_SIZE)
        return error_set(error, "an access of %" PRIu32 " bytes is above the limit of %d",
                         record.size, FEED_MAX_SIZE);
    if (record.kind <= FEED_STORE)
        return 0;
    if (record.size > FEED_MAX_LENGTH)
        return error_set(error, "an instruction of %" PRIu32 " bytes is above the limit of %d",
                         record.size, FEED_MAX_LENGTH);
    if ((record.flow & ~FLOW_OUTCOME) >= FEED_FLOW_COUNT)
        return error_set(error, "an instruction has the unknown flow %u", record.flow);
    return 0;
}

static bool take_unusual(struct feed *feed, struct feed_record record)
{
    if (!feed->fed.process && !feed_start_thread(feed))
        return false;
    if (record.kind == FEED_INSTRUCTION)
        return steps_take_instruction(feed, record);
    return record.kind == FEED_OWNER ? steps_take_owner(feed, record) : accesses_take(feed, record);
}

int feed_records(struct feed *feed, const struct feed_record *records, size_t count,
                 struct error *error)
{
    if (feed->fed.has_failed || !count)
        return feed_status(feed, error);
    bool takes_shortcuts = !feed->setup.choice->common.avoids_tuning;
    for (const struct feed_record *end = records + count; records < end; records++) {
        if (takes_shortcuts && feed->fed.open.length &&
            (records = take_usual(feed, records, end)) == end)
            break;
        if (check(*records, error))
            return -1;
        if (!take_unusual(feed, *records))
            return feed_status(feed, error);
    }
    return 0;
}
