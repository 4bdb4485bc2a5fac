#include "engine/loader.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/engine.h"
#include "engine/mappings.h"
#include "engine/proc_self.h"
#include "stream/program.h"

struct loaded_file {
    uint64_t bias, entry, segment_headers, segment_count;
    bool wants_executable_stack;
};

static char executed_path[PATH_MAX + 32];
static char *environment_start, *environment_end;

static char **environment_of(uint64_t *initial_stack)
{
    return (char **)initial_stack + initial_stack[0] + 2;
}

static char **end_of(char **vector)
{
    while (*vector)
        vector++;
    return vector;
}

bool loader_take_arguments(uint64_t *initial_stack)
{
    char **environment = environment_of(initial_stack), **end = end_of(environment);
    if (end - environment < LAUNCH_HIDDEN_ARGUMENTS)
        return false;
    for (char **variable = environment; variable < end; variable++)
        launch_toggle_disguise(*variable);
    char **hidden = end - LAUNCH_HIDDEN_ARGUMENTS;
    if (!launch_decode(hidden[0], &engine.launch))
        return false;
    snprintf(executed_path, sizeof executed_path, "%s", hidden[1]);
    environment_start = environment[0];
    environment_end = hidden[0];
    memset(hidden[0], 0, hidden[1] + strlen(hidden[1]) - hidden[0]);
    return true;
}

static uint64_t map_or_stop(uint64_t address, uint64_t bytes, int protection, int flags, int fd,
                            uint64_t offset)
{
    long result = sys(SYS_mmap, address, bytes, protection,
                      flags | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);
    if (sys_failed(result))
        engine_stop("cannot load %s: %s", executed_path, sys_error_text(-result));
    mappings_add(result, result + bytes, protection, false, fd, offset);
    return result;
}

static void map_segment(int fd, const Elf64_Phdr *segment, uint64_t bias)
{
    int protection = (segment->p_flags & (PF_R | PF_X) ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t start = bias + segment->p_vaddr, page = round_down(start, PAGE);
    uint64_t file_end = start + segment->p_filesz, end = round_up(start + segment->p_memsz, PAGE);
    uint64_t zeros = segment->p_filesz ? round_up(file_end, PAGE) : page;
    if (zeros > page)
        map_or_stop(page, zeros - page, protection, MAP_FIXED, fd,
                    segment->p_offset - start % PAGE);
    if (segment->p_memsz > segment->p_filesz && zeros > file_end && protection & PROT_WRITE)
        memset((void *)file_end, 0, zeros - file_end);
    if (end > zeros)
        map_or_stop(zeros, end - zeros, protection | PROT_READ | PROT_WRITE, MAP_FIXED, -1, 0);
}

/* Finds free addresses for all the segments, and returns their bias. */
static uint64_t choose_bias(const struct elf_headers *headers)
{
    uint64_t low = UINT64_MAX, high = 0, alignment = PAGE;
    for (int i = 0; i < headers->file.e_phnum; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < low)
            low = segment->p_vaddr;
        if (segment->p_vaddr + segment->p_memsz > high)
            high = segment->p_vaddr + segment->p_memsz;
        if (segment->p_align > alignment && __builtin_popcountl(segment->p_align) == 1)
            alignment = segment->p_align;
    }
    bool is_fixed = headers->file.e_type == ET_EXEC;
    low = round_down(low, is_fixed ? PAGE : alignment);
    uint64_t bytes = round_up(high, PAGE) - low + (is_fixed ? 0 : alignment - PAGE);
    uint64_t start = map_or_stop(is_fixed ? low : 0, bytes, PROT_NONE,
                                 is_fixed ? MAP_FIXED_NOREPLACE : 0, -1, 0);
    /* Nothing else maps memory before the segments are in, and gaps must stay free. */
    sys(SYS_munmap, start, bytes);
    return is_fixed ? 0 : round_up(start, alignment) - low;
}

/* Closes `fd`. */
static struct loaded_file load_file(int fd, struct elf_headers *headers)
{
    const char *problem = fd < 0 ? "its dynamic loader is gone" : program_read_headers(fd, headers);
    if (problem)
        engine_stop("cannot load %s: %s", executed_path, problem);
    struct loaded_file file = {.bias = choose_bias(headers),
                               .segment_count = headers->file.e_phnum};
    file.entry = file.bias + headers->file.e_entry;
    for (int i = 0; i < headers->file.e_phnum; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type == PT_GNU_STACK)
            file.wants_executable_stack = segment->p_flags & PF_X;
        if (segment->p_type != PT_LOAD || !segment->p_memsz)
            continue;
        map_segment(fd, segment, file.bias);
        uint64_t headers_at = headers->file.e_phoff - segment->p_offset;
        if (headers_at < segment->p_filesz)
            file.segment_headers = file.bias + segment->p_vaddr + headers_at;
    }
    close(fd);
    return file;
}

static void add_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return;
    uint64_t bytes = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    mappings_add_vdso((uint64_t)header, (uint64_t)header + round_up(bytes, PAGE));
}

uint64_t loader_stack_bottom(uint64_t address)
{
    struct rlimit limit = {0};
    sys(SYS_getrlimit, RLIMIT_STACK, &limit);
    uint64_t bytes = limit.rlim_cur < 64 * GIB ? limit.rlim_cur : 64 * GIB;
    uint64_t top = round_up((uint64_t)environment_end, PAGE);
    return address <= top && top - address < bytes ? round_down(top - bytes, PAGE) : address;
}

struct extent loader_stack(void)
{
    uint64_t top = round_up((uint64_t)environment_end, PAGE);
    return (struct extent){loader_stack_bottom(top), top};
}

static void make_stack_executable(void)
{
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    uint64_t top = round_up((uint64_t)environment_end, PAGE);
    if (sys(SYS_mprotect, top - PAGE, PAGE, protection | PROT_GROWSDOWN) == 0)
        mappings_protect(loader_stack_bottom(top), top, protection);
}

static uint64_t auxiliary_value(const Elf64_auxv_t *entry, const struct loaded_file *program,
                                uint64_t loader_bias)
{
    switch (entry->a_type) {
    case AT_PHDR:
        return program->segment_headers;
    case AT_PHNUM:
        return program->segment_count;
    case AT_ENTRY:
        return program->entry;
    case AT_BASE:
        return loader_bias;
    case AT_EXECFN:
        return (uint64_t)executed_path;
    default:
        return entry->a_un.a_val;
    }
}

/* Moves the auxiliary vector down over the hidden arguments' pointers. */
static void rewrite_stack(uint64_t *initial_stack, const struct loaded_file *program,
                          uint64_t loader_bias)
{
    char **end = end_of(environment_of(initial_stack));
    const Elf64_auxv_t *from = (const Elf64_auxv_t *)(end + 1);
    end -= LAUNCH_HIDDEN_ARGUMENTS;
    *end = NULL;
    Elf64_auxv_t *auxv = (Elf64_auxv_t *)(end + 1), *to = auxv;
    do
        *to++ = (Elf64_auxv_t){from->a_type, {auxiliary_value(from, program, loader_bias)}};
    while (from++->a_type != AT_NULL);
    proc_self_init(environment_start, environment_end - environment_start, auxv,
                   (to - auxv) * sizeof *auxv);
}

uint64_t loader_load(uint64_t *initial_stack)
{
    static struct elf_headers headers;
    struct loaded_file program = load_file(engine.launch.program_fd, &headers), loader = program;
    bool is_dynamic = headers.interpreter[0];
    if (is_dynamic)
        loader = load_file(open(headers.interpreter, O_RDONLY | O_CLOEXEC), &headers);
    add_vdso();
    if (program.wants_executable_stack)
        make_stack_executable();
    rewrite_stack(initial_stack, &program, is_dynamic ? loader.bias : 0);
    const char *slash = strrchr(executed_path, '/');
    sys(SYS_prctl, PR_SET_NAME, slash ? slash + 1 : executed_path);
    return loader.entry;
}
