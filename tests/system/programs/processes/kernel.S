/* double kernel(char scratch[256]): test_threads.py derives its counts. It returns 120 only if
 * no register or flag was disturbed. */
    .text
    .globl kernel
    .type kernel, @function
kernel:
    mov %rdi, %r8
    xorps %xmm0, %xmm0
    movsd one(%rip), %xmm1
    mov $10, %r9d
1:  mov $10, %ecx
2:  addsd %xmm1, %xmm0
    dec %ecx
    jnz 2b

    test $1, %r9d
    call kernel_leaf        /* the flags live across both calls */
    lea kernel_leaf(%rip), %rax
    call *%rax
    jz 3f
    mov %r8, %rdi
    mov $100, %ecx
    rep stosb
3:  vmovdqu three_lanes(%rip), %xmm2
    vmaskmovps %xmm1, %xmm2, (%r8)
    lea 4f(%rip), %rax
    jmp *%rax
4:  dec %r9d
    jnz 1b
    mov $39, %eax           /* getpid */
    syscall
    ret
    .size kernel, . - kernel

    .type kernel_leaf, @function
kernel_leaf:
    addsd %xmm1, %xmm0
    ret
    .size kernel_leaf, . - kernel_leaf

    .section .rodata
one:
    .double 1
three_lanes:
    .long -1, 0, -1, -1

    .section .note.GNU-stack, "", @progbits
