/* How findings are held, for findings.c and findings_store.c.
 *
 * A run keeps the findings of thousands of processes until it ends, so rows are kept as one string
 * of varints: the table's number, then each field. Text and blobs are their size plus one (0 for
 * NULL), their bytes and a zero. Sealing compresses the string, and lists the instructions and
 * threads that it refers to. */
#pragma once

#include "profile/findings.h"
#include "profile/packed.h"

typedef ARRAY(uint64_t) number_set; /* a bit for each */

struct findings {
    ARRAY(const struct table *) tables;
    packed_bytes rows;
    profile_strings notes;
    ARRAY(struct profile_analysis) analyses;
    bool is_estimate;
    number_set instructions, threads; /* until the seal */

    /* After the seal, by rising number: each one's number, then an instruction's module and offset
     * or a thread's name. Numbers and offsets are differences from those before. */
    bool is_sealed;
    size_t plain_size; /* of `rows` */
    packed_bytes instruction_names, thread_names;
};

/* It may change the row. */
typedef int finding_row_taker(void *context, const struct table *table, union finding_row *row,
                              struct error *error);

/* Visits the rows of all tables, in order. */
int findings_each_row(const struct findings *findings, finding_row_taker *take, void *context,
                      struct error *error);
