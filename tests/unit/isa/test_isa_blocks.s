# What a view of a block shows: who feeds whom, and the text of instructions.

	.macro case source, expected
	.byte 2f - 1f
1:	\source
2:	.asciz "\source", "\expected"
	.endm

	.section .note.GNU-stack, "", @progbits
	.section .rodata

# A block, and its last instruction followed by that one's producers.
	.globl feed_cases
feed_cases:
case "add %rax, %rcx", "add:"
case "inc %rax; neg %rcx; add %rax, %rcx", "add: neg inc"
case "inc %rax; neg %rax; mov %rax, %rcx", "mov: neg"
case "inc %rax; imul %rax, %rax", "imul: inc"
case "inc %rax; inc %rcx; add %rax, %rcx", "add: inc inc"
case "inc %rcx; mov %rax, %rcx", "mov:"
case "sete %ah; mov %eax, %ecx", "mov: setz"
case "inc %rax; neg %rcx; not %edx; mov %edx, (%rax,%rcx)", "mov: inc neg not"
case "mov %rax, (%rdi); mov (%rdi), %rcx", "mov:"
case "cmp %eax, %ecx; lea 1(%rax), %eax; jne 2f", "jnz: cmp"
case "add %eax, %ecx; inc %edx; jbe 2f", "jbe: add inc"
case "not %eax; neg %ecx; test %edx, %edx; cmovz %ecx, %eax", "cmovz: not neg test"
case "inc %eax; xor %eax, %eax", "xor:"
case "inc %rax; nopw (%rax,%rax)", "nop:"
case "push %rbp; ret", "ret: push"
case "cqto; idiv %rcx", "idiv: cqo"
case "scasb; mov %rdi, %rax", "mov: scasb"
case "inc %eax; xlat", "xlat: inc"
case "jmp 3f; 3: lea 0(%rip), %rax", "lea:"
case "movsl; movsd (%rsi), %xmm0", "movsd: movsd (string)"
case "mulsd %xmm0, %xmm1; vaddpd %zmm1, %zmm2, %zmm3", "vaddpd: mulsd"
case "knotw %k2, %k0; vmulpd %zmm0, %zmm0, %zmm3; vaddpd %zmm1, %zmm2, %zmm3", "vaddpd:"
case "knotw %k2, %k1; vmulpd %zmm0, %zmm0, %zmm3; vaddpd %zmm1, %zmm2, %zmm3{%k1}", "vaddpd: vmulpd knotw"
case "knotw %k2, %k1; vmulpd %zmm0, %zmm0, %zmm3; vaddpd %zmm1, %zmm2, %zmm3{%k1}{z}", "vaddpd: knotw"
case "paddd %xmm0, %xmm2; vgatherdpd %ymm1, (%rax,%xmm2,8), %ymm3", "vgatherdpd: paddd"
case "paddd %mm0, %mm1; paddw %xmm1, %xmm0", "paddw:"
case "addps %xmm0, %xmm1; vzeroall; mulps %xmm1, %xmm2", "mulps: vzeroall"
case "fld1; fldpi; faddp", "faddp: fld1 fldpi"
case "fldz; fld1; fldpi; fmulp; faddp", "faddp: fldz fmulp"
case "fld1; fldpi; fstpl (%rax); fsqrt", "fsqrt: fld1"
case "fld1; fldpi; fld %st(1)", "fld: fld1"
	.byte 0

# An instruction at 0x1000, and its text.
	.globl text_cases
text_cases:
case "mov -8(%rbp), %eax", "mov -0x8(%rbp), %eax"
case "add $-8, %rsp", "add $-0x8, %rsp"
case "lock addl $10, (%rax)", "lock addl $0xa, (%rax)"
case "movb $0, 16(%rip)", "movb $0x0, 0x10(%rip)"
case "shlq %cl, (%rax)", "shlq %cl, (%rax)"
case "sete (%rax)", "setz (%rax)"
case "movzbl (%rax), %ecx", "movzbl (%rax), %ecx"
case "movslq %eax, %rcx", "movslq %eax, %rcx"
case "rep movsl", "rep movsl"
case "jne 2f", "jnz 0x1002"
case "call *%rbx", "call *%rbx"
case "notrack jmp *8(%rax)", "notrack jmp *0x8(%rax)"
case "ret", "ret"
case "nopl (%rax)", "nop (%rax)"
case "fldl (%rax)", "fldl (%rax)"
case "filds (%rax)", "filds (%rax)"
case "movsd (%rax), %xmm0", "movsd (%rax), %xmm0"
case "cvtsi2sdl (%rax), %xmm0", "cvtsi2sdl (%rax), %xmm0"
case "pfrsqrt %mm0, %mm1", "pfrsqrt %mm0, %mm1"
case "vmovups %zmm0, (%rax){%k1}", "vmovups %zmm0, (%rax) {%k1}"
	.byte 0
