"""--reuse on real programs: against a naive twin, and by hand."""
import csv
import math
import sys
from collections import Counter, defaultdict

import pytest

from harness import WORKLOADS
from lackey_trace import NAMES, traced

COLD = math.inf
VIEWS = "reuse,reuse_distances"
# A child's peak starts at its parent's size, so the parent must be smaller than pytest.
PEAK_KIB = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")


def twin(trace, line_bytes, accesses):
    """The distances of each site, by its address and kind."""
    stack, seen, sites = [], set(), defaultdict(Counter)
    for _, instruction, access in trace.accesses():
        kind = "store" if access.is_store else "load"
        if accesses not in ("both", kind + "s"):
            continue
        last = (access.address + access.size - 1) // line_bytes
        for line in range(access.address // line_bytes, last + 1):
            distance = stack.index(line) if line in seen else COLD
            if line in seen:
                del stack[distance]
            stack.insert(0, line)
            seen.add(line)
            sites[instruction.address, kind][distance] += 1
    return sites


def misses(distances, lines):
    return sum(count for distance, count in distances.items() if distance >= lines)


def median_and_mad(distances):
    values = sorted(distances.elements())
    median = values[len(values) // 2]
    if median == COLD:
        return None, None
    return median, sorted(abs(value - median) for value in values)[len(values) // 2]


def assert_equals_twin(reuse, sites):
    total = sum(sites.values(), Counter())
    sizes = [1 << n for n in range((total[COLD] - 1).bit_length() + 1)]
    assert (reuse["touches"], reuse["cold"]) == (total.total(), total[COLD])
    assert [(point["bytes"], point["misses"]) for point in reuse["curve"]] == [
        (lines * reuse["line_bytes"], misses(total, lines)) for lines in sizes]
    assert [(row["distance"], row["touches"]) for row in reuse["distances"]] == sorted(
        total.items())[:-1]
    assert [row["touches"] for row in reuse["histogram"]] == [
        misses(total, row["from"]) - misses(total, row["to"] + 1) for row in reuse["histogram"]]
    assert (reuse["median"], reuse["mad"]) == median_and_mad(total)
    assert {(int(row["address"], 16), row["access"]): row["curve"] for row in reuse["sites"]} == {
        site: [misses(distances, lines) for lines in sizes] for site, distances in sites.items()}
    for view in "functions", "lines", "threads":
        assert [sum(column) for column in zip(*(row["curve"] for row in reuse[view]))] == [
            point["misses"] for point in reuse["curve"]]


@pytest.mark.parametrize("line_bytes, accesses, tuning", [
    (64, "both", []), (64, "both", ["--no-tuning"]), (8, "loads", []), (4096, "stores", [])])
@pytest.mark.parametrize("name", NAMES)
def test_run_equals_twin_on_lackeys_trace(work, name, line_bytes, accesses, tuning):
    options = ["--reuse", "--line-bytes", line_bytes, "--reuse-accesses", accesses, *tuning]
    reuse = work.count(traced(name).program, options=options, views=VIEWS)["reuse"]
    assert (reuse["line_bytes"], reuse["accesses"], reuse["estimate"]) == (
        line_bytes, accesses, False)
    assert_equals_twin(reuse, twin(traced(name), line_bytes, accesses))


@pytest.mark.long
def test_bytes_equal_twin(work):
    trace = traced("sorting")
    report = work.count(trace.program, options=["--reuse", "--line-bytes=1"], views=VIEWS)
    assert_equals_twin(report["reuse"], twin(trace, 1, "both"))


def analyze(work, name, addresses, *options):
    """Returns the profile of one instruction that loads a byte from each address."""
    trace = work.path / f"{name}.lackey"
    trace.write_text("".join(f"I  00001000,3\n L {address:08x},1\n" for address in addresses))
    result = work.sonde("analyze", "--reuse", *options, "-o", f"{name}.sonde", trace)
    assert result.returncode == 0, result.stderr
    return work.path / f"{name}.sonde"


def cycle(lines, touches):
    return [64 * (i % lines) for i in range(touches)]


def test_median_is_infinite_when_most_touches_are_first(work):
    profile = analyze(work, "cold", cycle(1000, 1002))
    reuse = work.report(profile=profile)["reuse"]
    assert (reuse["cold"], reuse["median"], reuse["mad"]) == (1000, None, None)
    assert "distances" not in reuse
    assert "median distance is infinite" in work.sonde("report", profile).stdout


def test_median_after_merging_is_of_all_touches(work):
    """600 reuses at 9, 500 at 99 and 400 at 299, and 410 first touches: the 956th is 99."""
    parts = [analyze(work, lines, cycle(lines, lines + reuses))
             for lines, reuses in [(10, 600), (100, 500), (300, 400)]]
    assert work.sonde("merge", "-o", work.profile, *parts).returncode == 0
    reuse = work.report()["reuse"]
    assert (reuse["touches"], reuse["cold"], reuse["median"], reuse["mad"]) == (1910, 410, 99, 90)
    assert [point["misses"] for point in reuse["curve"]] == [1910] * 4 + [1310] * 3 + [
        810] * 2 + [410]


def test_other_line_sizes_are_not_mixed_in(work):
    parts = [analyze(work, "usual", cycle(10, 100)),
             analyze(work, "wide", cycle(10, 50), "--line-bytes", "128")]
    assert work.sonde("merge", "-o", work.profile, *parts).returncode == 0
    report = work.report()
    assert (report["reuse"]["line_bytes"], report["reuse"]["touches"]) == (64, 100)
    assert any("another --line-bytes" in note for note in report["notes"])
    other = work.report("--process", "1")["reuse"]
    assert (other["line_bytes"], other["touches"], other["cold"]) == (128, 50, 5)


def test_no_touches_give_an_empty_curve_of_one_size(work):
    profile = analyze(work, "none", cycle(4, 8), "--reuse-accesses", "stores")
    reuse = work.report(profile=profile)["reuse"]
    assert (reuse["touches"], reuse["median"], reuse["sites"]) == (0, None, [])
    assert reuse["curve"] == [{"bytes": 64, "misses": 0, "miss_ratio": None}]
    assert work.sonde("report", profile).returncode == 0


@pytest.fixture
def sweeps(work):
    return work.build("reuse/sweeps.c", "-O1", "-g", "-pthread")


def test_misses_are_attributed_at_any_size(work, sweeps):
    work.count(sweeps, 3000, 50, options=["--reuse"])
    for size, expected in [("32K", 150000), ("128K", 150000), ("256K", 3000), ("1G", 3000)]:
        reuse = work.report("--cache-bytes", size, "--function", "sweep")["reuse"]
        for view in "lines", "sites":
            top = reuse[view][0]
            assert (top["line"], top["misses"], top["cold"], top["touches"]) == (
                14, expected, 3000, 150000)
    assert reuse["median"] == 2999
    refused = work.sonde("report", "--cache-bytes", "32", work.profile)
    assert refused.returncode == 1 and "less than a line" in refused.stderr


def test_text_and_csv_show_the_curve(work, sweeps):
    curve = work.count(sweeps, 3000, 500, options=["--reuse"])["reuse"]["curve"]
    text = work.sonde("report", work.profile).stdout
    assert "2,999 lines (187 KiB)" in text and "cache size" in text and "sweeps.c:14" in text
    table = work.sonde("report", "--format", "csv", "--by", "reuse", work.profile).stdout
    assert [(int(row["bytes"]), int(row["misses"])) for row in csv.DictReader(
        table.splitlines())] == [(point["bytes"], point["misses"]) for point in curve]


def test_threads_do_not_disturb_each_other(work, sweeps):
    reuse = work.count(sweeps, 3000, 400, 1000, 700, options=["--reuse"], views=VIEWS)["reuse"]
    counts = {row["distance"]: row["touches"] for row in reuse["distances"]}
    assert counts[2999] == 399 * 3000
    assert 0 <= counts[999] - 699 * 1000 < 100  # start-up has a few reuses this long
    assert reuse["sites"][0]["cold"] == 4000
    (second,) = [row for row in reuse["threads"] if row["thread"] == 1]
    alone = work.report("--thread", "1")["reuse"]
    assert [point["misses"] for point in alone["curve"]] == second["curve"]
    assert second["curve"][9] > 700000 and second["curve"][10] < 1200 and "median" not in alone


def test_each_phase_has_its_curve(work, sweeps):
    reuse = work.count(sweeps, 3000, 400, options=["--reuse", "--phases"])["reuse"]
    longest = max(reuse["phases"], key=lambda row: row["touches"])
    assert longest["phase"] >= 0 and longest["touches"] > 1100000
    assert longest["curve"][11] == longest["touches"] and longest["curve"][12] == longest["cold"]


@pytest.mark.parametrize("name, repeats", [
    ("spmv", 1), ("tree", 1), *(pytest.param(name, 5, marks=pytest.mark.long)
                                for name in ("triad", "matmul", "stencil"))])
def test_a_sample_is_close_and_marked(work, name, repeats):
    program = work.build(WORKLOADS / f"{name}.c", "-O2")
    exact = work.count(program, repeats, options=["--reuse"], views="reuse")
    sample = work.count(program, repeats, options=["--reuse", "--sample"], views="reuse")
    assert sample["reuse"]["estimate"] and sample["totals"]["flops"] == exact["totals"]["flops"]
    errors = [abs(a["miss_ratio"] - b["miss_ratio"])
              for a, b in zip(exact["reuse"]["curve"][9:], sample["reuse"]["curve"][9:])]
    assert 0 < sum(errors) / len(errors) < 0.01
    assert sample["reuse"]["cold"] == pytest.approx(exact["reuse"]["cold"], rel=0.02)


def test_results_stay_when_memory_runs_out(work, sweeps):
    reuse = work.count(sweeps, 4000000, 1, options=["--reuse", "--memory-limit", "16M"])["reuse"]
    assert reuse["cut_short"] and 100000 < reuse["cold"] < 4000000
    assert reuse["curve"][-1]["misses"] == reuse["cold"]


@pytest.mark.parametrize("lines", [750000, pytest.param(1 << 26, marks=pytest.mark.long)])
def test_memory_is_under_half_the_footprint(work, sweeps, lines):
    """48 MB and 4 GiB. The program only reads, and so takes no memory of its own."""
    command = work.run_command(sweeps, lines, 2, options=["--reuse"])
    assert int(work.native(sys.executable, "-c", PEAK_KIB, *command).stdout) * 1024 < (
        32 * lines + 50e6)
    assert {"distance": lines - 1, "touches": lines} in work.report(
        "--by", VIEWS)["reuse"]["distances"]


@pytest.mark.long
def test_counts_pass_32_bits(work, sweeps):
    report = work.count(sweeps, 1 << 20, 4200, options=["--reuse", "--line-bytes=1M"], views=VIEWS)
    assert report["reuse"]["sites"][0]["touches"] == 4200 << 20
    assert report["reuse"]["distances"][0]["touches"] > 1 << 32


@pytest.mark.parametrize("option", [
    "--line-bytes=48", "--line-bytes=0", "--line-bytes=2G", "--reuse-accesses=fetches"])
def test_impossible_settings_are_refused_before_the_run(work, option):
    result = work.run("touch", "ran", options=["--reuse", option])
    assert result.returncode == 125 and option.split("=")[0] in result.stderr
    assert not (work.path / "ran").exists()
