# long relative(void) uses rip-relative operands of every shape, 100 times, and returns a sum.
	.globl	relative
	.type	relative, @function
relative:
	xor	%eax, %eax
	mov	$100, %ecx
1:	add	one(%rip), %rax			# 1
	movq	$2, cell(%rip)			# an immediate follows the displacement
	addb	$3, cell(%rip)
	imul	$10, cell(%rip), %r11
	add	%r11, %rax			# 50
	lea	one(%rip), %r8
	add	(%r8), %rax			# 1
	.byte	0x4b, 0x03, 0x05		# add one(%rip), %rax, with REX.X and REX.B, both ignored
	.long	one - 2f			# 1
2:	pshufd	$0x4e, pair(%rip), %xmm9
	movq	%xmm9, %rdx
	add	%rdx, %rax			# 700
	push	one(%rip)
	pop	cell(%rip)
	mov	cell(%rip), %dh			# cannot take a REX prefix
	movzbl	%dh, %edx
	add	%rdx, %rax			# 1
	call	*to_leaf(%rip)			# 1000
	jmp	*to_rest(%rip)
	ud2
.Lrest:	dec	%ecx
	jnz	1b
	ret
.Lleaf:	add	$1000, %rax
	ret
	.size	relative, . - relative

	.data
	.balign	16
pair:	.quad	0, 700
one:	.quad	1
cell:	.quad	0
to_leaf: .quad	.Lleaf
to_rest: .quad	.Lrest
	.section .note.GNU-stack, "", @progbits
