/* Real libc code: snprintf, qsort, strcmp, memcpy and strtol. Its start-up reads the environment
 * and the CPU's features, so it is replaced. With no features known, libc picks its baseline
 * routines. */
#include <asm/prctl.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum { COUNT = 120, WIDTH = 40 };

extern const Elf64_Ehdr __ehdr_start;
extern const Elf64_Rela __rela_iplt_start[], __rela_iplt_end[];
extern long __x86_shared_non_temporal_threshold; /* memcpy needs it, and start-up would set it */

static char lines[COUNT][WIDTH], copies[COUNT][WIDTH];
static const char *order[COUNT];

static void choose_routines(void)
{
    for (const Elf64_Rela *entry = __rela_iplt_start; entry < __rela_iplt_end; entry++)
        *(void **)entry->r_offset = ((void *(*)(void))entry->r_addend)();
    __x86_shared_non_temporal_threshold = 1 << 20;
}

/* Thread-local variables lie just below the thread pointer, which points to itself. */
static void set_up_thread(void)
{
    static _Alignas(4096) char area[2 * 4096];
    char *thread = area + 4096;
    const Elf64_Phdr *headers = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
    for (const Elf64_Phdr *header = headers; header < headers + __ehdr_start.e_phnum; header++)
        if (header->p_type == PT_TLS)
            memcpy(thread - ((header->p_memsz + header->p_align - 1) & -header->p_align),
                   (const void *)header->p_vaddr, header->p_filesz);
    ((void **)thread)[0] = ((void **)thread)[2] = thread;
    long number = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(ARCH_SET_FS), "S"(thread)
                     : "rcx", "r11", "memory");
}

static int compare(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int main(void)
{
    choose_routines();
    set_up_thread();
    for (int i = 0; i < COUNT; i++) {
        snprintf(lines[i], WIDTH, "%03d is %#x, %s", i * 37 % COUNT, i, i % 2 ? "odd" : "even");
        order[i] = lines[i];
    }
    qsort(order, COUNT, sizeof *order, compare); /* small enough to need no heap */
    for (int i = 0; i < COUNT; i++)
        memcpy(copies[i], order[i], strlen(order[i]) + 1);
    memcpy(lines, copies, sizeof lines);
    return strtol(lines[COUNT - 1], NULL, 10) != COUNT - 1;
}
