"""--call-paths on real programs."""
import collections
import csv
import io
import json

import pytest

from harness import WORKLOADS
from lackey_trace import NAMES, traced

COUNTS = ("calls", "instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")
OPTION = ["--call-paths"]


def paths_of(report):
    """The rows by their paths, which are names between slashes. A re-entry has brackets."""
    spelt = {None: ""}
    for row in report["call_paths"]["paths"]:
        name = f"({row['function']})" if row["reentry"] else row["function"]
        spelt[row["id"]] = f"{spelt[row['parent']]}/{name}"
    return {spelt[row["id"]]: row for row in report["call_paths"]["paths"]}


def flops_by_path(report, *names):
    """The flops of work(), by those of the names that are on its paths."""
    flops = collections.Counter()
    for path, row in paths_of(report).items():
        if row["function"] == "work":
            flops[" ".join(name for name in path.split("/") if name in names)] += row["flops"]
    return flops


def assert_agrees_with_functions(report):
    def by_function(rows, name):
        sums = collections.defaultdict(collections.Counter)
        for row in rows:
            if row["instructions"]:
                sums[row[name], row["module"]].update({key: row[key] for key in COUNTS})
        return sums

    expected = by_function(report["functions"], "name")
    assert by_function(report["call_paths"]["paths"], "function") == expected
    assert by_function(report["call_paths"]["functions"], "function") == expected


@pytest.fixture
def by_hand(work):
    return work.build("call_paths/by_hand.S", "-nostdlib", "-static")


def test_counts_derived_by_hand(work, by_hand):
    report = work.count(by_hand, options=OPTION)
    assert {path: (row["calls"], row["instructions"], row["inclusive_instructions"])
            for path, row in paths_of(report).items()} == {
        "/_start": (0, 8, 45),
        "/_start/even": (1, 3, 17),
        "/_start/even/odd": (2, 9, 14),
        "/_start/even/odd/(even)": (1, 3, 3),
        "/_start/even/odd/leaf": (1, 2, 2),
        "/_start/head": (1, 1, 8),
        "/_start/head/tail": (1, 5, 7),
        "/_start/head/tail/leaf": (1, 2, 2),
        "/_start/leaf": (1, 2, 2),
        "/_start/escape": (1, 5, 10),
        "/_start/escape/deep": (1, 1, 3),
        "/_start/escape/deep/deeper": (1, 2, 2),
        "/_start/escape/leaf": (1, 2, 2),
    }
    head = paths_of(report)["/_start/head"]
    assert [head[f"inclusive_{key}"] for key in COUNTS] == [3, 8, 2, 2, 101, 16, 108]
    inclusive = {row["function"]: row["inclusive_instructions"]
                 for row in report["call_paths"]["functions"]}
    assert (inclusive["even"], inclusive["odd"], inclusive["leaf"]) == (17, 14, 8)
    assert_agrees_with_functions(report)


def test_text_and_csv(work, by_hand):
    work.count(by_hand, options=OPTION)
    text = work.sonde("report", "--by", "call-paths", "--function", "odd", work.profile).stdout
    tree = text.split("Call paths, callees included\n")[1].split("\n\n")[0].splitlines()
    start = tree[0].index("path")
    assert [(line.split()[0], line[start:]) for line in tree[1:]] == [
        ("45", "_start"), ("17", "  even"), ("14", "    odd"), ("3", "      even (again)"),
        ("2", "      leaf")]
    table = work.sonde("report", "--format", "csv", "--by", "call_paths", work.profile).stdout
    rows = {row["path"]: row for row in csv.DictReader(io.StringIO(table))}
    assert rows["_start;head;tail"]["stores"] == "101"


def test_ranks_merge(work, by_hand):
    single = paths_of(work.count(by_hand, options=OPTION))
    first = work.profile.rename(work.path / "first.sonde")
    work.count(by_hand, options=OPTION)
    assert work.sonde("merge", "-o", "both.sonde", first, work.profile).returncode == 0
    both = paths_of(work.report(profile="both.sonde"))
    assert {path: row["inclusive_instructions"] for path, row in both.items()} == {
        path: 2 * row["inclusive_instructions"] for path, row in single.items()}


def test_past_the_limit(work, by_hand):
    report = work.count(by_hand, options=["--max-paths", "3"])
    assert paths_of(report)["/(past the limit)/leaf"]["calls"] == 4
    assert "inclusive counts are lower bounds" in json.dumps(report)
    assert_agrees_with_functions(report)
    refused = work.run(by_hand, options=["--max-paths", "0"])
    assert refused.returncode != 0 and "--max-paths" in refused.stderr


@pytest.mark.parametrize("flags", ["-O2", "-O0 -fcf-protection -Wl,-z,ibtplt"])
def test_ways_in_and_out(work, flags):
    program = work.build("call_paths/ways.cpp", *flags.split(), "-Wl,-z,lazy")
    report = work.count(program, "fork", options=OPTION)
    assert flops_by_path(
        report, "main", "with_longjmp", "jumper", "with_exception", "guarded", "thrower", "raise",
        "with_signals", "handler", "with_contexts", "coroutine", "pause_in", "with_callback",
        "compare", "in_thread", "in_child", "(unknown callers)") == {
        "main with_longjmp": 1,
        "main with_exception guarded": 2,
        "main with_exception": 3,
        "main with_signals raise handler": 4 * 4,
        "main with_signals": 4 * 5,
        "(unknown callers) coroutine pause_in": 6 * 6,
        "main with_contexts": 8 * 7,
        "in_thread": 2 * 8,
        "main with_callback compare": 9,
        "(unknown callers) main in_child": 10,
    }
    (bound,) = [path for path in paths_of(report) if path.endswith("/qsort")]
    assert bound.endswith("/with_callback/qsort@plt/qsort")
    assert_agrees_with_functions(report)


def test_code_that_is_left_out_stays_on_the_path(work):
    program = work.build("call_paths/ways.cpp", "-O1")
    report = work.count(program, options=[*OPTION, "--include-function", "work,compare"])
    assert flops_by_path(report, "with_callback", "compare")["with_callback compare"] == 9
    assert_agrees_with_functions(report)


def test_parts_of_functions_and_regions(work):
    program = work.build("call_paths/parts.c", "-O1", "-fopenmp")
    report = work.count(program, options=OPTION)
    assert (report.function("parallel")["calls"], report.function("split")["calls"]) == (1, 4)
    assert_agrees_with_functions(report)
    report = work.count(program, options=[*OPTION, "--region", "inner"])
    assert flops_by_path(report, "main", "first", "second", "marked") == {
        "main first marked": 2, "main second marked": 4}
    assert_agrees_with_functions(report)


def test_a_slice_has_unknown_callers(work):
    program = work.build(WORKLOADS / "tree.c", "-O2")
    report = work.count(program, 1, options=[*OPTION, "--skip", "1M", "--length", "100k"])
    (root,) = [row for row in report["call_paths"]["paths"] if row["parent"] is None]
    assert (root["function"], root["inclusive_instructions"]) == ("(unknown callers)", 100000)


@pytest.mark.parametrize("name", NAMES)
def test_inclusive_counts_equal_a_twin_on_lackeys_trace(work, name):
    trace = traced(name)
    frames, inclusive = [set()], collections.Counter()
    for instruction in trace.instructions:
        frames[-1].add(instruction.function.split(".")[0])
        inclusive.update(set().union(*frames))
        if "call" in instruction.text.split()[:2]:
            frames.append(set())
        elif "ret" in instruction.text.split()[:2]:
            frames.pop()
    report = work.count(trace.program, options=OPTION)
    found = {row["function"]: row["inclusive_instructions"]
             for row in report["call_paths"]["functions"]}
    # objdump may choose another alias of a function, and lumps the stubs together.
    names = {int(row["address"], 16): row["name"] for row in report["functions"]}
    symbols = map(str.split, work.native("nm", "--defined-only", trace.program).stdout.splitlines())
    shared = {symbol: names[int(address, 16)] for address, _, symbol in symbols
              if symbol in inclusive and int(address, 16) in names}
    assert len(shared) >= len(inclusive) - 2
    assert {symbol: found[name] for symbol, name in shared.items()} == {
        symbol: inclusive[symbol] for symbol in shared}
