/* Reads a profile, without file locks. Whatever it hands out has been checked, so that an index
 * may be used as it is: it names a row that exists, or is PROFILE_NONE where profile.h allows
 * that; a parent or caller is an earlier row; an enum is in range; a sum's instruction is inside
 * its block; a string is NULL only where profile.h says so. A block's bytes are not decoded. */
#pragma once

#include "profile/finding_table.h"

struct profile_reader;

int profile_reader_open(const char *path, struct profile_reader **opened, struct error *error);
/* The tables held in memory. They belong to the reader. */
const struct profile *profile_reader_profile(const struct profile_reader *reader);
int profile_reader_format_version(const struct profile_reader *reader);
/* Gives `sink` the executions, then the edges, then the sums, each by rising key. May be called
 * any number of times. A table's checksum is known only after its last row, so nothing made from
 * the rows may be shown unless this succeeds. */
int profile_reader_stream(struct profile_reader *reader, const struct profile_sink *sink,
                          struct error *error);

/* Gives `visit` each row of an analysis's table; there are none if the table is absent. The same
 * holds as for profile_reader_stream(), and a row's thread is of its process or a child. Only what
 * the table's description says is checked: numbers by which findings refer to each other are not.
 */
int profile_reader_findings(struct profile_reader *reader, const struct table *table,
                            finding_visitor *visit, void *context, struct error *error);
/* The same rows as an array. It belongs to the reader, with its text and blobs, and is read only
 * once. For tables that are small enough. */
int profile_reader_finding_rows(struct profile_reader *reader, const struct table *table,
                                const void **rows, size_t *count, struct error *error);

/* Accepts NULL. */
void profile_reader_close(struct profile_reader *reader);
