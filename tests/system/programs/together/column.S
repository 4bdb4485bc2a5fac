/* Two million loads that go round 100 lines of one cache set, and so all miss. */
    .globl _start
_start:
    mov $20000, %r8d
1:  lea pages(%rip), %rdi
    mov $100, %ecx
2:  mov (%rdi), %rax
    add $4096, %rdi
    dec %ecx
    jnz 2b
    dec %r8d
    jnz 1b
    mov $60, %eax
    xor %edi, %edi
    syscall

    .bss
    .balign 4096
pages:
    .skip 100 * 4096
    .section .note.GNU-stack, "", @progbits
