#include "profile/merge_findings.h"

#include <string.h>

#include "profile/row.h"

struct carrier {
    const struct unifier *unifier;
    int32_t first_process, first_thread;
    struct profile_writer *output;
    const struct table *table;
};

static int32_t renumber(const struct carrier *carrier, enum table_id target, int32_t row)
{
    if (row == PROFILE_NONE || target == TABLE_INSTRUCTIONS)
        return unified_index(&carrier->unifier->instructions, row);
    return row + (target == TABLE_THREADS ? carrier->first_thread : carrier->first_process);
}

static int carry_row(void *context, const void *row, struct error *error)
{
    const struct carrier *carrier = context;
    const struct table *table = carrier->table;
    union finding_row copy;
    memcpy(&copy, row, table->row_size);
    for (int at = 0; at < table->column_count; at++) {
        const struct column *column = &table->columns[at];
        if (column->type != COLUMN_REFERENCE)
            continue;
        struct value value = row_get(column, row);
        value.integer = renumber(carrier, column->target, (int32_t)value.integer);
        row_set(column, &copy, &value);
    }
    return profile_writer_add_finding(carrier->output, table, &copy, error);
}

int merge_findings(struct profile_reader *input, const struct unifier *unifier,
                   int32_t first_process, int32_t first_thread, struct profile_writer *output,
                   struct error *error)
{
    for (size_t list = 0; finding_table_lists[list]; list++) {
        for (const struct table *const *table = finding_table_lists[list]; *table; table++) {
            struct carrier carrier = {unifier, first_process, first_thread, output, *table};
            if (profile_reader_findings(input, *table, carry_row, &carrier, error))
                return -1;
        }
    }
    return 0;
}
