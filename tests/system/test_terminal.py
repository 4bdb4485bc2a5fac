"""No command prints colour, and only a terminal gets anything but lines of text."""
import contextlib
import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT, SONDE, TIMEOUT, WORKLOADS
from test_manual import COMMANDS

SAMPLES = ROOT / "tests" / "samples"
PROFILE = SAMPLES / "arrays-format-2.sonde"
# Each command with a job, and whether it says anything on standard error when all is well.
JOBS = {
    # Long enough for a line of progress.
    "run": (["--reuse", "-o", "x.sonde", "sleep", "1.6"], True),
    "analyze": (["--all", "-o", "x.sonde", SAMPLES / "drmemtrace" / "tiny.trace.gz"], True),
    "report": ([PROFILE], False),
    "merge": (["-o", "x.sonde", PROFILE], True),
    "diff": ([PROFILE, PROFILE], False),
    "loop": (["--arch", "SKX", "--verbose", "loop.s"], False),
    # None, since it warns if the machine is busy.
    "calibrate": (["--threads", "1", "-o", "machine.yml"], None),
    "selftest": ([], False),
    "cc": (["-c", WORKLOADS / "triad.c"], False),
    "c++": (["-c", "-xc++", "/dev/null"], False),
    "fc": (["-c", "empty.f90"], False),
}
ERASE_PROGRESS = b"\x1b[K"


@pytest.fixture(params=COMMANDS)
def job(request, work):
    name = request.param
    if name in ("cc", "c++", "fc") and not (SONDE.parent / "sonde-ir").exists():
        pytest.skip("this build is without LLVM")
    if name == "fc" and not shutil.which("flang-new-19"):
        pytest.skip("needs flang")
    (work.path / "loop.s").write_text("1: addpd %xmm1, %xmm0\ndec %ecx\njnz 1b\n")
    (work.path / "empty.f90").write_text("end\n")
    return name


def on_terminal(work, *arguments, **variables):
    """The status, and all that the terminal was sent."""
    ours, theirs = os.openpty()
    with subprocess.Popen([SONDE, *arguments], cwd=work.path, stdin=subprocess.DEVNULL,
                          stdout=theirs, stderr=theirs,
                          env={**os.environ, "TERM": "xterm-256color", **variables}) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(ours, 1 << 16):
                shown += more
        os.close(ours)
        return process.wait(TIMEOUT), shown


def test_no_colour_on_a_terminal(work, job):
    status, shown = on_terminal(work, job, *JOBS[job][0], NO_COLOR="1")
    assert status == 0, shown
    assert b"\x1b" not in shown.replace(ERASE_PROGRESS, b"")
    if job == "run":
        assert ERASE_PROGRESS in shown


def test_only_lines_of_text_elsewhere(work, job):
    arguments, has_summary = JOBS[job]
    result = work.sonde(job, *arguments, errors=None, env={**os.environ, "TERM": "xterm-256color"})
    assert result.returncode == 0, result.stderr
    assert not re.search(rb"[\x00-\x08\x0b-\x1f]", result.stdout + result.stderr)
    assert has_summary in (None, bool(result.stderr))


@pytest.mark.parametrize("job", ["cc"], indirect=True)
def test_the_compiler_heeds_no_color(work, job):
    (work.path / "bad.c").write_text("int main(void) { return absent; }\n")
    status, shown = on_terminal(work, job, "-c", "bad.c", NO_COLOR="1")
    assert (status, b"absent" in shown, b"\x1b" in shown) == (1, True, False)
