/* Counting rules: docs/counting.md. The engine counts blocks, fall-throughs and indirect edges;
 * taken branches, direct edges and calls all follow from those, here. */
#include "analysis/count_rows.h"

#include "analysis/code_tables.h"
#include "analysis/finding_rows.h"

/* A basic block's figures in the batch at hand. */
struct figures {
    uint64_t count, not_taken, taken;
    /* Negative if a call was moved to a function's region but never counted outside it: a signal
     * entered, or the call raced with another thread. That region's batch comes later, and pays. */
    int64_t calls;
    /* Another thread can change the region between a branch and the block behind it. Then one batch
     * has a fall-through too many, and another of the same thread a taken branch too many. */
    uint64_t surplus_not_taken;
    bool is_touched;
};

/* An edge (from `block` to `other`) or a sum (of `kind`, at instruction `other`). */
struct item {
    int32_t block, other, kind;
    uint64_t amount;
};

typedef ARRAY(struct item) item_list;

struct writer {
    const struct counts *counts;
    struct profile *profile;
    const struct profile_sink *sink;
    struct error *error;
    struct block_map map;
    block_roles roles;
    ARRAY(struct figures) figures; /* by basic block */
    ARRAY(int32_t) touched;
    item_list edges, sums, executions;
    struct intern region_entry_keys;
    bool is_out_of_memory;
};

static struct figures *touch(struct writer *writer, int32_t block)
{
    struct figures *figures = &writer->figures.items[block];
    if (!figures->is_touched && !array_push(&writer->touched, block))
        writer->is_out_of_memory = true;
    figures->is_touched = true;
    return figures;
}

static void add_item(struct writer *writer, item_list *list, struct item item)
{
    if (!array_push(list, item))
        writer->is_out_of_memory = true;
}

static const struct code_instruction *instruction_at(const struct writer *writer,
                                                     struct place place)
{
    const struct code_spot *spot = block_map_spot(&writer->map, place);
    if (!spot || spot->instruction == CODE_NONE)
        return NULL;
    return &writer->map.instructions.items[spot->instruction];
}

static const struct code_instruction *last_of(const struct writer *writer, int32_t meaning)
{
    uint32_t count = meaning == NO_MEANING ? 0 : writer->map.spans.items[meaning].count;
    return count ? block_map_member(&writer->map, meaning, count - 1) : NULL;
}

static void add_runs(struct writer *writer, int32_t meaning, uint64_t runs)
{
    for (uint32_t i = 0; i < writer->map.spans.items[meaning].count; i++) {
        const struct code_instruction *instruction = block_map_member(&writer->map, meaning, i);
        if (instruction->index != 0)
            continue;
        const struct block_role *role = &writer->roles.items[instruction->block];
        struct figures *figures = touch(writer, instruction->block);
        figures->count += runs;
        figures->calls += role->is_ir && role->is_entry ? runs : 0;
    }
    const struct code_instruction *branch =
        last_of(writer, counts_meaning(writer->counts, meaning)->block);
    if (branch)
        touch(writer, branch->block)->not_taken += runs;
}

static bool is_call(enum isa_flow flow, const struct block_role *from, const struct block_role *to)
{
    bool is_from_outside = from->function != to->function;
    if (flow != FLOW_CALL && flow != FLOW_INDIRECT_CALL)
        return to->is_entry && is_from_outside;
    /* The head of a split function calls its body; only the body's calls of itself are recursion.
     */
    return !to->is_openmp_body && (is_from_outside || !to->is_split_body || from->is_split_body);
}

static void add_edge(struct writer *writer, const struct code_instruction *source,
                     struct place target_place, uint64_t count)
{
    const struct code_instruction *target = instruction_at(writer, target_place);
    if (!source || !target || !count)
        return;
    const struct block_role *from = &writer->roles.items[source->block];
    const struct block_role *to = &writer->roles.items[target->block];
    if (!to->is_ir && is_call(source->flow, from, to))
        touch(writer, target->block)->calls += count;
    if (from->row != PROFILE_NONE && to->row != PROFILE_NONE)
        add_item(writer, &writer->edges, (struct item){from->row, to->row, 0, count});
}

static void add_sum(struct writer *writer, const struct code_instruction *at,
                    enum profile_sum_kind kind, uint64_t amount)
{
    int32_t row = at ? writer->roles.items[at->block].row : PROFILE_NONE;
    if (row != PROFILE_NONE)
        add_item(writer, &writer->sums, (struct item){row, at->index, kind, amount});
}

static void add_units(struct writer *writer, const struct meaning *units, uint64_t amount)
{
    int32_t offset = 0;
    for (uint32_t i = 0; i < writer->map.spans.items[units->block].count; i++) {
        const struct code_instruction *instruction =
            block_map_member(&writer->map, units->block, i);
        if (offset == units->detail)
            add_sum(writer, instruction, PROFILE_UNITS, amount);
        offset += instruction->length;
    }
}

/* The call that the routine returns to, or failing that the routine itself. */
static const struct code_instruction *call_site(const struct writer *writer,
                                                const struct meaning *routine)
{
    const struct code_spot *spot = block_map_spot(&writer->map, routine->target);
    if (spot && spot->previous != CODE_NONE)
        return &writer->map.instructions.items[spot->previous];
    return instruction_at(writer, routine->place);
}

static void add_region_entries(struct writer *writer, int32_t thread, int32_t region,
                               uint64_t count)
{
    struct profile *profile = writer->profile;
    int32_t key[] = {profile->threads.items[thread].process, region};
    int32_t number = intern_add(&writer->region_entry_keys, key, sizeof key);
    if (number < 0 ||
        (number == (int32_t)profile->region_entries.count &&
         !array_push(&profile->region_entries, (struct profile_region_entry){key[0], key[1], 0})))
        writer->is_out_of_memory = true;
    else
        profile->region_entries.items[number].count += count;
}

static void add_other_counter(struct writer *writer, const struct batch *batch,
                              const struct meaning *meaning, uint64_t amount)
{
    bool is_memset = meaning->detail == ROUTINE_MEMSET;
    const struct code_instruction *entry;
    switch (meaning->type) {
    case RECORD_EDGE:
        add_edge(writer, last_of(writer, meaning->block), meaning->target, amount);
        break;
    case RECORD_UNITS:
        add_units(writer, meaning, amount);
        break;
    case RECORD_ROUTINE_CALLS:
        add_sum(writer, call_site(writer, meaning),
                is_memset ? PROFILE_MEMSET_CALLS : PROFILE_MEMCPY_CALLS, amount);
        break;
    case RECORD_ROUTINE_BYTES:
        add_sum(writer, call_site(writer, meaning),
                is_memset ? PROFILE_MEMSET_BYTES : PROFILE_MEMCPY_BYTES, amount);
        break;
    case RECORD_REGION_ENTRIES:
        add_region_entries(writer, batch->thread, meaning->detail, amount);
        break;
    case RECORD_CALL_LEAVES:
    case RECORD_CALL_ARRIVES:
        if ((entry = instruction_at(writer, meaning->place)))
            touch(writer, entry->block)->calls +=
                meaning->type == RECORD_CALL_LEAVES ? -amount : amount;
        break;
    default:
        break;
    }
}

static void add_blocks(struct writer *writer, const struct batch *batch)
{
    for (struct batch_reader entry = batch_read(writer->counts, batch); batch_next(&entry);)
        if (counts_meaning(writer->counts, entry.meaning)->type == RECORD_BLOCK)
            add_runs(writer, entry.meaning, entry.amount);
}

static void add_direct_edges(struct writer *writer, int32_t block)
{
    struct figures *figures = &writer->figures.items[block];
    const struct code_instruction *last =
        &writer->map.instructions.items[writer->map.blocks.items[block].last];
    if (last->flow == FLOW_BRANCH && figures->count > figures->not_taken) {
        uint64_t taken = figures->count - figures->not_taken;
        uint64_t mistaken = taken < figures->surplus_not_taken ? taken : figures->surplus_not_taken;
        figures->surplus_not_taken -= mistaken;
        figures->taken = taken - mistaken;
        add_edge(writer, last, *last->target, figures->taken);
    } else if (last->flow == FLOW_JUMP || last->flow == FLOW_CALL) {
        add_edge(writer, last, *last->target, figures->count);
    }
}

static void clear_batch(struct writer *writer)
{
    ARRAY_EACH (block, &writer->touched) {
        struct figures *figures = &writer->figures.items[*block];
        *figures = (struct figures){.calls = figures->calls < 0 ? figures->calls : 0,
                                    .surplus_not_taken = figures->surplus_not_taken};
    }
    writer->touched.count = writer->edges.count = writer->sums.count = writer->executions.count = 0;
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    if (a->block != b->block)
        return COMPARE(a->block, b->block);
    return a->other != b->other ? COMPARE(a->other, b->other) : COMPARE(a->kind, b->kind);
}

static void sort_and_combine(item_list *list)
{
    array_sort(list, compare_items);
    size_t kept = 0;
    ARRAY_EACH (item, list) {
        if (kept && compare_items(item, &list->items[kept - 1]) == 0)
            list->items[kept - 1].amount += item->amount;
        else
            list->items[kept++] = *item;
    }
    list->count = kept;
}

static int send_rows(struct writer *writer, const struct batch *batch)
{
    const struct profile_sink *sink = writer->sink;
    sort_and_combine(&writer->executions);
    sort_and_combine(&writer->edges);
    sort_and_combine(&writer->sums);
    ARRAY_EACH (item, &writer->executions) {
        const struct figures *figures = &writer->figures.items[item->other];
        struct profile_execution row = {batch->thread,  batch->region,  item->block,
                                        figures->count, figures->taken, item->amount};
        if (sink->execution(sink->context, &row, writer->error))
            return -1;
    }
    ARRAY_EACH (item, &writer->edges) {
        struct profile_edge row = {batch->thread, batch->region, item->block, item->other,
                                   item->amount};
        if (sink->edge(sink->context, &row, writer->error))
            return -1;
    }
    ARRAY_EACH (item, &writer->sums) {
        struct profile_sum row = {batch->thread, batch->region, item->block,
                                  item->other,   item->kind,    item->amount};
        if (sink->sum(sink->context, &row, writer->error))
            return -1;
    }
    return 0;
}

static int write_batch(struct writer *writer, const struct batch *batch, bool is_selected)
{
    add_blocks(writer, batch);
    for (size_t i = 0, count = writer->touched.count; i < count; i++)
        add_direct_edges(writer, writer->touched.items[i]);
    for (struct batch_reader entry = batch_read(writer->counts, batch); batch_next(&entry);)
        add_other_counter(writer, batch, counts_meaning(writer->counts, entry.meaning),
                          entry.amount);

    ARRAY_EACH (block, &writer->touched) {
        const struct figures *figures = &writer->figures.items[*block];
        int32_t row = writer->roles.items[*block].row;
        uint64_t calls = figures->calls > 0 ? figures->calls : 0;
        if (!is_selected || row == PROFILE_NONE)
            writer->profile->runs.items[0].instructions_left_out +=
                figures->count * writer->map.blocks.items[*block].instruction_count;
        else if (figures->count || calls)
            add_item(writer, &writer->executions, (struct item){row, *block, 0, calls});
    }
    int result = is_selected ? send_rows(writer, batch) : 0;
    clear_batch(writer);
    return writer->is_out_of_memory ? error_no_memory(writer->error) : result;
}

/* Adds up the surplus of a thread's batches, or with `forget` clears what is left of it. */
static void survey_surplus(struct writer *writer, const struct batch *first,
                           const struct batch *end, bool forget)
{
    for (const struct batch *batch = first; batch < end && end - first > 1; batch++) {
        add_blocks(writer, batch);
        ARRAY_EACH (block, &writer->touched) {
            struct figures *figures = &writer->figures.items[*block];
            if (forget)
                figures->surplus_not_taken = 0;
            else if (figures->not_taken > figures->count)
                figures->surplus_not_taken += figures->not_taken - figures->count;
        }
        clear_batch(writer);
    }
}

static int write_batches(struct writer *writer, struct scope *scope)
{
    const struct batch *batches = writer->counts->batches.items;
    size_t count = writer->counts->batches.count;
    if (!array_extend(&writer->figures, writer->map.blocks.count))
        return error_no_memory(writer->error);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && batches[end].thread == batches[first].thread;)
            end++;
        survey_surplus(writer, batches + first, batches + end, false);
        for (const struct batch *batch = batches + first; batch < batches + end; batch++)
            if (write_batch(writer, batch,
                            scope_has_region(scope, writer->profile, batch->region) &&
                                !batch->is_off))
                return -1;
        survey_surplus(writer, batches + first, batches + end, true);
    }
    return 0;
}

static int write_rows(const struct counts *counts, struct named_code *named,
                      struct modules *modules, struct scope *scope, struct profile *profile,
                      const struct profile_sink *sink, struct error *error)
{
    struct writer writer = {.counts = counts, .profile = profile, .sink = sink, .error = error};
    bool has_failed = block_map_build(&writer.map, counts, error) ||
                      code_tables_fill(profile, &writer.roles, &writer.map, counts, named, modules,
                                       scope, error) ||
                      write_batches(&writer, scope);
    block_map_free(&writer.map);
    array_free(&writer.roles);
    array_free(&writer.figures);
    array_free(&writer.touched);
    array_free(&writer.edges);
    array_free(&writer.sums);
    array_free(&writer.executions);
    intern_free(&writer.region_entry_keys);
    return has_failed ? -1 : 0;
}

int count_rows_write(const struct counts *counts, struct modules *modules, struct scope *scope,
                     struct profile *profile, const struct profile_sink *sink, struct error *error)
{
    struct named_code none = {0};
    int result = write_rows(counts, &none, modules, scope, profile, sink, error);
    array_free(&none.rows);
    return result;
}

int count_rows_store(const struct counts *counts, const struct process_findings *findings,
                     size_t finding_count, struct modules *modules, struct scope *scope,
                     struct profile *profile, struct profile_writer *writer, struct error *error)
{
    struct profile_sink sink = profile_writer_sink(writer);
    struct named_code named = {0};
    bool has_failed = finding_rows_name_code(findings, finding_count, &named, error) ||
                      write_rows(counts, &named, modules, scope, profile, &sink, error) ||
                      finding_rows_write(findings, finding_count, &named, profile, writer, error);
    intern_free(&named.places);
    array_free(&named.rows);
    return has_failed ? -1 : 0;
}
