/* Loops of every shape, each in a function of its own. test_hot_loops.py has their counts. */
	.macro	function name
	.type	\name, @function
\name:
	.endm
	.macro	end name
	.size	\name, . - \name
	.endm

	.globl	_start
	function _start
	.irp	name, rotated, unrotated, nested, two_back_edges, irreducible, split, switches, threaded, calling, tail_calling, dies_early, two_paths, labels
	call	\name
	.endr
	mov	$20, %edi
	call	recursive
	call	ends_it
	end	_start

	function rotated
	mov	$1000, %ecx
1:	imul	%rax, %rax
	dec	%ecx
	jnz	1b			/* line: rotated */
	ret
	end	rotated

	function unrotated
	xor	%ecx, %ecx
	jmp	2f
1:	inc	%ecx
2:	cmp	$100, %ecx
	jl	1b			/* line: unrotated */
	ret
	end	unrotated

	function nested
	mov	$10, %edx
1:	mov	$7, %ecx
2:	vaddpd	%xmm0, %xmm1, %xmm1
	vaddsd	%xmm0, %xmm2, %xmm2
	dec	%ecx
	jnz	2b
	dec	%edx
	jnz	1b
	ret
	end	nested

	function two_back_edges
	mov	$40, %ecx
1:	dec	%ecx
	test	$3, %cl
	jnz	1b			/* line: two_back_edges */
	test	%ecx, %ecx
	jnz	1b
	ret
	end	two_back_edges

/* The inner loop is entered twice at its top and twice in its middle. */
	function irreducible
	mov	$4, %edx
1:	mov	$5, %ecx
	test	$1, %dl
	jnz	3f
2:	nop
3:	dec	%ecx
	jnz	2b
	dec	%edx
	jnz	1b
	ret
	end	irreducible

	/* The assembler describes this as a function of its own, as if the file were stripped. */
	function split.cold
.Lrare:	nop
	jmp	.Lrejoin
	end	split.cold

	function split
	mov	$64, %ecx
1:	test	$15, %cl
	jz	.Lrare
.Lrejoin:
	dec	%ecx
	jnz	1b			/* line: split */
	ret
	end	split

	function switches
	mov	$30, %ecx
1:	mov	%ecx, %eax
	and	$1, %eax
	jmp	*.Lcases(, %rax, 8)
.Leven:	nop
.Lodd:	dec	%ecx
	jnz	1b
	ret
	end	switches

	.macro	dispatch
	movzbl	(%rsi), %eax
	inc	%rsi
	jmp	*.Lhandlers(, %rax, 8)
	.endm

	function threaded
	mov	$.Lprogram, %esi
	dispatch
.La:	dispatch
.Lb:	dispatch
.Lc:	dispatch
.Lhalt:	ret
	end	threaded

	function leaf
	nop
	ret
	end	leaf

	function calling
	mov	$25, %ebx
1:	call	leaf
	dec	%ebx
	jnz	1b
	ret
	end	calling

	function tail_calling
	mov	$9, %ecx
	jmp	ping
	end	tail_calling

	function ping
	dec	%ecx
	jz	1f
	jmp	pong
1:	ret
	end	ping

	function pong
	jmp	ping
	end	pong

	function recursive
	dec	%edi
	jz	1f
	call	recursive
1:	ret
	end	recursive

/* The way back is never taken. */
	function dies_early
	mov	$1, %ecx
1:	dec	%ecx
	jnz	1b
	ret
	end	dies_early

/* Three rounds in four take one multiplication, and the fourth takes five. */
	function two_paths
	mov	$4000, %ecx
1:	test	$3, %cl
	jnz	2f
	.rept	4
	imul	%rax, %rax
	.endr
2:	imul	%rax, %rax
	dec	%ecx
	jnz	1b
	ret
	end	two_paths

/* Each of these labels is taken for a function. */
labels:
	mov	$3, %edx
top:	mov	$6, %ecx
inner:	test	$1, %cl
	jz	even
	nop
	jmp	join
even:	call	leaf
join:	dec	%ecx
	jnz	inner
	dec	%edx
	jnz	top
	ret

/* If the call were taken to return, this would be a loop. */
	function ends_it
	jmp	2f
1:	call	leave
2:	jmp	1b
	end	ends_it

	function leave
	mov	$231, %eax
	xor	%edi, %edi
	syscall
	end	leave

	.section .rodata
.Lcases:
	.quad	.Leven, .Lodd
.Lhandlers:
	.quad	.La, .Lb, .Lc, .Lhalt
.Lprogram:
	.rept	10
	.byte	0, 1, 2, 2, 1, 0, 2
	.endr
	.byte	3
