"""`sonde loop` reads the same code from every kind of file, and writes it in every format."""
import json
import os
import re
import shutil

import pytest
import yaml

# A sum of doubles. Skylake adds in 4 cycles, so that is the time of an iteration.
ATT = ["vaddsd (%rdi,%rax,8), %xmm0, %xmm0", "addq $1, %rax", "cmpq %rax, %rsi", "jne .L3"]
INTEL = ["vaddsd xmm0, xmm0, QWORD PTR [rdi+rax*8]", "add rax, 1", "cmp rsi, rax", "jne .L3"]
BYTES = ["c5fb5804c7", "4883c001", "4839c6", "75f2"]
A64 = ["ldr q1, [x0], #16", "fadd v0.2d, v0.2d, v1.2d", "subs x2, x2, #1", "b.ne .L3"]
A64_BYTES = ["0104c13c", "00d4614e", "420400f1", "a1ffff54"]
SOURCE = """
__thread int calls;
double scale, total;
double sum(const double *a, long n) {
    double s = 0;
    calls++;
    for (long i = 0; i < n; i++) s += a[i];
    return s;
}
void grid(double *a, long n, long m) {
    for (long j = 0; j < m; j++)
        for (long i = 0; i < n; i++) a[j * 1000 + i] *= scale;
}
int plain(int x) { return 3 * x; }
int main(void) { return 0; }
"""
FLAGS = ["-O2", "-g", "-fno-tree-vectorize", "-fno-unroll-loops", "-fPIC"]


def lines(*parts):
    return "".join(f"{line}\n" for part in parts
                   for line in ([part] if isinstance(part, str) else part))


LOOP = lines(".L3:", ATT)
FUNCTION = lines(".globl sum", "sum:", "xorl %eax, %eax", ".L3:", ATT, "ret")


def loop(work, text, *options, arch="SKL", **settings):
    """Runs on a file with this content, or on the file if `text` is a path."""
    path = text if isinstance(text, os.PathLike) else work.path / "k.s"
    if path is not text:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    environment = {**os.environ, "XDG_DATA_HOME": str(work.path), **settings.pop("env", {})}
    return work.sonde("loop", *(["--arch", arch] if arch else []), *options,
                      "-" if "input" in settings else path.name, env=environment, **settings)


def kernels(work, text, *options, **settings):
    result = loop(work, text, "--json", *options, **settings)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def column(kernel, key):
    return [row[key] for row in kernel["instructions"]]


def refusal(work, text, *options, status=1, **settings):
    result = loop(work, text, *options, **settings)
    assert (result.returncode, result.stdout) == (status, "")
    return result.stderr


def assemble(work, text, assembler="as"):
    assert work.native(assembler, "-o", "k.o", input=text).returncode == 0
    return work.path / "k.o"


SPELLINGS = {
    "plain": LOOP,
    "upper case": LOOP.upper(),
    "BOM and CRLF": "\ufeff" + LOOP.replace("\n", "\r\n"),
    "a zero byte": "# \0\n" + LOOP,
    "CR": LOOP.replace("\n", "\r"),
    "UTF-16": LOOP.encode("utf-16"),
    "no-break spaces": LOOP.replace(" ", "\xa0"),
    "one line": ".L3: " + "; ".join(ATT),
    "numbered label": LOOP.replace(".L3:", "1:").replace(".L3", "1B"),
    "comments": lines("/* a", "b */ .L3: // c", [f"{line} # d; e" for line in ATT]),
    "debug directives": lines(".L3:", ".loc 1 5 3 view .LVU4", ATT[:2], ".cfi_def_cfa_offset 8",
                              ".p2align 4", ATT[2:], ".cfi_endproc", ".addrsig"),
    "data between": lines(".L3:", ATT[:2], ".section .rodata", ".LC0: .long 1", ".text", ATT[2:]),
    "macros": lines(".set STEP, 1", ".macro step r", "addq $STEP, \\r", ".endm", ".L3:", ATT[0],
                    "step %rax", ".if 0", "nop", ".endif", ".rept 1", ATT[2], ".endr", ATT[3]),
    "bad lines outside": lines("what is this?", '.include "k.s"', 'say "', "jmp 7f", LOOP, "mov ,"),
    "Intel": lines(".intel_syntax noprefix", ".L3:", INTEL),
    "Intel, guessed": lines(".L3:", INTEL),
    "Intel, upper case": lines(".L3:", INTEL).upper(),
    "NASM": lines("a: db 1", "section .text", ".L3:", INTEL).replace("QWORD PTR", "qword"),
    "MSVC": lines("; Listing", "PUBLIC ?sum@@YAN", "_TEXT SEGMENT", "n$ = 8", "?sum@@YAN PROC ; s",
                  "npad 3", "$LL4@sum:", INTEL[0], "add rax, 01H ; inc i", INTEL[2],
                  "jne SHORT $LL4@sum", "ret 0", "?sum@@YAN ENDP", "_TEXT ENDS", "END"),
    "Compiler Explorer": lines("ns::sum(double*, long):", "call f(int)", ".L3:", INTEL),
    "hex": "".join(BYTES),
    "hex in C": ", ".join(f"0x{byte:02X}" for byte in bytes.fromhex("".join(BYTES))),
    "gdb": lines("Dump of assembler code for function sum:",
                 [f"   0x0000000000401{at:03x} <+{at}>:\t{line}" for at, line in
                  zip((0, 5, 9, 12), ATT[:3] + ["jne 0x401000 <sum>"])]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_is_the_same_loop(work, name):
    (kernel,) = kernels(work, SPELLINGS[name])
    assert column(kernel, "bytes") == BYTES
    assert (kernel["region"], kernel["cycles"], kernel["bound"]) == ("loop", 4, "latency")


def test_rows_have_the_users_lines_and_text(work):
    text = lines("# title", "", ".L3:", "\t" + ATT[0], "", ATT[1:])
    (kernel,) = kernels(work, "", input=text)
    assert column(kernel, "line") == [4, 6, 7, 8] and column(kernel, "text") == ATT


def test_a_prefix_on_its_own_joins_its_instruction(work):
    (kernel,) = kernels(work, lines("lock", "incq (%rdi)", "data16 cs nopw 0x0(%rax,%rax,1)"))
    assert [row[:6] for row in column(kernel, "bytes")] == ["f048ff", "660f1f"]


MARKERS = [
    ("movl $111, %ebx\n.byte 100,103,144", "movl $222, %ebx\n.byte 100,103,144"),
    ("mov $0x6f,%ebx # go\n.byte 0x64\n.byte 0x67, 0x90", "mov $0xde,%ebx\n.byte 100\n.byte 103\n"
     ".byte 144"),
    ("mov $0x6f,%ebx\nfs addr32 nop", "mov $0xde,%ebx\nnop"),
    ("movb $111, %gs:111", "movb $222, %gs:222"),
    ("# OSACA-BEGIN", "// OSACA-END"),
    ("# LLVM-MCA-BEGIN", "/* LLVM-MCA-END */"),
    ("# OSACA-BEGIN\nmovl $111, %ebx\n.byte 100,103,144", "movl $222, %ebx\nnop\n# OSACA-END"),
]


@pytest.mark.parametrize("start, end", MARKERS)
def test_markers_come_before_loops(work, start, end):
    (kernel,) = kernels(work, lines("1: dec %ecx", "jnz 1b", "bad line", start, LOOP, end, "ret"))
    assert (kernel["region"], column(kernel, "bytes")) == ("markers", BYTES)


def test_markers_in_an_object(work):
    start, end = MARKERS[0]
    (kernel,) = kernels(work, assemble(work, lines("nop", start, LOOP, end)), "-b")
    assert (kernel["region"], column(kernel, "bytes")) == ("markers", BYTES)
    assert column(kernel, "address") == [9, 14, 18, 21]
    assert "k.o: at 0x1: this end marker" in refusal(work, assemble(work, lines("nop", end)))


def test_named_regions_may_overlap(work):
    found = kernels(work, lines("# LLVM-MCA-BEGIN a", ATT[0], "# LLVM-MCA-BEGIN b", ATT[1],
                                "# LLVM-MCA-END a", ATT[2], "# LLVM-MCA-END b"))
    assert [(k["name"], column(k, "line")) for k in found] == [("a", [2, 4]), ("b", [4, 6])]


def test_lines_come_before_markers(work):
    (kernel,) = kernels(work, lines("# OSACA-END", ATT, "bad", "nop"), "--lines", "7,2:3,3-4")
    assert column(kernel, "line") == [2, 3, 4, 7]


def test_a_loop_leaves_out_its_exits_and_a_jump_back_is_no_loop(work):
    (kernel,) = kernels(work, lines("1: dec %eax", "jnz 2f", "3: pop %rbx", "ret", "2: dec %ecx",
                                    "jnz 1b", "ret", "inc %edx", "jmp 3b"))
    assert column(kernel, "line") == [1, 2, 5, 6]


def test_a_fragment_is_taken_whole_and_says_so(work):
    (kernel,) = kernels(work, lines(ATT[:3], "movq %fs:x@tpoff, %rcx", "jne .L3", "jne 1b"))
    assert (kernel["region"], column(kernel, "line")) == ("whole", [1, 2, 3, 4, 5, 6])
    assert "no loop" in kernel["warnings"][0]


@pytest.mark.parametrize("compiler, syntax", [("gcc", "att"), ("gcc", "intel"), ("clang", "att")])
def test_all_that_a_compiler_makes_gives_the_same_loops(work, compiler, syntax):
    source = work.path / "p.c"
    source.write_text(SOURCE)
    text = work.build(source, *FLAGS, "-S", f"-masm={syntax}", compiler=compiler, output="p.s")
    code = work.build(text, "-c", compiler=compiler, output="p.o")
    program = work.build(code, compiler=compiler, output="p")
    listings = [work.native("objdump", "-d", "-M", syntax, *flags, program).stdout
                for flags in ([], ["--no-show-raw-insn"], ["-S"])]

    def loops(file, *options):
        return [(k["function"], k["cycles"], [form.split()[0] for form in column(k, "form")])
                for k in kernels(work, file, *options)]

    expected = loops(code)
    assert expected[0][:2] == ("sum", 4) and {name for name, _, _ in expected[1:]} == {"grid"}
    for file in (text, program, *listings):
        assert loops(file) == expected
        assert loops(file, "--function", "gr*") == expected[1:]
    for file in (text, program):
        assert [k["region"] for k in kernels(work, file, "--function", "plain")] == ["whole"]
        assert "no function 'nope'" in refusal(work, file, "--function", "nope")


def test_fortran_is_found_by_its_own_name(work):
    source = work.path / "f.f90"
    source.write_text("subroutine twice(a, n)\nreal a(n)\na = 2 * a\nend\n")
    (kernel,) = kernels(work, work.build(source, *FLAGS, "-S", output="f.s"), "--function", "twice")
    assert kernel["region"] == "loop"


@pytest.mark.parametrize("address", ["{}(%rip)", "{}(,%rcx,8)"])
@pytest.mark.parametrize("stored, chained", [("a", True), ("b", False)])
def test_each_variable_has_an_address_of_its_own(work, address, stored, chained):
    text = lines(f"1: vmulsd {address.format('a')}, %xmm1, %xmm0",
                 f"vmovsd %xmm0, {address.format(stored)}", "dec %eax", "jnz 1b")
    for file in (text, assemble(work, text)):
        (kernel,) = kernels(work, file)
        assert any(chain["through_memory"] for chain in kernel["chains"]) == chained


def test_aarch64(work):
    text = lines("sum:", "ptrue p0.d", "fmla z0.d, p0/m, z1.d, z2.d", "bl g", ".L3:", A64, "ret")
    code = assemble(work, ".arch armv8-a+sve\n" + text, "aarch64-linux-gnu-as")
    listings = [work.native("aarch64-linux-gnu-objdump", "-d", *flags, code).stdout
                for flags in ([], ["--no-show-raw-insn"])]
    apple = lines("LBB0_1: ; =>This Loop", A64[0], "fadd.2d v0, v0, v1", A64[2], "b.ne LBB0_1")
    marked = loop(work, text, "-m", arch="V2").stdout
    for file in (text, text.upper(), code, *listings, apple, marked):
        (kernel,) = kernels(work, file, arch=None)
        assert column(kernel, "bytes") == A64_BYTES
    assert (kernel["region"], kernel["arch"]) == ("markers", "V2")
    assert any("V2" in warning for warning in kernel["warnings"])
    assert "is AArch64 code, but SKL" in refusal(work, text)


@pytest.mark.parametrize("text, options, message", [
    (lines(".L3:", "nop", "frob %rax", "jne .L3"), [], "k.s:3: cannot assemble 'frob %rax'"),
    (lines(".macro m", "frob", ".endm", "1: nop", "m", "jne 1b"), [], "k.s:5: cannot assemble"),
    (lines("nop", ".byte 6", "nop"), [], "k.s:2: these bytes are no instruction"),
    (lines("nop", "# OSACA-BEGIN", "nop"), [], "k.s:2: this start marker has no end"),
    (lines(MARKERS[0][1], "nop", MARKERS[0][0]), [], "k.s:1: this end marker has no start"),
    (lines("nop", "# OSACA-BEGIN", ".L3:", "# OSACA-END"), [], "k.s:2: the marked region is empty"),
    ("", [], "there are no instructions"),
    (LOOP, ["--lines", "1"], "the region is empty"),
    (LOOP, ["--lines", "9-12"], "has no line 9"),
    (LOOP, ["-b"], "is text"),
    (LOOP, ["-o", "k.s"], "it is the input"),
    (LOOP, ["--arch", "pentium"], "ZEN3"),
    ("4801d8\n480", [], "k.s:2: an odd number"),
    (b"\x7fELF\2\1\1", [], "damaged"),
    (b"\0\1\2", [], "neither text nor"),
    (lines("nop", '.include "k.s"'), [], "k.s:2: Sonde reads no other file"),
    (lines(".rept 2000000000", "nop", ".endr"), [], "a .rept or a macro"),
    (lines(".rept 100001", "nop", ".endr"), [], "more than 100,000 instructions"),
    (lines("nop", ".rept 3", "nop"), [], "k.s:2: this block has no"),
    pytest.param("\n" * 5000001, [], "more than 5,000,000 lines", id="too many lines"),
    ("nop\n", ["-m"], "no loop to mark"),
])
def test_bad_input(work, text, options, message):
    assert message in refusal(work, text, *options)


def test_a_macro_cannot_read_a_file(work):
    (work.path / "other.s").write_text("nop\n")
    text = lines(".macro m word", '.\\word "other.s"', ".endm", "nop", "m include")
    assert "k.s:5: cannot assemble" in refusal(work, text)


@pytest.mark.parametrize("options", [["--lines", "5-2"], ["--lines", "1,"], ["--syntax", "x"],
                                     ["--json", "-l"], ["--hex-lines", "-m"], ["second.s"]])
def test_bad_usage(work, options):
    assert "sonde loop --help" in refusal(work, LOOP, *options, status=2)


def test_only_text_needs_the_assembler(work):
    assert "cannot run the assembler" in refusal(work, LOOP, env={"PATH": str(work.path)})
    assert kernels(work, assemble(work, LOOP), env={"PATH": str(work.path)})[0]["cycles"] == 4


def test_a_bad_loop_does_not_stop_the_others(work):
    result = loop(work, lines("1: frob", "jne 1b", LOOP), "--json")
    first, second = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 1 and "k.s:1:" in first["error"] and second["cycles"] == 4


def test_hex_lines_answers_each_line(work):
    text = "\ufeff" + lines("".join(BYTES), "zz", "", "06", "48 0F AF C0", "").replace("\n", "\r\n")
    found = kernels(work, text, "--hex-lines", "--unrolled")
    assert [(k["line"], "error" in k) for k in found] == [
        (1, False), (2, True), (3, True), (4, True), (5, False)]
    assert (found[4]["cycles"], column(found[4], "text")) == (3, ["imul rax, rax"])


@pytest.mark.parametrize("text", [FUNCTION, lines(".L3:", INTEL).replace("\n", "\r\n")[:-2]])
def test_insert_marker_writes_a_copy(work, text):
    assert loop(work, text, "--insert-marker", "-o", "marked.s").returncode == 0
    assert (work.path / "k.s").read_bytes() == text.encode()
    marked = work.path / "marked.s"
    assert [line for line in marked.read_text().splitlines() if line[0] != "\t"] == \
        text.splitlines()
    (kernel,) = kernels(work, marked)
    assert (kernel["region"], column(kernel, "bytes")) == ("markers", BYTES)
    assert "markers already" in refusal(work, marked, "-m")


def test_the_formats_agree(work):
    (kernel,) = kernels(work, FUNCTION)
    text = loop(work, FUNCTION, "--tp-list", "--yaml-out", "k.yaml", "--export-graph", ".", "-f",
                "--lcd-timeout", "-1").stdout
    assert "4.00 cycles per iteration, limited by a loop-carried dependency" in text
    assert re.search(r"^ +5 \|.* 4\.00 \| +vaddsd", text, re.M)
    assert re.search(r"^ +5 \| +0\.50 .*vaddsd", text.split("Throughput")[1], re.M)

    document = yaml.safe_load((work.path / "k.yaml").read_text())
    assert document["Summary"]["PortPressure"] == kernel["ports"]
    assert [row["LatencyLCD"] for row in document["Kernel"]] == [4, 0, 0, 0]
    assert document["Kernel"][0]["Operands"] == ["(%rdi,%rax,8)", "%xmm0", "%xmm0"]

    table = json.loads(loop(work, FUNCTION, "-l").stdout)
    assert dict(zip(table[0][:-2], table[-1])) == kernel["ports"]
    assert [row[-2] for row in table[1:-1]] == ATT

    graph = (work.path / "osaca_dg.dot").read_text()
    assert re.search(r"n0 -> n0 \[label=\"\w+: 4.0\", style=dashed.*color=red", graph)
    if shutil.which("dot"):
        assert work.native("dot", input=graph).returncode == 0


def test_doubts_are_marked(work):
    text = lines("vaddpd %zmm0, %zmm1, %zmm2", "nop")
    (kernel,) = kernels(work, text, arch="hsw")
    assert kernel["unknown_ratio"] == 0.5 and column(kernel, "marks") == [["unknown", "absent"], []]
    report = loop(work, text, arch="HSW").stdout
    assert "X! vaddpd" in report and "At least" in report and "Sum |" not in report
    tie = loop(work, lines("1: dec %eax", "jnz 1b"), arch="HSW").stdout  # 1 cycle, 1 branch
    assert re.search("Equally limiting: .*taken branches", tie)
    assert "Sum |" in loop(work, text, "--ignore-unknown", arch="HSW").stdout
    assert "Warning: the model of ZEN5 is borrowed" in loop(work, text, arch="znver5").stdout


def test_users_text_stays_text(work):
    text = b'# LLVM-MCA-BEGIN "\\\x1b[2J\xff\nnop\n# LLVM-MCA-END\n'
    assert kernels(work, text)[0]["name"] == '"\\ [2J?'


def test_db_check_needs_no_file(work):
    result = work.sonde("loop", "--arch", "TX2", "--db-check")
    total, with_data, *_, absent, lacking, _, _ = map(int, re.findall(r"\b\d+\b", result.stdout))
    assert absent > 1000 and with_data + absent + lacking == total


def test_lists_give_their_warnings_aside(work):
    result = loop(work, LOOP, "-l", arch="ZEN5")
    assert json.loads(result.stdout) and "the model of ZEN5" in result.stderr
