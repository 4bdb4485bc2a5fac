# Every instruction is counted in test_call_paths.py.
    .macro function name
    .globl \name
    .type \name, @function
\name:
    .endm

    .text
function _start                 # 8 instructions
    mov $3, %edi
    call even
    call head
    call leaf
    call escape
    xor %edi, %edi
    mov $60, %eax
    syscall

function even                   # even(3), odd(2), even(1), odd(0): 3 instructions each time
    dec %edi
    call odd
    ret

function odd                    # 5 instructions, and 4 the last time
    test %edi, %edi
    jz 1f
    dec %edi
    call even
    ret
1:  call leaf
    ret

function head                   # 1
    jmp tail

function tail                   # 5, and 100 stores of a byte
    lea buffer(%rip), %rdi
    mov $100, %ecx
    rep stosb
    call leaf
    ret

function leaf                   # 2, and 2 flops
    addpd %xmm0, %xmm0
    ret

function escape                 # 5
    mov %rsp, %rbx
    lea 1f(%rip), %rbp
    call deep
    ud2
1:  call leaf
    ret

function deep                   # 1
    call deeper

function deeper                 # 2, as longjmp
    mov %rbx, %rsp
    jmp *%rbp

    .lcomm buffer, 100
    .section .note.GNU-stack, "", @progbits
