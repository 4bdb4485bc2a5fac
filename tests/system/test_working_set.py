"""--working-set: against a twin on lackey's traces, and on programs whose pages are known."""
import collections
import csv
import io
import math
import re
import statistics

import pytest

from harness import PROGRAMS
from lackey_trace import NAMES, traced

SOURCE = "working_set/pages.c"
SERIES = ("code", "data")


def references(trace):
    """For each series, the time, the function, the address and the size of all that it counts."""
    return {"code": [(time, it.function, it.address, it.length)
                     for time, it in enumerate(trace.instructions, 1)],
            "data": [(time, it.function, access.address, access.size)
                     for time, it, access in trace.accesses()]}


def twin_pages(touches, times, tau, page_bytes):
    """The size of each sample, and each page's count and last access."""
    counts, last, sizes = collections.Counter(), {}, []
    for time, _, address, size in touches:
        while time > times[len(sizes)]:
            sizes.append(sum(seen > times[len(sizes)] - tau for seen in last.values()))
        for page in range(address // page_bytes, (address + size - 1) // page_bytes + 1):
            counts[page * page_bytes] += 1
            last[page * page_bytes] = time
    sizes += [sum(seen > time - tau for seen in last.values()) for time in times[len(sizes):]]
    return sizes, {page: (counts[page], last[page]) for page in counts}


def twin_peaks(sizes, window, gain, rate):
    weight, mean, variance, filtered, old_sign = 2 / (window + 1), sizes[0], 0, 0, 0
    for index, size in enumerate(sizes):
        unrest = 1 if mean <= 0 else 1 - math.exp(-variance / (2 * mean))
        tolerance = unrest * gain * variance + (1 - unrest) * (gain / 10) * mean
        is_peak = index >= window and abs(size - mean) > tolerance
        sign = (1 if size > mean else -1) if is_peak else 0
        filtered = rate * size + (1 - rate) * filtered if sign else size
        variance = (1 - weight) * (variance + weight * (filtered - mean) ** 2)
        mean = weight * filtered + (1 - weight) * mean
        if sign != old_sign:
            yield index, sign
        old_sign = sign


def only(rows, **fields):
    (row,) = [row for row in rows if all(row[key] == fields[key] for key in fields)]
    return row


def check_locality(found, series, touches):
    distances = [abs(b[2] - a[2]) for a, b in zip(touches, touches[1:])]
    row = only(found["locality"], series=series)
    assert row["references"] == len(touches)
    assert row["mean_distance"] == pytest.approx(sum(distances) / len(distances))
    assert row["median_from"] <= statistics.median_low(distances) <= row["median_to"]
    assert {row["to"]: row[series] for row in found["distances"] if row[series]} == (
        collections.Counter(2 ** distance.bit_length() - 1 for distance in distances))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("every, tau, page_bytes, more", [
    (1000, 1000, 4096, []), (333, 100, 64, ["--no-tuning"]), (701, 2500, 256, [])])
def test_equals_a_twin_on_lackeys_trace(work, name, every, tau, page_bytes, more):
    trace = traced(name)
    found = work.count(trace.program, views="working_set", options=[
        "--every", every, "--tau", tau, "--page-bytes", page_bytes, "--peak-window", 5,
        "--peak-threshold", 0.5, "--peak-rate", 0.4, *more])["working_set"]
    end = len(trace.instructions)
    times = [*range(every, end, every), end]
    assert [sample["t"] for sample in found["samples"]] == times
    for series, touches in references(trace).items():
        sizes, pages = twin_pages(touches, times, tau, page_bytes)
        assert [sample[f"{series}_pages"] for sample in found["samples"]] == sizes
        assert {int(row["address"], 16): (row["accesses"], row["last_t"])
                for row in found["pages"] if row["series"] == series} == pages
        assert [(row["sample"], row["sign"]) for row in found["peaks"]
                if row["series"] == series] == list(twin_peaks(sizes, 5, 0.5, 0.4))
        periodic = sizes[:end // every]
        assert only(found["statistics"], series=series) == {
            "series": series, "mean": pytest.approx(statistics.mean(periodic)),
            "variance": pytest.approx(statistics.variance(periodic)), "peak": max(sizes),
            "peak_t": times[sizes.index(max(sizes))], "distinct_pages": len(pages)}
        check_locality(found, series, touches)
    assert found["peaks"]


def test_a_slice_keeps_the_samples_times(work):
    trace = traced("arrays")
    found = work.count(trace.program, options=[
        "--every", 1000, "--page-bytes", 64, "--skip", 20500, "--length", 3000])["working_set"]
    times = [21000, 22000, 23000, 23500]
    touches = [touch for touch in references(trace)["data"] if 20500 < touch[0] <= 23500]
    assert found["slice"]
    assert [(sample["t"], sample["data_pages"]) for sample in found["samples"]] == list(
        zip(times, twin_pages(touches, times, 1000, 64)[0]))


def test_stacks_and_pages_name_the_code_that_ran(work):
    trace = traced("arrays")
    times = [1000, 33333, 100001]
    report = work.count(trace.program, options=[
        "--page-bytes", 64, "--stack-at", "33333,1k,1000", "--stack-at", "100001,1T"])
    found = report["working_set"]

    def plain(symbol):
        return symbol.split(".")[0]

    assert [(row["t"], next(frame["function"] for frame in row["stack"] if not frame["inlined"]))
            for row in found["stacks"]] == [
                (time, plain(trace.instructions[time - 1].function)) for time in times]
    assert any("1 of the times of --stack-at" in note for note in report["notes"])
    runs = collections.Counter(touch[1:] for touch in references(trace)["code"])
    for row in found["pages"]:
        page = int(row["address"], 16)
        if row["series"] == "code":
            here = [(count, plain(function)) for (function, address, size), count in runs.items()
                    if page - size < address < page + 64]
            assert (max(here)[0], row["function"]) in here


def run_pages(work, mode, *options):
    program = work.build(SOURCE, "-O1", "-g", "-pthread")
    return work.count(program, mode, options=["--working-set", *options])


def test_a_burst_is_a_peak_with_its_stack_and_its_source(work):
    found = run_pages(work, "burst", "--every", 50000)["working_set"]
    peak = only(found["peaks"], series="data", sign=1)
    line = 1 + (PROGRAMS / SOURCE).read_text().split("/* the store */")[0].count("\n")
    stack = [frame["function"] for frame in peak["stack"] if not frame["inlined"]]
    assert stack[:3] == ["touch", "burst", "main"]
    assert peak["t"] == found["samples"][peak["sample"]]["t"]
    assert (peak["source_function"], peak["source_line"]) == ("touch", line)
    assert peak["source_pages"] > peak["pages"] - 55
    text = work.sonde("report", work.profile).stdout
    assert re.search(r"data rose from \d+ KiB to .*\n +poke \(inlined\) +pages.c:\d+\n +touch ",
                     text)
    assert "########" in text


def test_a_page_that_is_mapped_again_is_a_new_page(work):
    found = run_pages(work, "remap", "--tau", "1G")["working_set"]
    data = only(found["statistics"], series="data")
    assert 21000 < data["distinct_pages"] == data["peak"] < 21300
    assert sum(row["mappings"] for row in found["pages"] if row["function"] == "touch"
               and row["series"] == "data") == 21000


def test_each_thread_has_its_own_series(work):
    found = run_pages(work, "threads", "--every", 20000)["working_set"]
    assert found["approximate"]
    assert only(found["statistics"], series="data")["distinct_pages"] > 1500
    workers = sorted(found["threads"][1:], key=lambda row: row["data_peak"])
    for row, pages in zip(workers, (500, 1000), strict=True):
        own = work.report("--thread", row["thread"])["working_set"]
        assert own["thread"] == row["thread"]
        assert [sample["t"] for sample in own["samples"][:2]] == [20000, 40000]
        assert {sample["data_pages"] for sample in own["samples"][1:-2]} == {pages}


def test_a_child_starts_afresh(work):
    found = run_pages(work, "fork")["working_set"]
    parent, child = found["processes"]
    assert found["process"] == 0 and parent["data_distinct_pages"] > 3000
    assert 700 < child["data_distinct_pages"] < 760
    own = work.report("--process", 1)["working_set"]
    assert max(sample["data_pages"] for sample in own["samples"]) == child["data_peak"]


def test_merged_runs_keep_their_own_settings(work):
    singles = []
    for name, page_bytes in zip(NAMES, (64, 4096)):
        singles.append(work.count(traced(name).program, options=[
            "--every", 1000, "--page-bytes", page_bytes, "--footprint"]))
        work.profile.rename(work.path / name)
    assert work.sonde("merge", "-o", work.profile, *NAMES).returncode == 0
    merged = work.report()
    assert [row["page_bytes"] for row in merged["working_set"]["processes"]] == [64, 4096]
    assert merged["totals"]["unique_bytes"] == sum(one["totals"]["unique_bytes"] for one in singles)
    for process, single in enumerate(singles):
        chosen = work.report("--process", process)
        assert chosen["footprint"]["coverage"] == single["footprint"]["coverage"]
        for key in "samples", "pages", "locality":
            assert chosen["working_set"][key] == single["working_set"][key]


def test_a_long_series_is_coarsened_but_not_its_statistics(work):
    options = ["--every", 100, "--page-bytes", 64]
    whole = work.count(traced("arrays").program, options=options)["working_set"]
    report = work.count(traced("arrays").program, options=[*options, "--max-samples", 200])
    coarse = report["working_set"]
    assert (whole["coarsened"], coarse["coarsened"], coarse["sample_step"]) == (False, True, 800)
    assert coarse["samples"] == whole["samples"][7:-1:8] + whole["samples"][-1:]
    assert (coarse["statistics"], coarse["peaks"]) == (whole["statistics"], whole["peaks"])
    assert any("one sample in 8" in note for note in report["notes"])


def test_csv_and_ws_hold_what_json_does(work):
    found = run_pages(work, "burst", "--every", 50000, "--stack-at", 60000)["working_set"]
    samples = [tuple(sample.values()) for sample in found["samples"]]
    table = work.sonde("report", "--format", "csv", "--by", "working_set", work.profile).stdout
    assert [tuple(map(int, row[:3])) for row in list(csv.reader(io.StringIO(table)))[1:]] == samples

    head, pages, series, stacks, locality, end = work.sonde(
        "report", "--format", "ws", work.profile).stdout.split("\n--\n\n")
    assert f"\nInstructions:   {samples[-1][0]:,}\nPage size:      4096 B\n" in head
    assert "\nEvery:          50,000 units\n" in head and "\nPeak adaptrate: 0.25\n" in head
    top = next(row for row in found["pages"] if row["series"] == "code")
    assert pages.splitlines()[2].startswith(
        f"{top['accesses']:8} 0x{int(top['address'], 16):018X} {top['last_t']:14} 0x")
    rows = series.split("\n\n")[0].splitlines()
    assert rows[1] == "           t WSS_insn WSS_data info"
    assert [row[:30] for row in rows[2:]] == ["%12d %8d %8d" % sample for sample in samples]
    assert {index for index, row in enumerate(rows[2:]) if row[-1] != "-"} == {
        1, *(peak["sample"] for peak in found["peaks"])}
    data = only(found["statistics"], series="data")
    assert (f"Data WSS avg/var/peak:  {data['mean']:,.1f}/{data['variance']:,.1f}/{data['peak']:,} "
            f"pages ({int(data['mean'] * 4):,}/{int(data['variance'] * 16):,}/"
            f"{data['peak'] * 4:,} kB)") in series
    assert re.search(r"\[   1\] refs=\d+, loc=pages.c:\d+\|pages.c:\d+\|", stacks)
    assert f"Insn refs/avg dist: {samples[-1][0]:,}/" in locality and end == ""


def test_running_out_of_memory_keeps_the_samples_so_far(work):
    program = work.build(SOURCE, "-O1", "-pthread")
    options = ["--no-aslr", "--page-bytes", 1]
    found = work.count(program, "burst", views="working_set_samples",
                       options=[*options, "--memory-limit", "16M"])
    whole = work.count(program, "burst", views="working_set_samples", options=options)
    samples = found["working_set"]["samples"]
    assert found["working_set"]["cut_short"] and found["totals"] == whole["totals"]
    assert 30 < len(samples) < len(whole["working_set"]["samples"])
    assert samples[5:-1] == whole["working_set"]["samples"][5:len(samples) - 1]


@pytest.mark.parametrize("option, value", [
    ("--every", "0"), ("--tau", "0"), ("--every", "-5"), ("--page-bytes", "3000"),
    ("--page-bytes", "0"), ("--peak-window", "0"), ("--peak-threshold", "0"),
    ("--peak-threshold", "nan"), ("--peak-rate", "1.5"), ("--stack-at", "5,,6"),
    ("--stack-at", "100,000"), ("--stack-at", ",".join(map(str, range(1, 1002)))),
    ("--max-samples", "1")], ids=lambda value: value[:12])
def test_bad_settings_are_refused_before_the_run(work, option, value):
    result = work.run("echo", "ran", options=["--working-set", option, value])
    assert (result.returncode, result.stdout) == (125, "")
    assert option in result.stderr
