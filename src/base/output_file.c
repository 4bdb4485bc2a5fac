#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40, NEW_FILE_MODE = 0666, COPY_BYTES = 1 << 16 };

/* The static functions return 0 or an errno value. */
struct output_file {
    char *path;
    bool is_copied_into; /* a device, a FIFO or an open descriptor, which cannot be replaced */
    bool is_streamed;    /* the stream is the device or FIFO itself */
    int folder;          /* of the file to replace, with links followed */
    char name[NAME_MAX + 1];
    char aside_name[32]; /* empty while the content has no name */
    FILE *stream;
};

static int errno_if(bool failed)
{
    return failed ? errno : 0;
}

/* Sets the folder and name from `path`, which is relative to the present folder. */
static int enter_folder(struct output_file *file, char *path)
{
    char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name)
        return ENOENT;
    if (snprintf(file->name, sizeof file->name, "%s", name) > NAME_MAX)
        return ENAMETOOLONG;
    if (slash)
        slash[1] = '\0';
    int folder = openat(file->folder, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno;
    if (file->folder >= 0)
        close(file->folder);
    file->folder = folder;
    return 0;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static int follow_links(struct output_file *file)
{
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s", file->path);
    for (int links = 0; links <= MOST_LINKS; links++) {
        int cause = enter_folder(file, path);
        if (cause)
            return cause;
        ssize_t length = readlinkat(file->folder, file->name, path, PATH_MAX);
        if (length < 0)
            return errno_if(errno != EINVAL && errno != ENOENT);
        path[length] = '\0';
        /* /dev/stdout leads here. Replacing the file would cut it off from its other writers. */
        struct statfs system;
        if (fstatfs(file->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
            file->is_copied_into = true;
            return 0;
        }
    }
    return ELOOP;
}

/* In a folder like /tmp, rename would refuse another user's file only after all the work. */
static bool is_kept_by_sticky_folder(const struct output_file *file, const struct stat *existing)
{
    struct stat folder;
    uid_t user = geteuid();
    return fstat(file->folder, &folder) == 0 && (folder.st_mode & S_ISVTX) && user != 0 &&
           user != folder.st_uid && user != existing->st_uid;
}

static int find_destination(struct output_file *file, bool may_stream)
{
    struct stat existing;
    if (stat(file->path, &existing) != 0)
        return errno == ENOENT ? follow_links(file) : errno;
    if (S_ISDIR(existing.st_mode))
        return EISDIR;
    if (S_ISSOCK(existing.st_mode))
        return ENXIO;
    if (faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) != 0)
        return errno;
    file->is_copied_into = !S_ISREG(existing.st_mode);
    file->is_streamed = may_stream && file->is_copied_into;
    int cause = file->is_copied_into ? 0 : follow_links(file);
    if (!cause && !file->is_copied_into && is_kept_by_sticky_folder(file, &existing))
        return EPERM;
    return cause;
}

/* Random, because processes on other hosts may be writing to the same folder. */
static int choose_aside_name(struct output_file *file)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) < 0)
        return errno;
    snprintf(file->aside_name, sizeof file->aside_name, ".sonde-%016" PRIx64, random);
    return 0;
}

/* A file without a name vanishes even if this process is killed. Network file systems lack them,
 * and naming one later takes /proc. Returns a descriptor, or -1 with errno set. */
static int create_aside(struct output_file *file)
{
    if (file->is_copied_into)
        return memfd_create("sonde-output", MFD_CLOEXEC);
    if (access("/proc/self/fd", X_OK) == 0) {
        int unnamed = openat(file->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
        if (unnamed >= 0)
            return unnamed;
    }
    if (choose_aside_name(file))
        return -1;
    return openat(file->folder, file->aside_name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
                  NEW_FILE_MODE);
}

static int open_destination(const struct output_file *file)
{
    return TEMP_FAILURE_RETRY(open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
}

static int open_stream(struct output_file *file)
{
    int descriptor = file->is_streamed ? open_destination(file) : create_aside(file);
    if (descriptor < 0)
        return errno;
    file->stream = fdopen(descriptor, file->is_streamed ? "w" : "w+");
    if (file->stream)
        return 0;
    close(descriptor);
    return ENOMEM;
}

static int fail(const char *path, int cause, struct error *error)
{
    return error_system(error, cause, "cannot write '%s'", path);
}

static int open_file(const char *path, bool may_stream, struct output_file **opened,
                     struct error *error)
{
    *opened = NULL;
    struct output_file *file = calloc(1, sizeof *file);
    if (!file)
        return error_no_memory(error);
    file->folder = AT_FDCWD;
    file->path = strdup(path);
    int cause = file->path ? find_destination(file, may_stream) : ENOMEM;
    if (!cause)
        cause = open_stream(file);
    if (cause) {
        output_file_close(file);
        return fail(path, cause, error);
    }
    *opened = file;
    return 0;
}

int output_file_open(const char *path, struct output_file **opened, struct error *error)
{
    return open_file(path, false, opened, error);
}

int output_file_open_streamed(const char *path, struct output_file **opened, struct error *error)
{
    return open_file(path, true, opened, error);
}

int output_file_check(const char *path, struct error *error)
{
    struct output_file *file;
    int result = output_file_open(path, &file, error);
    output_file_close(file);
    return result;
}

FILE *output_file_stream(const struct output_file *file)
{
    return file->stream;
}

int output_file_descriptor(const struct output_file *file)
{
    return fileno(file->stream);
}

static int flush_stream(struct output_file *file)
{
    if (fflush(file->stream) != 0)
        return errno;
    if (!ferror(file->stream))
        return 0;
    /* A stream forgets why a write failed; a full disk or a size limit will say so again. */
    return fputc('\n', file->stream) == EOF || fflush(file->stream) != 0 ? errno : EIO;
}

static int copy_content(int source, int destination)
{
    char buffer[COPY_BYTES];
    for (off_t copied = 0;;) {
        ssize_t size = pread(source, buffer, sizeof buffer, copied);
        if (size <= 0)
            return errno_if(size < 0);
        ssize_t written = write(destination, buffer, size);
        if (written >= 0)
            copied += written;
        else if (errno != EINTR)
            return errno;
    }
}

static int copy_into_place(const struct output_file *file)
{
    int destination = open_destination(file);
    if (destination < 0)
        return errno;
    int cause = copy_content(fileno(file->stream), destination);
    return close(destination) != 0 && !cause ? errno : cause;
}

static int name_aside(struct output_file *file)
{
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", fileno(file->stream));
    return errno_if(choose_aside_name(file) ||
                    linkat(AT_FDCWD, unnamed, file->folder, file->aside_name, AT_SYMLINK_FOLLOW));
}

static int rename_into_place(struct output_file *file)
{
    /* Waiting for the disk is worth it only when a power cut could cost an earlier result. */
    bool replaces = faccessat(file->folder, file->name, F_OK, 0) == 0;
    if (replaces && fdatasync(fileno(file->stream)) != 0 && errno != EINVAL)
        return errno;
    int cause = *file->aside_name ? 0 : name_aside(file);
    if (cause)
        return cause;
    /* NFS reports a full disk as late as this. */
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || renameat(file->folder, file->aside_name, file->folder, file->name))
        return errno;
    *file->aside_name = '\0';
    return 0;
}

int output_file_commit(struct output_file *file, struct error *error)
{
    int cause = flush_stream(file);
    if (!cause && !file->is_streamed)
        cause = file->is_copied_into ? copy_into_place(file) : rename_into_place(file);
    return cause ? fail(file->path, cause, error) : 0;
}

void output_file_close(struct output_file *file)
{
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    if (*file->aside_name)
        unlinkat(file->folder, file->aside_name, 0);
    if (file->folder >= 0)
        close(file->folder);
    free(file->path);
    free(file);
}
