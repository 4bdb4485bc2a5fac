"""`sonde run --save-trace`: analysing the file must give the live result."""
import os
import zipfile

import pytest

from harness import Workspace

# Keeps the C library from choosing routines with masks, which a trace cannot hold.
NO_MASKS = {**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"}
ANALYSES = ["--working-set", "--every", "5000", "--reuse", "--footprint", "--cache", "--patterns",
            "--phases", "--interval", "2000", "--call-paths"]


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("mixture"))
    return work.build("save_trace/mixture.c", "-O1", "-g", "-static", "-pthread")


def round_trip(work, program, *arguments, name="trace.gz", analyses=(), live_options=()):
    live = work.count(program, *arguments, env=NO_MASKS,
                      options=["--save-trace", name, *analyses, *live_options])
    result = work.sonde("analyze", "-o", "again.sonde", "--binary", program, *analyses, name)
    assert result.returncode == 0, result.stderr
    return live, work.report(profile="again.sonde")


def counters(row):
    return {key: value for key, value in row.items() if not key.startswith(("memset", "memcpy"))}


def test_every_counter_and_analysis(work, mixture):
    live, again = round_trip(work, mixture, analyses=ANALYSES)
    assert again["totals"] == counters(live["totals"])
    assert again["functions"] == [counters(row) for row in live["functions"]]
    assert again["mix"] == [counters(row) for row in live["mix"]]
    for section in ["working_set", "reuse", "footprint", "cache", "patterns", "phases",
                    "call_paths"]:
        assert again[section] == live[section], section


@pytest.mark.parametrize("name, magic", [("trace", b"\x19\0\0\0\7\0"), ("trace.gz", b"\x1f\x8b"),
                                         ("trace.zip", b"PK"), ("trace.lz4", b"\4\x22\x4d\x18")])
def test_containers(work, mixture, name, magic):
    live, again = round_trip(work, mixture, name=name)
    assert (work.path / name).read_bytes().startswith(magic)
    assert again["totals"] == counters(live["totals"])
    if name.endswith(".zip"):
        with zipfile.ZipFile(work.path / name) as archive:
            assert archive.namelist() == ["chunk.00000000"]
            assert archive.testzip() is None


def test_threads_and_processes(work, mixture):
    live, again = round_trip(work, mixture, "parallel")
    assert again["totals"] == counters(live["totals"])
    for view in ["threads", "processes"]:
        assert sorted(row["instructions"] for row in again[view]) == sorted(
            row["instructions"] for row in live[view])
    assert {row["pid"] for row in again["processes"]} == {row["pid"] for row in live["processes"]}


def test_exec_is_a_process_of_its_own(work, mixture):
    live = work.count("env", mixture, options=["--save-trace", "trace"], env=NO_MASKS)
    assert work.sonde("analyze", "-o", "again.sonde", "trace").returncode == 0
    again = work.report("--by", "processes", profile="again.sonde")
    assert [row["instructions"] for row in again["processes"]] == [
        row["instructions"] for row in live["processes"]]


def test_slice(work, mixture):
    _, again = round_trip(work, mixture, live_options=["--skip", "20001", "--length", "12345"])
    assert again["totals"]["instructions"] == 12345


def test_bad_path_is_refused_before_the_run(work):
    result = work.run("touch", "ran", options=["--save-trace", "no/such/trace"])
    assert result.returncode == 125
    assert "no/such/trace" in result.stderr
    assert not (work.path / "ran").exists()


def test_failed_write_is_told_and_the_profile_kept(work, mixture):
    (work.path / "full").symlink_to("/dev/full")
    result = work.run(mixture, options=["--save-trace", "full"])
    assert result.returncode == 125
    assert "No space left" in result.stderr
    assert work.report()["totals"]["instructions"] > 0
