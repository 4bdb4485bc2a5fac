"""Assembly whose counts are worked out by hand: the cases of hand_counts.py, and their blocks."""
import pytest

import hand_counts
from hand_counts import KERNELS, LONG_BLOCKS, PROGRAMS, TRIPS
from harness import cpu_has

FREESTANDING = ("-nostdlib", "-static", "-g")


def needs(*flags):
    missing = [flag for flag in flags if not cpu_has(flag)]
    return pytest.mark.skipif(bool(missing), reason=f"this CPU lacks {', '.join(missing)}")


AVX2 = needs(*hand_counts.AVX2)
AVX512 = needs(*hand_counts.AVX512)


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


def assert_counts(row, expected):
    assert {key: row.get(key, 0) for key in expected} == expected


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
    assert_counts(tiny["totals"], PROGRAMS["tiny"].counts[None])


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


# The instructions and executions of a kernel's blocks.
SHAPES = {"blocks/middle-of-an-instruction": [(1, TRIPS), (2, 3 * TRIPS), (2, 4 * TRIPS)],
          **{f"blocks/long-{length}": [(length, 3 * TRIPS)] for length in LONG_BLOCKS}}
assert SHAPES.keys() <= KERNELS.keys()


@pytest.mark.parametrize("name", [pytest.param(name, marks=needs(*kernel.needs))
                                  for name, kernel in KERNELS.items()])
def test_kernel(work, name):
    kernel = KERNELS[name]
    assert_counts(run_frame(work, kernel.setup, kernel.code), kernel.counts)
    if name in SHAPES:
        assert shapes(kernel_blocks(work)) == SHAPES[name]


def test_jump_into_the_middle_of_a_block(work):
    run_frame(work, "mov $5, %ecx", "nop; nop; 1: inc %eax; dec %ecx; jnz 1b", trips=3)
    assert shapes(kernel_blocks(work)) == [(2, 3), (3, 15)]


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
    assert {row["name"]: dict(calls=row["calls"], instructions=row["instructions"])
            for row in report["functions"]} == PROGRAMS["calls"].counts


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
    assert_counts(row, PROGRAMS["relative"].counts["relative"])
