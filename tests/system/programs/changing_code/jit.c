/* Changes code that has already run, in every way there is, and prints what it then returns. */
#include "../cases.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/shm.h>

enum { RW = PROT_READ | PROT_WRITE, RX = PROT_READ | PROT_EXEC, RWX = RW | RX };
enum { VERSIONS = 200, CALLS = 3, FUNCTION_BYTES = 6 };

/* mov $value, %eax; ret */
static void *write_function(void *where, int value)
{
    uint8_t *code = where;
    code[0] = 0xb8;
    memcpy(code + 1, &value, sizeof value);
    code[5] = 0xc3;
    return code;
}

__attribute__((noinline)) static int call(void *code)
{
    __asm__ volatile("" ::: "memory");
    return ((int (*)(void))code)();
}

/* `install` returns where a function that returns the value now is. Values come back too. */
static void run_versions(void *(*install)(int value))
{
    int sum = 0;
    for (int version = 0; version < VERSIONS; version++) {
        int value = version < VERSIONS / 2 ? version : version % 2;
        void *code = install(value);
        for (int i = 0; i < CALLS; i++)
            CHECK(call(code) == value);
        sum += value;
    }
    printf("%d", sum);
}

static char *page, *alias;
static int fd;

static void *flip_protection(int value)
{
    mprotect(page, PAGE, RW);
    write_function(page, value);
    mprotect(page, PAGE, RX);
    return page;
}

CASE(write_xor_execute)
{
    page = map_pages(1, PROT_NONE);
    run_versions(flip_protection);
}

static void *write_through_alias(int value)
{
    write_function(alias, value);
    return page;
}

CASE(writable_and_executable)
{
    page = alias = map_pages(1, RWX);
    run_versions(write_through_alias);
}

CASE(across_mappings)
{
    page = alias = (char *)map_pages(2, RWX) + PAGE - 1;
    write_function(alias, 0);
    mprotect(page - (PAGE - 1), PAGE, RX);
    int sum = 0;
    for (int value = 0; value < 5; value++) {
        memcpy(alias + 1, &value, sizeof value);
        sum += call(page);
    }
    printf("%d", sum);
}

static void map_shared_code(void)
{
    CHECK((fd = memfd_create("code", 0)) >= 0 && ftruncate(fd, PAGE) == 0);
    page = mmap(NULL, PAGE, RX, MAP_SHARED, fd, 0);
}

CASE(dual_mapping)
{
    map_shared_code();
    alias = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0);
    run_versions(write_through_alias);
}

CASE(system_v_memory)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0700);
    page = shmat(id, NULL, SHM_RDONLY | SHM_EXEC);
    alias = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    run_versions(write_through_alias);
}

static off_t file_offset;

static void *write_to_file(int value)
{
    char code[FUNCTION_BYTES];
    CHECK(pwrite(fd, write_function(code, value), sizeof code, file_offset) == sizeof code);
    return page;
}

CASE(written_file)
{
    map_shared_code();
    run_versions(write_to_file);
}

CASE(own_memory_file)
{
    page = map_pages(1, RX);
    call(flip_protection(-1));
    fd = open("/proc/self/mem", O_RDWR);
    file_offset = (off_t)page;
    run_versions(write_to_file);
}

static void *map_over(int value)
{
    write_to_file(value);
    return mmap(page, PAGE, RX, MAP_PRIVATE | MAP_FIXED, fd, 0);
}

CASE(fixed_mapping)
{
    map_shared_code();
    run_versions(map_over);
}

static void *move_over(int value)
{
    void *fresh = write_function(map_pages(1, RW), value);
    mprotect(fresh, PAGE, RX);
    return mremap(fresh, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page);
}

CASE(moved_mapping)
{
    page = map_pages(1, PROT_NONE);
    run_versions(move_over);
}

/* mprotect changes the first page before it fails at the gap. */
static void *flip_into_gap(int value)
{
    CHECK(mprotect(page, 3 * PAGE, RW) == -1);
    write_function(page, value);
    CHECK(mprotect(page, 3 * PAGE, RX) == -1);
    return page;
}

CASE(half_failed_protection)
{
    page = map_pages(3, RX);
    munmap(page + PAGE, PAGE);
    run_versions(flip_into_gap);
}

CASE(stack)
{
    char code[FUNCTION_BYTES];
    page = alias = code;
    run_versions(write_through_alias);
    page = alias = NULL;
}

static void *run_on_stack(void *unused)
{
    case_stack();
    return NULL;
}

CASE(thread_stack)
{
    join_thread(start_thread(run_on_stack, NULL));
}

CASE(stack_after_dlopen)
{
    CHECK(dlopen(arguments[0], RTLD_NOW));
    case_stack();
}

CASE(dropped_page)
{
    map_shared_code();
    map_over(1);
    printf("%d ", call(flip_protection(2)));
    madvise(page, PAGE, MADV_DONTNEED);
    printf("%d", call(page));
}

CASE(own_block)
{
    /* incb 1(%rip), which is the operand of the mov that follows */
    static const uint8_t raise_operand[] = {0xfe, 0x05, 1, 0, 0, 0};
    page = map_pages(1, RWX);
    write_function(mempcpy(page, raise_operand, sizeof raise_operand), 0);
    for (int i = 0; i < 3; i++)
        printf("%d ", call(page));
}

static atomic_long laps;

static void *run_loop(void *unused)
{
    return (void *)(long)((int (*)(atomic_long *))page)(&laps);
}

CASE(patched_by_thread)
{
    /* 1: incq (%rdi); mov $0, %eax; test %eax, %eax; jz 1b; ret */
    static const uint8_t loop[] = {0x48, 0xff, 0x07, 0xb8, 0,    0,   0,
                                   0,    0x85, 0xc0, 0x74, 0xf4, 0xc3};
    page = memcpy(map_pages(1, RWX), loop, sizeof loop);
    mprotect(page, PAGE, strcmp(arguments[0], "rwx") == 0 ? RWX : RX);
    pthread_t thread = start_thread(run_loop, NULL);
    while (laps < 1000)
        sched_yield();
    mprotect(page, PAGE, RWX);
    page[4] = 9;
    printf("%ld", (long)join_thread(thread));
}

static sigjmp_buf escape;

static void jump_out(int number, siginfo_t *info, void *context)
{
    siglongjmp(escape, info->si_code);
}

static void print_result_or_fault(void)
{
    if (sigsetjmp(escape, true))
        printf("fault ");
    else
        printf("%d ", call(page));
}

CASE(withdrawn)
{
    handle(SIGSEGV, jump_out, 0);
    page = map_pages(1, RW);
    flip_protection(1);
    print_result_or_fault();
    mprotect(page, PAGE, PROT_READ);
    print_result_or_fault();
    mprotect(page, PAGE, PROT_EXEC);
    print_result_or_fault();
    munmap(page, PAGE);
    print_result_or_fault();
}

CASE(left_out_of_child)
{
    handle(SIGSEGV, jump_out, 0);
    page = map_pages(1, RW);
    flip_protection(1);
    print_result_or_fault();
    fflush(stdout);
    madvise(page, PAGE, MADV_DONTFORK);
    pid_t child = fork();
    if (child)
        wait_for(child);
    print_result_or_fault();
}

static void *use_plugin(const char *path, int calls, bool deletes)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && (!deletes || unlink(path) == 0));
    void *entry = dlsym(plugin, "entry");
    while (calls--)
        printf("%d ", call(entry));
    dlclose(plugin);
    return entry;
}

CASE(plugins)
{
    void *first = use_plugin(arguments[0], 2, false);
    bool is_reused = use_plugin(arguments[1], 3, false) == first;
    use_plugin(arguments[0], 2, false);
    printf("reused %d", is_reused);
}

CASE(deleted_plugin)
{
    use_plugin(arguments[0], 2, true);
}
