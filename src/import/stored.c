#include "import/stored.h"

#include <errno.h>
#include <unistd.h>

enum { GZIP_MAGIC_BYTES = 2, GZIP_ONLY = 16 + MAX_WBITS };

static size_t read_raw(struct stored *stored, size_t least)
{
    size_t size = 0;
    while (size < least) {
        ssize_t got = TEMP_FAILURE_RETRY(read(stored->fd, stored->raw + size, STORED_BLOCK - size));
        if (got < 0) {
            stored->has_failed = true;
            error_format(&stored->failure, errno, "cannot read");
        }
        if (got <= 0)
            break;
        size += got;
    }
    *stored->bytes_read += size;
    return size;
}

static void fail(struct stored *stored, const char *problem, const char *detail)
{
    if (!stored->has_failed)
        error_format(&stored->failure, 0, "the gzip data is %s (%s)", problem, detail);
    stored->has_failed = true;
}

static void inflate_some(struct stored *stored)
{
    z_stream *inflater = &stored->inflater;
    /* Tapes and some copiers pad a file with zeros, which gzip allows. */
    if (!stored->is_in_member && !*inflater->next_in) {
        inflater->next_in++;
        inflater->avail_in--;
        return;
    }
    int status = inflate(inflater, Z_NO_FLUSH);
    stored->is_in_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(inflater);
    else if (status == Z_BUF_ERROR)
        fail(stored, "cut off", "no end mark");
    else if (status != Z_OK)
        fail(stored, "corrupt", inflater->msg ? inflater->msg : zError(status));
}

static size_t read_inflated(struct stored *stored)
{
    z_stream *inflater = &stored->inflater;
    inflater->next_out = stored->inflated;
    inflater->avail_out = STORED_BLOCK;
    while (inflater->avail_out == STORED_BLOCK && !stored->has_failed) {
        if (!inflater->avail_in) {
            inflater->next_in = stored->raw;
            inflater->avail_in = read_raw(stored, 1);
        }
        if (!inflater->avail_in && !stored->is_in_member)
            break;
        inflate_some(stored);
    }
    return STORED_BLOCK - inflater->avail_out;
}

size_t stored_read(struct stored *stored, const void **block)
{
    *block = stored->raw;
    if (stored->has_failed)
        return 0;
    if (!stored->has_begun) {
        stored->has_begun = true;
        size_t size = read_raw(stored, GZIP_MAGIC_BYTES);
        if (size < GZIP_MAGIC_BYTES || stored->raw[0] != 0x1f || stored->raw[1] != 0x8b)
            return size;
        stored->is_gzip = true;
        stored->inflater = (z_stream){.next_in = stored->raw, .avail_in = size};
        if (inflateInit2(&stored->inflater, GZIP_ONLY) != Z_OK)
            fail(stored, "unreadable", "out of memory");
    }
    if (!stored->is_gzip)
        return read_raw(stored, 1);
    *block = stored->inflated;
    return read_inflated(stored);
}

void stored_end(struct stored *stored)
{
    if (stored->is_gzip)
        inflateEnd(&stored->inflater);
}
