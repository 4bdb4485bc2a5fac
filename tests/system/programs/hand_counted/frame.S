# A program of one kernel: a test's setup.s and kernel.s.
#include "frame.inc"
	.globl	_start
	.text
_start:	nop
	begin_setup
#include "setup.s"
	begin_kernel
#include "kernel.s"
	end_kernel
