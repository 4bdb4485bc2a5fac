/* Moves counts from the nodes, which have room for one thread and one edge, to their process. */
#include "feed/state.h"

static bool move_edge(struct process *process, struct node *node)
{
    if (!node->target_count)
        return true;
    const uint64_t key[] = {(uint64_t)node->owner << 32 | node->number, node->target};
    int32_t number = intern_add(&process->edge_keys, key, sizeof key);
    if (number < 0 || ((size_t)number == process->edges.count &&
                       !array_push(&process->edges,
                                   (struct node_edge){node->owner, node->number, node->target, 0})))
        return false;
    process->edges.items[number].count += node->target_count;
    node->target_count = 0;
    return true;
}

static bool move_counts(struct process *process, struct node *node)
{
    const struct feed_counts *counts = &node->counts;
    if (!(counts->runs | counts->taken | counts->accesses[false] | counts->accesses[true]))
        return true;
    const uint32_t key[] = {node->owner, node->number};
    int32_t number = intern_add(&process->tally_keys, key, sizeof key);
    if (number < 0 ||
        ((size_t)number == process->tallies.count &&
         !array_push(&process->tallies, (struct node_tally){.thread = key[0], .node = key[1]})))
        return false;
    struct feed_counts *sum = &process->tallies.items[number].counts;
    sum->runs += counts->runs;
    sum->taken += counts->taken;
    for (int is_store = 0; is_store < 2; is_store++) {
        sum->accesses[is_store] += counts->accesses[is_store];
        sum->bytes[is_store] += counts->bytes[is_store];
    }
    node->counts = (struct feed_counts){0};
    return true;
}

static bool move_all(struct feed *feed, struct process *process, struct node *node)
{
    return (move_counts(process, node) && move_edge(process, node)) || feed_no_memory(feed);
}

bool node_adopt(struct feed *feed, struct node *node)
{
    if (node->owner != feed->fed.thread && !move_all(feed, feed->fed.process, node))
        return false;
    node->owner = feed->fed.thread;
    return true;
}

bool node_add_edge(struct feed *feed, struct node *node, uint64_t target)
{
    if (node->target != target && !move_edge(feed->fed.process, node))
        return feed_no_memory(feed);
    node->target = target;
    node->target_count++;
    return true;
}

bool tallies_gather(struct feed *feed, struct process *process)
{
    ARRAY_EACH (node, &process->nodes)
        if (!move_all(feed, process, *node))
            return false;
    return true;
}
