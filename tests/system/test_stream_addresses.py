"""The event stream has every access, at its exact address and in order."""
import random

import pytest

from lackey_trace import NAMES, Access, traced
from stream import stream_of, symbols_of
from test_hand_counted import AVX2, AVX512, FREESTANDING, needs


@pytest.mark.parametrize("options", [[], ["--no-tuning"]])
@pytest.mark.parametrize("name", NAMES)
def test_same_as_lackey(work, name, options):
    trace = traced(name)
    assert stream_of(work, trace.program, options=options) == [
        (instruction.address, instruction.accesses) for instruction in trace.instructions]


def build_frame(work, setup, kernel):
    (work.path / "setup.s").write_text(setup + "\n")
    (work.path / "kernel.s").write_text(kernel + "\n")
    program = work.build("hand_counted/frame.S", *FREESTANDING, "-I.", "-DTRIPS=2")
    assert work.compare(program, options=["--patterns"], encoding="latin-1").returncode == 0
    return program, symbols_of(work, program)


def kernel_accesses(work, program, symbols, options=()):
    return [access for address, accesses in stream_of(work, program, options=options)
            for access in accesses if symbols["kernel"] <= address < symbols["repeat"]]


def parse(text, symbols):
    """Such as "L8 source+4, S1 stack-8". rsi starts at `source`, and rdi at `destination`."""
    return [Access(eval(place, dict(symbols)), int(kind[1:]), kind[0] == "S")
            for kind, place in (item.split() for item in text.split(",") if item)]


def series(template, offsets):
    return ",".join(template.replace("#", f"+{offset}") for offset in offsets)


SET_FS = "mov $158, %eax; mov $0x1002, %edi; syscall; lea destination(%rip), %rdi;"
INDICES = ".data; 9: .long 3, -2, 40, 0, 7, 7, -9, 1, 8, 9, 10, 11, 12, 13, 14, -15; .text;"
WIDE_INDICES = ".data; 9: .quad 3, -2, 40, 0, 7, 7, -9, 1; .text;"
HOLES = ".data; 8: .long 0, -1, 0, -1, -1, 0, 0, 0; .text;"

CASES = {
    "scaled": ("mov $-3, %rax", "mov 5(%rsi,%rax,8), %ebx; mov %bx, destination+40(,%rax,2)",
               "L4 source-19, S2 destination+34"),
    "modify": ("", "addl $1, 4(%rdi); xchg %al, (%rdi)",
               "L4 destination+4, S4 destination+4, L1 destination, S1 destination"),
    "base_changes": ("", "mov (%rsi), %al; add $8, %rsi; mov (%rsi), %al; sub $-128, %rsi;"
                     "mov (%rsi), %al; xchg %rsi, %rdi; mov (%rsi), %al; inc %esi; mov (%rsi), %al",
                     "L1 source, L1 source+8, L1 source+136, L1 destination, L1 destination+1"),
    "index_changes": ("xor %eax, %eax", "mov (%rsi,%rax), %bl; inc %rax; mov (%rsi,%rax), %bl;"
                      "mov (%rsi,%rax,2), %bl", "L1 source, L1 source+1, L1 source+2"),
    "relative": ("", "mov source+1(%rip), %al; movabs source+2, %al; mov source+3(%eip), %al",
                 "L1 source+1, L1 source+2, L1 source+3"),
    "no_access": ("", "lea (%rsi), %rax; prefetcht0 (%rsi); nopw (%rsi); clflush (%rsi)", ""),
    "stack": ("", "push %rax; pushw $1; popw %ax; push 8(%rsp); pop 8(%rsp); pop %rax",
              "S8 stack-8, S2 stack-10, L2 stack-10, L8 stack, S8 stack-16, L8 stack-16,"
              "S8 stack, L8 stack-8"),
    "pop_to_rsp": ("", "push %rsp; pop %rsp; mov (%rsp), %al", "S8 stack-8, L8 stack-8, L1 stack"),
    "call": ("lea 1f(%rip), %rax; mov %rax, (%rdi); jmp 3f; 1: ret; 3:",
             "call *(%rdi); call 2f; jmp 4f; 2: ret $0; 4: movq $0, (%rdi)",
             "L8 destination, S8 stack-8, S8 stack-8, L8 stack-8, S8 destination"),
    "frame": ("mov %rsi, %rbp", "enter $16, $3; leave",
              "L8 source-8, L8 source-16, S8 stack-8, S8 stack-16, S8 stack-24, S8 stack-32,"
              "L8 stack-8"),
    "narrow_address": ("mov $-4, %eax; bts $40, %rsi", "mov 8(%esi,%eax), %bl; mov (%esi), %bl",
                       "L1 source+4, L1 source"),
    "fs": (SET_FS + "mov $-8, %rax; xor %ecx, %ecx; xor %r11d, %r11d",
           "mov %fs:16, %bl; mov %fs:1(%rax), %bl; mov %fs:(%rcx,%rax,2), %bl;"
           "xor %esi, %esi; lodsb %fs:(%rsi)",
           "L1 source+16, L1 source-7, L1 source-16, L1 source"),
    "table": ("mov %rsi, %rbx; mov $0x1c8, %eax", "xlat", "L1 source+200"),
    "bit_string": ("mov $-1, %eax; mov $130, %ebx",
                   "bt %eax, (%rsi); bt %rbx, (%rsi); bt %bx, (%rsi); btl $70, (%rsi)",
                   "L4 source-4, L8 source+16, L2 source+16, L4 source"),
    "string": ("", "movsw; cmpsb; scasb; scasb; stosb",
               "L2 source, S2 destination, L1 source+2, L1 destination+2, L1 destination+3,"
               "L1 destination+4, S1 destination+5"),
    "rep": ("mov $50, %ecx", "rep movsl", series("L4 source#, S4 destination#", range(0, 200, 4))),
    "rep_backward": ("mov $3, %ecx; std", "rep stosq; cld",
                     series("S8 destination#", (0, -8, -16))),
    "rep_nothing": ("xor %ecx, %ecx", "rep movsb", ""),
    "rep_ends_early": ("mov $100, %ecx; mov %rsi, %rdi; xor %eax, %eax", "repe scasb",
                       series("L1 source#", range(41))),
    "loop": ("mov $40, %ecx; mov $-16, %rdx; xor %eax, %eax",
             "1: mov (%rsi,%rax,4), %bl; add %rdx, %rdi; mov %bl, (%rdi); inc %rax;"
             "mov source(%rip), %bl; dec %ecx; jnz 1b",
             ",".join(f"L1 source+{4 * i}, S1 destination-{16 * i + 16}, L1 source"
                      for i in range(40))),
    "loop_speeds_up": ("mov $20, %ecx; xor %eax, %eax",
                       "1: mov (%rsi), %bl; inc %rax; add %rax, %rsi; dec %ecx; jnz 1b",
                       series("L1 source#", (i * (i + 1) // 2 for i in range(20)))),
    "long_list": ("mov $5000, %ecx; xor %eax, %eax",
                  "1: add $37, %al; mov (%rsi,%rax), %bl; mov %bl, (%rdi); dec %ecx; jnz 1b",
                  series("L1 source#, S1 destination", (37 * i % 256 for i in range(1, 5001)))),
    "loop_of_scas": ("mov $20, %ecx", "1: scasb; dec %ecx; jnz 1b",
                     series("L1 destination#", range(20))),
    "long_block": ("", ".rept 200; inc %esi; mov (%rsi), %al; .endr",
                   series("L1 source#", range(1, 201))),
}

SPECIAL_CASES = [
    pytest.param(INDICES + HOLES + "vmovdqu 9b, %ymm9; vmovdqu 8b, %ymm2",
                 "vgatherdps %ymm2, 1(%rsi,%ymm9,4), %ymm0",
                 "L4 source-7, L4 source+1, L4 source+29", marks=AVX2, id="gather"),
    pytest.param(WIDE_INDICES + "vmovdqu 9b, %ymm1; vpcmpeqd %xmm2, %xmm2, %xmm2",
                 "vgatherqps %xmm2, source(,%ymm1,2), %xmm0",
                 series("L4 source#", (6, -4, 80, 0)), marks=AVX2, id="gather_without_base"),
    pytest.param(INDICES + "vmovdqu32 9b, %zmm29; mov $0x8003, %eax; kmovw %eax, %k3",
                 "vscatterdps %zmm0, (%rdi,%zmm29,4){%k3}",
                 series("S4 destination#", (12, -8, -60)), marks=AVX512, id="scatter"),
    pytest.param(WIDE_INDICES + "vmovdqu32 9b, %zmm17; kxnorw %k1, %k1, %k1",
                 "vgatherqpd (%rsi,%xmm17,8), %xmm0{%k1}", "L8 source+24, L8 source-16",
                 marks=AVX512, id="short_gather"),
    pytest.param("movabs $0xff00000000000000, %rax; kmovq %rax, %k1; kxorw %k2, %k2, %k2",
                 "vmovdqu8 (%rsi), %zmm0{%k1}; vmovdqu8 %zmm0, (%rdi){%k2}", "L8 source+56",
                 marks=AVX512, id="masked"),
    pytest.param("mov $0xa8, %eax; kmovw %eax, %k1",
                 "vcompresspd %zmm0, (%rdi){%k1}; vpexpandd (%rsi), %ymm1{%k1};"
                 "vaddpd (%rsi){1to8}, %zmm0, %zmm2{%k1}",
                 "S24 destination, L12 source, L8 source", marks=AVX512, id="packed"),
    pytest.param("mov $7, %eax; xor %edx, %edx", "xsavec saved_state(%rip)", "S832 saved_state",
                 marks=needs("xsavec", "avx"), id="saved_state"),
    pytest.param("wrfsbase %rsi", "mov %fs:1, %al; wrfsbase %rdi; mov %fs:2, %al",
                 "L1 source+1, L1 destination+2", marks=needs("fsgsbase"), id="wrfsbase"),
    pytest.param("lea 70(%rdi), %rax", "clzero", "S64 destination+64", marks=needs("clzero"),
                 id="clzero"),
]


@pytest.mark.parametrize("setup, kernel, expected", [
    *(pytest.param(*case, id=name) for name, case in CASES.items()), *SPECIAL_CASES])
def test_addresses(work, setup, kernel, expected):
    program, symbols = build_frame(work, setup, kernel)
    assert kernel_accesses(work, program, symbols) == 2 * parse(expected, symbols)


def test_fs_without_fsgsbase(work):
    setup, kernel, expected = CASES["fs"]
    program, symbols = build_frame(work, setup, kernel)
    found = kernel_accesses(work, program, symbols, ["--no-fsgsbase"])
    assert found == 2 * parse(expected, symbols)


@AVX2
def test_holes_in_a_mask_are_not_touched(work):
    program, _ = build_frame(work, HOLES + "vmovdqu 8b, %ymm2",
                             "vmaskmovps %ymm0, %ymm2, (%rdi); mov 16(%rdi), %rax")
    row = work.count(program, options=["--footprint"]).function("kernel")
    assert row["unique_bytes"] == 3 * 4 + 4


WORD = 1 << 64
WORKING = ("rax", "rbx", "rdx", "rsi", "rdi", "r8", "r9", "r14", "r15")


def random_step(chance):
    """An instruction, its destination, and its result as a function of the registers."""
    a, b, c = (chance.choice(WORKING) for _ in range(3))
    k, scale = chance.randint(-40, 40), chance.choice((1, 2, 4, 8))
    narrow = {"r8": "r8d", "r9": "r9d", "r14": "r14d", "r15": "r15d"}.get(a, "e" + a[1:])
    return chance.choice([
        (f"add ${k}, %{a}", a, lambda r: r[a] + k),
        (f"sub ${k}, %{a}", a, lambda r: r[a] - k),
        (f"inc %{a}", a, lambda r: r[a] + 1),
        (f"dec %{a}", a, lambda r: r[a] - 1),
        (f"neg %{a}", a, lambda r: -r[a]),
        (f"add %{b}, %{a}", a, lambda r: r[a] + r[b]),
        (f"sub %{b}, %{a}", a, lambda r: r[a] - r[b]),
        (f"mov %{b}, %{a}", a, lambda r: r[b]),
        (f"mov ${k}, %{a}", a, lambda r: k),
        (f"shl $1, %{a}", a, lambda r: 2 * r[a]),
        (f"imul ${k}, %{b}, %{a}", a, lambda r: k * r[b]),
        (f"lea {k}(%{b},%{c},{scale}), %{a}", a, lambda r: k + r[b] + r[c] * scale),
        (f"and $63, %{a}", a, lambda r: r[a] & 63),
        (f"add $3, %{narrow}", a, lambda r: (r[a] + 3) % (1 << 32)),
    ])


def random_access(chance):
    a, b = chance.choice(WORKING), chance.choice(WORKING)
    k, scale = chance.randint(-40, 40), chance.choice((1, 2, 4, 8))
    return chance.choice([
        (f"movd middle+{k}(%{a},%{b},{scale}), %xmm0", None, lambda r: k + r[a] + r[b] * scale),
        (f"movd middle+{k}(%{a}), %xmm0", None, lambda r: k + r[a])])


def random_loop(chance, reach):
    """The text of a loop whose addresses stay within reach, and their offsets from `middle`."""
    while True:
        body = [random_step(chance) for _ in range(chance.randint(1, 6))]
        body += [random_access(chance) for _ in range(chance.choice((1, 2, 3, 4, 5, 9)))]
        chance.shuffle(body)
        registers = {name: chance.randint(-50, 50) for name in WORKING}
        iterations = chance.choice((1, 2, 3, 15, 60))
        text = [f"mov ${value}, %{name}" for name, value in registers.items()]
        text += [f"mov ${iterations}, %ecx; 1:", *(step[0] for step in body), "dec %ecx; jnz 1b"]
        offsets = []
        for _, destination, result in iterations * body:
            value = (result(registers) + WORD // 2) % WORD - WORD // 2
            if destination:
                registers[destination] = value
            else:
                offsets.append(value)
        if all(abs(offset) < reach for offset in offsets):
            return text, offsets


@pytest.mark.parametrize("seed", range(3))
def test_random_loops(work, seed):
    """The engine sums up a loop whose addresses are affine; the twin runs every iteration."""
    chance, reach = random.Random(seed), 1 << 20
    loops = [random_loop(chance, reach) for _ in range(400)]
    program, symbols = build_frame(work, f".bss; .zero {reach}; middle: .zero {reach + 4}; .text",
                                   "\n".join(line for text, _ in loops for line in text))
    assert kernel_accesses(work, program, symbols) == 2 * [
        Access(symbols["middle"] + offset, 4, False) for _, offsets in loops for offset in offsets]
