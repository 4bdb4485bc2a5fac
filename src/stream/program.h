/* Decides, before an exec, whether the engine can run a file, and follows "#!" lines as the kernel
 * would. The engine uses this too, so it allocates nothing. */
#pragma once

#include <elf.h>
#include <limits.h>
#include <stdbool.h>

enum {
    PROGRAM_MAX_SCRIPTS = 5, /* these two are the kernel's limits */
    PROGRAM_SCRIPT_LINE_BYTES = 256,
    PROGRAM_MAX_SEGMENTS = 256,
};

struct elf_headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[PROGRAM_MAX_SEGMENTS];
    char interpreter[PATH_MAX]; /* the dynamic loader, or empty */
};

struct program {
    int fd; /* the ELF file; not close-on-exec */
    /* For a script, these words replace argv[0]: interpreters, their arguments, and the path. */
    const char *words[2 * PROGRAM_MAX_SCRIPTS + 1];
    int word_count;

    /* After a failure: */
    const char *culprit; /* the interpreter at fault, or NULL for the file itself */
    const char *problem; /* a phrase, or NULL if `cause` says it */
    int cause;           /* an errno value */

    char lines[PROGRAM_MAX_SCRIPTS][PROGRAM_SCRIPT_LINE_BYTES + 1];
    struct elf_headers headers, loader_headers;
};

/* `path` must outlive `program`. */
bool program_open(const char *path, struct program *program);

/* Reads and checks the headers of a loadable file. Returns NULL, or a phrase for the problem. */
const char *program_read_headers(int fd, struct elf_headers *headers);
