/* A function that the compiler has split: its head calls its body, which calls itself 3 times. */
    .text
    .globl _start
    .type _start, @function
_start:
    mov $4, %edi
    call walk
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start

    .type walk.part.0, @function
walk.part.0:
    dec %edi
    jz 1f
    call walk.part.0
1:  ret
    .size walk.part.0, . - walk.part.0

    .type walk, @function
walk:
    call walk.part.0
    ret
    .size walk, . - walk
