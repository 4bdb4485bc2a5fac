# Every way into a function. Each part of _start runs 10 times.
	.macro	function name
	.type	\name, @function
\name:
	.endm
	.macro	end name
	.size	\name, . - \name
	.endm

	.globl	_start
	function _start
	mov	$10, %ebx
1:	call	called
	lea	called(%rip), %rax
	call	*%rax
	call	jumps_on
	call	branches_on
	call	jumps_through_register
	call	loops_to_entry
	call	split
	mov	$3, %edi
	call	recursive
	call	runs_on
	call	jumps_to_middle
	call	cloned.constprop.0
	call	cloned
	dec	%ebx
	jnz	1b
	mov	$231, %eax
	xor	%edi, %edi
	syscall
	end	_start

	function called
	ret
	end	called

	function jumps_on
	jmp	tail_called
	end	jumps_on

	function branches_on		# on odd trips
	test	$1, %bl
	jnz	tail_called
	ret
	end	branches_on

	function jumps_through_register
	lea	tail_called(%rip), %rax
	jmp	*%rax
	end	jumps_through_register

	function tail_called
	ret
	end	tail_called

	function loops_to_entry		# 4 passes
	inc	%ebp
	test	$3, %ebp
	jnz	loops_to_entry
	ret
	end	loops_to_entry

	function split
	jmp	split.cold
2:	ret
	end	split

	function recursive
	dec	%edi
	jz	3f
	call	recursive
3:	ret
	end	recursive

	function runs_on
	nop
	end	runs_on

	function run_into
	ret
	end	run_into

	function jumps_to_middle
	jmp	4f
	end	jumps_to_middle

	function entered_in_middle
	nop
4:	ret
	end	entered_in_middle

	function cloned
	ret
	end	cloned

	function cloned.constprop.0
	nop
	ret
	end	cloned.constprop.0

	function split.cold
	nop
	jmp	2b
	end	split.cold
