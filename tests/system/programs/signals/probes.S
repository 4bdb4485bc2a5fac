/* Functions that fault. Each has a label NAME_at where the handler should see it, and NAME_resume
 * if the fault cannot be repaired. rbx points to `hole`, an inaccessible page after `data`. */
.macro label name
    .globl \name
\name:
.endm

.macro function name
    .type \name, @function
    label \name
.endm

.macro return_from name
    ret
    .size \name, . - \name
.endm

    .text
/* Calls rdi on a fixed stack, with known values in all registers and flags. */
function run_probe
    .irp name, rbx, rbp, r12, r13, r14, r15
        push %\name
    .endr
    mov %rsp, caller_stack(%rip)
    mov %rdi, probe(%rip)
    lea probe_stack_top(%rip), %rsp
    .set value, 0x1111
    .irp name, rax, rcx, rdx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        mov $value, %\name
        .set value, value + 0x1111
    .endr
    cvtsi2sd %rax, %xmm0
    cvtsi2sd %rcx, %xmm1
    lea hole(%rip), %rbx
    push $0xa93
    popf
    call *probe(%rip)
    mov caller_stack(%rip), %rsp
    .irp name, r15, r14, r13, r12, rbp, rbx
        pop %\name
    .endr
return_from run_probe

function callee
return_from callee

function mid_block
    add $1, %r8
    cmp %r9, %r10
    addsd %xmm1, %xmm0
label mid_block_at
    mov (%rbx), %rax
    lea 1(%r11), %r11
    mulsd %xmm1, %xmm0
    sub $1, %r12
return_from mid_block

function flag_writer
    mov $1, %r8d
label flag_writer_at
    add (%rbx), %rax
return_from flag_writer

function after_branch
    cmp %rax, %rax
    jne callee
label after_branch_at
    mov %rax, (%rbx)
return_from after_branch

function register_loop
    lea -800(%rbx), %rsi
    mov $150, %ecx
label register_loop_at
1:  addsd (%rsi), %xmm0
    add $8, %rsi
    dec %ecx
    jnz 1b
return_from register_loop

/* Backwards, because fast strings may fault some elements early. */
function in_rep
    lea 4096+99(%rbx), %rdi
    mov $300, %ecx
    std
label in_rep_at
    rep stosb
    cld
return_from in_rep

function in_gather
    vmovdqu gather_indices(%rip), %ymm2
    vpcmpeqd %ymm3, %ymm3, %ymm3
label in_gather_at
    vpgatherdd %ymm3, (%rbx,%ymm2,4), %ymm4
    vzeroupper
return_from in_gather

function masked_store
    vmovdqu gather_indices(%rip), %ymm2
label masked_store_at
    vmaskmovps %ymm2, %ymm2, 64(%rbx)
    vzeroupper
return_from masked_store

function indirect_call
label indirect_call_at
    call *(%rbx)
return_from indirect_call

function indirect_jump
label indirect_jump_at
    jmp *(%rbx)
return_from indirect_jump

.macro on_hole name, offset, instruction:vararg
function \name
    mov %rsp, %rbp
    lea \offset(%rbx), %rsp
    lea callee(%rip), %rdx
label \name\()_at
    \instruction
    mov %rbp, %rsp
return_from \name
.endm

    on_hole on_push, 4096, push %rax
    on_hole on_pop, 8, pop %rax
    on_hole call_push, 4096, call callee
    on_hole indirect_call_push, 4096, call *%rdx

function on_return
    mov %rsp, %rbp
    lea 8(%rbx), %rsp
label on_return_at
    ret
label after_return
    mov %rbp, %rsp
return_from on_return

function rip_relative
    inc %rsi
label rip_relative_at
    adcq $1, hole+16(%rip)
return_from rip_relative

function rip_relative_call
label rip_relative_call_at
    call *hole(%rip)
return_from rip_relative_call

.macro unrepairable name, instruction:vararg
function \name
    xor %ecx, %ecx
label \name\()_at
    \instruction
label \name\()_resume
return_from \name
.endm

    unrepairable undecodable, .byte 0x06
    unrepairable undefined, ud2
    unrepairable division, div %ecx
    unrepairable privileged, hlt
    unrepairable misaligned_vector, movaps -8(%rbx), %xmm2

function breakpoint
    xor %ecx, %ecx
    int3
label breakpoint_at
label breakpoint_resume
return_from breakpoint

function alignment_check
    push $0x40202
    popf
label alignment_check_at
    mov -7(%rbx), %eax
label alignment_check_resume
    push $0x202
    popf
return_from alignment_check

function float_trap
    ldmxcsr trap_on_zero(%rip)
    xorps %xmm1, %xmm1
label float_trap_at
    divsd %xmm1, %xmm0
label float_trap_resume
return_from float_trap

.macro jump_to name, target
function \name
    lea \target(%rip), %rax
    jmp *%rax
label \name\()_resume
return_from \name
    .globl \name\()_at
    .set \name\()_at, \target
.endm

    jump_to to_unmapped, unmapped
    jump_to to_data, data

    .section .rodata
gather_indices:
    .long -5, -4, -3, -2, -1, 0, 1, 2
trap_on_zero:
    .long 0x1d80

    .bss
    .balign 4096
    .irp name, unmapped, data, hole, after_hole
        label \name
        .skip 4096
    .endr
    .skip 4096
probe_stack_top:
caller_stack:
    .quad 0
probe:
    .quad 0

    .section .note.GNU-stack, "", @progbits
