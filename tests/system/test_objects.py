"""--objects on real programs."""
import collections
import csv
import io
import json

import pytest

from harness import PROGRAMS, ROOT
from lackey_trace import NAMES, traced

TRAFFIC = ("loads", "stores", "bytes_loaded", "bytes_stored")
OPTION = ["--objects"]


def named(report, name):
    (row,) = [row for row in report["objects"]["list"] if row["name"] == name]
    return row


def sites(report, source, mark):
    """The objects that are allocated on the line which is marked @mark."""
    lines = (PROGRAMS / "objects" / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if f"@{mark}" in line]
    return [row for row in report["objects"]["list"]
            if (row["file"] or "").endswith(source) and row["line"] == number]


def figures(row, *keys):
    return tuple(row[key] for key in keys)


def assert_adds_up(report):
    for view in ("list", "kinds", "lines"):
        for key in TRAFFIC:
            assert sum(row[key] for row in report["objects"][view]) == report["totals"][key]


@pytest.mark.parametrize("flags", ["-O1 -fno-inline", "-O0 -static"])
def test_every_kind_in_c(work, flags):
    program = work.build("objects/kinds.c", "-g", "-fno-builtin", *flags.split())
    assert work.native(program).returncode == 0
    whole = work.count(program, options=OPTION)
    assert "1 of the data tags had no effect" in json.dumps(whole)
    report = work.report("--function", "use", "--by", "objects")

    keys = ("allocator", "loads", "stores", "allocations", "resizes", "bytes_allocated",
            "peak_live_bytes", "live_bytes")
    for mark, expected in {
        "one": ("malloc", 10, 30, 10, 0, 240, 24, 0),
        "other": ("calloc", 10, 50, 10, 0, 400, 400, 400),
        "growing": ("malloc", 6, 42, 1, 6, 80000000, 80000000, 0),
        "aligned": ("posix_memalign", 1, 11, 1, 0, 1000, 1000, 1000),
        "copy": ("malloc", 1, 13, 1, 1, 104, 104, 104),
        "huge": ("mmap", 1, 17, 1, 0, 5 << 30, 5 << 30, 4 << 30),
        "moving": ("mmap", 1, 19, 1, 1, 1 << 20, 1 << 20, 1 << 20),
        "pool": ("malloc", 1, 80, 1, 0, 8000, 8000, 8000),
    }.items():
        assert [figures(row, *keys) for row in sites(report, "kinds.c", mark)] == [expected], mark
    for name, expected in {
        "table": ("global", 1, 100, 800, 800),
        "hidden": ("global", 1, 50, 400, 400),
        "part": ("tag", 0, 20, 160, 160),
        'whole "block"': ("tag", 1, 8, 64, 0),
        "variable": ("tag", 1, 2, 400, 400),
        "local": ("tag", 1, 6, 48, 0),
    }.items():
        assert figures(named(report, name), "kind", "loads", "stores", "peak_live_bytes",
                       "live_bytes") == expected
    assert figures(named(whole, "left"), *TRAFFIC) == (1, 1, 1, 1)
    assert figures(named(whole, "right"), *TRAFFIC) == (0, 1, 0, 1)
    assert named(report, "(stack)")["stores"] >= 4000
    assert "none" not in [row["kind"] for row in report["objects"]["kinds"]]

    (one,) = sites(whole, "kinds.c", "one")
    assert one["first_allocation"] < one["first_access"] < one["last_access"] < one["last_release"]
    assert sites(whole, "kinds.c", "other")[0]["last_release"] is None


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_new_and_containers(work, level):
    report = work.count(work.build("objects/containers.cpp", "-g", level), options=OPTION)
    keys = ("allocator", "function", "allocations", "bytes_allocated", "peak_live_bytes")
    # A vector doubles from 1 element, and holds both arrays while it does. A node has 32 bytes of
    # links.
    for mark, expected in {
        "single": ("new", "main", 1, 64, 64),
        "array": ("new[]", "main", 1, 1000, 1000),
        "first": ("new", "main", 11, 8 * 2047, 8 * (1024 + 512)),
        "second": ("new", "main", 5, 8 * 31, 8 * (16 + 8)),
        "tree": ("new", "main", 30, 30 * 48, 30 * 48),
    }.items():
        (row,) = sites(report, "containers.cpp", mark)
        assert figures(row, *keys, "live_bytes") == (*expected, 0), mark
    assert figures(sites(report, "containers.cpp", "array")[0], *TRAFFIC) == (0, 250, 0, 1000)
    assert figures(named(report, "physics::constants"), "stores", "peak_live_bytes") == (1, 32)


def test_fortran(work):
    built = work.native("gfortran", "-g", "-O1", ROOT / "include" / "sonde" / "region.f90",
                        PROGRAMS / "objects" / "arrays.f90", "-o", "arrays")
    assert built.returncode == 0, built.stderr
    assert work.native("./arrays").returncode == 0
    report = work.count("./arrays", options=OPTION)
    (grid,) = sites(report, "arrays.f90", "grid")
    keys = ("loads", "stores", "peak_live_bytes")
    assert figures(grid, *keys) == (0, 60, 16000)
    assert figures(named(report, "column"), *keys) == (0, 30, 800)
    assert figures(named(report, "work"), *keys) == (0, 30, 400)
    assert figures(named(report, "state::weights"), *keys) == (30, 30, 240)


def test_misses_formats_and_merging(work):
    program = work.build("objects/stream.c", "-O1")
    options = [*OPTION, "--cache-levels", "32K:8,4M:16"]
    report = work.count(program, options=options)
    assert figures(named(report, "large"), "l1_misses", "l2_misses") == (32768, 16384)
    assert figures(named(report, "small"), "l1_misses", "l2_misses") == (1, 1)
    assert "l3_misses" not in named(report, "large")

    text = work.sonde("report", work.profile).stdout
    assert "2.10 MB" in next(line for line in text.splitlines() if line.endswith("large"))
    first = work.profile.rename(work.path / "first.sonde")
    work.count(program, options=options)
    assert work.sonde("merge", "-o", "both.sonde", first, work.profile).returncode == 0
    table = work.sonde("report", "--format", "csv", "--by", "objects", "both.sonde").stdout
    (large,) = [row for row in csv.DictReader(io.StringIO(table)) if row["name"] == "large"]
    assert figures(large, "loads", "l2_misses", "peak_live_bytes") == ("524288", "32768", "1048576")


def test_sections_stand_in_for_symbols(work):
    report = work.count(work.build("objects/stream.c", "-O1", "-s"), options=OPTION)
    top = report["objects"]["list"][0]
    assert figures(top, "kind", "name") == ("section", ".bss") and top["loads"] >= 262144


@pytest.mark.parametrize("name", NAMES)
def test_globals_equal_a_twin_on_lackeys_trace(work, name):
    trace = traced(name)
    variables = {}
    for fields in map(str.split, work.native("nm", "-S", trace.program).stdout.splitlines()):
        if len(fields) == 4 and fields[2] in "bBdDrRvV":
            start = int(fields[0], 16)
            variables.update(dict.fromkeys(range(start, start + int(fields[1], 16)), start))
    expected, times = collections.defaultdict(lambda: [0, 0, 0, 0]), collections.defaultdict(list)
    for time, _, access in trace.accesses():
        if start := variables.get(access.address):
            expected[start][access.is_store] += 1
            expected[start][2 + access.is_store] += access.size
            times[start].append(time)
    report = work.count(trace.program, options=OPTION)
    assert expected
    assert {int(row["address"], 16): figures(row, *TRAFFIC, "first_access", "last_access")
            for row in report["objects"]["list"] if row["kind"] == "global"} == {
        start: (*expected[start], times[start][0], times[start][-1]) for start in expected}
    assert_adds_up(report)


def test_only_a_fork_is_blamed_for_unknown_blocks(work):
    program = work.build("objects/forks.c", "-O1")
    assert "forked child" not in json.dumps(work.count("env", program, options=OPTION))
    assert "forked child" in json.dumps(work.count(program, "fork", options=OPTION))
