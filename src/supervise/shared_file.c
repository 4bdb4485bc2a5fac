#include "supervise/shared_file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stream/segment.h"

/* The file is sparse, so its size costs nothing. */
#define FILE_BYTES (UINT64_C(1) << 56)

int shared_file_create(uint64_t least_bytes, int *fd, uint64_t *bytes, struct error *error)
{
    struct rlimit limit;
    *bytes = FILE_BYTES;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < *bytes)
        *bytes = limit.rlim_cur / SEGMENT_PAGE * SEGMENT_PAGE;
    if (*bytes < least_bytes)
        return error_set(error, "the file size limit (ulimit -f) is too small for a profile");
    *fd = memfd_create("sonde", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0 || fchmod(*fd, S_IRUSR | S_IWUSR) || ftruncate(*fd, (off_t)*bytes))
        return error_system(error, errno, "cannot create shared memory");
    return 0;
}
