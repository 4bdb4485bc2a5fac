"""--cache on real programs: against a naive twin, against cachegrind, and by hand."""
import csv
import re
from collections import Counter, defaultdict

import pytest

from harness import PROGRAMS, WORKLOADS
from lackey_trace import NAMES, traced

LINE = 64
MIB = 1 << 20
SMALL = ["--cache-levels", "8K:2,24K:6,96K:12"]
SMALL_SETS_AND_WAYS = [(64, 2), (64, 6), (128, 12)]


def lines_of(access):
    return range(access.address // LINE, (access.address + access.size - 1) // LINE + 1)


def touch(sets, line, is_store, counts):
    """Each set maps its lines, the most recent last, to whether they are dirty."""
    for level, (held, (_, ways)) in enumerate(zip(sets, SMALL_SETS_AND_WAYS), 1):
        is_hit = line in held
        held[line] = held.pop(line, False)
        if is_hit:
            break
        counts[f"l{level}_misses"] += 1
        if len(held) > ways:
            del held[next(iter(held))]
    for level, held in enumerate(sets if is_store else [], 1):
        if held.get(line):
            break
        if line in held:
            held[line] = True
        counts[f"l{level}_write_backs"] += 1


def twin(trace):
    """Counts by instruction address."""
    levels = [[{} for _ in range(sets)] for sets, _ in SMALL_SETS_AND_WAYS]
    found = defaultdict(Counter)
    for _, instruction, access in trace.accesses():
        counts, lines = found[instruction.address], lines_of(access)
        counts.update(operations=1, accesses=len(lines),
                      misaligned=int(len(lines) > -(-access.size // LINE)))
        for line in lines:
            touch([sets[line % len(sets)] for sets in levels], line, access.is_store, counts)
    return found


def assert_equals_twin(report, trace):
    keys = ["operations", "accesses", "misaligned"]
    keys += [f"l{level}_{key}" for level in (1, 2, 3) for key in ("misses", "write_backs")]
    expected = twin(trace)
    assert {int(row["address"], 16): [row[key] for key in keys]
            for row in report["cache"]["instructions"]} == {
        address: [counts[key] for key in keys] for address, counts in expected.items()}
    total = sum(expected.values(), Counter())
    assert [level["misses"] for level in report["cache"]["levels"]] == [
        total["l1_misses"], total["l2_misses"], total["l3_misses"]]
    assert total["l1_misses"] > total["l3_misses"] > 0


@pytest.mark.parametrize("tuning", [[], ["--no-tuning"]])
@pytest.mark.parametrize("name", NAMES)
def test_run_equals_twin_on_lackeys_trace(work, name, tuning):
    trace = traced(name)
    assert_equals_twin(work.count(trace.program, options=SMALL + tuning, views="cache"), trace)


def analyze(work, *options, output=None):
    trace = traced("arrays")
    result = work.sonde("analyze", *options, "-o", output or work.profile, "--binary",
                        trace.program, trace.log)
    assert result.returncode == 0, result.stderr
    return trace


def test_imported_trace_equals_twin(work):
    trace = analyze(work, *SMALL)
    assert_equals_twin(work.report("--by", "cache"), trace)


def test_sweep_agrees_with_the_model_of_one_level(work):
    trace = analyze(work, "--cache-levels", "6K:3", "--cache-sweep")
    cache = work.report("--by", "cache")["cache"]
    (row,) = [row for row in cache["sweep"] if (row["sets"], row["ways"]) == (32, 3)]
    assert row["bytes"] == 6144 and len(cache["sweep"]) == 16 * 32
    assert row["private_misses"] == row["shared_misses"] == cache["levels"][0]["misses"]
    lines = [line for _, _, access in trace.accesses() for line in lines_of(access)]
    assert cache["sweep_totals"] == {"accesses": len(lines), "private_cold": len(set(lines)),
                                     "shared_cold": len(set(lines))}
    assert "32 ways" in work.sonde("report", work.profile).stdout


def cachegrind_misses(work, *command):
    result = work.native("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64",
                         "--LL=8388608,16,64", "--cachegrind-out-file=cachegrind", *command)
    assert result.returncode == 0, result.stderr
    return int(re.search(r"D1  misses: +([\d,]+)", result.stderr)[1].replace(",", ""))


@pytest.mark.parametrize("arguments", [["1"], pytest.param([], marks=pytest.mark.long)])
@pytest.mark.parametrize("name", ["triad", "matmul", "spmv", "stencil", "tree"])
def test_first_level_is_within_one_percent_of_cachegrind(work, name, arguments):
    program = work.build(WORKLOADS / f"{name}.c", "-O2")
    report = work.count(program, *arguments, options=["--cache-levels", "32K:8,8M:16"],
                        views="cache_levels")
    assert report["cache"]["levels"][0]["misses"] == pytest.approx(
        cachegrind_misses(work, program, *arguments), rel=0.01)


def run_kernels(work, *options, arguments=()):
    program = work.build("cache_traffic.c", "-O1", "-g", "-pthread")
    return work.count(program, *arguments, options=SMALL + list(options), views="cache")["cache"]


def function(cache, name):
    (row,) = [row for row in cache["functions"] if row["function"] == name]
    return row


def test_traffic_by_function_and_line(work):
    cache = run_kernels(work)
    source = (PROGRAMS / "cache_traffic.c").read_text().splitlines()
    (line,) = [row for row in cache["lines"] if row["function"] == "copy"
               and "the copy's line" in source[row["line"] - 1]]
    stream, straddle = function(cache, "stream"), function(cache, "straddle")
    for level in ("l1", "l2", "l3"):
        assert (line[f"{level}_bytes_read"], line[f"{level}_bytes_written"]) == (2 * MIB, MIB)
        assert stream[f"{level}_bytes_read"] <= LINE  # its return address
        assert stream[f"{level}_bytes_written"] == MIB
    assert (stream["non_temporal_stores"], stream["non_temporal_bytes"]) == (MIB // 16, MIB)
    assert straddle["misaligned"] == MIB // LINE - 1
    assert cache["memory_bytes_written"] == sum(row["l3_bytes_written"] for row in cache["lines"])

    only_copy = work.report("--by", "cache", "--function", "copy")["cache"]
    assert only_copy["levels"][2]["store_misses"] == MIB // LINE
    rows = csv.DictReader(
        work.sonde("report", "--format", "csv", "--by", "cache", work.profile).stdout.splitlines())
    assert [int(row["misses"]) for row in rows] == [level["misses"] for level in cache["levels"]]
    text = work.sonde("report", work.profile).stdout
    assert re.search(r"3\.15 MB +3\.15 MB +3\.15 MB +copy", text)


def test_lines_that_another_thread_wrote_are_remote_hits(work):
    cache = run_kernels(work, arguments=["threads"])
    consume = function(cache, "consume")
    assert (consume["l1_remote_hits"], consume["l3_remote_hits"]) == (0, 8192 // LINE)
    assert cache["approximate"]


def test_the_hosts_caches_are_the_default(work):
    report = work.count("true", options=["--cache"])
    host = [cache["bytes"] for cache in report["runs"][0]["caches"]
            if cache["kind"] != "instruction"]
    if not host:
        pytest.skip("this host does not describe its caches")
    assert report["cache"]["source"] == "host"
    assert [level["bytes"] for level in report["cache"]["levels"]] == host


def test_merged_runs_add_up_only_if_their_caches_are_alike(work):
    for name, options in ("a", SMALL), ("b", SMALL), ("c", SMALL + ["--share", "2"]):
        analyze(work, *options, output=name)
    assert work.sonde("merge", "-o", work.profile, "a", "b", "c").returncode == 0
    one, merged = work.report(profile="a")["cache"], work.report()["cache"]
    assert [level["misses"] for level in merged["levels"]] == [
        2 * level["misses"] for level in one["levels"]]
    assert "cover 2 of 3 processes" in work.sonde("report", work.profile).stdout
    assert work.report("--process", "2")["cache"]["levels"][2]["bytes"] == 48 << 10


@pytest.mark.parametrize("options, words", [
    (["--cache-levels", "32K:7"], "impossible"),
    (["--cache-line-bytes", "48"], "power of two"),
    (["--cache-levels", "32K", "--share", "2"], "shared"),
])
def test_an_impossible_cache_is_refused_before_the_run(work, options, words):
    result = work.run("touch", "ran", options=options)
    assert result.returncode == 125 and words in result.stderr
    assert not (work.path / "ran").exists() and not work.profile.exists()
