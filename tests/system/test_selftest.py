"""`sonde selftest` passes here, skips what a CPU lacks, and fails when something is wrong."""
import os
import shutil

import pytest

from hand_counts import KERNELS, PROGRAMS
from harness import SONDE, cpu_has

CASES = {**PROGRAMS, **KERNELS}
RUNNABLE = {name for name, case in CASES.items() if all(map(cpu_has, case.needs))}


def outcomes(result, word):
    """Of a verbose run: the names of the cases with this outcome, and their reasons."""
    lines = [line[9:].partition(": ") for line in result.stdout.splitlines()
             if line.startswith(word + " ")]
    return {name: reason for name, _, reason in lines}


@pytest.fixture
def copy(work):
    """An installation that a test may damage."""
    folder = work.path / "copy"
    shutil.copytree(SONDE.parent / "selftest", folder / "selftest")
    for name in ("sonde", "sonde-engine"):
        shutil.copy(SONDE.parent / name, folder)
    return folder


def patch(path, old, new):
    content = path.read_bytes()
    assert content.count(bytes.fromhex(old)) == 1
    path.write_bytes(content.replace(bytes.fromhex(old), bytes.fromhex(new)))


def failures(work, copy):
    result = work.native(copy / "sonde", "selftest", "--verbose")
    failed = outcomes(result, "FAILED")
    assert result.returncode == 1
    assert f"{len(RUNNABLE) - len(failed)} passed, {len(failed)} failed" in result.stdout
    return failed


def test_every_case_passes_without_tools_and_leaves_nothing(work):
    scratch = work.path / "100%p done"
    scratch.mkdir()
    result = work.sonde("selftest", "-v", env={"PATH": "", "TMPDIR": scratch.name})
    assert (result.returncode, result.stderr) == (0, "")
    assert outcomes(result, "ok").keys() == RUNNABLE
    assert outcomes(result, "skipped").keys() == CASES.keys() - RUNNABLE
    assert list(work.path.rglob("*")) == [scratch]


def test_groups(work):
    lines = work.sonde("selftest").stdout.splitlines()
    assert {"ok       calls", "ok       rep (36 cases)"} <= set(lines)
    assert lines[-1] == f"{len(RUNNABLE)} passed, 0 failed, {len(CASES) - len(RUNNABLE)} skipped"


@pytest.mark.parametrize("cpuinfo, run, name, reason", [
    ("flags\t\t: sse2 avx512 xsaveopt avx512dq\n", sum(not case.needs for case in CASES.values()),
     "avx512-masks/changing-in-a-loop", "this CPU lacks avx512f, avx512bw, avx512vl"),
    ("Features\t: fp asimd sve\n", 0, "calls", "this is not an x86-64 CPU"),
], ids=["old", "Arm"])
def test_other_cpus(work, cpuinfo, run, name, reason):
    """qemu looks for a file under its -L folder first."""
    (work.path / "proc").mkdir()
    (work.path / "proc" / "cpuinfo").write_text(cpuinfo)
    result = work.native("qemu-x86_64", "-L", work.path, SONDE, "selftest", "-v")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(f"\n{run} passed, 0 failed, {len(CASES) - run} skipped\n")
    assert outcomes(result, "skipped")[name] == reason


def test_wrong_count_fails_its_case_alone(work, copy):
    patch(copy / "selftest" / "kernels", "0f58c1 f20f51d2", "0f57c1 f20f51d2")  # addps to xorps
    ((name, reason),) = failures(work, copy).items()
    assert name == "plain/sse"
    assert reason.startswith("flops of ") and reason.endswith("counted 100, but by hand it is 500")
    quiet = work.native(copy / "sonde", "selftest", "-q")
    assert (quiet.returncode, quiet.stdout) == (1, f"FAILED   {name}: {reason}\n")


def test_crash_fails_its_case_alone(work, copy):
    patch(copy / "selftest" / "kernels", "c8100000 c9", "0f0b0000 c9")  # enter to ud2
    assert failures(work, copy).keys() == {"plain/enter"}


def test_right_counts_with_other_results_fail(work, copy):
    """The kernel now keeps its process id, which differs from run to run."""
    patch(copy / "selftest" / "kernels", "b827000000 0f05 31c0", "b827000000 0f05 31db")
    assert failures(work, copy) == {
        "plain/syscall": "its results differ from those of a native run"}


def test_broken_engine_fails_every_case(work, copy):
    shutil.copy("/bin/true", copy / "sonde-engine")
    assert failures(work, copy).keys() == RUNNABLE


def test_missing_program(work, copy):
    (copy / "selftest" / "calls").unlink()
    assert failures(work, copy) == {
        "calls": f"this installation lacks {work.path}/lib/sonde/selftest/calls"}


def test_nowhere_to_run(work):
    result = work.sonde("selftest", env={**os.environ, "TMPDIR": "absent"})
    assert (result.returncode, result.stdout, result.stderr) == (
        1, "", "sonde: cannot make a folder in absent: No such file or directory\n")


@pytest.mark.parametrize("word", ["rep", "--absent"])
def test_bad_usage(work, word):
    result = work.sonde("selftest", word)
    assert result.returncode == 2 and f"'{word}'" in result.stderr
