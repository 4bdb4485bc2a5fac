#include "profile/database.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    sqlite3_file base;
    struct database *database;
};

static int descriptor_of(sqlite3_file *file)
{
    return ((struct file *)file)->database->descriptor;
}

static int keep_cause(sqlite3_file *file, int result)
{
    struct database *database = ((struct file *)file)->database;
    if (!database->cause)
        database->cause = errno;
    return result;
}

static int file_read(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset)
{
    for (char *at = buffer; size > 0;) {
        ssize_t done = TEMP_FAILURE_RETRY(pread(descriptor_of(file), at, size, offset));
        if (done < 0)
            return keep_cause(file, SQLITE_IOERR_READ);
        if (done == 0) {
            memset(at, 0, size);
            return SQLITE_IOERR_SHORT_READ;
        }
        at += done, offset += done, size -= done;
    }
    return SQLITE_OK;
}

static int file_write(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset)
{
    for (const char *at = buffer; size > 0;) {
        ssize_t done = TEMP_FAILURE_RETRY(pwrite(descriptor_of(file), at, size, offset));
        if (done < 0)
            return keep_cause(file, SQLITE_IOERR_WRITE);
        at += done, offset += done, size -= done;
    }
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    if (ftruncate(descriptor_of(file), size) != 0)
        return keep_cause(file, SQLITE_IOERR_TRUNCATE);
    return SQLITE_OK;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat status;
    if (fstat(descriptor_of(file), &status) != 0)
        return keep_cause(file, SQLITE_IOERR_FSTAT);
    *size = status.st_size;
    return SQLITE_OK;
}

/* SQLite calls these without asking whether they exist. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int answer_zero(sqlite3_file *file)
{
    return 0;
}

static int skip_lock_or_sync(sqlite3_file *file, int kind)
{
    return SQLITE_OK;
}

static int find_no_lock(sqlite3_file *file, int *is_locked)
{
    *is_locked = false;
    return SQLITE_OK;
}

static int know_no_control(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}

static int find_no_side_file(sqlite3_vfs *system, const char *name, int flags, int *exists)
{
    *exists = false;
    return SQLITE_OK;
}

static int delete_nothing(sqlite3_vfs *system, const char *name, int syncs_folder)
{
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *system, const char *name, int size, char *full_name)
{
    snprintf(full_name, size, "%s", name);
    return SQLITE_OK;
}

static int file_open(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags,
                     int *granted_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = answer_zero,
        .xRead = file_read,
        .xWrite = file_write,
        .xTruncate = file_truncate,
        .xSync = skip_lock_or_sync,
        .xFileSize = file_size,
        .xLock = skip_lock_or_sync,
        .xUnlock = skip_lock_or_sync,
        .xCheckReservedLock = find_no_lock,
        .xFileControl = know_no_control,
        .xSectorSize = answer_zero,
        .xDeviceCharacteristics = answer_zero,
    };
    file->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct file *)file = (struct file){{&methods}, system->pAppData};
    if (granted_flags)
        *granted_flags = flags;
    return SQLITE_OK;
}

#pragma GCC diagnostic pop

/* Each database has a file system of its own, which holds just that file. */
static int register_file_system(struct database *database)
{
    const sqlite3_vfs *standard = sqlite3_vfs_find(NULL);
    if (!standard)
        return SQLITE_NOMEM;
    snprintf(database->file_system_name, sizeof database->file_system_name, "sonde-%p",
             (void *)database);
    database->file_system = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(struct file),
        .mxPathname = standard->mxPathname,
        .zName = database->file_system_name,
        .pAppData = database,
        .xOpen = file_open,
        .xDelete = delete_nothing,
        .xAccess = find_no_side_file,
        .xFullPathname = keep_name,
        .xRandomness = standard->xRandomness,
        .xSleep = standard->xSleep,
        .xCurrentTime = standard->xCurrentTime,
    };
    return sqlite3_vfs_register(&database->file_system, false);
}

int database_open(struct database *database, int descriptor, bool is_writable)
{
    *database = (struct database){.descriptor = descriptor};
    int result = register_file_system(database);
    if (result != SQLITE_OK)
        return result;
    int access = is_writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    return sqlite3_open_v2(is_writable ? "file:profile" : "file:profile?immutable=1",
                           &database->connection, access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                           database->file_system_name);
}

const char *database_failure(const struct database *database)
{
    return database->cause ? strerror(database->cause) : sqlite3_errmsg(database->connection);
}

void database_close(struct database *database)
{
    sqlite3_close(database->connection);
    if (database->file_system.zName)
        sqlite3_vfs_unregister(&database->file_system);
    *database = (struct database){0};
}
