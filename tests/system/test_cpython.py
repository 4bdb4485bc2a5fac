"""CPython's own tests give the same result, case by case, as they do natively."""
import pytest

from harness import PROGRAMS

QUICK = ["mmap", "ctypes"]
SLOW = ["signal", "threading", "subprocess", "os", "faulthandler"]


def results(work, run, module):
    log = work.path / "results.txt"
    finished = run("/usr/bin/python3", PROGRAMS / "real" / "cpython_cases.py", f"test_{module}",
                   log, timeout=1800)
    assert finished.returncode == 0, finished.stderr
    return dict(line.rsplit(" ", 1) for line in log.read_text().splitlines()), finished.stderr


@pytest.mark.parametrize(
    "module", QUICK + [pytest.param(module, marks=pytest.mark.long) for module in SLOW])
def test_same_results(work, module):
    native, _ = results(work, work.native, module)
    assert list(native.values()).count("passed") >= 30
    profiled, failures = results(work, work.run, module)
    assert profiled == native, failures
