#include "stream/allocators.h"

/* Where one function has two names, the first here is the one shown. */
const struct allocator allocators[] = {
    {"malloc", "malloc", ALLOCATOR_SIZE},
    {"calloc", "calloc", ALLOCATOR_COUNT_AND_SIZE},
    {"realloc", "realloc", ALLOCATOR_RESIZE},
    {"reallocarray", "reallocarray", ALLOCATOR_RESIZE_ARRAY},
    {"aligned_alloc", "aligned_alloc", ALLOCATOR_ALIGNED},
    {"memalign", "memalign", ALLOCATOR_ALIGNED},
    {"posix_memalign", "posix_memalign", ALLOCATOR_THROUGH_POINTER},
    {"valloc", "valloc", ALLOCATOR_SIZE},
    {"pvalloc", "pvalloc", ALLOCATOR_SIZE},
    {"free", "free", ALLOCATOR_RELEASE},
    {"free_sized", "free", ALLOCATOR_RELEASE},
    {"free_aligned_sized", "free", ALLOCATOR_RELEASE},
    {"mmap", "mmap", ALLOCATOR_MAP},
    {"mmap64", "mmap", ALLOCATOR_MAP},
    {"mremap", "mremap", ALLOCATOR_REMAP},

    {"_Znwm", "new", ALLOCATOR_SIZE},
    {"_ZnwmRKSt9nothrow_t", "new", ALLOCATOR_SIZE},
    {"_ZnwmSt11align_val_t", "new", ALLOCATOR_SIZE},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", "new", ALLOCATOR_SIZE},
    {"_Znam", "new[]", ALLOCATOR_SIZE},
    {"_ZnamRKSt9nothrow_t", "new[]", ALLOCATOR_SIZE},
    {"_ZnamSt11align_val_t", "new[]", ALLOCATOR_SIZE},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", "new[]", ALLOCATOR_SIZE},
    /* The other forms of delete call these, unless the program has replaced them. */
    {"_ZdlPv", "delete", ALLOCATOR_RELEASE},
    {"_ZdlPvm", "delete", ALLOCATOR_RELEASE},
    {"_ZdlPvSt11align_val_t", "delete", ALLOCATOR_RELEASE},
    {"_ZdlPvmSt11align_val_t", "delete", ALLOCATOR_RELEASE},
    {"_ZdaPv", "delete[]", ALLOCATOR_RELEASE},
    {"_ZdaPvm", "delete[]", ALLOCATOR_RELEASE},
    {"_ZdaPvSt11align_val_t", "delete[]", ALLOCATOR_RELEASE},
    {"_ZdaPvmSt11align_val_t", "delete[]", ALLOCATOR_RELEASE},
};

const uint16_t allocator_count = sizeof allocators / sizeof *allocators;
