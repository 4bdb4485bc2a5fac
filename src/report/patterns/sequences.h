/* The index sequences that the formats `spatter` and `gs-patterns` write. */
#pragma once

#include "profile/packed.h"
#include "report/patterns/sites.h"

struct index_sequence {
    const struct shown_site *site;
    uint64_t first_address;
    packed_bytes runs;
};

typedef ARRAY(struct index_sequence) index_sequences;

/* Those of the busiest sites: loads and then stores, each by falling accesses. They are checked,
 * and whatever is cut or missing is noted. Free them even after a failure. */
int index_sequences_load(const struct content *content, index_sequences *sequences,
                         struct error *error);
void index_sequences_free(index_sequences *sequences);

/* Replaces `indices` by the sequence's, of which the least is 0. */
int index_sequence_expand(const struct content *content, const struct index_sequence *sequence,
                          packed_values *indices, struct error *error);

/* Writes a JSON array without blanks. */
void put_index_array(const uint64_t *indices, size_t count, FILE *out);
/* Writes a JSON string: the source line, and which part it is if `count` is not all the indices. */
bool put_sequence_name(const struct content *content, const struct shown_site *site, uint64_t count,
                       FILE *out);

int spatter_write(const struct content *content, FILE *out, struct report_files *files,
                  struct error *error);
int gs_patterns_write(const struct content *content, FILE *out, struct report_files *files,
                      struct error *error);
