# All the kernels of hand_counts.py, for `sonde selftest`. The one argument has a character for each,
# and '+' means that it shall run. Each runs in a child, so it starts from a clean state and cannot
# harm the next. Kernel n prints at offset n * SLOT_BYTES of standard output.
#include "frame.inc"
#include "kernels.s"
	.globl	_start
	.text
_start:	mov	16(%rsp), %rbp
	xor	%ebx, %ebx
1:	cmpb	$'+', (%rbp,%rbx)
	jne	2f
	mov	$8, %eax			# lseek
	mov	$1, %edi
	imul	$SLOT_BYTES, %rbx, %rsi
	xor	%edx, %edx
	syscall
	mov	$57, %eax			# fork
	syscall
	test	%eax, %eax
	jz	3f
	js	4f
	mov	%eax, %edi			# wait4
	mov	$61, %eax
	xor	%esi, %esi
	xor	%r10d, %r10d
	syscall
2:	inc	%ebx
	cmpb	$0, (%rbp,%rbx)
	jne	1b
	xor	%eax, %eax
4:	mov	%eax, %edi			# exit_group, with the errno of a failed fork
	neg	%edi
	mov	$231, %eax
	syscall

3:	push	starts(,%rbx,8)
	.irp	name, rbx, rcx, rbp, r11
	mov	$0, %\name
	.endr
	jmp	*(%rsp)
	.section .note.GNU-stack, "", @progbits
