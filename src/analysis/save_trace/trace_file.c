#include "analysis/save_trace/trace_file.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "base/intern.h"
#include "base/output_file.h"
#include "stream/drmemtrace.h"

enum { BUFFER_BYTES = ENTRY_BYTES << 15, LINE_BYTES = 64, PAGE_BYTES = 4096 };
enum { FIRST_SPARE_ID = 1 << 22 }; /* Linux has no id as large */

static const uint64_t seconds_from_1601_to_1970 = 11644473600;

struct trace_file {
    pthread_mutex_t lock;
    char *path;
    struct output_file *output;
    struct archive *archive;
    bool has_failed;
    struct error failure;

    bool has_chunks, has_begun;
    uint64_t chunk_instructions, chunk, instructions_in_chunk;
    uint64_t visible_records; /* those that a reader passes on, for MARKER_RECORD_ORDINAL */
    uint64_t timestamp, era;
    int32_t pid, tid;
    struct intern ids;

    size_t used;
    uint8_t buffer[BUFFER_BYTES];
};

void trace_file_fail(struct trace_file *file, const char *reason)
{
    if (!file->has_failed)
        error_format(&file->failure, 0, "cannot write the trace '%s': %s", file->path, reason);
    file->has_failed = true;
}

static void check(struct trace_file *file, bool succeeded)
{
    if (succeeded)
        return;
    int cause = archive_errno(file->archive);
    trace_file_fail(file, cause > 0 ? strerror(cause)
                                    : archive_error_string(file->archive) ?: "out of memory");
}

static void begin_member(struct trace_file *file)
{
    char name[32];
    snprintf(name, sizeof name, "chunk.%08" PRIu64, file->chunk);
    struct archive_entry *entry = archive_entry_new();
    if (entry) {
        archive_entry_copy_pathname(entry, name);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
    }
    check(file, entry && archive_write_header(file->archive, entry) == ARCHIVE_OK);
    archive_entry_free(entry);
}

static void flush(struct trace_file *file)
{
    if (!file->has_failed && file->used)
        check(file, archive_write_data(file->archive, file->buffer, file->used) ==
                        (la_ssize_t)file->used);
    file->used = 0;
}

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

/* A warning means that libarchive would run another program, which is not wanted. */
static bool choose_container(struct trace_file *file)
{
    static const struct {
        const char *ending;
        int (*add)(struct archive *);
    } filters[] = {{".gz", archive_write_add_filter_gzip},
                   {".lz4", archive_write_add_filter_lz4},
                   {".zst", archive_write_add_filter_zstd},
                   {".xz", archive_write_add_filter_xz},
                   {".bz2", archive_write_add_filter_bzip2}};
    struct archive *archive = file->archive;
    bool is_compressed = file->has_chunks = has_ending(file->path, ".zip");
    if ((file->has_chunks ? archive_write_set_format_zip : archive_write_set_format_raw)(archive))
        return false;
    for (size_t i = 0; i < LENGTH_OF(filters); i++) {
        if (!has_ending(file->path, filters[i].ending))
            continue;
        if (filters[i].add(archive))
            return false;
        is_compressed = true;
    }
    /* Traces are huge and repeat themselves, so the fastest level does well. */
    return !(is_compressed && archive_write_set_options(archive, "compression-level=1")) &&
           !archive_write_set_bytes_per_block(archive, 0);
}

int trace_file_open(const char *path, uint64_t chunk_instructions, struct trace_file **opened,
                    struct error *error)
{
    struct trace_file *file = *opened = calloc(1, sizeof *file);
    if (!file)
        return error_no_memory(error);
    pthread_mutex_init(&file->lock, NULL);
    file->chunk_instructions = chunk_instructions;
    file->timestamp = (seconds_from_1601_to_1970 + time(NULL)) * 1000000;
    file->era = 1;
    if (!(file->path = strdup(path)) || !(file->archive = archive_write_new()))
        return error_no_memory(error);
    if (output_file_open(path, &file->output, error))
        return -1;
    check(file, choose_container(file) &&
                    !archive_write_open_fd(file->archive, output_file_descriptor(file->output)));
    if (!file->has_failed)
        begin_member(file);
    *error = file->failure;
    return file->has_failed ? -1 : 0;
}

static void put_hidden(struct trace_file *file, uint16_t type, uint16_t size, uint64_t value)
{
    if (file->used == BUFFER_BYTES)
        flush(file);
    uint8_t *at = file->buffer + file->used;
    memcpy(at, &type, sizeof type);
    memcpy(at + 2, &size, sizeof size);
    memcpy(at + 4, &value, sizeof value);
    file->used += ENTRY_BYTES;
}

void trace_file_put(struct trace_file *file, uint16_t type, uint16_t size, uint64_t value)
{
    put_hidden(file, type, size, value);
    file->visible_records += type != ENTRY_ENCODING;
}

static void put_time(struct trace_file *file,
                     void (*put)(struct trace_file *, uint16_t, uint16_t, uint64_t))
{
    put(file, ENTRY_MARKER, MARKER_TIMESTAMP, file->timestamp);
    put(file, ENTRY_MARKER, MARKER_CPU, UINT64_MAX);
}

void trace_file_switch(struct trace_file *file, int32_t pid, int32_t tid)
{
    if (file->has_begun && tid == file->tid)
        return;
    if (!file->has_begun) {
        put_hidden(file, ENTRY_HEADER, 0, NEWEST_VERSION);
        trace_file_put(file, ENTRY_MARKER, MARKER_VERSION, NEWEST_VERSION);
        trace_file_put(file, ENTRY_MARKER, MARKER_FILE_FLAGS, FILE_X86_64 | FILE_ENCODINGS);
    }
    put_hidden(file, ENTRY_THREAD, sizeof tid, tid);
    put_hidden(file, ENTRY_PROCESS, sizeof pid, pid);
    if (!file->has_begun) {
        trace_file_put(file, ENTRY_MARKER, MARKER_LINE_BYTES, LINE_BYTES);
        trace_file_put(file, ENTRY_MARKER, MARKER_CHUNK_INSTRUCTIONS, file->chunk_instructions);
        trace_file_put(file, ENTRY_MARKER, MARKER_PAGE_BYTES, PAGE_BYTES);
    }
    file->timestamp++;
    put_time(file, trace_file_put);
    file->era += pid != file->pid; /* a reader may keep encodings by address alone */
    file->has_begun = true;
    file->pid = pid;
    file->tid = tid;
}

static void next_chunk(struct trace_file *file)
{
    trace_file_put(file, ENTRY_MARKER, MARKER_CHUNK_END, file->chunk++);
    flush(file);
    if (!file->has_failed)
        begin_member(file);
    put_hidden(file, ENTRY_MARKER, MARKER_RECORD_ORDINAL, file->visible_records);
    put_time(file, put_hidden);
    file->instructions_in_chunk = 0;
    file->era++;
}

void trace_file_begin_instruction(struct trace_file *file)
{
    if (file->has_chunks && file->instructions_in_chunk == file->chunk_instructions)
        next_chunk(file);
    file->instructions_in_chunk++;
}

uint64_t trace_file_era(const struct trace_file *file)
{
    return file->era;
}

int32_t trace_file_claim_id(struct trace_file *file, int32_t id, bool is_thread)
{
    uint32_t key[] = {id, is_thread};
    if (intern_find(&file->ids, key, sizeof key) >= 0)
        key[0] = FIRST_SPARE_ID + intern_count(&file->ids);
    if (intern_add(&file->ids, key, sizeof key) < 0)
        trace_file_fail(file, "out of memory");
    return (int32_t)key[0];
}

void trace_file_lock(struct trace_file *file)
{
    pthread_mutex_lock(&file->lock);
}

bool trace_file_unlock(struct trace_file *file)
{
    bool is_sound = !file->has_failed;
    pthread_mutex_unlock(&file->lock);
    return is_sound;
}

int trace_file_commit(struct trace_file *file, struct error *error)
{
    if (!file->has_begun)
        trace_file_fail(file, "no instruction was traced");
    put_hidden(file, ENTRY_FOOTER, 0, 0);
    flush(file);
    if (!file->has_failed)
        check(file, archive_write_close(file->archive) == ARCHIVE_OK);
    if (!file->has_failed)
        return output_file_commit(file->output, error);
    *error = file->failure;
    return -1;
}

void trace_file_close(struct trace_file *file)
{
    if (!file)
        return;
    archive_write_free(file->archive);
    output_file_close(file->output);
    intern_free(&file->ids);
    pthread_mutex_destroy(&file->lock);
    free(file->path);
    free(file);
}
