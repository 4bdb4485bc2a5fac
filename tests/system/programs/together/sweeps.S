/* Three sweeps over 100 pages, a store across two pages, and 10,000 bytes by rep. */
    .globl _start
    .type _start, @function
_start:
    lea pages(%rip), %rsi
    mov $3, %r8d
1:  mov %rsi, %rdi
    mov $100, %ecx
2:  mov (%rdi), %rax
    add $4096, %rdi
    dec %ecx
    jnz 2b
    dec %r8d
    jnz 1b
    mov %rax, 4092(%rsi)
    lea 8192(%rsi), %rdi
    mov $10000, %ecx
    rep stosb
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start

    .bss
    .balign 4096
pages:
    .skip 100 * 4096
    .section .note.GNU-stack, "", @progbits
