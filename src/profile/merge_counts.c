/* Renumbering disturbs the order of rows, and can give two of them one key (a library that was
 * loaded from two paths). So the rows of one thread are gathered, sorted and added up. */
#include "profile/merge_counts.h"

#include "profile/schema.h"

/* A row of any streamed table: the fields after `thread`, in order, then zeros. */
struct gathered_row {
    int32_t key[4];
    uint64_t counts[3];
};

struct gathering {
    const struct unifier *unifier;
    const struct profile_sink *output;
    int32_t first_thread;
    enum table_id table; /* of the rows held */
    int32_t thread;
    ARRAY(struct gathered_row) rows;
};

static int compare_keys(const void *first, const void *second)
{
    const struct gathered_row *a = first, *b = second;
    for (size_t at = 0; at < LENGTH_OF(a->key); at++)
        if (a->key[at] != b->key[at])
            return COMPARE(a->key[at], b->key[at]);
    return 0;
}

static int emit(const struct gathering *gathering, const struct gathered_row *row,
                struct error *error)
{
    const struct profile_sink *output = gathering->output;
    int32_t thread = gathering->first_thread + gathering->thread;
    const int32_t *key = row->key;
    const uint64_t *counts = row->counts;
    if (gathering->table == TABLE_EXECUTIONS) {
        struct profile_execution execution = {thread,    key[0],    key[1],
                                              counts[0], counts[1], counts[2]};
        return output->execution(output->context, &execution, error);
    }
    if (gathering->table == TABLE_EDGES) {
        struct profile_edge edge = {thread, key[0], key[1], key[2], counts[0]};
        return output->edge(output->context, &edge, error);
    }
    struct profile_sum sum = {thread, key[0], key[1], key[2], key[3], counts[0]};
    return output->sum(output->context, &sum, error);
}

static int add_counts(struct gathered_row *total, const struct gathered_row *row,
                      struct error *error)
{
    for (size_t at = 0; at < LENGTH_OF(row->counts); at++)
        if (__builtin_add_overflow(total->counts[at], row->counts[at], &total->counts[at]))
            return error_set(error, "cannot merge: a count would not fit in 64 bits");
    return 0;
}

static int flush(struct gathering *gathering, struct error *error)
{
    array_sort(&gathering->rows, compare_keys);
    struct gathered_row *rows = gathering->rows.items;
    for (size_t at = 0, count = gathering->rows.count; at < count; at++) {
        bool is_repeated = at + 1 < count && compare_keys(&rows[at], &rows[at + 1]) == 0;
        if (is_repeated ? add_counts(&rows[at + 1], &rows[at], error)
                        : emit(gathering, &rows[at], error))
            return -1;
    }
    gathering->rows.count = 0;
    return 0;
}

/* Every key starts with a region and a block, which are renumbered here. */
static int gather(struct gathering *gathering, enum table_id table, int32_t thread,
                  struct gathered_row row, struct error *error)
{
    if ((table != gathering->table || thread != gathering->thread) && flush(gathering, error))
        return -1;
    gathering->table = table;
    gathering->thread = thread;
    row.key[0] = unified_index(&gathering->unifier->regions, row.key[0]);
    row.key[1] = unified_index(&gathering->unifier->blocks, row.key[1]);
    return array_push(&gathering->rows, row) ? 0 : error_no_memory(error);
}

static int gather_execution(void *context, const struct profile_execution *row, struct error *error)
{
    struct gathered_row gathered = {{row->region, row->block},
                                    {row->count, row->taken, row->calls}};
    return gather(context, TABLE_EXECUTIONS, row->thread, gathered, error);
}

static int gather_edge(void *context, const struct profile_edge *row, struct error *error)
{
    struct gathering *gathering = context;
    int32_t target = unified_index(&gathering->unifier->blocks, row->target);
    struct gathered_row gathered = {{row->region, row->source, target}, {row->count}};
    return gather(gathering, TABLE_EDGES, row->thread, gathered, error);
}

static int gather_sum(void *context, const struct profile_sum *row, struct error *error)
{
    struct gathered_row gathered = {{row->region, row->block, row->instruction, row->kind},
                                    {row->amount}};
    return gather(context, TABLE_SUMS, row->thread, gathered, error);
}

int merge_counts(struct profile_reader *input, const struct unifier *unifier, int32_t first_thread,
                 const struct profile_sink *output, struct error *error)
{
    struct gathering gathering = {
        .unifier = unifier, .output = output, .first_thread = first_thread};
    struct profile_sink sink = {&gathering, gather_execution, gather_edge, gather_sum};
    int result = profile_reader_stream(input, &sink, error) ? -1 : flush(&gathering, error);
    array_free(&gathering.rows);
    return result;
}
