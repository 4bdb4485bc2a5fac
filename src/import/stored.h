/* The bytes of a file or pipe, with gzip undone. That is zlib's job and not libarchive's, which
 * ignores gzip's checksum and so would pass a damaged trace as good. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#include "base/error.h"

enum { STORED_BLOCK = 1 << 16 };

/* All zeros but for the first two fields is the start. */
struct stored {
    int fd;
    uint64_t *bytes_read; /* is added to */
    bool has_begun, is_gzip, is_in_member, has_failed;
    struct error failure;
    z_stream inflater;
    uint8_t raw[STORED_BLOCK], inflated[STORED_BLOCK];
};

/* Returns the size of the next block, or 0 at the end, which may be a failure. */
size_t stored_read(struct stored *stored, const void **block);
/* Leaves the descriptor open. */
void stored_end(struct stored *stored);
