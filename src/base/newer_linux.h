/* What Linux has gained since the headers of glibc 2.28 and Linux 4.18. A build against those
 * headers also runs on new kernels, and must understand the programs there. */
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
