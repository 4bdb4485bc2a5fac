/* Kernels that leave the engine no free register or flag. Each takes 256 bytes of scratch space and
 * returns 120 only if nothing was disturbed. test_threads.py derives their counts. */
#define KEPT rax, rcx, rdx, rbx, rbp, rsi, r8, r9, r10, r11, r12, r13, r14, r15

    .text
    .globl crowded_kernel, crowded_kernel_end, wide_kernel

/* Position-independent, so that a copy runs in writable memory too. */
    .type crowded_kernel, @function
crowded_kernel:
    .irp name, rbx, rbp, r12, r13, r14, r15         /* 6 */
        push %\name
    .endr
    .irp site, 0, 1, 2, 3, 4, 5, 6, 7               /* 16 */
        lea 1\site\()f(%rip), %rax
        mov %rax, 8*\site(%rdi)
    .endr
    .irp name, KEPT                                 /* 14 */
        mov $1, %\name
    .endr
    movl $8, 64(%rdi)                               /* 1 */
1:  .irp name, KEPT                                 /* 8 x 16: each grows to 9 */
        lea 1(%\name), %\name
    .endr
    decl 64(%rdi)
    jnz 1b

    stc                                             /* 1 */
    .irp site, 0, 1, 2, 3, 4, 5, 6, 7               /* 8 x 5: one jump has eight targets */
        push 8*\site(%rdi)
        call 2f
        lea 8(%rsp), %rsp
    .endr
    jnc 3f                                          /* 1 */
    .irp name, KEPT                                 /* 28 */
        cmp $9, %\name
        jne 3f
    .endr
    mov $120, %eax                                  /* 2 + 6 + 1 */
3:  cvtsi2sd %eax, %xmm0
    .irp name, r15, r14, r13, r12, rbp, rbx
        pop %\name
    .endr
    ret
2:  jmp *8(%rsp)
    .irp site, 0, 1, 2, 3, 4, 5, 6, 7
1\site: ret
    .endr
crowded_kernel_end:
    .size crowded_kernel, . - crowded_kernel

    .type wide_kernel, @function
wide_kernel:
    lea twelve(%rip), %rsi                          /* 6 */
    mov $0x1f, %eax
    kmovw %eax, %k1
    vpxord %zmm0, %zmm0, %zmm0
    vpxord %zmm17, %zmm17, %zmm17
    mov $10, %ecx
1:  kmovw %k1, %k2                                  /* 10 x 6 */
    vgatherqpd (%rsi,%zmm17), %zmm18{%k2}
    vaddpd %zmm18, %zmm0, %zmm0{%k1}
    vmovupd %zmm0, (%rdi){%k1}
    dec %ecx
    jnz 1b
    lea twelve(%rip), %rdi                          /* 6 */
    xor %eax, %eax
    mov $100, %ecx
    repe scasb                                      /* the seventh byte is the first not zero */
    vzeroupper
    ret
    .size wide_kernel, . - wide_kernel

    .section .rodata
twelve:
    .double 12

    .section .note.GNU-stack, "", @progbits
