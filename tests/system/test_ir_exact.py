"""The IR level where counts are easily wrong: padded vector loops, children that fork's handlers
miss, signals in the middle of counting, and libraries that strain thread-local storage."""
import shutil
import sys

import pytest

from harness import PROGRAMS, cpu_has
from ir_runs import (SOURCES, check_stream, count, flops_by, instrument, launch, needs_llvm,
                     shared_program)
from test_ir_run import TRACED, both_ways, family

pytestmark = needs_llvm
bare_children = shared_program("bare_children.c")
needs_arm = pytest.mark.skipif(
    not (shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc")),
    reason="needs qemu-user and the AArch64 cross compiler")
TAILS = [PROGRAMS / "ir_count" / "tails.c", "-O2", "-fno-math-errno", "-w", "-lm"]
ARM = ["--target=aarch64-linux-gnu", "-static"]


def check_tails(work, *command, iterations, options=""):
    report = count(work, *command, iterations, options=options)
    flops = flops_by(report, "functions", "name")
    assert flops == {name: int(name[-1]) * (7 if name == "unrolled_2" else iterations)
                     for name in flops}
    assert len(flops) >= 7 and report["notes"] == []
    assert report.function("axpy_2")["vector_ops"] > 0


@pytest.mark.parametrize("needs, flags", [
    ("sse2", "-O3"), ("avx2", "-mavx2 -mllvm -force-vector-interleave=2"),
    ("avx512vl", "-march=x86-64-v4 -mllvm -force-vector-width=4 -fno-strict-aliasing")])
def test_padding_is_no_work(work, needs, flags):
    if not cpu_has(needs):
        pytest.skip(f"this CPU lacks {needs}")
    program = instrument(work, *TAILS, *flags.split())
    check_tails(work, program, iterations=1003)
    check_tails(work, program, iterations=1, options="--call-paths")
    check_stream(work)


@needs_arm
def test_padding_is_no_work_with_sve(work):
    program = instrument(work, *TAILS, *ARM, "-mcpu=neoverse-v1", "-mllvm",
                         "-prefer-predicate-over-epilogue=predicate-else-scalar-epilogue")
    for vector_bytes in 32, 64:
        check_tails(work, "qemu-aarch64", "-cpu", f"max,sve-default-vector-length={vector_bytes}",
                    program, iterations=1003)
    assert work.report().function("dot_2")["flops_scalable"] == 2 * 1003


def test_padding_that_cannot_be_told_is_noted(work):
    report = count(work, instrument(work, PROGRAMS / "ir_count" / "late_mask.ll", "-O0", "-w"))
    assert report["totals"]["flops"] == 2 * 4
    (note,) = report["notes"]
    assert note.startswith("2 vector operations are counted with all their lanes")


@both_ways
@pytest.mark.parametrize("way", ["_Fork", "clone", "SYS_clone", "SYS_fork", "assembly"])
def test_bare_children_are_counted_apart(work, bare_children, way, options):
    report = count(work, bare_children, way, options=options)
    assert [row[1:] for row in family(report)] == [("exited", 0, 100001), ("exited", 7, 200000)]
    assert report["runs"][0]["notes"] == []
    check_stream(work)


@pytest.mark.parametrize("way, words", [("unseen", "with _Fork or a bare system call"),
                                        ("sharing", "shares its parent's memory")])
def test_children_that_share_counters_are_noted(work, bare_children, way, words):
    assert launch(work, bare_children, way).returncode == 0
    assert any(words in note for note in work.report()["notes"])


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_a_signal_after_each_instruction(work, level):
    installer = work.build(SOURCES / "installer.c", "-c", "-mno-red-zone", output="installer.o")
    program = instrument(work, "stepped.c", level, installer)
    result = launch(work, program)
    assert work.report().function("sweep")["returns"] * 5 == int(result.stdout) > 50
    result = launch(work, program, options="--objects")
    report = work.report()
    stores = {row["name"]: row["stores"] for row in report["objects"]["list"]}
    assert stores["cells"] == report.function("sweep")["returns"] * 5 == int(result.stdout) > 50
    assert report["runs"][0]["notes"] == []
    check_stream(work)

    launch(work, program, "through a plain handler", options="--objects")
    assert any("in the middle of a record" in note for note in work.report()["notes"])


@needs_arm
def test_handlers_are_noted_where_counters_take_several_instructions(work):
    program = instrument(work, "interrupted.c", *ARM)
    assert launch(work, "qemu-aarch64", program).returncode == 0
    report = work.report()
    assert any("a signal handler ran" in note for note in report["notes"])
    assert {"signal", "sigaction"} <= {row["name"] for row in report["uninstrumented"]}


def test_many_libraries_with_much_thread_local_data(work):
    library = instrument(work, "roomy.c", "-shared", "-fPIC")
    copies = [shutil.copy(library, work.path / f"{number}.so") for number in range(60)]
    script = "import ctypes, sys\nfor path in sys.argv[1:]: ctypes.CDLL(path).library_work()"
    report = count(work, sys.executable, "-c", script, *copies, options=TRACED)
    assert report["totals"]["flops"] == 60 * 2 * 10
    assert any("code pages and distances are a model" in note for note in report["notes"])
    check_stream(work)
