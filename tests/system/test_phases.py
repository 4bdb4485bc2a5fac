"""--phases and --format bbv, on traces and on live programs."""
import collections
import csv
import itertools
import re

import pytest

from harness import ROOT
from lackey_trace import traced

SAMPLES = ROOT / "tests" / "samples" / "phases"
COUNTS = ("instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")


def succeed(work, *arguments):
    result = work.sonde(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def analyze(work, trace, *options):
    summary = succeed(work, "analyze", "--phases", "-o", work.profile, *options, trace).stderr
    return work.report()["phases"], summary


def analyze_pointers(work, pointers, *options):
    trace = work.path / "pointers.txt"
    trace.write_text("".join(f"{pointer:x}\n" for pointer in pointers))
    return analyze(work, trace, *options)


def bbv(work):
    """The vectors, as dictionaries, and each phase's simulation point and weight."""
    succeed(work, "report", "--format", "bbv", "-o", "points", work.profile)
    lines = (work.path / "points.bb").read_text().splitlines()
    assert all(re.fullmatch(r"T(:[1-9]\d*:[1-9]\d* )+", line) for line in lines)
    vectors = [{int(block): int(count) for block, count in re.findall(r":(\d+):(\d+)", line)}
               for line in lines]
    points, weights = ([line.split() for line in (work.path / name).read_text().splitlines()]
                       for name in ("points.simpts", "points.weights"))
    assert [phase for _, phase in points] == [phase for _, phase in weights]
    return vectors, {int(phase): (int(point), float(weight))
                     for (point, phase), (weight, _) in zip(points, weights)}


def test_the_reference_labels(work):
    expected = {words[0]: [int(word) for word in words[1:]]
                for words in map(str.split, (SAMPLES / "ips.phases.txt").read_text().splitlines())}
    phases, _ = analyze(work, SAMPLES / "ips.txt.gz")
    assert phases["trace"] == expected["trace"]
    assert phases["intervals"] == expected["phase_count"]
    assert phases["entered"] == expected["phase_unique"]
    assert ([phases["count"]], phases["left_over"]) == (expected["nphases"], 5000)
    assert "loads" not in phases["list"][0]

    vectors, points = bbv(work)
    assert [sum(vector.values()) for vector in vectors] == [10000] * 28
    assert [weight for _, weight in points.values()] == [7 / 16, 7 / 16, 2 / 16]
    for phase, (point, _) in points.items():
        assert (phases["trace"][point], phases["list"][phase]["representative"]) == (phase, point)

    def table(view):
        text = succeed(work, "report", "--format", "csv", "--by", view, work.profile).stdout
        return list(csv.DictReader(text.splitlines()))
    assert [int(row["phase"]) for row in table("phases_trace")] == expected["trace"]
    assert [(int(row["phase"]), int(row["intervals"])) for row in table("phases_sequence")] == [
        (phase, len(list(run))) for phase, run in itertools.groupby(expected["trace"])]
    assert [row["intervals"] for row in table("phases")] == ["7", "7", "2", "12"]


def test_coarsened_vectors_say_so(work):
    analyze(work, SAMPLES / "ips.txt.gz")
    fine, _ = bbv(work)
    phases, _ = analyze(work, SAMPLES / "ips.txt.gz", "--max-vectors", "8")
    coarse, points = bbv(work)
    assert phases["intervals_per_vector"] == 4
    assert coarse == [sum(map(collections.Counter, fine[i:i + 4]), collections.Counter())
                      for i in range(0, 28, 4)]
    # Intervals 3, 7, ... 27 have the labels -1 0 -1 0 -1 2 1.
    assert points == {0: (1, 0.5), 1: (6, 0.25), 2: (5, 0.25)}
    assert "each covers 40,000 instructions" in succeed(work, "report", "--format", "bbv",
                                                        work.profile).stderr


def test_saturation_is_warned_of(work):
    pointers = [0x400000 + 8 * i for i in range(5000)] * 4
    phases, summary = analyze_pointers(work, pointers)
    assert phases["saturated_intervals"] == 2 and "saturated" in summary
    assert "saturated" in succeed(work, "report", work.profile).stdout
    phases, summary = analyze_pointers(work, pointers, "--signature-bits", "14")
    assert phases["saturated_intervals"] == 0 and "saturated" not in summary


def test_a_run_shorter_than_an_interval(work):
    phases, _ = analyze_pointers(work, [0x1000, 0x1004] * 20)
    assert [phases[key] for key in ("trace", "intervals", "entered", "left_over")] == [
        [], [], [], 40]
    assert "shorter than one interval" in succeed(work, "report", work.profile).stdout
    assert bbv(work) == ([], {})


@pytest.mark.parametrize("option, value", [("--interval", "0"), ("--threshold", "0"),
                                           ("--signature-bits", "100")])
def test_bad_settings_are_refused(work, option, value):
    result = work.sonde("analyze", option, value, "-o", work.profile, SAMPLES / "ips.txt.gz")
    assert result.returncode == 2 and option in result.stderr
    assert not work.profile.exists()


def test_live_kernels_a_b_a_c_b(work):
    program = work.build("phases/abacb.c", "-O1", "-g")
    # The loader reads a large environment for long enough to found a phase.
    report = work.count(program, options=["--phases", "--working-set", "--reuse", "--cache"],
                        env={})
    phases = report["phases"]
    assert [phase for phase, _ in itertools.groupby(phases["trace"]) if phase >= 0] == [
        0, 1, 0, 2, 1]
    assert phases["entered"] == [2, 2, 1]
    a, b, c, none = phases["list"]
    assert [row["function"] for row in (a, b, c)] == ["kernel_a", "kernel_b", "kernel_c"]
    assert {(row["phase"], row["function"], row["inlined_in"])
            for row in phases["functions"] if row["share"] > 0.05} == {
        (0, "kernel_a", None), (1, "kernel_b", None), (1, "scramble", "kernel_b"),
        (2, "kernel_c", "main")}
    assert (sum(row["instructions"] for row in (a, b, c, none)) + phases["left_over"] ==
            report["totals"]["instructions"])
    # A does two flops a round on 4 KiB; B wanders over 1 MiB, of which 32 KiB are a 32nd.
    assert a["flops"] == pytest.approx(2 * 2 * 400000, rel=0.02)
    assert a["data_pages"] < 20 and 256 <= b["data_pages"] < 280
    assert a["miss_ratio_32k"] < 0.01 and a["first_level_miss_ratio"] < 0.01
    assert b["miss_ratio_32k"] == pytest.approx(31 / 32 / 2, abs=0.01)
    assert b["first_level_miss_ratio"] > 0.3


@pytest.mark.parametrize("name", ["arrays", "sorting"])
def test_live_figures_equal_lackeys(work, name):
    trace, length = traced(name), 997
    phases = work.count(trace.program, options=["--interval", length, "--stable-min", 2])["phases"]
    assert len(phases["trace"]) == len(trace.instructions) // length and phases["count"] > 0
    expected = collections.defaultdict(collections.Counter)
    for time, instruction in enumerate(trace.instructions[:len(phases["trace"]) * length]):
        counts = expected[phases["trace"][time // length]]
        counts["instructions"] += 1
        for access in instruction.accesses:
            counts["stores" if access.is_store else "loads"] += 1
            counts["bytes_stored" if access.is_store else "bytes_loaded"] += access.size
    for row in phases["list"]:
        assert all(row[key] == expected[row["phase"]][key] for key in COUNTS if key != "flops")


@pytest.mark.parametrize("unit", ["instructions", "accesses"])
def test_a_saved_trace_gives_the_live_result(work, unit):
    program = work.build("phases/abacb.c", "-O1", "-g")
    options = ["--interval", "3001", "--interval-unit", unit, "--stable-min", "2"]
    live = work.count(program, options=[*options, "--save-trace", "saved.trace",
                                        "--length", "4M"])["phases"]
    live_vectors = bbv(work)
    saved, _ = analyze(work, "saved.trace", *options)
    assert saved["trace"] == live["trace"] and live["count"] >= 2
    assert bbv(work) == live_vectors
    for key in (*COUNTS, "representative"):
        assert [row[key] for row in saved["list"]] == [row[key] for row in live["list"]]
    if unit == "accesses":
        assert all(row["loads"] + row["stores"] == 3001 * row["intervals"] for row in live["list"])
