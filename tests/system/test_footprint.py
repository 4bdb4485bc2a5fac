"""--footprint: against a twin on lackey's traces, and on programs whose bytes are known."""
import collections
import itertools

import pytest

from harness import WORKLOADS
from lackey_trace import NAMES, traced


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("more", [[], ["--no-tuning"]])
def test_equals_a_twin_on_lackeys_trace(work, name, more):
    trace = traced(name)
    counts, by_function = collections.Counter(), collections.defaultdict(set)
    for _, instruction, access in trace.accesses():
        touched = range(access.address, access.address + access.size)
        counts.update(touched)
        by_function[instruction.function.split(".")[0]].update(touched)
    report = work.count(trace.program, options=["--footprint", *more])
    found = report["footprint"]
    assert report["totals"]["unique_bytes"] == found["unique_bytes"] == len(counts)
    # A function of the C library has several names, and objdump has none for the PLT's entries.
    assert sorted(row["unique_bytes"] for row in report["functions"]
                  if row["unique_bytes"] and "plt" not in row["name"]) == sorted(
                      len(touched) for symbol, touched in by_function.items() if symbol)
    assert report.function("main")["unique_bytes"] == len(by_function["main"])

    covered = list(itertools.accumulate(sorted(counts.values(), reverse=True)))
    assert found["bytes_accessed"] == covered[-1]
    for row in found["coverage"]:
        wanted = row["percent"] * covered[-1]
        assert row["bytes"] == 1 + sum(100 * part < wanted for part in covered)
    assert found["curve"][-1]["bytes"] == len(counts)
    for point in found["curve"]:
        assert point["bytes_accessed"] == covered[point["bytes"] - 1]


@pytest.mark.parametrize("name, kernel, array_bytes", [
    ("triad", "triad", 3 * 2000000 * 8), ("matmul", "matmul", 3 * 250 * 250 * 8)])
def test_a_kernel_touches_its_arrays_and_a_little_stack(work, name, kernel, array_bytes):
    program = work.build(WORKLOADS / f"{name}.c", "-O2", "-fno-ipa-cp")
    report = work.count(program, 2, options=["--footprint"])
    assert report.function(kernel)["unique_bytes"] - array_bytes in range(8, 64, 8)
    totals = report["totals"]
    assert report["footprint"]["bytes_accessed"] == totals["bytes_loaded"] + totals["bytes_stored"]


def test_processes_add_up_and_threads_are_united(work):
    program = work.build("working_set/pages.c", "-O1", "-pthread")
    forked = work.count(program, "fork", options=["--footprint"])
    assert forked.function("touch")["unique_bytes"] == (3000 + 8) + (700 + 8)
    assert work.report("--process", 1).function("touch")["unique_bytes"] == 700 + 8
    assert forked["totals"]["unique_bytes"] == sum(
        work.report("--process", process)["totals"]["unique_bytes"] for process in (0, 1))

    threaded = work.count(program, "threads", options=["--footprint"])
    assert threaded.function("touch")["unique_bytes"] == (500 + 8) + (1000 + 8)
    assert "unique_bytes" not in work.report("--thread", 1)["totals"]


def test_text_and_csv(work):
    found = work.count(traced("arrays").program, options=["--footprint"])["footprint"]
    text = work.sonde("report", "--exact", work.profile).stdout
    assert f"{found['unique_bytes']:,}" in text and "Footprint by function" in text
    table = work.sonde("report", "--format", "csv", "--by", "footprint", work.profile).stdout
    assert [tuple(map(int, line.split(",")[:2])) for line in table.splitlines()[1:]] == [
        (row["percent"], row["bytes"]) for row in found["coverage"]]
