"""Assembly whose counts are worked out by hand from docs/counting.md."""
import pytest

from harness import cpu_has

TRIPS = 100
MAIN_COUNTERS = ("instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")
SIZES = {"b": 1, "w": 2, "l": 4, "q": 8}
REGISTERS = "rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r12 r13 r14 r15".split()
FREESTANDING = ("-nostdlib", "-static", "-g")


def needs(*flags):
    missing = [flag for flag in flags if not cpu_has(flag)]
    return pytest.mark.skipif(bool(missing), reason=f"this CPU lacks {', '.join(missing)}")


AVX2 = needs("avx2", "fma")
AVX512 = needs("avx512f", "avx512bw", "avx512vl", "avx512dq")


def run_frame(work, setup, kernel, trips=TRIPS):
    """Returns the kernel's counts, which tuning for the CPU must not change."""
    (work.path / "setup.s").write_text(setup + "\n")
    (work.path / "kernel.s").write_text(kernel + "\n")
    program = work.build("hand_counted/frame.S", *FREESTANDING, "-I.", f"-DTRIPS={trips}")
    rows = []
    for options in (["--no-tuning"], []):
        assert work.compare(program, options=options, encoding="latin-1").returncode == 0
        rows.append(work.report("--by", "functions").function("kernel"))
    assert rows[0] == rows[1]
    return rows[0]


def check(work, setup, kernel, **per_trip):
    """The main counters that are not given must be zero."""
    row = run_frame(work, setup, kernel)
    expected = {**dict.fromkeys(MAIN_COUNTERS, 0), **per_trip}
    assert {key: row.get(key, 0) for key in expected} == {
        key: TRIPS * value for key, value in expected.items()}


def accesses(loads=0, stores=0, size=0):
    return dict(loads=loads, stores=stores, bytes_loaded=loads * size, bytes_stored=stores * size)


def kernel_blocks(work):
    blocks = work.report("--by", "blocks").rows("blocks", function="kernel")
    return sorted(blocks, key=lambda block: int(block["address"], 16))


def shapes(blocks):
    return [(len(block["disassembly"]), block["executions"]) for block in blocks]


@pytest.fixture
def tiny(work):
    return work.count(work.build("hand_counted/tiny.S", *FREESTANDING))


@AVX2
def test_tiny_totals(tiny):
    assert [tiny["totals"][key] for key in MAIN_COUNTERS] == [1552, 2048, 524, 262, 16477, 8205]
    expected = dict(
        loads_256bit=2 * 256 + 1, loads_128bit=1, loads_64bit=3 + 1 + 1, loads_8bit=5,
        loads_vector=2 * 256 + 2, loads_fp=3, loads_integer=1 + 5 + 1,
        stores_256bit=256, stores_64bit=1, stores_8bit=5,
        flops_double_256bit=2048, flop_bits=2048 * 3 * 64, integer_ops=2 + 2 * 256,
        vector_ops=256, vector_fp_4x64=256, vector_lanes=4 * 256, vector_lane_bits=64 * 256,
        branches_taken=255, branches_not_taken=1, indirect_calls=1, returns=1, system_calls=1)
    assert {key: tiny["totals"][key] for key in expected} == expected


@AVX2
def test_tiny_lines_and_blocks(tiny):
    assert {row["line"]: row["instructions"] for row in tiny["lines"]} == {
        line: 256 if 7 <= line <= 12 else 1 for line in range(4, 26)}
    assert tiny.rows("lines", line=15)[0]["bytes_loaded"] == 3 * 8
    blocks = sorted(tiny["blocks"], key=lambda block: block["address"])
    assert shapes(blocks) == [(3, 1), (6, 256), (9, 1), (3, 1), (1, 1)]
    assert [block["taken"] for block in blocks] == [None, 255, None, None, None]


@AVX2
def test_tiny_mix_and_feeds(tiny):
    assert {row["opcode"]: row["instructions"] for row in tiny["mix"]} == dict(
        vmovupd=512, vfmadd231pd=256, add=256, cmp=256, jnz=256, lea=2, xor=2, vmovdqu=2,
        vgatherdpd=1, mov=4, prefetcht0=1, movsb=1, call=1, syscall=1, ret=1)
    assert {(row["opcode"], *row["producers"]) for row in tiny.rows("feeds", count=256)} == {
        ("vmovupd",), ("vfmadd231pd", "vmovupd"), ("vmovupd", "vfmadd231pd"), ("add",),
        ("cmp", "add"), ("jnz", "cmp")}


@pytest.mark.parametrize("kernel, expected", [
    ("addq $1, (%rdi); lock xadd %rax, (%rdi); xchg %rax, (%rdi); lock cmpxchg %rbx, (%rdi)",
     dict(instructions=4, **accesses(4, 4, 8))),
    ("push (%rsi); pop (%rdi); pushf; popf", dict(instructions=4, **accesses(3, 3, 8))),
    ("enter $16, $0; leave", dict(instructions=2, **accesses(1, 1, 8))),
    ("lea 8(%rsi), %rax; nopl (%rsi); prefetchnta (%rsi); clflush (%rsi)", dict(instructions=4)),
    ("cmp %eax, %eax; cmovne (%rsi), %eax", dict(instructions=2, **accesses(1, 0, 4))),
    ("fldl (%rsi); fmul %st(0); fstpt (%rdi)",
     dict(instructions=3, flops=1, flops_extended=1, loads=1, bytes_loaded=8, stores=1,
          bytes_stored=10, stores_other_width=1)),
    ("addps %xmm1, %xmm0; sqrtsd %xmm2, %xmm2; cvtsi2sd %eax, %xmm3; pxor %xmm4, %xmm4",
     dict(instructions=4, flops=5, flops_single_128bit=4, flops_double_scalar=1, fp_other=1,
          integer_ops=0)),
    ("mov $39, %eax; syscall; xor %eax, %eax", dict(instructions=3, system_calls=1)),
    ("call 1f; 1: pop %rax", dict(instructions=2, direct_calls=1, **accesses(1, 1, 8))),
    ("push $0; call 1f; jmp 2f; 1: ret $8; 2:",
     dict(instructions=4, returns=1, direct_jumps=1, **accesses(1, 2, 8))),
    ("push $1f; ret; ud2; 1:", dict(instructions=2, returns=1, **accesses(1, 1, 8))),
    ("push $1f; call *(%rsp); 1: add $16, %rsp",
     dict(instructions=3, indirect_calls=1, **accesses(1, 2, 8))),
    ("movq $7, -8(%rsp); mov $1f, %eax; jmp *%rax; 1: mov -8(%rsp), %rbx",
     dict(instructions=4, indirect_jumps=1, **accesses(1, 1, 8))),
], ids=["modify", "stack", "enter", "no access", "cmov", "x87", "sse", "syscall", "call next",
        "ret 8", "ret as jump", "call through stack", "red zone"])
def test_plain_instructions(work, kernel, expected):
    check(work, "", kernel, **expected)


@pytest.mark.parametrize("suffix", SIZES)
@pytest.mark.parametrize("name, loads, stores",
                         [("movs", 1, 1), ("stos", 0, 1), ("lods", 1, 0)])
def test_rep(work, name, loads, stores, suffix):
    check(work, "mov $37, %ecx", f"rep {name}{suffix}", instructions=1,
          **accesses(37 * loads, 37 * stores, SIZES[suffix]))


# `source` is 40 zero bytes with ones on both sides, and `destination` is all zeros.
@pytest.mark.parametrize("suffix", SIZES)
@pytest.mark.parametrize("setup, instruction, bytes_passed, loads", [
    ("", "repe cmps", 40, 2),
    ("sub $24, %rsi", "repne cmps", 24, 2),
    ("mov %rsi, %rdi", "repe scas", 40, 1),
    ("lea -24(%rsi), %rdi", "repne scas", 24, 1),
])
def test_rep_that_stops_early(work, setup, instruction, bytes_passed, loads, suffix):
    elements = bytes_passed // SIZES[suffix] + 1
    check(work, f"mov $-1, %rcx; xor %eax, %eax; {setup}", instruction + suffix, instructions=1,
          integer_ops=elements, **accesses(loads * elements, 0, SIZES[suffix]))


@pytest.mark.parametrize("setup, kernel, expected", [
    ("xor %ecx, %ecx", "rep movsq", {}),
    ("xor %ecx, %ecx; stc", "repe cmpsb", {}),
    ("mov $9, %ecx", "repe cmpsb", accesses(18, 0, 1)),
    ("mov $9, %ecx", "movsl", accesses(1, 1, 4)),
    ("mov $9, %ecx", "repne movsb", accesses(9, 9, 1)),
    ("mov $50, %ecx; std", "rep movsw", accesses(50, 50, 2)),
    ("movabs $0x500000007, %rcx", "addr32 rep stosb", accesses(0, 7, 1)),
    ("movabs $0x500000000, %rcx", "addr32 rep movsb", {}),
], ids=["zero", "zero keeps flags", "count runs out", "no prefix", "repne movs", "backwards",
        "32-bit address", "32-bit zero"])
def test_rep_edge_cases(work, setup, kernel, expected):
    check(work, setup, kernel, instructions=1, **expected)


@pytest.mark.parametrize("setup, kernel, instructions, taken, not_taken", [
    ("mov $12, %ecx", "1: test $3, %ecx; jz 2f; nop; 2: dec %ecx; jnz 1b", 4 * 12 + 9, 3 + 11,
     9 + 1),
    ("mov $7, %ecx", "1: loop 1b", 7, 6, 1),
    ("movabs $0x100000003, %rcx", "1: addr32 loop 1b", 3, 2, 1),
    ("mov $9, %ecx", "1: cmp $5, %ecx; loopne 1b", 10, 4, 1),
    ("mov $9, %ecx", "1: cmp %eax, %eax; loope 1b", 18, 8, 1),
    ("mov $4, %ecx", "1: jrcxz 2f; dec %ecx; jmp 1b; 2:", 3 * 4 + 1, 1, 4),
    ("movabs $0x100000000, %rcx", "jecxz 1f; ud2; 1: jrcxz 2f; nop; 2:", 3, 1, 1),
    ("xor %eax, %eax", "jz 1f; 1: jnz 2f; 2: nop", 3, 1, 1),
    ("mov $3, %edx", "1: mov $5, %ecx; 2: dec %ecx; jnz 2b; dec %edx; jnz 1b", 3 * (3 + 2 * 5),
     3 * 4 + 2, 3 + 1),
    ("mov $20, %ecx", "1: cmp $8, %ecx; je 2f; dec %ecx; jnz 1b; 2:", 4 * 12 + 2, 12 + 1, 12),
], ids=["jcc", "loop", "32-bit loop", "loopne", "loope", "jrcxz", "jecxz", "to next", "nested",
        "side exit"])
def test_branches(work, setup, kernel, instructions, taken, not_taken):
    check(work, setup, kernel, instructions=instructions, branches_taken=taken,
          branches_not_taken=not_taken)


@pytest.mark.parametrize("flags", [0, 0x8d5, 0x801, 0x0d4])
def test_flags_survive_every_kind_of_transfer(work, flags):
    kernel = """jmp 1f
        1: mov $2f, %eax; jmp *%rax
        2: call 5f; mov $5f, %eax; call *%rax
        mov $3, %ecx; 3: loop 3b
        mov $2, %ecx; rep lodsb
        jo 4f; 4: jmp 6f
        5: ret
        6:"""
    check(work, f"push ${flags}; popf", kernel, instructions=16, loads=4, bytes_loaded=2 * 8 + 2,
          stores=2, bytes_stored=2 * 8)


def test_carry_passes_from_trip_to_trip(work):
    check(work, "mov $9, %ecx; mov $-3, %rbx; stc", "1: adc %rbx, %rax; dec %ecx; jnz 1b",
          instructions=27)


def test_loop_that_uses_every_register(work):
    body = "; ".join(f"lea 1(%{other},%{name}), %{name}"
                     for name, other in zip(REGISTERS, REGISTERS[1:] + ["rsp"]))
    check(work, "movl $50, destination", f"1: {body}; decl destination; jnz 1b",
          instructions=17 * 50, **accesses(50, 50, 4))


@pytest.mark.parametrize("kernel, instructions", [
    ("mul %rbx", 1), ("cqo", 1), ("xor %eax, %eax; cpuid; xor %ebx, %ebx", 3)])
def test_loop_with_hidden_registers(work, kernel, instructions):
    others = "; ".join(f"inc %{name}" for name in REGISTERS[4:-1])
    check(work, "mov $2, %r15d", f"1: {kernel}; {others}; dec %r15d; jnz 1b",
          instructions=2 * (instructions + 10 + 2))


def test_jump_into_the_middle_of_a_block(work):
    run_frame(work, "mov $5, %ecx", "nop; nop; 1: inc %eax; dec %ecx; jnz 1b", trips=3)
    assert shapes(kernel_blocks(work)) == [(2, 3), (3, 15)]


def test_jump_into_the_middle_of_an_instruction(work):
    # The immediate of the mov is also `inc %edx; inc %edx`.
    kernel = "1: mov $0xc2ffc2ff, %eax; dec %ecx; jnz 1b + 1"
    check(work, "mov $4, %ecx", kernel, instructions=1 + 3 * 2 + 4 * 2)
    assert shapes(kernel_blocks(work)) == [(1, TRIPS), (2, 3 * TRIPS), (2, 4 * TRIPS)]


def test_jump_over_a_lock_prefix(work):
    check(work, "mov $4, %ecx", "1: lock incl (%rdi); dec %ecx; jnz 1b + 1", instructions=12,
          **accesses(4, 4, 4))


@pytest.mark.parametrize("length", [255, 256, 257, 3000])
def test_long_block_stays_one_block(work, length):
    kernel = f"1: .rept {length - 2}; movq $1, destination; .endr; dec %ecx; jnz 1b"
    check(work, "mov $3, %ecx", kernel, instructions=3 * length,
          **accesses(0, 3 * (length - 2), 8))
    assert shapes(kernel_blocks(work)) == [(length, 3 * TRIPS)]


@pytest.mark.parametrize("targets", [2, 9, 300])
@pytest.mark.parametrize("transfer, back", [("jmp", "jmp 2b"), ("call", "ret")])
def test_table_of_targets(work, transfer, back, targets):
    """Target n is taken n + 1 times a trip."""
    kernel = f"""xor %ebx, %ebx
        0: lea 1(%rbx), %ecx
        1: {transfer} *table(,%rbx,8)
        2: dec %ecx; jnz 1b
        inc %ebx; cmp ${targets}, %ebx; jne 0b
        jmp 4f
        .data; table: .text
        .rept {targets}; 3: {back}; .data; .quad 3b; .text; .endr
        4:"""
    run_frame(work, "", kernel, trips=2)
    blocks = kernel_blocks(work)
    expected = [2 * (n + 1) for n in range(targets)]
    assert [block["executions"] for block in blocks[-targets:]] == expected
    assert {edge["block"]: edge["count"] for edge in blocks[2]["successors"]} == {
        block["id"]: count for block, count in zip(blocks[-targets:], expected)}


def test_edges_of_direct_transfers(work):
    run_frame(work, "mov $12, %ecx", """1: test $3, %ecx; jz 2f
        call 3f
        2: dec %ecx; jnz 1b
        jmp 4f
        3: ret
        4: nop""", trips=1)
    blocks = kernel_blocks(work)
    position = {block["id"]: index for index, block in enumerate(blocks)}
    assert [[(position[edge["block"]], edge["count"]) for edge in block["successors"]]
            for block in blocks] == [[(2, 3)], [(4, 9)], [(0, 11)], [(5, 1)], [], []]


def test_calls(work):
    # With -g the assembler would declare each clone a function of its own.
    report = work.count(work.build("hand_counted/calls.S", *FREESTANDING, "-g0"), views="functions")
    assert {row["name"]: (row["calls"], row["instructions"]) for row in report["functions"]} == {
        "_start": (0, 1 + 16 * 10 + 3), "called": (20, 20), "jumps_on": (10, 10),
        "branches_on": (10, 25), "jumps_through_register": (10, 20), "tail_called": (25, 25),
        "loops_to_entry": (10, 130), "split": (10, 40), "recursive": (30, 110),
        "runs_on": (10, 10), "run_into": (0, 10), "jumps_to_middle": (10, 10),
        "entered_in_middle": (0, 10), "cloned": (20, 30)}


@pytest.mark.parametrize("place", ["near", "low", "far"])
def test_rip_relative_operands(work, place):
    source = "hand_counted/relative.S"
    if place == "far":
        library = work.build(source, "-shared", output="relative.so")
        command = [work.build("hand_counted/relative_main.c"), library]
    else:
        command = [work.build("hand_counted/relative_main.c", work.build(source, "-c"),
                              "-pie" if place == "near" else "-no-pie")]
    assert work.run(*command).stdout == f"{100 * (1 + 50 + 1 + 1 + 700 + 1 + 1000)}\n"
    row = work.report("--by", "functions").function("relative")
    assert [row[key] for key in MAIN_COUNTERS] == [
        3 + 22 * 100, 0, 12 * 100 + 1, 5 * 100, (9 * 8 + 16 + 2) * 100 + 8, (4 * 8 + 1) * 100]


def vector_mask(bits, lanes, lane_bytes):
    """Data at `mask`, in which the bits that do not matter are set."""
    values = [255 if bits >> lane & 1 or byte < lane_bytes - 1 else 127
              for lane in range(lanes) for byte in range(lane_bytes)]
    return f".data; mask: .byte {', '.join(map(str, values))}; .text"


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


MASKS = pytest.mark.parametrize("bits", [0, 0xa5f00f5ac3e196b5, 2**64 - 1], ids=hex)


@AVX2
@MASKS
@pytest.mark.parametrize("register, kernel, lanes, size, rule", [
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
])
def test_masks_in_vectors(work, register, kernel, lanes, size, rule, bits):
    move = "movq" if register == "mm3" else "vmovdqu"
    setup = f"""{vector_mask(bits, 32 // size, size)}
        {move} mask, %{register}; vmovdqu indices, %ymm2; stc"""
    check(work, setup, kernel, instructions=1, **rule(active_lanes(bits, lanes), size))


@AVX512
@MASKS
@pytest.mark.parametrize("kernel, lanes, size, rule", [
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
])
def test_mask_registers(work, kernel, lanes, size, rule, bits):
    setup = f"movabs ${bits}, %rax; kmovq %rax, %k3; vmovdqu32 indices, %zmm2; stc"
    check(work, setup, kernel, instructions=1, **rule(active_lanes(bits, lanes), size))


@AVX512
def test_mask_that_changes_in_a_loop(work):
    check(work, "mov $255, %ecx", "1: kmovb %ecx, %k1; vaddpd %zmm0, %zmm0, %zmm0{%k1}; loop 1b",
          instructions=3 * 255, flops=8 * 128)


@pytest.mark.parametrize("save, components, size", [
    pytest.param("xsave", 0x03, 576, marks=needs("xsave")),
    pytest.param("xsave", 0x07, 576 + 256, marks=needs("xsave", "avx")),
    pytest.param("xsavec", 0xe7, 576 + 256 + 64 + 512 + 1024, marks=needs("xsavec", "avx512f")),
    ("fxsave", 0, 512),
])
def test_saved_state(work, save, components, size):
    restore = "fxrstor" if save == "fxsave" else "xrstor"
    check(work, f"mov ${components}, %eax; xor %edx, %edx",
          f"{save} saved_state; {restore} saved_state", instructions=2, **accesses(1, 1, size))
