#include "throughput/input/assembler.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The assembler's descriptors 0, 1 and 2. */
enum { SOURCE, OBJECT, MESSAGES, FILES };
enum { NOT_STARTED = 127 };

static const struct tool {
    const char *name, *package, *flag;
} tools[] = {
    [UARCH_X86] = {"x86_64-linux-gnu-as", "binutils-x86-64-linux-gnu", "--64"},
    [UARCH_A64] = {"aarch64-linux-gnu-as", "binutils-aarch64-linux-gnu", "-march=all"},
};

static struct tool tool_for(enum uarch_isa isa)
{
#ifdef __aarch64__
    bool is_native = isa == UARCH_A64;
#else
    bool is_native = isa == UARCH_X86;
#endif
    return is_native ? (struct tool){"as", "binutils", tools[isa].flag} : tools[isa];
}

static void lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > value)
        setrlimit(resource, &(struct rlimit){value, value});
}

/* The limits grow with the source, so only macros and repetitions can reach them. */
static _Noreturn void become_assembler(const struct assembler_job *job, const int files[FILES],
                                       char **environment)
{
    for (int at = 0; at < FILES; at++)
        dup2(files[at], at);
    close(FILES);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_CPU, 3 + (job->size >> 20));
    lower_limit(RLIMIT_AS, (512 << 20) + 64 * job->size);
    lower_limit(RLIMIT_FSIZE, (4 << 20) + 16 * job->size);
    if (job->is_confined)
        lower_limit(RLIMIT_NOFILE,
                    FILES + 1); /* the last is for the object, which it opens first */
    struct tool tool = tool_for(job->isa);
    const char *arguments[] = {tool.name, tool.flag, "-W", "-o", "/proc/self/fd/1", NULL};
    execvpe(tool.name, (char **)arguments, environment);
    _exit(NOT_STARTED);
}

/* The messages are parsed, so they must not be translated. The first of two settings counts. */
static char **untranslated_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **environment = calloc(count + 2, sizeof *environment);
    if (!environment)
        return NULL;
    environment[0] = "LC_ALL=C";
    for (size_t from = 0, to = 1; from < count; from++)
        if (strncmp(environ[from], "LC_ALL=", 7) != 0)
            environment[to++] = environ[from];
    return environment;
}

static int run(const struct assembler_job *job, const int files[FILES], int *status,
               struct error *error)
{
    char **environment = untranslated_environment();
    if (!environment)
        return error_no_memory(error);
    pid_t child = fork();
    if (child == 0)
        become_assembler(job, files, environment);
    int cause = errno;
    free(environment);
    if (child < 0)
        return error_system(error, cause, "cannot start the assembler");
    /* If the caller ignores SIGCHLD there is no status, and the files tell what happened. */
    TEMP_FAILURE_RETRY(waitpid(child, status, 0));
    return 0;
}

/* Above the standard descriptors, even if the caller has closed those. */
static int new_file(void)
{
    int first = memfd_create("sonde-loop", MFD_CLOEXEC);
    int moved = first < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, FILES);
    if (first >= 0)
        close(first);
    return moved;
}

static int read_back(int file, struct loop_bytes *bytes, struct error *error)
{
    struct stat status;
    bytes->count = 0;
    if (fstat(file, &status) != 0 || !array_extend(bytes, status.st_size + 1) ||
        pread(file, bytes->items, --bytes->count, 0) != status.st_size)
        return error_system(error, errno, "cannot read what the assembler wrote");
    return 0;
}

static int assemble(const struct assembler_job *job, const int files[FILES],
                    struct loop_bytes *object, struct loop_bytes *messages, struct error *error)
{
    int status = 0;
    if (files[SOURCE] < 0 || files[OBJECT] < 0 || files[MESSAGES] < 0 ||
        pwrite(files[SOURCE], job->source, job->size, 0) != (ssize_t)job->size)
        return error_system(error, errno, "cannot make the assembler's files");
    if (run(job, files, &status, error) || read_back(files[OBJECT], object, error) ||
        read_back(files[MESSAGES], messages, error))
        return -1;
    const char *said = (const char *)messages->items;
    if (WIFSIGNALED(status) || strstr(said, "out of memory") || strstr(said, "File too large"))
        return error_set(error, "the assembler ran out of time or memory, or crashed; look for a "
                                ".rept or a macro that expands without end");
    if (!object->count && !messages->count)
        return error_set(error,
                         "cannot run the assembler '%s'; install it (Debian: %s), or give an "
                         "object file",
                         tool_for(job->isa).name, tool_for(job->isa).package);
    if (status != 0 || strstr(said, "rror: "))
        object->count = 0;
    return 0;
}

int assembler_run(const struct assembler_job *job, struct loop_bytes *object,
                  struct loop_bytes *messages, struct error *error)
{
    int files[FILES] = {new_file(), new_file(), new_file()};
    int result = assemble(job, files, object, messages, error);
    for (int at = 0; at < FILES; at++)
        if (files[at] >= 0)
            close(files[at]);
    return result;
}
