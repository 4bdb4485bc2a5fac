"""`sonde loop` on AArch64: decoding against binutils, and predictions worked out by hand."""
import json
import os
import random
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("aarch64-linux-gnu-as"),
                                reason="needs binutils for AArch64")
CORES = ["N1", "V2", "TX2", "A64FX", "A72", "TSV110", "M1"]
LIBRARIES = ["/usr/aarch64-linux-gnu/lib/libc.so.6", "/usr/aarch64-linux-gnu/lib/libm.so.6"]
SOURCE = """
#define LOOPS(T, N) \\
void axpy_##N(T *restrict a, T *b, T c, long n) { while (n--) a[n] += c * b[n]; } \\
T dot_##N(T *a, T *b, long n) { T s = 0; while (n--) s += *a++ * *b++; return s; } \\
void pick_##N(T *restrict a, T *b, int *k, long n) { while (n--) *a++ = b[*k++]; } \\
void clip_##N(T *restrict a, T *b, long n) { for (; n--; a++) if (*b++ > 3) *a /= 5; } \\
void pair_##N(T *restrict a, T *b, long n) { while (n--) a[n] = b[2 * n] - b[2 * n + 1]; }
LOOPS(double, d) LOOPS(float, f) LOOPS(long, l) LOOPS(int, i) LOOPS(unsigned char, c)
"""


def tool(work, name, *arguments, **settings):
    return subprocess.run([f"aarch64-linux-gnu-{name}", *arguments], cwd=work.path, check=True,
                          stdout=subprocess.PIPE, text=True, **settings).stdout


def kernels(work, arch, text, *options):
    result = work.sonde("loop", "--arch", arch, "--json", *options, "-", input=text,
                        env={**os.environ, "XDG_DATA_HOME": str(work.path)})
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def disassemble(work, *arguments):
    """The words of a file, each with objdump's mnemonic."""
    return re.findall(r"^ *\w+:\t(\w{8}) \t(\w\S*)", tool(work, "objdump", "-d", *arguments), re.M)


def rows_of(work, arch, words):
    codes = [bytes.fromhex(word)[::-1].hex() for word in words]
    lines = "".join("".join(codes[i:i + 50]) + "\n" for i in range(0, len(codes), 50))
    rows = [row for kernel in kernels(work, arch, lines, "--hex-lines")
            for row in kernel["instructions"]]
    assert len(rows) == len(words)
    return rows


def check_text(work, words, rows):
    """Sonde's text for each word means the same to binutils as the word does."""
    pairs = [(word, row["text"]) for word, row in zip(words, rows)
             if not re.search(r"[ ,]0x\w+$", row["text"])]  # targets depend on the place
    tool(work, "as", "-W", "-march=armv9-a+memtag", "-o", "again.o",
         input="".join(f"{text}\n" for _, text in pairs))
    assert [word for word, _ in disassemble(work, "-z", "again.o")] == [word for word, _ in pairs]


@pytest.fixture
def library_words(work):
    if not all(map(os.path.exists, LIBRARIES)):
        pytest.skip("needs libc6-arm64-cross")
    found = disassemble(work, *LIBRARIES)
    rare = {mnemonic: word for word, mnemonic in found}
    return random.Random(1).sample([word for word, _ in found], 4000) + list(rare.values())


def test_the_c_library_is_known_and_reads_back(work, library_words):
    for arch in CORES:
        rows = rows_of(work, arch, library_words if arch == "V2" else library_words[:2000])
        assert sum(row["unknown"] for row in rows) < len(rows) / 100, arch
        check_text(work, library_words, rows)


@pytest.mark.parametrize("arch, features, sample", [
    ("A72", "armv8-a", "v0.2d"), ("A64FX", "armv8.2-a+sve", "z0.d"), ("V2", "armv9-a", "z0.d")])
def test_vectorized_code_is_known_and_reads_back(work, arch, features, sample):
    if not shutil.which("clang"):
        pytest.skip("needs clang")
    subprocess.run(["clang", "--target=aarch64-linux-gnu", f"-march={features}", "-Ofast", "-c",
                    "-xc", "-", "-o", work.path / "k.o"], input=SOURCE, text=True, check=True)
    words = [word for word, _ in disassemble(work, "k.o")]
    rows = rows_of(work, arch, words)
    assert any(sample in row["text"] for row in rows)
    assert [row["text"] for row in rows if row["unknown"]] == []
    check_text(work, words, rows)


def loop(work, arch, body):
    lines = ["1:", *body.split("; "), "subs x9, x9, #1", "b.ne 1b"]
    return kernels(work, arch, "\n".join(lines) + "\n")[0]


@pytest.mark.parametrize("text, cores", [
    ("ldar x0, [x1]", CORES),
    ("stlxr w0, x1, [x2]", CORES),
    ("fadd z0.d, z1.d, z2.d", ["V2", "A64FX"]),
    ("histcnt z0.s, p0/z, z1.s, z2.s", ["V2"]),
    ("sdot v0.4s, v1.16b, v2.16b", ["N1", "V2", "TSV110", "M1"]),
    ("ldadd x0, x1, [x2]", ["N1", "V2", "TX2", "A64FX", "TSV110", "M1"]),
])
def test_what_a_core_lacks_is_pointed_out(work, text, cores):
    assert [arch for arch in CORES
            if "absent" not in loop(work, arch, text)["instructions"][0]["marks"]] == cores


@pytest.mark.parametrize("arch, body, cycles", [
    ("N1", "fmla v0.2d, v1.2d, v2.2d", 2),  # the addend enters late
    ("N1", "fmla v0.2d, v0.2d, v2.2d", 4),  # but a factor cannot
    ("TX2", "fmla v0.2d, v1.2d, v2.2d", 6),
    ("A64FX", "fadd d0, d0, d1", 9),
    ("M1", "fadd d0, d0, d1", 3),
    ("V2", "ldr x0, [x0]", 4),
    ("V2", "ldr q0, [x0], #16", 1),  # the base does not wait for the load
    ("V2", "add x0, x0, x1, lsl #2", 1),
    ("V2", "add x0, x0, x1, lsr #9", 2),
    ("TX2", "sdiv x0, x0, x1", 39),
    ("TX2", "ldp q0, q1, [x0]; ldp q2, q3, [x1]; stp q4, q5, [x2]", 3),  # six accesses, two pipes
    # Forwarding in 6 cycles and a sum in 2, when the next load reads what was stored.
    ("V2", "ldr d0, [x0], #8; fadd d0, d0, d1; str d0, [x0]", 8),
    ("V2", "ldr d0, [x0, x1, lsl #3]; fadd d0, d0, d1; add x1, x1, #2; "
           "str d0, [x0, x1, lsl #3]", 8),
    # 11 and 9, over the two iterations that it takes to reach the stored vector.
    ("A64FX", "ld1d z0.d, p0/z, [x0]; fadd z0.d, z0.d, z1.d; st1d z0.d, p0, [x0, #2, mul vl]; "
              "addvl x0, x0, #1", 10),
])
def test_cycles(work, arch, body, cycles):
    assert loop(work, arch, body)["cycles"] == pytest.approx(cycles, abs=0.01)
