#include "selftest/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 127, LONGEST_COMPLAINT = 400 };

static _Noreturn void become(const char *folder, const char *const *words, int out, int complaints)
{
    if (dup2(out, STDOUT_FILENO) >= 0 && dup2(complaints, STDERR_FILENO) >= 0 && chdir(folder) == 0)
        execv(words[0], (char *const *)words);
    perror("cannot be run");
    _exit(CANNOT_RUN);
}

static int explain_ending(const char *program, int status, int complaints, struct error *error)
{
    char text[LONGEST_COMPLAINT] = "";
    if (pread(complaints, text, sizeof text - 1, 0) > 0)
        return error_set(error, "%s failed: %.*s", program, (int)strcspn(text, "\n"), text);
    if (WIFSIGNALED(status))
        return error_set(error, "%s was killed: %s", program, strsignal(WTERMSIG(status)));
    return error_set(error, "%s exited with %d", program, WEXITSTATUS(status));
}

static int run(const char *folder, const char *const *words, int out, int complaints,
               struct error *error)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        become(folder, words, out, complaints);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return error_system(error, errno, "cannot run %s", words[0]);
    return status ? explain_ending(words[0], status, complaints, error) : 0;
}

static int read_back(int file, selftest_output *output, struct error *error)
{
    off_t size = lseek(file, 0, SEEK_END);
    if (size > 0 && !array_extend(output, size))
        return error_no_memory(error);
    if (size < 0 || pread(file, output->items, size, 0) != size)
        return error_system(error, errno, "cannot read what a program printed");
    return 0;
}

int selftest_capture(const char *folder, const char *const *words, selftest_output *output,
                     struct error *error)
{
    int out = memfd_create("output", MFD_CLOEXEC);
    int complaints = memfd_create("complaints", MFD_CLOEXEC), result;
    if (out < 0 || complaints < 0)
        result = error_system(error, errno, "cannot make a file in memory");
    else
        result = run(folder, words, out, complaints, error) ? -1 : read_back(out, output, error);
    close(out);
    close(complaints);
    return result;
}
