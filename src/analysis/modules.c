#include "analysis/modules.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/intern.h"
#include "symbols/units.h"

/* The anonymous one, the first program, its loader and the vDSO, which has no path. */
enum { FIRST_MODULES = 4 };
/* A module may hold three: its file, its debug file and dwz's common one. */
enum { SHARE_OF_DESCRIPTORS = 8 };

struct file_identity {
    uint64_t device, inode, bytes, seconds, nanoseconds;
};

struct module {
    char *path;
    int fd;
    struct file_identity identity;
    struct symbols *symbols;
    pthread_mutex_t loading;
    struct module *_Atomic next_to_load;
};

struct modules {
    pthread_mutex_t lock;
    ARRAY(struct module *) all;
    struct intern identities; /* numbered as the modules are */
    int vdso;
    /* Only so many stay open. The rest take turns, and are found again by their paths. */
    size_t kept_count;
    struct module *visitor;

    pthread_t loader;
    bool has_loader;
    sem_t queued;
    struct module *queue_start, *queue_end; /* starts with a module that needs no loading */
    atomic_bool is_closing;
};

static struct file_identity identity_in(const struct stat *status)
{
    return (struct file_identity){status->st_dev, status->st_ino, status->st_size,
                                  status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
}

static struct file_identity identity_of(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return identity_in(&status);
}

static int load(struct module *module, bool wants_system_lines, struct error *error)
{
    pthread_mutex_lock(&module->loading);
    int result = 0;
    if (module->symbols)
        result = wants_system_lines ? symbols_load_system_lines(module->symbols, error)
                                    : symbols_load(module->symbols, error);
    pthread_mutex_unlock(&module->loading);
    return result;
}

static void *load_in_background(void *argument)
{
    struct modules *modules = argument;
    struct module *module = modules->queue_start;
    while (TEMP_FAILURE_RETRY(sem_wait(&modules->queued)) == 0 && !modules->is_closing) {
        struct error met_again_later;
        module = module->next_to_load;
        load(module, false, &met_again_later);
    }
    return NULL;
}

static void close_module(struct module *module)
{
    symbols_close(module->symbols);
    if (module->fd >= 0)
        close(module->fd);
    module->symbols = NULL;
    module->fd = -1;
}

static void make_visitor(struct modules *modules, struct module *module)
{
    if (modules->visitor)
        close_module(modules->visitor);
    modules->visitor = module;
}

static void free_module(struct module *module)
{
    close_module(module);
    free(module->path);
    free(module);
}

/* Takes over `fd` and `symbols`. */
static int append(struct modules *modules, const char *path, int fd, struct file_identity identity,
                  struct symbols *symbols, struct error *error)
{
    struct module *module = malloc(sizeof *module);
    if (!module) {
        symbols_close(symbols);
        close(fd);
        return error_no_memory(error);
    }
    *module = (struct module){.path = strdup(path),
                              .fd = fd,
                              .identity = identity,
                              .symbols = symbols,
                              .loading = PTHREAD_MUTEX_INITIALIZER};
    if (!module->path || !array_push(&modules->all, module)) {
        free_module(module);
        return error_no_memory(error);
    }
    if (intern_add(&modules->identities, &module->identity, sizeof module->identity) < 0) {
        free_module(modules->all.items[--modules->all.count]);
        return error_no_memory(error);
    }
    if (modules->all.count > modules->kept_count && fd >= 0)
        make_visitor(modules, module);
    return (int)modules->all.count - 1;
}

int modules_create(struct modules **created, struct error *error)
{
    struct modules *modules = *created = calloc(1, sizeof *modules);
    if (!modules)
        return error_no_memory(error);
    pthread_mutex_init(&modules->lock, NULL);
    sem_init(&modules->queued, 0, 0);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    modules->kept_count = FIRST_MODULES + limit.rlim_max / SHARE_OF_DESCRIPTORS;
    if (append(modules, "[anonymous]", -1, identity_of(-1), NULL, error) < 0)
        return -1;
    modules->queue_start = modules->queue_end = modules->all.items[ANONYMOUS_MODULE];
    return 0;
}

void modules_destroy(struct modules *modules)
{
    if (!modules)
        return;
    if (modules->has_loader) {
        modules->is_closing = true;
        sem_post(&modules->queued);
        pthread_join(modules->loader, NULL);
    }
    ARRAY_EACH (module, &modules->all)
        free_module(*module);
    array_free(&modules->all);
    intern_free(&modules->identities);
    free(modules);
}

void modules_lock(struct modules *modules)
{
    pthread_mutex_lock(&modules->lock);
}

void modules_unlock(struct modules *modules)
{
    pthread_mutex_unlock(&modules->lock);
}

/* NULL if the file is not ELF. */
static struct symbols *open_symbols(int fd, const char *path)
{
    struct symbols *symbols;
    struct error not_elf;
    if (symbols_open(fd, path, &symbols, &not_elf))
        return NULL;
    symbols_defer_system_lines(symbols);
    return symbols;
}

static int add_named(struct modules *modules, int fd, const char *path, struct error *error)
{
    struct symbols *symbols = open_symbols(fd, path);
    if (!symbols) {
        close(fd);
        return ANONYMOUS_MODULE;
    }
    return append(modules, path, fd, identity_of(fd), symbols, error);
}

static void path_of(int fd, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    if (length >= (ssize_t)sizeof deleted && strcmp(path + length - strlen(deleted), deleted) == 0)
        path[length - strlen(deleted)] = '\0';
}

int modules_add(struct modules *modules, int fd, struct error *error)
{
    struct file_identity identity = identity_of(fd);
    int known = intern_find(&modules->identities, &identity, sizeof identity);
    if (known >= 0) {
        close(fd);
        return known;
    }
    char path[PATH_MAX];
    path_of(fd, path);
    return add_named(modules, fd, path, error);
}

int modules_add_vdso(struct modules *modules, struct error *error)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (modules->vdso || !image)
        return modules->vdso;
    ssize_t bytes = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0 || write(fd, image, bytes) != bytes) {
        error_format(error, errno, "cannot copy the vDSO");
        if (fd >= 0)
            close(fd);
        return -1;
    }
    return modules->vdso = add_named(modules, fd, "[vdso]", error);
}

/* A file that is gone is known by its path. */
static struct file_identity identity_at(const char *path)
{
    struct stat status;
    struct file_identity by_path = {.device = UINT64_MAX};
    for (const char *at = path; *at; at++)
        by_path.inode = (by_path.inode ^ (uint8_t)*at) * 0x100000001b3;
    return stat(path, &status) == 0 ? identity_in(&status) : by_path;
}

int modules_add_instrumented(struct modules *modules, const char *path, struct error *error)
{
    struct file_identity identity = identity_at(path);
    int known = intern_find(&modules->identities, &identity, sizeof identity);
    struct symbols *symbols;
    if (known >= 0)
        return known;
    return symbols_open_units(path, &symbols, error)
               ? -1
               : append(modules, path, -1, identity, symbols, error);
}

struct units *modules_units(const struct modules *modules, size_t number)
{
    struct symbols *symbols = number < modules->all.count ? modules_symbols(modules, number) : NULL;
    return symbols ? symbols_units(symbols) : NULL;
}

size_t modules_count(const struct modules *modules)
{
    return modules->all.count;
}

const char *modules_path(const struct modules *modules, size_t number)
{
    return modules->all.items[number]->path;
}

int modules_descriptor(const struct modules *modules, size_t number)
{
    return modules->all.items[number]->fd;
}

struct symbols *modules_symbols(const struct modules *modules, size_t number)
{
    return modules->all.items[number]->symbols;
}

void modules_queue_for_loading(struct modules *modules, size_t number)
{
    if (number >= modules->kept_count)
        return;
    /* Without the thread, modules_load() does the work. */
    if (!modules->has_loader)
        modules->has_loader =
            pthread_create(&modules->loader, NULL, load_in_background, modules) == 0;
    modules->queue_end->next_to_load = modules->all.items[number];
    modules->queue_end = modules->all.items[number];
    sem_post(&modules->queued);
}

int modules_load(struct modules *modules, size_t number, bool wants_system_lines,
                 struct symbols **symbols, struct error *error)
{
    struct module *module = modules->all.items[number];
    if (modules_units(modules, number)) {
        *symbols = module->symbols;
        return 0;
    }
    if (number >= modules->kept_count && module != modules->visitor) {
        make_visitor(modules, module);
        module->fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        module->symbols = module->fd < 0 ? NULL : open_symbols(module->fd, module->path);
    }
    if (load(module, wants_system_lines, error))
        return -1;
    struct file_identity now = identity_of(module->fd);
    *symbols = memcmp(&now, &module->identity, sizeof now) == 0 ? module->symbols : NULL;
    return 0;
}
