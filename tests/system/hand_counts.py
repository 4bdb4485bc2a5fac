"""Assembly whose counts are worked out by hand from docs/counting.md.

test_hand_counted.py runs these cases, and the build makes `sonde selftest` of them
(hand_counts_export.py). A kernel runs in the frame of programs/hand_counted/frame.inc, and may
define only numeric labels.
"""
from collections import namedtuple

TRIPS = 100
MAIN_COUNTERS = ("instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")
SIZES = {"b": 1, "w": 2, "l": 4, "q": 8}
REGISTERS = "rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r12 r13 r14 r15".split()
# Flags of /proc/cpuinfo.
AVX2 = ("avx2", "fma")
AVX512 = ("avx512f", "avx512bw", "avx512vl", "avx512dq")

# `counts` has the counters of each function, and the totals under the name None.
Program = namedtuple("Program", "needs counts")
Kernel = namedtuple("Kernel", "needs setup code counts")

PROGRAMS = {
    "tiny": Program(AVX2, {None: dict(
        instructions=1552, flops=2048, loads=524, stores=262, bytes_loaded=16477, bytes_stored=8205,
        loads_256bit=2 * 256 + 1, loads_128bit=1, loads_64bit=3 + 1 + 1, loads_8bit=5,
        loads_vector=2 * 256 + 2, loads_fp=3, loads_integer=1 + 5 + 1,
        stores_256bit=256, stores_64bit=1, stores_8bit=5,
        flops_double_256bit=2048, flop_bits=2048 * 3 * 64, integer_ops=2 + 2 * 256,
        vector_ops=256, vector_fp_4x64=256, vector_lanes=4 * 256, vector_lane_bits=64 * 256,
        branches_taken=255, branches_not_taken=1, indirect_calls=1, returns=1, system_calls=1)}),
    "calls": Program((), {
        name: dict(calls=calls, instructions=instructions)
        for name, (calls, instructions) in dict(
            _start=(0, 1 + 16 * 10 + 3), called=(20, 20), jumps_on=(10, 10), branches_on=(10, 25),
            jumps_through_register=(10, 20), tail_called=(25, 25), loops_to_entry=(10, 130),
            split=(10, 40), recursive=(30, 110), runs_on=(10, 10), run_into=(0, 10),
            jumps_to_middle=(10, 10), entered_in_middle=(0, 10), cloned=(20, 30)).items()}),
    "relative": Program((), {"relative": dict(
        instructions=3 + 22 * 100, flops=0, loads=12 * 100 + 1, stores=5 * 100,
        bytes_loaded=(9 * 8 + 16 + 2) * 100 + 8, bytes_stored=(4 * 8 + 1) * 100)}),
}
KERNELS = {}


def add(name, setup, code, needs=(), **per_trip):
    """The main counters that are not given must be zero."""
    assert name not in KERNELS, name
    counts = {**dict.fromkeys(MAIN_COUNTERS, 0), **per_trip}
    KERNELS[name] = Kernel(needs, setup, code, {key: TRIPS * counts[key] for key in counts})


def accesses(loads=0, stores=0, size=0):
    return dict(loads=loads, stores=stores, bytes_loaded=loads * size, bytes_stored=stores * size)


for name, code, counts in [
    ("modify",
     "addq $1, (%rdi); lock xadd %rax, (%rdi); xchg %rax, (%rdi); lock cmpxchg %rbx, (%rdi)",
     dict(instructions=4, **accesses(4, 4, 8))),
    ("stack", "push (%rsi); pop (%rdi); pushf; popf", dict(instructions=4, **accesses(3, 3, 8))),
    ("enter", "enter $16, $0; leave", dict(instructions=2, **accesses(1, 1, 8))),
    ("no-access",
     "lea 8(%rsi), %rax; nopl (%rsi); prefetchnta (%rsi); clflush (%rsi)", dict(instructions=4)),
    ("cmov", "cmp %eax, %eax; cmovne (%rsi), %eax", dict(instructions=2, **accesses(1, 0, 4))),
    ("x87", "fldl (%rsi); fmul %st(0); fstpt (%rdi)",
     dict(instructions=3, flops=1, flops_extended=1, loads=1, bytes_loaded=8, stores=1,
          bytes_stored=10, stores_other_width=1)),
    ("sse", "addps %xmm1, %xmm0; sqrtsd %xmm2, %xmm2; cvtsi2sd %eax, %xmm3; pxor %xmm4, %xmm4",
     dict(instructions=4, flops=5, flops_single_128bit=4, flops_double_scalar=1, fp_other=1,
          integer_ops=0)),
    ("syscall", "mov $39, %eax; syscall; xor %eax, %eax", dict(instructions=3, system_calls=1)),
    ("call-next",
     "call 1f; 1: pop %rax", dict(instructions=2, direct_calls=1, **accesses(1, 1, 8))),
    ("ret-8", "push $0; call 1f; jmp 2f; 1: ret $8; 2:",
     dict(instructions=4, returns=1, direct_jumps=1, **accesses(1, 2, 8))),
    ("ret-as-jump", "push $1f; ret; ud2; 1:", dict(instructions=2, returns=1, **accesses(1, 1, 8))),
    ("call-through-stack", "push $1f; call *(%rsp); 1: add $16, %rsp",
     dict(instructions=3, indirect_calls=1, **accesses(1, 2, 8))),
    ("red-zone", "movq $7, -8(%rsp); mov $1f, %eax; jmp *%rax; 1: mov -8(%rsp), %rbx",
     dict(instructions=4, indirect_jumps=1, **accesses(1, 1, 8))),
]:
    add(f"plain/{name}", "", code, **counts)

for suffix, size in SIZES.items():
    for name, loads, stores in [("movs", 1, 1), ("stos", 0, 1), ("lods", 1, 0)]:
        add(f"rep/{name}{suffix}", "mov $37, %ecx", f"rep {name}{suffix}", instructions=1,
            **accesses(37 * loads, 37 * stores, size))

    # These stop early. `source` is 40 zero bytes with ones on both sides, and `destination` is all
    # zeros.
    for setup, instruction, bytes_passed, loads in [
        ("", "repe cmps", 40, 2),
        ("sub $24, %rsi", "repne cmps", 24, 2),
        ("mov %rsi, %rdi", "repe scas", 40, 1),
        ("lea -24(%rsi), %rdi", "repne scas", 24, 1),
    ]:
        elements = bytes_passed // size + 1
        add(f"rep/{instruction.replace(' ', '-')}{suffix}",
            f"mov $-1, %rcx; xor %eax, %eax; {setup}", instruction + suffix, instructions=1,
            integer_ops=elements, **accesses(loads * elements, 0, size))

for name, setup, code, counts in [
    ("zero", "xor %ecx, %ecx", "rep movsq", {}),
    ("zero-keeps-flags", "xor %ecx, %ecx; stc", "repe cmpsb", {}),
    ("count-runs-out", "mov $9, %ecx", "repe cmpsb", accesses(18, 0, 1)),
    ("no-prefix", "mov $9, %ecx", "movsl", accesses(1, 1, 4)),
    ("repne-movs", "mov $9, %ecx", "repne movsb", accesses(9, 9, 1)),
    ("backwards", "mov $50, %ecx; std", "rep movsw", accesses(50, 50, 2)),
    ("32-bit-address", "movabs $0x500000007, %rcx", "addr32 rep stosb", accesses(0, 7, 1)),
    ("32-bit-zero", "movabs $0x500000000, %rcx", "addr32 rep movsb", {}),
]:
    add(f"rep/{name}", setup, code, instructions=1, **counts)

for name, setup, code, instructions, taken, not_taken in [
    ("jcc",
     "mov $12, %ecx", "1: test $3, %ecx; jz 2f; nop; 2: dec %ecx; jnz 1b", 4 * 12 + 9, 3 + 11,
     9 + 1),
    ("loop", "mov $7, %ecx", "1: loop 1b", 7, 6, 1),
    ("32-bit-loop", "movabs $0x100000003, %rcx", "1: addr32 loop 1b", 3, 2, 1),
    ("loopne", "mov $9, %ecx", "1: cmp $5, %ecx; loopne 1b", 10, 4, 1),
    ("loope", "mov $9, %ecx", "1: cmp %eax, %eax; loope 1b", 18, 8, 1),
    ("jrcxz", "mov $4, %ecx", "1: jrcxz 2f; dec %ecx; jmp 1b; 2:", 3 * 4 + 1, 1, 4),
    ("jecxz", "movabs $0x100000000, %rcx", "jecxz 1f; ud2; 1: jrcxz 2f; nop; 2:", 3, 1, 1),
    ("to-next", "xor %eax, %eax", "jz 1f; 1: jnz 2f; 2: nop", 3, 1, 1),
    ("nested",
     "mov $3, %edx", "1: mov $5, %ecx; 2: dec %ecx; jnz 2b; dec %edx; jnz 1b", 3 * (3 + 2 * 5),
     3 * 4 + 2, 3 + 1),
    ("side-exit",
     "mov $20, %ecx", "1: cmp $8, %ecx; je 2f; dec %ecx; jnz 1b; 2:", 4 * 12 + 2, 12 + 1, 12),
]:
    add(f"branches/{name}", setup, code, instructions=instructions, branches_taken=taken,
        branches_not_taken=not_taken)

EVERY_KIND_OF_TRANSFER = """jmp 1f
    1: mov $2f, %eax; jmp *%rax
    2: call 5f; mov $5f, %eax; call *%rax
    mov $3, %ecx; 3: loop 3b
    mov $2, %ecx; rep lodsb
    jo 4f; 4: jmp 6f
    5: ret
    6:"""
for flags in [0, 0x8d5, 0x801, 0x0d4]:
    add(f"flags/survive-{flags:#x}", f"push ${flags}; popf", EVERY_KIND_OF_TRANSFER,
        instructions=16, loads=4, bytes_loaded=2 * 8 + 2, stores=2, bytes_stored=2 * 8)
add("flags/carry-from-trip-to-trip", "mov $9, %ecx; mov $-3, %rbx; stc",
    "1: adc %rbx, %rax; dec %ecx; jnz 1b", instructions=27)

body = "; ".join(f"lea 1(%{other},%{name}), %{name}"
                 for name, other in zip(REGISTERS, REGISTERS[1:] + ["rsp"]))
add("registers/all", "movl $50, destination", f"1: {body}; decl destination; jnz 1b",
    instructions=17 * 50, **accesses(50, 50, 4))
others = "; ".join(f"inc %{name}" for name in REGISTERS[4:-1])
for name, code, instructions in [("mul", "mul %rbx", 1), ("cqo", "cqo", 1),
                                 ("cpuid", "xor %eax, %eax; cpuid; xor %ebx, %ebx", 3)]:
    add(f"registers/hidden-in-{name}", "mov $2, %r15d", f"1: {code}; {others}; dec %r15d; jnz 1b",
        instructions=2 * (instructions + 10 + 2))

# The immediate of the mov is also `inc %edx; inc %edx`.
add("blocks/middle-of-an-instruction", "mov $4, %ecx",
    "1: mov $0xc2ffc2ff, %eax; dec %ecx; jnz 1b + 1", instructions=1 + 3 * 2 + 4 * 2)
add("blocks/over-a-lock-prefix", "mov $4, %ecx", "1: lock incl (%rdi); dec %ecx; jnz 1b + 1",
    instructions=12, **accesses(4, 4, 4))
LONG_BLOCKS = [255, 256, 257, 3000]
for length in LONG_BLOCKS:
    add(f"blocks/long-{length}", "mov $3, %ecx",
        f"1: .rept {length - 2}; movq $1, destination; .endr; dec %ecx; jnz 1b",
        instructions=3 * length, **accesses(0, 3 * (length - 2), 8))


def vector_mask(bits, lanes, lane_bytes):
    """Data at the label 9, in which the bits that do not matter are set."""
    values = [255 if bits >> lane & 1 or byte < lane_bytes - 1 else 127
              for lane in range(lanes) for byte in range(lane_bytes)]
    return f".data; 9: .byte {', '.join(map(str, values))}; .text"


def active_lanes(bits, lanes):
    return bin(bits % 2**lanes).count("1")


def one_load(active, size):
    return dict(loads=1, bytes_loaded=active * size)


def one_store(active, size):
    return dict(stores=1, bytes_stored=active * size)


def gather(active, size):
    return accesses(active, 0, size)


def scatter(active, size):
    return accesses(0, active, size)


def multiply_add(active, size):
    return dict(flops=2 * active, **one_load(active, size))


def add_broadcast(active, size):
    return dict(flops=active, vector_lanes=active, vector_ops=1, **one_load(1, size))


MASKS = {"none": 0, "some": 0xa5f00f5ac3e196b5, "all": 2**64 - 1}

for register, code, lanes, size, rule in [
    ("ymm9", "vmaskmovps (%rsi), %ymm9, %ymm0", 8, 4, one_load),
    ("xmm1", "vmaskmovpd %xmm0, %xmm1, (%rdi)", 2, 8, one_store),
    ("ymm1", "vpmaskmovq %ymm0, %ymm1, (%rdi)", 4, 8, one_store),
    ("ymm9", "vgatherdps %ymm9, (%rsi,%ymm2,4), %ymm0", 8, 4, gather),
    ("ymm1", "vpgatherdq %ymm1, (%rsi,%xmm2,8), %ymm0", 4, 8, gather),
    ("xmm1", "vgatherqps %xmm1, (%rsi,%xmm3,4), %xmm0", 2, 4, gather),
    ("xmm1", "vpgatherqd %xmm1, (%rsi,%ymm3,4), %xmm0", 4, 4, gather),
    ("xmm9", "maskmovdqu %xmm9, %xmm2", 16, 1, one_store),
    ("xmm1", "vmaskmovdqu %xmm1, %xmm2", 16, 1, one_store),
    ("mm3", "maskmovq %mm3, %mm0", 8, 1, one_store),
]:
    move = "movq" if register == "mm3" else "vmovdqu"
    for which, bits in MASKS.items():
        setup = f"""{vector_mask(bits, 32 // size, size)}
            {move} 9b, %{register}; vmovdqu indices, %ymm2; stc"""
        add(f"avx2-masks/{code.split()[0]}-{which}-of-{lanes}", setup, code, AVX2, instructions=1,
            **rule(active_lanes(bits, lanes), size))

for code, lanes, size, rule in [
    ("vfmadd231sd (%rdi), %xmm1, %xmm0{%k3}", 1, 8, multiply_add),
    ("vfmadd231pd (%rdi), %xmm1, %xmm0{%k3}", 2, 8, multiply_add),
    ("vfmadd231pd (%rdi), %ymm1, %ymm20{%k3}{z}", 4, 8, multiply_add),
    ("vaddpd (%rdi){1to8}, %zmm1, %zmm0{%k3}", 8, 8, add_broadcast),
    ("vfmadd231ps destination(%rip), %zmm1, %zmm0{%k3}", 16, 4, multiply_add),
    ("vmovdqu16 %zmm2, (%rdi){%k3}", 32, 2, one_store),
    ("vmovdqu8 (%rsi), %zmm0{%k3}", 64, 1, one_load),
    ("vpcmpeqb (%rsi), %zmm1, %k3{%k3}", 64, 1, one_load),
    ("vgatherdps (%rsi,%zmm2,4), %zmm0{%k3}", 16, 4, gather),
    ("vpgatherqd (%rsi,%xmm3,4), %xmm0{%k3}", 2, 4, gather),
    ("vscatterdpd %zmm2, (%rdi,%ymm2,8){%k3}", 8, 8, scatter),
    ("vpscatterdd %zmm2, (%rdi,%zmm2,4){%k3}", 16, 4, scatter),
    ("vcompresspd %zmm2, (%rdi){%k3}", 8, 8, one_store),
    ("vpexpandd (%rsi), %zmm0{%k3}", 16, 4, one_load),
    ("vpmovdb %zmm2, (%rdi){%k3}", 16, 1, one_store),
]:
    for which, bits in MASKS.items():
        setup = f"movabs ${bits}, %rax; kmovq %rax, %k3; vmovdqu32 indices, %zmm2; stc"
        add(f"avx512-masks/{code.split()[0]}-{which}-of-{lanes}", setup, code, AVX512,
            instructions=1, **rule(active_lanes(bits, lanes), size))
add("avx512-masks/changing-in-a-loop", "mov $255, %ecx",
    "1: kmovb %ecx, %k1; vaddpd %zmm0, %zmm0, %zmm0{%k1}; loop 1b", AVX512,
    instructions=3 * 255, flops=8 * 128)

for save, restore, components, size, needs in [
    ("fxsave", "fxrstor", 0, 512, ()),
    ("xsave", "xrstor", 0x03, 576, ("xsave",)),
    ("xsave", "xrstor", 0x07, 576 + 256, ("xsave", "avx")),
    ("xsavec", "xrstor", 0xe7, 576 + 256 + 64 + 512 + 1024, ("xsavec", "avx512f")),
]:
    add(f"saved-state/{save}-{components:#x}", f"mov ${components}, %eax; xor %edx, %edx",
        f"{save} saved_state; {restore} saved_state", needs, instructions=2, **accesses(1, 1, size))
