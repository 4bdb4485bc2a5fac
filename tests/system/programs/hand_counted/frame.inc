# Runs a kernel TRIPS times, each time after its setup. Then it prints every register, the flags and
# `destination`, which must come out as they do natively. `suffix` tells several kernels apart.
	.macro	begin_setup suffix
	.text
start\suffix:
	lea	stack(%rip), %rsp
setup\suffix:
	lea	source(%rip), %rsi
	lea	destination(%rip), %rdi
	.endm

	.macro	begin_kernel suffix
kernel\suffix:
	.endm

	.macro	end_kernel suffix
repeat\suffix:
	pushf
	pop	flags(%rip)
	decl	trips(%rip)
	jnz	setup\suffix
	jmp	print_state
	.endm

	.text
print_state:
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
