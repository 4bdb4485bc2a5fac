/* 10,000,000 instructions without data, but for 20 in a row that each touch another page. */
    .macro spin turns
    mov $\turns, %ecx
1:  dec %ecx
    jnz 1b
    .endm

    .globl _start
    .type _start, @function
_start:
    spin 3141592
    .set page, 0
    .rept 20
    movb $1, pages + 4096 * page(%rip)
    .set page, page + 1
    .endr
    spin 1858395
    nop
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start

    .bss
    .balign 4096
pages:
    .skip 20 * 4096
