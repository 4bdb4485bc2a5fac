"""`sonde analyze` on traces that are cut off, corrupt, empty or unknown, and on bad usage."""
import random

import pytest

import trace_files as t

GOOD = t.loads(0x1000, range(3))
WARP = t.warp(0x100, range(8, 264, 8))
OPENING, MAPS = 6 * 12, 24 + 8 * 120


def attempt(work, data, *options):
    (work.path / "input").write_bytes(data)
    return work.sonde("analyze", "-q", "-o", work.profile, *options, "input")


def assert_refused(work, result, words, status=1):
    assert result.returncode == status
    assert words in result.stderr and result.stderr.count("\n") == 1
    assert not work.profile.exists()


# The trace, the message, and how many loads come before the damage.
DAMAGED = [
    (t.drmemtrace(GOOD)[:-12], "byte 156: the trace is cut off: it has a header but no footer", 3),
    (t.drmemtrace(GOOD)[:OPENING + 41], "byte 108: the trace is cut off: its last record has 5", 1),
    (t.records(GOOD)[:-1], "byte 60: the trace is cut off", 2),
    (t.records([(t.HEADER, 0, 1), *GOOD]), "byte 84: the trace is cut off", 3),
    (t.records([*GOOD, (50, 0, 0), *GOOD]), "byte 72: the trace is corrupt: a record of", 3),
    (t.drmemtrace([*GOOD, (t.PLAIN, 99, 0)]), "byte 144: the trace is corrupt: an instruction", 3),
    (t.drmemtrace([*GOOD, (t.BUNDLE, 9, 0)]), "byte 144: the trace is corrupt: a bundle of 9", 3),
    (t.drmemtrace([*GOOD, (t.ENCODING, 9, 0)]), "byte 144: the trace is corrupt: an encoding", 3),
    (t.drmemtrace([*GOOD, (t.ENCODING, 1, 0x90), *GOOD]), "of 4 bytes has an encoding of 1", 3),
    (t.PACKERS["gzip"](t.records(GOOD))[:-3], "byte 72 of the unpacked data: the gzip data is cut",
     3),
    (t.zipped({"chunk.00000000": t.records(GOOD), "chunk.00000002": t.records(GOOD)}),
     "where chunk.00000001 should be", 3),
    (t.nvbit([WARP] * 2)[:-312], f"byte {MAPS + 312}: the trace is cut off in record 2 of 2", 32),
    (t.nvbit([WARP]) + WARP, f"byte {MAPS + 312}: the trace is corrupt: it goes on", 32),
    (t.nvbit([WARP, bytes(312)]), "neither a load nor a store", 32),
    (t.nvbit([WARP, t.warp(0, [8] * 32, size=-8)]), "an access of -8 bytes", 32),
    (b"I  1000,3\n L 5000,8\nhello \033[2J\n", "line 3: 'hello ?[2J' is no line of lackey's", 1),
    (b"I  1000,3\r\n L 5000,8\r\n L 50", "line 3: 'L 50' is cut off", 1),
    (b"I  1000,3\n L 5000,8\n L 5000,65536\n", "line 3: 'L 5000,65536' is too large", 1),
    (b"401000\n401004 7\n", "line 2: '401004 7' is not one hexadecimal address", None),
    (b"401000\n10000000000000000\n", "line 2: '10000000000000000' is not one", None),
    (b"401000\n401004\n4010", "line 3: '4010' is cut off", None),
    (b"401000\n" + b"0" * 70000, "...' is longer than 65535 bytes", None),
]


@pytest.mark.parametrize("data, words, loads", DAMAGED, ids=range(len(DAMAGED)))
def test_damage_is_refused_at_its_position_or_the_part_before_is_kept(work, data, words, loads):
    result = attempt(work, data)
    assert_refused(work, result, words)
    assert result.stderr.startswith("sonde: input: ") and "--keep-partial" in result.stderr
    result = attempt(work, data, "--keep-partial")
    assert result.returncode == 0 and words in result.stderr
    report = work.report()
    assert report["totals"].get("loads") == loads
    assert any("incomplete" in note and words in note for note in report["notes"])
    assert report["processes"][0]["ending"] == "stopped"


UNUSABLE = [
    (b"", (), "byte 0: the trace is empty"),
    (t.PACKERS["gzip"](b""), (), "the trace is empty"),
    (t.drmemtrace([]), (), "byte 96: the trace is empty"),
    (b"# nothing\n", ("--format", "ips"), "the trace is empty"),
    (b"==1== Memcheck\n", (), "the trace is empty"),
    (b"some words\n", (), "byte 0: unknown trace format"),
    (bytes(1200), (), "unknown trace format"),
    (random.Random(1).randbytes(1200), (), "unknown trace format"),
    (b"address\n401000\n", (), "line 1: 'address'"),
    ("401000\n".encode("utf-16"), (), "UTF-16"),
    (b"\x7fELF\2\1\1" + bytes(99), (), "this is a program"),
    (b"a.trace".ljust(257, b"\0") + b"ustar" + bytes(250), (), "tar archive"),
    (t.drmemtrace(GOOD, version=8), (), "version 8"),
    (t.drmemtrace([(t.BUNDLE, 1, 1)]), (), "a bundle follows no instruction"),
    (t.records(GOOD), ("--format", "drmemtrace"), "it has no header"),
    (t.records(GOOD), ("--format", "nvbit"), "no NVBit trace"),
    (t.nvbit([WARP])[:200], (), "byte 144: the trace is cut off in map entry 2 of 8"),
]


@pytest.mark.parametrize("data, options, words", UNUSABLE, ids=range(len(UNUSABLE)))
def test_a_trace_with_nothing_to_keep_is_always_refused(work, data, options, words):
    assert_refused(work, attempt(work, data, "--keep-partial", *options), words)


@pytest.mark.parametrize("packer", ["gzip", "zip", "lz4", "zstd", "xz", "bzip2"])
def test_damage_to_a_container_never_passes(work, packer):
    """Headerless records have no end mark, so only the container can tell."""
    numbers = random.Random(1)
    data = t.PACKERS[packer](t.records(t.loads(0x1000, numbers.sample(range(1 << 30), 2000))))
    for _ in range(6):
        at = numbers.randrange(300, len(data) - 300)
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1:]):
            assert_refused(work, attempt(work, damaged), "input: byte ")


def test_one_bad_file_in_a_folder(work):
    (work.path / "run").mkdir()
    for tid, cut in enumerate([None, OPENING + 30, 0]):
        (work.path / "run" / f"{tid}.trace").write_bytes(t.drmemtrace(GOOD, tid=tid)[:cut])
    assert_refused(work, work.sonde("analyze", "-o", work.profile, "run"), "run/2.trace: byte 0")
    assert work.sonde("analyze", "--keep-partial", "-o", work.profile, "run").returncode == 0
    assert work.report()["totals"]["loads"] == 3 + 1


@pytest.mark.parametrize("names, words", [
    ((), "holds no drmemtrace files"),
    (("app.raw.lz4",), "drraw2trace"),
    (("a.trace", "a.trace.gz"), "hold the same thread"),
])
def test_a_folder_that_is_no_trace(work, names, words):
    (work.path / "run").mkdir()
    for name in names:
        (work.path / "run" / name).write_bytes(t.drmemtrace(GOOD))
    assert_refused(work, work.sonde("analyze", "-o", work.profile, "run"), words)


@pytest.mark.parametrize("options, words, status", [
    (("--format", "csv"), "drmemtrace", 2),
    (("--load-address", "1000"), "needs a --binary", 2),
    (("--binary", "/bin/sh", "--load-address", "-1"), "hexadecimal", 2),
    (("--binary", "/bin/sh", "--load-address", "0", "--load-address", "0"), "of its own", 2),
    (("--phases", "--slice-region", "solve"), "no regions", 2),
    (("--interval", "0"), "--interval", 2),
    (("other",), "one trace", 2),
    (("-o", "input"), "overwrite the trace", 2),
    (("-o", "missing/out.sonde"), "missing/out.sonde", 1),
    (("--binary", "missing"), "cannot open missing", 1),
    (("--binary", "input"), "not an ELF file", 1),
    (("--binary", "/bin/sh", "--load-address", "1000") * 2, "give each its load address", 1),
])
def test_bad_options(work, options, words, status):
    assert_refused(work, attempt(work, t.records(GOOD), *options), words, status)


def test_a_missing_trace(work):
    assert_refused(work, work.sonde("analyze"), "needs a trace", 2)
    assert_refused(work, work.sonde("analyze", "absent"), "cannot open absent")
