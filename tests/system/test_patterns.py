"""--patterns, on traces and live, in every format."""
import collections
import csv
import gzip
import json
import sqlite3
import struct

import pytest

from harness import PROGRAMS, ROOT, WORKLOADS, cpu_has
from lackey_trace import traced

SAMPLES = ROOT / "tests" / "samples" / "patterns"
LOAD, STORE, INSTRUCTION = 0, 1, 10
BASE = 1 << 32


def output(work, *arguments):
    result = work.sonde(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def analyze(work, trace, *options, profile=None):
    output(work, "analyze", "-q", "--patterns", *options, "-o", profile or work.profile, trace)


def analyze_sites(work, sites, *options):
    """Each site loads 8 bytes at its indices."""
    record = struct.Struct("<HHQ").pack
    trace = work.path / "sites.bin"
    trace.write_bytes(b"".join(
        record(INSTRUCTION, 4, 0x1000 + 4 * site) + record(LOAD, 8, BASE + 8 * index)
        for site, indices in enumerate(sites) for index in indices))
    analyze(work, trace, *options)


def kernels(work, name, *options):
    return json.loads(output(work, "report", "--format", name, *options, work.profile))


def expand(kernel):
    """The indices that Spatter would use."""
    pattern = kernel["pattern"]
    if isinstance(pattern, str):
        _, length, stride = pattern.split(":")
        pattern = [at * int(stride) for at in range(int(length))]
    return [index + kernel["delta"] * at for at in range(kernel["count"]) for index in pattern]


def histogram(site):
    return {(b["least_bytes"], b["most_bytes"]): b["count"] for b in site["histogram"]}


def line_of(source, text):
    (number,) = [at for at, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return number


@pytest.fixture
def reference(work):
    """The kernels that gs_patterns found in the trace that is now analysed."""
    binary = work.build(SAMPLES / "sites.s", "-nostdlib", "-static", "-Wl,-Ttext=0x401000",
                        compiler="gcc")
    analyze(work, SAMPLES / "patterns.bin.gz", "--binary", binary)
    return gzip.decompress((SAMPLES / "patterns.bin.json.gz").read_bytes()).decode()


def test_the_files_of_gs_patterns(work, reference):
    output(work, "report", "--format", "gs-patterns", "-o", "out", work.profile)
    assert (work.path / "out.json").read_text() == reference
    listed = (work.path / "out.txt").read_text().replace(f"{work.path}/", "")
    assert listed == (SAMPLES / "patterns.bin.txt").read_text().replace("./", "")
    names = ["out.g.000.08B.sbin", "out.g.001.08B.sbin", "out.s.000.08B.sbin"]
    assert sorted(path.name for path in work.path.glob("*.sbin")) == names
    for name, kernel in zip(names, json.loads(reference)):
        assert (work.path / name).read_bytes() == struct.pack("<3000Q", *kernel["pattern"])


def test_the_reference_in_the_other_formats(work, reference):
    expected = [kernel["pattern"] for kernel in json.loads(reference)]
    report = work.report()
    assert [(s["line"], s["access"], s["kind"], s["accesses"], s["share"], s["stride"])
            for s in report["patterns"]] == [(20, "load", "strided", 3000, 0.25, 1000),
                                             (30, "load", "irregular", 3000, 0.25, None),
                                             (40, "store", "irregular", 3000, 0.25, None)]
    for site, indices in zip(report["patterns"], expected):
        assert (site["first_indices"], site["last_indices"]) == (indices[:8], indices[-8:])
        assert sum(histogram(site).values()) == 2999 and not site["indices_cut"]
    assert [row["accesses"] for row in report["pattern_classes"]] == [0, 3000, 3000, 6000, 0]

    spatter = kernels(work, "spatter")
    assert [(k["name"], k["kernel"]) for k in spatter] == [
        ("sites.c:20", "Gather"), ("sites.c:30", "Gather"), ("sites.c:40", "Scatter")]
    assert spatter[0]["pattern"] == "UNIFORM:3000:1000"
    assert [expand(kernel) for kernel in spatter] == expected

    table = output(work, "report", "--format", "csv", "--by", "patterns_strides", work.profile)
    assert [(row["least_bytes"], row["count"]) for row in csv.DictReader(table.splitlines())
            if row["line"] == "20"] == [("8000", "2999")]
    text = output(work, "report", "--by", "patterns", work.profile)
    assert "sites.c:20 in _start: 3,000 loads of 8 B, stride 1000" in text


def test_compact_forms_stand_for_the_whole_sequence(work):
    forms = [([30 * row + column for column in range(30) for row in range(20)],
              "UNIFORM:20:30", 30),
             ([7 * at + offset for at in range(100) for offset in (0, 40, 90)], [0, 40, 90], 100),
             ([0, 70, 20, 50] * 50, [0, 70, 20, 50], 50),
             (([0, 70, 20, 50] * 40)[:-1], None, 1),
             (list(range(500, -1, -5)), None, 1)]
    analyze_sites(work, [indices for indices, _, _ in forms])
    found = kernels(work, "spatter")
    assert [(expand(k), k["pattern"], k["count"]) for k in found] == [
        (indices, pattern or indices, count) for indices, pattern, count in forms]


def test_a_cut_is_marked_everywhere(work):
    analyze_sites(work, [range(0, 900, 3), range(0, 600, 3), range(0, 300, 3)],
                  "--pattern-indices", "200", "--pattern-sites", "2")
    assert [(s["indices_kept"], s["indices_cut"], s["last_indices"][-1])
            for s in work.report()["patterns"]] == [(200, True, 897), (200, False, 597),
                                                    (0, True, 297)]
    for name in "spatter", "gs-patterns":
        cut, whole = kernels(work, name)
        assert cut["name"].endswith("(cut: indices 1 to 200 of 300)")
        assert "cut" not in whole.get("name", "")
    result = work.sonde("report", "--format", "gs-patterns", "-o", "out", work.profile)
    assert "cut: 1 of 2" in result.stderr
    assert "#cut: the site above has 300 indices" in (work.path / "out.txt").read_text()
    assert "cut to 200 of 300" in output(work, "report", "--by", "patterns", work.profile)


def test_a_hundred_thousand_sites(work):
    analyze_sites(work, [(0, 9, 18)] * 99999 + [(0, 9, 18, 27)])
    assert [len(kernel["pattern"]) for kernel in kernels(work, "gs-patterns")] == [4] + [3] * 9
    with sqlite3.connect(work.profile) as database:
        assert database.execute("SELECT count(*), sum(accesses) FROM pattern_sites "
                                "WHERE kind = 2").fetchone() == (100000, 300001)


def test_merged_runs_add_up(work):
    analyze_sites(work, [range(0, 300, 3)])
    work.profile.rename(work.path / "first")
    analyze_sites(work, [range(0, 1000, 5)])
    output(work, "merge", "-o", work.profile, "first", work.profile)
    (site,) = work.report()["patterns"]
    assert (site["accesses"], histogram(site)) == (300, {(24, 24): 99, (40, 40): 199})
    assert (site["process"], site["indices_kept"]) == (1, 200)
    assert kernels(work, "spatter", "--process", "0")[0]["pattern"] == "UNIFORM:100:3"


def reseal(database, table):
    """Gives an edited table the checksum of docs/profile-format.md."""
    def words(value):
        if not isinstance(value, (str, bytes)):
            return [value or 0]
        if isinstance(value, str):
            return [len(value) + 1, *value.encode()]
        whole = len(value) // 8
        return [len(value) + 1, *struct.unpack_from(f"<{whole}Q", value), *value[8 * whole:]]

    total = 0
    for row in database.execute(f"SELECT * FROM {table}").fetchall():
        digest = 1
        for word in [word for value in row for word in words(value)] + [0]:
            digest = (digest ^ word) * 0x9e3779b97f4a7c15 % 2**64
            digest ^= digest >> 32
        total += digest
    database.execute("UPDATE contents SET checksum = ? WHERE name = ?",
                     ((total + 2**63) % 2**64 - 2**63, table))


@pytest.mark.parametrize("table, change, words", [
    ("pattern_sequences", "length = 99", "wrong length"),
    ("pattern_sequences", "length = 101", "do not fit"),
    ("pattern_sequences", "runs = substr(runs, 2)", "compressed series is damaged"),
    ("pattern_sites", "first_indices = '[1,2]'", "do not fit"),
    ("pattern_sites", "last_indices = NULL", "do not fit"),
    ("pattern_strides", "site = 1", "bin of strides"),
])
def test_findings_that_contradict_each_other_are_refused(work, table, change, words):
    analyze_sites(work, [range(0, 300, 3)])
    with sqlite3.connect(work.profile) as database:
        database.execute(f"UPDATE {table} SET {change}")
        reseal(database, table)
    result = work.sonde("report", "--format", "spatter", work.profile)
    assert (result.returncode, result.stdout) == (1, "") and words in result.stderr


def test_the_gather_and_scatter_of_spmv(work):
    source = WORKLOADS / "spmv.c"
    report = work.count(work.build(source, "-O2", "-g"), 1, options=["--patterns"])
    assert [(s["access"], s["kind"], s["line"], s["accesses"], s["indices_kept"])
            for s in report["patterns"][:2]] == [
        ("load", "irregular", line_of(source, "x[col[k]]"), 3200000, 1 << 20),
        ("store", "irregular", line_of(source, "out[to[i]]"), 200000, 200000)]
    assert len(report.rows("patterns", function="spmv")) == 1
    state, columns = 1, []
    for _ in range(200000):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        columns.append((state >> 33) % 200000)
    (scatter,) = kernels(work, "gs-patterns", "--function", "permute")
    least = min(columns)
    assert scatter["pattern"] == [column - least for column in columns]


def test_the_column_walk_of_matmul(work):
    source = WORKLOADS / "matmul.c"
    report = work.count(work.build(source, "-O1", "-g"), 1, options=["--patterns"])
    (site,) = report.rows("patterns", function="matmul")
    assert (site["kind"], site["line"], site["stride"]) == (
        "strided", line_of(source, "sum +="), 250)
    assert histogram(site) == {(2000, 2000): 249 * 250 * 250, (-497992, -497992): 249 * 250,
                               (-499992, -499992): 249}


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O3 -funroll-loops"])
def test_nothing_in_triad(work, flags):
    program = work.build(WORKLOADS / "triad.c", *flags.split())
    report = work.count(program, 2, options=["--patterns"])
    assert not report.rows("patterns", function="triad")
    assert report.rows("pattern_sites", function="triad", kind="contiguous")
    totals = report["totals"]
    assert sum(row["accesses"] for row in report["pattern_classes"]) == (
        totals["loads"] + totals["stores"])


def sites_of(work, function, argument=None, level="-O1"):
    program = work.build("patterns/kernels.c", level, "-pthread")
    report = work.count(program, argument or function, options=["--patterns"])
    return report.rows("pattern_sites", function=function)


@pytest.mark.skipif(not cpu_has("avx2"), reason="needs AVX2")
def test_a_hardware_gather(work):
    assert sites_of(work, "gather")[0]["kind"] == "irregular"
    (kernel,) = kernels(work, "gs-patterns", "--function", "gather")
    assert kernel["pattern"] == [at * at % 1021 for at in range(4096)]


def test_an_unrolled_loop_is_contiguous(work):
    assert [(s["kind"], s["unrolled"], s["stride"]) for s in sites_of(work, "unrolled")] == [
        ("contiguous", True, 4)] * 4


def test_frames_are_left_out(work):
    assert sites_of(work, "recursive", level="-O0") == []


def test_each_thread_has_its_own_strides(work):
    site = sites_of(work, "share", "threads")[0]
    assert (site["accesses"], histogram(site)) == (4 * 2048, {(16, 16): 4 * 2047})


def test_live_histograms_match_lackey(work):
    trace = traced("arrays")
    addresses = collections.defaultdict(list)
    (stack,) = [int(line.split()[0], 16) for line in
                work.native("nm", trace.program).stdout.splitlines() if line.endswith(" own_stack")]
    for _, instruction, access in trace.accesses():
        if not stack <= access.address < stack + 256 * 1024:
            addresses[instruction.address, access.is_store].append(access.address)
    sites = work.count(trace.program, options=["--patterns"])["pattern_sites"]
    found = {(int(s["address"], 16), s["access"] == "store"): s for s in sites}
    assert set(found) == set(addresses)
    for key, site in found.items():
        bins, expected = histogram(site), collections.Counter()
        for before, after in zip(addresses[key], addresses[key][1:]):
            holding = [b for b in bins if b[0] <= after - before <= b[1]]
            expected[min(holding, key=lambda b: b[1] - b[0])] += 1
        assert (site["accesses"], bins) == (len(addresses[key]), expected)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_saved_trace_gives_the_live_result(work, level):
    """Without libc, whose string functions use masks."""
    program = work.build("lackey/arrays.c", PROGRAMS / "lackey" / "own_stack.S", level, "-g",
                         "-static", "-no-pie", "-nostdlib", "-Wl,-e,repeatable_start")
    live = work.count(program, options=["--patterns", "--save-trace", "saved"])
    sequences = kernels(work, "spatter")
    analyze(work, "saved", "--binary", program)
    saved = work.report()
    for key in "patterns", "pattern_sites", "pattern_classes":
        assert live[key] and saved[key] == live[key]
    assert kernels(work, "spatter") == sequences
