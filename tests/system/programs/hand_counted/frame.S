# Runs a test's setup.s and kernel.s TRIPS times. Then it prints every register, the flags and
# `destination`, which must come out as they do natively.
	.globl	_start
	.text
_start:	lea	stack(%rip), %rsp
setup:	lea	source(%rip), %rsi
	lea	destination(%rip), %rdi
#include "setup.s"
kernel:
#include "kernel.s"
repeat:	pushf
	pop	flags(%rip)
	decl	trips(%rip)
	jnz	setup

	.irp	name, rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
	push	%\name
	.endr
	.irp	number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	sub	$16, %rsp
	movups	%xmm\number, (%rsp)
	.endr
	mov	$1, %eax			# write
	mov	$1, %edi
	mov	%rsp, %rsi
	lea	printed_end(%rip), %rdx
	sub	%rsp, %rdx
	syscall
	mov	$231, %eax			# exit_group
	xor	%edi, %edi
	syscall

	.data
trips:	.long	TRIPS
	.balign	64
	.fill	1024, 1, 1
source:	.zero	40
	.fill	1024, 1, 1
	.balign	64
indices:
	.long	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

	.bss
	.balign	64
saved_state:
	.zero	16384
	.zero	4096
stack:
flags:	.zero	64
	.zero	1024
destination:
	.zero	1024
printed_end:
