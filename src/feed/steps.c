/* Gathers instructions into blocks, and counts where they lead. This is the whole of it; records.c
 * has shortcuts for the usual cases.
 *
 * A block stays open until an instruction comes that does not continue it, since until then more
 * accesses may come. An instruction that has once been seen to jump ends every later block, so
 * that even without kinds of instruction, blocks settle to about what a decoder would find. */
#include "feed/state.h"

enum { RETURN_ADDRESS_BYTES = 8, LONGEST_CALL = 8 };

static uint32_t number_block(struct process *process, struct node *first, uint32_t length)
{
    if (first->block_length == length && first->block_generation == process->generation)
        return first->block;
    uint32_t members[MAX_BLOCK_LENGTH];
    const struct node *node = first;
    for (uint32_t i = 0; i < length; i++, node = node->next)
        members[i] = node->instruction;
    uint32_t block = pipeline_block(process->pipeline, members, length);
    if (block != TRACE_NONE) {
        first->block = block;
        first->block_length = length;
        first->block_generation = process->generation;
    }
    return block;
}

static void add_step(struct feed *feed, struct node *first, uint32_t length)
{
    struct draft *draft = feed->fed.process->draft;
    feed->fed.time += length;
    if (!length || !first->is_in_scope)
        return;
    uint32_t block = number_block(feed->fed.process, first, length);
    draft->time += length;
    if (block != TRACE_NONE)
        draft->steps[draft->step_count++] = (struct trace_step){block, draft->time};
}

static void flush_if_full(const struct process *process)
{
    if (draft_is_full(process->draft))
        pipeline_flush(process->pipeline);
}

void steps_add_transfer(struct feed *feed, enum transfer_kind kind, const struct node *node,
                        uint64_t sp)
{
    struct process *process = feed->fed.process;
    struct draft *draft = process->draft;
    if (!(process->needs & NEEDS_TRANSFERS))
        return;
    draft->transfers[draft->transfer_count++] =
        (struct trace_transfer){sp, draft->time, node ? node->instruction : TRACE_NONE, kind};
    flush_if_full(process);
}

void steps_close_block(struct feed *feed)
{
    struct open_block open = feed->fed.open;
    if (!open.length)
        return;
    add_step(feed, open.first, open.length);
    feed->fed.open = (struct open_block){.last = &feed->nowhere};

    struct node *last = open.last;
    struct thread *thread = feed_present_thread(feed);
    thread->owner = last;
    thread->departure = (struct departure){last, open.last_flow};
    last->counts.taken += last->flow == FLOW_BRANCH && (open.last_flow & FLOW_WAS_TAKEN);
    if (last->flow == FLOW_CALL || last->flow == FLOW_INDIRECT_CALL)
        steps_add_transfer(feed, TRANSFER_CALL, last, open.sp);
    else if (last->flow == FLOW_RETURN)
        steps_add_transfer(feed, TRANSFER_RETURN, last, open.sp);
    else if (last->flow == FLOW_INDIRECT_JUMP)
        steps_add_transfer(feed, TRANSFER_JUMP, last, 0);
    if (feed->fed.has_foreseen || draft_is_full(feed->fed.process->draft))
        pipeline_flush(feed->fed.process->pipeline);
    feed->fed.has_foreseen = false;
}

void steps_flush_all_but_last(struct feed *feed)
{
    struct open_block *open = &feed->fed.open;
    if (open->length) {
        add_step(feed, open->first, open->length - 1);
        open->first = open->last;
        open->length = 1;
    }
    pipeline_flush(feed->fed.process->pipeline);
}

static bool follow_branch(struct feed *feed, struct node *branch, uint16_t flow, uint64_t address)
{
    bool is_taken = flow & FLOW_WAS_TAKEN;
    if (!(flow & FLOW_OUTCOME)) {
        branch->knows_flow &= branch->length != 0;
        is_taken = address != branch->address + branch->length;
        branch->counts.taken += is_taken;
    }
    return !is_taken || node_add_edge(feed, branch, address);
}

static bool always_accesses_word(const struct node *node, bool is_store)
{
    const struct feed_counts *counts = &node->counts;
    return counts->runs && counts->accesses[is_store] == counts->runs &&
           counts->bytes[is_store] == counts->runs * RETURN_ADDRESS_BYTES;
}

/* Analyses find the stack from its marked accesses. Where nothing says which those are, a return
 * gives itself away: it loads a word, and jumps to just behind one that stored a word and jumped.
 * It is enough to look when that place runs for the first time. */
static void notice_return(const struct process *process, struct node *last, uint64_t address)
{
    if (!always_accesses_word(last, false) || last->counts.accesses[true])
        return;
    for (unsigned length = 2; length <= LONGEST_CALL; length++) {
        struct node *call = *node_slot(process, address - length);
        if (call && call->length == length && call->ends_block &&
            always_accesses_word(call, true)) {
            call->shapes[true] |= SHAPE_STACK;
            last->shapes[false] |= SHAPE_STACK;
        }
    }
}

bool steps_arrive(struct feed *feed, uint64_t address)
{
    struct thread *thread = feed_present_thread(feed);
    struct node *last = thread->departure.node;
    if (!last)
        return true;
    thread->departure.node = NULL;
    if (address != last->address + last->length) {
        last->ends_block = true;
        last->next = &feed->nowhere;
    }
    if (last->flow == FLOW_NEXT || last->flow == FLOW_RETURN || last->flow == FLOW_SYSTEM)
        return true;
    if (!node_adopt(feed, last))
        return false;
    return last->flow == FLOW_BRANCH ? follow_branch(feed, last, thread->departure.flow, address)
                                     : node_add_edge(feed, last, address);
}

static bool continues_block(const struct feed *feed, const struct node *node)
{
    const struct open_block *open = &feed->fed.open;
    const struct node *last = open->last;
    return !last->ends_block && node->address == last->address + last->length &&
           node->is_in_scope && node->function == last->function &&
           open->length < MAX_BLOCK_LENGTH && !feed->fed.has_foreseen;
}

static void link_to_last(struct feed *feed, struct node *node)
{
    struct node *last = feed->fed.open.last;
    feed->fed.process->generation += last->next != node && last->next != &feed->nowhere;
    last->next = node;
}

static void announce_binaries(struct feed *feed)
{
    struct process *process = feed->fed.process;
    struct draft *draft = process->draft;
    while (process->announced_code < feed->binaries.code.count) {
        const struct binary_code *code = &feed->binaries.code.items[process->announced_code++];
        if (!(process->needs & NEEDS_NOTICES))
            continue;
        draft->notices[draft->notice_count++] =
            (struct trace_notice){.address = code->address,
                                  .bytes = code->size,
                                  .other = code->offset,
                                  .time = draft->time,
                                  .kind = NOTICE_MODULE,
                                  .instruction = TRACE_NONE,
                                  .module = feed->binaries.all.items[code->binary].module};
        flush_if_full(process);
    }
}

static bool start_block(struct feed *feed, struct node *node)
{
    steps_close_block(feed);
    announce_binaries(feed);
    feed->fed.open.first = node;
    struct node *last = feed_present_thread(feed)->departure.node;
    if (node->is_new && last && !last->knows_flow && node->address != last->address + last->length)
        notice_return(feed->fed.process, last, node->address);
    return steps_arrive(feed, node->address);
}

uint64_t steps_until_interval(const struct feed *feed)
{
    bool counts_accesses = true;
    uint64_t left = feed->setup.on_interval
                        ? pipeline_interval_left(feed->fed.process->pipeline, &counts_accesses)
                        : 0;
    return counts_accesses ? UINT64_MAX : left;
}

/* The pipeline can end the interval only after the instruction's accesses. The listener is not to
 * wait for those. */
static void foresee_interval(struct feed *feed)
{
    const struct open_block *open = &feed->fed.open;
    if (!open->last->is_in_scope || steps_until_interval(feed) != open->length)
        return;
    steps_flush_all_but_last(feed);
    if (steps_until_interval(feed) != 1) /* the slice has ended */
        return;
    feed->fed.has_foreseen = true;
    feed->setup.on_interval(
        feed->setup.interval_context,
        pipeline_foresee_phase(feed->fed.process->pipeline, open->last->instruction));
}

bool steps_take_instruction(struct feed *feed, struct feed_record record)
{
    struct open_block *open = &feed->fed.open;
    struct node *node = node_find(feed, record);
    if (!node)
        return false;
    if (continues_block(feed, node))
        link_to_last(feed, node);
    else if (!start_block(feed, node))
        return false;
    open->last = node;
    open->last_flow = record.flow;
    open->length++;
    node->counts.runs++;
    node->is_new = false;
    foresee_interval(feed);
    return true;
}

bool steps_take_owner(struct feed *feed, struct feed_record record)
{
    if (feed->fed.open.length && feed->fed.open.last->address == record.address)
        return true;
    steps_close_block(feed);
    struct node *node = *node_slot(feed->fed.process, record.address);
    if (!node || !node->guard)
        node = node_find(feed, (struct feed_record){.address = record.address,
                                                    .size = record.size,
                                                    .kind = FEED_INSTRUCTION});
    feed_present_thread(feed)->owner = node;
    return node;
}
