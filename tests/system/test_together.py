"""All analyses in one run: with slices, wrappers, children, threads, little memory and merging."""
import pytest

PAGE, LINE = 4096, 64
INSTRUCTIONS = 2 + 3 * (2 + 4 * 100 + 2) + 7
# Of together/sweeps.S: (time, offset, size).
ACCESSES = ([(5 + 404 * sweep + 4 * i, PAGE * i, 8) for sweep in range(3) for i in range(100)]
            + [(1215, PAGE - 4, 8)] + [(1218, 2 * PAGE + i, 1) for i in range(10000)])


@pytest.fixture
def sweeps(work):
    return work.build("together/sweeps.S", "-nostdlib", "-static")


@pytest.fixture
def team(work):
    return work.build("together/team.c", "-O1", "-g", "-fopenmp")


def units(size, after, up_to):
    return [unit for time, offset, length in ACCESSES if after < time <= up_to
            for unit in range(offset // size, (offset + length - 1) // size + 1)]


def misses(lines, capacity):
    held, count = {}, 0
    for line in lines:
        count += not held.pop(line, False)
        held[line] = True
        if len(held) > capacity:
            del held[next(iter(held))]
    return count


def succeed(work, *arguments):
    result = work.sonde(*arguments)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("every, tau, skip, length", [
    (7, 100, 0, 0), (100, 7, 0, 0), (INSTRUCTIONS, INSTRUCTIONS, 0, 0), (10**6, 10**6, 0, 0),
    (50, 120, 33, 600), (50, 50, 1200, 600)])
def test_hand_counted_memory(work, sweeps, every, tau, skip, length):
    cut = ["--skip", skip, "--length", length] if length else []
    report = work.count(sweeps, options=["--all", "--every", every, "--tau", tau, *cut])
    end = min(INSTRUCTIONS, skip + length) if length else INSTRUCTIONS
    times = [t for t in range(every, end, every) if t > skip] + [end]
    assert [(row["t"], row["code_pages"], row["data_pages"])
            for row in report["working_set"]["samples"]] == [
        (t, 1, len(set(units(PAGE, max(skip, t - tau), t)))) for t in times]
    lines = units(LINE, skip, end)
    cold = len(set(lines))
    assert report["reuse"]["cold"] == cold
    assert [(row["bytes"], row["misses"]) for row in report["reuse"]["curve"]] == [
        (LINE << n, misses(lines, 1 << n)) for n in range((cold - 1).bit_length() + 1)]
    assert report["totals"]["unique_bytes"] == len(set(units(1, skip, end)))
    assert report["totals"]["instructions"] == INSTRUCTIONS


def test_a_wrapper_stands_for_a_shorter_program(work, sweeps):
    report = work.count("env", "X=1", sweeps, options=["--working-set"])
    assert report["working_set"]["process"] == 1
    assert report["working_set"]["samples"][-1]["t"] == INSTRUCTIONS


def test_children_of_vfork_are_not_missing(work, sweeps):
    report = work.count("sh", "-c", f"{sweeps}; {sweeps}", options=["--reuse"])
    assert len(report["processes"]) >= 3
    assert not [note for note in report["notes"] if "from only" in note]


@pytest.mark.parametrize("limit", ["1K", "100K", "1M"])
def test_hardly_any_memory(work, sweeps, limit):
    report = work.count(sweeps, options=["--all", "--line-bytes", 8, "--memory-limit", limit])
    assert report["totals"]["instructions"] == INSTRUCTIONS
    assert any(row["cut_short"] for row in report["analyses"])
    assert report["reuse"].get("line_bytes", 8) == 8
    assert "memory ran out" in succeed(work, "report", work.profile).stdout


def test_merging_with_a_run_that_had_no_memory(work, sweeps):
    for name, limit in ("starved", "1K"), ("whole", "1G"):
        succeed(work, "run", "--all", "--memory-limit", limit, "-o", name, "--", sweeps)
    succeed(work, "merge", "-o", work.profile, "starved", "whole")
    reuse = work.report()["reuse"]
    assert reuse["cut_short"] and reuse["cold"] == len(set(units(LINE, 0, INSTRUCTIONS)))


def test_objects_over_unlike_caches_are_noted(work, sweeps):
    for levels in "4K:4", "32K:8":
        succeed(work, "run", "--objects", "--cache-levels", levels, "-o", levels, "--", sweeps)
    succeed(work, "merge", "-o", work.profile, "4K:4", "32K:8")
    assert any("objects are summed over all" in note for note in work.report()["notes"])


def test_threads_with_sampling(work, team):
    report = work.count(team, options=["--all", "--sample"])
    (block,) = [row for row in report["objects"]["list"] if row["name"] == "two\nlines"]
    assert block["bytes_stored"] == 3 * 2 * 8 * 100000
    phases = report["phases"]
    assert phases["approximate"]
    assert len(phases["trace"]) == report["totals"]["instructions"] // 10000
    assert phases["intervals"] == [phases["trace"].count(n) for n in range(phases["count"])]


def test_a_name_cannot_break_a_line_of_the_summary(work, team):
    summary = succeed(work, "run", "--objects", "-o", work.profile, "--", team).stderr
    assert "two\\x0alines" in summary


def test_cache_stays_exact_with_sample(work):
    """A sample of the sets would see all of these misses or none."""
    program = work.build("together/column.S", "-nostdlib", "-static")
    report = work.count(program, options=["--cache-levels", "32K:8", "--objects", "--sample"])
    (level,) = report["cache"]["levels"]
    assert level["accesses"] == level["misses"] == 2000000
    assert sum(row["l1_misses"] for row in report["objects"]["list"]) == 2000000
    assert not report["cache"]["estimate"] and not report["objects"]["estimate"]


def test_the_closing_peak_of_a_region_has_its_stack(work):
    program = work.build("together/late_peak.c", "-O1", "-static")
    report = work.count(program, options=["--working-set", "--region-function", "kernel"])
    peak = [row for row in report["working_set"]["peaks"] if row["series"] == "data"][-1]
    assert (peak["t"], peak["sign"]) == (report["totals"]["instructions"], 1)
    assert [frame["function"] for frame in peak["stack"]][:2] == ["kernel", "main"]
