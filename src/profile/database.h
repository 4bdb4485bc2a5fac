/* SQLite on an open descriptor. SQLite never sees a path, so it cannot take one for a URI, lock
 * it or put a journal beside it; and the errno of a failed read or write is kept. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* All zeros is a closed database. It must not move while it is open. */
struct database {
    sqlite3 *connection;
    int descriptor;
    int cause; /* errno of the first failed read or write, or 0 */
    sqlite3_vfs file_system;
    char file_system_name[32];
};

/* Returns an SQLite result code. The descriptor stays the caller's. */
int database_open(struct database *database, int descriptor, bool is_writable);
/* Why the last call on the connection failed. */
const char *database_failure(const struct database *database);
/* Also after a failed open. The caller finalizes its statements first. */
void database_close(struct database *database);
