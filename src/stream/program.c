#include "stream/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { PAGE = 4096, ADDRESS_BITS = 47 };

static const char cut_off[] = "the file is cut off";
static const char damaged[] = "its ELF headers are damaged";

static const char *check_file_header(const Elf64_Ehdr *header, ssize_t size)
{
    if (size < SELFMAG || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return "it is neither an ELF program nor a script that starts with #!";
    if (size < (ssize_t)sizeof *header)
        return cut_off;
    if (header->e_machine != EM_X86_64 && header->e_machine != EM_386)
        return "it is built for another processor than x86-64";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine == EM_386)
        return "it is a 32-bit program, and Sonde runs only x86-64 ones";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "it is an object or core file, not a program";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > PROGRAM_MAX_SEGMENTS)
        return damaged;
    return NULL;
}

static const char *check_segment(const Elf64_Phdr *segment, uint64_t file_bytes)
{
    if (segment->p_filesz &&
        (segment->p_offset > file_bytes || segment->p_filesz > file_bytes - segment->p_offset))
        return cut_off;
    if (segment->p_type == PT_INTERP)
        return segment->p_filesz < 2 || segment->p_filesz > PATH_MAX ? damaged : NULL;
    if (segment->p_filesz > segment->p_memsz || segment->p_vaddr >> ADDRESS_BITS ||
        segment->p_memsz >> ADDRESS_BITS ||
        (segment->p_filesz && (segment->p_vaddr - segment->p_offset) % PAGE))
        return damaged;
    return NULL;
}

const char *program_read_headers(int fd, struct elf_headers *headers)
{
    const char *problem =
        check_file_header(&headers->file, pread(fd, &headers->file, sizeof headers->file, 0));
    if (problem)
        return problem;
    struct stat status;
    ssize_t size = headers->file.e_phnum * sizeof(Elf64_Phdr);
    if (fstat(fd, &status) || pread(fd, headers->segments, size, headers->file.e_phoff) != size)
        return cut_off;

    bool loads_something = false;
    headers->interpreter[0] = '\0';
    for (int i = 0; i < headers->file.e_phnum; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type != PT_LOAD && segment->p_type != PT_INTERP)
            continue;
        if ((problem = check_segment(segment, status.st_size)))
            return problem;
        size = segment->p_filesz;
        if (segment->p_type == PT_LOAD)
            loads_something = true;
        else if (pread(fd, headers->interpreter, size, segment->p_offset) != size ||
                 headers->interpreter[size - 1])
            return damaged;
    }
    return loads_something ? NULL : damaged;
}

static bool fail(struct program *program, int cause, const char *problem)
{
    program->cause = cause;
    program->problem = problem;
    return false;
}

static int open_executable(const char *path, struct program *program)
{
    struct stat status;
    int fd = -1;
    if (stat(path, &status) || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS))
        fail(program, errno, NULL);
    else if (!S_ISREG(status.st_mode))
        fail(program, S_ISDIR(status.st_mode) ? EISDIR : EACCES, NULL);
    else if ((fd = open(path, O_RDONLY)) < 0)
        fail(program, errno, errno == EACCES ? "it may be executed but not read" : NULL);
    return fd;
}

/* Only the kernel can grant privileges, and it does so to the file that it executes. */
static bool gains_privileges(int fd)
{
    struct stat status;
    struct statvfs file_system;
    if (fstat(fd, &status))
        return false;
    bool asks = (status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
                ((status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) &&
                 status.st_gid != getegid()) ||
                (geteuid() != 0 && fgetxattr(fd, "security.capability", NULL, 0) > 0);
    return asks && (fstatvfs(fd, &file_system) || !(file_system.f_flag & ST_NOSUID));
}

static bool check_elf(int fd, struct program *program)
{
    const char *problem = program_read_headers(fd, &program->headers);
    if (problem)
        return fail(program, ENOEXEC, problem);
    if (gains_privileges(fd))
        return fail(program, EPERM,
                    "it is set-uid or set-gid or has capabilities, which Sonde cannot grant");
    if (!program->headers.interpreter[0])
        return true;

    program->culprit = program->headers.interpreter;
    int loader = open_executable(program->culprit, program);
    if (loader < 0)
        return false;
    problem = program_read_headers(loader, &program->loader_headers);
    close(loader);
    return !problem || fail(program, ELIBBAD, problem);
}

static void prepend_word(struct program *program, const char *word)
{
    memmove(program->words + 1, program->words, program->word_count++ * sizeof word);
    program->words[0] = word;
}

/* All that follows the interpreter's name is a single argument. */
static bool prepend_interpreter(char *line, struct program *program)
{
    char *end = line + strcspn(line, "\n");
    char *name = line + 2 + strspn(line + 2, " \t");
    if (name + strcspn(name, " \t\n") == line + PROGRAM_SCRIPT_LINE_BYTES)
        return fail(program, ENOEXEC, "its #! line is too long");
    if (end == line + PROGRAM_SCRIPT_LINE_BYTES)
        end--;
    while (end > name && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    if (!*name)
        return fail(program, ENOEXEC, "its #! line names no interpreter");

    char *argument = name + strcspn(name, " \t");
    if (*argument) {
        *argument++ = '\0';
        prepend_word(program, argument + strspn(argument, " \t"));
    }
    prepend_word(program, name);
    return true;
}

bool program_open(const char *path, struct program *program)
{
    program->word_count = 0;
    program->culprit = NULL;
    for (int depth = 0;; depth++) {
        int fd = program->fd = open_executable(path, program);
        if (fd < 0)
            return false;
        char line[PROGRAM_SCRIPT_LINE_BYTES + 1] = "";
        if (pread(fd, line, PROGRAM_SCRIPT_LINE_BYTES, 0) < 2 || memcmp(line, "#!", 2) != 0) {
            if (check_elf(fd, program))
                return true;
            close(fd);
            if (memcmp(line, "\xef\xbb\xbf#!", 5) == 0)
                program->problem = "a byte-order mark stands before its #! line";
            return false;
        }
        close(fd);
        if (depth == PROGRAM_MAX_SCRIPTS)
            return fail(program, ELOOP, "its #! interpreters are nested too deeply");
        if (depth == 0)
            prepend_word(program, path);
        if (!prepend_interpreter(memcpy(program->lines[depth], line, sizeof line), program))
            return false;
        path = program->culprit = program->words[0];
    }
}
