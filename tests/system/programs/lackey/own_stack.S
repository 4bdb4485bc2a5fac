/* An entry point that skips libc's start-up, and runs main() on a stack in .bss, which is at the
 * same address under any tool. */
    .text
    .globl repeatable_start
    .type repeatable_start, @function
repeatable_start:
    lea stack_end(%rip), %rsp
    call main
    mov %eax, %edi
    mov $231, %eax
    syscall
    .size repeatable_start, . - repeatable_start

    .bss
    .balign 4096
    .type own_stack, @object
own_stack:
    .skip 256 * 1024
stack_end:
    .size own_stack, . - own_stack

    .section .note.GNU-stack, "", @progbits
