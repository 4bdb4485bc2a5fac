#include "import/input.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "import/stored.h"

enum { SEAM_BYTES = 512 };

struct whole_input {
    struct input input;
    struct archive *archive;
    unsigned member_count;
    bool is_in_member, is_packed, has_ended, has_failed;
    struct error failure;
    const uint8_t *block; /* what libarchive handed out last */
    size_t block_size, block_used;
    uint64_t end_offset; /* of the window */
    struct stored stored;
    uint8_t seam[INPUT_WINDOW];
};

static la_ssize_t read_stored(struct archive *archive, void *stored, const void **block)
{
    (void)archive;
    return stored_read(stored, block);
}

static void fail_in_archive(struct whole_input *whole)
{
    const char *cause = archive_error_string(whole->archive);
    cause = cause ? cause : "no reason given";
    error_format(&whole->failure, 0, "the compressed data is cut off or corrupt (%.*s)",
                 (int)strcspn(cause, "\n"), cause);
    whole->has_failed = whole->has_ended = true;
}

static void open_archive(struct whole_input *whole)
{
    struct archive *archive = whole->archive;
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_zip_streamable(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    if (archive_read_open(archive, &whole->stored, NULL, read_stored, NULL) != ARCHIVE_OK)
        fail_in_archive(whole);
    whole->is_packed = whole->stored.is_gzip || archive_filter_count(archive) > 1;
}

int input_open(const char *path, uint64_t *bytes_read, struct input **opened, struct error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", path);
    struct whole_input *whole = calloc(1, sizeof *whole);
    if (!whole || !(whole->archive = archive_read_new())) {
        free(whole);
        close(fd);
        return error_no_memory(error);
    }
    whole->input = (struct input){whole->seam, whole->seam, is_standard ? "standard input" : path};
    whole->stored.fd = fd;
    whole->stored.bytes_read = bytes_read;
    open_archive(whole);
    *opened = &whole->input;
    return 0;
}

void input_close(struct input *input)
{
    struct whole_input *whole = (struct whole_input *)input;
    if (!whole)
        return;
    archive_read_free(whole->archive);
    stored_end(&whole->stored);
    close(whole->stored.fd);
    free(whole);
}

/* A zip holds one file, or the numbered chunks of one. */
static void check_member(struct whole_input *whole, const char *name)
{
    char expected[32];
    snprintf(expected, sizeof expected, "chunk.%08u", whole->member_count);
    if (whole->member_count++ == 0 || (name && strcmp(name, expected) == 0))
        return;
    error_format(&whole->failure, 0,
                 "the archive has '%.80s' where %s should be; unpack one that holds several traces",
                 name ? name : "", expected);
    whole->has_failed = whole->has_ended = true;
}

static void open_member(struct whole_input *whole)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(whole->archive, &entry);
    whole->is_packed |=
        (archive_format(whole->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    if (status == ARCHIVE_EOF) {
        whole->has_ended = true;
    } else if (status != ARCHIVE_OK && status != ARCHIVE_WARN) { /* warnings are about names */
        fail_in_archive(whole);
    } else if (archive_entry_filetype(entry) != AE_IFDIR) {
        whole->is_in_member = true;
        check_member(whole, archive_entry_pathname(entry));
    }
}

static void read_block(struct whole_input *whole)
{
    const void *block;
    size_t size;
    la_int64_t offset;
    int status = archive_read_data_block(whole->archive, &block, &size, &offset);
    whole->block_size = whole->block_used = 0;
    if (status == ARCHIVE_OK) {
        whole->block = block;
        whole->block_size = size;
    } else if (status == ARCHIVE_EOF) {
        whole->is_in_member = false;
    } else {
        fail_in_archive(whole);
    }
}

static size_t least_of(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void advance(struct whole_input *whole, size_t size)
{
    whole->input.end += size;
    whole->end_offset += size;
    whole->block_used += size;
}

static void copy_from_block(struct whole_input *whole, size_t least)
{
    size_t filled = input_available(&whole->input);
    size_t size = least_of(least_of(least + SEAM_BYTES, INPUT_WINDOW) - filled,
                           whole->block_size - whole->block_used);
    memcpy(whole->seam + filled, whole->block + whole->block_used, size);
    advance(whole, size);
}

/* The window lies in libarchive's block. Only what straddles two blocks is copied. */
bool input_fill(struct input *input, size_t least)
{
    struct whole_input *whole = (struct whole_input *)input;
    size_t left = input_available(input), unused = whole->block_size - whole->block_used;
    if (left >= least)
        return true;
    if (left <= whole->block_used && left + unused >= least) {
        input->end = whole->block + whole->block_used;
        input->at = input->end - left;
        advance(whole, least_of(unused, INPUT_WINDOW - left));
        return true;
    }
    input->at = memmove(whole->seam, input->at, left);
    input->end = input->at + left;
    while (input_available(input) < least && !whole->has_ended) {
        if (whole->block_used < whole->block_size)
            copy_from_block(whole, least);
        else if (whole->is_in_member)
            read_block(whole);
        else
            open_member(whole);
    }
    return input_available(input) >= least;
}

uint64_t input_offset(const struct input *input)
{
    return ((const struct whole_input *)input)->end_offset - input_available(input);
}

static void format_at(const struct whole_input *whole, uint64_t offset, const char *message,
                      struct error *error)
{
    error_format(error, 0, "%s: byte %" PRIu64 "%s: %s", whole->input.name, offset,
                 whole->is_packed ? " of the unpacked data" : "", message);
}

int input_check_end(const struct input *input, struct error *error)
{
    const struct whole_input *whole = (const struct whole_input *)input;
    if (!whole->has_ended || !(whole->stored.has_failed || whole->has_failed))
        return 0;
    const struct error *cause = whole->stored.has_failed ? &whole->stored.failure : &whole->failure;
    format_at(whole, input_offset(input) + input_available(input), cause->message, error);
    return -1;
}

void input_format_error(const struct input *input, struct error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    format_at((const struct whole_input *)input, input_offset(input), message, error);
}
