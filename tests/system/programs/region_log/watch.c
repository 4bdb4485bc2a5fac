/* Usage: watch answer|refuse PROGRAM [ARG...]
 * Prints each request that the program makes on standard error, and answers it as Sonde does or
 * leaves the kernel's refusal. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_request(pid_t child, const struct user_regs_struct *registers)
{
    fprintf(stderr, "%llu %llu:", registers->rsi, registers->r8);
    for (unsigned long long at = 0; registers->rdx && at < registers->r10; at++) {
        char byte = (char)ptrace(PTRACE_PEEKDATA, child, registers->rdx + at, NULL);
        if (!byte)
            break;
        fputc(byte, stderr);
    }
    fputc('\n', stderr);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[2], argv + 2);
        return 127;
    }
    int status = 0;
    bool is_inside = false;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, NULL, &registers);
        if (registers.orig_rax == SYS_prctl && registers.rdi == 0x534f4e44) {
            is_inside = !is_inside;
            registers.rax = 0;
            if (is_inside)
                print_request(child, &registers);
            else if (strcmp(argv[1], "answer") == 0)
                ptrace(PTRACE_SETREGS, child, NULL, &registers);
        }
        ptrace(PTRACE_SYSCALL, child, NULL, NULL);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
