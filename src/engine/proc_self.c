#include "engine/proc_self.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/mappings.h"

enum entry { ENTRY_EXE, ENTRY_ENVIRON, ENTRY_AUXV, ENTRY_MEM, OTHER_ENTRY };
enum { LONGEST_PROC_PATH = 64, MAX_AUXV_BYTES = 1024 };

static const char *const entry_names[] = {"exe", "environ", "auxv", "mem"};

static struct {
    const void *bytes;
    size_t size;
} contents[OTHER_ENTRY];

static struct stat program_status;
static char held_program[sizeof((struct reply *)NULL)->held_path];

void proc_self_note_module(int fd, const char *held_path)
{
    if (!held_program[0] && sys(SYS_fstat, fd, &program_status) == 0)
        memcpy(held_program, held_path, sizeof held_program);
}

void proc_self_init(const char *environment, size_t environment_bytes, const void *auxv,
                    size_t auxv_bytes)
{
    /* The kernel too serves the environment from the stack, but keeps a copy of the vector. */
    static uint8_t auxv_copy[MAX_AUXV_BYTES];
    contents[ENTRY_ENVIRON].bytes = environment;
    contents[ENTRY_ENVIRON].size = environment_bytes;
    contents[ENTRY_AUXV].size = auxv_bytes < sizeof auxv_copy ? auxv_bytes : sizeof auxv_copy;
    contents[ENTRY_AUXV].bytes = memcpy(auxv_copy, auxv, contents[ENTRY_AUXV].size);
}

static bool is_same_file(const struct stat *status, const char *path)
{
    struct stat other = {0};
    return sys(SYS_stat, path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

const char *proc_self_program(void)
{
    bool has_moved = !is_same_file(&program_status, engine.program_path);
    return has_moved && is_same_file(&program_status, held_program) ? held_program
                                                                    : engine.program_path;
}

/* The folder has many names, so it is recognised by its inode. */
static enum entry entry_at(int directory, uint64_t guest_path)
{
    char path[LONGEST_PROC_PATH + 1];
    long length = guest_string_length(guest_path, LONGEST_PROC_PATH);
    if (length <= 0 || length == LONGEST_PROC_PATH)
        return OTHER_ENTRY;
    *(char *)mempcpy(path, (const void *)guest_path, length) = '\0';
    char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    enum entry entry = 0;
    while (entry != OTHER_ENTRY && strcmp(name, entry_names[entry]) != 0)
        entry++;
    if (entry == OTHER_ENTRY)
        return entry;

    struct stat folder = {0};
    memcpy(name, ".", sizeof ".");
    bool is_own =
        sys(SYS_newfstatat, directory, path, &folder, 0) == 0 &&
        (is_same_file(&folder, "/proc/self") || is_same_file(&folder, "/proc/thread-self"));
    return is_own ? entry : OTHER_ENTRY;
}

bool proc_self_is_exe(int directory, uint64_t guest_path)
{
    return entry_at(directory, guest_path) == ENTRY_EXE;
}

/* The newer calls take a directory before the path. */
static int path_index(const struct thread *thread)
{
    uint32_t number = syscall_number(thread);
    return number != SYS_open && number != SYS_stat && number != SYS_readlink;
}

static enum entry entry_named_by(const struct thread *thread)
{
    int index = path_index(thread);
    return entry_at(index ? (int)syscall_argument(thread, 0) : AT_FDCWD,
                    syscall_argument(thread, index));
}

static enum syscall_outcome redirect_to_program(struct thread *thread)
{
    return syscall_returns(
        thread, syscall_forward(thread, path_index(thread), (uint64_t)proc_self_program()));
}

enum syscall_outcome handle_readlink(struct thread *thread)
{
    int capacity = (int)syscall_argument(thread, path_index(thread) + 2);
    if (capacity <= 0 || entry_named_by(thread) != ENTRY_EXE)
        return SYSCALL_PASS;
    if (proc_self_program() == held_program) /* the kernel knows its new name */
        return redirect_to_program(thread);
    size_t length = strnlen(engine.program_path, capacity);
    uint64_t buffer = syscall_argument(thread, path_index(thread) + 1);
    return syscall_returns(thread, guest_write(buffer, engine.program_path, length) ? (long)length
                                                                                    : -EFAULT);
}

enum syscall_outcome handle_stat(struct thread *thread)
{
    uint32_t number = syscall_number(thread);
    uint64_t flags = number == SYS_stat ? 0 : syscall_argument(thread, number == SYS_statx ? 2 : 3);
    if (flags & AT_SYMLINK_NOFOLLOW || entry_named_by(thread) != ENTRY_EXE)
        return SYSCALL_PASS;
    return redirect_to_program(thread);
}

/* Writing past `ulimit -f` would raise SIGXFSZ. */
static bool copy_is_allowed(enum entry entry)
{
    struct rlimit limit = {0};
    sys(SYS_getrlimit, RLIMIT_FSIZE, &limit);
    return contents[entry].size <= limit.rlim_cur;
}

static long open_copy(enum entry entry, uint64_t flags)
{
    long fd = sys(SYS_memfd_create, entry_names[entry], flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (fd >= 0)
        sys(SYS_pwrite64, fd, contents[entry].bytes, contents[entry].size, 0);
    return fd;
}

enum syscall_outcome handle_open(struct thread *thread)
{
    enum entry entry = entry_named_by(thread);
    uint64_t flags = syscall_argument(thread, path_index(thread) + 1);
    if (entry == OTHER_ENTRY ||
        (syscall_number(thread) == SYS_openat2 && !guest_read(&flags, flags, sizeof flags)))
        return SYSCALL_PASS;
    bool only_reads = (flags & O_ACCMODE) == O_RDONLY;
    if (entry == ENTRY_MEM && !only_reads) {
        engine_lock();
        mappings_distrust_all();
        engine_unlock();
    }
    if (entry == ENTRY_MEM || !only_reads || (entry == ENTRY_EXE && flags & O_NOFOLLOW) ||
        !copy_is_allowed(entry))
        return SYSCALL_PASS;
    return entry == ENTRY_EXE ? redirect_to_program(thread)
                              : syscall_returns(thread, open_copy(entry, flags));
}
