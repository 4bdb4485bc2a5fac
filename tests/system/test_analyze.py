"""`sonde analyze` on sound traces of every format."""
import fcntl
import os
import pty
import random
import re
import subprocess
import termios
import time
from collections import Counter
from pathlib import Path

import pytest

import trace_files as t
from harness import ROOT, SONDE, cpu_has
from lackey_trace import traced

KEYS = ("instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")
TINY = (1552, 2048, 524, 262, 16477, 8205)


def analyze(work, trace, *options, views=None):
    """Takes a path, or the trace's bytes."""
    if isinstance(trace, bytes):
        (work.path / "input").write_bytes(trace)
        trace = "input"
    result = work.sonde("analyze", "-q", "-o", work.profile, *options, trace)
    assert result.returncode == 0, result.stderr
    return work.report(*(["--by", views] if views else []))


def counts(row):
    return tuple(row.get(key) for key in KEYS)


def write_folder(work, files):
    for name, data in files.items():
        (work.path / name).parent.mkdir(parents=True, exist_ok=True)
        (work.path / name).write_bytes(data)


@pytest.mark.parametrize("name", ["tiny.trace.gz", "tiny.trace.zip", "tiny.chunked.trace.zip"])
def test_a_real_trace_has_the_counts_derived_by_hand(work, name):
    report = analyze(work, t.SAMPLES / name)
    assert counts(report["totals"]) == TINY
    assert report["notes"] == []
    assert "memcpy_calls" not in report["totals"]


@pytest.mark.skipif(not cpu_has("fma"), reason="the program needs AVX2 and FMA")
def test_encodings_give_every_counter_of_a_live_run(work):
    program = work.build("hand_counted/tiny.S", "-g", "-nostdlib", "-static")
    views = "functions,lines,blocks,mix"
    live = work.count(program, views=views)
    report = analyze(work, t.SAMPLES / "tiny.trace.zip", "--binary", program, views=views)
    assert report["totals"] == {key: count for key, count in live["totals"].items()
                                if not key.startswith("mem")}
    for view in views.split(","):
        assert report[view] == live[view]


@pytest.mark.parametrize("packer", t.PACKERS)
def test_any_container_is_read_from_a_pipe(work, packer):
    # Long enough for records to straddle the readers' buffers.
    data = t.PACKERS[packer](t.tiny() * 5)
    result = work.sonde("analyze", "-o", work.profile, "-", input=data, errors=None)
    assert b"7.76 k instructions" in result.stderr
    assert counts(work.report()["totals"]) == tuple(5 * count for count in TINY)


@pytest.mark.parametrize("layout, flags", [("<HHQ", t.X86_64), ("<HHI", 0x20)])
def test_every_kind_of_record(work, layout, flags):
    totals = analyze(work, t.drmemtrace(t.EVERY_RECORD, flags=flags, layout=layout))["totals"]
    assert counts(totals) == (13, None, 5, 2, 18, 8)
    assert [totals[key] for key in ("branches_taken", "branches_not_taken", "direct_calls",
                                    "returns", "direct_jumps")] == [2, 2, 1, 1, 1]


ADD, MULTIPLY_TWO = bytes.fromhex("f20f5807"), bytes.fromhex("660f59c1")


def test_a_later_encoding_replaces_the_first(work):
    body = [*t.encoded(0x1000, ADD), (t.LOAD, 8, 0x5000), *t.loads(0x1000, range(2)),
            *t.encoded(0x1000, MULTIPLY_TWO), (t.PLAIN, 4, 0x1000)]
    assert counts(analyze(work, t.drmemtrace(body))["totals"]) == (5, 3 + 2 * 2, 3, 0, 24, 0)


@pytest.mark.parametrize("flags, expected, note", [
    (0x208, (1, None, 1, 0, 4, 0), "does not tell flops"),
    (0x244, (1, 1, None, None, None, None), "does not tell accesses"),
    (0x2c0, (None, None, 1, 0, 4, 0), "filtered"),
    (0x240, (1, 1, 1, 0, 4, 0), "at 0x1000, have other accesses than their encodings say"),
])
def test_what_a_trace_cannot_tell_is_absent_or_noted(work, flags, expected, note):
    body = [*t.encoded(0x1000, ADD), (t.LOAD, 4, 0x5000)]
    report = analyze(work, t.drmemtrace(body, flags=flags))
    assert counts(report["totals"]) == expected
    assert note in " ".join(report["notes"])


def burst(timestamp, address):
    return [(t.MARKER, t.TIMESTAMP, timestamp), *[(t.PLAIN, 4, address)] * 20]


def test_threads_are_merged_by_their_timestamps(work):
    """Each burst is two intervals of one kernel, and phases are numbered as they first come."""
    kernels = list(range(24))
    random.Random(1).shuffle(kernels)
    packers = {"": "plain", ".gz": "gzip", ".zip": "zip", ".lz4": "lz4"}
    files = {"run.dir/trace/cpu_schedule.bin.zip": b"other", "run.dir/raw/a.raw.lz4": b"other"}
    for tid, (suffix, packer) in enumerate(packers.items()):
        own = sorted(kernels[6 * tid:6 * tid + 6])
        body = [entry for at in own for entry in burst(100 + at, 0x1000 * (1 + at % 5))]
        files[f"run.dir/trace/app.{tid}.trace{suffix}"] = t.PACKERS[packer](
            t.drmemtrace(body, tid=tid, time=100 + own[0]))
    write_folder(work, files)
    report = analyze(work, "run.dir/", "--interval", "10", "--stable-min", "1")
    assert report["phases"]["trace"][1::2] == [at % 5 for at in range(24)]
    assert {row["tid"]: row["instructions"] for row in report["threads"]} == dict.fromkeys(
        range(4), 120)


def test_processes_are_kept_apart_in_a_folder_and_in_one_file(work):
    first = [*t.encoded(0x1000, ADD), (t.LOAD, 8, 0x5000)]
    second, third = t.encoded(0x1000, MULTIPLY_TWO), t.loads(0x1000, range(2))
    write_folder(work, {
        "runs/a.dir/trace/a.trace": t.drmemtrace([*first, (t.MARKER, t.TIMESTAMP, 9), *third]),
        "runs/b.dir/trace/b.trace": t.drmemtrace(second, tid=9, pid=8, time=5)})
    serial = t.drmemtrace([*first, (t.THREAD, 4, 9), (t.PROCESS, 4, 8), *second,
                           (t.THREAD, 4, 7), *third])
    for trace in ("runs", serial):
        assert {row["pid"]: counts(row) for row in analyze(work, trace)["processes"]} == {
            7: (3, 3, 3, 0, 24, 0), 8: (1, 2, 0, 0, 0, 0)}


def test_more_threads_than_descriptors(work):
    write_folder(work, {f"run/{tid}.trace": t.drmemtrace([(t.PLAIN, 1, 0x1000)], tid=tid, time=tid)
                        for tid in range(1, 101)})
    result = work.native("prlimit", "--nofile=32", SONDE, "analyze", "-o", work.profile, "run")
    assert result.returncode == 0, result.stderr
    assert len(work.report("--top", "1000")["threads"]) == 100


@pytest.mark.parametrize("options", [(), ("--format", "pin")])
def test_pin_records_need_no_header(work, options):
    entries = [*t.loads(0x1000, range(0, 900, 9)), *[(t.MAYBE_REPEAT, 2, 0x1004)] * 2,
               (t.STORE, 0, 0x5000), (t.MARKER, 0, 0)]
    report = analyze(work, t.records(entries), "--patterns", *options)
    assert counts(report["totals"]) == (102, None, 100, 1, 800, 0)
    assert "branches_taken" not in report["totals"]
    assert [(row["kind"], row["stride"]) for row in report["patterns"]] == [("strided", 9)]


def test_nvbit_has_every_active_lane_at_its_line(work):
    numbers = random.Random(1)

    def scattered():
        return [0x7f0000000000 + 8 * numbers.randrange(1 << 16) for _ in range(32)]

    warps = [t.warp(0, [0] * 32, cta=-1)]
    for _ in range(10):
        warps += [t.warp(0x100, scattered()),
                  t.warp(0x110, scattered()[:20] + [0] * 12, is_store=True, opcode=1, line=1),
                  t.warp(0x120, range(0xfff000, 0xfff400, 32), opcode=2, line=-1, size=4)]
    report = analyze(work, t.nvbit(warps), "--patterns")
    assert counts(report["totals"]) == (None, None, 640, 200, 320 * 8 + 320 * 4, 1600)
    assert [(row["access"], row["kind"], row["file"], row["line"], row["accesses"])
            for row in report["patterns"]] == [("load", "irregular", "/src/kernel.cu", 17, 320),
                                               ("store", "irregular", "/src/kernel.cu", 23, 200)]


def test_lackeys_lines(work):
    report = analyze(work, t.LACKEY.encode())
    assert counts(report["totals"]) == (3, None, 2, 2, 12, 20)
    assert report["processes"][0]["pid"] == 42
    assert "closing" not in " ".join(report["notes"])
    assert "closing" in " ".join(analyze(work, t.LACKEY[:-7].encode())["notes"])
    assert "several processes" in " ".join(analyze(work, t.LACKEY.encode() + b"==43==")["notes"])


def test_a_real_lackey_trace_by_function(work):
    trace = traced("arrays")
    report = analyze(work, trace.log, "--binary", trace.program, "--patterns")
    letters = Counter(re.findall(r"(?m)^ ?([ILSM]) ", trace.log.read_text()))
    assert [report["totals"][key] for key in ("instructions", "loads", "stores")] == [
        letters["I"], letters["L"] + letters["M"], letters["S"] + letters["M"]]
    stored = Counter()
    for _, instruction, access in trace.accesses():
        stored[instruction.function.split(".")[0]] += access.size * access.is_store
    assert +Counter({row["name"]: row["bytes_stored"] for row in report["functions"]}) == +stored
    stack = {hex(at.address) for at in trace.instructions
             if at.text.startswith(("push", "pop", "call", "ret"))}
    assert stack and not stack & {row["address"] for row in report["pattern_sites"]}


@pytest.mark.parametrize("text", [
    "401000\n40100a\n7f0000000000\n",
    "0x401000\r\n0X40100A\r\n0x7F0000000000",
    "\ufeff# pointers\n\n  401000\t\n40100a \n\n00007f0000000000\n\n",
    "401000\r40100a\r7f0000000000\r",
])
def test_pointer_lists(work, text):
    report = analyze(work, text.encode(), "--patterns", "--phases")
    assert counts(report["totals"]) == (3, None, None, None, None, None)
    assert report["phases"]["trace"] == []
    assert "patterns" not in report
    assert "no memory accesses" in " ".join(report["notes"])


def test_long_text_is_read_whole(work):
    numbers = random.Random(1)
    sizes = [numbers.randrange(100) for _ in range(30000)]
    text = "".join(f"I  401000,3\r\n L {numbers.getrandbits(size % 60 + 1):x},{size}\r\n"
                   for size in sizes)
    for data in (text.encode(), t.PACKERS["gzip"](text.encode())):
        assert counts(analyze(work, data)["totals"]) == (30000, None, 30000, 0, sum(sizes), 0)


@pytest.fixture
def library(work):
    """A position-independent file, and the offsets of its two functions."""
    source = work.path / "two.c"
    source.write_text("int first(int x) { return x + 1; }\nint second(int x) { return x - 1; }\n")
    path = work.build(source, "-g", "-shared", "-fPIC")
    symbols = dict((name, int(address, 16)) for address, name in
                   re.findall(r"(\w+) T (\w+)", work.native("nm", path).stdout))
    return path, symbols["first"], symbols["second"]


def test_a_load_address_gives_symbols_and_calls(work, library):
    path, first, second = library
    base, other = 0x555555554000, 0x7f1200000000
    body = [(t.CALL, 5, 0x1000), (t.PLAIN, 1, base + first), (t.JUMP, 2, base + first + 1),
            (t.JUMP, 1, base + second), (t.RETURN, 1, other + second + 1)]
    options = ("--load-address", hex(base), "--binary", path, "--binary", path, "--load-address",
               f"{other:x}")
    report = analyze(work, t.drmemtrace(body), *options)
    assert {row["name"]: (row["instructions"], row["calls"], row["line"])
            for row in report["functions"]} == {
        "first": (2, 1, 1), "second": (2, 1, 2), "[anonymous]": (1, 0, None)}
    report = analyze(work, "input", *options, "--exclude-function", "first", "--phases")
    assert (report["totals"]["instructions"], report["instructions_left_out"]) == (3, 2)
    assert report["analyses"][0]["end"] == 3


@pytest.mark.parametrize("quiet", [(), ("-q",)])
def test_a_binary_that_the_trace_misses_is_reported(work, library, quiet):
    result = work.sonde("analyze", *quiet, "-o", work.profile, "--binary", library[0],
                        t.SAMPLES / "tiny.trace.gz")
    assert result.returncode == 0
    for text in (result.stderr, " ".join(work.report()["notes"])):
        assert "No instruction of the trace falls in" in text and "load address" in text


def test_encodings_give_load_addresses_away(work, library):
    source = work.path / "main.c"
    source.write_text("int first(int);\n"
                      "int main(void) { int x = -99; while (x) x = first(x); return x; }\n")
    program = work.build(source, "-pie", "-fPIE", library[0])
    live = work.count(program, options=("--save-trace", "saved"))
    options = ("--binary", library[0], "--binary", program, "--binary", "/bin/sh")
    report = analyze(work, "saved", *options)
    for name in ("main", "first"):
        assert report.function(name)["instructions"] == live.function(name)["instructions"]
    assert report.function("first")["calls"] == 99
    assert ["/bin/sh" in note for note in report["notes"] if "falls in" in note] == [True]
    with open(work.path / "saved") as pipe:
        result = work.sonde("analyze", "-o", work.profile, *options, "-", stdin=pipe)
    assert result.stderr.count("its code fits at the load address") == 2


def test_a_binary_that_differs_from_the_encodings_is_reported(work, library):
    report = analyze(work, t.SAMPLES / "tiny.trace.gz", "--binary", library[0], "--load-address",
                     "400000")
    assert "differ from that file" in " ".join(report["notes"])


def test_a_slice_leaves_the_counters_whole_unless_reading_stops(work):
    options = ("--patterns", "--skip", "100", "--length", "50")
    trace = t.records(t.loads(0x1000, range(0, 30000, 3)))
    whole, stopped = analyze(work, trace, *options), analyze(work, trace, *options,
                                                             "--stop-after-slice")
    assert [report["patterns"][0]["accesses"] for report in (whole, stopped)] == [50, 50]
    assert whole["totals"]["instructions"] == 10000 > stopped["totals"]["instructions"]
    assert "counters are incomplete" in " ".join(stopped["notes"])


def test_the_end_of_the_address_space(work):
    last = 2**64 - 1
    body = [(t.PLAIN, 3, last), (t.LOAD, 8, last), *t.encoded(last - 1, MULTIPLY_TWO),
            (t.PLAIN, 4, last - 3), (t.STORE, 8, last - 7), (t.PLAIN, 1, 0)]
    report = analyze(work, t.drmemtrace(body), "--all", "--memory-limit", "256M")
    assert report["totals"]["unique_bytes"] == 8
    sample = report["working_set"]["samples"][-1]
    assert (sample["t"], sample["code_pages"], sample["data_pages"]) == (4, 2, 1)


def test_a_hundred_thousand_sites(work):
    entries = [entry for turn in range(2) for site in range(100000)
               for entry in t.loads(0x400000 + 4 * site, [site + 1000 * turn])]
    (work.path / "input").write_bytes(t.records(entries))
    result = work.sonde("analyze", "--patterns", "input")
    assert result.returncode == 0 and "200 k instructions, 1.60 MB loaded" in result.stderr
    assert len(list(work.path.glob("input.*.sonde"))) == 1


def test_memory_does_not_grow_with_the_trace(work):
    generator = work.build(ROOT / "examples" / "bench" / "make_trace.c", "-O2")
    piece = work.native(generator, "1000000", errors=None).stdout
    peaks = []
    with subprocess.Popen([SONDE, "analyze", "-q", "-o", work.profile, "-"],
                          stdin=subprocess.PIPE) as reader:
        for _ in range(20):
            reader.stdin.write(piece)
            status = Path(f"/proc/{reader.pid}/status").read_text()
            peaks.append(int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]))
    assert reader.returncode == 0
    assert peaks[-1] < peaks[1] + 1000


def test_a_terminal_shows_progress_and_then_loses_it(work):
    master, terminal = pty.openpty()
    reader = subprocess.Popen(
        [SONDE, "analyze", "-o", work.profile, "-"], stdin=subprocess.PIPE, stderr=terminal,
        env={**os.environ, "TERM": "xterm"}, start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0))
    for pause in (1.1, 0):
        reader.stdin.write(b"401000\n" * 600000)
        time.sleep(pause)
    reader.communicate()
    shown = os.read(master, 4096).decode()
    os.close(master)
    os.close(terminal)
    assert re.match(r"\rsonde: 1 million records in \d+ s\033\[K\r\033\[Ksonde: 1.20 M ins", shown)
