# A program's own routines, in shapes that invite counting a call twice.
	.globl	memset, memcpy, memmove
	.type	memset, @function
memset:	test	%rdx, %rdx			# loops back to its entry
	jz	1f
	dec	%rdx
	mov	%sil, (%rdi,%rdx)
	jmp	memset
1:	mov	%rdi, %rax
	ret
	.size	memset, . - memset

	.type	memcpy, @function
memcpy:	jmp	memmove				# hands on to another routine
	.size	memcpy, . - memcpy

	.type	memmove, @function
memmove:
	mov	%rdi, %rax
	mov	%rdx, %rcx
	rep movsb
	ret
	.size	memmove, . - memmove
	.section .note.GNU-stack, "", @progbits
