/* A folder of drmemtrace files, one for each thread, merged by their timestamps.
 *
 * A heap orders the files by their next timestamp. The first is read until it passes the second's.
 * A file is open only from its thread's first timestamp to its end, so threads that do not live at
 * the same time cost no descriptors and no buffers. */
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>

#include "import/drmemtrace.h"

/* Enough for a folder of runs, each with trace/, each of those with windows. */
enum { MAX_DEPTH = 4 };

struct thread_file {
    char *path;
    size_t rank; /* by name; it breaks ties */
    struct opening opening;
    struct entries entries;
};

struct folder {
    struct reader *reader;
    ARRAY(struct thread_file) files; /* a heap, once they are sorted */
    bool has_raw_files, has_failed;
    struct error first_failure;
};

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int take_found(struct folder *folder, FTS *walk, FTSENT *found)
{
    struct error *error = folder->reader->error;
    bool is_trace = matches("*.trace?(.gz|.zip|.lz4|.zst|.xz|.bz2|.sz)", found->fts_name);
    if (found->fts_info == FTS_DNR || found->fts_info == FTS_ERR)
        return error_system(error, found->fts_errno, "cannot read %s", found->fts_path);
    if (found->fts_info == FTS_D && found->fts_level == MAX_DEPTH)
        fts_set(walk, found, FTS_SKIP);
    folder->has_raw_files |= matches("*.raw?(.*)", found->fts_name);
    if (!is_trace || found->fts_info == FTS_D || found->fts_info == FTS_DP)
        return 0;
    struct thread_file *file = array_extend(&folder->files, 1);
    if (!file || !(file->path = strdup(found->fts_path)))
        return error_no_memory(error);
    file->rank = folder->files.count;
    folder->reader->progress.bytes += found->fts_info == FTS_F ? found->fts_statp->st_size : 0;
    return 0;
}

static int find_files(struct folder *folder, const char *path)
{
    struct error *error = folder->reader->error;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_names);
    if (!walk)
        return error_system(error, errno, "cannot read %s", path);
    int result = 0;
    for (FTSENT *found; !result && (found = fts_read(walk));)
        result = take_found(folder, walk, found);
    fts_close(walk);
    if (result || folder->files.count)
        return result;
    if (folder->has_raw_files)
        return error_set(error,
                         "%s holds only raw drmemtrace files; convert them with DynamoRIO's "
                         "drraw2trace -indir",
                         path);
    return error_set(error, "%s holds no drmemtrace files (*.trace, *.trace.gz, .zip or .lz4)",
                     path);
}

/* One bad file need not spoil the others, if the user wants what can be read. */
static int survive(struct folder *folder)
{
    if (!folder->has_failed)
        folder->first_failure = *folder->reader->error;
    folder->has_failed = true;
    return folder->reader->options->keeps_partial ? 0 : -1;
}

static void close_file(struct thread_file *file)
{
    input_close(file->entries.input);
    entries_free(&file->entries);
    free(file->path);
}

static void remove_file(struct folder *folder, size_t index)
{
    close_file(&folder->files.items[index]);
    folder->files.items[index] = folder->files.items[--folder->files.count];
}

static int survey_file(struct thread_file *file, struct error *error)
{
    struct input *input;
    uint64_t bytes_read = 0;
    if (input_open(file->path, &bytes_read, &input, error))
        return -1;
    int result = drmemtrace_open(input, &file->opening, error);
    file->entries.timestamp = file->opening.timestamp;
    input_close(input);
    return result;
}

static int compare_files(const void *left, const void *right)
{
    const struct thread_file *a = left, *b = right;
    if (a->entries.timestamp != b->entries.timestamp)
        return COMPARE(a->entries.timestamp, b->entries.timestamp);
    return COMPARE(a->rank, b->rank);
}

/* As when a file lies beside its unpacked copy. It would silently count twice. */
static int refuse_copies(const struct folder *folder)
{
    struct intern seen = {0};
    int result = 0;
    for (size_t i = 0; i < folder->files.count && !result; i++) {
        const struct thread_file *file = &folder->files.items[i];
        uint64_t key[] = {file->opening.timestamp, file->opening.pid, file->opening.tid};
        int32_t first = intern_add(&seen, key, sizeof key);
        if (first < 0)
            result = error_no_memory(folder->reader->error);
        else if ((size_t)first != i)
            result = error_set(folder->reader->error, "%s and %s hold the same thread; remove one",
                               folder->files.items[first].path, file->path);
    }
    intern_free(&seen);
    return result;
}

static int survey(struct folder *folder)
{
    uint64_t file_flags = 0;
    for (size_t i = 0; i < folder->files.count;) {
        if (survey_file(&folder->files.items[i], folder->reader->error) == 0)
            file_flags |= folder->files.items[i++].opening.file_flags;
        else if (survive(folder))
            return -1;
        else
            remove_file(folder, i);
    }
    array_sort(&folder->files, compare_files);
    return refuse_copies(folder) || drmemtrace_declare(folder->reader, file_flags);
}

/* 0 if it has none. */
static size_t earlier_child(const struct folder *folder, size_t parent)
{
    const struct thread_file *files = folder->files.items;
    size_t child = 2 * parent + 1;
    if (child >= folder->files.count)
        return 0;
    return child +
           (child + 1 < folder->files.count && compare_files(&files[child + 1], &files[child]) < 0);
}

static void sink_first(struct folder *folder)
{
    struct thread_file *files = folder->files.items;
    for (size_t at = 0, child;
         (child = earlier_child(folder, at)) && compare_files(&files[child], &files[at]) < 0;
         at = child) {
        struct thread_file later = files[at];
        files[at] = files[child];
        files[child] = later;
    }
}

static int read_first(struct folder *folder)
{
    struct reader *reader = folder->reader;
    struct thread_file *file = &folder->files.items[0];
    struct entries *entries = &file->entries;
    if (!entries->input &&
        input_open(file->path, &reader->progress.bytes_read, &entries->input, reader->error))
        return -1;
    entries->reader = reader;
    entries->width = file->opening.width;
    entries->needs_switch = true;
    size_t second = earlier_child(folder, 0);
    return entries_read(entries,
                        second ? folder->files.items[second].entries.timestamp : UINT64_MAX);
}

static int merge(struct folder *folder)
{
    while (folder->files.count && !folder->reader->is_done) {
        int result = read_first(folder);
        if (result && survive(folder))
            return -1;
        if (result || folder->files.items[0].entries.has_ended)
            remove_file(folder, 0);
        sink_first(folder);
    }
    if (folder->has_failed)
        *folder->reader->error = folder->first_failure;
    return folder->has_failed ? -1 : 0;
}

int drmemtrace_read_folder(struct reader *reader, const char *path)
{
    struct folder folder = {.reader = reader};
    bool has_failed = find_files(&folder, path) || survey(&folder) || merge(&folder);
    ARRAY_EACH (file, &folder.files)
        close_file(file);
    array_free(&folder.files);
    if (!has_failed && !reader->progress.records && !reader->count)
        return error_set(reader->error, "%s: the trace is empty: no file has an instruction", path);
    return has_failed ? -1 : 0;
}
