"""The event stream of instrumented programs, against derived values and against the engine."""
import shutil

import pytest

from ir_runs import SOURCES, check_stream, count, flops_by, instrument, needs_llvm, shared_program

pytestmark = needs_llvm
memory = shared_program("memory.c")
lives = shared_program("lives.c")
N = 4096  # as in memory.c
ACCESSES = 3 * (N + N // 8)  # walk's loads, and its stores


def line_of(source, words):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)


def flops_by_path(report):
    rows = {row["id"]: row for row in report["call_paths"]["paths"]}

    def path(row):
        return (path(rows[row["parent"]]) + " " if row["parent"] is not None else "") + row[
            "function"]
    return {path(row): (row["calls"], row["inclusive_flops"]) for row in rows.values()}


def test_all_analyses(work, memory):
    report = count(work, memory, options="--all")
    check_stream(work)
    assert len(report["analyses"]) == 8
    walk = report.function("walk")
    assert (walk["calls"], walk["loads"], walk["stores"], walk["unique_bytes"]) == (
        1, ACCESSES, ACCESSES, 2 * 8 * N)
    (line,) = [row for row in report["lines"] if row["flops"]]
    assert (line["line"], line["flops"]) == (line_of("memory.c", "/* inlined */"), 3 * N)
    assert "twice" in str(line["inlined"])

    objects = {(row["kind"], row["name"]): row for row in report["objects"]["list"]}
    assert objects["global", "table"]["stores"] == 3 * N
    (heap,) = [row for row in report["objects"]["list"] if row["kind"] == "heap" and row["loads"]]
    assert (heap["allocator"], heap["line"], heap["loads"], heap["bytes_allocated"]) == (
        "aligned_alloc", line_of("memory.c", "/* heap */"), 3 * N, 8 * N)
    assert (objects["tag", "large"]["stores"], objects["tag", "large"]["bytes_stored"]) == (
        2, 300100)
    (clear,) = [row for row in report["call_paths"]["paths"] if row["function"] == "clear"]
    assert (clear["calls"], clear["stores"], clear["bytes_stored"]) == (2, 2, 300100)
    assert report["cache"]["operations"] == report["totals"]["loads"] + report["totals"]["stores"]
    for name in ("html", "callgrind", "text", "byfl-text"):
        assert work.sonde("report", "--format", name, work.profile).returncode == 0


def test_the_analyses_agree_with_the_engine(work, memory):
    """The machine's `ret` loads one more line, last of all."""
    options = ["--reuse", "--footprint", "--cache", "--include-function", "walk"]
    ours = count(work, memory, options=" ".join(options))
    plain = work.build(SOURCES / "memory.c", "-O1", "-fno-pie", "-no-pie")
    theirs = work.count(plain, options=options)
    assert ours["totals"]["unique_bytes"] == theirs["totals"]["unique_bytes"] - 8 == 2 * 8 * N
    assert ours["reuse"]["cold"] == theirs["reuse"]["cold"] - 1 == 2 * N // 8
    for own, other in zip(ours["reuse"]["curve"], theirs["reuse"]["curve"]):
        assert own["misses"] == other["misses"] - 1
    assert ours["cache"]["levels"][0]["misses"] == theirs["cache"]["levels"][0]["misses"] - 1


def test_call_paths_survive_exceptions_longjmp_and_callbacks(work):
    report = count(work, instrument(work, "paths.cpp"), options="--call-paths")
    assert flops_by_path(report) == {
        "main": (1, 54621), "main add(long)": (2, 54000), "main middle": (2, 21),
        "main middle thrower": (1, 1), "main middle thrower add(long)": (1, 1),
        "main middle jumper": (1, 20), "main middle jumper add(long)": (1, 20),
        "main sorter": (1, 600), "main sorter compare": (2, 600),
        "main sorter compare add(long)": (2, 600)}
    assert work.query("SELECT sum(count) FROM edges JOIN blocks s ON source = s.id "
                      "JOIN blocks t ON target = t.id JOIN functions f ON t.function = f.id "
                      "WHERE s.function != t.function AND f.name = 'add(long)'") == [(6,)]


def test_signals_spoil_no_record(work):
    program = instrument(work, "interrupted.c")
    result = work.native(program, env={"SONDE_OUTPUT": work.profile,
                                       "SONDE_OPTIONS": "--objects --footprint"})
    assert result.returncode == 0
    stores = {row["name"]: row["stores"] for row in work.report()["objects"]["list"]}
    assert (stores["cells"], stores["marks"]) == (int(result.stdout), 170)
    assert not any("unknown" in name or "no object" in name for name in stores)
    check_stream(work)


def test_slices(work, lives):
    report = count(work, lives, "adds", 10000, options="--call-paths --skip 1234 --length 5000")
    assert [(row["start"], row["end"]) for row in report["analyses"]] == [(1234, 6234)]
    assert report["totals"]["flops"] == 10000

    options = "--call-paths --slice-region outer --slice-entry 2"
    report = count(work, lives, "regions", options=options)
    assert sum(row["flops"] for row in report["call_paths"]["paths"]) == 120
    report = count(work, lives, "regions", options=options + " --stop-after-slice")
    assert report["totals"]["flops"] == 1 + 110 + 120


def test_a_program_is_stopped_after_its_slice(work, lives):
    report = count(work, lives, "threads", 10**12,
                   options="--working-set --length 1000 --stop-after-slice")
    assert any("stopped after its slice" in note for note in report["notes"])


KERNEL_FLOPS = {"axpy": 2006, "gathered": 2006, "sum": 1003}


def check_kernels(work, *command):
    report = count(work, *command, options="--objects --call-paths --footprint")
    assert flops_by(report, "functions", "name") == KERNEL_FLOPS
    assert flops_by(report, "regions", "name") == {"axpy": 2006}
    assert sum(row["flops"] for row in report["call_paths"]["paths"]) == 5015
    objects = {row["name"]: row for row in report["objects"]["list"]}
    assert (objects["a"]["bytes_stored"], objects["b"]["bytes_loaded"]) == (2 * 8024, 2 * 8024)
    assert report.function("thinned")["unique_bytes"] == 1003 * 4 + 335 * 8
    assert objects["c"]["bytes_stored"] == 335 * 8
    assert report.function("gathered")["unique_bytes"] == 1003 * (8 + 8 + 4)
    check_stream(work)
    assert flops_by(count(work, *command), "functions", "name") == KERNEL_FLOPS
    return report


def test_kernels_on_this_machine(work):
    check_kernels(work, instrument(work, "kernels.c", "-O2", "-march=native"))


@pytest.mark.skipif(not shutil.which("qemu-aarch64") or not shutil.which("aarch64-linux-gnu-gcc"),
                    reason="needs qemu-user and a cross compiler")
@pytest.mark.parametrize("flags, vector_bytes", [
    (["-march=armv8-a"], [16]), (["-march=armv8-a+sve", "-static"], [16, 64, 256])],
    ids=["neon", "sve"])
def test_kernels_on_aarch64(work, flags, vector_bytes):
    program = instrument(work, "kernels.c", "-O2", "--target=aarch64-linux-gnu", *flags)
    for size in vector_bytes:
        report = check_kernels(work, "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu",
                               f"max,sve-default-vector-length={size}", program)
        assert any(row["scalable"] for row in report["vectors"]) == ("sve" in flags[0])
