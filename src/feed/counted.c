/* From a process's tallies and edges to the counts that a live run would have left, and to rows
 * for what has no encoding. Each instruction is given as a block of its own; analysis/block_map.c
 * joins those that always ran together. */
#include "feed/results.h"
#include "profile/tables_observed.h"

struct counter_entry {
    int32_t thread, meaning;
    uint64_t amount;
};

struct counting {
    struct feed *feed;
    const struct process *process;
    struct counts *counts;
    struct error *error;
    ARRAY(struct resolved_code) resolved; /* by node */
    ARRAY(struct counter_entry) entries;
    ARRAY(struct observed_row) rows;
    struct intern row_keys;
    uint64_t left_out;
};

static bool add_entry(struct counting *counting, uint32_t thread, struct meaning meaning,
                      const void *bytes, uint64_t amount)
{
    if (!amount)
        return true;
    int32_t number = counts_define(counting->counts, meaning, bytes);
    return number >= 0 &&
           array_push(&counting->entries, (struct counter_entry){(int32_t)thread, number, amount});
}

static struct meaning block_meaning(const struct feed *feed, const struct node *node)
{
    struct meaning block = {
        .place = node->place, .type = RECORD_BLOCK, .block = NO_MEANING, .size = node->length};
    if (node->flow == FLOW_BRANCH || node->flow == FLOW_JUMP || node->flow == FLOW_CALL)
        block.target = binaries_place(&feed->binaries, node->address + node->length +
                                                           node_encoding(feed, node)->distance);
    return block;
}

static int32_t define_block(struct counting *counting, const struct node *node)
{
    return counts_define(counting->counts, block_meaning(counting->feed, node),
                         node_encoding(counting->feed, node)->bytes);
}

/* A branch that is not taken counts an empty block behind it. */
static bool count_encoded(struct counting *counting, const struct node *node,
                          const struct node_tally *tally)
{
    const struct encoding *encoding = node_encoding(counting->feed, node);
    const struct feed_counts *counts = &tally->counts;
    int32_t block = define_block(counting, node);
    struct meaning units = {.type = RECORD_UNITS, .block = block};
    struct meaning behind = {.place = {node->place.module, node->place.offset + node->length},
                             .type = RECORD_BLOCK,
                             .block = block};
    return block >= 0 &&
           add_entry(counting, tally->thread, block_meaning(counting->feed, node), encoding->bytes,
                     counts->runs) &&
           add_entry(counting, tally->thread, units, NULL,
                     encoding_units(encoding, counts, feed_has_accesses(counting->feed))) &&
           add_entry(counting, tally->thread, behind, NULL,
                     node->flow == FLOW_BRANCH ? counts->runs - counts->taken : 0);
}

static struct observed_row *row_for(struct counting *counting, uint32_t thread,
                                    const struct node *node)
{
    const uint32_t key[] = {thread, node->number};
    int32_t number = intern_add(&counting->row_keys, key, sizeof key);
    struct observed_row fresh = {
        .thread = (int32_t)thread, .instruction = (int32_t)node->number, .flow = node->flow};
    if (number < 0 ||
        ((size_t)number == counting->rows.count && !array_push(&counting->rows, fresh)))
        return NULL;
    return &counting->rows.items[number];
}

static bool count_tally(struct counting *counting, const struct node_tally *tally)
{
    const struct node *node = counting->process->nodes.items[tally->node];
    const struct feed_counts *counts = &tally->counts;
    bool is_encoded = node->encoding != NO_ENCODING;
    if (is_encoded && !count_encoded(counting, node, tally))
        return false;
    if (!counting->resolved.items[tally->node].is_in_scope) {
        counting->left_out += is_encoded ? 0 : counts->runs;
        return true;
    }
    if (is_encoded && !counts->accesses[false] && !counts->accesses[true])
        return true;
    struct observed_row *row = row_for(counting, tally->thread, node);
    if (!row)
        return false;
    row->executions = is_encoded ? 0 : counts->runs;
    row->taken = is_encoded ? 0 : counts->taken;
    row->loads = counts->accesses[false];
    row->stores = counts->accesses[true];
    row->bytes_loaded = counts->bytes[false];
    row->bytes_stored = counts->bytes[true];
    return true;
}

static bool is_call(const struct counting *counting, const struct node *source,
                    const struct node *target)
{
    const struct resolved_code *from = &counting->resolved.items[source->number];
    const struct resolved_code *to = &counting->resolved.items[target->number];
    return to->is_in_scope && (source->flow == FLOW_CALL || source->flow == FLOW_INDIRECT_CALL ||
                               (to->is_entry && !places_are_equal(from->function, to->function)));
}

static bool count_edge(struct counting *counting, const struct node_edge *edge)
{
    const struct node *source = counting->process->nodes.items[edge->node];
    const struct node *target = *node_slot(counting->process, edge->target);
    if (!target)
        return true;
    if (source->encoding != NO_ENCODING && target->encoding != NO_ENCODING) {
        if (source->flow != FLOW_INDIRECT_JUMP && source->flow != FLOW_INDIRECT_CALL)
            return true; /* it follows from the counts */
        struct meaning meaning = {
            .target = target->place, .type = RECORD_EDGE, .block = define_block(counting, source)};
        return meaning.block >= 0 && add_entry(counting, edge->thread, meaning, NULL, edge->count);
    }
    if (!is_call(counting, source, target))
        return true;
    struct observed_row *row = row_for(counting, edge->thread, target);
    if (row)
        row->calls += edge->count;
    return row;
}

static int compare_entries(const void *left, const void *right)
{
    const struct counter_entry *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->meaning, b->meaning);
}

static bool add_batches(struct counting *counting)
{
    array_sort(&counting->entries, compare_entries);
    ARRAY_EACH (entry, &counting->entries) {
        bool is_first = entry == counting->entries.items || entry[-1].thread != entry->thread;
        if ((is_first &&
             !counts_begin_batch(counting->counts, entry->thread, PROFILE_NONE, false)) ||
            !counts_add(counting->counts, entry->meaning, entry->amount))
            return false;
    }
    return true;
}

static int count_all(struct counting *counting)
{
    const struct process *process = counting->process;
    if (!array_extend(&counting->resolved, process->nodes.count + 1))
        return error_no_memory(counting->error);
    for (size_t i = 0; i < process->nodes.count; i++)
        if (resolver_code_at(counting->feed->resolver, process->nodes.items[i]->place,
                             &counting->resolved.items[i], counting->error))
            return -1;
    ARRAY_EACH (tally, &process->tallies)
        if (!count_tally(counting, tally))
            return error_no_memory(counting->error);
    ARRAY_EACH (edge, &process->edges)
        if (!count_edge(counting, edge))
            return error_no_memory(counting->error);
    return add_batches(counting) ? 0 : error_no_memory(counting->error);
}

static struct source_row describe_source(const struct feed *feed, const struct process *process)
{
    struct source_row source = {.has_instructions = !(feed->gaps & FEED_LACKS_INSTRUCTIONS),
                                .has_accesses = feed_has_accesses(feed)};
    source.has_flow = source.has_instructions;
    ARRAY_EACH (tally, &process->tallies) {
        const struct node *node = process->nodes.items[tally->node];
        source.has_encodings |= node->encoding != NO_ENCODING;
        source.has_flow &= node->knows_flow || !tally->counts.runs;
    }
    return source;
}

static struct place place_of(void *counting, uint32_t node)
{
    return ((struct counting *)counting)->process->nodes.items[node]->place;
}

static uint32_t name_of(void *counting, uint32_t thread)
{
    (void)counting;
    return thread;
}

static int compare_rows(const void *left, const void *right)
{
    const struct observed_row *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->instruction, b->instruction);
}

static int add_rows(struct counting *counting, struct findings *observed)
{
    struct source_row source = describe_source(counting->feed, counting->process);
    if (findings_add(observed, &sources_table, &source, counting->error))
        return -1;
    array_sort(&counting->rows, compare_rows);
    ARRAY_EACH (row, &counting->rows)
        if (findings_add(observed, &observed_table, row, counting->error))
            return -1;
    return findings_seal(observed, &(struct finding_names){counting, place_of, name_of},
                         counting->error);
}

int feed_count_process(struct feed *feed, const struct process *process, struct counts *counts,
                       struct findings *observed, struct profile_run *run, struct error *error)
{
    struct counting counting = {.feed = feed, .process = process, .counts = counts, .error = error};
    bool has_failed = count_all(&counting) || add_rows(&counting, observed);
    run->instructions_left_out += counting.left_out;
    array_free(&counting.resolved);
    array_free(&counting.entries);
    array_free(&counting.rows);
    intern_free(&counting.row_keys);
    return has_failed ? -1 : 0;
}
