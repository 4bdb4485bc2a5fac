"""Counts stay exact with many threads and a fast timer, and short lives leak nothing."""
import os
import re
from pathlib import Path

import pytest

from cases import beside, built, check, read_line, started, wait_until
from harness import TIMEOUT, cpu_has

program = built("processes/threads.c", beside("processes/kernel.S"), beside("processes/crowded.S"))

# One call of kernel.S: 10 outer rounds, each with 10 inner ones, and a rep in every other.
KERNEL = {
    "calls": 1,
    "instructions": 4 + 10 * (1 + 10 * 3 + 5 + 6) + 5 * 3 + 3,
    "flops": 10 * 10,
    "branches_taken": 10 * 9 + 5 + 9,
    "branches_not_taken": 10 + 5 + 1,
    "direct_calls": 10,
    "indirect_calls": 10,
    "indirect_jumps": 10,
    "system_calls": 1,
    "stores": 20 + 5 * 100 + 10,
    "bytes_stored": 20 * 8 + 5 * 100 + 10 * 3 * 4,
    "bytes_stored_vector": 10 * 3 * 4,
}
LEAF = {"calls": 20, "instructions": 40, "flops": 20, "returns": 20}
CROWDED = {"instructions": 6 + 16 + 14 + 1 + 8 * 16 + 1 + 8 * 5 + 1 + 28 + 9, "branches_taken": 7,
           "branches_not_taken": 16, "indirect_jumps": 8, "direct_calls": 8, "returns": 9}
WIDE = {"instructions": 6 + 10 * 6 + 6, "flops": 10 * 5, "loads": 10 * 5 + 7 + 1,
        "bytes_stored": 10 * 5 * 8}


def assert_counts(row, each, rounds):
    assert {key: row[key] for key in each} == {key: each[key] * rounds for key in each}


def flops_added(work):
    return work.report("--by", "totals", "--function", "add_up")["totals"]["flops"]


@pytest.mark.skipif(not cpu_has("avx"), reason="needs AVX")
@pytest.mark.parametrize("runs", [3, pytest.param(100, marks=pytest.mark.long)])
@pytest.mark.parametrize("threads, least_ticks", [(1, 1000), (200, 0), (200, 1000)])
def test_kernel_counts_are_exact(work, program, threads, least_ticks, runs):
    for _ in range(runs):
        result = work.run(program, "kernel", threads, 100, least_ticks)
        assert result.returncode == 0, result.stderr
        rounds, ticks = map(int, result.stdout.split())
        assert rounds >= threads * 100 and ticks >= least_ticks
        report = work.report("--by", "functions,processes")
        assert_counts(report.function("kernel"), KERNEL, rounds)
        assert_counts(report.function("kernel_leaf"), LEAF, rounds)
        assert sum(row["returns"] for row in report.rows("functions", name="tick")) == ticks
        assert report["processes"][0]["threads"] == threads + 1


@pytest.mark.parametrize("kernel", ["crowded_kernel", "generated_kernel", "wide_kernel"])
def test_timer_disturbs_no_register_flag_or_count(work, program, kernel):
    if kernel == "wide_kernel" and not cpu_has("avx512f"):
        pytest.skip("needs AVX-512")
    result = work.run(program, kernel, 2, 100, 10_000)
    assert result.returncode == 0, result.stderr
    report = work.report("--by", "functions,modules")
    (row,) = (report.rows("modules", module="[anonymous]") if kernel == "generated_kernel"
              else report.rows("functions", name=kernel))
    assert_counts(row, WIDE if kernel == "wide_kernel" else CROWDED, int(result.stdout.split()[0]))


def kibibytes(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def footprint(pid):
    return (len(Path(f"/proc/{pid}/maps").read_text().splitlines()),
            len(os.listdir(f"/proc/{pid}/fd")), kibibytes(pid, "VmSize"))


def shared_bytes(supervisor):
    try:
        return [path.stat().st_blocks * 512 for path in Path(f"/proc/{supervisor}/fd").iterdir()
                if "memfd:sonde" in os.readlink(path)]
    except FileNotFoundError:
        return shared_bytes(supervisor)


@pytest.mark.parametrize("kind", ["thread", "fork", "vfork"])
def test_short_lives_leak_nothing(work, program, kind):
    batch = 1000
    with started(work, work.run_command(program, "short_lives", kind, batch)) as sonde:
        pid = int(read_line(sonde.stdout))

        def after_batch():
            sonde.stdin.write(b"\n")
            assert read_line(sonde.stdout) == "done"
            wait_until(lambda: [size < 256 << 10 for size in shared_bytes(sonde.pid)] == [True])
            return footprint(pid), kibibytes(sonde.pid, "RssAnon")

        (first, supervisor_first), _, (last, supervisor_last) = (after_batch() for _ in range(3))
        sonde.stdin.close()
        assert sonde.wait(TIMEOUT) == 0
    # A thread that is joined may not have given up its slot yet, so a second slot may appear.
    assert last[0] <= first[0] + 4 and last[1] == first[1] and last[2] <= first[2] + 512
    # The supervisor keeps each child's figures for the profile, but nothing else.
    assert supervisor_last - supervisor_first < 2 * batch * 8
    assert flops_added(work) == 3 * batch * 10


def test_threads_and_children_at_once_under_a_timer(work, program):
    check(work, "", program, "all_at_once")
    assert flops_added(work) == 4 * 20 * 3 * 10
    report = work.report("--by", "processes")
    assert len(report.rows("processes", ending="exited", status=3)) == 4 * 20
    assert report["notes"] == []


def test_threads_alive_at_exit_keep_their_counts(work, program):
    check(work, "", program, "alive_at_exit")
    threads = work.report("--by", "threads", "--function", "add_up")["threads"]
    assert [row["flops"] for row in threads if row["flops"]] == [1000] * 8


def test_main_thread_leaves_first(work, program):
    check(work, "last", program, "main_leaves_first", status=4)
    assert flops_added(work) == 1000


@pytest.mark.parametrize("options", [[], ["--no-fsgsbase"]])
def test_thread_locals(work, program, options):
    check(work, "5 6 7", program, "thread_locals", options=options)
