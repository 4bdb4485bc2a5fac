# Counted by hand in test_byfl_export.py.
    .bss
    .balign 64
data:
    .zero 256

    .text
    .globl _start
    .type _start, @function
_start:
    lea data(%rip), %rdi
    mov $24, %ecx
    xor %eax, %eax
    rep stosb
    call outer
    call walk
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start

    .type outer, @function
outer:
    call walk
    ret
    .size outer, . - outer

    .type walk, @function
walk:
    lea data(%rip), %rsi
    mov $4, %ecx
1:  addsd (%rsi), %xmm0
    add $16, %rsi
    dec %ecx
    jnz 1b
    mulps data+128(%rip), %xmm1
    ret
    .size walk, . - walk

    .section .note.GNU-stack, "", @progbits
