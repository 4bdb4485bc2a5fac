/* The crossings between translated code and the engine's C. switch.h describes each. */
#include <asm/prctl.h>
#include <sys/syscall.h>

#include "engine/offsets.h"

/* Interrupts on; no direction, trap or alignment-check flag. */
#define PLAIN_FLAGS 0x202

.macro public name
    .globl \name
    .hidden \name
\name:
.endm

/* Applies a macro to each register and its place in the thread. rsp comes last. */
.macro each_register action
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, skip, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        .ifnc \name, skip
            \action \name, (THREAD_REGISTERS+8*number)
        .endif
        .set number, number + 1
    .endr
    \action rsp, (THREAD_REGISTERS+8*4)
.endm

.macro save name, offset
    mov %\name, %gs:\offset
.endm

.macro restore name, offset
    mov %gs:\offset, %\name
.endm

/* Saves or restores the vector and x87 state, by the better instruction if the CPU has it. */
.macro fp_state with_xsave, without_xsave
    mov cpu_switched_components(%rip), %eax
    xor %edx, %edx
    test %eax, %eax
    jz 1f
    \with_xsave %gs:THREAD_FP_STATE
    jmp 2f
1:  \without_xsave %gs:THREAD_FP_STATE
2:
.endm

.macro set_fs_base_to_rsi
    cmpb $0, cpu_uses_fsgsbase(%rip)
    je 1f
    wrfsbase %rsi
    jmp 2f
1:  mov $SYS_arch_prctl, %eax
    mov $ARCH_SET_FS, %edi
    syscall
2:
.endm

    .text
public switch_to_engine
    each_register save
    mov %gs:THREAD_STACK_TOP, %rsp
    pushfq
    popq %gs:THREAD_FLAGS
    fp_state xsave64, fxsave64
    cmpb $0, cpu_uses_fsgsbase(%rip)
    je 1f
    rdfsbase %rax
    mov %rax, %gs:THREAD_FS_BASE
    jmp switch_dispatch_again
1:  mov $SYS_arch_prctl, %eax
    mov $ARCH_GET_FS, %edi
    mov %gs:THREAD_SELF, %rsi
    add $THREAD_FS_BASE, %rsi
    syscall

public switch_dispatch_again
    mov %gs:THREAD_STACK_TOP, %rsp
    pushq $PLAIN_FLAGS
    popfq
    mov cpu_engine_fs_base(%rip), %rsi
    set_fs_base_to_rsi
    mov %gs:THREAD_SELF, %rdi
    call dispatch

public switch_resume_start
    cmpl $0, %gs:THREAD_PENDING_COUNT
    jne switch_dispatch_again
    fp_state xrstor64, fxrstor64
    mov %gs:THREAD_FS_BASE, %rsi
    set_fs_base_to_rsi
    pushq %gs:THREAD_FLAGS
    popfq
    each_register restore
    jmp *%gs:THREAD_RESUME_AT
public switch_resume_end

/* On entry r11 is where to go afterwards. `syscall` overwrites rcx and r11, so both are free; the
 * flags are not, hence jrcxz. */
public syscall_gate
    mov %r11, %gs:THREAD_AFTER_SYSCALL
    movzwl %ax, %ecx
    lea syscall_is_handled(%rip), %r11
    movzbl (%r11,%rcx), %ecx
    jrcxz syscall_gate_pass
    jmp switch_to_engine
public syscall_gate_pass
    mov %eax, %gs:THREAD_SYSCALL_NUMBER
    mov %gs:THREAD_PENDING_COUNT, %ecx
    jrcxz syscall_gate_instruction
    jmp switch_to_engine
public syscall_gate_instruction
    syscall
public syscall_gate_done
    jmp *%gs:THREAD_AFTER_SYSCALL

public switch_clone
    mov %rdi, %rax
    mov %rdx, %r9
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 8(%rsi), %rsi
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  mov %r9, %rdi
    lea clone_child_main(%rip), %rsi
    /* falls through */

public switch_stack
    mov THREAD_STACK_TOP(%rdi), %rsp
    call *%rsi
    ud2

public switch_release_and_exit
    mov %rdi, %rax
    mov %rsi, %rdi
    movb $1, (%rdx)
    syscall
    ud2

/* The kernel leaves the guest's alignment-check flag set for a handler. */
public switch_signal_entry
    pushq $PLAIN_FLAGS
    popfq
    jmp signal_caught

public switch_signal_return
    mov $SYS_rt_sigreturn, %eax
    syscall

    .section .note.GNU-stack, "", @progbits
