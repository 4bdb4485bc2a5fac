"""Nothing is dropped from the event stream, however a thread or process ends or is interrupted.

Each run is checked against the counters, which do not use the stream."""
import collections
import os
import pty
import re
import signal

import pytest

import test_faults
import test_threads
from cases import built, read_line, started, state_of, wait_until
from harness import TIMEOUT, cpu_has
from test_faults import PROBES, check_probe

program = built("stream/lives.c")
faults = test_faults.far
kernels = test_threads.program
COUNTS = ("instructions", "flops", "loads", "stores", "bytes_loaded", "bytes_stored")
THREADS, CELLS = 12, 5000


@pytest.fixture
def traced(work):
    work.tracing = ("--call-paths", "--cache")
    return work


def sums(rows, name):
    found = collections.Counter()
    for row in rows:
        found.update({(row[name], key): row[key] for key in COUNTS})
    return found


def assert_functions_agree(work):
    """The call paths have the stream's steps and units, and the cache model its accesses."""
    report = work.report("--by", "functions,call-paths,cache")
    assert sums(report["call_paths"]["functions"], "function") == sums(report["functions"], "name")
    return report


def operations(report, function):
    return sum(row["operations"] for row in report["cache"]["functions"]
               if row["function"] == function)


@pytest.mark.parametrize("case, status", [
    ("threads_end", 0), ("threads_stay", 0), ("crash", -signal.SIGILL), ("killed", -signal.SIGKILL),
    ("exec", 0), ("children", 0)])
def test_every_ending(work, program, case, status):
    assert work.run(program, case, options=["--all"]).returncode == status
    report = work.report()
    assert operations(report, "touch") == THREADS * (CELLS + 1)  # and the return
    assert report.function("touch")["unique_bytes"] >= THREADS * CELLS * 8


@pytest.mark.parametrize("mode", ["resume", pytest.param("abandon", marks=pytest.mark.long),
                                  pytest.param("die", marks=pytest.mark.long)])
@pytest.mark.parametrize("probe", PROBES)
def test_fault(traced, faults, probe, mode):
    check_probe(traced, faults, probe, mode)
    report = traced.report("--by", "functions,cache")
    assert operations(report, probe) == sum(
        row["loads"] + row["stores"] for row in report.rows("functions", name=probe))


@pytest.mark.parametrize("threads", [1, 20])
@pytest.mark.parametrize("kernel, needs", [
    ("kernel", "avx"), ("crowded_kernel", "sse2"), ("generated_kernel", "sse2"),
    ("wide_kernel", "avx512f")])
def test_timer(traced, kernels, kernel, needs, threads):
    if not cpu_has(needs):
        pytest.skip(f"this CPU lacks {needs}")
    result = traced.run(kernels, kernel, threads, 100, 1000)
    assert result.returncode == 0, result.stderr
    report = assert_functions_agree(traced)
    for row in report.rows("functions", name=kernel):
        assert operations(report, kernel) == row["loads"] + row["stores"]


def test_real_programs(traced):
    script = "ls -l /usr/bin | sort -k5 -n | gzip | wc -c"
    assert traced.compare("sh", "-c", script).returncode == 0
    assert_functions_agree(traced)


def test_allocations_keep_their_place_among_threads(work, program):
    objects = work.count(program, "handover", options=["--objects"])["objects"]["list"]
    assert sorted((row["allocator"], row["loads"], row["stores"]) for row in objects
                  if row["function"] == "case_handover") == [("calloc", 4000, 4000),
                                                             ("malloc", 4000, 4000)]


def cpu_ticks(pid):
    with open(f"/proc/{pid}/stat") as status:
        return int(status.read().rpartition(")")[2].split()[11])


def test_killed_inside_a_loop(work, program):
    command = work.run_command("sh", "-c", f"echo $$; exec {program} spin", options=["--cache"])
    with started(work, command) as sonde:
        pid = int(read_line(sonde.stdout))
        assert read_line(sonde.stdout) == "ready"
        before = cpu_ticks(pid)
        wait_until(lambda: cpu_ticks(pid) > before + 2)
        os.kill(pid, signal.SIGKILL)
        assert sonde.wait(TIMEOUT) == -signal.SIGKILL
    report = work.report()
    row = report.function("case_spin")
    assert row["loads"] > 100_000
    assert abs(operations(report, "case_spin") - row["loads"] - row["stores"]) <= 1


def test_child_runs_on_when_sonde_is_killed(work, program):
    command = work.run_command(program, "in_a_child_on_demand", options=["--reuse"])
    with started(work, command) as sonde:
        pid = read_line(sonde.stdout)
        sonde.kill()
        sonde.wait(TIMEOUT)
        sonde.stdin.write(b"\n")
        assert read_line(sonde.stdout) == pid


def test_full_ring_waits_for_a_stopped_reader(work, program):
    with started(work, work.run_command(program, "on_demand", options=["--cache"])) as sonde:
        pid = int(read_line(sonde.stdout))
        sonde.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(sonde.pid) == "T")
        sonde.stdin.write(b"\n")
        with open(f"/proc/{pid}/syscall") as call:
            wait_until(lambda: call.seek(0) or call.read().startswith("202 "))  # futex
        sonde.send_signal(signal.SIGCONT)
        sonde.stdin.close()
        assert sonde.wait(TIMEOUT) == 0
    assert operations(work.report(), "touch") == 500 * (CELLS + 1)


def test_snapshot_has_findings_and_changes_nothing(work, program):
    command = work.run_command(program, "on_demand", options=["--all", "--snapshot-every", "0.05"])
    with started(work, command) as sonde:
        read_line(sonde.stdout)
        sonde.stdin.write(b"\n")
        read_line(sonde.stdout)
        wait_until(lambda: work.profile.exists()
                   and operations(work.report("--by", "cache"), "touch") > 0)
        sonde.stdin.write(b"\n")
        sonde.stdin.close()
        assert sonde.wait(TIMEOUT) == 0
    assert operations(assert_functions_agree(work), "touch") == 1000 * (CELLS + 1)


def test_on_one_core(traced, program):
    one = {min(os.sched_getaffinity(0))}
    traced.count(program, "threads_end", options=["--all"],
                 preexec_fn=lambda: os.sched_setaffinity(0, one))
    assert_functions_agree(traced)


@pytest.mark.parametrize("limit", ["-v 1000000", "-f 100000", "-n 64"])
def test_under_a_limit(work, program, limit):
    command = work.run_command(program, "threads_end", options=["--all"])
    result = work.native("sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *command)
    assert result.returncode == 0, result.stderr
    assert operations(work.report(), "touch") == THREADS * (CELLS + 1)


def test_memory_runs_out(work):
    triad = work.build("../../../examples/workloads/triad.c", "-O2")
    result = work.sonde("run", "-o", work.profile, "--reuse", "--line-bytes", "1", "--call-paths",
                        "--memory-limit", "20M", "--", triad, "1")
    assert (result.returncode, result.stdout) == (0, "1999999.0\n")
    report = work.report()
    assert report["totals"]["flops"] == 4_000_000
    assert report["reuse"]["cut_short"] and report["reuse"]["cold"] > 100_000
    assert not report["call_paths"]["cut_short"]
    assert "memory ran out" in result.stderr
    assert "memory ran out" in work.sonde("report", work.profile).stdout


def test_progress_only_on_a_terminal(work, program):
    command = [word for word in work.run_command(program, "on_demand", options=["--reuse"])
               if word != "-q"]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(command[0], command)
    shown = b""
    while not re.search(rb"\r.*sonde: \d+ s, [\d.]+ billion instructions", shown):
        shown += os.read(terminal, 1000)
    os.write(terminal, b"\x04")
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)
    piped = work.sonde("run", "-o", work.profile, "--reuse", "--", "sleep", "1.3")
    assert "billion" not in piped.stderr
