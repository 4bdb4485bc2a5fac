/* Writes a profile aside and renames it into place, without file locks. */
#pragma once

#include "profile/finding_table.h"

struct profile_writer;

/* Fails if a profile could not be written to `path`. Leaves nothing behind. */
int profile_check_writable(const char *path, struct error *error);

int profile_writer_open(const char *path, struct profile_writer **opened, struct error *error);
/* Takes the streamed rows, in any order; rising keys are fastest. */
struct profile_sink profile_writer_sink(struct profile_writer *writer);
/* Adds a row to an analysis's table. Its references are rows of the profile, and its process is not
 * before that of the table's last row. */
int profile_writer_add_finding(struct profile_writer *writer, const struct table *table,
                               const void *row, struct error *error);
/* Adds the tables of `profile` and puts the file in place. */
int profile_writer_commit(struct profile_writer *writer, const struct profile *profile,
                          struct error *error);
/* Accepts NULL. Without a commit, whatever was at the path stays as it was. */
void profile_writer_close(struct profile_writer *writer);
