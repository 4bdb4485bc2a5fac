"""Children and executed programs are followed, and each has its own figures."""
import os
import signal
import subprocess

import pytest

from cases import built, check, read_line, started, state_of, wait_until
from harness import TIMEOUT

program = built("processes/children.c")

WAYS_TO_START = ["fork", "vfork", "clone3", "shared_memory", "spawn"]


def working_processes(work):
    report = work.report("--by", "processes", "--function", "add_up")
    return [row for row in report["processes"] if row["flops"]]


def figures(rows):
    return [(row["flops"], row["ending"], row["status"]) for row in rows]


def script(work, name, text, mode=0o755):
    path = work.path / name
    path.write_text(text)
    path.chmod(mode)
    return path


@pytest.mark.parametrize("way", WAYS_TO_START)
def test_child_has_its_own_figures(work, program, way):
    check(work, "7", program, way)
    parent, child = rows = working_processes(work)
    assert figures(rows) == [(110, "exited", 0), (1000, "exited", 7)]
    assert parent["pid"] != child["pid"] and child["parent"] is not None
    assert work.report("--by", "totals")["notes"] == []


@pytest.mark.parametrize("way", WAYS_TO_START)
def test_no_follow_leaves_children_out(work, program, way):
    check(work, "7", program, way, options=["--no-follow"])
    (only,) = work.report("--by", "processes")["processes"]
    assert only["flops"] == 110


@pytest.mark.parametrize("way", ["execve", "fexecve", "exec_memfd", "exec_own_link",
                                 "exec_from_thread"])
def test_exec_starts_a_new_row(work, program, way):
    check(work, "", program, way, status=7)
    before, after = working_processes(work)
    assert (before["flops"], before["ending"]) == (10, "exec")
    assert figures([after]) == [(1000, "exited", 7)]
    assert (after["pid"], after["parent"]) == (before["pid"], before["id"])


def test_no_follow_stops_at_exec(work, program):
    check(work, "", program, "execve", status=7, options=["--no-follow"])
    assert [(row["flops"], row["ending"]) for row in working_processes(work)] == [(10, "exec")]


@pytest.mark.parametrize("prefix", [[], ["env"]])
def test_nested_scripts(work, prefix):
    script(work, "inner", "#! /bin/echo one  argument \n")
    script(work, "outer", "#!./inner two\n")
    check(work, "one  argument ./inner two ./outer three\n", *prefix, "./outer", "three")
    assert work.report("--by", "processes")["processes"][-1]["program"].endswith("/echo")


def test_failing_execs_return_their_errors(work, program):
    paths = ["missing", ".", script(work, "unmarked", "#!/bin/sh\n", 0o644),
             script(work, "text", "no magic\n"), script(work, "orphan", "#!/missing\n"),
             script(work, "loop", "#!./loop\n"), "text/below"]
    check(work, "ENOENT EACCES EACCES ENOEXEC ENOENT ELOOP ENOTDIR E2BIG EFAULT EFAULT EFAULT 3",
          program, "failing_execs", *paths)
    assert figures(working_processes(work)) == [(10, "exited", 0)]
    assert work.report("--by", "totals")["notes"] == []


def test_signal_state_crosses_exec(work, program):
    check(work, "011 000 100 100 ", program, "exec_with_signal_state")


def test_child_that_outlives_the_program_runs_on_uncounted(work, program):
    with started(work, work.run_command(program, "leave_child")) as sonde:
        assert sonde.wait(TIMEOUT) == 0
        assert sonde.communicate(timeout=TIMEOUT)[0] == b"grandchild\n0\nfinished\n"
    assert [(row["flops"], row["ending"]) for row in working_processes(work)] == [(1000, "running")]
    assert any("outlived the program" in note for note in work.report("--by", "totals")["notes"])


@pytest.mark.parametrize("from_thread", [False, True])
def test_killing_sonde_kills_the_program_but_not_its_children(work, program, from_thread):
    prefix = [program, "exec_arguments_from_thread"] if from_thread else []
    with started(work, work.run_command(*prefix, program, "stay_with_child")) as sonde:
        pid = int(read_line(sonde.stdout))
        os.kill(sonde.pid, signal.SIGKILL)
        wait_until(lambda: state_of(pid) == "Z")
        assert sonde.communicate(timeout=TIMEOUT)[0] == b"grandchild\n0\nfinished\n"


def test_vfork_child_does_not_hang_when_its_parent_dies(work, program):
    for _ in range(10):
        with started(work, work.run_command(program, "die_under_child"),
                     stderr=subprocess.DEVNULL) as sonde:
            assert sonde.communicate(timeout=TIMEOUT)[0] == b"survived\n"
