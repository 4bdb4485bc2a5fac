"""Users' models, the overlay, microbenchmarks and `sonde loop --measure`."""
import ctypes
import json
import os
import shutil
from pathlib import Path

import pytest

MODELS = Path(__file__).parent / "loop_measure"
X86, A64 = MODELS / "x86.yml", MODELS / "a64.yml"
HEAD = "isa: x86\nports: ['0']\ninstruction_forms:\n"
needs_a64 = pytest.mark.skipif(not shutil.which("aarch64-linux-gnu-as"), reason="no assembler")


def loop(work, text, *options):
    environment = {**os.environ, "XDG_DATA_HOME": str(work.path / "data"), "HOME": str(work.path)}
    return work.sonde("loop", *options, "-", input=text + "\n", env=environment)


def predict(work, text, *options):
    result = loop(work, text, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def busy(report):
    return {port: cycles for port, cycles in report["ports"].items() if cycles}


def overlay(work, name="model-toy"):
    path = work.path / "data" / "sonde" / "overlays" / f"{name}.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.split() for line in lines if not line.startswith("#")]


@pytest.mark.parametrize("code, ports, critical_path", [
    ("addq $1, %rax", {"0": .5, "1": .5}, 1),
    ("imul %ebx, %eax", {"0": .5, "1": .5}, 1),
    ("imul %rbx, %rax", {"1": 1}, 9),
    ("movslq %eax, %rbx; movzbl %cl, %edx; shl %rsi; setz %dil", {"0": 2, "1": 2}, 2),
    ("cmpltpd %xmm1, %xmm2", {"0": .5, "1": .5}, 1),
    ("1: jnz 1b", {"10": 1}, 0),
    ("vdivpd %ymm1, %ymm2, %ymm3", {"0": 1, "0DV": 8}, 13),
    ("vdivpd %zmm1, %zmm2, %zmm3{%k1}", {"0DV": 16}, 20),
    ("vdivpd (%rax,%rbx), %ymm2, %ymm3", {"0": 1, "0DV": 8, "2": 3}, 20),
    ("vdivpd (%rax), %xmm2, %xmm3", {"0": 1, "0DV": 8, "2": .5, "3": .5, "2D": .5, "3D": .5}, 18),
    ("vmovapd %ymm1, (%rax)", {"4": 2}, 0),
    ("mov (%rax), %rbx", {"3": 1}, 6),
    ("neg %rax", {"0": 1, "1": 1, "0DV": 3}, 1),
    ("popcnt %rax, %rbx", {"form1": 2.5}, 0),
])
def test_x86_model(work, code, ports, critical_path):
    report = predict(work, code, "--model", X86)
    assert (busy(report), report["critical_path"]) == (ports, critical_path)
    assert report["unknown_ratio"] == 0


def test_address_that_the_model_lacks(work):
    assert predict(work, "mov 8(%rax), %rbx", "--model", X86)["unknown_ratio"] == 1


@needs_a64
@pytest.mark.parametrize("code, ports, carried", [
    ("fadd v0.2d, v0.2d, v1.2d", {"0": .5, "1": .5}, 6),
    ("fadd v0.4s, v0.4s, v1.4s", {}, 0),
    ("fadd z0.s, p0/m, z0.s, z1.s", {"0": 1}, 9),
    ("ldr q0, [x1, x2, lsl 4]", {"2": 1}, 0),
    ("ldr q0, [x1, -16]", {"2": 1}, 0),
    ("ldr q0, [x1], 16", {"2": 1, "3": 1}, 2),
    ("1: add x0, x0, x1, lsl 3\ncmp x0, x2\nb.ne 1b", {"1": 1, "3": 2}, 3),
])
def test_a64_model(work, code, ports, carried):
    report = predict(work, code, "--model", A64)
    assert (busy(report), report["loop_carried"]) == (ports, carried)


@pytest.mark.parametrize("text, message", [
    ("", ":1: the file is empty"),
    ("isa: riscv", ":1: an OSACA model needs `isa`"),
    ("isa: x86\nports: ['0', '0']", ":2: the port '0' is listed twice"),
    ("isa: x86\nisa: x86", ":2: the key 'isa' is given twice"),
    ("isa: x86\n\tports: []", ":2: bad YAML"),
    (HEAD + "- {name: a, port_pressure: [[1, '07']]}", ":4: the port '7' is not among"),
    (HEAD + "- {name: a, port_pressure: [1, '0']}", ":4: an item of port_pressure must be"),
    (HEAD + "- name: a\n  latency: -1", ":5: latency must be a number"),
    (HEAD + "- name: a\n  latency: 0,5", ":5: latency must be a number"),
    (HEAD + "- {name: a, operands: [{class: reg}]}", ":4: an operand's class is"),
    (HEAD + "- latency: 1", ":4: a form needs a `name`"),
    ("a: &a [*a]", ":1: the alias *a is inside its own anchor"),
    pytest.param("[" * 100000, ":1: nested more than 32 deep", id="deep"),
    pytest.param("a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n"
                                              for n in range(40)), "more than 8000000", id="wide"),
])
def test_bad_model(work, text, message):
    (work.path / "bad.yml").write_text(text)
    result = loop(work, "nop", "--model", "bad.yml")
    assert (result.returncode, result.stdout) == (1, "")
    assert "bad.yml" in result.stderr and message in result.stderr


def test_import_and_overlay(work):
    results = ("Using frequency 2.50GHz.\nvaddpd-ymm_ymm_mem-TP: 2.04 (clock cycles)\n"
               "vaddpd-m_y_y-LT: 3.9 (clock cycles) [TP]\nandn-r_r_r-TP: 0.34\nandn-r_r_r: 1.5")
    result = loop(work, results, "--model", X86, "-i")
    assert result.stdout.startswith("3 values added")
    assert ":5: rejected the latency of andn" in result.stderr
    assert overlay(work) == [["vaddpd-ymm_ymm_mem", "4", "2"],
                             ["andn-gpr_gpr_gpr", "-", "0.333333"]]
    assert loop(work, results, "--model", X86, "-i").stdout.startswith("0 values added")
    code = "vaddpd (%rax), %ymm0, %ymm0"
    report = predict(work, code, "--model", X86)
    assert (report["cycles"], report["critical_path"], report["ports"]["form1"]) == (4, 7 + 4, 2)
    assert "model-toy.txt is applied to 1 instruction" in json.dumps(report)
    assert predict(work, code, "--model", X86, "--no-overlay")["unknown_ratio"] == 1


@pytest.mark.parametrize("arch, name", [("SKX", "imul-r64_r64"), ("N1", "fmul-vd_vd_vd")])
def test_conflict_writes_nothing(work, arch, name):
    results = f"new-i\nLatency: 2.01 cycle\nThroughput: 0.5 cycle\n\n{name}\nLatency: 30 cycle\n" \
              "Throughput: 0.72 cycle"
    result = loop(work, results, "--arch", arch, "--import", "asmbench")
    assert result.returncode == 1 and ":6: the latency of" in result.stderr
    assert not (work.path / "data").exists()
    loop(work, results, "--arch", arch, "--import", "asmbench", "--overwrite")
    assert overlay(work, arch.lower())[1] == [name, "30", "-"]
    code = "00dc616e" if arch == "N1" else "480fafc3"
    assert predict(work, code, "--arch", arch, "--hex-lines")["loop_carried"] == 30


def test_latency_of_a_load_is_counted_once(work):
    loop(work, "mov-r64_mem: 9", "--arch", "SKX", "-i", "--overwrite")
    assert predict(work, "mov 4096(%rax), %rax", "--arch", "SKX")["loop_carried"] == 9


@pytest.mark.parametrize("tool, text, message", [
    ("ibench", "a-r: 1\na-r: 2", ":2: the latency of a-gpr is measured as 2"),
    ("ibench", "a-r 1", ":1: expected ibench's"),
    ("ibench", "a-r: 0,5", ":1: expected cycles"),
    ("ibench", "a-q: 1", ":1: 'q' in a-q is no operand code"),
    ("ibench", "", "has no results"),
    ("asmbench", "a-r\nLatency: 1 cycle", "ends before the throughput"),
    ("asmbench", "a-r\nThroughput: 1 cycle", ":2: expected asmbench's 'Latency"),
])
def test_bad_results(work, tool, text, message):
    result = loop(work, text, "--model", X86, "--import", tool)
    assert result.returncode == 1 and message in result.stderr
    assert overlay(work) == []


def test_benchmarks_are_written_kept_and_runnable(work):
    code = "addq $1, %rax; andn %rax, %rbx, %rcx; mulpd 8(%rax), %xmm0; lfence; 1: jg 1b"
    code += "; lea 8(%rax,%rbx), %rcx"
    (work.path / "b").mkdir()
    (work.path / "b" / "andn-r64_r64_r64-TP.S").write_text("mine")
    assert loop(work, code, "--model", X86, "--lines", "1", "--write-benchmarks", "b").stdout
    files = {path.name: path.read_text() for path in (work.path / "b").iterdir()}
    assert sorted(files) == ["andn-r64_r64_r64-LT.S", "andn-r64_r64_r64-TP.S",
                             "lea-r64_memboi-LT.S", "lea-r64_memboi-TP.S", "lfence-TP.S",
                             "mulpd-xmm_mem-LT.S", "mulpd-xmm_mem-TP.S"]
    assert files["andn-r64_r64_r64-TP.S"] == "mine"
    chain = files["andn-r64_r64_r64-LT.S"]
    assert chain.count("andn rbx, r12, rbp") == chain.count("andn rbp, r12, rbx") == 16
    library = ctypes.CDLL(work.build(work.path / "b" / "mulpd-xmm_mem-TP.S", "-shared"))
    library.latency(10)
    assert ctypes.c_int.in_dll(library, "ninst").value == 32


@needs_a64
def test_a64_benchmarks_assemble(work):
    code = "fmul v0.4s, v1.4s, v2.4s\nfmul z3.d, p1/m, z3.d, z4.d\nldr x0, [sp, 8]"
    loop(work, code, "--model", A64, "--write-benchmarks", "b")
    paths = list((work.path / "b").iterdir())
    assert len(paths) == 5
    for path in paths:
        assert work.native("aarch64-linux-gnu-as", path).returncode == 0
    chain = (work.path / "b" / "fmul-vs_vs_vs-LT.S").read_text()
    assert chain.count("v16.4s, v17.4s, v0.4s") == chain.count("v17.4s, v16.4s, v0.4s") == 16


@pytest.mark.parametrize("code, reason", [
    ("syscall", "is a system call"),
    ("hlt", "is a privileged"),
    ("jmp *%rax", "is an indirect branch"),
    ("call f", "leaves the kernel"),
    ("mov %fs:40, %rax", "thread-local"),
    ("xor %ecx, %ecx; div %rcx", "crashed: a division"),
    ("shl $20, %rax; mov %rbx, (%rax)", "do not stay in a scratch buffer"),
    ("; ".join(f"mov {4096 * n}(%rax), %ebx" for n in range(8)), "do not stay in the L1"),
])
def test_measure_refuses(work, code, reason):
    report = predict(work, code, "--measure", "--lines", "1")
    assert "measured_cycles" not in report and reason in json.dumps(report)


@pytest.mark.parametrize("model, code, reason", [
    (X86, "90", "but this machine is"), (A64, "1f2003d5", "another instruction set")])
def test_measure_needs_the_host(work, model, code, reason):
    assert reason in json.dumps(predict(work, code, "--model", model, "--hex-lines", "--measure"))


@pytest.mark.long
@pytest.mark.parametrize("code, low, high", [
    ("imul %rax, %rax", 2.5, 3.5),
    ("mov (%rax), %rax", 3.3, 6),
    ("movupd (%rsi,%rax), %xmm1; addpd %xmm1, %xmm0; movapd %xmm0, (%rdi,%rax); add $16, %rax",
     1.6, 4.8),
])
def test_known_latencies(work, code, low, high):
    code = f"1: {code}; cmp %rcx, %rdx; jne 1b"
    assert any(low < predict(work, code, "--measure").get("measured_cycles", 0) < high
               for _ in range(5))


@pytest.mark.long
def test_benchmarks_fill_the_overlay(work):
    host = predict(work, "nop")["arch"]
    (work.path / "host.yml").write_text(f"arch_code: {host}\n{HEAD}  []")
    for _ in range(5):
        loop(work, "imul %rbx, %rax", "--model", "host.yml", "--run-benchmarks")
    assert overlay(work, f"model-{host.lower()}")[0][:2] == ["imul-r64_r64", "3"]
