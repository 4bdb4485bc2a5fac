/* Hands an analysis's findings back to its test. */
#include <string.h>

#include "kit/run.h"

static void forget_findings(struct kit_run *run)
{
    ARRAY_EACH (block, &run->row_memory)
        free(*block);
    array_free(&run->row_memory);
    if (run->findings)
        findings_destroy(run->findings);
}

const struct findings *kit_collect(struct kit_run *run)
{
    forget_findings(run);
    run->forget_findings = forget_findings;
    run->findings = findings_create();
    assert_non_null(run->findings);
    struct error error;
    struct finding_scope scope = {.analysis = run->analysis->name, .end_time = run->time};
    findings_begin_analysis(run->findings);
    if ((run->state && run->analysis->collect(run->state, run->time, run->findings, &error) < 0) ||
        findings_end_analysis(run->findings, &scope, &error) < 0)
        fail_msg("%s", error.message);
    return run->findings;
}

static void *keep_copy(struct kit_run *run, const void *bytes, size_t size)
{
    void *copy = malloc(size ? size : 1);
    assert_non_null(copy);
    KIT_PUSH(&run->row_memory, copy);
    return size ? memcpy(copy, bytes, size) : copy;
}

struct gathering {
    struct kit_run *run;
    const struct table *table;
    ARRAY(char) rows;
};

static int gather_row(void *context, const void *row, struct error *error)
{
    struct gathering *gathering = context;
    const struct table *table = gathering->table;
    char *copy = array_extend(&gathering->rows, table->row_size);
    if (!copy)
        return error_no_memory(error);
    memcpy(copy, row, table->row_size);
    for (int c = 0; c < table->column_count; c++) {
        void *field = copy + table->columns[c].offset;
        const char **text = field;
        struct blob *blob = field;
        if (table->columns[c].type == COLUMN_TEXT && *text)
            *text = keep_copy(gathering->run, *text, strlen(*text) + 1);
        else if (table->columns[c].type == COLUMN_BLOB)
            blob->bytes = keep_copy(gathering->run, blob->bytes, blob->size);
    }
    return 0;
}

const void *kit_rows(struct kit_run *run, const struct table *table, size_t *count)
{
    struct gathering gathering = {.run = run, .table = table};
    struct error error;
    assert_non_null(run->findings);
    if (findings_visit(run->findings, table, gather_row, &gathering, &error) != 0)
        fail_msg("%s", error.message);
    KIT_PUSH(&run->row_memory, gathering.rows.items);
    *count = gathering.rows.count / table->row_size;
    return gathering.rows.items;
}

const void *kit_only_row(struct kit_run *run, const struct table *table)
{
    size_t count;
    const void *rows = kit_rows(run, table, &count);
    assert_int_equal(count, 1);
    return rows;
}

bool kit_is_estimate(const struct kit_run *run)
{
    size_t count;
    return findings_analyses(run->findings, &count)->is_estimate;
}

bool kit_has_note(const struct kit_run *run, const char *words)
{
    ARRAY_EACH (note, findings_notes(run->findings))
        if (strstr(*note, words))
            return true;
    return false;
}
